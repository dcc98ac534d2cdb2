//! From tallies to verdicts: confirms each failure, shrinks it, and then tries to establish that
//! it is the smallest.

use std::time::Duration;

use itertools::Itertools;

use super::counterexample::Counterexample;
use super::examiner::{Examiner, Mode};
use super::outcome::{Covered, Outcome};
use super::pass::Pass;
use super::settings::{DEFAULT_BUDGET, Settings};
use super::tally::{Failure, Tally};
use crate::budget::Budget;
use crate::candidate::{Candidate, Kind, Subject};
use crate::error::{Decided, Error, Result};
use crate::sample::shrink;
use crate::space::Scope;

/// How often a program must fail on an input for the failure not to count as flaky.
const CONFIRMATIONS: usize = 6;
/// How often a flaky program is run in the hope of showing its failure.
const FLAKY_RUNS: usize = 30;
/// A failure found as the budget ends still gets this long to shrink.
const LEAST_SHRINK_TIME: Duration = Duration::from_secs(2);

pub fn conclude(
    scope: &Scope,
    candidates: &[&Candidate],
    mut results: Vec<(Tally, Covered)>,
    settings: &Settings,
    budget: Budget,
) -> Result<Vec<Outcome>> {
    let budget = budget.within(settings.time.unwrap_or(DEFAULT_BUDGET));
    let mut examiner = Examiner::new(scope.problem, settings)?;
    let mut found = Vec::new();
    for (candidate, (tally, covered)) in candidates.iter().zip(&results) {
        let is_smallest =
            covered.smallest || (covered.whole && tally.is_thorough() && tally.packed == 0);
        let time = budget
            .share(1.0 / candidates.len() as f64)
            .remaining()
            .unwrap_or_default();
        let time = time.max(LEAST_SHRINK_TIME / candidates.len() as u32);
        found.push(
            tally
                .smallest
                .as_ref()
                .map(|failure| examiner.minimize(scope, candidate, failure, is_smallest, time))
                .transpose()?,
        );
    }

    let is_open = |found: &Option<Counterexample>| {
        found.as_ref().is_some_and(|found| {
            !found.smallest && !matches!(found.kind, Kind::Sequence | Kind::Flaky)
        })
    };
    let open = found.iter().positions(is_open).collect_vec();
    let last = open
        .iter()
        .filter_map(|&place| Some(found[place].as_ref()?.instance.clone()))
        .max();
    let mode = Mode {
        alone: true,
        stop_at_failure: true,
        ..Mode::default()
    };
    let pass = Pass {
        scope,
        settings,
        candidates: open.iter().map(|&place| candidates[place]).collect(),
        mode,
        budget,
        total: None,
    };
    for (place, reach) in open.into_iter().zip(pass.walk(u64::MAX, last.as_ref())?) {
        let is_no_later = |failure: &Failure| {
            found[place]
                .as_ref()
                .is_some_and(|found| failure.instance <= found.instance)
        };
        if let Some(failure) = reach.tally.smallest.clone().filter(is_no_later) {
            found[place] =
                Some(examiner.confirm(candidates[place], &failure, reach.first_is_smallest)?);
            // The counts then read the same whether or not a saved counterexample cut the hunt short.
            if !settings.keep_going {
                results[place].0 = reach.tally;
            }
        }
    }
    let outcomes = candidates.iter().zip(results).zip(found);
    Ok(outcomes
        .map(|((candidate, (tally, covered)), found)| {
            Outcome::new(scope, &candidate.name, tally, covered, found, settings)
        })
        .collect())
}

impl Examiner<'_> {
    /// The time to replay a failure that is already known. It does not count against the budget.
    fn grace(&self) -> Budget {
        Budget::after(
            self.settings
                .timeout
                .saturating_add(self.settings.patience())
                .saturating_add(DEFAULT_BUDGET),
        )
    }

    fn minimize(
        &mut self,
        scope: &Scope,
        candidate: &Candidate,
        failure: &Failure,
        is_smallest: bool,
        time: Duration,
    ) -> Result<Counterexample> {
        let mut failure = failure.clone();
        if let (Subject::Program(program), Kind::Sequence) = (&candidate.subject, failure.kind) {
            failure.run = self.shorten(scope, program, failure.run, Budget::after(time))?;
            for case in failure.run.clone() {
                if let Some(kind) = Decided::decided(self.try_alone(
                    candidate,
                    &case,
                    Mode::default(),
                    self.grace(),
                ))?
                .flatten()
                {
                    return self.minimize(
                        scope,
                        candidate,
                        &Failure {
                            instance: case,
                            kind,
                            run: Vec::new(),
                        },
                        false,
                        time,
                    );
                }
            }
            return self.confirm(candidate, &failure, false);
        }
        let first = self.confirm(candidate, &failure, is_smallest)?;
        if first.smallest || first.kind == Kind::Flaky {
            return Ok(first);
        }
        let budget = Budget::after(time);
        let mut kind = first.kind;
        // To show that no choice makes a rule fail is slow, so samples of them go first.
        let stages: &[(bool, Duration)] = match candidate.subject {
            Subject::Rule { .. } => &[(true, time / 4), (false, time / 16)],
            _ => &[(false, self.settings.timeout + time / 4)],
        };
        let mut instance = failure.instance.clone();
        for &(sample_choices, patience) in stages {
            let mode = Mode {
                sample_choices,
                ..Mode::default()
            };
            let budget = budget.share(if sample_choices { 0.5 } else { 1.0 });
            instance = shrink(scope, instance, budget, &mut |instance| {
                let until = budget.within(patience);
                let tried = until.enforce(|| self.try_alone(candidate, instance, mode, until));
                Ok(tried
                    .map_err(Error::excuse_size)
                    .decided()?
                    .flatten()
                    .map(|found| kind = found)
                    .is_some())
            })?;
        }
        if instance == failure.instance {
            Ok(first)
        } else {
            self.confirm(
                candidate,
                &Failure {
                    instance,
                    kind,
                    run: Vec::new(),
                },
                false,
            )
        }
    }

    /// Replays a failure. A program or a closure that does not fail every time is flaky.
    pub(super) fn confirm(
        &mut self,
        candidate: &Candidate,
        failure: &Failure,
        is_smallest: bool,
    ) -> Result<Counterexample> {
        let can_vary = matches!(candidate.subject, Subject::Program(_) | Subject::Closure(_));
        let needed = if can_vary && failure.kind != Kind::Timeout {
            CONFIRMATIONS
        } else {
            1
        };
        let (mut shown, mut passes) = (None, 0);
        let (grace, enough) = (self.grace(), Budget::after(self.settings.timeout));
        for run in 0..FLAKY_RUNS {
            let is_slow_sequence = failure.kind == Kind::Sequence && enough.is_spent();
            if shown.is_some() && (run >= needed || passes > 0 || is_slow_sequence) {
                break;
            }
            let replayed = match &candidate.subject {
                Subject::Program(program) if failure.kind == Kind::Sequence => {
                    self.sequence(program, &failure.run, grace)
                }
                _ if shown.is_some() => self
                    .try_alone(candidate, &failure.instance, Mode::default(), grace)
                    .map(|kind| kind.and(shown.clone())),
                // A failure of sampled choices comes back at once with the same sample.
                Subject::Rule { .. } => self.counterexample(
                    candidate,
                    &failure.instance,
                    Mode {
                        sample_choices: run == 0,
                        ..Mode::default()
                    },
                    grace,
                ),
                _ => self.counterexample(candidate, &failure.instance, Mode::default(), grace),
            };
            match Decided::decided(replayed)? {
                Some(Some(found)) => shown = shown.or(Some(found)),
                Some(None) if can_vary => passes += 1,
                Some(None) if run == 0 => {}
                Some(None) => {
                    return Err(Error::contradiction(format!(
                        "a failure of {} did not come back when it was replayed",
                        candidate.name
                    )));
                }
                None => break,
            }
        }
        let cases = if failure.run.is_empty() {
            std::slice::from_ref(&failure.instance)
        } else {
            &failure.run
        };
        let found = match shown {
            Some(found) => found,
            None => self.describe(
                cases,
                failure.kind,
                format!(
                    "it failed once, as {}, and was not seen to fail again",
                    failure.kind.name()
                ),
                String::new(),
            )?,
        };
        Ok(match passes {
            0 => Counterexample {
                smallest: is_smallest && found.kind != Kind::Sequence,
                ..found
            },
            _ => Counterexample {
                kind: Kind::Flaky,
                reason: format!(
                    "it is right on this input in some runs; in others, {}",
                    found.reason
                ),
                ..found
            },
        })
    }
}
