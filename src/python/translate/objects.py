"""The values that are neither numbers nor containers: functions, objects, ranges and iterators."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Optional

from . import terms
from .cells import Cell, Home
from .paths import each, refuse, refuse_if, run
from .tables import Table
from .terms import FALSE, Term
from .values import Symbolic, Value, term_of

#: Stands for an argument that was left out, or an attribute that is not set.
MISSING = type("Missing", (), {})()

Body = Callable[[Value], Value]
#: If the order of items cannot matter to their consumer: the number of the latest object that it
#: can see. Code that makes the items must then change none of those.
Indifference = Optional[int]


class Function(Symbolic):
    """Anything that can be called. `native` is the same in Python, where there is one."""

    __slots__ = ("call", "native")

    def __init__(self, call: Callable[..., Value], native: Any = None) -> None:
        self.call, self.native = call, native


def call(function: Value, /, *args: Value, **named: Value) -> Value:
    if type(function) is Function:
        return function.call(*args, **named)
    return each(
        function,
        lambda own: own.call(*args, **named) if type(own) is Function else refuse("this call"),
    )


class Instance(Symbolic):
    """An object of a class of the user's."""

    __slots__ = ("attributes", "home", "kind", "method")

    def __init__(self, kind: type, method: Callable[[str], Value]) -> None:
        self.kind, self.home = kind, Home()
        self.attributes: dict[str, Cell] = {}
        #: Gives the function that the class defines by a name, or `None`.
        self.method = method

    def attribute(self, name: str) -> Cell:
        if name not in self.attributes:
            self.attributes[name] = Cell(self.home, MISSING)
        return self.attributes[name]


def definer(kind: type, name: str) -> Any:
    """The class that it has this attribute from."""
    return next(base for base in kind.__mro__ if name in vars(base))


class Range(Symbolic):
    __slots__ = ("start", "step", "stop")
    kind = range

    def __init__(self, start: Term, stop: Term, step: Term) -> None:
        """The step is not zero."""
        self.start, self.stop, self.step = start, stop, step

    @staticmethod
    def of(value: Value) -> Range:
        if type(value) is Range:
            return value
        return Range(term_of(value.start), term_of(value.stop), term_of(value.step))

    def is_before_end(self, value: Term) -> Term:
        rises = terms.lt(FALSE, self.step)
        return terms.ite(rises, terms.lt(value, self.stop), terms.lt(self.stop, value))

    def length(self) -> Term:
        rises, gap = terms.lt(FALSE, self.step), terms.sub(self.stop, self.start)
        gap, step = (terms.ite(rises, own, terms.sub(FALSE, own)) for own in (gap, self.step))
        step = terms.greatest(step, terms.TRUE)
        return terms.div(terms.total([(1, terms.greatest(gap, FALSE)), (1, step)], -1), step)

    def at(self, position: Term) -> Term:
        return terms.add(self.start, terms.mul(position, self.step))


class View(Symbolic):
    """A dict's `keys`, `values` or `items`."""

    __slots__ = ("kind", "part", "table")

    def __init__(self, table: Table, part: str) -> None:
        self.table, self.part = table, part
        self.kind = type(getattr({}, part)())


class Stream(Symbolic):
    """A generator. It hands its items to the consumer's body, so both run in Python's order. That
    works once: nothing records how far it got."""

    __slots__ = ("_push", "is_of_set", "is_used")
    kind = Iterator

    def __init__(
        self, push: Callable[[Body, Indifference], Value], is_of_set: bool = False
    ) -> None:
        self._push, self.is_of_set = push, is_of_set
        self.is_used = Cell(Home(), False)

    def push(self, body: Body, indifference: Indifference = None) -> None:
        refuse_if(term_of(self.is_used.read()), "a second use of one generator")
        oldest = run.oldest_changed
        self.is_used.write(True)
        run.oldest_changed = oldest
        self._push(body, indifference)


class Cursor(Symbolic):
    """An iterator over something that has positions."""

    __slots__ = ("position", "source", "step")
    kind = Iterator

    def __init__(self, source: Value, position: Value, step: int) -> None:
        #: The position is -1 once it has ended.
        self.source, self.step, self.position = source, step, Cell(Home(), position)
