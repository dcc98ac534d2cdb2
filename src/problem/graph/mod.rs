//! `[graph.NAME]`: inputs that form a graph of some class, as a precondition.
//!
//! The class is checked in linear time on a known instance, and as a formula on a small shape.
//! The two agree on every instance.

mod class;
mod components;
mod formula;
mod input;

pub use class::GraphClass;
pub use components::Components;
pub use input::{Edges, End, GraphInput};
