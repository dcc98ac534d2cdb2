//! `audit` without candidates: the engines and `fast` must agree.

use serde_json::json;

use crate::folder::gainsay;

#[track_caller]
fn assert_sweep(arguments: &str, engines: &[&str], checked: u64, solvable: u64) {
    let oracles = engines.join(",");
    let run = gainsay(&format!(
        "audit {arguments} --exhaustive --oracle {oracles} --json"
    ));
    run.exits(0).reports(&[json!({
        "verdict": "passed", "cross_check": true, "exhaustive": true, "checked": checked, "solvable": solvable,
    })]);
    engines
        .iter()
        .for_each(|&engine| assert_eq!(run.row()["decided_by"][engine], checked, "{engine}"));
}

#[test]
fn each_engine_agrees_with_fast_on_every_small_instance() {
    let engines = ["sat", "ilp", "search", "elimination", "brute"];
    assert_sweep("moreblack --range h=3 --range w=3", &engines, 512, 512);
    assert_sweep("margins --range n=1", &engines, 4, 2);
    assert_sweep("margins --range n=3", &engines, 4096, 328);
    assert_sweep(
        "snake --range n=1..5",
        &engines,
        1359,
        3 + 13 + 38 + 94 + 213,
    );
}

#[test]
#[ignore = "takes up to a minute"]
fn the_large_cross_checks_have_the_known_counts() {
    for (arguments, checked, solvable) in [
        ("moreblack --range h=4 --range w=4", 65_536, 65_536),
        (
            "margins --range n=1..4",
            4 + 81 + 4096 + 390_625,
            2 + 15 + 328 + 16_145,
        ),
        ("snake --range n=1..8", 87_372, 3752),
    ] {
        assert_sweep(arguments, &["sat"], checked, solvable);
    }
}

#[test]
fn without_a_problem_the_three_founding_ones_are_cross_checked() {
    // A second may or may not be enough to pass, but it never finds a fault.
    let run = gainsay("audit --time 1s --json");
    assert!(matches!(run.code, Some(0 | 3)), "{run:?}");
    run.reports(&[
        json!({"problem": "moreblack", "failures": 0, "properties": ["feasibility", "optimality", "lexicographic order"]}),
        json!({"problem": "margins", "failures": 0, "properties": ["feasibility"]}),
        json!({"problem": "snake", "failures": 0, "properties": ["feasibility"]}),
    ]);
}

#[test]
fn random_instances_are_often_solvable_and_do_not_depend_on_the_threads() {
    let counts = |jobs| {
        let run = gainsay(&format!(
            "audit snake fast --range n=8..20 --random 300 --seed 5 --jobs {jobs} --json"
        ));
        run.exits(0)
            .reports(&[json!({"checked": 300, "exhaustive": false})]);
        run.row()["solvable"].as_u64().unwrap()
    };
    let solvable = counts(1);
    assert!((60..=270).contains(&solvable), "{solvable}");
    assert_eq!(counts(3), solvable);
}

#[test]
fn a_run_with_hardly_a_solvable_instance_is_called_vacuous() {
    gainsay("audit margins fast --range n=2 --assume 'sum(rows) != sum(cols)' --exhaustive")
        .exits(0)
        .says("assuming sum(rows) != sum(cols)")
        .says("close to vacuous: only 0 of 62");
}
