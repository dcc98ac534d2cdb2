//! A task that stands for another, and the way back.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::ir::{Graph, LinearForm, Node, Op, Task};

pub struct Reduced {
    /// A variable that its constraints and key do not mention may have any value.
    pub task: Task,
    /// For each variable of the original, its value in an answer with the same key.
    pub values: Vec<Node>,
}

impl Reduced {
    /// Takes these constraints and this key, with nodes replaced in them and in the values.
    /// No replacement may mention a node that is replaced.
    pub(super) fn update(
        &mut self,
        constraints: Vec<Node>,
        key: Vec<Node>,
        replacements: &FxHashMap<Node, Node>,
    ) {
        let mut graph = std::mem::take(&mut self.task.graph);
        let roots = [&constraints[..], &key, &self.values].concat();
        let mut copies = substitute(&mut graph, &roots, replacements);
        self.values = copies.split_off(constraints.len() + key.len());
        let key = copies.split_off(constraints.len());
        self.task = Task::new(graph, copies, key, self.task.has_objective);
    }
}

/// Copies `roots` within their graph. `special` is offered each node with the copies of its
/// operands, and may give the node's copy.
pub fn translate(
    graph: &mut Graph,
    roots: &[Node],
    mut special: impl FnMut(&mut Graph, Node, &[Node]) -> Option<Node>,
) -> Vec<Node> {
    let mut copies = vec![Node::FALSE; graph.node_count()];
    let mut operands = Vec::new();
    for node in graph.cone(roots.iter().copied()) {
        operands.clear();
        operands.extend((graph.op(node).operands().iter()).map(|operand| copies[operand.index()]));
        copies[node.index()] = match special(graph, node, &operands) {
            Some(copy) => copy,
            None if operands == graph.op(node).operands() => node,
            None => graph.rebuild(&graph.op(node).clone(), &operands),
        };
    }
    roots.iter().map(|root| copies[root.index()]).collect()
}

pub(super) fn substitute(
    graph: &mut Graph,
    roots: &[Node],
    replacements: &FxHashMap<Node, Node>,
) -> Vec<Node> {
    translate(graph, roots, |_, node, _| replacements.get(&node).copied())
}

/// The constraints, then the key without those of `vars` that are elements of the tie-break.
pub(super) fn unranked_roots(task: &Task, vars: &[Node]) -> Vec<Node> {
    let (objective, tie_break) = task.key.split_at(task.has_objective.into());
    let rest = tie_break.iter().filter(|node| !vars.contains(node));
    let roots = task.constraints.iter().chain(objective).chain(rest);
    roots.copied().collect()
}

/// The objective as the sum or the greatest of some terms.
pub(super) struct Terms {
    pub is_maximum: bool,
    pub form: LinearForm,
}

impl Terms {
    /// A task without an objective has no terms.
    pub fn of(task: &Task) -> Self {
        let objective = task.key.first().filter(|_| task.has_objective);
        match objective.map(|&node| (node, task.graph.op(node))) {
            Some((_, Op::Max(nodes))) => Self {
                is_maximum: true,
                form: LinearForm {
                    terms: nodes.iter().map(|&node| (1, node)).collect(),
                    constant: 0,
                },
            },
            other => Self {
                is_maximum: false,
                form: other.map_or_else(LinearForm::default, |(node, _)| {
                    LinearForm::of(&task.graph, node)
                }),
            },
        }
    }

    /// Joins terms as the objective does. A maximum needs at least one.
    pub fn join(&self, graph: &mut Graph, terms: &[(i64, Node)], constant: i64) -> Node {
        match self.is_maximum {
            true => graph.max(terms.iter().map(|term| term.1).collect_vec()),
            false => graph.sum(terms.iter().copied(), constant),
        }
    }
}
