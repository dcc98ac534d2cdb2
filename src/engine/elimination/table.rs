//! A table: for each combination of its columns that can be reached, the best way to reach it.
//!
//! Rows stand in the order of the tie-break elements that the table has absorbed, and the table
//! knows where neighbors first differ. The least of these over a stretch is where its ends first
//! differ, as with a suffix array, so two partial answers of any length compare in constant time.

/// Where rows that are tied in everything differ.
pub const NOWHERE: u32 = u32::MAX;

#[derive(Default)]
pub struct Table {
    pub rows: usize,
    /// Each row's columns, then its costs.
    pub cells: Vec<i64>,
    /// Level `k` has, for each row, where it first differs from the one 2^k later. Empty when all
    /// rows are tied.
    differences: Vec<u32>,
}

impl Table {
    pub fn clear(&mut self) {
        self.rows = 0;
        self.cells.clear();
        self.differences.clear();
    }

    /// `between` has a position in the key for each row but the last, and the next row.
    pub fn set_differences(&mut self, between: impl Iterator<Item = u32>) {
        let (all, count) = (&mut self.differences, self.rows - 1);
        all.extend(between);
        if all.iter().all(|&position| position == NOWHERE) {
            return all.clear();
        }
        for level in 0..count.ilog2() as usize {
            for row in 0..count {
                let later = (row + (1 << level)).min(count - 1);
                all.push(all[level * count + row].min(all[level * count + later]));
            }
        }
    }

    /// The first position in the key at which two rows differ. The earlier row is then the better.
    #[inline]
    pub fn difference(&self, a: u32, b: u32) -> u32 {
        if a == b || self.differences.is_empty() {
            return NOWHERE;
        }
        let (first, last) = (a.min(b) as usize, a.max(b) as usize);
        let level = (last - first).ilog2() as usize;
        let spans = &self.differences[level * (self.rows - 1)..];
        spans[first].min(spans[last - (1 << level)])
    }
}
