//! A proof as lines of text, and its replay through the checker.
//!
//! The text is untrusted: each step is checked for its form here, and for its sense by the checker.
//! docs/certificates.md describes the format.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use super::checker::{Checker, Effect};
use super::system::Row;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Assume that the key's next element is below this.
    Below(i128),
    /// Assume this row.
    Split(Row),
    /// Go on to the other side of the split at this depth, where its sum is at least `least`.
    Else { depth: usize, least: i128 },
    /// Take the bounds that follow from this sum of facts.
    Tighten(Vec<(usize, i64)>),
    /// This sum of facts cannot hold within the bounds.
    Refute(Vec<(usize, i64)>),
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut terms = |word: &str, letter: char, terms: &[(usize, i64)]| {
            f.write_str(word)?;
            let mut terms = terms.iter();
            terms.try_for_each(|(index, factor)| write!(f, " {factor}*{letter}{index}"))
        };
        match self {
            Self::Below(value) => write!(f, "below {value}"),
            Self::Split(row) => {
                terms("split", 'x', &row.terms)?;
                write!(f, " <= {}", row.bound)
            }
            Self::Else { depth, least } => write!(f, "else {depth} >= {least}"),
            Self::Tighten(multipliers) => terms("tighten", 'r', multipliers),
            Self::Refute(multipliers) => terms("refute", 'r', multipliers),
        }
    }
}

impl FromStr for Step {
    type Err = &'static str;

    fn from_str(line: &str) -> Result<Self, Self::Err> {
        fn terms<T: FromStr>(words: &[&str], sign: &str) -> Option<Vec<(usize, T)>> {
            let term = |word: &&str| {
                let (factor, index) = word.split_once(sign)?;
                Some((index.parse().ok()?, factor.parse().ok()?))
            };
            words.iter().map(term).collect()
        }
        let read = || {
            Some(match line.split_ascii_whitespace().collect_vec()[..] {
                ["below", value] => Self::Below(value.parse().ok()?),
                ["split", ref sum @ .., "<=", bound] => {
                    Self::Split(Row::new(terms(sum, "*x")?, bound.parse().ok()?)?)
                }
                ["else", depth, ">=", least] => Self::Else {
                    depth: depth.parse().ok()?,
                    least: least.parse().ok()?,
                },
                ["tighten", ref sum @ ..] => Self::Tighten(terms(sum, "*r")?),
                ["refute", ref sum @ ..] => Self::Refute(terms(sum, "*r")?),
                _ => return None,
            })
        };
        read().ok_or("the line is cut short or is not a proof step")
    }
}

/// Takes one step, or says why it does not follow.
pub fn replay(checker: &mut Checker, step: &Step) -> Result<(), String> {
    let awaited = checker
        .other_side()
        .map(|row| (checker.depth() + 1, -row.bound));
    match (step, awaited) {
        (&Step::Else { depth, least }, Some(due)) if depth == due.0 => {
            if least != due.1 {
                return Err(format!(
                    "the two sides of a split do not meet: the other side starts at {}, not {least}",
                    due.1
                ));
            }
            checker.take_other_side();
        }
        (_, Some((depth, _))) => {
            return Err(format!(
                "a branch is missing: the split at depth {depth} has only its first side"
            ));
        }
        (Step::Else { depth, .. }, None) => {
            return Err(format!(
                "a branch is missing: nothing refutes the first side of the split at depth {depth}"
            ));
        }
        (&Step::Below(value), None) => checker
            .below(value)
            .ok_or("this bound is inside a branch, or on no element of the key")?,
        (Step::Split(row), None) => {
            let columns = row.terms.iter().map(|term| term.0);
            if columns.clone().max() >= Some(checker.bounds().len())
                || !columns.clone().all_unique()
            {
                return Err("the split names a column twice, or one that does not exist".into());
            }
            checker.split(row.clone());
        }
        (Step::Tighten(multipliers) | Step::Refute(multipliers), None) => {
            for &(fact, factor) in multipliers {
                if fact >= checker.fact_count() {
                    return Err(format!("there is no row r{fact} at this point"));
                } else if factor <= 0 {
                    return Err(format!("the multiplier of r{fact} is not positive"));
                }
            }
            match (checker.combine(multipliers), step) {
                (Effect::Overflow, _) => return Err("the sum overflows 128 bits".into()),
                (Effect::Spare(spare), Step::Refute(_)) => {
                    return Err(format!(
                        "the multipliers give no contradiction: their sum holds with {spare} to spare"
                    ));
                }
                (Effect::Refuted, Step::Tighten(_)) => {
                    return Err("the sum is a contradiction, and no bound".into());
                }
                _ => {}
            }
        }
    }
    Ok(())
}
