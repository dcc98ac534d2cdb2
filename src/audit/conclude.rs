//! From tallies to verdicts: confirms each failure, shrinks it, and then tries to establish that
//! it is the smallest.

use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::counterexample::Counterexample;
use super::examiner::{Examiner, Mode};
use super::pass::Pass;
use super::settings::{Coverage, DEFAULT_BUDGET, Settings};
use super::tally::{Failure, Tally};
use crate::candidate::{Candidate, Kind, Subject};
use crate::deadline::{self, Deadline};
use crate::error::{Decided, Error, Result};
use crate::sample::shrink;
use crate::space::{Scope, Statement};

/// How often a program must fail on an input for the failure not to count as flaky.
const CONFIRMATIONS: usize = 6;
/// How often a flaky program is run in the hope of showing its failure.
const FLAKY_RUNS: usize = 30;
/// A failure found as the budget ends still gets this long to shrink.
const LEAST_SHRINK_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Passed,
    Failed,
    Undecided,
}

/// Which instances a tally is about.
#[derive(Clone, Debug, Default)]
pub struct Covered {
    /// Every valid instance in scope was handed to the candidate.
    pub whole: bool,
    /// How many came from the walk by weight, and a weight below which none was left out.
    pub by_weight: u64,
    pub below_weight: Option<u128>,
    pub random: u64,
    /// How many of the lightest a program also got in runs of their own, and whether that was all.
    pub alone: u64,
    pub all_alone: bool,
    /// A walk has already shown the tally's least failure to be the smallest.
    pub smallest: bool,
    /// The scope is too large to sweep.
    pub too_large: bool,
    /// The instances came from a file.
    pub given: bool,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub problem: String,
    pub candidate: String,
    pub cross_check: bool,
    pub verdict: Verdict,
    pub scope: Statement,
    pub exhaustive: bool,
    /// A program passed some cases only in company.
    pub packed: bool,
    pub tally: Tally,
    pub covered: Covered,
    /// What a right answer has to be: of feasibility, optimality and lexicographic order.
    pub properties: Vec<&'static str>,
    pub seed: u64,
    pub counterexample: Option<Counterexample>,
    /// Why the verdict is undecided.
    pub limit: Option<String>,
}

pub fn conclude(
    scope: &Scope,
    candidates: &[&Candidate],
    mut results: Vec<(Tally, Covered)>,
    settings: &Settings,
    deadline: Deadline,
) -> Result<Vec<Outcome>> {
    let deadline = deadline.within(settings.time.unwrap_or(DEFAULT_BUDGET));
    let mut examiner = Examiner::new(scope.problem, settings)?;
    let mut found = Vec::new();
    for (candidate, (tally, covered)) in candidates.iter().zip(&results) {
        let is_smallest =
            covered.smallest || (covered.whole && tally.is_thorough() && tally.packed == 0);
        let time = deadline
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
        sample_choices: false,
    };
    let pass = Pass {
        scope,
        settings,
        candidates: open.iter().map(|&place| candidates[place]).collect(),
        mode,
        deadline,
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
    fn grace(&self) -> Deadline {
        Deadline::after(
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
            failure.run = self.shorten(scope, program, failure.run, Deadline::after(time))?;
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
        let deadline = Deadline::after(time);
        let mut kind = first.kind;
        let instance = shrink(scope, failure.instance.clone(), deadline, &mut |instance| {
            let tried = Decided::decided(self.try_alone(
                candidate,
                instance,
                Mode::default(),
                deadline.within(self.settings.timeout + time / 4),
            ))?;
            Ok(tried.flatten().map(|found| kind = found).is_some())
        })?;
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
        let grace = self.grace();
        for run in 0..FLAKY_RUNS {
            if shown.is_some() && (run >= needed || passes > 0) {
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

/// Whether the budget ended on a run that took much of it, and far longer than the others.
fn may_hang(tally: &Tally, settings: &Settings) -> bool {
    let usual = tally.time.div_f64(tally.checked.max(1) as f64);
    tally.cut_off > (settings.time.unwrap_or(DEFAULT_BUDGET) / 4).max(10 * usual)
}

impl Outcome {
    pub fn new(
        scope: &Scope,
        candidate: &str,
        mut tally: Tally,
        covered: Covered,
        counterexample: Option<Counterexample>,
        settings: &Settings,
    ) -> Self {
        let skipped = || {
            tally
                .limit
                .as_ref()
                .map(|limit| format!("{} instances could not be judged: {limit}", tally.undecided))
        };
        let ran_out = || "the time limit ended the run before the scope was covered".to_owned();
        let limit = match settings.coverage {
            _ if deadline::interrupted() => Some("interrupted".to_owned()),
            _ if tally.checked == 0 && covered.whole && tally.undecided == 0 => {
                Some("no instance in range is valid".to_owned())
            }
            Coverage::Default if !covered.whole && may_hang(&tally, settings) => Some(format!(
                "the time limit stopped a run of the program after {:.1} s, before its timeout; \
                 raise --time or lower --timeout",
                tally.cut_off.as_secs_f64()
            )),
            Coverage::Default if tally.refused && !settings.oracles.is_empty() => skipped(),
            Coverage::Default if tally.checked <= tally.undecided => {
                Some(skipped().unwrap_or_else(|| {
                    "no valid instance was judged within the time limit".to_owned()
                }))
            }
            Coverage::Default => None,
            Coverage::Exhaustive if covered.too_large => {
                Some("the scope is too large to cover; narrow it with --range".to_owned())
            }
            Coverage::Exhaustive if !covered.whole => Some(ran_out()),
            Coverage::Exhaustive if tally.sampled > 0 => {
                Some("the rule has too many choices to try them all".to_owned())
            }
            Coverage::Exhaustive => skipped(),
            Coverage::Random(count) if tally.checked >= count => None,
            Coverage::Random(_) if tally.unfinished || settings.time.is_some() => {
                skipped().or_else(|| Some(ran_out()))
            }
            Coverage::Random(count) => skipped().or_else(|| {
                Some(format!(
                    "only {} of {count} valid instances were found",
                    tally.checked
                ))
            }),
        };
        let verdict = match (&counterexample, &limit) {
            (Some(_), _) => Verdict::Failed,
            (None, Some(_)) => Verdict::Undecided,
            (None, None) => Verdict::Passed,
        };
        tally.failures = tally.failures.max(counterexample.is_some().into());
        let model = &scope.problem.model;
        let properties = [
            ("feasibility", true),
            ("optimality", model.sense().is_some()),
            ("lexicographic order", model.has_tie_break()),
        ];
        Self {
            problem: scope.problem.name.clone(),
            candidate: candidate.to_owned(),
            cross_check: settings.cross_check,
            verdict,
            scope: scope.statement.clone(),
            exhaustive: covered.whole && tally.is_thorough() && tally.checked > 0,
            packed: tally.packed > 0 && !covered.all_alone,
            properties: properties
                .into_iter()
                .filter(|property| property.1)
                .map(|property| property.0)
                .collect(),
            seed: settings.seed,
            limit: limit.filter(|_| verdict == Verdict::Undecided),
            tally,
            covered,
            counterexample,
        }
    }
}
