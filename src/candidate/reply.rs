//! What a candidate says about an instance, and the ways in which that can be wrong.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::call::Calls;
use crate::error::Result;
use crate::problem::{Answer, Claim, Statement};
use crate::space::Instance;

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Impossible,
    /// Every answer cell of the model, in order. They may lie outside their domains.
    Answer(Vec<i64>),
    /// Some best answer agrees with all of these.
    Claim(Vec<Statement>),
    /// No claim was made; the text says why.
    Fault(Kind, String),
    /// It leaves the answer to the engines, which are to check each other.
    Abstains,
    /// The text of the run that the case was in, where that can only be compared with another:
    /// the problem has only inputs, or the formula for its output is too costly.
    Words(Arc<Run>),
}

/// One run of a process.
#[derive(Debug, Default, PartialEq)]
pub struct Run {
    pub cases: Vec<Instance>,
    pub output: String,
    pub stderr: String,
    pub time: Duration,
    /// Of a function, which has no `output` but what it returns.
    pub calls: Option<Calls>,
}

impl Reply {
    /// The objective, where it is stated.
    pub fn objective(&self) -> Option<i64> {
        let Self::Claim(statements) = self else {
            return None;
        };
        statements.iter().find_map(|statement| match statement {
            Statement::Objective(value) => Some(*value),
            _ => None,
        })
    }

    /// How and why it is wrong, where that needs no judge.
    #[inline]
    pub fn fault(&self) -> Option<(Kind, &str)> {
        match self {
            Self::Fault(kind, why) => Some((*kind, why)),
            Self::Claim(statements) => statements.iter().find_map(|statement| match statement {
                Statement::Differs(why) => Some((Kind::Differs, why.as_str())),
                _ => None,
            }),
            _ => None,
        }
    }

    /// From one case of an output that was read.
    pub fn read(claim: Result<Claim>) -> Self {
        match claim {
            Ok(claim) => claim.into(),
            Err(error) => Self::Fault(Kind::Malformed, error.to_string()),
        }
    }

    /// Claims all that the answer shows; `None` says that there is no answer.
    pub fn stating(answer: Option<&Answer>) -> Self {
        let Some(answer) = answer else {
            return Self::Impossible;
        };
        let shown = (answer.variables.iter().enumerate()).filter_map(|(variable, field)| {
            let cells = field.as_ref()?.cells.iter().collect();
            Some(Statement::Cells { variable, cells })
        });
        let objective = answer.objective.map(Statement::Objective);
        Self::Claim(shown.chain(objective).collect())
    }
}

impl From<Claim> for Reply {
    fn from(claim: Claim) -> Self {
        match claim {
            Claim::Impossible => Self::Impossible,
            Claim::Possible(statements) => Self::Claim(statements),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Invalid,
    Missed,
    Suboptimal,
    TieBreak,
    Malformed,
    Crash,
    Timeout,
    Sequence,
    Flaky,
    Differs,
    /// A valid answer does not meet `--claim`.
    Claim,
}

impl Kind {
    pub fn name(self) -> &'static str {
        [
            "invalid",
            "missed",
            "suboptimal",
            "tie-break",
            "malformed",
            "crash",
            "timeout",
            "sequence",
            "flaky",
            "differs",
            "claim",
        ][self as usize]
    }

    /// Whether the only fault is that another answer is better.
    pub fn is_valid_answer(self) -> bool {
        matches!(self, Self::Suboptimal | Self::TieBreak)
    }
}
