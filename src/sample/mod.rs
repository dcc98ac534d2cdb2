//! Random valid instances, their neighbors, and smaller failures, all derived from the model.
//!
//! What is drawn depends on the seed, the unit and the count alone: never on earlier calls, on
//! threads or on time. So solvers start fresh, and their limits count effort.

mod chance;
mod draft;
mod draw;
mod mutate;
mod plant;
mod relax;
mod repair;
mod shrink;
mod sizes;
mod style;
#[cfg(test)]
mod tests;

use std::cell::Cell;

pub use shrink::shrink;

use crate::space::Scope;

pub struct Sampler<'s> {
    scope: &'s Scope<'s>,
    /// The share of blocks that get planted instances: a fact of the scope, found on first use.
    planting: Option<f64>,
    /// While blocks that are too large may be passed over: the widest that was.
    spared: Cell<Option<usize>>,
}

impl<'s> Sampler<'s> {
    pub fn new(scope: &'s Scope<'s>) -> Self {
        Self {
            scope,
            planting: None,
            spared: Cell::new(None),
        }
    }
}
