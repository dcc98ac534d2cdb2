//! Evidence that answers are right: a witness for each, and that nothing beats it.
//!
//! Invariant: cases are written in the order in which they came, and those that share a refutation
//! share a lowering, as the checker expects.

use std::fs::File;
use std::io::{BufWriter, Write};

use itertools::Itertools;

use super::cases::{best, dedicated_ground, disagreement, new_case, said, write_case};
use super::grounds::{Grounds, PATIENCE, Statements};
use super::writer::{Writer, excuse};
use crate::candidate::Reply;
use crate::candidate::built_in::{self, Evidence};
use crate::certificate::format::{CASES, Case, Claim, Ground, Said};
use crate::certificate::{Lowering, Obligations, Optimum, instance_of};
use crate::engine::Oracle;
use crate::error::Result;
use crate::space::{Instance, Scope};

/// How many cases share a refutation, and how many cells they may have in all.
const MAX_ROWS: usize = 2048;
const MAX_CELLS: usize = 1 << 17;

/// A certificate that every added answer is right.
pub struct Answers<'a> {
    writer: &'a Writer<'a>,
    scope: Option<&'a Scope<'a>>,
    exhaustive: bool,
    dedicated: Option<Evidence>,
    shape: Option<(Lowering, Oracle)>,
    /// The cases since the last refutation, and the rows of those that need the next.
    waiting: Vec<(Case, Option<Instance>)>,
    rows: Vec<Optimum>,
    out: BufWriter<File>,
    grounds: Grounds<'a>,
    bare: u64,
    cases: u64,
    not_certified: u64,
}

impl<'a> Answers<'a> {
    /// With `exhaustive`, the scope's valid instances must be added block by block, in order.
    pub fn new(
        writer: &'a Writer<'a>,
        scope: Option<&'a Scope<'a>>,
        exhaustive: bool,
    ) -> Result<Self> {
        Ok(Self {
            out: writer.stream(CASES)?,
            dedicated: built_in::evidence(writer.problem),
            writer,
            scope,
            exhaustive,
            shape: None,
            waiting: Vec::new(),
            rows: Vec::new(),
            grounds: Grounds::new(writer),
            bare: 0,
            cases: 0,
            not_certified: 0,
        })
    }

    pub fn add(&mut self, instance: &Instance, reply: Reply, prefer_dedicated: bool) -> Result<()> {
        if self.writer.budget.is_interrupted() {
            return Err(self.writer.budget.error());
        }
        let mut case = new_case(self.writer, instance, said(self.writer.problem, reply))?;
        let mut owing = None;
        if prefer_dedicated {
            case.ground = dedicated_ground(self.dedicated, instance, &case.said, true)?;
        }
        if case.ground.is_none() {
            // The checker has only the values, and must arrive at the same block.
            let instance = match self.exhaustive {
                true => instance.clone(),
                false => instance_of(self.writer.problem, self.scope, &case.values)?,
            };
            match self.add_witness(&instance, &mut case) {
                Ok(Some(key)) if key.is_empty() => {}
                Ok(key) => {
                    self.rows.push((instance.cells.clone(), key));
                    owing = Some(instance);
                }
                Err(error) => {
                    case.ground = Some(self.stand_in(&instance, &case, excuse(error)?)?)
                }
            }
        }
        self.waiting.push((case, owing));
        let cells = self.rows.len() * instance.cells.len();
        if self.rows.is_empty() || self.rows.len() >= MAX_ROWS || cells >= MAX_CELLS {
            self.flush()?;
        }
        Ok(())
    }

    /// The witness's key; `None` when it is said that there is no answer.
    fn add_witness(&mut self, instance: &Instance, case: &mut Case) -> Result<Option<Vec<i64>>> {
        if !self
            .shape
            .as_ref()
            .is_some_and(|shape| shape.0.covers(instance))
        {
            self.flush()?;
            self.writer.budget.check()?;
            let lowering = Lowering::new(&self.writer.problem.model, instance, self.writer.budget)?;
            let oracle = Oracle::new(lowering.task.clone(), false);
            self.shape = Some((lowering, oracle));
        }
        let (lowering, oracle) = self.shape.as_mut().expect("it was just made");
        let Said::Possible(assertions) = &case.said else {
            return Ok(None);
        };
        let mut pins = lowering.pins(assertions)?;
        let (spelled, budget) = (
            lowering.spelled_out(&pins),
            self.writer.budget.within(PATIENCE),
        );
        let is_spelled = spelled.is_some();
        case.witness = match spelled {
            None => best(oracle, instance, &pins, budget)?,
            spelled => spelled,
        };
        if self.writer.problem.model.claim().is_some() {
            let own = case.witness.take().ok_or_else(|| disagreement(true))?;
            case.completion = (!is_spelled).then_some(own);
            case.witness = best(oracle, instance, &[], budget)?;
            pins.clear();
        }
        let witness = case.witness.as_ref();
        let key = witness.and_then(|witness| lowering.rank(&instance.cells, witness).ok());
        let key = key.filter(|_| lowering.agrees(&pins));
        case.objective = lowering.objective();
        key.map(Some).ok_or_else(|| disagreement(true))
    }

    fn stand_in(&self, instance: &Instance, case: &Case, missing: Ground) -> Result<Ground> {
        Ok(dedicated_ground(self.dedicated, instance, &case.said, true)?.unwrap_or(missing))
    }

    fn flush(&mut self) -> Result<()> {
        let mut grounds = Vec::new();
        if let (Some((lowering, _)), [_, ..]) = (&self.shape, &self.rows[..]) {
            let owing = self.waiting.iter().filter(|case| case.1.is_some());
            let witnesses = owing.map(|case| case.0.witness.as_deref()).collect_vec();
            let rows =
                |some: &[usize]| some.iter().map(|&row| self.rows[row].clone()).collect_vec();
            let statements = Statements {
                count: self.rows.len(),
                formula: &|some| lowering.some_row_is_beaten(&rows(some)),
                obligations: &|row| {
                    Obligations::new(&lowering.task, &self.rows[row].0, witnesses[row])
                },
            };
            grounds = self.grounds.find(&statements, self.dedicated.is_some())?;
            self.rows.clear();
        }
        let mut grounds = grounds.into_iter();
        for (mut case, owing) in std::mem::take(&mut self.waiting) {
            if let Some(instance) = owing {
                case.ground = match grounds.next() {
                    Some(missing @ Ground::NotCertified(_)) => {
                        Some(self.stand_in(&instance, &case, missing)?)
                    }
                    ground => ground,
                };
            }
            self.bare += u64::from(case.said.is_bare());
            self.cases += 1;
            self.not_certified += u64::from(matches!(case.ground, Some(Ground::NotCertified(_))));
            write_case(&mut self.out, case).map_err(|error| self.writer.failed(error))?;
        }
        Ok(())
    }

    /// How many cases are not certified.
    pub fn finish(mut self, candidate: Option<&str>) -> Result<u64> {
        self.flush()?;
        self.out
            .flush()
            .map_err(|error| self.writer.failed(error))?;
        let claim = Claim::Answers {
            candidate: candidate.map(String::from),
            exhaustive: self.exhaustive,
            cases: self.cases,
            bare: Some(self.bare),
        };
        self.writer.finish(self.scope, claim)?;
        Ok(self.not_certified)
    }
}
