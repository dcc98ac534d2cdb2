//! The worst ratio of a rule's objective to the best. Each instance that a search turns up is
//! measured anew: the rule is run by the evaluator, and the optimum comes from the oracle.

use std::sync::Arc;

use serde_json::Value;

use super::prover::{Prover, Seen};
use super::smallest::descend;
use crate::budget::Budget;
use crate::certificate::format::Said;
use crate::engine::{Goal, Oracle, Query};
use crate::error::{Decided, Error, Result};
use crate::ir::{Ratio, Sense, Task};
use crate::query::{Found, alone, find};
use crate::questions::{Piece, Question, Questions};
use crate::settings::DEFAULT_WORK;
use crate::space::{Block, Case, Instance};

pub struct Worst {
    pub ratio: Ratio,
    pub values: Value,
    pub input: String,
    pub choices: Value,
    pub(super) instance: Instance,
    pub(super) chosen: Vec<i64>,
    /// A best answer.
    pub(super) witness: Vec<i64>,
}

/// Keeps the worse ratio, and of two equal ones the smaller instance.
pub fn offer(seen: &mut Seen, ratio: Ratio, instance: Instance) -> Result<()> {
    if !ratio.is_defined() {
        return Err(Error::input(format!(
            "--worst needs objectives that are not negative, but where the inputs are {:?} the rule gets {} and the best is {}",
            instance.cells, ratio.got, ratio.best
        )));
    }
    let wins = |held: &(Ratio, Instance)| ratio.compare(held.0).then(held.1.cmp(&instance)).is_gt();
    if seen.worst.as_ref().is_none_or(wins) {
        seen.worst = Some((ratio, instance));
    }
    Ok(())
}

fn disagreement() -> Error {
    Error::contradiction("a ratio did not come back when its instance was replayed")
}

/// Takes in an instance that SAT says is worse than all before it.
pub fn raise(prover: &Prover, piece: &Piece, seen: &mut Seen, found: Found) -> Result<()> {
    let (ratio, _) = measure(piece, &found, prover.budget)?;
    if seen
        .worst
        .as_ref()
        .is_some_and(|held| !ratio.is_worse_than(held.0))
    {
        return Err(disagreement());
    }
    offer(seen, ratio, found.instance)
}

/// The ratio of a run that a query found, and a best answer.
fn measure(piece: &Piece, found: &Found, budget: Budget) -> Result<(Ratio, Vec<i64>)> {
    let (cells, task) = (&found.instance.cells, Task::of(&piece.shape));
    let goal = piece.shape.objective.ok_or_else(disagreement)?;
    let run = piece.evaluate(cells, &found.choices)?;
    let mut oracle = Oracle::new(task.into(), false);
    let best = oracle.ask(&Query::new(cells, Goal::Best), budget)?.answer;
    let (Said::Possible(_), Some(best)) = (piece.said(&run), best) else {
        return Err(disagreement());
    };
    let oriented = |cost: i64| {
        if goal.sense == Sense::Minimize {
            cost
        } else {
            -cost
        }
    };
    let pins = piece.pins(&run);
    let own = Query {
        pins: &pins,
        ..Query::new(cells, Goal::Best)
    };
    let own = oracle.ask(&own, budget)?.answer.ok_or_else(disagreement)?;
    let got = oriented(own.key[0]);
    let ratio = Ratio {
        best: oriented(best.key[0]),
        got,
    };
    Ok((ratio, best.vars))
}

/// Moves to the smallest instance with the record's ratio, as time allows, and replays it.
/// An enumerated block has offered its smallest already.
pub fn present(
    prover: &Prover,
    (ratio, mut instance): (Ratio, Instance),
    by_sat: &[Arc<Block>],
    is_proved: bool,
) -> Result<Worst> {
    let (subject, reaches) = (prover.rule.subject, Question::Reaches(ratio));
    let is_beaten = ratio.got != ratio.best;
    if is_beaten {
        let budget = prover.minimizing_budget().within(DEFAULT_WORK);
        descend(subject, by_sat, &[reaches], &mut instance, &mut Ok, budget).decided()?;
    }

    let grace = prover.replay_budget();
    let piece = alone(subject, &instance, grace)?;
    let mut questions = Questions::new(&piece)?;
    questions.require_costs()?;
    let wanted = Vec::from_iter(is_beaten.then(|| questions.condition(reaches)));
    let found = find(&piece, &questions, &wanted, grace, &|| false)?;
    let found = found.ok_or_else(disagreement)?;
    let ((measured, witness), chosen) = (measure(&piece, &found, grace)?, found.choices);
    if ratio.is_worse_than(measured) || (measured.is_worse_than(ratio) && is_proved) {
        return Err(disagreement());
    }

    let setup = prover.pipeline.setup;
    let mut runner = prover.pipeline.candidates[0].subject.start(setup);
    let choices = runner.describe(Case::of(&instance), &chosen, grace);
    Ok(Worst {
        ratio: measured,
        values: setup.problem.instance_json(&instance.fields())?,
        input: setup.input(std::slice::from_ref(&instance))?,
        choices: choices.unwrap_or_default(),
        instance,
        chosen,
        witness,
    })
}
