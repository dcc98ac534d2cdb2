"""Run by `python -c`: takes the protocol off the standard streams, and starts the worker.

The standard input is a socket for requests, and the standard output a file for records. Both move
to other descriptors, so that nothing a function reads or prints can disturb them. The first line
on the socket holds this package's sources. A module is compiled only when it is imported.
"""

from __future__ import annotations

import sys

# The current folder must not shadow the modules that the worker itself needs.
sys.path[:] = [folder for folder in sys.path if folder]

import importlib
import json
import os
from importlib.machinery import ModuleSpec
from types import ModuleType

PACKAGE = "_gainsay"


class Embedded:
    """Finds and loads the package's modules; see `sys.meta_path`."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        top, *parts = name.split(".")
        for file in ("/".join([*parts, "__init__.py"]), "/".join(parts) + ".py"):
            if top == PACKAGE and file in self.sources:
                is_package = file.endswith("__init__.py")
                return ModuleSpec(name, self, loader_state=file, is_package=is_package)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        file = getattr(module.__spec__, "loader_state", "")
        exec(compile(self.sources[file], f"<gainsay>/{file}", "exec"), vars(module))  # noqa: S102

    def get_source(self, name: str) -> str | None:
        spec = self.find_spec(name, None)
        return None if spec is None else self.sources[spec.loader_state]


def main() -> None:
    if sys.hexversion < 0x030900F0:
        sys.exit("a function needs Python 3.9 or later")
    socket, records = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with open(socket, "rb") as requests:
        sys.meta_path.insert(0, Embedded(json.loads(requests.readline())))
        importlib.import_module(f"{PACKAGE}.worker").serve(requests, records)


if __name__ == "__main__":
    main()
