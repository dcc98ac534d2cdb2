//! All-different and subcircuit as rows: tight forms where they are required, and plain logic
//! where their truth is only a value.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::need::Need;
use super::program::Linear;
use super::values::Values;
use crate::error::Result;
use crate::ir::{Bounds, Domain, Node};

/// The most values for which a variable under one of these constraints gets a flag each.
const MAX_FLAGS: u64 = 2048;

pub fn require_all_different(values: &mut Values, nodes: &[Node]) -> Result<()> {
    let limit = (32 * nodes.len() as u64).min(MAX_FLAGS);
    let mut all_flags = Vec::new();
    for &node in nodes {
        values.check()?;
        let Some(flags) = values.flags(node, limit) else {
            return require_pairs_apart(values, nodes);
        };
        all_flags.push(flags);
    }
    let mut takers: BTreeMap<i64, Vec<Linear>> = BTreeMap::new();
    for (value, flag) in all_flags.iter().flat_map(|flags| flags.iter()) {
        takers.entry(*value).or_default().push(flag.clone());
    }
    if let ([_, _], [first, _]) = (nodes, &takers.values().collect_vec()[..]) {
        // Two that share two values: one row says it all, and leaves the solver less to do.
        if all_flags.iter().all(|flags| flags.len() == 2) {
            values.program.equal(first.iter().cloned().sum(), 1);
            return Ok(());
        }
    }
    for flags in takers.into_values().filter(|flags| flags.len() > 1) {
        values.program.at_most(flags.into_iter().sum(), 1);
    }
    Ok(())
}

/// Of each two, one is the smaller.
fn require_pairs_apart(values: &mut Values, nodes: &[Node]) -> Result<()> {
    for (&a, &b) in nodes.iter().tuple_combinations() {
        values.check()?;
        let (a, b, is_less) = (values.bounded(a), values.bounded(b), values.program.flag());
        for (a, b, unless) in [(&a, &b, is_less.negated()), (&b, &a, is_less)] {
            let room = unless * (a.1.high - b.1.low + 1).max(0);
            values.program.at_most(a.0.clone() - b.0.clone() + 1, room);
        }
    }
    Ok(())
}

pub fn is_all_different(values: &mut Values, nodes: &[Node], need: Need) -> Result<Linear> {
    let clash = |(&a, &b)| {
        values
            .check()
            .map(|()| values.is_equal(a, b, need.flipped()))
    };
    let clashes: Vec<_> = nodes.iter().tuple_combinations().map(clash).try_collect()?;
    Ok(values.program.or(clashes, need.flipped()).negated())
}

struct Arcs {
    /// From, to, and whether the arc is used, in order; no self-loops.
    arcs: Vec<(usize, usize, Linear)>,
    visited: Vec<Linear>,
    /// How many nodes have each node as their successor.
    takers: Vec<Linear>,
    /// Marks one visited node, if there is any.
    is_root: Vec<Linear>,
}

impl Arcs {
    fn of(values: &mut Values, successors: &[Node]) -> Result<Self> {
        let count = successors.len();
        let (mut arcs, mut visited, mut takers) = (
            Vec::new(),
            vec![Linear::from(1); count],
            vec![Linear::default(); count],
        );
        for (from, &successor) in successors.iter().enumerate() {
            values.check()?;
            let flags = values.flags(successor, MAX_FLAGS).map_or_else(
                || {
                    (0..count as i64)
                        .map(|to| (to, values.member(successor, &Domain::single(to))))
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
                    let is_first = values
                        .program
                        .and([seen.negated(), flag.clone()], Need::EXACT);
                    seen = std::mem::take(&mut seen) + is_first.clone();
                    is_first
                };
                visited.iter().map(first).collect()
            }
        };
        Ok(Self {
            arcs,
            visited,
            takers,
            is_root,
        })
    }
}

/// A permutation in which the root can send a unit of flow to every visited node.
pub fn require_subcircuit(values: &mut Values, successors: &[Node]) -> Result<()> {
    let Arcs {
        arcs,
        visited,
        takers,
        is_root,
    } = Arcs::of(values, successors)?;
    let (program, capacity) = (&mut values.program, successors.len() as i64);
    takers.into_iter().for_each(|taken| program.equal(taken, 1));
    // The flow says little about short cycles. One of two nodes is ruled out if a third is visited.
    let is_sure = |flag: &Linear| flag.terms.is_empty() && flag.constant == 1;
    if visited.iter().filter(|flag| is_sure(flag)).count() > 2 {
        for (from, to, used) in arcs.iter().filter(|arc| arc.0 < arc.1) {
            if let Ok(back) = arcs.binary_search_by_key(&(*to, *from), |arc| (arc.0, arc.1)) {
                program.at_most(used.clone() + arcs[back].2.clone(), 1);
            }
        }
    }
    let mut gain = is_root
        .into_iter()
        .map(|flag| flag * capacity)
        .collect_vec();
    for (from, to, used) in arcs {
        let flow = program.implied(Bounds {
            low: 0,
            high: capacity,
        });
        program.at_most(flow.clone(), used * capacity);
        gain[to] = std::mem::take(&mut gain[to]) + flow.clone();
        gain[from] = std::mem::take(&mut gain[from]) - flow;
    }
    visited
        .into_iter()
        .zip(gain)
        .for_each(|(visited, gain)| program.at_most(visited, gain));
    Ok(())
}

/// Every node is some node's successor, and each visited one is reached from the root.
pub fn is_subcircuit(values: &mut Values, successors: &[Node]) -> Result<Linear> {
    let Arcs {
        arcs,
        visited,
        takers,
        is_root: mut reached,
    } = Arcs::of(values, successors)?;
    for _ in 1..successors.len() {
        values.check()?;
        let program = &mut values.program;
        let mut ways = reached.iter().map(|flag| vec![flag.clone()]).collect_vec();
        for (from, to, used) in &arcs {
            ways[*to].push(program.and([reached[*from].clone(), used.clone()], Need::EXACT));
        }
        reached = ways
            .into_iter()
            .map(|ways| program.or(ways, Need::EXACT))
            .collect();
    }
    let program = &mut values.program;
    let (none, most) = (
        Bounds::exactly(0),
        Bounds {
            low: 0,
            high: successors.len() as i64,
        },
    );
    let mut faults = takers
        .into_iter()
        .map(|taken| program.is_at_most(&(taken, most), &(0.into(), none), Need::EXACT))
        .collect_vec();
    faults.extend(
        visited
            .into_iter()
            .zip(reached)
            .map(|(visited, reached)| program.and([visited, reached.negated()], Need::EXACT)),
    );
    Ok(program.or(faults, Need::EXACT).negated())
}
