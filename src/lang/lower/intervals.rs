//! What a model's constraints imply for each node, by interval propagation.
//!
//! A round narrows operands from the last node down, then results from the first node up. Rounds
//! go on while one makes an infinite bound finite. The bounds become part of the lowered graph, so
//! they must stay those of whole rounds, though later ones visit only the nodes that can change.

use std::collections::BinaryHeap;

use itertools::Itertools;

use super::machine::Eval;
use crate::ir::{Bounds, Graph, INFINITY, Node, Op};

/// So many rounds visit every node. A chain of definitions needs a round for each link.
const WHOLE_ROUNDS: usize = 4;

/// What every solution implies for each node. With no solution, anything is implied.
pub struct Intervals<'g> {
    pub graph: &'g Graph,
    pub of: Vec<Bounds>,
    /// The nodes whose bounds have changed of late.
    pub changed: Vec<Node>,
    pub made_finite: bool,
    pub is_infeasible: bool,
}

/// Stands for an infinite bound in sums, which no finite terms can bring back.
const FAR: i128 = 1 << 100;

fn wide(bound: i64) -> i128 {
    if bound.abs() >= INFINITY {
        FAR * i128::from(bound.signum())
    } else {
        bound.into()
    }
}

impl<'g> Intervals<'g> {
    /// What is known before any propagation, given that the constraints hold.
    pub fn new(graph: &'g Graph, cone: &[Node], constraints: &[Node]) -> Self {
        let mut intervals = Self {
            graph,
            of: vec![Bounds::exactly(0); graph.node_count()],
            changed: Vec::new(),
            made_finite: true,
            is_infeasible: false,
        };
        for &node in cone {
            intervals.of[node.index()] = graph.bounds(node);
        }
        (constraints.iter()).for_each(|&root| intervals.narrow(root, (1, 1)));
        intervals
    }

    pub fn propagate(
        &mut self,
        cone: &[Node],
        mut go_on: impl FnMut(usize) -> Eval<()>,
    ) -> Eval<()> {
        self.made_finite = true;
        for _ in 0..WHOLE_ROUNDS {
            if !std::mem::take(&mut self.made_finite) {
                break;
            }
            go_on(self.graph.size())?;
            self.changed.clear();
            cone.iter().rev().for_each(|&node| self.push_down(node));
            cone.iter().for_each(|&node| self.pull_up(node));
        }
        if self.made_finite {
            let mut agenda = Agenda::new(self.graph, cone);
            while std::mem::take(&mut self.made_finite) {
                go_on(agenda.sweep(self, DOWN) + agenda.sweep(self, UP))?;
            }
        }
        Ok(())
    }

    pub fn get(&self, node: Node) -> (i128, i128) {
        (
            wide(self.of[node.index()].low),
            wide(self.of[node.index()].high),
        )
    }

    pub fn narrow(&mut self, node: Node, (low, high): (i128, i128)) {
        let (old, limit) = (self.of[node.index()], i128::from(INFINITY));
        let new = Bounds {
            low: old.low.max(low.clamp(-limit, limit - 1) as i64),
            high: old.high.min(high.clamp(1 - limit, limit) as i64),
        };
        if new.low > new.high {
            self.is_infeasible = true;
            return;
        }
        self.made_finite |= (old.low == -INFINITY && new.low > -INFINITY)
            || (old.high == INFINITY && new.high < INFINITY);
        self.changed.extend((new != old).then_some(node));
        self.of[node.index()] = new;
    }

    /// Narrows `node` by what is known of its operands.
    pub fn pull_up(&mut self, node: Node) {
        let Bounds { low, high } = self
            .graph
            .bounds_given(node, |operand| self.of[operand.index()]);
        self.narrow(node, (low.into(), high.into()));
    }

    /// `a + gap <= b`
    fn order(&mut self, a: Node, b: Node, gap: i128) {
        self.narrow(a, (-FAR, self.get(b).1 - gap));
        self.narrow(b, (self.get(a).0 + gap, FAR));
    }

    /// Narrows the operands of `node` by what is known of its value.
    pub fn push_down(&mut self, node: Node) {
        let (low, high) = self.get(node);
        match self.graph.op(node) {
            Op::Not(inner) => self.narrow(*inner, (1 - high, 1 - low)),
            Op::And(parts) | Op::Min(parts) => {
                parts.iter().for_each(|&part| self.narrow(part, (low, FAR)))
            }
            Op::Or(parts) | Op::Max(parts) => parts
                .iter()
                .for_each(|&part| self.narrow(part, (-FAR, high))),
            Op::Le([a, b]) if low == 1 => self.order(*a, *b, 0),
            Op::Le([a, b]) if high == 0 => self.order(*b, *a, 1),
            Op::Eq([a, b]) if low == 1 => {
                self.order(*a, *b, 0);
                self.order(*b, *a, 0);
            }
            Op::Member(inner, set) if low == 1 => {
                let (first, last) = set.hull().unwrap_or((1, 0));
                self.narrow(*inner, (first.into(), last.into()));
            }
            Op::Mul(factors) => {
                let size = low.abs().max(high.abs());
                for (factor, other) in [(factors[0], factors[1]), (factors[1], factors[0])] {
                    if factor == other
                        || self.get(other).0 > 0
                        || self.get(other).1 < 0
                        || low > 0
                        || high < 0
                    {
                        self.narrow(factor, (-size, size));
                    }
                }
            }
            Op::Sum {
                terms,
                weights,
                constant,
            } => self.push_into_sum(
                terms,
                weights,
                (low - i128::from(*constant), high - i128::from(*constant)),
            ),
            _ => {}
        }
    }

    fn push_into_sum(&mut self, terms: &[Node], weights: &[i64], (low, high): (i128, i128)) {
        let scale = |bound: i128, weight: i64| match bound.abs() {
            FAR => bound * i128::from(weight.signum()),
            _ => bound * i128::from(weight),
        };
        let spans = terms.iter().zip(weights).map(|(&term, &weight)| {
            let (a, b) = (
                scale(self.get(term).0, weight),
                scale(self.get(term).1, weight),
            );
            // Loosening what is past 2^62 is sound, and keeps the totals within 128 bits.
            let outward = |bound: i128, side: i128| {
                if bound.abs() >= INFINITY.into() {
                    side * FAR
                } else {
                    bound
                }
            };
            (outward(a.min(b), -1), outward(a.max(b), 1))
        });
        let spans = spans.collect_vec();
        let (least, most) = spans
            .iter()
            .fold((0, 0), |sum, span| (sum.0 + span.0, sum.1 + span.1));
        for ((&term, &weight), span) in terms.iter().zip(weights).zip(spans) {
            let (from, to) = (low - (most - span.1), high - (least - span.0));
            let (from, to) = if weight > 0 { (from, to) } else { (-to, -from) };
            let size = i128::from(weight).abs();
            let divided = |bound: i128| {
                if bound > FAR / 2 {
                    FAR
                } else {
                    bound.div_euclid(size)
                }
            };
            self.narrow(term, (-divided(-from), divided(to)));
        }
    }
}

/// The two halves of a round.
const DOWN: usize = 0;
const UP: usize = 1;

/// The nodes that have changed, or whose operands have, since each half last visited them.
struct Agenda {
    /// Each operand with a node that uses it, in order.
    uses: Vec<(Node, Node)>,
    /// With each node its turn, which is the greater the sooner that half comes to it.
    due: [BinaryHeap<(isize, Node)>; 2],
}

impl Agenda {
    fn new(graph: &Graph, cone: &[Node]) -> Self {
        let uses_of = |&user: &Node| {
            graph
                .op(user)
                .operands()
                .iter()
                .map(move |&operand| (operand, user))
        };
        let mut uses = cone.iter().flat_map(uses_of).collect_vec();
        uses.sort_unstable();
        Self {
            uses,
            due: Default::default(),
        }
    }

    /// Does one half of a round, and gives the steps that it took.
    fn sweep(&mut self, intervals: &mut Intervals, half: usize) -> usize {
        let entry = |half: usize, node: Node| {
            (
                node.index() as isize * if half == DOWN { 1 } else { -1 },
                node,
            )
        };
        let (mut now, mut steps, mut passed) = (isize::MAX, 0, Vec::new());
        loop {
            for changed in intervals.changed.drain(..) {
                let uses = self.uses[self.uses.partition_point(|used| used.0 < changed)..].iter();
                for node in uses
                    .take_while(|used| used.0 == changed)
                    .map(|used| used.1)
                    .chain([changed])
                {
                    steps += 1;
                    self.due[1 - half].push(entry(1 - half, node));
                    match entry(half, node) {
                        ahead if ahead.0 < now => self.due[half].push(ahead),
                        behind => passed.push(behind),
                    }
                }
            }
            let Some((turn, node)) = self.due[half].pop() else {
                self.due[half].extend(passed);
                return steps;
            };
            if std::mem::replace(&mut now, turn) != turn {
                steps += intervals.graph.op(node).operands().len();
                match half {
                    DOWN => intervals.push_down(node),
                    _ => intervals.pull_up(node),
                }
            }
        }
    }
}
