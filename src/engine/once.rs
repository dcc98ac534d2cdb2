//! One formula, one fresh varisat, no assumptions: the only way in which it writes DRAT.

use std::io::{self, Write};

use varisat::{ExtendFormula, ProofFormat};

use super::solver::{translate, truth_in};
use crate::encode::cnf::{Cnf, Lit};

pub enum Ending {
    /// Which literals hold in a model.
    Satisfied(Box<dyn Fn(Lit) -> bool>),
    Refuted,
    Stopped,
}

/// Passes the proof on, and stops the solver by failing.
struct Tap<'a> {
    proof: Option<&'a mut dyn Write>,
    stop: &'a dyn Fn() -> bool,
    fault: Option<io::Error>,
}

impl Write for Tap<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let (Some(proof), None) = (&mut self.proof, &self.fault) {
            self.fault = proof.write_all(bytes).err();
        }
        if self.fault.is_some() || (self.stop)() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A refutation goes to `proof` as DRAT text that ends in the empty clause.
pub fn solve_once<'a>(
    cnf: &Cnf,
    proof: Option<&'a mut dyn Write>,
    stop: &'a dyn Fn() -> bool,
) -> io::Result<Ending> {
    let format = match proof {
        Some(_) => ProofFormat::Drat,
        None => ProofFormat::BinaryDrat,
    };
    let mut tap = Tap {
        proof,
        stop,
        fault: None,
    };
    let ending = search(cnf, &mut tap, format, stop);
    if let Some(fault) = tap.fault {
        return Err(fault);
    }
    // varisat leaves the last step out when it meets the conflict while loading.
    if let (Ending::Refuted, Some(proof)) = (&ending, tap.proof) {
        proof.write_all(b"0\n")?;
    }
    Ok(ending)
}

fn search(cnf: &Cnf, proof: impl Write, format: ProofFormat, stop: &dyn Fn() -> bool) -> Ending {
    let mut varisat = varisat::Solver::new();
    varisat.write_proof(proof, format);
    let mut scratch = Vec::new();
    for (count, clause) in cnf.clauses().enumerate() {
        if count % 4096 == 0 && stop() {
            return Ending::Stopped;
        }
        varisat.add_clause(translate(clause, &mut scratch));
    }
    match varisat.solve() {
        Ok(true) => Ending::Satisfied(Box::new(truth_in(varisat.model()))),
        // A write that failed in the last step must not leave a gap in the proof.
        Ok(false) if !stop() => Ending::Refuted,
        _ => Ending::Stopped,
    }
}
