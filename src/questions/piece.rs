//! A model and a rule or a function, lowered for some instances of one block.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use itertools::Itertools;

use super::samples;
use crate::certificate::format::{Assertion, Said};
use crate::error::{Error, Result};
use crate::ir::{Check, Domain, Evaluator, Node, Op, Pin, ProcedureShape, Shape, Translation};
use crate::lang::{LoweredClaim, Model};
use crate::space::Instance;

/// The instances of a block that agree with `first` on the inputs that lowering needs to know.
pub struct Piece {
    pub first: Instance,
    pub(super) bound: Vec<bool>,
    pub shape: Shape,
    pub run: ProcedureShape,
    pub(super) claim: Option<LoweredClaim>,
    /// What `run` was built from, if it is a function's.
    pub translation: Option<Arc<Translation>>,
    /// The answers that the queries about it have needed so far: those that only bear a reply out,
    /// and those of the questions in which a rival can be outdone.
    pub witnesses: Arc<Mutex<[Vec<Vec<i64>>; 2]>>,
    pub method: Method,
}

/// What answers the questions about a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Sat,
    /// It gives up on a question that looks like needing more work than this.
    Cases(Option<Duration>),
}

impl Piece {
    /// Whether it is all of its block.
    pub fn is_whole(&self) -> bool {
        !self.bound.contains(&true)
    }

    /// Such as `n = 3, coins = [1, 3, 4]`.
    pub fn describe(&self, model: &Model) -> String {
        let Instance { block, cells } = &self.first;
        let inputs = itertools::izip!(&block.inputs, model.inputs(), &self.bound);
        let bound = inputs.filter(|input| *input.2).map(|(input, declared, _)| {
            format!("{} = {:?}", declared.name, &cells[input.cells.clone()])
        });
        let parts = std::iter::once(block.describe(model)).chain(bound);
        parts.filter(|part| !part.is_empty()).join(", ")
    }

    /// Equal for two pieces of one scope exactly when they are the same.
    pub fn key(&self) -> Vec<i64> {
        key(&self.first, &self.bound)
    }

    /// At most so many of its valid instances, which are drawn by a walk from `start`.
    pub fn samples(&self, start: &Instance, count: usize, seed: u64) -> Vec<Vec<i64>> {
        let domain = |cell| domain(&self.first, &self.bound, cell);
        samples::draw(&self.shape, &start.cells, &domain, count, seed)
    }

    /// The choices of a run, as its candidate takes them. For a function, those are what its draws
    /// return.
    pub fn picks(&self, values: &Evaluator, choices: &[i64]) -> Vec<i64> {
        let made = self.run.draws.iter().filter(|draw| values.holds(draw[0]));
        match self.translation {
            Some(_) => made.map(|draw| values.value(draw[1])).collect(),
            None => choices.to_vec(),
        }
    }

    /// The values of one run.
    pub fn evaluate(&self, cells: &[i64], choices: &[i64]) -> Result<Evaluator> {
        let (run, graph) = (&self.run, &self.run.rule.graph);
        let mut given = graph.vars().iter().zip(choices);
        if choices.len() != graph.vars().len() || !given.all(|(var, &own)| var.1.contains(own)) {
            return Err(Error::input("the choices are not ones that the rule has"));
        }
        let mut values = Evaluator::new(graph, run.roots());
        values.run(cells, choices);
        Ok(values)
    }

    /// What the rule says in a run.
    pub fn said(&self, values: &Evaluator) -> Said {
        let (run, rule) = (&self.run, &self.run.rule);
        if let Some(check) = first_failed(run.limits.iter().chain(&rule.soundness), values) {
            return Said::Fault(check.label.clone());
        }
        if values.holds(rule.impossible) {
            return Said::Impossible;
        }
        let stated = || rule.answer.iter().map(|&cell| values.value(cell));
        let objective = run
            .objective
            .map(|own| Assertion::Objective(values.value(own)));
        if run.stated.len() == self.shape.answer_cells && objective.is_none() {
            return Said::answer(stated().collect());
        }
        let stated: rustc_hash::FxHashMap<_, _> = run.stated.iter().zip(stated()).collect();
        let value = |&cell: &Node| match self.shape.graph.op(cell) {
            Op::Var(var) => stated.get(var).copied(),
            _ => None,
        };
        let named = self.shape.outputs.iter().filter_map(|output| {
            let cells: Vec<i64> = output.cells.iter().map(value).collect::<Option<_>>()?;
            (!cells.is_empty()).then(|| Assertion::Cells(output.name.clone(), cells))
        });
        Said::Possible(named.chain(objective).collect())
    }

    /// What a run states, about the nodes of the model.
    pub fn pins(&self, values: &Evaluator) -> Vec<Pin> {
        let (run, shape) = (&self.run, &self.shape);
        let cells = run.stated.iter().map(|&cell| shape.graph.vars()[cell].0);
        let objective = shape.objective.map(|goal| goal.value).zip(run.objective);
        let pins = cells.zip(run.rule.answer.iter().copied()).chain(objective);
        pins.map(|(node, own)| (node, values.value(own))).collect()
    }

    /// Why the model is undefined on this instance of the piece, if it is.
    pub fn flaw(&self, cells: &[i64]) -> Option<&str> {
        let checks = &self.shape.soundness;
        let mut values = Evaluator::new(&self.shape.graph, checks.iter().map(|check| check.holds));
        values.run(cells, &[]);
        first_failed(checks, &values).map(|check| check.label.as_str())
    }
}

pub fn first_failed<'c>(
    checks: impl IntoIterator<Item = &'c Check>,
    values: &Evaluator,
) -> Option<&'c Check> {
    checks.into_iter().find(|check| !values.holds(check.holds))
}

/// The values that a cell has in a piece.
pub(super) fn domain(first: &Instance, bound: &[bool], cell: usize) -> Option<Domain> {
    let mut inputs = first.block.inputs.iter().zip(bound);
    Some(match inputs.find(|input| input.0.cells.contains(&cell))? {
        (input, false) if input.fixed.is_none() => input.domain.clone(),
        _ => Domain::single(first.cells[cell]),
    })
}

pub(super) fn key(first: &Instance, bound: &[bool]) -> Vec<i64> {
    let mut key = first.block.key.clone();
    for (input, &bound) in first.block.inputs.iter().zip(bound) {
        key.push(bound.into());
        match input.domain.hull().filter(|_| input.fixed.is_none()) {
            Some(_) if bound => key.extend(&first.cells[input.cells.clone()]),
            // A block may have been capped.
            Some((low, high)) => key.extend([low, high]),
            None => {}
        }
    }
    key
}
