//! A dual simplex in floating point, which only ever suggests: where to branch, and multipliers.
//!
//! good_lp cannot serve inside the tree, since it keeps no basis when a bound changes and gives no
//! multipliers for an infeasible program. Each row is `a x + slack = 0` and every variable is boxed,
//! so any basis is dual feasible once the others sit at the right bound, and there is no first phase.
//! Pricing is steepest edge, and the ratio test flips bounds (Koberstein, 2005).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::factors::{Factors, NOISE, Sparse};

const UPDATES_PER_FACTORIZATION: usize = 50;
const DUAL_TOLERANCE: f64 = 1e-9;
const LEAST_PIVOT: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Optimal,
    /// The basic variable in this place cannot get back within its bounds.
    Infeasible(usize),
    /// The cost has passed the cutoff.
    TooCostly,
    /// The pivots allowed are used up.
    Unfinished,
    /// Rounding errors have taken over.
    Lost,
}

/// A column or a slack.
#[derive(Clone, Copy, Default)]
pub struct Variable {
    pub low: f64,
    pub high: f64,
    /// By how much it may pass a bound.
    pub tolerance: f64,
    pub cost: f64,
    pub value: f64,
    pub reduced_cost: f64,
    pub is_basic: bool,
    pub at_high: bool,
    /// The squared norm of its row of the inverse.
    pub weight: f64,
}

#[derive(Default)]
pub struct Simplex {
    /// The columns, then a slack for each row.
    pub variables: Vec<Variable>,
    /// The cost that is held against the cutoff. That of the variables is perturbed.
    pub true_cost: Sparse,
    /// Roughly how many numbers were touched so far.
    pub effort: u64,
    rows: Vec<Sparse>,
    columns: Vec<Sparse>,
    /// The variable in each place.
    basis: Vec<usize>,
    factors: Factors,
    is_factored: bool,
    /// The pivot row, by variable, and where it is not zero.
    alphas: Vec<f64>,
    support: Vec<usize>,
}

impl Simplex {
    pub fn new(columns: Vec<Variable>) -> Self {
        Self {
            columns: vec![Vec::new(); columns.len()],
            variables: columns,
            ..Self::default()
        }
    }

    pub fn add_row(&mut self, terms: Sparse, slack: Variable) {
        for &(column, value) in &terms {
            self.columns[column].push((self.rows.len(), value));
        }
        self.rows.push(terms);
        self.variables.push(Variable {
            is_basic: true,
            weight: 1.0,
            ..slack
        });
        self.is_factored = false;
    }

    /// Only rows whose slack is basic may go.
    pub fn retain_rows(&mut self, keep: &[bool]) {
        let slacks = self.variables.split_off(self.columns.len());
        self.columns.iter_mut().for_each(Vec::clear);
        let rows = std::mem::take(&mut self.rows).into_iter().zip(slacks);
        for ((terms, slack), _) in rows.zip(keep).filter(|row| *row.1) {
            self.add_row(terms, slack);
            self.variables[self.columns.len() + self.rows.len() - 1] = slack;
        }
        self.is_factored = false;
    }

    /// To be called when costs have changed.
    pub fn reprice(&mut self) {
        self.is_factored = false;
    }

    pub fn basis(&self) -> &[usize] {
        &self.basis
    }

    pub fn cost(&self) -> f64 {
        let terms = self.true_cost.iter();
        terms
            .map(|term| term.1 * self.variables[term.0].value)
            .sum()
    }

    /// The multipliers of the rows whose sum gives the basic variable in this place.
    pub fn inverse_row(&self, place: usize) -> Vec<f64> {
        let mut row = vec![0.0; self.rows.len()];
        row[place] = 1.0;
        self.factors.solve_transposed(&mut row);
        row
    }

    fn add_column(&self, variable: usize, factor: f64, sum: &mut [f64]) {
        match self.columns.get(variable) {
            Some(column) => column
                .iter()
                .for_each(|entry| sum[entry.0] += factor * entry.1),
            None => sum[variable - self.columns.len()] += factor,
        }
    }

    fn factor(&mut self) {
        let count = self.columns.len();
        let (columns, slacks) = self.variables.split_at(count);
        let basic: Vec<_> = (0..count)
            .filter(|&column| columns[column].is_basic)
            .collect();
        let open = slacks.iter().map(|slack| !slack.is_basic).collect();
        let (factors, owners) = Factors::new(&self.columns, &basic, open);
        let owners = owners.iter().enumerate();
        self.basis = owners
            .map(|(row, owner)| owner.unwrap_or(count + row))
            .collect();
        (self.factors, self.is_factored) = (factors, true);
        self.alphas = vec![0.0; self.variables.len()];
        self.support.clear();

        let costs = self.basis.iter().map(|&basic| self.variables[basic].cost);
        let mut duals: Vec<_> = costs.collect();
        self.factors.solve_transposed(&mut duals);
        self.price(&duals);
        for (variable, alpha) in self.variables.iter_mut().zip(&self.alphas) {
            (variable.is_basic, variable.reduced_cost) = (false, variable.cost - alpha);
        }
        for &basic in &self.basis {
            let variable = &mut self.variables[basic];
            (variable.is_basic, variable.reduced_cost) = (true, 0.0);
        }
        self.effort += (20 * self.factors.size() + 10 * self.variables.len()) as u64;
    }

    /// Puts each variable outside the basis at its cheaper bound, and computes the others.
    fn place(&mut self) {
        let mut sum = vec![0.0; self.rows.len()];
        for index in 0..self.variables.len() {
            let variable = &mut self.variables[index];
            if !variable.is_basic {
                if variable.reduced_cost.abs() > 10.0 * DUAL_TOLERANCE {
                    variable.at_high = variable.reduced_cost < 0.0;
                }
                let value = if variable.at_high {
                    variable.high
                } else {
                    variable.low
                };
                variable.value = value;
                if value != 0.0 {
                    self.add_column(index, -value, &mut sum);
                }
            }
        }
        self.factors.solve(&mut sum);
        for (&basic, value) in self.basis.iter().zip(sum) {
            self.variables[basic].value = value;
        }
        self.effort += (4 * self.variables.len() + self.factors.size()) as u64;
    }

    /// Sets `alphas` to this weighted sum of the rows.
    fn price(&mut self, multipliers: &[f64]) {
        self.support
            .drain(..)
            .for_each(|index| self.alphas[index] = 0.0);
        for (row, &multiplier) in multipliers.iter().enumerate() {
            if multiplier.abs() > NOISE {
                for &(column, value) in &self.rows[row] {
                    let alpha = &mut self.alphas[column];
                    if *alpha == 0.0 {
                        self.support.push(column);
                    }
                    *alpha += multiplier * value;
                    // A sum that cancels must not be listed twice.
                    if *alpha == 0.0 {
                        *alpha = f64::MIN_POSITIVE;
                    }
                }
                self.alphas[self.columns.len() + row] = multiplier;
                self.support.push(self.columns.len() + row);
                self.effort += self.rows[row].len() as u64;
            }
        }
    }

    /// Goes on from the last basis, after any change of bounds.
    pub fn solve(&mut self, cutoff: f64) -> Status {
        if !self.is_factored || self.factors.updates() >= UPDATES_PER_FACTORIZATION {
            self.factor();
        }
        self.place();
        match self.run(cutoff, UPDATES_PER_FACTORIZATION - self.factors.updates()) {
            Status::Lost if self.factors.updates() > 0 => {
                self.is_factored = false;
                Status::Unfinished
            }
            status => status,
        }
    }

    /// The cost after a few pivots with other bounds on one column, or infinity. It changes nothing.
    pub fn probe(&mut self, column: usize, bounds: (f64, f64), cutoff: f64, pivots: usize) -> f64 {
        let saved = (self.variables.clone(), self.basis.clone());
        let updates = self.factors.updates();
        (self.variables[column].low, self.variables[column].high) = bounds;
        let cost = match self.run(cutoff, pivots) {
            Status::Infeasible(_) | Status::TooCostly => f64::INFINITY,
            _ => self.cost(),
        };
        (self.variables, self.basis) = saved;
        self.factors.truncate(updates);
        cost
    }

    fn run(&mut self, cutoff: f64, pivots: usize) -> Status {
        for _ in 0..pivots {
            if cutoff.is_finite() && self.cost() > cutoff {
                return Status::TooCostly;
            }
            let Some((place, gap)) = self.leaving() else {
                return Status::Optimal;
            };
            let inverse_row = self.inverse_row(place);
            self.price(&inverse_row);
            self.effort += (8 * self.rows.len() + 2 * self.factors.size()) as u64;
            self.effort += (4 * self.support.len() + self.true_cost.len()) as u64;
            let tolerance = self.variables[self.basis[place]].tolerance;
            let Some((entering, flipped)) = self.entering(gap, tolerance) else {
                return Status::Infeasible(place);
            };
            if self
                .pivot(place, gap, entering, &flipped, inverse_row)
                .is_none()
            {
                return Status::Lost;
            }
        }
        Status::Unfinished
    }

    /// The place of the variable that is furthest out of bounds, and by how much it must rise.
    fn leaving(&self) -> Option<(usize, f64)> {
        let (mut chosen, mut best) = (None, 0.0);
        for (place, &basic) in self.basis.iter().enumerate() {
            let variable = &self.variables[basic];
            let gap = variable.value.max(variable.low).min(variable.high) - variable.value;
            if gap.abs() > variable.tolerance && gap * gap > best * variable.weight {
                (chosen, best) = (Some((place, gap)), gap * gap / variable.weight);
            }
        }
        chosen
    }

    /// The variable that closes the gap, and those that go to their other bound on the way.
    fn entering(&self, gap: f64, tolerance: f64) -> Option<(usize, Vec<usize>)> {
        let breakpoint = |&index: &usize| {
            let variable = &self.variables[index];
            let side = if variable.at_high { -1.0 } else { 1.0 };
            let help = -gap.signum() * self.alphas[index] * side;
            let helps = help > LEAST_PIVOT && !variable.is_basic && variable.low < variable.high;
            // Floats that are not negative are ordered as their bits.
            let ratio = || (variable.reduced_cost * side / help).max(0.0).abs();
            helps.then(|| Reverse((ratio().to_bits(), index)))
        };
        let mut breakpoints: BinaryHeap<_> = self.support.iter().filter_map(breakpoint).collect();
        let size = |index: usize| self.alphas[index].abs();
        let (mut left, mut passed) = (gap.abs(), Vec::new());
        let (ratio, mut chosen) = loop {
            let Reverse((ratio, index)) = breakpoints.pop()?;
            left -= size(index) * (self.variables[index].high - self.variables[index].low);
            if left <= tolerance {
                break (f64::from_bits(ratio), index);
            }
            passed.push(index);
        };
        // Among near ties the largest pivot is the safest, and an earlier one beats a tiny one.
        let mut reach = ratio + DUAL_TOLERANCE / size(chosen);
        while let Some(Reverse((ratio, index))) = breakpoints.pop() {
            if f64::from_bits(ratio) > reach {
                break;
            }
            reach = reach.min(f64::from_bits(ratio) + DUAL_TOLERANCE / size(index));
            if size(index) > size(chosen) {
                chosen = index;
            }
        }
        let safe = 1e-3 * passed.iter().map(|&index| size(index)).fold(0.0, f64::max);
        while size(chosen) < safe {
            chosen = passed.pop()?;
        }
        Some((chosen, passed))
    }

    /// `None` when the row and the column disagree about the pivot.
    fn pivot(
        &mut self,
        place: usize,
        gap: f64,
        entering: usize,
        flipped: &[usize],
        mut inverse_row: Vec<f64>,
    ) -> Option<()> {
        let mut column = vec![0.0; self.rows.len()];
        self.add_column(entering, 1.0, &mut column);
        self.factors.solve(&mut column);
        let (pivot, leaving) = (column[place], self.basis[place]);
        ((pivot - self.alphas[entering]).abs() <= 1e-5 * pivot.abs()).then_some(())?;
        let target = self.variables[leaving].value + gap;
        self.flip(flipped);

        let step = self.variables[entering].reduced_cost / pivot;
        let step = if step * gap > 0.0 { 0.0 } else { step };
        for &index in &self.support {
            let variable = &mut self.variables[index];
            if !variable.is_basic {
                variable.reduced_cost -= step * self.alphas[index];
            }
        }
        let norm: f64 = inverse_row.iter().map(|value| value * value).sum();
        self.factors.solve(&mut inverse_row);
        let shift = (self.variables[leaving].value - target) / pivot;
        for ((&basic, &entry), &product) in self.basis.iter().zip(&column).zip(&inverse_row) {
            if entry != 0.0 {
                let (variable, ratio) = (&mut self.variables[basic], entry / pivot);
                variable.value -= shift * entry;
                let weight = variable.weight + ratio * (ratio * norm - 2.0 * product);
                variable.weight = weight.max(1e-4);
            }
        }
        let old = &mut self.variables[leaving];
        (old.is_basic, old.at_high, old.value, old.reduced_cost) =
            (false, gap < 0.0, target, -step);
        let new = &mut self.variables[entering];
        (new.is_basic, new.value, new.reduced_cost) = (true, new.value + shift, 0.0);
        new.weight = (norm / (pivot * pivot)).max(1e-4);
        self.basis[place] = entering;
        self.factors.update(place, &column);
        Some(())
    }

    fn flip(&mut self, flipped: &[usize]) {
        if flipped.is_empty() {
            return;
        }
        let mut sum = vec![0.0; self.rows.len()];
        for &index in flipped {
            let variable = &mut self.variables[index];
            variable.at_high = !variable.at_high;
            let value = if variable.at_high {
                variable.high
            } else {
                variable.low
            };
            let change = std::mem::replace(&mut variable.value, value) - value;
            self.add_column(index, change, &mut sum);
        }
        self.factors.solve(&mut sum);
        for (&basic, change) in self.basis.iter().zip(sum) {
            self.variables[basic].value += change;
        }
    }
}
