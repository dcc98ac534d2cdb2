//! varisat, kept in step with a growing formula, with limits on time and effort.
//!
//! varisat has no limits of its own. It is given a proof writer that discards the proof and fails
//! when a limit is reached; the solver is useless after that, so the next call starts a new one.

use std::cell::Cell;
use std::io::{self, Write};
use std::rc::Rc;

use varisat::{ExtendFormula, ProofFormat};

use crate::budget::Budget;
use crate::encode::cnf::{Cnf, Lit};
use crate::error::Result;

#[derive(Clone, Copy)]
pub struct Limit {
    pub budget: Budget,
    /// Bytes of proof: a measure of work that, unlike time, is the same in every run.
    pub effort: u64,
}

impl From<Budget> for Limit {
    fn from(budget: Budget) -> Self {
        Self {
            budget,
            effort: u64::MAX,
        }
    }
}

#[derive(Clone, Default)]
struct Watchdog(Rc<Cell<Option<Limit>>>);

impl Write for Watchdog {
    fn write(&mut self, proof: &[u8]) -> io::Result<usize> {
        if let Some(limit) = self.0.get() {
            let effort = limit
                .effort
                .checked_sub(proof.len() as u64)
                .filter(|_| !limit.budget.is_spent());
            self.0.set(Some(Limit {
                effort: effort.ok_or(io::ErrorKind::TimedOut)?,
                ..limit
            }));
        }
        Ok(proof.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Every call must pass the same formula, to which clauses may have been added.
#[derive(Default)]
pub struct Solver {
    varisat: Option<varisat::Solver<'static>>,
    loaded: usize,
    watchdog: Watchdog,
    scratch: Vec<varisat::Lit>,
}

impl Solver {
    /// Whether the formula has a model in which the assumptions hold. The only error is a limit.
    pub fn solve(
        &mut self,
        cnf: &Cnf,
        assumptions: &[Lit],
        limit: impl Into<Limit>,
    ) -> Result<bool> {
        let limit = limit.into();
        let mut varisat = self.varisat.take().unwrap_or_else(|| {
            let mut varisat = varisat::Solver::new();
            varisat.write_proof(self.watchdog.clone(), ProofFormat::Varisat);
            self.loaded = 0;
            varisat
        });
        for (count, clause) in cnf.clauses_since(self.loaded).enumerate() {
            if count % 4096 == 0 && limit.budget.is_spent() {
                return Err(limit.budget.error());
            }
            varisat.add_clause(translate(clause, &mut self.scratch));
        }
        self.loaded = cnf.size();
        varisat.assume(translate(assumptions, &mut self.scratch));
        self.watchdog.0.set(Some(limit));
        let verdict = varisat.solve();
        self.watchdog.0.set(None);
        let satisfiable = verdict.map_err(|_| limit.budget.error())?;
        self.varisat = Some(varisat);
        Ok(satisfiable)
    }

    /// After a satisfiable call: whether a literal holds in the model found.
    pub fn model(&self) -> impl Fn(Lit) -> bool + use<> {
        truth_in(self.varisat.as_ref().and_then(varisat::Solver::model))
    }

    /// After an unsatisfiable call: the assumptions that varisat blames. It is sometimes wrong,
    /// so nothing may rest on this until a call with these alone has confirmed it.
    pub fn unconfirmed_core(&self) -> Vec<Lit> {
        let core = self
            .varisat
            .as_ref()
            .and_then(varisat::Solver::failed_core)
            .unwrap_or_default();
        core.iter()
            .map(|lit| Lit::from_dimacs(lit.to_dimacs() as i32))
            .collect()
    }
}

pub(super) fn truth_in(model: Option<Vec<varisat::Lit>>) -> impl Fn(Lit) -> bool {
    let lits = model.unwrap_or_default();
    let mut truth = vec![false; lits.iter().map(|lit| lit.index() + 2).max().unwrap_or(0)];
    lits.iter()
        .for_each(|lit| truth[lit.index() + 1] = lit.is_positive());
    move |lit| {
        truth
            .get(lit.dimacs().unsigned_abs() as usize)
            .is_some_and(|&truth| truth)
            == (lit.dimacs() > 0)
    }
}

pub(super) fn translate<'a>(
    lits: &[Lit],
    scratch: &'a mut Vec<varisat::Lit>,
) -> &'a [varisat::Lit] {
    scratch.clear();
    scratch.extend(
        lits.iter()
            .map(|lit| varisat::Lit::from_dimacs(lit.dimacs() as isize)),
    );
    scratch
}
