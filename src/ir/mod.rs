//! The expression graph that every model is lowered to, and its exact evaluator.
//!
//! Every operation is total and every node has bounds, so nothing here can fail or overflow.

mod alias;
mod batch;
mod bounds;
mod build;
mod data;
mod domain;
mod evaluate;
mod failure;
mod graph;
mod lane;
mod lanes;
mod linear;
mod op;
mod outcomes;
mod partial;
mod parts;
mod ratio;
mod shape;
mod tape;
mod task;
mod translation;

pub use batch::BatchEvaluator;
pub use bounds::{Bounds, INFINITY};
pub use build::Leaf;
pub use data::{Cells, Field, IndexRange};
pub use domain::Domain;
pub use evaluate::Evaluator;
pub use failure::{Ranked, RuleFailure, confine, rank, var_domains};
pub use graph::{Graph, MAX_FACTOR_VALUES};
pub use lane::Lane;
pub use lanes::Point;
pub use linear::LinearForm;
pub use op::{Node, Op, apply};
pub use outcomes::Outcomes;
pub use partial::Partial;
pub use ratio::Ratio;
pub use shape::{Check, Objective, Output, RuleShape, Sense, Shape};
pub use task::{Pin, Task};
pub use translation::{ProcedureShape, Translation};
