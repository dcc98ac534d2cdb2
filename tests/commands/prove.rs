//! `gainsay prove`, as a user runs it.

use serde_json::json;

use crate::folder::Folder;

const COLUMNS: &str = include_str!("../../models/snake/rules/columns.mzn");
const LEAST_COMMITMENT: &str = include_str!("../../models/margins/rules/least-commitment.mzn");
const SORTED: &str = "--assume 'forall(i in 1..n - 1)(start[i] <= start[i + 1])'";

#[test]
fn the_snake_rule_is_proved_far_beyond_enumeration() {
    let proof = Folder::new().json("prove snake columns --range n=30", 0);
    assert_eq!(proof["verdict"], "proved");
    assert_eq!(proof["exhaustive"], true);
    assert_eq!(
        proof["shapes"],
        json!([{"shape": "n = 30", "by": "sat", "valid": null}])
    );
}

#[test]
fn least_commitment_is_proved_for_every_tie_break() {
    let run = Folder::new().run("prove margins least-commitment --range n=1..3");
    run.exits(0);
    for phrase in ["(4,181), for every choice", "a proof about the rule"] {
        assert!(run.stdout.contains(phrase), "{}", run.stdout);
    }
}

#[test]
fn a_proof_and_an_audit_find_the_same_smallest_counterexample() {
    let folder = Folder::new();
    for (problem, rule, scope) in [
        ("margins", "row-by-row", ""),
        ("margins", "diagonal", "--range n=3"),
        ("intervals", "earliest-start", "--range n=1..4"),
        ("intervals", "shortest", "--range n=1..3"),
        ("knapsack", "density", "--range n=1..3"),
        (
            "coin-change",
            "largest-first",
            "--range n=1..2 --range amount=0..9",
        ),
        ("$MODELS/hidden", "up-late", ""),
    ] {
        let proof = folder.json(&format!("prove {problem} {rule} {scope}"), 1);
        let audit = format!("audit {problem} rule:{rule} {scope} --no-save --time 2m");
        let audit = folder.json(&audit, 1);
        assert_eq!(proof["counterexample"]["smallest"], true, "{rule}");
        for key in ["values", "smallest", "kind"] {
            assert_eq!(
                proof["counterexample"][key], audit["counterexample"][key],
                "{rule}"
            );
        }
    }
}

#[test]
fn fewest_conflicts_holds_for_five_intervals_and_fails_on_nine() {
    let folder = Folder::new();
    folder.json(
        &format!("prove intervals fewest-conflicts --range n=1..5 {SORTED}"),
        0,
    );
    let nine = "--assume 'start = [0, 0, 0, 3, 4, 6, 7, 8, 8]' --assume 'finish = [1, 1, 4, 6, 7, 8, 9, 9, 9]'";
    let proof = folder.json(
        &format!("prove intervals fewest-conflicts --range n=9 {nine}"),
        1,
    );
    assert_eq!(proof["counterexample"]["kind"], "suboptimal");
    assert!(proof["counterexample"]["choices"]["favorite"].is_array());
}

#[test]
fn a_planted_off_by_one_is_refuted() {
    let folder = Folder::new();
    for (problem, rule, right, wrong, kind) in [
        (
            "snake",
            COLUMNS,
            "if c = n then true",
            "if c = n + 1 then true",
            "crash",
        ),
        (
            "snake",
            COLUMNS,
            "min(c + 1, n)",
            "min(c + 1, n - 1)",
            "invalid",
        ),
        (
            "snake",
            COLUMNS,
            "of var int: rule_next",
            "of var 1..2 * n: rule_next",
            "crash",
        ),
        (
            "margins",
            LEAST_COMMITMENT,
            "of var int: left",
            "of var 0..n - 1: left",
            "crash",
        ),
        (
            "margins",
            LEAST_COMMITMENT,
            "k in j + 1..n",
            "k in j + 2..n",
            "missed",
        ),
    ] {
        assert!(rule.contains(right), "{right}");
        folder.write("planted.mzn", rule.replace(right, wrong));
        let proof = folder.json(&format!("prove {problem} planted.mzn --range n=1..3"), 1);
        assert_eq!(proof["counterexample"]["kind"], kind, "{wrong}");
    }
}

#[test]
fn an_empty_scope_is_undecided_not_proved() {
    let line = "prove margins row-by-row --range n=1..3 --assume 'rows[1] > cols[1] /\\ cols[1] > rows[1]'";
    let proof = Folder::new().json(line, 3);
    assert_eq!(proof["reason"], "no instance in range is valid");
}

#[test]
fn a_time_limit_leaves_the_finished_shapes() {
    let proof = Folder::new().json("prove margins least-commitment --time 2s", 3);
    assert_eq!(
        (&proof["verdict"], &proof["exhaustive"]),
        (&json!("undecided"), &json!(false))
    );
    assert!(proof["reason"].as_str().unwrap().contains("time limit"));
    assert!(proof["shapes"].as_array().unwrap().len() < 50);
}

#[test]
fn variables_that_no_answer_shows_are_given_by_witnesses() {
    let folder = Folder::new();
    let proof = folder.json("prove $MODELS/hidden down --certificate c", 0);
    assert_eq!(
        proof["shapes"],
        json!([{"shape": "", "by": "sat", "valid": 10}])
    );
    assert_eq!(folder.json("verify c", 0)["verdict"], "verified");
}

const LPT: &str = "prove makespan lpt --range machines=2 --range n=5 --range length=1..4";

#[test]
fn a_claim_that_no_formula_can_state_is_enumerated() {
    let proof = Folder::new().json(&format!("{LPT} --claim 'got <= 1.2 * best'"), 0);
    let shape = &proof["shapes"][0];
    assert_eq!(
        (&shape["by"], &shape["valid"]),
        (&json!("enumeration"), &json!(1024))
    );
    assert!(shape["no_formula"].as_str().unwrap().contains("a float"));
}

#[test]
fn a_claim_is_about_the_true_optimum() {
    let folder = Folder::new();
    folder.json(
        &format!("{LPT} --claim '6 * got <= 7 * best' --certificate c"),
        0,
    );
    folder
        .run("verify c")
        .exits(0)
        .says("meets `6 * got <= 7 * best`");
    let proof = folder.json(&format!("{LPT} --claim '6 * got < 7 * best'"), 1);
    assert_eq!(proof["counterexample"]["kind"], "claim");
    assert_eq!(
        proof["counterexample"]["values"]["length"],
        json!([2, 2, 2, 3, 3])
    );
    // A poor answer in place of `best` would break this one.
    let exact = "--claim 'best <= sum(length) div 2 + 2' --certificate d";
    folder.json(&format!("{LPT} {exact}"), 0);
    folder.run("verify d").exits(0);
}

#[test]
fn a_model_that_is_undefined_on_a_valid_instance_is_an_error() {
    let folder = Folder::new();
    folder.write(
        "m.mzn",
        "0..3: k; int: share = 6 div k; var 0..6: x; constraint x = share; solve satisfy;",
    );
    folder.write(
        "r.mzn",
        "var int: rule_x = if k = 0 then 0 else 6 div k endif;",
    );
    folder.refuses("prove m.mzn r.mzn", "m.mzn:1");
}

#[test]
fn only_a_rule_or_a_function_can_be_proved() {
    let folder = Folder::new();
    folder.refuses(
        "prove snake fast",
        "`fast` is neither a rule nor a Python function",
    );
    folder.refuses("prove snake columns --worst", "snake has none");
}

#[test]
fn lpt_meets_the_bound_of_graham() {
    let line = "prove makespan lpt --worst --range machines=2 --range n=1..5 --range length=1..4";
    let proof = Folder::new().json(line, 0);
    let worst = &proof["worst"];
    assert_eq!([&worst["got"], &worst["best"]], [7, 6]);
    assert_eq!(worst["values"]["length"], json!([2, 2, 2, 3, 3]));
}

#[test]
fn the_worst_ratio_is_defined_for_either_sense_and_for_zero() {
    let folder = Folder::new();
    for (goal, rule, ratio) in [
        ("maximize", "max(k - 2, 1) * (k > 0)", "1/3"),
        ("maximize", "max(k - 1, 0)", "0/1"),
        ("minimize", "min(k, 1)", "1/0"),
        ("maximize", "k", "1/1"),
    ] {
        folder.write(
            "m.mzn",
            format!("0..9: k; var 0..9: x; constraint x <= k; solve {goal} x;"),
        );
        folder.write("r.mzn", format!("var int: rule_x = {rule};"));
        let proof = folder.json("prove m.mzn r.mzn --worst --certificate c", 0);
        assert_eq!(proof["worst"]["ratio"], ratio, "{goal} {rule}");
        folder.json("verify c", 0);
    }
    folder.write(
        "m.mzn",
        "0..9: k; var -1..9: x; constraint x <= k; solve minimize x;",
    );
    folder.refuses("prove m.mzn r.mzn --worst", "not negative");
}

#[test]
fn a_rule_that_misses_an_answer_has_no_ratio() {
    let line = "prove coin-change largest-first --worst --range n=2 --range coins=1..5 --range amount=0..9";
    let proof = Folder::new().json(line, 1);
    assert_eq!(proof["counterexample"]["kind"], "missed");
    assert!(proof["worst"].is_null());
}

#[test]
fn shapes_that_an_assumption_empties_are_named() {
    let typo = "--assume 'forall(i in 1..n - 1)(start[i] <= start[i + 2])'";
    let line = format!("prove intervals earliest-start --range n=1..4 {typo}");
    assert_eq!(
        Folder::new().json(&line, 0)["warnings"],
        json!(["no instance is valid in n = 2; n = 3; n = 4"])
    );
}

#[test]
fn an_assert_in_the_tie_break_excludes_no_instance() {
    let folder = Folder::new();
    folder.write("p/model.mzn", "1..5: n; var 1..5: x; constraint x = n;");
    folder.write("p/problem.toml", r#"tie_break = '[assert(n < 3, "", x)]'"#);
    folder.write("capped.mzn", "var int: rule_x = min(n, 2);");
    let proof = folder.json("prove p capped.mzn", 1);
    assert_eq!(proof["counterexample"]["values"], json!({"n": 3}));
}
