//! Tests of the language, which judge a graph by trying every assignment.

mod declarations;
mod joins;
mod library;
mod mutation;
mod pairs;
pub mod random;
mod refusals;
mod rules;
mod semantics;
mod symbolic;

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Assignment, Binding, DataFile, Lowered, Model};
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::{Cells, Check, Evaluator, Field, Graph, IndexRange, Sense, Shape};
use crate::source::Source;

/// Each feasible answer's cells, with its best objective.
pub type Solutions = BTreeMap<Vec<i64>, Option<i64>>;

pub fn parse(text: &str) -> Result<Model> {
    Model::parse(
        Source::new("m.mzn", text),
        &mut |_, _| Ok(None),
        None,
        Vec::new(),
    )
}

fn read_data(model: &Model, source: &Source, instance: &[Field]) -> Result<Vec<Assignment>> {
    let known = instance.iter().map(Some).collect_vec();
    let mut file = DataFile::parse(model, source, &known)?;
    (0..file.count())
        .filter_map(|index| file.assignment(index, &known).transpose())
        .collect()
}

fn list(values: &[i64]) -> Field {
    Field::array(
        vec![IndexRange::of_length(values.len())],
        Cells::Ints(values.to_vec()),
    )
}

fn bound(instance: &[Field]) -> Vec<Binding<'_>> {
    instance.iter().map(Binding::Bound).collect()
}

fn done<T>(lowered: Lowered<T>) -> T {
    match lowered {
        Lowered::Done(done) => done,
        Lowered::NeedsBound(inputs) => panic!("inputs {inputs:?} must be bound"),
    }
}

pub fn lower(model: &Model, instance: &[Field]) -> Result<Shape> {
    model.lower(&bound(instance), Budget::UNLIMITED).map(done)
}

fn cells(instance: &[Field]) -> Vec<i64> {
    instance
        .iter()
        .flat_map(|field| field.cells.iter())
        .collect()
}

fn assignments(graph: &Graph) -> impl Iterator<Item = Vec<i64>> + '_ {
    graph
        .vars()
        .iter()
        .map(|var| var.1.values())
        .multi_cartesian_product()
}

pub fn first_failure<'c>(
    graph: &Graph,
    checks: &'c [Check],
    inputs: &[i64],
    vars: &[i64],
) -> Option<&'c str> {
    let mut evaluator = Evaluator::new(graph, checks.iter().map(|check| check.holds));
    evaluator.run(inputs, vars);
    checks
        .iter()
        .find(|check| !evaluator.holds(check.holds))
        .map(|check| check.label.as_str())
}

pub fn solutions(shape: &Shape, inputs: &[i64]) -> Solutions {
    assert!(!shape.graph.has_unbounded());
    let roots = shape.constraints.iter().map(|check| check.holds);
    let mut evaluator = Evaluator::new(
        &shape.graph,
        roots.clone().chain(shape.objective.map(|goal| goal.value)),
    );
    let is_maximum = shape
        .objective
        .is_some_and(|goal| goal.sense == Sense::Maximize);
    let mut found = Solutions::new();
    for vars in assignments(&shape.graph) {
        evaluator.run(inputs, &vars);
        if roots.clone().all(|root| evaluator.holds(root)) {
            let value = shape.objective.map(|goal| evaluator.value(goal.value));
            let best = found
                .entry(vars[..shape.answer_cells].to_vec())
                .or_insert(value);
            *best = if is_maximum {
                value.max(*best)
            } else {
                value.min(*best)
            };
        }
    }
    found
}

/// The answers of a model without inputs, such as `0 1, 1 0`.
fn answers(text: &str) -> String {
    let shape = parse(text).and_then(|model| lower(&model, &[]));
    let found = solutions(&shape.unwrap_or_else(|error| panic!("{error}")), &[]);
    found.keys().map(|cells| cells.iter().join(" ")).join(", ")
}

fn assert_refused<T>(result: Result<T>, reason: &str) {
    let Err(error) = result else {
        panic!("accepted, though it should say: {reason}");
    };
    assert!(
        error.to_string().contains(reason),
        "wanted `{reason}` in: {error}"
    );
}
