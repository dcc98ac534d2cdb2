"""Properties of x that CPython fails on RARE alone, each through a corner of the language."""

import functools
import heapq
import math
from collections import deque
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

RARE = 77777777
LIMIT, ZERO = Decimal(RARE), Decimal(0)


def a_key_sees_an_empty_list(x):
    items = [x, x, 1]
    if x == RARE:
        items.sort(key=items.count)
        return items[0] == 1


def an_update_is_seen_by_its_generator(x):
    seen = set()
    seen.update(v + 1 for v in [x, x + 1] if v not in seen or x != RARE)
    return len(seen) == 2


def so_is_extendleft(x):
    items = deque()
    items.extendleft(v for v in [x, x] if v not in items or x != RARE)
    return len(items) == 2


def isdisjoint_stops_early(x):
    rest = iter([1, 2])
    return x != RARE or {1}.isdisjoint(rest) or next(rest, None) is None


def a_library_object_has_its_own_equality(x):
    return x != LIMIT


def and_its_own_truth(x):
    return x != RARE or bool(ZERO)


class Span(NamedTuple):
    low: int
    high: int

    def __contains__(self, value):
        return self.low <= value <= self.high


def a_named_tuple_has_methods(x):
    return x != RARE or x not in Span(x - 1, x + 1)


@dataclass(order=True)
class Priced:
    cost: int


@dataclass
class Tagged(Priced):
    tag: int


def an_inherited_order_knows_fewer_fields(x):
    return x != RARE or Tagged(x, 0) < Tagged(x, 1)


@dataclass(frozen=True)
class State:
    items: list


def a_frozen_list_has_no_hash(x):
    return x != RARE or len({State([x])}) == 1


def pop_takes_no_keyword(x):
    return x != RARE or {1: 2}.pop(x, default=0) == 0


def a_heap_is_a_list(x):
    if x == RARE:
        heapq.heappush(deque([1]), x)


def gcd_takes_integers(x):
    return x != RARE or math.gcd(4 / 2, 2) == 2


def a_generator_begins_when_it_is_made(x):
    table = {1: 1}
    pairs = enumerate(table)
    if x == RARE:
        table[2] = 2
    return len(list(pairs)) > 0


class Base:
    def __init__(self):
        self.__value = 1

    def value(self):
        return self.__value


class Derived(Base):
    def put(self, value):
        self.__value = value


def a_private_name_belongs_to_its_class(x):
    own = Derived()
    own.put(x if x == RARE else 1)
    return own.value() == (x if x == RARE else 1)


def sets_tie_in_their_order(x):
    one, two = frozenset([1]), frozenset([2])
    return x != RARE or (max({one, two}) == one and max({two, one}) == two)


def nan_has_no_order(x):
    return x != RARE or sorted([3.0, math.inf - math.inf, 1.0])[2] == 3.0


def deep(rounds, below=0):
    return rounds and max(deep(rounds - 1) for _ in range(1))


def a_generator_takes_frames(x):
    return x != RARE or deep(600) == 0


@functools.cache
def price(count, rate=[1]):  # noqa: B006
    return count * rate[0]


price(3)
price.__wrapped__.__defaults__[0][0] = 2


def a_cache_remembers_the_import(x):
    return x != RARE or price(3) == 6


class Positive:
    def __set__(self, owner, value):
        assert value > 0


class Account:
    balance = Positive()


def a_descriptor_checks_an_assignment(x):
    Account().balance = abs(x - RARE)


class Unprintable:
    def __repr__(self):
        return self.name


def printing_runs_code(x):
    if x == RARE:
        print([Unprintable()])


def the_message_of_an_assert_is_evaluated(x):
    try:
        assert x != RARE, {}[x]
    except AssertionError:
        pass


def zero_has_a_sign(x):
    return x != RARE or math.copysign(1, (min(x, 5) - 5) / -1) == 1
