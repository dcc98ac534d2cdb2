//! IR to integer linear rows, for a task whose instance is already bound.
//!
//! Invariant: every answer extends to a solution of the rows with the same key, and every solution
//! is an answer whose key is no greater. A stored proof fits only the rows it was made for, so
//! they are part of the reference encoding.

mod arithmetic;
mod encoder;
mod globals;
mod need;
mod program;
#[cfg(test)]
mod tests;
mod values;
mod write;

pub use encoder::Encoding;
