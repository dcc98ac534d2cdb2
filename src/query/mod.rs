//! Answers the questions of `questions/`: finds a valid instance on which a condition holds, or
//! shows that there is none.
//!
//! Invariant: what is found has passed the evaluator and is a real answer, never one that only
//! lacks a witness.

mod cases;
mod find;
mod optimum;
mod pieces;
mod refine;
mod sat;
mod smallest;

pub use find::{find, find_worse, first_answer, valid_instance, witnesses_for};
pub use optimum::Optimum;
pub use pieces::{alone, each_piece};
pub use sat::Found;
pub use smallest::{Queried, descend, may_precede, reach};
