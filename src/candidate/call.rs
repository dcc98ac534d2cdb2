//! What is known of a function's calls, beyond their replies.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Of one run of a function.
#[derive(Debug, Default, PartialEq)]
pub struct Calls {
    /// No case left a trace for the next, so each was as good as alone.
    pub are_independent: bool,
    /// For each call of a case that ran alone, and else for the first crash.
    pub details: Vec<Detail>,
    /// Where the model has no answers: whether the property held, if the value says so.
    pub truth: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detail {
    pub picks: Vec<i64>,
    /// What each draw returned.
    pub draws: Map<String, Value>,
    pub returned: Option<String>,
    /// With the local variables.
    pub traceback: Option<String>,
}

/// A failing call, as a report shows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailingCall {
    /// In Python. For a sequence, a line for each call.
    pub text: String,
    pub returned: Option<String>,
    pub traceback: Option<String>,
}
