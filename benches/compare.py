#!/usr/bin/env python3
"""Runs Gainsay beside its peers and prints the ratios; docs/performance.md gives the method."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import cv2
import igraph  # type: ignore[import-untyped]
import numpy

ROOT = Path(__file__).resolve().parent.parent
SWEEPS = {
    "margins": ["--range", "n=4"],
    "snake": ["--range", "n=8"],
    "moreblack": ["--range", "h=4", "--range", "w=4"],
}
SHELL_LOOP = """for i in $(seq "$1"); do
  ./generator "$i" > in; ./margins < in > a; ./brute < in > b; diff -q a b > /dev/null
done; true"""

Command = Sequence[str | Path]


@dataclass
class Run:
    wall: float
    cpu: float
    output: str


def run(command: Command, code: int = 0) -> Run:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) != code:
        sys.exit(f"failed: {command}")
    return Run(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, output)


def best(command: Command, runs: int = 3, code: int = 0) -> Run:
    results = [run(command, code) for _ in range(runs)]
    return Run(min(r.wall for r in results), min(r.cpu for r in results), results[0].output)


def in_turns(commands: Sequence[Command], rounds: int = 7) -> list[Run]:
    """Median times, with the commands taking turns so that a drift in speed hits all alike."""
    columns = zip(*([run(command) for command in commands] for _ in range(rounds)))
    return [
        Run(median(r.wall for r in runs), median(r.cpu for r in runs), runs[0].output)
        for runs in columns
    ]


def cpu_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def peak_megabytes(command: Command) -> float:
    """Read from /proc: a child's own rusage would include this interpreter's memory."""
    peak = 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            for line in Path(f"/proc/{child.pid}/status").read_text().splitlines():
                if line.startswith("VmHWM"):
                    peak = int(line.split()[1]) / 1024
            time.sleep(0.01)
    return peak


def build(arguments: Sequence[str], target: str) -> str:
    command = ["cargo", *arguments, "--message-format", "json-render-diagnostics"]
    lines = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    artifacts = [json.loads(line) for line in lines.splitlines()]
    built = [a for a in artifacts if a.get("executable") and a["target"]["name"] == target]
    return str(built[0]["executable"])


def report(name: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{name}: {ours:.4f} s; {peer}: {theirs:.4f} s; ratio {theirs / ours:.2f}", flush=True)


class Comparison:
    def __init__(self, baseline: Path | None) -> None:
        self.baseline = baseline
        self.gainsay = build(["build", "--release"], "gainsay")

    def audit(self, *arguments: str) -> Command:
        return [self.gainsay, "audit", *arguments, "--json", "--no-save"]

    def passed(self, *arguments: str, runs: int = 3) -> tuple[Run, int]:
        result = best(self.audit(*arguments), runs)
        outcome = json.loads(result.output)
        if outcome["verdict"] != "passed":
            sys.exit(f"did not pass: {arguments}")
        return result, outcome["checked"]

    def sweeps(self) -> None:
        for problem, ranges in SWEEPS.items():
            peers = [sys.executable, str(self.baseline), problem]
            results = [json.loads(run(peers).output) for _ in range(3 if self.baseline else 0)]
            theirs = min((result["cpu_seconds"] for result in results), default=float("nan"))
            for oracle in (["--oracle", "sat"], []):
                flags = [*ranges, "--exhaustive", "--jobs", "1", *oracle]
                ours, _ = self.passed(problem, "fast", *flags, runs=5)
                report(f"{problem} {' '.join(oracle) or 'default'}", ours.cpu, "baseline", theirs)

    def renamed(self) -> None:
        for problem, ranges in SWEEPS.items():
            shutil.copytree(ROOT / "models" / problem, f"copy-of-{problem}")
            flags = [*ranges, "--exhaustive", "--jobs", "1"]
            names = (f"copy-of-{problem}", problem)
            ours, theirs = in_turns([self.audit(name, "fast", *flags) for name in names])
            report(f"a renamed copy of {problem}", ours.cpu, "built in", theirs.cpu)

    def scaling(self) -> None:
        def board(height: int, width: int) -> list[str]:
            ranges = ["--range", f"h={height}", "--range", f"w={width}"]
            return ["moreblack", "fast", *ranges, "--exhaustive"]

        margins = ["margins", "fast", "--range", "n=5", "--exhaustive"]
        snake = ["snake", "fast", "--range", "n=11", "--exhaustive"]
        for sweep in (board(3, 7), margins, snake):
            one, two = in_turns([self.audit(*sweep, "--jobs", jobs) for jobs in "12"])
            report(f"{sweep[0]} on two threads (wall)", two.wall, "one thread", one.wall)
        for height, width in ((4, 5), (4, 6)):
            peak = peak_megabytes(self.audit(*board(height, width)))
            print(f"peak memory, {2 ** (height * width):,} boards: {peak:.1f} MB", flush=True)
        for arguments in (margins, board(5, 5)):
            result, checked = self.passed(*arguments, "--jobs", "2", runs=1)
            print(f"{checked:,} {arguments[0]} on two threads: {result.wall:.1f} s", flush=True)

    def kernels(self) -> None:
        kernels = build(["bench", "--bench", "kernels", "--no-run"], "kernels")
        random = numpy.random.default_rng(1)
        cv2.setNumThreads(1)

        board = (random.random((4000, 4000)) < 0.6).astype(numpy.uint8)
        board.tofile("board")
        theirs = cpu_seconds(lambda: cv2.connectedComponents(board, connectivity=4))
        report("color 4000x4000", float(run([kernels, "color", "board"]).output), "OpenCV", theirs)

        half = (random.random((2000, 2000)) < 0.5).astype(numpy.uint8)
        half.tofile("half")
        sums = half.sum(axis=1).tolist(), half.sum(axis=0).tolist()
        theirs = cpu_seconds(lambda: igraph.Graph.Realize_Bipartite_Degree_Sequence(*sums))
        report("realize n=2000", float(run([kernels, "realize", "half"]).output), "igraph", theirs)

        Path("long").write_text("1\n50000000\n" + ("#" * 50_000_000 + "\n") * 2)
        theirs = best(["wc", "-l", "long"]).cpu + best(["md5sum", "long"]).cpu
        ours = best([self.gainsay, "solve", "snake", "long"]).cpu
        report("solve a 2x50,000,000 snake", ours, "wc -l and md5sum", theirs)

    def programs(self) -> None:
        for name in ("snake", "margins", "brute", "generator"):
            source = ROOT / "benches" / "programs.c"
            subprocess.run(["cc", "-O2", f"-D{name.upper()}", source, "-o", name], check=True)
        ranges = ["--range", "n=1..9", "--exhaustive"]
        result, checked = self.passed("builtin:snake", "./snake", *ranges)
        print(f"a compiled snake program: {checked / result.wall:,.0f} instances a second")
        ranges = ["--range", "n=3", "--exhaustive"]
        result, checked = self.passed("builtin:margins", "./margins", *ranges)
        loop = best(["sh", "-c", SHELL_LOOP, "sh", "512"]).wall * checked / 512
        report(f"a margins program on {checked} inputs (wall)", result.wall, "shell loop", loop)

    def engines(self) -> None:
        random = numpy.random.default_rng(1)

        def rows(grid: Iterable[Iterable[int]]) -> str:
            return "".join("".join(".#"[int(cell)] for cell in row) + "\n" for row in grid)

        def instance(problem: str, size: int) -> str:
            if problem == "snake":
                return f"1\n{size}\n" + rows([[1] * size] * 2)
            grid = random.random((size, size)) < 0.6
            if problem == "moreblack":
                return f"{size} {size}\n" + rows(grid)
            sums = (" ".join(map(str, grid.sum(axis=axis))) for axis in (1, 0))
            return "\n".join([str(size), *sums, ""])

        for problem in SWEEPS:
            for size in (4, 8, 20, 50, 500 if problem == "snake" else 100):
                Path("in").write_text(instance(problem, size))
                times = []
                for engine in ("sat", "ilp", "brute"):
                    command = [self.gainsay, "solve", problem, "in", "--with", engine, "--time=10s"]
                    started = time.perf_counter()
                    code = subprocess.run(command, capture_output=True, check=False).returncode
                    took = f"{time.perf_counter() - started:.3f} s" if code == 0 else "undecided"
                    times.append(f"{engine} {took}")
                print(f"solve {problem} at size {size}: {', '.join(times)}", flush=True)

    def latency(self) -> None:
        result = best(self.audit("builtin:margins", "row-by-row"), 10, code=1)
        print(f"the counterexample to row-by-row: {1000 * result.wall:.1f} ms")


def main() -> None:
    parts = ["sweeps", "renamed", "scaling", "kernels", "programs", "latency", "engines"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append", help="run just this part")
    parser.add_argument(
        "--baseline",
        type=lambda path: Path(path).resolve(),
        help="a Python cross-checker: given a problem's name, it prints JSON with cpu_seconds",
    )
    arguments = parser.parse_args()
    comparison = Comparison(arguments.baseline)
    for part in arguments.only or parts:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            getattr(comparison, part)()
            os.chdir(ROOT)


if __name__ == "__main__":
    main()
