//! The ILP engine: exact branch and cut.
//!
//! Invariant: floating point, ours and good_lp's, only suggests. An answer leaves here inside a
//! `Verdict`, which nothing but the integer checker in `linear` can make. The design follows Cook,
//! Koch, Steffy and Wolter (2013).

mod branching;
mod cuts;
mod engine;
mod factors;
mod guide;
mod parity;
mod prover;
mod relaxation;
mod rescue;
mod search;
mod simplex;
#[cfg(test)]
mod tests;

pub use engine::{Ilp, prove_linear};
