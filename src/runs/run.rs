//! Works through a shard's units in order, journaling each, from wherever the journal ends.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::folder::{Folder, Header};
use super::identity::Identity;
use super::plan::{Job, Plan};
use super::results::{Example, Lead, Results, Standing};
use super::shard::Shard;
use crate::audit::{Hunt, check_samples, conclude};
use crate::candidate::{Care, Kind};
use crate::error::Result;
use crate::pipeline::source::{Label, Origin};
use crate::pipeline::{Pipeline, Stage, Tally};
use crate::settings::{Coverage, Settings};

/// How long a crash waits to be journaled, in case the whole run is being stopped.
const SIGNAL_DELAY: Duration = Duration::from_millis(50);
const RESUME: &str = "what was finished is kept; the same command resumes the run";

pub struct Run<'a> {
    pipeline: Pipeline<'a>,
    plan: Plan,
    pub header: Header,
}

/// One unit's line in the journal.
#[derive(Serialize, Deserialize)]
struct Record {
    /// For each candidate that met the unit: its place, its tally, and a failure that is its
    /// least so far.
    tallies: Vec<(usize, Tally, Option<Lead>)>,
}

impl<'a> Run<'a> {
    /// `command` is recorded, to show.
    pub fn new(job: Job, pipeline: Pipeline<'a>, shard: Shard, command: String) -> Result<Self> {
        let (plan, identity) = (Plan::new(job, pipeline)?, Identity::new(job, pipeline)?);
        let header = Header {
            command,
            shard,
            identity,
        };
        Ok(Self {
            pipeline,
            plan,
            header,
        })
    }

    /// The results, and whether there is no work left.
    pub fn execute(&self, out: Option<&Path>, settings: &Settings) -> Result<(Results, bool)> {
        let mut folder = out
            .map(|path| Folder::open(path, &self.header))
            .transpose()?;
        // A survey's work is fixed, so it has no default budget.
        let mut settings = settings.clone();
        if settings.coverage == Coverage::Default {
            settings.coverage = Coverage::Exhaustive;
        }
        let pipeline = self.pipeline.with(&settings);
        check_samples(pipeline, settings.budget.share(0.2))?;
        let standing = |candidate| Standing::new(candidate, self.plan.sizes.len());
        let mut results = Results {
            sizes: self.plan.sizes.clone(),
            draws: 0,
            standings: pipeline.candidates.iter().map(standing).collect(),
        };
        let mut done = match &mut folder {
            Some(folder) => self.recall(folder, &mut results)?,
            None => 0,
        };
        done += self.advance(pipeline, folder.as_mut(), &mut results, done)?;

        let next = self.plan.units(self.header.shard).nth(done);
        let mut is_done = next.is_none() || self.open(&results).is_empty();
        let open = self.open(&results);
        for (place, standing) in results.standings.iter_mut().enumerate() {
            let reached = next.as_ref().map_or(usize::MAX, |unit| unit.label.tag);
            let reached = if open.contains(&place) { reached } else { 0 };
            (standing.tallies.iter_mut().skip(reached))
                .for_each(|tally| tally.gaps.unfinished = true);
        }
        self.find_examples(pipeline, &mut results)?;
        pipeline.check_reference()?;
        is_done &= !settings.budget.is_interrupted();
        if let Some(folder) = folder.filter(|_| is_done) {
            folder
                .finish(&results)
                .map_err(|error| error.note(RESUME))?;
        }
        Ok((results, is_done))
    }

    /// A candidate stops at its first failure, unless the run is to keep going.
    fn open(&self, results: &Results) -> Vec<usize> {
        let is_open = |standing: &Standing| {
            self.header.identity.keep_going
                || standing.tallies.iter().all(|tally| tally.failures == 0)
        };
        results.standings.iter().positions(is_open).collect()
    }

    /// Adds what the journal holds, and says how many units that is.
    fn recall(&self, folder: &mut Folder, results: &mut Results) -> Result<usize> {
        let (mut units, mut done) = (self.plan.units(self.header.shard), 0);
        folder.journal.replay(|record: Record| {
            let mut tallies = Vec::new();
            for (place, mut tally, lead) in record.tallies {
                tally.finds.least = lead
                    .map(|lead| lead.restore(self.pipeline.scope))
                    .transpose()?;
                tallies.push((place, tally));
            }
            if let Some(unit) = units.next() {
                results.add(&unit.label, &tallies);
                done += 1;
            }
            Ok(())
        })?;
        Ok(done)
    }

    /// Goes on after the units that are `done`, and says how many more are.
    fn advance(
        &self,
        pipeline: Pipeline,
        mut folder: Option<&mut Folder>,
        results: &mut Results,
        done: usize,
    ) -> Result<usize> {
        let (settings, shard) = (pipeline.setup.settings, self.header.shard);
        let mut stage = match (self.header.identity.job, settings.coverage) {
            (Job::Audit, Coverage::Random(_)) => {
                Stage::new(Origin::Random, Care::Quick, settings.budget)
            }
            _ => Stage::new(Origin::Sample, Care::Thorough, settings.budget),
        };
        let behind: u128 = self
            .plan
            .units(shard)
            .take(done)
            .map(|unit| unit.label.extent)
            .sum();
        stage = stage.over((self.plan.extent() / u128::from(shard.count)).saturating_sub(behind));
        stage.stops = !settings.keep_going;
        let (open, mut more) = (self.open(results), 0);
        let mut sink = |label: &Label, tallies: &mut [(usize, Tally)]| {
            // A scheduler signals a job's processes one by one, so a program may die of it first.
            let crashed = |(place, tally): &(usize, Tally)| {
                tally.kinds.contains_key(&Kind::Crash) && pipeline.candidates[*place].is_outside()
            };
            if folder.is_some() && tallies.iter().any(crashed) {
                std::thread::sleep(SIGNAL_DELAY);
            }
            if settings.budget.is_interrupted() {
                return Ok(ControlFlow::Break(()));
            }
            if tallies.iter().any(|tally| tally.1.gaps.unfinished) {
                // The unit will be counted when it is done again, but a failure is a failure.
                for (place, tally) in tallies {
                    let finds = &mut results.standings[*place].tallies[label.tag].finds;
                    (tally.finds.least.take().into_iter()).for_each(|least| finds.offer(least));
                }
                return Ok(ControlFlow::Break(()));
            }
            pipeline.check_reference()?;
            if let Some(folder) = &mut folder {
                let record = self.record(results, label, tallies)?;
                folder
                    .journal
                    .append(&record)
                    .map_err(|error| error.note(RESUME))?;
            }
            results.add(label, tallies);
            more += 1;
            Ok(ControlFlow::Continue(()))
        };
        pipeline.run_into(
            &mut self.plan.units(shard).skip(done),
            &open,
            stage,
            &mut sink,
        )?;
        Ok(more)
    }

    fn record(
        &self,
        results: &Results,
        label: &Label,
        tallies: &[(usize, Tally)],
    ) -> Result<Record> {
        let entry = |(place, tally): &(usize, Tally)| {
            let least = &results.standings[*place].tallies[label.tag].finds.least;
            let news = (tally.finds.least.as_ref()).filter(|failure| {
                least
                    .as_ref()
                    .is_none_or(|least| failure.rank() < least.rank())
            });
            let lead = news.map(|failure| Lead::of(self.pipeline.scope, failure));
            Ok((*place, tally.clone(), lead.transpose()?))
        };
        let tallies = tallies.iter().map(entry).collect::<Result<_>>()?;
        Ok(Record { tallies })
    }

    /// Confirms and minimizes each candidate's least failure.
    fn find_examples(&self, pipeline: Pipeline, results: &mut Results) -> Result<()> {
        let ledgers =
            (results.standings.iter()).map(|standing| results.ledger(standing, &self.header));
        let mut hunt = Hunt {
            ledgers: ledgers.collect(),
            keep_going: true,
            pipeline,
        };
        let budget = pipeline.setup.settings.budget;
        hunt.try_lightest_alone(budget.share(0.5))?;
        let outcomes = conclude(pipeline, hunt.ledgers, budget)?;
        for (standing, outcome) in results.standings.iter_mut().zip(outcomes) {
            standing.alone = outcome.covered.alone;
            // The runs alone belong to no size, but a dispute in any size forbids a pass.
            if let Some(tally) = standing.tallies.first_mut() {
                tally.gaps.offer_dispute(outcome.tally.gaps.disputed);
            }
            standing.example = outcome.counterexample.map(Example::of);
        }
        Ok(())
    }
}
