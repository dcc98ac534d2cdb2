//! `gainsay suite`, its Kattis package, and `gainsay check` in a contest system's roles.

use std::fs::File;

use serde_json::{Value, json};

use crate::folder::{BINARY, Folder, Run, gainsay};

const SNAKES: [&str; 3] = ["connected-only", "parity-only", "top-first-walk"];

fn snake_suite(folder: &Folder) -> Value {
    let command = format!("suite snake {} --json --out snake1", SNAKES.join(" "));
    folder.run(&command).exits(0).row()
}

#[test]
fn three_tests_catch_the_wrong_snakes_and_the_packages_validators_agree() {
    let folder = Folder::new();
    let suite = snake_suite(&folder);
    // No grid fools two: one needs a connected grid that is no snake, one a disconnected grid,
    // and one a snake.
    let tests = suite["tests"].as_array().unwrap();
    assert_eq!(tests.len(), 3);
    let script = |path: &str, arguments: &str, stdin: &str| {
        let path = folder.path().join("snake1").join(path).join("run");
        let mut command = folder.command(path.to_str().unwrap(), arguments);
        let stdin = File::open(folder.path().join(stdin)).unwrap();
        Run::of(command.env("GAINSAY", BINARY).stdin(stdin))
    };
    for (number, name) in (1..).zip(SNAKES) {
        assert!(tests.iter().any(|test| test["catches"][name].is_string()));
        let source = format!("snake1/submissions/wrong_answer/{number}-{name}.c");
        Run::of(&mut folder.command("cc", &format!("{source} -o submission"))).exits(0);
        for (case, test) in (1..).zip(tests) {
            let stem = format!("snake1/data/secret/{case}");
            let input = format!("{stem}.in");
            script("input_validators/model", "", &input).exits(42);
            let mut submission = folder.command("./submission", "");
            let stdin = File::open(folder.path().join(&input)).unwrap();
            let submission = Run::of(submission.env("GAINSAY", BINARY).stdin(stdin));
            folder.write("output", &submission.exits(0).stdout);
            let arguments = format!("{input} {stem}.ans .");
            let code = if test["catches"][name].is_string() {
                43
            } else {
                42
            };
            script("output_validators/model", &arguments, "output").exits(code);
        }
    }
    folder
        .run("suite snake parity-only --out snake1")
        .exits(2)
        .says("a new or empty folder");
}

#[test]
#[ignore = "needs verifyproblem, from Kattis's problemtools, on the PATH"]
fn problemtools_accepts_the_package() {
    let folder = Folder::new();
    snake_suite(&folder);
    folder.write(
        "never.c",
        "#include <stdio.h>\nint main(void) { puts(\"-1\"); }\n",
    );
    folder
        .run("suite margins row-by-row diagonal never.c --out margins1")
        .exits(0);
    for package in ["snake1", "margins1"] {
        let arguments = format!("{package} -t 10 -p config data validators submissions");
        let run = Run::of(
            folder
                .command("verifyproblem", &arguments)
                .env("GAINSAY", BINARY),
        );
        run.exits(0).says("0 errors");
        assert!(!run.stdout.contains("No validator rejects") && !run.stdout.contains("gets AC"));
    }
}

#[test]
fn a_candidate_that_nothing_catches_is_named() {
    let run = gainsay("suite margins fast row-by-row --range n=1..3 --exhaustive --json");
    let test = json!({"input": "2\n1 2\n1 2\n", "answer": ".X\nXX\n", "catches": {"row-by-row": "missed"}});
    run.exits(3)
        .reports(&[json!({"uncaught": ["fast"], "offered": 4181, "tests": [test]})]);
}

#[test]
fn check_gives_testlibs_exit_codes() {
    let folder = Folder::new();
    folder
        .write("in", "2\n1 1\n1 1\n")
        .write("jury", "X.\n.X\n")
        .write("other", ".X\nX.\n");
    folder.write("wrong", "XX\n..\n").write("junk", "what?\n");
    for (files, code, message) in [
        ("in other jury", 0, "ok"),
        ("in wrong jury", 1, "wrong answer"),
        ("in junk jury", 2, "wrong output format"),
        ("in other wrong", 3, "the jury's answer is wrong"),
        ("junk other jury", 3, "junk:1"),
        ("in other", 3, "INPUT OUTPUT ANSWER"),
    ] {
        folder
            .run(&format!("check margins --as testlib {files}"))
            .exits(code)
            .says(message);
    }
}

#[test]
fn check_gives_the_exit_codes_of_kattis() {
    let folder = Folder::new();
    folder
        .write("in", "2\n1 1\n1 1\n")
        .write("jury", "X.\n.X\n");
    let command = "check margins --as kattis in jury .";
    folder.feed(command, ".X\nX.\n").exits(42);
    folder.feed(command, "-1\n").exits(43);
    assert!(folder.read("judgemessage.txt").contains("missed"));
    folder
        .feed("check margins --as kattis jury jury .", "-1\n")
        .exits(2)
        .says("jury:1");

    let validate = |input| folder.feed("check margins --as kattis-input --range n=1..2", input);
    validate("2\n1 1\n1 1\n").exits(42);
    validate("2\n1  1\n1 1\n")
        .exits(43)
        .says("<stdin>:2:3: the spacing");
    validate("2\r\n1 1\r\n1 1\r\n").exits(43).says("line ends");
    validate("3\n0 0 0\n0 0 0\n")
        .exits(43)
        .says("outside n = 1..2");
}

#[test]
fn a_saved_counterexample_is_on_offer() {
    let folder = Folder::new();
    folder
        .write("m.mzn", "0..10^9: n; var bool: x; constraint x;")
        .write("r.mzn", "var bool: rule_x = n != 123456789;")
        .write(".gainsay/m/known.in", "n = 123456789;");
    let command = "suite m.mzn r.mzn --random 10 --time 2s";
    folder.run(command).exits(0).says("123456789");
    folder.run(&format!("{command} --no-save")).exits(3);
}
