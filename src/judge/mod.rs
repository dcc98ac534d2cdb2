//! Says of a reply that it is right, that it is wrong and why, or which limit kept it from knowing.

mod contract;
mod model;
mod panel;
mod ruling;
mod shape;
mod view;

pub use contract::Judge;
pub use model::ModelJudge;
pub use ruling::{Deciders, Judgement, Limit, Ruling};

use crate::candidate::Setup;

/// One thread's judge.
pub fn start(setup: Setup<'_>) -> Box<dyn Judge + '_> {
    Box::new(ModelJudge::new(setup))
}
