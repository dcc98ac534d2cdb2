//! The questions about a rule that cover all instances of a shape at once.
//!
//! `prove` answers them, `certify` refutes them on record, and `verify` asks them again. Invariant:
//! a rule is right on a shape exactly when every question about it has the answer no.

mod formulas;
mod table;

pub use formulas::{Piece, Question, Questions, RuleUnderTest};
pub use table::{Reading, Table};
