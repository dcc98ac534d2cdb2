//! The classroom's wrong answers to the margins problem.
//!
//! Invariant: no row or column ever gets more than its sum, so a board that a greedy finishes is
//! right, and its only fault is to get stuck. Cost: O(mn), and O(mn) a square for `highest_pair`.

use super::family::Greedy;
use super::partial::Partial;
use super::totals_agree;
use crate::algorithms::BitGrid;

/// Fills every square it can, in reading order.
#[inline]
pub(crate) fn row_by_row(rows: &[usize], cols: &[usize]) -> Option<BitGrid> {
    Partial::attempt(rows, cols, |partial| {
        for row in 0..rows.len() {
            for column in 0..cols.len() {
                partial.fill_if_open(row, column);
            }
        }
    })
}

/// Fills every square it can on the diagonal that rises from the south-west corner, then on the
/// one above, the one below, the second above, and so on.
#[inline]
pub(crate) fn diagonal(rows: &[usize], cols: &[usize]) -> Option<BitGrid> {
    Partial::attempt(rows, cols, |partial| {
        let (height, width) = (rows.len(), cols.len());
        for distance in 0..height.max(width) {
            let above = height.checked_sub(distance + 1);
            let below = (distance > 0).then(|| height + distance - 1);
            for sum in [above, below].into_iter().flatten() {
                for row in (sum + 1).saturating_sub(width)..height.min(sum + 1) {
                    partial.fill_if_open(row, sum - row);
                }
            }
        }
    })
}

/// Repeatedly fills the square whose row and column have the most left together; ties go in
/// reading order.
#[inline]
pub(crate) fn highest_pair(rows: &[usize], cols: &[usize]) -> Option<BitGrid> {
    Greedy::HIGHEST_PAIR.realize(rows, cols)
}

/// Says yes when the totals agree and no sum exceeds the number of nonzero lines that cross it.
pub(crate) fn invariant_only(rows: &[usize], cols: &[usize]) -> bool {
    let fit = |sums: &[usize], crossing: &[usize]| {
        let open = crossing.iter().filter(|&&sum| sum > 0).count();
        sums.iter().all(|&sum| sum <= open)
    };
    totals_agree(rows, cols) && fit(rows, cols) && fit(cols, rows)
}
