//! Tests of problems as a whole: texts in, values out.

mod built_in;
mod data;
mod folders;
mod forms;
mod graphs;
mod inputs;
mod mutation;
mod outputs;
mod round_trip;
mod rules;
mod runs;

use super::folder::{MANIFEST, MODEL};
use super::{Claim, Files, Problem};
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::Field;
use crate::source::Source;

fn built_in(name: &str) -> Problem {
    Problem::open(&format!("builtin:{name}"), &[]).unwrap()
}

fn try_problem(model: &str, manifest: &str) -> Result<Problem> {
    let files = [(MODEL, model), (MANIFEST, manifest)];
    let files = files.map(|(name, text)| (name.to_owned(), Source::new(name, text)));
    Problem::from_files("test", Files::from(files), &[])
}

/// A problem whose default format has these entries.
fn with_format(model: &str, entries: &str) -> Problem {
    try_problem(model, &format!("[format.default]\n{entries}")).unwrap()
}

fn try_read(problem: &Problem, text: &str) -> Result<Vec<Vec<Field>>> {
    Ok(problem
        .read_input(&Source::new("in", text), None, Budget::UNLIMITED)?
        .0)
}

#[track_caller]
fn read(problem: &Problem, text: &str) -> Vec<Field> {
    let mut cases = try_read(problem, text).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(cases.len(), 1);
    cases.remove(0)
}

fn cells(instance: &[Field]) -> Vec<Vec<i64>> {
    instance
        .iter()
        .map(|value| value.cells.iter().collect())
        .collect()
}

/// What `output` claims about the cases of `input`.
fn claims(
    problem: &Problem,
    format: Option<&str>,
    input: &str,
    output: &str,
) -> Vec<Result<Claim>> {
    let cases = try_read(problem, input).unwrap();
    let cases: Vec<_> = cases.iter().map(Vec::as_slice).collect();
    problem
        .read_output(
            problem.format(format).unwrap(),
            &cases,
            &Source::new("out", output),
            Budget::UNLIMITED,
        )
        .unwrap()
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, reason: &str) {
    let message = result
        .err()
        .unwrap_or_else(|| panic!("accepted, but expected: {reason}"))
        .to_string();
    assert!(
        message.contains(reason),
        "expected: {reason}\nfound: {message}"
    );
}
