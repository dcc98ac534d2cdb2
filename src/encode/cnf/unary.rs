//! The order encoding, for integers with few possible values, however large those are.
//!
//! Sums are totalizers (Bailleux and Boufkhad, 2003), generalized to weights.

use itertools::Itertools;

use super::formula::{Cnf, Lit};

#[derive(Clone, Debug)]
pub struct Unary {
    /// Increasing, and not empty.
    pub values: Vec<i64>,
    /// `steps[k]` holds when the integer exceeds `values[k]`; there is one fewer than values.
    pub steps: Vec<Lit>,
}

impl Unary {
    pub fn constant(value: i64) -> Self {
        Self {
            values: vec![value],
            steps: Vec::new(),
        }
    }

    pub fn flag(lit: Lit) -> Self {
        match lit {
            Lit::TRUE => Self::constant(1),
            Lit::FALSE => Self::constant(0),
            _ => Self {
                values: vec![0, 1],
                steps: vec![lit],
            },
        }
    }

    pub fn fresh(cnf: &mut Cnf, values: Vec<i64>) -> Self {
        Self::from_steps(cnf, values, |cnf, _| cnf.fresh())
    }

    /// `at_least` defines the literal for each value but the first.
    pub fn from_steps(
        cnf: &mut Cnf,
        values: Vec<i64>,
        mut at_least: impl FnMut(&mut Cnf, i64) -> Lit,
    ) -> Self {
        let steps = values[1..]
            .iter()
            .map(|&value| at_least(cnf, value))
            .collect_vec();
        for pair in steps.windows(2) {
            cnf.add(&[pair[0], !pair[1]]);
        }
        Self { values, steps }
    }

    fn reaches_position(&self, position: usize) -> Lit {
        position.checked_sub(1).map_or(Lit::TRUE, |step| {
            self.steps.get(step).copied().unwrap_or(Lit::FALSE)
        })
    }

    pub fn at_least(&self, bound: i64) -> Lit {
        self.reaches_position(self.values.partition_point(|&value| value < bound))
    }

    pub fn at_most(&self, bound: i64) -> Lit {
        !self.reaches_position(self.values.partition_point(|&value| value <= bound))
    }

    pub fn equals(&self, cnf: &mut Cnf, value: i64) -> Lit {
        cnf.and([self.at_least(value), self.at_most(value)])
    }

    /// Each value, with the literals for "at least this" and "at most this".
    fn rungs(&self) -> impl Iterator<Item = (i64, Lit, Lit)> + Clone {
        self.values.iter().enumerate().map(|(k, &value)| {
            (
                value,
                self.reaches_position(k),
                !self.reaches_position(k + 1),
            )
        })
    }

    /// `weight` times this, plus `shift`.
    pub fn affine(&self, weight: i64, shift: i64) -> Self {
        let mut values = self
            .values
            .iter()
            .map(|value| value * weight + shift)
            .collect_vec();
        let mut steps = self.steps.clone();
        if weight < 0 {
            values.reverse();
            steps = steps.into_iter().rev().map(|step| !step).collect();
        }
        Self { values, steps }
    }

    pub fn plus(&self, cnf: &mut Cnf, other: &Self) -> Self {
        let sum = Self::fresh(cnf, self.results(other, |a, b| a + b));
        for ((a, a_up, a_down), (b, b_up, b_down)) in self.rungs().cartesian_product(other.rungs())
        {
            cnf.add(&[!a_up, !b_up, sum.at_least(a + b)]);
            cnf.add(&[!a_down, !b_down, sum.at_most(a + b)]);
        }
        sum
    }

    /// Any function of two integers, as a table.
    pub fn tabulate(
        &self,
        cnf: &mut Cnf,
        other: &Self,
        function: impl Fn(i64, i64) -> i64,
    ) -> Self {
        let result = Self::fresh(cnf, self.results(other, &function));
        for ((a, a_up, a_down), (b, b_up, b_down)) in self.rungs().cartesian_product(other.rungs())
        {
            for bound in [
                result.at_least(function(a, b)),
                result.at_most(function(a, b)),
            ] {
                cnf.add(&[!a_up, !a_down, !b_up, !b_down, bound]);
            }
        }
        result
    }

    fn results(&self, other: &Self, function: impl Fn(i64, i64) -> i64) -> Vec<i64> {
        let pairs = self.values.iter().cartesian_product(&other.values);
        pairs
            .map(|(&a, &b)| function(a, b))
            .sorted_unstable()
            .dedup()
            .collect()
    }

    pub fn le(&self, cnf: &mut Cnf, other: &Self) -> Lit {
        match (&self.values[..], &other.values[..]) {
            (_, &[bound]) => self.at_most(bound),
            (&[bound], _) => other.at_least(bound),
            _ => {
                let holds = cnf.fresh();
                self.rungs().for_each(|(value, reached, _)| {
                    cnf.add(&[!holds, !reached, other.at_least(value)])
                });
                other.rungs().for_each(|(value, reached, _)| {
                    cnf.add(&[holds, !reached, !self.at_most(value)])
                });
                holds
            }
        }
    }

    /// The item whose selector holds. Exactly one does, and `values` has all the items' values.
    pub fn select(cnf: &mut Cnf, values: Vec<i64>, items: &[(Lit, &Self)]) -> Self {
        let result = Self::fresh(cnf, values);
        for &(selected, item) in items {
            for (value, up, down) in item.rungs() {
                cnf.add(&[!selected, !up, result.at_least(value)]);
                cnf.add(&[!selected, !down, result.at_most(value)]);
            }
        }
        result
    }
}
