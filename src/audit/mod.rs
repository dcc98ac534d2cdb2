//! The commands that judge: each is a setting of the pipeline.
//!
//! `plan` chooses the sources of an audit, and `minimize` makes the most of a failure.

mod answer;
mod check;
mod compare;
mod minimize;
mod plan;
mod reference;
mod replay;
mod samples;
mod sequence;
mod solver;
#[cfg(test)]
mod tests;
mod worst;

pub use answer::Answerer;
pub use check::{Finding, check};
pub use compare::Comparison;
pub use minimize::conclude;
pub use plan::{Hunt, audit};
pub use reference::blame_reference;
pub use replay::replay;
pub use samples::check_samples;
pub use solver::Solver;
pub use worst::find_bad_ratio;
