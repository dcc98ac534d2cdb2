//! Estimates and their intervals: Wilson's score interval (1927) for a share of instances, and the
//! normal one for a mean ratio.

use serde::Serialize;

use crate::pipeline::Spread;

/// With fewer answers that are not best, the normal approximation is not to be trusted.
const MIN_BEATEN: u64 = 10;
/// The normal quantile for 95% confidence.
const Z: f64 = 1.959_963_984_540_054;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rate {
    pub value: f64,
    /// At 95%. An exact rate needs none, and draws that are not independent allow none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<(f64, f64)>,
}

impl Rate {
    /// `None` when there is nothing to take a share of.
    pub fn of(count: u64, total: u64, independent_draws: bool) -> Option<Self> {
        (total > 0).then(|| Self {
            value: count as f64 / total as f64,
            interval: independent_draws.then(|| wilson(count, total)),
        })
    }
}

/// At 95%, for the mean of `count` ratios from independent draws.
pub fn mean_interval(mean: f64, count: u64, spread: Spread) -> Option<(f64, f64)> {
    let squares = spread
        .squared_excess(count)
        .filter(|_| spread.beaten >= MIN_BEATEN)?;
    let count = count as f64;
    let variance = (squares - count * (mean - 1.0).powi(2)).max(0.0) / (count - 1.0);
    let reach = Z * (variance / count).sqrt();
    Some(((mean - reach).max(1.0), mean + reach))
}

fn wilson(count: u64, total: u64) -> (f64, f64) {
    let lower = |count: u64| {
        let (count, total) = (count as f64, total as f64);
        let spread = Z * (count * (total - count) / total + Z * Z / 4.0).sqrt();
        ((count + Z * Z / 2.0 - spread) / (total + Z * Z)).max(0.0)
    };
    (lower(count), 1.0 - lower(total.saturating_sub(count)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_of_the_interval_are_where_the_score_test_just_rejects() {
        for (count, total) in [(81, 263), (1, 29), (9_999, 10_000)] {
            let (low, high) = wilson(count, total);
            let score = |share: f64| {
                let expected = share * total as f64;
                (count as f64 - expected) / (expected * (1.0 - share)).sqrt()
            };
            assert!((score(low) - Z).abs() < 1e-6 && (score(high) + Z).abs() < 1e-6);
        }
    }

    #[test]
    fn no_failure_in_a_sample_still_leaves_room_for_some() {
        let (low, high) = wilson(0, 20);
        assert!(low < 1e-12 && (high - 0.1611).abs() < 1e-4);
        assert_eq!(Rate::of(0, 0, true), None);
    }
}
