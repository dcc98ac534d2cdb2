//! Steps through a block's valid instances in lexicographic order: all those of one weight, or
//! all in a stretch. A value that an order, a sum or a difference between cells rules out is never
//! tried, and any other invalid prefix is skipped whole, so the work follows the valid instances.
//! The guard has the last word on each.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::block::Block;
use super::guard::Guard;
use super::narrowing::Narrowing;
use super::relations::Relations;
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::{Bounds, Domain, Node};
use crate::lang::Model;

/// Narrowing takes time in proportion to the cells at every step, so it is left out beyond these.
const NARROWED_CELLS: usize = 512;

struct Digit {
    cell: usize,
    domain: Domain,
    least: i64,
    greatest: i64,
    origin: i64,
    /// The least and the most that the digits after this one can weigh.
    rest: (u128, u128),
}

pub struct Cursor<'p> {
    pub block: Arc<Block>,
    guard: Guard<'p>,
    digits: Vec<Digit>,
    /// Every instance is valid, and every domain is one range.
    is_plain: bool,
    cells: Vec<i64>,
    /// What the digits can weigh together, and what everything else weighs.
    spread: (u128, u128),
    base: u128,
    /// What the digits of a valid instance can weigh.
    valid_spread: Option<(u128, u128)>,
    /// In a run by weight, what is left for each digit and those after it; else empty.
    left: Vec<u128>,
    end: Option<Vec<i64>>,
    /// The cell at which the latest instance first falls short of `end`.
    parting: Option<usize>,
    /// The digit that is to change next, and the least value that it may take; `None` at the end.
    resume: Option<(usize, i64)>,
    /// What the recognized preconditions leave open, and its state before each digit was fixed.
    narrowing: Option<Narrowing>,
    marks: Vec<usize>,
}

impl<'p> Cursor<'p> {
    pub fn new(model: &'p Model, block: Arc<Block>, budget: Budget) -> Result<Self> {
        let mut digits: Vec<Digit> = block
            .free_cells()
            .map(|(cell, input)| Digit {
                cell,
                domain: input.domain.clone(),
                least: input.domain.nth(0).unwrap_or(i64::MAX),
                greatest: input.domain.at_most(i64::MAX).unwrap_or(i64::MIN),
                origin: input.origin,
                rest: (0, 0),
            })
            .collect();
        let mut spread = (0, 0);
        for digit in digits.iter_mut().rev() {
            let weight = |value: Option<i64>| {
                value.map_or(0, |value| u128::from(value.abs_diff(digit.origin)))
            };
            let heaviest = weight(digit.domain.nth(0)).max(weight(digit.domain.at_most(i64::MAX)));
            digit.rest = spread;
            spread = (
                spread.0 + weight(digit.domain.nearest(digit.origin)),
                spread.1 + heaviest,
            );
        }
        let base = block
            .inputs
            .iter()
            .map(|input| input.weight(input.fixed.iter().flat_map(|field| field.cells.iter())))
            .sum();
        let guard = Guard::new(model, block.clone(), budget)?;
        let condition = guard.condition().filter(|_| digits.len() <= NARROWED_CELLS);
        let relations = condition.map(|(graph, valid)| Relations::of(graph, valid));
        let mut narrowing = relations
            .filter(|found| !found.is_empty())
            .map(|relations| {
                let free = |digit: &Digit| (digit.cell, Bounds::of(&digit.domain), digit.origin);
                Narrowing::new(relations, &digits.iter().map(free).collect::<Vec<_>>())
            });
        Ok(Self {
            is_plain: narrowing.is_none()
                && guard.condition().is_some_and(|own| own.1 == Node::TRUE)
                && digits.iter().all(|digit| digit.domain.ranges().len() == 1),
            valid_spread: narrowing.as_mut().map_or(Some(spread), Narrowing::weights),
            marks: vec![0; narrowing.as_ref().map_or(0, |_| digits.len() + 1)],
            narrowing,
            cells: block.first(),
            block,
            guard,
            digits,
            spread,
            base,
            left: Vec::new(),
            end: None,
            parting: None,
            resume: None,
        })
    }

    /// The weights of the block's instances lie within these.
    pub fn weights(&self) -> RangeInclusive<u128> {
        self.base + self.spread.0..=self.base + self.spread.1
    }

    /// The same for the valid instances; `None` when plainly there are none.
    pub(super) fn valid_weights(&self) -> Option<RangeInclusive<u128>> {
        let (least, most) = self.valid_spread?;
        Some(self.base + least..=self.base + most)
    }

    /// Starts on the instances at these positions in the block, which counts invalid ones too.
    /// A block may have more than positions can name, so `u128::MAX` stands for its end.
    pub fn start_stretch(&mut self, positions: Range<u128>) {
        self.left.clear();
        self.end = self.at(positions.end).filter(|_| positions.end < u128::MAX);
        (self.resume, self.parting) = (None, None);
        let Some(first) = self.at(positions.start).filter(|_| self.restart(None)) else {
            return;
        };
        for place in 0..self.digits.len() {
            let wanted = first[self.digits[place].cell];
            if self.fix_least(place, wanted) != Some(wanted) {
                self.resume = Some((place, wanted));
                return;
            }
        }
        self.resume = Some((self.digits.len(), i64::MIN));
    }

    fn restart(&mut self, weight: Option<u128>) -> bool {
        (self.narrowing.as_mut()).is_none_or(|narrowing| narrowing.start(weight))
    }

    fn at(&self, mut position: u128) -> Option<Vec<i64>> {
        let mut cells = self.cells.clone();
        for digit in self.digits.iter().rev() {
            let radix = u128::from(digit.domain.size());
            cells[digit.cell] = digit.domain.nth((position % radix) as u64)?;
            position /= radix;
        }
        (position == 0).then_some(cells)
    }

    /// Of the latest instance.
    pub fn position(&self) -> u128 {
        self.digits.iter().fold(0, |position: u128, digit| {
            let (radix, own) = (
                digit.domain.size(),
                digit.domain.rank(self.cells[digit.cell]),
            );
            position
                .saturating_mul(radix.into())
                .saturating_add(own.into())
        })
    }

    pub fn start_weight(&mut self, weight: u128) {
        (self.end, self.parting) = (None, None);
        self.left = vec![weight.saturating_sub(self.base); self.digits.len() + 1];
        let is_possible = self.weights().contains(&weight) && self.restart(Some(self.left[0]));
        self.resume = is_possible.then_some((0, i64::MIN));
    }

    /// Gives the digit at `place` its least value from `from` on. Those before it have theirs.
    #[inline]
    fn fix_least(&mut self, place: usize, from: i64) -> Option<i64> {
        let (digit, left) = (&self.digits[place], self.left.get(place).copied());
        let next = |from: i64| match left {
            None => digit.domain.at_least(from),
            Some(left) => digit.least_leaving(left, from),
        };
        let value = match &mut self.narrowing {
            None => next(from)?,
            Some(narrowing) => {
                narrowing.restore(self.marks[place]);
                let value = narrowing.fix_least(digit.cell, from, next)?;
                self.marks[place + 1] = narrowing.mark();
                value
            }
        };
        self.cells[digit.cell] = value;
        if let Some(left) = left {
            self.left[place + 1] = left - u128::from(value.abs_diff(digit.origin));
        }
        Some(value)
    }

    /// Where to go on once all instances that start with so many of these digits are done.
    #[inline]
    fn after(&self, digits: usize) -> Option<(usize, i64)> {
        let can_rise = |digit: &Digit| self.cells[digit.cell] < digit.greatest;
        let last = self.digits[..digits].iter().rposition(can_rise)?;
        Some((last, self.cells[self.digits[last].cell] + 1))
    }

    /// Whether all instances that start with the digits before `place` lie past the stretch. Those
    /// before `changed` are as at the last call.
    #[inline]
    fn is_past_end(&mut self, changed: usize, place: usize) -> bool {
        let cell =
            |place| (self.digits.get(place)).map_or(self.cells.len(), |own: &Digit| own.cell);
        let Some(end) = &self.end else {
            return false;
        };
        if self.parting.is_some_and(|parting| parting < cell(changed)) {
            return false;
        }
        let cells = cell(place);
        self.parting = (0..cells).find(|&cell| self.cells[cell] != end[cell]);
        (self.parting).map_or(cells == end.len(), |cell| self.cells[cell] > end[cell])
    }

    /// After running out of budget, a later call goes on from the same place.
    #[inline]
    pub fn next(&mut self, budget: Budget) -> Result<Option<&[i64]>> {
        match self.count_up() {
            true => Ok(Some(&self.cells)),
            false => self.search(budget),
        }
    }

    /// The next instance where all are valid and the end is not near: a plain carry.
    #[inline(always)]
    fn count_up(&mut self) -> bool {
        let Some((place, from)) = self.resume.filter(|_| self.is_plain) else {
            return false;
        };
        let (Some(parting), Some([rising, rest @ ..])) = (self.parting, self.digits.get(place..))
        else {
            return false;
        };
        if rising.cell <= parting || from < rising.least {
            return false;
        }
        self.cells[rising.cell] = from;
        rest.iter()
            .for_each(|digit| self.cells[digit.cell] = digit.least);
        self.resume = self.after(self.digits.len());
        true
    }

    fn search(&mut self, budget: Budget) -> Result<Option<&[i64]>> {
        let (count, mut misses) = (self.digits.len(), 0u32);
        while let Some((mut place, mut from)) = self.resume {
            let changed = place;
            while place < count && self.fix_least(place, from).is_some() {
                (place, from) = (place + 1, i64::MIN);
            }
            self.resume = Some((place, from));
            if self.is_past_end(changed, place) {
                self.resume = None;
            } else if place < count {
                self.resume = self.after(place);
            } else if self.guard.admits(&self.cells, budget)? {
                self.resume = self.after(count);
                return Ok(Some(&self.cells));
            } else {
                self.resume = self.after_invalid();
            }
            misses = misses.wrapping_add(1);
            if misses.is_multiple_of(256) {
                budget.check()?;
            }
        }
        Ok(None)
    }

    /// Skips the shortest prefix that the guard refutes, and the next values that it refutes too.
    fn after_invalid(&mut self) -> Option<(usize, i64)> {
        let prefix = self.guard.refuted_prefix(&self.cells);
        let (place, from) = self.after(self.digits.partition_point(|digit| digit.cell < prefix))?;
        let Digit { cell, greatest, .. } = self.digits[place];
        Some((place, self.guard.first_unrefuted(cell, from, greatest)))
    }
}

impl Digit {
    /// The least value from `from` on whose weight leaves a part of `left` that the rest can take.
    fn least_leaving(&self, left: u128, from: i64) -> Option<i64> {
        let clamp = |weight: u128| weight.min(crate::ir::INFINITY as u128 + 1) as i64;
        let (least, most) = (
            clamp(left.saturating_sub(self.rest.1)),
            clamp(left.checked_sub(self.rest.0)?),
        );
        let sides = [
            (self.origin - most, self.origin - least),
            (self.origin + least, self.origin + most),
        ];
        sides.into_iter().find_map(|(low, high)| {
            self.domain
                .at_least(low.max(from))
                .filter(|&value| value <= high)
        })
    }
}
