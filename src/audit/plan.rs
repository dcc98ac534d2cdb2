//! The plan of an audit: which sources are tried, in what order, for how long.
//!
//! Cheap evidence comes first: the lightest instances, thousands of small random ones, then the
//! extremes, the costly middle, and last a solver for what no draw would meet.

use std::time::Duration;

use itertools::Itertools;

use super::minimize::conclude;
use super::samples::check_samples;
use super::solver::Solver;
use crate::budget::Budget;
use crate::candidate::{Candidate, Care, Definition};
use crate::error::{Decided, Result};
use crate::ir::Field;
use crate::pipeline::source::{
    ByWeight, Explorer, Extremes, FullUnits, MAX_SWEEP, Origin, Source, draws, listed,
    stretch_length, stretches,
};
use crate::pipeline::{Ledger, Outcome, Pass, Pipeline, Stage};
use crate::sample::Sampler;
use crate::settings::{Coverage, Settings};

/// A program that can take many cases per run also gets this many alone, time allowing.
const LIGHTEST_ALONE: u64 = 200;
/// Before a sweep of more positions than this, so many instances are tried by weight.
const LONG_SWEEP: u128 = 1 << 22;
const PROBE: u64 = 20_000;
/// Judging one can take hundreds of megabytes.
const EXTREMES_AT_ONCE: usize = 2;
const SOLVER_WORK: Duration = Duration::from_secs(6);

/// One outcome for each candidate.
pub fn audit(pipeline: Pipeline) -> Result<Vec<Outcome>> {
    let settings = pipeline.setup.settings;
    let ledgers = pipeline
        .candidates
        .iter()
        .map(|_| Ledger::new(settings.coverage.into()));
    let mut hunt = Hunt {
        ledgers: ledgers.collect(),
        keep_going: settings.keep_going,
        pipeline,
    };
    let budget = match settings.coverage {
        // The rest of `--time` is kept for a failure that comes late.
        Coverage::Default => settings.budget.share(0.9).within(settings.work()),
        _ => settings.budget,
    };
    for candidate in pipeline.candidates {
        if let Definition::Function(function) = candidate.subject.definition() {
            function.translations.limit_work(settings.work() / 3);
        }
    }
    let samples = check_samples(pipeline, budget.share(0.2))?;
    hunt.try_first(&settings.saved, false, budget.share(0.5))?;
    match settings.coverage {
        Coverage::Default if settings.worst => {
            hunt.walk(budget.share(0.05))?;
            hunt.try_lightest_alone(budget.share(0.05))?;
            hunt.climb(budget)?;
        }
        Coverage::Default => {
            // A packed run comes first, since a program may take long to start.
            hunt.walk(budget.share(0.15))?;
            hunt.try_lightest_alone(budget.share(0.15))?;
            hunt.try_first(&samples, true, budget.share(0.2))?;
            if pipeline.setup.problem.model.claim().is_some() {
                hunt.climb(budget.share(0.6))?;
            }
            // Under `--time` the solver's part must be kept for it. Else it comes on top.
            let is_shared = settings.time.is_some() && !hunt.solvers().is_empty();
            hunt.explore(budget.share(if is_shared { 0.6 } else { 1.0 }))?;
            hunt.ask_solvers(match is_shared {
                true => budget,
                false => budget.renewed().within(SOLVER_WORK),
            })?;
        }
        Coverage::Exhaustive => {
            hunt.try_lightest_alone(budget.share(0.2))?;
            hunt.sweep(budget)?;
        }
        Coverage::Random(count) => {
            hunt.try_lightest_alone(budget.share(0.2))?;
            let stage = Stage::new(Origin::Random, Care::Quick, budget);
            hunt.cover(&mut draws(count), stage.over(count.into()))?;
        }
    }
    conclude(pipeline, hunt.ledgers, budget)
}

/// Some candidates, with a ledger for each.
pub struct Hunt<'a> {
    pub pipeline: Pipeline<'a>,
    pub ledgers: Vec<Ledger>,
    pub keep_going: bool,
}

impl<'a> Hunt<'a> {
    /// The places of the candidates that are still open, or of the programs and functions among them.
    fn open(&self, only_outside: bool) -> Vec<usize> {
        let is_open = |(ledger, candidate): (&Ledger, &Candidate)| {
            ledger.is_open(self.keep_going) && (candidate.is_outside() || !only_outside)
        };
        self.ledgers
            .iter()
            .zip(self.pipeline.candidates)
            .positions(is_open)
            .collect()
    }

    fn run(
        &self,
        source: &mut dyn Source,
        places: Vec<usize>,
        stage: Stage,
    ) -> Result<Vec<(usize, Pass)>> {
        let passes = self.pipeline.run(source, &places, stage)?;
        Ok(places.into_iter().zip(passes).collect())
    }

    /// Tries instances that count. Whether every open candidate met them all.
    fn cover(&mut self, source: &mut dyn Source, mut stage: Stage) -> Result<bool> {
        stage.stops = !self.keep_going;
        let mut is_complete = true;
        for (place, pass) in self.run(source, self.open(false), stage)? {
            is_complete &= pass.is_complete() || pass.tally.failures > 0;
            self.ledgers[place].enter(pass);
        }
        Ok(is_complete)
    }

    /// Tries instances that are covered again later.
    fn probe(&mut self, source: &mut dyn Source, places: Vec<usize>, stage: Stage) -> Result<()> {
        for (place, pass) in self.run(source, places, stage)? {
            self.ledgers[place].enter_probe(pass, self.keep_going);
        }
        Ok(())
    }

    /// Tries those of these instances that are in scope.
    fn try_first(
        &mut self,
        instances: &[Vec<Field>],
        only_outside: bool,
        budget: Budget,
    ) -> Result<()> {
        let (scope, places) = (self.pipeline.scope, self.open(only_outside));
        let mut in_scope = Vec::new();
        for fields in instances.iter().filter(|_| !places.is_empty()) {
            let violation = scope.problem.model.violated_precondition(fields, budget);
            if violation.within_limits()? == Some(None) {
                in_scope.extend(scope.locate(fields)?);
            }
        }
        in_scope.sort_unstable();
        let stage = Stage::new(Origin::Given, Care::Alone, budget);
        self.probe(&mut listed(&in_scope, 1), places, stage)
    }

    /// State left by another case can hide a fault, so the lightest cases also run alone.
    pub fn try_lightest_alone(&mut self, budget: Budget) -> Result<()> {
        let Pipeline {
            scope,
            setup,
            candidates,
            ..
        } = self.pipeline;
        let is_wanted = |(ledger, candidate): (&Ledger, &Candidate)| {
            candidate.shares_runs(setup.format) && ledger.least().is_none()
        };
        let places = self.ledgers.iter().zip(candidates).positions(is_wanted);
        let mut source = ByWeight::new(scope, Some(1)).at_most(LIGHTEST_ALONE);
        let stage = Stage::new(
            Origin::Walk,
            Care::Alone,
            budget.within(setup.settings.work() / 5),
        );
        for (place, pass) in self.run(&mut source, places.collect(), stage)? {
            self.ledgers[place].enter_alone(pass, self.keep_going);
        }
        Ok(())
    }

    fn walk(&mut self, budget: Budget) -> Result<()> {
        let mut source = ByWeight::new(self.pipeline.scope, self.pipeline.cases_per_run());
        let stage = Stage::new(Origin::Walk, Care::Thorough, budget);
        self.cover(&mut source, stage).map(drop)
    }

    fn sweep(&mut self, budget: Budget) -> Result<()> {
        let Pipeline { scope, setup, .. } = self.pipeline;
        let Some(blocks) = scope.blocks(budget).decided()? else {
            return Ok(());
        };
        let sizes = blocks.iter().flatten().map(|block| block.instance_count());
        let total = sizes.fold(0, u128::saturating_add);
        let Some(blocks) = blocks.filter(|_| total <= MAX_SWEEP) else {
            self.walk(budget.within(setup.settings.work()))?;
            for place in self.open(false) {
                self.ledgers[place]
                    .leave_out("the scope is too large to cover; narrow it with --range");
            }
            return Ok(());
        };
        // A sweep goes block by block, so a light counterexample could come late in it.
        let is_slow = self.pipeline.cases_per_run() == Some(1);
        if !self.keep_going && (total > LONG_SWEEP || is_slow) {
            let few = LIGHTEST_ALONE.min(total as u64 / 16);
            let count = if is_slow || setup.settings.cross_check {
                few
            } else {
                PROBE
            };
            let mut source = ByWeight::new(scope, self.pipeline.cases_per_run()).at_most(count);
            let stage = Stage::new(Origin::Walk, Care::Thorough, budget);
            self.probe(&mut source, self.open(false), stage)?;
        }
        let open = self.open(false);
        let length = stretch_length(
            setup,
            open.iter().map(|&place| &self.pipeline.candidates[place]),
        );
        let stage = Stage::new(Origin::Sweep, Care::Thorough, budget);
        let is_outside = |&place: &usize| self.pipeline.candidates[place].is_outside();
        let source: &mut dyn Source = match open.iter().any(is_outside) {
            true => &mut FullUnits::new(scope, &blocks, length as usize),
            false => &mut stretches(&blocks, length, 1),
        };
        self.cover(source, stage.over(total)).map(drop)
    }

    /// `is_reachable` says that the judge has a chance on them.
    fn try_extremes(
        &mut self,
        sampler: &Sampler,
        is_reachable: bool,
        budget: Budget,
    ) -> Result<()> {
        let (setup, packs) = (self.pipeline.setup, self.pipeline.cases_per_run().is_some());
        // Only outside code can break by size alone. It meets them all, even if that takes longer.
        let is_outside = self.pipeline.candidates.iter().any(Candidate::is_outside);
        let (judging, budget) = match is_outside {
            true => (
                budget.share(0.6),
                budget.renewed().within(setup.settings.work()),
            ),
            false => (budget.share(0.15), budget.share(0.2)),
        };
        let judging = if is_reachable {
            judging
        } else {
            judging.share(0.0)
        };
        let settings = Settings {
            jobs: setup.settings.jobs.min(EXTREMES_AT_ONCE),
            ..setup.settings.clone()
        };
        let mut hunt = Hunt {
            pipeline: self.pipeline.with(&settings),
            ledgers: std::mem::take(&mut self.ledgers),
            keep_going: self.keep_going,
        };
        let extremes = Extremes::new(sampler, setup, packs, judging);
        let met_all = match extremes.within_limits()? {
            Some(mut extremes) => hunt.cover(
                &mut extremes,
                Stage::new(Origin::Extreme, Care::Quick, budget),
            )?,
            None => false,
        };
        self.ledgers = hunt.ledgers;
        for place in self.open(true).into_iter().filter(|_| !met_all) {
            self.ledgers[place].note("the time did not allow a run on every extreme; raise --time");
        }
        Ok(())
    }

    /// Each candidate has its own worst instances, so they take turns.
    fn climb(&mut self, budget: Budget) -> Result<()> {
        let open = self.open(false);
        for (done, &place) in open.iter().enumerate() {
            let budget = budget.share(1.0 / (open.len() - done) as f64);
            let mut stage = Stage::new(Origin::Random, Care::Quick, budget);
            stage.stops = !self.keep_going;
            let mut climber = self.pipeline.climber(place)?;
            let pass = self.pipeline.run(&mut climber, &[place], stage)?.remove(0);
            self.ledgers[place].enter(pass);
        }
        Ok(())
    }

    /// The candidates that a formula can be about, and that have runs left to try. A named oracle leaves out all other engines.
    fn solvers(&self) -> Vec<(usize, Solver<'a>)> {
        let is_wanted = |&place: &usize| {
            let ledger = &self.ledgers[place];
            let has_gaps = ledger.is_open(false) || ledger.tally().gaps.sampled > 0;
            has_gaps && ledger.least().is_none() && self.pipeline.setup.settings.oracles.is_empty()
        };
        let solver = |place| Some((place, Solver::new(self.pipeline, place, true).ok()?));
        (0..self.ledgers.len())
            .filter(is_wanted)
            .filter_map(solver)
            .collect()
    }

    fn ask_solvers(&mut self, budget: Budget) -> Result<()> {
        let (solvers, mut worker) = (self.solvers(), self.pipeline.worker());
        for (done, &(place, solver)) in solvers.iter().enumerate() {
            let share = budget.share(1.0 / (solvers.len() - done) as f64);
            if let Some(failure) = solver.hunt(&mut worker, share)? {
                self.ledgers[place].offer(failure);
            }
        }
        Ok(())
    }

    fn explore(&mut self, budget: Budget) -> Result<()> {
        if self.open(false).is_empty() {
            return Ok(());
        }
        let (setup, sampler) = (self.pipeline.setup, self.pipeline.sampler());
        let (settings, per_run) = (setup.settings, self.pipeline.cases_per_run());
        let mut explorer =
            Explorer::new(&sampler, settings.seed, per_run, settings.instance_limit())?;
        let random = |budget| Stage::new(Origin::Random, Care::Quick, budget);
        self.cover(&mut explorer, random(budget.share(0.35)))?;
        let is_reachable = !explorer.stalls_early() || self.pipeline.reference.is_some();
        self.try_extremes(&sampler, is_reachable, budget)?;
        self.cover(&mut explorer, random(budget))?;
        for place in self.open(false) {
            self.ledgers[place].note_obstacles(explorer.obstacles());
        }
        Ok(())
    }
}
