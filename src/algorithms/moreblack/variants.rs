//! Plausible but wrong colorings. Each is proper, so each fails only on the count or the
//! tie-break, and each costs what the right one does.

use super::{color, runs};
use crate::algorithms::BitGrid;

/// The better of the whole board's two checkerboards; on a tie, the first square is black.
pub(crate) fn checkerboard(board: &BitGrid) -> BitGrid {
    let (height, width) = (board.height(), board.width());
    let class = |parity| {
        BitGrid::from_fn(height, width, |row, column| {
            board.get(row, column) && (row + column) % 2 == parity
        })
    };
    let first = itertools::iproduct!(0..height, 0..width)
        .find(|&(row, column)| board.get(row, column))
        .map_or(0, |(row, column)| (row + column) % 2);
    let with_first = class(first);
    if 2 * with_first.count_ones() >= board.count_ones() {
        with_first
    } else {
        class(1 - first)
    }
}

/// Each component's first square is black.
pub(crate) fn first_black(board: &BitGrid) -> BitGrid {
    runs::paint(board, |_| true)
}

/// Each component's larger class is black; on a tie, the class of its last square.
pub(crate) fn last_on_tie(board: &BitGrid) -> BitGrid {
    half_turn(&color(&half_turn(board)))
}

fn half_turn(grid: &BitGrid) -> BitGrid {
    let (height, width) = (grid.height(), grid.width());
    BitGrid::from_fn(height, width, |row, column| {
        grid.get(height - 1 - row, width - 1 - column)
    })
}
