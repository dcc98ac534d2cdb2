//! Each alteration is rejected for its own reason, also when the digests were brought up to date.

use std::fs;

use itertools::Itertools;
use rand::{Rng, SeedableRng};

use super::edited::{Certificate, certify};
use crate::folder::Folder;

const SWEEP: &str = "audit moreblack fast --range h=2 --range w=1..3 --exhaustive";
const PROOF: &str = "prove margins least-commitment --range n=1..3";
const WORST: &str = "prove makespan lpt --worst --range machines=2 --range n=5 --range length=2..3";

fn without_line(text: &str, dropped: usize) -> String {
    let mut lines = text.split_inclusive('\n').collect_vec();
    lines.remove(dropped);
    lines.concat()
}

#[test]
fn an_altered_case_is_rejected() {
    let sweep = Certificate::of(SWEEP, 0);
    for (old, new, reason) in [
        (
            r#""witness":[2,3]"#,
            r#""witness":[2,2]"#,
            "the witness breaks constraint \"neighbors",
        ),
        (
            r#""witness":[2,3]"#,
            r#""witness":[3,2]"#,
            "the witness does not agree",
        ),
        (
            r#""witness":[2,3]"#,
            r#""witness":[2,9]"#,
            "the witness has the value 9",
        ),
        (
            r#""witness":[2,3]"#,
            r#""witness":[2]"#,
            "the witness has 1 values, not 2",
        ),
        (
            r#""objective":1"#,
            r#""objective":2"#,
            "the objective is stated as 2, but the witness has 1",
        ),
        (r#","ground":{"refutation":1}"#, "", "needs a refutation"),
    ] {
        sweep.rejects_swap("cases.jsonl", old, new, reason);
    }
    let later_in_the_tie_break = |text: &str| text.replace("[2,3]", "[3,2]");
    sweep.rejects(
        "cases.jsonl",
        later_in_the_tie_break,
        "1.cnf is not the formula",
    );
}

#[test]
fn a_dropped_instance_is_rejected() {
    let sweep = Certificate::of(SWEEP, 0);
    for line in [0, 40, 83] {
        sweep.rejects(
            "cases.jsonl",
            |text| without_line(text, line),
            "the scope is not covered",
        );
    }
    let sample = Certificate::of("audit snake fast --range n=9 --random 7", 0);
    sample.rejects(
        "cases.jsonl",
        |text| without_line(text, 3),
        "7 instances, but cases.jsonl has 6",
    );
    sample.rejects_swap(
        "certificate.json",
        r#""exhaustive": false"#,
        r#""exhaustive": true"#,
        "not covered",
    );
}

#[test]
fn a_widened_scope_is_rejected() {
    for line in [SWEEP, PROOF] {
        let certificate = Certificate::of(line, 0);
        for wider in ["1..4", "1..999999999"] {
            certificate.rejects_swap(
                "certificate.json",
                "1..3",
                wider,
                "the scope is not covered",
            );
        }
    }
    let worst = Certificate::of(WORST, 0);
    worst.rejects_swap("certificate.json", "2..3", "2..4", "is not the formula");
    let assuming = Certificate::of(
        "prove margins row-by-row --range n=2 --assume 'sum(rows) < 2'",
        0,
    );
    assuming.rejects_swap("certificate.json", "< 2", "< 4", "is not the formula");
}

#[test]
fn an_altered_ratio_is_rejected() {
    let worst = Certificate::of(WORST, 0);
    worst.rejects_swap(
        "certificate.json",
        r#""got": 7"#,
        r#""got": 6"#,
        "the rule's answer has 7",
    );
    worst.rejects_swap(
        "certificate.json",
        r#""best": 6"#,
        r#""best": 7"#,
        "the witness has 6",
    );
}

#[test]
fn an_enumerated_shape_is_enumerated_again() {
    let worst = Certificate::of(WORST, 0);
    let mut manifest: serde_json::Value =
        serde_json::from_str(&worst.read("certificate.json")).unwrap();
    manifest["claim"]["proof"]["steps"] =
        serde_json::json!([{"shape": "n = 5", "question": "", "ground": {"enumeration": 32}}]);
    worst.write("certificate.json", &manifest.to_string());
    worst.renew_digests();
    assert_eq!(worst.0.json("verify c", 0)["refutations"], 0);
    worst.rejects_swap(
        "certificate.json",
        "2..3",
        "2..4",
        "the scope is not covered",
    );
    let lazy = "[if length[1] = 3 then 1 else scheduled[place[j]] endif |";
    worst.rejects_swap(
        "rule.mzn",
        "[scheduled[place[j]] |",
        lazy,
        "the rule does worse than 7/6",
    );
}

#[test]
fn an_altered_model_or_rule_is_rejected() {
    let proof = Certificate::of(PROOF, 0);
    for (name, old, new, reason) in [
        (
            "problem/model.mzn",
            "= cols[j]",
            "<= cols[j]",
            "the model was altered",
        ),
        (
            "rule.mzn",
            "< rows[i]",
            "<= rows[i]",
            "the rule was altered",
        ),
    ] {
        let original = proof.read(name);
        proof.write(name, &original.replace(old, new));
        proof.is_rejected(reason);
        proof.write(name, &original);
        proof.rejects_swap(
            name,
            old,
            new,
            "is not the formula that the stored model and claim give",
        );
    }
    let cut = Certificate::of("solve margins in", 0);
    cut.rejects_swap(
        "problem/model.mzn",
        "= cols[j]",
        ">= cols[j]",
        "the stored model differs",
    );
    cut.rejects_swap("cases.jsonl", "[1,2]", "[0,1]", "which is enough");
    cut.rejects_swap(
        "cases.jsonl",
        r#""impossible""#,
        r#"{"possible":[]}"#,
        "answer is wrong",
    );
}

#[test]
fn an_altered_proof_step_is_rejected() {
    let proof = Certificate::of(PROOF, 0);
    let name = "refutations/6.drat";
    proof.rejects(
        name,
        |text| format!("-1 0\n{text}"),
        "6.drat:1: this proof step does not follow",
    );
    proof.rejects(
        name,
        |_| "0\n".into(),
        "6.drat:1: this proof step does not follow",
    );
    proof.rejects(
        name,
        |text| text[..text.len() - 2].into(),
        "ends before the empty clause",
    );
    proof.rejects_swap(
        "refutations/6.cnf",
        "\n1 0\n",
        "\n-1 0\n",
        "6.cnf is not the formula",
    );
    proof.write(name, &format!("1 0\n{}", proof.read(name)));
    proof.is_rejected("6.drat was altered");
}

#[test]
fn a_right_answer_is_no_counterexample() {
    let failed = Certificate::of("prove intervals earliest-start --range n=3", 1);
    failed.rejects_swap(
        "cases.jsonl",
        "[0,1,0]",
        "[0,0,0]",
        "the rule does not give",
    );
    let failed = Certificate::of("audit margins row-by-row --no-save", 1);
    let right = r#"{"possible":[{"answer":[0,1,1,1]}]}"#;
    failed.rejects_swap("cases.jsonl", r#""impossible""#, right, "nothing shows");
}

#[test]
fn each_truncated_or_missing_file_is_named() {
    for line in [SWEEP, WORST] {
        let certificate = Certificate::of(line, 0);
        for name in certificate.names().into_iter().chain(["SHA256SUMS".into()]) {
            let original = certificate.read(&name);
            certificate.write(&name, &original[..original.len() / 2]);
            certificate.is_rejected(if original.len() < 4 { "" } else { &name });
            fs::remove_file(certificate.0.path().join("c").join(&name)).unwrap();
            certificate.is_rejected(&format!("{name} is missing"));
            certificate.write(&name, &original);
        }
    }
}

#[test]
fn no_path_leaves_the_folder() {
    let cut = Certificate::of("solve margins in", 0);
    let digests = cut.read("SHA256SUMS");
    cut.write(
        "SHA256SUMS",
        &format!("{digests}{}  problem/../../in\n", "0".repeat(64)),
    );
    cut.is_rejected("leads outside");
    cut.write("SHA256SUMS", &digests);
    fs::rename(
        cut.0.path().join("c/cases.jsonl"),
        cut.0.path().join("moved"),
    )
    .unwrap();
    std::os::unix::fs::symlink("../moved", cut.0.path().join("c/cases.jsonl")).unwrap();
    cut.is_rejected("cases.jsonl leads outside");
}

#[test]
fn a_later_version_is_refused_not_rejected() {
    let cut = Certificate::of("solve margins in", 0);
    cut.write(
        "certificate.json",
        &cut.read("certificate.json")
            .replace(r#""version": 3"#, r#""version": 4"#),
    );
    cut.0.refuses("verify c", "has the version 4");
}

#[test]
fn a_changed_digit_never_crashes_the_checker() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(5);
    let numbers = [
        "0",
        "1",
        "7",
        "-1",
        "9223372036854775807",
        "-9223372036854775808",
    ];
    for (line, exit) in [
        (SWEEP, 0),
        (WORST, 0),
        ("prove intervals shortest --range n=3", 1),
        ("solve margins in", 0),
    ] {
        let certificate = Certificate::of(line, exit);
        let names = certificate
            .names()
            .into_iter()
            .filter(|name| name.contains(".json"))
            .collect_vec();
        for name in names.iter().cycle().take(30) {
            let original = certificate.read(name);
            let digits = original
                .bytes()
                .positions(|byte| byte.is_ascii_digit())
                .collect_vec();
            let (mut altered, place) = (
                original.clone(),
                digits[random.random_range(0..digits.len())],
            );
            altered.replace_range(
                place..=place,
                numbers[random.random_range(0..numbers.len())],
            );
            certificate.write(name, &altered);
            let run = certificate.0.run("verify c");
            assert_eq!(
                matches!(run.code.unwrap(), 1 | 2),
                altered != original,
                "{altered}\n{run:?}"
            );
            certificate.write(name, &original);
        }
    }
}

#[test]
fn a_file_of_the_problem_that_the_digests_leave_out_is_rejected() {
    let proof = Certificate::of(PROOF, 0);
    let digests = proof.read("SHA256SUMS");
    let manifest = digests.lines().position(|line| line.ends_with(".toml"));
    proof.write("SHA256SUMS", &without_line(&digests, manifest.unwrap()));
    proof.is_rejected("SHA256SUMS does not list problem/problem.toml");
}

#[test]
fn a_proof_cannot_be_given_the_name_of_another_member() {
    let folder = Folder::new();
    let model = "set of int: s; var 0..3: x; constraint x = card(s);";
    folder.write("size.mzn", model);
    folder.write("guess.mzn", "0..1: off; var int: rule_x = card(s) + off;");
    certify(&folder, "prove size.mzn guess.mzn:off=0 --range s=1..3", 0);
    folder.json("verify c", 0);
    let reason = "its evidence is about off=0";
    Certificate(folder).rejects_swap("certificate.json", "off=0", "off=1", reason);
}
