//! The inner loop of an audit: one candidate, other than a program, on instances of one shape.

use std::ops::Range;
use std::time::Instant;

use super::examiner::{Mode, locate};
use super::judge::{Judge, Truth};
use super::rule::RuleRunner;
use super::settings::{Coverage, Settings};
use super::tally::{Ruling, Tally};
use crate::budget::Budget;
use crate::candidate::{Algorithm, Args, Call, Candidate, Found, Reply, Subject};
use crate::engine::EngineKind;
use crate::error::{Cause, Error, Result};
use crate::ir::Cells;
use crate::problem::Problem;
use crate::space::Batch;

/// About how many instances of a swept block the slower engines cross-check.
const ILP_QUOTA: u128 = 4096;

const BRUTE_QUOTA: u128 = 1 << 19;

/// Instances between two looks at the clock.
const STRIDE: usize = 32;

/// What a candidate other than a program did on one instance.
pub(super) struct Attempt {
    pub ruling: Ruling,
    pub reply: Reply,
    pub choices: Option<Vec<i64>>,
    pub complete: bool,
}

/// One candidate on instances of one shape.
pub(super) struct Sitting<'a> {
    pub problem: &'a Problem,
    pub settings: &'a Settings,
    pub candidate: &'a Candidate,
    pub batch: &'a Batch,
    pub judge: &'a mut Judge,
    pub runner: Option<&'a mut RuleRunner>,
    pub mode: Mode,
}

impl Sitting<'_> {
    pub(super) fn examine(
        &mut self,
        run: Range<usize>,
        truths: &mut [Truth],
        tally: &mut Tally,
        budget: Budget,
    ) -> Result<()> {
        let mut replies = Vec::with_capacity(STRIDE);
        for first in run.clone().step_by(STRIDE) {
            budget.check()?;
            let started = Instant::now();
            let stride = first..run.end.min(first + STRIDE);
            let mut patience = budget.within(self.settings.patience());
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
                    && patience.is_spent()
                    && index > first
                {
                    patience = budget.within(self.settings.patience());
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
                            return Ok(());
                        }
                    }
                    Err(error) if error.cause() == Cause::Undecided && !budget.is_spent() => {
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
        Ok(())
    }

    /// `None` for a candidate whose reply depends on choices that are still to be found.
    #[inline]
    pub(super) fn reply(
        &self,
        index: usize,
        tally: &mut Tally,
        budget: Budget,
    ) -> Result<Option<Reply>> {
        let (block, cells) = (&*self.batch.block, self.batch.cells(index));
        Ok(match &self.candidate.subject {
            Subject::Algorithm(algorithm) => Some(run_algorithm(
                algorithm,
                Call::new(Args::Flat(block, cells), budget),
                tally,
            )?),
            Subject::Closure(closure) => Some(closure(&block.fields(cells))),
            Subject::Rule { .. } | Subject::Engines | Subject::Program(_) => None,
        })
    }

    #[inline]
    pub(super) fn attempt(
        &mut self,
        index: usize,
        reply: Option<Reply>,
        truth: &mut Truth,
        budget: Budget,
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
                _ => 1,
            };
            *truth = self.judge.cross_check(cells, stride, budget)?;
        }
        let Some(runner) = &mut self.runner else {
            let reply = reply.unwrap_or(if truth.solvable == Some(true) {
                Reply::Claim(Vec::new())
            } else {
                Reply::Impossible
            });
            return Ok(Attempt {
                ruling: self.judge.rule(cells, &reply, truth, budget)?,
                reply,
                choices: None,
                complete: true,
            });
        };
        let trials = runner.trials(cells, self.mode.sample_choices, budget)?;
        let mut latest: Option<Attempt> = None;
        for choices in trials.choices {
            let reply = runner.reply(cells, &choices);
            if latest
                .as_ref()
                .is_some_and(|latest| latest.ruling.failure.is_some() || latest.reply == reply)
            {
                continue;
            }
            let ruling = self.judge.rule(cells, &reply, truth, budget)?;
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
