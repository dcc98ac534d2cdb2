//! Valid neighbors of instances: a few cells changed, or an item more or less.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::chance::{Random, any_value, clamp, log_uniform, ranked};
use super::draft::{Axis, Cut, Draft};
use super::generator::Generator;
use super::hints::Hints;
use super::style::{for_each_item_cell, free_inputs, item_count};
use crate::budget::Budget;
use crate::error::Result;
use crate::lang::Model;
use crate::order::Order;
use crate::space::{Batch, Block, Input, Instance, Scope};

/// The neighbors come in about so many groups, each of one parent and in one block.
const GROUPS: usize = 6;
const GROUP_TRIES: usize = 64;
const NUDGE_TRIES: usize = 8;

/// `count` valid neighbors of some of the parents; fewer when they have hardly any.
pub fn neighbors(
    scope: &Scope,
    hints: &Hints,
    random: &mut Random,
    parents: &[Instance],
    count: usize,
    budget: Budget,
) -> Result<Vec<Batch>> {
    let (model, mut children) = (&scope.problem.model, Vec::new());
    for _ in 0..GROUP_TRIES {
        budget.check()?;
        let Some(parent) = parents.choose(random).filter(|_| children.len() < count) else {
            break;
        };
        let full = count.min(children.len() + count.div_ceil(GROUPS));
        let draft = match random.random_ratio(1, 3) {
            true => resize(model, random, parent)?,
            false => Draft::of(&parent.block, &parent.cells),
        };
        // A size that the scope refuses to build is no neighbor.
        let Ok(Some(mut base)) = draft.fit(scope) else {
            continue;
        };
        let wanted = full - children.len();
        let mut generator = Generator::new(
            model,
            hints,
            base.block.clone(),
            &base.cells,
            wanted,
            budget,
        )?;
        if base != *parent && generator.repair(random, &mut base.cells)? {
            children.push(base.clone());
        }
        let mut repair = |random: &mut Random, cells: &mut [i64]| generator.repair(random, cells);
        while children.len() < full
            && let Some(cells) = neighbor(random, &base.block, &base.cells, &mut repair)?
        {
            let block = base.block.clone();
            children.push(Instance { block, cells });
        }
    }
    children.order_by(|a, b| a.block.key.cmp(&b.block.key));
    Ok(Batch::group(children))
}

/// The parent with all its values multiplied by one factor and rounded, if that can be made valid.
/// The factor is random unless the `greatest` magnitude is given.
pub fn rescaled(
    scope: &Scope,
    hints: &Hints,
    random: &mut Random,
    parent: &Instance,
    is_value: &dyn Fn(usize) -> bool,
    greatest: Option<u64>,
    budget: Budget,
) -> Result<Option<Instance>> {
    let values = (parent.block.inputs.iter().enumerate()).filter(|input| is_value(input.0));
    let slots = values.flat_map(|input| input.1.cells.clone());
    let magnitudes = slots.clone().map(|slot| parent.cells[slot].unsigned_abs());
    let from = magnitudes.max().unwrap_or(0).max(1);
    let to = greatest.unwrap_or_else(|| match random.random_range(0..4) {
        0 => from.saturating_mul(1 + log_uniform(random, 4)),
        1 => random.random_range(from.div_ceil(2)..=from.saturating_mul(2)),
        _ => 1 + log_uniform(random, from),
    });
    let mut cells = parent.cells.clone();
    for slot in slots {
        let scaled = i128::from(cells[slot]) * i128::from(to.min(1 << 60));
        cells[slot] = (scaled + i128::from(from / 2)).div_euclid(from.into()) as i64;
    }
    let Ok(Some(mut child)) = Draft::of(&parent.block, &cells).fit(scope) else {
        return Ok(None);
    };
    let (model, block) = (&scope.problem.model, child.block.clone());
    let mut generator = Generator::new(model, hints, block, &child.cells, 1, budget)?;
    Ok(generator.repair(random, &mut child.cells)?.then_some(child))
}

fn resize(model: &Model, random: &mut Random, parent: &Instance) -> Result<Draft> {
    let mut draft = Draft::of(&parent.block, &parent.cells);
    let axes = Axis::all(model, parent)?;
    if let Some(axis) = axes.choose(random) {
        let place = random.random_range(0..axis.len.max(1));
        if axis.len == 0 || random.random() {
            draft.repeat(axis, place);
        } else {
            draft.cut(&axes, axis, Cut::at(place, 1));
        }
        if random.random() {
            draft.rebalance(parent, false);
        }
    }
    Ok(draft)
}

/// An instance that differs a little from `cells`, and that `repair` has made valid.
pub fn neighbor(
    random: &mut Random,
    block: &Block,
    cells: &[i64],
    mut repair: impl FnMut(&mut Random, &mut [i64]) -> Result<bool>,
) -> Result<Option<Vec<i64>>> {
    for _ in 0..NUDGE_TRIES {
        let mut changed = cells.to_vec();
        for _ in 0..log_uniform(random, 3) {
            nudge(random, block, &mut changed);
        }
        if repair(random, &mut changed)? && changed != cells {
            return Ok(Some(changed));
        }
    }
    Ok(None)
}

pub fn nudge(random: &mut Random, block: &Block, cells: &mut [i64]) {
    let inputs = free_inputs(block);
    let Some(&input) = inputs.choose(random) else {
        return;
    };
    let [a, b] = [(); 2].map(|()| random.random_range(input.cells.clone()));
    let items = item_count(input);
    let pair = [(); 2].map(|()| random.random_range(0..items));
    let sign = if random.random() { 1 } else { -1 };
    match random.random_range(0..100) {
        0..15 => {
            shift(input, &mut cells[a], sign);
            shift(input, &mut cells[b], -sign);
        }
        15..30 => {
            // The same cell of each parallel array, or any cell of the others.
            let aligned = random.random();
            for other in &inputs {
                let cell = match aligned && other.cells.len() == input.cells.len() {
                    true => other.cells.start + (a - input.cells.start),
                    false => random.random_range(other.cells.clone()),
                };
                shift(other, &mut cells[cell], sign);
            }
        }
        30..38 => cells.swap(a, b),
        38..46 => cells[a] = cells[b],
        46..52 => for_each_item_cell(&inputs, items, pair, |a, b| cells.swap(a, b)),
        52..58 => for_each_item_cell(&inputs, items, pair, |a, b| cells[a] = cells[b]),
        58..63 => cells[a] = any_value(random, &input.domain),
        63..66 => cells[a] = ranked(&input.domain, if sign > 0 { u64::MAX } else { 0 }),
        66..74 => {
            let step = log_uniform(random, cells[a].unsigned_abs() / 2) as i64;
            cells[a] = clamp(&input.domain, cells[a] + sign * step);
        }
        _ => {
            // The edge of a region is where one cell matters most.
            let edge = (a..input.cells.end - 1).find(|&cell| cells[cell] != cells[cell + 1]);
            let cell = edge.filter(|_| random.random());
            let cell = cell.map_or(a, |cell| cell + random.random_range(0..2));
            if !shift(input, &mut cells[cell], sign) {
                shift(input, &mut cells[cell], -sign);
            }
        }
    }
}

/// Moves to the domain's next value up or down, if there is one.
fn shift(input: &Input, cell: &mut i64, sign: i64) -> bool {
    let next = match sign > 0 {
        true => input.domain.at_least(*cell + 1),
        false => input.domain.at_most(*cell - 1),
    };
    *cell = next.unwrap_or(*cell);
    next.is_some()
}
