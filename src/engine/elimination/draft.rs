//! The table that a step is making. It keeps the best row for each combination of columns.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::pace::Halt;
use super::table::{NOWHERE, Table};

/// The most numbers in one draft.
const MAX_CELLS: usize = 1 << 24;
/// Fewer rows are looked through one by one, and not searched for dominated ones.
const FEW_ROWS: usize = 8;

/// A row is its columns, its costs, the tie-break elements that the step absorbs, and its origin:
/// a row of each input, then the rank in its domain of each value that was chosen.
#[derive(Default)]
pub struct Draft {
    pub inputs: [Table; 2],
    input_count: usize,
    columns: usize,
    levels: usize,
    /// Where in the key the step's tie-break elements stand.
    pub positions: Vec<u32>,
    stride: usize,
    rows: usize,
    cells: Vec<i64>,
    index: HashTable<u32>,
    kept: Vec<u32>,
}

impl Draft {
    /// `inputs` and `positions` must be in place.
    pub fn start(&mut self, input_count: usize, columns: usize, levels: usize, choices: usize) {
        (self.input_count, self.columns, self.levels) = (input_count, columns, levels);
        self.stride = self.origin_at() + input_count + choices;
        // Clearing takes as long as the capacity, which one large table must not set for good.
        if self.index.capacity() > 8 * self.rows + 64 {
            self.index = HashTable::new();
        }
        self.index.clear();
        self.cells.clear();
        self.rows = 0;
    }

    fn origin_at(&self) -> usize {
        self.columns + self.levels + self.positions.len()
    }

    fn row(&self, row: u32) -> &[i64] {
        &self.cells[row as usize * self.stride..][..self.stride]
    }

    /// The first position in the key at which two rows differ, and their order there.
    #[inline]
    fn tie_break(&self, a: &[i64], b: &[i64]) -> (u32, Ordering) {
        let mut first = (NOWHERE, Ordering::Equal);
        for (cell, &position) in (self.columns + self.levels..).zip(&self.positions) {
            if position < first.0 && a[cell] != b[cell] {
                first = (position, a[cell].cmp(&b[cell]));
            }
        }
        for (cell, input) in (self.origin_at()..).zip(&self.inputs[..self.input_count]) {
            let position = input.difference(a[cell] as u32, b[cell] as u32);
            if position < first.0 {
                first = (position, a[cell].cmp(&b[cell]));
            }
        }
        first
    }

    #[inline]
    fn is_better(&self, a: &[i64], b: &[i64]) -> bool {
        let costs = self.columns..self.columns + self.levels;
        let order = a[costs.clone()].cmp(&b[costs]);
        order.then_with(|| self.tie_break(a, b).1).is_lt()
    }

    #[inline]
    pub fn offer(&mut self, row: &[i64]) -> Result<(), Halt> {
        let key = &row[..self.columns];
        let is_same = |&other: &u32| self.row(other).iter().zip(key).all(|(a, b)| a == b);
        let same = match self.rows <= FEW_ROWS {
            true => (0..self.rows as u32).find(is_same),
            false => self
                .index
                .find(FxBuildHasher.hash_one(key), is_same)
                .copied(),
        };
        if let Some(other) = same {
            if self.is_better(row, self.row(other)) {
                self.cells[other as usize * self.stride..][..self.stride].copy_from_slice(row);
            }
            return Ok(());
        }
        if self.cells.len() >= MAX_CELLS {
            return Err(Halt::TooWide);
        }
        self.cells.extend_from_slice(row);
        self.rows += 1;
        if self.rows > FEW_ROWS {
            let hash = |&row: &u32| {
                FxBuildHasher.hash_one(&self.cells[row as usize * self.stride..][..self.columns])
            };
            for row in self.index.len() as u32..self.rows as u32 {
                self.index.insert_unique(hash(&row), row, hash);
            }
        }
        Ok(())
    }

    /// Keeps a row only if it beats all that differ from it just in using less of a resource: a
    /// column, with the sign that makes less better (Nemhauser and Ullmann, 1969).
    fn drop_dominated(&self, kept: &mut Vec<u32>, (resource, sign): (usize, i64)) {
        let others = |row: u32| {
            let columns = &self.row(row)[..self.columns];
            (&columns[..resource], &columns[resource + 1..])
        };
        let used = |row: u32| sign * self.row(row)[resource];
        // The rows come in a few sorted runs, which a stable sort merges.
        kept.sort_by(|&a, &b| others(a).cmp(&others(b)).then(used(a).cmp(&used(b))));
        kept.dedup_by(|&mut row, &mut best| {
            others(row) == others(best) && !self.is_better(self.row(row), self.row(best))
        });
    }

    /// Fills an empty table, and adds the origins of its rows to the `trail`.
    pub fn finish(
        &mut self,
        resource: Option<(usize, i64)>,
        has_ties: bool,
        table: &mut Table,
        trail: &mut Vec<u32>,
    ) -> Result<(), Halt> {
        if self.rows == 0 {
            return Err(Halt::NoAnswer);
        }
        let mut kept = std::mem::take(&mut self.kept);
        kept.clear();
        kept.extend(0..self.rows as u32);
        if let Some(resource) = resource.filter(|_| self.rows > FEW_ROWS) {
            self.drop_dominated(&mut kept, resource);
        }
        table.rows = kept.len();
        if has_ties {
            let compare = |a: u32, b: u32| self.tie_break(self.row(a), self.row(b));
            kept.sort_by(|&a, &b| compare(a, b).1);
            table.set_differences(kept.windows(2).map(|pair| compare(pair[0], pair[1]).0));
        }
        table
            .cells
            .reserve_exact(kept.len() * (self.columns + self.levels));
        for &row in &kept {
            let row = self.row(row);
            table
                .cells
                .extend_from_slice(&row[..self.columns + self.levels]);
            trail.extend(row[self.origin_at()..].iter().map(|&cell| cell as u32));
        }
        self.kept = kept;
        Ok(())
    }
}
