//! What a model says about its inputs: frames, preconditions, includes and data files.

use super::{assert_refused, list, lower, parse, solutions};
use crate::budget::Budget;
use crate::ir::{Cells, Domain, Field, IndexRange};
use crate::lang::{Base, Datum, Model};
use crate::source::Source;

#[test]
fn frames_follow_from_earlier_inputs() {
    let text =
        "int: n; enum E; set of int: N = 0..n - 1; array[N, E] of 1..2 * n: a; array[int] of E: b;
        array[N] of var set of E: s; any: firsts = [1 in t | t in s];";
    let model = parse(text).unwrap();
    let (n, size) = (Field::scalar(3), Field::scalar(2));
    let known = [Some(&n), Some(&size), None, None];
    let frame = model.input_frame(2, &known).unwrap();
    assert_eq!(
        frame.dims,
        [
            Some(IndexRange { low: 0, high: 2 }),
            Some(IndexRange::of_length(2))
        ]
    );
    assert_eq!(frame.domain, Some(Domain::range(1, 6)));
    assert_eq!(model.input_frame(3, &known).unwrap().dims, [None]);
    assert_eq!(
        model.variable_frame(1, &known).unwrap().dims,
        [Some(IndexRange::of_length(3))]
    );
    assert_eq!(
        (&model.inputs()[2].needs, &model.inputs()[3].base),
        (&vec![0, 1], &Base::Enum("E".into()))
    );
    assert_eq!(
        [0, 1].map(|dim| model.size_input(2, dim)),
        [Some((0, 0)), Some((1, 0))]
    );
    assert_eq!(model.enum_names("E", &known).unwrap(), ["E1", "E2"]);
    let range = model
        .expression(Source::new("--range", "{1} union n..n + 1"))
        .unwrap();
    assert_eq!(
        model.evaluate_set(&range, &known).unwrap(),
        Domain::from_values([1, 3, 4])
    );
    assert_refused(
        model.expression(Source::new("--range", "card(s[0])")),
        "cannot see the model's variables",
    );
}

#[test]
fn an_assert_is_a_precondition_wherever_it_is_reached() {
    let text = r#"array[1..2] of int: w; array[1..2] of var 0..1: x; int: share = 6 div w[1];
        predicate fits(var int: v, int: k) = assert(k < 5, "\(k) is heavy", v <= k);
        constraint assert(share != 3, "a third");
        constraint forall(i in 1..2 where w[i] != 9)(x[i] = 7 /\ fits(x[i], w[i]));
        constraint assert(w[1] != 0, "zero");"#;
    let assumptions = vec![Source::new("--assume", "increasing(w)")];
    let model = Model::parse(
        Source::new("m.mzn", text),
        &mut |_, _| Ok(None),
        None,
        assumptions,
    )
    .unwrap();
    for (w, expected) in [
        ([1, 9], None),
        ([1, 6], Some("assert \"6 is heavy\" (m.mzn:2) with i = 2")),
        ([2, 2], Some("assert \"a third\" (m.mzn:3)")),
        ([0, 1], Some("assert \"zero\" (m.mzn:5)")),
        ([3, 1], Some("the assumption `increasing(w)`")),
    ] {
        assert_eq!(
            model
                .violated_precondition(&[list(&w)], Budget::UNLIMITED)
                .unwrap()
                .as_deref(),
            expected
        );
        let shape = lower(&model, &[list(&w)]).unwrap();
        assert_eq!(
            shape
                .preconditions
                .first()
                .map(|check| check.label.as_str()),
            expected
        );
    }
}

#[test]
fn preconditions_read_a_grid_in_place_that_is_too_large_to_lower() {
    let text = r#"int: n; array[1..2, 1..n] of bool: g; array[1..n, 1..n] of var bool: x;
        constraint assert(exists(g) /\ g[2, ..][n], "empty") /\ forall(x);"#;
    let mut bytes = vec![0; 24_000_000];
    bytes[23_999_999] = 1;
    let grid = Field::array(
        [2, 12_000_000].map(IndexRange::of_length).to_vec(),
        Cells::Bytes(bytes),
    );
    assert_eq!(
        parse(text)
            .unwrap()
            .violated_precondition(&[Field::scalar(12_000_000), grid], Budget::UNLIMITED),
        Ok(None)
    );
}

#[test]
fn a_file_is_included_once_and_its_errors_name_it() {
    let load = |part: &str| {
        let main = Source::new(
            "m.mzn",
            r#"include "part.mzn"; include "table.mzn"; var 0..top: x;"#,
        );
        let mut include =
            |_: &str, name: &str| Ok((name == "part.mzn").then(|| Source::new(name, part)));
        Model::parse(
            main,
            &mut include,
            Some(Source::new("tie_break", "[-x]")),
            Vec::new(),
        )
    };
    let shape = lower(&load(r#"include "part.mzn"; int: top = 2;"#).unwrap(), &[]).unwrap();
    assert_eq!(
        (solutions(&shape, &[]).len(), shape.tie_break.len()),
        (3, 1)
    );
    assert_refused(load("\nint: top = low;"), "part.mzn:2:12");
}

#[test]
fn data_files_fold_their_expressions() {
    let model = parse("enum E = {A, B}; int: n;").unwrap();
    let read =
        |text: &str| super::read_data(&model, &Source::new("d.dzn", text), &[Field::scalar(2)]);
    let text = "\u{feff}n = 1 + 1;\r\nE = {A, B}; s = 1..n; g = array2d(E, 0..0, [A, -3]); t = [i > 1 | i in 1..n]";
    let values: Vec<Datum> = read(text)
        .unwrap()
        .into_iter()
        .map(|assignment| assignment.value)
        .collect();
    let (name, two) = (
        |name: &str| Datum::Name(name.into()),
        IndexRange::of_length(2),
    );
    assert_eq!(
        values,
        [
            Datum::Int(2),
            Datum::Set(vec![name("A"), name("B")]),
            Datum::Range(1, 2),
            Datum::Array {
                dims: vec![two, IndexRange { low: 0, high: 0 }],
                explicit: true,
                items: vec![name("A"), Datum::Int(-3)]
            },
            Datum::Array {
                dims: vec![two],
                explicit: false,
                items: vec![Datum::Bool(false), Datum::Bool(true)]
            },
        ]
    );
    assert_refused(read("n = 1; n = 2;"), "d.dzn:1:8: `n` already has a value");
    assert_refused(read("int: n = 1;"), "only assignments");
    assert_refused(read("a = array1d(1..3, [1]);"), "do not fit 1 items");
    assert_refused(read("f = 1.5;"), "found `float`");
}
