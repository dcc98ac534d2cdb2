//! The binary encoding, for integers with many possible values: adders, comparators, a divider.

use std::collections::VecDeque;

use itertools::Itertools;

use super::formula::{Cnf, Lit};
use crate::ir::Bounds;

/// `offset` plus the number that `bits` spell, least significant first.
#[derive(Clone, Debug)]
pub struct Binary {
    pub offset: i64,
    pub bits: Vec<Lit>,
}

/// A constant plus weighted literals, modulo 2^64.
#[derive(Default)]
pub struct Addends {
    pub constant: i64,
    pub terms: Vec<(i64, Lit)>,
}

impl Addends {
    pub fn add(&mut self, weight: i64, other: &Self) {
        self.constant = self
            .constant
            .wrapping_add(weight.wrapping_mul(other.constant));
        self.terms.extend(
            other
                .terms
                .iter()
                .map(|&(factor, lit)| (weight.wrapping_mul(factor), lit)),
        );
    }

    pub fn times(&self, cnf: &mut Cnf, other: &Self) -> Self {
        let mut product = Self::default();
        product.add(self.constant, other);
        for &(weight, lit) in &self.terms {
            product
                .terms
                .push((weight.wrapping_mul(other.constant), lit));
            product.terms.extend(
                other
                    .terms
                    .iter()
                    .map(|&(factor, bit)| (weight.wrapping_mul(factor), cnf.and([lit, bit]))),
            );
        }
        product
    }

    /// The total, which is known to lie within `bounds`. So only as many bits as the bounds need
    /// are added up, and the wrapping loses nothing.
    pub fn total(&self, cnf: &mut Cnf, bounds: Bounds) -> Binary {
        let mut columns = vec![VecDeque::new(); width(bounds)];
        let mut place = |weight: i64, lit: Lit| {
            let used = columns
                .iter_mut()
                .enumerate()
                .filter(|(bit, _)| weight >> bit & 1 == 1);
            used.for_each(|(_, column)| column.push_back(lit));
        };
        let mut constant = self.constant.wrapping_sub(bounds.low);
        for &(weight, lit) in &self.terms {
            if lit == Lit::TRUE || (weight < 0 && lit != Lit::FALSE) {
                constant = constant.wrapping_add(weight);
            }
            if lit != Lit::TRUE && lit != Lit::FALSE {
                place(weight.wrapping_abs(), lit.being(weight >= 0));
            }
        }
        place(constant, Lit::TRUE);

        let mut bits = Vec::new();
        for bit in 0..columns.len() {
            while columns[bit].len() > 1 {
                let [a, b, c] = [(); 3].map(|()| columns[bit].pop_front().unwrap_or(Lit::FALSE));
                let half = cnf.xor(a, b);
                columns[bit].push_back(cnf.xor(half, c));
                if let Some(next) = columns.get_mut(bit + 1) {
                    next.push_back(cnf.majority([a, b, c]));
                }
            }
            bits.push(columns[bit].pop_front().unwrap_or(Lit::FALSE));
        }
        Binary {
            offset: bounds.low,
            bits,
        }
    }
}

pub fn width(bounds: Bounds) -> usize {
    (u64::BITS - bounds.high.abs_diff(bounds.low).leading_zeros()) as usize
}

fn aligned<'a>(a: &'a [Lit], b: &'a [Lit]) -> impl Iterator<Item = (Lit, Lit)> + 'a {
    a.iter()
        .copied()
        .zip_longest(b.iter().copied())
        .map(|pair| pair.or(Lit::FALSE, Lit::FALSE))
}

pub fn le(cnf: &mut Cnf, a: &[Lit], b: &[Lit]) -> Lit {
    aligned(a, b).fold(Lit::TRUE, |lower_bits, (a, b)| {
        cnf.majority([!a, b, lower_bits])
    })
}

pub fn eq(cnf: &mut Cnf, a: &[Lit], b: &[Lit]) -> Lit {
    let agree = aligned(a, b).map(|(a, b)| !cnf.xor(a, b)).collect_vec();
    cnf.and(agree)
}

pub fn spell(number: u64) -> Vec<Lit> {
    (0..u64::BITS - number.leading_zeros())
        .map(|bit| Lit::TRUE.being(number >> bit & 1 == 1))
        .collect()
}

/// Long division: the quotient and the remainder. By zero, the remainder is the dividend.
pub fn divide(cnf: &mut Cnf, dividend: &[Lit], divisor: &[Lit]) -> (Vec<Lit>, Vec<Lit>) {
    let mut quotient = vec![Lit::FALSE; dividend.len()];
    let mut remainder = Vec::new();
    for (position, &bit) in dividend.iter().enumerate().rev() {
        remainder.insert(0, bit);
        let fits = le(cnf, divisor, &remainder);
        let mut borrow = Lit::FALSE;
        for (index, digit) in remainder.iter_mut().enumerate() {
            let taken = cnf.and([fits, divisor.get(index).copied().unwrap_or(Lit::FALSE)]);
            let half = cnf.xor(*digit, taken);
            (*digit, borrow) = (
                cnf.xor(half, borrow),
                cnf.majority([!*digit, taken, borrow]),
            );
        }
        quotient[position] = fits;
    }
    (quotient, remainder)
}
