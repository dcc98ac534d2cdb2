//! Holds a function's translation to CPython, before anything rests on it: on sampled runs, and
//! on a solver's run through each branch that those miss. A difference is a fault of ours.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::budget::Budget;
use crate::candidate::{Candidate, Care, Kind, Reply, Setup};
use crate::certificate::format::Said;
use crate::error::{Decided, Error, Result};
use crate::ir::Evaluator;
use crate::pipeline::Pipeline;
use crate::problem::Statement;
use crate::query::{each_piece, find, may_precede};
use crate::questions::{Piece, Question, Questions, RuleUnderTest, first_failed};
use crate::space::{Block, Case, Instance};

const SAMPLES: usize = 200;
/// A run with free choices costs a process.
const SAMPLES_WITH_CHOICES: usize = 24;
/// For runs through the other branches. To show that there are none would earn nothing.
const BRANCH_WORK: Duration = Duration::from_millis(300);

/// It has nothing to do for a rule.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    setup: Setup<'a>,
    candidate: &'a Candidate,
    budget: Budget,
}

impl<'a> Comparison<'a> {
    pub fn new(pipeline: Pipeline<'a>, place: usize, budget: Budget) -> Self {
        Self {
            setup: pipeline.setup,
            candidate: &pipeline.candidates[place],
            budget,
        }
    }

    /// On each of these blocks that a descent to `first` has asked about.
    pub fn up_to(
        self,
        subject: RuleUnderTest,
        blocks: &[Arc<Block>],
        first: &Instance,
    ) -> Result<()> {
        for block in blocks.iter().filter(|_| subject.is_function()) {
            if let Some((block, _)) = may_precede(subject.model, block, first, self.budget)? {
                let _ = each_piece(subject, &block, self.budget, &mut |piece| {
                    self.on_samples(&piece, &piece.first)
                        .map(ControlFlow::<()>::Continue)
                })?;
            }
        }
        Ok(())
    }

    /// The samples are drawn by a walk from `start`.
    pub fn on_samples(self, piece: &Piece, start: &Instance) -> Result<()> {
        if piece.translation.is_none() {
            return Ok(());
        }
        let count = if piece.run.draws.is_empty() {
            SAMPLES
        } else {
            SAMPLES_WITH_CHOICES
        };
        let mut random = ChaCha8Rng::seed_from_u64(self.setup.settings.seed);
        let samples = piece.samples(start, count, random.random());
        let runs = samples.into_iter().map(|cells| {
            let (fields, vars) = (
                piece.first.block.fields(&cells),
                piece.run.rule.graph.vars(),
            );
            let choices = vars
                .iter()
                .map(|var| random.random_range(0..var.1.size()) as i64);
            (
                Instance::alone(&self.setup.problem.model, &fields),
                choices.collect(),
            )
        });
        let mut runs = runs.collect_vec();
        self.reach_other_branches(piece, &mut runs)?;
        self.on_runs(piece, &runs).map(drop)
    }

    fn reach_other_branches(
        self,
        piece: &Piece,
        runs: &mut Vec<(Instance, Vec<i64>)>,
    ) -> Result<()> {
        let mut missed = piece.run.branches.clone();
        let mut values = Evaluator::new(&piece.run.rule.graph, missed.clone());
        let (budget, mut done) = (self.budget.within(BRANCH_WORK), 0);
        loop {
            for (instance, choices) in &runs[std::mem::replace(&mut done, runs.len())..] {
                values.run(&instance.cells, choices);
                missed.retain(|&branch| !values.holds(branch));
            }
            if missed.is_empty() {
                return Ok(());
            }
            let found = Questions::new(piece).and_then(|mut questions| {
                let any = questions.graph.or(missed.clone());
                find(piece, &questions, &[any], budget, &|| false)
            });
            let Some(Some(found)) = found.map_err(Error::size_as_undecided).decided()? else {
                return Ok(());
            };
            let model = &self.setup.problem.model;
            runs.push((
                Instance::alone(model, &found.instance.fields()),
                found.choices,
            ));
        }
    }

    /// Each run is an instance and the values of the choices. Gives whether Python made these very
    /// runs, and not ones with another order of a set.
    pub fn on_runs(self, piece: &Piece, mut runs: &[(Instance, Vec<i64>)]) -> Result<bool> {
        let mut are_same = true;
        let mut runner = self.candidate.subject.start(self.setup);
        while let [(first, choices), ..] = runs {
            self.budget.check()?;
            let together = if piece.run.draws.is_empty() {
                runs.len()
            } else {
                1
            };
            let cases = runs[..together]
                .iter()
                .map(|run| Case::of(&run.0))
                .collect_vec();
            runner.pick(&piece.picks(&piece.evaluate(&first.cells, choices)?, choices));
            let mut responses = Vec::new();
            runner.respond(&cases, Care::Least, self.budget, &mut responses)?;
            for ((instance, choices), response) in runs.iter().zip(&responses) {
                let (run, reply) = (
                    piece.evaluate(&instance.cells, choices)?,
                    &response.attempts[0].reply,
                );
                let is_same = is_same(piece, &run, reply);
                are_same &= is_same;
                if !is_same && !is_other_order(piece, instance, &run, reply, self.budget)? {
                    return Err(Error::contradiction(format!(
                        "the translation of {} differs from Python on {}: it gives {:?}, and Python {reply:?}",
                        self.candidate.name,
                        self.setup.problem.instance_json(&instance.fields())?,
                        piece.said(&run),
                    )));
                }
            }
            runs = &runs[responses.len()..];
        }
        Ok(are_same)
    }
}

/// What a run states: its cells in order, and then the objective.
enum Stated {
    Fault,
    Impossible,
    Values(Vec<i64>),
}

fn stated(reply: &Reply) -> Stated {
    match reply {
        Reply::Impossible => Stated::Impossible,
        Reply::Words(run)
            if run
                .calls
                .as_ref()
                .is_none_or(|own| own.truth != Some(false)) =>
        {
            Stated::Values(Vec::new())
        }
        Reply::Claim(statements) => {
            let cells = statements.iter().filter_map(|own| match own {
                Statement::Cells { variable, cells } => Some((variable, cells)),
                _ => None,
            });
            let cells = cells.sorted().flat_map(|own| own.1).copied();
            Stated::Values(cells.chain(reply.objective()).collect())
        }
        _ => Stated::Fault,
    }
}

fn is_same(piece: &Piece, run: &Evaluator, reply: &Reply) -> bool {
    match (piece.said(run), stated(reply)) {
        // A proof says nothing about time.
        _ if matches!(reply, Reply::Fault(Kind::Timeout, _)) => true,
        (Said::Fault(_), Stated::Fault) | (Said::Impossible, Stated::Impossible) => true,
        (Said::Possible(_), Stated::Values(values)) => {
            piece.pins(run).iter().map(|pin| pin.1).eq(values)
        }
        _ => false,
    }
}

/// Whether some order of its sets gives what Python gave.
fn is_other_order(
    piece: &Piece,
    instance: &Instance,
    run: &Evaluator,
    reply: &Reply,
    budget: Budget,
) -> Result<bool> {
    if first_failed(&piece.run.orders, run).is_none() {
        return Ok(false);
    }
    let mut questions = Questions::new(piece)?;
    let (crashes, answers) = (questions.condition(Question::Crash), questions.present[0]);
    let own = piece.run.rule.answer.iter().chain(&piece.run.objective);
    let mut pins = questions
        .cells
        .iter()
        .copied()
        .zip(instance.cells.iter().copied())
        .collect_vec();
    match stated(reply) {
        Stated::Fault => pins.push((crashes, 1)),
        Stated::Impossible => pins.extend([(crashes, 0), (answers, 0)]),
        Stated::Values(values) => {
            pins.extend(own.copied().zip(values).chain([(crashes, 0), (answers, 1)]))
        }
    }
    let graph = &mut questions.graph;
    let conditions = pins.into_iter().map(|(node, value)| {
        let value = graph.constant(value);
        graph.eq(node, value)
    });
    let conditions = conditions.collect_vec();
    Ok(find(piece, &questions, &conditions, budget, &|| false)?.is_some())
}
