//! What `prove` found out about a rule.

use itertools::Itertools;
use serde_json::{Value, json};

use super::audit::scope;
use super::counterexample;
use super::text::{block, counted, harmless, number};
use crate::ir::Ratio;
use crate::pipeline::Verdict;
use crate::prove::{Finished, Proof, Route};
use crate::questions::Question;

/// How many shapes a line names before it abbreviates.
const MAX_NAMED: usize = 6;

fn verdict(proof: &Proof) -> &'static str {
    match proof.outcome.verdict {
        Verdict::Passed => "proved",
        Verdict::Failed => "failed",
        Verdict::Undecided => "undecided",
    }
}

fn noun(proof: &Proof) -> &'static str {
    if proof.about_function {
        "function"
    } else {
        "rule"
    }
}

fn route(route: Route) -> &'static str {
    match route {
        Route::Cases => "cases",
        Route::Sat => "sat",
        Route::Enumeration => "enumeration",
    }
}

/// How many valid instances the finished shapes hold, if all were counted.
fn checked(proof: &Proof) -> Option<u64> {
    proof.finished.iter().map(|shape| shape.valid).sum()
}

fn warnings(proof: &Proof) -> Vec<String> {
    // A typo in an assumption can empty most shapes, and the proof with them.
    let empty = proof.finished.iter().filter(|done| done.valid == Some(0));
    let names = empty.map(|done| done.shape.as_str()).collect_vec();
    let vacuity =
        (!names.is_empty()).then(|| format!("no instance is valid in {}", shapes(&names)));
    proof.outcome.scope.warnings().chain(vacuity).collect()
}

pub fn json(proof: &Proof) -> Value {
    let shape = |done: &Finished| {
        let mut object = json!({"shape": done.shape, "by": route(done.route), "valid": done.valid});
        if let Some(sorted) = done.sorted() {
            object["sorted"] = json!(sorted);
        }
        if let Some(why) = &done.refusal {
            object["no_formula"] = why.as_str().into();
        }
        object
    };
    let mut object = json!({
        "problem": proof.outcome.problem, "candidate": proof.outcome.candidate, "verdict": verdict(proof),
        "claim": if proof.about_ratio { "worst-ratio" } else { "correct" }, "about": noun(proof),
        "scope": proof.outcome.scope, "exhaustive": proof.outcome.verdict == Verdict::Passed,
        "failures": u8::from(proof.outcome.counterexample.is_some()),
        "shapes": proof.finished.iter().map(shape).collect_vec(),
        "warnings": warnings(proof),
    });
    if let Some(checked) = checked(proof).filter(|_| proof.outcome.verdict == Verdict::Passed) {
        object["checked"] = checked.into();
    }
    if let Some(limit) = &proof.outcome.limit {
        object["reason"] = limit.as_str().into();
    }
    if let Some(left) = &proof.unfinished {
        let texts =
            |questions: &[Question]| questions.iter().map(Question::to_string).collect_vec();
        object["unfinished"] = json!({
            "shape": left.shape, "refuted": texts(&left.refuted), "open": texts(&left.open),
            "enumerated": left.enumerated, "untried": left.untried,
        });
        if let Some(ceiling) = left.ceiling {
            object["no_worse_than"] = ceiling.to_string().into();
        }
    }
    if let Some(found) = &proof.outcome.counterexample {
        object["counterexample"] = counterexample::json(found);
    }
    if let Some(worst) = &proof.worst {
        let key = if proof.outcome.limit.is_some() {
            "worst_so_far"
        } else {
            "worst"
        };
        object[key] = json!({
            "got": worst.ratio.got, "best": worst.ratio.best, "ratio": worst.bound().to_string(),
            "values": worst.values, "input": worst.input, "choices": worst.choices,
            "reached": worst.approach.is_none(),
        });
        if worst.approach.is_some() {
            object[key]["step"] = worst.step.clone();
        }
    }
    object
}

fn shapes(names: &[&str]) -> String {
    match names {
        [""] => "the one shape".to_owned(),
        [first, .., last] if names.len() > MAX_NAMED => {
            format!(
                "{}, from {first} to {last}",
                counted(names.len() as u64, "shape")
            )
        }
        _ => names.join("; "),
    }
}

/// How far an undecided proof got, line by line.
fn progress(proof: &Proof) -> Vec<(&'static str, String)> {
    let Some(left) = &proof.unfinished else {
        return Vec::new();
    };
    let at = Some(format!("at {}: ", left.shape)).filter(|_| !left.shape.is_empty());
    let at = at.unwrap_or_default();
    let that = |questions: &[Question]| {
        let texts = questions
            .iter()
            .map(|question| format!("that {question}").replace("rule", noun(proof)));
        (!questions.is_empty()).then(|| format!("{at}{}", texts.format("; ")))
    };
    let enumerated = (left.enumerated > 0.0).then(|| {
        format!(
            "{at}{:.2}% of the instances",
            (1e4 * left.enumerated).floor() / 100.0
        )
    });
    let bounds = proof.worst.as_ref().map(|worst| match left.ceiling {
        Some(ceiling) => format!("the worst ratio is between {} and {ceiling}", worst.bound()),
        None => format!("the worst ratio is {} or worse", worst.bound()),
    });
    let untried = (left.untried > 0).then(|| counted(left.untried as u64, "more shape"));
    let lines = [
        ("refuted", that(&left.refuted)),
        ("open", that(&left.open)),
        ("tried", enumerated),
        ("not begun", untried),
        ("bounds", bounds),
    ];
    (lines
        .into_iter()
        .filter_map(|(label, text)| Some((label, text?))))
    .collect()
}

pub fn text(proof: &Proof) -> String {
    let heading = match (
        proof.outcome.verdict,
        &proof.outcome.counterexample,
        &proof.worst,
    ) {
        (_, Some(found), _) => format!("FAILED ({})", found.failure.kind.name()),
        (Verdict::Passed, _, Some(worst)) => match &worst.approach {
            None => format!("has the worst ratio {}, proved", worst.ratio),
            Some(ray) => format!(
                "approaches the ratio {} and never reaches it, proved",
                ray.limit
            ),
        },
        _ => verdict(proof).to_owned(),
    };
    let noun = noun(proof);
    let mut text = harmless(&format!(
        "{}: {noun} {} {heading}\n",
        proof.outcome.problem, proof.outcome.candidate
    ));
    let mut line =
        |label: &str, value: &str| text += &format!("  {label:<10} {}\n", harmless(value));
    proof
        .outcome
        .limit
        .iter()
        .for_each(|limit| line("because", limit));
    line("scope", &scope(&proof.outcome.scope));
    for by in [Route::Cases, Route::Sat, Route::Enumeration] {
        let done = proof.finished.iter().filter(|done| done.route == by);
        let names = done.map(|done| done.shape.as_str()).collect_vec();
        if !names.is_empty() {
            line("finished", &format!("by {}: {}", route(by), shapes(&names)));
        }
    }
    let refusals = proof
        .finished
        .iter()
        .filter_map(|done| done.refusal.as_ref());
    refusals.unique().for_each(|why| line("no formula", why));
    let orders = proof.finished.iter().filter_map(Finished::sorted);
    for by in orders.map(|sorted| &sorted.by).unique() {
        let is_by = |done: &&Finished| done.sorted().is_some_and(|own| own.by == *by);
        let names = proof
            .finished
            .iter()
            .filter(is_by)
            .map(|done| done.shape.as_str());
        let names = shapes(&names.collect_vec());
        line(
            "sorted",
            &format!(
                "by {by}, since the order of the items is shown to make no difference: {names}"
            ),
        );
    }
    for (label, text) in progress(proof) {
        line(label, &text);
    }
    if proof.outcome.verdict == Verdict::Passed {
        let all = checked(proof).map_or("every valid instance".to_owned(), |count| {
            format!("all valid instances ({})", number(count))
        });
        line(
            "covered",
            &format!("{all}, for every choice that the {noun} leaves free"),
        );
        let is_enumerated = |done: &Finished| done.route == Route::Enumeration;
        line(
            "note",
            match proof.about_function {
                false => "this is a proof about the rule; `audit` tests a program",
                true if proof.finished.iter().all(is_enumerated) => {
                    "CPython ran it on each instance"
                }
                true => "the translation from Python is trusted; it agreed with CPython on samples",
            },
        );
    }
    warnings(proof)
        .iter()
        .for_each(|note| line("warning", note));
    if let Some(found) = &proof.outcome.counterexample {
        text += &format!("\n{}", counterexample::text(found));
    }
    if let Some(worst) = &proof.worst {
        let (ratio, which) = (
            worst.ratio,
            if proof.outcome.limit.is_some() {
                "so far"
            } else {
                "in range"
            },
        );
        let which = match worst.approach {
            Some(_) => "an input on the way".to_owned(),
            None => format!("the worst input {which}"),
        };
        let heading = format!(
            "{which}: the {noun} gets {}, the best is {}, a ratio of {ratio}",
            ratio.got, ratio.best
        );
        text += &format!(
            "\n{}{}",
            block(&heading, &worst.input),
            counterexample::choices(Some(&worst.choices))
        );
        if let (Some(ray), Some(steps)) = (&worst.approach, worst.step.as_object()) {
            let steps = steps
                .iter()
                .map(|(name, step)| format!("{name} += {step}"))
                .join("\n");
            let Ratio { got, best } = ray.limit;
            text += &block(
                &format!(
                    "each such step adds {got} to what the {noun} gets, and {best} to another answer"
                ),
                &steps,
            );
        }
    }
    text
}
