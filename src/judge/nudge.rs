//! Looks for a valid answer with a given objective, by moving the variables of a better answer.
//!
//! The engines are built to find the best answer. To ask them for a certain worse one takes their
//! shortcuts away, while a delay of the last job, or one more bin, mostly gives it at once.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::budget::Budget;
use crate::engine::{Oracle, Witness};
use crate::ir::{Evaluator, Task};

/// How many walks it takes, and the most moves in each.
const WALKS: usize = 24;
const MOVES: usize = 48;

/// Whether it finds one; `false` says nothing. `cost` is a key's first element, above `better`'s.
pub fn reaches(
    task: &Task,
    oracle: &mut Oracle,
    instance: &[i64],
    better: &Witness,
    cost: i64,
    budget: Budget,
) -> bool {
    let (leaves, objective) = (task.graph.vars(), task.key[0]);
    let mut evaluator = Evaluator::new(&task.graph, [objective]);
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for _ in 0..WALKS.min(leaves.len().pow(2)) {
        let mut vars = better.vars.clone();
        for _ in 0..MOVES.min(4 * leaves.len()) {
            let var = random.random_range(0..leaves.len());
            let (start, bounds) = (vars[var], task.graph.bounds(leaves[var].0));
            let end = if random.random() {
                bounds.high
            } else {
                bounds.low
            };
            // As far as the cost allows, over any values that are not valid.
            let far = farthest(start, end, |value| {
                vars[var] = value;
                evaluator.run(instance, &vars).value(objective) <= cost
            });
            // If that one is not, as far as they are.
            let mut is_reached = false;
            let near = farthest(start, far, |value| {
                vars[var] = value;
                let key = oracle.ranker.rank(instance, &vars);
                is_reached |= key.as_ref().is_some_and(|key| key[0] == cost);
                key.is_some_and(|key| key[0] <= cost)
            });
            vars[var] = near;
            if is_reached || budget.is_spent() {
                return is_reached;
            }
        }
    }
    false
}

/// `end` if it `holds`, and else by bisection a value from `start` on after which it stops holding.
fn farthest(start: i64, end: i64, mut holds: impl FnMut(i64) -> bool) -> i64 {
    let (mut near, mut far, mut value) = (start, end, end);
    while value != near {
        *(if holds(value) { &mut near } else { &mut far }) = value;
        value = near + (far - near) / 2;
    }
    near
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;
    use crate::ir::{Domain, Graph};

    #[test]
    fn only_an_objective_that_a_valid_answer_has_is_reached() {
        // Least 2 * late, where late comes after early and is not 500.
        let mut graph = Graph::default();
        let early = graph.var(Domain::range(0, 1000));
        let late = graph.var(Domain::from_ranges([(0, 499), (501, 1000)]));
        let (order, cost) = (graph.lt(early, late), graph.sum([(2, late)], 0));
        let task = Rc::new(Task::new(graph, [order], vec![cost], true));
        let mut oracle = Oracle::new(task.clone(), false);
        let best = Witness {
            vars: vec![0, 1],
            key: vec![2],
        };
        let costs = [4, 5, 998, 1000, 2000, 2002];
        let found =
            costs.map(|cost| reaches(&task, &mut oracle, &[], &best, cost, Budget::UNLIMITED));
        assert_eq!(found, [true, false, true, false, true, false]);
    }
}
