//! The expression graph that every model is lowered to, and its exact evaluator.

mod alias;
mod bounds;
mod build;
mod data;
mod domain;
mod evaluate;
mod failure;
mod graph;
mod linear;
mod partial;
mod parts;
mod rewrite;
mod shape;
mod task;

pub use bounds::{Bounds, INFINITY};
pub use data::{Cells, Field, IndexRange};
pub use domain::Domain;
pub use evaluate::{Evaluator, apply};
pub use failure::RuleFailure;
pub use graph::{Graph, Node, Op};
pub use linear::LinearForm;
pub use partial::Partial;
pub use rewrite::Leaf;
pub use shape::{Check, Objective, Output, RuleShape, Sense, Shape};
pub use task::{Pin, Task};
