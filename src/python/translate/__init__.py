"""Translates a Python function, on all instances of one shape, to the IR.

The function's source is interpreted on values that stand for every instance at once. The files
build on each other in this order: `terms`, `values`, `paths` and `cells` are the mechanism; the
kinds of value follow; `expressions` and `statements` read the syntax; `library` and `world` give
names their meaning; `replies` reads the result.

Invariant: on each valid instance and for each choice, either a limit's condition holds, or the
translation crashes or replies just as the function does.
"""

from .request import translate

__all__ = ["translate"]
