//! From an instance on which a search says that the rule fails to the smallest, replayed.

use std::sync::Arc;
use std::time::Duration;

use super::prover::Prover;
use super::race::{Route, Settled};
use crate::candidate::{Care, Definition};
use crate::error::{Decided, Result};
use crate::pipeline::source::{ByWeight, Origin};
use crate::pipeline::{Counterexample, Failure, Ledger, Pipeline, Stage, Worker};
use crate::query::{Queried, descend, reach};
use crate::questions::Method;
use crate::sample::shrink;
use crate::space::{Block, Instance};

const LAST_LOOK: Duration = Duration::from_secs(3);

/// `open` are the blocks in which the rule is not known to be right, from the one that was settled.
pub fn expose(
    prover: &Prover,
    mut failing: Instance,
    settled: Option<&Settled>,
    open: &[Arc<Block>],
    ledger: &mut Ledger,
) -> Result<Counterexample> {
    // An open range holds nothing earlier beyond this reach, so from here on it can be finite.
    let scope = prover.pipeline.scope.capped(reach(&failing))?;
    failing.block = failing
        .block
        .capped(reach(&failing))
        .unwrap_or(failing.block);
    let prover = &Prover {
        pipeline: Pipeline {
            scope: &scope,
            ..prover.pipeline
        },
        ..*prover
    };
    let (pipeline, mut worker) = (prover.pipeline, prover.pipeline.worker());
    let mut failure = replay(prover, &mut worker, &failing)?;
    let budget = prover.minimizing_budget();
    let is_queried = settled.is_some_and(|own| own.refusal.is_none()) && prover.solver().is_ok();
    let care = if prover.about_ratio {
        Care::Ratio
    } else {
        Care::Alone
    };
    let mut fails = |instance: &Instance| match prover.about_ratio {
        true if is_queried => prover.solver()?.fails(instance, budget),
        _ => Ok((worker.fails(0, std::slice::from_ref(instance), care, budget)?).is_some()),
    };
    let mut lower = |instance| shrink(pipeline.scope, instance, budget.share(0.25), &mut fails);
    let mut best = lower(failing)?;
    let shrunk = best.clone();
    let (subject, faults) = (prover.rule.subject, prover.faults());
    let mut descend_by = |method, budget| {
        let queried = open.iter().enumerate().map(|(place, block)| Queried {
            symmetry: settled
                .and_then(|own| own.symmetry.as_ref())
                .filter(|_| place == 0),
            block,
            method,
        });
        let queried: Vec<_> = queried.collect();
        let ended = descend(subject, &queried, &faults, &mut best, &mut lower, budget);
        ended.decided().map(|ended| ended.is_some())
    };
    let by_cases = Method::Cases(budget.remaining().map(|left| left / 8));
    if (settled.is_some_and(|own| own.route == Route::Cases)
        && descend_by(by_cases, budget.share(0.25))?)
        || (is_queried && descend_by(Method::Sat, budget.share(0.7))?)
    {
        if prover
            .comparison()
            .up_to(subject, open, &best)
            .decided()?
            .is_some()
        {
            ledger.enter_descent(best.clone());
        }
    } else if !prover.about_ratio {
        // Where no solver gets there, every earlier instance is tried.
        let mut walk = ByWeight::new(pipeline.scope, None).up_to(Some(best.clone()));
        let pass = pipeline
            .run(
                &mut walk,
                &[0],
                Stage::new(Origin::Walk, Care::Alone, budget),
            )?
            .remove(0);
        ledger.enter_probe(pass, true);
        best = ledger.least().map_or(best, |least| least.instance.clone());
    }
    // Only an order of a set that Python does not take may make the first of these fail.
    for instance in [best, shrunk] {
        if instance < failure.instance {
            failure = (replay(prover, &mut worker, &instance).decided()?).unwrap_or(failure);
        }
    }
    let budget = prover.replay_budget().share(0.1);
    Counterexample::new(failure, pipeline.setup, &mut *worker.judge, budget)
}

/// Where no solver has settled a function, running it may still show a failure: on an instance that
/// its translation was refused on, or on a light one.
pub fn last_look(
    prover: &Prover,
    open: &[Arc<Block>],
    ledger: &mut Ledger,
) -> Result<Option<Counterexample>> {
    let (pipeline, budget) = (prover.pipeline, prover.budget.within(LAST_LOOK));
    let Definition::Function(function) = pipeline.candidates[0].subject.definition() else {
        return Ok(None);
    };
    let care = if prover.about_ratio {
        Care::Ratio
    } else {
        Care::Alone
    };
    let mut failing = None;
    if let Some(suspect) = function.translations.take_suspect() {
        let alone = [Instance::alone(
            &pipeline.setup.problem.model,
            &suspect.fields(),
        )];
        let failure = pipeline.worker().fails(0, &alone, care, budget).decided()?;
        failing = failure.flatten().map(|_| suspect);
    }
    if failing.is_none() && !open.iter().any(|block| block.is_open()) {
        let stage = Stage::new(Origin::Walk, care, budget);
        let mut passes = pipeline.run(&mut ByWeight::new(pipeline.scope, None), &[0], stage)?;
        failing = passes.remove(0).tally.finds.least.map(|own| own.instance);
    }
    (failing.map(|own| expose(prover, own, None, open, ledger))).transpose()
}

fn replay(prover: &Prover, worker: &mut Worker, instance: &Instance) -> Result<Failure> {
    let budget = prover.replay_budget();
    match prover.solver() {
        Ok(solver) => solver.replay(worker, instance, budget),
        Err(error) => {
            (worker.fails(0, std::slice::from_ref(instance), Care::Alone, budget)?).ok_or(error)
        }
    }
}
