//! Surveys: from a run's counts, size by size, to rates and means.

mod findings;
mod rate;

pub use findings::{Cost, Entry, Findings, Row};
pub use rate::Rate;
