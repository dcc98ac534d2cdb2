//! Evaluates constraints on intervals while leaves are narrowed and restored, for searches
//! that abandon a branch as soon as a constraint cannot hold.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::bounds::Bounds;
use super::graph::Graph;
use super::op::Node;

pub struct Partial {
    bounds: Vec<Bounds>,
    users: Vec<Vec<Node>>,
    required: Vec<bool>,
    trail: Vec<(Node, Bounds)>,
    stale: BinaryHeap<Reverse<Node>>,
    /// How often a node has been marked stale: the work so far, the same on any machine.
    pub effort: usize,
}

impl Partial {
    /// Follows the `required` conditions and the `watched` values.
    pub fn new(graph: &Graph, required: &[Node], watched: &[Node]) -> Self {
        let count = graph.node_count();
        let mut partial = Self {
            bounds: vec![Bounds::exactly(0); count],
            users: vec![Vec::new(); count],
            required: vec![false; count],
            trail: Vec::new(),
            stale: BinaryHeap::new(),
            effort: 0,
        };
        for node in graph.cone(required.iter().chain(watched).copied()) {
            partial.bounds[node.index()] = graph.bounds(node);
            for operand in graph.op(node).operands() {
                partial.users[operand.index()].push(node);
            }
        }
        for node in required {
            partial.required[node.index()] = true;
        }
        partial
    }

    pub fn bounds(&self, node: Node) -> Bounds {
        self.bounds[node.index()]
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn restore(&mut self, mark: usize) {
        for (node, bounds) in self.trail.drain(mark..).rev() {
            self.bounds[node.index()] = bounds;
        }
    }

    /// Narrows a leaf. False means that a required condition now fails; restore before going on.
    pub fn narrow(&mut self, graph: &Graph, leaf: Node, bounds: Bounds) -> bool {
        self.stale.clear();
        let mut possible = self.update(leaf, bounds);
        while let Some(Reverse(node)) = self.stale.pop().filter(|_| possible) {
            if self.stale.peek() != Some(&Reverse(node)) {
                possible = self.update(
                    node,
                    graph.bounds_given(node, |operand| self.bounds(operand)),
                );
            }
        }
        possible
    }

    fn update(&mut self, node: Node, bounds: Bounds) -> bool {
        let old = std::mem::replace(&mut self.bounds[node.index()], bounds);
        if old != bounds {
            self.trail.push((node, old));
            self.effort += self.users[node.index()].len();
            self.stale
                .extend(self.users[node.index()].iter().map(|&user| Reverse(user)));
        }
        !(self.required[node.index()] && bounds.high == 0)
    }
}
