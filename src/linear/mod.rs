//! Systems of integer inequalities, and proofs about them.
//!
//! A proof splits into cases and closes each with a weighted sum of rows, as in VIPR (Cheung,
//! Gleixner and Steffy, 2017). Nothing here searches, and nothing here uses floating point.

mod checker;
mod proof;
mod system;
#[cfg(test)]
mod tests;
pub mod veripb;

pub use checker::{Checker, Conclusion, Effect, Multipliers, Verdict};
pub use proof::{Step, replay};
pub use system::{Row, System};
