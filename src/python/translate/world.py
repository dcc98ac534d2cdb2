"""What exists before the call: globals, functions, classes and modules, and attributes of any value.

A proof is about one call, so nothing that was there before it may change.
"""

from __future__ import annotations

import abc
import ast
import dataclasses
import enum
import functools
import inspect
import math
import random
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from fractions import Fraction
from functools import partial
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, cast

from ..loading import is_users
from . import library, prelude, primitives, sources
from .containers import new_table
from .expressions import evaluate
from .iteration import as_tuple, collect, name_of
from .objects import MISSING, Function, Instance, Range, call, definer
from .paths import ALWAYS, crash, each, refuse, run
from .scopes import Module, default_names, define
from .sequences import Sequence
from .statements import execute
from .values import Either, Foreign, Opaque, Value, integer, is_concrete, kind_of, like

_PLAIN = (type(None), bool, int, float, str, range, Fraction)
_TABLES = (set, frozenset, dict, defaultdict, Counter, OrderedDict)
#: A class with one of these does more than the translation knows of.
_HOOKS = ("__new__", "__getattr__", "__getattribute__", "__setattr__", "__del__", "__index__")
_DESCRIPTORS = (property, GetSetDescriptorType, MemberDescriptorType)
_TEXTS = ("__repr__", "__str__", "__format__")
_CACHE = type(functools.cache(len))


def _is_translated(function: object) -> bool:
    return isinstance(function, FunctionType) and (
        sources.is_ours(function) or is_users(function.__code__.co_filename)
    )


def _is_users_class(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    return kind is prelude.Compared or is_users(getattr(module, "__file__", None) or "<>")


def _own_specials(kind: type) -> set[str]:
    """The special methods that the user has written for it."""
    found = ((name, own) for base in kind.__mro__ for name, own in vars(base).items())
    return {name for name, own in found if name.endswith("__") and _is_users(own)}


def _is_users(own: object) -> bool:
    function = getattr(own, "__func__", own)
    return _is_translated(function) and not sources.is_ours(cast(FunctionType, function))


def _taking_keywords(entry: library.Entry, name: str) -> library.Entry:
    """Most of Python's own functions take their arguments only by position."""

    def invoke(*args: Value, **named: Value) -> Value:
        if not set(named) <= set(library.KEYWORDS.get(name, "").split()) and name != "partial":
            refuse(f"`{name}` with these arguments")
        return entry(*args, **named)

    return invoke


def _checked(entry: library.Entry, name: str) -> library.Entry:
    """Refuses arguments that the entry does not take, since Python may."""
    signature = inspect.signature(entry)

    def invoke(*args: Value, **named: Value) -> Value:
        try:
            signature.bind(*args, **named)
        except TypeError:
            refuse(f"`{name}` with these arguments")
        return entry(*args, **named)

    return invoke


class World:
    def __init__(self) -> None:
        self.adopted: dict[int, tuple[object, Value]] = {}

    def adopt(self, value: Any) -> Value:
        if type(value) is float and math.isnan(value):
            return refuse("NaN")
        if type(value) in _PLAIN or value is MISSING or isinstance(value, (ModuleType, enum.Enum)):
            return value
        if id(value) not in self.adopted:
            outer, run.guard = run.guard, ALWAYS
            try:
                # This stands in while it is made, in case it holds itself.
                self.adopted[id(value)] = value, Foreign(type(value))
                oldest, self.adopted[id(value)] = run.oldest_changed, (value, self._adopt(value))
            finally:
                run.guard = outer
            run.oldest_changed = oldest
        return self.adopted[id(value)][1]

    def _adopt(self, value: Any) -> Value:
        kind = type(value)
        if kind is random.Random:
            return random
        if kind is tuple or (isinstance(value, tuple) and self._is_record(kind)):
            return like(value, map(self.adopt, value))
        if kind in (list, deque):
            made: Value = Sequence(kind, map(self.adopt, value))
            made.maxlen = getattr(value, "maxlen", None)
        elif kind in _TABLES:
            made = new_table(kind)
            made.factory = self.adopt(getattr(value, "default_factory", None))
            for key in value:
                made.put(self.adopt(key), None if made.is_set else self.adopt(value[key]))
        elif self._is_plain_class(kind) and hasattr(value, "__dict__"):
            made = Instance(kind, partial(self._method, kind))
            for name, own in vars(value).items():
                made.attribute(name).write(self.adopt(own))
        else:
            return Function(self._caller(value), value) if callable(value) else Foreign(kind)
        made.home.is_lasting = True
        return made

    def _entry(self, entry: library.Entry, name: str) -> library.Entry:
        is_source = getattr(entry, "__module__", "").endswith((".prelude", ".chance"))
        return _taking_keywords(
            self.adopt(entry).call if is_source else _checked(entry, name), name
        )

    def _caller(self, native: Any) -> library.Entry:
        name, owner = getattr(native, "__name__", "it"), getattr(native, "__self__", None)
        # The user's own come first, since one may have been put in the place of a library's.
        is_listed = (
            isinstance(native, FunctionType)
            and native in library.FUNCTIONS
            and not _is_users(native)
        )
        if not is_listed and _is_translated(native) and (node := sources.definition(native)):
            return self._translated(native, node)
        if type(native) is _CACHE and not native.cache_parameters()["typed"]:
            if native.cache_info().currsize:
                return lambda *_, **__: refuse("a cache that the import has filled")
            function, most = self.adopt(native.__wrapped__), native.cache_info().maxsize
            return primitives.cached(function, most, is_lasting=True).call
        if type(native) is MethodType and _is_users(native):
            return partial(self.adopt(native.__func__).call, self.adopt(owner))
        if native is getattr:
            return _checked(self._named_attribute, name)
        if isinstance(native, (type, FunctionType, BuiltinFunctionType)):
            if native in library.FUNCTIONS:
                return self._entry(library.FUNCTIONS[native], name)
            if native in library.DICTS:
                return _checked(
                    partial(
                        primitives.filled, cast(type, native), self.adopt(library.DICTS[native])
                    ),
                    name,
                )
            if native in library.PURE:
                return library.in_python_by_name(name, native)
        # Every outcome of a draw is covered, so neither the generator nor its seed matters.
        if native is random.Random or (type(owner) is random.Random and name == "seed"):
            return lambda *_: random if native is random.Random else None
        if type(owner) is random.Random and name in library.DRAWS:
            return partial(self.adopt(library.DRAWS[name]).call, Function(primitives.below))
        if isinstance(native, type):
            if issubclass(native, BaseException) and _own_specials(native) <= set(_TEXTS):
                run.has_own_text |= bool(_own_specials(native))
                return _checked(lambda *_: Opaque(native), name)
            if self._is_record(native):
                return partial(self._record, native)
            if self._is_plain_class(native):
                return partial(self._instance, native)
        home = getattr(native, "__module__", None) or type(owner).__module__
        shown = (
            name if home == "builtins" else f"{home}.{name}".replace("_gainsay.choosing", "random")
        )
        return lambda *_, **__: refuse(f"`{shown.lstrip('_')}`")

    def _translated(
        self, native: FunctionType, node: ast.FunctionDef | ast.Lambda
    ) -> library.Entry:
        given = [*(native.__defaults__ or ()), *(native.__kwdefaults__ or {}).values()]
        defaults = {
            own[0]: self.adopt(value) for own, value in zip(default_names(node.args), given)
        }
        body = (
            partial(evaluate, node.body)
            if isinstance(node, ast.Lambda)
            else partial(execute, node.body)
        )
        return define(node, Module(self, sources.file_of(native), native), defaults, body).call

    @staticmethod
    def _is_record(kind: type) -> bool:
        """Whether it is a named tuple that is a tuple in all but its text."""
        specials = _own_specials(kind)
        run.has_own_text |= not specials.isdisjoint(_TEXTS)
        return issubclass(kind, tuple) and "_fields" in vars(kind) and specials <= set(_TEXTS)

    def _record(self, kind: Any, /, *args: Value, **named: Value) -> Value:
        left_out = kind._fields[len(args) :]
        defaults = {
            name: self.adopt(own) for name, own in kind._field_defaults.items() if name in left_out
        }
        return _checked(kind, kind.__name__)(*args, **{**defaults, **named})

    @staticmethod
    def _is_plain_class(kind: type) -> bool:
        own = [base for base in kind.__mro__ if base not in (object, abc.ABC)]
        parts = (part for base in own for part in vars(base).values())
        run.has_own_text |= not _own_specials(kind).isdisjoint(_TEXTS)
        return (
            type(kind) in (type, abc.ABCMeta)
            and bool(own)
            and all(map(_is_users_class, own))
            and _own_specials(kind).isdisjoint(_HOOKS)
            and all(type(part) in _DESCRIPTORS for part in parts if hasattr(type(part), "__set__"))
        )

    def _method(self, kind: type, name: str) -> Value:
        """`None` for one that is missing, inherited from `object`, or made by `dataclass`."""
        found = inspect.getattr_static(kind, name, None)
        if found is None or found is vars(object).get(name):
            return None
        if not isinstance(found, FunctionType):
            return Function(lambda *_, **__: refuse(f"this `{name}`"))
        is_generated = dataclasses.is_dataclass(kind) and found.__code__.co_filename.startswith("<")
        return None if is_generated and not sources.is_ours(found) else self.adopt(found)

    def _instance(self, kind: type, /, *args: Value, **named: Value) -> Instance:
        made = Instance(kind, partial(self._method, kind))
        if initialize := made.method("__init__"):
            call(initialize, made, *args, **named)
        elif dataclasses.is_dataclass(definer(kind, "__init__")):
            self._fill(made, args, named)
        elif args or named:
            crash(TypeError)
        return made

    def _fill(self, made: Instance, args: tuple[Value, ...], named: dict[str, Value]) -> None:
        try:
            given = inspect.signature(made.kind).bind(*args, **named).arguments
        except TypeError:
            crash(TypeError)
        owner = definer(made.kind, "__init__")
        for field in dataclasses.fields(owner):
            if isinstance(inspect.getattr_static(made.kind, field.name, None), property):
                refuse("a field that is a property")
            if field.name in given:
                made.attribute(field.name).write(given.pop(field.name))
            elif field.default_factory is not dataclasses.MISSING:
                made.attribute(field.name).write(call(self.adopt(field.default_factory)))
            elif field.default is not dataclasses.MISSING:
                made.attribute(field.name).write(self.adopt(field.default))
        if hasattr(owner, "__post_init__"):
            call(made.method("__post_init__"), made, *given.values())

    def _class_attribute(self, kind: type, name: str, instance: Value) -> Value:
        found = inspect.getattr_static(kind, name, MISSING)
        if found is MISSING or name.startswith("__"):
            refuse(f"`.{name}`") if name.startswith("__") else crash(AttributeError)
        if isinstance(found, staticmethod):
            return self.adopt(found.__func__)
        if isinstance(found, classmethod):
            return primitives.partial_(self.adopt(found.__func__), self.adopt(kind))
        if instance is MISSING or not hasattr(found, "__get__"):
            return self.adopt(found)
        if isinstance(found, property):
            return call(self.adopt(found.fget), instance)
        if not isinstance(found, (FunctionType, _CACHE)):
            refuse(f"`.{name}`")
        return primitives.partial_(self.adopt(found), instance)

    def attribute(self, value: Value, name: str) -> Value:
        kind = kind_of(value)
        if type(value) is Either:
            return each(value, lambda own: self.attribute(own, name))
        if type(value) is Instance:
            inherited = partial(self._class_attribute, kind, name, value)
            return each(
                value.attribute(name).read(), lambda own: inherited() if own is MISSING else own
            )
        if isinstance(value, tuple) and name in getattr(value, "_fields", ()):
            return getattr(value, name)
        if isinstance(value, tuple) and _is_translated(inspect.getattr_static(kind, name, None)):
            return self._class_attribute(kind, name, value)
        native = value.native if type(value) is Function else value
        if isinstance(native, type) and self._is_plain_class(native):
            return self._class_attribute(native, name, MISSING)
        if isinstance(native, (ModuleType, type, enum.Enum)) and hasattr(native, name):
            return self.adopt(getattr(native, name))
        if kind is deque and name == "maxlen":
            return value.maxlen
        if kind is range and name in ("start", "stop", "step"):
            return integer(getattr(Range.of(value), name))
        method = library.METHODS.get(tuple if issubclass(kind, tuple) else kind, {}).get(name)
        if method is not None and hasattr(kind, name):
            return Function(partial(self._entry(method, name), value))
        if kind is str and is_concrete(value) and hasattr(str, name):
            return Function(partial(self._text_method, value, name))
        if kind in (*_PLAIN, *_TABLES, list, tuple, deque) and not hasattr(kind, name):
            crash(AttributeError)
        refuse(f"`.{name}` of {name_of(value)}")

    def _named_attribute(self, value: Value, name: Value, /) -> Value:
        return self.attribute(value, name if type(name) is str else refuse("this `getattr`"))

    def _text_method(self, text: str, name: str, /, *args: Value, **named: Value) -> Value:
        if name == "join":
            args = tuple(as_tuple(collect(own)) for own in args)

        def fresh(*own: Value, **others: Value) -> Value:
            result = getattr(text, name)(*own, **others)
            return Sequence(list, result) if type(result) is list else self.adopt(result)

        return library.in_python_by_name(f"str.{name}", fresh)(*args, **named)

    def set_attribute(self, target: Value, name: str, value: Value) -> None:
        def assign(own: Value) -> None:
            if type(own) is not Instance or own.kind.__setattr__ is not object.__setattr__:
                refuse(f"an assignment to `.{name}`")
            if isinstance(inspect.getattr_static(own.kind, name, None), property) or (
                hasattr(own.kind, "__slots__") and not hasattr(own.kind, name)
            ):
                refuse(f"an assignment to `.{name}`")
            own.attribute(name).write(value)

        each(target, assign)
