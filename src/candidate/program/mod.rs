//! Anyone's program: built, started, limited and read as a contest judge would.
//!
//! [`build`] turns a file into an [`Invocation`], and [`run_cases`] runs one. Whatever a program
//! does wrong comes back as its fault in a [`Transcript`]. An error means that it could not be
//! tried, so that nothing is known against it.

mod build;
mod cache;
mod cases;
mod constants;
mod group;
mod hints;
mod invocation;
mod java;
mod language;
mod orphans;
mod process;
mod server;
mod spawn;
mod stopwatch;
mod tokens;
mod usage;

pub use build::{build, build_module};
pub use cases::{Transcript, run_cases};
pub use invocation::Invocation;
pub use java::names as java_names;
pub use language::Language;
pub use process::{Ending, Limits};
pub use server::Server;
