//! Gomory's mixed-integer cuts (1960), from rows of the tableau, single rows and odd sums.
//!
//! They settle parity and rounding arguments, on which branching alone takes exponential time. Each
//! is a split cut, so the checker needs no rule for it: its negation is refuted on both sides of a split.

use itertools::Itertools;
use num_integer::Integer;

use super::parity::odd_sums;
use super::prover::Prover;
use super::relaxation::{Line, Relaxation, common_denominator};
use crate::budget::Budget;
use crate::linear::{Checker, Effect, Row};
use crate::order::Ordered;

const MAX_CANDIDATES: usize = 50;
const MAX_PER_ROUND: usize = 40;
/// A cut is rounded so that its right side, measured from the bounds, is at most this.
const RESOLUTION: i128 = 1 << 12;
/// How far the solution must lie outside a cut, and how close to parallel two cuts may be.
const LEAST_DEPTH: f64 = 1e-3;
const MAX_COSINE: f64 = 0.9;
const GREAT_DEPTH: f64 = 0.2;

/// For one side of a split: the multipliers of the negation, of that side, and of other facts.
type Refutation = (i64, i64, Vec<(usize, i64)>);

struct Cut {
    negation: Row,
    split: Row,
    sides: [Refutation; 2],
    depth: f64,
}

/// Proves cuts that the relaxation's solution breaks, and gives their facts. No branch may be open.
pub fn derive(prover: &mut Prover, relaxation: &Relaxation, budget: Budget) -> Vec<usize> {
    let checker = prover.checker();
    let sums = candidates(checker, relaxation).take_while(|_| !budget.is_spent());
    let cuts = sums.filter_map(|(sum, divisor)| gomory(checker, relaxation, &sum, divisor));
    let mut chosen: Vec<Cut> = Vec::new();
    for cut in cuts.ordered_by(|a, b| b.depth.total_cmp(&a.depth)) {
        let is_like = |other: &Cut| cosine(&cut.negation, &other.negation) > MAX_COSINE;
        if chosen.len() < MAX_PER_ROUND && !chosen.iter().any(is_like) {
            chosen.push(cut);
        }
    }
    let proved = |cut| {
        prove(prover, cut).or_else(|| {
            prover.retreat();
            None
        })
    };
    chosen.into_iter().filter_map(proved).collect()
}

fn prove(prover: &mut Prover, cut: Cut) -> Option<usize> {
    let negation = prover.split(cut.negation);
    let mut side = prover.split(cut.split);
    for (of_negation, of_side, mut multipliers) in cut.sides {
        multipliers.extend([(negation, of_negation), (side, of_side)]);
        (prover.combine(&multipliers) == Effect::Refuted).then_some(())?;
        side = prover.take_other_side()?;
    }
    Some(side)
}

/// Integer sums of lines, each with a number to divide it by.
fn candidates(
    checker: &Checker,
    relaxation: &Relaxation,
) -> impl Iterator<Item = (Vec<(Line, i128)>, i128)> {
    let (lines, fraction) = (relaxation.lines(), |column| {
        relaxation.value(column).1.abs()
    });
    let fractional = relaxation
        .basic_columns()
        .filter(move |basic| fraction(basic.1) > 0.01);
    let fractional = fractional.ordered_by(|a, b| fraction(b.1).total_cmp(&fraction(a.1)));
    let from_tableau = fractional.take(MAX_CANDIDATES).filter_map(|(place, _)| {
        let multipliers = relaxation.isolate(place);
        let largest = multipliers
            .iter()
            .map(|each| each.1.abs())
            .fold(0.0, f64::max);
        let values = multipliers.iter().map(|each| each.1);
        let divisor = common_denominator(values, 1 << 30, 1e-11 * largest)?;
        let whole =
            |&(line, value): &(usize, f64)| (lines[line], (value * divisor as f64).round() as i128);
        Some((
            multipliers
                .iter()
                .map(whole)
                .filter(|each| each.1 != 0)
                .collect(),
            divisor.into(),
        ))
        .filter(|_| largest < 1e6)
    });
    let tight = (0..lines.len()).filter(|&line| relaxation.is_tight(line) && !lines[line].is_cut);
    let from_rows = tight.flat_map(move |line| {
        let terms = checker.fact(lines[line].fact).terms.iter();
        let weights = terms
            .filter(move |term| fraction(term.0) > 0.01)
            .map(|term| term.1.abs());
        let divisors = weights.filter(|&weight| weight > 1).unique().take(4);
        divisors.map(move |divisor| (vec![(lines[line], 1)], divisor.into()))
    });
    let odd = odd_sums(checker, relaxation).into_iter();
    let halves = odd.map(|sum| (sum.into_iter().map(|line| (lines[line], 1)).collect(), 2));
    from_tableau
        .chain(from_rows.take(8 * MAX_CANDIDATES))
        .chain(halves)
}

/// The sum is an equation among distances from bounds: of columns, and of rows (their slacks).
/// Divided, its right side has the remainder `rest`, which the remainders on the left must make up.
fn gomory(
    checker: &Checker,
    relaxation: &Relaxation,
    sum: &[(Line, i128)],
    divisor: i128,
) -> Option<Cut> {
    let bounds = checker.bounds();
    let mut equation = Sum::new(bounds.len(), 0);
    for &(line, factor) in sum {
        let row = checker.fact(line.fact);
        equation.add(&row.terms, row.bound, factor)?;
    }
    // A column's distance is the slack of `sign * column <= sign * nearer bound`.
    let (mut columns, mut right) = (Vec::new(), equation.bound);
    for (column, &weight) in equation
        .weights
        .iter()
        .enumerate()
        .filter(|term| *term.1 != 0)
    {
        let ((whole, fraction), own) = (relaxation.value(column), bounds[column]);
        let from_low = whole.saturating_sub(own.low) as f64 + fraction;
        let is_high = from_low > own.high.abs_diff(own.low) as f64 / 2.0;
        let (sign, bound) = if is_high {
            (1, own.high)
        } else {
            (-1, -own.low)
        };
        let factor = weight.checked_mul((-sign).into())?;
        right = right.checked_add(factor.checked_mul(bound.into())?)?;
        if own.fixed().is_none() {
            columns.push(([(column, sign)], bound, factor));
        }
    }
    let rest = right.rem_euclid(divisor);
    (rest * 200 > divisor && (divisor - rest) * 200 > divisor).then_some(())?;
    let size = rest.lcm(&(divisor - rest)).min(RESOLUTION);

    let mut negation = Sum::new(bounds.len(), size - 1);
    let mut split = Sum::new(bounds.len(), right.div_euclid(divisor));
    // Gives the distance's remainder, and its weight in the cut.
    let mut distance = |terms: &[(usize, i64)], bound: i128, factor: i128| {
        let remainder = factor.rem_euclid(divisor);
        let remainder = remainder - if remainder > rest { divisor } else { 0 };
        let share = if remainder < 0 { divisor - rest } else { rest };
        let weight = Integer::div_ceil(&(size * remainder.abs()), &share);
        negation.add(terms, bound, -weight)?;
        split.add(terms, bound, (remainder - factor) / divisor)?;
        Some((remainder, weight))
    };
    for (term, bound, factor) in columns {
        distance(&term, bound.into(), factor)?;
    }
    let mut others = [Vec::new(), Vec::new()];
    for &(line, factor) in sum {
        let factors = match line.is_equation {
            true => [-size * factor, size * factor],
            false => {
                let row = checker.fact(line.fact);
                let (remainder, weight) = distance(&row.terms, row.bound, factor)?;
                [
                    rest * weight - size * remainder,
                    (divisor - rest) * weight + size * remainder,
                ]
            }
        };
        for (side, factor) in others.iter_mut().zip(factors).filter(|each| each.1 != 0) {
            side.push((line.fact_for(factor as f64)?, factor.abs().try_into().ok()?));
        }
    }
    let negation = negation.row()?;
    let common = i128::from(negation.divisor());
    let negation = negation.reduced();
    let depth = depth(&negation.negated(), relaxation);
    // A dense cut slows every pivot, and must make up for that.
    let pays = depth > GREAT_DEPTH || negation.terms.len() <= 50 + bounds.len() / 7;
    let is_moderate = negation.terms.iter().all(|term| term.1.abs() < 1 << 24);
    (depth > LEAST_DEPTH && pays && is_moderate).then_some(())?;
    let narrow = |factor: i128| i64::try_from(factor).ok();
    let ([first, second], of_side) = (others, narrow(size * divisor)?);
    Some(Cut {
        sides: [
            (narrow(common.checked_mul(rest)?)?, of_side, first),
            (
                narrow(common.checked_mul(divisor - rest)?)?,
                of_side,
                second,
            ),
        ],
        split: split.row()?,
        negation,
        depth,
    })
}

/// A row with wide coefficients, one for every column.
struct Sum {
    weights: Vec<i128>,
    bound: i128,
}

impl Sum {
    fn new(columns: usize, bound: i128) -> Self {
        let weights = vec![0; columns];
        Self { weights, bound }
    }

    fn add(&mut self, terms: &[(usize, i64)], bound: i128, factor: i128) -> Option<()> {
        let factor = i128::from(i64::try_from(factor).ok()?);
        for &(column, weight) in if factor == 0 { &[] } else { terms } {
            self.weights[column] = self.weights[column].checked_add(factor * i128::from(weight))?;
        }
        self.bound = self.bound.checked_add(factor.checked_mul(bound)?)?;
        Some(())
    }

    fn row(self) -> Option<Row> {
        Row::new(self.weights.into_iter().enumerate(), self.bound)
    }
}

/// Positive even without terms, so that a row which nothing meets is the deepest cut of all.
fn norm(row: &Row) -> f64 {
    let squares = row.terms.iter().map(|term| (term.1 as f64).powi(2));
    squares.sum::<f64>().sqrt().max(1e-100)
}

/// The distance by which the relaxation's solution breaks the row.
fn depth(row: &Row, relaxation: &Relaxation) -> f64 {
    let (mut whole, mut fractions) = (-row.bound, 0.0);
    for &(column, weight) in &row.terms {
        let value = relaxation.value(column);
        whole = whole.saturating_add(i128::from(weight) * i128::from(value.0));
        fractions += weight as f64 * value.1;
    }
    (whole as f64 + fractions) / norm(row)
}

/// Both rows have their columns in order.
fn cosine(a: &Row, b: &Row) -> f64 {
    let pairs = a.terms.iter().merge_join_by(&b.terms, |a, b| a.0.cmp(&b.0));
    let products = pairs
        .filter_map(|pair| pair.both())
        .map(|(a, b)| a.1 as f64 * b.1 as f64);
    products.sum::<f64>() / (norm(a) * norm(b))
}
