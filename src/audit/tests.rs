//! An audit must be able to fail: each test plants a bug and sees it caught.

use itertools::Itertools;

use super::*;
use crate::candidate::{
    Algorithm, Call, Candidate, Closure, Found, Kind, Reply, algorithms, fast, for_cross_check,
};
use crate::encode::sabotage::{self, Bug};
use crate::engine::EngineKind;
use crate::error::{Cause, Result};
use crate::ir::Cells;
use crate::pipeline::{Outcome, Pipeline, Verdict};
use crate::problem::{Problem, Statement};
use crate::settings::{Coverage, Settings};
use crate::source::Source;
use crate::space::Scope;

fn sweep(
    problem: &Problem,
    ranges: &[&str],
    candidates: &[Candidate],
    settings: Settings,
) -> Result<Outcome> {
    let scope = Scope::new(
        problem,
        &ranges.iter().map(|range| range.to_string()).collect_vec(),
    )?;
    let settings = Settings {
        coverage: Coverage::Exhaustive,
        cross_check: settings.cross_check || candidates.is_empty(),
        jobs: 1,
        ..settings
    };
    let own = [for_cross_check(problem)];
    let candidates = if candidates.is_empty() {
        &own
    } else {
        candidates
    };
    Ok(audit(Pipeline::new(&scope, candidates, &settings)?)?.remove(0))
}

/// Without samples, so that it is the sweep that must notice.
fn built_in(name: &str) -> Problem {
    let mut problem = Problem::open(&format!("builtin:{name}"), &[]).unwrap();
    problem
        .files
        .retain(|path, _| !path.starts_with("samples/"));
    problem
}

fn model(text: &str) -> Problem {
    Problem::from_files(
        "test",
        [("model.mzn".to_owned(), Source::new("model.mzn", text))].into(),
        &[],
    )
    .unwrap()
}

fn closure(reply: impl Fn(i64) -> Reply + Send + Sync + 'static) -> Candidate {
    Candidate::new(
        "closure",
        Closure(Box::new(move |fields| reply(fields[0].cells.get(0)))),
    )
}

const SMALL: [(&str, &[&str]); 3] = [
    ("moreblack", &["h=2", "w=1..3"]),
    ("margins", &["n=1..2"]),
    ("snake", &["n=1..4"]),
];

#[test]
fn a_cross_check_catches_clauses_and_rows_that_are_too_loose_or_too_tight() {
    let bugs = [
        (Bug::LooseClauses, "sat"),
        (Bug::TightClauses, "sat"),
        (Bug::LooseRows, "ilp"),
        (Bug::TightRows, "ilp"),
        (Bug::LooseSearch, "search"),
        (Bug::TightSearch, "search"),
        (Bug::LooseTables, "elimination"),
        (Bug::TightTables, "elimination"),
    ];
    for ((bug, engine), (name, ranges)) in bugs.into_iter().cartesian_product(SMALL) {
        let problem = built_in(name);
        let settings = Settings {
            oracles: EngineKind::GENERAL.to_vec(),
            ..Settings::default()
        };
        assert_eq!(
            sweep(&problem, ranges, &[], settings.clone())
                .unwrap()
                .verdict,
            Verdict::Passed
        );
        let error = sabotage::with(bug, || sweep(&problem, ranges, &[], settings))
            .map(|outcome| outcome.verdict)
            .expect_err(&format!("{bug:?} in {name}"));
        assert!(
            error.cause() == Cause::Contradiction && error.to_string().contains(engine),
            "{bug:?} in {name}: {error}"
        );
    }
}

#[test]
fn an_engine_that_is_too_tight_does_not_pass_a_right_candidate_unnoticed() {
    for (name, ranges) in SMALL {
        let problem = built_in(name);
        let fast = [fast(&problem).unwrap()];
        let error = sabotage::with(Bug::TightSearch, || {
            sweep(&problem, ranges, &fast, Settings::default())
        })
        .unwrap_err();
        assert!(
            error
                .to_string()
                .contains("rejects an answer that the evaluator accepts"),
            "{name}: {error}"
        );
    }
}

#[test]
fn a_cross_check_catches_a_bug_in_a_dedicated_algorithm() {
    let problem = built_in("margins");
    let fast = algorithms(&problem)
        .into_iter()
        .find(|one| one.name == "fast")
        .unwrap();
    let right = fast.run;
    let forgets_a_full_board = move |call: &mut Call| {
        Ok(match right(call)? {
            Found::Answer {
                cells: Cells::Bytes(cells),
                ..
            } if cells == [1; 9] => Found::Impossible,
            found => found,
        })
    };
    let planted = Candidate::new(
        "fast",
        Algorithm {
            run: Box::new(forgets_a_full_board),
            ..fast
        },
    );
    let settings = Settings {
        cross_check: true,
        oracles: vec![EngineKind::Sat],
        ..Settings::default()
    };
    let found = sweep(&problem, &["n=1..3"], &[planted], settings)
        .unwrap()
        .counterexample
        .unwrap();
    assert_eq!(
        (found.failure.kind, found.smallest, found.input.as_str()),
        (Kind::Missed, true, "3\n3 3 3\n3 3 3\n")
    );
}

#[test]
fn a_partial_claim_is_right_when_a_best_answer_agrees_with_it() {
    let problem = model(
        "1..1: n; var 0..3: x; var 0..3: y; constraint let { var 0..3: half } in x + y = 2 * half; constraint x <= 2; solve maximize x + y;",
    );
    let cells = |variable, value| Statement::Cells {
        variable,
        cells: vec![value],
    };
    let claims = [
        (vec![], None),
        (vec![Statement::Objective(4)], None),
        (vec![cells(0, 1)], None),
        (
            vec![cells(0, 2), cells(1, 2), Statement::Objective(4)],
            None,
        ),
        (vec![cells(0, 0)], Some(Kind::Suboptimal)),
        (vec![Statement::Objective(2)], Some(Kind::Suboptimal)),
        (vec![Statement::Objective(3)], Some(Kind::Invalid)),
        (vec![Statement::Objective(6)], Some(Kind::Invalid)),
        (vec![cells(0, 2), cells(1, 3)], Some(Kind::Invalid)),
        (
            vec![cells(0, 0), Statement::Objective(4)],
            Some(Kind::Invalid),
        ),
        (vec![cells(0, i64::MAX)], Some(Kind::Invalid)),
        (vec![Statement::Objective(i64::MIN)], Some(Kind::Invalid)),
    ];
    for ((claim, kind), engine) in claims.into_iter().cartesian_product(EngineKind::GENERAL) {
        let described = format!("{claim:?} by {engine:?}");
        let candidate = closure(move |_| Reply::Claim(claim.clone()));
        let outcome = sweep(
            &problem,
            &[],
            &[candidate],
            Settings {
                oracles: vec![engine],
                ..Settings::default()
            },
        )
        .unwrap();
        assert_eq!(
            (
                outcome.counterexample.map(|found| found.failure.kind),
                outcome.tally.checked
            ),
            (kind, 1),
            "{described}"
        );
    }
}

#[test]
fn an_instance_that_no_engine_decides_is_not_passed_and_voids_smallest() {
    // At k = 1 there are more variables than the search engine takes.
    let problem = model(
        "0..2: k; int: m = if k = 1 then 5000 else 2 endif; array[1..m] of var 0..1: x;
         constraint sum(x) = 1 /\\ sum(i in 1..m)(i * x[i]) = if k = 2 then 1 else m + 1 endif;",
    );
    let search = || Settings {
        oracles: vec![EngineKind::Search],
        ..Settings::default()
    };
    let outcome = sweep(
        &problem,
        &["k=0..1"],
        &[closure(|_| Reply::Impossible)],
        search(),
    )
    .unwrap();
    assert_eq!(
        (outcome.verdict, outcome.exhaustive, outcome.tally.checked),
        (Verdict::Undecided, false, 1)
    );
    let found = sweep(&problem, &[], &[closure(|_| Reply::Impossible)], search())
        .unwrap()
        .counterexample
        .unwrap();
    assert_eq!((found.input.as_str(), found.smallest), ("k = 2;\n", false));
}

#[test]
fn a_scope_without_a_valid_instance_is_undecided() {
    let problem = model("0..9: k; constraint assert(k * k = 50, \"a square\"); var bool: x;");
    let outcome = sweep(
        &problem,
        &[],
        &[closure(|_| Reply::Impossible)],
        Settings::default(),
    )
    .unwrap();
    assert_eq!(
        (outcome.verdict, outcome.limit.as_deref()),
        (Verdict::Undecided, Some("no instance in range is valid"))
    );
}
