//! The exact meaning of each operation. Every solver's answer is held to this.

use itertools::Itertools;

use super::graph::{Graph, Node, Op};

/// The value of `op` from the values of its operands.
///
/// Sums wrap on the way, which is exact because the result is known to be in range.
#[inline(always)]
pub fn apply(op: &Op, of: impl Fn(Node) -> i64) -> i64 {
    match op {
        Op::Const(value) => *value,
        Op::Input(_) | Op::Var(_) => unreachable!("a leaf's value is given, not computed"),
        Op::Not(node) => 1 - of(*node),
        Op::And(nodes) => nodes.iter().fold(1, |all, &node| all & of(node)),
        Op::Or(nodes) => nodes.iter().fold(0, |any, &node| any | of(node)),
        Op::Xor([a, b]) => of(*a) ^ of(*b),
        Op::Ite([condition, then, otherwise]) => of(if of(*condition) != 0 {
            *then
        } else {
            *otherwise
        }),
        Op::Sum {
            terms,
            weights,
            constant,
        } => terms
            .iter()
            .zip(weights)
            .fold(*constant, |sum, (&term, weight)| {
                sum.wrapping_add(weight.wrapping_mul(of(term)))
            }),
        Op::Le([a, b]) => (of(*a) <= of(*b)).into(),
        Op::Eq([a, b]) => (of(*a) == of(*b)).into(),
        Op::Member(node, set) => set.contains(of(*node)).into(),
        Op::Mul([a, b]) => of(*a) * of(*b),
        Op::Div([a, b]) => of(*a).checked_div(of(*b)).unwrap_or(0),
        Op::Mod([a, b]) => of(*a).checked_rem(of(*b)).unwrap_or(of(*a)),
        Op::Min(nodes) => nodes
            .iter()
            .fold(i64::MAX, |least, &node| least.min(of(node))),
        Op::Max(nodes) => nodes
            .iter()
            .fold(i64::MIN, |most, &node| most.max(of(node))),
        Op::Element(nodes) => of(nodes[1 + of(nodes[0]).clamp(0, nodes.len() as i64 - 2) as usize]),
        Op::AllDifferent(nodes) => {
            all_different(nodes.iter().map(|&node| of(node)).collect()).into()
        }
        Op::Subcircuit(nodes) => {
            is_subcircuit(&nodes.iter().map(|&node| of(node)).collect_vec()).into()
        }
    }
}

fn all_different(mut values: Vec<i64>) -> bool {
    values.sort_unstable();
    values.windows(2).all(|pair| pair[0] != pair[1])
}

/// Walks from the first visited node: it must return after exactly one step per visited node.
fn is_subcircuit(successors: &[i64]) -> bool {
    let mut visited = (0..successors.len()).filter(|&node| successors[node] != node as i64);
    let Some(start) = visited.next() else {
        return true;
    };
    let length = 1 + visited.count();
    let mut node = start;
    for step in 1..=length {
        match usize::try_from(successors[node]) {
            Ok(next) if next < successors.len() && (next == start) == (step == length) => {
                node = next
            }
            _ => return false,
        }
    }
    true
}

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
    pub fn value(&self, node: Node) -> i64 {
        self.values[node.index()]
    }

    pub fn holds(&self, node: Node) -> bool {
        self.value(node) != 0
    }
}
