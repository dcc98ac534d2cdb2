//! Puts a query to engines, and lets nothing out that the exact evaluator has not checked.

use std::rc::Rc;

use super::contract::{Goal, Query, Stop, Witness};
use super::kind::EngineKind;
use super::portfolio::Portfolio;
use super::ranker::Ranker;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::{Evaluator, Task};

/// A search for the best answer that has found none after so many first turns looks for any.
const SAFETY_NET: u32 = 32;

pub struct Decision {
    /// For [`Goal::BetterThan`], only ever a better answer.
    pub answer: Option<Witness>,
    pub by: EngineKind,
}

/// How far a search for the best answer got.
pub enum Optimum {
    Decided(Decision),
    /// The budget was spent. The answer is valid, and the best that an engine had by then.
    Unproved(Witness, EngineKind),
}

impl Optimum {
    /// The answer, if there is one, who gave it, and whether it is known to be the best.
    pub fn into_parts(self) -> (Option<Witness>, EngineKind, bool) {
        match self {
            Self::Decided(decision) => (decision.answer, decision.by, true),
            Self::Unproved(answer, by) => (Some(answer), by, false),
        }
    }
}

pub struct Oracle {
    task: Rc<Task>,
    pub ranker: Ranker,
    portfolio: Portfolio,
}

impl Oracle {
    /// `sweep` says that thousands of instances will follow, each much like the last.
    pub fn new(task: Rc<Task>, sweep: bool) -> Self {
        Self {
            ranker: Ranker::new(task.clone()),
            portfolio: Portfolio::new(task.clone(), sweep),
            task,
        }
    }

    /// The engines with an encoding or rewrites whose word has been taken since the last call, or
    /// will be next.
    pub fn encodings_in_use(&mut self) -> Vec<EngineKind> {
        [EngineKind::Sat, EngineKind::Ilp, EngineKind::Search]
            .into_iter()
            .filter(|&kind| self.portfolio.relied_on(kind))
            .collect()
    }

    /// An engine that knows at once that the instance has no answer. `None` says nothing. This is
    /// the common case of a sweep, where the rest of [`Self::ask`] would cost more than the look-up.
    #[inline]
    pub fn refutes(&mut self, instance: &[i64]) -> Option<EngineKind> {
        self.portfolio.refutes(instance)
    }

    /// Asks whichever engine is cheapest for this shape, and the others if it does not answer.
    #[inline(always)]
    pub fn ask(&mut self, query: &Query, budget: Budget) -> Result<Decision> {
        self.decide(query, None, budget)
            .map_err(|stop| explain(stop, None, budget))
    }

    #[inline]
    pub fn ask_engine(
        &mut self,
        kind: EngineKind,
        query: &Query,
        budget: Budget,
    ) -> Result<Option<Witness>> {
        match self.decide(query, Some(kind), budget) {
            Ok(decision) => Ok(decision.answer),
            Err(stop) => Err(explain(stop, Some(kind), budget)),
        }
    }

    /// Looks for the best answer, and settles for a valid one when the budget is spent.
    pub fn optimize(
        &mut self,
        instance: &[i64],
        required: Option<EngineKind>,
        budget: Budget,
    ) -> Result<Optimum> {
        let (best, any) = (
            Query::new(instance, Goal::Best),
            Query::new(instance, Goal::Any),
        );
        let is_ranked = !self.task.key.is_empty();
        let opening = match is_ranked {
            true => budget.within(self.portfolio.first_turn() * SAFETY_NET),
            false => budget,
        };
        let mut found: Vec<(Witness, EngineKind)> = Vec::new();
        for (query, slice) in [(best, opening), (any, budget), (best, budget)] {
            if query.goal == Goal::Any && !found.is_empty() {
                continue;
            }
            match self.decide(&query, required, slice) {
                Ok(Decision {
                    answer: Some(answer),
                    by,
                }) if query.goal == Goal::Any => found.push((answer, by)),
                Ok(decision) => return Ok(Optimum::Decided(decision)),
                Err(Stop::Limit(_)) => found.extend(self.unproved(instance)?),
                Err(stop) => return Err(explain(stop, required, budget)),
            }
            if budget.is_spent() {
                break;
            }
        }
        let least = found.into_iter().min_by(|a, b| a.0.key.cmp(&b.0.key));
        least
            .map(|(answer, by)| Optimum::Unproved(answer, by))
            .ok_or_else(|| explain(Stop::Limit(None), required, budget))
    }

    /// The answers that engines had when their turns at the latest query, about this instance, ended.
    pub fn unproved(&mut self, instance: &[i64]) -> Result<Vec<(Witness, EngineKind)>> {
        let mut found = Vec::new();
        for (by, vars) in std::mem::take(&mut self.portfolio.unproved) {
            let answer = self.check(&Query::new(instance, Goal::Any), vars, by)?;
            found.extend(answer.map(|answer| (answer, by)));
        }
        Ok(found)
    }

    /// Like [`Self::ask`], with the reason for not knowing as a value.
    #[inline(always)]
    pub fn decide(
        &mut self,
        query: &Query,
        required: Option<EngineKind>,
        budget: Budget,
    ) -> Result<Decision, Stop> {
        let (found, by) = self.portfolio.ask(query, required, budget)?;
        let answer = match (found, query.goal) {
            (Some(vars), _) => self.check(query, vars, by)?,
            // Only these two can say "none better"; the others give the best answer.
            (None, Goal::BetterThan(_)) if !matches!(by, EngineKind::Sat | EngineKind::Diagram) => {
                return Err(fault(by, "found no answer where the evaluator accepts one").into());
            }
            (None, _) => None,
        };
        Ok(Decision { answer, by })
    }

    /// An engine's values as an answer; `None` if they were to be better than another and are not.
    #[inline(never)]
    fn check(&mut self, query: &Query, vars: Vec<i64>, by: EngineKind) -> Result<Option<Witness>> {
        match query.goal {
            Goal::BetterThan(valid) if vars == valid.vars => return Ok(None),
            Goal::Confirm(valid) if vars != valid => {
                return Err(fault(by, "changed an answer that it was to confirm"));
            }
            _ => {}
        }
        let key = self.ranker.rank(query.instance, &vars);
        let graph = &self.task.graph;
        let agrees = || {
            let mut pinned = Evaluator::new(graph, query.pins.iter().map(|pin| pin.0));
            let values = pinned.run(query.instance, &vars);
            query
                .pins
                .iter()
                .all(|&(node, value)| values.value(node) == value)
        };
        let key = key
            .filter(|_| query.pins.is_empty() || agrees())
            .ok_or_else(|| fault(by, "gave an answer that the evaluator rejects"))?;
        match query.goal {
            Goal::BetterThan(valid) if key > valid.key => {
                Err(fault(by, "gave a best answer that a valid answer beats"))
            }
            Goal::BetterThan(valid) if key == valid.key => Ok(None),
            _ => Ok(Some(Witness { vars, key })),
        }
    }
}

fn fault(engine: EngineKind, what: &str) -> Error {
    Error::contradiction(format!("the {} engine {what}", engine.name()))
}

/// What the user is told about a stop.
fn explain(stop: Stop, required: Option<EngineKind>, budget: Budget) -> Error {
    match (stop, required) {
        (Stop::Limit(_), None) => budget.error(),
        (Stop::Limit(_), Some(kind)) => {
            let why = match budget.is_interrupted() {
                true => "was interrupted",
                false => "reached the time limit",
            };
            Error::undecided(format!("the {} engine {why}", kind.name()))
        }
        (Stop::Refusal(why), _) => Error::undecided(why),
        (Stop::Fault(error), _) => error,
    }
}
