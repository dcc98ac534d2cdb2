//! Checkers for the evidence of the dedicated algorithms, at any size and in linear time.
//!
//! They take only data types from `algorithms`, never logic, and they trust nothing in the
//! evidence. Evidence counts rows and columns from 0; the sentences count from 1.

mod judge;
pub mod margins;
pub mod moreblack;
pub mod snake;

pub use judge::{Dedicated, grid, sums};

/// What the evidence establishes, in words, or why it is rejected.
pub type Finding = Result<String, String>;

/// Evidence for "yes" is no proof of "no", however sound it is.
fn require_same_answer(claimed: bool, supported: bool) -> Result<(), String> {
    let word = |answer| if answer { "yes" } else { "no" };
    if claimed == supported {
        return Ok(());
    }
    Err(format!(
        "the answer is {}, but the evidence is for {}",
        word(claimed),
        word(supported)
    ))
}

/// A row or a column as people count it, also when it is absurdly large.
fn ordinal(index: usize) -> u128 {
    index as u128 + 1
}

fn cell_name(row: usize, column: usize) -> String {
    format!("row {}, column {}", ordinal(row), ordinal(column))
}

pub fn counted(count: u128, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
