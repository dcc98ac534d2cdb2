//! Replaces variables that do not depend on each other by their best values.
//!
//! If no constraint and no term of the objective mentions two of some variables, then once the
//! rest is fixed, each has a best value of its own. Trying its few values side by side makes their
//! cost a sum, where searching them makes it a product. This is one round of bucket elimination
//! (Dechter, "Bucket elimination: a unifying framework for reasoning", 1999), on expressions.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::reduced::{Reduced, Terms, substitute};
use super::scopes::{Scopes, VarSet};
use crate::ir::{Graph, Node, Task};
use crate::order::Ordered;

const MAX_VALUES: u64 = 16;
/// The search must shrink this many times more than the expressions grow.
const LEAST_GAIN: u64 = 4;

/// False if it is not worth it. The variables that are `spared` stay.
pub fn eliminate(reduced: &mut Reduced, scopes: &Scopes, spared: impl Fn(Node) -> bool) -> bool {
    let task = &mut reduced.task;
    let objective = Terms::of(task);
    let terms = &objective.form.terms;
    let factors = (task.constraints.iter().copied()).chain(terms.iter().map(|term| term.1));
    let factors = factors.collect_vec();
    let chosen = independent(task, scopes, &factors, spared);
    let values_of = |&var: &usize| task.graph.domain(scopes.vars[var]).values().collect_vec();
    let values = chosen.iter().map(values_of).collect_vec();
    let sizes = values.iter().map(|values| values.len() as u64);
    let most = sizes.clone().max().unwrap_or(1);
    if sizes.fold(1, u64::saturating_mul) < LEAST_GAIN * most {
        return false;
    }

    // Every factor, with each chosen variable at its first value, at its second, and so on.
    let graph = &mut task.graph;
    let copy = |position: usize| {
        let at = |(&var, values): (&usize, &Vec<i64>)| {
            let value = values[position.min(values.len() - 1)];
            (scopes.vars[var], graph.constant(value))
        };
        let replacements = chosen.iter().zip(&values).map(at).collect();
        substitute(graph, &factors, &replacements)
    };
    let copies = (0..most as usize).map(copy).collect_vec();

    let is_kept = |node: Node| chosen.iter().all(|&var| !scopes.of(node).contains(var));
    let (mut constraints, mut costs) = (task.constraints.clone(), terms.clone());
    constraints.retain(|&node| is_kept(node));
    costs.retain(|term| is_kept(term.1));
    let mut replacements = FxHashMap::default();
    for (&var, values) in chosen.iter().zip(&values) {
        let own = factors
            .iter()
            .positions(|&node| scopes.of(node).contains(var));
        let split = task.constraints.len();
        let (checks, priced): (Vec<usize>, Vec<usize>) = own.partition(|&place| place < split);
        let option = |(&value, copy): (&i64, &Vec<Node>)| {
            let terms = priced.iter().map(|&at| (terms[at - split].0, copy[at]));
            let cost = match priced.is_empty() {
                true => Node::FALSE,
                false => objective.join(graph, &terms.collect_vec(), 0),
            };
            (value, graph.and(checks.iter().map(|&at| copy[at])), cost)
        };
        let options = values.iter().zip(&copies).map(option).collect_vec();
        constraints.push(graph.or(options.iter().map(|option| option.1)));
        let (value, cost) = cheapest(graph, &options);
        costs.extend((!priced.is_empty()).then_some((1, cost)));
        replacements.insert(scopes.vars[var], value);
    }
    let mut key = task.key.clone();
    if task.has_objective {
        key[0] = objective.join(graph, &costs, objective.form.constant);
    }
    reduced.update(constraints, key, &replacements);
    true
}

/// Small variables outside the tie-break that share no factor, those with few neighbors first.
fn independent(
    task: &Task,
    scopes: &Scopes,
    factors: &[Node],
    spared: impl Fn(Node) -> bool,
) -> Vec<usize> {
    let mut neighbors = vec![VarSet::default(); scopes.vars.len()];
    for scope in factors.iter().map(|&factor| scopes.of(factor)) {
        (scope.members()).for_each(|var| neighbors[var] = neighbors[var] | scope);
    }
    let size = |var: usize| task.graph.domain(scopes.vars[var]).size();
    let mut blocked = scopes.of_all(task.key[task.has_objective.into()..].iter().copied());
    let mut chosen = (0..scopes.vars.len())
        .filter(|&var| size(var) <= MAX_VALUES && !spared(scopes.vars[var]))
        .ordered_by_key(|&var| (neighbors[var].len(), Reverse(size(var))))
        .collect_vec();
    chosen.retain(|&var| {
        let is_free = !blocked.contains(var);
        if is_free {
            blocked = blocked | neighbors[var];
        }
        is_free
    });
    chosen
}

/// Of some values, each with whether it is allowed and what it costs: the first that is allowed
/// and costs least, and that cost. Both are arbitrary when none is allowed.
fn cheapest(graph: &mut Graph, options: &[(i64, Node, Node)]) -> (Node, Node) {
    let dearest = options.iter().map(|option| graph.bounds(option.2).high);
    let dearest = graph.constant(dearest.max().unwrap_or(0));
    let price = |&(_, allowed, cost): &(i64, Node, Node)| graph.ite(allowed, cost, dearest);
    let prices = options.iter().map(price).collect_vec();
    let least = graph.min(prices);
    let mut chosen = graph.constant(options[0].0);
    for &(value, allowed, cost) in options.iter().rev() {
        let (value, is_least) = (graph.constant(value), graph.le(cost, least));
        let is_best = graph.and([allowed, is_least]);
        chosen = graph.ite(is_best, value, chosen);
    }
    (chosen, least)
}
