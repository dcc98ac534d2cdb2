//! The values of a small graph at many points side by side, in the narrowest integers that its
//! bounds allow. It runs the evaluator's own steps, and so gives the same values.

use super::graph::Graph;
use super::lane::Lane;
use super::op::{Node, Op};
use super::tape::{Tape, zip};

const LANES: usize = 32;
/// With more, the values would not stay in the processor's cache.
const MAX_BYTES: usize = 2 << 20;

/// Values for a tape's inputs, and for its variables. Each must lie in its node's domain.
pub type Point<'a> = (&'a [i64], &'a [i64]);

pub(super) struct Program {
    pub tape: Tape,
    pub checks: Vec<Node>,
    pub shown: Vec<Node>,
}

pub(super) enum Lanes {
    Short(Vec<[i16; LANES]>),
    Medium(Vec<[i32; LANES]>),
    Long(Vec<[i64; LANES]>),
}

impl Lanes {
    /// For programs within this cone; `None` when the graph is too large.
    pub fn new(graph: &Graph, cone: &[Node]) -> Option<Self> {
        fn blank<T: Lane>(count: usize) -> Option<Vec<[T; LANES]>> {
            let fits = count * size_of::<[T; LANES]>() <= MAX_BYTES;
            fits.then(|| vec![[T::default(); LANES]; count])
        }
        let bounds = cone.iter().map(|&node| graph.bounds(node));
        let magnitude = bounds.fold(0, |most, own| own.high.max(!own.low).max(most));
        let mut lanes = if magnitude <= <i16 as Lane>::MAX {
            Self::Short(blank(graph.node_count())?)
        } else if magnitude <= <i32 as Lane>::MAX {
            Self::Medium(blank(graph.node_count())?)
        } else {
            Self::Long(blank(graph.node_count())?)
        };
        for &node in cone {
            if let Op::Const(value) = graph.op(node) {
                lanes.fill(node, *value);
            }
        }
        Some(lanes)
    }

    /// Gives a node this value at every point.
    #[inline]
    pub fn fill(&mut self, node: Node, value: i64) {
        match self {
            Self::Short(values) => values[node.index()] = [Lane::wrap(value); LANES],
            Self::Medium(values) => values[node.index()] = [Lane::wrap(value); LANES],
            Self::Long(values) => values[node.index()] = [value; LANES],
        }
    }

    /// `results` gets a row for each point: whether the checks hold, then the values that are shown.
    pub fn run(&mut self, program: &Program, points: &[Point], results: &mut Vec<i64>) {
        results.resize(points.len() * program.width(), 0);
        let rows = results.chunks_mut(LANES * program.width());
        for (points, results) in points.chunks(LANES).zip(rows) {
            match self {
                Self::Short(values) => program.run(values, points, results),
                Self::Medium(values) => program.run(values, points, results),
                Self::Long(values) => program.run(values, points, results),
            }
        }
    }
}

impl Program {
    /// The length of a row of results.
    #[inline]
    pub fn width(&self) -> usize {
        1 + self.shown.len()
    }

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
            for (result, &value) in results.chunks_exact_mut(self.width()).zip(lanes) {
                result[place] = value.into();
            }
        }
    }
}
