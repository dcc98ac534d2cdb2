//! Reports a reference that was found at fault, as a failure of its own.

use super::minimize::{LEAST_WORK, close, conclude};
use super::replay::present;
use crate::error::Result;
use crate::judge::Demand;
use crate::pipeline::{Aim, Failure, Ledger, Outcome, Pipeline};

/// `is_given` says that the instances came from a file, so that the scope need not hold them.
pub fn blame_reference(pipeline: Pipeline, is_given: bool) -> Result<Option<Outcome>> {
    let Some((reference, fault)) = pipeline.reference.and_then(|own| Some((own, own.fault()?)))
    else {
        return Ok(None);
    };
    // A reference must be best, whatever the candidates were held to.
    let pipeline = Pipeline {
        candidates: std::slice::from_ref(&reference.candidate),
        demand: Demand::Best,
        ..pipeline.trusting(None)
    };
    let failure = Failure::bare(fault.instance, fault.kind, fault.reason);
    let mut ledger = Ledger::new(Aim::Budget);
    ledger.offer(failure.clone());
    let mut outcome = if is_given {
        let (found, _) = present(pipeline, 0, failure, true)?;
        close(pipeline, ledger, &reference.candidate.name, Some(found))
    } else {
        let budget = pipeline.setup.settings.budget.within(LEAST_WORK);
        conclude(pipeline, vec![ledger], budget)?.remove(0)
    };
    (outcome.is_reference, outcome.scope.claim) = (true, None);
    outcome.covered.given = is_given;
    Ok(Some(outcome))
}
