"""From a function that Python has compiled back to its definition."""

from __future__ import annotations

import ast
import functools
import inspect
import os
import sys
import tokenize
from types import FunctionType

from .scopes import Definition


def is_ours(function: FunctionType) -> bool:
    package = __name__.partition(".")[0]
    return str(function.__globals__.get("__name__")).partition(".")[0] == package


def file_of(function: FunctionType) -> str:
    """As messages name it."""
    return "" if is_ours(function) else os.path.basename(function.__code__.co_filename)


@functools.cache
def _definitions(file: str, module: str | None) -> list[Definition]:
    if module is None:
        with tokenize.open(file) as source:
            text = source.read()
    else:
        text = sys.modules[module].__loader__.get_source(module)  # type: ignore[union-attr]
    nodes = list(ast.walk(ast.parse(text)))
    # Inner classes come later in the walk, and name their own private attributes.
    for owner in reversed([own for own in nodes if isinstance(own, ast.ClassDef)]):
        for own in (own for part in owner.body for own in ast.walk(part)):
            if isinstance(own, ast.Attribute) and own.attr[:2] == "__" != own.attr[-2:]:
                own.attr = f"_{owner.name.lstrip('_')}{own.attr}"
    return [own for own in nodes if isinstance(own, (ast.FunctionDef, ast.Lambda))]


def definition(function: FunctionType) -> Definition | None:
    """`None` if there is no source, or if two lambdas share its line."""
    code = function.__code__
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        return None
    try:
        known = _definitions(code.co_filename, function.__module__ if is_ours(function) else None)
    except (OSError, SyntaxError):
        return None

    def is_it(node: Definition) -> bool:
        first = [*getattr(node, "decorator_list", ()), node][0]
        return (getattr(node, "name", "<lambda>"), first.lineno) == (
            code.co_name,
            code.co_firstlineno,
        )

    found = list(filter(is_it, known))
    return found[0] if len(found) == 1 else None
