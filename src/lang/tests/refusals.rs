//! Whatever is not supported, wrong or too large is refused, with its cause and its place.

use super::{assert_refused, lower, parse};

#[test]
fn unsupported_constructs_are_refused_by_name_even_where_nothing_reaches_them() {
    for (text, reason) in [
        ("var float: f;", "float variables"),
        ("var 0.0..1.0: f;", "does not take (float, float)"),
        ("var 1..4: x; constraint x / 2 > 1;", "float variables"),
        (
            "float: f; constraint f > 1;",
            "inputs of type `string` or `float`",
        ),
        ("var opt 1..3: x;", "option types"),
        ("int: k = <>;", "option types"),
        ("tuple(int, int): t;", "tuples and records"),
        ("any: t = (1, 2);", "tuples and records"),
        ("type Small = 1..3;", "type synonyms"),
        (
            "enum A = {P}; enum B = Wrap(A) ++ {Q};",
            "enum constructors",
        ),
        (
            "any: a = [i: 5 | i in 1..2];",
            "indices inside comprehensions",
        ),
        ("function $T: f($T: v) = v;", "generic types such as `$T`"),
        ("predicate native(var int: v);", "has no body"),
        (
            "predicate unused(var int: v) = geost(v);",
            "m.mzn:1:32: `geost` is neither defined",
        ),
        ("include \"mdd.mzn\";", "\"mdd.mzn\" is neither a file"),
        (
            "var 1..2: x; constraint alldifferent([i | i in 1..2 where x > i]);",
            "an array of `opt`",
        ),
    ] {
        assert_refused(parse(text), reason);
    }
}

#[test]
fn syntax_and_type_errors_name_their_cause() {
    for (text, reason) in [
        ("int: n\nint: m;", "m.mzn:2:1: expected `;`, found `int`"),
        (
            "output [\"a\"]\nconstraint false;",
            "expected `;`, found `constraint`",
        ),
        ("constraint 1 < 2 < 3;", "cannot be chained"),
        ("constraint not 1 = 2;", "`not` does not take (int)"),
        ("int: n = 99999999999999999999;", "does not fit in 64 bits"),
        ("/* open", "never closed"),
        ("int: n = 1 # 2;", "stray character '#'"),
        ("any: a = [| 1, 2 | 3 |];", "this row has 1 items"),
        (
            "constraint if false then y > 0 else true endif;",
            "`y` is not declared",
        ),
        ("int: n; bool: n;", "`n` is already declared"),
        ("int: n = 1; n = 2;", "already has a value"),
        (
            "var 1..2: x; int: k = x;",
            "expected `int`, found `var int`",
        ),
        (
            "enum A = {P}; enum B = {Q}; constraint P = Q;",
            "`=` does not take (A, B)",
        ),
        (
            "enum A = {P}; array[A] of int: a = [4]; int: k = a[1];",
            "an index of type `A`",
        ),
        (
            "array[1..2, 1..2] of var bool: a; constraint a[1];",
            "an array of 1 dimension",
        ),
        ("constraint 3;", "expected a Boolean"),
        (
            "var bool: b; constraint assert(b, \"no\");",
            "cannot depend on variables",
        ),
        ("var 1..2: x; 1..ub(x): n;", "cannot depend on x"),
        ("solve satisfy; solve satisfy;", "only one solve item"),
    ] {
        assert_refused(parse(text), reason);
    }
}

fn assert_refused_when_lowered(cases: &[(&str, &str)]) {
    for (text, reason) in cases {
        assert_refused(lower(&parse(text).unwrap(), &[]), reason);
    }
}

#[test]
fn errors_of_evaluation_name_their_cause() {
    assert_refused_when_lowered(&[
        ("int: k = 4611686018427387904 * 2;", "integer overflow"),
        (
            "var 0..4000000000: x; constraint x * x * x > 5;",
            "integer overflow",
        ),
        (
            "int: k = min(i in 2..1)(i);",
            "minimum or maximum of nothing",
        ),
        ("1..3: k = 4;", "`k` is outside its declared domain"),
        (
            "array[0..1] of int: a = [1, 2];",
            "index set mismatch in `a`",
        ),
        (
            "constraint array1d(0..1, [1, 2]) = [1, 2];",
            "index set mismatch",
        ),
        ("array[{1, 3}] of var bool: a;", "without gaps"),
        ("int: a = b; int: b = a;", "in terms of itself"),
        (
            "var 0..3: x; constraint not let { var 0..3: y } in x = y + y;",
            "negated or mixed context",
        ),
        (
            "var bool: b; constraint b <-> let { var bool: c } in c;",
            "negated or mixed context",
        ),
        ("var int: x; constraint x > 0;", "give `x` no upper bound"),
        (
            "var int: x; var bool: b; constraint b -> x in 1..3;",
            "give `x` no upper bound",
        ),
        ("var 1..2: x; int: k = fix(x);", "not fixed"),
        (
            "var -1..1: d;\nconstraint cumulative([0], [d], [1], 1);",
            "m.mzn:2:12: durations and demands",
        ),
    ]);
}

#[test]
fn work_past_a_limit_is_refused() {
    assert_refused_when_lowered(&[
        (
            "function int: f(int: k) = f(k + 1); int: k = f(0);",
            "recursion is more than",
        ),
        (
            "predicate p(int: k) = p(k + 1); constraint p(0);",
            "recursion is more than",
        ),
        (
            "int: k = sum(i in 1..1000000, j in 1..i)(0);",
            "more than 100000000 steps",
        ),
        (
            "array[1..100000, 1..100000] of var bool: a;",
            "too large to encode",
        ),
        ("var set of 1..1000000000: s;", "too large to encode"),
        (
            "any: a = set2array(1..1000000000);",
            "at most 10000000 items",
        ),
        (
            "function string: f(string: s) = f(s ++ s); string: s = f(\"a\");",
            "too large",
        ),
    ]);
}

#[test]
fn a_loop_with_more_rounds_than_steps_is_refused_unless_it_ends_early() {
    assert_refused_when_lowered(&[
        (
            "int: k = sum(i in 1..1000000000000)(0);",
            "a loop of 1000000000000 rounds",
        ),
        (
            "var bool: b; constraint forall(i, j, k in 1..1000 where i < j)(b);",
            "a loop of 1000000000 rounds",
        ),
        (
            "int: n = 20000; any: s = {0 | i in 1..n, j in 1..n + 1};",
            "a loop of 400020000 rounds",
        ),
    ]);
    let long_but_allowed = "int: later = sum(i in 1..2000000)(0);";
    for early in [
        "bool: k = exists(i in 1..1000000000)(i > 1000000);",
        "bool: k = forall(i in 1..1000000000)(i < later + 8);",
        "int: k = sum(i in 1..20000 where i = 1, j in 1..20000)(0);",
        "int: k = sum(i in 1..2000000, j in 1..1000 div i)(0);",
    ] {
        let model = parse(&format!("{early} {long_but_allowed}")).unwrap();
        assert!(lower(&model, &[]).is_ok(), "{early}");
    }
}

#[test]
fn any_deep_nesting_is_refused_and_the_deepest_allowed_works() {
    let shapes = [
        ("(", ")"),
        ("-", ""),
        ("1 + ", ""),
        ("abs(", ")"),
        ("[", "][1]"),
        ("let {} in ", ""),
        ("if false then 1 else ", " endif"),
    ];
    for (open, close) in shapes {
        let nested =
            |depth: usize| format!("int: k = {}1{};", open.repeat(depth), close.repeat(depth));
        assert_refused(parse(&nested(50_000)), "nested more than 2000 levels");
        assert!(lower(&parse(&nested(990)).unwrap(), &[]).is_ok());
    }
    let chain: String = (0..20_000)
        .map(|k| format!("any: k{k} = k{};", k + 1))
        .collect();
    assert!(lower(&parse(&format!("{chain} int: k20000 = 0;")).unwrap(), &[]).is_ok());
}
