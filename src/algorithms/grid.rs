//! A grid of bits, 64 to a word, so that algorithms handle a word of cells at a time.
//!
//! Invariant: each row starts a new word, column 0 is the lowest bit, and the bits past the
//! last column are zero. A grid of up to eight words needs no allocation.

use std::fmt;

use smallvec::{SmallVec, smallvec};

/// The cells of a word that lie in even columns.
pub(super) const EVEN_COLUMNS: u64 = 0x5555_5555_5555_5555;

const LOW_BITS: u64 = 0x0101_0101_0101_0101;

/// A rectangle of booleans. Rows and columns count from 0.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct BitGrid {
    height: usize,
    width: usize,
    words: SmallVec<[u64; 8]>,
}

impl BitGrid {
    /// A grid with every cell false.
    #[inline]
    pub fn new(height: usize, width: usize) -> Self {
        let words = match height.saturating_mul(width.div_ceil(64)) {
            few @ ..=8 => SmallVec::from_buf_and_len([0; 8], few),
            many => smallvec![0; many],
        };
        Self {
            height,
            width,
            words,
        }
    }

    /// A grid whose cells are `cell(row, column)`, asked in reading order.
    pub fn from_fn(
        height: usize,
        width: usize,
        mut cell: impl FnMut(usize, usize) -> bool,
    ) -> Self {
        let mut grid = Self::new(height, width);
        for row in 0..height {
            let words = grid.row_mut(row);
            for column in 0..width {
                words[column / 64] |= u64::from(cell(row, column)) << (column % 64);
            }
        }
        grid
    }

    /// A grid from one integer per cell in reading order, 0 or 1.
    #[inline(always)]
    pub(crate) fn from_ints(height: usize, width: usize, mut cells: &[i64]) -> Self {
        let mut grid = Self::new(height, width);
        for (word, length) in grid.words.iter_mut().zip(word_lengths(width)) {
            let own;
            (own, cells) = cells.split_at(length);
            *word = (own.iter().rev()).fold(0, |word, &cell| 2 * word + (cell & 1) as u64);
        }
        grid
    }

    /// A grid from one byte per cell in reading order; a byte other than 0 is true.
    ///
    /// # Panics
    /// If there are not `height * width` bytes.
    pub fn from_bytes(height: usize, width: usize, cells: &[u8]) -> Self {
        assert_eq!(Some(cells.len()), height.checked_mul(width));
        let mut grid = Self::new(height, width);
        for row in 0..height {
            let (whole, rest) = cells[row * width..][..width].as_chunks::<64>();
            let words = grid.row_mut(row);
            for (word, bytes) in words.iter_mut().zip(whole) {
                *word = pack(bytes);
            }
            if let Some(word) = words.get_mut(whole.len()) {
                *word = pack(rest);
            }
        }
        grid
    }

    /// One byte per cell in reading order, 0 or 1.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut cells = vec![0; self.height * self.width];
        for row in 0..self.height {
            let (whole, rest) = cells[row * self.width..][..self.width].as_chunks_mut::<64>();
            let words = self.row(row);
            for (bytes, &word) in whole.iter_mut().zip(words) {
                unpack(word, bytes);
            }
            if let Some(&word) = words.get(whole.len()) {
                unpack(word, rest);
            }
        }
        cells
    }

    /// Changes each of `cells`, which are in reading order, by the cell of this grid at its place.
    #[inline]
    pub(crate) fn apply<T>(&self, mut cells: &mut [T], change: impl Fn(&mut T, bool)) {
        for (mut word, length) in self.words.iter().copied().zip(word_lengths(self.width)) {
            let own;
            (own, cells) = cells.split_at_mut(length);
            for cell in own {
                change(cell, word & 1 == 1);
                word >>= 1;
            }
        }
    }

    /// The number of rows.
    #[inline]
    pub fn height(&self) -> usize {
        self.height
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// One cell.
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> bool {
        (self.words[self.word_of(row, column)] >> (column % 64)) & 1 == 1
    }

    /// Changes one cell.
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[inline]
    pub fn set(&mut self, row: usize, column: usize, value: bool) {
        let index = self.word_of(row, column);
        let word = &mut self.words[index];
        *word = (*word & !(1 << (column % 64))) | (u64::from(value) << (column % 64));
    }

    pub(crate) fn count_ones(&self) -> usize {
        let counts = self.words.iter().map(|word| word.count_ones() as usize);
        counts.sum()
    }

    #[inline]
    pub(super) fn row(&self, row: usize) -> &[u64] {
        let stride = self.width.div_ceil(64);
        &self.words[row * stride..][..stride]
    }

    /// A grid without columns has none.
    #[inline]
    pub(super) fn rows(&self) -> std::slice::ChunksExact<'_, u64> {
        self.words.chunks_exact(self.width.div_ceil(64).max(1))
    }

    /// The caller keeps the bits past the last column zero.
    #[inline]
    pub(super) fn row_mut(&mut self, row: usize) -> &mut [u64] {
        let stride = self.width.div_ceil(64);
        &mut self.words[row * stride..][..stride]
    }

    #[inline]
    fn word_of(&self, row: usize, column: usize) -> usize {
        assert!(row < self.height && column < self.width, "no such cell");
        row * self.width.div_ceil(64) + column / 64
    }
}

/// Rows of `#` and `.`, with `/` between them.
impl fmt::Debug for BitGrid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for row in 0..self.height {
            f.write_str(if row == 0 { "" } else { "/" })?;
            for column in 0..self.width {
                f.write_str(if self.get(row, column) { "#" } else { "." })?;
            }
        }
        Ok(())
    }
}

/// How many cells each word holds, row after row without end.
#[inline]
fn word_lengths(width: usize) -> impl Iterator<Item = usize> {
    let mut left = width;
    std::iter::repeat_with(move || {
        let length = left.min(64);
        left = if left > 64 { left - 64 } else { width };
        length
    })
}

/// Turns each nonzero byte into 1.
#[inline]
fn nonzero_bytes(bytes: u64) -> u64 {
    let low_seven = 0x7f * LOW_BITS;
    ((((bytes & low_seven) + low_seven) | bytes) >> 7) & LOW_BITS
}

/// Up to 64 cells as one word.
#[inline]
fn pack(cells: &[u8]) -> u64 {
    let (groups, rest) = cells.as_chunks::<8>();
    let mut word = 0;
    for &cell in rest.iter().rev() {
        word = (word << 1) | u64::from(cell != 0);
    }
    for &group in groups.iter().rev() {
        // The product gathers the eight low bits in its top byte.
        let gathered = nonzero_bytes(u64::from_le_bytes(group)).wrapping_mul(0x0102_0408_1020_4080);
        word = (word << 8) | (gathered >> 56);
    }
    word
}

/// One word as up to 64 cells.
#[inline]
fn unpack(mut word: u64, cells: &mut [u8]) {
    let (groups, rest) = cells.as_chunks_mut::<8>();
    for group in groups {
        // Each byte gets a copy of the eight bits, and keeps its own.
        *group = nonzero_bytes(((word & 0xff) * LOW_BITS) & 0x8040_2010_0804_0201).to_le_bytes();
        word >>= 8;
    }
    for cell in rest {
        *cell = (word & 1) as u8;
        word >>= 1;
    }
}

/// The positions of a word's set bits, lowest first.
#[inline]
pub(super) fn set_bits(mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros())?;
        word &= word - 1;
        Some(lowest)
    })
}

#[cfg(test)]
impl BitGrid {
    /// Rows with `/` between them; the cells in `on` are true.
    pub(crate) fn parse(text: &str, on: &str) -> Self {
        let rows: Vec<&[u8]> = text.split('/').map(str::as_bytes).collect();
        Self::from_fn(rows.len(), rows[0].len(), |row, column| {
            on.as_bytes().contains(&rows[row][column])
        })
    }

    /// Every grid of this shape.
    pub(crate) fn every(height: usize, width: usize) -> impl Iterator<Item = Self> {
        (0..1_u32 << (height * width)).map(move |bits| {
            Self::from_fn(height, width, |row, column| {
                (bits >> (row * width + column)) & 1 == 1
            })
        })
    }

    pub(crate) fn random(height: usize, width: usize, density: f64, seed: u64) -> Self {
        use rand::{Rng, SeedableRng};
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        Self::from_fn(height, width, |_, _| rng.random_bool(density))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_and_cells_agree_at_every_width() {
        for width in 0..200 {
            let grid = BitGrid::random(3, width, 0.5, width as u64);
            let cells: Vec<u8> = itertools::iproduct!(0..3, 0..width)
                .map(|(row, column)| u8::from(grid.get(row, column)))
                .collect();
            assert_eq!(grid.to_bytes(), cells);
            let mut ints = vec![7; cells.len()];
            grid.apply(&mut ints, |cell, holds| *cell = holds.into());
            assert!(
                ints.iter()
                    .copied()
                    .eq(cells.iter().copied().map(i64::from))
            );
            assert_eq!(BitGrid::from_ints(3, width, &ints), grid);
            for on in [1, 2, 128, 255] {
                let scaled: Vec<u8> = cells.iter().map(|cell| cell * on).collect();
                assert_eq!(BitGrid::from_bytes(3, width, &scaled), grid);
            }
        }
    }

    #[test]
    fn setting_a_cell_changes_no_other() {
        let mut grid = BitGrid::parse("#.#/.#.", "#");
        grid.set(0, 0, false);
        grid.set(1, 2, true);
        assert_eq!(format!("{grid:?}"), "..#/.##");
    }
}
