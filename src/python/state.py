"""Tells whether a call has changed anything that a later call could see.

While nothing has changed, a call among many is as good as one in a process of its own. The watch
covers all that the user's code can reach by name: globals, defaults, closures and attributes. What
it cannot look into, such as an iterator or a cache that the import filled, counts as changed.
Libraries are taken to keep no state that matters.
"""

from __future__ import annotations

import enum
import functools
import numbers
import operator
import re
import sys
import types
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

from .loading import Target, is_users

#: Comparing more items after each call would cost more than a new process.
MAX_ITEMS = 20_000

_INERT = (
    *(type(None), numbers.Number, str, bytes, range, re.Pattern, enum.Enum, types.GenericAlias),
    *(types.GetSetDescriptorType, types.MemberDescriptorType, types.MethodDescriptorType),
)
_INERT_MODULES = ("typing", "logging", "_collections")
_CONTAINERS = (list, set, deque, bytearray, dict, defaultdict, OrderedDict, Counter)
_CACHE: Any = type(functools.cache(int))
#: With these, code can reach what it does not name.
_REFLECTION = {"globals", "eval", "exec", "__globals__", "__import__", "import_module", "modules"}


class Watch:
    def __init__(self, target: Target) -> None:
        self._live: list[object] = []
        self._copies: list[object] = []
        #: The items of the live containers. Equality misses their order, and takes True for 1.
        self._views: list[Iterable[object]] = []
        #: Those of `functools` that were empty.
        self._caches: list[Any] = []
        self._modules = len(sys.modules)
        self._is_blind = False
        #: Whether it can reach a generator of numpy's, whose draws nothing would notice.
        self.has_generator = False
        #: Whether a restore went wrong. No call could leave that state, so none may follow.
        self.is_spoiled = False
        self._watched: set[int] = set()
        #: By the view of its attributes, which cannot change them.
        self._classes: dict[int, type] = {}
        seen: dict[int, object] = {}
        waiting: list[object] = [target.function, target.owner]
        items = 0
        while waiting and items <= MAX_ITEMS:
            value, items = waiting.pop(), items + 1
            if id(value) not in seen:
                seen[id(value)] = value
                waiting.extend(self._parts(value))
        self._is_blind |= bool(waiting)
        self._items = list(chain.from_iterable(self._views))

    def is_untouched(self) -> bool:
        """Items that are the same objects compare at once, and each container is listed."""
        return len(sys.modules) == self._modules and self._is_as_it_was()

    def restore(self) -> bool:
        """Undoes what calls have changed. Whether a call now sees what the first one saw."""
        if self._is_blind or any(map(_is_users, list(sys.modules.values())[self._modules :])):
            return False
        for cache in self._caches:
            cache.cache_clear()
        for live, copy in zip(self._live, self._copies):
            # The comparison tells if this fails.
            with suppress(Exception):
                if not _is_same_set(live, copy):
                    _put_back(self._classes.get(id(live), live), copy)
        self.is_spoiled = not self._is_as_it_was()
        return not self.is_spoiled

    def _is_as_it_was(self) -> bool:
        if self._is_blind or (self._caches and any(c.cache_info().currsize for c in self._caches)):
            return False
        try:
            items = chain.from_iterable(self._views)
            return self._live == self._copies and all(map(operator.is_, items, self._items))
        except Exception:  # noqa: BLE001
            return False

    def _watch(self, live: object, copy: object) -> None:
        if id(live) not in self._watched:
            self._watched.add(id(live))
            self._live.append(live)
            self._copies.append(copy)
            if isinstance(live, Iterable):
                self._views += [live, live.values()] if isinstance(live, Mapping) else [live]

    def _parts(self, value: Any) -> Iterator[object]:
        """Watches the value if it can change, and gives what it refers to."""
        if isinstance(value, enum.Enum):
            yield value.value
        if isinstance(value, _INERT) or type(value).__module__ in _INERT_MODULES:
            return
        if type(value) in _CONTAINERS:
            self._watch(value, value.copy())
            yield from value
            yield from value.values() if isinstance(value, dict) else ()
            yield getattr(value, "default_factory", None)
        elif isinstance(value, (tuple, frozenset)):
            yield from (*value, type(value))
        elif isinstance(value, types.FunctionType):
            yield from self._function_parts(value)
        elif isinstance(value, (types.MethodType, types.BuiltinFunctionType)):
            # What `random` draws is accounted for as a choice.
            if type(value.__self__).__module__ != "random":
                yield from (value.__self__, getattr(value, "__func__", None))
        elif isinstance(value, (staticmethod, classmethod)):
            yield value.__func__
        elif isinstance(value, property):
            yield from (value.fget, value.fset)
        elif isinstance(value, functools.partial):
            yield from (value.func, value.args, value.keywords)
        elif isinstance(value, (types.ModuleType, type)):
            if _is_users(value):
                attributes = vars(value)
                self._watch(attributes, dict(attributes))
                if isinstance(value, type):
                    self._classes[id(attributes)] = value
                yield from getattr(value, "__bases__", ())
                for name, part in vars(value).items():
                    if callable(part) or not name.startswith(("__", "_abc_")):
                        yield part
        elif type(value) is _CACHE and not value.cache_info().currsize:
            self._caches.append(value)
            yield vars(value)
        elif _is_plain_object(value):
            yield from (vars(value), type(value))
        elif type(value).__module__ != "random":
            self._is_blind = True
            self.has_generator |= type(value).__module__.startswith("numpy.random")
            yield getattr(value, "__wrapped__", None)

    def _function_parts(self, function: types.FunctionType) -> Iterator[object]:
        if not is_users(function.__code__.co_filename):
            # A library's decorator around the user's function may well be a cache.
            wrapped = getattr(function, "__wrapped__", None)
            if isinstance(wrapped, types.FunctionType) and is_users(wrapped.__code__.co_filename):
                self._is_blind = True
                yield wrapped
            return
        self._watch(function.__globals__, dict(function.__globals__))
        yield from (vars(function), function.__defaults__, function.__kwdefaults__)
        for cell in function.__closure__ or ():
            try:
                self._watch(cell, types.CellType(cell.cell_contents))
                yield cell.cell_contents
            except ValueError:
                self._watch(cell, types.CellType())
        names = set(_names(function.__code__))
        self._is_blind |= not names.isdisjoint(_REFLECTION)
        for name in names:
            # The second is for an import inside the function.
            yield from (function.__globals__.get(name), sys.modules.get(name))


def _is_same_set(live: Any, copy: Any) -> bool:
    """A set that is filled again may come back in another order."""
    return isinstance(live, set) and set(map(id, live)) == set(map(id, copy))


def _put_back(live: Any, copy: Any) -> None:
    if isinstance(live, types.CellType):
        if copy == types.CellType():
            del live.cell_contents
        else:
            live.cell_contents = copy.cell_contents
    elif isinstance(live, type):
        for name in vars(live).keys() - copy.keys():
            type.__delattr__(live, name)
        for name, value in copy.items():
            if name not in vars(live) or vars(live)[name] is not value:
                type.__setattr__(live, name, value)
    elif isinstance(live, dict):
        live.clear()
        # A Counter's own `update` would add.
        for key, value in copy.items():
            live[key] = value
    else:
        live.clear()
        (live.update if isinstance(live, set) else live.extend)(copy)


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


def _is_users(value: types.ModuleType | type) -> bool:
    module = sys.modules.get(value.__module__) if isinstance(value, type) else value
    return is_users(getattr(module, "__file__", None) or "<built in>")


def _is_plain_object(value: object) -> bool:
    """Whether its `__dict__` holds all of its state."""
    kinds = type(value).__mro__[:-1]
    return bool(kinds) and all(_is_users(kind) and "__slots__" not in vars(kind) for kind in kinds)
