//! What it takes to solve an inequality for a variable.

use crate::ir::{Graph, LinearForm, Node};

/// `a - b`, with its sums opened.
pub fn difference(graph: &Graph, a: Node, b: Node) -> Option<LinearForm> {
    let (mut form, other) = (LinearForm::of(graph, a), LinearForm::of(graph, b));
    form.terms
        .extend(other.terms.iter().map(|term| (-term.0, term.1)));
    form.constant = form.constant.checked_sub(other.constant)?;
    Some(form)
}

/// A form that is at most zero exactly when `a <= b` has this truth.
pub fn at_most_zero(graph: &Graph, [a, b]: [Node; 2], truth: bool) -> Option<LinearForm> {
    if truth {
        return difference(graph, a, b);
    }
    let mut form = difference(graph, b, a)?;
    form.constant = form.constant.checked_add(1)?;
    Some(form)
}

/// The greatest integer that is at most `a / b`, where `b` is positive. The graph's own division
/// rounds toward zero.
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
