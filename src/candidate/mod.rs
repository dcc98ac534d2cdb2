//! Things under test: built-in algorithms, rules, outside programs, Python functions and closures.
//!
//! `subject.rs` has the traits. Each kind is a file, and `resolve.rs` chooses among them.

mod algorithm;
pub mod built_in;
mod call;
mod closure;
mod engines;
mod function;
mod packing;
mod program;
mod recorded;
mod reply;
mod resolve;
mod rule;
mod subject;

pub use algorithm::Algorithm;
#[cfg(test)]
pub use algorithm::{Call, Found};
pub use built_in::algorithms;
pub use call::FailingCall;
pub use closure::Closure;
pub use program::{Invocation, Language, java_names, run_cases};
pub use recorded::Recorded;
pub use reply::{Kind, Reply, Run};
pub use resolve::{command, fast, for_cross_check, resolve, resolve_one};
#[cfg(test)]
pub use subject::Subject;
pub use subject::{Attempt, Candidate, Care, Choices, Definition, Response, Runner, Setup, Speed};
