//! Decides which nodes of a graph are computed on the spot, and which become columns of tables.
//!
//! A node that depends on a few variables is *local*. One that depends on many, such as a running
//! total, is *carried*: it is computed once and kept, and counts as one variable for its users.

use smallvec::SmallVec;

use super::accumulator::Fold;
use crate::ir::{Domain, Graph, Node, Op, apply};

/// A local node depends on at most this many variables, and if on more than two, these bits.
const LOCAL_VARS: usize = 5;
const LOCAL_BITS: u32 = 10;
/// A sum, minimum or maximum of more is taken one term at a time.
const AT_ONCE: usize = 4;
/// A shared sum with at most this many users is taken apart for each of them.
const FEW_USERS: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locality {
    /// It has one value, or is not in use.
    Fixed,
    Variable,
    Local,
    /// Carried, and computed from its operands in one go.
    Carried,
    /// Carried, and taken one term at a time. It `merges` into a user that takes terms likewise.
    Accumulated {
        merges: bool,
    },
}

pub struct Localities {
    of: Vec<Locality>,
    /// How many nodes and roots use each node, saturating.
    users: Vec<u8>,
    /// The value of each fixed node.
    pub values: Vec<i64>,
}

pub fn fold_of(op: &Op) -> Option<Fold> {
    match op {
        Op::Sum { .. } => Some(Fold::Sum),
        Op::And(_) | Op::Min(_) => Some(Fold::Min),
        Op::Or(_) | Op::Max(_) => Some(Fold::Max),
        _ => None,
    }
}

/// The bits that it takes to tell `count` values apart.
pub fn bits(count: u64) -> u32 {
    count
        .saturating_sub(1)
        .checked_ilog2()
        .map_or(0, |log| log + 1)
}

impl Localities {
    /// The graph has no inputs, and `domains` are those of its variables.
    pub fn new(graph: &Graph, domains: &[Domain], roots: impl Iterator<Item = Node>) -> Self {
        let mut users = vec![0u8; graph.node_count()];
        let count = |users: &mut [u8], node: Node| {
            users[node.index()] = users[node.index()].saturating_add(1);
        };
        // The constant of a sum is taken as a weight on `TRUE`.
        roots
            .chain([Node::TRUE])
            .for_each(|root| count(&mut users, root));
        for node in graph.nodes().rev() {
            if users[node.index()] > 0 {
                let operands = graph.op(node).operands().iter();
                operands.for_each(|&operand| count(&mut users, operand));
            }
        }
        let mut all = Self {
            of: vec![Locality::Fixed; graph.node_count()],
            values: vec![0; graph.node_count()],
            users,
        };
        // For a local node, the variables and carried nodes below it, as a stretch of `below`.
        let mut stretches = vec![(0u32, 0u32); graph.node_count()];
        let mut below: Vec<Node> = Vec::new();
        for node in graph.nodes() {
            if all.users[node.index()] == 0 {
                continue;
            }
            let op = graph.op(node);
            if let Op::Var(var) = op {
                match domains[*var].hull() {
                    Some((low, high)) if low == high => all.values[node.index()] = low,
                    _ => all.of[node.index()] = Locality::Variable,
                }
                continue;
            }
            let mut support: SmallVec<[Node; 2 * LOCAL_VARS]> = SmallVec::new();
            for operand in op.operands() {
                let (start, end) = stretches[operand.index()];
                let leaves = match all.of(*operand) {
                    Locality::Fixed | Locality::Local => &below[start as usize..end as usize],
                    _ => std::slice::from_ref(operand),
                };
                for leaf in leaves {
                    if !support.contains(leaf) {
                        support.push(*leaf);
                    }
                }
                if support.len() > LOCAL_VARS {
                    break;
                }
            }
            if support.is_empty() {
                all.values[node.index()] = apply(op, |operand| all.values[operand.index()]);
                continue;
            }
            all.of[node.index()] = all.classify(graph, domains, node, &support);
            if all.of(node) == Locality::Local {
                let start = below.len() as u32;
                below.extend(support);
                stretches[node.index()] = (start, below.len() as u32);
            }
        }
        all
    }

    fn classify(
        &self,
        graph: &Graph,
        domains: &[Domain],
        node: Node,
        support: &[Node],
    ) -> Locality {
        let op = graph.op(node);
        let var_bits = |&leaf: &Node| {
            bits(match graph.op(leaf) {
                Op::Var(var) => domains[*var].size(),
                _ => u64::MAX,
            })
        };
        let is_local = match support.len() {
            1 => true,
            2 => support
                .iter()
                .all(|&leaf| self.of(leaf) == Locality::Variable),
            count => count <= LOCAL_VARS && support.iter().map(var_bits).sum::<u32>() <= LOCAL_BITS,
        };
        let merges_as = |fold: Fold| {
            let mut operands = op.operands().iter();
            operands.any(|&operand| self.merges(graph, operand) == Some(fold))
        };
        let is_accumulated = match (fold_of(op), op) {
            (Some(fold), _) => (!is_local && support.len() > AT_ONCE) || merges_as(fold),
            (_, Op::Le([a, b]) | Op::Eq([a, b])) => {
                let is_test = |subject: Node, limit: Node| {
                    self.merges(graph, subject).is_some() && self.fixed(limit).is_some()
                };
                merges_as(Fold::Sum) || is_test(*a, *b) || is_test(*b, *a)
            }
            (_, Op::Member(subject, set)) => {
                self.merges(graph, *subject).is_some() && set.ranges().len() == 1
            }
            (_, Op::Mod([sum, modulus])) => {
                self.merges(graph, *sum) == Some(Fold::Sum)
                    && graph.bounds(*sum).low >= 0
                    && self.fixed(*modulus).is_some_and(|modulus| modulus > 0)
            }
            _ => false,
        };
        match (is_accumulated, is_local) {
            (false, true) => Locality::Local,
            (false, false) => Locality::Carried,
            (true, _) => {
                // A link of a chain must not merge when shared: each user would repeat the chain.
                let is_flat = op.operands().len() > AT_ONCE
                    && (op.operands().iter())
                        .all(|&operand| !matches!(self.of(operand), Locality::Accumulated { .. }));
                let most_users = if is_flat { FEW_USERS } else { 1 };
                Locality::Accumulated {
                    merges: self.users[node.index()] <= most_users,
                }
            }
        }
    }

    #[inline]
    pub fn of(&self, node: Node) -> Locality {
        self.of[node.index()]
    }

    #[inline]
    pub fn fixed(&self, node: Node) -> Option<i64> {
        (self.of(node) == Locality::Fixed).then(|| self.values[node.index()])
    }

    #[inline]
    pub fn is_shared(&self, node: Node) -> bool {
        self.users[node.index()] > 1
    }

    /// How the terms of `node` combine, if its user may take them as its own.
    #[inline]
    pub fn merges(&self, graph: &Graph, node: Node) -> Option<Fold> {
        match self.of(node) {
            Locality::Accumulated { merges: true } => fold_of(graph.op(node)),
            _ => None,
        }
    }
}
