//! Finds the variables that a model defines through constraints, as in `total = sum(...)` or
//! `makespan >= end[i]` under `minimize makespan`.
//!
//! Each definition holds in every best answer, so putting it in place of its variable loses none.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::ir::{Domain, Graph, LinearForm, Node, Op, Task};

/// A variable with no more values is cheaper to try than to carry.
const SMALL_DOMAIN: u64 = 16;
/// A longer equation defines a variable only if that stands alone on one side.
const SHORT_EQUATION: usize = 6;

pub enum Formula {
    Equal(LinearForm),
    /// The first where the condition holds, else the second.
    Either(Node, Box<[LinearForm; 2]>),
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
        let (condition, forms) = match self {
            Self::Equal(form) => (None, std::slice::from_ref(form)),
            Self::Either(condition, forms) => (Some(*condition), &forms[..]),
            Self::AtLeast(forms) | Self::AtMost(forms) => (None, &forms[..]),
        };
        let terms = forms.iter().flat_map(|form| &form.terms);
        condition.into_iter().chain(terms.map(|term| term.1))
    }
}

/// `a - b + constant`, with sums opened two deep: a chain of sums would take quadratic time.
fn difference(graph: &Graph, [a, b]: [Node; 2], constant: i64) -> Option<LinearForm> {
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
fn solve_for(form: &LinearForm, var: Node) -> Option<LinearForm> {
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

/// The domain of a node that is a variable worth defining.
fn large_domain<'a>(graph: &Graph, domains: &'a [Domain], node: Node) -> Option<&'a Domain> {
    match graph.op(node) {
        Op::Var(var) => Some(&domains[*var]).filter(|domain| domain.size() > SMALL_DOMAIN),
        _ => None,
    }
}

/// Definitions by an equation, or by two under opposite conditions.
pub fn by_equations(task: &Task, domains: &[Domain]) -> Definitions {
    let graph = &task.graph;
    let mut found = Definitions::default();
    let solve = |found: &Definitions, equation: Node| {
        let Op::Eq(sides) = *graph.op(equation) else {
            return None;
        };
        let form = difference(graph, sides, 0)?;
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
    // By variable and condition: the formula for when the condition has this value.
    let mut halves: FxHashMap<(Node, Node), (bool, LinearForm, Node)> = FxHashMap::default();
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
        let (Op::Or(_), &[a, b]) = (graph.op(constraint), graph.op(constraint).operands()) else {
            continue;
        };
        for (unless, equation) in [(a, b), (b, a)] {
            let Some((var, form)) = solve(&found, equation) else {
                continue;
            };
            let (condition, value) = match *graph.op(unless) {
                Op::Not(inner) => (inner, true),
                _ => (unless, false),
            };
            match halves.remove(&(var, condition)) {
                Some((opposite, other, partner)) if opposite != value => {
                    let forms = if value { [form, other] } else { [other, form] };
                    let formula = Formula::Either(condition, Box::new(forms));
                    let constraints = vec![constraint, partner];
                    found.insert(
                        var,
                        Definition {
                            formula,
                            constraints,
                        },
                    );
                }
                _ => drop(halves.insert((var, condition), (value, form, constraint))),
            }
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
            Op::Le(sides) => difference(graph, sides, 0),
            Op::Not(inner) => match *graph.op(inner) {
                Op::Le([a, b]) => difference(graph, [b, a], 1),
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
