//! Repetition, choice and spellings: each form of text that statements have, in both directions.

use itertools::Itertools;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::mutation::mutate;
use super::round_trip::manifest;
use super::*;
use crate::ir::{Cells, IndexRange};
use crate::problem::field::all_known;
use crate::problem::{Answer, Statement};

const LIST: &str = "int: n; array[1..n] of int: a;";
const RAGGED: &str = "int: n; int: w; array[1..n] of 0..w: len; array[1..n, 1..w] of 1..26: a;";
const QUERIES: &str =
    "int: q; array[1..q] of 1..2: t; array[1..q] of 1..9: x; array[1..q] of 0..9: y;";
const PEOPLE: &str = "int: m; int: n = 2 * m; array[1..m] of 1..n: u; array[1..m] of 1..n: v;";

/// A model, a template, a text, and the cells of each input.
const INPUTS: &[(&str, &str, &str, &[&[i64]])] = &[
    (LIST, "{n}\n{lines a}", "3\n5\n1\n4\n", &[&[3], &[5, 1, 4]]),
    (LIST, "{n}\n{lines a}", "0\n", &[&[0], &[]]),
    (LIST, "{lines a}", "5\n1\n", &[&[2], &[5, 1]]),
    (
        LIST,
        "{for i in 1..n}\n  {i}: {a[i] + 1}\n{end}\nEND",
        "1: 8\n2: 0\nEND\n",
        &[&[2], &[7, -1]],
    ),
    (LIST, "{a[1..n]} 0", "4 -2 0\n", &[&[2], &[4, -2]]),
    (LIST, "{a[1..n]} 0", "0\n", &[&[0], &[]]),
    (
        LIST,
        "{n}\n{a as 0.00}",
        "3\n1.25 -0.05 7.00\n",
        &[&[3], &[125, -5, 700]],
    ),
    (
        LIST,
        "{n}\n{lines a as -|not prime|not}",
        "3\nnot prime\n-\nnot\n",
        &[&[3], &[1, 0, 2]],
    ),
    (LIST, "{a:a..c0..1}", "ab1\n", &[&[3], &[0, 1, 4]]),
    (
        LIST,
        "{n}\n{for i in 1..n}{if a[i] = -9}-{else}{a[i]}{end}{end}",
        "3\n-5 - 7\n",
        &[&[3], &[-5, -9, 7]],
    ),
    (
        RAGGED,
        "{n}\n{for i in 1..n}\n{len[i]} {a[i, 1..len[i]]}\n{end}",
        "3\n2 2 3\n0\n1 1\n",
        &[&[3], &[2], &[2, 0, 1], &[2, 3, 1, 1, 1, 1]],
    ),
    (
        RAGGED,
        "{n}\n{for i in 1..n}\n{a[i, 1..len[i]]}\n{end}",
        "2\n4\n2 3\n",
        &[&[2], &[2], &[1, 2], &[4, 1, 2, 3]],
    ),
    (
        RAGGED,
        "{for i in 1..n}\n{a[i, 1..len[i]]:a..z}\n{end}",
        "ada\nbo\n",
        &[&[2], &[3], &[3, 2], &[1, 4, 1, 2, 15, 1]],
    ),
    (
        RAGGED,
        "[{for i in 1..n}[{for j in 1..len[i]}{a[i,j]}{between},{end}]{between},{end}]",
        "[[2,9],[],[1]]\n",
        &[&[3], &[2], &[2, 0, 1], &[2, 9, 1, 1, 1, 1]],
    ),
    (
        "int: n; array[1..n] of 1..9: len; array[1..sum(len)] of 1..26: s;",
        "{n}\n{for i in 1..n}{for j in 1..len[i]}{s[next]:a..z}{end}{end}",
        "2\nada bo\n",
        &[&[2], &[3, 2], &[1, 4, 1, 2, 15]],
    ),
    (
        "int: n; array[1..n] of set of 1..n: s;",
        "{n}\n{for i in 1..n}\n{i}: {s[i]}\n{end}",
        "2\n1:\n2: 1 2\n",
        &[&[2], &[0, 0, 1, 1]],
    ),
    (
        QUERIES,
        "{q}\n{for i in 1..q}\n{t[i]} {x[i]}{if t[i] = 1} {y[i]}{end}\n{end}",
        "2\n1 4 9\n2 3\n",
        &[&[2], &[1, 2], &[4, 3], &[9, 0]],
    ),
    (
        QUERIES,
        " {for i in 1..q}\n  {if t[i] = 1}\n    ADD {x[i]} {y[i]}\n  {else if t[i] = 2} \n\t? {x[i]}\n  {end}\n{end}",
        "? 3\nADD 4 9\n",
        &[&[2], &[2, 1], &[3, 4], &[0, 9]],
    ),
    (
        "enum Kind = {Push, Pop}; set of int: Q = 1..2; array[Q] of Kind: t; array[Q] of int: x; bool: b; 3..5: k;",
        "{for i in Q}\n{t[i]}{if t[i] != Pop} {x[i]}{end}\n{end}\n{if b}on {k}{else}off{end}",
        "Push 4\nPop\noff\n",
        &[&[1, 2], &[4, 0], &[0], &[3]],
    ),
    (
        PEOPLE,
        "{m}\n{u,v as Names}",
        "2\nAda Bo\nBo Cyrus\n",
        &[&[2], &[1, 2], &[2, 3]],
    ),
    (
        PEOPLE,
        "{m}\n{u,v as names}",
        "2\nd b\nb a\n",
        &[&[2], &[4, 2], &[2, 1]],
    ),
    (
        "int: start; int: end;",
        "{start} {end}",
        "1 2\n",
        &[&[1], &[2]],
    ),
];

fn with_input(model: &str, template: &str, entries: &str) -> Problem {
    try_problem(model, &manifest(template, entries)).unwrap_or_else(|error| panic!("{error}"))
}

/// The ways that people save a text.
fn untidy(text: &str) -> Vec<String> {
    vec![
        text.to_owned(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.trim_end().to_owned(),
        text.replace('\n', " \n").replace(' ', " \t"),
        format!("\n{text}\n\n\u{1a}"),
        text.replace('\n', "\n\n"),
        text.replace(',', ", "),
    ]
}

#[test]
fn each_form_of_input_reads_however_it_is_saved_and_prints_as_written() {
    for &(model, template, text, expected) in INPUTS {
        let problem = with_input(model, template, "");
        for saved in untidy(text) {
            assert_eq!(
                cells(&read(&problem, &saved)),
                expected,
                "{template:?} on {saved:?}"
            );
        }
        let format = problem.format(None).unwrap();
        assert_eq!(
            problem
                .write_input(format, &[&read(&problem, text)])
                .unwrap(),
            text
        );
    }
}

#[test]
fn a_damaged_text_or_template_is_refused_or_reads_back() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let mut accepted = 0;
    for (&(model, template, text, _), round) in INPUTS.iter().cartesian_product(0..60) {
        let (template, text) = match round % 3 {
            0 => (mutate(&mut random, template), text.to_owned()),
            _ => (template.to_owned(), mutate(&mut random, text)),
        };
        let Ok(problem) = try_problem(model, &manifest(&template, "")) else {
            continue;
        };
        let Ok(cases) = try_read(&problem, &text) else {
            continue;
        };
        if let (Ok(printed), 1..) = (
            problem.write_input(problem.format(None).unwrap(), &[&cases[0]]),
            round % 3,
        ) {
            assert_eq!(
                cells(&read(&problem, &printed)),
                cells(&cases[0]),
                "{template:?} on {text:?}"
            );
            accepted += 1;
        }
    }
    assert!(accepted > 30, "{accepted}");
}

#[test]
fn a_faulty_input_is_named_with_its_place() {
    let rows = "{n}\n{for i in 1..n}\n{len[i]} {a[i, 1..len[i]]}\n{end}";
    let words = "{n}\n{for i in 1..n}\n{len[i]} {a[i, 1..len[i]]:a..z}\n{end}";
    let named = "{for i in 1..q}\n{if t[i] = 1}ADD {x[i]} {y[i]}{else if t[i] = 2}GET{end}\n{end}";
    for (model, template, text, reason) in [
        (
            RAGGED,
            rows,
            "2\n1 5\n1 27",
            "in:3:3: a[2,1] = 27 is outside its domain 1..26",
        ),
        (
            RAGGED,
            rows,
            "2\n2 5\n1 1\n",
            "this line has 2 values, expected 3",
        ),
        (RAGGED, rows, "1\n999999999999 1", "beyond the limit"),
        (
            RAGGED,
            words,
            "1\n2 abc",
            "in:2:5: this word has more than 2 characters",
        ),
        (
            RAGGED,
            words,
            "2\n3 ab\n1 c",
            "for a[1,3], found the end of the line",
        ),
        (
            QUERIES,
            named,
            "GET\nPUT 1",
            "in:2:1: expected \"ADD\" or \"GET\", found \"PUT\"",
        ),
        (
            LIST,
            "{n}\n{a as 0.0}",
            "1\n0.25",
            "at most 1 digits after the point for a[1]",
        ),
        (
            LIST,
            "{n} {for i in 1..n}{i} {a[i]}{end}",
            "2 1 7 3 7",
            "expected 2",
        ),
    ] {
        assert_refused(try_read(&with_input(model, template, ""), text), reason);
    }
}

#[test]
fn a_faulty_template_says_how_to_mend_it() {
    for (model, template, advice) in [
        (
            LIST,
            "{n} {for i in 1..n}{a[i]}",
            "put {end} after its last part",
        ),
        (
            LIST,
            "{n} {a} {end}",
            "no {for ...} or {if ...} is open here",
        ),
        (LIST, "{n} {for i in 1..n}{a}{end}", "write {a[i]}"),
        (
            LIST,
            "{n} {for i = 1..n}{a[i]}{end}",
            "as in {for i in 1..n}",
        ),
        (LIST, "{n} {for i in n}{a[i]}{end}", "write a range"),
        (LIST, "{n} {a[i]}", "the model has no input `i`"),
        (
            LIST,
            "{a[1..n]} {n}",
            "put `n` before it, or a line break or a closing mark after it",
        ),
        (
            LIST,
            "{n} {for i in 1..n}{a[i]}{a[i]}{end}",
            "put a space between them",
        ),
        (LIST, "{a as no|yes}", "write the range, as in {a[1..n]}"),
        (LIST, "{n} {a as yes}", "as in `as no|yes`"),
        (LIST, "{n} {a as names}", "declare a domain such as 1..n"),
        (LIST, "{n} {a[1]}\n{a}", "keep to one of the two"),
        (RAGGED, "{n} {a[1]}", "takes 2 subscripts"),
        (
            QUERIES,
            "{q} {t}\n{x}",
            "add {y}, or define `y` in the model",
        ),
        (
            QUERIES,
            "{q} {for i in 1..q}{if t[i] = 1}A{else}B{end}{end}",
            "as in {else if t = 2}",
        ),
        (
            QUERIES,
            "{q} {for i in 1..q}{if t[i] = 1}{x[i]}{else if t[i] = 2}{y[i]}{end}{end}",
            "put `t` before them",
        ),
    ] {
        assert_refused(try_problem(model, &manifest(template, "")), advice);
    }
}

fn with_output(model: &str, input: &str, output: &str, entries: &str) -> Problem {
    with_input(
        model,
        input,
        &format!("output = {}\n{entries}", toml::Value::from(output)),
    )
}

fn answer(problem: &Problem, instance: &[Field], values: &[&[i64]]) -> Answer {
    let field = |(variable, cells): (usize, &&[i64])| {
        let frame = problem
            .model
            .variable_frame(variable, &all_known(instance))
            .unwrap();
        let is_set = problem.model.variables()[variable].is_set;
        Some(Field {
            universe: frame
                .domain
                .filter(|_| is_set)
                .map(|domain| IndexRange::of_length(domain.size() as usize)),
            ..Field::array(
                frame.dims.into_iter().flatten().collect(),
                Cells::Ints(cells.to_vec()),
            )
        })
    };
    Answer {
        variables: values.iter().enumerate().map(field).collect(),
        objective: Some(2),
    }
}

#[test]
fn each_form_of_output_claims_what_it_shows_and_no_more() {
    let whole = |variable, cells: &[i64]| Statement::Cells {
        variable,
        cells: cells.to_vec(),
    };
    let part = |variable, cells: &[(usize, i64)]| Statement::Part {
        variable,
        cells: cells.to_vec(),
    };
    let path = "var 0..n: k; array[1..n] of var 1..9: p;";
    let groups = "array[1..n] of var 1..n: group; solve minimize max(group);";
    let forms: [(_, _, &[&[i64]], _, _); 9] = [
        (
            path,
            "{k}\n{p[1..k]}",
            &[&[2], &[2, 5, 7]],
            "2\n2 5\n",
            vec![whole(0, &[2]), part(1, &[(0, 2), (1, 5)])],
        ),
        (
            path,
            "{p[1..k]}",
            &[&[3], &[2, 5, 7]],
            "2 5 7\n",
            vec![whole(0, &[3]), whole(1, &[2, 5, 7])],
        ),
        (
            path,
            "{for i in 1..n}\n{if a[i] = 2}\n{p[i]}\n{end}\n{end}",
            &[&[0], &[2, 5, 7]],
            "2\n7\n",
            vec![part(1, &[(0, 2), (2, 7)])],
        ),
        (
            groups,
            "{objective}\n{for g in 1..objective}\n{count group = g} {which group = g}\n{end}",
            &[&[2, 1, 2]],
            "2\n1 2\n2 1 3\n",
            vec![whole(0, &[2, 1, 2]), Statement::Objective(2)],
        ),
        (
            groups,
            "{for g in 1..objective}\n{which group = g}\n{end}",
            &[&[2, 1, 2]],
            "2\n1 3\n",
            vec![whole(0, &[2, 1, 2]), Statement::Objective(2)],
        ),
        (
            "var 1..2: k; array[1..2] of var set of 1..n: s;",
            "{k}\n{for g in 1..k}\n{count s[g]} {s[g]}\n{end}",
            &[&[1], &[1, 0, 1, 0, 0, 0]],
            "1\n2 1 3\n",
            vec![whole(0, &[1]), part(1, &[(0, 1), (1, 0), (2, 1)])],
        ),
        (
            "var bool: ok; var 1..9: x;",
            "{if ok}\nYES\n{x}\n{else}\nNO\n{end}",
            &[&[0], &[4]],
            "NO\n",
            vec![whole(0, &[0])],
        ),
        (
            "var int: x; solve minimize x;",
            "{objective as 0.0}",
            &[&[2]],
            "0.2\n",
            vec![Statement::Objective(2)],
        ),
        (
            "int: r = 2 * n; array[1..n] of bool: two = [x = 2 | x in a];",
            "{r}\n{lines two as no|yes}",
            &[],
            "6\nyes\nno\nyes\n",
            vec![],
        ),
    ];
    for (model, template, values, text, statements) in forms {
        let problem = with_output(&format!("{LIST} {model}"), "{a}", template, "");
        for saved in untidy(text) {
            let expected = [Ok(Claim::Possible(statements.clone()))];
            assert_eq!(
                claims(&problem, None, "2 1 2", &saved),
                expected,
                "{template:?} on {saved:?}"
            );
        }
        let (format, instance) = (problem.format(None).unwrap(), read(&problem, "2 1 2"));
        let printed = problem.write_output(
            format,
            &instance,
            Some(&answer(&problem, &instance, values)),
        );
        assert_eq!(printed.unwrap(), text);
    }
    let lists = "{objective}\n{for g in 1..objective}\n{which group = g}\n{end}";
    for (model, template, text, reason) in [
        (groups, lists, "2\n1\n3\n", "2 is in none of the lists"),
        (groups, lists, "2\n1 2\n3 2\n", "2 is listed twice"),
        (path, "{k} {p[1..k]}", "4 1 1 1 1", "there is no p[4]"),
    ] {
        let problem = with_output(&format!("{LIST} {model}"), "{a}", template, "");
        assert_refused(claims(&problem, None, "2 1 2", text).remove(0), reason);
    }
}

#[test]
fn a_computed_value_is_compared_within_the_tolerance() {
    let model = "int: n; int: r = 2 * n; float: third = n / 3; array[0..1] of float: both = array1d(0..1, [third, 1.0]);";
    for (template, entries, printed, right, wrong, why) in [
        ("{r}", "", "2\n", "+2", "3", "r is 3, expected 2"),
        (
            "{third}",
            "tolerance = 1e-6",
            "0.333333\n",
            "3.333339e-1",
            "0.33333",
            "third is 0.33333, expected 0.333333",
        ),
        (
            "{both as 0.00}",
            "",
            "0.33 1.00\n",
            "0.333 1",
            "0.34 1.00",
            "both[0] is 0.34, expected 0.33",
        ),
    ] {
        let problem = with_output(model, "{n}", template, entries);
        let (format, instance) = (problem.format(None).unwrap(), read(&problem, "1"));
        assert_eq!(
            problem
                .write_output(format, &instance, Some(&answer(&problem, &instance, &[])))
                .unwrap(),
            printed
        );
        assert_eq!(
            claims(&problem, None, "1", right),
            [Ok(Claim::Possible(Vec::new()))]
        );
        let differs = Claim::Possible(vec![Statement::Differs(why.to_owned())]);
        assert_eq!(claims(&problem, None, "1", wrong), [Ok(differs)]);
    }
    assert_refused(
        try_problem(model, &manifest("{n}", "output = '{third}'")),
        "set `tolerance`",
    );
}

#[test]
fn a_value_that_the_text_leaves_out_is_pointed_at() {
    let queries = "{q}\n{for i in 1..q}\n{t[i]} {x[i]}{if t[i] = 1} {y[i]}{end}\n{end}";
    let problem = with_output(&format!("{QUERIES} int: r = sum(y);"), queries, "{r}", "");
    let (format, mut instance) = (
        problem.format(None).unwrap(),
        read(&problem, "2\n1 4 9\n2 3"),
    );
    assert_eq!(problem.unshown_value(format, &instance), None);
    instance[3].cells = Cells::Ints(vec![9, 5]);
    assert!(
        problem
            .unshown_value(format, &instance)
            .unwrap()
            .contains("y[2] = 5")
    );
}

#[test]
fn an_output_uses_the_names_of_its_input() {
    let problem = with_output(
        &format!("{PEOPLE} var 1..n: x;"),
        "{m}\n{u,v as names}",
        "{x as names}",
        "",
    );
    let second = Claim::Possible(vec![Statement::Cells {
        variable: 0,
        cells: vec![2],
    }]);
    assert_eq!(
        claims(&problem, None, "1 Ada Bo", "Bo"),
        [Ok(second.clone())]
    );
    assert_eq!(claims(&problem, None, "1 b a", "b"), [Ok(second)]);
    assert_refused(
        claims(&problem, None, "1 Ada Bo", "a").remove(0),
        "expected a name for x",
    );
}

#[test]
fn cases_may_be_numbered_and_end_at_a_terminator_or_the_end_of_the_text() {
    let model = "int: a; int: b; var int: x;";
    let entries = "cases = 9\nimpossible = 'Case #{case}: none'";
    for (terminator, text) in [
        ("", "2\n1 2\n3 0\n"),
        ("terminator = ''", "1 2\n3 0\n"),
        ("terminator = '0 0'", "1 2\n3 0\n0 0\n"),
    ] {
        let problem = with_output(
            model,
            "{a} {b}",
            "Case #{case}: {x}",
            &format!("{entries}\n{terminator}"),
        );
        let (format, cases) = (
            problem.format(None).unwrap(),
            try_read(&problem, text).unwrap(),
        );
        untidy(text)
            .iter()
            .for_each(|saved| assert_eq!(try_read(&problem, saved).unwrap(), cases));
        assert_eq!(
            problem
                .write_input(format, &[&cases[0], &cases[1]])
                .unwrap(),
            text
        );
        let seven = Claim::Possible(vec![Statement::Cells {
            variable: 0,
            cells: vec![7],
        }]);
        assert_eq!(
            claims(&problem, None, text, "Case #1: none\ncase #2: 7"),
            [Ok(Claim::Impossible), Ok(seven)]
        );
        assert_refused(
            claims(&problem, None, text, "Case #1: 7\nCase #1: 7").remove(1),
            "expected 2 for the number of the case",
        );
        assert_eq!(
            problem
                .write_case_output(format, 2, &cases[1], None, Budget::UNLIMITED)
                .unwrap(),
            "Case #2: none\n"
        );
    }
    let problem = with_output(model, "{a} {b}", "{x}", "cases = 9\nterminator = '0 0'");
    assert_refused(
        try_read(&problem, "1 2"),
        "expected another case, or the last line \"0 0\"",
    );
    assert_refused(
        try_read(&problem, "0 0\n1 2\n0 0"),
        "expected the end of the text",
    );
    let zeros = [Field::scalar(0), Field::scalar(0)];
    assert_refused(
        problem.write_input(problem.format(None).unwrap(), &[&zeros]),
        "narrow the [range]",
    );
}

#[test]
fn a_sample_with_other_line_breaks_gets_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    std::fs::create_dir(folder.path().join("samples")).unwrap();
    write(MODEL, LIST);
    write("samples/1.in", "2 \r\n5\r\n1\r\n\r\n");
    for (template, warning) in [
        ("{n}\n{lines a}", ""),
        (
            "{n}\n{a}",
            "1.in:2: this line has 1 word, but the format `default` prints 2 here",
        ),
    ] {
        write(MANIFEST, &manifest(template, ""));
        let warnings = Problem::open(folder.path().to_str().unwrap(), &[])
            .unwrap()
            .warnings
            .concat();
        assert!(
            warnings.contains(warning) && warnings.is_empty() == warning.is_empty(),
            "{warnings}"
        );
    }
}

/// Users keep their manifests, so this folder must go on meaning what it means.
#[test]
fn the_stored_manifest_keeps_its_meaning() {
    let problem = Problem::open(
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/problems/v1/roads"),
        &[],
    )
    .unwrap();
    let (input, output) = problem.samples()[0];
    let (format, cases) = (
        problem.format(None).unwrap(),
        try_read(&problem, &input.text).unwrap(),
    );
    let expected: [&[i64]; 7] = [&[3], &[2], &[1, 2], &[2, 3], &[150, 25], &[2, 1], &[1, 2]];
    assert_eq!(cells(&cases[0]), expected);
    assert_eq!(
        problem
            .write_input(format, &[&cases[0], &cases[1]])
            .unwrap(),
        input.text
    );
    let right = Ok(Claim::Possible(Vec::new()));
    assert_eq!(
        claims(&problem, None, &input.text, &output.unwrap().text),
        [right.clone(), right]
    );
    assert_eq!(problem.cases_in_run(format, vec![&cases[0][..]; 9]), Ok(3));
    assert!(
        problem.warnings.is_empty()
            && problem
                .reference()
                .unwrap()
                .ends_with("roads/solutions/ok.cpp")
    );
    assert_refused(
        try_read(&problem, &input.text.replace("2 3 0.25", "2 1 0.25")),
        "closes a cycle",
    );
}
