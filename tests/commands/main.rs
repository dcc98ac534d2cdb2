//! End-to-end tests: the real binary, each time in an empty folder.

mod cross_checks;
mod docs;
mod errors;
mod export;
mod folder;
mod gallery;
mod library;
mod programs;
mod solve;
mod tutorial;
mod variants;
