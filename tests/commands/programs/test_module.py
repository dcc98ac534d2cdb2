"""The `gainsay` module, from pytest."""

import functools
import random
import subprocess
import sys

import gainsay
import pytest

SMALL = {"range": {"n": range(1, 4), "machines": 2, "length": "1..3"}, "exhaustive": True}


def in_order(length, machines, key=None):
    loads = [0] * machines
    for job in sorted(length, key=key) if key else length:
        loads[loads.index(min(loads))] += job
    return max(loads)


longest_first = functools.partial(in_order, key=lambda job: -job)


def loose(length, machines):
    return longest_first(length, machines) + (random.random() < 0)


class Scheduler:
    def __init__(self, slack=0):
        self.slack = slack

    def order(self, length):
        return sorted(length, reverse=True)

    def solve(self, length, machines):
        return in_order(self.order(length), machines) + self.slack

    @staticmethod
    def static(length, machines):
        return longest_first(length, machines)


class Lazy(Scheduler):
    def order(self, length):
        return length


@pytest.mark.parametrize("function", [longest_first, Scheduler().solve, Scheduler.static])
def test_a_right_function_passes(function):
    report = gainsay.audit("makespan", function, **SMALL)
    report.assert_passed()
    assert report and report.json["checked"] == 39 and report.counterexample is None


@pytest.mark.parametrize("function", [in_order, Lazy().solve])
def test_a_wrong_one_shows_its_call(function):
    report = gainsay.audit("makespan", function, **SMALL)
    assert not report and report.counterexample["length"] == [1, 1, 2]
    with pytest.raises(AssertionError, match=r"\(length=\[1, 1, 2\], machines=2\)"):
        report.assert_passed()


def test_undecided_is_not_passed():
    with pytest.raises(AssertionError, match="undecided"):
        gainsay.audit("makespan", loose, **SMALL).assert_passed()


def test_a_wrong_reference_is_not_passed():
    report = gainsay.audit("makespan", longest_first, reference=in_order, **SMALL)
    assert "in_order failed as the reference" in str(report) and not report.passed


def test_prove_takes_the_same_ranges():
    assert gainsay.prove("makespan", "lpt", range=SMALL["range"]).verdict == "proved"


@pytest.mark.parametrize("function", [lambda n: n, Scheduler(slack=1).solve, Scheduler.solve])
def test_what_another_process_could_not_find_is_refused(function):
    with pytest.raises(gainsay.Error, match="no name at the top level|is inherited"):
        gainsay.audit("makespan", function)


def test_bad_input_is_an_error():
    with pytest.raises(gainsay.Error, match="`length`, which is no input"):
        gainsay.audit("snake", in_order)


def test_a_script_without_a_guard_does_not_audit_itself_for_ever(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import gainsay\ndef f(n): return n\ngainsay.audit('makespan', f)\n")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert "would import it again" in done.stderr
