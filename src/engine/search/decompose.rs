//! Spells the graph's compound operations in plain ones, which have interval rules and machine
//! instructions.

use itertools::Itertools;

use crate::engine::rewrite::translate;
use crate::ir::{Graph, Node, Op};

/// The most operands of an operation whose spelling grows with their square.
const MAX_OPERANDS: usize = 300;

/// `roots` without `Member`, `AllDifferent` and `Subcircuit`; `None` if that would be too large.
pub fn plain(graph: &mut Graph, roots: &[Node]) -> Option<Vec<Node>> {
    let mut fits = true;
    let copies = translate(graph, roots, |graph, node, operands| match graph.op(node) {
        Op::Member(_, set) => {
            let within = |&(low, high): &(i64, i64), graph: &mut Graph| {
                let (first, last) = (graph.constant(low), graph.constant(high));
                if low == high {
                    return graph.eq(operands[0], first);
                }
                let sides = [graph.le(first, operands[0]), graph.le(operands[0], last)];
                graph.and(sides)
            };
            let set = set.clone();
            let ranges = set.ranges().iter().map(|range| within(range, graph));
            let ranges = ranges.collect_vec();
            Some(graph.or(ranges))
        }
        Op::AllDifferent(_) | Op::Subcircuit(_) if operands.len() > MAX_OPERANDS || !fits => {
            fits = false;
            Some(node)
        }
        Op::AllDifferent(_) => {
            let pairs = operands.iter().tuple_combinations();
            let pairs = pairs.map(|(&a, &b)| graph.ne(a, b)).collect_vec();
            Some(graph.and(pairs))
        }
        Op::Subcircuit(_) => Some(subcircuit(graph, operands)),
        _ => None,
    });
    fits.then_some(copies)
}

/// A walk from the first visited node must return after exactly one step for each visited node.
fn subcircuit(graph: &mut Graph, successors: &[Node]) -> Node {
    let count = successors.len() as i64;
    let (mut start, mut visited) = (Node::FALSE, Vec::new());
    for (node, &successor) in (0..count).rev().zip(successors.iter().rev()) {
        let node = graph.constant(node);
        let is_visited = graph.ne(successor, node);
        start = graph.ite(is_visited, node, start);
        visited.push((1, is_visited));
    }
    let (length, last) = (graph.sum(visited, 0), graph.constant(count - 1));
    let (mut at, mut conditions) = (start, Vec::new());
    for step in 1..=count {
        at = graph.element(at, successors);
        let step = graph.constant(step);
        let (is_back, is_last) = (graph.eq(at, start), graph.eq(step, length));
        let sound = [
            graph.le(Node::FALSE, at),
            graph.le(at, last),
            graph.eq(is_back, is_last),
        ];
        let (is_taken, sound) = (graph.le(step, length), graph.and(sound));
        conditions.push(graph.implies(is_taken, sound));
    }
    graph.and(conditions)
}

/// The operands of a sum, `And`, `Or`, `Min` or `Max`, with their weights, and its constant.
/// These can be computed in any grouping.
pub fn terms(op: &Op) -> Option<(Vec<(i64, Node)>, i64)> {
    let operands = op.operands().iter().copied();
    match op {
        Op::Sum {
            weights, constant, ..
        } => Some((weights.iter().copied().zip(operands).collect(), *constant)),
        Op::And(_) | Op::Or(_) | Op::Min(_) | Op::Max(_) => {
            Some((operands.map(|node| (1, node)).collect(), 0))
        }
        _ => None,
    }
}

/// The same kind of operation as `op` on other terms; `None` when there are none.
pub fn join(graph: &mut Graph, op: &Op, terms: &[(i64, Node)]) -> Option<Node> {
    terms.first()?;
    Some(match op {
        Op::Sum { .. } => graph.sum(terms.iter().copied(), 0),
        _ => graph.rebuild(op, &terms.iter().map(|term| term.1).collect_vec()),
    })
}
