//! Evaluates a small graph at many points at once.

use super::graph::Graph;
use super::lanes::{Lanes, Point, Program};
use super::op::Node;
use super::tape::Tape;

pub struct BatchEvaluator {
    program: Program,
    lanes: Lanes,
    results: Vec<i64>,
}

impl BatchEvaluator {
    /// Fewer points are evaluated as quickly one by one.
    pub const FEWEST_POINTS: usize = 12;

    /// `None` when the graph is too large.
    pub fn new(graph: &Graph, checks: Vec<Node>, shown: Vec<Node>) -> Option<Self> {
        let cone = graph.cone(checks.iter().chain(&shown).copied());
        Some(Self {
            lanes: Lanes::new(graph, &cone)?,
            program: Program {
                tape: Tape::new(graph, cone),
                checks,
                shown,
            },
            results: Vec::new(),
        })
    }

    /// Each point is an instance, and values for the variables.
    pub fn run(&mut self, points: &[Point]) {
        self.lanes.run(&self.program, points, &mut self.results);
    }

    /// The values that are shown at one of the latest points, unless a check fails there.
    #[inline]
    pub fn shown(&self, point: usize) -> Option<&[i64]> {
        let width = self.program.width();
        let result = &self.results[point * width..][..width];
        (result[0] != 0).then(|| &result[1..])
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
