//! Results as text, JSON and HTML.

pub mod audit;
pub mod counterexample;
pub mod problem;
pub mod text;
