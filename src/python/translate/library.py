"""Which of Python's functions and methods are translated, and by what.

An entry is a function of `prelude.py` or `chance.py`, which is translated like the user's own, or
any other function, which is called on the values.
"""

from __future__ import annotations

import ast
import bisect
import copy
import functools
import heapq
import itertools
import math
import operator
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from .. import chance
from . import prelude, primitives
from .arithmetic import in_python, rounded, unary
from .comparison import hashable, truth
from .containers import append, binary, extend, get_item, index_of, new_set, size_of
from .expressions import OPERATORS, TESTS
from .iteration import collect
from .objects import View
from .paths import refuse
from .sorting import extreme
from .terms import FALSE, Term
from .values import Value, boolean, integer

Entry = Callable[..., Any]


def _test(holds: Callable[[Value, Value], Term]) -> Entry:
    return lambda a, b, /: boolean(holds(a, b))


def _named_alike(module: object, names: str) -> dict[Any, Entry]:
    present = (name for name in names.split() if hasattr(module, name))
    return {getattr(module, name): getattr(prelude, name) for name in present}


_RELATIONS = {
    "eq": ast.Eq,
    "ne": ast.NotEq,
    "lt": ast.Lt,
    "le": ast.LtE,
    "gt": ast.Gt,
    "ge": ast.GtE,
}

FUNCTIONS: dict[Any, Entry] = {
    len: primitives.len_,
    range: primitives.range_,
    list: lambda items=(), /: collect(items),
    tuple: primitives.tuple_,
    set: lambda items=(), /: new_set(items),
    frozenset: lambda items=(), /: new_set(items, frozenset),
    deque: primitives.deque_,
    defaultdict: primitives.defaultdict_,
    bool: lambda value=False, /: boolean(truth(value)),
    int: primitives.int_,
    float: primitives.float_,
    Fraction: primitives.fraction,
    abs: partial(unary, "abs"),
    divmod: primitives.divmod_,
    pow: primitives.pow_,
    min: partial(extreme, False),
    max: partial(extreme, True),
    sum: primitives.sum_,
    any: partial(primitives.any_, True),
    all: primitives.all_,
    sorted: primitives.sorted_,
    reversed: primitives.reversed_,
    iter: primitives.iter_,
    next: primitives.next_,
    zip: primitives.zip_,
    enumerate: prelude.enumerate_,
    map: prelude.map_,
    filter: prelude.filter_,
    isinstance: primitives.isinstance_,
    print: primitives.print_,
    sys.setrecursionlimit: primitives.set_recursion_limit,
    copy.copy: primitives.copy_,
    math.floor: partial(rounded, math.floor),
    math.ceil: partial(rounded, math.ceil),
    **_named_alike(math, "gcd lcm prod"),
    **_named_alike(heapq, "heappush heappop heapify heapreplace heappushpop nsmallest nlargest"),
    **_named_alike(bisect, "bisect_left bisect_right insort_left insort_right"),
    **_named_alike(itertools, "accumulate chain pairwise count repeat islice takewhile dropwhile"),
    **_named_alike(itertools, "filterfalse compress starmap"),
    itertools.chain.from_iterable: prelude.chain_from,
    itertools.product: primitives.product,
    **{
        native: partial(primitives.arrangements, native)
        for native in (
            itertools.permutations,
            itertools.combinations,
            itertools.combinations_with_replacement,
        )
    },
    dict.fromkeys: prelude.fromkeys,
    **_named_alike(functools, "reduce cmp_to_key"),
    functools.partial: primitives.partial_,
    functools.cache: lambda function, /: primitives.cached(function),
    functools.lru_cache: primitives.lru_cache,
    **_named_alike(operator, "itemgetter attrgetter"),
    operator.getitem: get_item,
    operator.index: lambda value, /: integer(index_of(value)),
    prelude.machine_word: lambda value, /: integer(size_of(value)),
    operator.neg: partial(unary, "neg"),
    **{getattr(operator, name): partial(binary, name) for name in OPERATORS.values()},
    **{getattr(operator, name): _test(TESTS[node]) for name, node in _RELATIONS.items()},
}

#: The arguments that each may be given by name.
KEYWORDS = {
    **dict.fromkeys(("sorted", "sort"), "key reverse"),
    **dict.fromkeys(("min", "max"), "key default"),
    **dict.fromkeys(("sum", "enumerate", "prod"), "start"),
    **dict.fromkeys(("nsmallest", "nlargest"), "key"),
    **dict.fromkeys(("permutations", "combinations", "combinations_with_replacement"), "r"),
    **dict.fromkeys(
        ("bisect_left", "bisect_right", "insort_left", "insort_right"),
        "lo hi key" if sys.version_info >= (3, 10) else "lo hi",
    ),
    "accumulate": "func initial",
    "count": "start step",
    "deque": "iterable maxlen",
    "lru_cache": "maxsize",
    "most_common": "n",
    "popitem": "last",
    "pow": "base exp mod",
    "print": "sep end file flush",
    "product": "repeat",
    "repeat": "times",
}

#: The kinds of dict, each with what fills a new one.
DICTS: dict[Any, Entry] = {
    dict: prelude.update_dict,
    OrderedDict: prelude.update_dict,
    Counter: prelude.update_counter,
}

#: Each takes `primitives.below` first.
DRAWS: dict[str, Entry] = {
    "choice": chance.choice,
    "randrange": chance.randrange,
    "randint": chance.randint,
    "shuffle": chance.shuffle,
    "sample": prelude.sample,
}

#: These have no effect and give nothing that can change, so Python is asked, value by value.
PURE = {round, str, bin, hex, chr, ord, repr} | {
    own for own in vars(math).values() if callable(own) and not isinstance(own, type)
}


def in_python_by_name(name: str, function: Entry) -> Entry:
    def invoke(*args: Value, **named: Value) -> Value:
        def with_names(*own: Value) -> Value:
            # A quotient has lost the sign of a zero, and only these can tell.
            if function in (str, repr, math.copysign, math.atan2) and "0.0" in map(repr, own):
                refuse("the sign of a zero")
            return function(*own[: len(args)], **dict(zip(named, own[len(args) :])))

        return in_python(f"`{name}`", with_names, *args, *named.values())

    return invoke


_SEARCHES: dict[str, Entry] = {
    "__getitem__": get_item,
    "index": prelude.index,
    "count": prelude.count_equal,
}
_ROW: dict[str, Entry] = {
    **_SEARCHES,
    "append": append,
    "extend": extend,
    "insert": primitives.insert,
    "remove": prelude.remove,
    "copy": primitives.copy_,
    "clear": lambda items: items.truncate(FALSE),
    "reverse": lambda items: items.replace(items.slice(None, None, -1)),
}
_SET_OPERATIONS = {
    "union": "or_",
    "intersection": "and_",
    "difference": "sub",
    "symmetric_difference": "xor",
}


def _combined(name: str, members: Value, /, *others: Value) -> Value:
    return primitives.combine(name, primitives.copy_(members), *others)


def _updated(name: str, members: Value, /, *others: Value) -> None:
    primitives.combine(name, members, *others)


_FROZENSET: dict[str, Entry] = {
    "copy": primitives.copy_,
    **{method: partial(_combined, name) for method, name in _SET_OPERATIONS.items()},
    **{name: partial(primitives.relate, name) for name in ("issubset", "issuperset", "isdisjoint")},
}
_DICT: dict[str, Entry] = {
    **{part: partial(View, part=part) for part in ("keys", "values", "items")},
    "__getitem__": get_item,
    "get": primitives.get,
    "setdefault": prelude.setdefault,
    "pop": prelude.pop_key,
    "popitem": prelude.pop_last,
    "update": prelude.update_dict,
    "copy": primitives.copy_,
    "clear": lambda table: table.remove(table.present()),
}
_INTEGER: dict[str, Entry] = {
    name: partial(primitives.count_bits, name) for name in ("bit_length", "bit_count")
}

METHODS: dict[type, dict[str, Any]] = {
    int: _INTEGER,
    bool: _INTEGER,
    tuple: _SEARCHES,
    list: {
        **_ROW,
        "pop": lambda items, index=-1, /: items.pop(index_of(index)),
        "sort": primitives.sort_in_place,
    },
    deque: {
        **_ROW,
        "pop": lambda items: items.pop(index_of(-1)),
        "popleft": lambda items: items.pop(FALSE),
        "appendleft": prelude.appendleft,
        "extendleft": prelude.extendleft,
        "rotate": prelude.rotate,
    },
    frozenset: _FROZENSET,
    set: {
        **_FROZENSET,
        **{
            f"{method}_update".removeprefix("union_"): partial(_updated, name)
            for method, name in _SET_OPERATIONS.items()
        },
        "add": lambda members, item, /: members.put(hashable(item)),
        "discard": lambda members, item, /: members.remove(members.find(hashable(item))),
        "remove": prelude.remove_member,
        "pop": prelude.pop_member,
        "clear": _DICT["clear"],
    },
    dict: _DICT,
    defaultdict: _DICT,
    OrderedDict: {**_DICT, "popitem": prelude.pop_end, "move_to_end": prelude.move_to_end},
    Counter: {
        **_DICT,
        "update": prelude.update_counter,
        "subtract": prelude.subtract,
        "most_common": prelude.most_common,
        "elements": prelude.elements,
        "total": prelude.total,
    },
}
