//! A counterexample, for a person and for a script.

use itertools::Itertools;
use serde_json::{Value, json};

use super::text::{block, harmless, table};
use crate::candidate::{FailingCall, Kind};
use crate::pipeline::Counterexample;

/// Grids larger than this are shown one after the other.
const MAX_SIDE: usize = 50;
const RULES_CHOICES: &str = "the rule's choices";

pub fn json(found: &Counterexample) -> Value {
    let mut object = json!({
        "kind": found.failure.kind, "smallest": found.smallest, "values": found.values,
        "input": found.input, "got": found.failure.got, "expected": found.expected, "reason": found.failure.reason,
    });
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
    text += &match (found.failure.kind, &found.expected) {
        (_, None) if call.is_some() => String::new(),
        (_, Some(right)) if call.is_some() && found.failure.got.is_empty() => {
            block("a right answer", right)
        }
        // A best answer need not meet the claim.
        (Kind::Claim, Some(best)) => {
            block("it answered", &found.failure.got) + &block("a best answer", best)
        }
        (_, expected) => answers(&found.failure.got, expected.as_deref()),
    };
    let heading = call.map_or(RULES_CHOICES, |_| "what it drew at random");
    text += &listed(heading, found.failure.choices.as_ref());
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
        &(call.text.clone() + &returned.collect::<String>()),
    )
}

/// Nothing for a candidate that has none.
pub fn choices(choices: Option<&Value>) -> String {
    listed(RULES_CHOICES, choices)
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
