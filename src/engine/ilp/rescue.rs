//! The exact LP, for a node at which floating point has failed and the domains are too wide to
//! split blindly.

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;

use super::branching::Side;
use crate::budget::Budget;
use crate::engine::lp::{Feasibility, Lp, Point};
use crate::error::Result;
use crate::linear::{Checker, Row};

/// The tableau is dense, and its numbers grow with its size.
const MAX_COLUMNS: usize = 60;
const MAX_ROWS: usize = 600;
/// Narrower domains are split in less time.
const LEAST_WIDTH: u64 = 16;

pub enum Advice {
    Refute(Vec<(usize, i64)>),
    Split(Side),
    Point(Vec<i64>),
}

/// Solves the relaxation of these facts, with the least sum in the row `target` if there is one.
pub fn advise(
    checker: &Checker,
    facts: &[usize],
    target: Option<usize>,
    budget: Budget,
) -> Result<Option<Advice>> {
    let bounds = checker.bounds();
    let free = bounds
        .iter()
        .positions(|own| own.fixed().is_none())
        .collect_vec();
    let is_wide = |&column: &usize| bounds[column].high.abs_diff(bounds[column].low) >= LEAST_WIDTH;
    let is_open = |&fact: &usize| checker.fact(fact).most_excess(bounds) > Some(0);
    let facts = facts
        .iter()
        .copied()
        .chain(target)
        .filter(is_open)
        .collect_vec();
    if free.len() > MAX_COLUMNS || facts.len() > MAX_ROWS || !free.iter().any(is_wide) {
        return Ok(None);
    }
    let restricted = |fact: usize| {
        let (row, mut terms) = (checker.fact(fact), Vec::new());
        let mut bound = row.bound;
        for &(column, weight) in &row.terms {
            match free.binary_search(&column) {
                Ok(place) => terms.push((place, weight)),
                Err(_) => {
                    bound =
                        bound.saturating_sub(i128::from(weight) * i128::from(bounds[column].low))
                }
            }
        }
        Row { terms, bound }
    };
    let mut lp = Lp::new(free.len());
    facts
        .iter()
        .for_each(|&fact| lp.push(&restricted(fact), false));
    for (place, &column) in free.iter().enumerate() {
        lp.push(&Row::at_least(place, bounds[column].low), false);
        lp.push(&Row::at_most(place, bounds[column].high), false);
    }
    let mut point = match lp.solve(budget)? {
        Feasibility::Point(point) => point,
        Feasibility::Infeasible(multipliers) => {
            // The checker brings in the bounds by itself.
            let used = multipliers
                .into_iter()
                .filter_map(|(row, factor)| Some((*facts.get(row)?, factor)));
            return Ok(Some(Advice::Refute(narrowed(checker, used.collect()))));
        }
    };
    if let Some(target) = target {
        let mut row = restricted(target);
        let least = checker.fact(target).least_excess(bounds).unwrap_or(0);
        let (mut low, mut high) = (row.bound.saturating_add(least), row.bound);
        while low < high {
            row.bound = low + (high.abs_diff(low) / 2) as i128;
            lp.push(&row, false);
            match lp.solve(budget)? {
                Feasibility::Point(better) => (point, high) = (better, row.bound),
                Feasibility::Infeasible(_) => low = row.bound + 1,
            }
            lp.pop();
        }
    }
    Ok(rounded(checker, &free, &point))
}

/// A split on the narrowest column that is not whole, or else the point.
fn rounded(checker: &Checker, free: &[usize], point: &Point) -> Option<Advice> {
    let bounds = checker.bounds();
    let (mut values, mut fractional) = (bounds.iter().map(|own| own.low).collect_vec(), Vec::new());
    for (&column, numerator) in free.iter().zip(&point.numerators) {
        let (floor, rest) = numerator.div_mod_floor(&point.denominator);
        values[column] = floor.try_into().ok()?;
        if rest != BigInt::ZERO {
            fractional.push(Side::blind(
                column,
                values[column],
                rest * 2 > point.denominator,
            ));
        }
    }
    let width = |side: &Side| bounds[side.column].high.abs_diff(bounds[side.column].low);
    let narrowest = fractional.into_iter().min_by_key(width);
    Some(narrowest.map_or(Advice::Point(values), Advice::Split))
}

/// Drops low bits until the multipliers fit 63 bits, and their sum 127.
fn narrowed(checker: &Checker, multipliers: Vec<(usize, BigInt)>) -> Vec<(usize, i64)> {
    let size = |(fact, factor): &(usize, BigInt)| {
        let row = checker.fact(*fact);
        let terms = row
            .terms
            .iter()
            .map(|term| BigInt::from(term.1.abs()) * checker.bounds()[term.0].magnitude().max(1));
        (terms.sum::<BigInt>() + row.bound.unsigned_abs()) * factor
    };
    let total = multipliers
        .iter()
        .map(size)
        .sum::<BigInt>()
        .bits()
        .saturating_sub(127);
    let each = multipliers
        .iter()
        .map(|each| each.1.bits().saturating_sub(63));
    let shift = each.fold(total, u64::max);
    let shifted = multipliers
        .into_iter()
        .map(|(fact, factor)| (fact, i64::try_from(factor >> shift).unwrap_or(0)));
    shifted.filter(|each| each.1 > 0).collect()
}
