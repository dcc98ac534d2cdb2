//! Rewrites that make a task cheaper to search. They come after lowering and no certificate
//! depends on them, so unlike the reference encoding they are free to change.
//!
//! Each one may drop answers, but never all the best ones: on every instance, the rewritten task
//! has an answer if the original has, and its least key is the same.

mod arithmetic;
mod breakpoints;
mod cases;
mod conditions;
mod decouple;
mod define;
mod domains;
mod order;
mod reduced;
mod scopes;
mod sequence;
mod swaps;
mod symmetry;
mod tabulate;
#[cfg(test)]
mod tests;

pub use arithmetic::{SHORT_EQUATION, SMALL_DOMAIN, ceiling, floor, short_difference, solve_for};
pub use cases::as_equations;
pub use reduced::{Reduced, translate};
pub use scopes::{MAX_VARS, Scopes};

use super::contract::Stop;
use crate::budget::Budget;
use crate::ir::{Node, Task};

/// Rewriting stops once a graph has this many nodes and operands.
pub const MAX_SIZE: usize = 400_000;

/// The task with fewer variables and answers, and those variables in a good order to try them.
/// The tie-break's come first.
pub fn reduce(task: &Task, budget: Budget) -> Result<(Reduced, Vec<Node>), Stop> {
    let scopes_of = |reduced: &Reduced| {
        let graph = &reduced.task.graph;
        if budget.is_spent() {
            return Err(Stop::Limit(None));
        }
        let scopes = (graph.size() <= MAX_SIZE && !graph.has_unbounded())
            .then(|| Scopes::new(graph, reduced.task.roots()));
        scopes.flatten().ok_or_else(too_large)
    };
    if task.graph.size() > MAX_SIZE || task.graph.vars().len() > 16 * MAX_VARS {
        return Err(too_large());
    }
    let mut reduced = domains::restate(task);
    if let Some(task) = as_equations(&reduced.task) {
        reduced.task = task;
    }
    let mut scopes = scopes_of(&reduced)?;
    while define::eliminate(&mut reduced, &scopes) {
        scopes = scopes_of(&reduced)?;
    }
    if sequence::eliminate(&mut reduced, &scopes) || breakpoints::eliminate(&mut reduced, &scopes) {
        scopes = scopes_of(&reduced)?;
    }
    let mut groups = symmetry::interchangeable(&mut reduced.task, &scopes);
    let symmetric = |var: Node| groups.iter().any(|group| group.vars.contains(&var));
    if decouple::eliminate(&mut reduced, &scopes, symmetric) {
        scopes = scopes_of(&reduced)?;
        groups = symmetry::interchangeable(&mut reduced.task, &scopes);
    }
    let order = order::of(&reduced.task, &scopes);
    let pairs = swaps::sorted_pairs(&reduced.task, &scopes, &order);
    tabulate::objective(&mut reduced.task, &scopes);
    for (first, second) in pairs {
        let task = &mut reduced.task;
        task.constraints.push(task.graph.le(first, second));
    }
    for group in groups {
        group.keep_first_uses_in_order(&mut reduced.task, &order);
    }
    Ok((reduced, order))
}

/// The task with the same variables, less the answers that only rename interchangeable values;
/// `None` if it has no such values.
pub fn without_symmetry(task: &Task) -> Option<Task> {
    (task.graph.size() <= MAX_SIZE).then_some(())?;
    let scopes = Scopes::new(&task.graph, task.roots())?;
    let groups = symmetry::interchangeable(&mut task.clone(), &scopes);
    (!groups.is_empty()).then(|| {
        let (mut task, order) = (task.clone(), order::of(task, &scopes));
        for group in groups {
            group.keep_first_uses_in_order(&mut task, &order);
        }
        task
    })
}

pub fn too_large() -> Stop {
    Stop::Refusal(format!(
        "the model is too large for the search engine, which takes {MAX_VARS} variables that \
         depend on each other, {MAX_SIZE} operations and numbers below 2^62"
    ))
}
