//! Inequalities with integer coefficients, over bounded integer columns.

use num_integer::Integer;

use crate::ir::Bounds;

/// The weighted sum of some columns is at most `bound`. No column occurs twice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    pub terms: Vec<(usize, i64)>,
    pub bound: i128,
}

impl Row {
    /// Coefficients stay below this, and bounds below its square, so that negating either is safe.
    pub const LIMIT: i64 = i64::MAX;

    pub fn at_most(column: usize, value: i64) -> Self {
        Self {
            terms: vec![(column, 1)],
            bound: value.into(),
        }
    }

    pub fn at_least(column: usize, value: i64) -> Self {
        Self {
            terms: vec![(column, -1)],
            bound: -i128::from(value),
        }
    }

    /// `None` when a number is past [`Self::LIMIT`]. Zero terms are left out.
    pub fn new(terms: impl IntoIterator<Item = (usize, i128)>, bound: i128) -> Option<Self> {
        let limit = Self::LIMIT as u128;
        let narrow = |(column, weight): (usize, i128)| {
            (weight.unsigned_abs() <= limit).then_some((column, weight as i64))
        };
        let terms = terms.into_iter().filter(|term| term.1 != 0).map(narrow);
        Some(Self {
            terms: terms.collect::<Option<_>>()?,
            bound: (bound.unsigned_abs() <= limit * limit).then_some(bound)?,
        })
    }

    /// The row that integers meet exactly when they break this one.
    pub fn negated(&self) -> Self {
        Self {
            terms: self.terms.iter().map(|term| (term.0, -term.1)).collect(),
            bound: -self.bound - 1,
        }
    }

    /// Whether the two rows together are an equation.
    pub fn is_opposite(&self, other: &Self) -> bool {
        let negated = self.terms.iter().map(|term| (term.0, -term.1));
        other.bound == -self.bound && negated.eq(other.terms.iter().copied())
    }

    /// The greatest common divisor of the coefficients, or 1 if there are none.
    pub fn divisor(&self) -> i64 {
        let weights = self.terms.iter().map(|term| term.1);
        weights.fold(0, |all, weight| weight.gcd(&all)).max(1)
    }

    /// The row with the same integer solutions whose coefficients have no common divisor.
    pub fn reduced(mut self) -> Self {
        let divisor = self.divisor();
        self.terms.iter_mut().for_each(|term| term.1 /= divisor);
        self.bound = self.bound.div_euclid(divisor.into());
        self
    }

    /// By how much the sum passes the bound at this point; `None` on overflow.
    pub fn excess(&self, point: &[i64]) -> Option<i128> {
        self.excess_with(|column, _| point[column])
    }

    /// The least excess within these bounds; `None` on overflow.
    pub fn least_excess(&self, bounds: &[Bounds]) -> Option<i128> {
        self.excess_with(|column, weight| match weight > 0 {
            true => bounds[column].low,
            false => bounds[column].high,
        })
    }

    /// The greatest excess within these bounds; `None` on overflow.
    pub fn most_excess(&self, bounds: &[Bounds]) -> Option<i128> {
        self.excess_with(|column, weight| match weight > 0 {
            true => bounds[column].high,
            false => bounds[column].low,
        })
    }

    fn excess_with(&self, value: impl Fn(usize, i64) -> i64) -> Option<i128> {
        let mut terms = self.terms.iter();
        terms.try_fold(-self.bound, |sum, &(column, weight)| {
            sum.checked_add(i128::from(weight) * i128::from(value(column, weight)))
        })
    }

    pub fn holds_at(&self, point: &[i64]) -> bool {
        self.excess(point).is_some_and(|excess| excess <= 0)
    }
}

/// An integer program. Its solutions are ranked by the key, lexicographically, least first.
#[derive(Clone, Debug, Default)]
pub struct System {
    pub columns: Vec<Bounds>,
    /// An equation is two rows in succession.
    pub rows: Vec<Row>,
    /// The value of an element is its row's excess.
    pub key: Vec<Row>,
}

impl System {
    /// The key of a point, if it is a solution.
    pub fn rank(&self, point: &[i64]) -> Option<Vec<i128>> {
        let mut values = self.columns.iter().zip(point);
        let is_solution = point.len() == self.columns.len()
            && values.all(|(bounds, &value)| bounds.contains(value))
            && self.rows.iter().all(|row| row.holds_at(point));
        is_solution.then_some(())?;
        self.key.iter().map(|row| row.excess(point)).collect()
    }

    /// "The key's element at this position is at most `value`."
    pub fn key_at_most(&self, position: usize, value: i128) -> Option<Row> {
        let element = self.key.get(position)?;
        let terms = element.terms.iter().map(|term| (term.0, term.1.into()));
        Some(Row::new(terms, element.bound.checked_add(value)?)?.reduced())
    }
}
