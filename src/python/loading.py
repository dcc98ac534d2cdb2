"""From `FILE.py` and `NAME` to something to call, and the inputs that it takes.

The file is imported as a module, so what it guards with `if __name__ == "__main__"` does not run.
"""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_named_files: set[str] = set()


class Unfit(Exception):
    """The name gives nothing that can be called on the model's inputs. The text says why."""


class Target(NamedTuple):
    module: ModuleType
    #: For a plain method, the function in its class, which takes `self` first.
    function: Callable[..., Any]
    #: For a plain method, its class. Each call gets a new `owner()`.
    owner: type | None
    #: The inputs that it takes. So many of them go by position, and the rest by name.
    parameters: list[str]
    positional: int
    #: So many of those cannot go by name.
    positional_only: int

    def call(self, values: list[Any]) -> Any:
        """`values` are those of the parameters."""
        named = {}
        if self.positional < len(values):
            named = dict(zip(self.parameters[self.positional :], values[self.positional :]))
            values = values[: self.positional]
        if self.owner is None:
            return self.function(*values, **named)
        return self.function(self.owner(), *values, **named)


def is_users(file: str) -> bool:
    """Whether a source file is the user's own, and not a library's."""
    is_installed = "site-packages" in file or "dist-packages" in file
    return file in _named_files or not (is_installed or file.startswith(("<", _STANDARD_LIBRARY)))


def load(file: str, name: str, inputs: Sequence[str]) -> Target:
    module = _import(Path(file))
    holder: object = module
    *path, last = name.split(".")
    for part in path:
        holder = _attribute(holder, part)
    function, owner = _attribute(holder, last), None
    if isinstance(function, type):
        methods = ", ".join(f"{name}.{method}" for method in _functions(function)) or "none"
        raise Unfit(f"`{name}` is a class; name one of its methods: {methods}")
    if not callable(function):
        raise Unfit(f"`{name}` is not a function, but of type {type(function).__name__}")
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise Unfit(f"`{name}` is async; name a plain function that runs it")
    if isinstance(holder, type) and _takes_self(holder, last):
        owner = holder
        if needed := [one.name for one in _parameters(owner) if _is_required(one)]:
            raise Unfit(
                f"each call gets a new {owner.__name__}(), but that needs {', '.join(needed)}; "
                "name a function that makes the object and calls the method"
            )
    declared = _parameters(function)
    if owner and declared and declared[0].kind != declared[0].VAR_POSITIONAL:
        del declared[0]
    return Target(module, function, owner, *_match(name, declared, inputs))


def _import(file: Path) -> ModuleType:
    """As part of its package if it has one, and with its neighbors importable."""
    _named_files.add(str(file))
    root, parts = file.parent, [file.stem]
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    sys.argv = [str(file)]
    sys.path.insert(0, str(root))
    sys.path.extend([str(file.parent), os.getcwd()])
    if len(parts) > 1 and parts[0] not in sys.modules and file.stem.isidentifier():
        return importlib.import_module(".".join(parts).removesuffix(".__init__"))
    name = f"{file.stem}_" if file.stem in sys.modules else file.stem
    loader = importlib.machinery.SourceFileLoader(name, str(file))
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def _functions(holder: object) -> list[str]:
    """The public functions and methods that a module or a class defines."""
    home = holder.__name__ if isinstance(holder, ModuleType) else getattr(holder, "__module__", "")
    names = []
    for name in getattr(holder, "__dict__", ()):
        value = getattr(holder, name, None)
        if name.startswith("_") or getattr(value, "__module__", None) != home:
            continue
        if isinstance(value, type) and isinstance(holder, ModuleType):
            names += [f"{name}.{method}" for method in _functions(value)]
        elif callable(value):
            names.append(name)
    return names


def _attribute(holder: object, name: str) -> Any:
    if hasattr(holder, name):
        return getattr(holder, name)
    where = "the file" if isinstance(holder, ModuleType) else getattr(holder, "__name__", "it")
    raise Unfit(f"{where} has no `{name}`; it has {', '.join(_functions(holder)) or 'no function'}")


def _takes_self(owner: type, name: str) -> bool:
    method = inspect.getattr_static(owner, name, None)
    is_bound = isinstance(method, (staticmethod, classmethod))
    return isinstance(method, FunctionType) or (hasattr(method, "__get__") and not is_bound)


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        if isinstance(function, type):
            return []
        raise Unfit("Python cannot tell its parameters; name a function that calls it") from None


def _is_required(one: inspect.Parameter) -> bool:
    return one.default is one.empty and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)


def _match(
    name: str, declared: list[inspect.Parameter], inputs: Sequence[str]
) -> tuple[list[str], int, int]:
    taken: list[str] = []
    positional = positional_only = 0
    for place, one in enumerate(declared):
        if one.kind == one.VAR_KEYWORD:
            taken += [other for other in inputs if other not in taken]
        elif one.name in inputs and one.kind != one.VAR_POSITIONAL:
            taken.append(one.name)
            positional += place == positional and one.kind != one.KEYWORD_ONLY
            positional_only += one.kind == one.POSITIONAL_ONLY
        elif _is_required(one):
            raise Unfit(
                f"`{name}` has the parameter `{one.name}`, which is no input of the model; "
                f"the inputs are {', '.join(inputs) or 'none'}"
            )
    if positional_only > positional:
        raise Unfit(f"`{name}` takes an input by position after a parameter that is no input")
    return taken, positional, positional_only
