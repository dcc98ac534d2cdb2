//! A verification workbench for combinatorial problems stated in MiniZinc.

pub mod algorithms;

mod candidate;

mod certificate;

mod deadline;
mod error;
mod source;

mod ir;

mod encode;
mod engine;

mod lang;

mod problem;

mod space;

mod sample;

#[cfg(test)]
mod conformance;

pub use error::Error;
