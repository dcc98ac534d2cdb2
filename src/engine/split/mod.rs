//! Decides formulas over integers of any size, by cases and an exact linear program.
//!
//! It follows the comparisons in the order of evaluation, and drops each case whose rows have no
//! solution. Then it gives the small variables their values one by one, and prunes in the same way.

mod guide;
mod search;
#[cfg(test)]
mod tests;

pub use search::{Point, Search};
