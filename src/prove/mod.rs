//! Proofs about a rule: for each shape in scope, that no instance and no choice makes it fail.
//!
//! `race` settles one shape, by queries to the case split or to SAT, or by a `sweep`. `failure`
//! and `worst` turn what they find into a replayed, smallest counterexample or an exact ratio.

mod ceiling;
mod export;
mod failure;
mod proof;
mod prover;
mod race;
mod sweep;
mod worst;

pub use export::Export;
pub use proof::{Finished, Proof};
pub use prover::Prover;
pub use race::Route;
