//! Judges claims, sweeps scopes and hunts for counterexamples.

mod answer;
mod check;
mod conclude;
mod counterexample;
mod examiner;
mod explain;
mod hunt;
mod judge;
mod outcome;
mod pace;
mod packing;
mod parallel;
mod pass;
mod replay;
mod rule;
mod samples;
mod sequence;
mod settings;
mod sitting;
mod tally;
#[cfg(test)]
mod tests;
mod unit;

pub use check::{Finding, check};
pub use conclude::conclude;
pub use counterexample::Counterexample;
pub use examiner::{Examiner, Mode};
pub use hunt::{MAX_SWEEP, audit, lightest_alone, stand_in};
pub use judge::Truth;
pub use outcome::{Covered, Outcome, Size, Verdict};
pub use parallel::{in_order, side_by_side};
pub use replay::replay;
pub use samples::check_samples;
pub use settings::{Coverage, DEFAULT_BUDGET, Settings};
pub use tally::{Failure, Ratio, Tally};
pub use unit::{Unit, Worker, draws, grain, stretches};
