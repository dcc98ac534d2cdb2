//! Interval arithmetic: what an operation can give, knowing only its operands' bounds.
//!
//! Bounds may be loose but are never wrong, and they are exact when every operand is fixed.

use itertools::Itertools;

use super::domain::Domain;
pub use super::domain::INFINITY;
use super::op::{Node, Op, apply};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub low: i64,
    pub high: i64,
}

impl Bounds {
    const UNKNOWN_TRUTH: Self = Self { low: 0, high: 1 };

    #[inline]
    pub(super) fn new(low: i128, high: i128) -> Self {
        let limit = i128::from(INFINITY);
        Self {
            low: low.clamp(-limit, limit - 1) as i64,
            high: high.clamp(1 - limit, limit) as i64,
        }
    }

    #[inline]
    pub fn exactly(value: i64) -> Self {
        Self {
            low: value,
            high: value,
        }
    }

    pub fn of(domain: &Domain) -> Self {
        let (low, high) = domain.hull().expect("a leaf has a value");
        Self::new(low.into(), high.into())
    }

    #[inline]
    pub fn is_finite(self) -> bool {
        -INFINITY < self.low && self.high < INFINITY
    }

    #[inline]
    pub fn fixed(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    #[inline]
    pub fn contains(self, value: i64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn magnitude(self) -> i64 {
        self.low.abs().max(self.high.abs())
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    fn truth(surely: bool, possibly: bool) -> Self {
        Self {
            low: surely.into(),
            high: possibly.into(),
        }
    }

    #[inline]
    pub fn times(self, other: Self) -> Self {
        let corners = [self.low, self.high]
            .map(|a| [other.low, other.high].map(|b| i128::from(a) * i128::from(b)));
        let (low, high) = corners
            .as_flattened()
            .iter()
            .fold((i128::MAX, i128::MIN), |(low, high), &corner| {
                (low.min(corner), high.max(corner))
            });
        Self::new(low, high)
    }
}

/// Bounds on `op`, which is not a leaf. They are exact when every operand is fixed.
pub(super) fn of_op(op: &Op, of: impl Fn(Node) -> Bounds) -> Bounds {
    let all = || op.operands().iter().map(|&node| of(node));
    let may_overflow = matches!(op, Op::Sum { .. } | Op::Mul(_));
    if !may_overflow && all().all(|bounds| bounds.fixed().is_some()) {
        return Bounds::exactly(apply(op, |node| of(node).low));
    }
    let least = |side: fn(Bounds) -> i64| all().map(side).min().unwrap_or(0);
    let greatest = |side: fn(Bounds) -> i64| all().map(side).max().unwrap_or(0);
    match op {
        Op::Const(_) | Op::Input(_) | Op::Var(_) => {
            unreachable!("a leaf has no operands to wait for")
        }
        Op::Not(_) | Op::Xor(_) => Bounds::UNKNOWN_TRUTH,
        Op::And(_) | Op::Min(_) => Bounds {
            low: least(|b| b.low),
            high: least(|b| b.high),
        },
        Op::Or(_) | Op::Max(_) => Bounds {
            low: greatest(|b| b.low),
            high: greatest(|b| b.high),
        },
        Op::Ite([condition, then, otherwise]) => match of(*condition).fixed() {
            Some(0) => of(*otherwise),
            Some(_) => of(*then),
            None => of(*then).join(of(*otherwise)),
        },
        Op::Sum {
            weights, constant, ..
        } => sum(
            all()
                .zip(weights)
                .map(|(term, &weight)| term.times(Bounds::exactly(weight))),
            *constant,
        ),
        Op::Le([a, b]) => Bounds::truth(of(*a).high <= of(*b).low, of(*a).low <= of(*b).high),
        Op::Eq([a, b]) => Bounds::truth(
            false,
            of(*a).low <= of(*b).high && of(*b).low <= of(*a).high,
        ),
        Op::Member(node, set) => {
            let Bounds { low, high } = of(*node);
            let inside = set
                .ranges()
                .iter()
                .any(|range| range.0 <= low && high <= range.1);
            Bounds::truth(
                inside && of(*node).is_finite(),
                set.at_least(low).is_some_and(|value| value <= high),
            )
        }
        Op::Mul([a, b]) => of(*a).times(of(*b)),
        Op::Div([a, b]) => quotient(of(*a), of(*b)),
        Op::Mod([a, b]) => {
            let (a, b) = (of(*a), of(*b));
            let limit = if (b.low > 0 || b.high < 0) && b.is_finite() {
                b.magnitude() - 1
            } else {
                INFINITY
            };
            Bounds {
                low: a.low.clamp(-limit, 0),
                high: a.high.clamp(0, limit),
            }
        }
        Op::Element(nodes) => {
            let position = |index: i64| 1 + index.clamp(0, nodes.len() as i64 - 2) as usize;
            let reachable = &nodes[position(of(nodes[0]).low)..=position(of(nodes[0]).high)];
            reachable
                .iter()
                .map(|&item| of(item))
                .fold(of(reachable[0]), Bounds::join)
        }
        Op::AllDifferent(_) => Bounds::truth(false, all().filter_map(Bounds::fixed).all_unique()),
        Op::Subcircuit(_) => Bounds::truth(false, may_be_subcircuit(&all().collect_vec())),
    }
}

fn sum(terms: impl Iterator<Item = Bounds>, constant: i64) -> Bounds {
    // Far enough out that no finite terms bring an infinite one back.
    let widen = |bound: i64, side: i64| {
        if bound == side * INFINITY {
            i128::from(side) << 96
        } else {
            bound.into()
        }
    };
    let start = (i128::from(constant), i128::from(constant));
    let (low, high) = terms.fold(start, |(low, high), term| {
        (low + widen(term.low, -1), high + widen(term.high, 1))
    });
    Bounds::new(low, high)
}

fn quotient(a: Bounds, b: Bounds) -> Bounds {
    if !a.is_finite() {
        return Bounds {
            low: -INFINITY,
            high: INFINITY,
        };
    }
    let divisors = [b.low, -1, 0, 1, b.high]
        .into_iter()
        .filter(|divisor| (b.low..=b.high).contains(divisor));
    let corners = divisors.cartesian_product([a.low, a.high]);
    let quotients = corners
        .map(|(divisor, dividend)| Bounds::exactly(dividend.checked_div(divisor).unwrap_or(0)));
    quotients
        .reduce(Bounds::join)
        .expect("bounds are not empty")
}

/// False when the fixed successors collide, or close a cycle that leaves out a visited node.
fn may_be_subcircuit(successors: &[Bounds]) -> bool {
    let count = successors.len();
    let fixed = || successors.iter().filter_map(|bounds| bounds.fixed());
    if !fixed().all(|next| (0..count as i64).contains(&next)) || !fixed().all_unique() {
        return false;
    }
    let is_visited =
        |node: &usize| !(successors[*node].low..=successors[*node].high).contains(&(*node as i64));
    let visited = (0..count).filter(is_visited).count();
    let mut seen = vec![false; count];
    (0..count).filter(is_visited).all(|start| {
        let (mut node, mut length) = (start, 0);
        while let (false, Some(next)) = (seen[node], successors[node].fixed()) {
            seen[node] = true;
            (node, length) = (next as usize, length + 1);
        }
        node != start || length == 0 || length == visited
    })
}
