//! Is there a path through the black cells of a 2×n grid that visits each exactly once?
//!
//! Invariant: a column with a single black cell can be crossed only once, so between two such
//! columns the path must zigzag through every full column, and it arrives on the other color of
//! the checkerboard. Hence a grid is a snake exactly when its black columns are consecutive and
//! its single cells alternate in color. Cost: O(n / 64) to decide, O(n) to list the path.

pub(crate) mod evidence;
pub(crate) mod variants;

#[cfg(test)]
mod tests;

use super::grid::{BitGrid, EVEN_COLUMNS};

/// Whether a path through side-adjacent true cells visits each exactly once.
/// A grid with no true cell is not a snake.
///
/// # Panics
/// If the grid does not have two rows.
pub fn is_snake(black: &BitGrid) -> bool {
    assert_eq!(black.height(), 2, "a snake's grid has two rows");
    let (mut stretches, mut previous_used) = (0, 0);
    let (mut odd_so_far, mut in_phase, mut out_of_phase) = (0_u64, 0, 0);
    for (&top, &bottom) in black.row(0).iter().zip(black.row(1)) {
        let used = top | bottom;
        stretches += (used & !((used << 1) | previous_used)).count_ones();
        if stretches > 1 {
            return false;
        }
        previous_used = used >> 63;

        // Colors alternate when each single cell's color follows the parity of its rank.
        let single = top ^ bottom;
        let odd_rank = prefix_parity(single) ^ odd_so_far;
        odd_so_far = (odd_rank >> 63).wrapping_neg();
        let phase = bottom ^ EVEN_COLUMNS ^ odd_rank;
        in_phase |= single & phase;
        out_of_phase |= single & !phase;
    }
    stretches == 1 && (in_phase == 0 || out_of_phase == 0)
}

/// The cells of a snake as (row, column) from left to right, or `None` if [`is_snake`] says no.
///
/// ```
/// use gainsay::algorithms::{BitGrid, snake};
///
/// let black = BitGrid::from_bytes(2, 2, &[1, 1, 1, 0]);
/// assert_eq!(snake::path(&black), Some(vec![(1, 0), (0, 0), (0, 1)]));
/// ```
///
/// # Panics
/// If the grid does not have two rows.
pub fn path(black: &BitGrid) -> Option<Vec<(usize, usize)>> {
    if !is_snake(black) {
        return None;
    }
    let start = columns(black).position(|column| column != Column::Empty)?;
    // Each full column before the first single cell changes the row.
    let row = match columns(black)
        .enumerate()
        .skip(start)
        .find(|&(_, column)| column != Column::Full)
    {
        Some((index, Column::Single { row })) => (row + index - start) % 2,
        _ => 0,
    };
    Some(walk(black, row, start))
}

/// Bit k of the result is the parity of bits 0 to k.
fn prefix_parity(mut word: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        word ^= word << shift;
    }
    word
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Column {
    Empty,
    Single { row: usize },
    Full,
}

fn columns(black: &BitGrid) -> impl Iterator<Item = Column> {
    (0..black.width()).map(
        |column| match (black.get(0, column), black.get(1, column)) {
            (false, false) => Column::Empty,
            (true, false) => Column::Single { row: 0 },
            (false, true) => Column::Single { row: 1 },
            (true, true) => Column::Full,
        },
    )
}

/// Steps vertically where it can, else right, until it is stuck.
fn walk(black: &BitGrid, mut row: usize, start: usize) -> Vec<(usize, usize)> {
    let mut cells = Vec::with_capacity(black.count_ones());
    for column in start..black.width() {
        if !black.get(row, column) {
            break;
        }
        cells.push((row, column));
        if black.get(1 - row, column) {
            row = 1 - row;
            cells.push((row, column));
        }
    }
    cells
}
