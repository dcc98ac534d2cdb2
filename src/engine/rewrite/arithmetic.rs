//! What it takes to solve an equation or an inequality for a variable.

use itertools::Itertools;

use crate::ir::{Bounds, Graph, LinearForm, Node, Op};

/// A variable with no more values is cheaper to try than to carry.
pub const SMALL_DOMAIN: u64 = 16;
/// A longer equation defines a variable only if that stands alone on one side.
pub const SHORT_EQUATION: usize = 6;

/// `a - b`, with its sums opened.
pub fn difference(graph: &Graph, a: Node, b: Node) -> Option<LinearForm> {
    let (mut form, other) = (LinearForm::of(graph, a), LinearForm::of(graph, b));
    form.terms
        .extend(other.terms.iter().map(|term| (-term.0, term.1)));
    form.constant = form.constant.checked_sub(other.constant)?;
    Some(form)
}

/// `a - b + constant`, with sums opened two deep: a chain of sums would take quadratic time.
pub fn short_difference(graph: &Graph, [a, b]: [Node; 2], constant: i64) -> Option<LinearForm> {
    let mut form = LinearForm {
        terms: Vec::new(),
        constant,
    };
    let mut pending = vec![(1i64, a, 0), (-1, b, 0)];
    while let Some((weight, node, depth)) = pending.pop() {
        let constant = match graph.op(node) {
            Op::Const(value) => *value,
            Op::Sum {
                terms,
                weights,
                constant,
            } if depth < 2 && terms.len() <= SHORT_EQUATION => {
                for (&term, &factor) in terms.iter().zip(weights) {
                    pending.push((weight.checked_mul(factor)?, term, depth + 1));
                }
                *constant
            }
            _ => {
                form.terms.push((weight, node));
                0
            }
        };
        form.constant = form.constant.checked_add(weight.checked_mul(constant)?)?;
    }
    Some(form)
}

/// The value of `var` that makes `form` zero, if it occurs there once, with a weight of ±1.
pub fn solve_for(form: &LinearForm, var: Node) -> Option<LinearForm> {
    let own = form.terms.iter().filter(|term| term.1 == var);
    let sign = -own
        .exactly_one()
        .ok()
        .filter(|term| term.0.unsigned_abs() == 1)?
        .0;
    let others = form.terms.iter().filter(|term| term.1 != var);
    Some(LinearForm {
        terms: others
            .map(|&(weight, term)| Some((weight.checked_mul(sign)?, term)))
            .collect::<Option<_>>()?,
        constant: form.constant.checked_mul(sign)?,
    })
}

/// The first branch where the condition holds, else the second, with the terms that they share
/// taken out. That makes a running total a plain sum.
pub fn choose(graph: &mut Graph, condition: Node, branches: [Node; 2]) -> Node {
    let forms = branches.map(|branch| short_difference(graph, [branch, Node::FALSE], 0));
    let mut shared = Vec::new();
    if let [Some(mut then), Some(mut otherwise)] = forms {
        then.terms.retain(|term| {
            let place = otherwise.terms.iter().position(|other| other == term);
            shared.extend(place.map(|place| otherwise.terms.remove(place)));
            place.is_none()
        });
        if !shared.is_empty() {
            let [a, b] = [then, otherwise].map(|form| graph.sum(form.terms, form.constant));
            shared.push((1, graph.ite(condition, a, b)));
            return graph.sum(shared, 0);
        }
    }
    graph.ite(condition, branches[0], branches[1])
}

/// A stand-in for a variable, kept within its bounds, since the graph was simplified with them.
pub fn clamp(graph: &mut Graph, mut value: Node, Bounds { low, high }: Bounds) -> Node {
    let (floor, ceiling) = (graph.constant(low), graph.constant(high));
    if graph.bounds(value).low < low {
        value = graph.max([value, floor]);
    }
    if graph.bounds(value).high > high {
        value = graph.min([value, ceiling]);
    }
    value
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
