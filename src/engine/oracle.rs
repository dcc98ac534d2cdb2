//! Puts a query to engines, and lets nothing out that the exact evaluator has not checked.

use std::rc::Rc;
use std::time::Duration;

use super::{Engine, EngineKind, Goal, Query};
use crate::budget::Budget;
use crate::error::{Cause, Error, Result};
use crate::ir::{Evaluator, Task};

/// Each engine's first turn when none is required; every round multiplies it by `GROWTH`.
const FIRST_TURN: Duration = Duration::from_millis(200);
const GROWTH: u32 = 4;

/// Values for all variables that the evaluator has accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub vars: Vec<i64>,
    pub key: Vec<i64>,
}

pub struct Decision {
    /// For [`Goal::BetterThan`], only ever a better answer.
    pub answer: Option<Answer>,
    pub by: EngineKind,
}

pub struct Oracle {
    task: Rc<Task>,
    evaluator: Evaluator,
    engines: [Option<Result<Box<dyn Engine>>>; 4],
    /// The order of turns; the latest engine to win a contest goes first.
    turns: Vec<EngineKind>,
    use_diagram: bool,
}

impl Oracle {
    /// `sweep` says that thousands of instances will follow, which pays for a decision diagram.
    pub fn new(task: Rc<Task>, sweep: bool) -> Self {
        Self {
            evaluator: Evaluator::new(&task.graph, task.roots()),
            use_diagram: sweep && !task.key.is_empty(),
            task,
            engines: [const { None }; 4],
            turns: EngineKind::GENERAL.to_vec(),
        }
    }

    /// The key of these values, which lie in their domains, if they meet every constraint.
    pub fn rank(&mut self, instance: &[i64], vars: &[i64]) -> Option<Vec<i64>> {
        let values = self.evaluator.run(instance, vars);
        let feasible = self
            .task
            .constraints
            .iter()
            .all(|&constraint| values.holds(constraint));
        feasible.then(|| {
            self.task
                .key
                .iter()
                .map(|&element| values.value(element))
                .collect()
        })
    }

    /// The engines with an encoding that have been asked something.
    pub fn encodings_in_use(&self) -> Vec<EngineKind> {
        [EngineKind::Sat, EngineKind::Ilp]
            .into_iter()
            .filter(|&kind| self.engines[kind as usize].is_some())
            .collect()
    }

    /// Asks whichever engine can answer, giving each ever longer turns.
    pub fn ask(&mut self, query: &Query, budget: Budget) -> Result<Decision> {
        if self.use_diagram && query.pins.is_empty() {
            match self.ask_engine(EngineKind::Diagram, query, budget) {
                Err(error) if error.cause() == Cause::Undecided => self.use_diagram = false,
                decided => {
                    return decided.map(|answer| Decision {
                        answer,
                        by: EngineKind::Diagram,
                    });
                }
            }
        }
        let mut refused = [false; 4];
        let mut turn = FIRST_TURN;
        let mut refusals = Vec::new();
        while refusals.len() < self.turns.len() {
            for place in 0..self.turns.len() {
                let by = self.turns[place];
                if refused[by as usize] {
                    continue;
                }
                let slice = budget.within(if by == EngineKind::Brute {
                    turn / GROWTH
                } else {
                    turn
                });
                match self.ask_engine(by, query, slice) {
                    Err(error) if error.cause() == Cause::Undecided && budget.is_spent() => {
                        return Err(budget.error());
                    }
                    Err(error)
                        if error.cause() == Cause::Undecided && error == by.out_of_time(budget) => {
                    }
                    Err(error) if error.cause() == Cause::Undecided => {
                        refused[by as usize] = true;
                        refusals.push(error.to_string());
                    }
                    decided => {
                        self.turns[..=place].rotate_right(1);
                        return decided.map(|answer| Decision { answer, by });
                    }
                }
            }
            turn = turn.saturating_mul(GROWTH);
        }
        Err(Error::undecided(refusals.join("; ")))
    }

    pub fn ask_engine(
        &mut self,
        kind: EngineKind,
        query: &Query,
        budget: Budget,
    ) -> Result<Option<Answer>> {
        let engine = self.engines[kind as usize].get_or_insert_with(|| kind.start(&self.task));
        let found = engine
            .as_mut()
            .map_err(|error| error.clone())?
            .search(query, budget)?;
        let fault = |what: &str| Error::contradiction(format!("the {} engine {what}", kind.name()));
        let Some(vars) = found else {
            // Only the SAT engine looks for a better answer; the others look for the best one.
            return match query.goal {
                Goal::BetterThan(_) if kind != EngineKind::Sat => {
                    Err(fault("found no answer where the evaluator accepts one"))
                }
                _ => Ok(None),
            };
        };
        match query.goal {
            Goal::BetterThan(valid) if vars == valid.vars => return Ok(None),
            Goal::Confirm(valid) if vars != valid => {
                return Err(fault("changed an answer that it was to confirm"));
            }
            _ => {}
        }
        let graph = &self.task.graph;
        let in_domains = graph
            .vars()
            .iter()
            .zip(&vars)
            .all(|(var, &value)| var.1.contains(value));
        let agrees = || {
            let mut pinned = Evaluator::new(graph, query.pins.iter().map(|pin| pin.0));
            let values = pinned.run(query.instance, &vars);
            query
                .pins
                .iter()
                .all(|&(node, value)| values.value(node) == value)
        };
        let key = (in_domains && (query.pins.is_empty() || agrees()))
            .then(|| self.rank(query.instance, &vars));
        let key = key
            .flatten()
            .ok_or_else(|| fault("gave an answer that the evaluator rejects"))?;
        match query.goal {
            Goal::BetterThan(valid) if key > valid.key => {
                Err(fault("gave a best answer that a valid answer beats"))
            }
            Goal::BetterThan(valid) if key == valid.key => Ok(None),
            _ => Ok(Some(Answer { vars, key })),
        }
    }
}
