//! A solver's part in an audit of a rule, or of a function that can be translated. One query looks
//! at a whole shape, and so finds faults that are too rare for any draw.
//!
//! Invariant: a failure is one that the candidate has shown when it was run. What a solver does not
//! find here earns nothing.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::compare::Comparison;
use crate::budget::Budget;
use crate::candidate::Care;
use crate::error::{Decided, Error, Result};
use crate::pipeline::{Failure, Pipeline, Worker};
use crate::query::{Found, Queried, alone, descend, each_piece, find};
use crate::questions::{Method, Piece, Question, Questions, RuleUnderTest, first_failed};
use crate::space::{Block, Instance};

/// Only the lightest shapes are asked about, and none with more cells than this.
const MAX_BLOCKS: usize = 400;
const MAX_CELLS: usize = 200;
/// The first turn of each shape, as a share of the whole. It grows fourfold with each round.
const FIRST_SHARE: f64 = 0.02;
/// A round ends after so many shapes were too hard for their turn.
const MAX_HARD: usize = 3;

/// One candidate, as a solver sees it.
#[derive(Clone, Copy)]
pub struct Solver<'a> {
    pipeline: Pipeline<'a>,
    place: usize,
    subject: RuleUnderTest<'a>,
    asks_for_best: bool,
}

impl<'a> Solver<'a> {
    /// An error says why no formula can judge the candidate.
    pub fn new(pipeline: Pipeline<'a>, place: usize, asks_for_best: bool) -> Result<Self> {
        let (setup, candidate) = (pipeline.setup, &pipeline.candidates[place]);
        let model = &setup.problem.model;
        let no_formula = |why| Error::undecided(format!("no formula can judge it: {why}"));
        let procedure = (candidate.procedure()).ok_or_else(|| no_formula("it is a program"))?;
        if !model.has_answers() && (pipeline.reference.is_some() || !setup.format.compares_words())
        {
            return Err(no_formula("its result is compared with a text"));
        }
        Ok(Self {
            subject: RuleUnderTest { model, procedure },
            pipeline,
            place,
            asks_for_best,
        })
    }

    fn faults(self) -> Vec<Question> {
        let ways = [Question::Crash, Question::Invalid, Question::Missed];
        let beaten = self.asks_for_best.then_some(Question::Beaten);
        ways.into_iter().chain(beaten).collect()
    }

    fn failing_run(self, piece: &Piece, budget: Budget) -> Result<Option<Found>> {
        let mut questions = Questions::new(piece)?;
        let ways = self
            .faults()
            .into_iter()
            .map(|way| questions.condition(way));
        let ways = ways.collect_vec();
        let fails = questions.graph.or(ways);
        find(piece, &questions, &[fails], budget, &|| false)
    }

    /// Whether some choice makes it fail on this instance.
    pub fn fails(self, instance: &Instance, budget: Budget) -> Result<bool> {
        let piece = alone(self.subject, instance, budget)?;
        Ok(self.failing_run(&piece, budget)?.is_some())
    }

    /// Runs the candidate on an instance where a solver says that it fails: with the choices that a
    /// solver finds, unless it fails with those that it is usually given.
    pub fn replay(
        self,
        worker: &mut Worker,
        instance: &Instance,
        budget: Budget,
    ) -> Result<Failure> {
        let cases = std::slice::from_ref(instance);
        if let Some(failure) = worker.fails(self.place, cases, Care::Alone, budget)? {
            return Ok(failure);
        }
        let piece = alone(self.subject, instance, budget)?;
        let lost =
            || Error::contradiction("a counterexample did not come back when it was replayed");
        let found = self.failing_run(&piece, budget)?.ok_or_else(lost)?;
        let run = piece.evaluate(&instance.cells, &found.choices)?;
        let picks = piece.picks(&run, &found.choices);
        match (
            worker.fails_with(self.place, instance, &picks, budget)?,
            first_failed(&piece.run.orders, &run),
        ) {
            (Some(failure), _) => Ok(failure),
            (None, Some(order)) => Err(Error::undecided(format!(
                "{} matters: on {} it fails with an order that Python allows, though not with the \
                 one that it takes here; sort the set, or choose from it with `random`",
                order.label,
                self.pipeline
                    .setup
                    .problem
                    .instance_json(&instance.fields())?
            ))),
            (None, None) => Err(lost()),
        }
    }

    /// The shapes take turns, so that one that is hard to refute does not hide a larger one that
    /// is easy to break. A round ends with the largest.
    pub fn hunt(self, worker: &mut Worker, budget: Budget) -> Result<Option<Failure>> {
        let blocks = self.pipeline.scope.lightest_blocks(MAX_BLOCKS, budget);
        let mut open = blocks.decided()?.unwrap_or_default();
        open.retain(|block| block.cell_count() <= MAX_CELLS);
        open.sort_by_key(|block| block.cell_count());
        let mut turn = budget
            .remaining()
            .unwrap_or(Duration::MAX)
            .mul_f64(FIRST_SHARE);
        while !open.is_empty() && !budget.is_spent() {
            let mut at = 0;
            while at < open.len() && at <= MAX_HARD && !budget.is_spent() {
                let place = if at == MAX_HARD { open.len() - 1 } else { at };
                let until = budget.within(turn);
                match self
                    .look(&open[place], until)
                    .map_err(Error::size_as_undecided)
                    .decided()?
                {
                    Some(Some(instance)) => {
                        let grace = self
                            .pipeline
                            .setup
                            .settings
                            .budget
                            .within(4 * turn.max(Duration::from_secs(1)));
                        return self.replay(worker, &instance, grace).decided();
                    }
                    None if until.is_spent() => at += 1,
                    // A larger shape would be refused too.
                    None => open.truncate(place),
                    Some(None) => drop(open.remove(place)),
                }
            }
            turn = turn.saturating_mul(4);
        }
        Ok(None)
    }

    fn look(self, block: &Arc<Block>, budget: Budget) -> Result<Option<Instance>> {
        let flow = each_piece(self.subject, block, budget, &mut |piece| {
            Ok(match self.failing_run(&piece, budget)? {
                Some(found) => ControlFlow::Break(found.instance),
                None => ControlFlow::Continue(()),
            })
        })?;
        Ok(flow.break_value())
    }

    /// Moves a failure to the first instance that fails, as far as the time allows. Whether it got
    /// there.
    pub fn descend(
        self,
        worker: &mut Worker,
        failure: &mut Failure,
        budget: Budget,
    ) -> Result<bool> {
        let (mut best, scope) = (failure.instance.clone(), self.pipeline.scope);
        let search = budget.share(0.8);
        let blocks = scope
            .blocks_up_to(best.weight(), MAX_BLOCKS, search)
            .decided()?;
        let Some(blocks) = blocks.flatten().filter(|_| best.cells.len() <= MAX_CELLS) else {
            return Ok(false);
        };
        let queried = blocks.iter().map(|block| Queried {
            block,
            method: Method::Sat,
            symmetry: None,
        });
        let ended = descend(
            self.subject,
            &queried.collect_vec(),
            &self.faults(),
            &mut best,
            &mut Ok,
            search,
        );
        let comparison = Comparison::new(self.pipeline, self.place, budget);
        let ended = ended.and_then(|()| comparison.up_to(self.subject, &blocks, &best));
        let is_first = ended.map_err(Error::size_as_undecided).decided()?.is_some();
        if best != failure.instance
            && let Some(earlier) = self.replay(worker, &best, budget).decided()?
        {
            *failure = earlier;
        }
        Ok(is_first && best == failure.instance)
    }
}
