//! A limit is not a result: what was left out never supports "passed" or "smallest".

use serde_json::json;

use crate::folder::Folder;

/// A problem whose answer is its input, and a shell script for it.
fn echo_problem(format: &str, script: &str) -> Folder {
    let folder = Folder::new();
    folder.write(
        "echo/model.mzn",
        "0..400: n; var 0..400: x; constraint x = n; solve satisfy;",
    );
    folder.write(
        "echo/problem.toml",
        format!("[format.default]\ninput = '{{n}}'\noutput = '{{x}}'\n{format}"),
    );
    folder.write("echo.sh", script);
    folder
}

#[test]
fn a_program_that_hangs_until_the_budget_ends_does_not_pass() {
    echo_problem("", "read n; [ $n = 1 ] && exec sleep 600; echo $n")
        .run("audit echo --time 4s --timeout 2m --json -- sh echo.sh")
        .exits(3)
        .reports(&[json!({"verdict": "undecided", "exhaustive": false})]);
}

#[test]
fn an_early_failure_in_company_does_not_make_a_later_failure_the_smallest() {
    // Wrong in company below 16, wrong only alone at 250, and always wrong at 300.
    let script = "read t; while read n; do
        if [ $t -gt 1 -a $n -lt 16 ] || [ $t = 1 -a $n = 250 ] || [ $n = 300 ]
        then echo 400; else echo $n; fi
    done";
    echo_problem("cases = 8", script)
        .run("audit echo --keep-going --time 5m --timeout 2m --json -- sh echo.sh")
        .exits(1)
        .reports(&[json!({"counterexample": {"smallest": true, "values": {"n": 250}}})]);
}

#[test]
fn an_instance_that_a_required_engine_refuses_leaves_a_default_audit_undecided() {
    let folder = Folder::new();
    folder.write(
        "large.mzn",
        // For n = 3 the linear rows need a coefficient of 64 bits.
        "0..3: n; int: m = if n = 3 then 5000 else 2 endif; array[1..m] of var 0..1: x;
         constraint sum(x) <= 1; solve maximize sum(i in 1..m)(i * x[i]);",
    );
    folder.write(
        "last.mzn",
        "array[1..m] of var int: rule_x = [bool2int(i = m) | i in 1..m];",
    );
    folder
        .run("audit large.mzn last.mzn --oracle search --time 5m --json")
        .exits(3)
        .reports(&[json!({"verdict": "undecided", "checked": 3, "undecided": 1})]);
}

#[test]
fn a_program_that_hangs_only_in_company_fails_as_a_sequence() {
    echo_problem("cases = 2", "read t; [ $t = 1 ] || exec sleep 600; cat")
        .run("audit echo --range n=0..1 --exhaustive --timeout 1s --json -- sh echo.sh")
        .exits(1)
        .reports(&[json!({"counterexample": {"kind": "sequence", "cases": 2}})]);
}

#[test]
fn the_time_limit_also_ends_the_check_of_preconditions() {
    let model = r#"int: n; constraint forall(i, j, k in 1..n)(assert(i + j + k > 0, "positive"));"#;
    let folder = Folder::new();
    folder
        .write("cubic.mzn", model)
        .write("in", "n = 1000;")
        .write("out", "");
    for command in ["solve cubic.mzn in", "check cubic.mzn in out"] {
        folder
            .run(&format!("{command} --time 1ms --json"))
            .exits(3)
            .reports(&[json!({"verdict": "undecided"})]);
    }
    for command in [
        "check cubic.mzn in out out --as testlib --time 1ms",
        "audit cubic.mzn --input in --time 1ms -- true",
    ] {
        folder.run(command).exits(3).says("time limit");
    }
}

#[test]
fn an_undecided_proof_leaves_no_certificate_folder() {
    let folder = Folder::new();
    folder
        .run("prove snake columns --range n=2 --assume n>2 --certificate proof")
        .exits(3)
        .says("nothing to certify");
    assert!(!folder.path().join("proof").exists());
}

#[test]
fn a_pass_on_few_instances_says_so() {
    echo_problem("", "sleep 0.1; cat")
        .run("audit echo --time 4s --timeout 1m --jobs 1 -- sh echo.sh")
        .exits(0)
        .says("thin evidence");
}

#[test]
fn solvability_that_was_not_settled_is_not_counted_as_impossibility() {
    let pigeons = "30..30: n; array[0..n] of var 1..n: hole;
        constraint forall(i, j in 0..n where i < j)(hole[i] != hole[j]);";
    Folder::new()
        .write("pigeons.mzn", pigeons)
        .run("audit pigeons.mzn --exhaustive --oracle brute --time 5s --json -- echo nonsense")
        .exits(1)
        .reports(&[json!({"checked": 1, "solvable": 0, "solvability_unknown": 1})]);
}

#[test]
fn a_failure_is_kept_when_the_budget_ends_on_an_earlier_instance() {
    let script = "read n; [ $n = 1 ] && exec sleep 600; [ $n = 20 ] && n=0; echo $n";
    echo_problem("", script)
        .run("audit echo --range n=0..31 --time 4s --timeout 2m --jobs 2 --json -- sh echo.sh")
        .exits(1)
        .reports(&[json!({"counterexample": {"smallest": false, "values": {"n": 20}}})]);
}

/// From n = 20000 on, the model is too large to lower. The answer is always 1.
fn problem_with_a_range_too_large() -> Folder {
    let folder = Folder::new();
    let model = "int: n; array[1..n] of 0..1000: a; var 0..1: x;
        constraint forall(i, j in 1..n)(x = 1);";
    let manifest = "range.n = '{3, 20000}'
        format.default = { input = '{n} {a}', output = '{x}' }";
    folder
        .write("wide/model.mzn", model)
        .write("wide/problem.toml", manifest)
        .write("one.mzn", "var int: rule_x = 1;");
    folder
}

#[test]
fn a_default_audit_says_how_far_into_a_range_it_got() {
    let folder = problem_with_a_range_too_large();
    for candidate in ["one.mzn", "-- echo 1"] {
        folder
            .run(&format!("audit wide --time 5s --json {candidate}"))
            .exits(0)
            .reports(&[json!({"largest": {"cells": 4, "shape": "n = 3"}})])
            .says("no answer was judged beyond 4 values (n = 3)");
    }
}

#[test]
fn a_crash_is_found_on_an_instance_that_is_too_large_to_judge() {
    let folder = problem_with_a_range_too_large();
    folder
        .write("small.sh", "read n rest; [ $n = 3 ] && echo 1")
        .run("audit wide --time 8s --json -- sh small.sh")
        .exits(1)
        .reports(&[json!({"counterexample": {"kind": "crash", "values": {"n": 20000}}})]);
    // The saved instance must not stand in the way of the mended program.
    folder.run("audit wide --time 5s -- echo 1").exits(0);
}

#[test]
fn a_crash_that_does_not_come_back_on_a_large_instance_is_still_a_failure() {
    let script = "read n rest; [ $n != 3 ] && mkdir once && exit 1; echo 1";
    problem_with_a_range_too_large()
        .write("once.sh", script)
        .run("audit wide --time 8s -- sh once.sh")
        .exits(1);
}

#[test]
fn only_a_default_audit_may_pass_over_preconditions_that_are_too_large() {
    let folder = problem_with_a_range_too_large();
    let model = r#"int: n; array[1..n] of 0..1000: a; var 1..1: x;
        constraint forall(i, j in 1..n)(assert(a[i] + a[j] >= i - j - n, "always"));"#;
    folder.write("wide/model.mzn", model);
    folder.refuses("audit wide one.mzn --random 200", "too large");
    folder
        .run("audit wide one.mzn --time 5s")
        .exits(0)
        .says("the range goes further");
}

#[test]
fn a_slow_rule_does_not_keep_another_from_large_instances() {
    let folder = Folder::new();
    folder
        .write(
            "m.mzn",
            "1..200: n; array[1..n] of 0..9: a; var 0..1: x; constraint x = 0;",
        )
        .write(
            "slow.mzn",
            "var int: rule_x = if n < 30 then 0 else sum(i in 1..10^12)(0) endif;",
        )
        .write("wrong.mzn", "var int: rule_x = bool2int(n > 60);")
        .run("audit m.mzn slow.mzn wrong.mzn --time 8s --json")
        .exits(1)
        .says(r#""n":61"#);
}

#[test]
fn a_default_audit_tries_the_value_next_to_the_end_of_a_range() {
    let folder = Folder::new();
    folder
        .write("m.mzn", "0..10^15: n; var bool: x; constraint x;")
        .write("r.mzn", "var bool: rule_x = n != 10^15 - 1;")
        .run("audit m.mzn r.mzn --time 2s --json")
        .exits(1)
        .reports(&[json!({"counterexample": {"values": {"n": 999_999_999_999_999_u64}}})]);
}
