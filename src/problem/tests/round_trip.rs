//! Printing and then parsing is the identity.

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::budget::Budget;
use crate::ir::{Cells, Domain, IndexRange};
use crate::lang::{Declaration, Frame};
use crate::problem::field::{all_known, hull};
use crate::problem::{Answer, Statement};

/// Declarations, and the templates that can hold them.
pub const KINDS: [(&str, &[&str]); 14] = [
    (
        "int: n; array[1..n] of -3..3: a;",
        &[
            "{n}\n{a}",
            "{a}",
            "[{a}]",
            "{a}\n{n}",
            "{a:abcdefg}",
            "{quoted a:abcdefg}",
        ],
    ),
    (
        "int: n; array[0..n] of int: a; bool: b;",
        &["{b} {n} {a}", "{b:NY}\n{a}"],
    ),
    (
        "array[int] of int: a; array[int] of bool: b;",
        &["{a}\n{b}", "{b:·█}\n\n{a}"],
    ),
    (
        "int: n; array[1..n, 1..n] of bool: a;",
        &[
            "{a}",
            "{a:.#}",
            "{n}\n{count a}\n{which a}",
            "{n}\n{which a}\n\n",
        ],
    ),
    (
        "int: h; int: w; array[1..h, 0..w] of 2..4: a;",
        &["{h}x{w}\n{a}", "{h} {w}\n{quoted a:abc}", "{h}\n{a:abc}"],
    ),
    (
        "int: n; array[1..2, 1..n] of bool: a;",
        &["{a:.#}", "{quoted a:.#}", "{a}"],
    ),
    (
        "int: n; array[1..n, 0..1, 1..n] of 0..9: a;",
        &["{n}\n{a}", "{a}\n\n", "{n}\n{a:0123456789}"],
    ),
    (
        "int: n; int: m; array[1..m] of 0..n: u; array[1..m] of 0..n: v;",
        &["{n} {m}\n{u,v}", "{u,v}\n\n{n}"],
    ),
    (
        "int: n; int: m; array[1..m, 1..2] of 0..n: e;",
        &["{n} {m}\n{e}", "{m}\n{e}\n{n}", "{n}\n{e}\n\n"],
    ),
    (
        "int: n; array[1..2 * n + 1] of 0..300: a;",
        &["{n}\n{a}", "{a}\n{n}"],
    ),
    (
        "int: n; set of 1..n: s; set of int: t;",
        &["{n}\n{s}\n{t}", "{n} {s:01} {count t} {which t}"],
    ),
    (
        "int: n; int: m; array[1..m] of set of 0..n: s; array[1..m] of int: c;",
        &["{n} {m}\n{s}\n{c}", "{n}\n{c,s}\n\n"],
    ),
    (
        "enum C = {Red, Green}; int: n; array[1..n] of C: a; set of C: s;",
        &["{a}\n{s}", "{n} {a:rg} {s:01}"],
    ),
    (
        "enum E; array[E] of E: a; set of E: s;",
        &["{E}\n{a}\n{s}", "{a}\n{s:01}"],
    ),
];

fn random_value(random: &mut ChaCha8Rng, declaration: &Declaration, frame: Frame) -> Field {
    let mut open = || IndexRange::of_length(random.random_range(0..4));
    let dims = frame
        .dims
        .iter()
        .map(|dim| dim.unwrap_or_else(&mut open))
        .collect_vec();
    let is_size = declaration.rank == 0 && !declaration.is_set;
    let domain = frame.domain.clone().filter(|_| !declaration.is_enum);
    let domain = domain.unwrap_or(if is_size {
        Domain::range(0, 3)
    } else {
        Domain::range(-12, 12)
    });
    if !declaration.is_set {
        let cells = (0..IndexRange::volume(&dims))
            .map(|_| domain.nth(random.random_range(0..domain.size())).unwrap());
        return Field::array(dims.clone(), Cells::Ints(cells.collect()));
    }
    let sets = (0..IndexRange::volume(&dims))
        .map(|_| Domain::from_values(domain.values().filter(|_| random.random_bool(0.3))));
    let sets = sets.collect_vec();
    let universe = hull(
        frame.domain.as_ref().unwrap_or(
            &sets
                .iter()
                .fold(Domain::default(), |all, set| all.union(set)),
        ),
    );
    let flags = sets
        .iter()
        .flat_map(|set| (universe.low..=universe.high).map(|value| set.contains(value).into()));
    Field {
        universe: Some(universe),
        ..Field::array(dims, Cells::Bytes(flags.collect()))
    }
}

pub fn random_instance(random: &mut ChaCha8Rng, problem: &Problem) -> Vec<Field> {
    let mut instance = Vec::new();
    for (input, declaration) in problem.model.inputs().iter().enumerate() {
        let mut known = all_known(&instance);
        known.resize(problem.model.inputs().len(), None);
        let frame = problem.model.input_frame(input, &known).unwrap();
        instance.push(random_value(random, declaration, frame));
    }
    instance
}

pub fn manifest(template: &str, entries: &str) -> String {
    format!(
        "[format.default]\ninput = {}\n{entries}",
        toml::Value::from(template)
    )
}

#[test]
fn every_kind_of_input_reads_back_as_it_was_printed() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (declarations, templates) in KINDS {
        for (template, entries) in templates
            .iter()
            .cartesian_product(["", "cases = 3\noutput = 'yes'"])
        {
            let problem = try_problem(
                &format!("{declarations} solve satisfy;"),
                &manifest(template, entries),
            );
            let problem = problem.unwrap_or_else(|error| panic!("{declarations} {error}"));
            let mut printed = 0;
            for (format, _) in problem.formats.iter().cartesian_product(0..40) {
                let cases = (0..format.cases.unwrap_or(1))
                    .map(|_| random_instance(&mut random, &problem))
                    .collect_vec();
                let text = match problem
                    .write_input(format, &cases.iter().map(Vec::as_slice).collect_vec())
                {
                    Ok(text) => text,
                    Err(error) if error.to_string().contains("empty array does not show") => {
                        continue;
                    }
                    Err(error) => panic!("{template:?}: {error}"),
                };
                let again = problem.read_input(
                    &Source::new("in", &text),
                    Some(&format.name),
                    Budget::UNLIMITED,
                );
                assert_eq!(
                    again.map(|(cases, _)| cases),
                    Ok(cases),
                    "{template:?} printed {text:?}"
                );
                printed += 1;
            }
            // Only a height of 0 can hide a width.
            assert!(
                printed == 120 || (template.starts_with("{h}\n") && printed > 85),
                "{template:?}: {printed}"
            );
        }
    }
}

#[test]
fn every_kind_of_answer_reads_back_as_it_was_printed() {
    let model = "int: n; enum C = {Red, Green}; array[1..n] of var bool: b; array[0..n, 1..n] of var C: c;
        var set of 1..n: s; array[1..n] of var set of C: t; array[1..n] of var -2..2: x; solve minimize sum(x);";
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for template in [
        "{objective}\n{which b}\n{c}\n{s}\n{x,t}",
        "{x}\n{b:01}\n{quoted c:rg}\n{t}\ncost {objective}\n{s}",
        "{b} ({objective}) {c:rg}\n{t:01}\n{x}\n{s:.#}",
    ] {
        let entries = format!(
            "cases = 4\nimpossible = 'none'\noutput = {}",
            toml::Value::from(template)
        );
        let problem = try_problem(model, &manifest("{n}", &entries)).unwrap();
        for (format, _) in problem.formats.iter().cartesian_product(0..100) {
            let cases = (0..format.cases.unwrap_or(1))
                .map(|_| random_instance(&mut random, &problem))
                .collect_vec();
            let (mut text, mut expected) = (String::new(), Vec::new());
            for instance in &cases {
                let variables =
                    problem
                        .model
                        .variables()
                        .iter()
                        .enumerate()
                        .map(|(variable, declaration)| {
                            let frame = problem
                                .model
                                .variable_frame(variable, &all_known(instance))
                                .unwrap();
                            random_value(&mut random, declaration, frame)
                        });
                let variables = variables.collect_vec();
                let statements = variables
                    .iter()
                    .enumerate()
                    .map(|(variable, value)| Statement::cells(variable, value.clone()));
                let claim = Claim::Possible(statements.chain([Statement::Objective(-7)]).collect());
                let answer = Answer {
                    variables: variables.into_iter().map(Some).collect(),
                    objective: Some(-7),
                };
                let answer = random.random_bool(0.8).then_some(&answer);
                text += &problem.write_output(format, instance, answer).unwrap();
                expected.push(Ok(answer.map_or(Claim::Impossible, |_| claim)));
            }
            let cases = cases.iter().map(Vec::as_slice).collect_vec();
            assert_eq!(
                problem
                    .read_output(
                        format,
                        &cases,
                        &Source::new("out", &text),
                        Budget::UNLIMITED
                    )
                    .unwrap(),
                expected,
                "{template:?} printed {text:?}"
            );
        }
    }
}

#[test]
fn the_values_object_has_booleans_and_names() {
    let model = "enum E; array[E, 1..1] of bool: b; E: e; set of 1..3: s; solve satisfy;";
    let problem = try_problem(model, "").unwrap();
    let instance = read(
        &problem,
        "E = {A, B}; b = [| true | false |]; e = B; s = 2..3;",
    );
    let values = problem.instance_json(&instance).unwrap();
    assert_eq!(
        values.to_string(),
        r#"{"E":["A","B"],"b":[[true],[false]],"e":"B","s":{"set":[2,3]}}"#
    );
    assert_eq!(problem.instance_from_json(&values), Ok(instance));
}
