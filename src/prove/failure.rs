//! From an instance on which a search says that the rule fails to the smallest, replayed.

use std::sync::Arc;
use std::time::Duration;

use super::prover::Prover;
use super::race::{Route, Settled};
use crate::budget::Budget;
use crate::candidate::{Care, Definition};
use crate::error::{Decided, Result};
use crate::pipeline::source::{ByWeight, Explorer, Origin, Source};
use crate::pipeline::{Counterexample, Failure, Ledger, Pipeline, Stage, Worker};
use crate::query::{Queried, descend, reach};
use crate::questions::Method;
use crate::sample::shrink;
use crate::space::{Block, Instance};

/// A light counterexample is shown to be the first sooner by a walk than by a solver.
const SHORT_WALK: Duration = Duration::from_secs(1);
/// How far an open range is drawn from.
pub const DRAWN_VALUES: i64 = 30;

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
    let is_queried =
        settled.map_or(!prover.about_ratio, |own| own.refusal.is_none()) && prover.solver().is_ok();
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
    let is_first = walk_up_to(
        prover,
        &mut best,
        ledger,
        budget.share(0.1).within(SHORT_WALK),
    )?;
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
    let is_by_cases = settled.is_some_and(|own| own.route == Route::Cases);
    if !is_first
        && ((is_by_cases && descend_by(by_cases, budget.share(0.25))?)
            || (is_queried && descend_by(Method::Sat, budget.share(0.7))?))
    {
        if prover
            .comparison()
            .up_to(subject, open, &best)
            .decided()?
            .is_some()
        {
            ledger.enter_descent(best.clone());
        }
    } else if !is_first {
        walk_up_to(prover, &mut best, ledger, budget)?;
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

/// Tries the instances before `best`, and moves it to one that fails. Whether it is then the first.
fn walk_up_to(
    prover: &Prover,
    best: &mut Instance,
    ledger: &mut Ledger,
    budget: Budget,
) -> Result<bool> {
    if prover.about_ratio {
        return Ok(false);
    }
    let mut walk = ByWeight::new(prover.pipeline.scope, None).up_to(Some(best.clone()));
    let stage = Stage::new(Origin::Walk, Care::Alone, budget);
    let pass = prover.pipeline.run(&mut walk, &[0], stage)?.remove(0);
    ledger.enter_probe(pass, true);
    if let Some(least) = ledger.least().filter(|least| least.instance < *best) {
        best.clone_from(&least.instance);
    }
    Ok(ledger.is_cleared_up_to(best))
}

/// Runs it on an instance that its translation was refused on, on the lightest, and on random ones.
/// That shows most failures at once, while a solver may be stuck on an earlier shape.
pub fn look(
    prover: &Prover,
    open: &[Arc<Block>],
    ledger: &mut Ledger,
    budget: Budget,
) -> Result<Option<Counterexample>> {
    let scope = prover.pipeline.scope.capped(DRAWN_VALUES)?;
    let pipeline = Pipeline {
        scope: &scope,
        ..prover.pipeline
    };
    let care = if prover.about_ratio {
        Care::Ratio
    } else {
        Care::Quick
    };
    let mut failing = None;
    if let Definition::Function(function) = pipeline.candidates[0].subject.definition()
        && let Some(suspect) = function.translations.take_suspect()
    {
        let alone = [Instance::alone(&scope.problem.model, &suspect.fields())];
        let failure = pipeline.worker().fails(0, &alone, care, budget).decided()?;
        failing = failure.flatten().map(|_| suspect);
    }
    let mut is_covered = false;
    let mut first = |source: &mut dyn Source, origin, budget| {
        if is_covered {
            return Ok(None);
        }
        let pass = (pipeline.run(source, &[0], Stage::new(origin, care, budget))?).remove(0);
        is_covered = pass.is_complete() && pass.tally.gaps.is_thorough();
        let failure = pass.tally.finds.least;
        // One that needs other calls before it is no part of a proof.
        let alone = failure.map(|own| {
            pipeline
                .worker()
                .fails(0, &[own.instance], care, prover.budget)
        });
        Ok(alone.transpose()?.flatten().map(|own| own.instance))
    };
    let mut walk = ByWeight::new(&scope, None);
    if failing.is_none() {
        failing = first(&mut walk, Origin::Walk, budget.share(0.4))
            .within_limits()?
            .flatten();
    }
    if failing.is_none() {
        let (sampler, settings) = (pipeline.sampler(), pipeline.setup.settings);
        let drawn = Explorer::new(&sampler, settings.seed, None, settings.instance_limit())
            .and_then(|mut explorer| first(&mut explorer, Origin::Random, budget));
        failing = drawn.within_limits()?.flatten();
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
