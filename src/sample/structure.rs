//! Regularities that a model may demand of its arrays, each of which can be given to any values
//! in about linear time. They only guide drawing: what is drawn is still checked by the model.

use itertools::Itertools;
use rand::Rng;
use rustc_hash::FxHashSet;

use super::chance::{Random, any_value, clamp, ranked};
use crate::ir::Domain;
use crate::space::Block;

/// How often a repeated row is drawn again.
const REDRAWS: usize = 64;

/// All cells of an input, or one column of a narrow table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column {
    pub input: usize,
    pub within_row: Option<usize>,
}

impl Column {
    /// The positions of its cells in an instance.
    pub fn cells(self, block: &Block) -> std::iter::StepBy<std::ops::Range<usize>> {
        let input = &block.inputs[self.input];
        let width = input.dims.last().map_or(1, |row| row.len());
        match self.within_row {
            None => input.cells.clone().step_by(1),
            Some(column) if column >= width => (0..0).step_by(1),
            Some(column) => (input.cells.start + column..input.cells.end).step_by(width),
        }
    }

    fn values(self, block: &Block, cells: &[i64]) -> Vec<i64> {
        self.cells(block).map(|cell| cells[cell]).collect()
    }

    fn domain(self, block: &Block) -> &Domain {
        &block.inputs[self.input].domain
    }

    fn first_index(self, block: &Block) -> i64 {
        block.inputs[self.input].dims[0].low
    }
}

/// In the order in which they are imposed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Structure {
    /// A permutation is this, with as many values as cells.
    Distinct(Column),
    Sorted {
        column: Column,
        descending: bool,
    },
    /// Each value plus the gap is at most its index, as when parents come first.
    BelowIndex {
        column: Column,
        gap: i64,
    },
    /// Each value of `low` plus the gap is at most its partner in `high`.
    Below {
        low: Column,
        high: Column,
        gap: i64,
    },
    /// No two items agree in all these columns.
    DistinctRows(Vec<Column>),
    Symmetric(usize),
    /// A square table has this value all along its diagonal.
    Diagonal {
        input: usize,
        value: i64,
    },
}

/// The first cell and the side of a square table; no side for any other.
fn square(block: &Block, input: usize) -> (usize, usize) {
    let input = &block.inputs[input];
    let is_square = input.dims[0].len() == input.dims[1].len();
    (
        input.cells.start,
        if is_square { input.dims[0].len() } else { 0 },
    )
}

/// Each cell above the diagonal of a square table, with its mirror image.
pub fn mirrored_cells(block: &Block, input: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
    let (first, side) = square(block, input);
    let pairs = (0..side).tuple_combinations();
    pairs.map(move |(i, j)| (first + i * side + j, first + j * side + i))
}

fn diagonal(block: &Block, input: usize) -> impl Iterator<Item = usize> {
    let (first, side) = square(block, input);
    (0..side).map(move |i| first + i * side + i)
}

fn rows(
    columns: &[Column],
    block: &Block,
) -> impl Iterator<Item = smallvec::SmallVec<[usize; 4]>> + use<> {
    let mut columns = columns
        .iter()
        .map(|column| column.cells(block))
        .collect_vec();
    std::iter::from_fn(move || columns.iter_mut().map(Iterator::next).collect())
}

impl Structure {
    pub fn inputs(&self) -> Vec<usize> {
        match self {
            Self::Distinct(column)
            | Self::Sorted { column, .. }
            | Self::BelowIndex { column, .. } => vec![column.input],
            Self::Below { low, high, .. } => vec![low.input, high.input],
            Self::DistinctRows(columns) => columns.iter().map(|column| column.input).collect(),
            Self::Symmetric(input) | Self::Diagonal { input, .. } => vec![*input],
        }
    }

    pub fn holds(&self, block: &Block, cells: &[i64]) -> bool {
        let values = |column: Column| column.cells(block).map(|cell| cells[cell]);
        match *self {
            Self::Distinct(column) => values(column).all_unique(),
            Self::Sorted { column, descending } => {
                values(column).is_sorted_by(|a, b| if descending { a >= b } else { a <= b })
            }
            Self::BelowIndex { column, gap } => (values(column).zip(column.first_index(block)..))
                .all(|(value, index)| value + gap <= index),
            Self::Below { low, high, gap } => {
                values(low).len() == values(high).len()
                    && values(low)
                        .zip(values(high))
                        .all(|(low, high)| low + gap <= high)
            }
            Self::DistinctRows(ref columns) => {
                let row = |row: smallvec::SmallVec<_>| {
                    row.iter().map(|&cell: &usize| cells[cell]).collect_vec()
                };
                columns
                    .iter()
                    .map(|&column| values(column).len())
                    .all_equal()
                    && rows(columns, block).map(row).all_unique()
            }
            Self::Symmetric(input) => {
                block.inputs[input]
                    .dims
                    .iter()
                    .map(|dim| dim.len())
                    .all_equal()
                    && mirrored_cells(block, input).all(|(a, b)| cells[a] == cells[b])
            }
            Self::Diagonal { input, value } => {
                block.inputs[input]
                    .dims
                    .iter()
                    .map(|dim| dim.len())
                    .all_equal()
                    && diagonal(block, input).all(|cell| cells[cell] == value)
            }
        }
    }

    /// Changes few cells, and none if it holds already. All stay in their domains.
    pub fn impose(&self, random: &mut Random, block: &Block, cells: &mut [i64]) {
        match *self {
            Self::Distinct(column) => spread_apart(random, column, block, cells),
            Self::Sorted { column, descending } => {
                let mut values = column.values(block, cells);
                values.sort_unstable();
                if descending {
                    values.reverse();
                }
                column
                    .cells(block)
                    .zip(values)
                    .for_each(|(cell, value)| cells[cell] = value);
            }
            Self::BelowIndex { column, gap } => {
                let domain = column.domain(block);
                for (cell, index) in column.cells(block).zip(column.first_index(block)..) {
                    if cells[cell] + gap > index {
                        let allowed = domain.rank(index - gap + 1).max(1);
                        // The greatest value stays the greatest, and a random one stays random.
                        let from_top = domain.size() - 1 - domain.rank(cells[cell]);
                        cells[cell] = ranked(domain, allowed - 1 - from_top % allowed);
                    }
                }
            }
            Self::Below { low, high, gap } => {
                let (lower, upper) = (low.domain(block), high.domain(block));
                for (a, b) in low.cells(block).zip(high.cells(block)) {
                    if cells[a] + gap > cells[b] {
                        let (least, greatest) = (cells[a].min(cells[b]), cells[a].max(cells[b]));
                        cells[b] = clamp(upper, greatest.max(clamp(lower, least) + gap));
                        cells[a] = clamp(lower, least.min(cells[b] - gap));
                    }
                }
            }
            Self::DistinctRows(ref columns) => {
                let mut seen = FxHashSet::<smallvec::SmallVec<[i64; 4]>>::default();
                for row in rows(columns, block) {
                    for _ in 0..REDRAWS {
                        if seen.insert(row.iter().map(|&cell| cells[cell]).collect()) {
                            break;
                        }
                        for (&cell, column) in row.iter().zip(columns) {
                            cells[cell] = any_value(random, column.domain(block));
                        }
                    }
                }
            }
            Self::Symmetric(input) => {
                mirrored_cells(block, input).for_each(|(a, b)| cells[b] = cells[a])
            }
            Self::Diagonal { input, value } => {
                let value = clamp(&block.inputs[input].domain, value);
                diagonal(block, input).for_each(|cell| cells[cell] = value);
            }
        }
    }
}

/// Makes the values distinct and keeps their order. Ties are broken at random.
fn spread_apart(random: &mut Random, column: Column, block: &Block, cells: &mut [i64]) {
    let domain = column.domain(block);
    let entry = |cell: usize| (domain.rank(cells[cell]), random.random::<u32>(), cell);
    let mut entries = column.cells(block).map(entry).collect_vec();
    entries.sort_unstable();
    let (mut least, mut beyond) = (0, domain.size());
    for (rank, ..) in &mut entries {
        *rank = least.max(*rank);
        least = *rank + 1;
    }
    for (rank, _, cell) in entries.into_iter().rev() {
        beyond = rank.min(beyond.saturating_sub(1));
        cells[cell] = ranked(domain, beyond);
    }
}
