//! Classes of graphs, and the check of a list of edges against one in linear time.
//!
//! Vertices count from 0 here. Only `simple` and `acyclic` heed the direction of an edge.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::components::Components;
use crate::order::Ordered;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GraphClass {
    pub directed: bool,
    /// No loop and no repeated edge.
    pub simple: bool,
    pub connected: bool,
    pub forest: bool,
    pub bipartite: bool,
    /// No directed cycle.
    pub acyclic: bool,
}

/// Why a graph is outside a class. The numbers are positions in its list of edges.
#[derive(Debug, PartialEq, Eq)]
pub enum Defect {
    Loop(usize),
    Repeat(usize),
    Cycle(usize),
    OddCycle(usize),
    DirectedCycle,
    Disconnected,
}

impl GraphClass {
    pub const PROPERTIES: &str = "simple, connected, forest, tree, bipartite, acyclic";

    /// The class with one more of the [`Self::PROPERTIES`].
    pub fn with(mut self, property: &str) -> Option<Self> {
        match property {
            "simple" => self.simple = true,
            "connected" => self.connected = true,
            "bipartite" => self.bipartite = true,
            "acyclic" if self.directed => self.acyclic = true,
            "forest" | "acyclic" => self.forest = true,
            "tree" => (self.forest, self.connected) = (true, true),
            _ => return None,
        }
        Some(self)
    }

    pub fn allows_loops(self) -> bool {
        !(self.simple || self.forest || self.bipartite || self.acyclic)
    }

    /// The same for two edges exactly when one repeats the other.
    pub fn edge_key(self, [a, b]: [usize; 2]) -> u64 {
        let (a, b) = if self.directed || a < b {
            (a, b)
        } else {
            (b, a)
        };
        (a as u64) << 32 | b as u64
    }

    /// The fewest and the most edges that a graph of the class can have on so many vertices.
    pub fn edge_counts(self, vertices: usize) -> (usize, usize) {
        let spanning = vertices.saturating_sub(1);
        let pairs = match self.bipartite {
            true => (vertices / 2).saturating_mul(vertices.div_ceil(2)),
            false => vertices.saturating_mul(spanning) / 2,
        };
        let most = match () {
            _ if self.forest || vertices < 2 - usize::from(self.allows_loops()) => spanning,
            _ if !self.simple => usize::MAX,
            _ if self.directed && !self.acyclic => pairs.saturating_mul(2),
            _ => pairs,
        };
        (if self.connected { spanning } else { 0 }, most)
    }

    pub fn defect(self, vertices: usize, edges: &[[usize; 2]]) -> Option<Defect> {
        if vertices > 2 * edges.len() + 1 {
            // Memory must follow the edges, however many vertices a text claims.
            let used = edges.as_flattened().iter().ordered().dedup().collect_vec();
            let rank = |vertex| used.partition_point(|&&other| other < vertex);
            let edges = edges.iter().map(|edge| edge.map(rank)).collect_vec();
            let apart = self.connected.then_some(Defect::Disconnected);
            return apart.or_else(|| self.defect(used.len(), &edges));
        }
        let (mut components, mut seen) = (Components::new(vertices), FxHashSet::default());
        let may_repeat = !self.simple || self.forest;
        seen.reserve(if may_repeat { 0 } else { edges.len() });
        for (index, &[a, b]) in edges.iter().enumerate() {
            if a == b && !self.allows_loops() {
                return Some(Defect::Loop(index));
            }
            if !may_repeat && !seen.insert(self.edge_key([a, b])) {
                return Some(Defect::Repeat(index));
            }
            if self.bipartite && components.closes_odd_cycle(a, b) {
                return Some(Defect::OddCycle(index));
            }
            if !components.join(a, b) && self.forest {
                return Some(Defect::Cycle(index));
            }
        }
        if self.connected && components.count() > 1 {
            return Some(Defect::Disconnected);
        }
        (self.acyclic && has_directed_cycle(vertices, edges)).then_some(Defect::DirectedCycle)
    }
}

/// Kahn's algorithm: removes vertices that no edge enters, until only cycles are left.
fn has_directed_cycle(vertices: usize, edges: &[[usize; 2]]) -> bool {
    let (mut entering, mut latest) = (vec![0; vertices], vec![None; vertices]);
    let link = |(index, &[from, to]): (usize, &[usize; 2])| {
        entering[to] += 1;
        latest[from].replace(index)
    };
    let earlier = edges.iter().enumerate().map(link).collect_vec();
    let mut sources = entering.iter().positions(|&count| count == 0).collect_vec();
    while let Some(source) = sources.pop() {
        for edge in std::iter::successors(latest[source], |&edge| earlier[edge]) {
            let to = edges[edge][1];
            entering[to] -= 1;
            sources.extend((entering[to] == 0).then_some(to));
        }
    }
    entering.iter().any(|&count| count > 0)
}
