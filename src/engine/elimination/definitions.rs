//! Finds the variables that a model defines through constraints, as in `total = sum(...)` or
//! `makespan >= end[i]` under `minimize makespan`.
//!
//! Each definition holds in every best answer, so putting it in place of its variable loses none.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::engine::rewrite::{SHORT_EQUATION, SMALL_DOMAIN, short_difference, solve_for};
use crate::ir::{Domain, Graph, LinearForm, Node, Op, Task};

pub enum Formula {
    Equal(LinearForm),
    /// The least value in the domain that is at least each of these.
    AtLeast(Vec<LinearForm>),
    /// The greatest that is at most each.
    AtMost(Vec<LinearForm>),
}

pub struct Definition {
    pub formula: Formula,
    /// The constraints that hold by it.
    pub constraints: Vec<Node>,
}

/// By the node of the variable.
pub type Definitions = FxHashMap<Node, Definition>;

impl Formula {
    pub fn operands(&self) -> impl Iterator<Item = Node> + '_ {
        let forms = match self {
            Self::Equal(form) => std::slice::from_ref(form),
            Self::AtLeast(forms) | Self::AtMost(forms) => forms,
        };
        forms.iter().flat_map(|form| &form.terms).map(|term| term.1)
    }
}

/// The domain of a node that is a variable worth defining.
fn large_domain<'a>(graph: &Graph, domains: &'a [Domain], node: Node) -> Option<&'a Domain> {
    match graph.op(node) {
        Op::Var(var) => Some(&domains[*var]).filter(|domain| domain.size() > SMALL_DOMAIN),
        _ => None,
    }
}

pub fn by_equations(task: &Task, domains: &[Domain]) -> Definitions {
    let graph = &task.graph;
    let mut found = Definitions::default();
    let solve = |found: &Definitions, equation: Node| {
        let Op::Eq(sides) = *graph.op(equation) else {
            return None;
        };
        let form = short_difference(graph, sides, 0)?;
        let is_short = form.terms.len() <= SHORT_EQUATION;
        let candidates = form.terms.iter().filter_map(|&(weight, var)| {
            let size = large_domain(graph, domains, var)?.size();
            let is_alone = sides.contains(&var);
            let fits =
                weight.unsigned_abs() == 1 && (is_alone || is_short) && !found.contains_key(&var);
            // In `stock[i - 1] + made[i] = stock[i] + sold[i]`, it is the later stock.
            let is_recurrence = form.terms.iter().any(|&(_, other)| {
                other < var
                    && large_domain(graph, domains, other)
                        .is_some_and(|domain| domain.size() == size)
            });
            fits.then_some((is_recurrence, is_alone, size, var))
        });
        let var = candidates.max()?.3;
        Some((var, solve_for(&form, var)?))
    };
    for &constraint in &task.constraints {
        if let Some((var, form)) = solve(&found, constraint) {
            let (formula, constraints) = (Formula::Equal(form), vec![constraint]);
            found.insert(
                var,
                Definition {
                    formula,
                    constraints,
                },
            );
        }
    }
    found
}

/// Definitions of the variables that the objective pushes against inequalities, and nothing else
/// holds back.
pub fn by_inequalities(task: &Task, domains: &[Domain]) -> Definitions {
    let graph = &task.graph;
    let is_candidate =
        |node| large_domain(graph, domains, node).is_some_and(|domain| domain.ranges().len() == 1);
    let Some(&cost) = task
        .key
        .first()
        .filter(|_| domains.iter().any(|domain| domain.size() > SMALL_DOMAIN))
    else {
        return Definitions::default();
    };
    // The candidates with the sign of their cost, and the nodes whose variables cannot be defined.
    let (mut signs, mut others) = (FxHashMap::default(), Vec::new());
    for (weight, term) in LinearForm::of(graph, cost).terms {
        match is_candidate(term) {
            true => drop(signs.insert(term, weight.signum())),
            false => others.push(term),
        }
    }
    let mut limits: FxHashMap<Node, (Vec<LinearForm>, Vec<Node>)> = FxHashMap::default();
    for &constraint in task.constraints.iter().filter(|_| !signs.is_empty()) {
        // A form that is at most zero.
        let form = match *graph.op(constraint) {
            Op::Le(sides) => short_difference(graph, sides, 0),
            Op::Not(inner) => match *graph.op(inner) {
                Op::Le([a, b]) => short_difference(graph, [b, a], 1),
                _ => None,
            },
            _ => None,
        };
        let Some(form) = form else {
            others.push(constraint);
            continue;
        };
        let terms = || form.terms.iter().copied();
        others.extend(
            terms()
                .map(|term| term.1)
                .filter(|term| !signs.contains_key(term)),
        );
        let held = terms().filter(|(weight, term)| signs.get(term) == Some(&-weight.signum()));
        let held = held.map(|term| term.1).collect_vec();
        match (
            &held[..],
            held.first().and_then(|&var| solve_for(&form, var)),
        ) {
            (&[var], Some(limit)) => {
                let (forms, constraints) = limits.entry(var).or_default();
                forms.push(limit);
                constraints.push(constraint);
            }
            _ => others.extend(held),
        }
    }
    if !limits.is_empty() {
        graph
            .cone(others)
            .iter()
            .for_each(|node| drop(limits.remove(node)));
    }
    let define = |(var, (forms, constraints))| {
        let formula = match signs[&var] > 0 {
            true => Formula::AtLeast(forms),
            false => Formula::AtMost(forms),
        };
        (
            var,
            Definition {
                formula,
                constraints,
            },
        )
    };
    limits.into_iter().map(define).collect()
}
