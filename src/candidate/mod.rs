//! Things under test: built-in algorithms, rules, outside programs and closures.

mod algorithm;
pub mod built_in;
mod program;
mod resolve;

use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub use algorithm::{Algorithm, Args, Call, Found};
pub use built_in::algorithms;
pub use program::{Invocation, Language, Transcript, java_names, run_cases};

use crate::ir::Field;
use crate::lang::Rule;
use crate::problem::Statement;
use crate::source::Source;

pub struct Candidate {
    pub name: String,
    pub subject: Subject,
}

pub type Closure = dyn Fn(&[Field]) -> Reply + Send + Sync;

pub enum Subject {
    Algorithm(Algorithm),
    Rule {
        rule: Arc<Rule>,
        parameters: Vec<i64>,
        source: Source,
    },
    Program(Invocation),
    Closure(Box<Closure>),
    /// Stands in for `fast` in the cross-check of a problem that has none.
    Engines,
}

impl Candidate {
    pub fn is_program(&self) -> bool {
        matches!(self.subject, Subject::Program(_))
    }
}

/// What a candidate says about one instance.
#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Impossible,
    /// Every answer cell of the model, in order. They may lie outside their domains.
    Answer(Vec<i64>),
    /// Some best answer agrees with all of these.
    Claim(Vec<Statement>),
    /// No claim was made; the text says why.
    Fault(Kind, String),
}

/// The ways in which a candidate can be wrong.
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
        ][self as usize]
    }
}
