//! The operations of a graph and their exact meaning. Every solver's answer is held to this.
//!
//! Each is a total function on integers, with Booleans as 0 and 1.

use itertools::Itertools;

use super::domain::Domain;

/// A value in a graph, known by its position there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(pub(super) u32);

impl Node {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    #[inline]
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
    #[inline]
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

/// The value of `op` from the values of its operands.
///
/// Sums wrap on the way, which is exact because the result is known to be in range.
#[inline(always)]
pub fn apply(op: &Op, of: impl Fn(Node) -> i64) -> i64 {
    match op {
        Op::Const(value) => *value,
        Op::Input(_) | Op::Var(_) => unreachable!("a leaf's value is given, not computed"),
        Op::Not(node) => 1 - of(*node),
        Op::And(nodes) => nodes.iter().fold(1, |all, &node| all & of(node)),
        Op::Or(nodes) => nodes.iter().fold(0, |any, &node| any | of(node)),
        Op::Xor([a, b]) => of(*a) ^ of(*b),
        Op::Ite([condition, then, otherwise]) => of(if of(*condition) != 0 {
            *then
        } else {
            *otherwise
        }),
        Op::Sum {
            terms,
            weights,
            constant,
        } => terms
            .iter()
            .zip(weights)
            .fold(*constant, |sum, (&term, weight)| {
                sum.wrapping_add(weight.wrapping_mul(of(term)))
            }),
        Op::Le([a, b]) => (of(*a) <= of(*b)).into(),
        Op::Eq([a, b]) => (of(*a) == of(*b)).into(),
        Op::Member(node, set) => set.contains(of(*node)).into(),
        Op::Mul([a, b]) => of(*a) * of(*b),
        Op::Div([a, b]) => of(*a).checked_div(of(*b)).unwrap_or(0),
        Op::Mod([a, b]) => of(*a).checked_rem(of(*b)).unwrap_or(of(*a)),
        Op::Min(nodes) => nodes
            .iter()
            .fold(i64::MAX, |least, &node| least.min(of(node))),
        Op::Max(nodes) => nodes
            .iter()
            .fold(i64::MIN, |most, &node| most.max(of(node))),
        Op::Element(nodes) => of(nodes[1 + of(nodes[0]).clamp(0, nodes.len() as i64 - 2) as usize]),
        Op::AllDifferent(nodes) => {
            all_different(nodes.iter().map(|&node| of(node)).collect()).into()
        }
        Op::Subcircuit(nodes) => {
            is_subcircuit(&nodes.iter().map(|&node| of(node)).collect_vec()).into()
        }
    }
}

fn all_different(mut values: Vec<i64>) -> bool {
    values.sort_unstable();
    values.windows(2).all(|pair| pair[0] != pair[1])
}

/// Walks from the first visited node: it must return after exactly one step per visited node.
fn is_subcircuit(successors: &[i64]) -> bool {
    let mut visited = (0..successors.len()).filter(|&node| successors[node] != node as i64);
    let Some(start) = visited.next() else {
        return true;
    };
    let length = 1 + visited.count();
    let mut node = start;
    for step in 1..=length {
        match usize::try_from(successors[node]) {
            Ok(next) if next < successors.len() && (next == start) == (step == length) => {
                node = next
            }
            _ => return false,
        }
    }
    true
}
