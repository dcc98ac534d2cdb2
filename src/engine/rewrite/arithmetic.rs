//! Division that rounds one way, for solving an inequality. The graph's own rounds toward zero.

use crate::ir::{Graph, Node};

/// The greatest integer that is at most `a / b`, where `b` is positive.
pub fn floor(graph: &mut Graph, a: Node, b: Node) -> Node {
    let quotient = graph.div(a, b);
    if b == Node::TRUE || graph.bounds(a).low >= 0 {
        return quotient;
    }
    let rest = graph.modulo(a, b);
    let rounded_up = graph.lt(rest, Node::FALSE);
    graph.sum([(1, quotient), (-1, rounded_up)], 0)
}

/// The least integer that is at least `a / b`, where `b` is positive.
pub fn ceiling(graph: &mut Graph, a: Node, b: Node) -> Node {
    if b == Node::TRUE {
        return a;
    }
    let raised = graph.sum([(1, a), (1, b)], -1);
    floor(graph, raised, b)
}
