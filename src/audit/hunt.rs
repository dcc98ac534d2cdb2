//! The plan of an audit: which instances are tried, in what order, for how long.

use itertools::Itertools;

use super::conclude::conclude;
use super::examiner::Mode;
use super::outcome::{Covered, Outcome};
use super::pass::{Pass, Reach};
use super::samples::check_samples;
use super::settings::{Coverage, DEFAULT_BUDGET, Settings};
use super::tally::Tally;
use super::unit::{Unit, draws, grain, stretches};
use crate::budget::Budget;
use crate::candidate::{Candidate, Subject};
use crate::error::Result;
use crate::ir::Field;
use crate::problem::Problem;
use crate::space::{Batch, Scope};

/// The share of a default audit that goes to the walk by weight.
const WALK_SHARE: f64 = 0.3;
/// A program that can take many cases per run first gets this many alone, time allowing.
const LIGHTEST_ALONE: u64 = 200;
const ALONE_SHARE: f64 = 0.2;
/// Before a sweep of more positions than this, so many instances are tried by weight.
const LONG_SWEEP: u128 = 1 << 22;
const PROBE: u64 = 20_000;
/// A scope with more positions is not swept; it is walked for as long as the budget lasts.
pub const MAX_SWEEP: u128 = 1_000_000_000_000_000_000;

/// Judges each candidate. With none, cross-checks the engines and the problem's `fast`.
pub fn audit(scope: &Scope, candidates: &[Candidate], settings: &Settings) -> Result<Vec<Outcome>> {
    if candidates.is_empty() {
        return audit(
            scope,
            &[stand_in(scope.problem)],
            &Settings {
                cross_check: true,
                ..settings.clone()
            },
        );
    }
    let budget = settings.budget();
    let samples = check_samples(scope.problem, budget.share(ALONE_SHARE))?;
    let results = vec![(Tally::default(), Covered::default()); candidates.len()];
    let mut hunt = Hunt {
        scope,
        settings,
        candidates,
        results,
        budget,
    };

    hunt.try_first(&settings.saved, |_| true)?;
    hunt.try_lightest_alone()?;
    match settings.coverage {
        Coverage::Default => {
            hunt.walk(budget.share(WALK_SHARE))?;
            hunt.try_first(&samples, Candidate::is_program)?;
            hunt.sample(None)?;
        }
        Coverage::Exhaustive => hunt.sweep()?,
        Coverage::Random(count) => hunt.sample(Some(count))?,
    }
    conclude(
        scope,
        &candidates.iter().collect_vec(),
        hunt.results,
        settings,
        budget,
    )
}

/// The candidate of a cross-check.
pub fn stand_in(problem: &Problem) -> Candidate {
    Candidate::fast(problem).unwrap_or(Candidate {
        name: "engines".to_owned(),
        subject: Subject::Engines,
    })
}

/// How a program does on the lightest instances, each in a run of its own.
pub fn lightest_alone(
    scope: &Scope,
    candidate: &Candidate,
    settings: &Settings,
    budget: Budget,
) -> Result<Tally> {
    let mut hunt = Hunt {
        scope,
        settings,
        candidates: std::slice::from_ref(candidate),
        results: vec![Default::default()],
        budget,
    };
    hunt.try_lightest_alone()?;
    let (tally, covered) = hunt.results.remove(0);
    Ok(Tally {
        checked: covered.alone,
        ..tally
    })
}

struct Hunt<'a> {
    scope: &'a Scope<'a>,
    settings: &'a Settings,
    candidates: &'a [Candidate],
    results: Vec<(Tally, Covered)>,
    budget: Budget,
}

impl<'a> Hunt<'a> {
    /// A pass for the candidates that are still open and `wanted`, and their places.
    fn pass(&self, wanted: impl Fn(&Candidate) -> bool, budget: Budget) -> (Pass<'a>, Vec<usize>) {
        let is_open = |(tally, covered): &(Tally, Covered)| {
            !covered.whole && (self.settings.keep_going || tally.failures == 0)
        };
        let places = (0..self.candidates.len())
            .filter(|&place| is_open(&self.results[place]) && wanted(&self.candidates[place]))
            .collect_vec();
        let candidates = places
            .iter()
            .map(|&place| &self.candidates[place])
            .collect();
        let mode = Mode {
            stop_at_failure: !self.settings.keep_going,
            ..Mode::default()
        };
        (
            Pass {
                scope: self.scope,
                settings: self.settings,
                candidates,
                mode,
                budget,
                total: None,
            },
            places,
        )
    }

    /// Keeps the results of a quick look only where it found a failure; the rest is covered again.
    fn keep_failures(&mut self, places: Vec<usize>, reaches: Vec<Reach>, is_walk: bool) {
        for (place, reach) in places.into_iter().zip(reaches) {
            let (tally, covered) = &mut self.results[place];
            tally.cut_off = tally.cut_off.max(reach.tally.cut_off);
            if reach.tally.failures == 0 {
                continue;
            }
            covered.smallest |= is_walk && reach.first_is_smallest;
            match reach.tally.smallest.clone() {
                Some(failure) if self.settings.keep_going => tally.offer(failure),
                _ => tally.merge(Tally {
                    unfinished: false,
                    ..reach.tally
                }),
            }
        }
    }

    fn try_first(
        &mut self,
        instances: &[Vec<Field>],
        wanted: impl Fn(&Candidate) -> bool,
    ) -> Result<()> {
        let (mut pass, places) = self.pass(wanted, self.budget.share(0.5));
        let mut in_scope = Vec::new();
        for fields in instances.iter().filter(|_| !places.is_empty()) {
            if self
                .scope
                .problem
                .model
                .violated_precondition(fields, Budget::ambient())?
                .is_none()
            {
                in_scope.extend(self.scope.locate(fields)?);
            }
        }
        if !in_scope.is_empty() {
            pass.mode = Mode {
                alone: true,
                stop_at_failure: true,
                spare_size: true,
                ..Mode::default()
            };
            let reaches = pass.over(
                in_scope
                    .iter()
                    .sorted()
                    .map(|instance| Ok(Unit::Listed(vec![Batch::of(instance)]))),
            )?;
            self.keep_failures(places, reaches, false);
        }
        Ok(())
    }

    /// State left by another case can hide a fault, so the lightest cases also run alone.
    fn try_lightest_alone(&mut self) -> Result<()> {
        let time = self
            .settings
            .time
            .unwrap_or(DEFAULT_BUDGET)
            .mul_f64(ALONE_SHARE);
        let (mut pass, places) = self.pass(Candidate::is_program, self.budget);
        if places.is_empty() || pass.is_slow()? {
            return Ok(());
        }
        pass.mode = Mode {
            alone: true,
            stop_at_failure: true,
            ..Mode::default()
        };
        let reaches = pass.walk_until(self.budget.within(time), LIGHTEST_ALONE, None)?;
        for (&place, reach) in places.iter().zip(&reaches) {
            self.results[place].1.alone = reach.tally.checked;
            self.results[place].1.all_alone = reach.complete && reach.tally.is_thorough();
        }
        self.keep_failures(places, reaches, true);
        Ok(())
    }

    fn walk(&mut self, until: Budget) -> Result<()> {
        let (mut pass, places) = self.pass(|_| true, self.budget);
        // A unit of costly instances would otherwise use up the time for random ones.
        if !pass.candidates.iter().any(|one| one.is_program()) {
            pass.budget = until;
        }
        for (place, reach) in places
            .into_iter()
            .zip(pass.walk_until(until, u64::MAX, None)?)
        {
            let (tally, covered) = &mut self.results[place];
            covered.whole = reach.complete;
            covered.by_weight = reach.tally.checked;
            covered.below_weight = reach.frontier.map(|instance| instance.weight());
            covered.smallest |= reach.first_is_smallest;
            tally.merge(reach.tally);
        }
        Ok(())
    }

    fn sweep(&mut self) -> Result<()> {
        let blocks = self.scope.blocks()?;
        let total = blocks
            .iter()
            .flatten()
            .fold(0, |total: u128, block| total.saturating_add(block.size()));
        let Some(blocks) = blocks.filter(|_| total <= MAX_SWEEP) else {
            self.walk(
                self.budget
                    .within(self.settings.time.unwrap_or(DEFAULT_BUDGET)),
            )?;
            self.results
                .iter_mut()
                .for_each(|result| result.1.too_large = !result.1.whole);
            return Ok(());
        };
        let (probe, places) = self.pass(|_| !self.settings.keep_going, self.budget);
        let is_slow = probe.is_slow()?;
        if total > LONG_SWEEP || is_slow {
            let reaches = probe.walk(
                if is_slow || self.settings.cross_check {
                    LIGHTEST_ALONE.min(total as u64 / 16)
                } else {
                    PROBE
                },
                None,
            )?;
            self.keep_failures(places, reaches, true);
        }
        let (mut pass, places) = self.pass(|_| true, self.budget);
        pass.total = Some(total);
        let grain = grain(self.scope.problem, &pass.candidates, self.settings)?;
        for (place, reach) in places
            .into_iter()
            .zip(pass.over(stretches(&blocks, grain, 1).map(Ok))?)
        {
            self.results[place].1.whole = reach.complete;
            self.results[place].0.merge(reach.tally);
        }
        Ok(())
    }

    /// Draws `count` instances, or else draws and mutates until the budget.
    fn sample(&mut self, count: Option<u64>) -> Result<()> {
        let (mut pass, places) = self.pass(|_| true, self.budget);
        pass.total = count.map(u128::from);
        pass.mode.sample_choices = true;
        let units = draws(count).take_while(|_| !pass.budget.is_spent()).map(Ok);
        for (place, reach) in places.into_iter().zip(pass.over(units)?) {
            self.results[place].1.random = reach.tally.checked - reach.tally.corners;
            self.results[place].0.merge(reach.tally);
        }
        Ok(())
    }
}
