//! Default audits under the limits of contest statements. The problems lie in `contests/`.

use std::fs;

use serde_json::{Value, json};

use crate::folder::{Folder, in_checkout};

/// A test build judges 200,000 items at half the speed of a release.
const TIME: &str = "--time 25s";

fn stored(path: &str) -> String {
    fs::read_to_string(in_checkout("tests/commands/contests").join(path)).unwrap()
}

pub fn with_problem(name: &str) -> Folder {
    let folder = Folder::new();
    for file in ["model.mzn", "problem.toml"].map(|file| format!("{name}/{file}")) {
        folder.write(&file, stored(&file));
    }
    folder
}

/// The problem, with a copy of this program in which the macros are defined.
fn with_program(problem: &str, program: &str, macros: &[&str]) -> Folder {
    let defines: String = macros
        .iter()
        .map(|name| format!("#define {name}\n"))
        .collect();
    let folder = with_problem(problem);
    folder.write(program, defines + &stored(program));
    folder
}

fn audit(problem: &str, program: &str, macros: &[&str], code: i32) -> Value {
    with_program(problem, program, macros).json(&format!("audit {problem} {program} {TIME}"), code)
}

#[test]
#[ignore = "takes half a minute or more"]
fn a_sum_that_overflows_an_int_is_found() {
    let row = audit("total", "total-in-an-int.c", &[], 1);
    assert_eq!(row["counterexample"]["kind"], "invalid");
}

#[test]
#[ignore = "takes half a minute or more"]
fn a_fault_at_one_size_or_at_the_far_end_is_found() {
    let size =
        |fault| audit("street", "street.c", &[fault], 1)["counterexample"]["values"]["n"].as_u64();
    assert_eq!(size("WRONG_AT_64"), Some(64));
    assert!(size("STOPS_AT_100000") > Some(100_000));
}

#[test]
#[ignore = "takes half a minute or more"]
fn runs_keep_to_the_total_and_the_most_cases_are_tried() {
    let many = |macros, code| {
        let manifest = stored("street/problem.toml") + "cases = 10000\ntotal = { n = 200000 }\n";
        let folder = with_program("street", "street.c", macros);
        folder
            .write("street/problem.toml", manifest)
            .json(&format!("audit street street.c --timeout 1s {TIME}"), code)
    };
    assert_eq!(many(&["MANY"], 0)["largest"]["shape"], "n = 200000");
    let row = many(&["MANY", "CLEARS_EVERY_CASE"], 1);
    assert_eq!(row["counterexample"]["kind"], "timeout");
}

#[test]
#[ignore = "takes half a minute or more"]
fn a_rare_fault_is_found() {
    assert_eq!(
        audit("packing", "packing.c", &[], 1)["counterexample"]["kind"],
        "suboptimal"
    );
}

#[test]
#[ignore = "takes half a minute or more"]
fn one_huge_range_does_not_stall_the_others() {
    let row = audit("schedule", "schedule.c", &[], 0);
    assert!(row["checked"].as_u64() > Some(1000), "{row}");
    assert!(
        row["warnings"]
            .to_string()
            .contains("judging stalls where `m` passes"),
        "{row}"
    );
}

#[test]
#[ignore = "takes half a minute or more"]
fn a_program_is_run_on_a_grid_that_is_too_large_to_judge() {
    let row = audit("descent", "descent.c", &[], 0);
    let slowest = row["slowest"]["input"].as_str().unwrap();
    assert!(slowest.starts_with("h = 2000, w = 2000"), "{row}");
}

#[test]
#[ignore = "needs g++, and takes half a minute or more"]
fn trees_are_tried_at_full_size_in_every_form() {
    assert_eq!(
        audit("tree", "tree.cpp", &[], 0)["largest"]["shape"],
        "n = 200000"
    );
    for (fault, kind) in [("SHALLOW", "suboptimal"), ("SLOW_ON_STARS", "timeout")] {
        with_program("tree", "tree.cpp", &[fault])
            .write("right.cpp", stored("tree.cpp"))
            .run("audit tree tree.cpp --reference right.cpp --json")
            .exits(1)
            .reports(&[json!({"counterexample": {"kind": kind}})]);
    }
}
