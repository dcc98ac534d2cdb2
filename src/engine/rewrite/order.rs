//! Orders variables so that constraints and costs can be judged early.

use itertools::Itertools;

use super::reduced::Terms;
use super::scopes::Scopes;
use crate::ir::{Node, Task};

/// A variable with more values waits until others have narrowed it.
const MANY_VALUES: u64 = 32;

/// The elements of the tie-break come first, in its order. Each further variable is the one that
/// brings the factors that are under way closest to their end, for the values that it adds.
pub fn of(task: &Task, scopes: &Scopes) -> Vec<Node> {
    let terms = Terms::of(task).form.terms;
    let factors = (task.constraints.iter().copied()).chain(terms.iter().map(|term| term.1));
    let factors = factors.map(|factor| scopes.of(factor)).collect_vec();
    let mut factors_of = vec![Vec::new(); scopes.vars.len()];
    for (factor, scope) in factors.iter().enumerate() {
        scope.members().for_each(|var| factors_of[var].push(factor));
    }
    let mut open = factors.iter().map(|scope| scope.len()).collect_vec();
    let sizes = (scopes.vars.iter()).map(|&var| task.graph.domain(var).size());
    let sizes = sizes.collect_vec();

    let tie_break = &task.key[task.has_objective.into()..];
    let mut ranked = tie_break
        .iter()
        .filter_map(|&node| scopes.place(node))
        .unique();
    let (mut left, mut order) = ((0..scopes.vars.len()).collect_vec(), Vec::new());
    loop {
        let merit = |&&var: &&usize| {
            let under_way = (factors_of[var].iter()).filter(|&&at| open[at] < factors[at].len());
            let progress: u64 = under_way.map(|&at| (1 << 20) / open[at] as u64).sum();
            let per_bit = progress / u64::from(sizes[var].ilog2().max(1));
            (sizes[var] <= MANY_VALUES, per_bit)
        };
        // Of equals the last is taken, which from the back is the oldest.
        let next = ranked
            .next()
            .or_else(|| left.iter().rev().max_by_key(merit).copied());
        let Some(next) = next else {
            return order;
        };
        left.retain(|&var| var != next);
        factors_of[next].iter().for_each(|&at| open[at] -= 1);
        order.push(scopes.vars[next]);
    }
}
