//! Answers a query: binds the instance, removes auxiliary variables, and settles the key.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::definitions::{Definitions, by_equations, by_inequalities};
use super::factorize::{Requirement, at_least, at_most, factorize};
use super::inline::inline;
use super::pace::Halt;
use super::plan::Plan;
use super::remainders::carried;
use super::run::run;
use super::thresholds::{FEW_VALUES, as_flags};
use crate::budget::Budget;
#[cfg(test)]
use crate::encode::sabotage::{Bug, planted};
use crate::engine::contract::{Engine, Goal, Query, Search, Stop};
use crate::engine::rewrite::as_equations;
use crate::ir::{Bounds, Domain, Evaluator, Graph, Node, Task};

/// Finds definitions. Equations go first, since the objective often has one.
type Finder = fn(&Task, &[Domain]) -> Definitions;
const FINDERS: [Finder; 2] = [by_equations, by_inequalities];

/// A domain with more values is likely a generous guess that no best answer comes near.
const GENEROUS_DOMAIN: u64 = 1 << 10;

pub struct Elimination(pub Rc<Task>);

/// A value for each variable.
type Outcome = Result<Vec<i64>, Halt>;

impl Engine for Elimination {
    fn search(&mut self, query: &Query, budget: Budget) -> Search {
        let task = &*self.0;
        let solver = Solver {
            wants_best: matches!(query.goal, Goal::Best | Goal::BetterThan(_)),
            is_spent: &|| budget.is_spent(),
        };
        let outcome = if query.is_pinned() || task.roots().any(|root| task.graph.uses_inputs(root))
        {
            let bound = task.bind(query.instance, &query.all_pins(task));
            bound.ok_or(Halt::NoAnswer).and_then(|(bound, values)| {
                Ok(evaluate(
                    &bound.graph,
                    &values,
                    &solver.solve_whole(&bound)?,
                ))
            })
        } else {
            solver.solve_whole(task)
        };
        match outcome {
            Ok(answer) => Ok(Some(answer)),
            Err(Halt::NoAnswer) => Ok(None),
            Err(Halt::Stopped) => Err(Stop::Limit(None)),
            Err(Halt::TooWide) => Err(Stop::Refusal(
                "the constraints are too interwoven for the elimination engine, or its running \
                 states have too many values"
                    .to_owned(),
            )),
        }
    }
}

pub(super) fn evaluate(graph: &Graph, nodes: &[Node], vars: &[i64]) -> Vec<i64> {
    let mut evaluator = Evaluator::new(graph, nodes.iter().copied());
    let values = evaluator.run(&[], vars);
    nodes.iter().map(|&node| values.value(node)).collect()
}

struct Solver<'a> {
    wants_best: bool,
    is_spent: &'a dyn Fn() -> bool,
}

impl Solver<'_> {
    fn check(&self) -> Result<(), Halt> {
        match (self.is_spent)() {
            true => Err(Halt::Stopped),
            false => Ok(()),
        }
    }

    /// The task has no inputs.
    fn solve_whole(&self, task: &Task) -> Outcome {
        if let Some(flags) = as_flags(task, FEW_VALUES) {
            match self.solve_by_cases(&flags.task) {
                Err(Halt::TooWide) => {}
                outcome => return Ok(evaluate(&flags.task.graph, &flags.values, &outcome?)),
            }
        }
        self.solve_by_cases(task)
    }

    fn solve_by_cases(&self, task: &Task) -> Outcome {
        match as_equations(task).map(|restated| self.solve(&restated, &FINDERS)) {
            None | Some(Err(Halt::TooWide)) => self.solve(task, &FINDERS),
            Some(outcome) => Ok(outcome?[..task.graph.vars().len()].to_vec()),
        }
    }

    fn solve(&self, task: &Task, finders: &[Finder]) -> Outcome {
        self.check()?;
        let domains = task.narrowed_domains().ok_or(Halt::NoAnswer)?;
        for (place, find) in finders.iter().enumerate() {
            let definitions = find(task, &domains);
            if !definitions.is_empty() {
                match self.solve_inlined(task, &domains, definitions, &finders[place + 1..]) {
                    // A definition that runs against the shape of the graph makes it wider.
                    Err(Halt::TooWide) => break,
                    outcome => return outcome,
                }
            }
        }
        self.settle(carried(task).as_ref().unwrap_or(task), &domains)
    }

    /// A generous domain would make a running total of the objective itself. So it is left out at
    /// first: an answer that is best without it, and lies in it, is best with it too.
    fn solve_inlined(
        &self,
        task: &Task,
        domains: &[Domain],
        mut definitions: Definitions,
        finders: &[Finder],
    ) -> Outcome {
        let is_generous = |&var: &usize| {
            domains[var].size() > GENEROUS_DOMAIN
                && definitions.contains_key(&task.graph.vars()[var].0)
        };
        let mut left_out: FxHashSet<usize> = (0..domains.len()).filter(is_generous).collect();
        for is_first in [true, false, false] {
            let inlined = inline(task, domains, &mut definitions, &left_out);
            let outcome = inlined.ok_or(Halt::TooWide).and_then(|inlined| {
                let answer = self.solve(&inlined.task, finders)?;
                Ok(evaluate(&inlined.task.graph, &inlined.values, &answer))
            });
            let is_inside = |answer: &[i64], var: usize| domains[var].contains(answer[var]);
            match outcome {
                Ok(answer) if left_out.iter().all(|&var| is_inside(&answer, var)) => {
                    return Ok(answer);
                }
                Ok(answer) if is_first => left_out.retain(|&var| is_inside(&answer, var)),
                Ok(_) | Err(Halt::TooWide) if !left_out.is_empty() => left_out.clear(),
                outcome => return outcome,
            }
        }
        unreachable!("nothing is left out of the last attempt")
    }

    /// One pass settles the whole key, unless it starts with a wide minimum or maximum. That is
    /// settled alone, and is then required of the next pass.
    fn settle(&self, task: &Task, domains: &[Domain]) -> Outcome {
        let holds = |&constraint: &Node| (constraint, Bounds::exactly(1));
        let mut requirements: Vec<Requirement> = task.constraints.iter().map(holds).collect();
        #[cfg(test)]
        if planted(Bug::LooseTables) {
            requirements.truncate(requirements.len() / 2);
        }
        let mut key = if self.wants_best { &task.key[..] } else { &[] };
        loop {
            let (mut network, bottleneck) = factorize(&task.graph, domains, &requirements, key)?;
            self.check()?;
            let plan = Plan::new(&mut network, self.is_spent)?;
            let answer = run(&network, &plan, self.is_spent)?;
            let Some((node, is_minimized)) = bottleneck.filter(|_| key.len() > 1) else {
                return Ok(answer);
            };
            let best = evaluate(&task.graph, &[node], &answer)[0];
            requirements.push((
                node,
                if is_minimized {
                    at_most(best)
                } else {
                    at_least(best)
                },
            ));
            key = &key[1..];
        }
    }
}
