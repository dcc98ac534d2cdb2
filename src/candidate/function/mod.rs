//! A Python function as a candidate: `FILE.py:NAME` or `FILE.py:Class.method`.
//!
//! It runs in real CPython. `pool.rs` keeps the workers, which have imported the file and fork
//! for each run. `runner.rs` sends them cases, and `records.rs` reads what came of each call.

mod arguments;
mod pool;
mod records;
mod runner;
mod subject;
mod translator;

pub use pool::Function;
pub use subject::split_name;
