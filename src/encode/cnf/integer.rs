//! An integer in the order encoding or the binary one, and the comparisons between them.

use std::rc::Rc;

use itertools::Itertools;

use super::binary::{self, Addends, Binary};
use super::formula::{Cnf, Lit};
use super::unary::Unary;
use crate::ir::{Bounds, Domain};

#[derive(Clone, Debug)]
pub enum Int {
    Unary(Rc<Unary>),
    Binary(Rc<Binary>, Bounds),
}

impl From<Unary> for Int {
    fn from(unary: Unary) -> Self {
        Self::Unary(unary.into())
    }
}

impl Int {
    pub fn constant(value: i64) -> Self {
        Unary::constant(value).into()
    }

    pub fn flag(lit: Lit) -> Self {
        Unary::flag(lit).into()
    }

    pub fn fresh(cnf: &mut Cnf, domain: &Domain, max_unary_values: u64) -> Self {
        if domain.size() <= max_unary_values {
            return Unary::fresh(cnf, domain.values().collect()).into();
        }
        let bounds = Bounds::of(domain);
        let bits = (0..binary::width(bounds))
            .map(|_| cnf.fresh())
            .collect_vec();
        let fits = binary::le(cnf, &bits, &binary::spell(bounds.high.abs_diff(bounds.low)));
        let fresh = Self::Binary(
            Binary {
                offset: bounds.low,
                bits,
            }
            .into(),
            bounds,
        );
        let member = fresh.member(cnf, domain);
        cnf.add(&[fits]);
        cnf.add(&[member]);
        fresh
    }

    /// A new integer that can take every value of this one, and whose digits mean the same.
    pub fn fresh_like(&self, cnf: &mut Cnf) -> Self {
        match self {
            Self::Unary(unary) => Unary::fresh(cnf, unary.values.clone()).into(),
            Self::Binary(_, bounds) => Self::fresh(cnf, &Domain::range(bounds.low, bounds.high), 0),
        }
    }

    pub fn bounds(&self) -> Bounds {
        match self {
            Self::Unary(unary) => Bounds {
                low: unary.values[0],
                high: unary.values[unary.steps.len()],
            },
            Self::Binary(_, bounds) => *bounds,
        }
    }

    /// The same integer, known to lie within `bounds`. The graph's promise that arithmetic cannot
    /// overflow carries over only to integers that claim no wider bounds than their nodes.
    pub(super) fn within(self, cnf: &mut Cnf, bounds: Bounds) -> Self {
        match &self {
            _ if self.bounds().join(bounds) == bounds => self,
            Self::Unary(unary) => {
                let values = unary
                    .values
                    .iter()
                    .map(|&value| value.clamp(bounds.low, bounds.high))
                    .dedup()
                    .collect();
                Unary::from_steps(cnf, values, |_, value| unary.at_least(value)).into()
            }
            Self::Binary(..) => Self::total(cnf, &self.addends(), bounds),
        }
    }

    pub(super) fn as_unary(&self) -> Option<&Unary> {
        match self {
            Self::Unary(unary) => Some(unary),
            Self::Binary(..) => None,
        }
    }

    /// The integer as a constant plus the weights of the literals that hold.
    pub fn weights(&self) -> (i64, Vec<(i64, Lit)>) {
        match self {
            Self::Unary(unary) => {
                let gaps = unary.values.windows(2).map(|pair| pair[1] - pair[0]);
                (
                    unary.values[0],
                    gaps.zip(unary.steps.iter().copied()).collect(),
                )
            }
            Self::Binary(binary, _) => (
                binary.offset,
                binary
                    .bits
                    .iter()
                    .enumerate()
                    .map(|(bit, &lit)| (1 << bit, lit))
                    .collect(),
            ),
        }
    }

    fn addends(&self) -> Addends {
        let (constant, terms) = self.weights();
        Addends { constant, terms }
    }

    pub fn value(&self, holds: impl Fn(Lit) -> bool) -> i64 {
        match self {
            Self::Unary(unary) => unary.values[unary.steps.partition_point(|&step| holds(step))],
            Self::Binary(binary, _) => {
                binary.offset
                    + binary
                        .bits
                        .iter()
                        .rev()
                        .fold(0, |sum, &bit| 2 * sum + i64::from(holds(bit)))
            }
        }
    }

    pub fn can_be(&self, value: i64) -> bool {
        match self {
            Self::Unary(unary) => unary.values.binary_search(&value).is_ok(),
            Self::Binary(_, bounds) => bounds.contains(value),
        }
    }

    /// Appends literals that all hold exactly when the integer is `value`.
    pub fn spell(&self, value: i64, lits: &mut Vec<Lit>) {
        match self {
            Self::Unary(unary) => lits.extend(
                [unary.at_least(value), unary.at_most(value)]
                    .into_iter()
                    .filter(|&lit| lit != Lit::TRUE),
            ),
            Self::Binary(_, bounds) if !bounds.contains(value) => lits.push(Lit::FALSE),
            Self::Binary(binary, _) => {
                lits.extend(
                    binary
                        .bits
                        .iter()
                        .enumerate()
                        .map(|(bit, lit)| lit.being((value - binary.offset) >> bit & 1 == 1)),
                );
            }
        }
    }

    /// The same, with a value for every one of the integer's literals.
    pub fn spell_fully(&self, value: i64, lits: &mut Vec<Lit>) {
        match self {
            Self::Unary(unary) if self.can_be(value) => lits.extend(
                unary
                    .steps
                    .iter()
                    .zip(&unary.values)
                    .map(|(step, &below)| step.being(value > below)),
            ),
            _ => self.spell(value, lits),
        }
    }

    /// The bits of the integer's distance from `bounds.low`. It must lie within `bounds`.
    pub(super) fn bits(&self, cnf: &mut Cnf, bounds: Bounds) -> Vec<Lit> {
        match self {
            Self::Binary(binary, _) if binary.offset == bounds.low => binary.bits.clone(),
            Self::Binary(..) => self.addends().total(cnf, bounds).bits,
            Self::Unary(unary) => (0..binary::width(bounds))
                .map(|bit| {
                    let runs = unary
                        .values
                        .iter()
                        .chunk_by(|&&value| value.wrapping_sub(bounds.low) >> bit & 1 == 1);
                    let set = runs
                        .into_iter()
                        .filter(|run| run.0)
                        .filter_map(|run| run.1.minmax().into_option());
                    let within = set
                        .map(|(&low, &high)| cnf.and([unary.at_least(low), unary.at_most(high)]))
                        .collect_vec();
                    cnf.or(within)
                })
                .collect(),
        }
    }

    pub(super) fn binary_addends(&self, cnf: &mut Cnf) -> Addends {
        match self {
            Self::Unary(unary) if unary.steps.len() > 1 => {
                Self::from_bits(self.bits(cnf, self.bounds()), self.bounds()).addends()
            }
            _ => self.addends(),
        }
    }

    pub(super) fn from_bits(bits: Vec<Lit>, bounds: Bounds) -> Self {
        Self::Binary(
            Binary {
                offset: bounds.low,
                bits,
            }
            .into(),
            bounds,
        )
    }

    pub(super) fn total(cnf: &mut Cnf, addends: &Addends, bounds: Bounds) -> Self {
        Self::Binary(addends.total(cnf, bounds).into(), bounds)
    }

    pub fn at_most(&self, cnf: &mut Cnf, bound: i64) -> Lit {
        match self {
            Self::Unary(unary) => unary.at_most(bound),
            Self::Binary(_, bounds) if bound < bounds.low || bound >= bounds.high => {
                Lit::TRUE.being(bound >= bounds.high)
            }
            Self::Binary(binary, _) => binary::le(
                cnf,
                &binary.bits,
                &binary::spell(bound.abs_diff(binary.offset)),
            ),
        }
    }

    pub fn at_least(&self, cnf: &mut Cnf, bound: i64) -> Lit {
        !self.at_most(cnf, bound.saturating_sub(1))
    }

    pub fn equals(&self, cnf: &mut Cnf, value: i64) -> Lit {
        let mut lits = Vec::new();
        self.spell(value, &mut lits);
        cnf.and(lits)
    }

    pub fn member(&self, cnf: &mut Cnf, set: &Domain) -> Lit {
        let within = |&(low, high): &(i64, i64)| {
            let sides = [self.at_least(cnf, low), self.at_most(cnf, high)];
            cnf.and(sides)
        };
        let ranges = set.ranges().iter().map(within).collect_vec();
        cnf.or(ranges)
    }

    pub fn le(&self, cnf: &mut Cnf, other: &Self) -> Lit {
        match (self, other, self.bounds().fixed(), other.bounds().fixed()) {
            (Self::Unary(a), Self::Unary(b), ..) => a.le(cnf, b),
            (.., Some(bound)) => self.at_most(cnf, bound),
            (.., Some(bound), _) => other.at_least(cnf, bound),
            _ => self.compare_bits(cnf, other, binary::le),
        }
    }

    pub fn eq(&self, cnf: &mut Cnf, other: &Self) -> Lit {
        match (self, other, self.bounds().fixed(), other.bounds().fixed()) {
            (.., Some(value)) => self.equals(cnf, value),
            (.., Some(value), _) => other.equals(cnf, value),
            (Self::Unary(a), Self::Unary(b), ..) => {
                let sides = [a.le(cnf, b), b.le(cnf, a)];
                let equal = cnf.and(sides);
                // Implied, but it lets "different" strike a value from the middle of a domain.
                for &value in &a.values {
                    cnf.add(&[
                        !a.at_least(value),
                        !a.at_most(value),
                        !b.at_least(value),
                        !b.at_most(value),
                        equal,
                    ]);
                }
                equal
            }
            _ => self.compare_bits(cnf, other, binary::eq),
        }
    }

    fn compare_bits(
        &self,
        cnf: &mut Cnf,
        other: &Self,
        compare: fn(&mut Cnf, &[Lit], &[Lit]) -> Lit,
    ) -> Lit {
        let bounds = self.bounds().join(other.bounds());
        let (a, b) = (self.bits(cnf, bounds), other.bits(cnf, bounds));
        compare(cnf, &a, &b)
    }
}
