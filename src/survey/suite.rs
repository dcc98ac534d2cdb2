//! A killing suite: among many instances, the fewest that catch every wrong candidate.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use itertools::Itertools;

use super::cover::{Catch, smallest_cover};
use crate::audit::{
    Counterexample, Coverage, DEFAULT_BUDGET, Examiner, Mode, Settings, Unit, Worker, audit, draws,
    in_order, replay,
};
use crate::budget::Budget;
use crate::candidate::{Candidate, Kind};
use crate::error::{Decided, Result};
use crate::ir::Field;
use crate::source::Source;
use crate::space::{Batch, Instance, Scope, Walk};

/// How many of the lightest instances are on offer by default; fewer if each starts a process.
const LIGHTEST: usize = 20_000;
const LIGHTEST_FOR_PROGRAMS: usize = 400;
const UNIT: usize = 32;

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

/// Of the tests that catch the same candidates, only the least is kept.
#[derive(Default)]
struct Pool {
    least: BTreeMap<Catch, (Vec<Instance>, Catches)>,
    offered: u64,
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
}

/// On offer are each candidate's own counterexample, and the instances that the coverage names.
pub fn suite(scope: &Scope, candidates: &[Candidate], settings: &Settings) -> Result<Suite> {
    let halved = Settings {
        time: settings.time.map(|time| time / 2),
        ..settings.clone()
    };
    let outcomes = audit(scope, candidates, &halved)?;
    let found = outcomes
        .iter()
        .map(|outcome| outcome.counterexample.as_ref());
    // A test that catches a program only now and then cannot be relied on.
    let found = found
        .map(|found| found.filter(|found| found.kind != Kind::Flaky))
        .collect_vec();
    let wrong = found.iter().positions(Option::is_some).collect_vec();
    let trial = Trial {
        scope,
        candidates,
        wrong,
        settings,
    };

    let mut pool = Pool::default();
    let mut unseen = found
        .into_iter()
        .flatten()
        .unique_by(|found| &found.input)
        .collect_vec();
    let cut_short = trial.gather(halved.budget(), |instance, catches| {
        unseen.retain(|found| found.cases > 1 || found.instance != instance);
        pool.offer(vec![instance], catches);
    })?;
    let mut examiner = Examiner::new(scope.problem, settings)?;
    for found in unseen {
        if let Some((cases, catches)) = trial.own_counterexample(&mut examiner, found)? {
            pool.offer(cases, catches);
        }
    }

    let distinct = pool
        .least
        .iter()
        .sorted_by(|a, b| rank(&a.1.0).cmp(&rank(&b.1.0)))
        .collect_vec();
    let budget = Budget::from_limit(settings.time.map(|time| time.max(DEFAULT_BUDGET)));
    let chosen = smallest_cover(&distinct.iter().map(|test| test.0).collect_vec(), budget)?;
    let test = |place: usize| {
        let (cases, catches) = distinct[place].1;
        Test::new(scope, &examiner, settings, cases, catches.clone(), budget)
    };
    Ok(Suite {
        candidates: candidates
            .iter()
            .map(|candidate| candidate.name.clone())
            .collect(),
        offered: pool.offered,
        cut_short,
        tests: chosen.into_iter().map(test).try_collect()?,
    })
}

impl Test {
    pub(super) fn new(
        scope: &Scope,
        examiner: &Examiner,
        settings: &Settings,
        instances: &[Instance],
        catches: Catches,
        budget: Budget,
    ) -> Result<Self> {
        let format = scope.problem.format(settings.format.as_deref())?;
        let cases = instances.iter().map(Instance::fields).collect_vec();
        let input = scope
            .problem
            .write_input(format, &cases.iter().map(Vec::as_slice).collect_vec())?;
        let answer = instances
            .iter()
            .map(|case| examiner.print_best(case, budget))
            .try_collect()?;
        Ok(Self {
            cases,
            input,
            answer,
            catches,
        })
    }
}

struct Trial<'a> {
    scope: &'a Scope<'a>,
    candidates: &'a [Candidate],
    /// The places of the candidates that the audit caught.
    wrong: Vec<usize>,
    settings: &'a Settings,
}

impl Trial<'_> {
    /// Tries every wrong candidate on each instance on offer. True if the budget came first.
    fn gather(
        &self,
        budget: Budget,
        mut offer: impl FnMut(Instance, Catches) + Send,
    ) -> Result<bool> {
        let settings = self.settings;
        let has_programs = self
            .wrong
            .iter()
            .any(|&place| self.candidates[place].is_program());
        let (lightest, random) = match settings.coverage {
            _ if self.wrong.is_empty() => (0, 0),
            Coverage::Default if has_programs => (LIGHTEST_FOR_PROGRAMS, 0),
            Coverage::Default => (LIGHTEST, 0),
            Coverage::Exhaustive => (usize::MAX, 0),
            Coverage::Random(count) => (0, count),
        };
        let mut walk = Walk::new(self.scope);
        let mut walked = std::iter::from_fn(move || walk.next(budget).transpose()).take(lightest);
        let listed = std::iter::from_fn(move || {
            let instances: Result<Vec<_>> = walked.by_ref().take(UNIT).collect();
            let unit = |instances: Vec<_>| {
                (!instances.is_empty()).then(|| Unit::Listed(Batch::group(instances)))
            };
            instances.map(unit).transpose()
        });
        let work = |worker: &mut Worker, unit: Result<Unit>| {
            let batches = match unit? {
                Unit::Listed(batches) => batches,
                Unit::Random { index, count, .. } => {
                    worker.sampler.draw(settings.seed, index, count, budget)?
                }
                Unit::Stretch { .. } => Vec::new(),
            };
            let mut tried = Vec::new();
            for batch in &batches {
                for instance in (0..batch.len()).map(|index| batch.instance(index)) {
                    let catches = self.catches(&mut worker.examiner, &instance, budget)?;
                    tried.extend(catches.map(|catches| (instance, catches)));
                }
            }
            Ok(tried)
        };
        let mut drawn = std::collections::BTreeSet::new();
        let commit = |tried: Vec<(Instance, Catches)>| {
            for (instance, catches) in tried {
                if random == 0 || drawn.insert(instance.clone()) {
                    offer(instance, catches);
                }
            }
            Ok(ControlFlow::Continue(()))
        };
        let units = listed.chain(draws(Some(random)).map(Ok));
        let ended = in_order(
            units,
            settings.jobs,
            || Worker::new(self.scope, settings),
            work,
            commit,
        );
        Ok(ended.decided()?.is_none())
    }

    /// `None` when some candidate could not be judged, so that the instance is of no use.
    fn catches(
        &self,
        examiner: &mut Examiner,
        instance: &Instance,
        budget: Budget,
    ) -> Result<Option<Catches>> {
        let wrong = self
            .wrong
            .iter()
            .map(|&place| &self.candidates[place])
            .collect_vec();
        let tallies = examiner.examine(&[Batch::of(instance)], &wrong, Mode::default(), budget)?;
        budget.check()?;
        let kinds = tallies
            .iter()
            .map(|tally| tally.smallest.as_ref().map(|failure| failure.kind));
        let catches = self
            .wrong
            .iter()
            .zip(kinds)
            .filter_map(|(&place, kind)| Some((place, kind?)));
        Ok(tallies
            .iter()
            .all(|tally| tally.is_thorough())
            .then(|| catches.collect()))
    }

    fn own_counterexample(
        &self,
        examiner: &mut Examiner,
        found: &Counterexample,
    ) -> Result<Option<(Vec<Instance>, Catches)>> {
        // A test needs its answer, and a crash can be found where no engine reaches.
        if found.expected.is_none() {
            return Ok(None);
        }
        if found.cases == 1 {
            let catches = self.catches(examiner, &found.instance, Budget::UNLIMITED)?;
            return Ok(catches.map(|catches| (vec![found.instance.clone()], catches)));
        }
        let problem = self.scope.problem;
        let format = &problem.format(self.settings.format.as_deref())?.name;
        let (cases, _) = problem.read_input(
            &Source::new("counterexample", &found.input),
            Some(format),
            Budget::ambient(),
        )?;
        let mut catches = Catches::new();
        for &place in &self.wrong {
            let outcome = replay(self.scope, &self.candidates[place], &cases, self.settings)?;
            let kind = outcome.counterexample.map(|found| found.kind);
            catches.extend(
                kind.filter(|&kind| kind != Kind::Flaky)
                    .map(|kind| (place, kind)),
            );
        }
        let cases = cases
            .iter()
            .map(|fields| Instance::alone(&problem.model, fields));
        Ok(Some((cases.collect(), catches)))
    }
}
