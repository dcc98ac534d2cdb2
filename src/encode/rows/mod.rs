//! IR to integer linear rows, for a task whose instance is already bound.

mod encoder;
mod globals;
mod program;
mod write;

pub use encoder::Encoder;
pub use program::{Linear, Program, Relation};
