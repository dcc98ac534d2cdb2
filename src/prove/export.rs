//! The question "can the rule fail on this shape?" as one formula for other solvers.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::time::Duration;

use itertools::Itertools;

use super::prover::Prover;
use crate::encode::cnf::Encoder;
use crate::encode::export::{cell_names, map_line};
use crate::encode::smtlib;
use crate::error::{Decided, Error, Result};
use crate::ir::{Node, Op};
use crate::query::{each_piece, find};
use crate::questions::{Piece, Question, Questions};

/// For collecting the answers that a question about all answers speaks of.
const WITNESS_WORK: Duration = Duration::from_secs(5);

pub struct Export {
    title: String,
    questions: Questions,
    fails: Node,
    /// For the leaves that stand for something of the model's or the rule's.
    names: Vec<(String, Node)>,
    lacks_witnesses: bool,
}

fn only_piece(prover: &Prover) -> Result<Piece> {
    let (model, budget) = (prover.rule.subject.model, prover.budget);
    let blocks = prover.pipeline.scope.blocks(budget)?;
    let blocks = blocks.ok_or_else(|| {
        Error::input("the scope has too many shapes; narrow it to one with --range")
    })?;
    let mut only: Option<Piece> = None;
    for block in &blocks {
        let _ = each_piece(
            prover.rule.subject,
            block,
            budget,
            &mut |piece| match &only {
                Some(first) => Err(Error::input(format!(
                    "export takes one shape, and this scope has `{}` and `{}`; narrow it with --range",
                    first.describe(model),
                    piece.describe(model)
                ))),
                None => {
                    only = Some(piece);
                    Ok(ControlFlow::<()>::Continue(()))
                }
            },
        )?;
    }
    only.ok_or_else(|| Error::input("no instance in range is valid"))
}

fn names(prover: &Prover, piece: &Piece, questions: &Questions) -> Vec<(String, Node)> {
    let (graph, mut names) = (&questions.graph, Vec::new());
    for (input, declared) in piece
        .first
        .block
        .inputs
        .iter()
        .zip(prover.rule.subject.model.inputs())
    {
        let own = cell_names(&declared.name, &input.dims, input.universe);
        names.extend(own.zip(questions.cells[input.cells.clone()].iter().copied()));
    }
    let (rule, shape) = (&piece.run.rule, &piece.shape);
    let sides = [
        ("choice", &rule.graph, &rule.choices, 0),
        ("rival", &shape.graph, &shape.outputs, questions.choices),
    ];
    for (side, from, outputs, first) in sides {
        for output in outputs {
            for (name, &cell) in
                cell_names(&output.name, &output.dims, output.universe).zip(&output.cells)
            {
                if let Op::Var(var) = from.op(cell) {
                    names.push((format!("{side} {name}"), graph.vars()[first + var].0));
                }
            }
        }
    }
    names.retain(|name| graph.as_constant(name.1).is_none());
    names.into_iter().unique_by(|name| name.1).collect()
}

impl Export {
    pub fn new(prover: &Prover) -> Result<Self> {
        let piece = only_piece(prover)?;
        let mut questions = Questions::new(&piece)?;
        let ways = questions
            .open(Question::Beaten)?
            .into_iter()
            .map(|way| way.1)
            .collect_vec();
        let mut lacks_witnesses = false;
        for &way in ways
            .iter()
            .filter(|&&way| questions.needs_witnesses(&[way]))
        {
            let found = find(
                &piece,
                &questions,
                &[way],
                prover.budget.within(WITNESS_WORK),
                &|| false,
            );
            lacks_witnesses |= found.decided()?.is_none();
        }
        let fails = questions.graph.or(ways);
        let known = piece.witnesses.lock().expect("no query panics").concat();
        let questions = questions.knowing(&known.into_iter().unique().collect_vec())?;
        if questions.graph.has_cut_number() {
            return Err(Error::input("a number in the question is past ±2^62"));
        }
        let (problem, shape) = (
            prover.pipeline.setup.problem,
            piece.describe(prover.rule.subject.model),
        );
        let title = format!(
            "Gainsay: can {} fail on {} ({shape})? If this is unsatisfiable, it cannot.",
            prover.rule.name, problem.name
        );
        Ok(Self {
            title: title.replace(" ()?", "?").replace(char::is_control, " "),
            names: names(prover, &piece, &questions),
            questions,
            fails,
            lacks_witnesses,
        })
    }

    pub fn warning(&self) -> Option<&'static str> {
        self.lacks_witnesses.then_some(
            "the question is about all answers and lists only some, so a solution may be no \
             counterexample; `unsat` is still a proof",
        )
    }

    pub fn write_smtlib(&self, out: &mut dyn Write) -> io::Result<()> {
        let is_plain =
            |name: &&(String, Node)| !name.0.contains(['|', '\\']) && !name.0.starts_with('_');
        let name = |node: Node| match self
            .names
            .iter()
            .filter(is_plain)
            .find(|name| name.1 == node)
        {
            // A bare name could be one of the solver's own, such as `abs`.
            Some(name) if !name.0.contains([' ', '[']) => format!("input {}", name.0),
            Some(name) => name.0.clone(),
            None => format!("variable {}", node.index()),
        };
        writeln!(out, "; {}", self.title)?;
        smtlib::write(
            &self.questions.graph,
            &self.questions.required(&[self.fails]),
            &name,
            out,
        )
    }

    pub fn encode(&self) -> Result<Encoder> {
        match self.questions.graph.is_open() {
            true => Err(Error::input(
                "clauses need finite ranges; narrow them, or use --as smt2",
            )),
            false => self.questions.encode(&[self.fails]),
        }
    }

    pub fn write_dimacs(&self, encoder: &Encoder, out: &mut impl Write) -> io::Result<()> {
        writeln!(
            out,
            "c {}\nc In the map, [L] is 1 when the literal L holds, else 0.",
            self.title
        )?;
        for (name, node) in &self.names {
            if let Some(int) = encoder.encoded(*node) {
                writeln!(out, "{}", map_line(name, int.weights()))?;
            }
        }
        encoder.cnf.write_dimacs(out)
    }
}
