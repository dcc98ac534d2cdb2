//! Finds every outcome of a graph on an instance, over all values of its variables.
//!
//! The variables are set one after another, each in a *stage* with the nodes that it completes.
//! The *state* after a stage is the values that later stages or the outcome still need. Settings
//! that reach one state have the same future, so only the first is followed. A greedy rule's ties
//! then cost as much as the ways that they really open, not the product of their domains.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::evaluate::Evaluator;
use super::graph::Graph;
use super::lanes::{Lanes, Program};
use super::op::{Node, Op};
use super::tape::Tape;

/// The most values of a variable, and the most nodes in all stages' states together.
const MAX_VALUES: u64 = 4096;
const MAX_CARRIED: usize = 1 << 16;
/// The most values that are held for one stage's points.
const MAX_CELLS: usize = 1 << 22;

struct Stage {
    var: usize,
    values: Vec<i64>,
    /// From a state and a value to the next state.
    program: Program,
}

pub struct Outcomes {
    /// Computes the `fixed` nodes: those without a variable that a stage needs.
    evaluator: Evaluator,
    fixed: Vec<Node>,
    stages: Vec<Stage>,
    lanes: Lanes,
    /// Each variable's least value, which it keeps if no outcome depends on it.
    least: Vec<i64>,
    /// No instance takes fewer, since a state may hold variables as they are.
    fewest_points: u64,
}

impl Outcomes {
    /// An outcome is the values of the `roots`. `None` when the graph is too large.
    pub fn new(graph: &Graph, roots: &[Node]) -> Option<Self> {
        let cone = graph.cone(roots.iter().copied());
        let lanes = Lanes::new(graph, &cone)?;
        // In the order of their first use, which is that of a rule's steps.
        let used = cone.iter().flat_map(|&node| graph.op(node).operands());
        let vars = used.chain(roots).filter_map(|&node| match graph.op(node) {
            Op::Var(var) => Some(*var),
            _ => None,
        });
        let vars = vars.unique().collect_vec();

        // The stage of each node, from 1, and the last stage that needs it.
        let (mut made, mut needed) = (vec![0; graph.node_count()], vec![0; graph.node_count()]);
        for (stage, &var) in (1..).zip(&vars) {
            made[graph.vars()[var].0.index()] = stage;
        }
        let mut members = vec![Vec::new(); vars.len() + 1];
        for &node in &cone {
            let operands = graph.op(node).operands().iter().map(|own| own.index());
            let stage =
                (operands.clone()).fold(made[node.index()], |last, own| last.max(made[own]));
            operands.for_each(|own| needed[own] = stage.max(needed[own]));
            made[node.index()] = stage;
            members[stage].push(node);
        }
        let mut fixed = std::mem::take(&mut members[0]);
        fixed.retain(|&node| needed[node.index()] > 0 && !matches!(graph.op(node), Op::Const(_)));
        for root in roots {
            needed[root.index()] = usize::MAX;
        }

        let (mut stages, mut state, mut carried) = (Vec::new(), Vec::<Node>::new(), 0);
        let (mut fewest_states, mut fewest_points) = (1, 0);
        for ((stage, members), var) in members.into_iter().enumerate().skip(1).zip(vars) {
            let (node, domain) = &graph.vars()[var];
            let before = (0..).zip(&state).map(|(place, own)| (own.index(), place));
            let inputs = before.collect();
            state.extend(&members);
            state.retain(|own| needed[own.index()] > stage);
            carried += state.len();
            (domain.size() <= MAX_VALUES && carried <= MAX_CARRIED).then_some(())?;
            let mut tape = Tape::new(graph, members);
            (tape.inputs, tape.vars) = (inputs, vec![(node.index(), 0)]);
            let points = domain.size().saturating_mul(fewest_states);
            fewest_points = points.saturating_add(fewest_points);
            let held = state
                .iter()
                .filter(|&&own| matches!(graph.op(own), Op::Var(_)));
            fewest_states = held.fold(1, |all, &own| graph.domain(own).size().saturating_mul(all));
            stages.push(Stage {
                var,
                values: domain.values().collect(),
                program: Program {
                    tape,
                    checks: Vec::new(),
                    shown: state.clone(),
                },
            });
        }
        Some(Self {
            evaluator: Evaluator::new(graph, fixed.iter().copied()),
            least: graph
                .vars()
                .iter()
                .map(|var| graph.bounds(var.0).low)
                .collect(),
            fewest_points,
            fixed,
            stages,
            lanes,
        })
    }

    /// One setting of all variables for each outcome; `None` if that takes over `most` points.
    pub fn settings(&mut self, instance: &[i64], most: u64) -> Option<Vec<Vec<i64>>> {
        (self.fewest_points <= most).then_some(())?;
        self.evaluator.run(instance, &[]);
        for &node in &self.fixed {
            self.lanes.fill(node, self.evaluator.value(node));
        }
        // The rows of the latest stage's points, and for each stage the points with new states.
        let (mut rows, mut spare, mut width) = (vec![1], Vec::new(), 1);
        let (mut firsts, mut count) = (vec![vec![0]], 0);
        for stage in &self.stages {
            let states = &firsts[firsts.len() - 1];
            let length = states.len() * stage.values.len();
            count += length as u64;
            (count <= most && length * stage.program.width() <= MAX_CELLS).then_some(())?;
            let mut points = Vec::with_capacity(length);
            for point in states {
                let state = &rows[point * width..][1..width];
                points.extend(stage.values.chunks(1).map(|value| (state, value)));
            }
            self.lanes.run(&stage.program, &points, &mut spare);
            (rows, spare, width) = (spare, rows, stage.program.width());
            let mut seen = FxHashSet::with_capacity_and_hasher(length, Default::default());
            firsts.push(
                rows.chunks(width)
                    .positions(|row| seen.insert(row))
                    .collect(),
            );
        }
        let setting = |mut state: usize| {
            let mut values = self.least.clone();
            for (stage, firsts) in self.stages.iter().zip(&firsts[1..]).rev() {
                values[stage.var] = stage.values[firsts[state] % stage.values.len()];
                state = firsts[state] / stage.values.len();
            }
            values
        };
        Some((0..firsts[self.stages.len()].len()).map(setting).collect())
    }
}
