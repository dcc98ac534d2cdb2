//! Evidence and its checker. Nothing here imports a solver.
//!
//! `format` is what a folder holds. `answers` and `questions` build the formulas that refutations
//! are about, for whoever writes a certificate and again for `verify`, which checks them by `drat`.

mod answers;
pub mod dedicated;
mod drat;
pub mod folder;
pub mod format;
mod questions;
#[cfg(test)]
mod snapshots;
mod table;
mod verify;

pub use answers::{Lowering, Row, instance_of};
pub use questions::{Piece, Question, Questions, Ratio, RuleUnderTest};
pub use table::{Reading, Table};
pub use verify::{Findings, verify};
