"""Mutable places. A write holds only under its guard, and a read merges the writes that may hold.

A read is simplified by the guard that it is made under. So a counter stays concrete inside a loop,
however much the number of rounds depends on the inputs.
"""

from __future__ import annotations

from collections.abc import Callable

from .paths import ALWAYS, Arrival, Guard, beyond, earliest, refuse, run
from .terms import FALSE, TRUE, Term
from .values import Value, first_of, merge


class Home:
    """An object or a call, which owns some cells."""

    __slots__ = ("born", "changes", "is_lasting", "number")

    def __init__(self) -> None:
        #: No run outside this guard can see it, so its cells need not say so.
        self.born = run.guard
        run.homes += 1
        self.number, self.changes = run.homes, 0
        #: It outlives the call, as a global does.
        self.is_lasting = False

    def change(self) -> Guard:
        """The guard of a change that is made now."""
        if self.is_lasting:
            refuse("a change to what outlives the call")
        run.oldest_changed = min(run.oldest_changed, self.number)
        self.changes += 1
        return run.guard - self.born


def changing_nothing(since: int, what: str, body: Callable[[], Value]) -> Value:
    """Refuses if the body draws, or changes anything that was made up to that number."""
    outer, entry = run.oldest_changed, run.guard
    run.oldest_changed = since + 1
    try:
        return body()
    finally:
        oldest = run.oldest_changed
        run.oldest_changed = min(outer, oldest)
        if oldest <= since:
            run.guard = entry
            refuse(what)


class Cell:
    __slots__ = ("home", "writes")

    def __init__(self, home: Home, value: Value) -> None:
        self.home = home
        self.writes: list[Arrival] = [(ALWAYS, value)]

    def read(self) -> Value:
        writes, guard = self.writes, run.guard
        if writes[-1][0] <= guard:
            return writes[-1][1]
        # If the guard has the same part in every write, the merged value can replace them all.
        shared = writes[-1][0] & guard
        for own, _ in reversed(writes):
            if own <= shared:
                self._put(shared, first_of(earliest(reversed(writes), shared)))
                return writes[-1][1]
            if own & guard != shared or beyond(own, guard) is FALSE:
                break
        return first_of(earliest(reversed(writes), guard))

    def write(self, value: Value, condition: Term = TRUE) -> None:
        if condition is not FALSE:
            value = value if condition is TRUE else merge(condition, value, self.read())
            self._put(self.home.change(), value)

    def _put(self, guard: Guard, value: Value) -> None:
        while self.writes and self.writes[-1][0] >= guard:
            self.writes.pop()
        self.writes.append((guard, value))
