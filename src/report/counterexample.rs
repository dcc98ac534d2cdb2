//! A counterexample, for a person and for a script.

use itertools::Itertools;
use serde_json::{Value, json};

use super::text::{block, harmless, table};
use crate::candidate::{FailingCall, Kind};
use crate::ir::Ratio;
use crate::pipeline::{Counterexample, Failure, WorstSeen};

/// Grids larger than this are shown one after the other.
const MAX_SIDE: usize = 50;
const CALL_WIDTH: usize = 110;
const RULES_CHOICES: &str = "the rule's choices";

pub fn json(found: &Counterexample) -> Value {
    let mut object = json!({
        "kind": found.failure.kind, "smallest": found.smallest, "values": found.values,
        "input": found.input, "got": found.failure.got, "expected": found.expected, "reason": found.failure.reason,
    });
    if let (None, Some(better)) = (&found.expected, &found.failure.better) {
        object["better"] = better.as_str().into();
    }
    if let Some(choices) = &found.failure.choices {
        object["choices"] = choices.clone();
    }
    if !found.failure.stderr.is_empty() {
        object["stderr"] = found.failure.stderr.as_str().into();
    }
    if let Some(call) = &found.failure.call {
        object["call"] = call.text.as_str().into();
        for (key, text) in [("returned", &call.returned), ("traceback", &call.traceback)] {
            if let Some(text) = text {
                object[key] = text.as_str().into();
            }
        }
    }
    if found.cases > 1 {
        object["cases"] = found.cases.into();
    }
    object
}

pub fn text(found: &Counterexample) -> String {
    let heading = match (found.smallest, found.cases) {
        (true, _) => "input (the smallest in range that fails)".to_owned(),
        (false, 1) => "input (not shown to be the smallest)".to_owned(),
        (false, cases) => format!("input ({cases} cases in one run)"),
    };
    let (mut text, call) = (block(&heading, &found.input), found.failure.call.as_ref());
    text.extend(call.map(|call| self::call(call, found.cases)));
    let Failure {
        kind, got, better, ..
    } = &found.failure;
    text += &match (found.expected.as_deref(), better) {
        // A best answer need not meet the claim.
        (Some(best), _) if *kind == Kind::Claim => {
            block("it answered", got) + &block("a best answer", best)
        }
        (None, Some(better)) => {
            block("it answered", got) + &block("a better answer (not shown to be the best)", better)
        }
        (None, _) if call.is_some() => String::new(),
        (Some(right), _) if call.is_some() && got.is_empty() => block("a right answer", right),
        (expected, _) => answers(got, expected),
    };
    text += &choices_of(&found.failure);
    text += &block(
        &format!("why it is wrong ({})", found.failure.kind.name()),
        &found.failure.reason,
    );
    let traceback = call.and_then(|call| call.traceback.as_ref());
    text.extend(traceback.map(|traceback| block("where", traceback)));
    if !found.failure.stderr.trim().is_empty() {
        let heading = call.map_or("its standard error", |_| "what it printed");
        text += &block(heading, &found.failure.stderr);
    }
    text
}

fn call(call: &FailingCall, cases: usize) -> String {
    let heading = match cases {
        1 => "the call",
        _ => "the calls, in one process",
    };
    let returned = call.returned.iter();
    let returned = returned.map(|value| format!("\n# returned {}", value.replace('\n', "\n# ")));
    block(
        heading,
        &(wrapped(&call.text) + &returned.collect::<String>()),
    )
}

pub fn worst_json(worst: &WorstSeen) -> Value {
    let Ratio { got, best } = worst.ratio;
    let mut object = json!({"ratio": worst.ratio.to_string()});
    if let Some(found) = &worst.example {
        object = json!({
            "ratio": object["ratio"], "got": got, "best": best, "values": found.values, "input": found.input,
            "choices": found.failure.choices, "came_back": found.failure.ratio.is_some(),
        });
    }
    object
}

pub fn worst_text(worst: &WorstSeen) -> String {
    let (Some(found), Ratio { got, best }) = (&worst.example, worst.ratio) else {
        return String::new();
    };
    let heading = format!("the worst input seen: it gets {got}, and the best is {best}");
    let answer = match found.failure.ratio {
        Some(_) => match &found.failure.call {
            Some(own) => call(own, 1),
            None => block("it answered", &found.failure.got),
        },
        None => format!("  {}\n", found.failure.reason),
    };
    let best = found
        .expected
        .iter()
        .map(|best| block("a best answer", best));
    let chosen = choices_of(&found.failure);
    format!(
        "\n{}{answer}{}{chosen}",
        block(&heading, &found.input),
        best.format("")
    )
}

/// Breaks long calls after their commas, so that none is cut short and they still can be pasted.
fn wrapped(calls: &str) -> String {
    let (mut text, mut width) = (String::new(), 0);
    for piece in calls.split_inclusive([' ', '\n']) {
        if width + piece.len() > CALL_WIDTH && text.ends_with(", ") {
            text.pop();
            text += "\n    ";
            width = 4;
        }
        text += piece;
        width = if piece.ends_with('\n') {
            0
        } else {
            width + piece.len()
        };
    }
    text
}

/// Nothing for a candidate that has none.
pub fn choices(choices: Option<&Value>) -> String {
    listed(RULES_CHOICES, choices)
}

fn choices_of(failure: &Failure) -> String {
    let heading = (failure.call.as_ref()).map_or(RULES_CHOICES, |_| "what it drew at random");
    listed(heading, failure.choices.as_ref())
}

fn listed(heading: &str, choices: Option<&Value>) -> String {
    let named = choices.and_then(Value::as_object).into_iter().flatten();
    match named
        .map(|(name, value)| format!("{name} = {value}"))
        .join("\n")
    {
        lines if lines.is_empty() => lines,
        lines => block(heading, &lines),
    }
}

/// What was printed and a right answer: side by side, with the differences marked, when they
/// are grids of one size.
pub fn answers(got: &str, expected: Option<&str>) -> String {
    let Some(expected) = expected else {
        return block("it answered", got) + "  no right answer was found in time to show\n";
    };
    let [left, right] = [got, expected].map(|text| {
        text.trim_end()
            .lines()
            .map(|line| harmless(line.trim_end()))
            .collect_vec()
    });
    let widths = || left.iter().chain(&right).map(|line| line.chars().count());
    let are_grids = left.len() == right.len()
        && left.len() <= MAX_SIDE
        && widths()
            .all_equal_value()
            .is_ok_and(|width| (1..=MAX_SIDE).contains(&width));
    if !are_grids || widths().sum::<usize>() <= 2 {
        return block("it answered", got) + &block("a right answer", expected);
    }
    let rows = left.iter().zip(&right).map(|(a, b)| {
        let marks = a
            .chars()
            .zip(b.chars())
            .map(|(a, b)| if a == b { '.' } else { '^' })
            .collect::<String>();
        [a, b, &marks].map(|cell| format!("  {cell}")).to_vec()
    });
    let heading = ["it answered", "a right answer", "^ differs"]
        .map(str::to_owned)
        .to_vec();
    table(&std::iter::once(heading).chain(rows).collect_vec())
        .lines()
        .map(|line| format!("  {line}\n"))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn grids_stand_side_by_side_with_their_differences_marked() {
        let expected = "  it answered  a right answer  ^ differs\n    bw           wb              ^^\n    w.           b.              ^.\n";
        assert_eq!(super::answers("bw\nw.\n", Some("wb\nb.\n")), expected);
    }

    #[test]
    fn a_program_cannot_drive_the_terminal() {
        assert!(!super::answers("\x1b[2Jyes", Some("no")).contains('\x1b'));
    }
}
