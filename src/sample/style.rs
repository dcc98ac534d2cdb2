//! Fills cells in one of many styles, since uniform values almost never tie, nest or add up.
//!
//! The result lies in the cells' domains, but may break a precondition.

use itertools::Itertools;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

use super::chance::{Random, any_value, clamp, density, log_uniform, ranked};
use crate::ir::Domain;
use crate::space::{Block, Input};

/// The part of a domain that values come from.
#[derive(Clone, Copy)]
enum Window {
    Whole,
    Lightest,
    Anywhere,
    Top,
}

/// What the inputs of one instance mostly share, so that their magnitudes suit each other.
#[derive(Clone, Copy)]
pub struct Style {
    window: Window,
    /// The window's share of the domain's binary digits.
    scale: f64,
}

impl Style {
    pub fn any(random: &mut Random) -> Self {
        let window = match random.random_range(0..100) {
            0..45 => Window::Whole,
            45..85 => Window::Lightest,
            85..94 => Window::Anywhere,
            _ => Window::Top,
        };
        let scale: f64 = random.random();
        Self {
            window,
            scale: if random.random() {
                scale
            } else {
                scale * scale
            },
        }
    }

    /// The window's first rank, and how many values it has.
    fn ranks(self, random: &mut Random, domain: &Domain) -> (u64, u64) {
        let size = domain.size();
        let floor = 2u64 << (self.scale * f64::from(size.ilog2())) as u32;
        let span = (floor + random.random_range(0..floor)).min(size);
        match self.window {
            Window::Whole => (0, size),
            Window::Lightest => (
                domain.rank(0).saturating_sub(span / 2).min(size - span),
                span,
            ),
            Window::Anywhere => (random.random_range(0..=size - span), span),
            Window::Top => (size - span, span),
        }
    }

    pub fn fill_input(self, random: &mut Random, input: &Input, cells: &mut [i64]) {
        let row = input.universe.or(input.dims.last().copied());
        self.fill(random, &input.domain, row.map_or(1, |row| row.len()), cells);
    }

    /// `cells` is a table with rows of this length.
    pub fn fill(self, random: &mut Random, domain: &Domain, row: usize, cells: &mut [i64]) {
        if cells.is_empty() {
            return;
        }
        let style = if random.random_ratio(1, 4) {
            Self::any(random)
        } else {
            self
        };
        let (first, span) = style.ranks(random, domain);
        spread(random, span, row, cells);
        for cell in cells.iter_mut() {
            *cell = ranked(domain, first + *cell as u64);
        }
        arrange(random, row, cells);
    }
}

/// Fills `cells` with ranks below `span`.
fn spread(random: &mut Random, span: u64, row: usize, cells: &mut [i64]) {
    let share = density(random, cells.len());
    let last = span as i64 - 1;
    let any = |random: &mut Random| random.random_range(0..=last);
    let end = |high: bool| if high { last } else { 0 };
    match random.random_range(0..100) {
        0..20 if row < cells.len() => {
            // Rows and columns each have a level. Without noise this is a shuffled staircase.
            let noise = [0.0, 0.0, 0.2, 1.0][random.random_range(0..4)];
            let columns = (0..row).map(|_| random.random()).collect::<Vec<f64>>();
            for cells in cells.chunks_mut(row) {
                let level = random.random::<f64>() + share - 0.5;
                for (cell, &column) in cells.iter_mut().zip(&columns) {
                    let high = column + noise * (random.random::<f64>() - 0.5) < level;
                    *cell = if high && last > 1 {
                        any(random)
                    } else {
                        end(high)
                    };
                }
            }
        }
        20..27 => {
            let (mut value, run) = (any(random), 1 + log_uniform(random, row as u64) as u32);
            cells.fill_with(|| {
                if random.random_ratio(1, run) {
                    value = any(random);
                }
                value
            });
        }
        pick if span == 2 || (27..33).contains(&pick) => {
            cells.fill_with(|| end(random.random_bool(share)));
        }
        33..40 => cells.fill_with(|| {
            if random.random_bool(share) {
                any(random)
            } else {
                0
            }
        }),
        40..50 => cells.fill_with(|| log_uniform(random, span) as i64 - 1),
        50..60 => {
            let palette = [(); 4].map(|()| any(random));
            let colors = random.random_range(1..=palette.len());
            cells.fill_with(|| palette[random.random_range(0..colors)]);
        }
        _ => cells.fill_with(|| any(random)),
    }
}

fn arrange(random: &mut Random, row: usize, cells: &mut [i64]) {
    let rows = cells.len() / row;
    match random.random_range(0..100) {
        0..7 => cells.chunks_mut(row).for_each(<[i64]>::sort_unstable),
        7..12 => cells
            .chunks_mut(row)
            .for_each(|row| row.sort_unstable_by(|a, b| b.cmp(a))),
        12..16 => {
            let period = log_uniform(random, row as u64) as usize;
            (period..cells.len()).for_each(|cell| cells[cell] = cells[cell - period]);
        }
        16..22 => {
            for later in 1..rows {
                if random.random() {
                    let earlier = random.random_range(0..later) * row;
                    cells.copy_within(earlier..earlier + row, later * row);
                }
            }
        }
        22..27 if rows == row => {
            for (i, j) in (0..row).tuple_combinations() {
                cells[j * row + i] = cells[i * row + j];
            }
        }
        _ => {}
    }
}

pub fn free_inputs(block: &Block) -> Vec<&Input> {
    let is_free = |input: &&Input| input.fixed.is_none() && !input.cells.is_empty();
    block.inputs.iter().filter(is_free).collect()
}

/// Overwrites the cells that the block leaves free.
pub fn fill_instance(random: &mut Random, block: &Block, cells: &mut [i64]) {
    let style = Style::any(random);
    let inputs = free_inputs(block);
    for input in &inputs {
        style.fill_input(random, input, &mut cells[input.cells.clone()]);
    }
    let (scalars, arrays): (Vec<&Input>, Vec<&Input>) =
        inputs.iter().partition(|input| input.cells.len() == 1);
    for (earlier, later) in arrays.iter().tuple_combinations() {
        if earlier.cells.len() == later.cells.len() && random.random_ratio(2, 5) {
            follow(random, earlier, later, cells);
        }
    }
    if let Some(array) = arrays.choose(random).filter(|_| random.random_ratio(1, 6)) {
        let items = item_count(array);
        for _ in 0..log_uniform(random, items as u64 / 2) {
            let [from, to] = [(); 2].map(|()| random.random_range(0..items));
            for_each_item_cell(&arrays, items, [from, to], |from, to| {
                cells[to] = cells[from]
            });
        }
    }
    for scalar in scalars {
        if let Some(array) = arrays.choose(random).filter(|_| random.random()) {
            let total = near_sum(random, &cells[array.cells.clone()]);
            if scalar.domain.contains(total) {
                cells[scalar.cells.start] = total;
            }
        }
    }
}

pub fn item_count(input: &Input) -> usize {
    input.dims.first().map_or(1, |dim| dim.len())
}

/// Visits the matching cells of two items, in every array that has so many items.
pub fn for_each_item_cell(
    inputs: &[&Input],
    items: usize,
    pair: [usize; 2],
    mut visit: impl FnMut(usize, usize),
) {
    for input in inputs.iter().filter(|input| item_count(input) == items) {
        let size = input.cells.len() / items;
        let [a, b] = pair.map(|item| input.cells.start + item * size);
        (0..size).for_each(|offset| visit(a + offset, b + offset));
    }
}

/// Makes one array another plus small offsets, or a shuffled copy.
fn follow(random: &mut Random, leader: &Input, follower: &Input, cells: &mut [i64]) {
    if random.random() {
        // Offsets matter most between values that are spread out.
        cells[leader.cells.clone()].fill_with(|| any_value(random, &leader.domain));
    }
    let offsets = match random.random_range(0..10) {
        0 => 0..=0,
        1 => -2..=2,
        2 => -random.random_range(1..=6)..=-1,
        3 => 1..=log_uniform(random, follower.domain.size() / 2) as i64,
        4 => 1..=random.random_range(2..=6),
        _ => {
            let least = random.random_range(1..=5);
            least..=least + random.random_range(0..=2)
        }
    };
    for (from, to) in leader.cells.clone().zip(follower.cells.clone()) {
        let value = cells[from].saturating_add(random.random_range(offsets.clone()));
        cells[to] = clamp(&follower.domain, value);
    }
    if offsets == (0..=0) && random.random() {
        cells[follower.cells.clone()].shuffle(random);
    }
}

/// The sum of all, of half, or of some of the values with repeats, give or take one.
fn near_sum(random: &mut Random, values: &[i64]) -> i64 {
    let (times, divisor) = match random.random_range(0..8) {
        0 => (1..=1, 1),
        1 => (1..=1, 2),
        2 => (0..=3, 1),
        _ => (0..=1, 1),
    };
    let sum = values.iter().fold(0i64, |sum, value| {
        sum.saturating_add(value.saturating_mul(random.random_range(times.clone())))
    });
    (sum / divisor).saturating_add([-1, 0, 0, 1][random.random_range(0..4)])
}
