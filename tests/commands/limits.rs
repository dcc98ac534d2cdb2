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
        "0..3: n; array[1..2] of var 0..1: x; constraint sum(x) <= 1;
         solve maximize (if n = 3 then 5000000 else 1 endif) * x[1] + 3 * x[2];",
    );
    folder.write("second.mzn", "array[1..2] of var int: rule_x = [0, 1];");
    folder
        .run("audit large.mzn second.mzn --oracle ilp --time 5m --json")
        .exits(3)
        .reports(&[json!({"verdict": "undecided", "checked": 3, "undecided": 1})]);
}
