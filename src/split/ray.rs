//! Evaluates a graph far out on a ray of instances, or at one instance, in checked arithmetic.
//!
//! Unlike the evaluator it takes graphs without bounds.

use itertools::Itertools;

use crate::ir::{Graph, INFINITY, Node, Op, apply};

/// `start + slope * t` for every large enough integer `t`, and ordered as it is there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trend {
    pub slope: i128,
    pub start: i128,
}

impl Trend {
    pub fn constant(start: impl Into<i128>) -> Self {
        Self {
            slope: 0,
            start: start.into(),
        }
    }

    fn plus(self, factor: i128, other: Self) -> Option<Self> {
        Some(Self {
            slope: self.slope.checked_add(factor.checked_mul(other.slope)?)?,
            start: self.start.checked_add(factor.checked_mul(other.start)?)?,
        })
    }

    /// Rounds toward zero. The quotient is a trend only if the divisor divides the slope.
    fn over(self, divisor: i128) -> Option<Self> {
        if divisor == 0 {
            return Some(Self::default());
        }
        let sign = if self < Self::default() { -1 } else { 1 };
        let (size, unit) = (Self::default().plus(sign, self)?, divisor.checked_abs()?);
        let quotient = Self {
            slope: (size.slope % unit == 0).then_some(size.slope / unit)?,
            start: size.start.div_euclid(unit),
        };
        Self::default().plus(sign * divisor.signum(), quotient)
    }
}

/// The trends of `roots` from those of the inputs and the variables. `None` if one has none, or if a
/// leaf does not stay in its domain.
pub fn along(
    graph: &Graph,
    roots: &[Node],
    inputs: &[Trend],
    vars: &[Trend],
) -> Option<Vec<Trend>> {
    let mut trends = vec![None; graph.node_count()];
    for node in graph.cone(roots.iter().copied()) {
        let leaf = |trend: Option<&Trend>| {
            trend
                .copied()
                .filter(|&trend| is_in(trend, graph.domain(node).ranges()))
        };
        trends[node.index()] = match graph.op(node) {
            Op::Input(slot) => Some(leaf(inputs.get(*slot))?),
            Op::Var(index) => Some(leaf(vars.get(*index))?),
            op => trend(op, &|node| trends[node.index()]),
        };
    }
    roots.iter().map(|root| trends[root.index()]).collect()
}

fn is_in(trend: Trend, ranges: &[(i64, i64)]) -> bool {
    ranges.iter().any(|&(low, high)| {
        (low <= -INFINITY || Trend::constant(low) <= trend)
            && (high >= INFINITY || trend <= Trend::constant(high))
    })
}

fn trend(op: &Op, of: &dyn Fn(Node) -> Option<Trend>) -> Option<Trend> {
    let (zero, truth) = (Trend::default(), |holds: bool| Trend::constant(holds));
    let fixed = |node| {
        of(node)
            .filter(|trend| trend.slope == 0)
            .map(|trend| trend.start)
    };
    let all = || {
        op.operands()
            .iter()
            .map(|&node| of(node))
            .collect::<Option<Vec<_>>>()
    };
    let any_is = |value| op.operands().iter().any(|&node| fixed(node) == Some(value));
    Some(match op {
        Op::And(_) if any_is(0) => truth(false),
        Op::Or(_) if any_is(1) => truth(true),
        Op::Ite([condition, then, otherwise]) => of(if fixed(*condition)? != 0 {
            *then
        } else {
            *otherwise
        })?,
        Op::Element(nodes) => {
            let index = of(nodes[0])?.clamp(zero, Trend::constant(nodes.len() as i64 - 2));
            of(nodes[1 + index.start as usize])?
        }
        Op::Sum {
            terms,
            weights,
            constant,
        } => (terms.iter().zip(weights))
            .try_fold(Trend::constant(*constant), |sum, (&term, &weight)| {
                sum.plus(weight.into(), of(term)?)
            })?,
        Op::Le([a, b]) => truth(of(*a)? <= of(*b)?),
        Op::Eq([a, b]) => truth(of(*a)? == of(*b)?),
        Op::Member(node, set) => truth(is_in(of(*node)?, set.ranges())),
        Op::Mul([a, b]) => match fixed(*a) {
            Some(factor) => zero.plus(factor, of(*b)?)?,
            None => zero.plus(fixed(*b)?, of(*a)?)?,
        },
        Op::Div([a, b]) => of(*a)?.over(fixed(*b)?)?,
        Op::Mod([a, b]) => of(*a)?.plus(fixed(*b)?.checked_neg()?, of(*a)?.over(fixed(*b)?)?)?,
        Op::Min(_) => all()?.into_iter().min()?,
        Op::Max(_) => all()?.into_iter().max()?,
        Op::AllDifferent(_) => truth(all()?.iter().tuple_combinations().all(|(a, b)| a != b)),
        _ => {
            let small = |node| fixed(node).and_then(|value| i64::try_from(value).ok());
            op.operands()
                .iter()
                .try_for_each(|&node| small(node).map(drop))?;
            Trend::constant(apply(op, |node| small(node).unwrap_or(0)))
        }
    })
}
