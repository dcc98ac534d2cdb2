//! What the checkers of built-in problems have in common: which models one is for, and how what is
//! said about an instance reaches it.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::algorithms::BitGrid;
use crate::certificate::format::{Assertion, Said};
use crate::ir::Field;
use crate::problem::{Problem, fingerprint};

/// Why something is right, in words, or why it is not.
pub type Reason = Result<String, String>;

/// What is said of the best answer. Each of these models has one variable.
#[derive(Clone, Copy, Default)]
pub struct Shown<'a> {
    pub cells: Option<&'a [i64]>,
    pub objective: Option<i64>,
}

/// Gets an instance, what is shown (`None` for "impossible") and the evidence. The outer error
/// rejects the evidence; the inner result is about what is said.
type Judge = fn(&[Field], Option<Shown>, &Value) -> Result<Reason, String>;

pub struct Dedicated {
    /// Of every released model that it is right for. None may ever be removed.
    pub fingerprints: &'static [&'static str],
    pub(super) variable: &'static str,
    pub(super) has_objective: bool,
    pub(super) judge: Judge,
}

impl Dedicated {
    /// Each judges by optimality, so none is for a problem with a claim.
    pub fn among(checkers: &[&'static Self], problem: &Problem) -> Option<&'static Self> {
        let own = fingerprint(problem).filter(|_| problem.model.claim().is_none())?;
        checkers
            .iter()
            .copied()
            .find(|checker| checker.fingerprints.contains(&own.as_str()))
    }

    /// The outer error rejects the evidence. The inner result is why `said` is right, or wrong.
    pub fn judge(
        &self,
        instance: &[Field],
        said: &Said,
        evidence: &Value,
    ) -> Result<Reason, String> {
        let shown = match said {
            Said::Impossible => None,
            Said::Possible(assertions) => Some(self.shown(assertions)?),
            Said::Fault(_) => return Err("a fault takes no evidence".into()),
        };
        (self.judge)(instance, shown, evidence)
    }

    fn shown<'a>(&self, assertions: &'a [Assertion]) -> Result<Shown<'a>, String> {
        let mut shown = Shown::default();
        for assertion in assertions {
            let is_new = match assertion {
                Assertion::Answer(cells) => shown.cells.replace(cells).is_none(),
                Assertion::Cells(name, cells) if name == self.variable => {
                    shown.cells.replace(cells).is_none()
                }
                Assertion::Objective(value) if self.has_objective => {
                    shown.objective.replace(*value).is_none()
                }
                _ => false,
            };
            is_new
                .then_some(())
                .ok_or("what is said does not fit the model's variables")?;
        }
        Ok(shown)
    }
}

pub fn grid(field: &Field) -> BitGrid {
    let bytes: Vec<u8> = field.cells.iter().map(|cell| cell as u8).collect();
    BitGrid::from_bytes(field.dims[0].len(), field.dims[1].len(), &bytes)
}

pub fn sums(field: &Field) -> Vec<usize> {
    field.cells.iter().map(|sum| sum as usize).collect()
}

pub fn read<T: DeserializeOwned>(evidence: &Value) -> Result<T, String> {
    T::deserialize(evidence).map_err(|error| format!("the evidence is malformed: {error}"))
}

/// Evidence for "yes" is no proof of "no", however sound it is.
pub fn require_same_answer(claimed: bool, supported: bool) -> Result<(), String> {
    let word = |answer| if answer { "yes" } else { "no" };
    if claimed == supported {
        return Ok(());
    }
    Err(format!(
        "the answer is {}, but the evidence is for {}",
        word(claimed),
        word(supported)
    ))
}

/// A row or a column as people count it, also when it is absurdly large.
pub fn ordinal(index: usize) -> u128 {
    index as u128 + 1
}

pub fn cell_name(row: usize, column: usize) -> String {
    format!("row {}, column {}", ordinal(row), ordinal(column))
}
