//! Dedicated algorithms in plain Rust. They share no code with the models.

pub mod coin_change;
pub mod intervals;
pub mod knapsack;
pub mod margins;
pub mod moreblack;
pub mod snake;
pub mod sort;

mod grid;
mod refusal;

pub use grid::BitGrid;
pub use refusal::Refusal;
