//! An integer linear program in exact integers, with the usual gadgets for logic.

use std::ops::{Add, Mul, Sub};

use itertools::Itertools;

use crate::ir::Bounds;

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

#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub bounds: Bounds,
    pub integer: bool,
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
}

impl Program {
    pub fn column(&mut self, low: i64, high: i64, integer: bool) -> Linear {
        self.columns.push(Column {
            bounds: Bounds { low, high },
            integer,
        });
        Linear {
            terms: vec![(self.columns.len() - 1, 1)],
            constant: 0,
        }
    }

    pub fn integer(&mut self, bounds: Bounds) -> Linear {
        self.column(bounds.low, bounds.high, true)
    }

    pub fn flag(&mut self) -> Linear {
        self.column(0, 1, true)
    }

    pub fn at_most(&mut self, a: Linear, b: impl Into<Linear>) {
        self.row(a - b, Relation::AtMost);
    }

    pub fn equal(&mut self, a: Linear, b: impl Into<Linear>) {
        self.row(a - b, Relation::Equal);
    }

    fn row(&mut self, row: Linear, relation: Relation) {
        let row = row.tidy();
        if !(row.terms.is_empty() && relation.holds(row.constant)) {
            self.rows.push((row, relation));
        }
    }

    /// Requires `excess`, which never passes `most`, to be at most zero when `condition` holds.
    pub fn at_most_zero_if(&mut self, condition: &Linear, excess: Linear, most: i64) {
        if most > 0 {
            self.at_most(excess, condition.negated() * most);
        }
    }

    /// Requires `a` to equal `b` when `condition` holds.
    pub fn equal_if(&mut self, condition: &Linear, a: (&Linear, Bounds), b: (&Linear, Bounds)) {
        for (a, b) in [(a, b), (b, a)] {
            self.at_most_zero_if(condition, a.0.clone() - b.0.clone(), a.1.high - b.1.low);
        }
    }

    /// Whether `a` is at most `b`.
    pub fn is_at_most(&mut self, a: (&Linear, Bounds), b: (&Linear, Bounds)) -> Linear {
        if a.1.high <= b.1.low || a.1.low > b.1.high {
            return i64::from(a.1.high <= b.1.low).into();
        }
        let holds = self.flag();
        self.at_most_zero_if(&holds, a.0.clone() - b.0.clone(), a.1.high - b.1.low);
        self.at_most_zero_if(
            &holds.negated(),
            b.0.clone() - a.0.clone() + 1,
            b.1.high - a.1.low + 1,
        );
        holds
    }

    pub fn and(&mut self, flags: impl IntoIterator<Item = Linear>) -> Linear {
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
        flags
            .iter()
            .for_each(|flag| self.at_most(all.clone(), flag.clone()));
        self.at_most(
            all.negated(),
            flags.iter().map(Linear::negated).sum::<Linear>(),
        );
        all
    }

    pub fn or(&mut self, flags: impl IntoIterator<Item = Linear>) -> Linear {
        self.and(flags.into_iter().map(|flag| flag.negated()))
            .negated()
    }

    /// The largest magnitude of a coefficient or a bound.
    pub fn magnitude(&self, objective: &Linear) -> u128 {
        let rows = self.rows.iter().map(|row| &row.0).chain([objective]);
        let weights = rows
            .flat_map(|row| &row.terms)
            .map(|term| term.1.unsigned_abs());
        weights
            .chain(
                self.columns
                    .iter()
                    .map(|column| column.bounds.magnitude() as u128),
            )
            .max()
            .unwrap_or(0)
    }

    /// Whether these values meet the bounds, and every row over integer columns, exactly.
    pub fn accepts(&self, values: &[i64]) -> bool {
        let is_exact = |row: &Linear| row.terms.iter().all(|term| self.columns[term.0].integer);
        self.columns
            .iter()
            .zip(values)
            .all(|(column, &value)| column.bounds.contains(value))
            && self
                .rows
                .iter()
                .all(|(row, relation)| !is_exact(row) || relation.holds(row.value(values)))
    }
}

impl Relation {
    fn holds(self, value: i128) -> bool {
        value == 0 || (value < 0 && self == Self::AtMost)
    }
}
