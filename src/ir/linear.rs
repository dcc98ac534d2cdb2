//! Nested sums as one flat sum, and what a task's linear equations imply about its inputs.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::bounds::INFINITY;
use super::graph::Graph;
use super::op::{Node, Op};

/// Elimination gives up after touching this many coefficients.
const ELIMINATION_BUDGET: usize = 2_000_000;

/// `constant` plus each weight times its term. Terms are sorted, and no weight is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LinearForm {
    pub terms: Vec<(i64, Node)>,
    pub constant: i64,
}

impl LinearForm {
    /// `node` with its sums and negations opened up, where the numbers allow.
    pub fn of(graph: &Graph, node: Node) -> Self {
        let opened = Self::flatten(graph, BTreeMap::from([(node, 1)]))
            .filter(|form| form.is_moderate(graph));
        opened.unwrap_or_else(|| Self {
            terms: vec![(1, node)],
            constant: 0,
        })
    }

    fn flatten(graph: &Graph, mut pending: BTreeMap<Node, i64>) -> Option<Self> {
        let mut form = Self::default();
        while let Some((node, weight)) = pending.pop_last() {
            let mut open = |term: Node, factor: i64| {
                let total = pending.entry(term).or_default();
                *total = total.checked_add(weight.checked_mul(factor)?)?;
                Some(())
            };
            let constant = match graph.op(node) {
                _ if weight == 0 => 0,
                Op::Const(value) => *value,
                Op::Not(inner) => open(*inner, -1).map(|()| 1)?,
                Op::Sum {
                    terms,
                    weights,
                    constant,
                } => {
                    terms
                        .iter()
                        .zip(weights)
                        .try_for_each(|(&term, &factor)| open(term, factor))?;
                    *constant
                }
                _ => {
                    form.terms.push((weight, node));
                    0
                }
            };
            form.constant = form.constant.checked_add(weight.checked_mul(constant)?)?;
        }
        form.terms.reverse();
        Some(form)
    }

    /// Whether no sum of some of the terms can overflow.
    fn is_moderate(&self, graph: &Graph) -> bool {
        let sizes = self
            .terms
            .iter()
            .map(|&(weight, term)| weight.saturating_mul(graph.bounds(term).magnitude()));
        sizes.fold(self.constant.saturating_abs(), |total, size| {
            total.saturating_add(size.saturating_abs())
        }) < INFINITY
    }

    /// The combination of two forms in which `pivot`, whose weights in them are given, cancels.
    fn cancel(&self, own: i64, other: &Self, others: i64) -> Option<Self> {
        let scaled = |form: &Self, factor: i64| -> Option<Vec<(i64, Node)>> {
            form.terms
                .iter()
                .map(|&(weight, term)| Some((weight.checked_mul(factor)?, term)))
                .collect()
        };
        let mut terms: Vec<(i64, Node)> = Vec::new();
        for (weight, term) in scaled(self, others)?
            .into_iter()
            .merge_by(scaled(other, own.checked_neg()?)?, |a, b| a.1 <= b.1)
        {
            match terms.last_mut() {
                Some(last) if last.1 == term => last.0 = last.0.checked_add(weight)?,
                _ => terms.push((weight, term)),
            }
        }
        terms.retain(|term| term.0 != 0);
        let constant = self
            .constant
            .checked_mul(others)?
            .checked_sub(other.constant.checked_mul(own)?)?;
        Some(Self { terms, constant })
    }
}

/// Forms over inputs alone that are zero whenever the constraints can be met.
///
/// They come from Gaussian elimination of the variables in exact integers. Resolution needs
/// exponentially many steps for such counting arguments.
pub(super) fn implied_equations(graph: &Graph, constraints: &[Node]) -> Vec<LinearForm> {
    let equations = constraints
        .iter()
        .filter_map(|&constraint| match graph.op(constraint) {
            Op::Eq([a, b]) => LinearForm::flatten(graph, BTreeMap::from([(*a, 1), (*b, -1)])),
            _ => None,
        });
    let mut pivots: BTreeMap<Node, (i64, LinearForm)> = BTreeMap::new();
    let mut implied = Vec::new();
    let mut work = 0;
    for equation in equations {
        let mut reduced = Some(equation);
        while let Some(form) = reduced.take().filter(|_| work < ELIMINATION_BUDGET) {
            work += form.terms.len();
            match form
                .terms
                .iter()
                .copied()
                .find(|term| graph.uses_vars(term.1))
            {
                Some((weight, pivot)) => match pivots.get(&pivot) {
                    Some((others, other)) => reduced = form.cancel(weight, other, *others),
                    None => drop(pivots.insert(pivot, (weight, form))),
                },
                None if form != LinearForm::default() && form.is_moderate(graph) => {
                    implied.push(form)
                }
                None => {}
            }
        }
    }
    implied
}
