//! The instances of a problem: which are in scope, their one total order, and their enumeration.
//!
//! Run folders and certificates name instances by their place in that order, so it never changes.

mod block;
mod blocks;
mod cache;
mod case;
mod cursor;
mod guard;
mod narrowing;
mod relations;
mod scope;
#[cfg(test)]
mod tests;
mod walk;

pub use block::{Batch, Block, Input, Instance};
pub use cache::ShapeCache;
pub use case::Case;
pub use cursor::Cursor;
pub use guard::Guard;
pub use scope::{Scope, Statement};
pub use walk::Walk;
