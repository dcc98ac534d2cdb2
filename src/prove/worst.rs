//! The worst ratio of a rule's objective to the best. Each instance that a search turns up is
//! measured anew: the rule is run by the evaluator, and the optimum comes from the oracle.

use std::sync::Arc;

use serde_json::Value;

use super::prover::{Prover, Seen};
use super::query::{Found, find};
use super::smallest::descend;
use crate::budget::Budget;
use crate::certificate::Lowering;
use crate::certificate::format::Said;
use crate::engine::{Goal, Oracle, Query};
use crate::error::{Decided, Error, Result};
use crate::ir::Ratio;
use crate::questions::Question;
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
pub fn raise(prover: &Prover, seen: &mut Seen, found: Found) -> Result<()> {
    let (ratio, _) = measure(prover, &found.instance, &found.choices, prover.budget)?;
    if seen
        .worst
        .as_ref()
        .is_some_and(|held| !ratio.is_worse_than(held.0))
    {
        return Err(disagreement());
    }
    offer(seen, ratio, found.instance)
}

/// The ratio with these choices, and a best answer.
fn measure(
    prover: &Prover,
    instance: &Instance,
    choices: &[i64],
    budget: Budget,
) -> Result<(Ratio, Vec<i64>)> {
    let piece = prover.rule.subject.alone(instance)?;
    let Said::Possible(said) = piece.run(choices)? else {
        return Err(disagreement());
    };
    let mut lowering = Lowering::new(prover.rule.subject.model, &piece.first, budget)?;
    let own = lowering.spelled_out(&lowering.pins(&said)?);
    let mut oracle = Oracle::new(lowering.task.clone(), false);
    let best = oracle
        .ask(&Query::new(&instance.cells, Goal::Best), budget)?
        .answer;
    let (own, best) = own.zip(best).ok_or_else(disagreement)?;
    let mut objective = |answer: &[i64]| {
        let ranked = lowering.rank(&instance.cells, answer).ok();
        ranked.and(lowering.objective()).ok_or_else(disagreement)
    };
    let ratio = Ratio {
        got: objective(&own)?,
        best: objective(&best.vars)?,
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
    let piece = subject.alone(&instance)?;
    let mut questions = piece.questions()?;
    let wanted = Vec::from_iter(is_beaten.then(|| questions.condition(reaches)));
    let found = find(&piece, &questions, &wanted, grace, &|| false)?;
    let chosen = found.ok_or_else(disagreement)?.choices;
    let (measured, witness) = measure(prover, &instance, &chosen, grace)?;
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
