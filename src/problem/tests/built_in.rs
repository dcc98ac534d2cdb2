//! Every built-in problem is whole, and its samples fit its model.

use itertools::Itertools;

use super::*;
use crate::budget::Budget;
use crate::ir::Evaluator;
use crate::lang::{Binding, Lowered};
use crate::problem::{Statement, built_in_names};

#[test]
fn every_range_is_an_inputs_and_every_rule_parses() {
    assert_eq!(built_in_names().len(), 15);
    for problem in built_in_names().into_iter().map(built_in) {
        assert!(
            problem.built_in() == Some(problem.name.as_str())
                && problem.title.is_some()
                && !problem.samples().is_empty()
        );
        for (name, text) in &problem.ranges {
            assert!(
                problem
                    .model
                    .inputs()
                    .iter()
                    .any(|input| input.name == *name)
            );
            problem.model.expression(text.clone()).unwrap();
        }
        for rule in problem.rule_names() {
            problem
                .model
                .parse_rule(problem.rule_source(rule).unwrap().clone())
                .unwrap();
        }
    }
}

#[test]
fn every_sample_prints_as_written_and_its_witness_holds() {
    for problem in built_in_names().into_iter().map(built_in) {
        for (input, answer) in problem.samples() {
            let (cases, format) = problem
                .read_input(input, Some("default"), Budget::UNLIMITED)
                .unwrap();
            let cases = cases.iter().map(Vec::as_slice).collect_vec();
            assert_eq!(problem.write_input(format, &cases).unwrap(), input.text);
            for (instance, claim) in cases.iter().zip_eq(
                problem
                    .read_output(format, &cases, answer.unwrap(), Budget::UNLIMITED)
                    .unwrap(),
            ) {
                if let Claim::Possible(statements) = claim.unwrap()
                    && let [Statement::Cells { cells: witness, .. }, rest @ ..] = &statements[..]
                {
                    let objective = evaluate(&problem, instance, witness);
                    assert!(
                        rest.iter()
                            .all(|claimed| Some(claimed)
                                == objective.map(Statement::Objective).as_ref()),
                        "{}",
                        input.name
                    );
                }
            }
        }
    }
}

/// The objective of an answer, which must satisfy the model.
pub fn evaluate(problem: &Problem, instance: &[Field], answer: &[i64]) -> Option<i64> {
    let bindings = instance.iter().map(Binding::Bound).collect_vec();
    let Lowered::Done(shape) = problem.model.lower(&bindings, Budget::UNLIMITED).unwrap() else {
        panic!("every input is bound");
    };
    assert!(
        shape
            .graph
            .vars()
            .iter()
            .zip_eq(answer)
            .all(|((_, domain), &value)| domain.contains(value))
    );
    let objective = shape.objective.map(|objective| objective.value);
    let roots = shape
        .constraints
        .iter()
        .map(|check| check.holds)
        .chain(objective);
    let mut evaluator = Evaluator::new(&shape.graph, roots);
    evaluator.run(&cells(instance).concat(), answer);
    for check in &shape.constraints {
        assert!(
            evaluator.holds(check.holds),
            "{answer:?} breaks {}",
            check.label
        );
    }
    objective.map(|node| evaluator.value(node))
}
