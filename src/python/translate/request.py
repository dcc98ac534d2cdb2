"""One translation, from the request of `candidate/function/translator.rs` to its answer."""

from __future__ import annotations

import sys
from typing import Any, TypedDict

from ..claims import Layout
from ..loading import Target
from . import replies, terms
from .objects import call
from .paths import ALWAYS, Refusal, attempt, run
from .primitives import USUAL_FRAMES
from .terms import FALSE, Term
from .values import Value
from .world import World

#: A loop may be cut off before a sample shows, elsewhere, that it goes further.
MAX_PASSES = 4
#: The translation takes some forty frames for each of the function's.
MAX_FRAMES = 100_000


class Input(TypedDict):
    form: Any
    #: The slot of each cell, and the least and the greatest value that it has.
    cells: list[tuple[int, int, int]]


class Request(TypedDict):
    inputs: list[Input]
    #: `None` where the model has no answers.
    layout: Layout | None
    #: The cells of some valid instances.
    samples: list[list[int]]
    #: How far to unroll the loops with these labels, at the least.
    rounds: dict[str, int]


def _call(target: Target, request: Request) -> Value:
    world, inputs = World(), {own["form"]["name"]: own for own in request["inputs"]}
    values = [
        replies.argument(own["form"], (terms.input_cell(*cell) for cell in own["cells"]))
        for own in map(inputs.__getitem__, target.parameters)
    ]
    first = [call(world.adopt(target.owner))] if target.owner else []
    named = dict(zip(target.parameters[target.positional :], values[target.positional :]))
    return call(world.adopt(target.function), *first, *values[: target.positional], **named)


def _pass(target: Target, request: Request) -> dict[str, Any]:
    run.start(request["samples"], request["rounds"])
    layout = request["layout"]
    code = getattr(getattr(target.function, "__wrapped__", target.function), "__code__", None)
    run.place = (
        f"{code.co_filename.rpartition('/')[2]}:{code.co_firstlineno}" if code else "the call"
    )

    def replied() -> Any:
        value = _call(target, request)
        return replies.reply(value, layout) if layout else replies.require_property(value)

    ends = attempt(ALWAYS, replied)
    impossible, objective, cells = (ends and ends[0][1]) or (terms.const(bool(layout)), None, [])
    events = {"crashes": run.crashes, "limits": run.limits, "orders": run.orders}
    events = {name: [own for own in found if own[0] is not FALSE] for name, found in events.items()}
    roots: list[Term] = [impossible, objective or FALSE, *(cell for _, cell in cells)]
    roots += [own[0] for found in events.values() for own in found]
    ways = dict.fromkeys(frozenset(own) for own in run.visits.values() if ALWAYS not in own)
    branches = dict.fromkeys(terms.any_of(map(terms.all_of, guards)) for guards in ways)
    rows, places = terms.export([*roots, *branches] + [term for draw in run.draws for term in draw])
    return {
        "terms": rows,
        **{name: [(places[when], label) for when, label in own] for name, own in events.items()},
        "branches": [places[when] for when in branches],
        "impossible": places[impossible],
        "cells": [(at, places[cell]) for at, cell in cells],
        "objective": objective and places[objective],
        "draws": [(places[when], places[pick]) for when, pick in run.draws],
    }


def translate(target: Target, request: Request, is_random: bool = False) -> dict[str, Any]:
    """`is_random` says that the import drew random numbers, so that another may give other globals."""
    is_shallow = sys.getrecursionlimit() < USUAL_FRAMES
    sys.setrecursionlimit(MAX_FRAMES)
    try:
        if is_shallow:
            raise Refusal("a file that lowers the recursion limit is not translated")
        if is_random:
            raise Refusal("a file whose import draws random numbers is not translated")
        for _ in range(MAX_PASSES):
            translation = _pass(target, request)
            if all(cut > run.rounds.get(label, 0) for label, cut in run.cuts.items()):
                break
    except Refusal as refusal:
        return {"refused": {"why": str(refusal), "sample": refusal.sample}}
    except (terms.Untranslatable, RecursionError):
        why = f"{run.place}: so large or so deep a value is not translated"
        return {"refused": {"why": why, "sample": None}}
    rounds = {label: run.rounds.get(label, 0) for label in run.cuts}
    return {"done": {"translation": translation, "rounds": rounds}}
