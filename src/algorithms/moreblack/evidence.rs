//! A board's components, in an order that shows each to be connected.
//!
//! Invariant: breadth-first search lists a square only after one of its neighbors.
//! Cost: linear in the cells.

use serde::{Deserialize, Serialize};

use crate::algorithms::BitGrid;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Evidence {
    /// Squares as `row * width + column`, from 0. In a component, each square but the first
    /// shares a side with one listed before it.
    pub components: Vec<Vec<usize>>,
}

pub(crate) fn produce(board: &BitGrid) -> Evidence {
    let width = board.width();
    let mut unlisted = board.to_bytes();
    let mut take = |cell: usize| unlisted.get_mut(cell).map(std::mem::take) == Some(1);
    let mut components = Vec::new();
    for first in 0..board.height() * width {
        if !take(first) {
            continue;
        }
        let mut squares = vec![first];
        let mut expanded = 0;
        while let Some(&square) = squares.get(expanded) {
            let column = square % width;
            let neighbors = [
                square.checked_sub(width),
                (column > 0).then(|| square - 1),
                (column + 1 < width).then_some(square + 1),
                Some(square + width),
            ];
            squares.extend(neighbors.into_iter().flatten().filter(|&cell| take(cell)));
            expanded += 1;
        }
        components.push(squares);
    }
    Evidence { components }
}
