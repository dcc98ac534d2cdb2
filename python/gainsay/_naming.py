"""From a function to the `FILE.py:NAME` under which another process finds that very function."""

from __future__ import annotations

import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any


def name_of(function: Callable[..., Any], caller: Mapping[str, Any]) -> str:
    """Looks in the function's own module, and then among the caller's globals."""
    owner = function.__self__ if inspect.ismethod(function) else function
    home = sys.modules.get(getattr(owner, "__module__", None) or "")
    for names in (vars(home) if home else {}, caller):
        file = names.get("__file__") or ""
        if file.endswith(".py") and os.path.isfile(file):
            for name in _names(function, names):
                return f"{_shorter(file)}:{name}"
    raise LookupError(
        f"{getattr(function, '__qualname__', function)} has no name at the top level of a .py file, "
        "which is how another process must find it. A lambda, a function inside a function, an "
        "object with state and a notebook's function have none: write `def` in a file, unindented."
    )


def _names(function: Callable[..., Any], names: Mapping[str, Any]) -> Iterator[str]:
    """Its own name comes first, if that is one of them."""
    own = getattr(function, "__name__", "")
    items = sorted(names.items(), key=lambda item: item[0] != own)
    yield from (name for name, value in items if value is function)
    if inspect.ismethod(function):
        holder = function.__self__
        if getattr(holder, own, None) == function:
            yield from (f"{name}.{own}" for name, value in items if value is holder)
            classes = (name for name, value in items if value is type(holder))
            yield from (f"{name}.{own}" for name in classes if _is_as_new(holder))
        return
    qualified = getattr(function, "__qualname__", "")
    top, *path = qualified.split(".")
    if path and top in names:
        holder = functools.reduce(lambda at, name: getattr(at, name, None), path[:-1], names[top])
        if isinstance(holder, type) and getattr(holder, own, None) is function:
            is_plain = inspect.getattr_static(holder, own) is function
            heirs: list[type] = holder.__subclasses__()
            if is_plain and any(getattr(heir, own) is function for heir in heirs):
                raise LookupError(
                    f"{qualified} is inherited, so it does not tell which class is meant; "
                    f"pass the method of an object, as in {top}().{own}"
                )
            yield qualified


def _is_as_new(instance: object) -> bool:
    """Whether an object that its class makes without arguments can stand in for it."""
    try:
        return bool(type(instance)().__reduce_ex__(2)[2:3] == instance.__reduce_ex__(2)[2:3])
    except (TypeError, ValueError):
        return False


def _shorter(file: str) -> str:
    relative = os.path.relpath(file)
    return os.path.abspath(file) if relative.startswith(("..", "-")) else relative
