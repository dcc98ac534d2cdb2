//! Checks a certificate. Nothing here imports a solver, and nothing in the folder is believed:
//! every statement is rebuilt from the stored model, and every step of its proof is checked.

mod answers;
mod context;
mod counterexample;
pub mod dedicated;
mod drat;
mod findings;
mod folder;
mod linear;
mod manifest;
mod proof;
#[cfg(test)]
mod snapshots;
mod translations;

pub use context::Options;
pub use findings::Findings;
pub use manifest::verify;
