//! Results as text, JSON and HTML.

pub mod audit;
pub mod certificate;
pub mod counterexample;
pub mod problem;
pub mod proof;
pub mod suite;
pub mod survey;
pub mod text;
