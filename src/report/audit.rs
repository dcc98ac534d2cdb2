//! What an audit found, and exactly what it covered.

use std::time::Duration;

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::counterexample;
use super::text::{counted, harmless, number, table};
use crate::pipeline::{Outcome, Reached, Verdict};
use crate::space::Statement;

/// A run is close to vacuous when fewer than one instance in this many has an answer.
const VACUOUS: u64 = 100;
const LONGEST_SHAPE: usize = 60;

/// Where a counterexample was saved, and the command that tries it again.
pub struct Replay {
    pub file: String,
    pub command: String,
}

pub fn json(outcome: &Outcome, replay: Option<&Replay>) -> Value {
    let (tally, covered) = (&outcome.tally, &outcome.covered);
    let decided_by: Map<_, _> = tally
        .deciders()
        .map(|(name, count)| (name.to_owned(), count.into()))
        .collect();
    let mut object = json!({
        "problem": outcome.problem, "candidate": outcome.candidate, "verdict": outcome.verdict,
        "scope": outcome.scope, "exhaustive": outcome.exhaustive, "packed": outcome.packed,
        "checked": tally.checked, "solvable": tally.solvable, "failures": tally.failures, "kinds": tally.kinds,
        "undecided": tally.gaps.undecided, "solvability_unknown": tally.solvability_unknown,
        "decided_by": decided_by, "properties": outcome.properties,
        "cross_check": outcome.cross_check, "seed": outcome.seed, "warnings": warnings(outcome),
    });
    if outcome.verdict != Verdict::Failed && covered.by_weight + covered.random > 0 {
        object["covered"] = json!({"by_weight": covered.by_weight, "below_weight": covered.below_weight.map(|weight| weight as u64), "corners": covered.extreme, "skipped": tally.gaps.skipped, "random": covered.random});
    }
    if let Some(largest) = &outcome.largest {
        object["largest"] = json!(largest);
    }
    if let Some((time, input)) = slowest(outcome) {
        let (seconds, limit) = (time.as_secs_f64(), outcome.timeout.as_secs_f64());
        object["slowest"] = json!({"seconds": seconds, "limit": limit, "input": input});
    }
    if outcome.is_reference {
        object["reference"] = true.into();
    }
    if let (None, Some(replay)) = (&outcome.counterexample, replay) {
        object["disputed"] = replay.file.as_str().into();
    }
    if let Some(given) = &outcome.given {
        object["given"] = counterexample::json(given);
    }
    if let Some(worst) = &outcome.worst {
        object["worst_seen"] = counterexample::worst_json(worst);
    }
    if let Some(limit) = &outcome.limit {
        object["reason"] = limit.as_str().into();
    }
    if let Some(found) = &outcome.counterexample {
        object["counterexample"] = counterexample::json(found);
        if let Some(replay) = replay {
            object["counterexample"]["file"] = replay.file.as_str().into();
            object["counterexample"]["replay"] = replay.command.as_str().into();
        }
    }
    object
}

pub fn scope(scope: &Statement) -> String {
    let ranges = scope
        .range
        .iter()
        .map(|(name, range)| format!("{name} = {range}"));
    let text = ranges
        .chain(
            scope
                .assume
                .iter()
                .map(|condition| format!("assuming {condition}")),
        )
        .join(", ");
    let text = match text.is_empty() {
        true => "the declared domains".to_owned(),
        false => text,
    };
    match &scope.claim {
        Some(claim) => format!("{text}; claiming {claim}"),
        None => text,
    }
}

fn verdict(outcome: &Outcome) -> String {
    match (&outcome.counterexample, outcome.verdict) {
        (Some(found), _) if outcome.is_reference => {
            format!("FAILED as the reference ({})", found.failure.kind.name())
        }
        (Some(found), _) => format!("FAILED ({})", found.failure.kind.name()),
        (None, Verdict::Passed) => match &outcome.worst {
            Some(worst) => format!("worst seen {}", worst.ratio),
            None => "passed".to_owned(),
        },
        (None, _) => "undecided".to_owned(),
    }
}

/// A pass on a part of the scope says how far it reached.
fn heading(outcome: &Outcome) -> String {
    if let (Some(worst), Verdict::Passed) = (&outcome.worst, outcome.verdict) {
        let instances = counted(outcome.tally.checked, "instance");
        return format!("worst ratio seen: {}, among {instances}", worst.ratio);
    }
    if outcome.verdict != Verdict::Passed || outcome.exhaustive {
        return verdict(outcome);
    }
    let sizes = outcome.largest.iter().flat_map(|largest| &largest.sizes);
    let mut sizes = sizes.map(|(name, value, top)| format!("{name} = {value} of {top}"));
    let reach = match sizes.join(", ") {
        none if none.is_empty() => none,
        sizes => format!(", up to {sizes}"),
    };
    format!(
        "passed on {}{reach}",
        counted(outcome.tally.checked, "instance")
    )
}

/// Of a default audit that ran a program on the extremes.
fn slowest(outcome: &Outcome) -> Option<&(Duration, String)> {
    let is_shown = outcome.verdict != Verdict::Failed && outcome.covered.ran_extremes;
    outcome.tally.finds.slowest.as_ref().filter(|_| is_shown)
}

fn coverage(outcome: &Outcome) -> String {
    let covered = &outcome.covered;
    if outcome.exhaustive || covered.given {
        return if covered.given {
            "the instances given"
        } else {
            "every instance"
        }
        .to_owned();
    }
    let lightest = covered.below_weight.map(|weight| {
        format!(
            "the {} lightest (all below weight {weight})",
            number(covered.by_weight)
        )
    });
    let lightest = lightest.or_else(|| {
        (covered.by_weight > 0).then(|| format!("{} light", number(covered.by_weight)))
    });
    let random = (covered.random > 0)
        .then(|| format!("{} random (seed {})", number(covered.random), outcome.seed));
    let corners = Some(covered.extreme).filter(|&count| count > 0);
    let corners = corners.map(|count| format!("{} extreme", number(count)));
    let light = lightest.into_iter().chain(corners).join(", ");
    let parts = std::iter::once(light).chain(random);
    let text = parts.filter(|part| !part.is_empty()).join(" and ");
    if text.is_empty() || outcome.verdict == Verdict::Failed {
        "a part".to_owned()
    } else {
        text
    }
}

fn size(size: &Reached) -> String {
    let cells = counted(size.cells as u64, "value");
    match size.shape.len() {
        1..=LONGEST_SHAPE => format!("{cells} ({})", size.shape),
        _ => cells,
    }
}

fn deciders(outcome: &Outcome) -> String {
    let share = |count: u64| {
        if count == outcome.tally.checked {
            "all".to_owned()
        } else {
            number(count)
        }
    };
    outcome
        .tally
        .deciders()
        .map(|(name, count)| format!("{name} {}", share(count)))
        .join(", ")
}

fn warnings(outcome: &Outcome) -> Vec<String> {
    let tally = &outcome.tally;
    let mut warnings = Vec::new();
    if tally.solvability_unknown > 0 {
        warnings.push(format!(
            "the count of solvable instances leaves out {} that no engine settled in time",
            counted(tally.solvability_unknown, "failing instance")
        ));
    }
    if outcome.verdict == Verdict::Failed {
        warnings.extend(
            outcome
                .undercount
                .iter()
                .map(|why| format!("there may be more failures than were counted: {why}")),
        );
        return warnings;
    }
    warnings.extend(outcome.scope.warnings());
    if outcome.is_thin {
        warnings.push(format!(
            "thin evidence: the time allowed only {}; raise --time or narrow --range",
            counted(outcome.covered.random, "random instance")
        ));
    }
    let falls_short = |largest: &&Reached| largest.sizes.iter().any(|size| size.2 / 2 > size.1);
    let short = outcome.largest.as_ref().filter(falls_short);
    let short = short.map(|largest| format!("no answer was judged beyond {}", size(largest)));
    let shortfalls = short.iter().chain(&outcome.obstacles).join("; ");
    if !shortfalls.is_empty() {
        let has_sizes = (outcome.largest.iter()).any(|largest| !largest.sizes.is_empty());
        warnings.push(match has_sizes && short.is_none() {
            true => format!("on random instances, {shortfalls}"),
            false => format!("the range goes further than this audit reached: {shortfalls}"),
        });
    }
    warnings.extend(outcome.notes.iter().cloned());
    if outcome.worst.is_some() && !outcome.exhaustive && !outcome.covered.given {
        warnings.push("this is a search, not a proof: other instances may be worse".into());
    }
    if tally.checked > 0 && tally.solvable * VACUOUS < tally.checked {
        warnings.push(format!(
            "close to vacuous: only {} of {} have an answer",
            number(tally.solvable),
            counted(tally.checked, "instance")
        ));
    }
    if let (Some(limit), Verdict::Passed) = (&tally.gaps.limit, outcome.verdict) {
        warnings.push(format!(
            "{} could not be judged, and so not counted: {limit}",
            counted(tally.gaps.undecided, "more instance")
        ));
    }
    if tally.gaps.sampled > 0 {
        warnings.push(format!(
            "on {} only a sample of its choices was tried",
            counted(tally.gaps.sampled, "instance")
        ));
    }
    if outcome.packed {
        warnings.push(format!(
            "only the {} lightest also ran alone; the others passed in runs of many cases",
            number(outcome.covered.alone)
        ));
    }
    warnings
}

pub fn text(outcome: &Outcome, replay: Option<&Replay>) -> String {
    let tally = &outcome.tally;
    let mut text = harmless(&format!(
        "{}: {} {}\n",
        outcome.problem,
        outcome.candidate,
        heading(outcome)
    ));
    let mut line =
        |label: &str, value: String| text += &format!("  {label:<10} {}\n", harmless(&value));
    outcome
        .limit
        .iter()
        .for_each(|limit| line("because", limit.clone()));
    if !outcome.covered.given {
        line("scope", scope(&outcome.scope));
    } else if let Some(claim) = &outcome.scope.claim {
        line("claim", claim.clone());
    }
    if outcome.verdict != Verdict::Failed || outcome.exhaustive {
        line("covered", coverage(outcome));
    }
    if let Some(largest) = &outcome.largest {
        line("largest", size(largest));
    }
    if let Some((time, input)) = slowest(outcome) {
        let limit = humantime::format_duration(outcome.timeout);
        let input = Some(format!(", on {input}")).filter(|_| !input.is_empty());
        let time = time.as_secs_f64();
        line(
            "slowest",
            format!("{time:.2}s of {limit}{:.120}", input.unwrap_or_default()),
        );
    }
    if let Some(given) = &outcome.given {
        let bytes = counted(given.input.len() as u64, "byte");
        line(
            "shrunk",
            format!(
                "from your input of {bytes}, on which {}",
                given.failure.reason
            ),
        );
    }
    let share = 100.0 * tally.solvable as f64 / tally.checked.max(1) as f64;
    let solvable = match outcome.has_only_inputs {
        true => String::new(),
        false => format!(", {} solvable ({share:.1}%)", number(tally.solvable)),
    };
    line("checked", counted(tally.checked, "instance") + &solvable);
    if tally.failures > 1 {
        line(
            "failures",
            format!(
                "{} ({})",
                number(tally.failures),
                tally
                    .kinds
                    .iter()
                    .map(|(kind, count)| format!("{} {}", kind.name(), number(count)))
                    .join(", ")
            ),
        );
    }
    if outcome.verdict == Verdict::Passed {
        line(
            if outcome.is_certified {
                "certified"
            } else {
                "judged"
            },
            [outcome.properties.join(", "), deciders(outcome)]
                .iter()
                .filter(|part| !part.is_empty())
                .join("; by "),
        );
    }
    warnings(outcome)
        .into_iter()
        .for_each(|warning| line("note", warning));
    if let Some(found) = &outcome.counterexample {
        text += &format!("\n{}", counterexample::text(found));
    }
    text.extend(outcome.worst.as_ref().map(counterexample::worst_text));
    if let Some(replay) = replay {
        text += &format!(
            "  saved as {}; to try it again:\n    {}\n",
            harmless(&replay.file),
            harmless(&replay.command)
        );
    }
    text
}

/// A row for each outcome, and their notes.
pub fn summary(outcomes: &[&Outcome]) -> String {
    let heading = [
        "problem",
        "candidate",
        "verdict",
        "instances",
        "solvable",
        "failures",
        "judged",
        "by",
        "covered",
    ];
    let row = |outcome: &&Outcome| {
        let (tally, passed) = (&outcome.tally, outcome.verdict == Verdict::Passed);
        let judged = match outcome.properties.join(", ") {
            _ if !passed => "-".to_owned(),
            properties if outcome.is_certified => format!("{properties} (certified)"),
            properties => properties,
        };
        let counts = [tally.checked, tally.solvable, tally.failures].map(number);
        let names = [
            outcome.problem.clone(),
            outcome.candidate.clone(),
            verdict(outcome),
        ];
        names
            .into_iter()
            .chain(counts)
            .chain([
                judged,
                deciders(outcome),
                format!("{} of {}", coverage(outcome), scope(&outcome.scope)),
            ])
            .collect()
    };
    let rows = std::iter::once(heading.map(str::to_owned).to_vec())
        .chain(outcomes.iter().map(row))
        .collect_vec();
    let notes = outcomes.iter().flat_map(|outcome| {
        let notes = outcome.limit.clone().into_iter().chain(warnings(outcome));
        notes.map(|note| {
            harmless(&format!(
                "note: {} {}: {note}\n",
                outcome.problem, outcome.candidate
            ))
        })
    });
    table(&rows) + &notes.collect::<String>()
}

/// One outcome in full; several as a table, after the counterexamples.
pub fn all(results: &[(Outcome, Option<Replay>)]) -> String {
    let in_full = results.iter().filter(|result| {
        results.len() == 1
            || result.0.counterexample.is_some()
            || result.0.worst.is_some()
            || result.1.is_some()
    });
    let summary =
        (results.len() > 1).then(|| summary(&results.iter().map(|result| &result.0).collect_vec()));
    in_full
        .map(|(outcome, replay)| text(outcome, replay.as_ref()))
        .chain(summary)
        .join("\n")
}
