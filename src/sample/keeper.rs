//! Plants instances around a known good answer: changes the inputs while that answer stays valid
//! and keeps its objective. The optimum then cannot get worse, so whatever a heuristic loses is
//! lost against it. Filling the answer's slack gives the perfect fits on which heuristics fail.
//!
//! Invariant: every instance that comes out is valid and in its block. Only the evaluator is used.

use itertools::Itertools;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

use super::chance::{Random, clamp, log_uniform};
use super::mutate::nudge;
use crate::ir::{Evaluator, Node, Shape};
use crate::space::{Block, Input};

/// The most cells whose slack is filled in one instance.
const MAX_FILLED: usize = 32;

/// For the instances of one shape.
pub struct Keeper {
    evaluator: Evaluator,
    /// The preconditions and the constraints.
    checks: Vec<Node>,
    objective: Option<Node>,
    /// The cells that the shape leaves symbolic, in order. No others may change.
    slots: Vec<usize>,
}

impl Keeper {
    pub fn new(shape: &Shape) -> Self {
        let checks = (shape.preconditions.iter())
            .chain(&shape.soundness)
            .chain(&shape.constraints);
        let checks = checks.map(|check| check.holds).collect_vec();
        let objective = shape.objective.map(|objective| objective.value);
        let slots = shape.graph.input_nodes().into_iter().map(|input| input.0);
        Self {
            evaluator: Evaluator::new(&shape.graph, checks.iter().copied().chain(objective)),
            slots: slots.sorted_unstable().collect(),
            checks,
            objective,
        }
    }

    /// The answer's objective, if the instance is valid and the answer is one of its answers.
    fn objective(&mut self, cells: &[i64], answer: &[i64]) -> Option<i64> {
        let values = self.evaluator.run(cells, answer);
        let holds = self.checks.iter().all(|&check| values.holds(check));
        holds.then(|| self.objective.map_or(0, |node| values.value(node)))
    }

    /// Makes up to `steps` small changes that `answer` survives. If `is_level`, its objective too.
    pub fn wander(
        &mut self,
        random: &mut Random,
        block: &Block,
        cells: &mut [i64],
        answer: &[i64],
        (steps, is_level): (u64, bool),
    ) {
        let level = self.objective(cells, answer);
        let (mut left, mut changed) = (steps, cells.to_vec());
        for _ in 0..8 * steps {
            match random.random() {
                true => nudge(random, block, &mut changed),
                false => self.transfer(random, block, &mut changed),
            }
            let is_free = |slot: usize| self.slots.binary_search(&slot).is_ok();
            let is_new = changed != cells
                && (0..cells.len()).all(|slot| changed[slot] == cells[slot] || is_free(slot));
            let objective = is_new.then(|| self.objective(&changed, answer)).flatten();
            if objective.is_none() || (is_level && objective != level) {
                changed.copy_from_slice(cells);
                continue;
            }
            cells.copy_from_slice(&changed);
            left -= 1;
            if left == 0 {
                break;
            }
        }
    }

    /// Moves an amount from one cell to another, or adds it to one cell or to all that equal it.
    fn transfer(&self, random: &mut Random, block: &Block, cells: &mut [i64]) {
        let Some(&slot) = self.slots.choose(random) else {
            return;
        };
        let input = input_of(block, slot);
        let (other, old) = (random.random_range(input.cells.clone()), cells[slot]);
        let most = old.unsigned_abs().max(cells[other].unsigned_abs());
        let amount = log_uniform(random, most) as i64 * if random.random() { 1 } else { -1 };
        let new = clamp(&input.domain, old.saturating_add(amount));
        match random.random_range(0..4) {
            0 => set(input, cells, slot, new),
            1 => (cells[input.cells.clone()].iter_mut())
                .filter(|cell| **cell == old)
                .for_each(|cell| *cell = new),
            _ => {
                set(input, cells, slot, new);
                let rest = clamp(&input.domain, cells[other].saturating_sub(new - old));
                set(input, cells, other, rest);
            }
        }
    }

    /// Uses up the answer's slack: each cell moves toward a value at which the answer would break
    /// or change its objective, and stops just short of it.
    pub fn fill(&mut self, random: &mut Random, block: &Block, cells: &mut [i64], answer: &[i64]) {
        let Some(level) = self.objective(cells, answer) else {
            return;
        };
        let mut slots = self.slots.clone();
        let slots = slots.partial_shuffle(random, MAX_FILLED).0;
        // A first round of partial moves spreads the slack over several cells.
        let rounds: &[bool] = if random.random() {
            &[false, true]
        } else {
            &[true]
        };
        for (&is_whole, &slot) in rounds.iter().cartesian_product(&*slots) {
            let (input, start) = (input_of(block, slot), cells[slot]);
            let mut keeps = |value: i64| {
                let mut changed = cells.to_vec();
                set(input, &mut changed, slot, clamp(&input.domain, value));
                self.objective(&changed, answer) == Some(level)
            };
            let (low, high) = input.domain.hull().unwrap_or((start, start));
            let ends = [low, high]
                .into_iter()
                .filter(|&end| !keeps(end))
                .collect_vec();
            let Some(&(mut bad)) = ends.choose(random) else {
                continue;
            };
            let mut good = start;
            while good.abs_diff(bad) > 1 {
                let middle = good.midpoint(bad);
                *(if keeps(middle) { &mut good } else { &mut bad }) = middle;
            }
            let partial = random.random_range(start.min(good)..=start.max(good));
            let value = if !is_whole && keeps(partial) {
                partial
            } else {
                good
            };
            set(input, cells, slot, clamp(&input.domain, value));
        }
    }
}

fn input_of(block: &Block, slot: usize) -> &Input {
    let mut inputs = block.inputs.iter();
    (inputs.find(|input| input.cells.contains(&slot))).expect("each cell belongs to an input")
}

/// In a square table, the mirrored cell follows if it was equal.
fn set(input: &Input, cells: &mut [i64], slot: usize, value: i64) {
    if let ([rows, columns], None) = (&input.dims[..], input.universe)
        && rows.len() == columns.len()
    {
        let (place, side) = (slot - input.cells.start, rows.len());
        let mirror = input.cells.start + place % side * side + place / side;
        if cells[mirror] == cells[slot] {
            cells[mirror] = value;
        }
    }
    cells[slot] = value;
}
