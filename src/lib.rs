//! A verification workbench for combinatorial problems stated in MiniZinc.
//!
//! [`Audit`] holds a Rust closure to a model from inside a test, and [`algorithms`] has the
//! dedicated algorithms of the built-in problems. Everything else is the `gainsay` command.

pub mod algorithms;

#[cfg(feature = "bench")]
#[doc(hidden)]
pub mod workloads;

mod cli;
mod library;

mod report;

mod prove;
mod suite;
mod survey;

mod runs;

mod audit;
mod certify;

mod pipeline;

mod judge;

mod candidate;
mod sample;

mod settings;

mod query;

mod engine;

mod verify;

mod questions;

mod certificate;

mod encode;
mod space;
mod split;

mod linear;
mod problem;

mod python;

mod lang;

mod ir;

mod budget;
mod clock;
mod error;
mod order;
mod parallel;
mod source;

#[cfg(test)]
mod conformance;

#[doc(hidden)]
pub use cli::main;
pub use error::Error;
pub use library::{Answer, Audit, Input, Report};
