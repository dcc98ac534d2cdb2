//! `--certificate` and `gainsay verify`, as a user runs them.

mod altered;
mod claims;
mod edited;
mod folders;
mod linear;
mod records;
mod stored;
mod theorems;

use std::fs;
use std::process::Command;

use itertools::Itertools;

use crate::folder::Folder;
use edited::certify;

#[track_caller]
fn establishes(folder: &Folder, line: &str, exit: i32, phrase: &str) {
    let established = certify(folder, line, exit);
    assert!(established.contains(phrase), "{line}\n{established}");
}

#[test]
fn a_sweep_is_covered_by_few_refutations() {
    let folder = Folder::new();
    let line = "audit snake fast --range n=1..8 --exhaustive";
    establishes(&folder, line, 0, "(87372 instances): 3752 with an answer");
    assert!(folder.json("verify c", 0)["refutations"].as_u64().unwrap() < 50);
}

#[test]
fn an_impossible_board_of_a_thousand_rows_is_certified_by_its_cut() {
    let folder = Folder::new();
    let cols = (1..=1000).collect_vec();
    let mut rows = cols.clone();
    (rows[10], rows[500]) = (rows[10] - 1, rows[500] + 1);
    folder.write(
        "in",
        format!(
            "1000\n{}\n{}\n",
            rows.iter().join(" "),
            cols.iter().join(" ")
        ),
    );
    folder.write("out", "-1\n");
    for line in ["solve margins in", "check margins in out"] {
        establishes(&folder, line, 0, "these 500 rows need");
    }
}

#[test]
fn every_sample_of_every_problem_is_certified() {
    let folder = Folder::new();
    for problem in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/models")).unwrap() {
        let problem = problem.unwrap();
        let samples = fs::read_dir(problem.path().join("samples")).unwrap();
        let inputs = samples.map(|sample| sample.unwrap().path());
        for input in inputs.filter(|path| path.extension().unwrap() == "in") {
            fs::copy(&input, folder.path().join("in")).unwrap();
            fs::copy(input.with_extension("ans"), folder.path().join("out")).unwrap();
            let name = problem.file_name().into_string().unwrap();
            establishes(&folder, &format!("solve {name} in"), 0, "is right");
            establishes(&folder, &format!("check {name} in out"), 0, "is right");
        }
    }
}

#[test]
fn a_wrong_output_is_certified_to_be_wrong() {
    let folder = Folder::new();
    let items = "2 4\n3 5\n2 1\n";
    for (problem, input, output, why) in [
        (
            "knapsack",
            items,
            "1\n2\n",
            "its objective is 1, and the witness reaches 5",
        ),
        (
            "knapsack",
            items,
            "6\n1 2\n",
            "its answer breaks constraint",
        ),
        ("knapsack", items, "6\n1\n", "not true of its answer"),
        (
            "knapsack",
            items,
            "impossible\n",
            "the witness is an answer",
        ),
        ("knapsack", items, "what\n", "is valid"),
        (
            "knapsack --format value",
            items,
            "1\n",
            "is as good as the witness",
        ),
        (
            "knapsack --format value",
            items,
            "9\n",
            "is as good as the witness",
        ),
        ("moreblack", "1 2\n##\n", "wb\n", "another coloring is best"),
        (
            "margins",
            "2\n1 1\n1 1\n",
            "X.\nX.\n",
            "column 1 has 2 squares",
        ),
        (
            "snake",
            "1\n3\n.#.\n###\n",
            "yes\n",
            "an even number of full columns",
        ),
        (
            "snake --format path",
            "1\n1\n#\n#\n",
            "yes\n3 2 1\n",
            "the path misses",
        ),
    ] {
        folder.write("in", input);
        folder.write("out", output);
        establishes(&folder, &format!("check {problem} in out"), 1, why);
    }
    folder.write("in", "2\n1 2\n1 2\n");
    establishes(&folder, "solve margins in --with row-by-row", 1, "is wrong");
}

#[test]
fn an_audit_claims_only_what_it_covered() {
    let folder = Folder::new();
    for (line, exit, phrase) in [
        (
            "moreblack fast --range h=1..3 --range w=1..3 --exhaustive",
            0,
            "every valid instance in scope (682",
        ),
        (
            "$MODELS/hidden down --exhaustive",
            0,
            "every valid instance in scope (10",
        ),
        (
            "$MODELS/operations --exhaustive",
            0,
            "38 with an answer, 2 without",
        ),
        (
            "moreblack fast --random 5 --range h=9..12 --range w=9..12",
            0,
            "the 5 instances listed",
        ),
        (
            "intervals earliest-finish --random 20 --range n=4..6",
            0,
            "the 20 instances listed",
        ),
        ("set-cover --random 9 --range n=3", 0, "instances listed"),
        ("snake connected-only", 1, "connected-only is wrong"),
        (
            "intervals shortest --range n=3",
            1,
            "the rule shortest is wrong",
        ),
        ("margins --range n=1 -- false", 1, "is valid"),
    ] {
        establishes(&folder, &format!("audit --no-save {line}"), exit, phrase);
    }
}

#[test]
fn several_candidates_get_a_certificate_each() {
    let folder = Folder::new();
    let line = "audit margins fast row-by-row --range n=2 --exhaustive --no-save --certificate c";
    folder.run(line).exits(1);
    let run = folder.run("verify c");
    assert_eq!(
        (run.code, run.stdout.matches("margins: verified").count()),
        (Some(0), 2)
    );
    fs::remove_dir_all(folder.path().join("c/2-margins")).unwrap();
    assert_eq!(folder.json("verify c", 1)["reason"], "2-margins is missing");
}

#[test]
fn what_has_no_refutation_is_not_called_verified() {
    let folder = Folder::new();
    let run =
        folder.run("prove makespan lpt --range n=2 --claim 'got <= 1.5 * best' --certificate c");
    assert!(
        run.code == Some(0) && run.stderr.contains("partial"),
        "{run:?}"
    );
    assert_eq!(folder.json("verify c", 3)["verdict"], "undecided");
}

#[test]
fn a_folder_with_other_files_is_left_alone() {
    let folder = Folder::new();
    folder.write("c/cases.jsonl", "mine");
    folder.refuses(
        "prove snake columns --range n=1 --certificate c",
        "is not a certificate",
    );
    folder.refuses("verify c", "is not a certificate");
    assert_eq!(
        fs::read_to_string(folder.path().join("c/cases.jsonl")).unwrap(),
        "mine"
    );
}

#[test]
#[ignore = "needs rate"]
fn rate_accepts_the_refutations() {
    let folder = Folder::new();
    for line in [
        "audit snake fast --range n=1..6 --exhaustive",
        "audit moreblack fast --range h=1..3 --range w=1..3 --exhaustive",
        "audit $MODELS/operations --exhaustive",
        "prove snake columns --range n={1,2,20}",
        "prove margins least-commitment --range n=1..3",
        "prove makespan lpt --worst --range machines=2 --range n=5 --range length=1..3",
    ] {
        certify(&folder, line, 0);
        let count = folder.json("verify c", 0)["refutations"].as_u64().unwrap();
        assert!(count > 0, "{line}");
        for number in 1..=count {
            let files = ["cnf", "drat"]
                .map(|kind| folder.path().join(format!("c/refutations/{number}.{kind}")));
            let output = Command::new("rate")
                .args(files)
                .output()
                .expect("rate is installed");
            let said = String::from_utf8_lossy(&output.stdout);
            assert!(said.contains("s VERIFIED"), "{line}: {number}: {said}");
        }
    }
}
