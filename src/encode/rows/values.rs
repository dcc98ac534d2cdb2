//! The linear value of each node so far, and tests on them. A variable with few values also gets a
//! flag per value, which makes tests on it exact sums instead of big-M rows.

use std::rc::Rc;

use itertools::{EitherOrBoth, Itertools};
use rustc_hash::FxHashMap;

use super::need::Need;
use super::program::{Bounded, Linear, Program};
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::{Bounds, Domain, Graph, Node, Op};
use crate::order::Ordered;

/// The most values for which a variable gets flags when a test merely prefers them.
pub const FEW_VALUES: u64 = 64;
const MAX_TERMS: usize = 10_000_000;

/// Each value that a node can take, in order, with the Boolean that says it does.
pub type Flags = Rc<[(i64, Linear)]>;

pub struct Values<'a> {
    pub program: Program,
    pub graph: &'a Graph,
    values: Vec<Linear>,
    flags: FxHashMap<Node, Flags>,
    terms: usize,
    budget: Budget,
    checks: usize,
}

impl<'a> Values<'a> {
    pub fn new(graph: &'a Graph, budget: Budget) -> Self {
        Self {
            program: Program::default(),
            graph,
            values: vec![Linear::default(); graph.node_count()],
            flags: FxHashMap::default(),
            terms: 0,
            budget,
            checks: 0,
        }
    }

    /// Fails when the budget is spent or the rows are too many. Every loop that adds rows calls it.
    pub fn check(&mut self) -> Result<()> {
        if self.terms + self.program.terms > MAX_TERMS {
            return Err(Error::undecided(format!(
                "the linear rows would have more than {MAX_TERMS} terms"
            )));
        }
        self.checks += 1;
        match self.checks % 32 {
            1 => self.budget.check(),
            _ => Ok(()),
        }
    }

    pub fn set(&mut self, node: Node, value: Linear) {
        let value = value.tidy();
        self.terms += value.terms.len();
        self.values[node.index()] = value;
    }

    pub fn of(&self, node: Node) -> Linear {
        self.values[node.index()].clone()
    }

    pub fn bounded(&self, node: Node) -> Bounded {
        (self.of(node), self.graph.bounds(node))
    }

    pub fn variable(&mut self, node: Node) -> Linear {
        let (domain, bounds) = (self.graph.domain(node), self.graph.bounds(node));
        let has_holes = domain.ranges().len() > 1;
        if domain.size() <= 2
            || (has_holes && domain.size() <= 4 * domain.ranges().len() as u64 + FEW_VALUES)
        {
            let (flags, value) = self.program.one_of(&domain);
            self.flags.insert(node, flags.into());
            return value;
        }
        let value = (self.program.integer(bounds), bounds);
        let inside = self.program.is_within(&value, &domain);
        self.program.equal(inside, 1);
        value.0
    }

    /// The flags of a constant, of a variable with at most `limit` values, or of a multiple of one.
    pub fn flags(&mut self, node: Node, limit: u64) -> Option<Flags> {
        if let Some(flags) = self.flags.get(&node) {
            return Some(flags.clone());
        }
        let flags: Flags = match self.graph.op(node) {
            Op::Const(constant) => [(*constant, 1.into())].into(),
            _ if self.graph.is_boolean(node) => {
                [(0, self.of(node).negated()), (1, self.of(node))].into()
            }
            Op::Sum {
                terms,
                weights,
                constant,
            } if terms.len() == 1 => {
                let inner = self.flags(terms[0], limit)?;
                let moved =
                    |(value, flag): &(i64, Linear)| (value * weights[0] + constant, flag.clone());
                sorted(inner.iter().map(moved))
            }
            Op::Var(_) if self.graph.domain(node).size() <= limit => self.spelled(node),
            _ => return None,
        };
        self.terms += flags.len();
        self.flags.insert(node, flags.clone());
        Some(flags)
    }

    fn spelled(&mut self, node: Node) -> Flags {
        let (flags, total) = self.program.one_of(&self.graph.domain(node));
        self.program.equal(total, self.of(node));
        flags.into()
    }

    /// The flags of any node with at most `limit` values, whose own value is exact.
    fn index_flags(&mut self, node: Node, limit: u64) -> Option<Flags> {
        if let Some(flags) = self.flags(node, limit) {
            return Some(flags);
        }
        (self.graph.domain(node).size() <= limit).then_some(())?;
        let flags = self
            .paired(node, limit)
            .unwrap_or_else(|| self.spelled(node));
        self.flags.insert(node, flags.clone());
        Some(flags)
    }

    /// For an index into a matrix: a flag for each pair of values, which add up to those of each.
    fn paired(&mut self, node: Node, limit: u64) -> Option<Flags> {
        let (mut inner, mut shift) = (node, 0);
        let (terms, weights) = loop {
            let Op::Sum {
                terms,
                weights,
                constant,
            } = self.graph.op(inner)
            else {
                return None;
            };
            shift += i128::from(*constant);
            match (&terms[..], &weights[..]) {
                (&[only], [1]) => inner = only,
                (&[a, b], &[v, w]) => break ([a, b], [v, w].map(i128::from)),
                _ => return None,
            }
        };
        let sizes = terms.map(|term| self.graph.domain(term).size());
        (sizes[0].saturating_mul(sizes[1]) <= limit).then_some(())?;
        let sides = [self.flags(terms[0], limit)?, self.flags(terms[1], limit)?];
        let mut totals = sides
            .clone()
            .map(|side| vec![Linear::default(); side.len()]);
        let mut pairs = Vec::new();
        for (a, b) in (0..sides[0].len()).cartesian_product(0..sides[1].len()) {
            let both = self.program.implied(Bounds { low: 0, high: 1 });
            totals[0][a].terms.extend(&both.terms);
            totals[1][b].terms.extend(&both.terms);
            let value =
                weights[0] * i128::from(sides[0][a].0) + weights[1] * i128::from(sides[1][b].0);
            pairs.push(((value + shift) as i64, both));
        }
        let own = sides.iter().flat_map(|side| side.iter());
        for (total, (_, flag)) in totals.into_iter().flatten().zip(own) {
            self.program.equal(total, flag.clone());
        }
        Some(sorted(pairs.into_iter()))
    }

    /// For each of `count` items, whether the index, clamped, picks it.
    pub fn selectors(&mut self, index: Node, count: usize) -> Result<Vec<Linear>> {
        let last = count as i64 - 1;
        let flags = self.index_flags(index, 2 * last as u64 + FEW_VALUES);
        let selector = |position| {
            let picked = Domain::range(
                if position == 0 { i64::MIN } else { position },
                if position == last { i64::MAX } else { position },
            );
            self.check()?;
            Ok(match &flags {
                Some(flags) => any_of(flags, &picked),
                None => self.program.is_within(&self.bounded(index), &picked),
            })
        };
        (0..=last).map(selector).collect()
    }

    /// Whether `node` is in `set`.
    pub fn member(&mut self, node: Node, set: &Domain) -> Linear {
        match self.flags(node, FEW_VALUES) {
            Some(flags) => any_of(&flags, set),
            None => self.program.is_within(&self.bounded(node), set),
        }
    }

    pub fn is_at_most(&mut self, a: Node, b: Node, need: Need) -> Linear {
        let test = match (self.graph.as_constant(a), self.graph.as_constant(b)) {
            (Some(low), _) => Some((b, Domain::range(low, i64::MAX))),
            (_, Some(high)) => Some((a, Domain::range(i64::MIN, high))),
            _ => None,
        };
        match test.and_then(|(subject, set)| Some(any_of(&self.flags(subject, FEW_VALUES)?, &set)))
        {
            Some(holds) => holds,
            None => self
                .program
                .is_at_most(&self.bounded(a), &self.bounded(b), need),
        }
    }

    pub fn is_equal(&mut self, a: Node, b: Node, need: Need) -> Linear {
        let is_constant = [a, b].map(|node| self.graph.as_constant(node).is_some());
        let is_narrow = |node: &Node| self.graph.domain(*node).size() <= FEW_VALUES / 2;
        if is_constant.contains(&true) {
            let (subject, other) = if is_constant[0] { (b, a) } else { (a, b) };
            if let Some(flags) = self.flags(subject, FEW_VALUES) {
                return any_of(&flags, &self.graph.domain(other));
            }
        } else if [a, b].iter().all(is_narrow)
            && let Some((a, b)) = self.flags(a, FEW_VALUES).zip(self.flags(b, FEW_VALUES))
        {
            return self.flags_agree(&a, &b, need);
        }
        if !need.no_less {
            let (holds, a, b) = (self.program.flag(), self.bounded(a), self.bounded(b));
            self.program.at_most_unless(&a, &b, &holds.negated());
            self.program.at_most_unless(&b, &a, &holds.negated());
            return holds;
        }
        let sides = [self.is_at_most(a, b, need), self.is_at_most(b, a, need)];
        self.program.at_most(sides[0].negated(), sides[1].clone());
        sides.into_iter().sum::<Linear>() - 1
    }

    fn flags_agree(&mut self, a: &Flags, b: &Flags, need: Need) -> Linear {
        let holds = self.program.flag();
        for pair in a.iter().merge_join_by(b.iter(), |a, b| a.0.cmp(&b.0)) {
            let is_shared = matches!(pair, EitherOrBoth::Both(..));
            let (a, b) = pair.map_any(|a| a.1.clone(), |b| b.1.clone()).or_default();
            if need.no_less && is_shared {
                self.program
                    .at_most(a.clone() + b.clone() - 1, holds.clone());
            }
            if need.no_more {
                self.program.at_most(a - b, holds.negated());
            }
        }
        holds
    }
}

fn sorted(flags: impl Iterator<Item = (i64, Linear)>) -> Flags {
    let mut merged: Vec<(i64, Linear)> = Vec::new();
    for (value, flag) in flags.ordered_by_key(|flag| flag.0) {
        match merged.last_mut().filter(|last| last.0 == value) {
            Some(last) => last.1 = std::mem::take(&mut last.1) + flag,
            None => merged.push((value, flag)),
        }
    }
    merged.into()
}

fn any_of(flags: &Flags, set: &Domain) -> Linear {
    let within = |&(low, high): &(i64, i64)| {
        let rest = &flags[flags.partition_point(|flag| flag.0 < low)..];
        rest.iter().take_while(move |flag| flag.0 <= high)
    };
    set.ranges()
        .iter()
        .flat_map(within)
        .map(|flag| flag.1.clone())
        .sum()
}
