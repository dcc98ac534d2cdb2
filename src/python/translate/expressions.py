"""The value of an expression, and assignment to a target."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from . import terms
from .arithmetic import natively, unary
from .comparison import contains, equal, greater, hashable, identical, less, truth
from .containers import Slice, binary, get_item, new_set, new_table, set_item, text_of
from .iteration import as_tuple, begun, collect, each_item, fixed_items
from .objects import Body, Indifference, Instance, Stream, call
from .paths import branch, crash_if, each, refuse, refuse_if, run
from .scopes import Scope, default_names, define, outside
from .sequences import Sequence
from .tables import Table
from .terms import Term, const
from .values import Opaque, Value, boolean, is_concrete, is_integer, options_of, term_of

OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.MatMult: "matmul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
}
_UNARY = {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}


def _differ(a: Value, b: Value) -> Term:
    for there, own in options_of(a) + options_of(b):
        if type(own) is Instance and own.method("__ne__"):
            refuse_if(there, "`__ne__`")
    return terms.not_(equal(a, b))


TESTS: dict[type, Callable[[Value, Value], Term]] = {
    ast.Eq: equal,
    ast.NotEq: _differ,
    ast.Lt: less,
    ast.LtE: partial(less, or_equal=True),
    ast.Gt: greater,
    ast.GtE: partial(greater, or_equal=True),
    ast.Is: identical,
    ast.IsNot: lambda a, b: terms.not_(identical(a, b)),
    ast.In: lambda item, container: contains(container, item),
    ast.NotIn: lambda item, container: terms.not_(contains(container, item)),
}


def evaluate(node: ast.expr, scope: Scope) -> Value:
    if type(node) is ast.Name:
        return scope.get(node.id)
    if type(node) is ast.Constant:
        return node.value
    scope.visit(node)
    if type(node) not in _FORMS:
        refuse(f"`{ast.unparse(node).split()[0].strip('(')}` as an expression")
    return _FORMS[type(node)](node, scope)


def condition(node: ast.expr, scope: Scope) -> Term:
    """Its truth, without merging the values of an `and` or an `or`."""
    if not isinstance(node, ast.BoolOp):
        return truth(evaluate(node, scope))
    return term_of(_short_circuit(node, lambda own: boolean(condition(own, scope))))


def _short_circuit(node: ast.BoolOp, value_of: Callable[[ast.expr], Value], at: int = 0) -> Value:
    value = value_of(node.values[at])
    if at == len(node.values) - 1:
        return value
    goes_on = truth(value) if isinstance(node.op, ast.And) else terms.not_(truth(value))
    return branch(goes_on, lambda: _short_circuit(node, value_of, at + 1), lambda: value)


def _compare(node: ast.Compare, scope: Scope) -> Value:
    def from_operand(left: Value, at: int) -> Value:
        right = evaluate(node.comparators[at], scope)
        holds = TESTS[type(node.ops[at])](left, right)
        if at == len(node.ops) - 1:
            return boolean(holds)
        return branch(holds, lambda: from_operand(right, at + 1), bool)

    return from_operand(evaluate(node.left, scope), 0)


def _unary(node: ast.UnaryOp, scope: Scope) -> Value:
    if isinstance(node.op, ast.Not):
        return boolean(terms.not_(condition(node.operand, scope)))
    return unary(_UNARY[type(node.op)], evaluate(node.operand, scope))


def _display(nodes: list[ast.expr], scope: Scope) -> Sequence:
    items = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            items += collect(evaluate(node.value, scope)).items()
        else:
            items.append((terms.TRUE, evaluate(node, scope)))
    return Sequence.of(list, items)


def _tuple(nodes: list[ast.expr], scope: Scope) -> Value:
    if any(isinstance(node, ast.Starred) for node in nodes):
        return as_tuple(_display(nodes, scope))
    return tuple([evaluate(node, scope) for node in nodes])


def _call(node: ast.Call, scope: Scope) -> Value:
    function, args = evaluate(node.func, scope), _tuple(node.args, scope)
    named = {own.arg or refuse("`**`"): evaluate(own.value, scope) for own in node.keywords}
    scope.visit(node)
    args = args if type(args) is tuple else fixed_items(args, "`*`")
    run.callbacks += not scope.file
    try:
        return call(function, *args, **named)
    finally:
        run.callbacks -= not scope.file


def _dict(pairs: Value) -> Table:
    made = new_table(dict)
    each_item(pairs, lambda pair: made.put(hashable(pair[0]), pair[1]))
    return made


def _dict_display(node: ast.Dict, scope: Scope) -> Table:
    pairs = [
        (evaluate(key or refuse("`**`"), scope), evaluate(value, scope))
        for key, value in zip(node.keys, node.values)
    ]
    return _dict(tuple(pairs))


def _generator(node: Any, scope: Scope) -> Stream:
    """Of any comprehension. Python evaluates the first iterable at once, and the rest on demand."""
    first, clauses = begun(evaluate(node.generators[0].iter, scope)), node.generators
    targets = (own for clause in clauses for own in ast.walk(clause.target))
    names = {own.id for own in targets if isinstance(own, ast.Name)}
    parts = [node.key, node.value] if isinstance(node, ast.DictComp) else None

    def push(consumer: Body, indifference: Indifference) -> None:
        inner, consume = Scope(scope, names), outside(consumer)

        def loop(depth: int) -> None:
            if depth == len(clauses):
                consume(_tuple(parts, inner) if parts else evaluate(node.elt, inner))
                return
            clause = clauses[depth]

            def tested(at: int) -> None:
                if at == len(clause.ifs):
                    return loop(depth + 1)
                branch(condition(clause.ifs[at], inner), lambda: tested(at + 1))

            def visit(item: Value) -> None:
                assign(clause.target, item, inner)
                tested(0)

            each_item(evaluate(clause.iter, inner) if depth else first, visit, indifference)

        run.depth += 1
        try:
            loop(0)
        finally:
            run.depth -= 1

    return Stream(push, is_of_set=type(first) is Stream and first.is_of_set)


def _lambda(node: ast.Lambda, scope: Scope) -> Value:
    defaults = {name: evaluate(own, scope) for name, own in default_names(node.args)}
    return define(node, scope, defaults, partial(evaluate, node.body))


def _named(node: ast.NamedExpr, scope: Scope) -> Value:
    value = evaluate(node.value, scope)
    assign(node.target, value, scope)
    return value


def _formatted(node: ast.FormattedValue, scope: Scope) -> Value:
    value = evaluate(node.value, scope)
    form = evaluate(node.format_spec, scope) if node.format_spec else ""
    if is_concrete(value) and is_concrete(form):
        convert = {ord("r"): repr, ord("s"): str, ord("a"): ascii}.get(node.conversion)
        return natively(format, convert(value) if convert else value, form)
    if form != "":
        if not (is_integer(value) and is_concrete(form)) or form[-1] == "c" or node.conversion > 0:
            refuse("this format")
        natively(format, 0, form)
    return text_of(value)


def _text(node: ast.JoinedStr, scope: Scope) -> Value:
    parts = _tuple(node.values, scope)
    return "".join(parts) if is_concrete(parts) else Opaque(str)


def _yield(node: ast.Yield | ast.YieldFrom, scope: Scope) -> None:
    value = evaluate(node.value, scope) if node.value else None
    assert scope.consumer is not None
    if isinstance(node, ast.Yield):
        scope.consumer(value)
    else:
        each_item(value, scope.consumer)


def _slice(node: ast.Slice, scope: Scope) -> Slice:
    return Slice(*(own and evaluate(own, scope) for own in (node.lower, node.upper, node.step)))


_FORMS: dict[type, Callable[[Any, Scope], Value]] = {
    ast.BinOp: lambda node, scope: binary(
        OPERATORS[type(node.op)], evaluate(node.left, scope), evaluate(node.right, scope)
    ),
    ast.UnaryOp: _unary,
    ast.BoolOp: lambda node, scope: _short_circuit(node, lambda own: evaluate(own, scope)),
    ast.Compare: _compare,
    ast.IfExp: lambda node, scope: branch(
        condition(node.test, scope),
        lambda: evaluate(node.body, scope),
        lambda: evaluate(node.orelse, scope),
    ),
    ast.Call: _call,
    ast.Attribute: lambda node, scope: scope.world.attribute(
        evaluate(node.value, scope), node.attr
    ),
    ast.Subscript: lambda node, scope: get_item(
        evaluate(node.value, scope), evaluate(node.slice, scope)
    ),
    ast.Slice: _slice,
    ast.Tuple: lambda node, scope: _tuple(node.elts, scope),
    ast.List: lambda node, scope: _display(node.elts, scope),
    ast.Set: lambda node, scope: new_set(_display(node.elts, scope)),
    ast.Dict: _dict_display,
    ast.GeneratorExp: _generator,
    ast.ListComp: lambda node, scope: collect(_generator(node, scope)),
    ast.SetComp: lambda node, scope: new_set(_generator(node, scope)),
    ast.DictComp: lambda node, scope: _dict(_generator(node, scope)),
    ast.Lambda: _lambda,
    ast.NamedExpr: _named,
    ast.JoinedStr: _text,
    ast.FormattedValue: _formatted,
    ast.Yield: _yield,
}


def statement_expression(node: ast.expr, scope: Scope) -> None:
    """What `yield from` gives is not kept, so it may stand only here."""
    _yield(node, scope) if isinstance(node, ast.YieldFrom) else evaluate(node, scope)


def assign(target: ast.expr, value: Value, scope: Scope) -> None:
    if isinstance(target, ast.Name):
        scope.set(target.id, value)
    elif isinstance(target, ast.Subscript):
        set_item(evaluate(target.value, scope), evaluate(target.slice, scope), value)
    elif isinstance(target, ast.Attribute):
        scope.world.set_attribute(evaluate(target.value, scope), target.attr, value)
    elif isinstance(target, (ast.Tuple, ast.List)):
        for own, item in zip(target.elts, each(value, partial(_unpack, target.elts))):
            assign(own.value if isinstance(own, ast.Starred) else own, item, scope)


def _unpack(targets: list[ast.expr], value: Value) -> tuple[Value, ...]:
    star = next((at for at, own in enumerate(targets) if isinstance(own, ast.Starred)), None)
    if star is None and type(value) is tuple and len(value) == len(targets):
        return value
    items, count = collect(value), const(len(targets) - (star is not None))
    fits = terms.eq(count, items.length()) if star is None else terms.le(count, items.length())
    crash_if(terms.not_(fits), ValueError)

    def part(at: int) -> Value:
        if at == star:
            after = len(targets) - at - 1
            return items.slice(const(at), const(-after) if after else None, 1)
        return items.get(const(at if star is None or at < star else at - len(targets)))

    return tuple(map(part, range(len(targets))))
