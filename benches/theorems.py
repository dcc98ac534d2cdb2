#!/usr/bin/env python3
"""Times proofs on open ranges beside Z3, which must be on the PATH.

Z3 gets the question twice: as `gainsay export` writes it, and in an encoding made by hand for that
one theorem, over the reals and on sorted instances. The times are CPU seconds.
"""

from __future__ import annotations

import argparse
import itertools
import resource
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1] / "tests" / "commands"
FUNCTIONS = TESTS / "programs" / "greedies.py"
SHOP = TESTS / "theorems" / "flow-shop"
SECONDS = 60


def cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: list[str], expected: str, text: str | None = None) -> str:
    before = cpu()
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    first = done.stdout.partition("\n")[0]
    if first == "timeout" or done.returncode == 3:
        return "-"
    if not first.endswith(expected):
        raise SystemExit(f"{command}: {done.stdout}{done.stderr}")
    return f"{cpu() - before:.2f}"


def z3(text: str) -> str:
    return timed(["z3", f"-T:{SECONDS}", "-in"], "unsat", text)


def apply(operator: str, parts: Iterable[str]) -> str:
    return f"({operator} {' '.join(parts)})"


def script(reals: Iterable[str], flags: Iterable[str], facts: Iterable[str]) -> str:
    lines = [f"(declare-const {name} Real)" for name in reals]
    lines += [f"(declare-const {name} Bool)" for name in flags]
    return "\n".join([*lines, *(f"(assert {fact})" for fact in facts), "(check-sat)"])


def lpt_by_hand(machines: int, n: int, above: int, below: int) -> str:
    """The loads are kept in order, and the optimum is scaled to 1."""
    jobs, ms = range(n), range(machines)
    facts = [apply(">=", [*(f"p{j}" for j in jobs), "0"]), *(f"(= l0_{m} 0)" for m in ms)]
    for j, m in itertools.product(jobs, ms):
        grown, own, after = f"(+ l{j}_0 p{j})", f"l{j}_{m}", f"l{j}_{m + 1}"
        kept = f"(ite (> {own} {grown}) {own} {grown})"
        new = kept if m == machines - 1 else f"(ite (< {after} {grown}) {after} {kept})"
        facts.append(f"(= l{j + 1}_{m} {new})")
    facts += [apply("or", (f"x{j}_{m}" for m in ms if m <= j)) for j in jobs]
    facts += [f"(<= {apply('+', (f'(ite x{j}_{m} p{j} 0)' for j in jobs))} 1)" for m in ms]
    facts.append(f"(> (* {below} l{n}_{machines - 1}) {above})")
    reals = [*(f"p{j}" for j in jobs), *(f"l{j}_{m}" for j in range(n + 1) for m in ms)]
    return script(reals, (f"x{j}_{m}" for j in jobs for m in ms), facts)


def johnson_by_hand(n: int) -> str:
    """The jobs are numbered in Johnson's order, and a rival order ends before `end`."""
    jobs, pairs = range(n), list(itertools.combinations(range(n), 2))

    def before(i: int, j: int) -> str:
        return f"x{i}_{j}" if i < j else f"(not x{j}_{i})"

    facts = [f"(and (> a{j} 0) (> b{j} 0))" for j in jobs]
    for i, j in itertools.pairwise(jobs):
        early, late = f"(and (< a{i} b{i}) (<= a{i} a{j}))", f"(or (< a{i} b{i}) (>= b{i} b{j}))"
        facts.append(f"(ite (< a{j} b{j}) {early} {late})")
    for i, j, k in itertools.permutations(jobs, 3):
        facts.append(f"(=> (and {before(i, j)} {before(j, k)}) {before(i, k)})")
    for j in jobs:
        others = (f"(ite {before(i, j)} a{i} b{i})" for i in jobs if i != j)
        facts.append(f"(< {apply('+', [f'a{j}', f'b{j}', *others])} end)")
    paths = ([*(f"a{i}" for i in jobs[: k + 1]), *(f"b{i}" for i in jobs[k:])] for k in jobs)
    facts.append(apply("or", (f"(>= {apply('+', path)} end)" for path in paths)))
    reals = ["end", *(f"{side}{j}" for side in "ab" for j in jobs)]
    return script(reals, (f"x{i}_{j}" for i, j in pairs), facts)


def row(gainsay: str, label: str, problem: str, candidate: str, scope: list[str]) -> str:
    prove = [gainsay, "prove", problem, candidate, *scope, f"--time={SECONDS}s", "--jobs=1"]
    times = [timed(prove, "proved")]
    with tempfile.TemporaryDirectory() as folder:
        if times != ["-"]:
            times.append(timed([*prove, f"--certificate={folder}"], "proved"))
            times.append(timed([gainsay, "verify", folder], "verified"))
    export = [gainsay, "export", problem, f"--rule={candidate}", "--as=smt2", *scope]
    question = subprocess.run(export, capture_output=True, text=True, check=True)
    # With a warning, the formula lacks witnesses and is another question.
    exported = "n/a" if question.stderr else z3(question.stdout)
    return f"{label}: prove, with a certificate, verify: {', '.join(times)}; Z3 exported {exported}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gainsay", help="a release build")
    gainsay = parser.parse_args().gainsay
    for machines, n, above, below in ((2, 5, 7, 6), (3, 7, 11, 9), (4, 9, 5, 4)):
        scope = [f"--range=machines={machines}", f"--range=n={n}", "--range=length=1.."]
        scope.append(f"--claim={below} * got <= {above} * best")
        scope += ["--assume=decreasing(length)"] if machines > 2 else []
        for kind, candidate in (("rule", "lpt"), ("function", f"{FUNCTIONS}:lpt")):
            label = f"LPT {above}/{below}, {kind}"
            print(row(gainsay, label, "makespan", candidate, scope), flush=True)
        print("  Z3 by hand", z3(lpt_by_hand(machines, n, above, below)), flush=True)
    for n in (4, 5, 6):
        scope = [f"--range=n={n}", "--range=a=1..", "--range=b=1.."]
        print(row(gainsay, f"Johnson, n = {n}", str(SHOP), f"{FUNCTIONS}:johnson", scope))
        print("  Z3 by hand", z3(johnson_by_hand(n)), flush=True)


if __name__ == "__main__":
    main()
