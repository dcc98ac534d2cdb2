//! Plausible but wrong snake tests: each keeps only part of the right rule. Cost: O(n).

use super::evidence::{first_break, first_wrong_pair};
use super::{Column, columns, walk};
use crate::algorithms::BitGrid;

/// Yes when the black cells are connected.
pub(crate) fn connected_only(black: &BitGrid) -> bool {
    first_break(black).is_none()
}

/// Yes when all single cells with only full columns between them have the right parity.
pub(crate) fn parity_only(black: &BitGrid) -> bool {
    first_wrong_pair(black).is_none()
}

/// Walks from the top black cell of the first black column, and never tries the bottom one.
pub(crate) fn top_first_walk(black: &BitGrid) -> Option<Vec<(usize, usize)>> {
    let start = columns(black).position(|column| column != Column::Empty)?;
    let cells = walk(black, usize::from(!black.get(0, start)), start);
    (cells.len() == black.count_ones()).then_some(cells)
}
