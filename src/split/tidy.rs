//! Joins the comparisons of one pair of numbers within a conjunction or a disjunction.
//!
//! A tie-break is often written `a < b \/ (a = b /\ i < j)`. Taken as written, that has three cases
//! where `a <= b` has two, and a sort then has a path for every pattern of ties.

use itertools::Itertools;

use crate::ir::{Graph, Node, Op};

/// The outcomes of comparing two nodes, as bits.
const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const ALL: u8 = LESS | EQUAL | GREATER;
/// A junction within one of its kind is looked into if it has no more operands than this.
const MAX_OPENED: usize = 4;

/// Copies the cone of `roots` in its order, and gives each node's copy by its position. `leaf` gives
/// a leaf's.
pub fn tidy(
    from: &Graph,
    roots: &[Node],
    into: &mut Graph,
    leaf: &dyn Fn(Node) -> Node,
) -> Vec<Node> {
    let mut copies = vec![Node::FALSE; from.node_count()];
    for node in from.cone(roots.iter().copied()) {
        let op = from.op(node);
        let operands = op
            .operands()
            .iter()
            .map(|each| copies[each.index()])
            .collect_vec();
        copies[node.index()] = match op {
            Op::Input(_) | Op::Var(_) => leaf(node),
            Op::And(_) | Op::Or(_) => {
                let joined = joined(into, op, &operands);
                into.rebuild(op, joined.as_ref().unwrap_or(&operands))
            }
            _ => into.rebuild(op, &operands),
        };
    }
    copies
}

/// The pair that a node compares, and the outcomes in which it holds.
fn comparison(graph: &Graph, node: Node) -> Option<([Node; 2], u8)> {
    match *graph.op(node) {
        Op::Not(inner) => comparison(graph, inner).map(|(pair, holds)| (pair, ALL ^ holds)),
        Op::Le([a, b]) if a < b => Some(([a, b], LESS | EQUAL)),
        Op::Le([a, b]) => Some(([b, a], GREATER | EQUAL)),
        Op::Eq(pair) => Some((pair, EQUAL)),
        _ => None,
    }
}

/// `None` when no two operands compare the same pair.
fn joined(graph: &mut Graph, op: &Op, operands: &[Node]) -> Option<Vec<Node>> {
    let is_and = matches!(op, Op::And(_));
    let parts = operands.iter().flat_map(|node| match graph.op(*node) {
        Op::And(inner) if is_and && inner.len() <= MAX_OPENED => &inner[..],
        Op::Or(inner) if !is_and && inner.len() <= MAX_OPENED => &inner[..],
        _ => std::slice::from_ref(node),
    });
    let (mut others, mut comparisons) = (Vec::new(), Vec::new());
    for &part in parts {
        match comparison(graph, part) {
            Some(found) => comparisons.push(found),
            None => others.push(part),
        }
    }
    comparisons.sort_unstable();
    let count = comparisons.len();
    comparisons.dedup_by(|next, kept| {
        if next.0 == kept.0 {
            kept.1 = if is_and {
                kept.1 & next.1
            } else {
                kept.1 | next.1
            };
        }
        next.0 == kept.0
    });
    (comparisons.len() < count).then_some(())?;
    others.extend(comparisons.into_iter().map(|([a, b], holds)| {
        // Each set of outcomes is at most one of them, or all but that.
        let is_negated = holds.count_ones() > 1;
        let node = match if is_negated { ALL ^ holds } else { holds } {
            LESS => graph.lt(a, b),
            EQUAL => graph.eq(a, b),
            GREATER => graph.lt(b, a),
            _ => Node::FALSE,
        };
        if is_negated { graph.not(node) } else { node }
    }));
    Some(others)
}
