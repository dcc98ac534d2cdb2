"""The values of all terms on a few valid instances.

They only suggest how far to unroll a loop, and show early that a refusal is real. No proof rests on
them.
"""

from __future__ import annotations

import random

from . import terms
from .terms import Term

# The worker takes over this method, to notice a function's own use of it.
_uniform = random.Random.__mro__[1].random  # type: ignore[attr-defined]


class Samples:
    def __init__(self, instances: list[list[int]]) -> None:
        self.instances = instances
        self.values: list[list[int]] = []
        self.masks: dict[Term, int] = {}
        self.generator = random.Random(0)

    def where(self, condition: Term) -> int:
        """A bit for each sample on which it holds."""
        if condition not in self.masks:
            for term in terms.ALL[len(self.values) : condition.place + 1]:
                self.values.append(self._evaluate(term))
            values = self.values[condition.place]
            self.masks[condition] = sum(value << bit for bit, value in enumerate(values))
        return self.masks[condition]

    def _evaluate(self, term: Term) -> list[int]:
        if term.op == "const":
            return [term.data] * len(self.instances)
        if term.op == "input":
            return [instance[term.data] for instance in self.instances]
        if term.op == "choice":
            return [int(_uniform(self.generator) * (term.high + 1)) for _ in self.instances]
        return list(map(terms.meaning(term), *(self.values[arg.place] for arg in term.args)))
