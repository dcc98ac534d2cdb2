//! Finite sets of integers, stored as ranges.

use std::fmt;

use itertools::Itertools;
use smallvec::SmallVec;

/// A bound of this magnitude stands for "no bound".
pub const INFINITY: i64 = 1 << 62;

/// Sorted, disjoint, non-adjacent inclusive ranges.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Domain(SmallVec<[(i64, i64); 1]>);

impl Domain {
    pub fn range(low: i64, high: i64) -> Self {
        if low <= high {
            Self(SmallVec::from_buf([(low, high)]))
        } else {
            Self::default()
        }
    }

    pub fn boolean() -> Self {
        Self::range(0, 1)
    }

    pub fn single(value: i64) -> Self {
        Self::range(value, value)
    }

    pub fn from_ranges(ranges: impl IntoIterator<Item = (i64, i64)>) -> Self {
        let sorted = ranges
            .into_iter()
            .filter(|(low, high)| low <= high)
            .sorted_unstable();
        let merged = sorted.coalesce(|a, b| {
            if b.0 <= a.1.saturating_add(1) {
                Ok((a.0, a.1.max(b.1)))
            } else {
                Err((a, b))
            }
        });
        Self(merged.collect())
    }

    pub fn from_values(values: impl IntoIterator<Item = i64>) -> Self {
        Self::from_ranges(values.into_iter().map(|value| (value, value)))
    }

    #[inline]
    pub fn ranges(&self) -> &[(i64, i64)] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The least and the greatest value.
    #[inline]
    pub fn hull(&self) -> Option<(i64, i64)> {
        Some((self.0.first()?.0, self.0.last()?.1))
    }

    /// Whether it reaches ±2^62, which stands for "no end".
    pub fn is_open(&self) -> bool {
        (self.hull()).is_some_and(|(low, high)| low <= -INFINITY || high >= INFINITY)
    }

    /// How many values there are, saturating.
    #[inline]
    pub fn size(&self) -> u64 {
        self.0.iter().fold(0, |size: u64, &(low, high)| {
            size.saturating_add(high.abs_diff(low)).saturating_add(1)
        })
    }

    #[inline]
    pub fn contains(&self, value: i64) -> bool {
        match self.0[..] {
            [(low, high)] => (low <= value) & (value <= high),
            _ => self.at_least(value) == Some(value),
        }
    }

    /// The least value that is `bound` or more.
    #[inline]
    pub fn at_least(&self, bound: i64) -> Option<i64> {
        let range = self
            .0
            .get(self.0.partition_point(|range| range.1 < bound))?;
        Some(range.0.max(bound))
    }

    /// The greatest value that is `bound` or less.
    #[inline]
    pub fn at_most(&self, bound: i64) -> Option<i64> {
        let index = self
            .0
            .partition_point(|range| range.0 <= bound)
            .checked_sub(1)?;
        Some(self.0[index].1.min(bound))
    }

    /// The value closest to `target`.
    pub fn nearest(&self, target: i64) -> Option<i64> {
        self.at_most(target)
            .into_iter()
            .chain(self.at_least(target))
            .min_by_key(|value| value.abs_diff(target))
    }

    /// The value at this position, from 0.
    #[inline]
    pub fn nth(&self, mut position: u64) -> Option<i64> {
        for &(low, high) in &self.0 {
            if position <= high.abs_diff(low) {
                return Some(low.wrapping_add_unsigned(position));
            }
            position -= high.abs_diff(low) + 1;
        }
        None
    }

    /// How many values are less than `value`.
    pub fn rank(&self, value: i64) -> u64 {
        let below = self.0.iter().take_while(|range| range.0 < value);
        below
            .map(|&(low, high)| high.min(value - 1).abs_diff(low) + 1)
            .sum()
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = i64> + Clone + '_ {
        self.0.iter().flat_map(|&(low, high)| low..=high)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::from_ranges(self.0.iter().chain(&other.0).copied())
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let mut common = SmallVec::new();
        let (mut i, mut j) = (0, 0);
        while let (Some(a), Some(b)) = (self.0.get(i), other.0.get(j)) {
            if a.0.max(b.0) <= a.1.min(b.1) {
                common.push((a.0.max(b.0), a.1.min(b.1)));
            }
            if a.1 < b.1 { i += 1 } else { j += 1 }
        }
        Self(common)
    }

    pub fn difference(&self, other: &Self) -> Self {
        let mut gaps = Vec::new();
        let mut start = Some(i64::MIN);
        for &(low, high) in &other.0 {
            gaps.extend(start.zip(low.checked_sub(1)));
            start = high.checked_add(1);
        }
        gaps.extend(start.map(|start| (start, i64::MAX)));
        self.intersection(&Self::from_ranges(gaps))
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.intersection(other) == *self
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("{}");
        }
        let ranges = self.0.iter().map(|(low, high)| format!("{low}..{high}"));
        write!(f, "{}", ranges.format(" union "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn set_operations_agree_with_bit_masks() {
        let of = |mask: u32| {
            Domain::from_values((0..6).filter(|bit| mask >> bit & 1 == 1).map(|bit| bit - 2))
        };
        for (a, b) in (0..64).cartesian_product(0..64) {
            assert_eq!(of(a).union(&of(b)), of(a | b));
            assert_eq!(of(a).intersection(&of(b)), of(a & b));
            assert_eq!(of(a).difference(&of(b)), of(a & !b));
        }
        for domain in (0..64).map(of) {
            for (position, value) in domain.values().enumerate() {
                assert_eq!(domain.nth(position as u64), Some(value));
                assert_eq!(domain.rank(value), position as u64);
            }
        }
    }
}
