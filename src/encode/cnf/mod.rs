//! IR to clauses. Every node is defined in both directions, so it can be required, forbidden or
//! assumed, and the leaves decide every other literal.
//!
//! This is reference encoding [`VERSION`]. Stored proofs fit only these exact clauses: a change
//! needs a new version beside this one. What merely speeds up a search belongs in
//! `engine/rewrite`.

mod arithmetic;
mod binary;
mod encoder;
mod formula;
mod globals;
mod integer;
mod limit;
mod unary;

pub use encoder::Encoder;
pub use formula::{Cnf, Lit};
pub use integer::Int;
pub use limit::TooLarge;

pub const VERSION: u32 = 1;
