//! An instance while its sizes are edited: items, rows and columns go or come together with the
//! inputs that count them, and values that name them are renumbered.

use std::cmp::Reverse;

use itertools::Itertools;

use super::chance::clamp;
use crate::error::Result;
use crate::ir::IndexRange;
use crate::lang::Model;
use crate::order::Ordered;
use crate::space::{Block, Input, Instance, Scope};

/// Totals are only kept equal where that takes no more steps than this.
const MAX_BALANCED_TOTAL: i64 = 100_000;

/// A size, and everything that has it.
#[derive(Clone, Default)]
pub struct Axis {
    pub len: usize,
    /// The input that states the size; none for a length that the data decides.
    pub count: Option<usize>,
    /// The inputs and dimensions that run along it. A set's members are its last dimension.
    pub spans: Vec<(usize, usize)>,
    /// The inputs whose values seem to name its places, each with the name of the first.
    pub labels: Vec<(usize, i64)>,
    /// One of those in which only the first two columns name places.
    pub edge_table: Option<usize>,
}

fn extents(input: &Input) -> Vec<usize> {
    input
        .dims
        .iter()
        .chain(&input.universe)
        .map(|dim| dim.len())
        .collect()
}

impl Axis {
    pub fn all(model: &Model, instance: &Instance) -> Result<Vec<Self>> {
        let inputs = &instance.block.inputs;
        let dims = (inputs.iter().enumerate())
            .flat_map(|(index, input)| (0..input.dims.len()).map(move |dim| (index, dim)))
            .collect_vec();
        let mut axes = Vec::new();
        for (count, input) in inputs.iter().enumerate() {
            if input.fixed.is_none() || !extents(input).is_empty() {
                continue;
            }
            let value = instance.cells[input.cells.start];
            let is_counted = |&(index, dim): &(usize, usize)| {
                model
                    .size_input(index, dim)
                    .is_some_and(|size| size.0 == count)
            };
            let mut axis = Self {
                count: Some(count),
                spans: dims.iter().copied().filter(is_counted).collect(),
                ..Self::default()
            };
            for (index, other) in inputs.iter().enumerate().filter(|other| other.0 != count) {
                let needs = &model.inputs()[index].needs;
                let ends = other.universe.map(|set| (set.low, set.high));
                match (other.universe, ends.or(other.domain.hull())) {
                    (_, ends) if ends != Some((1, value)) && ends != Some((0, value - 1)) => {}
                    (Some(_), _) if needs.contains(&count) => {
                        axis.spans.push((index, other.dims.len()))
                    }
                    (None, Some((first, _))) if other.fixed.is_none() => {
                        axis.labels.push((index, first))
                    }
                    _ => {}
                }
            }
            let lengths = axis
                .spans
                .iter()
                .map(|&(index, dim)| extents(&inputs[index])[dim]);
            axis.len = lengths.max().unwrap_or(value.max(0) as usize);
            axes.push(axis);
        }

        let fields = instance.fields();
        let known = fields.iter().map(Some).collect_vec();
        let length = |&(index, dim): &(usize, usize)| inputs[index].dims[dim].len();
        let uncounted = dims
            .iter()
            .copied()
            .filter(|&(index, dim)| model.size_input(index, dim).is_none());
        for span in uncounted.clone() {
            if model.input_frame(span.0, &known)?.dims[span.1].is_some() {
                continue;
            }
            let parallel = uncounted
                .clone()
                .filter(|other| length(other) == length(&span));
            for spans in [parallel.collect(), vec![span]] {
                if axes.iter().all(|axis| axis.spans != spans) {
                    axes.push(Self {
                        len: length(&span),
                        spans,
                        ..Self::default()
                    });
                }
            }
        }
        Ok(axes)
    }
}

/// Which places of an axis to delete.
#[derive(Clone, Copy)]
pub struct Cut {
    pub count: usize,
    /// Where it starts in the axis's first span, and in the others.
    pub first: usize,
    pub others: usize,
    /// Where it starts among the values that name places; `None` leaves those alone.
    pub names: Option<usize>,
}

impl Cut {
    pub fn at(start: usize, count: usize) -> Self {
        Self {
            count,
            first: start,
            others: start,
            names: Some(start),
        }
    }
}

#[derive(Clone)]
struct Table {
    extents: Vec<usize>,
    cells: Vec<i64>,
}

impl Table {
    /// Keeps these places of a dimension, in this order. One past the end gives zeros.
    fn select(&mut self, dim: usize, places: &[usize]) {
        let outer: usize = self.extents[..dim].iter().product();
        let inner: usize = self.extents[dim + 1..].iter().product();
        let len = std::mem::replace(&mut self.extents[dim], places.len());
        let mut cells = Vec::with_capacity(outer * places.len() * inner);
        for (row, &place) in (0..outer).cartesian_product(places) {
            match place < len {
                true => cells.extend(&self.cells[(row * len + place) * inner..][..inner]),
                false => cells.resize(cells.len() + inner, 0),
            }
        }
        self.cells = cells;
    }

    /// Cut or padded to the input's sizes, and moved into its domain.
    fn fitted(&self, input: &Input) -> Vec<i64> {
        let mut table = self.clone();
        for (dim, len) in extents(input)
            .into_iter()
            .enumerate()
            .take(self.extents.len())
        {
            if table.extents[dim] != len {
                table.select(dim, &(0..len).collect_vec());
            }
        }
        table.cells.resize(input.cells.len(), 0);
        table
            .cells
            .iter()
            .map(|&cell| clamp(&input.domain, cell))
            .collect()
    }

    fn total(&self) -> i64 {
        self.cells.iter().sum()
    }

    /// Takes one from each of the greatest positive cells, and says from how many.
    fn skim(&mut self, count: i64) -> i64 {
        let positive = self.cells.iter_mut().filter(|cell| **cell > 0);
        let greatest = positive
            .ordered_by_key(|cell| Reverse(**cell))
            .take(count as usize);
        greatest.map(|cell| *cell -= 1).count() as i64
    }
}

pub struct Draft(Vec<Table>);

impl Draft {
    pub fn of(block: &Block, cells: &[i64]) -> Self {
        let table = |input: &Input| Table {
            extents: extents(input),
            cells: cells[input.cells.clone()].to_vec(),
        };
        Self(block.inputs.iter().map(table).collect())
    }

    /// The instance in range that is closest to the draft. Preconditions are not checked.
    pub fn fit(&self, scope: &Scope) -> Result<Option<Instance>> {
        let block = scope.block(
            &mut |input, dim, lengths| {
                let length = lengths.nearest(*self.0[input].extents.get(dim)? as i64)?;
                Some(IndexRange::of_length(length as usize))
            },
            &mut |index, input| Some(self.0[index].fitted(input)),
        )?;
        Ok(block.map(|block| Instance {
            cells: self.cells_in(&block),
            block,
        }))
    }

    /// The block's instance that is closest to the draft.
    pub fn cells_in(&self, block: &Block) -> Vec<i64> {
        let cells = |(table, input): (&Table, &Input)| match &input.fixed {
            Some(field) => field.cells.iter().collect(),
            None => table.fitted(input),
        };
        self.0.iter().zip(&block.inputs).flat_map(cells).collect()
    }

    fn recount(&mut self, axis: &Axis, change: i64) {
        if let Some(count) = axis.count {
            self.0[count].cells[0] += change;
        }
    }

    fn rename(&mut self, axis: &Axis, new_place: impl Fn(i64) -> i64) {
        for &(input, first) in &axis.labels {
            let Table { extents, cells } = &mut self.0[input];
            let row = if axis.edge_table == Some(input) {
                extents[1].max(1)
            } else {
                1
            };
            for cell in cells.chunks_mut(row).flat_map(|row| row.iter_mut().take(2)) {
                *cell = first + new_place(*cell - first);
            }
        }
    }

    /// Gives each span the places that `places(span's index, span's length)` lists.
    fn select(&mut self, axis: &Axis, places: impl Fn(usize, usize) -> Vec<usize>) {
        for (span, &(input, dim)) in axis.spans.iter().enumerate() {
            let table = &mut self.0[input];
            table.select(dim, &places(span, table.extents[dim]));
        }
    }

    /// For each place of the axis, whether some value names it.
    pub fn named_places(&self, axis: &Axis) -> Vec<bool> {
        let mut is_named = vec![false; axis.len];
        for &(input, first) in &axis.labels {
            for name in &self.0[input].cells {
                let place = usize::try_from(name - first).ok();
                place
                    .and_then(|place| is_named.get_mut(place))
                    .into_iter()
                    .for_each(|flag| *flag = true);
            }
        }
        is_named
    }

    /// Keeps only these places, in this order. A value that names a place then names its `heir`.
    pub fn keep(&mut self, axis: &Axis, places: &[usize], heir: impl Fn(usize) -> usize) {
        let mut new_places = vec![0; axis.len];
        (0..)
            .zip(places)
            .for_each(|(new, &old)| new_places[old] = new);
        self.select(axis, |_, len| {
            places
                .iter()
                .copied()
                .filter(|&place| place < len)
                .collect()
        });
        self.rename(axis, |name| match usize::try_from(name) {
            Ok(place) if place < axis.len => new_places[heir(place)],
            _ => 0,
        });
        self.recount(axis, places.len() as i64 - axis.len as i64);
    }

    /// Renames the places that are named by their ranks, as a permutation needs after a cut.
    pub fn close_gaps(&mut self, axis: &Axis) {
        let named = self.named_places(axis).into_iter();
        let ranks = named.scan(0, |count, is_named| {
            Some(std::mem::replace(count, *count + i64::from(is_named)))
        });
        let ranks = ranks.collect_vec();
        self.rename(axis, |name| {
            ranks.get(name as usize).copied().unwrap_or(name)
        });
    }

    /// Inserts a copy of a place after it.
    pub fn repeat(&mut self, axis: &Axis, place: usize) {
        self.select(axis, |_, len| {
            (0..len).merge([place.min(len.saturating_sub(1))]).collect()
        });
        self.rename(axis, |name| name + i64::from(name > place as i64));
        self.recount(axis, 1);
    }

    pub fn swap(&mut self, axis: &Axis, a: usize, b: usize) {
        let swapped = |place| {
            if place == a {
                b
            } else if place == b {
                a
            } else {
                place
            }
        };
        self.select(axis, |_, len| (0..len).map(swapped).collect());
        self.rename(axis, |name| swapped(name as usize) as i64);
    }

    /// Items that name a deleted place go with it, as edges go with a vertex.
    pub fn cut(&mut self, axes: &[Axis], axis: &Axis, cut: Cut) {
        if let Some(start) = cut.names {
            let gone = start as i64..(start + cut.count) as i64;
            let lists = axes.iter().filter(|other| !other.spans.is_empty());
            for other in lists.filter(|other| other.spans != axis.spans) {
                let mut orphans = vec![false; other.len];
                for &(input, first) in &axis.labels {
                    let table = &self.0[input];
                    if other.spans.contains(&(input, 0)) {
                        for cell in table
                            .cells
                            .iter()
                            .positions(|name| gone.contains(&(name - first)))
                        {
                            orphans[cell * table.extents[0] / table.cells.len()] = true;
                        }
                    }
                }
                self.select(other, |_, len| {
                    (0..len).filter(|&item| !orphans[item]).collect()
                });
                self.recount(
                    other,
                    -(orphans.iter().filter(|&&orphan| orphan).count() as i64),
                );
            }
            self.rename(axis, |name| {
                name.min(gone.start).max(name - cut.count as i64)
            });
        }
        self.select(axis, |span, len| {
            let start = if span == 0 { cut.first } else { cut.others };
            let start = start.min(len.saturating_sub(cut.count));
            (0..start).chain(start + cut.count..len).collect()
        });
        self.recount(axis, -(cut.count as i64));
    }

    /// Where two lists had equal totals in `before`, as the margins of a table do, lowers their
    /// values until they have again, and says whether there were such lists. With `crossing`,
    /// each list also loses what its partner's deleted items held.
    pub fn rebalance(&mut self, before: &Instance, crossing: bool) -> bool {
        let old = Self::of(&before.block, &before.cells).0;
        let is_counts = |table: &Table| {
            table.extents.len() == 1
                && table
                    .cells
                    .iter()
                    .all(|cell| (0..=MAX_BALANCED_TOTAL).contains(cell))
                && (1..=MAX_BALANCED_TOTAL).contains(&table.total())
        };
        let Some((a, b)) = (old.iter().positions(is_counts).collect_vec().into_iter())
            .tuple_combinations()
            .find(|&(a, b)| old[a].total() == old[b].total())
        else {
            return false;
        };
        let lost = |list: usize| {
            old[list]
                .cells
                .len()
                .saturating_sub(self.0[list].cells.len())
        };
        let [from_a, from_b] =
            [a, b].map(|list| (lost(list) as i64, old[list].total() - self.0[list].total()));
        for (list, (items, total)) in [(a, from_b), (b, from_a)] {
            for item in (0..items).filter(|_| crossing) {
                self.0[list].skim((total + item) / items);
            }
            // A count that is bounded by its partner's length stays so.
            let partner = a + b - list;
            if before.block.inputs[list].domain.hull() == Some((0, old[partner].cells.len() as i64))
            {
                let most = self.0[partner].cells.len() as i64;
                self.0[list]
                    .cells
                    .iter_mut()
                    .for_each(|cell| *cell = most.min(*cell));
            }
        }
        let mut excess = self.0[a].total() - self.0[b].total();
        let heavier = &mut self.0[if excess > 0 { a } else { b }];
        excess = excess.abs();
        while let taken @ 1.. = heavier.skim(excess) {
            excess -= taken;
        }
        true
    }
}
