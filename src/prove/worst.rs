//! The worst ratio of a rule's objective to the best. Each instance that a search turns up is
//! measured anew: the rule is run by the evaluator, and the optimum comes from the oracle.

use std::sync::Arc;

use serde_json::Value;

use super::query::{Found, find};
use super::smallest::descend;
use super::{Prover, Seen};
use crate::audit::{DEFAULT_BUDGET, Examiner};
use crate::budget::Budget;
use crate::certificate::Lowering;
use crate::certificate::format::Said;
use crate::engine::{Goal, Oracle, Query};
use crate::error::{Decided, Error, Result};
use crate::questions::{Question, Ratio};
use crate::space::{Block, Instance};

pub struct Record {
    pub instance: Instance,
    pub ratio: Ratio,
}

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

impl Record {
    pub fn new(instance: Instance, ratio: Ratio) -> Result<Self> {
        if !ratio.is_defined() {
            return Err(Error::input(format!(
                "--worst needs objectives that are not negative, but where the inputs are {:?} the rule gets {} and the best is {}",
                instance.cells, ratio.got, ratio.best
            )));
        }
        Ok(Self { instance, ratio })
    }

    /// Keeps the worse ratio, and of two equal ones the smaller instance.
    pub fn offer(self, worst: &mut Option<Self>) {
        let loses = |held: &Self| {
            held.ratio.is_worse_than(self.ratio)
                || (!self.ratio.is_worse_than(held.ratio) && held.instance <= self.instance)
        };
        if !worst.as_ref().is_some_and(loses) {
            *worst = Some(self);
        }
    }
}

fn disagreement() -> Error {
    Error::contradiction("a ratio did not come back when its instance was replayed")
}

impl Prover<'_> {
    /// Takes in an instance that SAT says is worse than all before it.
    pub(super) fn raise(&self, seen: &mut Seen, found: Found) -> Result<()> {
        let (ratio, _) = self.measure(&found.instance, &found.choices, self.budget)?;
        let record = Record::new(found.instance, ratio)?;
        if seen
            .worst
            .as_ref()
            .is_some_and(|held| !ratio.is_worse_than(held.ratio))
        {
            return Err(disagreement());
        }
        seen.worst = Some(record);
        Ok(())
    }

    /// The ratio with these choices, and a best answer.
    fn measure(
        &self,
        instance: &Instance,
        choices: &[i64],
        budget: Budget,
    ) -> Result<(Ratio, Vec<i64>)> {
        let piece = self.rule.subject.alone(instance)?;
        let Said::Possible(said) = piece.run(choices)? else {
            return Err(disagreement());
        };
        let mut lowering = Lowering::new(self.rule.subject.model, &piece.first, budget)?;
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
    pub(super) fn present(
        &self,
        record: Record,
        by_sat: &[Arc<Block>],
        is_proved: bool,
    ) -> Result<Worst> {
        let Record {
            mut instance,
            ratio,
        } = record;
        let (subject, reaches) = (self.rule.subject, Question::Reaches(ratio));
        let is_beaten = ratio.got != ratio.best;
        if is_beaten {
            let budget = self.minimizing_deadline().within(DEFAULT_BUDGET);
            descend(subject, by_sat, &[reaches], &mut instance, &mut Ok, budget).decided()?;
        }

        let grace = Budget::after(6 * DEFAULT_BUDGET);
        let piece = subject.alone(&instance)?;
        let mut questions = piece.questions()?;
        let wanted = Vec::from_iter(is_beaten.then(|| questions.condition(reaches)));
        let found = find(&piece, &questions, &wanted, &|| grace.is_spent())?;
        let chosen = found.ok_or_else(disagreement)?.choices;
        let (measured, witness) = self.measure(&instance, &chosen, grace)?;
        if ratio.is_worse_than(measured) || (measured.is_worse_than(ratio) && is_proved) {
            return Err(disagreement());
        }

        let (problem, fields) = (self.scope.problem, instance.fields());
        let mut examiner = Examiner::new(problem, &self.settings)?;
        let runner = examiner.runner(self.candidate, &instance)?;
        let choices = runner.map(|runner| runner.describe(&instance.cells, &chosen));
        Ok(Worst {
            ratio: measured,
            values: problem.instance_json(&fields)?,
            input: problem
                .write_input(problem.format(self.settings.format.as_deref())?, &[&fields])?,
            choices: choices.unwrap_or_default(),
            instance,
            chosen,
            witness,
        })
    }
}
