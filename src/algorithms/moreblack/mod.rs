//! MoreBlack: color a board's squares so that neighbors differ, with as many black as possible.
//!
//! Invariant: a connected component has exactly two colorings, its part of the checkerboard and
//! the inverse, and components do not constrain each other. So each makes its larger class black.
//! Cost: one pass over the words and a union-find over the horizontal runs of squares.

pub(crate) mod evidence;
mod runs;
pub(crate) mod variants;

#[cfg(test)]
mod tests;

use super::BitGrid;

/// The black squares of the best coloring of `board`, whose true cells are its squares.
///
/// Squares that share a side differ, and as many as possible are black. Of those colorings this
/// is the lexicographically first in reading order, with black before white.
///
/// ```
/// use gainsay::algorithms::{BitGrid, moreblack};
///
/// let board = BitGrid::from_bytes(2, 2, &[1, 1, 1, 0]);
/// assert_eq!(moreblack::color(&board).to_bytes(), [0, 1, 1, 0]);
/// ```
///
/// # Panics
/// If the board has 2³¹ cells or more.
pub fn color(board: &BitGrid) -> BitGrid {
    runs::paint(board, |lead_of_first_class| lead_of_first_class >= 0)
}
