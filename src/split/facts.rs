//! The linear rows that hold in a case, as a stack, and the range that they plainly give a form.
//!
//! A *form* is a slice with a coefficient for each column and then a constant. All columns are
//! integers, so a row is divided by its common divisor and its bound is rounded down.

use num_integer::Integer;
use rustc_hash::FxHashMap;

use super::formula::Formula;
use crate::ir::{Bounds, INFINITY};
use crate::linear::Row;

/// The least and the greatest value; `None` where there is no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: Option<i128>,
    pub high: Option<i128>,
}

impl Range {
    pub fn of(bounds: Bounds) -> Self {
        Self {
            low: (bounds.low > -INFINITY).then_some(bounds.low.into()),
            high: (bounds.high < INFINITY).then_some(bounds.high.into()),
        }
    }

    pub fn exactly(value: i64) -> Self {
        Self {
            low: Some(value.into()),
            high: Some(value.into()),
        }
    }

    pub fn meet(self, other: Self) -> Self {
        Self {
            low: self.low.max(other.low),
            high: self.high.into_iter().chain(other.high).min(),
        }
    }

    pub fn is_at_most(self, value: i128) -> bool {
        self.high.is_some_and(|high| high <= value)
    }

    pub fn is_at_least(self, value: i128) -> bool {
        self.low.is_some_and(|low| low >= value)
    }

    /// Of one number less another.
    pub fn minus(self, other: Self) -> Self {
        let minus = |a: Option<i128>, b: Option<i128>| a?.checked_sub(b?);
        Self {
            low: minus(self.low, other.high),
            high: minus(self.high, other.low),
        }
    }
}

/// Adds `factor` times `form` to `sum`. `None` on overflow; no entry is ever `i64::MIN`.
#[inline]
pub fn add_to(sum: &mut [i64], factor: i64, form: &[i64]) -> Option<()> {
    for (entry, &term) in sum.iter_mut().zip(form) {
        *entry = (entry.checked_add(term.checked_mul(factor)?)).filter(|&sum| sum != i64::MIN)?;
    }
    Some(())
}

pub struct Facts {
    columns: Vec<Range>,
    rows: Vec<Row>,
    /// For each row, the bound that its coefficients had before it.
    earlier: Vec<Option<i128>>,
    tightest: FxHashMap<Vec<i64>, i128>,
    key: Vec<i64>,
}

impl Facts {
    /// The first rows are the bounds of the columns, each lower one before its upper one.
    pub fn new(formula: &Formula) -> Self {
        let columns = (0..formula.columns.len()).map(|column| formula.column_bounds(column));
        let mut facts = Self {
            columns: columns.clone().map(Range::of).collect(),
            rows: Vec::new(),
            earlier: Vec::new(),
            tightest: FxHashMap::default(),
            key: vec![0; formula.columns.len()],
        };
        for (column, Range { low, high }) in columns.map(Range::of).enumerate() {
            for (sign, bound) in [(-1, low.map(|low| -low)), (1, high)] {
                facts.key.fill(0);
                facts.key[column] = sign;
                bound.into_iter().for_each(|bound| facts.push_key(bound));
            }
        }
        facts
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn is_never_negative(&self, column: usize) -> bool {
        self.columns[column].is_at_least(0)
    }

    fn push_key(&mut self, bound: i128) {
        let terms = self.key.iter().copied().enumerate();
        let terms = terms.filter(|term| term.1 != 0).collect();
        self.rows.push(Row { terms, bound });
        (self.earlier).push(self.tightest.insert(self.key.clone(), bound));
    }

    pub fn truncate(&mut self, rows: usize) {
        for (row, earlier) in (self.rows.drain(rows..).zip(self.earlier.drain(rows..))).rev() {
            self.key.fill(0);
            for (column, weight) in row.terms {
                self.key[column] = weight;
            }
            match (earlier, self.tightest.get_mut(&self.key)) {
                (Some(earlier), Some(bound)) => *bound = earlier,
                _ => drop(self.tightest.remove(&self.key)),
            }
        }
    }

    /// Makes the key the coefficients over their divisor, and gives the divisor and the key's range.
    fn look_up(&mut self, weights: &[i64]) -> (i128, Range) {
        let mut divisor = 0;
        for weight in weights.iter().filter(|&&weight| weight != 0) {
            divisor = weight.gcd(&divisor);
            if divisor == 1 {
                break;
            }
        }
        if divisor == 0 {
            return (1, Range::exactly(0));
        }
        let mut range = Range::exactly(0);
        for ((key, &weight), column) in self.key.iter_mut().zip(weights).zip(&self.columns) {
            let weight = if divisor == 1 {
                weight
            } else {
                weight / divisor
            };
            *key = -weight;
            let (least, most) = match weight {
                0 => continue,
                1.. => (column.low, column.high),
                _ => (column.high, column.low),
            };
            let plus =
                |sum: Option<i128>, end: Option<i128>| sum?.checked_add(end? * i128::from(weight));
            (range.low, range.high) = (plus(range.low, least), plus(range.high, most));
        }
        let low = self.tightest.get(&self.key).map(|bound| -bound);
        self.key.iter_mut().for_each(|key| *key = -*key);
        let high = self.tightest.get(&self.key).copied();
        (divisor.into(), range.meet(Range { low, high }))
    }

    /// What the bounds of the columns say of a form, and the rows with its own coefficients.
    pub fn range(&mut self, form: &[i64]) -> Range {
        let (weights, constant) = form.split_at(self.key.len());
        let (divisor, range) = self.look_up(weights);
        let scaled = |end: Option<i128>| end?.checked_mul(divisor)?.checked_add(constant[0].into());
        Range {
            low: scaled(range.low),
            high: scaled(range.high),
        }
    }

    /// Adds "the form is at most `most`", unless that is plain. False if it plainly cannot be.
    pub fn add(&mut self, form: &[i64], most: i128) -> bool {
        let (weights, constant) = form.split_at(self.key.len());
        let (divisor, range) = self.look_up(weights);
        let bound = (most - i128::from(constant[0])).div_euclid(divisor);
        if range.is_at_least(bound + 1) {
            return false;
        }
        if !range.is_at_most(bound) {
            self.push_key(bound);
        }
        true
    }
}
