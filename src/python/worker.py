"""A long-lived process that imports the user's file once, and forks for each run.

So every run starts from the state that the import left, at the cost of a fork, and whatever a run
does ends with it. A request is a line of JSON, and then as many bytes as that announces. Each gets
one line back. What a run finds goes into the file of records.
"""

from __future__ import annotations

import fcntl
import gc
import importlib
import io
import json
import os
import resource
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO

from .calls import Run, flush_prints, record, write
from .choosing import Chooser
from .loading import Target, Unfit, load
from .showing import explained
from .state import Watch

#: Our own frames must not count against the function's recursion.
OWN_FRAMES = 20
TRANSLATOR = f"{__package__}.translate"


class Worker:
    def __init__(self, socket: int, records: int, setting: dict[str, Any]) -> None:
        self.socket, self.records, self.setting = socket, records, setting
        self.chooser = Chooser()
        self.chooser.install()
        self.loaded: tuple[Target, Watch] | None = None

    def load(self) -> tuple[Target, Watch]:
        if self.loaded is None:
            target = load(self.setting["file"], self.setting["name"], self.setting["inputs"])
            self.loaded = target, Watch(target)
        return self.loaded

    def describe(self) -> dict[str, object]:
        """How the function is called, or why it cannot be."""
        try:
            target, _ = self.load()
        except Unfit as error:
            return {"unfit": str(error)}
        except BaseException as error:  # noqa: BLE001
            return {"raised": explained(error)}
        signature = {
            "parameters": target.parameters,
            "positional_only": target.positional_only,
            "is_method": target.owner is not None,
            "has_threads": threading.active_count() > 1,
        }
        return {"ready": signature}

    def preload(self, modules: list[str]) -> None:
        """Imports what a run imported, so that later runs need not."""
        if self.loaded is None:
            return
        for module in modules:
            # If it fails, a run that needs it will show why.
            with suppress(BaseException):
                importlib.import_module(module)
        self.loaded = self.loaded[0], Watch(self.loaded[0])

    def run(self, terms: Any, cases: bytes) -> None:
        target, watch = self.load()
        before, lines = set(sys.modules), cases.decode().split("\n")[:-1]
        if len(lines) <= 2 and isinstance(sys.stdout, io.TextIOWrapper):
            # The prints of a case that runs alone are shown, even if it hangs.
            sys.stdout.reconfigure(line_buffering=True)
        Run(target, self.setting["set_depths"], self.chooser, self.records, terms).go(lines, watch)
        if len(sys.modules) != len(before):
            imported = [name for name in sys.modules if name not in before]
            write(self.records, record("imported", imported))

    def ask(self, question: object) -> None:
        target, translate = self.load()[0], importlib.import_module(TRANSLATOR).translate
        answer = translate(target, question, self.chooser.was_loose_at_import)
        write(self.records, record("answer", answer))

    def in_child(self, work: Callable[..., None], *arguments: object) -> int:
        """Gives the status that `wait` reports."""
        flush_prints()
        if child := os.fork():
            return os.waitpid(child, 0)[1]
        try:
            # If Gainsay is killed, the socket closes and SIGIO ends a call that is stuck.
            fcntl.fcntl(self.socket, fcntl.F_SETOWN, os.getpid())
            fcntl.fcntl(self.socket, fcntl.F_SETFL, os.O_ASYNC)
            work(*arguments)
            write(self.records, '"finished"\n')
        except BaseException as error:  # noqa: BLE001
            write(self.records, record("broken", explained(error, hides_own=False)))
        finally:
            flush_prints()
            os._exit(0)


def serve(requests: BinaryIO, records: int) -> None:
    socket = requests.fileno()
    sys.setrecursionlimit(sys.getrecursionlimit() + OWN_FRAMES)
    # The old ones remember what their descriptors were before `boot.py` moved them.
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", encoding="utf-8", errors="backslashreplace", closefd=False)  # noqa: SIM115
    worker = Worker(socket, records, json.loads(requests.readline()))
    for line in requests:
        request = json.loads(line)
        body = requests.read(request["bytes"])
        reply: dict[str, object] = {}
        if "run" in request:
            reply["status"] = worker.in_child(worker.run, request["run"], body)
        elif "ask" in request:
            if TRANSLATOR not in sys.modules:
                worker.preload([TRANSLATOR])
            reply["status"] = worker.in_child(worker.ask, request["ask"])
        else:
            if "import" in request:
                worker.preload(request["import"])
            else:
                reply["loaded"] = worker.describe()
            flush_prints()
            # A child's collector would otherwise touch, and so copy, every page.
            gc.freeze()
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        reply["cpu"] = sum(usage.ru_utime + usage.ru_stime for usage in usages)
        write(socket, json.dumps(reply, ensure_ascii=False) + "\n")
