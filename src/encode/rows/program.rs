//! An integer linear program in exact integers, with the usual gadgets for logic.

use std::ops::{Add, Mul, Sub};

use itertools::Itertools;

use super::need::Need;
use crate::ir::{Bounds, Domain};

/// A constant plus weighted columns. The wide type keeps products of bounds exact.
#[derive(Clone, Debug, Default)]
pub struct Linear {
    pub terms: Vec<(usize, i128)>,
    pub constant: i128,
}

impl From<i64> for Linear {
    fn from(constant: i64) -> Self {
        Self {
            terms: Vec::new(),
            constant: constant.into(),
        }
    }
}

impl<T: Into<Linear>> Add<T> for Linear {
    type Output = Self;

    fn add(mut self, other: T) -> Self {
        let other = other.into();
        self.terms.extend(other.terms);
        self.constant = self.constant.saturating_add(other.constant);
        self
    }
}

impl<T: Into<Linear>> Sub<T> for Linear {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.add(other.into().mul(-1))
    }
}

impl Mul<i64> for Linear {
    type Output = Self;

    fn mul(mut self, factor: i64) -> Self {
        self.terms
            .iter_mut()
            .for_each(|term| term.1 = term.1.saturating_mul(factor.into()));
        self.constant = self.constant.saturating_mul(factor.into());
        self
    }
}

impl std::iter::Sum for Linear {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), Add::add)
    }
}

impl Linear {
    /// One minus this: a Boolean's negation.
    pub fn negated(&self) -> Self {
        Self::from(1) - self.clone()
    }

    /// With each column once, in order.
    pub fn tidy(mut self) -> Self {
        self.terms.sort_unstable();
        let merged = self.terms.into_iter().coalesce(|a, b| {
            if a.0 == b.0 {
                Ok((a.0, a.1.saturating_add(b.1)))
            } else {
                Err((a, b))
            }
        });
        Self {
            terms: merged.filter(|term| term.1 != 0).collect(),
            constant: self.constant,
        }
    }

    pub fn value(&self, columns: &[i64]) -> i128 {
        self.terms
            .iter()
            .fold(self.constant, |sum, &(column, weight)| {
                sum.saturating_add(weight.saturating_mul(columns[column].into()))
            })
    }
}

/// A value, and the bounds of what it stands for.
pub type Bounded = (Linear, Bounds);

#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub bounds: Bounds,
    /// It can be taken whole once the others are, so that a solver need not require it.
    pub is_implied: bool,
}

/// How a row compares with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    AtMost,
    Equal,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub columns: Vec<Column>,
    pub rows: Vec<(Linear, Relation)>,
    /// In all rows.
    pub terms: usize,
}

impl Program {
    fn column(&mut self, bounds: Bounds, is_implied: bool) -> Linear {
        self.columns.push(Column { bounds, is_implied });
        Linear {
            terms: vec![(self.columns.len() - 1, 1)],
            constant: 0,
        }
    }

    pub fn integer(&mut self, bounds: Bounds) -> Linear {
        self.column(bounds, false)
    }

    pub fn implied(&mut self, bounds: Bounds) -> Linear {
        self.column(bounds, true)
    }

    pub fn flag(&mut self) -> Linear {
        self.integer(Bounds { low: 0, high: 1 })
    }

    pub fn at_most(&mut self, a: Linear, b: impl Into<Linear>) {
        self.row(a - b, Relation::AtMost);
    }

    pub fn equal(&mut self, a: Linear, b: impl Into<Linear>) {
        self.row(a - b, Relation::Equal);
    }

    /// A row without terms is kept only when it is violated.
    fn row(&mut self, row: Linear, relation: Relation) {
        let row = row.tidy();
        let holds = row.constant == 0 || (row.constant < 0 && relation == Relation::AtMost);
        if !(row.terms.is_empty() && holds) {
            self.terms += row.terms.len();
            self.rows.push((row, relation));
        }
    }

    /// Requires `a` to be at most `b`, unless the count `unless` is positive.
    pub fn at_most_unless(&mut self, a: &Bounded, b: &Bounded, unless: &Linear) {
        let most = a.1.high - b.1.low;
        if most > 0 {
            self.at_most(a.0.clone() - b.0.clone(), unless.clone() * most);
        }
    }

    /// Whether `a` is at most `b`.
    pub fn is_at_most(&mut self, a: &Bounded, b: &Bounded, need: Need) -> Linear {
        if a.1.high <= b.1.low || a.1.low > b.1.high {
            return i64::from(a.1.high <= b.1.low).into();
        }
        let holds = self.flag();
        if need.no_more {
            self.at_most_unless(a, b, &holds.negated());
        }
        if need.no_less {
            let room = holds.clone() * (b.1.high - a.1.low + 1);
            self.at_most(b.0.clone() - a.0.clone() + 1, room);
        }
        holds
    }

    /// Whether the value is in the set.
    pub fn is_within(&mut self, value: &Bounded, set: &Domain) -> Linear {
        let mut at_most = |bound: i64| {
            self.is_at_most(value, &(bound.into(), Bounds::exactly(bound)), Need::EXACT)
        };
        let ranges = set.ranges().iter();
        ranges
            .map(|&(low, high)| at_most(high) - at_most(low.saturating_sub(1)))
            .sum()
    }

    /// New flags of which exactly one holds, each with its value, and the value they choose.
    pub fn one_of(&mut self, domain: &Domain) -> (Vec<(i64, Linear)>, Linear) {
        let later = domain.values().skip(1);
        let mut flags = later.map(|value| (value, self.flag())).collect_vec();
        let others: Linear = flags.iter().map(|flag| flag.1.clone()).sum();
        let lowest = Bounds::of(domain).low;
        let steps = flags
            .iter()
            .map(|(value, flag)| flag.clone() * (value - lowest));
        let total = steps.sum::<Linear>() + lowest;
        if flags.len() < 2 {
            flags.insert(0, (lowest, others.negated()));
        } else {
            flags.insert(0, (lowest, self.flag()));
            self.equal(others + flags[0].1.clone(), 1);
        }
        (flags, total)
    }

    pub fn and(&mut self, flags: impl IntoIterator<Item = Linear>, need: Need) -> Linear {
        let (fixed, mut flags): (Vec<_>, Vec<_>) = flags
            .into_iter()
            .map(Linear::tidy)
            .partition(|flag| flag.terms.is_empty());
        if fixed.iter().any(|flag| flag.constant == 0) {
            return 0.into();
        }
        if flags.len() < 2 {
            return flags.pop().unwrap_or(1.into());
        }
        let all = self.flag();
        if need.no_less {
            self.at_most(
                all.negated(),
                flags.iter().map(Linear::negated).sum::<Linear>(),
            );
        }
        if need.no_more {
            flags
                .into_iter()
                .for_each(|flag| self.at_most(all.clone(), flag));
        }
        all
    }

    pub fn or(&mut self, flags: impl IntoIterator<Item = Linear>, need: Need) -> Linear {
        let negated = flags.into_iter().map(|flag| flag.negated());
        self.and(negated, need.flipped()).negated()
    }

    /// The largest magnitude of each column's coefficients in the rows.
    pub fn largest_coefficients(&self) -> Vec<u128> {
        let mut largest = vec![0; self.columns.len()];
        for &(column, weight) in self.rows.iter().flat_map(|row| &row.0.terms) {
            largest[column] = weight.unsigned_abs().max(largest[column]);
        }
        largest
    }

    /// Adds an integer column that is this multiple of another, unless that would overflow.
    pub fn add_multiple(&mut self, column: usize, factor: i64) {
        let bounds = self.columns[column].bounds.times(Bounds::exactly(factor));
        if bounds.is_finite() {
            let terms = vec![(column, factor.into())];
            let multiple = self.integer(bounds);
            self.equal(Linear { terms, constant: 0 }, multiple);
        }
    }
}
