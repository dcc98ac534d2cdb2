//! Corners of the library and of literals. Each expected value is what MiniZinc 2.10 gives.

use super::{answers, assert_refused, lower, parse};
use crate::budget::Budget;
use crate::ir::{Cells, Field, IndexRange};
use crate::lang::Base;

const THREE: &str = "array[1..3] of var 1..2: x;";

#[test]
fn a_value_that_is_covered_twice_counts_twice_when_the_cover_is_closed() {
    let with = |name: &str| {
        answers(&format!(
            "{THREE} constraint {name}(x, [1, 1, 2], [2, 2, 0], [3, 3, 3]);"
        ))
    };
    assert_eq!(with("global_cardinality_closed"), "");
    assert_eq!(with("global_cardinality_low_up_closed"), "");
    assert_eq!(with("global_cardinality"), "1 1 1, 1 1 2, 1 2 1, 2 1 1");
}

#[test]
fn the_intersection_of_no_sets_is_undefined() {
    for sets in [
        "array[1..0] of var set of 1..2: s;",
        "array[1..0] of set of int: s = [];",
    ] {
        let model = format!("{sets} var bool: b; constraint b = (card(array_intersect(s)) >= 0);");
        assert_eq!(answers(&model), "0");
    }
}

#[test]
fn further_constraints_have_their_solutions() {
    for (constraint, expected) in [
        ("all_different(x, {1})", "1 1 1, 1 1 2, 1 2 1, 2 1 1"),
        ("alldifferent(x, {})", ""),
        ("distribute([1, 2], [x[1], 2], x)", "1 2 2"),
        ("bin_packing_load(x, [1, 2, 4]) = [5, 2]", "1 2 1"),
        (
            "network_flow([| 1, 2 | 2, 3 | 1, 3 |], [3, 0, -3], x)",
            "1 1 2, 2 2 1",
        ),
        (
            "network_flow_cost([| 1, 2 | 2, 3 | 1, 3 |], [3, 0, -3], [1, 1, 5], x, 9)",
            "2 2 1",
        ),
        (
            r#"trace("here") /\ trace("x", x) = [2, trace_exp(1), 2]"#,
            "2 1 2",
        ),
    ] {
        assert_eq!(
            answers(&format!("{THREE} constraint {constraint};")),
            expected,
            "{constraint}"
        );
    }
}

#[test]
fn literals_may_have_indices() {
    for value in [
        "[0: 5, 1: 7][1]",
        "[3: 7, 2: 5][3]",
        "[0: 5, 7][1]",
        "[B: 7, A: 5][B]",
        "[| A: B: | 0: 1, 7 | 1: 3, 4 |][0, B]",
        "[| 0: 1: | 1, 2 | 7, 4 |][2, 0]",
        "[| A: 1, 2 | B: 3, 7 |][B, 2]",
    ] {
        assert_eq!(
            answers(&format!(
                "enum E = {{A, B}}; var 0..9: x; constraint x = {value};"
            )),
            "7",
            "{value}"
        );
    }
    for (value, reason) in [
        ("[0: 5, 2: 7]", "must form a range"),
        ("[0: 5, 0: 7]", "must form a range"),
        ("[5, 2: 7]", "before every item, or just the first"),
        ("[0: 5, 1: 7, 9]", "before every item, or just the first"),
        ("{0: 5}", "only an array has indices"),
        ("[| 0: 1, 2 | 3, 4 |]", "every row starts with one index"),
        ("[| 0: 1: 2: | 1, 2 |]", "do not fit 2 items"),
    ] {
        assert_refused(
            parse(&format!("any: a = {value};")).and_then(|model| lower(&model, &[])),
            reason,
        );
    }
}

#[test]
fn a_list_starts_at_one() {
    let from_two = "array1d(2..3, [5, 6])";
    for model in [
        format!(
            "function int: head(list of int: a) = a[1]; var 0..9: x; constraint x = head({from_two});"
        ),
        format!("list of int: a = {from_two};"),
        format!("function list of int: f() = {from_two}; constraint f()[2] = 5;"),
    ] {
        assert_refused(lower(&parse(&model).unwrap(), &[]), "[1..2] against [2..3]");
    }
    assert_eq!(
        answers("list of int: a = array1d(3..2, []); var 0..1: x; constraint x = length(a);"),
        "0"
    );
}

#[test]
fn a_model_may_have_inputs_and_computed_parameters_alone() {
    let model = parse(
        r#"int: n; int: r = 2 * n; array[0..1] of bool: odd = array1d(0..1, [(n + i) mod 2 = 1 | i in 0..1]);
           set of int: s = {n, n + 2}; float: third = n / 3; string: caption = "n"; enum E = {A};"#,
    )
    .unwrap();
    let shape = lower(&model, &[Field::scalar(3)]).unwrap();
    assert!(shape.graph.vars().is_empty() && shape.constraints.is_empty());
    let names: Vec<&str> = model
        .parameters()
        .iter()
        .map(|declared| &*declared.name)
        .collect();
    assert_eq!(names, ["r", "odd", "s", "third"]);
    assert_eq!(model.parameters()[3].base, Base::Float);

    let n = Field::scalar(3);
    let value = |parameter| {
        model
            .parameter(parameter, &[Some(&n)], Budget::UNLIMITED)
            .unwrap()
    };
    assert_eq!(value(0), Field::scalar(6));
    assert_eq!(
        value(1),
        Field::array(
            vec![IndexRange { low: 0, high: 1 }],
            Cells::Ints(vec![1, 0])
        )
    );
    assert_eq!(
        (value(2).universe, value(2).cells),
        (
            Some(IndexRange { low: 3, high: 5 }),
            Cells::Ints(vec![1, 0, 1])
        )
    );
    assert_eq!(
        model
            .floats("third", &[Some(&n)], Budget::UNLIMITED)
            .unwrap(),
        [1.0]
    );
}
