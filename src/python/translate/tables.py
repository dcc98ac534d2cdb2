"""A dict or a set whose keys may depend on the inputs.

Invariant: the entries that are present have distinct keys, and those of a dict are in its order.
Python leaves a set's order open, so that is a free choice.
"""

from __future__ import annotations

from collections.abc import Callable

from . import terms
from .cells import Cell, Home
from .paths import Guard, beyond, given, run
from .terms import FALSE, TRUE, Term, const
from .values import Guarded, Int, Symbolic, Value, boolean, is_concrete, merge, select, term_of


class Entry:
    __slots__ = ("is_present", "key", "value")

    def __init__(self, home: Home, key: Value, value: Value) -> None:
        self.key, self.is_present, self.value = key, Cell(home, False), Cell(home, value)

    def condition(self) -> Term:
        return given(term_of(self.is_present.read()))


class Table(Symbolic):
    __slots__ = (
        "entries",
        "equal",
        "factory",
        "home",
        "kind",
        "known",
        "mix",
        "resizes",
        "unknown",
    )

    def __init__(self, kind: type, equal: Callable[[Value, Value], Term]) -> None:
        self.kind, self.equal, self.home = kind, equal, Home()
        self.entries: list[Entry] = []
        #: The entries with concrete keys, and the others.
        self.known: dict[Value, list[Entry]] = {}
        self.unknown: list[Entry] = []
        self.factory: Value = None
        #: When a key came or went.
        self.resizes: list[tuple[Guard, Term]] = []
        #: The state in which a set's order was last chosen, and the choices.
        self.mix: tuple[object, list[Term]] = (None, [])

    @property
    def is_set(self) -> bool:
        return self.kind in (set, frozenset)

    def find(self, key: Value) -> list[tuple[Term, Entry]]:
        """The entries that may have the key. In each run, one has it at most."""
        entries = self.known.get(key, []) + self.unknown if is_concrete(key) else self.entries
        found = []
        for entry in entries:
            run.steps += 1
            if (condition := entry.condition()) is not FALSE:
                found.append((given(terms.and_(condition, self.equal(entry.key, key))), entry))
        return [match for match in found if match[0] is not FALSE]

    def contains(self, key: Value) -> Term:
        return terms.any_of(condition for condition, _ in self.find(key))

    def put(self, key: Value, value: Value = None, condition: Term = TRUE) -> None:
        self.home.change()
        if self.is_set and type(key) is Int and key.term.high - key.term.low < len(self.entries):
            # A set of sums would otherwise double with each term.
            for own in range(key.term.low, key.term.high + 1):
                self.put(own, None, terms.and_(condition, terms.eq(key.term, const(own))))
            return
        found = self.find(key)
        for match, entry in () if self.is_set else found:
            entry.value.write(value, terms.and_(match, condition))
        is_new = given(terms.and_(condition, *(terms.not_(match) for match, _ in found)))
        if is_new is FALSE:
            return
        alike = self.known.setdefault(key, []) if is_concrete(key) else self.unknown
        # Equal keys of two types, such as 1 and True, must not share an entry.
        if self.is_set and alike and is_concrete(key) and repr(alike[-1].key) == repr(key):
            entry = alike[-1]
        else:
            entry = Entry(self.home, key, value)
            alike.append(entry)
            self.entries.append(entry)
        entry.is_present.write(True, is_new)
        self.resizes.append((run.guard, is_new))

    def remove(self, found: list[tuple[Term, Entry]]) -> None:
        self.home.change()
        for match, entry in found:
            entry.is_present.write(False, match)
            self.resizes.append((run.guard, match))

    def present(self) -> list[tuple[Term, Entry]]:
        entries = ((entry.condition(), entry) for entry in self.entries)
        return [entry for entry in entries if entry[0] is not FALSE]

    def members(self) -> Guarded:
        return [(condition, entry.key) for condition, entry in self.present()]

    def members_in_any_order(self) -> Guarded:
        """A set keeps its order until it is changed."""
        keys = self.members()
        if len(keys) < 2:
            return keys
        state = len(self.resizes), [entry for _, entry in self.present()]
        if self.mix[0] != state:
            self.mix = state, [terms.choice(len(keys) - at) for at in range(len(keys) - 1)]
        several = terms.lt(TRUE, terms.count(condition for condition, _ in keys))
        run.orders.append((run.here(several), f"{run.place}: the order of a set"))
        rest = [(boolean(condition), key) for condition, key in keys]
        order = []
        for pick in self.mix[1]:
            order.append(select(pick, rest))
            moves = (terms.le(pick, const(at)) for at in range(len(rest)))
            rest = [merge(move, after, own) for move, own, after in zip(moves, rest, rest[1:])]
        return [(term_of(is_there), key) for is_there, key in order + rest]

    def resized_since(self, count: int) -> Term:
        resizes = self.resizes[count:]
        return terms.any_of(terms.and_(beyond(guard, run.guard), own) for guard, own in resizes)
