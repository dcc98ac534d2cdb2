"""The two ends of a call: the arguments, and what the returned value claims.

The second is `claims.py` for values that depend on the inputs. The two must agree.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from ..claims import Form, Layout
from . import terms
from .arithmetic import by_cases, is_number
from .comparison import contains, equal
from .containers import new_table
from .iteration import collect, each_item
from .objects import Cursor, Range, Stream, View
from .paths import Guard, attempt, crash, crash_if, each, narrow, refuse, refuse_if, run
from .sequences import Sequence
from .tables import Table
from .terms import FALSE, TRUE, Term, const
from .values import (
    Value,
    boolean,
    integer,
    is_integer,
    kind_of,
    merge,
    options_of,
    select,
    term_of,
)


class Malformed(Exception):
    """The name under which a value that claims nothing is recorded."""


def _value_of(form: Form, cell: Term) -> Value:
    if form["base"] == "enum":
        return select(terms.shift(cell, -1), form["names"])
    return boolean(cell) if form["base"] == "bool" else integer(cell)


def _members(form: Form) -> range:
    low, high = form["universe"] or (0, -1)
    return range(low, high + 1)


def argument(form: Any, cells: Iterator[Term], depth: int = 0) -> Value:
    if form["is_enum"]:
        return Sequence(list, form["names"])
    if depth < len(form["dims"]):
        return Sequence(
            list, [argument(form, cells, depth + 1) for _ in range(form["dims"][depth])]
        )
    if not form["universe"]:
        return _value_of(form, next(cells))
    members = new_table(set)
    for member in _members(form):
        members.put(_value_of(form, const(member)), None, next(cells))
    return members


def _whole(value: Value) -> Value:
    if is_integer(value):
        return integer(term_of(value))
    if value is None or (type(value) is float and not math.isfinite(value)):
        crash(Malformed)
    if not is_number(value):
        refuse("this value in an answer")
    return by_cases(
        "a float in an answer", lambda own: int(own) if own == int(own) else crash(Malformed), value
    )


def _cell(value: Value, form: Form) -> Value:
    if form["base"] == "enum":
        name = getattr(value, "name", value)
        if type(name) is not str:
            refuse("this value in an answer")
        return form["names"].index(name) + 1 if name in form["names"] else crash(Malformed)
    number = _whole(value)
    if form["base"] == "bool":
        crash_if(terms.not_(terms.or_(equal(number, 0), equal(number, 1))), Malformed)
        return integer(terms.clamp(term_of(number), 0, 1))
    return number


def _require_items(value: Value, is_ordered: bool) -> None:
    if (
        value is None
        or is_number(value)
        or (type(value) is Table and (is_ordered or not value.is_set))
    ):
        crash(Malformed)
    if not isinstance(value, (tuple, range, Sequence, Table, Range, Stream, Cursor, View)):
        refuse("this value in an answer")


def _cells(value: Value, form: Form, depth: int = 0) -> tuple[Value, ...]:
    def of_option(own: Value) -> tuple[Value, ...]:
        if depth < len(form["dims"]):
            _require_items(own, is_ordered=True)
            if 0 in form["dims"][depth + 1 :]:
                refuse("an answer with empty rows")
            items, size = collect(own), form["dims"][depth]
            crash_if(terms.not_(terms.eq(items.length(), const(size))), Malformed)
            rows = (_cells(items.get(const(at)), form, depth + 1) for at in range(size))
            return tuple(itertools.chain.from_iterable(rows))
        if not form["universe"]:
            return (_cell(own, form),)
        _require_items(own, is_ordered=False)
        numbers = Sequence(list)

        def add(member: Value) -> None:
            if kind_of(member) is bool and form["base"] != "bool":
                crash(Malformed)
            numbers.append(number := _cell(member, form))
            crash_if(terms.not_(contains(_members(form), number)), Malformed)

        each_item(collect(own, in_any_order=True), lambda member: each(member, add))
        return tuple(integer(contains(numbers, member)) for member in _members(form))

    return each(value, of_option)  # type: ignore[no-any-return]


#: The objective, under `None`, and the cells of each variable that is stated, by its place.
Stated = dict[Any, tuple[Value, ...]]


def _named(table: Table, layout: Layout) -> Stated:
    places = {form["name"]: at for at, form in enumerate(layout["variables"]) if form["is_answer"]}
    stated: Stated = {}
    for there, entry in table.present():
        if there is TRUE and entry.key == "objective" and layout["has_objective"]:
            stated[None] = (each(entry.value.read(), _whole),)
        elif there is TRUE and type(entry.key) is str and entry.key in places:
            at = places[entry.key]
            stated[at] = _cells(entry.value.read(), layout["variables"][at])
        else:
            refuse("a dict with these keys as an answer")
    return stated or crash(Malformed)


def _claim(value: Value, layout: Layout) -> tuple[Term, Stated]:
    """Whether it says that there is no answer, and what it states if it does not."""
    variables = layout["variables"]
    answers = [at for at, form in enumerate(variables) if form["is_answer"]]
    only = variables[answers[0]] if len(answers) == 1 else None
    if value is None:
        return TRUE, {}
    if kind_of(value) is bool:
        if not (only and only["base"] == "bool" and not only["dims"] and not only["universe"]):
            return terms.not_(term_of(value)), {}
    elif type(value) is Table and not value.is_set:
        return FALSE, _named(value, layout)
    elif layout["has_objective"] and is_number(value):
        return FALSE, {None: (_whole(value),)}
    if only is None:
        refuse("this value as an answer")
    return FALSE, {answers[0]: _cells(value, only)}


def _size(form: Form) -> int:
    return math.prod(form["dims"]) * (len(_members(form)) if form["universe"] else 1)


class _Claim(NamedTuple):
    guard: Guard
    condition: Term
    is_impossible: Term
    stated: Stated

    def weight(self) -> tuple[bool, int]:
        run.guard = self.guard
        return run.sample_at(terms.not_(self.is_impossible)) is not None, len(self.stated)


def reply(value: Value, layout: Layout) -> tuple[Term, Term | None, list[tuple[int, Term]]]:
    """Whether it says "impossible", the objective, and the answer cells by position."""
    entry, claims = run.guard, []
    for condition, own in options_of(value):
        if (guard := narrow(entry, condition)) is not None:
            for _, found in attempt(guard, partial(_claim, own, layout)):
                claims.append(_Claim(guard, condition, *found))
    impossible = terms.any_of(terms.and_(own.condition, own.is_impossible) for own in claims)

    # One formula needs one form of reply. The others must be shown not to occur.
    possible = sorted((own for own in claims if own.is_impossible is not TRUE), key=_Claim.weight)
    stated = possible.pop().stated if possible else {}
    for other in possible:
        if other.stated.keys() != stated.keys():
            occurs = terms.not_(other.is_impossible)
            attempt(other.guard, partial(refuse_if, occurs, "a result of two forms"))
        else:
            stated = {key: merge(other.condition, other.stated[key], stated[key]) for key in stated}
    cells, start = [], 0
    for at, form in enumerate(layout["variables"]):
        cells += list(enumerate(map(term_of, stated.get(at, ())), start))
        start += _size(form) * form["is_answer"]
    return impossible, term_of(stated[None][0]) if None in stated else None, cells


def require_property(value: Value) -> None:
    """Where the model has no answers, `False` is a failure."""
    failures = (
        terms.and_(there, terms.not_(term_of(own)))
        for there, own in options_of(value)
        if kind_of(own) is bool
    )
    crash_if(terms.any_of(failures), AssertionError)
