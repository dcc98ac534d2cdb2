"""Terms of the IR: total functions on integers, with Booleans as 0 and 1.

Equal terms are one object, and each has bounds that are never wrong. Folding is what keeps indices
concrete and ends loops. A process translates one function at a time, so the table is global.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

#: The IR takes a number of this size for "no bound".
INFINITY = 1 << 62
#: A longer sum stays a term of the next one, so that both share it.
MAX_FLAT_SUM = 4

#: An integer, or an infinite float for no bound.
Bound = Any
#: A solver can try so many values of a factor one by one.
MAX_FACTOR_VALUES = 4096


class Untranslatable(Exception):
    """There can be no such term. The text names it."""


OVERFLOW = "a number that could pass 2^62"


class Term:
    __slots__ = ("args", "data", "high", "low", "negation", "op", "place")

    def __init__(self, op: str, args: tuple[Term, ...], data: Any, low: Bound, high: Bound) -> None:
        self.op, self.args, self.data, self.low, self.high = op, args, data, low, high
        self.place = len(ALL)
        self.negation: Term | None = None
        ALL.append(self)

    def __hash__(self) -> int:
        # Sets of terms then have the same order in every run.
        return self.place


#: Operands come before their users.
ALL: list[Term] = []
_known: dict[object, Term] = {}


def const(value: int) -> Term:
    term = _known.get(value)
    if term is None:
        term = _known[value] = Term("const", (), int(value), int(value), int(value))
    return term


FALSE, TRUE = const(0), const(1)
FALSE.negation, TRUE.negation = TRUE, FALSE


def reset() -> None:
    del ALL[2:]
    _known.clear()
    _known.update({0: FALSE, 1: TRUE})


def _make(op: str, args: tuple[Term, ...], low: Bound, high: Bound, data: Any = None) -> Term:
    if low == high:
        return const(low)
    term = _known.get((op, args, data))
    if term is None:
        ends = (low, high, *(arg.low for arg in args if arg.op == "const"))
        if any(INFINITY <= abs(end) < math.inf for end in ends):
            raise Untranslatable(OVERFLOW)
        term = _known[op, args, data] = Term(op, args, data, low, high)
    return term


def input_cell(slot: int, low: int, high: int) -> Term:
    ends = [math.copysign(math.inf, end) if abs(end) >= INFINITY else end for end in (low, high)]
    return _make("input", (), ends[0], ends[1], slot)


def choice(count: int) -> Term:
    """A new free variable, from 0."""
    return _make("choice", (), 0, count - 1, len(ALL))


def is_boolean(term: Term) -> bool:
    return bool(term.low >= 0 and term.high <= 1)


def not_(term: Term) -> Term:
    if term.negation is None:
        term.negation = Term("not", (term,), None, 0, 1)
        term.negation.negation = term
    return term.negation


def all_of(terms: Iterable[Term]) -> Term:
    parts = set(terms) - {TRUE}
    if FALSE in parts or any(part.negation in parts for part in parts):
        return FALSE
    if len(parts) < 2:
        return parts.pop() if parts else TRUE
    return _make("and", tuple(sorted(parts, key=hash)), 0, 1)


def any_of(terms: Iterable[Term]) -> Term:
    return not_(all_of(map(not_, terms)))


def and_(*terms: Term) -> Term:
    return all_of(terms)


def or_(*terms: Term) -> Term:
    return any_of(terms)


def ite(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition is TRUE or then is otherwise:
        return then
    if condition is FALSE:
        return otherwise
    if condition.op == "not":
        condition, then, otherwise = condition.args[0], otherwise, then
    if then.op == "ite" and then.args[0] is condition:
        return ite(condition, then.args[1], otherwise)
    if otherwise.op == "ite" and otherwise.args[0] is condition:
        return ite(condition, then, otherwise.args[2])
    if is_boolean(then) and is_boolean(otherwise):
        unless = not_(condition)
        if then in (TRUE, FALSE, condition, unless):
            return (
                or_(condition, otherwise) if then in (TRUE, condition) else and_(unless, otherwise)
            )
        if otherwise in (TRUE, FALSE, condition, unless):
            return or_(unless, then) if otherwise in (TRUE, unless) else and_(condition, then)
    weights, gap = _linear([(1, then), (-1, otherwise)])
    if not weights and abs(gap) < INFINITY:
        return total([(1, otherwise), (gap, condition)])
    if condition.op == "le" and not is_boolean(then):
        # A minimum has tighter bounds, and no case for a tie.
        if condition in (le(then, otherwise), lt(then, otherwise)):
            return least(then, otherwise)
        if condition in (le(otherwise, then), lt(otherwise, then)):
            return greatest(then, otherwise)
    low, high = min(then.low, otherwise.low), max(then.high, otherwise.high)
    return _make("ite", (condition, then, otherwise), low, high)


def _linear(parts: Iterable[tuple[int, Term]]) -> tuple[dict[Term, int], int]:
    weights: dict[Term, int] = {}
    constant, pending = 0, list(parts)
    while pending:
        weight, term = pending.pop()
        if term.op == "const":
            constant += weight * term.data
        elif term.op == "sum" and len(term.args) <= MAX_FLAT_SUM:
            constant += weight * term.data[1]
            pending += [(weight * own, arg) for own, arg in zip(term.data[0], term.args)]
        else:
            weights[term] = weights.get(term, 0) + weight
    return {term: weight for term, weight in weights.items() if weight}, constant


def _span(weights: dict[Term, int], constant: int) -> tuple[Bound, Bound]:
    low = high = constant
    for term, weight in weights.items():
        low += weight * (term.low if weight > 0 else term.high)
        high += weight * (term.high if weight > 0 else term.low)
    return low, high


def _sum(weights: dict[Term, int], constant: int = 0) -> Term:
    if constant and len(weights) > 1:
        # Sums that differ by a constant then share one adder.
        weights = {_sum(weights): 1}
    args = tuple(sorted(weights, key=hash))
    if len(args) == 1 and not constant and weights[args[0]] == 1:
        return args[0]
    if args and any(abs(number) >= INFINITY for number in (constant, *weights.values())):
        raise Untranslatable(OVERFLOW)
    return _make("sum", args, *_span(weights, constant), (tuple(map(weights.get, args)), constant))


def total(parts: Iterable[tuple[int, Term]], constant: int = 0) -> Term:
    weights, shift = _linear(parts)
    return _sum(weights, constant + shift)


def add(a: Term, b: Term) -> Term:
    return total([(1, a), (1, b)])


def sub(a: Term, b: Term) -> Term:
    return total([(1, a), (-1, b)])


def shift(term: Term, by: int) -> Term:
    return total([(1, term)], by)


def count(conditions: Iterable[Term]) -> Term:
    return total((1, condition) for condition in conditions)


def _compare(op: str, weights: dict[Term, int], constant: int) -> Term:
    """`sum <= 0` or `sum == 0`, in one spelling, so that a test and its opposite are one term."""
    low, high = _span(weights, constant)
    if low > 0 or (op == "eq" and high < 0):
        return FALSE
    if high <= 0 and (op == "le" or low == 0):
        return TRUE
    first = min(weights, key=hash)
    if len(weights) == 1 and is_boolean(first):
        holds = MEANINGS[op]
        return ite(
            first, *(const(holds(value, 0)) for value in (weights[first] + constant, constant))
        )
    if weights[first] < 0:
        opposite = {term: -weight for term, weight in weights.items()}
        if op == "le":
            return not_(_compare(op, opposite, 1 - constant))
        return _compare(op, opposite, -constant)
    left = _sum({term: weight for term, weight in weights.items() if weight > 0})
    right = _sum({term: -weight for term, weight in weights.items() if weight < 0}, -constant)
    return _make(op, (left, right), 0, 1)


def le(a: Term, b: Term) -> Term:
    return _compare("le", *_linear([(1, a), (-1, b)]))


def lt(a: Term, b: Term) -> Term:
    return not_(le(b, a))


def eq(a: Term, b: Term) -> Term:
    if is_boolean(a) and is_boolean(b) and a is not b:
        return ite(a, b, not_(b)) if b.op != "const" else ite(b, a, not_(a))
    if a.op == "const":
        a, b = b, a
    if b.op == "const" and b.data in (a.low, a.high):
        return le(a, b) if b.data == a.low else le(b, a)
    return _compare("eq", *_linear([(1, a), (-1, b)]))


def _pair(a: Term, b: Term) -> tuple[Term, Term]:
    return (a, b) if a.place < b.place else (b, a)


def least(a: Term, b: Term) -> Term:
    low, high = _span(*_linear([(1, a), (-1, b)]))
    if high <= 0 or low >= 0:
        return a if high <= 0 else b
    return _make("min", _pair(a, b), min(a.low, b.low), min(a.high, b.high))


def greatest(a: Term, b: Term) -> Term:
    low, high = _span(*_linear([(1, a), (-1, b)]))
    if high <= 0 or low >= 0:
        return b if high <= 0 else a
    return _make("max", _pair(a, b), max(a.low, b.low), max(a.high, b.high))


def clamp(term: Term, low: int, high: int) -> Term:
    return least(greatest(term, const(low)), const(high))


def _require_linear(what: str, *factors: Term) -> None:
    widths = [own.high - own.low for own in factors]
    if min(widths) >= MAX_FACTOR_VALUES and math.inf in widths:
        raise Untranslatable(f"on an open range, {what}")


def mul(a: Term, b: Term) -> Term:
    for one, other in ((a, b), (b, a)):
        if one.op == "const":
            return total([(one.data, other)])
    for one, other in ((a, b), (b, a)):
        if is_boolean(one):
            return ite(one, other, FALSE)
    _require_linear("a product of two unknown numbers", a, b)
    ends = [x and y and x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    return _make("mul", _pair(a, b), min(ends), max(ends))


def _truncated(a: int, b: int) -> int:
    return b and abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def div(a: Term, b: Term) -> Term:
    """Toward zero, and 0 for a zero divisor."""
    if a.op == b.op == "const":
        return const(_truncated(a.data, b.data))
    if b is TRUE:
        return a
    _require_linear("a division by an unknown number", b)
    if b.low > 0 and b.high < math.inf:
        ends = [
            x if math.isinf(x) else _truncated(x, y)
            for x in (a.low, a.high)
            for y in (b.low, b.high)
        ]
    else:
        ends = [0, a.low, a.high] + ([-a.low, -a.high] if b.low < 0 else [])
    return _make("div", (a, b), min(ends), max(ends))


def mod(a: Term, b: Term) -> Term:
    """With the dividend's sign, and the dividend for a zero divisor."""
    if a.op == b.op == "const":
        return const(MEANINGS["mod"](a.data, b.data))
    if 0 <= a.low and a.high < b.low:
        return a
    _require_linear("a division by an unknown number", b)
    most = math.inf if b.low <= 0 <= b.high else max(-b.low, b.high) - 1
    return _make("mod", (a, b), max(min(a.low, 0), -most), min(max(a.high, 0), most))


def element(index: Term, items: Sequence[Term]) -> Term:
    """An index out of range is clamped."""
    first, last = (min(max(end, 0), len(items) - 1) for end in (index.low, index.high))
    items = items[first : last + 1]
    if len(set(items)) == 1:
        return items[0]
    if len(items) == 2:
        return ite(le(index, const(first)), *items)
    low, high = min(item.low for item in items), max(item.high for item in items)
    return _make("element", (shift(index, -first), *items), low, high)


MEANINGS: dict[str, Callable[..., int]] = {
    "not": lambda a: 1 - a,
    "and": min,
    "ite": lambda condition, then, otherwise: then if condition else otherwise,
    "le": operator.le,
    "eq": operator.eq,
    "mul": operator.mul,
    "div": _truncated,
    "mod": lambda a, b: a - b * _truncated(a, b),
    "min": min,
    "max": max,
    "element": lambda index, *items: items[min(max(index, 0), len(items) - 1)],
}


def meaning(term: Term) -> Callable[..., int]:
    """Gives the value of a term that is no leaf, from those of its operands."""
    if term.op != "sum":
        return MEANINGS[term.op]
    weights, constant = term.data
    return lambda *values: int(sum(map(operator.mul, weights, values), constant))


def export(roots: Iterable[Term]) -> tuple[list[object], dict[Term, int]]:
    """What the roots need, as `ir/translation.rs` reads it, and the position of each term."""
    needed = set(roots)
    for term in reversed(ALL):
        if term in needed:
            needed.update(term.args)
    places = {term: place for place, term in enumerate(sorted(needed, key=hash))}
    rows: list[object] = []
    for term in places:
        args: Any = [places[arg] for arg in term.args]
        if term.op == "const" and abs(term.data) >= INFINITY:
            raise Untranslatable(OVERFLOW)
        if term.op in ("const", "input"):
            args = term.data
        elif term.op == "choice":
            args = term.high + 1
        elif term.op == "not":
            args = args[0]
        elif term.op == "sum":
            args = [list(zip(term.data[0], args)), term.data[1]]
        elif term.op == "element":
            args = [args[0], args[1:]]
        rows.append({term.op: args})
    return rows, places
