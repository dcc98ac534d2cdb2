//! Computes a graph's nodes from the values of its leaves, in exact integers.
//!
//! A graph whose bounds are finite cannot overflow, so evaluation cannot fail.

use super::graph::Graph;
use super::op::{Node, Op};
use super::tape::Tape;

#[derive(Clone, Default)]
pub struct Evaluator {
    tape: Tape,
    values: Vec<i64>,
}

impl Evaluator {
    pub fn new(graph: &Graph, roots: impl IntoIterator<Item = Node>) -> Self {
        let (cone, mut values) = (graph.cone(roots), vec![0; graph.node_count()]);
        for &node in &cone {
            if let Op::Const(value) = graph.op(node) {
                values[node.index()] = *value;
            }
        }
        let tape = Tape::new(graph, cone);
        Self { tape, values }
    }

    /// Every value given must lie in its leaf's domain.
    pub fn run(&mut self, inputs: &[i64], vars: &[i64]) -> &Self {
        let values = &mut self.values[..];
        for &(node, slot) in &self.tape.inputs {
            values[node] = inputs[slot];
        }
        for &(node, index) in &self.tape.vars {
            values[node] = vars[index];
        }
        self.tape.run(values.as_chunks_mut::<1>().0, 1);
        self
    }

    /// The value, in the latest run, of a root or of a node that one needs.
    #[inline]
    pub fn value(&self, node: Node) -> i64 {
        self.values[node.index()]
    }

    #[inline]
    pub fn holds(&self, node: Node) -> bool {
        self.value(node) != 0
    }
}
