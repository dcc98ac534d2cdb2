//! Bounds for variables declared without any, by interval propagation from the constraints.
//!
//! The first graph gives them infinite domains; it is then copied with the bounds that were found.

use itertools::Itertools;

use super::machine::{Eval, Machine};
use crate::ir::{Bounds, Domain, Graph, INFINITY, Leaf, Node, Op, Shape};

/// Propagation stops when a round makes no infinite bound finite, or after this many.
const MAX_ROUNDS: usize = 10_000;

/// What every solution implies for each node. With no solution, anything is implied.
struct Intervals<'g> {
    graph: &'g Graph,
    of: Vec<Bounds>,
    made_finite: bool,
    is_infeasible: bool,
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

impl Intervals<'_> {
    fn get(&self, node: Node) -> (i128, i128) {
        (
            wide(self.of[node.index()].low),
            wide(self.of[node.index()].high),
        )
    }

    fn narrow(&mut self, node: Node, (low, high): (i128, i128)) {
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
        self.of[node.index()] = new;
    }

    /// `a + gap <= b`
    fn order(&mut self, a: Node, b: Node, gap: i128) {
        self.narrow(a, (-FAR, self.get(b).1 - gap));
        self.narrow(b, (self.get(a).0 + gap, FAR));
    }

    /// Narrows the operands of `node` by what is known of its value.
    fn push_down(&mut self, node: Node) {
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

/// The bounds of each node, or `None` when the constraints have no solution.
fn propagate(shape: &Shape, mut go_on: impl FnMut(usize) -> Eval<()>) -> Eval<Option<Vec<Bounds>>> {
    let graph = &shape.graph;
    let roots = || shape.constraints.iter().map(|check| check.holds);
    let cone = graph.cone(roots().chain(graph.vars().iter().map(|var| var.0)));
    let mut intervals = Intervals {
        graph,
        of: vec![Bounds::exactly(0); graph.node_count()],
        made_finite: true,
        is_infeasible: false,
    };
    for &node in &cone {
        intervals.of[node.index()] = graph.bounds(node);
    }
    roots().for_each(|root| intervals.narrow(root, (1, 1)));
    for _ in 0..MAX_ROUNDS {
        if !std::mem::take(&mut intervals.made_finite) {
            break;
        }
        go_on(graph.size())?;
        cone.iter()
            .rev()
            .for_each(|&node| intervals.push_down(node));
        for &node in &cone {
            let Bounds { low, high } =
                graph.bounds_given(node, |operand| intervals.of[operand.index()]);
            intervals.narrow(node, (low.into(), high.into()));
        }
    }
    Ok((!intervals.is_infeasible).then_some(intervals.of))
}

impl Machine<'_> {
    pub(super) fn refuse_overflow(&self) -> Eval<()> {
        if self.graph.has_unbounded() {
            return Err(self.error("integer overflow: some value in this text may pass ±2^62; give its variables smaller domains"));
        }
        Ok(())
    }

    pub(super) fn refuse_overflow_on_inputs(&mut self) -> Eval<()> {
        let Some(at) = self.overflowed else {
            return Ok(());
        };
        self.visit(at);
        Err(self.overflow())
    }

    /// Copies `roots` into this machine's graph, with `vars[k]` for the k-th variable of `from`.
    pub(super) fn copy_from(&mut self, from: &Graph, roots: &[Node], vars: &[Node]) -> Vec<Node> {
        self.graph
            .import(from, roots, |graph, leaf, domain| match leaf {
                Leaf::Input(slot) => graph.input(slot, &domain),
                Leaf::Var(index) => vars[index],
            })
    }

    /// Replaces the graph by one with finite domains whose first variables are `answers`.
    pub(super) fn rebuild(&mut self, shape: &mut Shape, answers: &[Node]) -> Eval<()> {
        let implied = propagate(shape, |steps| self.spend(steps))?;
        let mut old = std::mem::take(&mut shape.graph);
        let checks = [
            &mut shape.preconditions,
            &mut shape.soundness,
            &mut shape.constraints,
        ]
        .into_iter()
        .flatten();
        let mut roots = (checks.map(|check| &mut check.holds))
            .chain(
                shape
                    .outputs
                    .iter_mut()
                    .flat_map(|output| &mut output.cells),
            )
            .chain(
                shape
                    .objective
                    .iter_mut()
                    .map(|objective| &mut objective.value),
            )
            .chain(&mut shape.tie_break)
            .collect_vec();
        let old_roots = roots.iter().map(|root| **root).collect_vec();
        let in_use = old.cone(old_roots.iter().copied());

        let mut vars = vec![Node::FALSE; old.vars().len()];
        let locals = old
            .vars()
            .iter()
            .map(|var| var.0)
            .filter(|node| in_use.binary_search(node).is_ok());
        for node in answers.iter().copied().chain(locals).unique() {
            let mut domain = old.domain(node);
            if let Ok(found) = self
                .unbounded
                .binary_search_by_key(&node, |unbounded| unbounded.0)
            {
                let any_value = Bounds::exactly(domain.nearest(0).unwrap_or(0));
                let bounds = implied
                    .as_ref()
                    .map_or(any_value, |implied| implied[node.index()]);
                domain = domain.intersection(&Domain::range(bounds.low, bounds.high));
                if !bounds.is_finite() {
                    let (_, at, name) = self.unbounded[found];
                    let side = if bounds.high < INFINITY {
                        "lower"
                    } else {
                        "upper"
                    };
                    self.visit(at);
                    return Err(self.error(format!("the constraints give `{name}` no {side} bound; declare a domain such as `0..100`")));
                }
                if domain.is_empty() {
                    domain = Domain::single(old.domain(node).nearest(0).unwrap_or(0));
                }
            }
            if let Op::Var(index) = *old.op(node) {
                vars[index] = self.graph.var(domain);
            }
        }
        for (root, copy) in roots
            .iter_mut()
            .zip(self.copy_from(&old, &old_roots, &vars))
        {
            **root = copy;
        }
        // The graph holds this constant if it had to cut a coefficient short.
        let nodes = old.node_count();
        if old.constant(INFINITY).index() < nodes {
            self.graph.constant(INFINITY);
        }
        self.refuse_overflow()?;
        shape.graph = std::mem::take(&mut self.graph);
        Ok(())
    }
}
