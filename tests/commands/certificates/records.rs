//! A certificate says no more than its records show, and tells what they rest on.

use serde_json::Value;

use super::edited::Certificate;
use crate::folder::Folder;

fn each_case(text: &str, change: impl Fn(&mut Value)) -> String {
    let line = |line: &str| {
        let mut case = serde_json::from_str(line).unwrap();
        change(&mut case);
        format!("{case}\n")
    };
    text.lines().map(line).collect()
}

fn said_less(text: &str) -> String {
    each_case(text, |case| {
        if case["said"] != "impossible" {
            case["said"] = serde_json::json!({"possible": []});
        }
    })
}

#[test]
fn answers_that_are_edited_to_say_nothing_are_rejected() {
    for certificate in [
        Certificate::of("audit intervals fast --range n=1..2 --exhaustive", 0),
        Certificate::of("audit snake fast --range n=2 --exhaustive", 0),
        Certificate::stored("v1/moreblack-sweep"),
        Certificate::stored("v1/moreblack-components"),
    ] {
        certificate.rejects("cases.jsonl", said_less, "records no more than a \"yes\"");
    }
}

#[test]
fn a_bare_yes_is_established_as_no_more() {
    let folder = Folder::new();
    folder.write("in", "1\n1\n#\n#\n").write("out", "yes\n");
    let findings = Certificate::made_in(folder, "check snake in out", 0).findings();
    assert_eq!(
        findings["established"][1],
        "on 1 instance it says only that there is an answer"
    );
}

#[test]
fn a_recorded_fault_is_trusted_and_not_established() {
    let failed = Certificate::of("audit margins row-by-row --no-save", 1);
    let crash = |case: &mut Value| case["said"] = serde_json::json!({"fault": "crash: made up"});
    failed.edit("cases.jsonl", |text| each_case(text, crash));
    let findings = failed.findings();
    assert!(
        !findings["established"].to_string().contains("row-by-row"),
        "{findings}"
    );
    assert!(
        findings["trusted"]
            .to_string()
            .contains("fails on it as recorded (crash: made up)")
    );
}

#[test]
fn a_repeated_case_counts_once() {
    let three = Certificate::of("audit sort bubble --random 3 --range n=6", 0);
    three.edit("cases.jsonl", |text| text.repeat(1000));
    three.edit("certificate.json", |text| {
        text.replace(r#""cases": 3"#, r#""cases": 3000"#)
    });
    let established = three.findings()["established"].to_string();
    assert!(
        established.contains("the 3 instances listed in cases.jsonl: 3 with"),
        "{established}"
    );
}

#[test]
fn a_program_is_named_by_its_digest_and_its_packed_runs_are_owned_to() {
    let trusted = |script: &str, flags: &str, exit| {
        let folder = Folder::new();
        folder.write("p/model.mzn", "0..999: a; var 0..999: x; constraint x = a;");
        let format = "[format.default]\ncases = 500\ninput = \"{a}\"\noutput = \"{x}\"\n";
        folder
            .write("p/problem.toml", format)
            .write("copy.sh", script);
        let line = format!("audit p --no-save {flags} -- sh copy.sh");
        Certificate::made_in(folder, &line, exit).findings()["trusted"].to_string()
    };
    let digest = |trusted: &str| trusted.split_once("with the digest ").unwrap().1[..64].to_owned();
    let (right, wrong) = (
        trusted("tail -n +2", "--exhaustive", 0),
        trusted("echo 7", "", 1),
    );
    assert!(
        right.contains("only in packed runs") && !wrong.contains("packed"),
        "{right}{wrong}"
    );
    assert_ne!(digest(&right), digest(&wrong));
}

#[test]
fn dedicated_evidence_outlives_changes_to_comments_and_formats_but_not_to_meaning() {
    for name in [
        "margins-cut",
        "moreblack-components",
        "snake-path-and-parity",
    ] {
        let stored = Certificate::stored(&format!("v1/{name}"));
        stored.edit("problem/model.mzn", |text| {
            text.replace("% ", "% Reworded: ")
                .replace("int: ", "int :  ")
        });
        stored.edit("problem/problem.toml", |text| {
            text.replace("title = \"", "title = \"New ")
                .replace("..50", "..60")
        });
        assert_eq!(stored.findings()["verdict"], "verified");
    }
    let coloring = Certificate::stored("v1/moreblack-components");
    let differs = "the stored model differs";
    coloring.rejects_swap(
        "problem/problem.toml",
        "array1d(color)",
        "reverse(array1d(color))",
        differs,
    );
    coloring.rejects_swap("problem/model.mzn", "maximize", "minimize", differs);
}
