//! A shared, acyclic graph of total integer functions. Booleans are 0 and 1.
//!
//! Operands precede their users, so a pass over the graph is a loop, never a recursion.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::bounds::{self, Bounds};
use super::domain::Domain;
use super::op::{Node, Op};

/// A cone with more than one node in this many is found by one pass over the graph.
const DENSE_CONE: usize = 64;
/// A factor or a divisor with up to this many values can be tried value by value.
pub const MAX_FACTOR_VALUES: u64 = 4096;

#[derive(Clone, Debug)]
struct Entry {
    op: Op,
    bounds: Bounds,
    uses_vars: bool,
    uses_inputs: bool,
}

#[derive(Clone, Debug)]
pub struct Graph {
    entries: Vec<Entry>,
    /// Each node, with the hash of its operation.
    known: HashTable<(Node, u32)>,
    vars: Vec<(Node, Domain)>,
    inputs: FxHashMap<usize, Domain>,
    size: usize,
    unbounded: bool,
    is_cut: bool,
}

impl Default for Graph {
    fn default() -> Self {
        let mut graph = Self {
            entries: Vec::new(),
            known: HashTable::new(),
            vars: Vec::new(),
            inputs: FxHashMap::default(),
            size: 0,
            unbounded: false,
            is_cut: false,
        };
        graph.constant(0);
        graph.constant(1);
        graph
    }
}

impl Graph {
    pub fn constant(&mut self, value: i64) -> Node {
        self.insert(Op::Const(value), Bounds::new(value.into(), value.into()))
    }

    /// A new decision variable. Its domain must not be empty.
    pub fn var(&mut self, domain: Domain) -> Node {
        let node = self.insert(Op::Var(self.vars.len()), Bounds::of(&domain));
        self.vars.push((node, domain));
        node
    }

    /// The cell of the instance at `slot`. Its domain must not be empty.
    pub fn input(&mut self, slot: usize, domain: &Domain) -> Node {
        if let (1, Some(value)) = (domain.size(), domain.nth(0)) {
            return self.constant(value);
        }
        self.inputs.entry(slot).or_insert_with(|| domain.clone());
        self.insert(Op::Input(slot), Bounds::of(domain))
    }

    /// The node for `op`, or a constant when the operands' bounds decide it.
    pub(super) fn add(&mut self, op: Op) -> Node {
        let bounds = bounds::of_op(&op, |node| self.bounds(node));
        match bounds.fixed() {
            Some(value) => self.constant(value),
            None => self.insert(op, bounds),
        }
    }

    fn find(&self, op: &Op, hash: u32) -> Option<Node> {
        let is_it = |known: &(Node, u32)| known.1 == hash && self.op(known.0) == op;
        self.known.find(spread(hash), is_it).map(|known| known.0)
    }

    fn insert(&mut self, op: Op, bounds: Bounds) -> Node {
        let hash = hash_of(&op);
        if let Some(node) = self.find(&op, hash) {
            return node;
        }
        let node = Node(self.entries.len() as u32);
        let uses_vars =
            matches!(op, Op::Var(_)) || op.operands().iter().any(|&n| self.uses_vars(n));
        let uses_inputs =
            matches!(op, Op::Input(_)) || op.operands().iter().any(|&n| self.uses_inputs(n));
        self.size += 1 + op.operands().len();
        self.unbounded |= !bounds.is_finite();
        self.is_cut |= !bounds.is_finite() && matches!(op, Op::Const(_));
        self.known
            .insert_unique(spread(hash), (node, hash), |known| spread(known.1));
        self.entries.push(Entry {
            op,
            bounds,
            uses_vars,
            uses_inputs,
        });
        node
    }

    #[inline]
    pub fn op(&self, node: Node) -> &Op {
        &self.entries[node.index()].op
    }

    #[inline]
    pub fn bounds(&self, node: Node) -> Bounds {
        self.entries[node.index()].bounds
    }

    /// Bounds on `node` when its operands are known to lie within `of`. A leaf keeps its own.
    pub fn bounds_given(&self, node: Node, of: impl Fn(Node) -> Bounds) -> Bounds {
        match self.op(node) {
            Op::Const(_) | Op::Input(_) | Op::Var(_) => of(node),
            op => bounds::of_op(op, of),
        }
    }

    #[inline]
    pub fn as_constant(&self, node: Node) -> Option<i64> {
        match self.op(node) {
            Op::Const(value) => Some(*value),
            _ => None,
        }
    }

    #[inline]
    pub fn is_boolean(&self, node: Node) -> bool {
        let bounds = self.bounds(node);
        bounds.low >= 0 && bounds.high <= 1
    }

    #[inline]
    pub fn uses_vars(&self, node: Node) -> bool {
        self.entries[node.index()].uses_vars
    }

    #[inline]
    pub fn uses_inputs(&self, node: Node) -> bool {
        self.entries[node.index()].uses_inputs
    }

    /// A leaf's domain, or any other node's bounds.
    pub fn domain(&self, node: Node) -> Domain {
        match self.op(node) {
            Op::Var(index) => self.vars[*index].1.clone(),
            Op::Input(slot) => self.inputs[slot].clone(),
            _ => Domain::range(self.bounds(node).low, self.bounds(node).high),
        }
    }

    /// Each decision variable's node and domain, in the order of creation.
    pub fn vars(&self) -> &[(Node, Domain)] {
        &self.vars
    }

    /// The slot and the node of each input cell that the graph mentions, by slot.
    pub fn input_nodes(&self) -> Vec<(usize, Node)> {
        let mut nodes: Vec<_> = self
            .inputs
            .keys()
            .filter_map(|&slot| {
                Some((
                    slot,
                    self.find(&Op::Input(slot), hash_of(&Op::Input(slot)))?,
                ))
            })
            .collect();
        nodes.sort_unstable();
        nodes
    }

    /// Every node, operands first.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + use<> {
        (0..self.entries.len() as u32).map(Node)
    }

    pub fn node_count(&self) -> usize {
        self.entries.len()
    }

    /// Nodes plus operands: what memory and most passes are proportional to.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether some node may reach ±[`INFINITY`](super::INFINITY). Such a graph must not be
    /// evaluated or encoded; in any other, arithmetic cannot overflow.
    pub fn has_unbounded(&self) -> bool {
        self.unbounded
    }

    /// Whether a constant or a coefficient did not fit, so that the graph means nothing.
    pub fn has_cut_number(&self) -> bool {
        self.is_cut
    }

    /// Whether some input has no bound on one side. Such a graph is about all integers, and only a
    /// proof by cases can take it.
    pub fn is_open(&self) -> bool {
        self.inputs.values().any(Domain::is_open)
    }

    /// Whether its numbers are too large for what it is about.
    pub fn overflows(&self) -> bool {
        self.is_cut || (self.unbounded && !self.is_open())
    }

    /// Whether a product, quotient or remainder stays other than linear however
    /// its comparisons are decided.
    pub fn is_nonlinear(&self, node: Node) -> bool {
        let is_wide = |node: Node| self.domain(node).size() > MAX_FACTOR_VALUES;
        match *self.op(node) {
            Op::Mul([a, b]) => is_wide(a) && is_wide(b),
            Op::Div([_, b]) | Op::Mod([_, b]) => is_wide(b),
            _ => false,
        }
    }

    /// `roots` and all they are computed from, operands first.
    pub fn cone(&self, roots: impl IntoIterator<Item = Node>) -> Vec<Node> {
        self.cone_until(roots, |_| false)
    }

    /// The variables and input cells that `node` depends on.
    pub fn leaves(&self, node: Node) -> Vec<Node> {
        let mut cone = self.cone([node]);
        cone.retain(|&node| matches!(self.op(node), Op::Var(_) | Op::Input(_)));
        cone
    }

    /// The cone of `roots`, without the nodes that are `done` and what only they need.
    pub fn cone_until(
        &self,
        roots: impl IntoIterator<Item = Node>,
        done: impl Fn(Node) -> bool,
    ) -> Vec<Node> {
        let mut seen = FxHashSet::default();
        let mut pending: Vec<Node> = roots.into_iter().collect();
        while seen.len() + pending.len() <= self.node_count() / DENSE_CONE {
            let Some(node) = pending.pop() else {
                let mut cone: Vec<Node> = seen.into_iter().collect();
                cone.sort_unstable();
                return cone;
            };
            if !done(node) && seen.insert(node) {
                pending.extend(self.op(node).operands());
            }
        }
        let mut is_needed = vec![false; self.node_count()];
        for node in seen.into_iter().chain(pending) {
            is_needed[node.index()] = true;
        }
        let mut cone = Vec::new();
        for node in self.nodes().rev() {
            if is_needed[node.index()] && !done(node) {
                cone.push(node);
                for operand in self.op(node).operands() {
                    is_needed[operand.index()] = true;
                }
            }
        }
        cone.reverse();
        cone
    }
}

fn hash_of(op: &Op) -> u32 {
    FxBuildHasher.hash_one(op) as u32
}

/// The table takes some bits from each end of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
