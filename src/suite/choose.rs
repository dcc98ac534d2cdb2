//! A killing suite: among many instances, the fewest that catch every wrong candidate. The matrix
//! of who fails on what is the pipeline's sink.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use itertools::Itertools;

use super::cover::{Catch, smallest_cover};
use crate::audit::{audit, replay};
use crate::budget::Budget;
use crate::candidate::{Care, Kind, Setup};
use crate::error::Result;
use crate::ir::Field;
use crate::judge::Judge;
use crate::pipeline::source::{ByWeight, Label, Origin, Source, draws, listed};
use crate::pipeline::{Pipeline, Stage, Tally};
use crate::settings::{Coverage, Settings};
use crate::space::Instance;

/// How many of the lightest instances are on offer by default; fewer if each starts a process.
const LIGHTEST: u64 = 20_000;
const LIGHTEST_FOR_PROGRAMS: u64 = 400;

pub struct Suite {
    pub candidates: Vec<String>,
    /// How many different tests the choice was made among.
    pub offered: u64,
    /// The time limit came before all that was asked for was on offer.
    pub cut_short: bool,
    pub tests: Vec<Test>,
}

#[derive(Clone)]
pub struct Test {
    /// One, unless a program is wrong only after other cases.
    pub cases: Vec<Vec<Field>>,
    pub input: String,
    pub answer: String,
    pub catches: Catches,
}

/// How each candidate that fails a test fails it.
type Catches = BTreeMap<usize, Kind>;

impl Suite {
    pub fn uncaught(&self) -> impl Iterator<Item = &String> {
        let is_caught = |place| {
            self.tests
                .iter()
                .any(|test| test.catches.contains_key(&place))
        };
        let named = self.candidates.iter().enumerate();
        named
            .filter(move |named| !is_caught(named.0))
            .map(|named| named.1)
    }
}

impl Test {
    pub(super) fn new(
        setup: Setup,
        judge: &mut dyn Judge,
        cases: &[Instance],
        catches: Catches,
        budget: Budget,
    ) -> Result<Self> {
        Ok(Self {
            cases: cases.iter().map(Instance::fields).collect(),
            input: setup.input(cases)?,
            answer: judge.right_output(cases, budget)?,
            catches,
        })
    }
}

/// Of the tests that catch the same candidates, only the least is kept.
#[derive(Default)]
struct Pool {
    least: BTreeMap<Catch, (Vec<Instance>, Catches)>,
    offered: u64,
    /// The single instances on offer, where they may come twice.
    seen: BTreeSet<Instance>,
}

fn rank(cases: &[Instance]) -> (usize, &[Instance]) {
    (cases.len(), cases)
}

impl Pool {
    fn offer(&mut self, cases: Vec<Instance>, catches: Catches) {
        self.offered += 1;
        let catch: Catch = catches.keys().copied().collect();
        let least = self.least.get(&catch);
        if !catch.is_empty() && least.is_none_or(|least| rank(&cases) < rank(&least.0)) {
            self.least.insert(catch, (cases, catches));
        }
    }

    /// Offers each of the source's instances on which every `wrong` candidate could be judged.
    /// Whether the budget ended it.
    fn gather(
        &mut self,
        pipeline: Pipeline,
        source: &mut dyn Source,
        wrong: &[usize],
        origin: Origin,
        budget: Budget,
    ) -> Result<bool> {
        let mut sink = |_: &Label, tallies: &mut [(usize, Tally)]| {
            let mut rows: BTreeMap<Instance, (usize, Catches)> = BTreeMap::new();
            for (place, tally) in tallies.iter_mut().filter(|tally| tally.1.gaps.sampled == 0) {
                for (instance, _, ruling) in std::mem::take(&mut tally.finds.log) {
                    let row = rows.entry(instance).or_default();
                    row.0 += 1;
                    row.1.extend(ruling.failure.map(|kind| (*place, kind)));
                }
            }
            for (instance, (_, catches)) in rows.into_iter().filter(|row| row.1.0 >= wrong.len()) {
                let is_new = match origin {
                    Origin::Walk => !self.seen.contains(&instance),
                    _ => self.seen.insert(instance.clone()),
                };
                if is_new {
                    self.offer(vec![instance], catches);
                }
            }
            Ok(ControlFlow::Continue(()))
        };
        let mut stage = Stage::new(origin, Care::Alone, budget);
        stage.stops = false;
        let passes = pipeline.run_into(source, wrong, stage, &mut sink)?;
        Ok(budget.is_spent() && passes.iter().any(|pass| !pass.is_complete()))
    }
}

/// On offer are each candidate's own counterexample, and the instances that the coverage names.
pub fn suite(pipeline: Pipeline) -> Result<Suite> {
    let (setup, settings) = (pipeline.setup, pipeline.setup.settings);
    let outcomes = audit(pipeline.with(&settings.part(0.5)))?;
    // A test that catches a program only now and then cannot be relied on.
    let found = (outcomes.iter()).map(|outcome| {
        (outcome.counterexample.as_ref()).filter(|found| found.failure.kind != Kind::Flaky)
    });
    let wrong = found
        .clone()
        .positions(|found| found.is_some())
        .collect_vec();
    let recording = Settings {
        record: true,
        coverage: Coverage::Exhaustive,
        ..settings.clone()
    };
    let (recorder, mut pool) = (pipeline.with(&recording), Pool::default());

    // A test needs its answer, and a crash can be found where no engine reaches.
    let found = found.flatten().filter(|found| found.expected.is_some());
    for found in found.unique_by(|found| &found.input) {
        let cases = found.failure.cases();
        if cases.len() == 1 {
            pool.gather(
                recorder,
                &mut listed(cases, 1),
                &wrong,
                Origin::Given,
                settings.budget,
            )?;
            continue;
        }
        let (fields, mut catches) = (
            cases.iter().map(Instance::fields).collect_vec(),
            Catches::new(),
        );
        for &place in &wrong {
            let found = replay(pipeline, &[place], &fields, false)?
                .remove(0)
                .counterexample;
            let kind = found.map(|found| found.failure.kind);
            catches.extend(
                kind.filter(|&kind| kind != Kind::Flaky)
                    .map(|kind| (place, kind)),
            );
        }
        pool.offer(cases.to_vec(), catches);
    }

    let per_run = wrong
        .iter()
        .any(|&place| pipeline.candidates[place].is_program())
        .then_some(1);
    let (walk, budget) = (
        ByWeight::new(pipeline.scope, per_run),
        settings.budget.share(0.7),
    );
    let cut_short = match settings.coverage {
        Coverage::Default => {
            let mut walk = walk.at_most(per_run.map_or(LIGHTEST, |_| LIGHTEST_FOR_PROGRAMS));
            pool.gather(
                recorder,
                &mut walk,
                &wrong,
                Origin::Walk,
                budget.within(settings.work()),
            )?
        }
        Coverage::Exhaustive => {
            pool.gather(recorder, &mut { walk }, &wrong, Origin::Walk, budget)?
        }
        Coverage::Random(count) => {
            pool.gather(recorder, &mut draws(count), &wrong, Origin::Random, budget)?
        }
    };

    let mut distinct = pool.least.iter().collect_vec();
    distinct.sort_unstable_by(|a, b| rank(&a.1.0).cmp(&rank(&b.1.0)));
    let catches = distinct.iter().map(|test| test.0).collect_vec();
    let (mut judge, mut tests) = (pipeline.worker().judge, Vec::new());
    for place in smallest_cover(&catches, settings.budget)? {
        let (cases, catches) = distinct[place].1;
        tests.push(Test::new(
            setup,
            &mut *judge,
            cases,
            catches.clone(),
            settings.budget,
        )?);
    }
    pipeline.check_reference()?;
    let names = pipeline
        .candidates
        .iter()
        .map(|candidate| candidate.name.clone());
    Ok(Suite {
        candidates: names.collect(),
        offered: pool.offered,
        cut_short,
        tests,
    })
}
