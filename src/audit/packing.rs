//! Examines a program on many cases per run. A wrong answer is confirmed in a run of its own, and
//! a run that breaks as a whole is halved until the case that breaks it stands alone.

use std::ops::Range;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::examiner::{Examiner, Mode, locate};
use super::judge::Truth;
use super::tally::{Deciders, Failure, Ruling, Tally};
use crate::budget::Budget;
use crate::candidate::{Invocation, Kind, Reply, Transcript, run_cases};
use crate::error::{Cause, Decided, Error, Result};
use crate::space::{Batch, Instance};

/// A run that is being halved because it timed out gets this part of the limit; a single case
/// always gets all of it.
const IMPATIENCE: u32 = 10;

/// A run that times out has hung when its cases, apart, take less than this part of the limit.
const HANG_MARGIN: u32 = 2;

/// A case, with its batch and its index there.
type Case = (Instance, usize, usize);

/// A failure that is known without a look at the model.
fn fault(kind: Kind) -> Ruling {
    Ruling {
        failure: Some(kind),
        solvable: None,
        by: Deciders::EVALUATOR,
        ratio: None,
    }
}

impl Examiner<'_> {
    pub(super) fn run(
        &self,
        program: &Invocation,
        cases: &[&Instance],
        time: Duration,
        budget: Budget,
    ) -> Result<Transcript> {
        let cases = cases.iter().map(|case| case.fields()).collect_vec();
        run_cases(self.problem, self.format, program, &cases, time, budget)
    }

    /// Rules on one reply about any instance.
    pub fn rule(
        &mut self,
        instance: &Instance,
        reply: &Reply,
        truth: &mut Truth,
        budget: Budget,
    ) -> Result<Ruling> {
        let problem = self.problem;
        let ruled = self.judge(&Batch::of(instance), 0).and_then(|(judge, _)| {
            judge.check_model(&instance.cells)?;
            judge.rule(&instance.cells, reply, truth, budget)
        });
        let Reply::Fault(kind, _) = reply else {
            return ruled.map_err(|error| locate(problem, error, instance));
        };
        // A crash is a failure even on an instance that cannot be lowered.
        let ruled = ruled.map_err(|error| locate(problem, error.excuse_size(), instance));
        Ok(ruled.decided()?.unwrap_or(fault(*kind)))
    }

    /// Rules on a replay. A crash may have been seen on an instance whose answers are too large
    /// to judge.
    pub(super) fn rule_again(
        &mut self,
        instance: &Instance,
        reply: &Reply,
        budget: Budget,
    ) -> Result<Ruling> {
        let rule = || self.rule(instance, reply, &mut Truth::default(), budget);
        budget.enforce(rule).map_err(Error::excuse_size)
    }

    pub(super) fn run_alone(
        &mut self,
        program: &Invocation,
        instance: &Instance,
        budget: Budget,
    ) -> Result<(Transcript, Ruling)> {
        let transcript = self.run(program, &[instance], self.settings.timeout, budget)?;
        let ruling = match transcript.only_reply() {
            Reply::Fault(kind, _) => fault(kind),
            reply => self.rule_again(instance, &reply, budget)?,
        };
        Ok((transcript, ruling))
    }

    pub(super) fn examine_program(
        &mut self,
        program: &Invocation,
        batches: &[Batch],
        mode: Mode,
        tally: &mut Tally,
        budget: Budget,
    ) -> Result<()> {
        let cases = batches.iter().enumerate().flat_map(|(place, batch)| {
            (0..batch.len()).map(move |index| (batch.instance(index), place, index))
        });
        let cases: Vec<Case> = cases.collect();
        let size = self
            .format
            .cases
            .filter(|_| !mode.alone)
            .unwrap_or(1)
            .max(1);
        for pack in cases.chunks(size) {
            self.examine_pack(program, pack, 0..pack.len(), false, mode, tally, budget)?;
        }
        Ok(())
    }

    /// Gives the time of the runs that ended by themselves.
    #[expect(
        clippy::too_many_arguments,
        reason = "the recursion hands its whole context down"
    )]
    fn examine_pack(
        &mut self,
        program: &Invocation,
        pack: &[Case],
        part: Range<usize>,
        hurried: bool,
        mode: Mode,
        tally: &mut Tally,
        budget: Budget,
    ) -> Result<Duration> {
        let is_over = |tally: &Tally| mode.stop_at_failure && tally.failures > 0;
        if is_over(tally) {
            return Ok(Duration::ZERO);
        }
        let cases = &pack[part.clone()];
        let whole_run = || cases.iter().map(|case| case.0.clone()).collect_vec();
        let time = if hurried && cases.len() > 1 {
            self.settings.timeout / IMPATIENCE
        } else {
            self.settings.timeout
        };
        let started = Instant::now();
        let transcript = self.run(
            program,
            &cases.iter().map(|case| &case.0).collect_vec(),
            time,
            budget,
        );
        let transcript = transcript.inspect_err(|_| tally.cut_off = started.elapsed())?;
        let took = started.elapsed();
        tally.time += took;

        let replies = match transcript.replies {
            Ok(replies) => replies,
            Err((kind, why)) if cases.len() == 1 => vec![Reply::Fault(kind, why)],
            Err((kind, _)) => {
                let (before, middle) = (tally.failures, part.start + cases.len() / 2);
                let mut apart = Duration::ZERO;
                for half in [part.start..middle, middle..part.end] {
                    apart += self.examine_pack(
                        program,
                        pack,
                        half,
                        kind == Kind::Timeout,
                        mode,
                        tally,
                        budget,
                    )?;
                }
                // Many cases may just be slow together, but nothing excuses a crash or a hang.
                let is_at_fault = tally.failures == before
                    && (kind != Kind::Timeout
                        || apart < self.settings.timeout / HANG_MARGIN
                            && self.run_together(program, &whole_run(), budget)?.is_some());
                if is_at_fault {
                    tally.fail(Failure {
                        instance: cases[cases.len() - 1].0.clone(),
                        kind: Kind::Sequence,
                        run: whole_run(),
                    });
                }
                return Ok(apart);
            }
        };
        for ((instance, batch, index), reply) in cases.iter().zip(replies) {
            // A crash or a hang shows even on an instance that is too large to judge.
            let ration = self.ration.as_ref();
            if ration.is_some_and(|ration| !ration.admits(*batch, *index))
                && !matches!(reply, Reply::Fault(..))
            {
                continue;
            }
            let mut truth = std::mem::take(&mut self.truths[*batch][*index]);
            let started = Instant::now();
            let patience = budget.within(self.settings.patience());
            let ruled = match self.ration.take() {
                None => self.rule(instance, &reply, &mut truth, patience),
                Some(mut ration) => {
                    let rule = || self.rule(instance, &reply, &mut truth, patience);
                    let ruled = ration.lowering(*batch, rule);
                    ration.charge(*batch, *index, started.elapsed(), ruled.is_ok());
                    self.ration = Some(ration);
                    ruled
                }
            };
            self.truths[*batch][*index] = truth;
            let mut ruling = match ruled {
                Err(error) if error.cause() == Cause::Undecided && !budget.is_spent() => {
                    tally.skip(error, patience);
                    continue;
                }
                ruling => ruling?,
            };
            if cases.len() > 1 && ruling.failure.is_some() {
                // A wrong answer stands even if no time is left to try its case alone.
                let alone = self.run_alone(program, instance, budget).inspect_err(|_| {
                    tally.fail(Failure {
                        instance: instance.clone(),
                        kind: Kind::Sequence,
                        run: whole_run(),
                    })
                });
                ruling.failure = alone?.1.failure.or(Some(Kind::Sequence));
            }
            if self.settings.record && ruling.failure.is_none() {
                tally.recorded.push((instance.clone(), reply));
            }
            tally.reach(&instance.block);
            tally.packed += u64::from(cases.len() > 1 && ruling.failure.is_none());
            tally.record(ruling, || {
                (
                    instance.clone(),
                    if ruling.failure == Some(Kind::Sequence) {
                        whole_run()
                    } else {
                        Vec::new()
                    },
                )
            });
            if is_over(tally) {
                break;
            }
        }
        Ok(took)
    }
}
