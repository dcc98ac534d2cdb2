//! Finds values that are mere names, such as machines, bins or colors, and keeps one naming.
//!
//! Two values are interchangeable for some variables if exchanging them gives the same constraints
//! and the same key. The graph keeps one spelling of each expression, so that is tested by
//! building the exchanged copy and comparing nodes. The inputs stay symbolic, so it holds for
//! every instance. Of the namings of an answer, the one that uses the values first in rising order
//! is kept (Law and Lee, "Global constraints for integer and set value precedence", 2004). It is
//! the lexicographically first, and its greatest value is least.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reduced::{substitute, translate, unranked_roots};
use super::scopes::Scopes;
use crate::ir::{Domain, Graph, Node, Op, Task};
use crate::order::Ordered;

const MAX_VALUES: u64 = 64;

/// Variables with one domain, whose values from `first` up are interchangeable.
pub struct Group {
    pub vars: Vec<Node>,
    first: i64,
}

impl Group {
    /// `order` must begin with the variables that are elements of the tie-break, in its order.
    pub fn keep_first_uses_in_order(&self, task: &mut Task, order: &[Node]) {
        let graph = &mut task.graph;
        let mut greatest = graph.constant(self.first - 1);
        for &var in order.iter().filter(|var| self.vars.contains(var)) {
            let next = graph.shift(greatest, 1);
            let in_turn = graph.le(var, next);
            (task.constraints).extend((in_turn != Node::TRUE).then_some(in_turn));
            greatest = graph.max([greatest, var]);
        }
    }
}

/// Only adds nodes to the task's graph.
pub fn interchangeable(task: &mut Task, scopes: &Scopes) -> Vec<Group> {
    let domain_of = |&var: &Node| task.graph.domain(var);
    let domains = scopes.vars.iter().map(domain_of).collect_vec();
    let mut groups = Vec::new();
    for domain in domains.iter().unique() {
        let (&[(low, high)], ..=MAX_VALUES) = (domain.ranges(), domain.size()) else {
            continue;
        };
        let places = domains.iter().positions(|other| other == domain);
        let vars = places.map(|place| scopes.vars[place]).collect_vec();
        let Some((constraints, key)) = what_must_not_change(task, &vars) else {
            continue;
        };
        let roots = [&constraints[..], &key].concat();
        let is_symmetry = |&value: &i64| {
            exchange(&mut task.graph, &roots, &vars, value).is_some_and(|mut images| {
                images.split_off(constraints.len()) == key
                    && itertools::equal(images.iter().ordered(), constraints.iter().ordered())
            })
        };
        let first = (low..high).rev().take_while(is_symmetry).last();
        groups.extend(first.map(|first| Group { vars, first }));
    }
    groups
}

/// The constraints and the key, less what the kept naming can only improve: the variables that
/// are elements of the tie-break, and their maximum where a smaller one never hurts.
fn what_must_not_change(task: &mut Task, vars: &[Node]) -> Option<(Vec<Node>, Vec<Node>)> {
    let mut roots = unranked_roots(task, vars);
    let (graph, split) = (&mut task.graph, task.constraints.len());
    let maximum = (graph.cone(roots.iter().copied()).into_iter())
        .find(|&node| matches!(graph.op(node), Op::Max(nodes) if **nodes == *vars));
    if let Some(maximum) = maximum {
        let stand_in = graph.var(graph.domain(maximum));
        roots = substitute(graph, &roots, &FxHashMap::from_iter([(maximum, stand_in)]));
        let scopes = Scopes::new(graph, roots.iter().copied().chain([stand_in]))?;
        let place = scopes.place(stand_in)?;
        let hurts = |(position, &root): (usize, &Node)| match position < split {
            true => scopes.trend(root).rises.contains(place),
            false => scopes.trend(root).falls.contains(place),
        };
        (!roots.iter().enumerate().any(hurts)).then_some(())?;
    }
    let key = roots.split_off(split);
    Some((roots, key))
}

/// What `roots` become when `value` and the next change places in `vars`; `None` if those are
/// used as anything but names.
fn exchange(graph: &mut Graph, roots: &[Node], vars: &[Node], value: i64) -> Option<Vec<Node>> {
    let swap = |own: i64| match own.checked_sub(value) {
        Some(0) => value + 1,
        Some(1) => value,
        _ => own,
    };
    // The nodes whose values are names. The image of one stands for the name before the exchange.
    let mut names: FxHashSet<Node> = vars.iter().copied().collect();
    let mut is_misused = false;
    let images = translate(graph, roots, |graph, node, images| {
        let operands = graph.op(node).operands();
        let count = operands.iter().filter(|node| names.contains(node)).count();
        if is_misused || count == 0 {
            return is_misused.then_some(node);
        }
        match graph.op(node) {
            Op::Eq(_) | Op::Xor(_) | Op::AllDifferent(_) if count == operands.len() => {}
            Op::Element(_) | Op::Ite(_)
                if count + 1 == operands.len() && !names.contains(&operands[0]) =>
            {
                names.insert(node);
            }
            Op::Eq([a, b]) => {
                let (name, other) = if names.contains(a) { (0, *b) } else { (1, *a) };
                match graph.as_constant(other) {
                    Some(constant) => {
                        let swapped = graph.constant(swap(constant));
                        return Some(graph.eq(images[name], swapped));
                    }
                    None => is_misused = true,
                }
            }
            Op::Member(_, set) if set.size() <= MAX_VALUES => {
                let swapped = Domain::from_values(set.values().map(swap));
                return Some(graph.member(images[0], &swapped));
            }
            // A test such as `bin > 0` that both values pass or fail.
            Op::Le([a, b]) => {
                let lower = graph.as_constant(*a).map(|least| least - 1);
                is_misused = lower.or(graph.as_constant(*b)).is_none_or(|at| at == value);
            }
            _ => is_misused = true,
        }
        None
    });
    (!is_misused && !roots.iter().any(|root| names.contains(root))).then_some(images)
}
