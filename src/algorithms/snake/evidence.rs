//! A snake's path, or the first obstruction to one.
//!
//! Invariant: a grid with a black cell, no break and no pair of single cells of the wrong parity
//! is a snake, so one of these always exists. Cost: O(n).

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Column, columns, path};
use crate::algorithms::BitGrid;

/// Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum Evidence {
    /// The cells in order, as (row, column).
    Path(Vec<(usize, usize)>),
    NoBlackCell,
    /// No step leads from this column to the next, and there are black cells on both sides.
    Disconnected {
        after: usize,
    },
    /// Two columns with a single black cell each, and the wrong number of full ones between.
    Parity {
        left: usize,
        right: usize,
    },
}

pub(crate) fn produce(black: &BitGrid) -> Evidence {
    path(black)
        .map(Evidence::Path)
        .or_else(|| first_break(black).map(|after| Evidence::Disconnected { after }))
        .or_else(|| first_wrong_pair(black).map(|(left, right)| Evidence::Parity { left, right }))
        .unwrap_or(Evidence::NoBlackCell)
}

/// The first black column that does not touch the next black column.
pub(super) fn first_break(black: &BitGrid) -> Option<usize> {
    let used = columns(black)
        .enumerate()
        .filter(|&(_, column)| column != Column::Empty);
    used.tuple_windows()
        .find_map(|((left, one), (right, other))| {
            let touch = one == other || one == Column::Full || other == Column::Full;
            (right > left + 1 || !touch).then_some(left)
        })
}

/// The first two single cells with only full columns between them, in the wrong number.
pub(super) fn first_wrong_pair(black: &BitGrid) -> Option<(usize, usize)> {
    let not_full = columns(black)
        .enumerate()
        .filter(|&(_, column)| column != Column::Full);
    not_full.tuple_windows().find_map(|pair| match pair {
        ((left, Column::Single { row }), (right, Column::Single { row: other })) => {
            let between = right - left - 1;
            ((between % 2 == 0) != (row == other)).then_some((left, right))
        }
        _ => None,
    })
}
