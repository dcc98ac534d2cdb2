//! What a certificate's files hold. docs/certificates.md describes the same in words.
//!
//! Invariant: a version only adds, so these types read every earlier one.

use std::io;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::ir::Ratio;
use crate::lang::Model;
use crate::problem;
use crate::space;

pub const FORMAT: &str = "gainsay-certificate";
pub const VERSION: u32 = 3;

pub const MANIFEST: &str = "certificate.json";
pub const DIGESTS: &str = "SHA256SUMS";
pub const CASES: &str = "cases.jsonl";
pub const RULE: &str = "rule.mzn";
pub const FUNCTION: &str = "function.py";
pub const TRANSLATIONS: &str = "translations.jsonl";
pub const PROBLEM: &str = "problem/";
pub const REFUTATIONS: &str = "refutations";
pub const LINEAR: &str = "linear";
pub const SPLITS: &str = "splits";
/// In a linear proof, what comes before the number of the part that the next lines are about.
pub const PART: &str = "part ";

pub fn digest(mut content: impl io::Read) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut content, &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}

pub fn linear_file(number: u32) -> String {
    format!("{LINEAR}/{number}.proof")
}

pub fn split_file(number: u32) -> String {
    format!("{SPLITS}/{number}.split")
}

/// The formula and the proof of the refutation with this number.
pub fn refutation_files(number: u32) -> [String; 2] {
    ["cnf", "drat"].map(|extension| format!("{REFUTATIONS}/{number}.{extension}"))
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format: String,
    pub version: u32,
    /// The version of the reference encoding.
    pub encoding: u32,
    pub problem: String,
    pub scope: Option<space::Statement>,
    pub claim: Claim,
    /// The text of `--claim`: what "right" means here in place of "best".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_to: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<Program>,
}

/// The outside program that gave what the cases record.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// Of its sources, or of the files that its command names.
    pub digest: String,
    /// Some cases were run only together with others.
    pub packed: bool,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Claim {
    /// What is said in each case is right.
    Answers {
        /// Whose answers they are; `None` when that is no part of the claim.
        candidate: Option<String>,
        /// The cases are all the valid instances of the scope.
        exhaustive: bool,
        cases: u64,
        /// How many cases say no more than that there is an answer. Version 1 does not tell.
        bare: Option<u64>,
    },
    /// What is said in the one case is wrong.
    Counterexample {
        candidate: Option<String>,
        /// The run of the stored rule that says it.
        run: Option<Run>,
    },
    /// The stored rule is right on the whole scope, or else nowhere worse than `worst`.
    Proof {
        rule: String,
        /// It is a function, and the evidence is about its stored translations.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        translated: bool,
        parameters: Vec<i64>,
        /// A valid instance, so that the claim is not empty. The worst one, if there is a ratio.
        values: Value,
        worst: Option<Worst>,
        steps: Vec<Step>,
    },
    /// Each of these subfolders is a certificate.
    Collection { members: Vec<String> },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run {
    pub parameters: Vec<i64>,
    pub choices: Vec<i64>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Worst {
    pub got: i64,
    pub best: i64,
    pub choices: Vec<i64>,
    pub witness: Vec<i64>,
    /// The bound is then this ratio, which no instance reaches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approach: Option<Box<Approach>>,
}

/// The instances that are the worst one plus a multiple of `step`, and the ratio that they tend to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approach {
    pub limit: Ratio,
    /// For each cell of the instance.
    pub step: Vec<i64>,
    /// For each of the rule's choices and then each variable of a rival answer, its value and its step.
    pub variables: Vec<[i64; 2]>,
}

/// The instances in which the array `by` never falls, or never rises.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sorted {
    pub by: String,
    pub falling: bool,
}

/// Why one question about one shape has no answer. An empty question stands for them all.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub shape: String,
    pub question: String,
    /// The answers that the formula speaks of, where the question is about all answers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub witnesses: Vec<Vec<i64>>,
    /// The formula is about these instances only. The checker shows that the others follow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sorted: Option<Sorted>,
    pub ground: Ground,
}

/// A line of [`TRANSLATIONS`].
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Translated<T> {
    /// The sizes and the fixed values of the piece.
    pub key: Vec<i64>,
    pub translation: T,
}

/// A line of [`CASES`].
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub values: Value,
    pub said: Said,
    /// A value for each answer cell, then for each variable that is free in a `let`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<Vec<i64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objective: Option<i64>,
    /// Under `--claim` the witness is a best answer. This one agrees with what is said, where that
    /// leaves variables open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub completion: Option<Vec<i64>>,
    /// For what no witness can show.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ground: Option<Ground>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ground {
    Refutation(u32),
    /// A proof about the linear rows of this one instance.
    Linear(u32),
    /// A proof by cases, about all instances of a shape.
    Split(u32),
    /// Evidence for the checker of a built-in problem.
    Dedicated(Value),
    /// The checker is to try all instances of a shape, which has this many before preconditions.
    Enumeration(u64),
    /// Why there is no evidence.
    NotCertified(String),
}

/// A reply as it is stored: with variables by name, and in a form that no later change may touch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Said {
    Impossible,
    /// Some best answer agrees with all of these.
    Possible(Vec<Assertion>),
    /// A crash, a timeout or unreadable output.
    Fault(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Assertion {
    /// All answer cells.
    Answer(Vec<i64>),
    /// A variable's cells.
    Cells(String, Vec<i64>),
    /// Some of a variable's cells, each by its position from 0.
    Part(String, Vec<(usize, i64)>),
    /// How many of a variable's cells are true.
    Count(String, i64),
    Objective(i64),
}

impl Said {
    pub fn answer(cells: Vec<i64>) -> Self {
        Self::Possible(vec![Assertion::Answer(cells)])
    }

    /// Whether it says that there is an answer, and nothing about it.
    pub fn is_bare(&self) -> bool {
        let is_empty =
            |each: &Assertion| matches!(each, Assertion::Part(_, cells) if cells.is_empty());
        matches!(self, Self::Possible(assertions) if assertions.iter().all(is_empty))
    }

    /// The objective, where it is stated.
    pub fn objective(&self) -> Option<i64> {
        let Self::Possible(assertions) = self else {
            return None;
        };
        assertions.iter().find_map(|assertion| match assertion {
            Assertion::Objective(value) => Some(*value),
            _ => None,
        })
    }

    pub fn statements(model: &Model, statements: Vec<problem::Statement>) -> Self {
        use problem::Statement::{Cells, Count, Differs, Objective, Part};
        let name = |variable: usize| model.variables()[variable].name.clone();
        let assertions = statements.into_iter().map(|statement| match statement {
            Cells { variable, cells } => Ok(Assertion::Cells(name(variable), cells)),
            Part { variable, cells } => Ok(Assertion::Part(name(variable), cells)),
            Count { variable, count } => Ok(Assertion::Count(name(variable), count)),
            Objective(value) => Ok(Assertion::Objective(value)),
            Differs(why) => Err(why),
        });
        let assertions: Result<_, String> = assertions.collect();
        assertions.map_or_else(Self::Fault, Self::Possible)
    }
}
