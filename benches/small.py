#!/usr/bin/env python3
"""CPU time per small instance: `gainsay solve` on a plain model, beside a C++ brute force.

Both get the same seeded cases and must print the same optima. The models and the brute forces
are in small/.
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

FOLDER = Path(__file__).resolve().parent / "small"
ENOUGH_SECONDS = 1.0
MOST_CASES = 65536

Draw = Callable[[random.Random], list[list[int]]]


def some(chance: random.Random, count: int, low: int, high: int) -> list[int]:
    return [chance.randint(low, high) for _ in range(count)]


DRAWS: dict[str, Draw] = {
    "makespan": lambda c: [[8, 3], some(c, 8, 1, 10**6)],
    "bin-packing": lambda c: [[9, 60], some(c, 9, 5, 40)],
    "knapsack": lambda c: [[12, 3 * 10**9], some(c, 12, 1, 10**9), some(c, 12, 1, 10**9)],
    "tsp": lambda c: [[7], *(some(c, 7, 0, 1000) for _ in range(7))],
    "vertex-cover": lambda c: [[12, 20], some(c, 20, 1, 12), some(c, 20, 1, 12)],
    "completion-time": lambda c: [[6], some(c, 6, 1, 100), some(c, 6, 1, 100)],
    "max-cut": lambda c: [[12, 24], some(c, 24, 1, 12), some(c, 24, 1, 12), some(c, 24, 1, 1000)],
    "flow-shop": lambda c: [[6, 3], *(some(c, 3, 1, 99) for _ in range(6))],
    "warehouses": lambda c: [[6, 8], some(c, 6, 50, 300), *(some(c, 6, 1, 200) for _ in range(8))],
    "rising": lambda c: [[12], some(c, 12, 1, 10**9)],
}


def cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def per_case(command: list[str], draw: Draw) -> tuple[float, list[str]]:
    """Takes more cases until the run is long enough to time. Any run starts with the same ones."""
    count = 1
    while True:
        chance = random.Random(0)
        rows = [[count], *(row for _ in range(count) for row in draw(chance))]
        text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
        before = cpu()
        done = subprocess.run(command, input=text, text=True, capture_output=True, check=False)
        spent, optima = cpu() - before, done.stdout.split()
        if done.returncode != 0 or len(optima) != count:
            sys.exit(f"{command} did not answer {count} cases: {done.stderr}")
        if spent > ENOUGH_SECONDS or count >= MOST_CASES:
            return spent / count, optima
        count *= 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gainsay", help="a release build")
    parser.add_argument("problems", nargs="*", help=f"some of: {', '.join(DRAWS)}")
    arguments = parser.parse_args()
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        brute = f"{scratch}/brute"
        subprocess.run(["g++", "-O2", "-o", brute, FOLDER / "brute.cpp"], check=True)
        for name in arguments.problems or DRAWS:
            solve = [arguments.gainsay, "solve", str(FOLDER / name), "--time", "60s"]
            theirs, wanted = per_case([brute, name], DRAWS[name])
            ours, got = per_case(solve, DRAWS[name])
            if any(a != b for a, b in zip(got, wanted)):
                sys.exit(f"{name}: the optima differ")
            ratios.append(ours / theirs)
            times = f"{ours * 1e6:9.1f} us, brute force {theirs * 1e6:7.1f} us"
            print(f"{name:16} {times}, ratio {ratios[-1]:.2f}", flush=True)
    print(f"geometric mean {geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
