"""Checks a program's syntax, then prints the real interpreter and the program's own modules.

Nothing is imported or run. A file too many does no harm, so every reading of a name counts.
The exit code is 1 for a syntax error, and ONLY_DEFINES for a program that cannot print.
"""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Iterator
from importlib.machinery import all_suffixes
from itertools import chain
from pathlib import Path

ONLY_DEFINES = 3


def modules_in(folder: Path, name: str) -> Iterator[Path]:
    """Each file that importing the dotted name may load; a package needs no `__init__`."""
    for part in name.split("."):
        for suffix in all_suffixes():
            yield folder / f"__init__{suffix}"
            if part == "*":
                yield from sorted(folder.glob(f"*{suffix}"))
            yield folder / f"{part}{suffix}"
            yield folder / part / f"__init__{suffix}"
        folder = folder / part


def imported_by(file: Path, root: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return  # It is compiled code, or cannot get as far as an import.
    for node in ast.walk(tree):
        folders, names = [root], []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            names = [prefix + alias.name for alias in node.names]
            if node.level:
                folders = list(file.parents)[node.level - 1 : node.level]
        yield from chain(*(modules_in(folder, name) for folder in folders for name in names))


def may_print(node: ast.AST) -> bool:
    """Whether running a statement may call anything. Defining a plain function does not."""
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        return bool(node.decorator_list) or may_print(node.args)
    if isinstance(node, ast.ClassDef) and (node.decorator_list or node.keywords):
        return True
    return isinstance(node, ast.Call) or any(map(may_print, ast.iter_child_nodes(node)))


def only_defines(script: Path) -> bool:
    statements = ast.parse(script.read_bytes()).body
    defines = any(isinstance(node, (ast.FunctionDef, ast.ClassDef)) for node in statements)
    try:
        return defines and not any(map(may_print, statements))
    except RecursionError:
        return False


def main() -> None:
    sys.tracebacklimit = 0
    script = Path(sys.argv[1]).resolve()
    compile(script.read_bytes(), sys.argv[1], "exec", dont_inherit=True)
    print(sys.executable, flush=True)
    seen = {script}
    waiting = [script]
    while waiting:
        for file in imported_by(waiting.pop(), script.parent):
            if file not in seen and os.access(file, os.R_OK) and file.is_file():
                seen.add(file)
                waiting.append(file)
                sys.stdout.buffer.write(os.fsencode(file) + b"\n")
    if len(seen) == 1 and only_defines(script):
        sys.exit(ONLY_DEFINES)


if __name__ == "__main__":
    main()
