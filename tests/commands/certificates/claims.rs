//! Certificates of audits with `--claim`.

use super::edited::{Certificate, certify};
use crate::claims::LPT;
use crate::folder::Folder;

/// Changes the claim in the scope and beside it.
fn restated(old: &'static str, new: &'static str) -> impl FnOnce(&str) -> String {
    move |text| text.replace(old, new)
}

#[test]
fn a_claim_that_holds_is_certified_and_optimality_is_not() {
    let line = format!("{LPT} --exhaustive --claim '6 * got <= 7 * best'");
    let certificate = Certificate::of(&line, 0);
    let established = certificate.findings()["established"].to_string();
    assert!(established.contains("is valid and meets `6 * got <= 7 * best` on every"));
    let (manifest, reason) = ("certificate.json", "false for got = 7 and best = 6");
    certificate.rejects(manifest, restated("<=", "<"), reason);
    certificate.rejects_swap(manifest, "<=", "<", "one claim in its scope");
    let without = |text: &str| {
        let mut json: serde_json::Value = serde_json::from_str(text).unwrap();
        (json["held_to"], json["scope"]["claim"]) = Default::default();
        json.to_string()
    };
    certificate.rejects(manifest, without, "does not agree with the recorded answer");
}

#[test]
fn a_claim_that_fails_is_certified_with_the_optimum() {
    let certificate = Certificate::of(&format!("{LPT} --claim '6 * got < 7 * best'"), 1);
    let findings = certificate.findings();
    let reason = "is false for got = 7 and best = 6";
    assert!(findings["established"].to_string().contains(reason));
    assert_eq!(findings["refutations"], 1);
    let nothing = "nothing shows the recorded answer to be wrong";
    certificate.rejects("certificate.json", restated("<", "<="), nothing);
}

#[test]
fn a_stated_objective_is_certified_under_a_claim() {
    for (claim, stated, exit, phrase) in [
        ("got <= best + 2", 6, 0, "meets `got <= best + 2`"),
        ("got <= best + 1", 6, 1, "false for got = 6 and best = 4"),
        ("true", 5, 1, "no answer agrees with it"),
    ] {
        let folder = Folder::new();
        let line = format!(
            "audit makespan --range n=2 --range machines=2 --assume 'length = [2, 4]' \
             --exhaustive --format value --claim '{claim}' -- echo {stated}"
        );
        let established = certify(&folder, &line, exit);
        assert!(established.contains(phrase), "{established}");
    }
}

#[test]
fn a_built_in_checker_of_optimality_has_no_say_under_a_claim() {
    let folder = Folder::new();
    folder.write("in", "2 2\n##\n##\n");
    let line = "audit moreblack fast --input in --claim 'got = best'";
    assert!(certify(&folder, line, 0).contains("meets `got = best`"));
    let line = "audit moreblack fast --input in --claim 'got != best'";
    std::fs::remove_dir_all(folder.path().join("c")).unwrap();
    assert!(certify(&folder, line, 1).contains("`got != best` is false"));
}
