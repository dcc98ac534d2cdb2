//! Test suites: the fewest tests that catch every wrong candidate, and their contest package.

mod choose;
mod cover;
mod kattis;
mod package;
mod submission;

pub use choose::{Suite, suite};
pub use kattis::check_vacant;
pub use package::package;
