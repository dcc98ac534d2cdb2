//! The steps of a proof by cases, their text, and the checker.
//!
//! A proof lists its tree from the root, each split followed by the proofs of all its cases. The
//! checker works out the cases and the rows itself, so a step can only say which to use.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use num_bigint::{BigInt, Sign};

use super::case::{Branch, Case, Split};
use super::formula::Formula;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::linear::Row;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// The cases follow in a circle, from the one with this number.
    Split(Split, usize),
    /// The goal is plainly false.
    False,
    /// These multiples of these rows add up to `0 <= a negative number`.
    Sum(Vec<(usize, BigInt)>),
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (split, first) = match self {
            Self::Split(split, first) => (split, *first),
            Self::False => return f.write_str("false"),
            Self::Sum(terms) => {
                f.write_str("sum")?;
                return (terms.iter()).try_for_each(|(row, times)| write!(f, " {times}*r{row}"));
            }
        };
        match split {
            Split::Compare(row) => {
                f.write_str("compare")?;
                for (column, weight) in &row.terms {
                    write!(f, " {weight}*x{column}")?;
                }
                write!(f, " <= {}", row.bound)
            }
            Split::Extreme(node) => write!(f, "extreme {node}"),
            Split::Choose(node) => write!(f, "choose {node}"),
            Split::Test(node, value) => write!(f, "test {node} = {value}"),
            Split::Either(node) => write!(f, "either {node}"),
        }?;
        match first {
            0 => Ok(()),
            _ => write!(f, " from {first}"),
        }
    }
}

fn terms<T: FromStr>(words: &[&str], times: &str) -> Option<Vec<(usize, T)>> {
    let term = |word: &&str| {
        let (weight, index) = word.split_once(times)?;
        Some((index.parse().ok()?, weight.parse().ok()?))
    };
    words.iter().map(term).collect()
}

impl Step {
    fn parse(line: &str) -> Option<Self> {
        let words = line.split_ascii_whitespace().collect_vec();
        let (words, first) = match &words[..] {
            ["false"] => return Some(Self::False),
            ["sum", words @ ..] => return terms(words, "*r").map(Self::Sum),
            [words @ .., "from", first] => (words, first.parse().ok()?),
            words => (words, 0),
        };
        let split = match words {
            ["compare", words @ .., "<=", bound] => {
                Split::Compare(Row::new(terms(words, "*x")?, bound.parse().ok()?)?)
            }
            ["extreme", node] => Split::Extreme(node.parse().ok()?),
            ["choose", node] => Split::Choose(node.parse().ok()?),
            ["test", node, "=", value] => Split::Test(node.parse().ok()?, value.parse().ok()?),
            ["either", node] => Split::Either(node.parse().ok()?),
            _ => return None,
        };
        Some(Self::Split(split, first))
    }
}

/// Accepts the lines of the file `name` only if they show that the formula has no solution.
pub fn check(
    formula: &Formula,
    name: &str,
    lines: &mut dyn Iterator<Item = Result<String>>,
    budget: Budget,
) -> Result<()> {
    let mut case = Case::new(formula);
    // For each split above the current case, the cases that are still due, the next one last.
    let mut due: Vec<Vec<Branch>> = Vec::new();
    for number in 1u64.. {
        if number % 256 == 0 {
            budget.check()?;
        }
        let fault = |why: &str| Error::input(format!("{name}:{number}: {why}"));
        let line = lines.next().transpose()?;
        let line = line.ok_or_else(|| fault("a case is missing: the proof ends inside a split"))?;
        match Step::parse(&line).ok_or_else(|| fault("this is no step of a case split"))? {
            Step::False if case.is_false() => {}
            Step::False => return Err(fault("the goal is not plainly false in this case")),
            Step::Sum(_) | Step::Split(..) if case.is_false() => {
                return Err(fault(
                    "the step does not fit this case, where the goal is false",
                ));
            }
            Step::Sum(terms) => {
                check_sum(case.rows(), formula.columns.len(), &terms).map_err(fault)?
            }
            Step::Split(split, first) => {
                let mut branches = case.branches(&split).map_err(fault)?;
                if first >= branches.len() {
                    return Err(fault("the split has no such case"));
                }
                branches.rotate_left(first);
                case.enter(&branches[0]);
                due.push(branches.drain(1..).rev().collect());
                continue;
            }
        }
        loop {
            let Some(branches) = due.last_mut() else {
                return match lines.next() {
                    Some(_) => Err(fault("the proof goes on after its last case")),
                    None => Ok(()),
                };
            };
            case.leave();
            match branches.pop() {
                Some(branch) => break case.enter(&branch),
                None => drop(due.pop()),
            }
        }
    }
    unreachable!("no file has that many lines")
}

fn check_sum(rows: &[Row], columns: usize, terms: &[(usize, BigInt)]) -> Result<(), &'static str> {
    let (mut weights, mut bound) = (vec![BigInt::ZERO; columns], BigInt::ZERO);
    for (row, times) in terms {
        let row = rows.get(*row).ok_or("this case has no such row")?;
        if times.sign() != Sign::Plus {
            return Err("a multiplier is not positive");
        }
        for &(column, weight) in &row.terms {
            weights[column] += times * weight;
        }
        bound += times * row.bound;
    }
    match weights.iter().all(|weight| weight.sign() == Sign::NoSign) {
        true if bound.sign() == Sign::Minus => Ok(()),
        true => Err("the multipliers give no contradiction"),
        false => Err("the multipliers do not cancel the columns"),
    }
}
