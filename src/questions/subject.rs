//! What a proof is about, and how a block falls into the pieces that it is lowered for.

use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;

use super::piece::{Method, Piece, domain, key};
use super::samples;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::{Domain, Node, ProcedureShape, Shape, Translation};
use crate::lang::{Binding, Lowered, Model, Rule};
use crate::space::{Block, Instance};

#[derive(Clone, Copy)]
pub enum Procedure<'a> {
    /// With a value for each parameter of its family.
    Rule(&'a Rule, &'a [i64]),
    Function(&'a dyn Translator),
}

/// Gives a function's translation for each piece, which it knows by its key.
pub trait Translator: Sync {
    fn translate(&self, order: Order, budget: Budget) -> Result<Arc<Translation>>;

    /// A run on these cells passed the limit with this label. The next translation of the piece
    /// goes further, or this says why none can.
    fn extend(&self, key: &[i64], cells: &[i64], limit: &str) -> Result<()>;
}

/// The piece that a translation is wanted for.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub key: &'a [i64],
    pub model: &'a Model,
    /// It has the values of the inputs that are bound.
    pub first: &'a Instance,
    bound: &'a [bool],
    shape: &'a Shape,
}

#[derive(Clone, Copy)]
pub struct RuleUnderTest<'a> {
    pub model: &'a Model,
    pub procedure: Procedure<'a>,
}

impl<'a> RuleUnderTest<'a> {
    pub fn is_function(self) -> bool {
        matches!(self.procedure, Procedure::Function(_))
    }

    pub fn parameters(self) -> &'a [i64] {
        match self.procedure {
            Procedure::Rule(_, parameters) => parameters,
            Procedure::Function(_) => &[],
        }
    }

    /// `None` when no instance of the piece is valid.
    fn lower(
        self,
        first: &Instance,
        bound: &[bool],
        budget: Budget,
    ) -> Result<Lowered<Option<Piece>>> {
        first.block.lower(&first.cells, bound, |inputs| {
            let shape = match self.model.lower(inputs, budget)? {
                Lowered::Done(shape) => shape,
                Lowered::NeedsBound(inputs) => return Ok(Lowered::NeedsBound(inputs)),
            };
            if (shape.preconditions.iter()).any(|check| check.holds == Node::FALSE) {
                return Ok(Lowered::Done(None));
            }
            let claim = self
                .model
                .claim()
                .zip(shape.objective)
                .map(|(claim, goal)| {
                    let values = shape.graph.domain(goal.value);
                    claim.lower(inputs, &values, &values, budget)
                });
            // What is no formula, such as a float, can still be decided on each instance.
            let no_formula = |error: Error| Error::undecided(error.to_string());
            let claim = match claim.transpose().map_err(no_formula)? {
                Some(Lowered::NeedsBound(inputs)) => return Ok(Lowered::NeedsBound(inputs)),
                Some(Lowered::Done(claim)) => Some(claim),
                None => None,
            };
            let (run, translation) = match self.procedure {
                Procedure::Rule(rule, parameters) => {
                    match self.model.lower_rule(rule, parameters, inputs, budget)? {
                        Lowered::Done(rule) => (rule.into(), None),
                        Lowered::NeedsBound(inputs) => return Ok(Lowered::NeedsBound(inputs)),
                    }
                }
                Procedure::Function(translator) => {
                    let order = Order {
                        key: &key(first, bound),
                        model: self.model,
                        shape: &shape,
                        first,
                        bound,
                    };
                    let translation = translator.translate(order, budget)?;
                    let run = translation.build(shape.answer_cells, &|cell| order.domain(cell));
                    let fits =
                        |run: &ProcedureShape| run.objective.is_none() || shape.objective.is_some();
                    let malformed = || Error::input("the translation is malformed");
                    let run = run.filter(fits).ok_or_else(malformed)?;
                    if run.rule.graph.overflows() {
                        return Err(Error::undecided("the function's numbers could overflow"));
                    }
                    (run, Some(translation))
                }
            };
            Ok(Lowered::Done(Some(Piece {
                first: first.clone(),
                bound: bound.to_vec(),
                witnesses: Arc::default(),
                method: match inputs.iter().any(Binding::is_open) {
                    true => Method::Cases(None),
                    false => Method::Sat,
                },
                shape,
                run,
                claim,
                translation,
            })))
        })
    }

    /// The same piece, after its translator has been told to go further.
    pub fn lower_again(self, piece: &Piece, budget: Budget) -> Result<Piece> {
        match self.lower(&piece.first, &piece.bound, budget)? {
            Lowered::Done(Some(piece)) => Ok(piece),
            _ => Err(Error::contradiction("a shape was lowered in two ways")),
        }
    }

    /// Visits pieces that together hold every valid instance of the block, in a fixed order.
    pub fn each_piece<T>(
        self,
        block: &Arc<Block>,
        budget: Budget,
        visit: &mut dyn FnMut(Piece) -> Result<ControlFlow<T>>,
    ) -> Result<ControlFlow<T>> {
        let (cells, bound) = (block.first(), vec![false; block.inputs.len()]);
        let block = block.clone();
        self.split(Instance { block, cells }, bound, budget, visit)
    }

    fn split<T>(
        self,
        mut first: Instance,
        mut bound: Vec<bool>,
        budget: Budget,
        visit: &mut dyn FnMut(Piece) -> Result<ControlFlow<T>>,
    ) -> Result<ControlFlow<T>> {
        budget.check()?;
        let block = first.block.clone();
        let needed = match self.lower(&first, &bound, budget)? {
            Lowered::NeedsBound(inputs) => inputs,
            Lowered::Done(piece) => return piece.map_or(Ok(ControlFlow::Continue(())), visit),
        };
        needed.iter().for_each(|&input| bound[input] = true);
        let inputs = needed.iter().map(|&input| &block.inputs[input]);
        let digits = inputs.flat_map(|input| input.cells.clone().map(|cell| (cell, &input.domain)));
        let digits = digits.collect_vec();
        if digits.iter().any(|digit| digit.1.is_open()) {
            return Err(Error::input(
                "an input whose value is needed has an open range",
            ));
        }
        loop {
            let flow = self.split(first.clone(), bound.clone(), budget, visit)?;
            let moved = digits.iter().rev().any(|&(cell, domain)| {
                let next = domain.at_least(first.cells[cell] + 1);
                first.cells[cell] = next.or(domain.nth(0)).unwrap_or_default();
                next.is_some()
            });
            if flow.is_break() || !moved {
                return Ok(flow);
            }
        }
    }

    /// The piece that holds only this valid instance.
    pub fn alone(self, instance: &Instance) -> Result<Piece> {
        let block = Instance::alone(self.model, &instance.fields()).block;
        let mut first = |piece| Ok(ControlFlow::Break(piece));
        let found = self.each_piece(&block, Budget::UNLIMITED, &mut first)?;
        let invalid = || Error::input("the instance is not valid");
        found.break_value().ok_or_else(invalid)
    }
}

impl Order<'_> {
    /// The values that a cell has in the piece.
    pub fn domain(self, cell: usize) -> Option<Domain> {
        domain(self.first, self.bound, cell)
    }

    /// At most so many of its valid instances.
    pub fn samples(self, count: usize) -> Vec<Vec<i64>> {
        samples::draw(
            self.shape,
            &self.first.cells,
            &|cell| self.domain(cell),
            count,
            0,
        )
    }
}
