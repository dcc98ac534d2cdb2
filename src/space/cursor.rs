//! Steps through a block's valid instances in lexicographic order: all those of one weight, or
//! all in a stretch. An invalid prefix is skipped whole, so tight preconditions cost little.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::block::Block;
use super::guard::Guard;
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::Domain;
use crate::lang::Model;

struct Digit {
    cell: usize,
    domain: Domain,
    origin: i64,
    /// The least and the most that the digits after this one can weigh.
    rest: (u128, u128),
}

pub struct Cursor<'p> {
    pub block: Arc<Block>,
    guard: Guard<'p>,
    digits: Vec<Digit>,
    cells: Vec<i64>,
    /// What the digits can weigh together, and what everything else weighs.
    spread: (u128, u128),
    base: u128,
    /// In a run by weight, what is left for each digit and those after it; else empty.
    left: Vec<u128>,
    end: Option<Vec<i64>>,
    /// How many leading digits the next instance may share with `cells`; `None` at the end.
    /// More than there are digits means that `cells` itself is next.
    keep: Option<usize>,
}

impl<'p> Cursor<'p> {
    pub fn new(model: &'p Model, block: Arc<Block>, budget: Budget) -> Result<Self> {
        let mut digits: Vec<Digit> = block
            .free_cells()
            .map(|(cell, input)| Digit {
                cell,
                domain: input.domain.clone(),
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
        Ok(Self {
            cells: block.first(),
            block,
            guard,
            digits,
            spread,
            base,
            left: Vec::new(),
            end: None,
            keep: None,
        })
    }

    /// The weights of the block's instances lie within these.
    pub fn weights(&self) -> RangeInclusive<u128> {
        self.base + self.spread.0..=self.base + self.spread.1
    }

    /// Starts on the instances at these positions in the block, which counts invalid ones too.
    pub fn start_stretch(&mut self, positions: Range<u128>) {
        self.left.clear();
        self.end = self.at(positions.end);
        self.keep = self.at(positions.start).map(|cells| {
            self.cells = cells;
            self.digits.len() + 1
        });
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

    pub fn start_weight(&mut self, weight: u128) {
        self.end = None;
        self.left = vec![weight.saturating_sub(self.base); self.digits.len() + 1];
        let found = self.weights().contains(&weight) && self.seek(0, i64::MIN);
        self.keep = found.then_some(self.digits.len() + 1);
    }

    /// Gives the digit at `place` its least value from `from` on, and those after it their least,
    /// backing up as needed. False when that runs off the front.
    #[inline]
    fn seek(&mut self, mut place: usize, mut from: i64) -> bool {
        while let Some(digit) = self.digits.get(place) {
            let value = match self.left.get(place) {
                None => digit.domain.at_least(from),
                Some(&left) => digit.least_leaving(left, from),
            };
            if let Some(value) = value {
                self.cells[digit.cell] = value;
                if let Some(&left) = self.left.get(place) {
                    self.left[place + 1] = left - u128::from(value.abs_diff(digit.origin));
                }
                (place, from) = (place + 1, i64::MIN);
            } else if place > 0 {
                place -= 1;
                from = self.cells[self.digits[place].cell] + 1;
            } else {
                return false;
            }
        }
        true
    }

    #[inline]
    pub fn next(&mut self, budget: Budget) -> Result<Option<&[i64]>> {
        let mut rejected = 0u32;
        while let Some(keep) = self.keep.take() {
            let moved = keep > self.digits.len()
                || (keep > 0 && self.seek(keep - 1, self.cells[self.digits[keep - 1].cell] + 1));
            if !moved || self.end.as_ref().is_some_and(|end| self.cells >= *end) {
                break;
            }
            if self.guard.admits(&self.cells, budget)? {
                self.keep = Some(self.digits.len());
                return Ok(Some(&self.cells));
            }
            let prefix = self.guard.refuted_prefix(&self.cells);
            self.keep = Some(self.digits.partition_point(|digit| digit.cell < prefix));
            rejected = rejected.wrapping_add(1);
            if rejected.is_multiple_of(256) && budget.is_spent() {
                return Err(budget.error());
            }
        }
        Ok(None)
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
