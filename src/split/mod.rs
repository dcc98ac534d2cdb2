//! Proofs by cases that a formula over integers of any size has no solution.
//!
//! A proof splits on comparisons and on small variables until what is left of the formula is
//! linear, and closes each case with multipliers. The search in `engine/split/` and the checker
//! here step through the same [`Case`], so the checker trusts nothing of the search.

mod case;
mod facts;
mod formula;
mod proof;
mod ray;
mod relax;
mod renaming;
mod tidy;
mod values;

pub use case::{Case, Demand, Split};
pub use formula::Formula;
pub use proof::{Step, check};
pub use ray::{Trend, along};
pub use renaming::{Copier, Ordered, Renaming};
pub use tidy::tidy;
pub use values::Values;

/// Proofs and graphs can be deeper than a thread's stack.
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, level)
}
