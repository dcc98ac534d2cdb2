"""One run: calls the function on a list of cases, and writes what `records.rs` reads.

The records of a call are written as soon as it returns. So their growth shows that the function is
not stuck, and their end shows the case on which it hung or died.
"""

from __future__ import annotations

import json
import math
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypedDict

from .choosing import Chooser, numpy_state
from .claims import Layout, Malformed, claim_of, plain, words_of
from .loading import Target
from .showing import explained, shown, summary
from .state import Watch

MAX_SHOWN_DRAWS = 200
_PLAIN = {int, bool, list, tuple, type(None)}
_decode = json.JSONDecoder().raw_decode


class Terms(TypedDict):
    #: The picks of each case's first call. Any further ones are the least.
    picks: list[int]
    #: Every way to choose is tried if there are at most so many, and else so many samples.
    most_ways: int
    samples: int
    #: The CPU seconds after which no more ways are tried on a case.
    patience: float
    #: The run ends early after so many seconds or, if asked, once a call has left a trace.
    slice: float
    ends_at_trace: bool


def record(tag: str, value: object) -> str:
    return json.dumps({tag: value}, ensure_ascii=False) + "\n"


def write(file: int, text: str) -> None:
    # Half of a surrogate pair is not valid in JSON.
    data = text.encode(errors="replace")
    while data:
        data = data[os.write(file, data) :]


class Run:
    def __init__(
        self, target: Target, set_depths: dict[str, int], chooser: Chooser, file: int, terms: Terms
    ) -> None:
        self.call, self.chooser, self.file, self.terms = target.call, chooser, file, terms
        self.sets = [
            (place, set_depths[name])
            for place, name in enumerate(target.parameters)
            if name in set_depths
        ]
        #: `None` where the model has no answers.
        self.layout: Layout | None = None
        #: A case that runs alone is the one to be shown, so all about it is recorded.
        self.is_detailed = False
        self.has_explained = False
        self.is_fault = False
        self.draws = 0
        #: What the calls on the current case have said.
        self.said: set[str] = set()

    def go(self, lines: list[str], watch: Watch) -> None:
        """A line is a case's arguments as a list, or the layout of the cases that follow."""
        chooser, terms, file = self.chooser, self.terms, self.file
        self.is_detailed = sum(line[0] == "[" for line in lines[:4]) == 1
        chooser.listener = self._note_draw if self.is_detailed else None
        start, generator = time.perf_counter(), numpy_state()
        end = start + terms["slice"]
        is_untouched, picks = True, terms["picks"]
        for line in lines:
            if line[0] != "[":
                self.layout = _decode(line)[0]
                continue
            chooser.begin(picks, line)
            text = self._attempt(line)
            if chooser.picks:
                text, is_all = "", self._other_attempts(line, text, watch, is_untouched)
            else:
                is_all = not chooser.is_loose
            text += '"all"\n' if is_all else '"sample"\n'
            if is_untouched and not watch.is_untouched():
                is_untouched, text = False, text + '"touched"\n'
                # It may have filled a table for later calls, which a new run would fill again.
                end += 2 * (time.perf_counter() - start)
            write(file, text)
            ends_here = watch.is_spoiled or (terms["ends_at_trace"] and not is_untouched)
            if ends_here or time.perf_counter() > end:
                break
        if watch.has_generator or numpy_state() != generator:
            write(file, '"loose"\n')

    def _other_attempts(self, line: str, first: str, watch: Watch, is_fresh: bool) -> bool:
        """Writes the first call on a case that draws, and tries other picks. Whether those were all.

        One outcome can hide another, through a memo, so only calls from the import's state count
        toward that. Calls in the state that earlier cases left come on top.
        """
        self.said.clear()
        self._keep(first)
        if is_fresh:
            return self._try_picks(line, watch)
        is_all = self._try_picks(line, None)
        if self.terms["most_ways"] == 1:
            return is_all
        if self.is_fault or not watch.restore():
            return False
        self.chooser.begin(self.terms["picks"], line)
        self._keep(self._attempt(line))
        return self._try_picks(line, watch)

    def _try_picks(self, line: str, watch: Watch | None) -> bool:
        """Goes on from the latest call. With a `watch`, each call starts from the import's state."""
        chooser, terms = self.chooser, self.terms
        tracing: list[int] | None = None

        def is_ready() -> bool:
            nonlocal tracing
            if watch is None or watch.is_untouched():
                return True
            tracing = chooser.picks
            return watch.restore()

        end, ways, is_all = time.process_time() + terms["patience"], 1, False
        while not self.is_fault and not chooser.is_loose and chooser.generator is None:
            script = chooser.next_script()
            is_all = script is None and not terms["picks"]
            # In an even tree, one path tells how many there are.
            expected = max(ways + 1, math.prod(chooser.options))
            if script is None or expected > terms["most_ways"] or time.process_time() > end:
                break
            if not is_ready():
                break
            chooser.begin(script, line)
            self._keep(self._attempt(line))
            ways += 1
        for number in range(0 if is_all else terms["samples"]):
            if self.is_fault or (number and time.process_time() > end + terms["patience"]):
                break
            if not is_ready() and watch and watch.is_spoiled:
                return False
            chooser.begin((), f"{number} {line}", is_sampled=True)
            self._keep(self._attempt(line))
        # If any outcome leaves a trace, the next case is to meet one.
        if tracing is not None and not self.is_fault and watch and watch.is_untouched():
            chooser.begin(tracing, line)
            self._keep(self._attempt(line))
        return is_all

    def _keep(self, text: str) -> None:
        said = text.rsplit("\n", 2)[-2]
        if said in self.said:
            write(self.file, '"repeated"\n')
        else:
            self.said.add(said)
            write(self.file, f'{{"picks":{self.chooser.picks}}}\n{text}')

    def _attempt(self, line: str) -> str:
        """Calls the function on fresh arguments. The last record is what it said."""
        values = _decode(line)[0]
        for place, depth in self.sets:
            values[place] = _with_sets(values[place], depth)
        self.is_fault, self.draws, self.chooser.is_in_call = True, 0, True
        try:
            value = self.call(values)
            if type(value) not in _PLAIN and isinstance(value, Iterator):
                value = list(value)
        except BaseException as error:  # noqa: BLE001
            return self._crash(error)
        finally:
            self.chooser.is_in_call = False
        text = record("returned", shown(value)) if self.is_detailed else ""
        try:
            text += self._said(value)
        except Exception as error:  # noqa: BLE001
            why = str(error) if isinstance(error, Malformed) else summary(error)
            return text + record("malformed", f"it returned {shown(value):.200}: {why}")
        self.is_fault = False
        return text

    def _said(self, value: object) -> str:
        if self.layout is None:
            value = plain(value)
            if value is None or isinstance(value, bool):
                return '{"truth":null}\n' if value is None else f'{{"truth":{_JSON[value]}}}\n'
            return record("words", words_of(value))
        claim = claim_of(value, self.layout)
        if claim is None:
            return '{"claim":null}\n'
        objective = "null" if claim.objective is None else claim.objective
        cells = [list(item) for item in claim.cells.items()] if claim.cells else "[]"
        return f'{{"claim":[{objective},{cells}]}}\n'

    def _crash(self, error: BaseException) -> str:
        text = ""
        if self.is_detailed or not self.has_explained:
            text, self.has_explained = record("traceback", explained(error)), True
        if isinstance(error, AssertionError):
            detail = summary(error).partition(":")[2]
            return text + record("crash", "an assertion failed" + (detail and f":{detail}"))
        return text + record("crash", f"it raised {summary(error)}")

    def _note_draw(self, name: str, line: int, result: object) -> None:
        self.draws += 1
        if self.draws <= MAX_SHOWN_DRAWS:
            label = f"draw {self.draws} ({name}, line {line})"
            # Where it is JSON, as a number or a list of them is, a report takes it as such.
            text = json.dumps(result[:200]) if isinstance(result, str) else shown(result)
            picks = self.chooser.picks[:MAX_SHOWN_DRAWS]
            write(self.file, record("drew", [label, text, picks]))


_JSON = {False: "false", True: "true"}


def _with_sets(value: Sequence[Any], depth: int) -> object:
    return [_with_sets(item, depth - 1) for item in value] if depth else set(value)


def flush_prints() -> None:
    for stream in (sys.stdout, sys.stderr):
        # The function may have closed or replaced it.
        with suppress(Exception):
            stream.flush()
