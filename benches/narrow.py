"""Times `solve` on narrow models at two sizes, and one wide model that must be refused.

Usage: python3 benches/narrow.py target/release/gainsay [NAME ...]
Prints CPU seconds and peak megabytes. Time that is linear in the size has a ratio near 10.
"""

import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

SIZES = (20_000, 200_000)
ROW = "int: n; array[1..n] of int: a;"
TREE = "int: n; array[1..n - 1] of 1..n: u; array[1..n - 1] of 1..n: v;"
FLAGS = "array[1..n] of var bool: x;"
APART = "constraint forall(i in 2..n)(not (x[i - 1] /\\ x[i]));"
WORTH = "sum(i in 1..n)(a[i] * x[i])"
EDGES = "constraint forall(e in 1..n - 1)(not (x[u[e]] /\\ x[v[e]]));"


def row(n: int) -> str:
    return f"n = {n}; a = {[random.randint(1, 10**9) for _ in range(n)]};"


def tree(n: int) -> str:
    labels = random.sample(range(1, n + 1), n)
    edges = [(labels[i], labels[random.randrange(i)]) for i in range(1, n)]
    random.shuffle(edges)
    return f"n = {n}; u = {[u for u, _ in edges]}; v = {[v for _, v in edges]};"


MODELS: dict[str, tuple[str, Callable[[int], str]]] = {
    "street": (f"{ROW} {FLAGS} {APART} solve maximize {WORTH};", row),
    "tree": (f"{TREE} {FLAGS} {EDGES} solve maximize sum(x);", tree),
    "five-houses": (f"{ROW} {FLAGS} {APART} constraint sum(x) = 5; solve maximize {WORTH};", row),
    "running-total": (
        (
            f"{ROW} {FLAGS} {APART} array[0..n] of var int: s; solve maximize s[n];"
            "constraint s[0] = 0 /\\ forall(i in 1..n)(s[i] = s[i - 1] + a[i] * x[i]);"
        ),
        row,
    ),
    "bottleneck": (
        (
            f"{ROW} {FLAGS} {APART} var 0..1000000000: z; solve minimize z;"
            "constraint forall(i in 1..n)(z >= a[i] * (1 - x[i]));"
        ),
        row,
    ),
    "matching": (
        (
            f"{TREE} array[1..n - 1] of var bool: x; solve maximize sum(x);"
            "constraint forall(i in 1..n)(sum(e in 1..n - 1 where u[e] = i \\/ v[e] = i)(x[e]) <= 1);"
        ),
        tree,
    ),
    "grid-of-4": (
        (
            f"{ROW} {FLAGS} solve maximize {WORTH};"
            "constraint forall(i in 2..n where i mod 4 != 1)(not (x[i - 1] /\\ x[i]));"
            "constraint forall(i in 5..n)(not (x[i - 4] /\\ x[i]));"
        ),
        row,
    ),
    "stretch": (
        (
            f"{ROW} var 1..n: l; var 1..n: r; constraint l <= r;"
            "solve maximize sum(i in l..r)(a[i] - 500000000);"
        ),
        row,
    ),
    "wide": (f"{TREE} {FLAGS} {EDGES} {APART} solve maximize sum(x);", tree),
}


def measure(command: list[str], status: int) -> tuple[float, float]:
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, ended, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(ended)
    if child.returncode != status:
        sys.exit(f"{' '.join(command)} exited with {child.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    random.seed(1)
    with tempfile.TemporaryDirectory() as folder:
        model, data = Path(folder, "model.mzn"), Path(folder, "data.dzn")
        for name in sys.argv[2:] or MODELS:
            text, draw = MODELS[name]
            model.write_text(text)
            command = [sys.argv[1], "solve", str(model), str(data)]
            flags, status = (["--with", "elimination"], 3) if name == "wide" else ([], 0)
            results = []
            for size in SIZES:
                data.write_text(draw(size))
                results.append(measure(command + flags, status))
            (small, _), (large, memory) = results
            print(
                f"{name:14} {small:5.2f} s {large:5.2f} s  x{large / small:4.1f} {memory:5.0f} MB"
            )


if __name__ == "__main__":
    main()
