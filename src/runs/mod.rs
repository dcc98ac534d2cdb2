//! Long runs: a fixed list of units that is kept in a folder as it goes, so that it can be
//! resumed, split into shards and merged. The journal is the pipeline's sink.

mod folder;
mod identity;
mod journal;
mod merge;
mod plan;
mod results;
mod run;
mod shard;
mod slurm;

pub use folder::{Header, write_whole};
pub use merge::merge;
pub use plan::{Job, Method, Size};
pub use results::Results;
pub use run::Run;
pub use shard::{MAX_SHARDS, Shard};
pub use slurm::{Submission, quote};
