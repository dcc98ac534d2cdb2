//! Bounds a variable by cases, as in `if b then x = 1 else x = 5 endif`: what holds in every case holds.
//!
//! Each search looks only at the constraints that mention the variable, so a chain takes linear
//! time. The idea is constructive disjunction (Van Hentenryck, Saraswat and Deville, 1998).

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::intervals::Intervals;
use super::machine::Eval;
use crate::ir::{Bounds, Graph, Node, Op};

/// A constraint without cases and with more nodes and operands is left to the whole rounds.
const SHORT: usize = 64;
/// The searches together take at most so many steps, and so many more for each node and operand.
const STEPS: usize = 4_000_000;
const STEPS_PER_NODE: usize = 200;

pub struct Cases<'a, 'g> {
    intervals: &'a mut Intervals<'g>,
    graph: &'g Graph,
    /// The nodes of each constraint that has an unbounded variable, in order.
    cones: Vec<Vec<Node>>,
    /// For each such variable, the cones that have it.
    mentions: FxHashMap<Node, Vec<usize>>,
    /// For each bounded variable, the cones of the other short constraints that have it. They may
    /// rule out a case, as `k != 1` does, which is what an instance can leave of `k = 1 -> ...`.
    guards: Option<FxHashMap<Node, Vec<usize>>>,
    steps: usize,
}

impl<'a, 'g> Cases<'a, 'g> {
    pub fn new(intervals: &'a mut Intervals<'g>, constraints: &[Node], has_guards: bool) -> Self {
        let mut cases = Self {
            graph: intervals.graph,
            intervals,
            cones: Vec::new(),
            mentions: FxHashMap::default(),
            guards: has_guards.then(FxHashMap::default),
            steps: 0,
        };
        let mut pending = constraints.to_vec();
        while let Some(constraint) = pending.pop().filter(|_| cases.has_steps()) {
            match cases.graph.op(constraint) {
                Op::And(parts) => pending.extend(parts),
                _ => cases.note(constraint),
            }
        }
        cases
    }

    fn has_steps(&self) -> bool {
        self.steps < STEPS + STEPS_PER_NODE * self.graph.size()
    }

    fn is_unbounded(&self, node: Node) -> bool {
        matches!(self.graph.op(node), Op::Var(_)) && !self.intervals.of[node.index()].is_finite()
    }

    fn size(&self, cone: &[Node]) -> usize {
        let sizes = cone.iter().map(|&node| self.graph.op(node).operands());
        sizes.map(|operands| 1 + operands.len()).sum()
    }

    fn note(&mut self, constraint: Node) {
        let graph = self.graph;
        let is_number = |node: Node| !graph.is_boolean(node) && graph.bounds(node).is_finite();
        let cone = graph.cone_until([constraint], is_number);
        let size = self.size(&cone);
        self.steps += size;
        let vars = cone.iter().copied().filter(|&node| self.is_unbounded(node));
        let vars = vars.collect_vec();
        let has_cases = |&node: &Node| {
            matches!(
                graph.op(node),
                Op::Or(_) | Op::And(_) | Op::Ite(_) | Op::Subcircuit(_)
            )
        };
        if !vars.is_empty() && (size <= SHORT || cone.iter().any(has_cases)) {
            for var in vars {
                self.mentions.entry(var).or_default().push(self.cones.len());
            }
            self.cones.push(cone);
        } else if let (Some(guards), ..=SHORT) = (&mut self.guards, size) {
            for var in variables(graph, &cone) {
                guards.entry(var).or_default().push(self.cones.len());
            }
            self.cones.push(cone);
        }
    }

    /// Some cones, and the guards of the variables in them.
    fn guarded(&self, own: &[usize]) -> Option<Vec<usize>> {
        let guards = self.guards.as_ref()?;
        let vars = (own.iter()).flat_map(|&cone| variables(self.graph, &self.cones[cone]));
        let found = vars.filter_map(|var| guards.get(&var)).flatten();
        Some(own.iter().chain(found.take(SHORT)).copied().collect())
    }

    /// Narrows the unbounded variables, and says whether a side of one has become finite.
    pub fn narrow(&mut self, mut go_on: impl FnMut(usize) -> Eval<()>) -> Eval<bool> {
        let vars = self.graph.vars().iter().map(|var| var.0);
        let mut queue: VecDeque<Node> =
            vars.filter(|var| self.mentions.contains_key(var)).collect();
        let mut has_gained = false;
        while let Some(var) = queue.pop_front().filter(|_| self.has_steps()) {
            let (own, before) = (self.mentions[&var].clone(), self.steps);
            self.intervals.made_finite = false;
            // One at a time first, since the cases of several constraints multiply.
            let all = (self.guarded(&own)).or_else(|| (own.len() > 1).then(|| own.clone()));
            for group in own.chunks(1).chain(all.as_deref()) {
                if self.is_unbounded(var) {
                    let nodes = group.iter().map(|&cone| &self.cones[cone]).kmerge();
                    let cone = nodes.copied().dedup().collect_vec();
                    self.search(var, &cone);
                }
            }
            if self.intervals.made_finite {
                has_gained = true;
                let near = own.iter().flat_map(|&cone| &self.cones[cone]).copied();
                let near = near.filter(|&node| self.is_unbounded(node)).collect_vec();
                self.steps += near.len();
                near.into_iter().for_each(|other| queue.push_front(other));
            }
            go_on((self.steps - before) / SHORT)?;
        }
        Ok(has_gained)
    }

    /// Narrows `var` to the hull of its bounds in all cases, and leaves the other nodes as they were.
    fn search(&mut self, var: Node, cone: &[Node]) {
        let graph = self.graph;
        let operands = cone.iter().flat_map(|&node| graph.op(node).operands());
        let reached = operands.chain(cone).copied().collect_vec();
        let save = |intervals: &Intervals| {
            let bounds = reached.iter().map(|node| intervals.of[node.index()]);
            bounds.collect_vec()
        };
        let restore = |intervals: &mut Intervals, saved: &[Bounds]| {
            for (node, &bounds) in reached.iter().zip(saved) {
                intervals.of[node.index()] = bounds;
            }
            intervals.is_infeasible = false;
        };
        let (start, was_infeasible) = (save(self.intervals), self.intervals.is_infeasible);
        let (known, had_gained) = (self.intervals.of[var.index()], self.intervals.made_finite);
        let changed = std::mem::take(&mut self.intervals.changed);
        let (mut pending, mut hull) = (vec![(start.clone(), None)], None);
        while let Some((saved, case)) = pending.pop() {
            restore(self.intervals, &saved);
            if let Some((condition, truth)) = case {
                self.intervals.narrow(condition, (truth, truth));
            }
            self.settle(cone, reached.len());
            if self.intervals.is_infeasible {
                continue;
            }
            let bounds = self.intervals.of[var.index()];
            let is_open = !bounds.is_finite() && self.has_steps();
            match is_open.then(|| self.open_condition(cone)).flatten() {
                Some((condition, first)) => {
                    let saved = save(self.intervals);
                    pending.push((saved.clone(), Some((condition, 1 - first))));
                    pending.push((saved, Some((condition, first))));
                }
                None => hull = Some(bounds.join(hull.unwrap_or(bounds))),
            }
            if hull == Some(known) {
                break;
            }
        }
        restore(self.intervals, &start);
        self.intervals.changed = changed;
        self.intervals.made_finite = had_gained;
        self.intervals.is_infeasible = was_infeasible || hull.is_none();
        let Bounds { low, high } = hull.unwrap_or(known);
        self.intervals.narrow(var, (low.into(), high.into()));
    }

    /// Propagates within a cone while that decides a condition or makes a bound finite.
    fn settle(&mut self, cone: &[Node], size: usize) {
        loop {
            self.steps += size;
            self.intervals.changed.clear();
            self.intervals.made_finite = false;
            for &node in cone.iter().rev() {
                self.push_into_case(node);
                self.intervals.push_down(node);
            }
            cone.iter().for_each(|&node| self.intervals.pull_up(node));
            let mut changed = self.intervals.changed.iter();
            let has_decided = changed.any(|&node| self.graph.is_boolean(node));
            let has_gained = has_decided || self.intervals.made_finite;
            if !has_gained || self.intervals.is_infeasible || !self.has_steps() {
                return;
            }
        }
    }

    /// What a node implies for its operands once its case is known.
    fn push_into_case(&mut self, node: Node) {
        let intervals = &mut *self.intervals;
        let (low, high) = intervals.get(node);
        match self.graph.op(node) {
            &Op::Ite([condition, then, otherwise]) => match intervals.get(condition) {
                (1, _) => intervals.narrow(then, (low, high)),
                (_, 0) => intervals.narrow(otherwise, (low, high)),
                _ => {}
            },
            &Op::Eq([a, b]) if high == 0 => {
                for (fixed, other) in [(a, b), (b, a)] {
                    let (value, (first, last)) = (intervals.get(fixed), intervals.get(other));
                    let [from, to] = [first, last].map(|end| i128::from((end, end) == value));
                    intervals.narrow(other, (first + from, last - to));
                }
            }
            Op::Subcircuit(successors) if low == 1 => {
                for &successor in successors {
                    intervals.narrow(successor, (0, successors.len() as i128 - 1));
                }
            }
            _ => {}
        }
    }

    /// A condition to go by next, and the truth to try first.
    fn open_condition(&self, cone: &[Node]) -> Option<(Node, i128)> {
        let truth = |node: &Node| self.intervals.of[node.index()].fixed();
        cone.iter().rev().find_map(|node| {
            let (parts, wanted) = match (self.graph.op(*node), truth(node)) {
                (Op::Or(parts), Some(1)) => (&parts[..], 1),
                (Op::And(parts), Some(0)) => (&parts[..], 0),
                (Op::Ite(nodes), _) => (&nodes[..1], 1),
                _ => return None,
            };
            let is_met = parts.iter().any(|part| truth(part) == Some(wanted));
            let open = parts.iter().find(|part| truth(part).is_none());
            Some((*open.filter(|_| !is_met)?, wanted.into()))
        })
    }
}

/// The variables that the nodes of a cone have as operands.
fn variables<'a>(graph: &'a Graph, cone: &'a [Node]) -> impl Iterator<Item = Node> + 'a {
    let operands = cone.iter().flat_map(|&node| graph.op(node).operands());
    let vars = operands.filter(|&&node| matches!(graph.op(node), Op::Var(_)));
    vars.copied().unique()
}
