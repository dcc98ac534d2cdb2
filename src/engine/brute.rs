//! The brute-force engine: it halves each variable's domain in turn, and backs up when interval
//! evaluation shows that a constraint must fail or the key cannot improve. It uses no encoding
//! and no rewrite, which makes it the plainest second opinion in a cross-check.

use std::rc::Rc;

use super::contract::{Engine, Query, Search, Stop};
use super::parts::search_by_parts;
use crate::budget::Budget;
use crate::ir::{Bounds, Partial, Task};

pub struct Brute(pub Rc<Task>);

impl Engine for Brute {
    fn search(&mut self, query: &Query, budget: Budget) -> Search {
        search_by_parts(&self.0, query, |part, best| search(part, best, budget))
    }
}

/// A part of a variable's domain that is still to be tried, and the state to try it from.
struct Branch {
    var: usize,
    bounds: Bounds,
    mark: usize,
}

fn search(task: &Task, best: bool, budget: Budget) -> Search {
    let (graph, vars) = (&task.graph, task.graph.vars());
    let mut partial = Partial::new(graph, &task.constraints, &task.key);
    let Some(first) = vars.first() else {
        return Ok(task.constraints.is_empty().then(Vec::new));
    };
    let mut branches = vec![Branch {
        var: 0,
        bounds: graph.bounds(first.0),
        mark: 0,
    }];
    let mut incumbent: Option<(Vec<i64>, Vec<i64>)> = None;
    let mut steps = 0u32;

    while let Some(Branch { var, bounds, mark }) = branches.pop() {
        if steps.is_multiple_of(256) && budget.is_spent() {
            return Err(Stop::Limit(incumbent.map(|(_, assignment)| assignment)));
        }
        steps = steps.wrapping_add(1);
        partial.restore(mark);
        if !partial.narrow(graph, vars[var].0, bounds) {
            continue;
        }
        let least_key = task.key.iter().map(|&element| partial.bounds(element).low);
        if incumbent
            .as_ref()
            .is_some_and(|(key, _)| least_key.clone().ge(key.iter().copied()))
        {
            continue;
        }
        let Some(open) =
            (var..vars.len()).find(|&var| partial.bounds(vars[var].0).fixed().is_none())
        else {
            incumbent = Some((
                least_key.collect(),
                vars.iter().map(|var| partial.bounds(var.0).low).collect(),
            ));
            if best { continue } else { break }
        };
        let (Bounds { low, high }, domain) = (partial.bounds(vars[open].0), &vars[open].1);
        let middle = low + (high - low) / 2;
        let halves = [
            (domain.at_least(middle + 1).unwrap_or(high), high),
            (low, domain.at_most(middle).unwrap_or(low)),
        ];
        branches.extend(halves.map(|(low, high)| Branch {
            var: open,
            bounds: Bounds { low, high },
            mark: partial.mark(),
        }));
    }
    Ok(incumbent.map(|(_, assignment)| assignment))
}
