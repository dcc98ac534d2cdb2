//! Finds what may follow each step, as for a predictive parser. That tells what ends a list of
//! unstated length, and whether a value would run into the next.

use super::literal::{Ending, Literal};
use super::slot::runs_on;
use super::step::{Step, Stop, ends_line};
use crate::lang::Declaration;
use crate::problem::cursor::{Fault, Scan};

#[derive(Clone)]
enum Follower {
    /// With whether it ends the whole text.
    Text(Literal, bool),
    Value,
    End,
    NextCase,
}

pub fn annotate(steps: &mut [Step], repeats: bool, declarations: &[Declaration]) -> Scan<()> {
    let last = if repeats {
        Follower::NextCase
    } else {
        Follower::End
    };
    within(steps, &[last], declarations)
}

/// What may come first in these steps, and after them if they print nothing.
fn first(steps: &[Step], after: &[Follower]) -> Vec<Follower> {
    let mut found = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        match step {
            Step::Literal(literal) if literal.text.is_empty() => {}
            Step::Literal(literal) => {
                let ends_text = index + 1 == steps.len() && matches!(after, [Follower::End]);
                found.push(Follower::Text(literal.clone(), ends_text));
                return found;
            }
            Step::Repeat(repeat) => found.extend(first(&repeat.body, &[])),
            Step::Choice(choice) => {
                let bodies = choice.branches.iter().map(|branch| &branch.body);
                found.extend(bodies.clone().flat_map(|body| first(body, &[])));
                if bodies.into_iter().all(|body| {
                    first(body, &[Follower::End])
                        .iter()
                        .all(|one| !matches!(one, Follower::End))
                }) {
                    return found;
                }
            }
            _ => {
                found.push(Follower::Value);
                return found;
            }
        }
    }
    found.extend_from_slice(after);
    found
}

fn within(steps: &mut [Step], after: &[Follower], declarations: &[Declaration]) -> Scan<()> {
    for index in 0..steps.len() {
        let (step, later) = steps[index..]
            .split_first_mut()
            .expect("the index is in range");
        let followers = first(later, after);
        let refuse_if = |at, runs_into: &dyn Fn(&str) -> bool| {
            let runs_on = followers.iter().any(|follower| match follower {
                Follower::Text(literal, _) => runs_into(&literal.text),
                Follower::Value | Follower::NextCase => runs_into(""),
                Follower::End => false,
            });
            let advice = "this value would run into what follows it; put a space between them";
            if runs_on {
                Err(Fault::new(at, advice))
            } else {
                Ok(())
            }
        };
        match step {
            Step::Literal(_) => {}
            Step::Slot(slot) => {
                refuse_if(slot.at, &|text| runs_on(&slot.kind, text, declarations))?;
                let ending = |follower: &Follower| match follower {
                    Follower::Text(literal, ends_text) => literal.ending(*ends_text),
                    _ => Ending::Nothing,
                };
                let weaker = |a: Ending, b: Ending| match (a, b) {
                    _ if a == b => a,
                    (Ending::Nothing | Ending::Mark(_), _)
                    | (_, Ending::Nothing | Ending::Mark(_)) => Ending::Nothing,
                    _ => Ending::Line,
                };
                slot.ending = followers
                    .iter()
                    .map(ending)
                    .reduce(weaker)
                    .unwrap_or(Ending::Nothing);
            }
            Step::Token(token) => refuse_if(token.at, &|text| {
                text.chars()
                    .next()
                    .is_none_or(|c| token.spelling.runs_into(c))
            })?,
            Step::Members(members) => {
                refuse_if(members.at, &|text| {
                    text.chars()
                        .next()
                        .is_none_or(|c| members.spelling.runs_into(c))
                })?;
                members.stop = stop_on_line(&followers);
            }
            Step::Repeat(repeat) => {
                repeat.stop = match () {
                    _ if repeat.is_word() => Some(Stop::default()),
                    _ if repeat.spans_lines() => {
                        stop_after_lines(&followers, ends_line(&repeat.body))
                    }
                    _ => stop_on_line(&followers),
                };
                let again = match repeat.between.text.is_empty() {
                    true if repeat.is_word() => Vec::new(),
                    true => first(&repeat.body, &[]),
                    false => vec![Follower::Text(repeat.between.clone(), false)],
                };
                within(&mut repeat.body, &[again, followers].concat(), declarations)?;
            }
            Step::Choice(choice) => {
                for branch in &mut choice.branches {
                    within(&mut branch.body, &followers, declarations)?;
                }
            }
        }
    }
    Ok(())
}

fn stop_on_line(followers: &[Follower]) -> Option<Stop> {
    let mut stop = Stop::default();
    for follower in followers {
        match follower {
            Follower::Text(literal, _)
                if literal.text.trim_start_matches(' ').starts_with('\n') =>
            {
                stop.at_line_end = true
            }
            Follower::Text(literal, _) => stop.texts.push(literal.first_words()?),
            Follower::End => {}
            Follower::Value | Follower::NextCase => return None,
        }
    }
    Some(stop)
}

/// `has_own_break` says that the last round ends its own line.
fn stop_after_lines(followers: &[Follower], has_own_break: bool) -> Option<Stop> {
    let mut stop = Stop::default();
    for follower in followers {
        match follower {
            Follower::Text(literal, true) if literal.text.trim().is_empty() => {}
            Follower::Text(literal, _) => {
                let rest = literal
                    .text
                    .strip_prefix('\n')
                    .filter(|_| !has_own_break)
                    .unwrap_or(&literal.text);
                match rest.starts_with('\n') {
                    true => stop.at_blank_line = true,
                    false => stop.texts.push(Literal::new(rest).first_words()?),
                }
            }
            Follower::End => {}
            Follower::Value | Follower::NextCase => return None,
        }
    }
    Some(stop)
}
