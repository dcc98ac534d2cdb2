//! Computes a graph's nodes from the values of its leaves, in exact integers.
//!
//! A graph whose bounds are finite cannot overflow, so evaluation cannot fail. [`apply`] says what
//! each operation means. The common ones have loops of their own here, and steps that do not
//! depend on each other are put in runs of one kind, which saves choosing the kind at every step.

use std::ops::Range;

use super::graph::Graph;
use super::op::{Node, Op, apply};

/// A larger graph is rarely evaluated often enough to repay ordering its steps.
const MAX_ORDERED: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Not,
    /// Of two operands; on Booleans they are `And` and `Or`.
    Lesser,
    Greater,
    Unequal,
    Equal,
    AtMost,
    Choice,
    /// Of the operands from `a` to `b` in `lists`.
    Least,
    Greatest,
    /// Of the same, with the constant `c` and the weights after it in `weights`.
    Sum,
    /// The item of that list at the operand `c`.
    Element,
    /// The operation `a` of `others`.
    Other,
}

/// Where the result goes, then `a`, `b` and `c`.
type Step = [u32; 4];

/// The part of a graph that some roots need, as a flat program.
#[derive(Clone, Default)]
pub struct Evaluator {
    inputs: Vec<(usize, usize)>,
    vars: Vec<(usize, usize)>,
    steps: Vec<Step>,
    runs: Vec<(Kind, Range<usize>)>,
    lists: Vec<u32>,
    weights: Vec<i64>,
    others: Vec<Op>,
    values: Vec<i64>,
}

impl Kind {
    fn of(op: &Op) -> Self {
        match (op, op.operands().len()) {
            (Op::Not(_), _) => Self::Not,
            (Op::And(_) | Op::Min(_), 2) => Self::Lesser,
            (Op::Or(_) | Op::Max(_), 2) => Self::Greater,
            (Op::And(_) | Op::Min(_), _) => Self::Least,
            (Op::Or(_) | Op::Max(_), _) => Self::Greatest,
            (Op::Xor(_), _) => Self::Unequal,
            (Op::Eq(_), _) => Self::Equal,
            (Op::Le(_), _) => Self::AtMost,
            (Op::Ite(_), _) => Self::Choice,
            (Op::Sum { .. }, _) => Self::Sum,
            (Op::Element(_), _) => Self::Element,
            _ => Self::Other,
        }
    }
}

impl Evaluator {
    pub fn new(graph: &Graph, roots: impl IntoIterator<Item = Node>) -> Self {
        let mut cone = graph.cone(roots);
        let mut program = Self {
            values: vec![0; graph.node_count()],
            ..Self::default()
        };
        if cone.len() <= MAX_ORDERED {
            order_by_depth(graph, &mut cone);
        }
        for node in cone {
            match graph.op(node) {
                Op::Const(value) => program.values[node.index()] = *value,
                Op::Input(slot) => program.inputs.push((node.index(), *slot)),
                Op::Var(index) => program.vars.push((node.index(), *index)),
                op => program.add(node, op),
            }
        }
        program
    }

    fn add(&mut self, node: Node, op: &Op) {
        let place = |node: &Node| node.index() as u32;
        let (kind, operands) = (Kind::of(op), op.operands());
        let mut list = |nodes: &[Node], c: u32| {
            let start = self.lists.len() as u32;
            self.lists.extend(nodes.iter().map(place));
            [start, self.lists.len() as u32, c]
        };
        let [a, b, c] = match kind {
            Kind::Least | Kind::Greatest | Kind::Sum => list(operands, self.weights.len() as u32),
            Kind::Element => list(&operands[1..], place(&operands[0])),
            Kind::Other => {
                self.others.push(op.clone());
                [self.others.len() as u32 - 1, 0, 0]
            }
            _ => [0, 1, 2].map(|position| operands.get(position).map_or(0, place)),
        };
        if let Op::Sum {
            weights, constant, ..
        } = op
        {
            self.weights.push(*constant);
            self.weights.extend(weights);
        }
        match self.runs.last_mut().filter(|run| run.0 == kind) {
            Some(run) => run.1.end += 1,
            None => (self.runs).push((kind, self.steps.len()..self.steps.len() + 1)),
        }
        self.steps.push([place(&node), a, b, c]);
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
        let (lists, weights) = (&self.lists[..], &self.weights[..]);
        for (kind, range) in &self.runs {
            let steps = &self.steps[range.clone()];
            match kind {
                Kind::Not => each(steps, values, |of, [a, ..]| 1 - of[a]),
                Kind::Lesser => each(steps, values, |of, [a, b, _]| of[a].min(of[b])),
                Kind::Greater => each(steps, values, |of, [a, b, _]| of[a].max(of[b])),
                Kind::Unequal => each(steps, values, |of, [a, b, _]| of[a] ^ of[b]),
                Kind::Equal => each(steps, values, |of, [a, b, _]| (of[a] == of[b]).into()),
                Kind::AtMost => each(steps, values, |of, [a, b, _]| (of[a] <= of[b]).into()),
                Kind::Choice => each(steps, values, |of, [a, b, c]| {
                    std::hint::select_unpredictable(of[a] != 0, of[b], of[c])
                }),
                Kind::Least => each(steps, values, |of, [a, b, _]| {
                    (lists[a..b].iter()).fold(i64::MAX, |least, &node| least.min(of[node as usize]))
                }),
                Kind::Greatest => each(steps, values, |of, [a, b, _]| {
                    (lists[a..b].iter()).fold(i64::MIN, |most, &node| most.max(of[node as usize]))
                }),
                Kind::Sum => each(steps, values, |of, [a, b, c]| {
                    let terms = lists[a..b].iter().zip(&weights[c + 1..]);
                    terms.fold(weights[c], |sum, (&term, weight)| {
                        sum.wrapping_add(weight.wrapping_mul(of[term as usize]))
                    })
                }),
                Kind::Element => each(steps, values, |of, [a, b, c]| {
                    of[lists[(a + of[c].max(0) as usize).min(b - 1)] as usize]
                }),
                Kind::Other => each(steps, values, |of, [a, ..]| {
                    apply(&self.others[a], |operand| of[operand.index()])
                }),
            }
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

#[inline(always)]
fn each(steps: &[Step], values: &mut [i64], value: impl Fn(&[i64], [usize; 3]) -> i64) {
    for &[result, a, b, c] in steps {
        values[result as usize] = value(values, [a as usize, b as usize, c as usize]);
    }
}

/// Orders a cone by the longest way down to a leaf, and then by kind.
fn order_by_depth(graph: &Graph, cone: &mut Vec<Node>) {
    let mut depths = vec![0u32; graph.node_count()];
    let mut keys = Vec::with_capacity(cone.len());
    for (position, &node) in (0u64..).zip(cone.iter()) {
        let op = graph.op(node);
        let below = op.operands().iter().map(|node| depths[node.index()] + 1);
        depths[node.index()] = below.max().unwrap_or(0);
        keys.push(u64::from(depths[node.index()]) << 40 | (Kind::of(op) as u64) << 32 | position);
    }
    keys.sort_unstable();
    *cone = keys.iter().map(|&key| cone[key as u32 as usize]).collect();
}
