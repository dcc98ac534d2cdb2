"""Truth, equality, identity, order and membership, each as a condition."""

from __future__ import annotations

import dataclasses
import operator
from collections import Counter, OrderedDict, deque
from collections.abc import Callable
from functools import partial
from types import BuiltinFunctionType, FunctionType
from typing import Any

from . import terms
from .arithmetic import compare, in_python, is_number, natively
from .iteration import as_sequence, each_item, length, name_of, unfit
from .objects import Cursor, Function, Instance, Range, Stream, View, call, definer
from .paths import Jump, block, branch, crash, each, refuse, refuse_if
from .sequences import Sequence
from .tables import Table
from .terms import FALSE, TRUE, Term, const
from .values import (
    Either,
    Foreign,
    Int,
    Opaque,
    Quotient,
    Value,
    boolean,
    is_concrete,
    is_integer,
    kind_of,
    term_of,
)

_CALLABLES = (type(None), type, FunctionType, BuiltinFunctionType)


def _by_options(test: Callable[[Value, Value], Term], a: Value, b: Value) -> Term:
    return term_of(each(a, lambda x: each(b, lambda y: boolean(test(x, y)))))


def _is_unknown(value: Value) -> bool:
    """Whether its class may give the operators any meaning."""
    if type(value) is Function:
        return not isinstance(value.native, _CALLABLES)
    return type(value) is Foreign and value.kind is not object


def truth(value: Value) -> Term:
    kind = type(value)
    if isinstance(value, Int):
        return terms.not_(terms.eq(value.term, FALSE))
    if isinstance(value, tuple) or is_concrete(value):
        return const(natively(bool, value))
    if kind is Either:
        return term_of(each(value, lambda own: boolean(truth(own))))
    if kind is Sequence:
        return value.is_filled()  # type: ignore[no-any-return]
    if kind is Quotient:
        return terms.not_(terms.eq(value.above, FALSE))
    if kind is Table:
        return terms.any_of(condition for condition, _ in value.present())
    if kind is Opaque or _is_unknown(value) or (kind is Instance and value.method("__bool__")):
        refuse(f"the truth of {name_of(value)}")
    if kind in (Range, View) or (kind is Instance and value.method("__len__")):
        return terms.lt(FALSE, length(value))
    return TRUE


def identical(a: Value, b: Value) -> Term:
    if Either in (type(a), type(b)):
        return _by_options(identical, a, b)
    if kind_of(a) is not kind_of(b):
        return FALSE
    if kind_of(a) is bool:
        return terms.eq(term_of(a), term_of(b))
    if is_number(a) or issubclass(kind_of(a), (tuple, str, range, frozenset)) or type(a) is Opaque:
        refuse(f"`is` on two of {name_of(a)}")
    if type(a) is Function and a is not b and not (a.native and b.native):
        refuse("a comparison of functions")
    return const(a is b)


def _family(value: Value) -> object:
    """Containers can be equal only within one of these."""
    kind = kind_of(value)
    if type(value) is Table:
        return set if value.is_set else dict
    return tuple if issubclass(kind, tuple) else kind if kind in (list, deque) else None


def fields_of(value: Instance, method: str) -> tuple[Value, ...]:
    """What that method of a dataclass compares. It may be inherited, and know fewer fields."""
    fields = (own for own in dataclasses.fields(definer(value.kind, method)) if own.compare)
    return tuple(value.attribute(field.name).read() for field in fields)


def _is_generated(value: Value, name: str) -> bool:
    """Whether its class has that method from `dataclass`."""
    return (
        type(value) is Instance
        and not value.method(name)
        and (getattr(value.kind, name) is not getattr(object, name))
    )


def equal(a: Value, b: Value) -> Term:
    if is_integer(a) and is_integer(b):
        return terms.eq(term_of(a), term_of(b))
    if Either in (type(a), type(b)):
        return _by_options(equal, a, b)
    if is_concrete(a) and is_concrete(b):
        return truth(natively(operator.eq, a, b))
    if is_number(a) and is_number(b):
        return compare("eq", a, b)
    if isinstance(a, tuple) and isinstance(b, tuple):
        return terms.all_of(map(equal, a, b)) if len(a) == len(b) else FALSE
    for own, other in ((a, b), (b, a)):
        is_vague = type(own) in (Opaque, View, Range) and other is not None
        if is_vague or _is_unknown(own) or (type(own) is Instance and own.method("__eq__")):
            refuse(f"`==` on {name_of(own)}")
        if is_number(own) and isinstance(other, (int, float, complex)):
            # Such as a member of an IntEnum.
            return term_of(in_python("`==`", operator.eq, a, b))
    if _is_generated(a, "__eq__") and kind_of(a) is kind_of(b):
        return equal(fields_of(a, "__eq__"), fields_of(b, "__eq__"))
    if _family(a) is not _family(b):
        return FALSE
    if _family(a) is None:
        return identical(a, b)
    if type(a) is Table:
        return _equal_tables(a, b)
    (xs, here), (ys, there) = as_sequence(a).laid_out(), as_sequence(b).laid_out()
    same = (_if_within(at, here, partial(equal, x, y)) for at, (x, y) in enumerate(zip(xs, ys)))
    return terms.and_(terms.eq(here, there), *same)


def _if_within(at: int, end: Term, test: Callable[[], Term]) -> Term:
    return term_of(branch(terms.lt(const(at), end), lambda: boolean(test()), lambda: True))


def _equal_tables(a: Table, b: Table) -> Term:
    if a.is_set:
        return terms.and_(is_subset(a, b), is_subset(b, a))
    if a.kind is b.kind is OrderedDict:
        refuse("`==` on `OrderedDict`")
    if a.kind is b.kind is Counter:
        # What a count of zero means here depends on the version of Python.
        for condition, entry in a.present() + b.present():
            refuse_if(terms.and_(condition, equal(entry.value.read(), 0)), "`==` with a zero count")
    same = [is_subset(a, b), is_subset(b, a)]
    for condition, entry in a.present():
        for match, other in b.find(entry.key):
            differs = terms.not_(equal(entry.value.read(), other.value.read()))
            same.append(terms.not_(terms.and_(condition, match, differs)))
    return terms.all_of(same)


def is_subset(a: Table, b: Table) -> Term:
    return terms.all_of(terms.or_(terms.not_(there), b.contains(key)) for there, key in a.members())


def less(a: Value, b: Value, or_equal: bool = False) -> Term:
    name = "le" if or_equal else "lt"
    if is_number(a) and is_number(b):
        return compare(name, a, b)
    if Either in (type(a), type(b)):
        return _by_options(lambda x, y: less(x, y, or_equal), a, b)
    if is_concrete(a) and is_concrete(b):
        return truth(natively(getattr(operator, name), a, b))
    if type(a) is Instance and kind_of(a) is kind_of(b):
        if _is_generated(a, f"__{name}__"):
            return less(fields_of(a, f"__{name}__"), fields_of(b, f"__{name}__"), or_equal)
        if a.method(f"__{name}__"):
            return _decided(call(a.method(f"__{name}__"), a, b))
    family = _family(a)
    if family is not _family(b) or family in (None, dict):
        if (a is None and is_number(b)) or (b is None and is_number(a)):
            crash(TypeError)
        refuse(f"an order between {name_of(a)} and {name_of(b)}")
    if family is set:
        return terms.and_(is_subset(a, b), TRUE if or_equal else terms.not_(is_subset(b, a)))
    (xs, here), (ys, there) = as_sequence(a).laid_out(), as_sequence(b).laid_out()
    by_length = terms.le(here, there) if or_equal else terms.lt(here, there)

    def from_position(at: int) -> Value:
        if at == min(len(xs), len(ys)):
            return boolean(by_length)
        x, y, within = xs[at], ys[at], terms.lt(const(at), terms.least(here, there))
        if within is TRUE and is_integer(x) and is_integer(y):
            rest = term_of(branch(equal(x, y), lambda: from_position(at + 1), lambda: False))
            return boolean(terms.or_(less(x, y), terms.and_(less(x, y, True), rest)))
        return branch(
            within,
            lambda: branch(equal(x, y), lambda: from_position(at + 1), lambda: boolean(less(x, y))),
            lambda: boolean(by_length),
        )

    return term_of(from_position(0))


def greater(a: Value, b: Value, or_equal: bool = False) -> Term:
    """Python falls back on the reflected test only if the class has none of its own."""
    if Either in (type(a), type(b)):
        return _by_options(lambda x, y: greater(x, y, or_equal), a, b)
    if type(a) is Instance and (method := a.method("__ge__" if or_equal else "__gt__")):
        return _decided(call(method, a, b))
    return less(b, a, or_equal)


def _decided(result: Value) -> Term:
    return term_of(result) if kind_of(result) is bool else refuse("an order that gives no `bool`")


def _is_hashed_as_compared(kind: Any) -> bool:
    """Whether it is a dataclass whose hash cannot change, and agrees with its `==`."""
    owner = definer(kind, "__hash__")
    is_plain = all(field.hash is None for field in dataclasses.fields(owner))
    return owner is definer(kind, "__eq__") and owner.__dataclass_params__.frozen and is_plain


def hashable(key: Value) -> Value:
    kind = type(key)
    if kind is Either:
        each(key, hashable)
    elif isinstance(key, tuple):
        for part in key:
            hashable(part)
    elif kind is Sequence and key.kind is tuple:
        key.each_item(hashable)
    elif kind in (Sequence, Table, Instance) and key.kind.__hash__ is None:
        crash(TypeError)
    elif _is_generated(key, "__hash__") and _is_hashed_as_compared(key.kind):
        hashable(fields_of(key, "__hash__"))
    elif (
        kind in (Opaque, View, Range)
        or _is_unknown(key)
        or (kind is Instance and key.kind.__hash__ is not object.__hash__)
    ):
        refuse(f"a key that is {name_of(key)}")
    elif is_concrete(key):
        natively(hash, key)
    return key


def contains(container: Value, item: Value) -> Term:
    kind = type(container)
    if kind is Either:
        return term_of(each(container, lambda own: boolean(contains(own, item))))
    if kind is View and container.part == "keys":
        return contains(container.table, item)
    if kind is Table:
        if container.is_set and kind_of(item) is set:
            refuse("`in` with a set that is not frozen")
        return container.contains(hashable(item))  # type: ignore[no-any-return]
    if kind is str:
        return term_of(in_python("`in` on a string", operator.contains, container, item))
    if kind_of(container) is range and is_integer(item):
        span, own = Range.of(container), term_of(item)
        has_begun = terms.not_(Range(span.start, span.start, span.step).is_before_end(own))
        is_hit = terms.eq(terms.mod(terms.sub(own, span.start), span.step), FALSE)
        return terms.and_(has_begun, span.is_before_end(own), is_hit)
    if kind is Sequence or isinstance(container, tuple):
        items = as_sequence(container).items()
        return terms.any_of(terms.and_(there, equal(own, item)) for there, own in items)
    if kind is Instance and container.method("__contains__"):
        return truth(call(container.method("__contains__"), container, item))
    if kind not in (range, Range, View, Stream, Cursor):
        unfit(container, "`in` on")

    def search(found: Jump) -> Value:
        each_item(container, lambda own: found.take_if(equal(own, item), True))
        return False

    return term_of(block(search))
