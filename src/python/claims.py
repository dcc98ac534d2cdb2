"""What a returned value claims. `Layout` is the plain data that `layout.rs` writes."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypedDict


class Form(TypedDict):
    """An input or a variable of the model, on one instance."""

    name: str
    #: "bool", "int" or "enum": of a cell, or of a set's members.
    base: str
    #: The length of each dimension.
    dims: list[int]
    #: For sets, the least and the greatest possible member. A set is one flag for each.
    universe: list[int] | None
    #: An enum's members, which count from 1.
    names: list[str]
    #: A variable without a definition.
    is_answer: bool


class Layout(TypedDict):
    has_objective: bool
    #: In the model's order.
    variables: list[Form]


class Claim(NamedTuple):
    """Some best answer agrees with this. With nothing in it, it says that there is an answer."""

    objective: int | None
    #: All cells of some variables, each by its place in the layout.
    cells: dict[int, list[int]]


class Malformed(Exception):
    """A value claims nothing. The text says what was expected."""


def claim_of(value: object, layout: Layout) -> Claim | None:
    """`None` says that there is no answer."""
    if value is None:
        return None
    if type(value) is int and layout["has_objective"]:
        return Claim(integer(value, "the objective"), {})
    value, variables = plain(value), layout["variables"]
    answers = [place for place, form in enumerate(variables) if form["is_answer"]]
    only = variables[answers[0]] if len(answers) == 1 else None
    is_scalar = only is not None and not only["dims"] and not only["universe"]
    if isinstance(value, bool):
        if not (only and is_scalar and only["base"] == "bool"):
            return Claim(None, {}) if value else None
    elif isinstance(value, Mapping):
        return _named(value, layout)
    elif layout["has_objective"] and not isinstance(value, Iterable):
        return Claim(integer(value, "the objective"), {})
    if only is None:
        raise Malformed(f"expected a dict with some of the keys {_keys(layout)}")
    return Claim(None, {answers[0]: cells_of(value, only)})


def _keys(layout: Layout) -> str:
    names = [form["name"] for form in layout["variables"]]
    return ", ".join(map(repr, names + ["objective"] * layout["has_objective"]))


def _named(value: Mapping[object, object], layout: Layout) -> Claim:
    places: dict[object, int] = {form["name"]: at for at, form in enumerate(layout["variables"])}
    objective, cells = None, {}
    for key, item in value.items():
        if key == "objective" and layout["has_objective"]:
            objective = integer(item, "the objective")
        elif key in places:
            cells[places[key]] = cells_of(item, layout["variables"][places[key]])
        else:
            raise Malformed(f"the key {reprlib.repr(key)} is not one of {_keys(layout)}")
    if not value:
        raise Malformed(f"expected some of the keys {_keys(layout)}")
    return Claim(objective, cells)


def plain(value: Any) -> object:
    """Python's own form of a scalar or an array of numpy and its like."""
    return value.tolist() if hasattr(value, "tolist") else value


def integer(value: Any, what: str) -> int:
    """Any number will do whose value is whole."""
    try:
        whole = int(value) if value == int(value) else None
    except (TypeError, ValueError, OverflowError):
        whole = None
    if whole is None:
        hint = '; None says "impossible"' if value in (float("inf"), float("-inf")) else ""
        raise Malformed(f"expected an integer for {what}, found {reprlib.repr(value)}{hint}")
    if not -(2**63) <= whole < 2**63:
        raise Malformed(f"{what} does not fit in 64 bits")
    return whole


def cells_of(value: object, form: Form) -> list[int]:
    """Row by row. They may lie outside the variable's domain."""
    name, level = form["name"], [value]
    for depth, length in enumerate(form["dims"]):
        if not any(level := [_items(row, length, depth, form) for row in level]):
            return []
        level = [item for row in level for item in row]  # type: ignore[attr-defined]
    if form["universe"]:
        return [flag for members in level for flag in _flags(members, form, *form["universe"])]
    kinds = set(map(type, level))
    if kinds == {bool} and form["base"] != "enum":
        return [1 if item else 0 for item in level]
    numbers: list[int] = level  # type: ignore[assignment]
    low, high = (0, 1) if form["base"] == "bool" else (-(2**63), 2**63 - 1)
    if kinds == {int} and form["base"] != "enum" and low <= min(numbers) and max(numbers) <= high:
        return numbers
    what = f"an item of `{name}`" if form["dims"] else f"`{name}`"
    return [_cell(item, form, what) for item in level]


def _items(value: object, length: int, depth: int, form: Form) -> list[object]:
    items = value if type(value) is list else _listed(plain(value), form)
    if items is None or (len(items) != length and (items or 0 not in form["dims"])):
        what = f"each row of `{form['name']}`" if depth else f"`{form['name']}`"
        found = reprlib.repr(value) if items is None else f"one of length {len(items)}"
        raise Malformed(f"expected a list of length {length} for {what}, found {found}")
    return items


def _listed(value: object, form: Form) -> list[object] | None:
    """The items of anything that has an order. A string may spell a row of one-letter names."""
    if isinstance(value, (set, frozenset, Mapping)) or not isinstance(value, Iterable):
        return None
    return None if isinstance(value, str) and form["base"] != "enum" else list(value)


def _cell(value: object, form: Form, what: str) -> int:
    value = plain(value)
    if form["base"] == "enum":
        # A member of a Python enum stands for its name.
        name = getattr(value, "name", value)
        if name not in form["names"]:
            names = reprlib.repr(form["names"])
            raise Malformed(f"expected one of {names} for {what}, found {reprlib.repr(value)}")
        return form["names"].index(name) + 1
    if form["base"] == "bool" and value not in (0, 1):
        raise Malformed(f"expected True or False for {what}, found {reprlib.repr(value)}")
    return integer(value, what)


def _flags(members: object, form: Form, low: int, high: int) -> list[int]:
    name, members = form["name"], plain(members)
    if not isinstance(members, Iterable) or isinstance(members, (str, Mapping)):
        raise Malformed(f"expected a set for `{name}`, found {reprlib.repr(members)}")
    flags = [0] * (high - low + 1)
    for member in members:
        if isinstance(member, bool) and form["base"] != "bool":
            raise Malformed(f"expected the members of `{name}`, found {member}")
        cell = _cell(member, form, f"a member of `{name}`")
        if not low <= cell <= high:
            raise Malformed(f"`{name}` has the member {member!r}, outside {low}..{high}")
        flags[cell - low] = 1
    return flags


def words_of(value: object) -> str:
    """Where the model has no answers: the value as a program would print it."""
    value = plain(value)
    if isinstance(value, Mapping):
        value = set(map(words_of, value.items()))
    if isinstance(value, (set, frozenset)):
        try:
            value = sorted(value)
        except TypeError:
            value = sorted(map(words_of, value))
    if isinstance(value, str) or not isinstance(value, Iterable):
        return "" if value is None else str(value)
    parts = list(map(words_of, value))
    return ("\n" if any(" " in part for part in parts) else " ").join(parts)
