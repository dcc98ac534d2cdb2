//! Runs candidates on batches of instances and tallies the rulings. Each thread has its own.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::judge::{Judge, Truth};
use super::pace::{Pace, Ration, lane};
use super::rule::RuleRunner;
use super::settings::Settings;
use super::sitting::{Attempt, Sitting};
use super::tally::Tally;
use crate::budget::Budget;
use crate::candidate::{Candidate, Kind, Subject};

use crate::error::{Cause, Error, Result};

use crate::lang::Lowered;
use crate::problem::{Format, Problem};
use crate::space::{Batch, Instance, ShapeCache};

/// A block with this many instances, swept whole, pays for a decision diagram.
const LARGE_SWEEP: u128 = 2048;
/// How many instances of a batch are tested for being a close call.
const CLOSE_CALL_PROBES: usize = 4;
const CLOSE_CALL_TIME: Duration = Duration::from_millis(100);
const MAX_QUOTED_CELLS: usize = 10_000;

#[derive(Clone, Copy, Default)]
pub struct Mode {
    /// A program gets one case per run even where the format could hold more.
    pub alone: bool,
    /// A candidate is not run past its first failure.
    pub stop_at_failure: bool,
    /// A rule is tried on a few of its choices, not on all.
    pub sample_choices: bool,
    /// An instance that is too large to lower ends the examination as undecided.
    pub spare_size: bool,
}

pub struct Examiner<'p> {
    pub(super) problem: &'p Problem,
    pub(super) settings: &'p Settings,
    pub(super) format: &'p Format,
    pub(super) judges: Judges<'p>,
    /// By the candidate's name.
    rules: FxHashMap<String, ShapeCache<RuleRunner>>,
    /// For each batch of the latest examination, what is known of each instance.
    pub(super) truths: Vec<Vec<Truth>>,
    /// For the next examination: a pace to keep, and how long its instances took to draw.
    pub(super) pacing: Option<(Arc<Pace>, Duration)>,
    /// During a paced examination: the time for the candidate at hand.
    pub(super) ration: Option<Ration>,
    /// After one: for each batch, whether it had time to spare.
    quick: Vec<bool>,
}

impl<'p> Examiner<'p> {
    pub fn new(problem: &'p Problem, settings: &'p Settings) -> Result<Self> {
        let format = problem.format(settings.format.as_deref())?;
        Ok(Self {
            problem,
            settings,
            format,
            judges: Judges {
                problem,
                settings,
                cache: ShapeCache::default(),
                at_random: false,
            },
            rules: FxHashMap::default(),
            truths: Vec::new(),
            pacing: None,
            ration: None,
            quick: Vec::new(),
        })
    }

    /// The judge for the instance at `start`, and where the run of instances that share it ends.
    pub fn judge(&mut self, batch: &Batch, start: usize) -> Result<(&mut Judge, usize)> {
        self.judges.run(batch, start)
    }

    /// One tally per candidate. When the budget cuts the work short, they say `unfinished`.
    pub fn examine(
        &mut self,
        batches: &[Batch],
        candidates: &[&Candidate],
        mode: Mode,
        budget: Budget,
    ) -> Result<Vec<Tally>> {
        self.truths.resize_with(batches.len(), Vec::new);
        for (truths, batch) in self.truths.iter_mut().zip(batches) {
            truths.clear();
            truths.resize(batch.len(), Truth::default());
        }
        let widths = batches.iter().map(|batch| batch.block.width());
        let (widths, mut rations) = (widths.collect_vec(), FxHashMap::default());
        let pacing = self.pacing.take();
        let mut tallies = Vec::new();
        for candidate in candidates {
            let lane = lane(candidate);
            self.ration = pacing.as_ref().map(|(pace, drawing)| {
                let fresh = || pace.ration(lane, &widths, self.settings.patience(), *drawing);
                rations.remove(lane).unwrap_or_else(fresh)
            });
            let mut tally = Tally {
                widest_drawn: widths.iter().copied().max().unwrap_or(0),
                ..Tally::default()
            };
            let ended = match &candidate.subject {
                Subject::Program(program) => {
                    self.examine_program(program, batches, mode, &mut tally, budget)
                }
                _ => self.examine_in_process(candidate, batches, mode, &mut tally, budget),
            };
            rations.extend(self.ration.take().map(|ration| (lane, ration)));
            match ended {
                Err(error) if error.cause() == Cause::Undecided => tally.unfinished = true,
                Err(error) if mode.spare_size && error.is_too_large() => {
                    tally.pass_over(error.excuse_size());
                    tally.unfinished = true;
                }
                ended => ended?,
            }
            tallies.push(tally);
        }
        if let Some((pace, _)) = pacing {
            rations
                .iter()
                .for_each(|(lane, ration)| pace.learn(lane, ration));
            let is_quick = |batch| rations.values().all(|ration| ration.has_time(batch));
            self.quick = (0..batches.len()).map(is_quick).collect();
        }
        Ok(tallies)
    }

    fn examine_in_process(
        &mut self,
        candidate: &Candidate,
        batches: &[Batch],
        mode: Mode,
        tally: &mut Tally,
        budget: Budget,
    ) -> Result<()> {
        for (place, (batch, truths)) in batches.iter().zip(&mut self.truths).enumerate() {
            // Examines the first instances of `part` that share a shape, and says where they end.
            let mut examine = |part: Range<usize>, tally: &mut Tally| -> Result<usize> {
                let located = |error| locate(self.problem, error, &batch.instance(part.start));
                let (judge, end) = self.judges.run(batch, part.start).map_err(located)?;
                let (runner, rule_end) =
                    runner_in(&mut self.rules, self.problem, candidate, batch, part.start)
                        .map_err(located)?;
                let mut sitting = Sitting {
                    problem: self.problem,
                    settings: self.settings,
                    candidate,
                    batch,
                    judge,
                    runner,
                    mode,
                };
                let (end, checked) = (part.end.min(end).min(rule_end), tally.checked);
                let ended = sitting.examine(part.start..end, truths, tally, budget);
                if tally.checked > checked {
                    tally.reach(&batch.block);
                }
                ended.map(|()| end)
            };
            let mut start = 0;
            while start < batch.len() && !(mode.stop_at_failure && tally.failures > 0) {
                let Some(ration) = &mut self.ration else {
                    start = examine(start..batch.len(), tally)?;
                    continue;
                };
                if !ration.admits(place, start) {
                    break;
                }
                let (started, checked) = (Instant::now(), tally.checked);
                match ration.lowering(place, || examine(start..start + 1, tally)) {
                    Err(error) if error.cause() == Cause::Undecided && !budget.is_spent() => {
                        tally.pass_over(error)
                    }
                    ended => drop(ended?),
                }
                ration.charge(place, start, started.elapsed(), tally.checked > checked);
                start += 1;
            }
        }
        Ok(())
    }

    /// Runs a candidate that is not a program on one instance.
    pub(super) fn attempt(
        &mut self,
        candidate: &Candidate,
        instance: &Instance,
        mode: Mode,
        budget: Budget,
    ) -> Result<Attempt> {
        let batch = &Batch::of(instance);
        let (judge, _) = self.judges.run(batch, 0)?;
        let (runner, _) = runner_in(&mut self.rules, self.problem, candidate, batch, 0)?;
        let mut sitting = Sitting {
            problem: self.problem,
            settings: self.settings,
            candidate,
            batch,
            judge,
            runner,
            mode,
        };
        let reply = sitting.reply(0, &mut Tally::default(), budget)?;
        sitting.attempt(0, reply, &mut Truth::default(), budget)
    }

    /// The rule runner for an instance, if the candidate is a rule.
    pub fn runner(
        &mut self,
        candidate: &Candidate,
        instance: &Instance,
    ) -> Result<Option<&mut RuleRunner>> {
        Ok(runner_in(
            &mut self.rules,
            self.problem,
            candidate,
            &Batch::of(instance),
            0,
        )?
        .0)
    }

    /// How the candidate fails on this instance in a run of its own, if it does.
    pub fn try_alone(
        &mut self,
        candidate: &Candidate,
        instance: &Instance,
        mode: Mode,
        budget: Budget,
    ) -> Result<Option<Kind>> {
        match &candidate.subject {
            Subject::Program(program) => Ok(self.run_alone(program, instance, budget)?.1.failure),
            _ => Ok(self
                .attempt(candidate, instance, mode, budget)?
                .ruling
                .failure),
        }
    }

    /// Some instances of the latest paced examination, of these batches, that a candidate could easily get wrong.
    pub(super) fn close_calls(
        &mut self,
        batches: &[Batch],
        budget: Budget,
    ) -> Result<Vec<Instance>> {
        let mut close = Vec::new();
        for ((batch, truths), &is_quick) in batches.iter().zip(&self.truths).zip(&self.quick) {
            let enough = Budget::after(CLOSE_CALL_TIME);
            for index in truths
                .iter()
                .positions(|truth| truth.solvable == Some(true))
                .take(CLOSE_CALL_PROBES)
            {
                if !is_quick || enough.is_spent() {
                    break;
                }
                let (judge, _) = self.judges.run(batch, index)?;
                close.extend(
                    judge
                        .is_close_call(batch.cells(index), &truths[index], budget)
                        .then(|| batch.instance(index)),
                );
            }
        }
        Ok(close)
    }
}

pub(super) struct Judges<'p> {
    problem: &'p Problem,
    settings: &'p Settings,
    cache: ShapeCache<Judge>,
    /// The instances are random ones, so few will share a shape.
    pub at_random: bool,
}

impl Judges<'_> {
    fn run(&mut self, batch: &Batch, start: usize) -> Result<(&mut Judge, usize)> {
        self.cache.run(batch, start, |inputs| {
            Ok(match self.problem.model.lower(inputs, Budget::ambient())? {
                Lowered::NeedsBound(inputs) => Lowered::NeedsBound(inputs),
                Lowered::Done(shape) => {
                    let is_shared =
                        shape.graph.input_nodes().len() == batch.block.free_cells().count();
                    let sweep = is_shared
                        && !self.at_random
                        && (LARGE_SWEEP..1 << 50).contains(&batch.block.size());
                    Lowered::Done(Judge::new(shape, &self.settings.oracles, sweep))
                }
            })
        })
    }
}

type Runners = FxHashMap<String, ShapeCache<RuleRunner>>;

fn runner_in<'c>(
    rules: &'c mut Runners,
    problem: &Problem,
    candidate: &Candidate,
    batch: &Batch,
    start: usize,
) -> Result<(Option<&'c mut RuleRunner>, usize)> {
    let Subject::Rule {
        rule, parameters, ..
    } = &candidate.subject
    else {
        return Ok((None, batch.len()));
    };
    let cache = rules.entry(candidate.name.clone()).or_default();
    let (runner, end) = cache.run(batch, start, |inputs| {
        RuleRunner::lower(&problem.model, rule, parameters, inputs)
    })?;
    Ok((Some(runner), end))
}

/// Adds the instance to an error that it brought out.
pub(super) fn locate(problem: &Problem, error: Error, instance: &Instance) -> Error {
    match error.cause() {
        Cause::Undecided => error,
        _ if instance.cells.len() > MAX_QUOTED_CELLS => {
            let (cells, shape) = (
                instance.cells.len(),
                instance.block.describe(&problem.model),
            );
            error.note(format_args!(
                "on an instance of {cells} values; {shape:.200}"
            ))
        }
        _ => match problem.instance_json(&instance.fields()) {
            Ok(values) => error.note(format_args!("on the instance {values}")),
            Err(_) => error,
        },
    }
}
