//! A wide sum, minimum or maximum, taken one term at a time.
//!
//! A table keeps the result of the terms that it has absorbed. Two partial results that no
//! remaining terms can tell apart are given one spelling, which is what keeps tables small: a
//! count that must stay below 3 has four states, however many terms it has.

use crate::ir::{Bounds, INFINITY};

/// How terms are combined. On Booleans, `Min` is a conjunction and `Max` a disjunction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Sum,
    Min,
    Max,
}

impl Fold {
    #[inline]
    pub fn neutral(self) -> i64 {
        match self {
            Self::Sum => 0,
            Self::Min => INFINITY,
            Self::Max => -INFINITY,
        }
    }

    #[inline]
    pub fn apply(self, a: i64, b: i64) -> i64 {
        match self {
            Self::Sum => a + b,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
        }
    }

    pub fn bounds(self, a: Bounds, b: Bounds) -> Bounds {
        Bounds {
            low: self.apply(a.low, b.low),
            high: self.apply(a.high, b.high),
        }
    }
}

/// What is wanted of the combined terms.
#[derive(Clone, Copy, Debug)]
pub enum Ending {
    Value,
    /// Of a sum that is never negative, by a positive number.
    Remainder(i64),
    /// Whether it lies within these.
    Test(Bounds),
    /// It must lie within these.
    Required(Bounds),
}

#[derive(Clone, Debug)]
pub struct Accumulator {
    pub fold: Fold,
    /// The fixed terms, combined.
    pub start: i64,
    /// Bounds on the other terms, combined. With `start`, they stay within ±2^62.
    pub total: Bounds,
    pub ending: Ending,
}

impl Accumulator {
    /// The one spelling of a partial result, or `None` when it cannot end as required. `absorbed`
    /// bounds the terms that it is made of.
    #[inline]
    pub fn canonical(&self, partial: i64, absorbed: Bounds) -> Option<i64> {
        let (range, is_required) = match self.ending {
            Ending::Value => return Some(partial),
            Ending::Remainder(modulus) => return Some(partial.rem_euclid(modulus)),
            Ending::Test(range) => (range, false),
            Ending::Required(range) => (range, true),
        };
        if self.fold != Fold::Sum {
            let (is_below, is_above) = (partial < range.low, partial > range.high);
            let is_lost = if self.fold == Fold::Max {
                is_above
            } else {
                is_below
            };
            // Only the side of the range matters, and this map commutes with both folds.
            let side = match (is_below, is_above) {
                (true, _) => range.low - 1,
                (_, true) => range.high + 1,
                _ => range.low,
            };
            return (!(is_required && is_lost)).then_some(side);
        }
        let rest_low = self.start + (self.total.low - absorbed.low);
        let rest_high = self.start + (self.total.high - absorbed.high);
        let possible = range.low - rest_high..=range.high - rest_low;
        if is_required && !possible.contains(&partial) {
            return None;
        }
        // Past these, every choice of the remaining terms gives the same verdict.
        let floor = match self.is_met_below(range) {
            true => range.high - rest_high,
            false => possible.start() - 1,
        };
        let ceiling = match self.is_met_above(range) {
            true => range.low - rest_low,
            false => possible.end() + 1,
        };
        // Staying within `absorbed` keeps the bounds true that other tables have relied on.
        Some(
            partial
                .max(floor.min(absorbed.high))
                .min(ceiling.max(absorbed.low)),
        )
    }

    fn is_met_below(&self, range: Bounds) -> bool {
        range.low <= self.start + self.total.low
    }

    fn is_met_above(&self, range: Bounds) -> bool {
        range.high >= self.start + self.total.high
    }

    /// 1 if a smaller partial result is never worse, as under a capacity; -1 if a larger one.
    pub fn preference(&self) -> Option<i64> {
        match (self.fold, self.ending) {
            (Fold::Sum, Ending::Required(range)) if self.is_met_below(range) => Some(1),
            (Fold::Sum, Ending::Required(range)) if self.is_met_above(range) => Some(-1),
            _ => None,
        }
    }

    /// The result once all terms are absorbed, or `None` when it is not as required.
    #[inline]
    pub fn finish(&self, partial: i64) -> Option<i64> {
        let value = self.fold.apply(self.start, partial);
        match self.ending {
            Ending::Value => Some(value),
            Ending::Remainder(modulus) => Some(value.rem_euclid(modulus)),
            Ending::Test(range) => Some(range.contains(value).into()),
            Ending::Required(range) => range.contains(value).then_some(1),
        }
    }

    /// At most how many spellings a partial result within `absorbed` has.
    pub fn states(&self, absorbed: Bounds) -> u64 {
        let span = absorbed.high.abs_diff(absorbed.low).saturating_add(1);
        span.min(match (self.fold, self.ending) {
            (_, Ending::Value) => u64::MAX,
            (_, Ending::Remainder(modulus)) => modulus.unsigned_abs(),
            (Fold::Sum, Ending::Test(range) | Ending::Required(range)) => {
                let from_below = range.high.abs_diff(self.start + self.total.low);
                let from_above = range.low.abs_diff(self.start + self.total.high);
                from_below.min(from_above).saturating_add(2)
            }
            _ => 2,
        })
    }
}
