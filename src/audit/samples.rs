//! Holds a model to its problem's samples, so that a wrong model is not blamed on a program.

use std::time::Duration;

use super::check::{Finding, check};
use crate::budget::Budget;
use crate::candidate::{Kind, Setup};
use crate::error::{Decided, Error, Result};
use crate::ir::Field;
use crate::pipeline::Pipeline;
use crate::problem::Problem;
use crate::settings::Settings;

const WORK_PER_SAMPLE: Duration = Duration::from_secs(1);

/// Returns the samples' instances. A sample that is too hard to judge in time is passed over.
pub fn check_samples(pipeline: Pipeline, budget: Budget) -> Result<Vec<Vec<Field>>> {
    let problem = pipeline.setup.problem;
    // A sample need not meet what this run assumes or claims.
    let unassuming = (!problem.assumptions.is_empty() || problem.model.claim().is_some())
        .then(|| Problem::from_files(&problem.name, problem.files.clone(), &[]))
        .transpose()?;
    let problem = unassuming.as_ref().unwrap_or(problem);
    let mut instances = Vec::new();
    for (input, answer) in problem.samples() {
        let Some((cases, format)) = problem.read_input(input, None, budget).decided()? else {
            continue;
        };
        let settings = Settings {
            format: Some(format.name.clone()),
            budget: budget.within(WORK_PER_SAMPLE),
            jobs: 1,
            ..Settings::default()
        };
        // Where there is no model of the answers, it is the reference that must agree.
        let reference = pipeline.reference.filter(|_| format.compares_words());
        if let Some(answer) = answer
            && let Finding::Wrong { reason, kind, .. } =
                check(Setup::new(problem, &settings)?, &cases, answer, reference)?
        {
            if kind == Kind::Malformed {
                return Err(Error::input(format!(
                    "{reason}\nthis sample's answer does not fit `output` of the format `{}`, \
                     which is dzn unless problem.toml sets it",
                    format.name
                )));
            }
            let judge = if reference.is_some() {
                "reference"
            } else {
                "model"
            };
            return Err(Error::input(format!(
                "{}: the {judge} rejects this sample's answer: {reason}\nfix the {judge} or the sample before auditing",
                answer.name
            )));
        }
        instances.extend(cases);
    }
    Ok(instances)
}
