//! A trusted reference: beyond the engines, for problems that have only inputs, and when it is wrong.

use serde_json::json;

use crate::folder::Folder;

/// The best answer is n. From n = 20000 on, the model is too large to lower.
fn far() -> Folder {
    let folder = Folder::new();
    let model = "int: n; var 0..n: x; constraint forall(i, j in 1..n)(x >= 0); solve maximize x;";
    let manifest = "range.n = '{3, 4, 20000}'
        format.default = { input = '{n}', output = '{objective}' }";
    folder
        .write("far/model.mzn", model)
        .write("far/problem.toml", manifest);
    for (name, value) in [
        ("right", "n"),
        ("capped", "n > 999 ? 999 : n"),
        ("odd", "n == 4 ? 3 : n"),
    ] {
        folder.write(&format!("{name}.c"), program(value));
    }
    folder
}

fn program(value: &str) -> String {
    format!(
        "#include <stdio.h>\nint main(void) {{ long n; scanf(\"%ld\", &n); printf(\"%ld\\n\", (long)({value})); }}"
    )
}

#[test]
fn a_reference_decides_beyond_the_engines_and_certifies_nothing() {
    let folder = far();
    let run = folder
        .write("same.c", program("n + 0"))
        .run("audit far same.c --reference right.c --exhaustive");
    run.exits(0).says("reference 1");
    assert!(!run.stdout.contains("certified"));
    folder
        .run("audit far capped.c --reference right.c --exhaustive --json")
        .exits(1)
        .reports(&[json!({"counterexample": {"kind": "suboptimal", "input": "20000\n", "expected": "20000\n"}})]);
}

#[test]
fn a_wrong_reference_is_reported_as_such_and_blames_no_one() {
    let folder = far();
    folder
        .write("bad.c", program("n == 4 ? 3 : n > 999 ? 0 : n"))
        .run("audit far right.c --reference bad.c --json")
        .exits(1)
        .reports(&[
            json!({"candidate": "right.c", "failures": 0}),
            json!({"candidate": "bad.c", "reference": true, "counterexample": {"input": "4\n"}}),
        ]);
    folder.refuses(
        "survey far right.c --reference odd.c --range n=3..4",
        "the reference odd.c is at fault",
    );
}

#[test]
fn the_evaluator_still_checks_an_answer_that_has_the_references_objective() {
    let folder = Folder::new();
    // No engine refutes x = 1 in time, so the reference is asked.
    let model = "40..40: n; var 0..1: x; array[0..n] of var 1..n: hole;
        constraint x = 1 -> forall(i, j in 0..n where i < j)((hole[i] * 7) mod 43 != (hole[j] * 7) mod 43);
        solve maximize x;";
    let format = "format.default = { input = '{n}', output = '{x} {hole}' }";
    let printing = |x, hole| format!("#!/bin/sh\necho {x} {}", format!("{hole} ").repeat(41));
    folder
        .write("p/model.mzn", model)
        .write("p/problem.toml", format);
    folder.write(
        "reference.c",
        program("0").replace("%ld\\n", &format!("%ld {}", "1 ".repeat(41))),
    );
    let audit = "audit p --reference reference.c --exhaustive --json -- sh answer.sh";
    let run = |x, hole| folder.write("answer.sh", printing(x, hole)).run(audit);
    run(0, 2)
        .exits(0)
        .reports(&[json!({"decided_by": {"reference": 1}})]);
    run(0, 41).exits(1).says("outside its domain");
}

#[test]
fn candidates_that_disagree_where_nothing_can_judge_are_undecided() {
    let folder = far();
    let run = folder.run("audit far right.c capped.c --json");
    run.exits(3).says("right.c and capped.c disagree");
    assert_eq!(
        folder.read(run.rows()[0]["disputed"].as_str().unwrap()),
        "20000\n"
    );
}

#[test]
fn a_dispute_that_shows_only_in_runs_of_one_case_is_kept_by_a_long_run() {
    let folder = Folder::new();
    folder.write("p/model.mzn", "1..3: n;").write(
        "p/problem.toml",
        "format.default = { input = '{n}', cases = 100 }",
    );
    for (name, value) in [("echo.c", "n"), ("shy.c", "t == 1 ? 0 : n")] {
        let body = format!(
            r#"int t, n; scanf("%d", &t); while (scanf("%d", &n) == 1) printf("%d\n", {value});"#
        );
        folder.write(
            name,
            format!("#include <stdio.h>\nint main(void) {{ {body} }}"),
        );
    }
    let audit = "audit p echo.c shy.c --exhaustive";
    let long = format!("{audit} --out run");
    for command in [audit, &long, &long, "merge run", "survey p echo.c shy.c"] {
        folder.run(command).exits(3).says("disagree");
    }
}

#[test]
fn given_inputs_show_a_dispute_too() {
    let folder = far();
    let run = folder
        .write("in", "20000\n")
        .run("audit far right.c capped.c --input in");
    run.exits(3).says("right.c and capped.c disagree");
}

#[test]
fn a_reference_that_a_later_candidate_refutes_passes_no_earlier_one() {
    let folder = Folder::new();
    // No engine finds the factors in time, and only the last candidate knows them.
    let model = "int: n; var 0..1: x; var 2..2000000000: p; var 2..2000000000: q;
        constraint x = 1 -> p * q = n; solve maximize x;";
    let printing = |text| format!("#include <stdio.h>\nint main(void) {{ puts(\"{text}\"); }}");
    folder
        .write("p/model.mzn", model)
        .write(
            "p/problem.toml",
            "format.default = { input = '{n}', output = '{x} {p} {q}' }",
        )
        .write("reference.c", printing("0 2 2"))
        .write("first.c", printing("0 3 3"))
        .write("last.c", printing("1 998244353 1000000007"))
        .write("in", "998244359987710471\n");
    let audit = "--json audit p --input in --reference reference.c --time 3s first.c";
    folder.run(audit).exits(0);
    let rows = folder.run(&format!("{audit} last.c")).exits(1).rows();
    assert_eq!(rows[0]["verdict"], "undecided");
    assert_eq!(rows[2]["reference"], true);
}

/// It has no answers. The right output is the number of pairs.
fn counting(manifest: &str) -> Folder {
    let folder = Folder::new();
    folder
        .write("pairs/model.mzn", "1..100000: n;")
        .write(
            "pairs/problem.toml",
            format!("{manifest}\n[format.default]\ninput = '{{n}}'"),
        )
        .write("pairs/right.c", program("n * (n - 1) / 2"))
        .write("narrow.c", program("(int)(n * (n - 1)) / 2"))
        .write("same.c", program("(n - 1) * n / 2"));
    folder
}

#[test]
fn outputs_of_a_problem_with_only_inputs_are_compared_word_by_word() {
    let folder = counting("reference = 'right.c'");
    folder
        .run("audit pairs narrow.c --range n=46340..46350 --exhaustive --json")
        .exits(1)
        .reports(&[
            json!({"counterexample": {"kind": "differs", "input": "46342\n", "smallest": true}}),
        ]);
    folder
        .run("audit pairs same.c --range n=1..9 --exhaustive --json")
        .exits(0)
        .reports(&[json!({"decided_by": {"reference": 9}})]);
    folder
        .write("in", "4\n")
        .feed("check pairs in -", "6")
        .exits(0);
    folder
        .feed("check pairs in -", "7")
        .exits(1)
        .says("differs");
    folder
        .write("pairs/samples/1.in", "4\n")
        .write("pairs/samples/1.ans", "5\n");
    folder.refuses(
        "audit pairs same.c",
        "the reference rejects this sample's answer",
    );
}

#[test]
fn without_a_reference_such_a_program_fails_only_by_not_ending_well() {
    let folder = counting("");
    let audit = "audit pairs --range n=46340..46350 --exhaustive";
    folder
        .run(&format!("{audit} narrow.c"))
        .exits(0)
        .says("no crash and no timeout");
    folder
        .run(&format!("{audit} -- false"))
        .exits(1)
        .says("FAILED (crash)");
    let both = format!("{audit} narrow.c same.c");
    for command in [&both, &format!("{both} --out run"), "merge run"] {
        folder.run(command).exits(3).says("disagree");
    }
}

#[test]
fn a_package_has_the_largest_tests_and_the_reference_as_its_solution() {
    let folder = counting("reference = 'right.c'");
    folder
        .run("suite pairs narrow.c --range n=99990..100000 --exhaustive --out pack")
        .exits(0);
    assert_eq!(
        folder.read("pack/submissions/accepted/2-right-c/right.c"),
        folder.read("pairs/right.c")
    );
    assert_eq!(folder.read("pack/data/secret/large-1.in"), "100000\n");
    assert_eq!(folder.read("pack/data/secret/large-1.ans"), "4999950000\n");
    let validator =
        "check pairs --as kattis pack/data/secret/large-1.in pack/data/secret/large-1.ans .";
    folder.feed(validator, "4999950000").exits(42);
    folder.feed(validator, "1").exits(43);
}

#[test]
fn a_formula_that_is_too_costly_blames_no_one() {
    let folder = far();
    let manifest = "range.n = '{3, 20000}'\nformat.default = { input = '{n}', output = '{r}' }";
    folder
        .write(
            "far/model.mzn",
            "int: n; int: r = n + sum(i, j in 1..n)((i + j) mod 1);",
        )
        .write("far/problem.toml", manifest);
    folder
        .run("audit far right.c --exhaustive")
        .exits(3)
        .says("too costly to evaluate");
    let audit = |program| {
        folder.run(&format!(
            "audit far {program} --reference right.c --exhaustive"
        ))
    };
    folder.write("same.c", program("n + 0"));
    audit("same.c").exits(0).says("reference 1");
    audit("capped.c").exits(1).says("FAILED (differs)");
}
