//! The part of a graph that some roots need, as a flat list of steps that runs on any number of
//! lanes at once.
//!
//! [`apply`] says what each operation means. The common ones have loops of their own here, and
//! steps that do not depend on each other are put in runs of one kind, which saves choosing the
//! kind at every step.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::graph::Graph;
use super::lane::Lane;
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

#[derive(Clone, Default)]
pub(super) struct Tape {
    /// The nodes that are given, each with its place among the inputs or the variables.
    pub inputs: Vec<(usize, usize)>,
    pub vars: Vec<(usize, usize)>,
    steps: Vec<Step>,
    runs: Vec<(Kind, Range<usize>)>,
    lists: Vec<u32>,
    weights: Vec<i64>,
    others: Vec<Op>,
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

impl Tape {
    /// Constants, and operands outside these nodes, are for the caller to put among the values.
    pub fn new(graph: &Graph, mut cone: Vec<Node>) -> Self {
        let mut tape = Self::default();
        if cone.len() <= MAX_ORDERED {
            order_by_depth(graph, &mut cone);
        }
        for node in cone {
            match graph.op(node) {
                Op::Const(_) => {}
                Op::Input(slot) => tape.inputs.push((node.index(), *slot)),
                Op::Var(index) => tape.vars.push((node.index(), *index)),
                op => tape.add(node, op),
            }
        }
        tape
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

    /// Computes every node from the leaves in `values`. All nodes' bounds must fit `T`; sums may
    /// wrap on the way, since their results are in range. Lanes from `used` on may hold anything.
    #[inline(always)]
    pub fn run<T: Lane, const N: usize>(&self, values: &mut [[T; N]], used: usize) {
        let (lists, zero) = (&self.lists[..], T::default());
        for (kind, range) in &self.runs {
            let steps = &self.steps[range.clone()];
            match kind {
                Kind::Not => each(steps, values, |of, [a, ..]| {
                    zip([true.into(); N], &of[a], T::minus)
                }),
                Kind::Lesser => each(steps, values, |of, [a, b, _]| zip(of[a], &of[b], T::min)),
                Kind::Greater => each(steps, values, |of, [a, b, _]| zip(of[a], &of[b], T::max)),
                Kind::Unequal => each(steps, values, |of, [a, b, _]| {
                    zip(of[a], &of[b], |a, b| (a != b).into())
                }),
                Kind::Equal => each(steps, values, |of, [a, b, _]| {
                    zip(of[a], &of[b], |a, b| (a == b).into())
                }),
                Kind::AtMost => each(steps, values, |of, [a, b, _]| {
                    zip(of[a], &of[b], |a, b| (a <= b).into())
                }),
                Kind::Choice => each(steps, values, |of, [a, b, c]| {
                    let mut chosen = of[c];
                    for lane in 0..N {
                        let holds = of[a][lane] != zero;
                        chosen[lane] = select_unpredictable(holds, of[b][lane], chosen[lane]);
                    }
                    chosen
                }),
                Kind::Least => each(steps, values, |of, [a, b, _]| {
                    (lists[a..b].iter()).fold([T::wrap(T::MAX); N], |least, &node| {
                        zip(least, &of[node as usize], T::min)
                    })
                }),
                Kind::Greatest => each(steps, values, |of, [a, b, _]| {
                    (lists[a..b].iter()).fold([T::wrap(!T::MAX); N], |most, &node| {
                        zip(most, &of[node as usize], T::max)
                    })
                }),
                Kind::Sum => each(steps, values, |of, [a, b, c]| {
                    let terms = lists[a..b].iter().zip(&self.weights[c + 1..]);
                    terms.fold([T::wrap(self.weights[c]); N], |sum, (&term, &weight)| {
                        let add = |sum: T, term| sum.plus(T::wrap(weight).times(term));
                        zip(sum, &of[term as usize], add)
                    })
                }),
                Kind::Element => each(steps, values, |of, [a, b, c]| {
                    lane_by_lane(used, |lane| {
                        let place = (a + of[c][lane].into().max(0) as usize).min(b - 1);
                        of[lists[place] as usize][lane]
                    })
                }),
                Kind::Other => each(steps, values, |of, [a, ..]| {
                    lane_by_lane(used, |lane| {
                        T::wrap(apply(&self.others[a], |node| of[node.index()][lane].into()))
                    })
                }),
            }
        }
    }
}

#[inline(always)]
fn each<V>(steps: &[Step], values: &mut [V], value: impl Fn(&[V], [usize; 3]) -> V) {
    for &[result, a, b, c] in steps {
        values[result as usize] = value(values, [a as usize, b as usize, c as usize]);
    }
}

/// A plain loop over a fixed length, of which the compiler makes vector instructions.
#[inline(always)]
pub(super) fn zip<T: Copy, const N: usize>(
    mut a: [T; N],
    b: &[T; N],
    join: impl Fn(T, T) -> T,
) -> [T; N] {
    for lane in 0..N {
        a[lane] = join(a[lane], b[lane]);
    }
    a
}

#[inline(always)]
fn lane_by_lane<T: Lane, const N: usize>(used: usize, value: impl Fn(usize) -> T) -> [T; N] {
    let mut lanes = [T::default(); N];
    for (lane, result) in lanes.iter_mut().enumerate().take(used) {
        *result = value(lane);
    }
    lanes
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
