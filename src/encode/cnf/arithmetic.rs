//! Integer operations. Each picks the order encoding while that stays small, else the binary one.

use itertools::Itertools;

use super::binary::{self, Addends};
use super::formula::{Cnf, Lit};
use super::integer::Int;
use super::unary::Unary;
use crate::ir::Bounds;

/// The most values that a computed integer has in the order encoding.
const MAX_UNARY_VALUES: usize = 256;

/// The sum is known to lie within `bounds`.
pub fn sum(cnf: &mut Cnf, terms: &[(i64, Int)], constant: i64, bounds: Bounds) -> Int {
    if let Some(mut layer) = small_summands(terms) {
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
    Int::total(cnf, &addends, bounds)
}

/// The weighted terms in the order encoding, if their sum has few enough values for it.
fn small_summands(terms: &[(i64, Int)]) -> Option<Vec<Unary>> {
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
fn common_values<'a>(items: impl IntoIterator<Item = &'a Int>) -> Option<Vec<i64>> {
    let unaries: Vec<&Unary> = items
        .into_iter()
        .map(Int::as_unary)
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

pub fn ite(cnf: &mut Cnf, condition: Lit, then: &Int, otherwise: &Int) -> Int {
    if condition == Lit::TRUE || condition == Lit::FALSE {
        return if condition == Lit::TRUE {
            then
        } else {
            otherwise
        }
        .clone();
    }
    if let (Int::Unary(a), Int::Unary(b), Some(values)) =
        (then, otherwise, common_values([then, otherwise]))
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
    Int::from_bits(bits.collect(), bounds)
}

/// The greatest of the items, or else the least.
pub fn extreme(cnf: &mut Cnf, items: &[Int], greatest: bool) -> Int {
    let Some(mut values) = common_values(items) else {
        return items[1..].iter().fold(items[0].clone(), |best, item| {
            let stays = if greatest {
                item.le(cnf, &best)
            } else {
                best.le(cnf, item)
            };
            ite(cnf, stays, &best, item)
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
            .filter_map(Int::as_unary)
            .map(|item| item.at_least(value));
        if greatest {
            cnf.or(each)
        } else {
            cnf.and(each)
        }
    };
    Unary::from_steps(cnf, values, at_least).into()
}

pub fn element(cnf: &mut Cnf, index: &Int, items: &[Int]) -> Int {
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
    if let Some(values) = common_values(reachable.iter().map(|item| item.1)) {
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
    Int::from_bits(bits, bounds)
}

fn tabulate(
    cnf: &mut Cnf,
    int: &Int,
    other: &Int,
    function: impl Fn(i64, i64) -> i64,
) -> Option<Int> {
    let (a, b) = (int.as_unary()?, other.as_unary()?);
    (a.values.len() * b.values.len() <= 2 * MAX_UNARY_VALUES)
        .then(|| a.tabulate(cnf, b, function).into())
}

pub fn mul(cnf: &mut Cnf, int: &Int, other: &Int) -> Int {
    tabulate(cnf, int, other, |a, b| a * b).unwrap_or_else(|| {
        let (a, b) = (int.binary_addends(cnf), other.binary_addends(cnf));
        let product = a.times(cnf, &b);
        Int::total(cnf, &product, int.bounds().times(other.bounds()))
    })
}

/// The quotient, or else the remainder, which is known to lie within `bounds`.
pub fn divide(cnf: &mut Cnf, int: &Int, divisor: &Int, quotient: bool, bounds: Bounds) -> Int {
    let exact = |a: i64, b| {
        if quotient {
            a.checked_div(b).unwrap_or(0)
        } else {
            a.checked_rem(b).unwrap_or(a)
        }
    };
    if let Some(table) = tabulate(cnf, int, divisor, exact) {
        return table;
    }
    let (negative, dividend_bits) = sign_and_magnitude(cnf, int);
    let (negative_divisor, divisor_bits) = sign_and_magnitude(cnf, divisor);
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
    Int::total(cnf, &signed, bounds)
}

fn sign_and_magnitude(cnf: &mut Cnf, int: &Int) -> (Lit, Vec<Lit>) {
    let negative = int.at_most(cnf, -1);
    let addends = int.binary_addends(cnf);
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
                    high: int.bounds().magnitude(),
                },
            )
            .bits,
    )
}
