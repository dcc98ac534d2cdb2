//! The questions about a rule or a function that cover all instances of a shape at once.
//!
//! `prove` answers them, `certify` refutes them on record, and `verify` asks them again. Invariant:
//! a rule is right on a shape exactly when every question about it has the answer no.

mod formulas;
mod piece;
mod samples;
mod solvable;
mod sorted;
mod subject;
mod table;
mod witnesses;

pub use formulas::{Question, Questions};
pub use piece::{Method, Piece, first_failed};
pub use sorted::{Symmetries, Symmetry};
pub use subject::{Order, Procedure, RuleUnderTest, Translator};
pub use table::{Reading, Table};
pub use witnesses::EVERY_ANSWER;
