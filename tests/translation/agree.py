"""Holds the translation of seeded random functions to CPython, on every instance of a small scope.

python3 tests/translation/agree.py FIRST_SEED COUNT
"""

import collections
import contextlib
import importlib
import importlib.util
import itertools
import pathlib
import signal
import sys
import tempfile

import random_functions

PACKAGE = pathlib.Path(__file__).resolve().parents[2] / "src" / "python"
spec = importlib.util.spec_from_file_location("_gainsay", PACKAGE / "__init__.py")
sys.modules["_gainsay"] = importlib.util.module_from_spec(spec)
choosing, claims, loading, translate, paths, samples, terms = (
    importlib.import_module(f"_gainsay.{name}")
    for name in (
        *("choosing", "claims", "loading", "translate"),
        *("translate.paths", "translate.samples", "translate.terms"),
    )
)

VALUES, KS = range(-1, 3), range(3)
INSTANCES = [list(cells) for cells in itertools.product(VALUES, VALUES, VALUES, KS)]
CHOOSER = choosing.Chooser()
#: A random function may loop for ever, or make ever larger values.
MAX_SECONDS = 20


def form(name, dims):
    rest = {"base": "int", "universe": None, "names": [], "is_answer": True, "is_enum": False}
    return {"name": name, "dims": dims, **rest}


LAYOUT = {"has_objective": False, "variables": [form("out", [30])]}
INPUTS = [
    {"form": form("a", [3]), "cells": [(slot, VALUES[0], VALUES[-1]) for slot in range(3)]},
    {"form": form("k", []), "cells": [(3, KS[0], KS[-1])]},
]


def evaluate(rows):
    """Each term on each instance, with random choices. It reads what Rust would read."""
    values, generator = [], samples.Samples([]).generator
    for row in rows:
        ((op, data),) = row.items()
        if op == "const":
            values.append([data] * len(INSTANCES))
        elif op == "input":
            values.append([cells[data] for cells in INSTANCES])
        elif op == "choice":
            values.append([generator.randrange(data) for _ in INSTANCES])
        elif op == "sum":
            columns = [[weight * own for own in values[term]] for weight, term in data[0]]
            values.append([sum(parts, data[1]) for parts in zip(*columns)])
        else:
            operands = [data] if op == "not" else [data[0], *data[1]] if op == "element" else data
            values.append(list(map(terms.MEANINGS[op], *(values[term] for term in operands))))
    return values


def in_python(target, cells, picks):
    CHOOSER.begin(picks, "")
    CHOOSER.is_in_call = True
    try:
        claim = claims.claim_of(target.call([cells[:3], cells[3]]), LAYOUT)
        return claim and claim.cells[0]
    except Exception as error:  # noqa: BLE001
        return type(error).__name__
    finally:
        CHOOSER.is_in_call = False


def check(target):
    """As `prove` does, it adds an instance that passes a limit to the samples."""
    known = INSTANCES[::37]
    while True:
        answer = translate.translate(
            target, {"inputs": INPUTS, "layout": LAYOUT, "samples": known, "rounds": {}}
        )
        if "refused" in answer:
            return "refused: " + answer["refused"]["why"].partition(": ")[2]
        own = answer["done"]["translation"]
        values = evaluate(own["terms"])
        beyond = [at for when, _ in own["limits"] for at, is_so in enumerate(values[when]) if is_so]
        if not beyond:
            break
        if INSTANCES[beyond[0]] in known and len(known) > 200:
            return "refused: a limit that only some choices pass"
        known = known + [INSTANCES[beyond[0]]] * 4
    for at, cells in enumerate(INSTANCES):
        said = (
            None
            if values[own["impossible"]][at]
            else [values[cell][at] for _, cell in own["cells"]]
        )
        crashes = [label.split(": ")[1] for when, label in own["crashes"] if values[when][at]]
        picks = [values[pick][at] for when, pick in own["draws"] if values[when][at]]
        real = in_python(target, cells, picks)
        # A generator turns one into the other, and an `except` of either is refused.
        real = "StopIteration" if real == "RuntimeError" and "StopIteration" in crashes else real
        # Which of two exceptions comes first may depend on the order of a set.
        if real != (crashes[0] if crashes else said) and not (
            crashes and isinstance(real, str) and own["orders"]
        ):
            return f"DIFFERS on {cells}: Python gives {real}, the translation {crashes or said}"
    return "agreed"


class Slow(BaseException):
    pass


def give_up(*_):
    raise Slow


def main(first, count):
    CHOOSER.install()
    signal.signal(signal.SIGVTALRM, give_up)
    outcomes, seeds = collections.Counter(), itertools.count(first)
    with tempfile.TemporaryDirectory() as folder:
        while outcomes["agreed"] < count and not outcomes["differed"] >= 5:
            seed = next(seeds)
            file = pathlib.Path(folder, f"seed_{seed}.py")
            file.write_text(random_functions.source(seed))
            signal.setitimer(signal.ITIMER_VIRTUAL, MAX_SECONDS)
            try:
                with contextlib.redirect_stdout(None):
                    outcome = check(loading.load(str(file), "f", ["a", "k"]))
            except SyntaxError:
                outcome = "not valid Python"
            except Slow:
                outcome = "too slow"
            except Exception as error:  # noqa: BLE001
                outcome = f"DIFFERS: the translator raised {error!r} at {paths.run.place}"
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            sys.modules.pop(file.stem, None)
            if outcome.startswith("DIFFERS"):
                body = file.read_text()[
                    len(random_functions.HEADER) : -len(random_functions.FOOTER)
                ]
                print(f"seed {seed} {outcome}\n{body}")
                outcome = "differed"
            outcomes[outcome] += 1
    for outcome, times in outcomes.most_common():
        print(times, outcome)
    return 1 if outcomes["differed"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
