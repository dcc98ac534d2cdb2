//! Data files and outputs in MiniZinc's notations. Each accepted text is one that MiniZinc 2.10
//! reads or prints.

use super::{assert_refused, cells, claims, read, try_problem, try_read};
use crate::problem::{Claim, Problem, Statement};

fn problem(model: &str) -> Problem {
    try_problem(model, "").unwrap()
}

#[test]
fn data_may_use_the_models_names_in_any_order() {
    for (model, data, expected) in [
        (
            "int: none = -1; array[1..2] of int: w;",
            "w = [3, none];",
            vec![vec![3, -1]],
        ),
        (
            "int: n; set of int: Row = 1..n; array[Row, Row] of int: w;",
            "w = array2d(Row, Row, [1, 2, 3, 4]); n = 2;",
            vec![vec![2], vec![1, 2, 3, 4]],
        ),
        (
            "int: n; int: m = 2 * n; array[1..2] of int: a; int: k; function int: f(int: v) = v * n;",
            "a = [m, f(k)]; k = n + 1; n = 3;",
            vec![vec![3], vec![6, 12], vec![4]],
        ),
        (
            "enum E; array[E] of E: next; set of E: s;",
            "next = [B: A, A: enum_next(E, A)]; s = A..B; E = {A, B};",
            vec![vec![2], vec![2, 1], vec![1, 1]],
        ),
        (
            "enum E = {A, B}; E: last = B; array[E, E] of E: t;",
            "t = array2d(E, E, [A, last, last, A]);",
            vec![vec![1, 2, 2, 1]],
        ),
    ] {
        assert_eq!(cells(&read(&problem(model), data)), expected, "{data}");
    }
    let two = problem("int: n; int: k; var 0..1: x;");
    assert_refused(
        try_read(&two, "n = k; k = n;"),
        "in:1:1: the value of `n` uses an input",
    );
    assert_refused(try_read(&two, "n = k + 1;"), "uses an input that has none");
    assert_refused(
        try_read(&two, "n = x; k = 1;"),
        "cannot see the model's variables",
    );
}

#[test]
fn what_only_the_output_uses_is_passed_over() {
    let labelled = problem(
        r#"int: n; array[1..n] of string: label; float: scale; int: width :: output_only;
           string: title = "of " ++ label[1]; var 1..n: r; output [title, label[fix(r)]];"#,
    );
    for data in [
        r#"n = 2; label = ["a", "b"]; scale = 0.5; width = 3;"#,
        r#"{"n": 2, "label": ["a", "b"], "scale": 0.5}"#,
        "n = 2;",
    ] {
        assert_eq!(cells(&read(&labelled, data)), [[2]], "{data}");
    }
    assert_refused(
        try_problem(r#"string: s; constraint s = "a";"#, ""),
        "only the output can use `s`",
    );
}

#[test]
fn json_may_have_comments_and_flat_lists() {
    let grid = problem("int: n; array[1..n, 0..1] of int: a;");
    let data = r#"{"_comment": "two rows", "a": [1, 2, 3, 4], "n": 2, "_seed": [7]}"#;
    assert_eq!(
        read(&grid, data),
        read(&grid, r#"{"n": 2, "a": [[1, 2], [3, 4]]}"#)
    );
    assert_refused(
        try_read(&grid, r#"{"n": 2, "a": [1, 2, 3]}"#),
        "3 values, which do not fit",
    );
    let open = problem("array[int, int] of int: a;");
    assert_refused(
        try_read(&open, r#"{"a": [1, 2]}"#),
        "needs a list for each row",
    );
}

#[test]
fn an_input_list_starts_at_one() {
    let list = problem("list of int: a;");
    assert_refused(
        try_read(&list, "a = array1d(2..3, [5, 6]);"),
        "index sets 2..3, expected 1..2",
    );
}

#[test]
fn outputs_are_read_as_minizinc_prints_them() {
    let anonymous = "enum P = anon_enum(3); enum E; int: n;";
    for (variable, format, output, expected) in [
        (
            "array[0..1] of var 0..2",
            "dzn",
            "x = [0: 1, 1: 0];",
            vec![1, 0],
        ),
        (
            "array[E] of var 0..2",
            "dzn",
            "x = [A: 2, B: 0];",
            vec![2, 0],
        ),
        ("var P", "dzn", "x = to_enum(P, 2);", vec![2]),
        ("array[E] of var E", "dzn", "x = [A: B, B: B];", vec![2, 2]),
        (
            "var set of P",
            "dzn",
            "x = {to_enum(P,1), to_enum(P,3)};",
            vec![1, 0, 1],
        ),
        (
            "array[P] of var P",
            "dzn",
            "x = [to_enum(P,1): to_enum(P,3), to_enum(P,2): to_enum(P,1), to_enum(P,3): to_enum(P,1)];",
            vec![3, 1, 1],
        ),
        (
            "array[0..1, E] of var 0..9",
            "dzn",
            "x = \n[|    A: B: \n | 0: 1, 2\n | 1: 3, 4\n |];",
            vec![1, 2, 3, 4],
        ),
        (
            "array[E, 1..2] of var 0..9",
            "dzn",
            "x = [| A: 1, 2 | B: 3, 4 |];",
            vec![1, 2, 3, 4],
        ),
        (
            "array[E, 1..1, 0..0] of var 0..9",
            "dzn",
            "x = array3d(A..B, 1..1, 0..0, [5, 6]);",
            vec![5, 6],
        ),
        ("var P", "json", r#"{"x": {"e": "P", "i": 3}}"#, vec![3]),
    ] {
        let problem = problem(&format!("{anonymous} {variable}: x;"));
        let claim = claims(&problem, Some(format), "E = {A, B}; n = 1;", output).remove(0);
        let cells = Statement::Cells {
            variable: 0,
            cells: expected,
        };
        assert_eq!(claim, Ok(Claim::Possible(vec![cells])), "{output}");
    }
    let from_zero = problem("int: n; array[0..1] of var 0..2: x;");
    let shifted = claims(&from_zero, None, "n = 1;", "x = [1: 1, 2: 0];").remove(0);
    assert_refused(shifted, "index sets 1..2, expected 0..1");
}
