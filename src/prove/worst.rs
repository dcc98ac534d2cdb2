//! The worst ratio of a rule's objective to the best. Each instance that a search turns up is
//! measured anew: the rule is run by the evaluator, and the optimum comes from the oracle.

use std::time::Duration;

use serde_json::Value;

use super::prover::{Prover, Seen};
use crate::budget::Budget;
use crate::certificate::format::{Approach, Said};
use crate::error::{Decided, Error, Result};
use crate::ir::{Ratio, Sense, Task};
use crate::query::{Found, Optimum, alone, find, find_worse};
use crate::query::{Queried, descend};
use crate::questions::{Method, Piece, Question, Questions};
use crate::settings::DEFAULT_WORK;
use crate::space::{Case, Instance};

/// What a case split finds is small already, so it gets little work to make it the smallest.
const SMALLER_BY_CASES: Duration = Duration::from_secs(2);
/// How far along a ray its example is.
const SHOWN_DISTANCE: i64 = 100;

pub struct Worst {
    pub ratio: Ratio,
    pub values: Value,
    pub input: String,
    pub choices: Value,
    /// The bound is then its limit, and this instance is only an example.
    pub approach: Option<Approach>,
    /// The step of the approach, for each input that moves.
    pub step: Value,
    pub(super) instance: Instance,
    pub(super) chosen: Vec<i64>,
    /// A best answer.
    pub(super) witness: Vec<i64>,
}

impl Worst {
    pub fn bound(&self) -> Ratio {
        self.approach.as_ref().map_or(self.ratio, |ray| ray.limit)
    }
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

/// Raises what has been seen until no run on the piece is worse.
pub fn climb(
    piece: &Piece,
    questions: &mut Questions,
    seen: &mut Seen,
    until: Budget,
) -> Result<()> {
    loop {
        let reached = seen.worst.as_ref().map(|record| record.0);
        seen.approach
            .take_if(|ray| reached.is_some_and(|ratio| !ray.0.limit.is_worse_than(ratio)));
        let limit = seen.approach.as_ref().map(|ray| ray.0.limit);
        let bound = limit.or(reached).unwrap_or(Ratio::ONE);
        let question = limit.map_or(Question::Worse(bound), Question::Reaches);
        seen.open = vec![question];
        let found = match (questions.condition(question), reached) {
            // Until some instance has an answer, any that has one is the worst so far.
            (_, None) => find(piece, questions, &[questions.present[1]], until, &|| false)?,
            (condition, _) => find_worse(piece, questions, condition, bound, until)?,
        };
        let Some(found) = found else {
            return Ok(());
        };
        let (ratio, _) = measure(piece, &found, until)?;
        if reached.is_some_and(|held| !ratio.is_worse_than(held)) {
            return Err(disagreement());
        }
        offer(seen, ratio, found.instance.clone())?;
        match found.ray {
            Some(ray) if !ray.limit.is_defined() => {
                return Err(Error::input(format!(
                    "--worst needs objectives that are not negative, but one falls without end from the inputs {:?} in steps of {:?}",
                    found.instance.cells, ray.step
                )));
            }
            Some(ray) if ray.limit.is_worse_than(bound) => {
                seen.approach = Some((ray, found.instance))
            }
            _ => {}
        }
    }
}

/// The ratio of a run that a query found, and a best answer.
fn measure(piece: &Piece, found: &Found, budget: Budget) -> Result<(Ratio, Vec<i64>)> {
    let (cells, mut optimum) = (&found.instance.cells, Optimum::new(Task::of(&piece.shape)));
    let goal = piece.shape.objective.ok_or_else(disagreement)?;
    let run = piece.evaluate(cells, &found.choices)?;
    let best = optimum.best(cells, &[], budget)?;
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
    let own = optimum
        .best(cells, &piece.pins(&run), budget)?
        .ok_or_else(disagreement)?;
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
    queried: &[Queried],
    is_proved: bool,
) -> Result<Worst> {
    if ratio.got != ratio.best {
        let (subject, reaches) = (prover.rule.subject, Question::Reaches(ratio));
        let is_by_sat = queried.iter().any(|each| each.method == Method::Sat);
        let work = if is_by_sat {
            DEFAULT_WORK
        } else {
            SMALLER_BY_CASES
        };
        let budget = prover.minimizing_budget().within(work);
        descend(subject, queried, &[reaches], &mut instance, &mut Ok, budget).decided()?;
    }
    let worst = replay(prover, ratio, instance)?;
    match worst.ratio.is_worse_than(ratio) && is_proved {
        true => Err(disagreement()),
        false => Ok(worst),
    }
}

/// Replays an instance some way along a ray, where the ratio is near its limit.
pub fn present_approach(
    prover: &Prover,
    (mut ray, mut instance): (Approach, Instance),
    is_proved: bool,
) -> Result<Worst> {
    let largest = ray.step.iter().map(|step| step.abs()).max().unwrap_or(1);
    let steps = (SHOWN_DISTANCE / largest.max(1)).max(1);
    let variables = ray.variables.iter_mut().map(|[start, step]| (start, *step));
    for (start, step) in instance
        .cells
        .iter_mut()
        .zip(ray.step.clone())
        .chain(variables)
    {
        *start = start.saturating_add(step.saturating_mul(steps));
    }
    let (problem, block) = (prover.pipeline.setup.problem, instance.block.clone());
    // The rule's choices are part of the ray, so the run is known without a search.
    let piece = alone(prover.rule.subject, &instance, prover.replay_budget())?;
    let choices = ray.variables.iter().take(piece.run.rule.graph.vars().len());
    let run = Found {
        choices: choices.map(|choice| choice[0]).collect(),
        instance: piece.first.clone(),
        rival: Vec::new(),
        ray: None,
    };
    let ratio =
        measure(&piece, &run, prover.replay_budget()).map_or(Ratio::ONE, |measured| measured.0);
    let worst = replay(prover, ratio, instance)?;
    if is_proved && !ray.limit.is_worse_than(worst.ratio) {
        return Err(disagreement());
    }
    let inputs = block.inputs.iter().zip(problem.model.inputs());
    let moving = inputs.filter_map(|(input, declared)| {
        let step = &ray.step[input.cells.clone()];
        let shown = if input.dims.is_empty() {
            step[0].into()
        } else {
            Value::from(step)
        };
        step.iter()
            .any(|&step| step != 0)
            .then(|| (declared.name.clone(), shown))
    });
    Ok(Worst {
        step: Value::Object(moving.collect()),
        approach: Some(ray),
        ..worst
    })
}

/// Runs the rule on the instance alone, with choices that are as bad as `ratio` or worse.
fn replay(prover: &Prover, ratio: Ratio, instance: Instance) -> Result<Worst> {
    let (subject, reaches) = (prover.rule.subject, Question::Reaches(ratio));
    let is_beaten = ratio.got != ratio.best;
    let (setup, grace) = (prover.pipeline.setup, prover.replay_budget());
    let worst = Worst {
        values: setup.problem.instance_json(&instance.fields())?,
        input: setup.input(std::slice::from_ref(&instance))?,
        choices: Value::Null,
        approach: None,
        step: Value::Null,
        chosen: Vec::new(),
        witness: Vec::new(),
        instance,
        ratio,
    };
    let instance = &worst.instance;
    let lowered = alone(subject, instance, grace).and_then(|piece| {
        let questions = Questions::new(&piece)?;
        questions.require_costs().map(|()| (piece, questions))
    });
    let (piece, mut questions) = match lowered {
        // With no formula, the ratio can only have come from running it.
        Err(error) if error.is_limit() && !grace.is_spent() && !instance.block.is_open() => {
            return Ok(worst);
        }
        lowered => lowered?,
    };
    let wanted = Vec::from_iter(is_beaten.then(|| questions.condition(reaches)));
    let found = find(&piece, &questions, &wanted, grace, &|| false)?;
    let found = found.ok_or_else(disagreement)?;
    let ((measured, witness), chosen) = (measure(&piece, &found, grace)?, found.choices);
    if ratio.is_worse_than(measured) {
        return Err(disagreement());
    }

    let mut runner = prover.pipeline.candidates[0].subject.start(setup);
    let shown = if instance.block.is_open() {
        &piece.first
    } else {
        instance
    };
    let run = [(shown.clone(), chosen.clone())];
    if subject.is_function() && !prover.comparison().on_runs(&piece, &run)? && is_beaten {
        return Err(Error::undecided(format!(
            "the order of a set matters: on {} it has the ratio {measured} with an order that Python \
             allows, though not with the one that it takes here; sort the set, or choose from it with `random`",
            worst.values
        )));
    }
    let choices = runner.describe(Case::of(shown), &chosen, grace);
    Ok(Worst {
        ratio: measured,
        choices: choices.unwrap_or_default(),
        chosen,
        witness,
        ..worst
    })
}
