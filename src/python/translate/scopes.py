"""Variables, and the calls that own them."""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, Union

from . import terms
from .cells import Cell, Home
from .objects import Body, Function, Indifference, Stream
from .paths import Jump, Loop, block, crash, crash_if, given, refuse, run
from .terms import FALSE
from .values import Either, Value, either

Definition = Union[ast.FunctionDef, ast.Lambda]

#: Python's own limit is 1000, of which a call through a cache or a built-in takes several.
MAX_DEPTH = 200
#: What a variable holds before it is assigned.
UNBOUND = object()


class World(Protocol):
    """All that exists before the call."""

    def adopt(self, value: Any, /) -> Value: ...

    def attribute(self, value: Value, name: str, /) -> Value: ...

    def set_attribute(self, target: Value, name: str, value: Value, /) -> None: ...


class Scope:
    def __init__(self, parent: Scope, names: Iterable[str]) -> None:
        self.world: World = parent.world
        #: Empty in our own definitions, whose faults belong to the line that called them.
        self.file: str = parent.file
        self.parent: Scope | None = parent
        self.home = Home()
        self.cells = {name: Cell(self.home, UNBOUND) for name in names}
        self.globals: frozenset[str] = frozenset()
        #: Where `return` goes, what `yield` calls, and the ends of the innermost loop and round.
        self.end: Jump | None = None
        self.consumer: Body | None = None
        self.loop: tuple[Jump, Jump] | None = None

    def visit(self, node: ast.stmt | ast.expr) -> None:
        run.step()
        if self.file:
            run.place = f"{self.file}:{node.lineno}"
            run.visits.setdefault(node, set()).add(run.guard)

    def _cell(self, name: str) -> Cell | None:
        scope: Scope | None = self
        while scope is not None and name not in scope.globals:
            if name in scope.cells:
                return scope.cells[name]
            scope = scope.parent
        return None

    def get(self, name: str) -> Value:
        cell = self._cell(name)
        if cell is None:
            return self.get_global(name)
        return assigned(cell.read(), UnboundLocalError if name in self.cells else NameError)

    def get_global(self, name: str) -> Value:
        assert self.parent is not None
        return self.parent.get_global(name)

    def set(self, name: str, value: Value) -> None:
        (self._cell(name) or refuse("an assignment to a global")).write(value)


class Module(Scope):
    """The globals of a function, and the variables that it has closed over."""

    def __init__(self, world: World, file: str, function: Any) -> None:
        self.world, self.file, self.function = world, file, function
        super().__init__(self, ())
        self.parent = None

    def get_global(self, name: str) -> Value:
        function = self.function
        if name in function.__code__.co_freevars:
            cell = function.__closure__[function.__code__.co_freevars.index(name)]
            return self.world.adopt(cell.cell_contents)
        for names in (function.__globals__, vars(builtins)):
            if name in names:
                return self.world.adopt(names[name])
        crash(NameError)


def assigned(value: Value, error: type) -> Value:
    """Raises where there is no value, and drops the options that the guard rules out."""
    if value is UNBOUND:
        crash(error)
    if type(value) is not Either:
        return value
    crash_if(terms.any_of(there for there, own in value.options if own is UNBOUND), error)
    options = [option for option in value.options if option[1] is not UNBOUND]
    return either([option for option in options if given(option[0]) is not FALSE] or options)


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes below that belong to the same scope."""
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.comprehension) and child is node.target):
            yield child
            if not isinstance(child, (ast.FunctionDef, ast.Lambda, ast.ClassDef)):
                yield from _own_nodes(child)


@functools.cache
def _outline(node: Definition) -> tuple[frozenset[str], frozenset[str], bool]:
    """Its local variables, the names that it declares global, and whether it is a generator."""
    declared: set[str] = set()
    stored, outer, yields = set(), set(), False
    for own in _own_nodes(node):
        if isinstance(own, ast.Name) and not isinstance(own.ctx, ast.Load):
            stored.add(own.id)
        elif isinstance(own, ast.arg):
            stored.add(own.arg)
        elif isinstance(own, ast.alias):
            stored.add(own.asname or own.name.partition(".")[0])
        elif isinstance(own, (ast.FunctionDef, ast.ClassDef, ast.ExceptHandler)) and own.name:
            stored.add(own.name)
        elif isinstance(own, (ast.Nonlocal, ast.Global)):
            outer.update(own.names)
            declared.update(own.names if isinstance(own, ast.Global) else ())
        yields |= isinstance(own, (ast.Yield, ast.YieldFrom))
    return frozenset(stored - outer), frozenset(declared), yields


def _signature(args: ast.arguments, defaults: dict[str, Value]) -> inspect.Signature:
    kinds = inspect.Parameter
    groups = (
        (args.posonlyargs, kinds.POSITIONAL_ONLY),
        (args.args, kinds.POSITIONAL_OR_KEYWORD),
        ([args.vararg] if args.vararg else [], kinds.VAR_POSITIONAL),
        (args.kwonlyargs, kinds.KEYWORD_ONLY),
    )
    return inspect.Signature(
        [
            kinds(arg.arg, kind, default=defaults.get(arg.arg, kinds.empty))
            for group, kind in groups
            for arg in group
        ]
    )


def default_names(args: ast.arguments) -> list[tuple[str, ast.expr]]:
    positional = [*args.posonlyargs, *args.args]
    pairs = [
        *zip(positional[len(positional) - len(args.defaults) :], args.defaults),
        *zip(args.kwonlyargs, args.kw_defaults),
    ]
    return [(arg.arg, default) for arg, default in pairs if default is not None]


def define(
    node: Definition, parent: Scope, defaults: dict[str, Value], body: Callable[[Scope], Value]
) -> Function:
    names, declared, is_generator = _outline(node)
    signature = _signature(node.args, defaults)
    plain = [arg.arg for arg in node.args.args]
    is_plain = len(plain) == len(signature.parameters)
    #: For each call that is under way, the count of its depth.
    depths: list[Loop] = []

    def enter(arguments: dict[str, Value], consumer: Body | None = None) -> Value:
        if parent.file:
            depth = depths[-1].copy() if depths else Loop("the recursion")
            depth.next_round()
            if run.depth >= MAX_DEPTH:
                refuse(f"a call more than {MAX_DEPTH} deep")
            depths.append(depth)
        scope = Scope(parent, names)
        scope.globals, scope.consumer = declared, consumer
        for name, value in arguments.items():
            scope.set(name, value)

        def run_body(end: Jump) -> Value:
            scope.end = end
            return body(scope)

        run.depth += 1
        try:
            return block(run_body)
        finally:
            run.depth -= 1
            del depths[-1:]

    def invoke(*args: Value, **named: Value) -> Value:
        if is_plain and len(args) == len(plain) and not named:
            arguments = dict(zip(plain, args))
        else:
            try:
                bound = signature.bind(*args, **named)
            except TypeError:
                refuse("a call with these arguments")
            bound.apply_defaults()
            arguments = bound.arguments
        if node.args.kwarg:
            refuse(f"`**{node.args.kwarg.arg}`")
        if not is_generator:
            return enter(arguments)

        def push(consumer: Body, _: Indifference) -> None:
            enter(arguments, outside(consumer))

        return Stream(push)

    return Function(invoke)


def outside(consumer: Body) -> Body:
    """The consumer of a generator's items, which that one's `try` does not cover."""
    handlers, place = run.handlers, run.place

    def consume(item: Value) -> None:
        inner = run.handlers, run.place
        run.handlers, run.place = handlers, place
        consumer(item)
        run.handlers, run.place = inner

    return consume
