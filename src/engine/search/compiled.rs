//! One task, rewritten and compiled, and the search of its latest instance, which can be resumed.

use itertools::Itertools;

use super::kernel::Processor;
use super::stages::Stages;
use super::walk::{Incumbent, Walk};
use super::{table, tree};
use crate::budget::Budget;
use crate::engine::contract::{Goal, Search, Stop};
use crate::engine::rewrite::{Reduced, Scopes, reduce, too_large};
use crate::ir::{Evaluator, Node, Op, Task};

/// About how many nanoseconds lie between two looks at the budget.
const STRETCH: usize = 50_000;
/// Once an answer is beaten, the search goes on for so many stretches, since the best one is
/// usually asked for next.
const STRETCHES_TO_FINISH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Tree,
    Table,
}

/// What a search looks for.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Aim {
    limit: i64,
    takes_first: bool,
}

pub struct Compiled {
    walk: Box<dyn Walk>,
    /// What the inputs alone must meet for there to be an answer.
    screen: (Evaluator, Node),
    /// How many elements of the key the walk compares. Its order takes care of the others.
    compared: usize,
    /// The variable of each step, an answer of the rewritten task, and the way back from one.
    steps: Vec<usize>,
    answer: Vec<i64>,
    values: (Evaluator, Vec<Node>),
    latest: Option<Aim>,
    instance: Vec<i64>,
    incumbent: Incumbent,
}

impl Compiled {
    pub fn new(
        task: &Task,
        strategy: Strategy,
        processor: Processor,
        budget: Budget,
    ) -> Result<Self, Stop> {
        #[cfg(test)]
        let task = &sabotaged(task);
        let (
            Reduced {
                task: mut own,
                values,
            },
            order,
        ) = reduce(task, budget)?;
        let tie_break = &own.key[own.has_objective.into()..];
        let open = tie_break.iter().filter(|&&node| own.graph.uses_vars(node));
        let ranked = open.copied().unique().collect_vec();
        if order.starts_with(&ranked) {
            own.key.truncate(own.has_objective.into());
        }
        // Values that make the objective fall are tried first.
        let roots = own.key.iter().chain(&order).copied();
        let scopes = Scopes::new(&own.graph, roots).ok_or_else(too_large)?;
        let trend = own
            .key
            .first()
            .map(|&first| scopes.trend(first))
            .unwrap_or_default();
        let descends = |var: Node| {
            let falls = |place| trend.falls.contains(place) && !trend.rises.contains(place);
            scopes.place(var).is_some_and(falls) && !ranked.contains(&var)
        };
        let steps = order.iter().map(|&var| (var, descends(var))).collect_vec();
        let walk = match strategy {
            Strategy::Tree => tree::new(&Stages::new(&own, &order, budget)?, &steps, processor),
            Strategy::Table => table::new(&own, &steps, processor, budget)?,
        };
        let graph = &own.graph;
        let index = |&var: &Node| match *graph.op(var) {
            Op::Var(index) => index,
            _ => unreachable!("a step is a variable"),
        };
        Ok(Self {
            walk,
            screen: screen(task),
            compared: own.key.len(),
            steps: order.iter().map(index).collect(),
            answer: (graph.vars().iter().map(|var| graph.bounds(var.0).low)).collect(),
            values: (Evaluator::new(graph, values.iter().copied()), values),
            latest: None,
            instance: Vec::new(),
            incumbent: Incumbent::default(),
        })
    }

    /// Without a budget it gives up after one stretch. For [`Goal::Confirm`], `key` is that
    /// answer's, and the result is any answer whose key begins no worse.
    pub fn search(
        &mut self,
        instance: &[i64],
        goal: Goal,
        key: &[i64],
        budget: Option<Budget>,
    ) -> Search {
        if !self.screen.0.run(instance, &[]).holds(self.screen.1) {
            return Ok(None);
        }
        let start = key.first().copied().filter(|_| self.compared > 0);
        // Where the key is one number, a tie need not be found again.
        let skips_ties =
            matches!(goal, Goal::BetterThan(_)) && key.len() == 1 && self.compared == 1;
        self.aim(
            instance,
            Aim {
                limit: start.map_or(i64::MAX, |start| start - i64::from(skips_ties)),
                takes_first: matches!(goal, Goal::Any | Goal::Confirm(_)),
            },
        );
        let mut left = STRETCHES_TO_FINISH;
        loop {
            self.walk.advance(&mut self.incumbent, STRETCH);
            let Incumbent {
                is_found, is_final, ..
            } = self.incumbent;
            let is_beaten = is_found && start.is_some_and(|start| self.incumbent.key[0] < start);
            left -= usize::from(is_beaten);
            let is_spent = !is_final && budget.is_none_or(Budget::is_spent);
            if is_final
                || (is_found && goal == Goal::Any)
                || left == 0
                || (is_spent && is_beaten && budget.is_some())
            {
                break;
            }
            if is_spent {
                return Err(Stop::Limit(budget.and_then(|_| self.found())));
            }
        }
        Ok(match (self.found(), goal) {
            (None, Goal::BetterThan(valid)) if skips_ties => Some(valid.vars.clone()),
            (found, _) => found,
        })
    }

    /// Starts a search, unless the latest one can serve.
    fn aim(&mut self, instance: &[i64], aim: Aim) {
        let serves = |latest: Aim| {
            let passes_limit = self.incumbent.is_found && aim.limit >= latest.limit;
            latest == aim || (passes_limit && (aim.takes_first || !latest.takes_first))
        };
        if self.instance == instance && self.latest.is_some_and(serves) {
            return;
        }
        self.latest = Some(aim);
        instance.clone_into(&mut self.instance);
        self.walk.begin(instance);
        let incumbent = &mut self.incumbent;
        (incumbent.limit, incumbent.takes_first) = (aim.limit, aim.takes_first);
        (incumbent.is_found, incumbent.is_final) = (false, false);
    }

    fn found(&mut self) -> Option<Vec<i64>> {
        self.incumbent.is_found.then_some(())?;
        for (&var, &value) in self.steps.iter().zip(&self.incumbent.values) {
            self.answer[var] = value;
        }
        let values = self.values.0.run(&self.instance, &self.answer);
        Some(
            self.values
                .1
                .iter()
                .map(|&node| values.value(node))
                .collect(),
        )
    }
}

/// The constraints without variables, and the equations that the others imply for the inputs.
fn screen(task: &Task) -> (Evaluator, Node) {
    let mut graph = task.graph.clone();
    let mut conditions = task.constraints.clone();
    conditions.retain(|&node| !graph.uses_vars(node));
    for form in task.implied_equations() {
        let sum = graph.sum(form.terms, form.constant);
        conditions.push(graph.eq(sum, Node::FALSE));
    }
    let all = graph.and(conditions);
    (Evaluator::new(&graph, [all]), all)
}

#[cfg(test)]
fn sabotaged(task: &Task) -> Task {
    use crate::encode::sabotage::{Bug, planted};
    let mut task = task.clone();
    if planted(Bug::LooseSearch) {
        task.constraints.pop();
    }
    if let (true, Some(&(var, _))) = (planted(Bug::TightSearch), task.graph.vars().last()) {
        let lowest = task.graph.constant(task.graph.bounds(var).low);
        task.constraints.push(task.graph.le(var, lowest));
    }
    task
}
