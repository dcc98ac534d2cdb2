"""Holds a Python function to a model from inside a test.

    def test_lpt_is_optimal():
        gainsay.audit("makespan", lpt, range={"n": "1..4"}, exhaustive=True).assert_passed()

Each call runs the `gainsay` command, and each keyword is its flag of that name. The command imports
the function's file anew, so it sees nothing that the test has changed in this process.
"""

from ._command import Error, audit, prove
from ._report import Report

__all__ = ["Error", "Report", "audit", "prove"]
