//! The commands that judge: each is a setting of the pipeline.
//!
//! `plan` chooses the sources of an audit, and `minimize` makes the most of a failure.

mod answer;
mod check;
mod minimize;
mod plan;
mod reference;
mod replay;
mod samples;
mod sequence;
#[cfg(test)]
mod tests;
mod worst;

pub use answer::Answerer;
pub use check::{Finding, check};
pub use minimize::conclude;
pub use plan::{Hunt, audit};
pub use reference::blame_reference;
pub use replay::replay;
pub use samples::check_samples;
pub use worst::find_bad_ratio;
