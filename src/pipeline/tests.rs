//! Verdicts, with a clock that the tests set: a candidate charges what its replies are to cost.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use super::source::{ByWeight, FullUnits, Origin, listed};
use super::*;
use crate::audit::audit;
use crate::budget::Budget;
use crate::candidate::{
    Candidate, Care, Closure, Kind, Reply, Response, Run, Runner, Setup, Speed, Subject,
};
use crate::clock::{Clock, TestClock};
use crate::error::Result;
use crate::judge::Reference;
use crate::problem::Problem;
use crate::settings::{Coverage, Settings};
use crate::source::Source;
use crate::space::{Case, Instance, Scope};

const TICK: Duration = Duration::from_millis(10);

/// The right answer is the input.
fn echo(top: i64) -> Problem {
    let model = format!("0..{top}: n; var 0..{top}: x; constraint x = n;");
    let files = [("model.mzn".to_owned(), Source::new("model.mzn", model))];
    Problem::from_files("echo", files.into(), &[]).unwrap()
}

fn candidate(answer: impl Fn(i64) -> i64 + Send + Sync + 'static) -> [Candidate; 1] {
    let closure = Closure(Box::new(move |fields| {
        Reply::Answer(vec![answer(fields[0].cells.get(0))])
    }));
    [Candidate::new("echo", closure)]
}

fn settings(clock: &'static TestClock, coverage: Coverage, time: Option<Duration>) -> Settings {
    Settings {
        budget: Budget::on(clock).timed(time),
        jobs: 1,
        coverage,
        time,
        ..Settings::default()
    }
}

fn outcome(top: i64, candidates: &[Candidate], settings: &Settings) -> Outcome {
    let problem = echo(top);
    let scope = Scope::new(&problem, &[]).unwrap();
    let pipeline = Pipeline::new(&scope, candidates, settings).unwrap();
    audit(pipeline).unwrap().remove(0)
}

#[test]
fn a_busy_machine_changes_nothing_in_a_default_audit() {
    let counts = |load: u32| {
        let clock = TestClock::leak();
        let slow = candidate(move |n| {
            clock.charge(TICK);
            clock.wait(load * TICK);
            n
        });
        let outcome = outcome(1 << 40, &slow, &settings(clock, Coverage::Default, None));
        assert_eq!(
            (outcome.verdict, outcome.is_certified),
            (Verdict::Passed, false)
        );
        (outcome.covered.by_weight, outcome.covered.random)
    };
    let idle = counts(0);
    assert!(idle.0 >= 100 && idle.1 >= 500, "{idle:?}");
    assert_eq!(counts(12), idle);
}

#[test]
fn a_sweep_that_the_time_cuts_short_is_undecided_and_ends_on_time() {
    let clock = TestClock::leak();
    let slow = candidate(move |n| (clock.charge(TICK), n).1);
    let settings = settings(clock, Coverage::Exhaustive, Some(50 * TICK));
    let outcome = outcome(99, &slow, &settings);
    assert_eq!(
        (outcome.verdict, outcome.exhaustive),
        (Verdict::Undecided, false)
    );
    assert_eq!(clock.now(), 50 * TICK);
}

#[test]
fn a_failure_at_the_last_moment_is_reported_without_more_time() {
    let clock = TestClock::leak();
    let wrong = candidate(move |n| (clock.charge(TICK), n.min(48)).1);
    let settings = settings(clock, Coverage::Exhaustive, Some(50 * TICK));
    let found = outcome(99, &wrong, &settings).counterexample.unwrap();
    assert_eq!((found.input.as_str(), found.smallest), ("n = 49;\n", false));
    assert!(found.failure.reason.starts_with("it breaks"));
    assert_eq!(clock.now(), 50 * TICK);
}

#[test]
fn a_count_of_failures_that_the_time_cut_short_says_so() {
    for (time, is_partial) in [(50, true), (500, false)] {
        let clock = TestClock::leak();
        let wrong = candidate(move |n| (clock.charge(TICK), n / 2).1);
        let settings = Settings {
            keep_going: true,
            ..settings(clock, Coverage::Exhaustive, Some(time * TICK))
        };
        let outcome = outcome(99, &wrong, &settings);
        let is_noted = outcome.undercount.is_some();
        assert_eq!(
            (outcome.tally.failures < 99, is_noted),
            (is_partial, is_partial)
        );
    }
}

/// Is wrong on 3 in a run of several cases. A run of one case takes all the time there is.
struct Packer(&'static TestClock);

impl Subject for Packer {
    fn speed(&self) -> Speed {
        Speed::Process
    }

    fn start<'a>(&'a self, _: Setup<'a>) -> Box<dyn Runner + 'a> {
        Box::new(Self(self.0))
    }
}

impl Runner for Packer {
    fn respond(
        &mut self,
        cases: &[Case],
        _: Care,
        budget: Budget,
        responses: &mut Vec<Response>,
    ) -> Result<()> {
        if cases.len() == 1 {
            self.0.charge(100 * TICK);
            return budget.check();
        }
        let run = Arc::new(Run {
            cases: cases.iter().map(|case| case.instance()).collect(),
            ..Run::default()
        });
        responses.extend(cases.iter().map(|case| Response {
            run: Some(run.clone()),
            ..Response::of(Reply::Answer(vec![case.cells[0].min(2)]))
        }));
        Ok(())
    }
}

#[test]
fn a_failure_that_could_not_be_tried_alone_is_not_counted_as_one_of_state() {
    let clock = TestClock::leak();
    let (problem, packer) = (echo(3), [Candidate::new("packer", Packer(clock))]);
    let scope = Scope::new(&problem, &[]).unwrap();
    let settings = settings(clock, Coverage::Exhaustive, Some(50 * TICK));
    let pipeline = Pipeline::new(&scope, &packer, &settings).unwrap();
    let stage = Stage::new(Origin::Walk, Care::Thorough, settings.budget);
    let passes = pipeline.run(&mut ByWeight::new(&scope, None), &[0], stage);
    let tally = passes.unwrap().remove(0).tally;
    assert_eq!(tally.kinds, [(Kind::Invalid, 1)].into());
    let least = tally.finds.least.unwrap();
    assert!(
        least.run.len() == 4
            && least
                .reason
                .ends_with("could not be judged in a run of its own")
    );
}

#[test]
fn units_are_full_however_few_instances_are_valid() {
    let model = "2..3: n; array[1..n, 1..n] of 0..4: a; var bool: x;
        constraint forall(i, j in 1..n)(assert(a[i, j] = a[j, i] * (i != j), \"\"));";
    let files = [("model.mzn".to_owned(), Source::new("model.mzn", model))];
    let problem = Problem::from_files("mirror", files.into(), &[]).unwrap();
    let scope = Scope::new(&problem, &[]).unwrap();
    let blocks = scope.blocks(Budget::UNLIMITED).unwrap().unwrap();
    let settings = settings(TestClock::leak(), Coverage::Exhaustive, None);
    let right = candidate(|_| 0);
    let pipeline = Pipeline::new(&scope, &right, &settings).unwrap();
    let (mut counts, mut extent) = (Vec::new(), 0);
    let stage = Stage::new(Origin::Sweep, Care::Thorough, settings.budget);
    let passes = pipeline.run_into(
        &mut FullUnits::new(&scope, &blocks, 50),
        &[0],
        stage,
        &mut |label, tallies| {
            counts.push(tallies[0].1.checked);
            extent += label.extent;
            Ok(ControlFlow::Continue(()))
        },
    );
    assert!(passes.unwrap()[0].is_complete());
    assert_eq!(
        (counts, extent),
        (vec![5, 50, 50, 25], 5u128.pow(4) + 5u128.pow(9))
    );
}

#[test]
fn an_interrupt_voids_a_pass() {
    let clock = TestClock::leak();
    let last = candidate(move |n| ((n == 9).then(|| clock.press_ctrl_c()), n).1);
    let outcome = outcome(9, &last, &settings(clock, Coverage::Exhaustive, None));
    assert_eq!(outcome.limit.as_deref(), Some("interrupted"));
}

#[test]
fn only_a_source_that_is_exhausted_covers_the_scope() {
    let (problem, right) = (echo(9), candidate(|n| n));
    let scope = Scope::new(&problem, &[]).unwrap();
    let settings = settings(TestClock::leak(), Coverage::Exhaustive, None);
    let pipeline = Pipeline::new(&scope, &right, &settings).unwrap();
    let verdict = |source: &mut dyn source::Source, origin| {
        let stage = Stage::new(origin, Care::Alone, settings.budget);
        let mut ledger = Ledger::new(Aim::Scope);
        ledger.enter(pipeline.run(source, &[0], stage).unwrap().remove(0));
        ledger.close(&scope, "echo", None, &settings).verdict
    };
    let walk = |most| ByWeight::new(&scope, None).at_most(most);
    assert_eq!(verdict(&mut walk(10), Origin::Walk), Verdict::Passed);
    assert_eq!(verdict(&mut walk(9), Origin::Walk), Verdict::Undecided);
    let none: [Instance; 0] = [];
    assert_eq!(
        verdict(&mut listed(&none, 1), Origin::Given),
        Verdict::Undecided
    );
}

#[test]
fn draws_that_pacing_skips_are_counted() {
    let clock = TestClock::leak();
    let slow = candidate(move |n| (clock.charge(2 * TICK), n).1);
    let outcome = outcome(1 << 40, &slow, &settings(clock, Coverage::Default, None));
    assert!(outcome.tally.gaps.skipped > 0 && !outcome.tally.gaps.is_thorough());
}

#[test]
fn a_default_audit_that_judges_no_random_instance_is_undecided() {
    let clock = TestClock::leak();
    let stuck = candidate(move |n| (clock.charge(if n == 2 { 2000 * TICK } else { TICK }), n).1);
    let outcome = outcome(400, &stuck, &settings(clock, Coverage::Default, None));
    assert!(outcome.limit.unwrap().contains("no random one"));
}

#[test]
fn a_candidate_is_not_charged_for_the_judges_work() {
    let clock = TestClock::leak();
    let costing = |cost| candidate(move |n| (clock.charge(cost), n).1);
    let ([first], [second], [reference]) = (costing(TICK), costing(TICK), costing(50 * TICK));
    let (problem, candidates) = (echo(9), [first, second]);
    let (scope, reference) = (
        Scope::new(&problem, &[]).unwrap(),
        Reference::new(reference),
    );
    let settings = settings(clock, Coverage::Exhaustive, None);
    let pipeline = Pipeline::new(&scope, &candidates, &settings).unwrap();
    let outcomes = audit(pipeline.trusting(Some(&reference))).unwrap();
    let times = Vec::from_iter(outcomes.iter().map(|outcome| outcome.tally.time));
    assert_eq!((times, clock.now()), (vec![10 * TICK; 2], 520 * TICK));
}
