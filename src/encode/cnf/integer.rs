//! Integer operations. Each picks the order encoding while that stays small, else the binary one.

use std::rc::Rc;

use itertools::Itertools;

use super::binary::{self, Addends, Binary};
use super::formula::{Cnf, Lit};
use super::unary::Unary;
use crate::ir::{Bounds, Domain};

/// The most values that a computed integer has in the order encoding.
const MAX_UNARY_VALUES: usize = 256;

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
    fn bits(&self, cnf: &mut Cnf, bounds: Bounds) -> Vec<Lit> {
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

    fn binary_addends(&self, cnf: &mut Cnf) -> Addends {
        match self {
            Self::Unary(unary) if unary.steps.len() > 1 => {
                Self::from_bits(self.bits(cnf, self.bounds()), self.bounds()).addends()
            }
            _ => self.addends(),
        }
    }

    fn from_bits(bits: Vec<Lit>, bounds: Bounds) -> Self {
        Self::Binary(
            Binary {
                offset: bounds.low,
                bits,
            }
            .into(),
            bounds,
        )
    }

    fn total(cnf: &mut Cnf, addends: &Addends, bounds: Bounds) -> Self {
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

    /// The sum is known to lie within `bounds`.
    pub fn sum(cnf: &mut Cnf, terms: &[(i64, Self)], constant: i64, bounds: Bounds) -> Self {
        if let Some(mut layer) = Self::small_summands(terms) {
            while layer.len() > 1 {
                layer = layer
                    .chunks(2)
                    .map(|pair| {
                        pair.get(1)
                            .map_or_else(|| pair[0].clone(), |b| pair[0].plus(cnf, b))
                    })
                    .collect();
            }
            return layer[0].affine(1, constant).into();
        }
        let mut addends = Addends {
            constant,
            terms: Vec::new(),
        };
        for (weight, term) in terms {
            addends.add(*weight, &term.binary_addends(cnf));
        }
        Self::total(cnf, &addends, bounds)
    }

    /// The weighted terms in the order encoding, if their sum has few enough values for it.
    fn small_summands(terms: &[(i64, Self)]) -> Option<Vec<Unary>> {
        let (mut span, mut magnitude, mut combinations) = (0u64, 0i64, 1usize);
        for (weight, term) in terms {
            let scaled = term.bounds().times(Bounds::exactly(*weight));
            span = span.saturating_add(scaled.high.abs_diff(scaled.low));
            magnitude = magnitude
                .checked_add(scaled.magnitude())
                .filter(|&sum| sum < crate::ir::INFINITY)?;
            combinations = combinations.saturating_mul(term.as_unary()?.values.len());
        }
        let small =
            terms.len() == 1 || span < MAX_UNARY_VALUES as u64 || combinations <= MAX_UNARY_VALUES;
        small.then(|| {
            terms
                .iter()
                .filter_map(|(weight, term)| Some(term.as_unary()?.affine(*weight, 0)))
                .collect()
        })
    }

    /// All the values of these integers, if the order encoding suits them.
    fn common_values<'a>(items: impl IntoIterator<Item = &'a Self>) -> Option<Vec<i64>> {
        let unaries: Vec<&Unary> = items
            .into_iter()
            .map(Self::as_unary)
            .collect::<Option<_>>()?;
        let values = unaries
            .iter()
            .flat_map(|unary| &unary.values)
            .copied()
            .sorted_unstable()
            .dedup()
            .collect_vec();
        let widest = unaries.iter().map(|unary| unary.values.len()).max()?;
        (values.len() <= MAX_UNARY_VALUES + widest).then_some(values)
    }

    pub fn ite(cnf: &mut Cnf, condition: Lit, then: &Self, otherwise: &Self) -> Self {
        if condition == Lit::TRUE || condition == Lit::FALSE {
            return if condition == Lit::TRUE {
                then
            } else {
                otherwise
            }
            .clone();
        }
        if let (Self::Unary(a), Self::Unary(b), Some(values)) =
            (then, otherwise, Self::common_values([then, otherwise]))
        {
            return Unary::from_steps(cnf, values, |cnf, value| {
                cnf.ite(condition, a.at_least(value), b.at_least(value))
            })
            .into();
        }
        let bounds = then.bounds().join(otherwise.bounds());
        let pairs = then
            .bits(cnf, bounds)
            .into_iter()
            .zip_longest(otherwise.bits(cnf, bounds));
        let bits = pairs
            .map(|pair| pair.or(Lit::FALSE, Lit::FALSE))
            .map(|(a, b)| cnf.ite(condition, a, b));
        Self::from_bits(bits.collect(), bounds)
    }

    /// The greatest of the items, or else the least.
    pub fn extreme(cnf: &mut Cnf, items: &[Self], greatest: bool) -> Self {
        let Some(mut values) = Self::common_values(items) else {
            return items[1..].iter().fold(items[0].clone(), |best, item| {
                let stays = if greatest {
                    item.le(cnf, &best)
                } else {
                    best.le(cnf, item)
                };
                Self::ite(cnf, stays, &best, item)
            });
        };
        values.retain(|&value| {
            items.iter().all(|item| {
                if greatest {
                    value >= item.bounds().low
                } else {
                    value <= item.bounds().high
                }
            })
        });
        let at_least = |cnf: &mut Cnf, value| {
            let each = items
                .iter()
                .filter_map(Self::as_unary)
                .map(|item| item.at_least(value));
            if greatest {
                cnf.or(each)
            } else {
                cnf.and(each)
            }
        };
        Unary::from_steps(cnf, values, at_least).into()
    }

    pub fn element(cnf: &mut Cnf, index: &Self, items: &[Self]) -> Self {
        let last = items.len() - 1;
        let selector = |position: usize| match position {
            0 => index.at_most(cnf, 0),
            _ if position == last => index.at_least(cnf, last as i64),
            _ => index.equals(cnf, position as i64),
        };
        let reachable = (0..=last)
            .map(selector)
            .zip(items)
            .filter(|item| item.0 != Lit::FALSE)
            .collect_vec();
        if let Some(values) = Self::common_values(reachable.iter().map(|item| item.1)) {
            let unaries = reachable
                .iter()
                .filter_map(|&(selected, item)| Some((selected, item.as_unary()?)));
            return Unary::select(cnf, values, &unaries.collect_vec()).into();
        }
        let bounds = reachable
            .iter()
            .map(|item| item.1.bounds())
            .fold(reachable[0].1.bounds(), Bounds::join);
        let bits = (0..binary::width(bounds))
            .map(|_| cnf.fresh())
            .collect_vec();
        for (selected, item) in reachable {
            let spelled = item
                .bits(cnf, bounds)
                .into_iter()
                .chain(std::iter::repeat(Lit::FALSE));
            for (&bit, source) in bits.iter().zip(spelled) {
                cnf.add(&[!selected, !source, bit]);
                cnf.add(&[!selected, source, !bit]);
            }
        }
        Self::from_bits(bits, bounds)
    }

    fn tabulate(
        &self,
        cnf: &mut Cnf,
        other: &Self,
        function: impl Fn(i64, i64) -> i64,
    ) -> Option<Self> {
        let (a, b) = (self.as_unary()?, other.as_unary()?);
        (a.values.len() * b.values.len() <= 2 * MAX_UNARY_VALUES)
            .then(|| a.tabulate(cnf, b, function).into())
    }

    pub fn mul(&self, cnf: &mut Cnf, other: &Self) -> Self {
        self.tabulate(cnf, other, |a, b| a * b).unwrap_or_else(|| {
            let (a, b) = (self.binary_addends(cnf), other.binary_addends(cnf));
            let product = a.times(cnf, &b);
            Self::total(cnf, &product, self.bounds().times(other.bounds()))
        })
    }

    /// The quotient, or else the remainder, which is known to lie within `bounds`.
    pub fn divide(&self, cnf: &mut Cnf, divisor: &Self, quotient: bool, bounds: Bounds) -> Self {
        let exact = |a: i64, b| {
            if quotient {
                a.checked_div(b).unwrap_or(0)
            } else {
                a.checked_rem(b).unwrap_or(a)
            }
        };
        if let Some(table) = self.tabulate(cnf, divisor, exact) {
            return table;
        }
        let (negative, dividend_bits) = self.sign_and_magnitude(cnf);
        let (negative_divisor, divisor_bits) = divisor.sign_and_magnitude(cnf);
        let (whole, rest) = binary::divide(cnf, &dividend_bits, &divisor_bits);
        let (negative, magnitude) = if quotient {
            let defined = cnf.or(divisor_bits);
            (
                cnf.xor(negative, negative_divisor),
                whole
                    .into_iter()
                    .map(|bit| cnf.and([defined, bit]))
                    .collect(),
            )
        } else {
            (negative, rest)
        };
        let magnitude = Addends {
            constant: 0,
            terms: magnitude
                .into_iter()
                .enumerate()
                .map(|(bit, lit)| (1 << bit, lit))
                .collect(),
        };
        let signed = Addends {
            constant: 1,
            terms: vec![(-2, negative)],
        }
        .times(cnf, &magnitude);
        Self::total(cnf, &signed, bounds)
    }

    fn sign_and_magnitude(&self, cnf: &mut Cnf) -> (Lit, Vec<Lit>) {
        let negative = self.at_most(cnf, -1);
        let addends = self.binary_addends(cnf);
        let magnitude = Addends {
            constant: 1,
            terms: vec![(-2, negative)],
        }
        .times(cnf, &addends);
        (
            negative,
            magnitude
                .total(
                    cnf,
                    Bounds {
                        low: 0,
                        high: self.bounds().magnitude(),
                    },
                )
                .bits,
        )
    }
}
