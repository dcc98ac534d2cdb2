//! One formula, one fresh varisat, and if wanted its refutation as DRAT.
//!
//! A wide disjunction is first tried one alternative at a time, in order. What is learned about
//! each then serves the next, as in an induction; on a rule that walks along its input, that is
//! many times faster. varisat cannot write DRAT under assumptions, so its own format is translated.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};

use varisat::{ExtendFormula, ProofFormat};
use varisat_internal_proof::ProofStep;
use varisat_internal_proof::binary_format::Parser;

use super::solver::{translate, truth_in};
use crate::encode::cnf::{Cnf, Encoder, Int, Lit};
use crate::ir::{Graph, Node, Op};
use crate::order::Ordered;

/// A disjunction with fewer alternatives is left to the solver.
const MIN_CASES: usize = 16;

pub enum Ending {
    /// Which literals hold in a model.
    Satisfied(Box<dyn Fn(Lit) -> bool>),
    Refuted,
    Stopped,
}

/// The alternatives of the widest disjunction that `condition` is or requires. They only guide
/// the search: no verdict depends on what they are.
pub fn cases(graph: &Graph, encoder: &Encoder, condition: Node) -> Vec<Lit> {
    let required = match graph.op(condition) {
        Op::And(nodes) => nodes,
        _ => std::slice::from_ref(&condition),
    };
    let widest = required
        .iter()
        .map(|&node| alternatives(graph, node))
        .max_by_key(Vec::len);
    let lit = |(node, truth): (Node, bool)| match encoder.encoded(node)? {
        Int::Unary(unary) => Some(unary.at_least(1).being(truth)),
        Int::Binary(..) => None,
    };
    let widest = widest.filter(|cases| cases.len() >= MIN_CASES);
    widest.into_iter().flatten().filter_map(lit).collect()
}

/// Nodes with their truth, of which one must hold for `root` to, in the order they were built.
fn alternatives(graph: &Graph, root: Node) -> Vec<(Node, bool)> {
    let (mut pending, mut leaves) = (vec![(root, true)], Vec::new());
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some((node, truth)) = pending.pop() {
        match (graph.op(node), truth) {
            _ if !seen.insert((node, truth)) => {}
            (Op::Not(inner), _) => pending.push((*inner, !truth)),
            (Op::Or(nodes), true) | (Op::And(nodes), false) => {
                pending.extend(nodes.iter().map(|&node| (node, truth)));
            }
            _ => leaves.push((node, truth)),
        }
    }
    leaves.into_iter().ordered().collect()
}

/// Keeps varisat's proof, and stops the solver by failing.
struct Tap<'a> {
    proof: Option<File>,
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

/// A refutation goes to `drat` as text that ends in the empty clause.
pub fn solve_once(
    cnf: &Cnf,
    cases: &[Lit],
    drat: Option<&mut dyn Write>,
    stop: &dyn Fn() -> bool,
) -> io::Result<Ending> {
    let mut tap = Tap {
        proof: drat.as_ref().map(|_| tempfile::tempfile()).transpose()?,
        stop,
        fault: None,
    };
    let ending = search(cnf, cases, &mut tap, stop);
    tap.fault.map_or(Ok(()), Err)?;
    if let (Ending::Refuted, Some(mut proof), Some(drat)) = (&ending, tap.proof, drat) {
        proof.rewind()?;
        write_drat(BufReader::new(proof), drat)?;
    }
    Ok(ending)
}

fn search(cnf: &Cnf, cases: &[Lit], proof: impl Write, stop: &dyn Fn() -> bool) -> Ending {
    let mut varisat = varisat::Solver::new();
    varisat.write_proof(proof, ProofFormat::Varisat);
    let mut scratch = Vec::new();
    for (count, clause) in cnf.clauses().enumerate() {
        if count % 4096 == 0 && stop() {
            return Ending::Stopped;
        }
        varisat.add_clause(translate(clause, &mut scratch));
    }
    for assumed in cases.chunks(1).chain([&[][..]]) {
        varisat.assume(translate(assumed, &mut scratch));
        match varisat.solve() {
            Ok(true) => return Ending::Satisfied(Box::new(truth_in(varisat.model()))),
            // A write that failed in the last step must not leave a gap in the proof.
            Ok(false) if !stop() => {}
            _ => return Ending::Stopped,
        }
    }
    Ending::Refuted
}

/// What is learned under an assumption holds without it, so the assumptions are simply left out.
fn write_drat(mut proof: impl BufRead, drat: &mut dyn Write) -> io::Result<()> {
    let (mut parser, mut text) = (Parser::default(), itoa::Buffer::new());
    let mut write = |prefix: &str, clause: &[varisat::Lit]| {
        drat.write_all(prefix.as_bytes())?;
        for lit in clause {
            drat.write_all(text.format(lit.to_dimacs()).as_bytes())?;
            drat.write_all(b" ")?;
        }
        drat.write_all(b"0\n")
    };
    while !proof.fill_buf()?.is_empty() {
        match parser.parse_step(&mut proof).map_err(io::Error::other)? {
            ProofStep::AtClause { clause: [], .. } => break,
            ProofStep::AtClause { clause, .. } => write("", clause)?,
            ProofStep::UnitClauses { units } => {
                units.iter().try_for_each(|unit| write("", &[unit.0]))?
            }
            ProofStep::DeleteClause { clause, .. } => write("d ", clause)?,
            _ => {}
        }
    }
    write("", &[])
}
