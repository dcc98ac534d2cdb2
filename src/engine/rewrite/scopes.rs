//! Which variables each node depends on, and in which direction.

use std::ops::BitOr;

use crate::ir::{Graph, Node, Op};

pub const MAX_VARS: usize = 256;

/// A set of variables, by their places in [`Scopes::vars`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct VarSet([u64; MAX_VARS / 64]);

impl VarSet {
    pub fn only(var: usize) -> Self {
        let mut set = Self::default();
        set.0[var / 64] = 1 << (var % 64);
        set
    }

    pub fn contains(self, var: usize) -> bool {
        self.0[var / 64] >> (var % 64) & 1 == 1
    }

    pub fn meets(self, other: Self) -> bool {
        self.0
            .iter()
            .zip(other.0)
            .any(|(own, other)| own & other != 0)
    }

    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn members(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(place, word)| {
            std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)))
                .take_while(|&rest| rest != 0)
                .map(move |rest| 64 * place + rest.trailing_zeros() as usize)
        })
    }
}

impl BitOr for VarSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

/// The variables whose growth may make a node rise, and those whose growth may make it fall.
#[derive(Clone, Copy, Default)]
pub struct Trend {
    pub rises: VarSet,
    pub falls: VarSet,
}

/// Knows the roots that it was made for and what they are computed from, and no other node.
pub struct Scopes {
    /// The variables that the roots mention, oldest first.
    pub vars: Vec<Node>,
    trends: Vec<Trend>,
}

impl Scopes {
    /// `None` when there are more than [`MAX_VARS`] variables.
    pub fn new(graph: &Graph, roots: impl IntoIterator<Item = Node>) -> Option<Self> {
        let mut vars = Vec::new();
        let mut trends = vec![Trend::default(); graph.node_count()];
        for node in graph.cone(roots) {
            let mut trend = Trend::default();
            if let Op::Var(_) = graph.op(node) {
                (vars.len() < MAX_VARS).then_some(())?;
                trend.rises = VarSet::only(vars.len());
                vars.push(node);
            }
            for (place, operand) in graph.op(node).operands().iter().enumerate() {
                let Trend { rises, falls } = trends[operand.index()];
                let (along, against) = follows(graph, node, place);
                if along {
                    (trend.rises, trend.falls) = (trend.rises | rises, trend.falls | falls);
                }
                if against {
                    (trend.rises, trend.falls) = (trend.rises | falls, trend.falls | rises);
                }
            }
            trends[node.index()] = trend;
        }
        Some(Self { vars, trends })
    }

    pub fn trend(&self, node: Node) -> Trend {
        self.trends[node.index()]
    }

    pub fn of(&self, node: Node) -> VarSet {
        self.trend(node).rises | self.trend(node).falls
    }

    pub fn of_all(&self, nodes: impl IntoIterator<Item = Node>) -> VarSet {
        let scopes = nodes.into_iter().map(|node| self.of(node));
        scopes.fold(VarSet::default(), VarSet::bitor)
    }

    /// The place in [`Self::vars`] of a node that is a variable.
    pub fn place(&self, node: Node) -> Option<usize> {
        self.vars.binary_search(&node).ok()
    }
}

/// Whether `node` may move along with its operand at `place`, and whether against it. One of the
/// two always holds, so that the trend covers the whole scope.
pub(super) fn follows(graph: &Graph, node: Node, place: usize) -> (bool, bool) {
    let (along, against, both) = ((true, false), (false, true), (true, true));
    let by_sign = |low: i64, high: i64| match (low >= 0, high <= 0) {
        (true, _) => along,
        (_, true) => against,
        _ => both,
    };
    match (graph.op(node), place) {
        (Op::And(_) | Op::Or(_) | Op::Min(_) | Op::Max(_), _) => along,
        (Op::Le(_), 1) | (Op::Ite(_) | Op::Element(_), 1..) => along,
        (Op::Not(_) | Op::Le(_), _) => against,
        (Op::Sum { weights, .. }, _) => by_sign(weights[place], weights[place]),
        (Op::Ite([_, then, otherwise]), _) => {
            let (then, otherwise) = (graph.bounds(*then), graph.bounds(*otherwise));
            by_sign(
                then.low.saturating_sub(otherwise.high),
                then.high.saturating_sub(otherwise.low),
            )
        }
        (Op::Mul(pair), _) | (Op::Div(pair), 0) => {
            let other = graph.bounds(pair[1 - place]);
            by_sign(other.low, other.high)
        }
        _ => both,
    }
}
