"""Stable sorting, and the least and greatest item."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from fractions import Fraction

from . import terms
from .comparison import greater, less
from .iteration import collect, each_item
from .objects import MISSING, call
from .paths import branch, crash, refuse, refuse_if, run, strictly
from .sequences import Sequence
from .terms import FALSE, TRUE, Term, const
from .values import (
    Guarded,
    Value,
    boolean,
    first_of,
    integer,
    is_integer,
    kind_of,
    merge,
    options_of,
    term_of,
)


def _keyed(items: Value, key: Value) -> Guarded:
    """Each item as a pair with its key."""
    if key is None:
        before, found = run.unordered, collect(items, in_any_order=True).items()
        if run.unordered != before and not all(_is_plain(item) for _, item in found):
            refuse("an order of a set's items in which they may tie")
        return [(there, (item, item)) for there, item in found]
    pairs = Sequence(list)
    each_item(items, lambda item: pairs.append((item, call(key, item))))
    return pairs.items()


def _is_plain(key: Value) -> bool:
    """Whether such keys are known to have a total order."""
    if isinstance(key, tuple):
        return all(map(_is_plain, key))
    return all(kind_of(own) in (int, bool, float, Fraction, str) for _, own in options_of(key))


def _compared(test: Callable[[Value, Value], Term], a: Value, b: Value, both: Term) -> Term:
    """Of two keys, where both are there."""
    if is_integer(a) and is_integer(b):
        return test(a, b)
    return term_of(branch(both, lambda: boolean(test(a, b)), bool))


def _exchange_sort(values: list[Term]) -> list[Term]:
    done: list[Term] = []
    for value in values:
        for at in reversed(range(len(done))):
            done[at], value = terms.greatest(done[at], value), terms.least(done[at], value)
        done.insert(0, value)
    return done


def sort(items: Value, key: Value, reverse: bool) -> Sequence:
    pairs = _keyed(items if key is None else collect(items), key)
    if key is None and all(there is TRUE and kind_of(pair[0]) is int for there, pair in pairs):
        values = _exchange_sort([term_of(pair[0]) for _, pair in pairs])
        return Sequence(list, map(integer, values[::-1] if reverse else values))

    def goes_first(later: Value, earlier: Value, both: Term) -> Term:
        return _compared(less, *((earlier, later) if reverse else (later, earlier)), both)

    before: list[list[Term]] = [[] for _ in pairs]
    is_plain, unordered = all(_is_plain(pair[1]) for _, pair in pairs), []

    def compare_all() -> None:
        for (i, (here, a)), (j, (there, b)) in itertools.combinations(enumerate(pairs), 2):
            run.step()
            both = terms.and_(here, there)
            swaps = goes_first(b[1], a[1], both)
            before[i].append(terms.and_(there, swaps))
            before[j].append(terms.and_(here, terms.not_(swaps)))
            if not is_plain:
                unordered.append(terms.and_(both, swaps, goes_first(a[1], b[1], both)))

    strictly("a sort of items that cannot all be compared", compare_all)
    ranks = [(there, terms.count(own)) for (there, _), own in zip(pairs, before)]
    for (here, a), (there, b) in itertools.combinations(ranks, 2) if not is_plain else ():
        unordered.append(terms.and_(here, there, terms.eq(a, b)))
    refuse_if(terms.any_of(unordered), "a sort by an order that is not consistent")

    slots = []
    for at in map(const, range(len(pairs))):
        places = (terms.and_(there, terms.eq(rank, at)) for there, rank in ranks)
        options = [
            (place, pair[0]) for place, (_, pair) in zip(places, pairs) if place is not FALSE
        ]
        if options:
            slots.append(first_of(options))
    return Sequence.prefix(list, slots, terms.count(there for there, _ in pairs))


def extreme(is_greatest: bool, *args: Value, key: Value = None, default: Value = MISSING) -> Value:
    """`max` or `min`. Of equal items it gives the first."""
    if not args or (len(args) > 1 and default is not MISSING):
        crash(TypeError)
    pairs, beats = _keyed(args if len(args) > 1 else args[0], key), greater if is_greatest else less
    has_one, best = FALSE, pairs[0][1] if pairs else (None, None)
    for there, pair in pairs:
        wins = _compared(beats, pair[1], best[1], terms.and_(there, has_one))
        best = merge(there, merge(has_one, merge(wins, pair, best), pair), best)
        has_one = terms.or_(has_one, there)
    return branch(
        has_one, lambda: best[0], lambda: crash(ValueError) if default is MISSING else default
    )
