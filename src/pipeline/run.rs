//! The outer loop: hands a source's units to the threads, and commits their tallies in order, so
//! that what is reported does not depend on the number of threads.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use itertools::Itertools;

use super::failure::{Counterexample, Failure};
use super::pass::Pass;
use super::source::{Allowance, Climber, Feedback, Label, Next, Origin, Source, Tools, Unit};
use super::tally::Tally;
use super::trial::Terms;
use super::worker::Worker;
use crate::budget::Budget;
use crate::candidate::{Candidate, Care, Setup};
use crate::error::{Error, Result};
use crate::judge::{self, Demand, Reference};
use crate::parallel::in_order;
use crate::sample::Sampler;
use crate::settings::{Coverage, Settings};
use crate::space::{Batch, Case, Scope};

/// How many cases of a batch are tested for being a close call, and with how much work in all.
const CLOSE_CALL_PROBES: usize = 4;
const CLOSE_CALL_WORK: Duration = Duration::from_millis(5);
/// The work for finding a right answer to show.
const DISPLAY_WORK: Duration = Duration::from_secs(5);

/// Told of each unit in order, with the tally of each candidate that met it, by place.
pub type Sink<'s> = dyn FnMut(&Label, &mut [(usize, Tally)]) -> Result<ControlFlow<()>> + Send + 's;

#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    pub scope: &'a Scope<'a>,
    pub setup: Setup<'a>,
    pub candidates: &'a [Candidate],
    pub reference: Option<&'a Reference>,
    pub demand: Demand<'a>,
}

/// How one source's instances are to be tried.
#[derive(Clone, Copy)]
pub struct Stage {
    pub origin: Origin,
    pub care: Care,
    /// A candidate is not run past its first failure.
    pub stops: bool,
    /// An instance that is too large to lower is an error even though the user gave it.
    pub is_strict: bool,
    pub budget: Budget,
    /// The sum of the units' extents, if it is known.
    pub extent: Option<u128>,
}

impl Stage {
    pub fn new(origin: Origin, care: Care, budget: Budget) -> Self {
        Self {
            stops: true,
            is_strict: false,
            extent: None,
            origin,
            care,
            budget,
        }
    }

    pub fn over(self, extent: u128) -> Self {
        Self {
            extent: Some(extent),
            ..self
        }
    }
}

impl<'a> Pipeline<'a> {
    pub fn new(
        scope: &'a Scope<'a>,
        candidates: &'a [Candidate],
        settings: &'a Settings,
    ) -> Result<Self> {
        Ok(Self {
            setup: Setup::new(scope.problem, settings)?,
            scope,
            candidates,
            reference: None,
            demand: Demand::of(&scope.problem.model, settings)?,
        })
    }

    pub fn trusting(self, reference: Option<&'a Reference>) -> Self {
        Self { reference, ..self }
    }

    /// Fails if the reference was found at fault. For a command that has no report of its own on it.
    pub fn check_reference(&self) -> Result<()> {
        match self.reference.and_then(|own| Some((own, own.fault()?))) {
            None => Ok(()),
            Some((reference, fault)) => Err(Error::input(format!(
                "the reference {} is at fault ({}): {}\n`gainsay audit` shows where",
                reference.candidate.name,
                fault.kind.name(),
                fault.reason
            ))),
        }
    }

    /// The same under other settings, which name the same format.
    pub fn with<'s>(self, settings: &'s Settings) -> Pipeline<'s>
    where
        'a: 's,
    {
        Pipeline {
            setup: Setup {
                settings,
                ..self.setup
            },
            ..self
        }
    }

    /// How many cases a process takes at a time, if some candidate starts one.
    pub fn cases_per_run(&self) -> Option<usize> {
        let cases = self.setup.format.cases.unwrap_or(1);
        self.candidates
            .iter()
            .any(Candidate::is_program)
            .then_some(cases)
    }

    /// A default audit also draws the constants in the candidates' sources. Other draws must not
    /// depend on the candidates.
    pub fn sampler(&self) -> Sampler<'a> {
        let mut sampler = Sampler::new(self.scope);
        if self.setup.settings.coverage == Coverage::Default {
            let constants = self
                .candidates
                .iter()
                .flat_map(|one| one.subject.constants());
            sampler.set_constants(&constants.collect_vec());
        }
        sampler
    }

    /// A source that looks for the worst ratio of the candidate at `place`.
    pub fn climber(&self, place: usize) -> Result<Climber<'a>> {
        let per_run = (self.cases_per_run()).filter(|_| self.candidates[place].is_program());
        Climber::new(self.setup, &self.sampler(), per_run)
    }

    pub fn worker(&self) -> Worker<'a> {
        let judge = judge::start(self.setup, self.reference, self.demand);
        Worker::new(self.setup, self.candidates, judge)
    }

    /// A failure as a report shows it, with a right answer if one is found in time.
    pub fn show(&self, worker: &mut Worker, failure: Failure) -> Result<Counterexample> {
        let budget = self.setup.settings.budget.within(DISPLAY_WORK);
        Counterexample::new(failure, self.setup, &mut *worker.judge, budget)
    }

    /// Tries the candidates at `places`, and gives a pass for each.
    pub fn run(
        &self,
        source: &mut dyn Source,
        places: &[usize],
        stage: Stage,
    ) -> Result<Vec<Pass>> {
        self.run_into(source, places, stage, &mut |_, _| {
            Ok(ControlFlow::Continue(()))
        })
    }

    pub fn run_into(
        &self,
        source: &mut dyn Source,
        places: &[usize],
        stage: Stage,
        sink: &mut Sink,
    ) -> Result<Vec<Pass>> {
        let settings = self.setup.settings;
        let mut passes = self
            .candidates
            .iter()
            .map(|_| Pass::new(stage.origin))
            .collect_vec();
        // Threads read this only to save work. What counts is decided as results are committed.
        let is_open = self
            .candidates
            .iter()
            .map(|_| AtomicBool::new(true))
            .collect_vec();
        let open = || {
            places
                .iter()
                .copied()
                .filter(|&place| is_open[place].load(Ordering::Relaxed))
        };

        let (source, mut is_exhausted) = (Mutex::new(source), false);
        let source = || source.lock().unwrap_or_else(PoisonError::into_inner);
        let mut units = std::iter::from_fn(|| {
            open().next()?;
            match source().next_unit(stage.budget) {
                Ok(Next::Unit(unit)) => return Some(Ok(unit)),
                Ok(Next::Exhausted) => is_exhausted = true,
                Ok(Next::Stopped) => {}
                Err(error) => return self.tolerate(error, stage).err().map(Err),
            }
            None
        });
        let work = |(tools, worker): &mut (Tools<'a>, Worker<'a>), unit: Result<Unit>| {
            let mut tallies = open().map(|place| (place, Tally::default())).collect_vec();
            let unit = unit?;
            let label = unit.label.clone();
            let feedback = self.work_on(unit, tools, worker, stage, &mut tallies)?;
            source().hear(&label, feedback, &tallies);
            Ok((label, tallies))
        };
        let (mut done, mut is_broken) = (0, false);
        let mut commit = |(label, mut tallies): (Label, Vec<(usize, Tally)>)| {
            tallies.retain(|(place, _)| !passes[*place].has_stopped_at_failure());
            is_broken = sink(&label, &mut tallies)?.is_break();
            for (place, tally) in tallies {
                passes[place].record(&label, tally, stage.stops);
                is_open[place].store(passes[place].is_open(), Ordering::Relaxed);
            }
            done += label.extent;
            if let Some(progress) = &settings.progress {
                let checked = passes.iter().map(|pass| pass.tally.checked).max();
                let share = stage.extent.map(|extent| done as f64 / extent as f64);
                progress(checked.unwrap_or(0), share);
            }
            let have_failed = places
                .iter()
                .all(|&place| passes[place].has_stopped_at_failure());
            Ok(match is_broken || have_failed {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            })
        };
        if !places.is_empty() {
            let start = || {
                (
                    Tools::new(self.scope, self.sampler(), settings.seed),
                    self.worker(),
                )
            };
            in_order(
                &mut units,
                settings.jobs,
                stage.budget,
                &start,
                &work,
                &mut commit,
            )?;
        }
        let ended = |&place: &usize| {
            let pass = std::mem::replace(&mut passes[place], Pass::new(stage.origin));
            pass.end(is_exhausted && !is_broken)
        };
        Ok(places.iter().map(ended).collect())
    }

    /// An instance that is too large is an error only where the user asked for a coverage.
    fn is_strict(&self, stage: Stage) -> bool {
        stage.is_strict
            || (self.setup.settings.coverage != Coverage::Default && stage.origin != Origin::Given)
    }

    fn tolerate(&self, error: Error, stage: Stage) -> Result<()> {
        match error.is_limit() && !(error.is_too_large() && self.is_strict(stage)) {
            true => Ok(()),
            false => Err(error),
        }
    }

    fn work_on(
        &self,
        unit: Unit,
        tools: &mut Tools<'a>,
        worker: &mut Worker<'a>,
        stage: Stage,
        tallies: &mut [(usize, Tally)],
    ) -> Result<Feedback> {
        let budget = stage.budget;
        let usual = Allowance::each(self.setup.settings.instance_limit());
        let terms = Terms {
            care: unit.care.unwrap_or(stage.care),
            stops: stage.stops,
            is_strict: self.is_strict(stage),
            keeps_ratios: unit.wants_ratios,
            allowance: unit.allowance.unwrap_or(usual),
            budget,
        };
        let goes_on = |tally: &Tally| !(tally.gaps.unfinished || stage.stops && tally.failures > 0);
        let (started, mut feedback) = (budget.work(), Feedback::default());
        let mut examine = |batches: &[Batch]| {
            let cases = Case::all(batches);
            worker.judge.begin(cases.len(), stage.origin.is_dense());
            for (place, tally) in tallies.iter_mut().filter(|tally| goes_on(&tally.1)) {
                worker.examine(*place, &cases, terms, tally)?;
            }
            worker.find_disputes(&cases, tallies);
            if unit.wants_close_calls {
                let briefly = budget.within(CLOSE_CALL_WORK);
                let probed =
                    (0..cases.len().min(CLOSE_CALL_PROBES)).take_while(|_| !briefly.is_spent());
                let close =
                    probed.filter(|&index| worker.judge.is_close_call(&cases, index, briefly));
                feedback
                    .close_calls
                    .extend(close.map(|index| cases[index].instance()));
            }
            Ok(tallies.iter().any(|tally| goes_on(&tally.1)))
        };
        if let Err(error) = (unit.instances)(tools, budget, &mut examine) {
            self.tolerate(error, stage)?;
            tallies
                .iter_mut()
                .for_each(|tally| tally.1.gaps.unfinished = true);
        }
        for (_, tally) in tallies {
            if let Some((slowest, name)) =
                tally.finds.slowest.as_mut().zip(unit.label.name.as_ref())
            {
                slowest.1.clone_from(name);
            }
        }
        feedback.work = budget.work().saturating_sub(started);
        Ok(feedback)
    }
}
