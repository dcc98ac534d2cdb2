"""The functions of `random` whose results are free choices, in terms of one primitive.

A call's picks are what `below` returned, in order. Running and proving share these definitions, so
the picks of a solver's counterexample give the same draws in CPython.
"""

from __future__ import annotations

from collections.abc import Callable, MutableSequence, Sequence
from typing import TypeVar

T = TypeVar("T")

#: Gives one of 0..n-1, and raises ValueError unless n is positive. `below(1)` is a pick too.
Below = Callable[[int], int]


def choice(below: Below, seq: Sequence[T]) -> T:
    return seq[below(len(seq))]


def randrange(below: Below, start: int, stop: int | None = None, step: int = 1) -> int:
    if stop is None:
        return choice(below, range(start) if step == 1 else ())
    return choice(below, range(start, stop, step))


def randint(below: Below, a: int, b: int) -> int:
    return choice(below, range(a, b + 1))


def shuffle(below: Below, x: MutableSequence[T]) -> None:
    for i in range(len(x) - 1):
        j = i + below(len(x) - i)
        x[i], x[j] = x[j], x[i]


def sample(below: Below, population: Sequence[T], k: int) -> list[T]:
    """The first k steps of `shuffle`. Only what moves is copied, since a range may be huge."""
    if not isinstance(population, Sequence) or not 0 <= k <= len(population):
        raise ValueError("there is no such sample")
    moved: dict[int, int] = {}
    taken = []
    for i in range(k):
        j = i + below(len(population) - i)
        taken.append(population[moved.get(j, j)])
        moved[j] = moved.get(i, i)
    return taken
