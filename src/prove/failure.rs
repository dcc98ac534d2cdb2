//! From an instance on which a search says that the rule fails to the smallest, replayed.

use std::sync::Arc;

use super::prover::Prover;
use super::race::{Route, Settled};
use super::smallest::{Queried, descend, reach};
use crate::budget::Budget;
use crate::candidate::Care;
use crate::error::{Decided, Error, Result};
use crate::pipeline::source::{ByWeight, Origin};
use crate::pipeline::{Counterexample, Failure, Ledger, Pipeline, Stage, Worker};
use crate::query::{alone, find};
use crate::questions::{Method, Question, Questions};
use crate::sample::shrink;
use crate::space::{Block, Instance};

/// `open` are the blocks in which the rule is not known to be right, from the one that was settled.
pub fn expose(
    prover: &Prover,
    mut failing: Instance,
    settled: &Settled,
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
    let mut fails = |instance: &Instance| match prover.about_ratio {
        true => is_faulty(prover, instance, budget),
        false => {
            Ok((worker.fails(0, std::slice::from_ref(instance), Care::Alone, budget)?).is_some())
        }
    };
    let mut lower = |instance| shrink(pipeline.scope, instance, budget.share(0.25), &mut fails);
    let mut best = lower(failing)?;
    let (subject, faults) = (prover.rule.subject, prover.faults());
    let mut descend_by = |method, budget| {
        let queried = open.iter().enumerate().map(|(place, block)| Queried {
            symmetry: settled.symmetry.as_ref().filter(|_| place == 0),
            block,
            method,
        });
        let queried: Vec<_> = queried.collect();
        let ended = descend(subject, &queried, &faults, &mut best, &mut lower, budget);
        ended.decided().map(|ended| ended.is_some())
    };
    let by_cases = Method::Cases(budget.remaining().map(|left| left / 8));
    if (settled.route == Route::Cases && descend_by(by_cases, budget.share(0.25))?)
        || descend_by(Method::Sat, budget)?
    {
        ledger.enter_descent(best.clone());
    } else if !prover.about_ratio {
        // Where no formula can be had, every earlier instance is tried.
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
    if best != failure.instance {
        failure = replay(prover, &mut worker, &best)
            .decided()?
            .unwrap_or(failure);
    }
    let budget = prover.replay_budget().share(0.1);
    Counterexample::new(failure, pipeline.setup, &mut *worker.judge, budget)
}

/// Whether some choice makes the rule crash, err or miss an answer, so that it has no ratio.
fn is_faulty(prover: &Prover, instance: &Instance, budget: Budget) -> Result<bool> {
    let piece = alone(prover.rule.subject, instance, budget)?;
    let mut questions = Questions::new(&piece)?;
    let ways = [Question::Crash, Question::Invalid, Question::Missed];
    let ways = ways.map(|way| questions.condition(way));
    let faulty = questions.graph.or(ways);
    Ok(find(&piece, &questions, &[faulty], budget, &|| false)?.is_some())
}

fn replay(prover: &Prover, worker: &mut Worker, instance: &Instance) -> Result<Failure> {
    let found = worker.fails(
        0,
        std::slice::from_ref(instance),
        Care::Alone,
        prover.replay_budget(),
    )?;
    found.ok_or_else(|| {
        Error::contradiction("a counterexample did not come back when it was replayed")
    })
}
