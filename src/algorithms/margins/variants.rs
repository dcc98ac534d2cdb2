//! The classroom's wrong answers to the margins problem.
//!
//! Invariant: no row or column ever gets more than its sum, so a board that a greedy finishes is
//! right, and its only fault is to get stuck. Cost: O(mn), and O(mn) a square for `highest_pair`.

use super::family::Greedy;
use super::{Counts, totals_agree};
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

/// A board being filled, with what each row and column has left.
pub(super) struct Partial {
    pub board: BitGrid,
    pub rows_left: Counts,
    pub cols_left: Counts,
}

impl Partial {
    /// `None` if the totals differ or a sum exceeds its line.
    #[inline]
    pub fn start(rows: &[usize], cols: &[usize]) -> Option<Self> {
        let fit = |sums: &[usize], length| sums.iter().all(|&sum| sum <= length);
        (totals_agree(rows, cols) && fit(rows, cols.len()) && fit(cols, rows.len())).then(|| Self {
            board: BitGrid::new(rows.len(), cols.len()),
            rows_left: Counts::from_slice(rows),
            cols_left: Counts::from_slice(cols),
        })
    }

    /// The board, if `greedy` completes it.
    #[inline]
    pub fn attempt(
        rows: &[usize],
        cols: &[usize],
        greedy: impl FnOnce(&mut Self),
    ) -> Option<BitGrid> {
        let mut partial = Self::start(rows, cols)?;
        greedy(&mut partial);
        partial.is_complete().then_some(partial.board)
    }

    /// The totals agree, so the columns are complete when the rows are.
    pub fn is_complete(&self) -> bool {
        self.rows_left.iter().all(|&left| left == 0)
    }

    /// Fills an empty square if its row and its column both have some left.
    #[inline]
    pub fn fill_if_open(&mut self, row: usize, column: usize) {
        if self.rows_left[row] > 0 && self.cols_left[column] > 0 {
            self.board.set(row, column, true);
            self.rows_left[row] -= 1;
            self.cols_left[column] -= 1;
        }
    }

    /// Empties a filled square.
    pub fn undo(&mut self, row: usize, column: usize) {
        self.board.set(row, column, false);
        self.rows_left[row] += 1;
        self.cols_left[column] += 1;
    }
}
