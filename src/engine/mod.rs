//! The solvers, behind one trait, and the oracle that checks what they say.

mod brute;
mod cores;
mod diagram;
mod ilp;
mod once;
mod oracle;
mod pool;
mod sat;
mod settled;
mod simulate;
mod solver;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use once::{Ending, cases, solve_once};
pub use oracle::{Answer, Oracle};
pub use solver::{Limit, Solver};

use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::{Evaluator, Pin, Task};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EngineKind {
    Sat,
    Ilp,
    Brute,
    /// Chosen by the oracle where it suits; it cannot be asked for.
    Diagram,
}

impl EngineKind {
    pub const GENERAL: [Self; 3] = [Self::Sat, Self::Ilp, Self::Brute];

    pub fn name(self) -> &'static str {
        ["sat", "ilp", "brute", "diagram"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::GENERAL
            .into_iter()
            .find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    fn start(self, task: &Rc<Task>) -> Result<Box<dyn Engine>> {
        let task = Rc::clone(task);
        Ok(match self {
            Self::Sat => Box::new(sat::Sat::new(task)),
            Self::Ilp => Box::new(ilp::Ilp(task)),
            Self::Brute => Box::new(brute::Brute(task)),
            Self::Diagram => Box::new(
                diagram::Diagram::new(&task)
                    .ok_or_else(|| Error::undecided("no small decision diagram"))?,
            ),
        })
    }

    /// The sign of an encoding that is too tight.
    pub fn rejects_valid_answer(self) -> Error {
        Error::contradiction(format!(
            "the {} engine rejects an answer that the evaluator accepts",
            self.name()
        ))
    }

    fn out_of_time(self, budget: Budget) -> Error {
        let why = if budget.is_interrupted() {
            "was interrupted"
        } else {
            "reached the time limit"
        };
        Error::undecided(format!("the {} engine {why}", self.name()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal<'a> {
    Any,
    /// Just this answer, which is valid: the engine's encoding must accept it.
    Confirm(&'a [i64]),
    /// The answer with the least key.
    Best,
    /// An answer with a smaller key than this valid one. An engine may give the best answer instead.
    BetterThan(&'a Answer),
}

#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    pub instance: &'a [i64],
    /// Only answers that agree with these count.
    pub pins: &'a [Pin],
    pub goal: Goal<'a>,
}

impl<'a> Query<'a> {
    pub fn new(instance: &'a [i64], goal: Goal<'a>) -> Self {
        Self {
            instance,
            pins: &[],
            goal,
        }
    }

    fn is_pinned(&self) -> bool {
        !self.pins.is_empty() || matches!(self.goal, Goal::Confirm(_))
    }

    /// The pins, and those that an answer to confirm amounts to.
    fn all_pins(&self, task: &Task) -> Vec<Pin> {
        let given = if let Goal::Confirm(values) = self.goal {
            values
        } else {
            &[]
        };
        let vars = task.graph.vars().iter().map(|var| var.0);
        self.pins
            .iter()
            .copied()
            .chain(vars.zip(given.iter().copied()))
            .collect()
    }
}

/// A value for every variable, or `None` when there is provably no such answer.
/// A limit is an error, never a `None`.
type Search = Result<Option<Vec<i64>>>;

trait Engine {
    fn search(&mut self, query: &Query, budget: Budget) -> Search;
}

/// Binds the instance and hands each independent part to `solve`, which is told whether it must
/// find the best answer.
fn search_by_parts(
    task: &Task,
    query: &Query,
    mut solve: impl FnMut(&Task, bool) -> Search,
) -> Search {
    let Some((bound, values)) = task.bind(query.instance, &query.all_pins(task)) else {
        return Ok(None);
    };
    let mut assignment: Vec<i64> = bound
        .graph
        .vars()
        .iter()
        .map(|var| bound.graph.bounds(var.0).low)
        .collect();
    let mut parts = bound.parts();
    parts.sort_by_key(|part| part.vars.len());
    let mut undecided = None;
    for part in parts {
        // Once a part is undecided, only a part without any answer can still settle the query.
        let best = matches!(query.goal, Goal::Best | Goal::BetterThan(_))
            && !part.task.key.is_empty()
            && undecided.is_none();
        match solve(&part.task, best) {
            Ok(Some(values)) => part
                .vars
                .iter()
                .zip(values)
                .for_each(|(&var, value)| assignment[var] = value),
            Ok(None) => return Ok(None),
            Err(error) => undecided = undecided.or(Some(error)),
        }
    }
    let mut evaluator = Evaluator::new(&bound.graph, values.iter().copied());
    let whole = evaluator.run(&[], &assignment);
    undecided.map_or_else(
        || Ok(Some(values.iter().map(|&node| whole.value(node)).collect())),
        Err,
    )
}
