//! Experiments and long runs: surveys, killing suites, run folders, shards and their merging.

mod cover;
mod findings;
mod folder;
mod identity;
mod journal;
mod kattis;
mod merge;
mod package;
mod plan;
mod rate;
mod results;
mod run;
mod shard;
mod slurm;
mod submission;
mod suite;

pub use findings::{Cost, Entry, Findings, Row};
pub use folder::write_whole;
pub use identity::Job;
pub use kattis::check_vacant;
pub use merge::merge;
pub use package::package;
pub use plan::Method;
pub use rate::Rate;
pub use run::Run;
pub use shard::{MAX_SHARDS, Shard};
pub use slurm::{Submission, quote};
pub use suite::{Suite, suite};
