//! Carries a running total that is only read modulo a number as its remainder.
//!
//! With `count[i] = count[i - 1] + x[i]`, each `count[i] mod 2` is computed from the one before, so
//! a table has two states where it had one for every count.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::engine::rewrite::translate;
use crate::ir::{Graph, Node, Op, Task};

/// A task with the same variables, answers and keys; `None` if no remainder builds on another.
pub fn carried(task: &Task) -> Option<Task> {
    let old = &task.graph;
    let moduli: FxHashMap<Node, Node> =
        old.nodes().filter_map(|node| division(old, node)).collect();
    let builds_on_another = |(sum, modulus): (&Node, &Node)| {
        let mut terms = old.op(*sum).operands().iter();
        terms.any(|term| moduli.get(term) == Some(modulus))
    };
    moduli.iter().any(builds_on_another).then_some(())?;

    let (mut graph, mut remainders) = (old.clone(), FxHashMap::default());
    let roots = task.roots().collect_vec();
    let mut copies = translate(&mut graph, &roots, |graph, node, operands| {
        if let Some(&modulus) = moduli.get(&node) {
            let terms = old.op(node).operands().iter().zip(operands);
            let terms =
                terms.map(|(&term, copy)| *remainders.get(&(term, modulus)).unwrap_or(copy));
            let sum = graph.rebuild(old.op(node), &terms.collect_vec());
            remainders.insert((node, modulus), graph.modulo(sum, modulus));
        }
        remainders.get(&division(old, node)?).copied()
    });
    let key = copies.split_off(task.constraints.len());
    Some(Task::new(graph, copies, key, task.has_objective))
}

/// The sum and the positive constant of a remainder, if no part of the sum can be negative.
fn division(graph: &Graph, node: Node) -> Option<(Node, Node)> {
    let &Op::Mod([sum, modulus]) = graph.op(node) else {
        return None;
    };
    let Op::Sum {
        terms,
        weights,
        constant: 0..,
    } = graph.op(sum)
    else {
        return None;
    };
    let is_plain = weights.iter().all(|&weight| weight > 0)
        && terms.iter().all(|&term| graph.bounds(term).low >= 0);
    (is_plain && graph.as_constant(modulus)? > 0).then_some((sum, modulus))
}
