//! MiniZinc text to IR; the only place that knows MiniZinc.
//!
//! `syntax` reads text, `check` resolves it against the library (`builtins.mzn`, `globals.mzn`)
//! into a `program`, and `lower` interprets that for the instances of one shape.

mod check;
mod claim;
mod data;
mod lower;
mod model;
mod program;
mod rule;
mod syntax;
mod types;

pub use claim::ObjectiveClaim;
pub use data::{Assignment, DataFile, Datum};
pub use lower::{Binding, Frame, Known, Lowered, LoweredClaim};
pub use model::{Base, Declaration, Expression, Model, Requirement};
pub use rule::{Parameter, Rule};
pub use syntax::spelling;

#[cfg(test)]
pub(crate) mod tests;
