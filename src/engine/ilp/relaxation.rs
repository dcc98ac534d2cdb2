//! The checker's facts as a scaled program for the simplex, and the simplex's results as multipliers.
//!
//! Nothing here is relied on: a wrong multiplier only fails to prove something.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::factors::{NOISE, Sparse};
use super::simplex::{Simplex, Status, Variable};
use crate::budget::Budget;
use crate::ir::Bounds;
use crate::linear::{Checker, Row};

/// Costs are perturbed against ties, by less than this many units of the objective in all.
const PERTURBATION: f64 = 0.05;
const LARGEST_COST: f64 = 1e4;
/// After this many factorizations, and one for every few rows, a solve is given up.
const PATIENCE: usize = 200;

/// A row of the simplex.
#[derive(Clone, Copy)]
pub struct Line {
    pub fact: usize,
    /// The next fact is its other half.
    pub is_equation: bool,
    pub is_cut: bool,
    scale: f64,
    /// At least the size of its terms and its bound together.
    magnitude: f64,
}

impl Line {
    /// The fact to which a multiplier of this sign applies, if any.
    pub fn fact_for(self, multiplier: f64) -> Option<usize> {
        match multiplier > 0.0 {
            true => Some(self.fact),
            false => self.is_equation.then_some(self.fact + 1),
        }
    }
}

pub struct Relaxation {
    simplex: Simplex,
    lines: Vec<Line>,
    /// A column is its origin plus its scale times the simplex's variable.
    origin: Vec<i64>,
    scales: Vec<f64>,
    /// The objective is this many times the simplex's cost, plus its value at the origin.
    cost_scale: f64,
    cost_at_origin: i128,
    cost_magnitude: f64,
}

impl Relaxation {
    /// No branch may be open, here or when a row is added.
    pub fn new(checker: &Checker) -> Self {
        let (rows, bounds) = (&checker.system().rows, checker.bounds());
        let scales = column_scales(rows, bounds);
        let columns = scales.iter().map(|scale| Variable {
            tolerance: (1e-6 / scale).min(1e-7),
            weight: 1.0,
            ..Variable::default()
        });
        let mut relaxation = Self {
            simplex: Simplex::new(columns.collect()),
            lines: Vec::new(),
            origin: bounds
                .iter()
                .map(|own| 0.clamp(own.low, own.high))
                .collect(),
            scales,
            cost_scale: 1.0,
            cost_at_origin: 0,
            cost_magnitude: 0.0,
        };
        let mut facts = 0..rows.len();
        while let Some(fact) = facts.next() {
            let opposite = |next: &Row| rows[fact].is_opposite(next);
            let is_equation = rows.get(fact + 1).is_some_and(opposite) && facts.next().is_some();
            relaxation.add_line(checker, fact, is_equation, false);
        }
        relaxation
    }

    pub fn add(&mut self, checker: &Checker, fact: usize, is_cut: bool) {
        self.add_line(checker, fact, false, is_cut);
    }

    fn add_line(&mut self, checker: &Checker, fact: usize, is_equation: bool, is_cut: bool) {
        let (row, bounds) = (checker.fact(fact), checker.bounds());
        let excesses = (row.least_excess(bounds), row.most_excess(bounds));
        // Columns may have been fixed away from the origin since it was chosen.
        let free = row
            .terms
            .iter()
            .filter(|term| bounds[term.0].fixed() != Some(self.origin[term.0]));
        let mut terms: Sparse = free
            .map(|term| (term.0, term.1 as f64 * self.scales[term.0]))
            .collect();
        let ((Some(least), Some(most)), Some(at_origin)) = (excesses, row.excess(&self.origin))
        else {
            return;
        };
        if terms.len() < 2 || (most <= 0 && (least >= 0 || !is_equation)) {
            return;
        }
        let scale = middle(terms.iter().map(|term| term.1));
        terms.iter_mut().for_each(|term| term.1 /= scale);
        let low = at_origin as f64 / scale;
        let room = if is_equation {
            0.0
        } else {
            (-least as f64 / scale).max(0.0)
        };
        let slack = Variable {
            low,
            high: low + room,
            tolerance: (1e-3 / scale).min(1e-7).max(1e-13 * (1.0 + low.abs())),
            ..Variable::default()
        };
        self.simplex.add_row(terms, slack);
        self.lines.push(Line {
            fact,
            is_equation,
            is_cut,
            scale,
            magnitude: magnitude(row, bounds),
        });
    }

    /// Drops the cuts that the last solution does not lean on.
    pub fn drop_slack_cuts(&mut self) {
        let slacks = &self.simplex.variables[self.origin.len()..];
        let lines = self.lines.iter().zip(slacks);
        let keep: Vec<_> = lines
            .map(|(line, slack)| !(line.is_cut && slack.is_basic))
            .collect();
        self.simplex.retain_rows(&keep);
        let mut keep = keep.into_iter();
        self.lines.retain(|_| keep.next() == Some(true));
    }

    /// Minimizes the row's sum from now on. The seed breaks ties.
    pub fn aim(&mut self, objective: &Row, bounds: &[Bounds], seed: u64) {
        let terms = objective.terms.iter();
        let mut costs: Sparse = terms
            .map(|term| (term.0, term.1 as f64 * self.scales[term.0]))
            .collect();
        let largest = costs.iter().map(|cost| cost.1.abs()).fold(0.0, f64::max);
        self.cost_scale = (largest / LARGEST_COST).max(1.0);
        costs.iter_mut().for_each(|cost| cost.1 /= self.cost_scale);
        self.cost_at_origin = objective.excess(&self.origin).unwrap_or(0) + objective.bound;
        self.cost_magnitude = 2.0 * magnitude(objective, bounds);

        let share = match costs.is_empty() {
            true => 1.0,
            false => PERTURBATION / bounds.len() as f64 / self.cost_scale,
        };
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let columns = self
            .simplex
            .variables
            .iter_mut()
            .zip(bounds)
            .zip(&self.scales);
        for ((variable, bounds), scale) in columns {
            let width = bounds.high.abs_diff(bounds.low).max(1) as f64;
            variable.cost = rng.random_range(0.5..1.0) * share * scale / width;
        }
        for &(column, cost) in &costs {
            self.simplex.variables[column].cost += cost;
        }
        self.simplex.true_cost = costs;
        self.simplex.reprice();
    }

    fn scaled(&self, column: usize, value: i64) -> f64 {
        (i128::from(value) - i128::from(self.origin[column])) as f64 / self.scales[column]
    }

    fn scaled_cutoff(&self, cutoff: Option<i128>) -> f64 {
        cutoff.map_or(f64::INFINITY, |cutoff| {
            (cutoff.saturating_sub(self.cost_at_origin) as f64 + 2.0 * PERTURBATION)
                / self.cost_scale
        })
    }

    /// Stops early when the objective passes the cutoff. `Unfinished` means that the budget is spent.
    pub fn solve(&mut self, bounds: &[Bounds], cutoff: Option<i128>, budget: Budget) -> Status {
        for (column, bounds) in bounds.iter().enumerate() {
            let scaled = (
                self.scaled(column, bounds.low),
                self.scaled(column, bounds.high),
            );
            let variable = &mut self.simplex.variables[column];
            (variable.low, variable.high) = scaled;
        }
        for _ in 0..PATIENCE + self.lines.len() / 4 {
            let status = self.simplex.solve(self.scaled_cutoff(cutoff));
            if status != Status::Unfinished || budget.is_spent() {
                return status;
            }
        }
        Status::Lost
    }

    /// By how much the objective rises, at least, if the column is held to these bounds.
    pub fn probe(
        &mut self,
        column: usize,
        bounds: Bounds,
        cutoff: Option<i128>,
        pivots: usize,
    ) -> f64 {
        let bounds = (
            self.scaled(column, bounds.low),
            self.scaled(column, bounds.high),
        );
        let cost = self
            .simplex
            .probe(column, bounds, self.scaled_cutoff(cutoff), pivots);
        (cost - self.simplex.cost()) * self.cost_scale
    }

    pub fn effort(&self) -> u64 {
        self.simplex.effort
    }

    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    pub fn has_objective(&self) -> bool {
        !self.simplex.true_cost.is_empty()
    }

    /// Less its value at the origin.
    pub fn objective(&self) -> f64 {
        self.simplex.cost() * self.cost_scale
    }

    /// A column's value, as the nearest integer and what is left over.
    pub fn value(&self, column: usize) -> (i64, f64) {
        let value = self.simplex.variables[column].value * self.scales[column];
        let whole = (value + 0.5).floor();
        (
            self.origin[column].saturating_add(whole as i64),
            value - whole,
        )
    }

    /// The columns in the basis, with their places.
    pub fn basic_columns(&self) -> impl Iterator<Item = (usize, usize)> {
        let basis = self.simplex.basis().iter().copied().enumerate();
        basis.filter(|basic| basic.1 < self.origin.len())
    }

    pub fn is_tight(&self, line: usize) -> bool {
        !self.simplex.variables[self.origin.len() + line].is_basic
    }

    /// Multipliers, by line, of a sum in which the variable in this place is the only basic one.
    /// If that is a column, its coefficient is 1.
    pub fn isolate(&self, place: usize) -> Sparse {
        let scale = self.scales.get(self.simplex.basis()[place]).unwrap_or(&1.0);
        let row = self.simplex.inverse_row(place).into_iter().enumerate();
        let row = row.filter(|entry| entry.1.abs() > 100.0 * NOISE);
        row.map(|(line, value)| (line, value * scale / self.lines[line].scale))
            .collect()
    }

    /// Multipliers for facts that should refute the bounds, after [`Status::Infeasible`].
    pub fn infeasibility(&self, place: usize) -> Vec<(usize, i64)> {
        let basic = &self.simplex.variables[self.simplex.basis()[place]];
        let sign = if basic.value < basic.low { 1.0 } else { -1.0 };
        let multipliers = self.isolate(place).into_iter().filter_map(|(line, value)| {
            let line = self.lines[line];
            Some((line.fact_for(sign * value)?, value.abs(), line.magnitude))
        });
        integers(multipliers.collect())
    }

    /// Multipliers for the fact that limits the objective, and for those that hold it up.
    pub fn cost_bound(&self, limit: usize) -> Vec<(usize, i64)> {
        let slacks = self
            .lines
            .iter()
            .zip(&self.simplex.variables[self.origin.len()..]);
        let duals = slacks
            .filter(|pair| pair.1.reduced_cost != 0.0)
            .filter_map(|(line, slack)| {
                let dual = slack.reduced_cost * self.cost_scale / line.scale;
                Some((line.fact_for(dual)?, dual.abs(), line.magnitude))
            });
        integers(duals.chain([(limit, 1.0, self.cost_magnitude)]).collect())
    }
}

/// Integers in the proportion of these multipliers, each of which comes with its row's magnitude:
/// small ones where that is exact, and else as large as 128 bits allow.
fn integers(multipliers: Vec<(usize, f64, f64)>) -> Vec<(usize, i64)> {
    let largest = multipliers.iter().map(|each| each.1).fold(0.0, f64::max);
    let total: f64 = multipliers.iter().map(|each| each.1 * each.2).sum();
    let shares = multipliers.iter().map(|each| each.1 / largest);
    let scale = common_denominator(shares, 1000, 1e-14).map_or(2f64.powi(60), |all| all as f64);
    let scale = (scale / largest).min(2f64.powi(124) / total);
    let rounded = multipliers
        .iter()
        .map(|each| (each.0, (each.1 * scale + 0.5) as i64));
    rounded.filter(|each| each.1 > 0).collect()
}

/// A number up to `limit` that makes all the values whole, by continued fractions. Each value may
/// be off by `error`.
pub fn common_denominator(
    values: impl Iterator<Item = f64>,
    limit: i64,
    error: f64,
) -> Option<i64> {
    let mut common = 1.0;
    for value in values {
        let (value, error) = ((value * common).abs(), error * common);
        let (mut rest, mut before, mut denominator) = (value, 0.0, 1.0);
        while (value * denominator - (value * denominator).round()).abs() > error * denominator {
            rest = 1.0 / rest.fract();
            (before, denominator) = (denominator, rest.floor() * denominator + before);
            (denominator * common <= limit as f64).then_some(())?;
        }
        common *= denominator;
    }
    Some(common as i64)
}

fn magnitude(row: &Row, bounds: &[Bounds]) -> f64 {
    let size =
        |term: &(usize, i64)| (term.1 as f64).abs() * (1.0 + bounds[term.0].magnitude() as f64);
    row.terms.iter().map(size).sum::<f64>() + (row.bound as f64).abs()
}

/// The power of two that lies midway between the smallest and the largest.
fn middle(values: impl Iterator<Item = f64>) -> f64 {
    let span = (f64::INFINITY, 0.0f64);
    let (least, most) = values.fold(span, |span, value| {
        (span.0.min(value.abs()), span.1.max(value.abs()))
    });
    match most > 0.0 {
        true => ((least * most).log2() / 2.0).trunc().exp2(),
        false => 1.0,
    }
}

/// Geometric scaling: the entries of each column lie around 1 once the rows are scaled.
fn column_scales(rows: &[Row], bounds: &[Bounds]) -> Vec<f64> {
    let mut scales = vec![1.0; bounds.len()];
    for _ in 0..2 {
        let mut spans = vec![[f64::NAN; 2]; bounds.len()];
        for row in rows {
            let free = row
                .terms
                .iter()
                .filter(|term| bounds[term.0].fixed().is_none());
            let scale = middle(free.clone().map(|term| term.1 as f64 * scales[term.0]));
            for &(column, weight) in free {
                let (size, [least, most]) = ((weight as f64 / scale).abs(), spans[column]);
                spans[column] = [size.min(least), size.max(most)];
            }
        }
        scales = spans
            .into_iter()
            .map(|span| 1.0 / middle(span.into_iter()))
            .collect();
    }
    scales
}
