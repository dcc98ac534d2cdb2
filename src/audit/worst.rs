//! From the worst ratio in a ledger to an instance that shows it.
//!
//! Invariant: a ratio is one that was judged against the optimum. Nothing here says that no
//! instance is worse.

use std::time::Duration;

use crate::budget::Budget;
use crate::candidate::{Care, Kind};
use crate::error::{Decided, Error, Result};
use crate::ir::Ratio;
use crate::judge::Demand;
use crate::pipeline::source::Origin;
use crate::pipeline::{Failure, Ledger, Pipeline, Stage, WorstSeen};
use crate::sample::shrink;
use crate::settings::{Coverage, Settings};
use crate::space::Instance;

const SHRINKING_WORK: Duration = Duration::from_secs(2);

/// A bad instance for the first candidate, from a climb that ends once `patience` has passed
/// without a record. `None` if every answer was best.
pub fn find_bad_ratio(
    pipeline: Pipeline,
    patience: Duration,
    budget: Budget,
) -> Result<Option<(Ratio, Instance)>> {
    let settings = Settings {
        worst: true,
        coverage: Coverage::Default,
        budget,
        ..pipeline.setup.settings.clone()
    };
    let pipeline = Pipeline {
        demand: Demand::Rated,
        ..pipeline.with(&settings)
    };
    let mut climber = pipeline.climber(0)?.with_patience(patience);
    let stage = Stage::new(Origin::Random, Care::Quick, budget.share(0.8));
    let pass = pipeline.run(&mut climber, &[0], stage)?.remove(0);
    let Some(record) = pass.tally.finds.worst else {
        return Ok(None);
    };
    let seen = present_worst(pipeline, 0, record, budget)?;
    Ok(seen
        .example
        .map(|found| (seen.ratio, found.failure.instance)))
}

/// Under `--worst`: for each candidate that has not failed, by its place, the worst ratio in its
/// ledger. The instance is shrunk as far as the ratio allows.
pub fn worst_seen(
    pipeline: Pipeline,
    ledgers: &[(usize, &Ledger)],
    budget: Budget,
) -> Result<Vec<Option<WorstSeen>>> {
    let mut all = Vec::new();
    for (done, &(place, ledger)) in ledgers.iter().enumerate() {
        let is_asked = pipeline.setup.settings.worst && ledger.least().is_none();
        let record = ledger.tally().finds.worst.clone().filter(|_| is_asked);
        let budget = budget.share(1.0 / (ledgers.len() - done) as f64);
        let seen = record.map(|record| present_worst(pipeline, place, record, budget));
        all.push(seen.transpose()?);
    }
    Ok(all)
}

fn present_worst(
    pipeline: Pipeline,
    place: usize,
    (ratio, instance): (Ratio, Instance),
    budget: Budget,
) -> Result<WorstSeen> {
    let Ratio { got, best } = ratio;
    if !ratio.is_defined() {
        let values = pipeline.setup.problem.instance_json(&instance.fields())?;
        return Err(Error::input(format!(
            "--worst needs objectives that are not negative, but on {values} the candidate gets \
             {got} and the best is {best}; --claim can bound their difference"
        )));
    }
    if got == best {
        let example = None;
        return Ok(WorstSeen { ratio, example });
    }
    let pipeline = Pipeline {
        demand: Demand::BetterThan(ratio),
        ..pipeline
    };
    let mut worker = pipeline.worker();
    let mut reaches = |instance: &Instance, budget: Budget| {
        let found = worker.fails(place, std::slice::from_ref(instance), Care::Quick, budget);
        let is_rated = |found: &Failure| found.ratio.is_some_and(Ratio::is_defined);
        Ok::<_, Error>(found.decided()?.flatten().filter(is_rated))
    };
    let mut worst = reaches(&instance, budget)?.unwrap_or_else(|| {
        let why = "this was seen once, and did not come back in a run of its own";
        Failure::bare(instance.clone(), Kind::Suboptimal, why.into())
    });
    // An instance of `--input` has a block of its own, and stays as it was given.
    if worst.ratio.is_some() && instance.block.instance_count() > 1 {
        let budget = budget.within(SHRINKING_WORK);
        shrink(pipeline.scope, instance, budget, &mut |smaller| {
            Ok(reaches(smaller, budget)?
                .map(|found| worst = found)
                .is_some())
        })?;
    }
    Ok(WorstSeen {
        ratio: worst.ratio.unwrap_or(ratio),
        example: Some(pipeline.show(&mut worker, worst)?),
    })
}
