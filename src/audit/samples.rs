//! Holds a model to its problem's samples, so that a wrong model is not blamed on a program.

use std::time::Duration;

use super::check::{Finding, check};
use super::settings::Settings;
use crate::budget::Budget;
use crate::candidate::Kind;
use crate::error::{Decided, Error, Result};
use crate::ir::Field;
use crate::problem::Problem;

const TIME_PER_SAMPLE: Duration = Duration::from_secs(1);

/// Returns the samples' instances. A sample that is too hard to judge in time is passed over.
pub fn check_samples(problem: &Problem, budget: Budget) -> Result<Vec<Vec<Field>>> {
    // A sample need not meet what this run assumes.
    let unassuming = (!problem.assumptions.is_empty())
        .then(|| Problem::from_files(&problem.name, problem.files.clone(), &[]))
        .transpose()?;
    let problem = unassuming.as_ref().unwrap_or(problem);
    let mut instances = Vec::new();
    for (input, answer) in problem.samples() {
        let read = budget.enforce(|| problem.read_input(input, None, Budget::ambient()));
        let Some((cases, format)) = read.decided()? else {
            continue;
        };
        let settings = Settings {
            format: Some(format.name.clone()),
            time: budget.within(TIME_PER_SAMPLE).remaining(),
            ..Settings::default()
        };
        if let Some(answer) = answer
            && let Finding::Wrong { reason, kind, .. } = check(problem, &cases, answer, &settings)?
        {
            if kind == Kind::Malformed {
                return Err(Error::input(format!(
                    "{reason}\nthis sample's answer does not fit `output` of the format `{}`, \
                     which is dzn unless problem.toml sets it",
                    format.name
                )));
            }
            return Err(Error::input(format!(
                "{}: the model rejects this sample's answer: {reason}\nfix the model or the sample before auditing",
                answer.name
            )));
        }
        instances.extend(cases);
    }
    Ok(instances)
}
