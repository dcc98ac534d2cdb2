//! What Gainsay knows of the built-in problems beyond their models. Only `registry` names them.

mod adapters;
mod evidence;
mod registry;

pub use evidence::Evidence;
pub use registry::{algorithms, checkers, evidence};
