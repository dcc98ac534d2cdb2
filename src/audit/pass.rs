//! One pass of some candidates over some units: by weight, by stretches, or at random.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;

use super::examiner::Mode;
use super::parallel::in_order;
use super::settings::Settings;
use super::tally::Tally;
use super::unit::{BATCH_CELLS, Unit, Worker};
use crate::budget::Budget;
use crate::candidate::{Candidate, Kind};
use crate::error::{Cause, Result};
use crate::space::{Batch, Instance, Scope, Walk};

/// Instances in a unit of a walk: few at first, so that a small counterexample comes at once.
const FIRST_UNIT: usize = 16;
const LARGEST_UNIT: usize = 2048;
/// A unit is finished even after the walk's time is up, so it holds few runs of a program.
const RUNS_PER_UNIT: usize = 4;
/// Instances in a unit when each starts a process.
pub(super) const PROCESS_UNIT: usize = 16;

pub(super) struct Pass<'a> {
    pub scope: &'a Scope<'a>,
    pub settings: &'a Settings,
    pub candidates: Vec<&'a Candidate>,
    pub mode: Mode,
    pub budget: Budget,
    /// How much there is to do, in instances or positions, if that is known.
    pub total: Option<u128>,
}

/// How far one candidate got.
#[derive(Clone, Default)]
pub(super) struct Reach {
    pub tally: Tally,
    /// It was examined on every unit, whole.
    pub complete: bool,
    /// In a walk: every instance up to this one was judged in full.
    pub frontier: Option<Instance>,
    /// In a walk: every instance before its first failure was judged in full, in a run of its own.
    pub first_is_smallest: bool,
}

impl Pass<'_> {
    /// Whether some candidate starts a process for each instance.
    pub fn is_slow(&self) -> Result<bool> {
        let packs = self
            .scope
            .problem
            .format(self.settings.format.as_deref())?
            .cases
            .is_some()
            && !self.mode.alone;
        Ok(!packs
            && self
                .candidates
                .iter()
                .any(|candidate| candidate.is_program()))
    }

    /// Goes up by weight, for at most `limit` instances and no further than `last`.
    pub fn walk(&self, limit: u64, last: Option<&Instance>) -> Result<Vec<Reach>> {
        self.walk_until(self.budget, limit, last)
    }

    /// The same, handing out no more work after `until`. What is under way may finish, so a
    /// program that hangs still runs into its own timeout.
    pub fn walk_until(
        &self,
        until: Budget,
        limit: u64,
        last: Option<&Instance>,
    ) -> Result<Vec<Reach>> {
        let largest = if self.is_slow()? {
            PROCESS_UNIT
        } else if self.settings.cross_check {
            4 * FIRST_UNIT
        } else if self.candidates.iter().any(|one| one.is_program()) {
            let format = self.scope.problem.format(self.settings.format.as_deref())?;
            let cases = format.cases.unwrap_or(1).saturating_mul(RUNS_PER_UNIT);
            cases.clamp(FIRST_UNIT, LARGEST_UNIT)
        } else {
            LARGEST_UNIT
        };
        let mut walk = Walk::new(self.scope);
        let (mut size, mut walked, mut is_over, mut is_whole) = (FIRST_UNIT, 0, false, false);
        let units = std::iter::from_fn(|| {
            let (mut instances, mut cells) = (Vec::new(), 0);
            is_over |= until.is_spent();
            while !is_over && instances.len() < size && cells < BATCH_CELLS {
                match walk.next(until) {
                    Ok(Some(instance))
                        if walked < limit && last.is_none_or(|last| instance <= *last) =>
                    {
                        (walked, cells) = (walked + 1, cells + instance.cells.len());
                        instances.push(instance);
                    }
                    Err(error) if error.cause() != Cause::Undecided => {
                        is_over = true;
                        return Some(Err(error));
                    }
                    ended => (is_over, is_whole) = (true, matches!(ended, Ok(None))),
                }
            }
            size = largest.min(2 * size);
            (!instances.is_empty()).then(|| Ok(Unit::Listed(Batch::group(instances))))
        });
        let mut reaches = self.over(units)?;
        reaches
            .iter_mut()
            .for_each(|reach| reach.complete &= is_whole);
        Ok(reaches)
    }

    pub fn over(&self, units: impl Iterator<Item = Result<Unit>> + Send) -> Result<Vec<Reach>> {
        let mut reaches = vec![
            Reach {
                complete: true,
                ..Reach::default()
            };
            self.candidates.len()
        ];
        // Threads read these only to save work; what counts is decided as results are committed.
        let stopped = self
            .candidates
            .iter()
            .map(|_| AtomicBool::new(false))
            .collect_vec();
        let all_stopped = || stopped.iter().all(|one| one.load(Ordering::Relaxed));
        let work = |worker: &mut Worker, unit: Result<Unit>| {
            let unit = unit?;
            let open = stopped
                .iter()
                .positions(|stopped| !stopped.load(Ordering::Relaxed))
                .collect_vec();
            let tallies = worker.run(
                &unit,
                &open
                    .iter()
                    .map(|&place| self.candidates[place])
                    .collect_vec(),
                self.mode,
                self.budget,
            )?;
            Ok((unit, open.into_iter().zip(tallies).collect_vec()))
        };
        let mut done = 0;
        let commit = |(unit, tallies): (Unit, Vec<(usize, Tally)>)| {
            for (place, tally) in tallies {
                let reach = &mut reaches[place];
                if stopped[place].load(Ordering::Relaxed) {
                    // The budget cut an earlier unit short, but what a later one found stands.
                    let is_random = matches!(unit, Unit::Random { .. });
                    if reach.tally.failures == 0 && (tally.failures > 0 || is_random) {
                        reach.tally.merge(tally);
                    }
                    continue;
                }
                let stops = tally.unfinished || (self.mode.stop_at_failure && tally.failures > 0);
                // A sequence gives way to any later failure, which would inherit the claim.
                let is_first_failure = reach.tally.failures == 0
                    && (tally.smallest.as_ref()).is_some_and(|least| least.kind != Kind::Sequence);
                reach.tally.merge(tally);
                reach.first_is_smallest |= is_first_failure
                    && reach.tally.undecided + reach.tally.sampled + reach.tally.packed == 0;
                if let (Unit::Listed(batches), false, true) =
                    (&unit, stops, reach.tally.is_thorough())
                {
                    reach.frontier = batches.last().map(|batch| batch.instance(batch.len() - 1));
                }
                reach.complete &= !stops;
                stopped[place].store(stops, Ordering::Relaxed);
            }
            done += match &unit {
                Unit::Stretch { positions, .. } => positions.end - positions.start,
                Unit::Random { count, .. } => *count as u128,
                Unit::Listed(_) => 0,
            };
            if let Some(progress) = &self.settings.progress {
                progress(
                    reaches
                        .iter()
                        .map(|reach| reach.tally.checked)
                        .max()
                        .unwrap_or(0),
                    self.total.map(|total| done as f64 / total as f64),
                );
            }
            let has_failed = |reach: &Reach| reach.tally.failures > 0;
            Ok(match all_stopped() && reaches.iter().all(has_failed) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            })
        };
        if !self.candidates.is_empty() {
            in_order(
                units.take_while(|_| !all_stopped()),
                self.settings.jobs,
                || Worker::new(self.scope, self.settings),
                work,
                commit,
            )?;
        }
        Ok(reaches)
    }
}
