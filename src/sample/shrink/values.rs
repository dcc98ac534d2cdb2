//! Moves that lower or reorder values.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::descent::{Descent, Trial, run_lengths};
use crate::error::Result;
use crate::order::Ordered;
use crate::sample::chance::clamp;
use crate::sample::draft::Draft;
use crate::sample::structure::mirrored_cells;
use crate::space::{Block, Input, Instance};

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

/// The start and length of ever shorter runs: those at the ends first, then the others from the back.
fn runs(len: usize) -> impl Iterator<Item = (usize, usize)> {
    run_lengths(len).flat_map(move |count| {
        let middle = (count..len - count).step_by(count).rev();
        let starts = [len - count, 0].into_iter().chain(middle);
        starts.map(move |start| (start, count))
    })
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
    fn of(descent: &Descent) -> Result<Self> {
        let axes = descent
            .axes()?
            .into_iter()
            .filter(|axis| !axis.spans.is_empty());
        Ok(Self {
            block: descent.best.block.clone(),
            lightest: lightest(&descent.best.block),
            sizes: axes.filter_map(|axis| axis.count).collect(),
        })
    }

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

/// Those of `cells` that could weigh less; none once the sizes have changed.
fn heavy(descent: &Descent, layout: &Layout, cells: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let fits = layout.fits(&descent.best);
    cells
        .into_iter()
        .filter(|&cell| fits && descent.best.cells[cell] != layout.lightest[cell])
        .collect()
}

fn edit(descent: &mut Descent, layout: &Layout, edit: impl FnOnce(&mut [i64])) -> Result<bool> {
    if !layout.fits(&descent.best) {
        return Ok(false);
    }
    let mut cells = descent.best.cells.clone();
    edit(&mut cells);
    if cells == descent.best.cells {
        return Ok(false);
    }
    match descent.trial(&Draft::of(&layout.block, &cells))? {
        Trial::Invalid if mirror(&layout.block, &descent.best.cells, &mut cells) => {
            descent.attempt(&Draft::of(&layout.block, &cells))
        }
        trial => Ok(trial == Trial::Better),
    }
}

/// Repeats each change to a square table across its diagonal, where the two cells were equal.
fn mirror(block: &Block, before: &[i64], cells: &mut [i64]) -> bool {
    let tables = block
        .inputs
        .iter()
        .positions(|input| input.dims.len() == 2 && input.universe.is_none());
    let mut has_changed = false;
    for (a, b) in tables.flat_map(|table| mirrored_cells(block, table)) {
        if before[a] == before[b] && cells[a] != cells[b] {
            let value = if cells[a] == before[a] {
                cells[b]
            } else {
                cells[a]
            };
            (cells[a], cells[b], has_changed) = (value, value, true);
        }
    }
    has_changed
}

/// Looks for the greatest amount up to `most` by which `change` can move the cells.
fn push(
    descent: &mut Descent,
    layout: &Layout,
    most: u64,
    change: impl Fn(&mut [i64], u64),
) -> Result<()> {
    let start = descent.best.cells.clone();
    let mut works = |amount| {
        edit(descent, layout, |cells| {
            cells.copy_from_slice(&start);
            change(cells, amount);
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
fn lower(descent: &mut Descent, layout: &Layout, chosen: &[usize]) -> Result<()> {
    if heavy(descent, layout, chosen.iter().copied()).len() < chosen.len() {
        return Ok(());
    }
    let room = chosen
        .iter()
        .map(|&cell| descent.best.cells[cell].abs_diff(layout.lightest[cell]));
    push(descent, layout, room.min().unwrap_or(0), |cells, amount| {
        for &cell in chosen {
            cells[cell] = toward(cells[cell], layout.lightest[cell], amount);
        }
    })
}

/// Replaces values by their ranks, or divides them all, which keeps how they compare.
pub fn scale(descent: &mut Descent) -> Result<()> {
    let layout = Layout::of(descent)?;
    for group in layout.groups() {
        edit(descent, &layout, |cells| {
            let values = group
                .iter()
                .map(|&cell| cells[cell])
                .ordered()
                .dedup()
                .collect_vec();
            let least = group
                .iter()
                .map(|&cell| layout.lightest[cell])
                .min()
                .unwrap_or(0);
            for &cell in &group {
                cells[cell] = least + values.partition_point(|&value| value < cells[cell]) as i64;
            }
        })?;
        for divisor in [1 << 16, 1 << 8, 10, 3, 2] {
            while edit(descent, &layout, |cells| {
                group.iter().for_each(|&cell| cells[cell] /= divisor)
            })? {}
        }
    }
    Ok(())
}

pub fn clear_runs(descent: &mut Descent) -> Result<()> {
    let layout = Layout::of(descent)?;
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
            .ordered_by_key(|cell| (cell - input.start) % row);
        for order in [by_column.collect_vec(), input.collect()]
            .into_iter()
            .dedup()
        {
            let heavy_cells = heavy(descent, &layout, order);
            for (start, count) in runs(heavy_cells.len()).take(descent.at_most(4)) {
                let run = heavy(
                    descent,
                    &layout,
                    heavy_cells[start..start + count].iter().copied(),
                );
                if !run.is_empty() {
                    edit(descent, &layout, |cells| {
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
pub fn lower_levels(descent: &mut Descent) -> Result<()> {
    let layout = Layout::of(descent)?;
    for group in layout.groups() {
        let mut done = None;
        for _ in 0..descent.at_most(1) {
            let heavy_cells = heavy(descent, &layout, group.iter().copied());
            let size = |&cell: &usize| descent.best.cells[cell].unsigned_abs();
            let Some(level) = heavy_cells
                .iter()
                .map(size)
                .filter(|&size| Some(size) > done)
                .min()
            else {
                break;
            };
            let above = heavy_cells
                .iter()
                .copied()
                .filter(|cell| size(cell) >= level)
                .collect_vec();
            let equal = above
                .iter()
                .copied()
                .filter(|cell| size(cell) == level)
                .collect_vec();
            lower(descent, &layout, &above)?;
            let reached = descent
                .best
                .cells
                .get(equal[0])
                .map(|value| value.unsigned_abs());
            if equal.len() > 1 {
                lower(descent, &layout, &equal)?;
            }
            done = reached.max(done.map(|done| done + 1));
        }
    }
    Ok(())
}

/// Structural inputs too: what depends on them is cut or lowered to fit.
pub fn lower_cells(descent: &mut Descent) -> Result<()> {
    let mut layout = Layout::of(descent)?;
    for cell in 0..descent.best.cells.len() {
        if !layout.fits(&descent.best) {
            layout = Layout::of(descent)?;
        }
        let is_scalar = |input: &Input| input.base_weight() == 0 && input.cells.contains(&cell);
        let is_worthwhile = !descent.is_wide() || layout.block.inputs.iter().any(is_scalar);
        if cell < descent.best.cells.len() && is_worthwhile {
            lower(descent, &layout, &[cell])?;
        }
    }
    Ok(())
}

pub fn lower_pairs(descent: &mut Descent) -> Result<()> {
    let layout = Layout::of(descent)?;
    let heavy_cells = heavy(descent, &layout, 0..layout.lightest.len());
    pairs(&heavy_cells)
        .into_iter()
        .try_for_each(|(a, b)| lower(descent, &layout, &[a, b]))
}

pub fn sort(descent: &mut Descent) -> Result<()> {
    let layout = Layout::of(descent)?;
    for input in layout.inputs() {
        edit(descent, &layout, |cells| cells[input].sort_unstable())?;
    }
    Ok(())
}

pub fn swap_cells(descent: &mut Descent) -> Result<()> {
    let layout = Layout::of(descent)?;
    for input in layout.inputs() {
        let partners = if input.len() <= MAX_PAIRED_CELLS {
            usize::MAX
        } else {
            1
        };
        for a in input.clone() {
            for b in (a + 1..input.end).take(partners) {
                if layout.fits(&descent.best) && descent.best.cells[b] < descent.best.cells[a] {
                    edit(descent, &layout, |cells| cells.swap(a, b))?;
                }
            }
        }
    }
    Ok(())
}

/// Moves weight from a cell to a later one, which comes earlier in the order.
pub fn transfer(descent: &mut Descent) -> Result<()> {
    let layout = Layout::of(descent)?;
    let cells = layout.inputs().into_iter().flatten().collect_vec();
    for (a, b) in pairs(&cells) {
        if !heavy(descent, &layout, [a]).is_empty() && descent.best.cells[a] > layout.lightest[a] {
            let most = descent.best.cells[a].abs_diff(layout.lightest[a]);
            push(descent, &layout, most, |cells, amount| {
                cells[a] -= amount as i64;
                cells[b] = cells[b].saturating_add_unsigned(amount);
            })?;
        }
    }
    Ok(())
}
