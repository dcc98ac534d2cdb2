//! Evidence and its checker.

pub mod dedicated;
