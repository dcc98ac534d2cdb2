"""Python's arithmetic on numbers that may depend on the inputs.

Integers are exact. A quotient is compared as a fraction where the bounds show that rounding it to a
float cannot change the result. Anything else is done by Python, on each value that it can have.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from . import terms
from .paths import Dead, Refusal, crash, crash_if, each, fork, refuse, run
from .terms import FALSE, TRUE, Term, const
from .values import (
    Bool,
    Either,
    Guarded,
    Int,
    Quotient,
    Value,
    boolean,
    integer,
    is_concrete,
    is_integer,
    kind_of,
    like,
    term_of,
)

#: The most combinations of values on which Python is asked.
MAX_CASES = 1024
#: Fractions whose cross products are below this round to floats in the same order.
EXACT = 1 << 52
MAX_BITS = 62


def natively(function: Callable[..., Any], *args: Value, **named: Value) -> Value:
    try:
        result = function(*args, **named)
    except (Dead, Refusal):
        raise
    except (MemoryError, RecursionError):
        refuse("a call that exhausts the memory")
    except Exception as error:  # noqa: BLE001
        crash(type(error))
    # It has no place in any order.
    return refuse("NaN") if type(result) is float and math.isnan(result) else result


def cases_of(value: Value, what: str) -> Guarded:
    """Each concrete value that it can have."""
    if is_concrete(value):
        return [(TRUE, value)]
    if isinstance(value, Int) and value.term.high - value.term.low < MAX_CASES:
        values = range(value.term.low, value.term.high + 1)
        return [(terms.eq(value.term, const(own)), value.kind(own)) for own in values]
    if type(value) is Either:
        inner = ((condition, cases_of(own, what)) for condition, own in value.options)
        return [(terms.and_(outer, case[0]), case[1]) for outer, cases in inner for case in cases]
    if type(value) is Quotient:
        divide = Fraction if value.kind is Fraction else operator.truediv
        pairs = cases_of((integer(value.above), integer(value.below)), what)
        return [(condition, divide(*pair)) for condition, pair in pairs if pair[1]]
    parts = [cases_of(part, what) for part in value] if isinstance(value, tuple) else None
    if parts is None or math.prod(map(len, parts)) > MAX_CASES:
        refuse(what)
    return [
        (terms.all_of(part[0] for part in case), like(value, (part[1] for part in case)))
        for case in itertools.product(*parts)
    ]


def by_cases(what: str, body: Callable[..., Value], *args: Value) -> Value:
    """Applies the body to concrete arguments."""
    if is_concrete(args):
        return body(*args)
    cases = cases_of(args, f"{what} on these values")
    run.steps += len(cases)
    return fork((condition, partial(body, *own)) for condition, own in cases)


def in_python(what: str, function: Callable[..., Any], *args: Value) -> Value:
    return by_cases(what, lambda *own: natively(function, *own), *args)


def floor_divide(a: Term, b: Term) -> tuple[Term, Term]:
    crash_if(terms.eq(b, FALSE), ZeroDivisionError)
    if b.low == 0:
        b = terms.greatest(b, TRUE)
    quotient, rest = terms.div(a, b), terms.mod(a, b)
    is_over = terms.ite(terms.lt(b, FALSE), terms.lt(FALSE, rest), terms.lt(rest, FALSE))
    rest = terms.add(rest, terms.ite(is_over, b, FALSE))
    if b.low > 0 and is_over is not FALSE and b.high < math.inf:
        rest = terms.clamp(rest, 0, b.high - 1)
    return terms.sub(quotient, is_over), rest


def _bits(term: Term, width: int) -> list[Term]:
    """In two's complement, from the lowest to the sign."""
    is_negative = terms.lt(term, FALSE)
    plain = terms.ite(is_negative, terms.total([(-1, term)], -1), term)
    plain = terms.clamp(plain, 0, max(term.high, -1 - term.low))
    bits = (terms.mod(terms.div(plain, const(1 << at)), const(2)) for at in range(width))
    return [terms.eq(terms.eq(bit, FALSE), is_negative) for bit in bits] + [is_negative]


def _bitwise(name: str, a: Term, b: Term) -> Term:
    for term, mask in ((a, b), (b, a)):
        if name == "and_" and mask.op == "const" and mask.data > 0 == mask.data & (mask.data + 1):
            return floor_divide(term, const(mask.data + 1))[1]
    reach = max(a.high, b.high, -1 - a.low, -1 - b.low)
    if reach >= 1 << MAX_BITS:
        refuse("a bit operation on so wide a number")
    width, gate = reach.bit_length(), _GATES[name]
    bits = map(gate, _bits(a, width), _bits(b, width))
    return terms.total(zip([1 << at for at in range(width)] + [-1 << width], bits))


_GATES: dict[str, Callable[[Term, Term], Term]] = {
    "and_": terms.and_,
    "or_": terms.or_,
    "xor": lambda a, b: terms.not_(terms.eq(a, b)),
}


def _power_of_two(exponent: Term) -> Term:
    crash_if(terms.lt(exponent, FALSE), ValueError)
    if exponent.high >= MAX_BITS:
        refuse("a shift that could pass 2^62")
    return terms.element(exponent, [const(1 << at) for at in range(max(exponent.high, 0) + 1)])


def _on_integers(name: str, a: Value, b: Value) -> Value:
    x, y = term_of(a), term_of(b)
    if name in _GATES:
        if kind_of(a) is kind_of(b) is bool:
            return boolean(_GATES[name](x, y))
        return integer(_bitwise(name, x, y))
    if name == "truediv":
        return quotient(x, y, float)
    if name == "pow":
        if y.op != "const" or not 0 <= y.data < MAX_BITS:
            return in_python("`**`", operator.pow, a, b)
        power = TRUE
        for _ in range(y.data):
            power = terms.mul(power, x)
        return integer(power)
    return integer(_EXACT[name](x, y))


_EXACT: dict[str, Callable[[Term, Term], Term]] = {
    "add": terms.add,
    "sub": terms.sub,
    "mul": terms.mul,
    "floordiv": lambda a, b: floor_divide(a, b)[0],
    "mod": lambda a, b: floor_divide(a, b)[1],
    "lshift": lambda a, b: terms.mul(a, _power_of_two(b)),
    "rshift": lambda a, b: floor_divide(a, _power_of_two(b))[0],
}


def quotient(above: Term, below: Term, kind: type) -> Quotient:
    crash_if(terms.eq(below, FALSE), ZeroDivisionError)
    if kind is float and math.inf in (_reach(above), _reach(below)):
        refuse("on an open range, a float")
    above = terms.ite(terms.lt(below, FALSE), terms.sub(FALSE, above), above)
    return Quotient(above, terms.greatest(magnitude(below), TRUE), kind)


def magnitude(term: Term) -> Term:
    return terms.greatest(terms.greatest(term, terms.sub(FALSE, term)), FALSE)


def _reach(term: Term) -> Any:
    return max(term.high, -term.low, 1)


def _as_quotient(value: Value) -> Quotient | None:
    if is_integer(value):
        return Quotient(term_of(value), TRUE, int)
    if type(value) is float and math.isfinite(value):
        near = Fraction(value).limit_denominator()
        if near.numerator / near.denominator == value:
            return Quotient(const(near.numerator), const(near.denominator), float)
    if type(value) is Fraction:
        return Quotient(const(value.numerator), const(value.denominator), Fraction)
    return value if type(value) is Quotient else None


def _on_fractions(name: str, a: Quotient, b: Quotient) -> Quotient:
    if name == "mul":
        return Quotient(terms.mul(a.above, b.above), terms.mul(a.below, b.below), Fraction)
    left, right = terms.mul(a.above, b.below), terms.mul(b.above, a.below)
    if name == "truediv":
        return quotient(left, right, Fraction)
    return Quotient(_EXACT[name](left, right), terms.mul(a.below, b.below), Fraction)


def operate(name: str, a: Value, b: Value) -> Value:
    """The function of that name in `operator`, on two numbers. Neither is an `Either`."""
    function = getattr(operator, name)
    if is_concrete(a) and is_concrete(b):
        if name in ("pow", "lshift") and type(b) is int and b > 100_000:
            refuse("so large a power")
        return natively(function, a, b)
    if is_integer(a) and is_integer(b) and name != "matmul":
        return _on_integers(name, a, b)
    for one, other in ((a, b), (b, a)):
        if name in ("add", "sub") and type(one) is float and math.isinf(one) and is_integer(other):
            return function(one, 0) if one is a else function(0, one)
    x, y = _as_quotient(a), _as_quotient(b)
    if x and y and float not in (x.kind, y.kind) and name in ("add", "sub", "mul", "truediv"):
        return _on_fractions(name, x, y)
    return in_python("arithmetic that is not on integers", function, a, b)


def unary(name: str, value: Value) -> Value:
    """`neg`, `pos`, `abs` or `invert`."""
    if type(value) is Either:
        return each(value, lambda own: unary(name, own))
    if isinstance(value, Int):
        return integer(_UNARY[name](value.term))
    if type(value) is Quotient and name != "invert":
        return Quotient(_UNARY[name](value.above), value.below, value.kind)
    return in_python(f"`{name}`", getattr(operator, name), value)


_UNARY: dict[str, Callable[[Term], Term]] = {
    "neg": lambda term: terms.sub(FALSE, term),
    "pos": lambda term: term,
    "abs": magnitude,
    "invert": lambda term: terms.total([(-1, term)], -1),
}


def rounded(function: Callable[[Any], int], value: Value) -> Value:
    """By `int`, `math.floor` or `math.ceil`."""
    if type(value) is Either:
        return each(value, lambda own: rounded(function, own))
    if isinstance(value, Int):
        return integer(value.term)
    if type(value) is not Quotient or (
        value.kind is float and max(_reach(value.above), _reach(value.below)) >= EXACT
    ):
        return in_python(f"`{function.__name__}`", function, value)
    if function is math.ceil:
        return unary("neg", rounded(math.floor, unary("neg", value)))
    if function is math.floor:
        return integer(floor_divide(value.above, value.below)[0])
    return integer(terms.div(value.above, value.below))


def is_number(value: Value) -> bool:
    return type(value) in (int, bool, float, Fraction, Int, Bool, Quotient)


def compare(name: str, a: Value, b: Value) -> Term:
    """`eq`, `le` or `lt`, on two numbers."""
    relation: Callable[[Term, Term], Term] = getattr(terms, name)
    function = getattr(operator, name)
    if is_integer(a) and is_integer(b):
        return relation(term_of(a), term_of(b))
    if is_concrete(a) and is_concrete(b):
        return const(function(a, b))
    if any(type(own) is float and not math.isfinite(own) for own in (a, b)):
        return const(function(*(own if is_concrete(own) else 0 for own in (a, b))))
    # Python compares an integer with a float exactly.
    a, b = (Fraction(x) if type(x) is float and is_integer(y) else x for x, y in ((a, b), (b, a)))
    if is_integer(a) and type(b) is Fraction and name != "eq":
        return relation(term_of(a), const(math.ceil(b) if name == "lt" else math.floor(b)))
    if is_integer(b) and type(a) is Fraction and name != "eq":
        return relation(const(math.floor(a) if name == "lt" else math.ceil(a)), term_of(b))
    x, y = _as_quotient(a), _as_quotient(b)
    if x and y:
        kinds = {x.kind, y.kind}
        reach = max(_reach(x.above) * _reach(y.below), _reach(y.above) * _reach(x.below))
        if float not in kinds or (Fraction not in kinds and reach < EXACT):
            return relation(terms.mul(x.above, y.below), terms.mul(y.above, x.below))
    return term_of(in_python("a comparison of floats", function, a, b))
