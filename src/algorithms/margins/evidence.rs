//! A board, or the count that rules one out.
//!
//! Invariant (Gale and Ryser): when the totals agree and there is no board, then for some k the
//! k largest rows need more squares than the columns can give to k rows.
//! Cost: O(m + n) for an obstruction, O(mn) for a board.

use serde::{Deserialize, Serialize};

use super::{largest_first, least_commitment, overfull_rows, totals_agree};
use crate::algorithms::BitGrid;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum Evidence {
    /// The rows of a board, in `X` and `.`.
    Board(Vec<String>),
    UnequalTotals,
    /// Rows, from 0, that together need more than the columns can give them.
    Cut {
        rows: Vec<usize>,
    },
}

impl Evidence {
    /// A board as the evidence that there is one.
    pub(crate) fn board(board: &BitGrid) -> Self {
        let line = |row| {
            let cell = |column| if board.get(row, column) { 'X' } else { '.' };
            (0..board.width()).map(cell).collect()
        };
        Self::Board((0..board.height()).map(line).collect())
    }
}

pub(crate) fn produce(rows: &[usize], cols: &[usize]) -> Evidence {
    if !totals_agree(rows, cols) {
        return Evidence::UnequalTotals;
    }
    let Some(count) = overfull_rows(rows, cols) else {
        return Evidence::board(&least_commitment(rows, cols));
    };
    let mut cut = largest_first(rows, cols.len() + 1)[..count].to_vec();
    cut.sort_unstable();
    Evidence::Cut { rows: cut }
}
