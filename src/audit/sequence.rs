//! Failures that need several cases in one run: finding the shortest such run.

use crate::budget::Budget;
use crate::candidate::{Care, Kind};
use crate::error::{Decided, Result};
use crate::pipeline::{Failure, Worker};
use crate::sample::shrink;
use crate::space::{Instance, Scope};

/// Drops ever shorter stretches of cases, then shrinks each case, while the run still fails. If
/// a case of what is left fails alone, that becomes the failure.
pub fn shorten(
    scope: &Scope,
    worker: &mut Worker,
    place: usize,
    failure: &mut Failure,
    budget: Budget,
) -> Result<()> {
    let (mut run, shortening) = (failure.run.clone(), budget.share(0.7));
    let mut fails = |cases: &[Instance]| {
        let found = worker
            .fails(place, cases, Care::Together, shortening)
            .decided()?;
        Ok(found.flatten().map(|found| *failure = found).is_some())
    };
    // Running it whole once more says which case goes wrong.
    fails(&run)?;
    let mut stretch = run.len().div_ceil(2);
    while run.len() > 1 && !shortening.is_spent() {
        let (before, mut end) = (run.len(), run.len());
        while end > 0 && run.len() > stretch && !shortening.is_spent() {
            let start = end.saturating_sub(stretch);
            let rest = [&run[..start], &run[end..]].concat();
            if fails(&rest)? {
                run = rest;
            }
            end = start;
        }
        if stretch == 1 && run.len() == before {
            break;
        }
        stretch = stretch.div_ceil(2);
    }
    for index in (0..run.len()).take_while(|_| !shortening.is_spent()) {
        let mut trial = run.clone();
        run[index] = shrink(scope, run[index].clone(), shortening, &mut |case| {
            trial[index] = case.clone();
            fails(&trial)
        })?;
    }
    if failure.run.is_empty() {
        return Ok(());
    }
    failure.kind = Kind::Sequence;
    match worker.fails(place, &run, Care::Alone, budget).decided()? {
        Some(Some(alone)) => *failure = alone,
        Some(None) => failure.reason += "; each case is right in a run of its own",
        None => {}
    }
    Ok(())
}
