"""The built-in functions and the methods that cannot be written in `prelude.py`, or not as well."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial

from . import terms
from .arithmetic import MAX_BITS, by_cases, in_python, magnitude, operate, quotient, rounded
from .cells import changing_nothing
from .comparison import hashable, is_subset, truth
from .containers import (
    MAX_ITEMS,
    binary,
    extend,
    index_of,
    new_set,
    new_table,
    size_of,
    text_of,
    update_set,
    value_found,
)
from .iteration import advance, as_tuple, begun, collect, each_item, has_next, length, unfit
from .objects import MISSING, Body, Cursor, Function, Range, Stream, call
from .paths import (
    ALWAYS,
    Jump,
    block,
    branch,
    catching,
    crash,
    crash_if,
    each,
    refuse,
    refuse_if,
    run,
    strictly,
    when,
)
from .sequences import Sequence
from .sorting import sort
from .tables import Table
from .terms import FALSE, TRUE, const
from .values import (
    Either,
    Int,
    Opaque,
    Quotient,
    Value,
    boolean,
    integer,
    is_concrete,
    is_integer,
    kind_of,
    merge,
    options_of,
    term_of,
)

#: Python's own limit on the depth of calls.
USUAL_FRAMES = 1000


def len_(value: Value, /) -> Value:
    return integer(size_of(integer(length(value))))


def print_(
    *values: Value, sep: Value = None, end: Value = None, file: Value = None, flush: Value = None
) -> None:
    text_of(*values)


def set_recursion_limit(limit: Value, /) -> None:
    refuse_if(terms.lt(size_of(limit), const(USUAL_FRAMES)), "a lower recursion limit")


def range_(*args: Value) -> Value:
    if is_concrete(args):
        return in_python("`range`", range, *args)
    ends = list(map(index_of, args))
    start, stop, step = (FALSE, *ends, TRUE) if len(ends) == 1 else (*ends, TRUE)[:3]
    crash_if(terms.eq(step, FALSE), ValueError)
    return Range(start, stop, step)


def sum_(items: Value, /, start: Value = 0) -> Value:
    before, parts = run.unordered, collect(items, in_any_order=True).items()
    if parts and all(is_integer(own) for own in (start, *(item for _, item in parts))):
        added = [(1, terms.ite(there, term_of(item), FALSE)) for there, item in parts]
        return integer(terms.total([(1, term_of(start)), *added]))
    kinds = {
        kind_of(own) for item in (start, *(own for _, own in parts)) for _, own in options_of(item)
    }
    if str in kinds or (run.unordered != before and not kinds <= {int, bool, float, Fraction}):
        refuse("this sum")
    for there, item in parts:
        # Python 3.12 corrects the rounding in a sum of floats.
        if any(
            kind_of(own) is float and own not in (math.inf, -math.inf)
            for _, own in options_of(item)
        ):
            refuse_if(there, "a sum of floats")
        start = merge(there, branch(there, partial(binary, "add", start, item), lambda: 0), start)
    return start


def any_(is_wanted: bool, items: Value, /) -> Value:
    """`any`, or with `False` the opposite of `all`."""

    def is_hit(item: Value) -> terms.Term:
        return truth(item) if is_wanted else terms.not_(truth(item))

    if kind_of(items) in (set, frozenset) or (type(items) is Stream and items.is_of_set):
        # Some order meets any one item, so all are tried. An exception may then need that order.
        crashes, place = len(run.crashes), run.place
        hits = collect(items, in_any_order=not run.handlers).items()
        if not run.handlers:
            run.orders += [
                (own, f"{place}: the order of a set") for own, _ in run.crashes[crashes:]
            ]
            return boolean(terms.any_of(terms.and_(there, is_hit(item)) for there, item in hits))
        refuse("`any` or `all` over a set within `try`")

    def search(found: Jump) -> Value:
        each_item(items, lambda item: found.take_if(is_hit(item), True))
        return False

    return block(search)


def all_(items: Value, /) -> Value:
    return boolean(terms.not_(term_of(any_(False, items))))


def _has_positions(value: Value) -> bool:
    return isinstance(value, (tuple, str, range, Range)) or kind_of(value) in (list, tuple)


def iter_(items: Value, /) -> Value:
    if type(items) is Either:
        return each(items, iter_)
    if type(items) in (Stream, Cursor):
        return items
    return Cursor(items, 0, 1) if _has_positions(items) else iter_(begun(items))


def next_(items: Value, default: Value = MISSING, /) -> Value:
    if type(items) is Either:
        return each(items, lambda own: next_(own, default))

    def fetch(end: Jump) -> Value:
        if type(items) is Cursor:
            return advance(items, end, MISSING)
        (items if type(items) is Stream else unfit(items, "`next` on")).push(end.take)
        return MISSING

    def finish(item: Value) -> Value:
        return (
            item if item is not MISSING else crash(StopIteration) if default is MISSING else default
        )

    return each(block(fetch), finish)


def reversed_(items: Value, /) -> Value:
    if type(items) is Either:
        return each(items, reversed_)
    if type(items) is Range and items.step in (TRUE, const(-1)):
        back = terms.sub(FALSE, items.step)
        span = Range(terms.add(items.stop, back), terms.add(items.start, back), back)
        return Stream(lambda body, _: each_item(span, body))
    if type(items) is Sequence and items.kind is not deque and items.length().op != "const":
        # A cursor would have a position that is not concrete.
        row, changes = items.slice(None, None, -1), items.home.changes

        def visit(body: Body, item: Value) -> None:
            if items.home.changes != changes:
                refuse("a change to a list during a loop over it in reverse")
            body(item)

        return Stream(lambda body, _: each_item(row, partial(visit, body)))
    if not _has_positions(items):
        unfit(items, "`reversed` on")
    return Cursor(items, integer(terms.shift(length(items), -1)), -1)


def zip_(*sources: Value) -> Value:
    """One of them hands out its items, and the others are read by position."""
    at = next((at for at, own in enumerate(sources) if type(own) is Either), None)
    if at is not None:
        return each(sources[at], lambda own: zip_(*sources[:at], own, *sources[at + 1 :]))
    cursors = list(map(iter_, sources))
    streams = [at for at, own in enumerate(cursors) if type(own) is Stream]
    lead = streams[0] if streams else 0
    if len(streams) > 1 or any(type(own) is Cursor for own in sources[:lead]):
        refuse("`zip` of these iterators")

    def push(body: Body, end: Jump) -> None:
        def check_earlier() -> None:
            for cursor in cursors[:lead]:
                end.take_if(terms.not_(has_next(cursor)))

        def visit(item: Value) -> None:
            body(
                tuple([item if at == lead else advance(own, end) for at, own in enumerate(cursors)])
            )
            check_earlier()

        check_earlier()
        each_item((cursors if streams else sources)[lead] if sources else (), visit)

    return Stream(lambda body, _: block(partial(push, body)))


def sorted_(items: Value, /, *, key: Value = None, reverse: Value = False) -> Value:
    is_reversed = terms.not_(terms.eq(index_of(reverse), FALSE))
    return each(
        key,
        lambda own: branch(is_reversed, *(partial(sort, items, own, way) for way in (True, False))),
    )


def sort_in_place(items: Sequence, *, key: Value = None, reverse: Value = False) -> None:
    result = partial(sorted_, items.copy(list), key=key, reverse=reverse)
    if key is not None:
        # Python empties the list while the key runs.
        items.truncate(FALSE)
        result = partial(strictly, "a key that raises", result) if run.handlers else result
    each(changing_nothing(run.homes, "a key with a side effect", result), items.replace)


def deque_(iterable: Value = (), maxlen: Value = None) -> Value:
    def make(most: Value) -> Sequence:
        made = Sequence(deque)
        if most is not None:
            made.maxlen = integer(size_of(most))
            crash_if(terms.lt(term_of(made.maxlen), FALSE), ValueError)
        extend(made, iterable)
        return made

    return each(maxlen, make)


def insert(items: Sequence, index: Value, item: Value, /) -> None:
    if items.maxlen is not None:
        crash_if(terms.le(term_of(items.maxlen), items.length()), IndexError)
    items.insert(size_of(index), item)


def copy_(value: Value, /) -> Value:
    if type(value) is Either:
        return each(value, copy_)
    if type(value) is Sequence:
        items = value.copy(value.kind)
        items.maxlen = value.maxlen
        return items
    if type(value) is not Table:
        return (
            value if is_concrete(value) or isinstance(value, (tuple, Int)) else refuse("this copy")
        )
    table = new_table(value.kind)
    table.factory = value.factory
    for there, entry in value.present():
        table.put(entry.key, entry.value.read(), there)
    return table


def defaultdict_(factory: Value = None, /) -> Table:
    made = new_table(defaultdict)
    made.factory = (
        factory if factory is None or type(factory) is Function else refuse("this factory")
    )
    return made


def filled(kind: type, update: Value, source: Value = MISSING, /) -> Table:
    made = new_table(kind)
    if source is not MISSING:
        call(update, made, source)
    return made


def get(table: Table, key: Value, default: Value = None, /) -> Value:
    return value_found(table.find(hashable(key)), lambda: default)


def combine(name: str, target: Table, /, *others: Value) -> Table:
    for other in others:
        each(other, partial(_combine_with, name, target))
    return target


def _combine_with(name: str, target: Table, other: Value) -> None:
    if type(other) is Stream and name in ("or_", "sub"):
        # The generator sees each change as it is made.
        each_item(other, lambda item: update_set(name, target, new_set((item,))))
    else:
        update_set(name, target, _read_in_part(other) if name == "and_" else new_set(other))


def _read_in_part(items: Value) -> Table:
    """As a set, where Python may stop before the end. So reading on must make no difference."""
    what = "an iterator that Python may not finish"
    return changing_nothing(run.homes, what, partial(strictly, what, partial(new_set, items)))  # type: ignore[no-any-return]


def relate(name: str, a: Table, other: Value, /) -> Value:
    b = _read_in_part(other)
    if name == "isdisjoint":
        return boolean(terms.not_(truth(combine("and_", b, a))))
    return boolean(is_subset(a, b) if name == "issubset" else is_subset(b, a))


def isinstance_(value: Value, classes: Value, /) -> Value:
    def test(own: Value, wanted: Value) -> bool:
        if type(wanted) is tuple:
            return any(test(own, part) for part in wanted)
        kind = wanted.native if type(wanted) is Function else None
        # We do not know the real class of these, but it is none of the basic ones.
        is_vague = type(own) in (Function, Stream, Cursor, Opaque)
        if not isinstance(kind, type) or (is_vague and kind not in (int, list, tuple, dict, set)):
            refuse("this `isinstance`")
        return issubclass(kind_of(own), kind)

    return each(value, lambda own: test(own, classes))


def int_(value: Value = 0, /, *base: Value) -> Value:
    return in_python("`int`", int, value, *base) if base else rounded(int, value)


def float_(value: Value = 0.0, /) -> Value:
    if isinstance(value, Int) and max(value.term.high, -value.term.low) < 1 << 53:
        return Quotient(value.term, TRUE, float)
    return in_python("`float`", float, value)


def fraction(above: Value = 0, below: Value = MISSING, /) -> Value:
    args = (above,) if below is MISSING else (above, below)
    if is_concrete(args) or not all(map(is_integer, args)):
        return in_python("`Fraction`", Fraction, *args)
    return quotient(term_of(above), TRUE if below is MISSING else term_of(below), Fraction)


def divmod_(a: Value, b: Value, /) -> Value:
    return binary("floordiv", a, b), binary("mod", a, b)


def pow_(base: Value, exp: Value, mod: Value = None) -> Value:
    return binary("pow", base, exp) if mod is None else in_python("`pow`", pow, base, exp, mod)


def count_bits(name: str, number: Value, /) -> Value:
    """`bit_length` or `bit_count`."""
    size = magnitude(term_of(number))
    if size.high >= 1 << MAX_BITS:
        return in_python(f"`{name}`", getattr(int, name), number)
    powers = [1 << at for at in range(size.high.bit_length())]
    if name == "bit_length":
        return integer(terms.count(terms.le(const(power), size) for power in powers))
    bits = (operate("mod", operate("floordiv", integer(size), power), 2) for power in powers)
    return integer(terms.count(map(term_of, bits)))


def arrangements(
    native: Callable[..., Iterable[tuple[int, ...]]], iterable: Value, r: Value = None
) -> Value:
    """`permutations` and both kinds of `combinations`. Python arranges the positions."""
    pool = collect(iterable)
    if native is itertools.permutations and r is None:
        r = integer(pool.length())
    crash_if(terms.lt(index_of(r), FALSE), ValueError)
    items = pool.items()

    def push(body: Body, size: int) -> None:
        for places in native(range(len(items)), size) if size >= 0 else ():
            run.step()
            when(
                terms.all_of(items[at][0] for at in places),
                body,
                tuple(items[at][1] for at in places),
            )

    return Stream(lambda body, _: by_cases("a size", partial(push, body), r))


def product(*iterables: Value, repeat: Value = 1) -> Value:
    pools = [collect(own).items() for own in iterables]
    crash_if(terms.lt(index_of(repeat), FALSE), ValueError)

    def push(body: Body, times: int) -> None:
        for row in itertools.product(*pools * times):
            run.step()
            when(terms.all_of(own[0] for own in row), body, tuple(own[1] for own in row))

    return Stream(lambda body, _: by_cases("`repeat`", partial(push, body), repeat))


def below(count: Value, /) -> Value:
    """The one draw that `chance.py` makes all others of."""
    size = index_of(count)
    refuse_if(terms.le(size, FALSE), "a draw from nothing")
    if size.high > MAX_ITEMS:
        refuse("a draw from so many values")
    run.oldest_changed = 0
    pick = terms.least(
        terms.choice(max(size.high, 1)), terms.greatest(terms.shift(size, -1), FALSE)
    )
    run.draws.append((run.here(), pick))
    return integer(pick)


def cached(function: Value, most: Value = None, is_lasting: bool = False) -> Function:
    """By `functools.cache`. One that outlives the call must hold nothing that can change."""
    outer, run.guard = run.guard, ALWAYS if is_lasting else run.guard
    memo, run.guard = new_table(dict), outer

    def invoke(*args: Value, **named: Value) -> Value:
        # One `int` alone is its own key, and so differs from an equal `bool` or `float`.
        is_bare = len(args) == 1 and not named and each(args[0], lambda own: kind_of(own) is int)
        key = hashable((is_bare, args, tuple(named.items())))

        def compute() -> Value:
            value = call(function, *args, **named)
            if is_lasting:
                what = "a cache of what can change"
                catching(lambda: hashable(value), [((TypeError,), lambda: refuse(what))])
            oldest = run.oldest_changed
            memo.put(key, value)
            run.oldest_changed = oldest
            if most is not None:
                refuse_if(terms.lt(index_of(most), length(memo)), "a cache that overflows")
            return value

        if is_lasting:
            compute = partial(changing_nothing, run.homes, "a cached side effect", compute)
        return value_found(memo.find(key), compute)

    return Function(invoke)


def lru_cache(maxsize: Value = 128) -> Value:
    if type(maxsize) is Function:
        return cached(maxsize, 128)
    return Function(lambda function: cached(function, maxsize))


def partial_(function: Value, /, *args: Value, **named: Value) -> Function:
    return Function(lambda *more, **others: call(function, *args, *more, **{**named, **others}))


def tuple_(items: Value = (), /) -> Value:
    return as_tuple(collect(items))
