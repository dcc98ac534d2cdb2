"""Control flow: all paths are followed in one pass, and the guard says which are meant.

Branches join again at once, so the formula does not grow with the number of paths. An exception
that nothing catches is only recorded: that run has failed, and what it computes later is ignored.

Invariant: every run on which the translation differs from Python meets a condition in `limits`.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from typing import NoReturn, Optional

from . import terms
from .samples import Samples
from .terms import FALSE, TRUE, Term
from .values import Either, Guarded, Value, first_of

#: Conditions that all hold.
Guard = frozenset[Term]
#: Where a path has arrived, and with what.
Arrival = tuple[Guard, Value]
ALWAYS: Guard = frozenset()

MAX_TERMS = 600_000
MAX_STEPS = 2_000_000
#: For a loop that no sample is in, and whose test does not depend on the inputs.
MAX_BLIND_ROUNDS = 2000
MAX_COUNTED_ROUNDS = 100
#: For such a loop with a sample in it, which may well be endless.
MAX_SAMPLED_ROUNDS = 20_000
#: For a loop whose test does.
MAX_ROUNDS = 1000


class Refusal(Exception):
    """The function cannot be translated. `sample` is an instance that shows it, if any does."""

    def __init__(self, text: str, sample: int | None = None) -> None:
        super().__init__(text)
        self.sample = sample


class Dead(Exception):
    """No path goes on from here."""


class Jump:
    """The target of a `break`, a `continue`, a `return` or an exception."""

    def __init__(self) -> None:
        self.arrivals: list[Arrival] = []

    def take(self, value: Value = None) -> NoReturn:
        self.arrivals.append((run.guard, value))
        run.jumps += 1
        raise Dead

    def take_if(self, condition: Term, value: Value = None) -> None:
        leaving, staying = narrow(run.guard, condition), narrow(run.guard, terms.not_(condition))
        if staying is None:
            self.take(value)
        if leaving is not None:
            self.arrivals.append((leaving, value))
            run.guard, run.jumps = staying, run.jumps + 1


#: Gives the place where an exception of some class is caught, if it catches that class.
Handler = Callable[[type], Optional[Jump]]


class Run:
    """What is known of all runs at the point that the translation has reached."""

    def start(self, instances: list[list[int]], rounds: dict[str, int]) -> None:
        terms.reset()
        self.samples = Samples(instances)
        #: How far each loop is unrolled even where no sample goes on.
        self.rounds = rounds
        self.guard = ALWAYS
        self.place = ""
        self.steps = self.depth = 0
        #: How many functions that a library function has called are under way.
        self.callbacks = 0
        #: How often a set has been gone through in an order that was said not to matter.
        self.unordered = 0
        #: Whether there is an object that makes its own text, which can raise.
        self.has_own_text = False
        #: The guards under which each node of the user's source was reached.
        self.visits: dict[object, set[Guard]] = {}
        #: Those that were taken and have not landed yet.
        self.jumps = 0
        self.handlers: tuple[Handler, ...] = ()
        self.crashes: list[tuple[Term, str]] = []
        self.limits: list[tuple[Term, str]] = []
        self.orders: list[tuple[Term, str]] = []
        self.draws: list[tuple[Term, Term]] = []
        #: The fewest rounds after which each loop was cut off.
        self.cuts: dict[str, int] = {}
        self.failures = [FALSE]
        #: Objects are numbered as they are made; see `cells.Home`.
        self.homes = self.oldest_changed = 0

    def step(self) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS or len(terms.ALL) > MAX_TERMS:
            raise Refusal(f"{self.place}: the formula grows too large")

    def here(self, condition: Term = TRUE) -> Term:
        guard = narrow(self.guard, condition)
        return FALSE if guard is None else terms.all_of(guard)

    def is_sound(self) -> Term:
        self.failures = [terms.any_of(self.failures)]
        return terms.not_(self.failures[0])

    def sample_at(self, condition: Term = TRUE) -> int | None:
        """One that is here, and has not failed."""
        mask = self.samples.where(self.is_sound())
        for part in (*self.guard, condition):
            mask = mask and mask & self.samples.where(part)
        return mask.bit_length() - 1 if mask else None


run = Run()


def narrow(guard: Guard, condition: Term) -> Guard | None:
    """`None` if the condition is plainly false there."""
    added, pending = set(), [condition]
    while pending:
        part = pending.pop()
        if part is FALSE or part.negation in guard or part.negation in added:
            return None
        if part.op == "and":
            pending += part.args
        elif part.op == "not" and part.args[0].op == "and" and guard.issuperset(part.args[0].args):
            return None
        elif part is not TRUE and part not in guard:
            added.add(part)
    return guard | added if added else guard


def given(condition: Term) -> Term:
    """The condition, or its value if the guard plainly decides it."""
    if condition.op == "const" or narrow(run.guard, condition) is None:
        return condition if condition.op == "const" else FALSE
    return TRUE if narrow(run.guard, terms.not_(condition)) is None else condition


def beyond(guard: Guard, known: Guard) -> Term:
    """What it takes for the guard to hold where `known` does."""
    rest = guard - known
    if any(part.negation in known for part in rest):
        return FALSE
    condition = terms.all_of(rest)
    return FALSE if condition.negation in known else condition


def earliest(arrivals: Iterable[Arrival], known: Guard) -> Guarded:
    """The options for `first_of` that give the value of the first guard that holds."""
    options = []
    for guard, value in arrivals:
        condition = beyond(guard, known)
        if condition is not FALSE:
            options.append((condition, value))
            rest = narrow(known, terms.not_(condition))
            if rest is None:
                break
            known = rest
    return options


def rejoin(entry: Guard, jumps: int, arrivals: list[Arrival]) -> Value:
    """Goes on with all the paths that have come from `entry`, where `jumps` had been taken."""
    if not arrivals:
        raise Dead
    common = frozenset.intersection(*(guard for guard, _ in arrivals))
    run.guard = entry
    if run.jumps != jumps:
        ways = terms.any_of(terms.all_of(guard - common) for guard, _ in arrivals)
        run.guard = narrow(common, ways) or common
    if all(value is arrivals[0][1] for _, value in arrivals):
        return arrivals[0][1]
    return first_of(earliest(arrivals, common) or [(TRUE, arrivals[0][1])])


def attempt(guard: Guard, body: Callable[[], Value]) -> list[Arrival]:
    """Where the paths under this guard are after the body."""
    run.guard, place, handlers = guard, run.place, run.handlers
    try:
        try:
            value = body()
        except terms.Untranslatable as error:
            refuse(str(error))
    except Dead:
        return []
    finally:
        run.place, run.handlers = place, handlers
    return [(run.guard, value)]


def fork(cases: Iterable[tuple[Term, Callable[[], Value]]]) -> Value:
    """In each run, just one of the conditions holds."""
    entry, jumps, arrivals = run.guard, run.jumps, []
    for condition, body in cases:
        guard = narrow(entry, condition)
        if guard is not None:
            arrivals += attempt(guard, body)
    return rejoin(entry, jumps, arrivals)


def branch(
    condition: Term, then: Callable[[], Value], otherwise: Callable[[], Value] = lambda: None
) -> Value:
    condition = given(condition)
    if condition.op == "const":
        return then() if condition is TRUE else otherwise()
    return fork([(condition, then), (terms.not_(condition), otherwise)])


def each(value: Value, body: Callable[[Value], Value]) -> Value:
    """Applies the body to each option of a value."""
    if type(value) is not Either:
        return body(value)
    return fork((condition, _bound(body, own)) for condition, own in value.options)


def _bound(body: Callable[[Value], Value], value: Value) -> Callable[[], Value]:
    return lambda: body(value)


def when(condition: Term, body: Callable[[Value], Value], value: Value) -> None:
    branch(condition, _bound(body, value))


def block(body: Callable[[Jump], Value]) -> Value:
    """The body may leave early, with a value, by the jump that it is given."""
    entry, jumps, end = run.guard, run.jumps, Jump()
    finished = attempt(entry, lambda: body(end))
    run.jumps -= len(end.arrivals)
    return rejoin(entry, jumps, end.arrivals + finished)


def catching(
    body: Callable[[], Value],
    clauses: Iterable[tuple[tuple[type, ...], Callable[[], Value]]],
    otherwise: Callable[[Value], Value] = lambda value: value,
) -> Value:
    """A `try` statement."""
    entry, jumps, outer = run.guard, run.jumps, run.handlers
    targets = [(kinds, Jump(), handle) for kinds, handle in clauses]

    def find(kind: type) -> Jump | None:
        return next((jump for kinds, jump, _ in targets if issubclass(kind, kinds)), None)

    def guarded() -> Value:
        run.handlers = (find, *outer)
        value = body()
        run.handlers = outer
        return otherwise(value)

    arrivals = attempt(entry, guarded)
    for _, jump, handle in targets:
        if jump.arrivals:
            rejoin(entry, -1, jump.arrivals)
            run.jumps -= len(jump.arrivals)
            arrivals += attempt(run.guard, handle)
    return rejoin(entry, jumps, arrivals)


def strictly(what: str, body: Callable[[], Value]) -> Value:
    """For work that Python might not do, or not now: an exception in it is refused."""
    return catching(body, [((BaseException,), lambda: refuse(what))])


def crash_if(condition: Term, kind: type, detail: str = "") -> None:
    condition = given(condition)
    if condition is FALSE:
        return
    if kind is StopIteration and run.callbacks:
        # It would end a `map`, or become another exception.
        return refuse_if(condition, "`StopIteration` under a library function")
    for handler in run.handlers:
        if jump := handler(kind):
            return jump.take_if(condition)
    run.crashes.append((run.here(condition), f"{run.place}: {kind.__name__}{detail}"))
    run.failures.append(run.crashes[-1][0])
    if condition is TRUE:
        raise Dead


def crash(kind: type, detail: str = "") -> NoReturn:
    crash_if(TRUE, kind, detail)
    raise Dead


def _limit(condition: Term, label: str) -> None:
    run.limits.append((terms.and_(run.here(condition), run.is_sound()), label))
    run.failures.append(run.limits[-1][0])
    if condition is TRUE:
        raise Dead


def refuse_if(condition: Term, what: str) -> None:
    """It does no harm if a solver shows that no run gets here."""
    condition, label = given(condition), f"{run.place}: {what} is not translated"
    if condition is not FALSE:
        if (sample := run.sample_at(condition)) is not None:
            raise Refusal(label, sample)
        _limit(condition, label)


def refuse(what: str) -> NoReturn:
    refuse_if(TRUE, what)
    raise Dead


class Loop:
    """Decides how far a loop or a recursion is unrolled. That it goes no further is a limit."""

    def __init__(self, what: str) -> None:
        self.label = f"{run.place}: {what} goes on"
        self.guard, self.open_rounds, self.blind_rounds = run.guard, 0, 0

    def copy(self) -> Loop:
        return copy.copy(self)

    def next_round(self, is_counted: bool = False) -> None:
        """`is_counted` says that the test was of concrete values, and so is likely to end it."""
        run.step()
        if run.guard == self.guard or (is_counted and self.blind_rounds < MAX_COUNTED_ROUNDS):
            self.guard = run.guard
            self.blind_rounds += 1
            if self.blind_rounds % MAX_BLIND_ROUNDS == 0:
                if (sample := run.sample_at()) is None:
                    _limit(TRUE, self.label)
                if self.blind_rounds >= MAX_SAMPLED_ROUNDS:
                    raise Refusal(f"{self.label} for more than {MAX_SAMPLED_ROUNDS} rounds", sample)
            return
        self.guard, self.open_rounds = run.guard, self.open_rounds + 1
        if self.open_rounds > run.rounds.get(self.label, 0):
            sample = run.sample_at()
            if sample is None:
                run.cuts[self.label] = min(self.open_rounds, run.cuts.get(self.label, MAX_ROUNDS))
                _limit(TRUE, self.label)
            if self.open_rounds > MAX_ROUNDS:
                raise Refusal(f"{self.label} for more than {MAX_ROUNDS} rounds", sample)
            run.rounds[self.label] = self.open_rounds
