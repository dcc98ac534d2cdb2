//! What an engine is asked, and what it may reply.
//!
//! A limit is not a result: "no answer" is `Ok(None)`, and every way of not knowing is a [`Stop`].

use crate::budget::Budget;
use crate::error::{Cause, Error};
use crate::ir::{Pin, Task};

/// Values for all variables that the evaluator has accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    pub vars: Vec<i64>,
    pub key: Vec<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal<'a> {
    Any,
    /// Just this answer, which is valid: the engine's encoding must accept it.
    Confirm(&'a [i64]),
    /// The answer with the least key.
    Best,
    /// An answer with a smaller key than this valid one. An engine may give the best answer instead.
    BetterThan(&'a Witness),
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

    pub(super) fn is_pinned(&self) -> bool {
        !self.pins.is_empty() || matches!(self.goal, Goal::Confirm(_))
    }

    /// The pins, and those that an answer to confirm amounts to.
    pub(super) fn all_pins(&self, task: &Task) -> Vec<Pin> {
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

/// Why an engine did not decide a query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The budget is spent, and a larger one may do. It holds the best answer so far, if any.
    Limit(Option<Vec<i64>>),
    /// No budget would help, for this reason.
    Refusal(String),
    /// The engine has found a bug in Gainsay.
    Fault(Error),
}

/// An undecided error counts as a refusal; an engine whose budget is spent says so itself.
impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        match error.cause() {
            Cause::Undecided => Self::Refusal(error.to_string()),
            _ => Self::Fault(error),
        }
    }
}

/// A value for every variable, or `None` when there is provably no such answer.
pub type Search = Result<Option<Vec<i64>>, Stop>;

/// Decides queries about the instances of one task. The oracle checks every answer.
pub trait Engine {
    fn search(&mut self, query: &Query, budget: Budget) -> Search;

    /// What [`Self::search`] would give, if that takes so few steps that it needs no budget.
    /// In a sweep, reading the clock can cost more than the query.
    fn look_up(&mut self, _query: &Query) -> Option<Search> {
        None
    }
}
