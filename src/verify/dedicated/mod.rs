//! Checkers for the evidence of the dedicated algorithms, at any size and in linear time.
//!
//! They take only data types from `algorithms`, never logic, and they trust nothing in the
//! evidence. Evidence counts rows and columns from 0; the sentences count from 1.

mod checker;
mod margins;
mod moreblack;
mod snake;

pub use checker::{Dedicated, Reason, grid, sums};
pub use margins::MARGINS;
pub use moreblack::MOREBLACK;
pub use snake::SNAKE;
