//! Evaluates a small graph at many points at once, in the narrowest integers that its bounds allow.
//! It runs the evaluator's own steps, and so gives the same values.

use super::graph::Graph;
use super::lane::Lane;
use super::op::Node;
use super::tape::{Tape, zip};

const LANES: usize = 32;
/// With more, the values would not stay in the processor's cache.
const MAX_BYTES: usize = 1 << 20;

/// An instance, and values for the variables. Each must lie in its leaf's domain.
pub type Point<'a> = (&'a [i64], &'a [i64]);

enum Values {
    Short(Vec<[i16; LANES]>),
    Medium(Vec<[i32; LANES]>),
    Long(Vec<[i64; LANES]>),
}

struct Program {
    tape: Tape,
    checks: Vec<Node>,
    shown: Vec<Node>,
}

pub struct BatchEvaluator {
    program: Program,
    values: Values,
    /// For each of the latest points, whether the checks hold, and then the values that are shown.
    results: Vec<i64>,
}

impl BatchEvaluator {
    /// Fewer points are evaluated as quickly one by one.
    pub const FEWEST_POINTS: usize = 12;

    /// `None` when the graph is too large.
    pub fn new(graph: &Graph, checks: Vec<Node>, shown: Vec<Node>) -> Option<Self> {
        fn values<T: Lane>(graph: &Graph, tape: &Tape) -> Option<Vec<[T; LANES]>> {
            (graph.node_count() * size_of::<[T; LANES]>() <= MAX_BYTES).then_some(())?;
            let mut values = vec![[T::default(); LANES]; graph.node_count()];
            for &(node, value) in &tape.constants {
                values[node] = [T::wrap(value); LANES];
            }
            Some(values)
        }
        (graph.node_count() <= MAX_BYTES / LANES).then_some(())?;
        let cone = graph.cone(checks.iter().chain(&shown).copied());
        let bounds = cone.iter().map(|&node| graph.bounds(node));
        let magnitude = bounds.fold(0, |most, own| own.high.max(!own.low).max(most));
        let tape = Tape::new(graph, cone);
        Some(Self {
            values: if magnitude <= <i16 as Lane>::MAX {
                Values::Short(values(graph, &tape)?)
            } else if magnitude <= <i32 as Lane>::MAX {
                Values::Medium(values(graph, &tape)?)
            } else {
                Values::Long(values(graph, &tape)?)
            },
            program: Program {
                tape,
                checks,
                shown,
            },
            results: Vec::new(),
        })
    }

    pub fn run(&mut self, points: &[Point]) {
        let (program, width) = (&self.program, 1 + self.program.shown.len());
        self.results.resize(points.len() * width, 0);
        for (points, results) in (points.chunks(LANES)).zip(self.results.chunks_mut(LANES * width))
        {
            match &mut self.values {
                Values::Short(values) => program.run(values, points, results),
                Values::Medium(values) => program.run(values, points, results),
                Values::Long(values) => program.run(values, points, results),
            }
        }
    }

    /// The values that are shown at one of the latest points, unless a check fails there.
    #[inline]
    pub fn shown(&self, point: usize) -> Option<&[i64]> {
        let width = 1 + self.program.shown.len();
        let result = &self.results[point * width..][..width];
        (result[0] != 0).then(|| &result[1..])
    }
}

impl Program {
    #[inline(never)]
    fn run<T: Lane>(&self, values: &mut [[T; LANES]], points: &[Point], results: &mut [i64]) {
        for &(node, slot) in &self.tape.inputs {
            for (value, point) in values[node].iter_mut().zip(points) {
                *value = T::wrap(point.0[slot]);
            }
        }
        for &(node, index) in &self.tape.vars {
            for (value, point) in values[node].iter_mut().zip(points) {
                *value = T::wrap(point.1[index]);
            }
        }
        self.tape.run(values, points.len());
        let all_hold = (self.checks.iter()).fold([true.into(); LANES], |all, check| {
            zip(all, &values[check.index()], |all: T, own| {
                all & (own != T::default()).into()
            })
        });
        let shown = self.shown.iter().map(|node| &values[node.index()]);
        for (place, lanes) in [&all_hold].into_iter().chain(shown).enumerate() {
            for (result, &value) in results.chunks_exact_mut(1 + self.shown.len()).zip(lanes) {
                result[place] = value.into();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Domain;

    #[test]
    fn values_on_both_sides_of_each_widths_end_are_exact() {
        for end in [1 << 15, 1 << 31] {
            for high in [-end - 1, -end, -end + 1, end - 1, end, end + 1] {
                let mut graph = Graph::default();
                let input = graph.input(0, &Domain::range(-1, 0));
                let sum = graph.sum([(1, input)], high);
                let flag = graph.var(Domain::boolean());
                let lesser = graph.min([sum, flag]);
                let mut batch = BatchEvaluator::new(&graph, vec![flag], vec![sum, lesser]).unwrap();
                batch.run(&[(&[0], &[1]), (&[-1], &[1]), (&[0], &[0])]);
                assert_eq!(batch.shown(0), Some(&[high, high.min(1)][..]));
                assert_eq!(batch.shown(1), Some(&[high - 1, (high - 1).min(1)][..]));
                assert_eq!(batch.shown(2), None);
            }
        }
    }
}
