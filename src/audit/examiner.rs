//! Runs candidates on batches of instances and tallies the rulings. Each thread has its own.

use std::ops::{ControlFlow, Range};
use std::time::Instant;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::judge::{Judge, Truth};
use super::rule::RuleRunner;
use super::settings::{Coverage, Settings};
use super::tally::{Ruling, Tally};
use crate::candidate::{Algorithm, Args, Call, Candidate, Found, Kind, Reply, Subject};
use crate::deadline::Deadline;
use crate::engine::EngineKind;
use crate::error::{Cause, Error, Result};
use crate::ir::Cells;
use crate::lang::Lowered;
use crate::problem::{Format, Problem};
use crate::space::{Batch, Instance, ShapeCache};

/// A block with this many instances, swept whole, pays for a decision diagram.
const LARGE_SWEEP: u128 = 2048;
/// About how many instances of a swept block the slower engines cross-check.
const ILP_QUOTA: u128 = 4096;
const BRUTE_QUOTA: u128 = 1 << 19;
/// Instances between two looks at the clock.
const STRIDE: usize = 32;
/// How many instances of a batch are tested for being a close call.
const CLOSE_CALL_PROBES: usize = 4;

#[derive(Clone, Copy, Default)]
pub struct Mode {
    /// A program gets one case per run even where the format could hold more.
    pub alone: bool,
    /// A candidate is not run past its first failure.
    pub stop_at_failure: bool,
    /// A rule is tried on a few of its choices, not on all.
    pub sample_choices: bool,
}

pub struct Examiner<'p> {
    pub(super) problem: &'p Problem,
    pub(super) settings: &'p Settings,
    pub(super) format: &'p Format,
    judges: ShapeCache<Judge>,
    /// By the candidate's name.
    rules: FxHashMap<String, ShapeCache<RuleRunner>>,
    /// For each batch of the latest examination, what is known of each instance.
    pub(super) truths: Vec<Vec<Truth>>,
}

/// What a candidate other than a program did on one instance.
pub(super) struct Attempt {
    pub ruling: Ruling,
    pub reply: Reply,
    pub choices: Option<Vec<i64>>,
    pub complete: bool,
}

impl<'p> Examiner<'p> {
    pub fn new(problem: &'p Problem, settings: &'p Settings) -> Result<Self> {
        let format = problem.format(settings.format.as_deref())?;
        Ok(Self {
            problem,
            settings,
            format,
            judges: ShapeCache::default(),
            rules: FxHashMap::default(),
            truths: Vec::new(),
        })
    }

    /// The judge for the instance at `start`, and where the run of instances that share it ends.
    pub fn judge(&mut self, batch: &Batch, start: usize) -> Result<(&mut Judge, usize)> {
        judge_in(&mut self.judges, self.problem, self.settings, batch, start)
    }

    /// One tally per candidate. When the deadline cuts the work short, they say `unfinished`.
    pub fn examine(
        &mut self,
        batches: &[Batch],
        candidates: &[&Candidate],
        mode: Mode,
        deadline: Deadline,
    ) -> Result<Vec<Tally>> {
        self.truths.resize_with(batches.len(), Vec::new);
        for (truths, batch) in self.truths.iter_mut().zip(batches) {
            truths.clear();
            truths.resize(batch.len(), Truth::default());
        }
        let examine = |candidate: &&Candidate| {
            let mut tally = Tally::default();
            let ended = match &candidate.subject {
                Subject::Program(program) => {
                    self.examine_program(program, batches, mode, &mut tally, deadline)
                }
                _ => self.examine_in_process(candidate, batches, mode, &mut tally, deadline),
            };
            match ended {
                Err(error) if error.cause() == Cause::Undecided => tally.unfinished = true,
                ended => ended?,
            }
            Ok(tally)
        };
        candidates.iter().map(examine).collect()
    }

    fn examine_in_process(
        &mut self,
        candidate: &Candidate,
        batches: &[Batch],
        mode: Mode,
        tally: &mut Tally,
        deadline: Deadline,
    ) -> Result<()> {
        for (batch, truths) in batches.iter().zip(&mut self.truths) {
            let mut start = 0;
            while start < batch.len() {
                let located = |error| locate(self.problem, error, &batch.instance(start));
                let (judge, end) =
                    judge_in(&mut self.judges, self.problem, self.settings, batch, start)
                        .map_err(located)?;
                let (runner, rule_end) =
                    runner_in(&mut self.rules, self.problem, candidate, batch, start)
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
                let run = start..end.min(rule_end);
                start = run.end;
                if sitting.examine(run, truths, tally, deadline)?.is_break() {
                    return Ok(());
                }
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
        deadline: Deadline,
    ) -> Result<Attempt> {
        let batch = &Batch::of(instance);
        let (judge, _) = judge_in(&mut self.judges, self.problem, self.settings, batch, 0)?;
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
        let reply = sitting.reply(0, &mut Tally::default(), deadline)?;
        sitting.attempt(0, reply, &mut Truth::default(), deadline)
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
        deadline: Deadline,
    ) -> Result<Option<Kind>> {
        match &candidate.subject {
            Subject::Program(program) => Ok(self.run_alone(program, instance, deadline)?.1.failure),
            _ => Ok(self
                .attempt(candidate, instance, mode, deadline)?
                .ruling
                .failure),
        }
    }

    /// Some instances of the latest examination, of these batches, that a candidate could easily get wrong.
    pub(super) fn close_calls(
        &mut self,
        batches: &[Batch],
        deadline: Deadline,
    ) -> Result<Vec<Instance>> {
        let mut close = Vec::new();
        for (batch, truths) in batches.iter().zip(&self.truths) {
            for index in truths
                .iter()
                .positions(|truth| truth.solvable == Some(true))
                .take(CLOSE_CALL_PROBES)
            {
                let (judge, _) =
                    judge_in(&mut self.judges, self.problem, self.settings, batch, index)?;
                close.extend(
                    judge
                        .is_close_call(batch.cells(index), &truths[index], deadline)
                        .then(|| batch.instance(index)),
                );
            }
        }
        Ok(close)
    }
}

fn judge_in<'c>(
    judges: &'c mut ShapeCache<Judge>,
    problem: &Problem,
    settings: &Settings,
    batch: &Batch,
    start: usize,
) -> Result<(&'c mut Judge, usize)> {
    judges.run(batch, start, |inputs| {
        Ok(match problem.model.lower(inputs)? {
            Lowered::NeedsBound(inputs) => Lowered::NeedsBound(inputs),
            Lowered::Done(shape) => {
                let is_shared = shape.graph.input_nodes().len() == batch.block.free_cells().count();
                let sweep = is_shared
                    && !matches!(settings.coverage, Coverage::Random(_))
                    && (LARGE_SWEEP..1 << 50).contains(&batch.block.size());
                Lowered::Done(Judge::new(shape, &settings.oracles, sweep))
            }
        })
    })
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
    match problem.instance_json(&instance.fields()) {
        Ok(values) if error.cause() != Cause::Undecided => {
            error.note(format_args!("on the instance {values}"))
        }
        _ => error,
    }
}

/// One candidate on instances of one shape.
struct Sitting<'a> {
    problem: &'a Problem,
    settings: &'a Settings,
    candidate: &'a Candidate,
    batch: &'a Batch,
    judge: &'a mut Judge,
    runner: Option<&'a mut RuleRunner>,
    mode: Mode,
}

impl Sitting<'_> {
    fn examine(
        &mut self,
        run: Range<usize>,
        truths: &mut [Truth],
        tally: &mut Tally,
        deadline: Deadline,
    ) -> Result<ControlFlow<()>> {
        let mut replies = Vec::with_capacity(STRIDE);
        for first in run.clone().step_by(STRIDE) {
            if deadline.expired() {
                return Err(Error::out_of_time());
            }
            let started = Instant::now();
            let stride = first..run.end.min(first + STRIDE);
            let mut patience = deadline.within(self.settings.patience());
            replies.extend(
                stride
                    .clone()
                    .map(|index| self.reply(index, tally, patience)),
            );
            tally.time += started.elapsed();

            for (index, reply) in stride.zip(replies.drain(..)) {
                let mut attempt = reply
                    .and_then(|reply| self.attempt(index, reply, &mut truths[index], patience));
                // The stride shares one limit; an instance that ran into it gets a whole one of its own.
                if matches!(&attempt, Err(error) if error.cause() == Cause::Undecided)
                    && patience.expired()
                    && index > first
                {
                    patience = deadline.within(self.settings.patience());
                    attempt = self
                        .reply(index, tally, patience)
                        .and_then(|reply| self.attempt(index, reply, &mut truths[index], patience));
                }
                match attempt {
                    Ok(Attempt {
                        ruling,
                        complete,
                        reply,
                        ..
                    }) => {
                        if self.settings.record && ruling.failure.is_none() {
                            tally.recorded.push((self.batch.instance(index), reply));
                        }
                        tally.sampled += u64::from(!complete);
                        tally.record(ruling, || (self.batch.instance(index), Vec::new()));
                        if ruling.failure.is_some() && self.mode.stop_at_failure {
                            return Ok(ControlFlow::Break(()));
                        }
                    }
                    Err(error) if error.cause() == Cause::Undecided && !deadline.expired() => {
                        tally.skip(error, patience)
                    }
                    Err(error) => {
                        return Err(locate(self.problem, error, &self.batch.instance(index)));
                    }
                }
            }
            // A rule runs while it is judged, so its time includes the judge's.
            if self.runner.is_some() {
                tally.time += started.elapsed();
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// `None` for a candidate whose reply depends on choices that are still to be found.
    #[inline]
    fn reply(&self, index: usize, tally: &mut Tally, deadline: Deadline) -> Result<Option<Reply>> {
        let (block, cells) = (&*self.batch.block, self.batch.cells(index));
        Ok(match &self.candidate.subject {
            Subject::Algorithm(algorithm) => Some(run_algorithm(
                algorithm,
                Call::new(Args::Flat(block, cells), deadline),
                tally,
            )?),
            Subject::Closure(closure) => Some(closure(&block.fields(cells))),
            Subject::Rule { .. } | Subject::Engines | Subject::Program(_) => None,
        })
    }

    #[inline]
    fn attempt(
        &mut self,
        index: usize,
        reply: Option<Reply>,
        truth: &mut Truth,
        deadline: Deadline,
    ) -> Result<Attempt> {
        let cells = self.batch.cells(index);
        self.judge.check_model(cells)?;
        if self.settings.cross_check && truth.solvable.is_none() {
            let swept = if self.settings.coverage == Coverage::Exhaustive {
                self.batch.block.size()
            } else {
                1
            };
            let stride = |engine| match engine {
                EngineKind::Ilp => swept.div_ceil(ILP_QUOTA) as u64,
                EngineKind::Brute => swept.div_ceil(BRUTE_QUOTA) as u64,
                EngineKind::Sat | EngineKind::Diagram => 1,
            };
            *truth = self.judge.cross_check(cells, stride, deadline)?;
        }
        let Some(runner) = &mut self.runner else {
            let reply = reply.unwrap_or(if truth.solvable == Some(true) {
                Reply::Claim(Vec::new())
            } else {
                Reply::Impossible
            });
            return Ok(Attempt {
                ruling: self.judge.rule(cells, &reply, truth, deadline)?,
                reply,
                choices: None,
                complete: true,
            });
        };
        let trials = runner.trials(cells, self.mode.sample_choices, deadline)?;
        let mut latest: Option<Attempt> = None;
        for choices in trials.choices {
            let reply = runner.reply(cells, &choices);
            if latest
                .as_ref()
                .is_some_and(|latest| latest.ruling.failure.is_some() || latest.reply == reply)
            {
                continue;
            }
            let ruling = self.judge.rule(cells, &reply, truth, deadline)?;
            latest = Some(Attempt {
                ruling,
                reply,
                choices: Some(choices),
                complete: trials.complete || ruling.failure.is_some(),
            });
        }
        let attempt = latest.filter(|attempt| {
            trials
                .predicted_failure
                .is_none_or(|fails| fails == attempt.ruling.failure.is_some())
        });
        attempt.ok_or_else(|| {
            Error::contradiction("the query for a failing choice and the rule's own run disagree")
        })
    }
}

#[inline]
fn run_algorithm(algorithm: &Algorithm, mut call: Call, tally: &mut Tally) -> Result<Reply> {
    let found = (algorithm.run)(&mut call)?;
    tally
        .counts
        .iter_mut()
        .zip(call.counts)
        .for_each(|(total, count)| *total += count);
    Ok(match found {
        Found::Impossible => Reply::Impossible,
        Found::Possible => Reply::Claim(Vec::new()),
        Found::Answer {
            cells: Cells::Ints(cells),
            ..
        } => Reply::Answer(cells),
        Found::Answer {
            cells: Cells::Bytes(cells),
            ..
        } => Reply::Answer(cells.into_iter().map(i64::from).collect()),
    })
}
