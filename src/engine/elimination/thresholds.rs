//! Spells a position in a long row, such as the `l` of `sum(i in l..r)(a[i])`, as a chain of flags.
//!
//! The flag for `k` says that the position is at least `k`, and implies the one before. A position
//! that meets every item of the row links all of them, whereas each flag meets one. This is the
//! order encoding of Crawford and Baker, 1994.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::engine::rewrite::{Reduced, short_difference, translate};
use crate::ir::{Bounds, Domain, Graph, LinearForm, Node, Op, Task};

/// A variable with no more values is tried value by value.
pub const FEW_VALUES: u64 = 256;
/// With more positions than this, one cut through their chains would be too wide.
const MAX_POSITIONS: usize = 12;
/// Two positions that must be further apart are compared by counting their flags.
const MAX_GAP: u64 = 2;

/// The flags of a position, for each value but its least.
struct Chain {
    low: i64,
    flags: Vec<Node>,
}

type Chains = FxHashMap<Node, Chain>;

impl Chain {
    fn at_least(&self, value: i64) -> Node {
        match usize::try_from(value.saturating_sub(self.low + 1)) {
            Ok(place) => self.flags.get(place).copied().unwrap_or(Node::FALSE),
            Err(_) => Node::TRUE,
        }
    }
}

/// `None` if the task has no such position with more than `few` values.
pub fn as_flags(task: &Task, few: u64) -> Option<Reduced> {
    let positions = positions(task, few);
    (1..=MAX_POSITIONS)
        .contains(&positions.len())
        .then_some(())?;
    let (mut graph, mut links) = (task.graph.clone(), Vec::new());
    let mut chains = Chains::default();
    for var in positions {
        let Bounds { low, high } = graph.bounds(var);
        let flags = (low..high)
            .map(|_| graph.var(Domain::boolean()))
            .collect_vec();
        links.extend(flags.windows(2).map(|pair| graph.implies(pair[1], pair[0])));
        chains.insert(var, Chain { low, flags });
    }
    let vars = task.graph.vars().iter().map(|var| var.0);
    let roots = task.roots().chain(vars).collect_vec();
    let mut copies = translate(&mut graph, &roots, |graph, node, operands| {
        let copy = match spelled(graph, &chains, node, operands) {
            Some(copy) => copy,
            None if operands == graph.op(node).operands() => node,
            None => graph.rebuild(&graph.op(node).clone(), operands),
        };
        // A sum of items has looser bounds than one of them, and a condition must stay a Boolean.
        let is_loose = graph.is_boolean(node) && !graph.is_boolean(copy);
        Some(if is_loose {
            graph.le(Node::TRUE, copy)
        } else {
            copy
        })
    });
    let values = copies.split_off(task.constraints.len() + task.key.len());
    let key = copies.split_off(task.constraints.len());
    copies.extend(links);
    (!graph.has_unbounded()).then(|| Reduced {
        task: Task::new(graph, copies, key, task.has_objective),
        values,
    })
}

/// A node in terms of flags, if it is a position, compares positions or has one as its index.
fn spelled(graph: &mut Graph, chains: &Chains, node: Node, operands: &[Node]) -> Option<Node> {
    match *graph.op(node) {
        Op::Var(_) => {
            let chain = chains.get(&node)?;
            Some(graph.sum(chain.flags.iter().map(|&flag| (1, flag)), chain.low))
        }
        Op::Le(sides) => at_most(graph, chains, sides),
        Op::Eq([a, b]) => {
            let both = [
                at_most(graph, chains, [a, b])?,
                at_most(graph, chains, [b, a])?,
            ];
            Some(graph.and(both))
        }
        Op::Element(ref nodes) => {
            let (var, shift) = shifted(graph, [nodes[0], Node::FALSE])?;
            item(graph, chains.get(&var)?, shift, &operands[1..])
        }
        _ => None,
    }
}

/// The wide variables that are compared with a constant, or pick an item, for half their values.
fn positions(task: &Task, few: u64) -> Vec<Node> {
    let graph = &task.graph;
    let sizes = few + 1..=2 * graph.size() as u64;
    let is_long = |domain: &Domain| domain.ranges().len() == 1 && sizes.contains(&domain.size());
    let long = graph.vars().iter().filter(|var| is_long(&var.1));
    // For each: its comparisons, and the items that it picks from.
    let mut uses: FxHashMap<Node, [u64; 2]> = long.clone().map(|var| (var.0, [0; 2])).collect();
    if uses.is_empty() {
        return Vec::new();
    }
    for node in graph.nodes() {
        let (found, kind, count) = match graph.op(node) {
            &(Op::Le([a, b]) | Op::Eq([a, b])) => (
                shifted(graph, [a, b]).or_else(|| shifted(graph, [b, a])),
                0,
                1,
            ),
            Op::Element(nodes) => (shifted(graph, [nodes[0], Node::FALSE]), 1, nodes.len()),
            _ => continue,
        };
        if let Some(uses) = found.and_then(|found| uses.get_mut(&found.0)) {
            uses[kind] += count as u64;
        }
    }
    let is_position = |var: &&(Node, Domain)| 2 * uses[&var.0].iter().sum::<u64>() >= var.1.size();
    match long.filter(is_position).map(|var| var.0).collect_vec() {
        // A lone index costs one look-up for each value as it is.
        lone if lone.len() == 1 && uses[&lone[0]][0] <= few => Vec::new(),
        positions => positions,
    }
}

/// The node and the constant whose sum is the first side less the second.
fn shifted(graph: &Graph, sides: [Node; 2]) -> Option<(Node, i64)> {
    let form = short_difference(graph, sides, 0)?;
    matches!(form.terms[..], [(1, _)]).then(|| (form.terms[0].1, form.constant))
}

/// Whether the first side is at most the second, if they are positions or constants.
fn at_most(graph: &mut Graph, chains: &Chains, sides: [Node; 2]) -> Option<Node> {
    let LinearForm { terms, constant } = short_difference(graph, sides, 0)?;
    match terms[..] {
        [(-1, var)] => Some(chains.get(&var)?.at_least(constant)),
        [(1, var)] => Some(graph.not(chains.get(&var)?.at_least(1i64.checked_sub(constant)?))),
        [(1, left), (-1, right)] | [(-1, right), (1, left)]
            if constant.unsigned_abs() <= MAX_GAP =>
        {
            let (left, right) = (chains.get(&left)?, chains.get(&right)?);
            let steps = (left.low..).take(left.flags.len() + 1);
            let steps =
                steps.map(|k| graph.implies(left.at_least(k), right.at_least(k + constant)));
            let steps = steps.collect_vec();
            Some(graph.and(steps))
        }
        _ => None,
    }
}

/// The item at the position plus `shift`, which is clamped as an index is.
fn item(graph: &mut Graph, chain: &Chain, shift: i64, items: &[Node]) -> Option<Node> {
    let first = shift.checked_neg()?;
    let reaches = |place: usize| match place {
        0 => Node::TRUE,
        _ if place == items.len() => Node::FALSE,
        _ => chain.at_least(first.saturating_add(place as i64)),
    };
    let terms = items.iter().enumerate().map(|(place, &item)| {
        let stops = graph.not(reaches(place + 1));
        let is_here = graph.and([reaches(place), stops]);
        graph.mul(is_here, item)
    });
    let terms = terms.collect_vec();
    Some(graph.sum(terms.into_iter().map(|term| (1, term)), 0))
}
