//! Moves that lower or reorder values.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::{Descent, runs};
use crate::error::Result;
use crate::sample::chance::clamp;
use crate::sample::draft::Draft;
use crate::space::{Block, Instance};

/// Among more cells, each is paired with a few others only.
const MAX_PAIRED_CELLS: usize = 32;
/// Up to this distance every amount is tried, since failures need not be monotone.
const MAX_SCANNED: u64 = 6;

/// The value that weighs least in each cell.
fn lightest(block: &Block) -> Vec<i64> {
    let inputs = block.inputs.iter();
    inputs
        .flat_map(|input| {
            input
                .cells
                .clone()
                .map(|_| clamp(&input.domain, input.origin))
        })
        .collect()
}

fn toward(value: i64, goal: i64, amount: u64) -> i64 {
    value + (goal - value).signum() * amount.min(value.abs_diff(goal)) as i64
}

fn pairs(cells: &[usize]) -> Vec<(usize, usize)> {
    if cells.len() <= MAX_PAIRED_CELLS {
        return cells.iter().copied().tuple_combinations().collect();
    }
    let apart = |gap| cells.iter().copied().zip(cells[gap..].iter().copied());
    apart(1).chain(apart(cells.len() / 2)).collect()
}

/// The cells as a pass found them. Their positions hold for as long as the sizes do.
struct Layout {
    block: Arc<Block>,
    lightest: Vec<i64>,
    /// The inputs that give an array's size.
    sizes: Vec<usize>,
}

impl Layout {
    fn fits(&self, instance: &Instance) -> bool {
        let inputs = self.block.inputs.iter().zip(&instance.block.inputs);
        inputs
            .into_iter()
            .all(|(old, new)| old.cells == new.cells && old.dims == new.dims)
    }

    /// The cells of each input that is not one of the sizes.
    fn inputs(&self) -> Vec<Range<usize>> {
        let inputs = self.block.inputs.iter().enumerate();
        let others = inputs.filter(|(index, _)| !self.sizes.contains(index));
        others.map(|(_, input)| input.cells.clone()).collect()
    }

    /// The cells of all those inputs together, then of each.
    fn groups(&self) -> Vec<Vec<usize>> {
        let each = self.inputs().into_iter().map(Vec::from_iter).collect_vec();
        [each.concat()].into_iter().chain(each).dedup().collect()
    }
}

impl Descent<'_> {
    fn layout(&self) -> Result<Layout> {
        let axes = self
            .axes()?
            .into_iter()
            .filter(|axis| !axis.spans.is_empty());
        Ok(Layout {
            block: self.best.block.clone(),
            lightest: lightest(&self.best.block),
            sizes: axes.filter_map(|axis| axis.count).collect(),
        })
    }

    /// Those of `cells` that could weigh less; none once the sizes have changed.
    fn heavy(&self, layout: &Layout, cells: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let fits = layout.fits(&self.best);
        cells
            .into_iter()
            .filter(|&cell| fits && self.best.cells[cell] != layout.lightest[cell])
            .collect()
    }

    fn edit(&mut self, layout: &Layout, edit: impl FnOnce(&mut [i64])) -> Result<bool> {
        if !layout.fits(&self.best) {
            return Ok(false);
        }
        let mut cells = self.best.cells.clone();
        edit(&mut cells);
        Ok(cells != self.best.cells && self.attempt(&Draft::of(&layout.block, &cells))?)
    }

    /// Looks for the greatest amount up to `most` by which `edit` can change the cells.
    fn push(&mut self, layout: &Layout, most: u64, edit: impl Fn(&mut [i64], u64)) -> Result<()> {
        let start = self.best.cells.clone();
        let mut works = |amount| {
            self.edit(layout, |cells| {
                cells.copy_from_slice(&start);
                edit(cells, amount);
            })
        };
        if most <= MAX_SCANNED {
            for amount in (1..=most).rev() {
                if works(amount)? {
                    break;
                }
            }
            return Ok(());
        }
        if works(most)? {
            return Ok(());
        }
        let (mut low, mut high) = (0, most);
        for amount in [most / 2, 1, 2] {
            if low == 0 && works(amount)? {
                low = amount;
            }
        }
        while low > 0 && high - low > 1 {
            let middle = low.midpoint(high);
            *(if works(middle)? { &mut low } else { &mut high }) = middle;
        }
        Ok(())
    }

    /// Lowers these cells by one amount, no further than the lightest of them can go.
    fn lower(&mut self, layout: &Layout, chosen: &[usize]) -> Result<()> {
        if self.heavy(layout, chosen.iter().copied()).len() < chosen.len() {
            return Ok(());
        }
        let room = chosen
            .iter()
            .map(|&cell| self.best.cells[cell].abs_diff(layout.lightest[cell]));
        self.push(layout, room.min().unwrap_or(0), |cells, amount| {
            for &cell in chosen {
                cells[cell] = toward(cells[cell], layout.lightest[cell], amount);
            }
        })
    }

    /// Replaces values by their ranks, or divides them all, which keeps how they compare.
    pub(super) fn scale(&mut self) -> Result<()> {
        let layout = self.layout()?;
        for group in layout.groups() {
            self.edit(&layout, |cells| {
                let values = group
                    .iter()
                    .map(|&cell| cells[cell])
                    .sorted()
                    .dedup()
                    .collect_vec();
                let least = group
                    .iter()
                    .map(|&cell| layout.lightest[cell])
                    .min()
                    .unwrap_or(0);
                for &cell in &group {
                    cells[cell] =
                        least + values.partition_point(|&value| value < cells[cell]) as i64;
                }
            })?;
            for divisor in [1 << 16, 1 << 8, 10, 3, 2] {
                while self.edit(&layout, |cells| {
                    group.iter().for_each(|&cell| cells[cell] /= divisor)
                })? {}
            }
        }
        Ok(())
    }

    pub(super) fn clear_runs(&mut self) -> Result<()> {
        let layout = self.layout()?;
        for input in layout.inputs() {
            // Column by column too, since a grid may need its rows to end together.
            let row = (layout
                .block
                .inputs
                .iter()
                .find(|other| other.cells == input))
            .and_then(|input| input.dims.last())
            .map_or(1, |dim| dim.len().max(1));
            let by_column = input
                .clone()
                .sorted_by_key(|cell| (cell - input.start) % row);
            for order in [by_column.collect_vec(), input.collect()]
                .into_iter()
                .dedup()
            {
                let heavy = self.heavy(&layout, order);
                for (start, count) in runs(heavy.len()) {
                    let run = self.heavy(&layout, heavy[start..start + count].iter().copied());
                    if !run.is_empty() {
                        self.edit(&layout, |cells| {
                            run.iter()
                                .for_each(|&cell| cells[cell] = layout.lightest[cell])
                        })?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Lowers all values from some level up, then all values at that level.
    pub(super) fn lower_levels(&mut self) -> Result<()> {
        let layout = self.layout()?;
        for group in layout.groups() {
            let mut done = None;
            loop {
                let heavy = self.heavy(&layout, group.iter().copied());
                let size = |&cell: &usize| self.best.cells[cell].unsigned_abs();
                let Some(level) = heavy
                    .iter()
                    .map(size)
                    .filter(|&size| Some(size) > done)
                    .min()
                else {
                    break;
                };
                let above = heavy
                    .iter()
                    .copied()
                    .filter(|cell| size(cell) >= level)
                    .collect_vec();
                let equal = above
                    .iter()
                    .copied()
                    .filter(|cell| size(cell) == level)
                    .collect_vec();
                self.lower(&layout, &above)?;
                let reached = self
                    .best
                    .cells
                    .get(equal[0])
                    .map(|value| value.unsigned_abs());
                if equal.len() > 1 {
                    self.lower(&layout, &equal)?;
                }
                done = reached.max(done.map(|done| done + 1));
            }
        }
        Ok(())
    }

    /// Structural inputs too: what depends on them is cut or lowered to fit.
    pub(super) fn lower_cells(&mut self) -> Result<()> {
        let mut layout = self.layout()?;
        for cell in 0..self.best.cells.len() {
            if !layout.fits(&self.best) {
                layout = self.layout()?;
            }
            if cell < self.best.cells.len() {
                self.lower(&layout, &[cell])?;
            }
        }
        Ok(())
    }

    pub(super) fn lower_pairs(&mut self) -> Result<()> {
        let layout = self.layout()?;
        let heavy = self.heavy(&layout, 0..layout.lightest.len());
        pairs(&heavy)
            .into_iter()
            .try_for_each(|(a, b)| self.lower(&layout, &[a, b]))
    }

    pub(super) fn sort(&mut self) -> Result<()> {
        let layout = self.layout()?;
        for input in layout.inputs() {
            self.edit(&layout, |cells| cells[input].sort_unstable())?;
        }
        Ok(())
    }

    pub(super) fn swap_cells(&mut self) -> Result<()> {
        let layout = self.layout()?;
        for input in layout.inputs() {
            let partners = if input.len() <= MAX_PAIRED_CELLS {
                usize::MAX
            } else {
                1
            };
            for a in input.clone() {
                for b in (a + 1..input.end).take(partners) {
                    if layout.fits(&self.best) && self.best.cells[b] < self.best.cells[a] {
                        self.edit(&layout, |cells| cells.swap(a, b))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Moves weight from a cell to a later one, which comes earlier in the order.
    pub(super) fn transfer(&mut self) -> Result<()> {
        let layout = self.layout()?;
        let cells = layout.inputs().into_iter().flatten().collect_vec();
        for (a, b) in pairs(&cells) {
            if !self.heavy(&layout, [a]).is_empty() && self.best.cells[a] > layout.lightest[a] {
                let most = self.best.cells[a].abs_diff(layout.lightest[a]);
                self.push(&layout, most, |cells, amount| {
                    cells[a] -= amount as i64;
                    cells[b] = cells[b].saturating_add_unsigned(amount);
                })?;
            }
        }
        Ok(())
    }
}
