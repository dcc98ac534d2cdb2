//! What the writer of a certificate and its checker must agree on: the files, and the statement
//! that each piece of evidence has to prove.
//!
//! Invariant: a statement depends only on the stored model and claim, so both sides arrive at it.

pub mod format;
mod lowering;
mod obligations;

pub use lowering::{Lowering, Optimum, instance_of};
pub use obligations::{Obligation, Obligations};
