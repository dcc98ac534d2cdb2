//! Random valid instances, their neighbors, the extremes, and smaller failures, all derived from
//! the model.
//!
//! What is drawn depends on the scope and the arguments alone: never on earlier calls, on threads
//! or on time. So solvers start fresh, and their limits count effort.

mod batch;
mod chance;
mod draft;
mod extremes;
mod generator;
mod graph;
mod hints;
mod keeper;
mod mixed;
mod mutate;
mod notable;
mod plant;
mod profile;
mod quantity;
mod relax;
mod repair;
mod sampler;
mod shrink;
mod sizing;
mod structure;
mod style;
#[cfg(test)]
mod tests;
mod uniform;

pub use extremes::Extreme;
pub use keeper::Keeper;
pub use quantity::{Limit, Quantity};
pub use sampler::Sampler;
pub use shrink::shrink;
