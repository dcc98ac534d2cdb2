//! Choices, extremes, products and quotients as rows.

use super::need::Need;
use super::program::{Bounded, Linear, Program};
use crate::ir::{Bounds, Domain};

fn zero() -> Bounded {
    (0.into(), Bounds::exactly(0))
}

/// The item whose selector holds; exactly one does.
pub fn select(
    program: &mut Program,
    selectors: &[Linear],
    items: &[Bounded],
    bounds: Bounds,
    need: Need,
) -> Linear {
    let weighted = |side: fn(Bounds) -> i64| {
        let pairs = selectors.iter().zip(items);
        pairs
            .map(|(flag, item)| flag.clone() * side(item.1))
            .sum::<Linear>()
    };
    if items.iter().all(|item| item.1.fixed().is_some()) {
        return weighted(|bounds| bounds.low);
    }
    let result = program.integer(bounds);
    if need.no_less {
        program.at_most(weighted(|bounds| bounds.low), result.clone());
    }
    if need.no_more {
        program.at_most(result.clone(), weighted(|bounds| bounds.high));
    }
    for (place, (selected, (item, own))) in selectors.iter().zip(items).enumerate() {
        // Where the item is not selected, the result is within these.
        let others = if items.len() == 2 {
            items[1 - place].1
        } else {
            bounds
        };
        let (unless, is_open) = (selected.negated(), own.fixed().is_none());
        if need.no_less && is_open {
            let room = unless.clone() * (own.high - others.low);
            program.at_most(item.clone() - result.clone(), room);
        }
        if need.no_more && is_open {
            program.at_most(
                result.clone() - item.clone(),
                unless * (others.high - own.low),
            );
        }
    }
    result
}

/// The greatest of the operands, or else the least.
pub fn extreme(
    program: &mut Program,
    operands: &[Bounded],
    is_max: bool,
    bounds: Bounds,
    need: Need,
) -> Linear {
    let (result, need) = ((program.integer(bounds), bounds), need.along(is_max));
    let ordered = |operand| {
        if is_max {
            (operand, &result)
        } else {
            (&result, operand)
        }
    };
    if need.no_less {
        for (lower, higher) in operands.iter().map(ordered) {
            program.at_most(lower.0.clone(), higher.0.clone());
        }
    }
    if need.no_more {
        let (chosen, _) = program.one_of(&Domain::range(1, operands.len() as i64));
        for ((lower, higher), (_, chosen)) in operands.iter().map(ordered).zip(chosen) {
            program.at_most_unless(higher, lower, &chosen.negated());
        }
    }
    result.0
}

fn ite(program: &mut Program, condition: &Linear, then: Bounded, otherwise: Bounded) -> Bounded {
    let (selectors, bounds) = (
        [condition.clone(), condition.negated()],
        then.1.join(otherwise.1),
    );
    (
        select(program, &selectors, &[then, otherwise], bounds, Need::EXACT),
        bounds,
    )
}

/// Long multiplication over the bits of the narrower factor.
pub fn product(program: &mut Program, a: &Bounded, b: &Bounded) -> Linear {
    let span = |bounds: Bounds| bounds.high.abs_diff(bounds.low);
    let (narrow, wide) = if span(a.1) <= span(b.1) {
        (a, b)
    } else {
        (b, a)
    };
    let mut spelled = Linear::from(narrow.1.low);
    let mut product = wide.0.clone() * narrow.1.low;
    let places = (0..63).map(|bit| 1i64 << bit);
    for place in places.take_while(|&place| place as u64 <= span(narrow.1)) {
        let bit = program.flag();
        product = product + ite(program, &bit, wide.clone(), zero()).0 * place;
        spelled = spelled + bit * place;
    }
    program.equal(spelled, narrow.0.clone());
    product
}

/// The quotient, or else the remainder, from `|a| = q * max(|b|, 1) + r`.
pub fn divide(program: &mut Program, a: &Bounded, b: &Bounded, quotient: bool) -> Linear {
    let [negative, negative_divisor] =
        [a, b].map(|x| program.is_within(x, &Domain::range(i64::MIN, -1)).tidy());
    let by_zero = program.is_within(b, &Domain::single(0));
    let dividend = signed(program, &negative, a.clone());
    let divisor = (
        signed(program, &negative_divisor, b.clone()).0 + by_zero.clone(),
        Bounds {
            low: 1,
            high: b.1.magnitude().max(1),
        },
    );
    let [whole, rest] = [a.1.magnitude(), divisor.1.high - 1].map(|high| {
        let bounds = Bounds { low: 0, high };
        (program.integer(bounds), bounds)
    });
    let covered = match b.1.fixed() {
        Some(constant) => whole.0.clone() * constant.abs().max(1),
        None => product(program, &whole, &divisor),
    };
    program.equal(covered + rest.0.clone(), dividend.0);
    program.at_most(rest.0.clone() + 1, divisor.0);
    let (result, if_by_zero) = if quotient {
        let whole = signed(program, &negative, whole);
        (signed(program, &negative_divisor, whole), zero())
    } else {
        (signed(program, &negative, rest), a.clone())
    };
    match b.1.contains(0) {
        true => ite(program, &by_zero, if_by_zero, result).0,
        false => result.0,
    }
}

fn signed(program: &mut Program, negate: &Linear, value: Bounded) -> Bounded {
    if negate.terms.is_empty() && negate.constant == 0 {
        return value;
    }
    let opposite = (value.0.clone() * -1, value.1.times(Bounds::exactly(-1)));
    ite(program, negate, opposite, value)
}
