//! The search engine: what a contestant would write by hand, derived from the model.
//!
//! A shape is compiled once, with its inputs left symbolic, and each instance only runs the code.
//!
//! | step | file |
//! |---|---|
//! | drop defined variables and renamings of one answer | `../rewrite/` |
//! | derive each level's bounds and tests | `stages.rs`, `intervals.rs`, `narrow.rs` |
//! | write code that works on many answers at once | `program.rs`, run by `kernel.rs` |
//! | go through the answers | `tree.rs` prunes, `table.rs` lists them in advance |
//!
//! All arithmetic is exact: lanes are as wide as the graph's bounds require.

mod compiled;
mod decompose;
mod intervals;
mod kernel;
mod machine;
mod narrow;
mod per_shape;
mod program;
mod stages;
mod table;
#[cfg(test)]
mod tests;
mod tree;
mod walk;

use std::rc::Rc;

pub use compiled::Strategy;
pub use kernel::Processor;
pub use per_shape::PerShape;

use super::contract::{Engine, Goal, Query, Search};
use super::parts::search_by_parts;
use crate::budget::Budget;
use crate::ir::Task;
use compiled::Compiled;

/// Compiles each independent part of each instance. That takes far longer than running a small
/// search, but a long one gains from knowing the inputs.
pub struct PerInstance(pub Rc<Task>);

impl Engine for PerInstance {
    fn search(&mut self, query: &Query, budget: Budget) -> Search {
        search_by_parts(&self.0, query, |part, best| {
            let goal = if best { Goal::Best } else { Goal::Any };
            Compiled::new(part, Strategy::Tree, Processor::widest(), budget)?.search(
                &[],
                goal,
                &[],
                Some(budget),
            )
        })
    }
}
