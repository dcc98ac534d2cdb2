//! Keeps bounds on the cells that are still open while a cursor fixes them from the left, so that
//! it does not enter a prefix that no valid instance has.
//!
//! It only ever rules out values that the relations, or the wanted weight, forbid. That is bounds
//! propagation, which leaves no dead end under an order, a sum or a permutation.

use std::collections::VecDeque;

use itertools::Itertools;

use super::relations::{Inequality, Relations};
use crate::ir::Bounds;

/// One propagation revises each inequality at most this often on average. A cycle such as
/// `a < b < a` would otherwise take as long as the domains are large.
const REVISIONS: usize = 64;

/// Cells whose sum is known better than by their bounds. No cell is in two.
struct Group {
    cells: Vec<usize>,
    is_distinct: bool,
    least: i128,
    most: i128,
}

pub struct Narrowing {
    /// By cell: its bounds, the value that weighs nothing, the inequalities that it is in, and the
    /// earlier cells that it differs from.
    bounds: Vec<Bounds>,
    origins: Vec<i64>,
    watches: Vec<Vec<usize>>,
    differs: Vec<Vec<usize>>,
    inequalities: Vec<Inequality>,
    groups: Vec<Group>,
    /// The free cells that are in no group.
    loose: Vec<usize>,
    /// What the free cells must weigh together.
    weight: Option<u128>,
    trail: Vec<(usize, Bounds)>,
    queue: VecDeque<usize>,
    is_queued: Vec<bool>,
    scratch: (Vec<i64>, Vec<i64>),
    /// False when no instance is valid.
    is_possible: bool,
}

impl Narrowing {
    /// `free` has each cell that a relation may mention, with its bounds and its origin.
    pub fn new(relations: Relations, free: &[(usize, Bounds, i64)]) -> Self {
        let count = free.last().map_or(0, |last| last.0 + 1);
        let mut narrowing = Self {
            bounds: vec![Bounds::exactly(0); count],
            origins: vec![0; count],
            watches: vec![Vec::new(); count],
            differs: vec![Vec::new(); count],
            groups: Vec::new(),
            loose: free.iter().map(|free| free.0).collect(),
            weight: None,
            trail: Vec::new(),
            queue: (0..relations.inequalities.len()).collect(),
            is_queued: vec![true; relations.inequalities.len()],
            inequalities: relations.inequalities,
            scratch: Default::default(),
            is_possible: true,
        };
        for &(cell, bounds, origin) in free {
            (narrowing.bounds[cell], narrowing.origins[cell]) = (bounds, origin);
        }
        for (index, inequality) in narrowing.inequalities.iter().enumerate() {
            for &(_, cell) in &inequality.terms {
                narrowing.watches[cell].push(index);
            }
        }
        for (&a, &b) in relations
            .distinct
            .iter()
            .flat_map(|cells| cells.iter().tuple_combinations())
        {
            narrowing.differs[a.max(b)].push(a.min(b));
        }
        for earlier in &mut narrowing.differs {
            earlier.sort_unstable();
            earlier.dedup();
        }
        narrowing.is_possible = narrowing.propagate() && narrowing.form_groups();
        narrowing.trail.clear();
        narrowing
    }

    /// False when a group has no values.
    fn form_groups(&mut self) -> bool {
        let differ = |a: usize, b: usize| self.differs[a.max(b)].binary_search(&a.min(b)).is_ok();
        let mut candidates: Vec<Vec<usize>> = Vec::new();
        for &cell in self
            .loose
            .iter()
            .filter(|&&cell| self.bounds[cell].low >= self.origins[cell])
        {
            match candidates
                .iter_mut()
                .find(|clique| clique.iter().all(|&other| differ(cell, other)))
            {
                Some(clique) => clique.push(cell),
                None => candidates.push(vec![cell]),
            }
        }
        let cliques = candidates.len();
        let is_plain = |sum: &&Inequality| {
            let is_above_origin = |cell: usize| self.bounds[cell].low >= self.origins[cell];
            sum.terms
                .iter()
                .all(|&(weight, cell)| weight == sum.terms[0].0 && is_above_origin(cell))
        };
        let cells_of = |sum: &Inequality| sum.terms.iter().map(|term| term.1).collect_vec();
        let sums = self.inequalities.iter().filter(is_plain).collect_vec();
        candidates.extend(sums.iter().map(|sum| cells_of(sum)));
        for (place, cells) in candidates.into_iter().enumerate() {
            if cells.len() < 2 || !cells.iter().all(|cell| self.loose.contains(cell)) {
                continue;
            }
            let (mut least, mut most) = (i128::MIN, i128::MAX);
            for sum in sums
                .iter()
                .filter(|sum| sum.terms.len() == cells.len() && cells_of(sum) == cells)
            {
                match i128::from(sum.terms[0].0) {
                    weight @ 1.. => most = most.min(sum.limit.div_euclid(weight)),
                    weight => least = least.max(-sum.limit.div_euclid(-weight)),
                }
            }
            self.loose.retain(|cell| !cells.contains(cell));
            let is_distinct = place < cliques;
            self.groups.push(Group {
                cells,
                is_distinct,
                least,
                most,
            });
        }
        (0..self.groups.len()).all(|index| {
            let Some((least, most)) = self.sum_of(index) else {
                return false;
            };
            let group = &mut self.groups[index];
            // All permutations have one sum, so there is nothing more to learn on the way.
            if least == most && (group.least, group.most) == (i128::MIN, i128::MAX) {
                (group.is_distinct, group.least, group.most) = (false, least, most);
            }
            true
        })
    }

    /// Forgets all that was fixed. With a `weight`, the free cells must weigh that much.
    pub fn start(&mut self, weight: Option<u128>) -> bool {
        self.restore(0);
        self.weight = weight;
        self.is_possible && self.totals_fit()
    }

    /// The least and the most that the free cells can weigh.
    pub fn weights(&mut self) -> Option<(u128, u128)> {
        self.is_possible.then_some(())?;
        let (mut least, mut most) = (0, 0);
        for index in 0..self.groups.len() {
            let sum = self.sum_of(index)?;
            let origins: i128 = self.groups[index]
                .cells
                .iter()
                .map(|&cell| i128::from(self.origins[cell]))
                .sum();
            (least, most) = (
                least + (sum.0 - origins) as u128,
                most + (sum.1 - origins) as u128,
            );
        }
        for &cell in &self.loose {
            let (Bounds { low, high }, origin) = (self.bounds[cell], self.origins[cell]);
            least += u128::from(origin.clamp(low, high).abs_diff(origin));
            most += u128::from(low.abs_diff(origin).max(high.abs_diff(origin)));
        }
        Some((least, most))
    }

    fn totals_fit(&mut self) -> bool {
        match self.weight {
            Some(weight) => self
                .weights()
                .is_some_and(|(least, most)| (least..=most).contains(&weight)),
            None => (0..self.groups.len()).all(|index| {
                let Group {
                    is_distinct,
                    least,
                    most,
                    ..
                } = self.groups[index];
                !is_distinct
                    || (least, most) == (i128::MIN, i128::MAX)
                    || self.sum_of(index).is_some()
            }),
        }
    }

    /// Bounds on a group's sum, or `None` when it has no values.
    fn sum_of(&mut self, index: usize) -> Option<(i128, i128)> {
        let least = self.least_sum(index, 1)?.max(self.groups[index].least);
        let most = (-self.least_sum(index, -1)?).min(self.groups[index].most);
        (least <= most).then_some((least, most))
    }

    /// The least sum of a group's values times `sign`. Values that differ are each given the
    /// least one that is not taken, in the order of their lower bounds.
    fn least_sum(&mut self, index: usize, sign: i64) -> Option<i128> {
        let group = &self.groups[index];
        let ends = group.cells.iter().map(|&cell| match self.bounds[cell] {
            Bounds { low, high } if sign > 0 => (low, high),
            Bounds { low, high } => (-high, -low),
        });
        if !group.is_distinct {
            return Some(ends.map(|ends| i128::from(ends.0)).sum());
        }
        let (taken, open) = &mut self.scratch;
        taken.clear();
        open.clear();
        let mut top = i64::MIN;
        for (low, high) in ends {
            if low == high { &mut *taken } else { &mut *open }.push(low);
            top = top.max(high);
        }
        taken.sort_unstable();
        open.sort_unstable();
        let mut sum = taken.iter().map(|&value| i128::from(value)).sum();
        let (mut next, mut taken) = (i64::MIN, taken.iter().peekable());
        for &low in open.iter() {
            next = next.max(low);
            while let Some(&used) = taken.next_if(|&&used| used <= next) {
                next += i64::from(used == next);
            }
            (next <= top).then_some(())?;
            sum += i128::from(next);
            next += 1;
        }
        Some(sum)
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn restore(&mut self, mark: usize) {
        for (cell, bounds) in self.trail.drain(mark..).rev() {
            self.bounds[cell] = bounds;
        }
    }

    /// Fixes the first open cell at its least value from `from` on that is not ruled out.
    /// `next` gives the least value from some value on that its domain has.
    pub fn fix_least(
        &mut self,
        cell: usize,
        from: i64,
        next: impl Fn(i64) -> Option<i64>,
    ) -> Option<i64> {
        let (mark, Bounds { low, high }) = (self.mark(), self.bounds[cell]);
        let mut value = from.max(low);
        loop {
            value = next(value).filter(|&value| value <= high)?;
            if self.differs[cell]
                .iter()
                .any(|&other| self.bounds[other].low == value)
            {
                value += 1;
                continue;
            }
            if self.narrow(cell, value, value) {
                return Some(value);
            }
            self.restore(mark);
            let mut has_some = |low: i64, high: i64| {
                let fits = low <= high && self.narrow(cell, low, high);
                self.restore(mark);
                fits
            };
            value += 1;
            has_some(value, high).then_some(())?;
            // Gallops over the values that fail together.
            let mut reach = 1;
            while reach < high - value && !has_some(value, value + reach) {
                (value, reach) = (value + reach + 1, reach.saturating_mul(2));
            }
        }
    }

    fn narrow(&mut self, cell: usize, low: i64, high: i64) -> bool {
        self.set(cell, Bounds { low, high }, usize::MAX);
        self.propagate() && self.totals_fit()
    }

    /// `cause` is the inequality that found these bounds, and has nothing to learn from them.
    fn set(&mut self, cell: usize, bounds: Bounds, cause: usize) {
        let old = std::mem::replace(&mut self.bounds[cell], bounds);
        if old == bounds {
            return;
        }
        self.trail.push((cell, old));
        for &index in self.watches[cell].iter().filter(|&&index| index != cause) {
            if !std::mem::replace(&mut self.is_queued[index], true) {
                self.queue.push_back(index);
            }
        }
    }

    fn propagate(&mut self) -> bool {
        let (mut revisions, mut holds) = (REVISIONS * self.inequalities.len(), true);
        while let Some(index) = self.queue.pop_front() {
            self.is_queued[index] = false;
            if holds && revisions > 0 {
                revisions -= 1;
                holds = self.revise(index);
            }
        }
        holds
    }

    /// No term may rise above its least value by more than the inequality has to spare.
    fn revise(&mut self, index: usize) -> bool {
        let least = |&(weight, cell): &(i64, usize)| {
            let Bounds { low, high } = self.bounds[cell];
            i128::from(weight) * i128::from(if weight > 0 { low } else { high })
        };
        let inequality = &self.inequalities[index];
        let Ok(spare) =
            u128::try_from(inequality.limit - inequality.terms.iter().map(least).sum::<i128>())
        else {
            return false;
        };
        let Ok(spare) = u64::try_from(spare) else {
            return true;
        };
        for place in 0..inequality.terms.len() {
            let (weight, cell) = self.inequalities[index].terms[place];
            let (Bounds { low, high }, step) = (self.bounds[cell], weight.unsigned_abs());
            if high.abs_diff(low).saturating_mul(step) > spare {
                let room = (spare / step) as i64;
                let (low, high) = if weight > 0 {
                    (low, low + room)
                } else {
                    (high - room, high)
                };
                self.set(cell, Bounds { low, high }, index);
            }
        }
        true
    }
}
