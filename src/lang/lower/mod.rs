//! The interpreter that turns a checked program into a graph.
//!
//! What is known is computed; what is not becomes a node. An undefined value is a condition that
//! waits on a stack for the nearest Boolean context, or in a rule becomes a check of its own.

mod arithmetic;
mod array;
mod bound;
mod cases;
mod claim;
mod declare;
mod evaluate;
mod frame;
mod index;
mod intervals;
mod iterate;
mod loop_index;
mod machine;
mod model;
mod native;
mod precondition;
mod rule;
mod set;
mod show;
mod undefined;
mod value;

pub use claim::LoweredClaim;
pub use frame::Frame;
pub use machine::{Binding, Inputs, Known, Lowered, Machine};
pub use value::Value;
