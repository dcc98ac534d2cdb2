//! What a certificate was found to establish, and how rejections are worded.

use serde_json::Value;

use crate::error::{Cause, Error};
use crate::space::Statement;

#[derive(Debug, Default)]
pub struct Findings {
    pub problem: String,
    pub scope: Option<Statement>,
    /// Why the certificate does not hold. Nothing is established then.
    pub rejection: Option<String>,
    pub established: Vec<String>,
    /// The parts of the claim that come without evidence.
    pub not_certified: Vec<String>,
    pub trusted: Vec<String>,
    pub refutations: u64,
    pub linear_proofs: u64,
    pub case_splits: u64,
}

/// A rejection that says where it applies.
pub fn at(place: impl std::fmt::Display, error: Error) -> Error {
    match error.cause() {
        Cause::Input => Error::input(format!("{place}: {error}")),
        _ => error,
    }
}

/// Values as a message shows them.
pub fn brief(values: &Value) -> String {
    let text = values.to_string();
    match text.char_indices().nth(200) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

pub fn counted(count: u128, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
