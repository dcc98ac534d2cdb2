//! What `verify` established, and what is still trusted.

use serde_json::{Value, json};

use super::audit::scope;
use super::text::{block, counted, harmless};
use crate::verify::Findings;

fn verdict(findings: &Findings) -> &'static str {
    match (&findings.rejection, &findings.not_certified[..]) {
        (Some(_), _) => "failed",
        (None, []) => "verified",
        (None, _) => "undecided",
    }
}

fn warnings(findings: &Findings) -> impl Iterator<Item = String> {
    findings.scope.iter().flat_map(|scope| scope.warnings())
}

pub fn json(findings: &Findings) -> Value {
    let mut object = json!({
        "problem": findings.problem, "verdict": verdict(findings), "scope": findings.scope,
        "warnings": warnings(findings).collect::<Vec<_>>(),
        "established": findings.established, "not_certified": findings.not_certified,
        "trusted": findings.trusted, "refutations": findings.refutations,
        "linear_proofs": findings.linear_proofs, "case_splits": findings.case_splits,
    });
    if let Some(reason) = &findings.rejection {
        object["reason"] = reason.as_str().into();
    }
    object
}

pub fn text(findings: &Findings) -> String {
    let name = match findings.problem.as_str() {
        "" => String::new(),
        name => harmless(name) + ": ",
    };
    if let Some(reason) = &findings.rejection {
        return format!(
            "{name}the certificate is REJECTED\n{}",
            block("because", reason)
        );
    }
    let mut text = match findings.not_certified[..] {
        [] => format!("{name}verified\n"),
        _ => format!("{name}undecided: part of the claim is not certified\n"),
    };
    let checked = [
        (findings.refutations, "refutation"),
        (findings.linear_proofs, "linear proof"),
        (findings.case_splits, "case split"),
    ];
    let checked = checked.into_iter().filter(|kind| kind.0 > 0);
    let checked = checked.map(|(count, kind)| counted(count, kind) + ", step by step");
    for (heading, lines) in [
        (
            "scope",
            &(findings.scope.iter().map(scope).chain(warnings(findings))).collect::<Vec<_>>(),
        ),
        ("established", &findings.established),
        ("not certified", &findings.not_certified),
        ("checked", &Vec::from_iter(checked)),
        ("still trusted", &findings.trusted),
    ] {
        if !lines.is_empty() {
            text += &format!("  {heading}\n");
            text.extend(lines.iter().map(|line| format!("    {}\n", harmless(line))));
        }
    }
    text
}
