#!/usr/bin/env python3
"""How many instances a second a Python function is judged on, and what a heavy import costs.

Each audit is exhaustive. The times are CPU times, the workers' included.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LARGEST = "array[1..6] of 0..9: a; var 1..6: i; solve maximize a[i];"
TRIVIAL = "def f(a):\n    return max(a)\n"

EDGES = "array[1..3] of 1..6: u; array[1..3] of 1..6: v;"
NETWORKX = """
import networkx

with open("imports", "a") as log:
    log.write(".")

def f(u, v):
    graph = networkx.Graph(zip(u, v))
    return networkx.number_connected_components(graph) >= len(graph) - len(u)
"""


def cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def audit(gainsay: Path, label: str, model: str, source: str, jobs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "model.mzn").write_text(model)
        (folder / "bench.py").write_text(source)
        command = [str(gainsay), "audit", "model.mzn", "bench.py:f", "--exhaustive", "--json"]
        before, start = cpu(), time.perf_counter()
        done = subprocess.run(
            [*command, f"--jobs={jobs}"],
            cwd=folder,
            env={**os.environ, "GAINSAY_PYTHON": sys.executable},
            stdout=subprocess.PIPE,
            check=True,
        )
        spent, wall = cpu() - before, time.perf_counter() - start
        count = json.loads(done.stdout)["checked"]
        log = folder / "imports"
        imports = f", imported {len(log.read_text())} times" if log.exists() else ""
        print(
            f"{label}, --jobs {jobs}: {count:,} instances in {spent:.2f} s ({wall:.2f} s wall), "
            f"{count / spent:,.0f} a second{imports}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gainsay", type=Path, help="a release build")
    gainsay = parser.parse_args().gainsay.resolve()
    before = cpu()
    subprocess.run([sys.executable, "-c", "import networkx"], check=True)
    print(f"starting Python and importing networkx: {cpu() - before:.2f} s")
    for jobs in (1, 2):
        audit(gainsay, "max(a)", LARGEST, TRIVIAL, jobs)
        audit(gainsay, "networkx", EDGES, NETWORKX, jobs)


if __name__ == "__main__":
    main()
