//! Lets an engine work on one instance at a time, and on one independent part of it at a time.

use super::contract::{Goal, Query, Search, Stop};
use crate::ir::{Evaluator, Task};

/// Binds the instance and hands each independent part to `solve`, which is told whether it must
/// find the best answer.
pub fn search_by_parts(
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
    let (mut stopped, mut is_complete) = (None, true);
    for part in parts {
        // Once a part is undecided, only a part without any answer can still settle the query.
        let best = matches!(query.goal, Goal::Best | Goal::BetterThan(_))
            && !part.task.key.is_empty()
            && stopped.is_none();
        let found = match solve(&part.task, best) {
            Ok(None) => return Ok(None),
            Ok(found) => found,
            Err(Stop::Limit(so_far)) => {
                stopped.get_or_insert(Stop::Limit(None));
                so_far
            }
            Err(Stop::Refusal(why)) => {
                stopped.get_or_insert(Stop::Refusal(why));
                None
            }
            fault => return fault,
        };
        is_complete &= found.is_some();
        for (&var, value) in part.vars.iter().zip(found.into_iter().flatten()) {
            assignment[var] = value;
        }
    }
    let whole = || {
        let mut evaluator = Evaluator::new(&bound.graph, values.iter().copied());
        let whole = evaluator.run(&[], &assignment);
        values.iter().map(|&node| whole.value(node)).collect()
    };
    match stopped {
        None => Ok(Some(whole())),
        Some(Stop::Limit(_)) => Err(Stop::Limit(is_complete.then(whole))),
        Some(stop) => Err(stop),
    }
}
