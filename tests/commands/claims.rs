//! `audit --claim`: a bound on the objective in place of optimality.

use serde_json::json;

use crate::folder::Folder;

pub const LPT: &str = "audit makespan lpt --range machines=2 --range n=1..5 --range length=1..3";
/// A program for `makespan` that gives every job to machine 1.
const ALL_ON_ONE: &str = "read n m; read line; total=0; plan=
for x in $line; do total=$((total + x)); plan=\"$plan 1\"; done; echo $total; echo $plan";

#[test]
fn a_claim_replaces_optimality() {
    let folder = Folder::new();
    let line = format!("--json {LPT} --exhaustive --claim '6 * got <= 7 * best'");
    folder.run(&line).exits(0).reports(&[json!({
        "verdict": "passed", "checked": 363, "properties": ["feasibility", "the claim"],
        "scope": {"claim": "6 * got <= 7 * best"},
    })]);

    let found = folder.json(&format!("{LPT} --claim '6 * got < 7 * best'"), 1);
    let found = &found["counterexample"];
    assert_eq!(found["kind"], "claim");
    assert_eq!(found["smallest"], true);
    assert_eq!(found["values"]["length"], json!([2, 2, 2, 3, 3]));
    let reason = "`6 * got < 7 * best` is false for got = 7 and best = 6";
    assert_eq!(found["reason"], reason);
    let replay = found["replay"].as_str().unwrap();
    let replay = replay.strip_prefix("gainsay ").unwrap();
    folder.run(replay).exits(1).says(reason);
}

#[test]
fn a_claim_may_use_the_inputs_and_holds_for_every_choice_of_a_rule() {
    let folder = Folder::new();
    folder.write(
        "any.mzn",
        "array[1..n] of var 1..machines: pick;\narray[1..n] of var int: rule_machine = pick;\n",
    );
    let audit = "audit makespan any.mzn --exhaustive --range n=1..5 --range length=1..2";
    for (claim, exit) in [
        ("got <= machines * best", 0),
        ("got <= sum(length)", 0),
        ("got <= 2.5 * best", 1),
    ] {
        folder
            .run(&format!("{audit} --claim '{claim}'"))
            .exits(exit);
    }
}

#[test]
fn a_claim_excuses_no_other_failure() {
    let folder = Folder::new();
    folder.write("in", "2 2\n2 4\n");
    for (output, format, kind) in [
        ("echo 6 1 3", "default", "invalid"),
        ("echo 3", "value", "invalid"),
        // No schedule takes 5.
        ("echo 5", "value", "invalid"),
        ("exit 1", "value", "crash"),
    ] {
        let line =
            format!("audit makespan --input in --claim true --format {format} -- sh -c '{output}'");
        let outcome = folder.json(&line, 1);
        assert!(outcome["kinds"][kind] == 1, "{outcome}");
    }
    let line = "audit makespan --input in --claim true --format value -- echo 6";
    folder.run(line).exits(0);
}

#[test]
fn a_reference_must_be_best_whatever_is_claimed() {
    let folder = Folder::new();
    folder.write("one.sh", ALL_ON_ONE).write("in", "2 2\n2 4\n");
    let line = "--json audit makespan --input in --claim true --reference lpt -- sh one.sh";
    folder.run(line).exits(0);
    folder.write("in", "5 2\n2 2 2 3 3\n");
    folder.run(line).exits(1).reports(&[
        json!({"verdict": "passed"}),
        json!({"reference": true, "counterexample": {"kind": "suboptimal"}}),
    ]);
}

#[test]
fn a_claim_that_means_nothing_is_refused() {
    let folder = Folder::new();
    for (claim, reason) in [
        ("got", "expected a Boolean on the inputs, `got` and `best`"),
        ("got <= bst", "bst"),
        ("machine[1] = 1", "cannot see the model's variables"),
        (
            "not (got div (best - 1) > 9)",
            "the claim is undefined for got = 1 and best = 1",
        ),
        ("length[2] <= got", "the claim is undefined"),
    ] {
        folder.refuses(&format!("{LPT} --claim '{claim}'"), reason);
    }
    let guarded = "best = 1 \\/ got div (best - 1) <= 2";
    folder.run(&format!("{LPT} --claim '{guarded}'")).exits(0);
    folder.refuses("audit snake fast --claim true", "the model has none");
    folder.refuses("audit makespan --claim true", "needs a candidate");
    folder.write("m.mzn", "1..2: n; var 1..n: best; solve maximize best;");
    folder.refuses(
        "audit m.mzn --claim true -- true",
        "the model declares `best`",
    );
}

#[test]
fn a_run_folder_keeps_its_claim() {
    let folder = Folder::new();
    let run = |claim: &str| folder.run(&format!("{LPT} --exhaustive --out run --claim '{claim}'"));
    run("6 * got < 7 * best").exits(1).says("FAILED (claim)");
    run("true").exits(2).says("the claim (");
    folder
        .run("merge run")
        .exits(1)
        .says("is false for got = 7");
}
