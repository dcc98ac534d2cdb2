//! The tableau, in integers over one common denominator (Edmonds, 1967), so no step takes a gcd.
//!
//! Invariant: each variable and each row's slack is a line of the tableau: a constant, a multiple of
//! the infinitesimal, and a multiple of each coordinate. There are as many coordinates as variables,
//! and the current point is where all are zero. A coordinate is the slack of a row, which may not be
//! negative, or is free. Bland's rule ends the search.

use std::cmp::Ordering;
use std::slice::ChunksExact;

use num_bigint::BigInt;
use num_integer::Integer;

use super::entry::Entry;
use crate::budget::Budget;
use crate::error::Result;
use crate::linear::Row;
use crate::order::Order;

/// A line's constant and its infinitesimal part come before the coordinates.
const CONSTANTS: usize = 2;

pub struct Lp {
    variables: usize,
    /// The lines of the variables, then those of the rows' slacks.
    tableau: Vec<Entry>,
    denominator: Entry,
    /// The row whose slack each coordinate is.
    coordinates: Vec<Option<usize>>,
}

#[derive(Debug)]
pub enum Feasibility {
    Point(Point),
    /// Rows by their place on the stack, with positive multipliers. In their sum all variables
    /// cancel, and the bound is negative, or zero with a strict row among them.
    Infeasible(Vec<(usize, BigInt)>),
}

/// Fractions over one positive denominator.
#[derive(Debug)]
pub struct Point {
    pub numerators: Vec<BigInt>,
    pub denominator: BigInt,
}

impl Lp {
    pub fn new(variables: usize) -> Self {
        let width = CONSTANTS + variables;
        let mut tableau = vec![Entry::ZERO; variables * width];
        for variable in 0..variables {
            tableau[variable * width + CONSTANTS + variable] = Entry::Small(1);
        }
        Self {
            variables,
            tableau,
            denominator: Entry::Small(1),
            coordinates: vec![None; variables],
        }
    }

    fn width(&self) -> usize {
        CONSTANTS + self.variables
    }

    fn slacks(&self) -> ChunksExact<'_, Entry> {
        self.tableau[self.variables * self.width()..].chunks_exact(self.width())
    }

    /// Adds a row; if it is `strict`, its sum must be below its bound.
    pub fn push(&mut self, row: &Row, strict: bool) {
        let (width, start) = (self.width(), self.tableau.len());
        let (zero, one) = (&Entry::ZERO, &Entry::Small(1));
        let bound = Entry::cross([&row.bound.into(), &self.denominator, zero, zero], one);
        self.tableau.push(bound);
        (self.tableau).push(zero.plus(-i64::from(strict), &self.denominator));
        self.tableau.resize(start + width, Entry::ZERO);
        let (earlier, line) = self.tableau.split_at_mut(start);
        for &(variable, weight) in &row.terms {
            let own = &earlier[..self.variables * width][variable * width..][..width];
            for (entry, own) in line.iter_mut().zip(own) {
                *entry = entry.plus(-weight, own);
            }
        }
    }

    /// Takes back the latest row, if there is one. If its slack is a coordinate, that becomes free.
    pub fn pop(&mut self) {
        if let Some(last) = self.slacks().len().checked_sub(1) {
            self.tableau.truncate(self.tableau.len() - self.width());
            let coordinates = self.coordinates.iter_mut();
            coordinates.for_each(|row| *row = row.filter(|&row| row != last));
        }
    }

    /// After an error, which says that the budget is spent, the program can still be used.
    pub fn solve(&mut self, budget: Budget) -> Result<Feasibility> {
        Ok(match self.repair(budget)? {
            None => Feasibility::Point(self.point()),
            Some(row) => Feasibility::Infeasible(self.multipliers(row)),
        })
    }

    /// Moves to a point that meets all rows, or gives a row that no move can meet.
    pub fn repair(&mut self, budget: Budget) -> Result<Option<usize>> {
        for pivots in 0usize.. {
            if pivots % 8 == 7 && budget.is_spent() {
                break;
            }
            let is_broken = |line: &&[Entry]| line[0].sign().then(line[1].sign()).is_lt();
            let mut broken = self.slacks().enumerate().filter(|line| is_broken(&line.1));
            let Some((row, line)) = broken.next() else {
                return Ok(None);
            };
            let coordinates = self.coordinates.iter().zip(&line[CONSTANTS..]);
            let helpful = coordinates.enumerate().filter(|(_, (owner, entry))| {
                entry.sign().is_gt() || (entry.sign().is_lt() && owner.is_none())
            });
            // Free coordinates come first, and never come back.
            match helpful.min_by_key(|(_, (owner, _))| **owner) {
                Some((coordinate, _)) => self.pivot(row, coordinate),
                None => return Ok(Some(row)),
            }
        }
        Err(budget.error())
    }

    /// From a point that meets all rows, none of them strict, moves to one where the weighted sum of
    /// the variables is greatest. If it has no limit, gives a direction in which it grows.
    pub fn maximize(&mut self, weights: &[i64], budget: Budget) -> Result<Option<Vec<BigInt>>> {
        loop {
            budget.check()?;
            let lines = || self.tableau.chunks_exact(self.width()).take(self.variables);
            let gain = |coordinate: usize| {
                let terms = lines().zip(weights);
                let sum = terms.fold(Entry::ZERO, |sum, (line, &weight)| {
                    sum.plus(weight, &line[CONSTANTS + coordinate])
                });
                (coordinate, sum.sign())
            };
            let helpful = (0..self.variables).map(gain).filter(|&(coordinate, sign)| {
                sign.is_gt() || (sign.is_lt() && self.coordinates[coordinate].is_none())
            });
            let Some((coordinate, sign)) = helpful.min_by_key(|each| self.coordinates[each.0])
            else {
                return Ok(None);
            };
            let column = CONSTANTS + coordinate;
            let shrinking = self.slacks().enumerate();
            let shrinking = shrinking.filter(|(_, line)| line[column].sign() == sign.reverse());
            let nearest = shrinking.min_by(|(_, a), (_, b)| {
                let order = Entry::cross([&a[0], &b[column], &b[0], &a[column]], &Entry::Small(1));
                if sign.is_gt() {
                    order.sign().reverse()
                } else {
                    order.sign()
                }
            });
            match nearest {
                Some((row, _)) => self.pivot(row, coordinate),
                None => {
                    let ray: Vec<_> = lines()
                        .map(|line| line[column].big() * sign as i8)
                        .collect();
                    let divisor = ray.iter().fold(BigInt::ZERO, |all, next| all.gcd(next));
                    return Ok(Some(ray.iter().map(|step| step / &divisor).collect()));
                }
            }
        }
    }

    /// For each row whose slack is a coordinate, how much of it the variable has, rounded down.
    pub fn whole_parts(&self, variable: usize) -> Vec<(usize, BigInt)> {
        let (line, denominator) = (
            &self.tableau[variable * self.width()..],
            self.denominator.big(),
        );
        let entries = self.coordinates.iter().zip(&line[CONSTANTS..]);
        (entries
            .filter_map(|(owner, entry)| Some(((*owner)?, entry.big().div_floor(&denominator)))))
        .collect()
    }

    /// The point in floating point, without its infinitesimal part.
    pub fn estimate(&self, point: &mut [f64]) {
        for (value, line) in point
            .iter_mut()
            .zip(self.tableau.chunks_exact(self.width()))
        {
            *value = line[0].estimate() / self.denominator.estimate();
        }
    }

    /// Makes the row's slack the coordinate.
    fn pivot(&mut self, row: usize, coordinate: usize) {
        let (width, column) = (self.width(), CONSTANTS + coordinate);
        let mut source = self.tableau[(self.variables + row) * width..][..width].to_vec();
        let mut factor = self.denominator.clone();
        if source[column].sign().is_lt() {
            source.iter_mut().for_each(|entry| *entry = entry.negated());
            factor = factor.negated();
        }
        let pivot = std::mem::replace(&mut source[column], factor.negated());
        let keeps_scale = pivot == self.denominator;
        for line in self.tableau.chunks_exact_mut(width) {
            let weight = std::mem::replace(&mut line[column], Entry::ZERO);
            if keeps_scale && weight == Entry::ZERO {
                continue;
            }
            for (entry, source) in line.iter_mut().zip(&source) {
                *entry = Entry::cross([entry, &pivot, &weight, source], &self.denominator);
            }
        }
        self.denominator = pivot;
        self.coordinates[coordinate] = Some(row);
    }

    /// Those of [`Feasibility::Infeasible`], for the row that [`Self::repair`] gave.
    pub fn multipliers(&self, row: usize) -> Vec<(usize, BigInt)> {
        let line = &self.tableau[(self.variables + row) * self.width()..];
        let coordinates = self.coordinates.iter().zip(&line[CONSTANTS..]);
        let used = coordinates.filter(|(_, entry)| entry.sign() != Ordering::Equal);
        let mut all: Vec<_> = used
            .filter_map(|(owner, entry)| Some(((*owner)?, -entry.big())))
            .chain([(row, self.denominator.big())])
            .collect();
        all.order_by_key(|multiplier| multiplier.0);
        if self.denominator != Entry::Small(1) {
            let divisor = (all.iter()).fold(BigInt::ZERO, |divisor, next| divisor.gcd(&next.1));
            all.iter_mut().for_each(|each| each.1 /= &divisor);
        }
        all
    }

    /// The infinitesimal becomes 1 / `steps`, which is small enough for every slack.
    pub fn point(&self) -> Point {
        let shrinking = self.slacks().filter(|line| line[1].sign().is_lt());
        let steps = shrinking.map(|line| (-line[1].big()).div_ceil(&line[0].big()));
        let steps = steps.max().unwrap_or(1.into());
        let lines = self.tableau.chunks_exact(self.width()).take(self.variables);
        Point {
            numerators: lines
                .map(|line| line[0].big() * &steps + line[1].big())
                .collect(),
            denominator: self.denominator.big() * steps,
        }
    }
}
