//! Splits a task into parts that share no variable.
//!
//! The objective is split term by term and each tie-break element goes to its part. The best
//! answers are then the product of the parts' best answers, in lexicographic order too.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::graph::Graph;
use super::linear::LinearForm;
use super::op::Node;

/// What one part has of a task.
#[derive(Default)]
pub(super) struct Roots {
    pub constraints: Vec<Node>,
    pub cost: Vec<(i64, Node)>,
    pub tie_break: Vec<Node>,
}

pub(super) fn split(
    graph: &Graph,
    constraints: &[Node],
    objective: &[Node],
    tie_break: &[Node],
) -> Vec<Roots> {
    let cost = objective
        .first()
        .map_or(Vec::new(), |&cost| LinearForm::of(graph, cost).terms);
    let roots = constraints
        .iter()
        .chain(tie_break)
        .copied()
        .chain(cost.iter().map(|term| term.1));

    let mut leaders = (0..graph.node_count()).collect_vec();
    for node in graph.cone(roots) {
        for operand in graph
            .op(node)
            .operands()
            .iter()
            .filter(|&&operand| graph.uses_vars(operand))
        {
            let (a, b) = (
                leader(&mut leaders, node.index()),
                leader(&mut leaders, operand.index()),
            );
            leaders[a.max(b)] = a.min(b);
        }
    }
    let mut groups: BTreeMap<usize, Roots> = BTreeMap::new();
    let mut group = |node: Node| leader(&mut leaders, node.index());
    for &constraint in constraints {
        groups
            .entry(group(constraint))
            .or_default()
            .constraints
            .push(constraint);
    }
    for &term in &cost {
        groups.entry(group(term.1)).or_default().cost.push(term);
    }
    for &element in tie_break
        .iter()
        .unique()
        .filter(|&&element| graph.uses_vars(element))
    {
        groups
            .entry(group(element))
            .or_default()
            .tie_break
            .push(element);
    }
    groups.into_values().collect()
}

fn leader(leaders: &mut [usize], mut member: usize) -> usize {
    while leaders[member] != member {
        leaders[member] = leaders[leaders[member]];
        member = leaders[member];
    }
    member
}
