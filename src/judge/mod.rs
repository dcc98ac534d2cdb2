//! Says of a reply that it is right, that it is wrong and why, or which limit kept it from knowing.

mod backed;
mod claim;
mod contract;
mod model;
mod panel;
mod reference;
mod ruling;
mod shape;
mod view;
mod words;

pub use contract::Judge;
pub use model::ModelJudge;
pub use reference::Reference;
pub use ruling::{Deciders, Judgement, Limit, Ruling};

use crate::candidate::Setup;

/// One thread's judge.
pub fn start<'a>(setup: Setup<'a>, reference: Option<&'a Reference>) -> Box<dyn Judge + 'a> {
    let inner = for_optimality(setup, reference);
    match setup.problem.model.claim() {
        Some(claim) => Box::new(claim::ClaimJudge { claim, inner }),
        None => inner,
    }
}

/// The same, but it asks for the best answer even where there is a claim.
pub fn for_optimality<'a>(
    setup: Setup<'a>,
    reference: Option<&'a Reference>,
) -> Box<dyn Judge + 'a> {
    match reference {
        _ if setup.format.compares_words() => Box::new(words::WordsJudge::new(setup, reference)),
        // Engines that the user has named must decide every instance themselves.
        Some(reference) if setup.settings.oracles.is_empty() => {
            Box::new(backed::BackedJudge::new(setup, reference))
        }
        _ => Box::new(ModelJudge::new(setup)),
    }
}
