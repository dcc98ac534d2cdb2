//! Instances as people save them, and what is said about broken ones.

use super::*;
use crate::budget::Budget;
use crate::ir::Cells;

#[test]
fn untidy_files_read_like_clean_ones() {
    let margins = built_in("margins");
    for text in [
        "2\n1 2\n2 1\n",
        "\u{feff}2\r\n1 2\r\n2 1",
        "\n\n  2 \t\n\n+1\t2   \n\n2\u{a0}01\n\n\u{1a}",
        "2 1 2 2 1",
        "2\n1\n2\n2\n1\n",
        "% sums\nn = 2;\u{a0}rows = [1, 2]; cols = [2, 1];\n\u{1a}",
        r#"{"cols": [2, 1], "n": 2, "rows": [1, 2]}"#,
    ] {
        assert_eq!(
            cells(&read(&margins, text)),
            [vec![2], vec![1, 2], vec![2, 1]],
            "{text:?}"
        );
    }
}

#[test]
fn every_spelling_of_a_board_is_the_same_board() {
    let moreblack = built_in("moreblack");
    for (text, format) in [
        ("2 3\n.#.\n###\n", "default"),
        ("2 3\n. # . \n\n#\t# #", "default"),
        ("2 3 .#. ###", "default"),
        (".#.\n###\n", "grid"),
        ("\n. # .\n\n# # #\n\n", "grid"),
        (r####"{".#.", "###"}"####, "topcoder"),
        ("{\".#.\",\n \"###\"\n}\n", "topcoder"),
    ] {
        let (cases, found) = moreblack
            .read_input(&Source::new("in", text), None, Budget::UNLIMITED)
            .unwrap();
        assert_eq!(
            cells(&cases[0]),
            [vec![2], vec![3], vec![0, 1, 0, 1, 1, 1]],
            "{text:?}"
        );
        assert!(matches!(cases[0][2].cells, Cells::Bytes(_)));
        assert_eq!(found.name, format);
    }
}

#[test]
fn a_broken_file_is_named_with_its_line_and_column() {
    for (problem, text, reason) in [
        (
            "margins",
            "3\n1 2\n1 2 3\n",
            "in:2:4: this line has 2 values, expected 3",
        ),
        (
            "margins",
            "3\n1 2 3 1\n1 2\n",
            "in:2:7: this line has too many values",
        ),
        (
            "margins",
            "3\n1 2 3\n1 2\n",
            "in:3:4: expected a number for cols[3], found the end of the text",
        ),
        (
            "margins",
            "2\n1 2\n1 2 1\n",
            "in:3:5: expected the end of the text, found \"1\"",
        ),
        (
            "margins",
            "2\n1 3\n1 2\n",
            "in:2:3: rows[2] = 3 is outside its domain 0..2",
        ),
        ("margins", "2\n1,2\n1 2\n", "in:2:2: stray character ','"),
        ("margins", "2\n1 2\n1 2.5\n", "in:3:4: stray character '.'"),
        ("margins", "2\n1 2\n1-0\n", "in:3:2: stray character '-'"),
        (
            "margins",
            "99999999999999999999",
            "in:1:1: expected a number for n, found a number beyond 64 bits",
        ),
        ("margins", "", "in:1:1: expected a number for n"),
        (
            "margins",
            "n = 2;\nrows = [1];\ncols = [1, 1];",
            "in:2:1: `rows` has the size 1, expected 2",
        ),
        (
            "margins",
            "n = 1; rows = [1];",
            "no value is given for `cols`",
        ),
        (
            "margins",
            "n = 1; rows = array1d(0..0, [1]); cols = [1];",
            "has the index sets 0..0, expected 1..1",
        ),
        (
            "margins",
            "{\"n\": 1,\n\"n\": 2}",
            "in:2:1: `n` is given twice",
        ),
        (
            "margins",
            "{\"n\": 1,\n\"row\": [1]}",
            "in:2:1: the model has no input `row`; it has n, rows, cols",
        ),
        ("margins", "{\"n\": 1.5}", "1.5 is not a 64-bit integer"),
        (
            "moreblack",
            "2 3\n.#\n###\n",
            "in:2:3: row 1 of `board` has 2 characters, expected 3",
        ),
        (
            "moreblack",
            "2 2\n.#.\n#\n",
            "in:2:3: row 1 of `board` has more than 2 characters",
        ),
        (
            "moreblack",
            "2 1\n# #\n",
            "in:2:3: row 1 of `board` has more than 1 character",
        ),
        (
            "moreblack",
            "3 2\n.# ##\n..\n",
            "in:2:4: row 1 of `board` has more than 2 characters",
        ),
        ("moreblack", "2 2\n.#\n#o\n", "in:3:2: stray character 'o'"),
        (
            "moreblack",
            "3 2\n.#\n##\n",
            "in:3:3: expected row 3 of 3 of `board`",
        ),
        (
            "moreblack",
            ".#.\n##\n.#.\n",
            "in:2:3: row 2 of `board` has 2 characters, expected 3",
        ),
        (
            "moreblack",
            r###"{".#.", "##"}"###,
            "in:1:12: row 2 of `board` has 2 characters, expected 3",
        ),
        ("snake", "2\n1\n#\n.\n", "(case 2 of 2)"),
        (
            "snake",
            "2\n1\n#\n.\n1\n.\n.\n",
            "in:5: case 2 is not valid",
        ),
        (
            "knapsack",
            "4 9\n1 2 3 4\n5 6 7 8\n",
            "in:2:5: this line has too many values for one row",
        ),
        (
            "set-cover",
            "3 1\n2 1 1\n",
            "in:2:5: a member of sets[1] is repeated",
        ),
        (
            "set-cover",
            "3 1\n1 4\n",
            "in:2:3: a member of sets[1] = 4 is outside its domain 1..3",
        ),
        ("vertex-cover", "2 2\n1 2\n2 1\n", "no edge is repeated"),
    ] {
        assert_refused(try_read(&built_in(problem), text), reason);
    }
}

#[test]
fn a_huge_declared_size_is_refused_before_it_is_allocated() {
    for (problem, text, reason) in [
        (
            "moreblack",
            "1000000000 1000000000\n#",
            "beyond the limit of 400000000",
        ),
        (
            "moreblack",
            "20000 20000\n#",
            "has 1 character, expected 20000",
        ),
        (
            "margins",
            "9223372036854775807\n1",
            "beyond the limit of 50000000",
        ),
        ("margins", "50000000\n1", "expected a number for rows[2]"),
        (
            "snake",
            "4000000000\n1\n#\n#",
            "outside the limit of 0..10000000",
        ),
        ("snake", "1000\n1\n#\n#", "too short for 1000 cases"),
        (
            "set-cover",
            "1000000000000 1\n0",
            "too many possible members",
        ),
    ] {
        assert_refused(try_read(&built_in(problem), text), reason);
    }
}

#[test]
fn neither_cases_nor_a_range_limits_what_is_read() {
    let text = format!(
        "501\n{}",
        format!("600\n{0}\n{0}\n", "#".repeat(600)).repeat(501)
    );
    assert_eq!(try_read(&built_in("snake"), &text).unwrap().len(), 501);
}

#[test]
fn two_formats_that_read_a_file_differently_are_an_error() {
    let manifest = "[format.ab]\ninput = '{a} {b}'\n[format.ba]\ninput = '{b} {a}'";
    let problem = try_problem("int: a; int: b; solve satisfy;", manifest).unwrap();
    assert_refused(
        try_read(&problem, "1 2"),
        "the formats `ab` and `ba` read this differently",
    );
    assert_eq!(cells(&read(&problem, "3 3")), [[3], [3]]);
    let (cases, _) = problem
        .read_input(&Source::new("in", "1 2"), Some("ba"), Budget::UNLIMITED)
        .unwrap();
    assert_eq!(cells(&cases[0]), [[2], [1]]);
    assert_refused(
        problem.format(Some("abc")),
        "its formats are ab, ba, dzn, json",
    );
}

#[test]
fn a_value_that_comes_before_its_domain_is_checked_where_it_stands() {
    let problem = with_format(
        "int: k; int: n; array[0..n] of 1..k: a; solve satisfy;",
        r#"input = "{a}\n{k}""#,
    );
    let instance = read(&problem, "1 3 2\n3");
    assert_eq!(cells(&instance), [vec![3], vec![2], vec![1, 3, 2]]);
    assert_eq!(instance[2].dims[0].low, 0);
    assert_refused(
        try_read(&problem, "1 3 2\n2"),
        "in:1:3: a[1] = 3 is outside its domain 1..2",
    );
}

#[test]
fn a_size_stated_after_its_array_must_agree() {
    let problem = with_format(
        "int: n; array[1..n] of int: a; solve satisfy;",
        r#"input = "{a}\n{n}""#,
    );
    assert_eq!(cells(&read(&problem, "\n0\n")), [vec![0], vec![]]);
    assert_eq!(
        cells(&read(&problem, "\n\n7 8\n\n2\n")),
        [vec![2], vec![7, 8]]
    );
    assert_refused(
        try_read(&problem, "7 8\n3"),
        "in:2:1: n = 3, but the text before makes it 2",
    );
}

#[test]
fn literal_text_matches_in_any_case_and_spacing() {
    let problem = with_format(
        "int: h; int: w; solve satisfy;",
        "input = 'Size: {{{h}x{w}}} end'",
    );
    for text in [
        "Size: {3x4} end",
        "SIZE:{ 3 X 4 }END",
        "size\n: {3x+4}\n\nEnd",
    ] {
        assert_eq!(cells(&read(&problem, text)), [[3], [4]]);
    }
    assert_refused(
        try_read(&problem, "Size: {3x4} endless"),
        "in:1:13: expected \"end\"",
    );
}

#[test]
fn json_takes_minizincs_sets_and_enums() {
    let model = "enum E; set of int: s; array[1..2] of E: e; set of E: t; solve satisfy;";
    let problem = try_problem(model, "").unwrap();
    let text = r#"{"E": [{"e": "A"}, "B"], "s": {"set": [1, [3, 4]]}, "e": [{"e": "B"}, "A"], "t": ["B"]}"#;
    let instance = read(&problem, text);
    assert_eq!(
        cells(&instance),
        [vec![2], vec![1, 0, 1, 1], vec![2, 1], vec![0, 1]]
    );
    assert_eq!(
        instance,
        read(&problem, "E = {A, B}; s = {1, 3, 4}; e = [B, A]; t = {B};")
    );
    assert_refused(
        try_read(&problem, &text.replace(r#""A"]"#, r#""C"]"#)),
        "expected one of A, B for e[2]",
    );
}
