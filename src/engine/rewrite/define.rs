//! Replaces a variable by the expression that decides it.
//!
//! An equation may define it, as in `total = sum(...)`. Or nothing may speak against lowering it
//! but lower bounds, as in `finish >= start + length`; then some best answer has it at the
//! greatest of them. That is dual fixing, as in Achterberg and others, "Presolve reductions in
//! mixed integer programming", 2020. The same goes for raising it.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::arithmetic::{at_most_zero, ceiling, clamp, difference};
use super::reduced::{Reduced, Terms};
use super::scopes::{Scopes, VarSet};
use crate::ir::{Graph, LinearForm, Node, Op, Task};
use crate::order::Order;

/// How deep below a constraint a bound is looked for.
const MAX_DEPTH: usize = 6;

struct Definition {
    var: usize,
    /// It may lie outside the variable's domain, and then there is no answer.
    value: Node,
    /// The variables that the value may mention.
    scope: VarSet,
    /// Constraints that the value meets by itself.
    met: Vec<Node>,
}

/// Eliminates some variables, none of which defines another. False if it finds none.
pub fn eliminate(reduced: &mut Reduced, scopes: &Scopes) -> bool {
    let task = &mut reduced.task;
    let constraints = task.constraints.clone();
    let equations = constraints.iter();
    let mut found = (equations.filter_map(|&node| by_equation(task, scopes, node))).collect_vec();
    let size = |task: &Task, var: usize| task.graph.domain(scopes.vars[var]).size();
    if found.is_empty() {
        let vars = (0..scopes.vars.len()).filter(|&var| size(task, var) > 2);
        for var in vars.collect_vec() {
            let mut signs = [1, -1].into_iter();
            found.extend(signs.find_map(|sign| by_bounds(task, scopes, var, sign)));
        }
    }
    found.order_by_key(|one| Reverse((size(task, one.var), one.var)));
    let (mut defined, mut used) = (VarSet::default(), VarSet::default());
    found.retain(|one| {
        let is_free = !(defined | used).contains(one.var) && !one.scope.meets(defined);
        if is_free {
            (defined, used) = (defined | VarSet::only(one.var), used | one.scope);
        }
        is_free
    });
    if !found.is_empty() {
        apply(reduced, scopes, &found);
    }
    !found.is_empty()
}

fn apply(reduced: &mut Reduced, scopes: &Scopes, definitions: &[Definition]) {
    let task = &mut reduced.task;
    let (mut constraints, mut key) = (task.constraints.clone(), task.key.clone());
    let mut objective = Terms::of(task);
    let (graph, mut replacements) = (&mut task.graph, FxHashMap::default());
    for definition in definitions {
        let (var, value) = (scopes.vars[definition.var], definition.value);
        constraints.retain(|constraint| !definition.met.contains(constraint));
        let bounds = graph.bounds(var);
        let (floor, ceiling) = (graph.constant(bounds.low), graph.constant(bounds.high));
        // Two comparisons show which way each side presses, which a test of membership hides.
        constraints.extend(match graph.domain(var).ranges() {
            [_] => vec![graph.le(floor, value), graph.le(value, ceiling)],
            _ => vec![graph.member(value, &graph.domain(var))],
        });
        replacements.insert(var, clamp(graph, value, bounds));
        // Only the objective's own terms need no clamp, which leaves their sums in plain view.
        if let Some(term) = objective.form.terms.iter_mut().find(|term| term.1 == var) {
            term.1 = value;
            key[0] = objective.join(graph, &objective.form.terms, objective.form.constant);
        }
    }
    reduced.update(constraints, key, &replacements);
}

/// The weight of a variable that is one term of the form and in no other, and the other terms.
fn isolate(form: &LinearForm, scopes: &Scopes, var: usize) -> Option<(i64, Vec<(i64, Node)>)> {
    let terms = form.terms.iter().copied();
    let (own, rest): (Vec<_>, Vec<_>) = terms.partition(|term| scopes.of(term.1).contains(var));
    match own[..] {
        [(weight, term)] if term == scopes.vars[var] => Some((weight, rest)),
        _ => None,
    }
}

fn by_equation(task: &mut Task, scopes: &Scopes, constraint: Node) -> Option<Definition> {
    let graph = &mut task.graph;
    let ([a, b], opposite) = match *graph.op(constraint) {
        Op::Eq(pair) => (pair, false),
        Op::Xor(pair) => (pair, true),
        Op::Not(inner) => match *graph.op(inner) {
            Op::Xor(pair) => (pair, false),
            _ => return None,
        },
        _ => return None,
    };
    let size = |graph: &Graph, var: usize| graph.domain(scopes.vars[var]).size();
    let form = difference(graph, a, b)?;
    let alone = |(side, other): (Node, Node)| {
        let var = scopes.place(side)?;
        (!scopes.of(other).contains(var)).then_some((var, Some(other)))
    };
    // A Boolean among many terms is cheaper to try than to define.
    let among_terms = |term: &(i64, Node)| {
        let var = scopes.place(term.1).filter(|&var| size(graph, var) > 2)?;
        let (weight, _) = isolate(&form, scopes, var).filter(|_| !opposite)?;
        (weight.abs() == 1).then_some((var, None))
    };
    let candidates = [(a, b), (b, a)].into_iter().filter_map(alone);
    // A tie-break on plain variables costs nothing, since they are tried in its order.
    let tie_break = &task.key[task.has_objective.into()..];
    let (var, other) = candidates
        .chain(form.terms.iter().filter_map(among_terms))
        .filter(|found| !tie_break.contains(&scopes.vars[found.0]))
        .max_by_key(|&(var, other)| (size(graph, var), other.is_some(), var))?;
    let value = match other {
        Some(other) if opposite => graph.not(other),
        Some(other) => other,
        None => {
            let (weight, rest) = isolate(&form, scopes, var)?;
            let rest = rest.into_iter().map(|term| (-weight * term.0, term.1));
            graph.sum(rest, -weight * form.constant)
        }
    };
    Some(Definition {
        var,
        value,
        scope: scopes.of(constraint),
        met: vec![constraint],
    })
}

/// Lowers `sign` times the variable as far as the constraints allow, unless the key could suffer.
fn by_bounds(task: &mut Task, scopes: &Scopes, var: usize, sign: i64) -> Option<Definition> {
    // Whether a node may fall on the way, and whether it may rise.
    let moves = |node: Node| {
        let trend = scopes.trend(node);
        let (rises, falls) = (trend.rises.contains(var), trend.falls.contains(var));
        if sign > 0 {
            (rises, falls)
        } else {
            (falls, rises)
        }
    };
    let graph = &mut task.graph;
    let [(low, high)] = *graph.domain(scopes.vars[var]).ranges() else {
        return None;
    };
    let is_ranked = task.key[task.has_objective.into()..].contains(&scopes.vars[var]);
    if is_ranked || task.key.iter().any(|&element| moves(element).1) {
        return None;
    }
    let lowest = graph.constant(if sign > 0 { low } else { -high });
    let reader = Reader {
        scopes,
        var,
        sign,
        lowest,
    };
    let (mut thresholds, mut met, mut scope) = (vec![lowest], Vec::new(), VarSet::default());
    for &constraint in task.constraints.iter().filter(|&&node| moves(node).0) {
        let (threshold, is_exact) = reader.threshold(graph, constraint, true, MAX_DEPTH)?;
        thresholds.push(threshold);
        met.extend(is_exact.then_some(constraint));
        scope = scope | scopes.of(constraint);
    }
    let greatest = graph.max(thresholds);
    Some(Definition {
        var,
        value: graph.sum([(sign, greatest)], 0),
        scope,
        met,
    })
}

/// Reads conditions as lower bounds on `sign` times a variable, which is never below `lowest`.
struct Reader<'a> {
    scopes: &'a Scopes,
    var: usize,
    sign: i64,
    lowest: Node,
}

impl Reader<'_> {
    /// Wherever `node` has this truth, the product is at least the threshold, and can be lowered
    /// to it without changing that truth. The flag says that reaching it is enough, too.
    fn threshold(
        &self,
        graph: &mut Graph,
        node: Node,
        truth: bool,
        depth: usize,
    ) -> Option<(Node, bool)> {
        let depth = depth.checked_sub(1)?;
        let op = graph.op(node).clone();
        let (own, others): (Vec<Node>, Vec<Node>) =
            (op.operands().iter()).partition(|&&node| self.scopes.of(node).contains(self.var));
        match (&op, truth) {
            (Op::Not(inner), _) => self.threshold(graph, *inner, !truth, depth),
            (Op::Le(sides), _) => {
                let form = at_most_zero(graph, *sides, truth)?;
                let (weight, rest) = isolate(&form, self.scopes, self.var)?;
                (weight * self.sign < 0).then_some(())?;
                let (rest, weight) = (graph.sum(rest, form.constant), graph.constant(weight.abs()));
                Some((ceiling(graph, rest, weight), true))
            }
            (Op::And(_), true) | (Op::Or(_), false) => {
                let parts = own
                    .iter()
                    .map(|&part| self.threshold(graph, part, truth, depth));
                let parts: Vec<(Node, bool)> = parts.collect::<Option<_>>()?;
                let is_exact = others.is_empty() && parts.iter().all(|part| part.1);
                Some((graph.max(parts.iter().map(|part| part.0)), is_exact))
            }
            (Op::Or(_), true) | (Op::And(_), false) => {
                let [only] = own[..] else { return None };
                let (threshold, is_exact) = self.threshold(graph, only, truth, depth)?;
                let guard = graph.rebuild(&op, &others);
                let guarded = match truth {
                    true => graph.ite(guard, self.lowest, threshold),
                    false => graph.ite(guard, threshold, self.lowest),
                };
                Some((guarded, is_exact))
            }
            _ => None,
        }
    }
}
