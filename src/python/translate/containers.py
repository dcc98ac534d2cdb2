"""Subscripts and operators on any value."""

from __future__ import annotations

import operator
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from functools import partial

from . import terms
from .arithmetic import by_cases, in_python, is_number, operate
from .comparison import equal, hashable
from .iteration import as_sequence, as_tuple, collect, each_item, name_of, unfit
from .objects import Instance, Range, call
from .paths import branch, crash, crash_if, each, refuse, refuse_if, run, when
from .sequences import Sequence, clipped
from .tables import Entry, Table
from .terms import FALSE, Term, const
from .values import (
    Either,
    Opaque,
    Symbolic,
    Value,
    first_of,
    integer,
    is_concrete,
    is_integer,
    kind_of,
    term_of,
)

MAX_ITEMS = 20_000


class Slice(Symbolic):
    __slots__ = ("parts",)
    kind = slice

    def __init__(self, start: Value, stop: Value, step: Value) -> None:
        self.parts = start, stop, step


def index_of(value: Value) -> Term:
    """The value, where Python wants an integer."""
    if is_integer(value):
        return term_of(value)

    def whole(own: Value) -> Value:
        return integer(term_of(own)) if is_integer(own) else unfit(own, "an index that is")

    merged = each(value, whole)
    return term_of(merged) if is_integer(merged) else refuse(terms.OVERFLOW)


def size_of(value: Value) -> Term:
    """The value, where Python wants an integer that fits a machine word."""
    size = index_of(value)
    refuse_if(const(max(size.high, -size.low) >= terms.INFINITY), "a size with no bound")
    return size


def text_of(*values: Value) -> Value:
    if run.has_own_text and not all(is_number(own) or kind_of(own) is str for own in values):
        refuse("a text that an object may make itself")
    return Opaque(str)


def new_table(kind: type) -> Table:
    return Table(kind, equal)


def new_set(items: Value, kind: type = set) -> Table:
    if type(items) is Table and items.is_set:
        keys = items.members()
    else:
        keys = collect(items, in_any_order=True).items()
    made = new_table(kind)
    for condition, key in keys:
        when(condition, hashable, key)
        made.put(key, None, condition)
    return made


def value_found(found: list[tuple[Term, Entry]], otherwise: Callable[[], Value]) -> Value:
    return branch(
        terms.any_of(match for match, _ in found),
        lambda: first_of([(match, entry.value.read()) for match, entry in found]),
        otherwise,
    )


def _lacking(table: Table, key: Value) -> Value:
    if table.kind is Counter:
        return 0
    if table.kind is not defaultdict or table.factory is None:
        crash(KeyError)
    value = call(table.factory)
    table.put(key, value)
    return value


def _ends(start: Value, stop: Value, body: Callable[[Term | None, Term | None], Value]) -> Value:
    def end(value: Value) -> Term | None:
        return None if value is None else index_of(value)

    return each(start, lambda first: each(stop, lambda last: body(end(first), end(last))))


def _sliced(items: Value, start: Value, stop: Value, step: Value) -> Value:
    if step is not None and index_of(step) is FALSE:
        crash(ValueError)
    part = _ends(start, stop, lambda first, last: as_sequence(items).slice(first, last, step or 1))
    if kind_of(items) is list:
        return part
    return each(part, as_tuple)


def get_item(container: Value, key: Value) -> Value:
    kind = type(container)
    if kind is Either:
        return each(container, lambda own: get_item(own, key))
    if type(key) is Slice:
        if isinstance(container, (tuple, str, range)) and (is_concrete(key.parts) or kind is str):
            return in_python("a slice", lambda *own: container[slice(*own)], *key.parts)
        if kind_of(container) is list or issubclass(kind_of(container), tuple):
            return by_cases("a step", partial(_sliced, container, *key.parts[:2]), key.parts[2])
        unfit(container, "a slice of")
    if kind is Sequence:
        return container.get(index_of(key))
    if kind is Table and not container.is_set:
        return value_found(container.find(hashable(key)), lambda: _lacking(container, key))
    if isinstance(container, (tuple, str, range)) and (is_concrete(key) or kind is str):
        return in_python("an index", lambda own: container[own], key)
    if isinstance(container, tuple):
        return as_sequence(container).get(index_of(key))
    if kind_of(container) is range:
        span, index = Range.of(container), index_of(key)
        position = terms.ite(terms.lt(index, FALSE), terms.add(index, span.length()), index)
        crash_if(
            terms.or_(terms.lt(position, FALSE), terms.le(span.length(), position)), IndexError
        )
        return integer(span.at(position))
    if kind is Instance and container.method("__getitem__"):
        return call(container.method("__getitem__"), container, key)
    return unfit(container, "an index into")


def _splice(items: Sequence, key: Slice, middle: Sequence) -> None:
    if key.parts[2] is not None or items.kind is not list:
        refuse("a change to this slice")

    def replace(start: Term | None, stop: Term | None) -> None:
        length = items.length()
        first = FALSE if start is None else clipped(start, length, FALSE, length)
        last = length if stop is None else clipped(stop, length, FALSE, length)
        parts = (
            items.slice(None, first, 1),
            middle,
            items.slice(terms.greatest(first, last), None, 1),
        )
        items.replace(middle if start is None and stop is None else joined(list, *parts))

    _ends(key.parts[0], key.parts[1], replace)


def set_item(container: Value, key: Value, value: Value) -> None:
    kind = type(container)
    if kind is Either:
        each(container, lambda own: set_item(own, key, value))
    elif kind is Sequence and container.kind is not tuple:
        if type(key) is Slice:
            _splice(container, key, collect(value))
        else:
            container.set(index_of(key), value)
    elif kind is Table and not container.is_set and type(key) is not Slice:
        container.put(hashable(key), value)
    elif kind is Instance and container.method("__setitem__"):
        call(container.method("__setitem__"), container, key, value)
    elif issubclass(kind_of(container), (tuple, str)):
        crash(TypeError)
    else:
        unfit(container, "an assignment into")


def delete_item(container: Value, key: Value) -> None:
    kind = type(container)
    if kind is Either:
        each(container, lambda own: delete_item(own, key))
    elif kind is Sequence and container.kind is not tuple:
        if type(key) is Slice:
            _splice(container, key, Sequence(list))
        else:
            container.pop(index_of(key))
    elif kind is Table and not container.is_set and type(key) is not Slice:
        if container.kind is not Counter:
            crash_if(terms.not_(container.contains(hashable(key))), KeyError)
        container.remove(container.find(hashable(key)))
    else:
        unfit(container, "`del` from")


def joined(kind: type, *parts: Sequence) -> Sequence:
    return Sequence.of(kind, [item for part in parts for item in part.items()])


def _repeated(items: Value, times: Term) -> Sequence:
    own = as_sequence(items).items()
    most = min(max(times.high, 0), MAX_ITEMS // max(len(own), 1))
    refuse_if(terms.lt(const(most), times) if own else FALSE, "so long a list")
    if all(there is terms.TRUE for there, _ in own):
        return Sequence.prefix(
            list, [item for _, item in own] * most, terms.mul(times, const(len(own)))
        )
    copies = (terms.lt(const(at), times) for at in range(most))
    return Sequence.of(
        list, [(terms.and_(copy, there), item) for copy in copies for there, item in own]
    )


def update_set(name: str, target: Table, other: Table) -> None:
    """`or_`, `and_`, `sub` or `xor`, in place."""
    new = [
        (terms.and_(there, terms.not_(target.contains(key))), key) for there, key in other.members()
    ]
    if name != "or_":
        shared = [(there, other.contains(entry.key), entry) for there, entry in target.present()]
        leaves = (lambda own: terms.not_(own)) if name == "and_" else (lambda own: own)
        target.remove([(terms.and_(there, leaves(own)), entry) for there, own, entry in shared])
    for condition, key in new if name in ("or_", "xor") else ():
        target.put(key, None, condition)


def _are_sets(name: str, a: Value, b: Value) -> bool:
    is_set_operator = name in ("or_", "and_", "sub", "xor")
    return is_set_operator and all(type(own) is Table and own.is_set for own in (a, b))


def binary(name: str, a: Value, b: Value) -> Value:
    """The function of that name in `operator`."""
    if is_number(a) and is_number(b):
        return operate(name, a, b)
    if Either in (type(a), type(b)):
        return each(a, lambda x: each(b, lambda y: binary(name, x, y)))
    if name == "mul" and is_integer(a):
        a, b = b, a
    kinds = [tuple if issubclass(kind, tuple) else kind for kind in map(kind_of, (a, b))]
    if kinds[0] in (list, tuple):
        made = None
        if name == "add" and kinds[0] is kinds[1]:
            made = joined(list, as_sequence(a), as_sequence(b))
        elif name == "mul" and is_integer(b):
            made = _repeated(a, term_of(b))
        if made is not None:
            return made if kinds[0] is list else as_tuple(made)
    if _are_sets(name, a, b):
        result = new_set(a, a.kind)
        update_set(name, result, b)
        return result
    if name == "add" and kinds == [str, str] and Opaque in (type(a), type(b)):
        return Opaque(str)
    if (a is None and is_number(b)) or (b is None and is_number(a)):
        crash(TypeError)
    what = f"`{name.strip('_')}` on {name_of(a)} and {name_of(b)}"
    return in_python(what, getattr(operator, name), a, b)


def extend(items: Sequence, more: Value) -> None:
    if more is items:
        refuse_if(terms.TRUE if items.kind is deque else FALSE, "a deque that extends itself")
        more = items.copy(list)
    if type(more) is Either:
        each(more, lambda own: extend(items, own))
    else:
        each_item(more, partial(append, items))


def append(items: Sequence, item: Value) -> None:
    items.append(item)
    if items.maxlen is not None:
        when(terms.lt(term_of(items.maxlen), items.length()), items.pop, FALSE)
        items.truncate(term_of(items.maxlen))


def in_place(name: str, a: Value, b: Value) -> Value:
    if type(a) is Either or (type(b) is Either and type(a) is Table):
        return each(a, lambda x: each(b, lambda y: in_place(name, x, y)))
    if kind_of(a) in (list, deque) and name == "add":
        extend(a, b)
    elif kind_of(a) is list:
        each(binary(name, a, b), a.replace)
    elif kind_of(a) is set and _are_sets(name, a, b):
        update_set(name, a, b)
    else:
        return binary(name, a, b)
    return a
