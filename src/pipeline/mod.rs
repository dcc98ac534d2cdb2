//! The one loop. A source says which instances come next, each candidate replies, a judge rules
//! on the replies, and a sink keeps what matters. The source hears what each unit of work cost.
//!
//! Only the ledger grants a verdict, or calls a counterexample the smallest.

mod failure;
mod ledger;
mod outcome;
mod pass;
mod run;
pub mod source;
mod tally;
#[cfg(test)]
mod tests;
mod trial;
mod worker;

pub use failure::{Counterexample, Failure};
pub use ledger::{Aim, Ledger};
pub use outcome::{Outcome, Reached, Verdict, WorstSeen};
pub use pass::Pass;
pub use run::{Pipeline, Stage};
pub use tally::{Spread, Tally};
pub use worker::Worker;
