//! Each wrong variant's exact smallest counterexample and its number of failures.

use serde_json::json;

use crate::folder::{Folder, gainsay};

/// The walk by weight ends at the counterexample, so a long budget costs nothing.
#[test]
fn each_wrong_variant_has_one_smallest_counterexample_whatever_the_seed_and_threads() {
    for (candidate, kind, input) in [
        ("moreblack checkerboard", "suboptimal", "1 4\n#..#\n"),
        ("moreblack first-black", "suboptimal", "2 2\n##\n#.\n"),
        ("moreblack last-on-tie", "tie-break", "1 2\n##\n"),
        ("margins row-by-row", "missed", "2\n1 2\n1 2\n"),
        ("margins rule:row-by-row", "missed", "2\n1 2\n1 2\n"),
        ("margins highest-pair", "missed", "2\n1 2\n1 2\n"),
        ("margins diagonal", "missed", "2\n1 2\n2 1\n"),
        ("margins rule:diagonal", "missed", "2\n1 2\n2 1\n"),
        (
            "tomography invariant-only",
            "invalid",
            "3 3\n1 3 3\n1 3 3\n",
        ),
        ("snake connected-only", "invalid", "1\n3\n.#.\n###\n"),
        ("snake parity-only", "invalid", "1\n3\n...\n#.#\n"),
        ("snake top-first-walk", "missed", "1\n2\n##\n#.\n"),
        ("stable-sort selection", "tie-break", "3\n1 1 0\n"),
    ] {
        for (seed, jobs) in [(0, 1), (1, 2), (77, 5)] {
            gainsay(&format!("audit {candidate} --seed {seed} --jobs {jobs} --time 10m --json"))
                .exits(1)
                .reports(&[json!({"verdict": "failed", "counterexample": {"kind": kind, "smallest": true, "input": input}})]);
        }
    }
}

#[test]
fn a_random_failure_shrinks_to_the_same_smallest_counterexample() {
    for seed in 0..3 {
        gainsay(&format!("audit snake connected-only --range n=1..30 --random 500 --seed {seed} --time 10m --json"))
            .exits(1)
            .reports(&[json!({"counterexample": {"smallest": true, "input": "1\n3\n.#.\n###\n"}})]);
    }
}

#[track_caller]
fn assert_failures(arguments: &str, checked: u64, failures: [u64; 3]) {
    gainsay(&format!(
        "audit {arguments} --exhaustive --keep-going --json"
    ))
    .exits(1)
    .reports(
        &failures
            .map(|failures| json!({"exhaustive": true, "checked": checked, "failures": failures})),
    );
}

#[test]
fn keep_going_counts_the_moreblack_failures() {
    let arguments = "moreblack checkerboard first-black last-on-tie --range h=4 --range w=4";
    assert_failures(arguments, 65_536, [29_853, 11_651, 30_102]);
}

#[test]
fn keep_going_counts_the_margins_failures() {
    for (n, checked, failures) in [
        (2, 81, [1, 2, 1]),
        (3, 4096, [98, 140, 64]),
        (4, 390_625, [9243, 11_517, 5910]),
    ] {
        assert_failures(
            &format!("margins row-by-row diagonal highest-pair --range n={n}"),
            checked,
            failures,
        );
    }
}

#[test]
fn keep_going_counts_the_snake_failures() {
    assert_failures(
        "snake connected-only parity-only top-first-walk --range n=8",
        65_535,
        [2068, 20_315, 466],
    );
}

#[test]
fn the_right_variants_pass() {
    let passed =
        |checked: u64| json!({"verdict": "passed", "exhaustive": true, "checked": checked});
    gainsay("audit margins backtracking all-placements --range n=1..3 --exhaustive --json")
        .exits(0)
        .reports(&[passed(4181), passed(4181)]);
    let keys = "--range n=1..4 --range keys=0..3 --exhaustive --json";
    gainsay(&format!("audit sort selection bubble {keys}"))
        .exits(0)
        .reports(&[passed(340), passed(340)]);
    gainsay(&format!("audit stable-sort bubble {keys}"))
        .exits(0)
        .reports(&[passed(340)]);
}

#[test]
fn several_candidates_give_one_table_and_the_gravest_exit_code() {
    let run = gainsay("audit margins fast diagonal --range n=2 --exhaustive");
    run.exits(1);
    let row = |name| {
        run.stdout
            .lines()
            .rfind(|line| line.contains(name))
            .unwrap()
    };
    assert!(
        row("fast").contains("passed") && row("diagonal").contains("FAILED (missed)"),
        "{run:?}"
    );
}

#[test]
fn a_saved_counterexample_is_replayed_and_tried_first() {
    let folder = Folder::new();
    let found = folder
        .run("audit margins row-by-row --range n=2 --exhaustive --json")
        .exits(1)
        .row();
    let text = |key: &str| found["counterexample"][key].as_str().unwrap();
    assert_eq!(folder.read(text("file")), "2\n1 2\n1 2\n");
    let replay = text("replay").strip_prefix("gainsay ").unwrap();
    folder.run(replay).exits(1).says("FAILED (missed)");
    folder
        .run(&replay.replace("row-by-row", "fast"))
        .exits(0)
        .says("the instances given");

    let one_draw = "audit margins row-by-row --range n=2 --random 1";
    folder
        .run(&format!("{one_draw} --no-save"))
        .exits(0)
        .says("passed");
    folder.run(one_draw).exits(1).says("FAILED (missed)");
}
