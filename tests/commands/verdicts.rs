//! A pass must be earned, and a right program is not blamed for its surroundings.

use serde_json::json;

use crate::folder::{Folder, gainsay};
use crate::real_limits::with_problem;

#[test]
fn an_input_without_a_case_passes_nothing() {
    let folder = Folder::new();
    folder.write("none.in", "0\n");
    let audit = folder.run("audit snake --input none.in -- true");
    audit.exits(3).says("the input has no case");
    let check = folder.feed("check snake none.in - --json", "7\n");
    check.exits(1).reports(&[json!({"kind": "malformed"})]);
}

#[test]
fn a_cross_check_needs_two_opinions() {
    let folder = Folder::new();
    let pigeons = "14..15: n; array[0..n, 1..n] of var 0..1: x;
        constraint forall(i in 0..n)(sum(x[i, ..]) = 1);
        constraint forall(j in 1..n)(sum(x[.., j]) <= 1);";
    folder.write("pigeons.mzn", pigeons);
    folder
        .run("audit pigeons.mzn --exhaustive --oracle ilp")
        .exits(3)
        .says("only the ilp engine answered");
    folder.write("few.mzn", pigeons.replace("14..15", "3..4"));
    let by = &folder.json("audit few.mzn --exhaustive", 0)["decided_by"];
    assert_eq!([&by["sat"], &by["ilp"]], [2, 2]);
}

#[test]
fn only_a_whole_scope_is_certified_and_a_sample_says_how_far_it_reached() {
    gainsay("audit margins fast --range n=1..2 --exhaustive")
        .says("margins: fast passed\n")
        .says("certified  feasibility");
    let sampled = gainsay("audit margins fast --range n=3..3 --random 50");
    sampled.says("margins: fast passed on 50 instances, up to n = 3 of 3\n");
    assert!(!sampled.stdout.contains("certified"));
}

#[test]
fn a_program_that_starts_slowly_gets_a_packed_run_first() {
    let ignores_the_third = "sleep 0.7; read t
        while read n && read x y rest; do [ \"${y:-0}\" -gt $x ] && x=$y; echo $x; done";
    with_problem("largest")
        .write("slow.sh", ignores_the_third)
        .run("audit largest --format many --jobs 1 --json -- sh slow.sh")
        .exits(1)
        .reports(&[json!({"counterexample": {"kind": "suboptimal", "values": {"n": 3}}})]);
}

#[test]
fn a_timeout_counts_only_if_it_comes_back() {
    let cold = "[ -e warm ] || { touch warm; sleep 60; }; read n; read a; echo $a";
    let folder = with_problem("largest");
    let audit = "audit largest --range n=1 --exhaustive --timeout 0.5s --";
    let run = folder
        .write("cold.sh", cold)
        .run(&format!("{audit} sh cold.sh"));
    run.exits(0);
    let run = folder.run(&format!("{audit} sleep 60"));
    run.exits(1).says("of 500ms, which --timeout sets");
}

#[test]
fn the_time_limit_also_ends_the_search_for_a_right_answer_to_show() {
    let keys = (0..20_000).map(|key| format!("{} ", key * 7919 % 1000));
    Folder::new()
        .write("in", format!("20000\n{}\n", keys.collect::<String>()))
        .write("out", "")
        .run("check sort in out --time 1s --json")
        .exits(1)
        .reports(&[json!({"kind": "malformed", "expected": null})]);
}

#[test]
fn a_failure_that_the_user_brings_is_shrunk() {
    let folder = Folder::new();
    // It lies past the problem's ranges.
    folder.write("mine.in", "7 2\n200 300 1 200 300 200 1\n");
    let row = folder.json("audit makespan lpt --input mine.in", 1);
    assert_eq!(row["given"]["input"], "7 2\n200 300 1 200 300 200 1\n");
    assert_eq!(row["counterexample"]["values"]["n"], 5);
    assert_eq!(row["counterexample"]["smallest"], false);
}

fn problem(model: &str, format: &str) -> Folder {
    let folder = Folder::new();
    folder
        .write("p/model.mzn", model)
        .write("p/problem.toml", format!("[format.default]\n{format}"));
    folder
}

#[test]
fn a_run_folder_certifies_nothing_under_a_format_that_shows_no_output() {
    let run = problem("1..3: n; int: r = 2 * n;", "input = '{n}'\noutput = '{r}'")
        .run("audit p --format dzn --exhaustive --out run -- echo 1");
    assert!(
        !run.says("no output was judged")
            .stdout
            .contains("certified")
    );
}

#[test]
fn no_case_passes_a_total_by_itself() {
    let format = "input = '{n} {m} {a}'\ncases = 3\ntotal = { 'n * m' = 6 }";
    problem("1..4: n; 1..4: m; array[1..n, 1..m] of 0..0: a;", format)
        .run("audit p --exhaustive --json -- true")
        .exits(0)
        .reports(&[json!({"checked": 10})]);
}

#[test]
fn a_format_that_cannot_say_the_right_answer_blames_no_program() {
    let model = "1..1: n; array[1..3] of var 0..2: g; constraint g = [1, 1, 2];";
    problem(model, "input = '{n}'\noutput = '{which g = 1}'")
        .refuses("audit p --exhaustive -- echo 1 2", "is read as a wrong one");
}

#[test]
fn the_time_limit_also_ends_the_listing_of_shapes() {
    let folder = Folder::new();
    folder
        .write(
            "m.mzn",
            "1..10^9: n; 10^8..n: k; array[1..k - n] of 0..1: a; var bool: x;",
        )
        .write("r.mzn", "var bool: rule_x = true;");
    for command in ["prove m.mzn r.mzn", "audit m.mzn r.mzn --exhaustive"] {
        folder
            .run(&format!("{command} --time 200ms"))
            .exits(3)
            .says("time limit");
    }
}
