//! End-to-end tests: the real binary, each time in an empty folder.

mod certificates;
mod claims;
mod contest;
mod cross_checks;
mod docs;
mod errors;
mod exact;
mod export;
mod folder;
mod gallery;
mod judges;
mod library;
mod limits;
mod long_runs;
mod programs;
mod prove;
mod real_limits;
mod references;
mod slurm;
mod solve;
mod solve_many;
mod suite;
mod survey;
mod tutorial;
mod variants;
mod verdicts;
