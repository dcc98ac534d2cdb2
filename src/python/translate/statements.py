"""What a statement does."""

from __future__ import annotations

import ast
import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

from . import terms
from .arithmetic import natively
from .containers import delete_item, get_item, in_place, set_item
from .expressions import OPERATORS, assign, condition, evaluate, statement_expression
from .iteration import each_item
from .objects import Function, call
from .paths import (
    Jump,
    Loop,
    block,
    branch,
    catching,
    crash,
    crash_if,
    each,
    given,
    refuse,
    run,
    strictly,
    when,
)
from .scopes import UNBOUND, Scope, default_names, define
from .values import Opaque, Value


def execute(body: list[ast.stmt], scope: Scope) -> None:
    for node in body:
        scope.visit(node)
        if type(node) not in _FORMS:
            refuse(f"`{ast.unparse(node).split()[0].strip(':')}`")
        _FORMS[type(node)](node, scope)


def _assign(node: ast.Assign, scope: Scope) -> None:
    value = evaluate(node.value, scope)
    for target in node.targets:
        assign(target, value, scope)


def _annotated(node: ast.AnnAssign, scope: Scope) -> None:
    if node.value:
        assign(node.target, evaluate(node.value, scope), scope)


def _augmented(node: ast.AugAssign, scope: Scope) -> None:
    target = node.target

    def updated(old: Value) -> Value:
        return in_place(OPERATORS[type(node.op)], old, evaluate(node.value, scope))

    if isinstance(target, ast.Name):
        return scope.set(target.id, updated(scope.get(target.id)))
    holder = evaluate(target.value, scope)
    if isinstance(target, ast.Attribute):
        value = updated(scope.world.attribute(holder, target.attr))
        return scope.world.set_attribute(holder, target.attr, value)
    key = evaluate(target.slice, scope)
    set_item(holder, key, updated(get_item(holder, key)))


def _delete(targets: list[ast.expr], scope: Scope) -> None:
    for target in targets:
        if isinstance(target, ast.Subscript):
            delete_item(evaluate(target.value, scope), evaluate(target.slice, scope))
        elif isinstance(target, ast.Name):
            scope.get(target.id)
            scope.set(target.id, UNBOUND)
        else:
            refuse("this `del`")


def _round(body: list[ast.stmt], scope: Scope, end: Jump) -> None:
    def run_body(next_round: Jump) -> None:
        outer, scope.loop = scope.loop, (end, next_round)
        try:
            execute(body, scope)
        finally:
            scope.loop = outer

    block(run_body)


def _for(node: ast.For, scope: Scope, end: Jump) -> None:
    def visit(item: Value) -> None:
        assign(node.target, item, scope)
        _round(node.body, scope, end)

    each_item(evaluate(node.iter, scope), visit)
    execute(node.orelse, scope)


def _while(node: ast.While, scope: Scope, end: Jump) -> None:
    def rounds(done: Jump) -> None:
        loop = Loop("the loop")
        while True:
            goes_on = given(condition(node.test, scope))
            done.take_if(terms.not_(goes_on))
            loop.next_round(goes_on is terms.TRUE and not isinstance(node.test, ast.Constant))
            _round(node.body, scope, end)

    block(rounds)
    execute(node.orelse, scope)


def _leave(node: ast.Break | ast.Continue, scope: Scope) -> None:
    assert scope.loop is not None
    scope.loop[isinstance(node, ast.Continue)].take()


def _return(node: ast.Return, scope: Scope) -> None:
    assert scope.end is not None
    scope.end.take(evaluate(node.value, scope) if node.value else None)


def _exception_class(value: Value) -> type:
    kind = (
        value.native if type(value) is Function else value.kind if type(value) is Opaque else None
    )
    if not (isinstance(kind, type) and issubclass(kind, BaseException)):
        refuse("what is no exception in `raise` or `except`")
    return kind


def _raise(node: ast.Raise, scope: Scope) -> None:
    raised = evaluate(node.exc or refuse("a bare `raise`"), scope)
    if node.cause:
        evaluate(node.cause, scope)
    made = each(raised, lambda own: call(own) if type(own) is Function else own)
    each(made, lambda own: crash(_exception_class(own)))


def _assert(node: ast.Assert, scope: Scope) -> None:
    if __debug__:
        fails = terms.not_(condition(node.test, scope))
        if run.handlers and node.msg:
            # It may raise something else, or have an effect that outlasts the `try`.
            when(fails, partial(evaluate, node.msg), scope)
        crash_if(fails, AssertionError)


def _try(node: ast.Try, scope: Scope) -> None:
    if node.finalbody:
        refuse("`finally`")

    def kinds(clause: ast.ExceptHandler) -> tuple[type, ...]:
        if clause.type is None:
            return (BaseException,)
        named = evaluate(clause.type, scope)
        classes = tuple(map(_exception_class, named if type(named) is tuple else (named,)))
        # A generator turns the first into the second.
        if StopIteration in classes or RuntimeError in classes:
            refuse("`except` of `StopIteration` or `RuntimeError`")
        return classes

    def handle(clause: ast.ExceptHandler) -> None:
        if clause.name:
            scope.set(clause.name, Opaque(object))
        execute(clause.body, scope)
        if clause.name:
            scope.set(clause.name, UNBOUND)

    clauses = [(kinds(clause), partial(handle, clause)) for clause in node.handlers]
    catching(partial(execute, node.body, scope), clauses, lambda _: execute(node.orelse, scope))


def _define(node: ast.FunctionDef, scope: Scope) -> None:
    hints = [own.annotation for own in ast.walk(node.args) if isinstance(own, ast.arg)]
    for own in (own for hint in (*hints, node.returns) if hint for own in ast.walk(hint)):
        if isinstance(own, ast.Name):
            strictly("an annotation with an unknown name", partial(scope.get, own.id))
    decorators = [evaluate(own, scope) for own in node.decorator_list]
    defaults = {name: evaluate(own, scope) for name, own in default_names(node.args)}
    function: Value = define(node, scope, defaults, partial(execute, node.body))
    for decorator in reversed(decorators):
        function = call(decorator, function)
    scope.set(node.name, function)


def _import(node: ast.Import, scope: Scope) -> None:
    for alias in node.names:
        module, top = natively(importlib.import_module, alias.name), alias.name.partition(".")[0]
        scope.set(alias.asname or top, module if alias.asname else importlib.import_module(top))


def _import_from(node: ast.ImportFrom, scope: Scope) -> None:
    module = natively(importlib.import_module, refuse("this import") if node.level else node.module)
    for alias in node.names:
        scope.set(alias.asname or alias.name, scope.world.attribute(module, alias.name))


def _nothing(node: ast.stmt, scope: Scope) -> None:
    pass


_FORMS: dict[type, Callable[[Any, Scope], Value]] = {
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Delete: lambda node, scope: _delete(node.targets, scope),
    ast.Expr: lambda node, scope: statement_expression(node.value, scope),
    ast.If: lambda node, scope: branch(
        condition(node.test, scope),
        partial(execute, node.body, scope),
        partial(execute, node.orelse, scope),
    ),
    ast.For: lambda node, scope: block(partial(_for, node, scope)),
    ast.While: lambda node, scope: block(partial(_while, node, scope)),
    ast.Break: _leave,
    ast.Continue: _leave,
    ast.Return: _return,
    ast.Raise: _raise,
    ast.Assert: _assert,
    ast.Try: _try,
    ast.FunctionDef: _define,
    ast.Import: _import,
    ast.ImportFrom: _import_from,
    ast.Pass: _nothing,
    ast.Global: _nothing,
    ast.Nonlocal: _nothing,
}
