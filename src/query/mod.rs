//! Answers the questions of `questions/`: finds a valid instance on which a condition holds, or
//! shows that there is none.
//!
//! Invariant: what is found has passed the evaluator and is a real answer, never one that only
//! lacks a witness.

mod find;
mod pieces;
mod refine;
mod sat;

pub use find::{find, first_answer, witnesses_for};
pub use pieces::{alone, each_piece};
pub use sat::{Found, valid_instance};
