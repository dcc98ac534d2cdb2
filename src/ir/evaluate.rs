//! Computes a graph's nodes from the values of its leaves, in exact integers.
//!
//! A graph whose bounds are finite cannot overflow, so evaluation cannot fail.

use super::graph::Graph;
use super::op::{Node, Op, apply};

/// The part of a graph that some roots need, as a flat program that runs without allocating.
#[derive(Clone)]
pub struct Evaluator {
    inputs: Vec<(usize, usize)>,
    vars: Vec<(usize, usize)>,
    steps: Vec<(usize, Op)>,
    values: Vec<i64>,
}

impl Evaluator {
    pub fn new(graph: &Graph, roots: impl IntoIterator<Item = Node>) -> Self {
        let mut program = Self {
            inputs: Vec::new(),
            vars: Vec::new(),
            steps: Vec::new(),
            values: vec![0; graph.node_count()],
        };
        for node in graph.cone(roots) {
            match graph.op(node) {
                Op::Const(value) => program.values[node.index()] = *value,
                Op::Input(slot) => program.inputs.push((node.index(), *slot)),
                Op::Var(index) => program.vars.push((node.index(), *index)),
                op => program.steps.push((node.index(), op.clone())),
            }
        }
        program
    }

    /// Every value given must lie in its leaf's domain.
    pub fn run(&mut self, inputs: &[i64], vars: &[i64]) -> &Self {
        let values = &mut self.values[..];
        for &(node, slot) in &self.inputs {
            values[node] = inputs[slot];
        }
        for &(node, index) in &self.vars {
            values[node] = vars[index];
        }
        for (node, op) in &self.steps {
            values[*node] = apply(op, |operand| values[operand.index()]);
        }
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
