//! The gallery's rules and algorithms, rules with choices, and `new`.

use std::fs;

use serde_json::json;

use crate::folder::{Folder, Run, gainsay, in_checkout};

/// The walk by weight ends at the counterexample, so a long budget costs nothing.
#[test]
fn the_lightly_refuted_rules_have_these_smallest_counterexamples() {
    for (rule, kind, input) in [
        ("coin-change largest-first", "missed", "2 4\n2 3\n"),
        ("knapsack density", "suboptimal", "2 2\n1 1\n2 2\n"),
        ("makespan lpt", "suboptimal", "5 2\n2 2 2 3 3\n"),
        (
            "intervals earliest-start",
            "suboptimal",
            "3\n0 1\n0 2\n1 2\n",
        ),
        ("intervals shortest", "suboptimal", "3\n0 2\n1 3\n2 4\n"),
        (
            "tsp nearest-neighbor",
            "suboptimal",
            "4\n0 0 0 0\n0 0 0 0\n0 0 0 1\n0 0 1 0\n",
        ),
    ] {
        gainsay(&format!("audit {rule} --time 10m --json"))
            .exits(1)
            .reports(&[
                json!({"counterexample": {"kind": kind, "smallest": true, "input": input}}),
            ]);
    }
}

/// A count rather than a budget, so that the same instances are tried on every machine.
#[track_caller]
fn assert_refuted(rule: &str) {
    gainsay(&format!("audit {rule} --random 200000 --json"))
        .exits(1)
        .reports(&[json!({"counterexample": {"kind": "suboptimal"}})]);
}

#[test]
#[ignore = "takes a minute or two"]
fn random_instances_refute_the_other_wrong_rules() {
    [
        "bin-packing first-fit-decreasing",
        "vertex-cover max-degree",
        "coloring largest-first",
        "coloring dsatur",
        "set-cover most-uncovered",
    ]
    .into_iter()
    .for_each(assert_refuted);
}

#[test]
#[ignore = "takes up to a minute"]
fn random_instances_refute_fewest_conflicts() {
    assert_refuted("intervals fewest-conflicts");
}

fn sample(name: &str, extension: &str) -> String {
    let (problem, name) = name.split_once('/').unwrap();
    fs::read_to_string(in_checkout(&format!(
        "models/{problem}/samples/{name}.{extension}"
    )))
    .unwrap()
}

#[test]
fn each_wrong_rule_fails_on_its_textbook_input() {
    for (name, rule, got, best) in [
        (
            "coin-change/no-unit-coin",
            "largest-first",
            "impossible",
            "2",
        ),
        ("makespan/two-machines", "lpt", "7", "6"),
        ("makespan/three-machines", "lpt", "11", "9"),
        (
            "bin-packing/two-exact-bins",
            "first-fit-decreasing",
            "3",
            "2",
        ),
        ("intervals/nine", "fewest-conflicts", "3", "4"),
        ("vertex-cover/path", "max-degree", "3", "2"),
        ("vertex-cover/spider", "max-degree", "4", "3"),
        ("coloring/path", "largest-first", "3", "2"),
        ("coloring/seven-eleven", "largest-first", "4", "3"),
        ("coloring/seven-ten", "dsatur", "4", "3"),
        ("coloring/eight-twelve", "dsatur", "4", "3"),
        ("set-cover/two-halves", "most-uncovered", "3", "2"),
    ] {
        let (problem, _) = name.split_once('/').unwrap();
        let audit = format!("audit {problem} {rule} --input - --format value --json");
        let row = Folder::new()
            .feed(&audit, sample(name, "in"))
            .exits(1)
            .row();
        // It is `given` where a smaller counterexample was made of it.
        let found = row.get("given").unwrap_or(&row["counterexample"]);
        let shown = [&found["got"], &found["expected"]];
        assert_eq!(shown, [&format!("{got}\n"), &format!("{best}\n")], "{name}");
    }
}

#[test]
fn earliest_finish_passes_for_every_tie_break() {
    gainsay("audit intervals earliest-finish --range n=1..3 --range start=0..3 --range finish=1..4 --exhaustive --json")
        .exits(0)
        .reports(&[json!({"exhaustive": true, "checked": 1110})]);
    gainsay("audit intervals earliest-finish --random 100")
        .exits(0)
        .says("only a sample of its choices");
}

#[test]
fn the_fast_algorithms_pass() {
    for problem in ["coin-change", "knapsack", "intervals"] {
        gainsay(&format!("audit {problem} fast --random 100 --json"))
            .exits(0)
            .reports(&[json!({"checked": 100})]);
    }
}

#[test]
fn fast_and_the_engines_print_the_true_objective() {
    for name in [
        "coin-change/one-three-four",
        "knapsack/dense-but-small",
        "knapsack/large",
        "intervals/nine",
    ] {
        let (problem, _) = name.split_once('/').unwrap();
        let best = format!("{}\n", sample(name, "ans").lines().next().unwrap());
        for with in ["fast", "sat", "brute"] {
            Folder::new()
                .feed(
                    &format!("solve {problem} --with {with} --format value"),
                    sample(name, "in"),
                )
                .prints(&best);
        }
    }
}

/// Audits a rule that picks the position of the greater of two bits.
fn audit_pick(rule: &str, flags: &str) -> Run {
    Folder::new()
        .write(
            "max.mzn",
            "array[1..2] of 0..1: a; var 1..2: i; solve maximize a[i];",
        )
        .write("pick.mzn", rule)
        .run(&format!(
            "audit max.mzn pick.mzn --exhaustive --json {flags}"
        ))
}

#[test]
fn a_rule_fails_if_any_of_its_choices_does() {
    let any = "var 1..2: guess; var int: rule_i = guess;";
    audit_pick(any, "--assume 'a[1] >= a[2]'")
        .exits(1)
        .reports(&[json!({"counterexample": {"values": {"a": [1, 0]}, "choices": {"guess": 2}, "smallest": true}})]);
    audit_pick(any, "--assume 'a[1] = a[2]'")
        .exits(0)
        .reports(&[json!({"checked": 2, "exhaustive": true})]);
}

#[test]
fn one_failing_way_to_choose_among_millions_is_found() {
    // Choices that merge are listed, even on random instances. Those that do not go to a solver.
    let one_by_one = "function var bool: has(int: k, var bool: so_far) =
            if k > 8 then so_far else has(k + 1, if so_far then key[k] = k else key[k] > 9 endif) endif;
        var bool: fits = has(1, true);";
    let together =
        "var bool: fits = [key[k] * key[9 - k] + key[k] | k in 1..8] = [k * (10 - k) | k in 1..8]
        /\\ arg_max(key) = 8;";
    for (test, coverage) in [(one_by_one, "--random 50"), (together, "--exhaustive")] {
        let rule = format!(
            "array[1..8] of var 1..9: key; {test}
            var int: rule_i = if fits then 1 else arg_max(a) endif;"
        );
        let found = json!({"values": {"a": [0, 1]}, "choices": {"key": [1, 2, 3, 4, 5, 6, 7, 8]}});
        Folder::new()
            .write(
                "max.mzn",
                "array[1..2] of 0..1: a; var 1..2: i; solve maximize a[i];",
            )
            .write("pick.mzn", &rule)
            .run(&format!("audit max.mzn pick.mzn {coverage} --json"))
            .exits(1)
            .reports(&[json!({"counterexample": found})]);
    }
}

#[test]
fn a_rule_that_is_undefined_crashes_instead_of_excluding_the_instance() {
    audit_pick("var int: rule_i = 1 div a[1];", "")
        .exits(1)
        .reports(&[json!({"counterexample": {"kind": "crash", "values": {"a": [0, 0]}}})])
        .says("pick.mzn:1");
}

#[test]
fn a_long_sweep_counts_each_way_that_a_rule_fails() {
    // With a = 0 it crashes, with a = 1 it gives up, with a = 2 it leaves the domain, with a = 3 it
    // breaks the constraint, with a = 4 it falls short, and with a = 5 it is right.
    let rule = "var bool: rule_impossible = a = 1;
        var int: rule_x = b + [0, 0, 1 + 2 * top, 1, -1, 0][a + 1] + 0 * (1 div a);";
    // The sums need 16, 32 and 64 bits.
    for top in [1000, 32_768, 1i64 << 33] {
        let model = format!(
            "int: top = {top}; top - 200..top - 1: b; 0..5: a; var 0..top: x;
            constraint x <= b; solve maximize x;"
        );
        let kinds = json!({"crash": 200, "missed": 200, "invalid": 400, "suboptimal": 200});
        Folder::new()
            .write("most.mzn", &model)
            .write("rule.mzn", rule)
            .run("audit most.mzn rule.mzn --exhaustive --keep-going --json")
            .exits(1)
            .reports(&[json!({"checked": 1200, "failures": 1000, "kinds": kinds})]);
    }
}

#[test]
fn new_makes_a_working_problem_and_overwrites_nothing() {
    let folder = Folder::new();
    folder
        .run("new heaps")
        .exits(0)
        .says("gainsay audit heaps lighter-heap");
    folder
        .run("solve heaps heaps/samples/1.in")
        .prints(&folder.read("heaps/samples/1.ans"));
    folder
        .run("audit heaps lighter-heap --time 10m --json")
        .exits(1)
        .reports(&[json!({"counterexample": {"input": "3\n1 1 2\n", "smallest": true}})]);
    folder
        .run("new heaps")
        .exits(2)
        .says("nothing is overwritten");
}
