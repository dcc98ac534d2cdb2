"""A list, a deque or a tuple whose length and items may depend on the inputs.

While it is only appended to, it is a row of items that are each there or not. That form has no
counting in it, which suits a solver. Slots and a length are added when a position is asked for, and
they alone remain after any other change.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from . import terms
from .cells import Cell, Home
from .paths import ALWAYS, Arrival, Guard, Jump, Loop, beyond, block, crash_if, narrow, run, when
from .terms import FALSE, TRUE, Term, const
from .values import Guarded, Symbolic, Value, first_of, integer, merge, select, term_of


class Sequence(Symbolic):
    __slots__ = ("home", "kind", "maxlen", "row", "size", "slots")

    def __init__(self, kind: type, items: Iterable[Value] = ()) -> None:
        self.kind, self.home = kind, Home()
        self.row: list[Arrival] | None = [(ALWAYS, item) for item in items]
        self.slots: list[Cell] = []
        self.size: Cell | None = None
        self.maxlen: Value = None

    @staticmethod
    def of(kind: type, items: Guarded) -> Sequence:
        made = Sequence(kind)
        guards = ((narrow(ALWAYS, condition), item) for condition, item in items)
        made.row = [(guard, item) for guard, item in guards if guard is not None]
        return made

    @staticmethod
    def prefix(kind: type, items: list[Value], length: Term) -> Sequence:
        """So many of the items, from the start."""
        if length.op == "const":
            return Sequence(kind, items[: max(length.data, 0)])
        made = Sequence(kind)
        made.row, made.slots = None, [Cell(made.home, item) for item in items]
        made.size = Cell(made.home, integer(terms.clamp(length, 0, len(items))))
        return made

    def _packed(self) -> Cell:
        """The length, once there are slots."""
        if self.size is None:
            self.size = Cell(self.home, 0)
            # This changes the form, and not the value.
            home = self.home
            saved = run.guard, run.oldest_changed, home.changes, home.is_lasting
            home.is_lasting = False
            for run.guard, item in self.row or ():
                self._push(self.size, item)
            run.guard, run.oldest_changed, home.changes, home.is_lasting = saved
        return self.size

    def _changed(self) -> Cell:
        size = self._packed()
        self.home.change()
        self.row = None
        return size

    def _push(self, size: Cell, item: Value) -> None:
        length = term_of(size.read())
        last = min(length.high, len(self.slots))
        for at in range(max(length.low, 0), last + 1):
            if at == len(self.slots):
                self.slots.append(Cell(self.home, item))
            else:
                # What lies past the end does not matter.
                self.slots[at].write(item, terms.le(length, const(at)))
        size.write(integer(terms.shift(length, 1)))

    def items(self) -> Guarded:
        if self.row is None:
            values, length = self.laid_out()
            return [(terms.lt(const(at), length), item) for at, item in enumerate(values)]
        items = ((beyond(guard, run.guard), item) for guard, item in self.row)
        return [item for item in items if item[0] is not FALSE]

    def _certain(self) -> list[Value] | None:
        """The items of the row, if it is plain which are there."""
        items = self.items() if self.row is not None else None
        if items is None or any(condition is not TRUE for condition, _ in items):
            return None
        return [item for _, item in items]

    def laid_out(self) -> tuple[list[Value], Term]:
        """The item at each position that it may have, and the length."""
        if (certain := self._certain()) is not None:
            return certain, const(len(certain))
        length = term_of(self._packed().read())
        return [slot.read() for slot in self.slots[: max(length.high, 0)]], length

    def length(self) -> Term:
        if self.size is not None:
            return term_of(self.size.read())
        return terms.count(condition for condition, _ in self.items())

    def is_filled(self) -> Term:
        if self.row is None:
            return terms.lt(FALSE, self.length())
        return terms.any_of(condition for condition, _ in self.items())

    def copy(self, kind: type) -> Sequence:
        if self.row is None:
            return Sequence.prefix(kind, *self.laid_out())
        made = Sequence(kind)
        made.row = [(guard - run.guard, item) for guard, item in self.row]
        return made

    def _position(self, index: Term) -> tuple[Term, range]:
        """From the start, and the values that it can have."""
        length = term_of(self._packed().read())
        is_negative = terms.lt(index, FALSE)
        position = terms.ite(is_negative, terms.add(index, length), index)
        outside = terms.ite(is_negative, terms.lt(position, FALSE), terms.le(length, index))
        places = range(max(position.low, 0), min(position.high + 1, length.high, len(self.slots)))
        crash_if(outside if places else TRUE, IndexError)
        return position, places

    def get(self, index: Term) -> Value:
        if self.row is not None and index.op == "const" and index.data in (0, -1):
            items = self.items()
            crash_if(terms.not_(terms.any_of(item[0] for item in items)), IndexError)
            return first_of(items[::-1] if index.data else items)
        position, places = self._position(index)
        items = [self.slots[at].read() for at in places]
        return items[0] if len(items) == 1 else select(terms.shift(position, -places[0]), items)

    def set(self, index: Term, item: Value) -> None:
        position, places = self._position(index)
        self._changed()
        for at in places:
            self.slots[at].write(item, terms.eq(position, const(at)) if places[1:] else TRUE)

    def append(self, item: Value) -> None:
        guard = self.home.change()
        if self.row is not None:
            self.row.append((guard, item))
        if self.size is not None:
            self._push(self.size, item)

    def pop(self, index: Term) -> Value:
        size = self._changed()
        item, (position, places) = self.get(index), self._position(index)
        values, length = self.laid_out()
        if index is not const(-1):
            for at in range(places[0], len(values) - 1):
                self.slots[at].write(values[at + 1], terms.le(position, const(at)))
        size.write(integer(terms.greatest(terms.shift(length, -1), FALSE)))
        return item

    def insert(self, index: Term, item: Value) -> None:
        size = self._changed()
        values, length = self.laid_out()
        position = clipped(index, length, FALSE, length)
        self._push(size, item)
        for at in range(max(position.low, 0), len(values) + 1):
            moved = merge(terms.lt(position, const(at)), values[at - 1], item) if at else item
            self.slots[at].write(moved, terms.le(position, const(at)) if values[at:] else TRUE)

    def truncate(self, most: Term) -> None:
        self._changed().write(integer(terms.least(self.length(), most)))

    def replace(self, other: Sequence) -> None:
        """Takes the items of the other."""
        values, length = other.laid_out()
        size = self._changed()
        for at, item in enumerate(values):
            if at == len(self.slots):
                self.slots.append(Cell(self.home, item))
            self.slots[at].write(item)
        size.write(integer(length))

    def slice(self, start: Term | None, stop: Term | None, step: int) -> Sequence:
        if start is None and stop is None and abs(step) == 1:
            return self.copy(self.kind) if step == 1 else Sequence.of(self.kind, self.items()[::-1])
        values, length = self.laid_out()
        low, high = (FALSE, length) if step > 0 else (const(-1), terms.shift(length, -1))
        first, end = (low, high) if step > 0 else (high, low)
        first = first if start is None else clipped(start, length, low, high)
        end = end if stop is None else clipped(stop, length, low, high)
        if step == 1 and start is not None and start.op == "const" and start.data >= 0:
            first = start
        if step == 1 and first.op == "const":
            return Sequence.prefix(self.kind, values[first.data :], terms.sub(end, first))
        items, sign = [], 1 if step > 0 else -1
        for at, item in list(enumerate(values))[::sign]:
            gone = terms.total([(-sign, first)], sign * at)
            is_before_end = terms.lt(FALSE, terms.total([(sign, end)], -sign * at))
            is_hit = terms.eq(terms.mod(gone, const(abs(step))), FALSE)
            items.append((terms.and_(terms.le(FALSE, gone), is_before_end, is_hit), item))
        return Sequence.of(self.kind, items)

    def each_item(self, body: Callable[[Value], Value]) -> None:
        """As Python's iterator does, it sees what the body changes."""
        row, loop = self.row, Loop("the loop")
        seen: list[Guard] = []
        known = len(self.slots if row is None else row)
        while row is not None and self.row is row:
            if len(seen) == len(row):
                return
            guard, item = row[len(seen)]
            seen.append(guard)

            def visit(item: Value) -> None:
                if len(seen) > known:
                    loop.next_round()
                body(item)

            when(beyond(guard, run.guard), visit, item)
        done = terms.count(beyond(guard, run.guard) for guard in seen)

        def rest(end: Jump) -> None:
            position, rounds = done, len(seen)
            while True:
                end.take_if(terms.le(terms.least(self.length(), const(len(self.slots))), position))
                if rounds >= known + len(seen):
                    loop.next_round()
                body(self.get(position))
                position, rounds = terms.shift(position, 1), rounds + 1

        block(rest)


def clipped(index: Term, length: Term, low: Term, high: Term) -> Term:
    """An index as a slice reads it: from the end if it is negative, and never out of range."""
    from_end = terms.greatest(terms.add(index, length), low)
    return terms.ite(terms.lt(index, FALSE), from_end, terms.least(index, high))
