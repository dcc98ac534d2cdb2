"""Going through the items of a value. The body runs once for each item that there may be."""

from __future__ import annotations

from collections import deque
from functools import partial

from . import terms
from .arithmetic import in_python
from .cells import changing_nothing
from .objects import Body, Cursor, Indifference, Instance, Range, Stream, View, call
from .paths import Jump, Loop, block, crash, each, refuse, refuse_if, run, when
from .sequences import Sequence
from .tables import Entry, Table
from .terms import FALSE, TRUE, Term, const
from .values import Either, Value, integer, is_integer, kind_of, term_of

#: A range with no more possible values is unrolled whole, with each value concrete.
MAX_SPAN = 300


def each_item(value: Value, body: Body, indifference: Indifference = None) -> None:
    kind = type(value)
    if isinstance(value, (tuple, range, str)):
        for item in value:
            run.step()
            body(item)
    elif kind is Sequence:
        _each_in_sequence(value, body)
    elif kind is Range:
        block(partial(_each_in_range, value, body))
    elif kind is Stream:
        value.push(body, indifference)
    elif kind is Table:
        _each_in_table(View(value, "keys"), body, indifference)
    elif kind is View:
        _each_in_table(value, body, indifference)
    elif kind is Cursor:
        block(partial(_drain, value, body))
    elif kind is Either:
        each(value, lambda own: each_item(own, body, indifference))
    elif kind is Instance and value.method("__iter__"):
        each_item(call(value.method("__iter__"), value), body)
    else:
        unfit(value, "iteration over")


def begun(value: Value) -> Value:
    """Stands for `iter(value)`, made now and gone through later."""
    kind = type(value)
    if kind is Either:
        return each(value, begun)
    if kind is Instance and value.method("__iter__"):
        return begun(call(value.method("__iter__"), value))
    if kind in (Table, View):
        table = value if kind is Table else value.table
        has_changed = partial(table.resized_since, len(table.resizes))
    elif kind is Sequence and value.kind is deque:
        has_changed = partial(lambda old: const(value.home.changes != old), value.home.changes)
    elif kind in (Sequence, Range, Stream, Cursor) or isinstance(value, (tuple, range, str)):
        return value
    else:
        return unfit(value, "iteration over")

    def push(body: Body, indifference: Indifference) -> None:
        refuse_if(has_changed(), "a change under an iterator")
        each_item(value, body, indifference)

    return Stream(push, is_of_set=kind_of(value) in (set, frozenset))


def unfit(value: Value, what: str) -> Value:
    """A plain value makes Python raise a `TypeError`. Another may support what we do not."""
    if value is None or is_integer(value) or type(value) is float:
        crash(TypeError)
    refuse(f"{what} {name_of(value)}")


def name_of(value: Value) -> str:
    return f"`{kind_of(value).__name__}`"


def _each_in_sequence(items: Sequence, body: Body) -> None:
    if items.kind in (list, tuple):
        return items.each_item(body)

    def visit(item: Value) -> None:
        changes = items.home.changes
        body(item)
        if items.home.changes != changes:
            refuse("a change to a deque during a loop over it")

    items.each_item(visit)


def _each_in_range(span: Range, body: Body, end: Jump) -> None:
    start, stop, step = span.start, span.stop, span.step
    first, last = (start.low, stop.high) if step.low > 0 else (start.high, stop.low)
    is_short = step.op == "const" and (last - first) / step.data <= MAX_SPAN
    if is_short and start.op != "const" and abs(step.data) == 1:
        for own in map(const, range(first, last, step.data)):
            has_begun = terms.le(start, own) if step is TRUE else terms.le(own, start)
            when(terms.and_(has_begun, span.is_before_end(own)), body, own.data)
        return
    loop, value = Loop("the loop"), start
    while True:
        end.take_if(terms.not_(span.is_before_end(value)))
        run.step() if is_short else loop.next_round()
        body(integer(value))
        value = terms.add(value, step)


def shown_part(part: str, entry: Entry) -> Value:
    if part == "keys":
        return entry.key
    return entry.value.read() if part == "values" else (entry.key, entry.value.read())


def _each_in_table(view: View, body: Body, indifference: Indifference) -> None:
    table, resizes = view.table, len(view.table.resizes)

    def visit(item: Value) -> None:
        item = item if table.is_set else shown_part(view.part, item)
        if table.is_set and indifference is not None:
            what = "a side effect in a generator over a set"
            changing_nothing(indifference, what, lambda: body(item))
        else:
            body(item)
        refuse_if(table.resized_since(resizes), "a change of size during a loop over it")

    if not table.is_set:
        items = table.present()
    else:
        items = table.members_in_any_order() if indifference is None else table.members()
        run.unordered += indifference is not None
    for condition, item in items:
        when(condition, visit, item)


def _drain(cursor: Cursor, body: Body, end: Jump) -> None:
    loop, known = Loop("the loop"), length(cursor.source).high
    while True:
        item = advance(cursor, end)
        known -= 1
        run.step() if 0 <= known < MAX_SPAN else loop.next_round()
        body(item)


def has_next(cursor: Cursor) -> Term:
    position = term_of(cursor.position.read())
    return terms.and_(terms.le(FALSE, position), terms.lt(position, length(cursor.source)))


def advance(cursor: Cursor, end: Jump, default: Value = None) -> Value:
    """The next item. Where there is none, it takes the jump."""

    def finish(_: None) -> None:
        cursor.position.write(-1)
        end.take(default)

    when(terms.not_(has_next(cursor)), finish, None)
    position, source = term_of(cursor.position.read()), cursor.source
    cursor.position.write(integer(terms.shift(position, cursor.step)))
    if kind_of(source) is range:
        return integer(Range.of(source).at(position))
    if isinstance(source, tuple) and position.op == "const":
        return source[position.data]
    return as_sequence(source).get(terms.greatest(position, FALSE))


def length(value: Value) -> Term:
    kind = type(value)
    if isinstance(value, (tuple, range, str)):
        return term_of(in_python("`len`", len, value) if kind is range else len(value))
    if kind is Sequence or kind is Range:
        return value.length()  # type: ignore[no-any-return]
    if kind is Table or kind is View:
        table = value if kind is Table else value.table
        return terms.count(condition for condition, _ in table.present())
    if kind is Either:
        return term_of(each(value, lambda own: integer(length(own))))
    if kind is Instance and value.method("__len__"):
        own = call(value.method("__len__"), value)
        if is_integer(own):
            refuse_if(terms.lt(term_of(own), FALSE), "a negative length")
            return term_of(own)
    return term_of(unfit(value, "`len` of"))


def collect(value: Value, kind: type = list, in_any_order: bool = False) -> Sequence:
    """A new sequence of the items."""
    if type(value) is Sequence:
        return value.copy(kind)
    if isinstance(value, (tuple, str)):
        return Sequence(kind, value)
    indifference = run.homes if in_any_order else None
    made = Sequence(kind)
    each_item(value, made.append, indifference)
    return made


def as_sequence(value: Value) -> Sequence:
    """For reading only."""
    return value if type(value) is Sequence else collect(value, kind_of(value))


def as_tuple(items: Sequence) -> Value:
    """A tuple of Python's own, where the length is concrete."""
    if items.length().op == "const":
        return tuple(items.laid_out()[0][: items.length().data])
    return items.copy(tuple)


def fixed_items(value: Value, what: str) -> tuple[Value, ...]:
    items = as_tuple(collect(value))
    return items if type(items) is tuple else refuse(f"{what} of a length that is not concrete")
