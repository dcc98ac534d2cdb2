"""Runs the command that was installed with this module."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import metadata
from typing import Any, Union

from ._naming import name_of
from ._report import Report

Path = Union[str, "os.PathLike[str]"]
#: A function, or any candidate as it is written on the command line.
Candidate = Union[Callable[..., Any], Path]
#: By input: a value, MiniZinc such as "1..n", or a `range`.
Ranges = Mapping[str, Union[int, str, range]]

_FAILED, _UNDECIDED = 1, 3


class Error(Exception):
    """There is no verdict: the problem, the function or an option is at fault."""


def audit(
    problem: Path,
    function: Candidate,
    *,
    range: Ranges | None = None,
    assume: str | Sequence[str] = (),
    claim: str | None = None,
    exhaustive: bool = False,
    random: int | None = None,
    seed: int | None = None,
    reference: Candidate | None = None,
    time: float | None = None,
    timeout: float | None = None,
    jobs: int | None = None,
    save: Path | None = None,
    certificate: Path | None = None,
) -> Report:
    """Runs the function on instances of a built-in problem, a problem folder or a `.mzn` file.

    Times are in seconds. Counterexamples are kept, and tried first, only if `save` names a folder.
    """
    flags = {
        "range": _ranges(range),
        "assume": assume,
        "claim": claim,
        "exhaustive": exhaustive,
        "random": random,
        "seed": seed,
        "reference": None if reference is None else _candidate(reference),
        "time": time,
        "timeout": timeout,
        "jobs": jobs,
        "save": save,
        "no-save": save is None,
        "certificate": certificate,
    }
    return _run("audit", problem, _candidate(function), flags)


def prove(
    problem: Path,
    function: Candidate,
    *,
    range: Ranges | None = None,
    assume: str | Sequence[str] = (),
    claim: str | None = None,
    time: float | None = None,
    jobs: int | None = None,
    certificate: Path | None = None,
) -> Report:
    """Proves the function right on every instance in range, or finds one on which it is not."""
    flags = {
        "range": _ranges(range),
        "assume": assume,
        "claim": claim,
        "time": time,
        "jobs": jobs,
        "certificate": certificate,
    }
    return _run("prove", problem, _candidate(function), flags)


def _ranges(ranges: Ranges | None) -> list[str]:
    def text(values: int | str | range) -> int | str:
        if not isinstance(values, range):
            return values
        if values.step == 1:
            return f"{values.start}..{values.stop - 1}"
        return "{" + ", ".join(map(str, values)) + "}"

    return [f"{name}={text(values)}" for name, values in (ranges or {}).items()]


def _candidate(candidate: Candidate) -> str:
    if not callable(candidate):
        return os.fspath(candidate)
    try:
        # The caller of `audit` or `prove` may have a name for it.
        return name_of(candidate, sys._getframe(2).f_globals)
    except LookupError as error:
        raise Error(*error.args) from None


def _binary() -> str:
    try:
        files = metadata.files("gainsay") or []
    except metadata.PackageNotFoundError:
        files = []
    own = (str(file.locate()) for file in files if file.parts[-2:] == ("bin", "gainsay"))
    binary = next(filter(os.path.isfile, own), None) or shutil.which("gainsay")
    if binary is None:
        raise Error("the gainsay command is neither installed with this module nor on PATH")
    return binary


def _run(command: str, problem: Path, candidate: str, flags: Mapping[str, object]) -> Report:
    if "_gainsay.worker" in sys.modules:
        raise Error(f"importing this file calls gainsay.{command}, which would import it again")
    words = [_binary(), command, os.fspath(problem), candidate, "--json"]
    for name, value in flags.items():
        if isinstance(value, bool):
            words += [f"--{name}"] * value
        elif value is not None:
            values = value if isinstance(value, (list, tuple)) else [value]
            words += [f"--{name}={one}" for one in values]
    # The function must find the same interpreter and the same modules as here.
    own = {"GAINSAY_PYTHON": sys.executable, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    done = subprocess.run(
        words,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **own},
        check=False,
    )
    messages = done.stderr.strip()
    if done.returncode not in (0, _FAILED, _UNDECIDED):
        raise Error(messages.removeprefix("error: ") or f"gainsay ended with {done.returncode}")
    rows = [json.loads(line) for line in done.stdout.split("\n") if line]
    # A family has a row for each member, and a reference that is at fault has one too.
    wanted = {_FAILED: "failed", _UNDECIDED: "undecided"}.get(done.returncode)
    for row in rows:
        if wanted in (None, row["verdict"]):
            return Report(row)
    heading = {"problem": os.fspath(problem), "candidate": candidate}
    return Report({**heading, "verdict": "undecided", "reason": messages})
