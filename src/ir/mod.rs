//! The expression graph that every model is lowered to, and its exact evaluator.

mod bounds;
mod build;
mod data;
mod domain;
mod evaluate;
mod graph;
mod rewrite;
mod shape;

pub use bounds::{Bounds, INFINITY};
pub use data::{Cells, Field, IndexRange};
pub use domain::Domain;
pub use evaluate::{Evaluator, apply};
pub use graph::{Graph, Node, Op};
pub use rewrite::Leaf;
pub use shape::{Check, Objective, Output, RuleShape, Sense, Shape};
