//! Says of a reply that it is right, that it is wrong and why, or which limit kept it from knowing.

mod backed;
mod contract;
mod demand;
mod model;
mod nudge;
mod panel;
mod reference;
mod ruling;
mod shape;
mod view;
mod words;

pub use contract::Judge;
pub use demand::Demand;
pub use model::ModelJudge;
pub use reference::Reference;
pub use ruling::{Deciders, Judgement, Ruling};

use crate::candidate::Setup;

/// One thread's judge.
pub fn start<'a>(
    setup: Setup<'a>,
    reference: Option<&'a Reference>,
    demand: Demand<'a>,
) -> Box<dyn Judge + 'a> {
    let inner: Box<dyn Judge> = match reference {
        _ if setup.format.compares_words() => Box::new(words::WordsJudge::new(setup, reference)),
        // Engines that the user has named must decide every instance themselves.
        Some(reference) if setup.settings.oracles.is_empty() => {
            Box::new(backed::BackedJudge::new(setup, reference))
        }
        _ => Box::new(ModelJudge::new(setup)),
    };
    match demand {
        Demand::Best => inner,
        _ => Box::new(demand::DemandJudge { demand, inner }),
    }
}
