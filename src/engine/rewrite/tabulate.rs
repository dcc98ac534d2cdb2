//! Joins the terms of a sum that depend on one variable into a table of that variable's values.
//!
//! A cost written as `sum(j)(cost[i, j] * (x[i] = j))` becomes one look-up. That is less to
//! compute, and its least value is a far better bound than the sum of the terms' least values.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::reduced::{substitute, translate};
use super::scopes::Scopes;
use crate::ir::{Graph, Node, Op, Task};

/// With fewer terms, a look-up is no cheaper.
const FEWEST_TERMS: usize = 3;
const MAX_VALUES: u64 = 32;

/// Changes only the objective, and the value of nothing.
pub fn objective(task: &mut Task, scopes: &Scopes) {
    let Some(&objective) = task.key.first().filter(|_| task.has_objective) else {
        return;
    };
    let copies = translate(&mut task.graph, &[objective], |graph, node, copies| {
        let Op::Sum {
            terms,
            weights,
            constant,
        } = graph.op(node).clone()
        else {
            return None;
        };
        let only_var = |term: &Node| scopes.of(*term).members().exactly_one().ok();
        let owners = terms.iter().map(only_var).collect_vec();
        let mut joined = weights
            .iter()
            .copied()
            .zip(copies.iter().copied())
            .collect_vec();
        for owner in owners.iter().flatten().duplicates() {
            let places = owners
                .iter()
                .positions(|other| *other == Some(*owner))
                .collect_vec();
            let own = places.iter().map(|&place| joined[place]).collect_vec();
            if let Some(table) = table(graph, scopes.vars[*owner], own) {
                places.iter().for_each(|&place| joined[place].0 = 0);
                joined.push((1, table));
            }
        }
        Some(graph.sum(joined, constant))
    });
    task.key[0] = copies[0];
}

fn table(graph: &mut Graph, var: Node, terms: Vec<(i64, Node)>) -> Option<Node> {
    let bounds = graph.bounds(var);
    (terms.len() >= FEWEST_TERMS && bounds.high.abs_diff(bounds.low) < MAX_VALUES).then_some(())?;
    let (total, domain) = (graph.sum(terms, 0), graph.domain(var));
    let item = |value: i64| {
        let value = graph.constant(domain.nearest(value).unwrap_or(value));
        substitute(graph, &[total], &FxHashMap::from_iter([(var, value)]))[0]
    };
    let items = (bounds.low..=bounds.high).map(item).collect_vec();
    let index = graph.shift(var, -bounds.low);
    Some(graph.element(index, &items))
}
