//! All-different and subcircuit as rows: tight forms where they are required, and plain logic
//! where their truth is only a value.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::encoder::Encoder;
use super::program::Linear;
use crate::ir::{Domain, Node};

/// The most values for which a variable under one of these constraints gets a flag each.
const MAX_FLAGS: u64 = 2048;

pub fn require_all_different(encoder: &mut Encoder, nodes: &[Node]) {
    let limit = (32 * nodes.len() as u64).min(MAX_FLAGS);
    let Some(all_flags) = nodes
        .iter()
        .map(|&node| encoder.flags(node, limit))
        .collect::<Option<Vec<_>>>()
    else {
        let holds = is_all_different(encoder, nodes);
        return encoder.program.equal(holds, 1);
    };
    let mut takers: BTreeMap<i64, Vec<Linear>> = BTreeMap::new();
    for (value, flag) in all_flags.iter().flat_map(|flags| flags.iter()) {
        takers.entry(*value).or_default().push(flag.clone());
    }
    if let ([_, _], [first, _]) = (nodes, &takers.values().collect_vec()[..]) {
        // Two that share two values: one row says it all, and leaves the solver less to do.
        if all_flags.iter().all(|flags| flags.len() == 2) {
            return encoder.program.equal(first.iter().cloned().sum(), 1);
        }
    }
    for flags in takers.into_values().filter(|flags| flags.len() > 1) {
        encoder.program.at_most(flags.into_iter().sum(), 1);
    }
}

pub fn is_all_different(encoder: &mut Encoder, nodes: &[Node]) -> Linear {
    let clashes = nodes
        .iter()
        .tuple_combinations()
        .map(|(&a, &b)| encoder.is_equal(a, b))
        .collect_vec();
    encoder.program.or(clashes).negated()
}

struct Arcs {
    /// From, to, and whether the arc is used; no self-loops.
    arcs: Vec<(usize, usize, Linear)>,
    visited: Vec<Linear>,
    /// How many nodes have each node as their successor.
    takers: Vec<Linear>,
    /// Marks one visited node, if there is any.
    is_root: Vec<Linear>,
}

impl Arcs {
    fn of(encoder: &mut Encoder, successors: &[Node]) -> Self {
        let count = successors.len();
        let (mut arcs, mut visited, mut takers) = (
            Vec::new(),
            vec![Linear::from(1); count],
            vec![Linear::default(); count],
        );
        for (from, &successor) in successors.iter().enumerate() {
            let flags = encoder.flags(successor, MAX_FLAGS).map_or_else(
                || {
                    (0..count as i64)
                        .map(|to| (to, encoder.member(successor, &Domain::single(to))))
                        .collect()
                },
                |flags| flags.to_vec(),
            );
            for (to, used) in flags
                .into_iter()
                .filter(|flag| (0..count as i64).contains(&flag.0))
            {
                let to = to as usize;
                takers[to] = std::mem::take(&mut takers[to]) + used.clone();
                if to == from {
                    visited[from] = used.negated().tidy()
                } else {
                    arcs.push((from, to, used))
                }
            }
        }
        let is_root = match visited
            .iter()
            .rposition(|flag| flag.terms.is_empty() && flag.constant == 1)
        {
            Some(root) => (0..count)
                .map(|node| i64::from(node == root).into())
                .collect(),
            None => {
                let mut seen = Linear::default();
                let first = |flag: &Linear| {
                    let is_first = encoder.program.and([seen.negated(), flag.clone()]);
                    seen = std::mem::take(&mut seen) + is_first.clone();
                    is_first
                };
                visited.iter().map(first).collect()
            }
        };
        Self {
            arcs,
            visited,
            takers,
            is_root,
        }
    }
}

/// A permutation in which the root can send a unit of flow to every visited node.
pub fn require_subcircuit(encoder: &mut Encoder, successors: &[Node]) {
    let Arcs {
        arcs,
        visited,
        takers,
        is_root,
    } = Arcs::of(encoder, successors);
    let (program, capacity) = (&mut encoder.program, successors.len() as i64);
    takers.into_iter().for_each(|taken| program.equal(taken, 1));
    let mut gain = is_root
        .into_iter()
        .map(|flag| flag * capacity)
        .collect_vec();
    for (from, to, used) in arcs {
        let flow = program.column(0, capacity, false);
        program.at_most(flow.clone(), used * capacity);
        gain[to] = std::mem::take(&mut gain[to]) + flow.clone();
        gain[from] = std::mem::take(&mut gain[from]) - flow;
    }
    visited
        .into_iter()
        .zip(gain)
        .for_each(|(visited, gain)| program.at_most(visited, gain));
}

/// Every node is some node's successor, and each visited one is reached from the root.
pub fn is_subcircuit(encoder: &mut Encoder, successors: &[Node]) -> Linear {
    let Arcs {
        arcs,
        visited,
        takers,
        is_root: mut reached,
    } = Arcs::of(encoder, successors);
    let program = &mut encoder.program;
    for _ in 1..successors.len() {
        let mut ways = reached.iter().map(|flag| vec![flag.clone()]).collect_vec();
        for (from, to, used) in &arcs {
            ways[*to].push(program.and([reached[*from].clone(), used.clone()]));
        }
        reached = ways.into_iter().map(|ways| program.or(ways)).collect();
    }
    let (none, most) = (
        crate::ir::Bounds::exactly(0),
        crate::ir::Bounds {
            low: 0,
            high: successors.len() as i64,
        },
    );
    let mut faults = takers
        .iter()
        .map(|taken| program.is_at_most((taken, most), (&0.into(), none)))
        .collect_vec();
    faults.extend(
        visited
            .into_iter()
            .zip(reached)
            .map(|(visited, reached)| program.and([visited, reached.negated()])),
    );
    program.or(faults).negated()
}
