"""Takes over `random`, so that Gainsay makes a function's free choices and knows of all others.

Randomness that is no free choice, such as `random.random`, stays real and is only noted. A call
that used any stands for no more than a sample of what the function can do.
"""

from __future__ import annotations

import os
import random
import sys
from collections.abc import Callable, Sequence
from typing import Any

from . import chance
from .loading import is_users

#: After so many least picks the rest are drawn, or a loop that draws until it succeeds never ends.
MAX_LEAST_PICKS = 1000

FREE = (chance.choice, chance.randrange, chance.randint, chance.shuffle, chance.sample)

_real_random = random.Random.random


class Chooser:
    """The picks of one call at a time."""

    def __init__(self) -> None:
        self.is_in_call = False
        self.picks: list[int] = []
        #: How many options each pick had.
        self.options: list[int] = []
        self.script: Sequence[int] = ()
        self.least_until = 0
        self.seed = ""
        self.generator: random.Random | None = None
        #: Whether the call used randomness that is no free choice, and whether the import did.
        self.is_loose = False
        self.was_loose_at_import = False
        #: Told of each draw: the function's name, the caller's line and the result.
        self.listener: Callable[[str, int, object], None] | None = None

    def begin(self, script: Sequence[int], seed: str, is_sampled: bool = False) -> None:
        """Past the script, picks are the least or, in a sample, drawn from the seed."""
        self.picks, self.options, self.script = [], [], script
        self.least_until = 0 if is_sampled else len(script) + MAX_LEAST_PICKS
        self.seed, self.generator = seed, None
        self.is_loose = self.was_loose_at_import

    def below(self, count: int) -> int:
        if count <= 0:
            raise ValueError("there is nothing to choose from")
        place = len(self.picks)
        if place < len(self.script):
            pick = self.script[place] % count
        elif place < self.least_until:
            pick = 0
        else:
            self.generator = self.generator or random.Random(self.seed)
            pick = min(count - 1, int(_real_random(self.generator) * count))
        self.picks.append(pick)
        self.options.append(count)
        return pick

    def next_script(self) -> list[int] | None:
        """What follows the latest call's picks, depth first."""
        for place in reversed(range(len(self.picks))):
            if self.picks[place] + 1 < self.options[place]:
                return [*self.picks[:place], self.picks[place] + 1]
        return None

    def install(self) -> None:
        """Must come before the user's imports, which may bind these names."""
        for definition in FREE:
            name = definition.__name__
            setattr(random.Random, name, self._free(definition, getattr(random.Random, name)))
        for kind in (random.Random, random.SystemRandom):
            for name in ("random", "getrandbits", "randbytes"):
                setattr(kind, name, self._noted(getattr(kind, name)))
        os.urandom = self._noted(os.urandom)
        shared = random.seed.__self__  # type: ignore[attr-defined]
        for name in random.__all__:
            if getattr(getattr(random, name), "__self__", None) is shared:
                setattr(random, name, getattr(shared, name))

    def _free(self, definition: Callable[..., Any], real: Callable[..., Any]) -> Callable[..., Any]:
        name = definition.__name__

        def draw(generator: random.Random, /, *args: Any, **kwargs: Any) -> Any:
            if not self.is_in_call:
                return real(generator, *args, **kwargs)
            try:
                result = definition(self.below, *args, **kwargs)
            except (TypeError, ValueError, OverflowError):
                pass  # What such arguments mean is for this version of Python to say.
            else:
                if self.listener:
                    shown = args[0] if result is None and args else result
                    self.listener(name, sys._getframe(1).f_lineno, shown)
                return result
            return real(generator, *args, **kwargs)

        draw.__name__ = name
        return draw

    def _noted(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def draw(*args: Any, **kwargs: Any) -> Any:
            self.is_loose = True
            if not self.is_in_call:
                frame = sys._getframe(1)
                while frame.f_back and frame.f_globals["__name__"] in ("random", __name__):
                    frame = frame.f_back
                self.was_loose_at_import |= is_users(frame.f_code.co_filename)
            return real(*args, **kwargs)

        draw.__name__ = real.__name__
        return draw


def numpy_state() -> object:
    """Changes when numpy's shared generator is used. A new generator draws on `SystemRandom`."""
    module = sys.modules.get("numpy.random")
    state = module and module.get_state()
    return (state[1].tobytes(), *state[2:]) if isinstance(state, tuple) else repr(state)
