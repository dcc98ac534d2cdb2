//! The engines by name, as flags and reports know them.

use serde::{Deserialize, Serialize};

use crate::error::Error;

/// Run folders store counts in this order, so a new engine goes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EngineKind {
    Sat,
    Ilp,
    Brute,
    /// Chosen by the oracle where it suits; it cannot be asked for.
    Diagram,
    Search,
    Elimination,
}

impl EngineKind {
    /// The engines that can be asked for, and that a cross-check holds against each other.
    pub const GENERAL: [Self; 5] = [
        Self::Sat,
        Self::Ilp,
        Self::Brute,
        Self::Search,
        Self::Elimination,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sat => "sat",
            Self::Ilp => "ilp",
            Self::Brute => "brute",
            Self::Diagram => "diagram",
            Self::Search => "search",
            Self::Elimination => "elimination",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::GENERAL
            .into_iter()
            .find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    /// The sign of an encoding that is too tight.
    pub fn rejects_valid_answer(self) -> Error {
        Error::contradiction(format!(
            "the {} engine rejects an answer that the evaluator accepts",
            self.name()
        ))
    }
}
