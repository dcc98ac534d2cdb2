//! Things under test.

pub mod build;
mod group;
mod java;
pub mod process;
