//! Splits a task into parts that share no variable.
//!
//! The objective is split term by term and each tie-break element goes to its part. The best
//! answers are then the product of the parts' best answers, in lexicographic order too.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::graph::{Graph, Node};
use super::linear::LinearForm;
use super::rewrite::Leaf;
use super::task::Task;

pub struct Part {
    pub task: Task,
    /// For each variable of the part, its index in the whole.
    pub vars: Vec<usize>,
}

#[derive(Default)]
struct Roots {
    constraints: Vec<Node>,
    cost: Vec<(i64, Node)>,
    tie_break: Vec<Node>,
}

impl Task {
    /// The parts of a task that has no inputs. A variable that nothing mentions is in none.
    pub fn parts(&self) -> Vec<Part> {
        let graph = &self.graph;
        let (objective, tie_break) = self.key.split_at(self.has_objective.into());
        let cost = objective
            .first()
            .map_or(Vec::new(), |&cost| LinearForm::of(graph, cost).terms);
        let roots = self
            .constraints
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
        for &constraint in &self.constraints {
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
        groups.into_values().map(|roots| self.part(roots)).collect()
    }

    fn part(&self, roots: Roots) -> Part {
        let mut graph = Graph::default();
        let mut vars = Vec::new();
        let terms = roots.cost.iter().map(|term| term.1);
        let all = roots
            .constraints
            .iter()
            .chain(&roots.tie_break)
            .copied()
            .chain(terms)
            .collect_vec();
        let mut copies = graph.import(&self.graph, &all, |graph, leaf, domain| {
            let Leaf::Var(var) = leaf else {
                unreachable!("the instance is bound")
            };
            vars.push(var);
            graph.var(domain)
        });
        let terms = copies.split_off(roots.constraints.len() + roots.tie_break.len());
        let mut key = copies.split_off(roots.constraints.len());
        if !terms.is_empty() {
            key.insert(
                0,
                graph.sum(roots.cost.iter().map(|term| term.0).zip(terms), 0),
            );
        }
        Part {
            task: Task::new(graph, copies, key, !roots.cost.is_empty()),
            vars,
        }
    }
}

fn leader(leaders: &mut [usize], mut member: usize) -> usize {
    while leaders[member] != member {
        leaders[member] = leaders[leaders[member]];
        member = leaders[member];
    }
    member
}
