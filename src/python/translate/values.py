"""A Python value that may depend on the inputs, and how two of them merge.

A value that does not depend on them is the Python value itself. Numbers and tuples merge into one
of their kind. Anything else keeps its identity as one option of an `Either`, so aliasing is as in
Python. This is the merging of Torlak and Bodik, "A lightweight symbolic virtual machine for
solver-aided host languages", 2014.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from . import terms
from .terms import FALSE, TRUE, Term

Value = Any
#: Some values, each with the condition under which it is there.
Guarded = list[tuple[Term, Value]]

#: A larger integer, such as `sys.maxsize`, stays apart from other numbers, as infinity does.
MAX_MERGED = terms.INFINITY // 2


class Symbolic:
    """What stands for a Python value, and must never reach Python's own operations."""

    __slots__ = ()
    kind: Any = object


class Int(Symbolic):
    __slots__ = ("term",)
    kind: Any = int

    def __init__(self, term: Term) -> None:
        self.term = term


class Bool(Int):
    __slots__ = ()
    kind = bool


class Quotient(Symbolic):
    """A `Fraction`, or the `float` that is nearest to one. The denominator is positive."""

    __slots__ = ("above", "below", "kind")

    def __init__(self, above: Term, below: Term, kind: type) -> None:
        self.above, self.below, self.kind = above, below, kind


class Either(Symbolic):
    """In each run that reaches it, just one of the conditions holds."""

    __slots__ = ("options",)

    def __init__(self, options: Guarded) -> None:
        self.options = options


class Opaque(Symbolic):
    """A text or an exception that can only be passed on, printed or raised."""

    __slots__ = ("kind",)

    def __init__(self, kind: type) -> None:
        self.kind = kind


class Foreign(Symbolic):
    """An object of a library's, which can only be passed on."""

    __slots__ = ("kind",)

    def __init__(self, kind: type) -> None:
        self.kind = kind


def integer(term: Term) -> Value:
    return term.data if term.op == "const" else Int(term)


def boolean(term: Term) -> Value:
    return bool(term.data) if term.op == "const" else Bool(term)


def is_integer(value: Value) -> bool:
    return type(value) in (int, bool, Int, Bool)


def term_of(value: Value) -> Term:
    return value.term if isinstance(value, Int) else terms.const(value)


def kind_of(value: Value) -> Any:
    """Its type in Python."""
    return value.kind if isinstance(value, Symbolic) else type(value)


def is_concrete(value: Value) -> bool:
    if isinstance(value, tuple):
        return all(map(is_concrete, value))
    return not isinstance(value, Symbolic)


def options_of(value: Value) -> Guarded:
    return value.options if type(value) is Either else [(TRUE, value)]


def like(example: tuple[Value, ...], items: Iterable[Value]) -> Value:
    """A tuple of the same class."""
    return tuple.__new__(type(example), items)


def _group(value: Value) -> object:
    """Values merge into one if this is the same."""
    kind = type(value)
    if kind is Int or (kind is int and abs(value) < MAX_MERGED):
        return int
    if kind is Bool or kind is bool:
        return bool
    if kind is Quotient or kind is Opaque:
        return kind, value.kind
    if isinstance(value, tuple):
        return kind, len(value)
    # The text tells 0.0 from -0.0.
    return (kind, repr(value)) if kind in (int, float, str, range) else id(value)


def _merge_alike(condition: Term, a: Value, b: Value, group: object) -> Value:
    if group is int or group is bool:
        merged = terms.ite(condition, term_of(a), term_of(b))
        return integer(merged) if group is int else boolean(merged)
    if type(a) is Quotient:
        above, below = (
            terms.ite(condition, a.above, b.above),
            terms.ite(condition, a.below, b.below),
        )
        return Quotient(above, below, a.kind)
    if isinstance(a, tuple):
        return like(a, (merge(condition, x, y) for x, y in zip(a, b)))
    return a


def merge(condition: Term, then: Value, otherwise: Value) -> Value:
    if condition is TRUE or then is otherwise:
        return then
    if condition is FALSE:
        return otherwise
    left = {_group(option[1]): option for option in options_of(then)}
    right = {_group(option[1]): option for option in options_of(otherwise)}
    options = []
    for group in {**left, **right}:
        (here, a), (there, b) = left.get(group, (FALSE, None)), right.get(group, (FALSE, None))
        if here is FALSE or there is FALSE:
            value = b if here is FALSE else a
        else:
            value = _merge_alike(condition, a, b, group)
        options.append((terms.ite(condition, here, there), value))
    return either(options)


def either(options: Guarded) -> Value:
    """The options must be of different groups."""
    possible = [option for option in options if option[0] is not FALSE] or options[:1]
    return possible[0][1] if len(possible) == 1 else Either(possible)


def first_of(options: Guarded) -> Value:
    """The first value whose condition holds. That of the last is taken for granted."""
    value = options[-1][1]
    for condition, own in reversed(options[:-1]):
        value = merge(condition, own, value)
    return value


def select(index: Term, items: Sequence[Value]) -> Value:
    """`items[index]`, or any of them for an index out of range."""
    groups = set(map(_group, items))
    if groups in ({int}, {bool}):
        selected = terms.element(index, [term_of(item) for item in items])
        return integer(selected) if int in groups else boolean(selected)
    if len(groups) == 1 and isinstance(items[0], tuple):
        return like(items[0], (select(index, column) for column in zip(*items)))
    return first_of([(terms.eq(index, terms.const(at)), item) for at, item in enumerate(items)])
