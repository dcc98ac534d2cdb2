//! Proofs on open ranges, and what `verify` makes of their case splits.

use serde_json::{Value, json};

use super::edited::{Certificate, certify};
use crate::folder::Folder;

const TWO_MACHINES: &str = "--range machines=2 --range n=5 --range length=1..";
const THREE_MACHINES: &str = "--range machines=3 --range n=7 --range length=1..";

/// Every job goes to the first machine.
const ALL_ON_ONE: &str = "array[1..n] of var int: rule_machine = [1 | i in 1..n];";

fn folder() -> Folder {
    let folder = Folder::new();
    let greedies = include_str!("../programs/greedies.py");
    folder
        .write("greedies.py", greedies)
        .write(
            "reversed.py",
            greedies.replace("a[j] < b[j]", "a[j] > b[j]"),
        )
        .write("shop.mzn", include_str!("../theorems/flow-shop/model.mzn"))
        .write("one.mzn", ALL_ON_ONE);
    folder
}

fn has_the_bounds_of_graham(candidate: &str) {
    let folder = folder();
    for (scope, ratio, lengths) in [
        (TWO_MACHINES, "7/6", json!([2, 2, 2, 3, 3])),
        (THREE_MACHINES, "11/9", json!([3, 3, 3, 4, 4, 5, 5])),
    ] {
        let line = format!("prove makespan {candidate} --worst {scope}");
        folder
            .run(&format!("{line} --json"))
            .exits(0)
            .reports(&[json!({
                "worst": {"ratio": ratio, "reached": true, "values": {"length": lengths}},
            })]);
        let established = certify(&folder, &line, 0);
        assert!(established.contains(&format!("no worse than {ratio}")));
        assert!(established.contains("the order of the items makes no difference"));
    }
    let line = format!("prove makespan {candidate} {TWO_MACHINES} --claim");
    certify(&folder, &format!("{line} '6 * got <= 7 * best'"), 0);
    let run = folder.run(&format!("{line} '6 * got < 7 * best' --json"));
    run.exits(1).reports(&[json!({"counterexample": {
        "kind": "claim", "smallest": true, "values": {"length": [2, 2, 2, 3, 3]},
    }})]);
}

#[test]
fn the_rule_lpt_has_the_bounds_of_graham_for_all_lengths() {
    has_the_bounds_of_graham("lpt");
}

#[test]
#[ignore = "needs Python"]
fn the_function_lpt_has_the_bounds_of_graham_for_all_lengths() {
    has_the_bounds_of_graham("greedies.py:lpt");
}

#[test]
#[ignore = "needs Python"]
fn johnsons_rule_is_proved_for_all_times_and_a_reversed_comparison_is_refuted() {
    let (folder, scope) = (folder(), "--range n=4 --range a=1.. --range b=1..");
    certify(
        &folder,
        &format!("prove shop.mzn greedies.py:johnson {scope}"),
        0,
    );
    let line = format!("prove shop.mzn reversed.py:johnson {scope}");
    assert_eq!(folder.json(&line, 1)["counterexample"]["smallest"], true);
}

#[test]
fn a_ratio_that_no_instance_reaches_is_said_to_be_approached() {
    let line = "prove makespan one.mzn --worst --range machines=2 --range n=3 --range length=1..";
    let folder = folder();
    let worst = &folder.json(line, 0)["worst"];
    assert_eq!(
        (&worst["ratio"], &worst["reached"]),
        (&json!("2/1"), &json!(true))
    );
    folder.write("one.mzn", ALL_ON_ONE.replace("[1 |", "[1 + (i = 1) |"));
    let worst = &folder.json(line, 0)["worst"];
    assert_eq!(
        (&worst["ratio"], &worst["reached"]),
        (&json!("2/1"), &json!(false))
    );
    assert!(certify(&folder, line, 0).contains("as near to 2/1 as one likes"));
}

#[test]
fn a_fault_at_a_large_value_is_found_on_an_open_range() {
    let folder = Folder::new();
    folder.write(
        "m.mzn",
        "int: a; var 0..1: x; constraint x = (a mod 2 != 0);",
    );
    folder.write(
        "r.mzn",
        "var int: rule_x = abs(a) mod 2 * (a != -123456789);",
    );
    let found = &folder.json("prove m.mzn r.mzn --range a=..", 1)["counterexample"];
    assert_eq!(found["values"], json!({"a": -123456789}));
    folder.json("prove m.mzn r.mzn --range a=-123456788..", 0);
}

#[test]
fn a_rule_that_depends_on_the_order_is_proved_on_every_order() {
    let folder = folder();
    folder.write("one.mzn", ALL_ON_ONE.replace("[1 |", "[1 + i mod 2 |"));
    let line = "prove makespan one.mzn --range machines=2 --range n=3 --range length=1..";
    // It holds for falling and for rising lengths, and not for 2 1 3.
    let line = format!("{line} --claim 'got <= best + min(length)'");
    folder.json(&format!("{line} --assume 'decreasing(length)'"), 0);
    folder.json(&format!("{line} --assume 'increasing(length)'"), 0);
    assert_eq!(folder.json(&line, 1)["counterexample"]["kind"], "claim");
}

#[test]
fn a_range_that_a_declared_domain_cuts_is_not_passed_off_as_covered() {
    let folder = Folder::new();
    folder.write(
        "m.mzn",
        "1..3: n; array[1..n] of 1..9: a; var bool: x; constraint x;",
    );
    folder.write("r.mzn", "var bool: rule_x = max(a) < 10;");
    let warning = "the range of a is 1.., but its declared domain leaves only 1..9";
    folder
        .run("prove m.mzn r.mzn --range a=1.. --certificate c")
        .exits(0)
        .says(warning);
    folder.run("verify c").exits(0).says(warning);
    let audit = folder.json(
        "audit m.mzn r.mzn --range a=5..50 --range n=2 --exhaustive",
        0,
    );
    let warning = "the range of a is 5..50, but its declared domain leaves only 5..9";
    assert_eq!(audit["warnings"], json!([warning]));
}

#[test]
fn an_answer_may_be_as_wide_as_the_inputs() {
    let folder = Folder::new();
    folder.write("m.mzn", "int: a; var 0..a: x; solve maximize x;");
    folder.write("right.mzn", "var int: rule_x = a;");
    folder.write("wrong.mzn", "var int: rule_x = min(a, 1000000);");
    certify(&folder, "prove m.mzn right.mzn --range a=0..", 0);
    let found = &folder.json("prove m.mzn wrong.mzn --range a=0..", 1)["counterexample"];
    assert_eq!(found["values"], json!({"a": 1000001}));
}

#[test]
fn what_is_not_linear_is_refused_with_its_line() {
    Folder::new().refuses(
        "prove knapsack density --range n=2 --range weight=1.. --range value=1..",
        "density.mzn:2:50: this product of two numbers that both vary widely is not linear",
    );
}

#[test]
fn an_undecided_ratio_says_how_far_it_got() {
    let line = "prove makespan lpt --worst --range machines=6 --range n=13 --range length=1.. \
                --assume 'decreasing(length)' --time 3s";
    let proof = Folder::new().json(line, 3);
    assert_eq!(proof["unfinished"]["shape"], "n = 13");
    assert_eq!(proof["worst"], Value::Null);
    assert_eq!(proof["worst_so_far"]["values"]["n"], 13);
}

#[test]
fn an_altered_case_split_is_rejected() {
    let raise = |text: &str| text.replacen("sum 1*", "sum 3*", 1);
    let drop_last = |text: &str| text.trim_end().rsplit_once('\n').unwrap().0.to_owned();
    let close_early = |text: &str| format!("false\n{text}");
    let go_on = |text: &str| format!("{text}false\n");
    for (edit, why) in [
        (raise as fn(&str) -> String, "the multipliers do not cancel"),
        (drop_last, "a case is missing"),
        (close_early, "the goal is not plainly false"),
        (go_on, "the proof goes on after its last case"),
    ] {
        Certificate::stored("v3/makespan-theorem").rejects("splits/1.split", edit, why);
    }
}

#[test]
fn a_theorem_cannot_be_widened() {
    let (theorem, manifest) = (
        Certificate::stored("v3/makespan-theorem"),
        "certificate.json",
    );
    theorem.rejects_swap(manifest, "\"5..5\"", "\"5..6\"", "the scope is not covered");
    let approach = Certificate::stored("v3/makespan-approach");
    let sorted = "\"sorted\": {\"by\": \"length\", \"falling\": true}, \"ground\"";
    approach.rejects_swap(manifest, "\"ground\"", sorted, "the order is not shown");
    approach.rejects_swap(
        manifest,
        "\"got\": 2,",
        "\"got\": 3,",
        "do not gain 3 and 1",
    );
}
