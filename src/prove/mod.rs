//! Proofs about a rule: for each shape in scope, that no instance and no choice makes it fail.
//!
//! `race` settles one shape, by a query to SAT or by a `sweep` through the pipeline. `failure`
//! and `worst` turn what they find into a replayed, smallest counterexample or an exact ratio.

mod failure;
mod proof;
mod prover;
mod race;
mod smallest;
mod sweep;
mod worst;

pub use proof::{Finished, Proof};
pub use prover::Prover;
pub use race::Route;
