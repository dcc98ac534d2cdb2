//! The solvers, behind one trait, and the oracle that checks what they say.
//!
//! `contract.rs` has the trait, `roster.rs` lists the engines, and `portfolio.rs` picks one for
//! each query. No engine's answer leaves this module without passing the exact evaluator.

mod brute;
mod cases;
mod contract;
mod costs;
mod diagram;
mod elimination;
mod ilp;
mod kind;
mod lp;
mod oracle;
mod parts;
mod portfolio;
mod ranker;
mod rewrite;
mod roster;
mod sat;
mod search;
mod split;
#[cfg(test)]
mod tests;

pub use cases::{CaseSolver, Solution};
pub use contract::{Goal, Query, Witness};
pub use ilp::prove_linear;
pub use kind::EngineKind;
pub use oracle::Oracle;
pub use sat::{Ending, Limit, Solver, cases, solve_once};
pub use split::{Point, Search};
