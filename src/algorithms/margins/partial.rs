//! The state that the greedies and the searches share. Invariant: no line gets more than its sum.

use super::{Counts, totals_agree};
use crate::algorithms::BitGrid;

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
