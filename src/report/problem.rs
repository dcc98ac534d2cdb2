//! What `list` says about a problem.

use itertools::Itertools;
use serde_json::{Value, json};

use super::text::{block, harmless, table};
use crate::candidate::algorithms;
use crate::lang::{Base, Declaration};
use crate::problem::Problem;

fn kind(declaration: &Declaration) -> String {
    let base = match &declaration.base {
        _ if declaration.is_enum => "enum",
        Base::Bool => "bool",
        Base::Int => "int",
        Base::Float => "float",
        Base::Enum(name) => name,
    };
    let array = if declaration.rank > 0 {
        format!("{}-D array of ", declaration.rank)
    } else {
        String::new()
    };
    format!(
        "{array}{}{base}",
        if declaration.is_set { "set of " } else { "" }
    )
}

fn range<'p>(problem: &'p Problem, input: &Declaration) -> Option<&'p str> {
    problem
        .ranges
        .iter()
        .find(|range| range.0 == input.name)
        .map(|range| range.1.text.as_str())
}

/// Each algorithm's name and description; a family stands once, with its parameters.
fn algorithm_rows(problem: &Problem) -> Vec<Vec<String>> {
    let all = algorithms(problem);
    let row = |first: &crate::candidate::Algorithm| {
        let members = all.iter().filter(|member| member.name == first.name);
        let values = |place: usize| {
            members
                .clone()
                .map(|member| member.parameters[place].1)
                .unique()
                .join("|")
        };
        let parameters: String = first
            .parameters
            .iter()
            .enumerate()
            .map(|(place, (key, _))| format!("; {key}={}", values(place)))
            .collect();
        vec![
            first.name.to_owned(),
            format!("{}{parameters}", first.about),
        ]
    };
    all.iter()
        .unique_by(|algorithm| algorithm.name)
        .map(row)
        .collect()
}

pub fn json(problem: &Problem) -> Value {
    let model = &problem.model;
    let inputs = model.inputs().iter().map(
        |input| json!({"name": input.name, "type": kind(input), "range": range(problem, input)}),
    );
    let answers = model
        .variables()
        .iter()
        .filter(|variable| variable.is_answer)
        .map(|answer| json!({"name": answer.name, "type": kind(answer)}));
    json!({
        "problem": problem.name, "title": problem.title, "inputs": inputs.collect_vec(), "answers": answers.collect_vec(),
        "formats": problem.format_names(), "algorithms": algorithm_rows(problem).iter().map(|row| &row[0]).collect_vec(), "rules": problem.rule_names(),
    })
}

pub fn overview(problems: &[Problem]) -> String {
    table(
        &problems
            .iter()
            .map(|problem| {
                vec![
                    problem.name.clone(),
                    problem.title.clone().unwrap_or_default(),
                ]
            })
            .collect_vec(),
    )
}

pub fn text(problem: &Problem) -> String {
    let model = &problem.model;
    let inputs = model.inputs().iter().map(|input| {
        vec![
            input.name.clone(),
            kind(input),
            range(problem, input).unwrap_or_default().to_owned(),
        ]
    });
    let answers = model
        .variables()
        .iter()
        .filter(|variable| variable.is_answer)
        .map(|answer| vec![answer.name.clone(), kind(answer)]);
    let sample = problem
        .samples()
        .first()
        .map(|(input, answer)| (input.text.clone(), answer.map(|answer| answer.text.clone())));
    let sections = [
        ("inputs, with their ranges", table(&inputs.collect_vec())),
        ("answers", table(&answers.collect_vec())),
        ("formats", problem.format_names().join(", ")),
        ("algorithms", table(&algorithm_rows(problem))),
        ("rules", problem.rule_names().join(", ")),
        (
            "a sample input",
            sample.clone().map(|sample| sample.0).unwrap_or_default(),
        ),
        (
            "its answer",
            sample.and_then(|sample| sample.1).unwrap_or_default(),
        ),
    ];
    let title = harmless(
        &std::iter::once(&problem.name)
            .chain(&problem.title)
            .join(": "),
    );
    format!("{title}\n")
        + &sections
            .iter()
            .filter(|section| !section.1.is_empty())
            .map(|(heading, text)| block(heading, text))
            .join("")
}
