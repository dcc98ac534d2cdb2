//! A problem: its model, its manifest, and the texts that its instances and answers are written in.
//!
//! Whatever a format prints, it reads back with the same meaning, and an instance that has been
//! read meets every precondition.

mod claim;
mod cursor;
mod datum;
mod definition;
mod dzn;
mod field;
mod fingerprint;
mod folder;
mod format;
mod formulas;
mod graph;
mod include;
mod input;
mod json;
mod line_breaks;
mod manifest;
mod misnamed;
mod output;
mod template;
#[cfg(test)]
mod tests;
mod total;
mod values;
mod words;

pub use claim::{Answer, Claim, Statement};
pub use definition::Problem;
pub use fingerprint::fingerprint;
pub use folder::{Files, built_in_names};
pub use format::Format;
pub use graph::{Components, Edges, End, GraphClass, GraphInput};
