"""A verdict, and the message of a test that fails by it."""

from __future__ import annotations

import textwrap
from typing import Any

#: The parts of a counterexample that a message shows, by their keys.
_PARTS = {
    "returned": "it returned",
    "expected": "a right answer",
    "choices": "its free choices",
    "reason": "why it is wrong",
    "traceback": "where",
    "stderr": "what it printed",
}
_MAX_CHARACTERS = 4000


class Report:
    """The result of `audit` or `prove`."""

    def __init__(self, json: dict[str, Any]) -> None:
        #: All that the command prints with `--json`.
        self.json = json

    @property
    def verdict(self) -> str:
        """One of "passed", "proved", "failed" and "undecided"."""
        return str(self.json["verdict"])

    @property
    def passed(self) -> bool:
        """Undecided is not passed."""
        return self.verdict in ("passed", "proved")

    @property
    def counterexample(self) -> dict[str, Any] | None:
        """The failing instance, by input, as in the model's JSON data."""
        found = self.json.get("counterexample")
        return found["values"] if found else None

    def assert_passed(self) -> None:
        __tracebackhide__ = True  # pytest then points at the test.
        if not self.passed:
            raise AssertionError(str(self))

    def __bool__(self) -> bool:
        """So that `assert gainsay.audit(...)` does not pass whatever the verdict."""
        return self.passed

    def __str__(self) -> str:
        json, found = self.json, self.json.get("counterexample")
        role = " as the reference" if json.get("reference") else ""
        heading = f"{json['problem']}: {json['candidate']} {self.verdict}{role}"
        if found:
            heading += f" ({found['kind']})"
            which = "the smallest in range" if found["smallest"] else "not shown to be the smallest"
            parts = {f"the counterexample ({which})": found.get("call", found["input"])}
            if "call" not in found:
                parts["it answered"] = found["got"]
            parts.update({label: found.get(key) for key, label in _PARTS.items()})
        else:
            heading += f" on {json['checked']:,} instances" if json.get("checked") else ""
            parts = {"because": json.get("reason"), "notes": "\n".join(json.get("warnings", ()))}
        blocks = (
            f"  {label}\n{textwrap.indent(str(text)[:_MAX_CHARACTERS].rstrip(), '    ')}"
            for label, text in parts.items()
            if text
        )
        return "\n".join([heading, *blocks])

    __repr__ = __str__
