//! A shared, acyclic graph of total integer functions. Booleans are 0 and 1.
//!
//! Operands precede their users, so a pass over the graph is a loop, never a recursion.

use rustc_hash::FxHashMap;

use super::bounds::{self, Bounds};
use super::domain::Domain;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);

impl Node {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(i64),
    /// A cell of the instance.
    Input(usize),
    /// A decision variable.
    Var(usize),
    Not(Node),
    And(Box<[Node]>),
    Or(Box<[Node]>),
    Xor([Node; 2]),
    /// Condition, then, else.
    Ite([Node; 3]),
    Sum {
        terms: Box<[Node]>,
        weights: Box<[i64]>,
        constant: i64,
    },
    Le([Node; 2]),
    Eq([Node; 2]),
    Member(Node, Domain),
    Mul([Node; 2]),
    /// Truncates toward zero; dividing by zero gives 0.
    Div([Node; 2]),
    /// Has the dividend's sign; by zero it gives the dividend.
    Mod([Node; 2]),
    Min(Box<[Node]>),
    Max(Box<[Node]>),
    /// The index, from 0, then the items. An index out of range is clamped.
    Element(Box<[Node]>),
    AllDifferent(Box<[Node]>),
    /// The successors, from 0, form a permutation with at most one cycle that is not a self-loop.
    Subcircuit(Box<[Node]>),
}

impl Op {
    pub fn operands(&self) -> &[Node] {
        match self {
            Self::Const(_) | Self::Input(_) | Self::Var(_) => &[],
            Self::Not(node) | Self::Member(node, _) => std::slice::from_ref(node),
            Self::Xor(pair)
            | Self::Le(pair)
            | Self::Eq(pair)
            | Self::Mul(pair)
            | Self::Div(pair)
            | Self::Mod(pair) => pair,
            Self::Ite(nodes) => nodes,
            Self::And(nodes)
            | Self::Or(nodes)
            | Self::Sum { terms: nodes, .. }
            | Self::Min(nodes)
            | Self::Max(nodes)
            | Self::Element(nodes)
            | Self::AllDifferent(nodes)
            | Self::Subcircuit(nodes) => nodes,
        }
    }
}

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
    known: FxHashMap<Op, Node>,
    vars: Vec<(Node, Domain)>,
    inputs: FxHashMap<usize, Domain>,
    size: usize,
    unbounded: bool,
}

impl Default for Graph {
    fn default() -> Self {
        let mut graph = Self {
            entries: Vec::new(),
            known: FxHashMap::default(),
            vars: Vec::new(),
            inputs: FxHashMap::default(),
            size: 0,
            unbounded: false,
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

    fn insert(&mut self, op: Op, bounds: Bounds) -> Node {
        if let Some(&node) = self.known.get(&op) {
            return node;
        }
        let node = Node(self.entries.len() as u32);
        let uses_vars =
            matches!(op, Op::Var(_)) || op.operands().iter().any(|&n| self.uses_vars(n));
        let uses_inputs =
            matches!(op, Op::Input(_)) || op.operands().iter().any(|&n| self.uses_inputs(n));
        self.size += 1 + op.operands().len();
        self.unbounded |= !bounds.is_finite();
        self.known.insert(op.clone(), node);
        self.entries.push(Entry {
            op,
            bounds,
            uses_vars,
            uses_inputs,
        });
        node
    }

    pub fn op(&self, node: Node) -> &Op {
        &self.entries[node.index()].op
    }

    pub fn bounds(&self, node: Node) -> Bounds {
        self.entries[node.index()].bounds
    }

    pub fn as_constant(&self, node: Node) -> Option<i64> {
        match self.op(node) {
            Op::Const(value) => Some(*value),
            _ => None,
        }
    }

    pub fn is_boolean(&self, node: Node) -> bool {
        let bounds = self.bounds(node);
        bounds.low >= 0 && bounds.high <= 1
    }

    pub fn uses_vars(&self, node: Node) -> bool {
        self.entries[node.index()].uses_vars
    }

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
            .map(|&slot| (slot, self.known[&Op::Input(slot)]))
            .collect();
        nodes.sort_unstable();
        nodes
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
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending: Vec<Node> = roots.into_iter().collect();
        let mut cone = Vec::new();
        while let Some(node) = pending.pop() {
            if !done(node) && seen.insert(node) {
                cone.push(node);
                pending.extend(self.op(node).operands());
            }
        }
        cone.sort_unstable();
        cone
    }
}
