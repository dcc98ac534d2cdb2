//! Decides what goes into a suite's Kattis package.

use std::path::Path;

use itertools::Itertools;

use super::kattis::{Case, Package, Program, Submission};
use super::suite::{Suite, Test};
use crate::audit::{DEFAULT_BUDGET, Examiner, Settings};
use crate::budget::Budget;
use crate::candidate::{Candidate, Kind, Subject};
use crate::error::{Decided, Result};
use crate::ir::Field;
use crate::space::{Instance, Scope};

pub fn package<'a>(
    scope: &'a Scope,
    candidates: &[Candidate],
    suite: &Suite,
    settings: &Settings,
) -> Result<Package<'a>> {
    let problem = scope.problem;
    // The problem's own limits stand, unless the search went beyond them.
    let own = Scope::new(problem, &[])?;
    let holds = |scope: &Scope, cases: &[Vec<Field>]| {
        cases
            .iter()
            .all(|case| matches!(scope.locate(case), Ok(Some(_))))
    };
    let is_within_own = suite.tests.iter().all(|test| holds(&own, &test.cases));
    let ranges = scope.statement.range.iter().filter(|_| !is_within_own);
    let limits = if is_within_own { &own } else { scope };

    let examiner = Examiner::new(problem, settings)?;
    let mut samples = Vec::new();
    for (input, _) in problem.samples() {
        let Some((cases, _)) = problem
            .read_input(input, None, Budget::ambient())
            .ok()
            .filter(|read| holds(limits, &read.0))
        else {
            continue;
        };
        let format = problem.format(settings.format.as_deref())?;
        let instances = cases
            .iter()
            .map(|case| Instance::alone(&problem.model, case))
            .collect_vec();
        for cases in instances.chunks(format.cases.unwrap_or(1)) {
            let budget = Budget::after(DEFAULT_BUDGET);
            let sample = Test::new(scope, &examiner, settings, cases, [].into(), budget);
            samples.extend(sample.decided()?);
        }
    }

    let case = |test: &Test| {
        let names = test.catches.keys().map(|&place| &suite.candidates[place]);
        Case {
            input: test.input.clone(),
            answer: test.answer.clone(),
            description: names.map(|name| format!("catches {name}\n")).collect(),
        }
    };
    let submission = |(place, candidate): (usize, &Candidate)| {
        let verdict = match suite
            .tests
            .iter()
            .find_map(|test| test.catches.get(&place))?
        {
            Kind::Crash => "run_time_error",
            Kind::Timeout => "time_limit_exceeded",
            _ => "wrong_answer",
        };
        let path = Path::new(&candidate.name);
        let program = match &candidate.subject {
            Subject::Algorithm(_) => Program::Algorithm(candidate.name.clone()),
            Subject::Program(_) if is_source(path) => Program::Source(path.to_owned()),
            _ => return None,
        };
        Some(Submission { verdict, program })
    };
    let is_secret = |sample: &Test| suite.tests.iter().any(|test| test.input == sample.input);
    Ok(Package {
        problem,
        format: &problem.format(settings.format.as_deref())?.name,
        ranges: ranges
            .map(|(name, range)| format!("{name}={range}"))
            .collect(),
        samples: samples
            .iter()
            .filter(|sample| !is_secret(sample))
            .map(case)
            .collect(),
        secret: suite.tests.iter().map(case).collect(),
        submissions: candidates
            .iter()
            .enumerate()
            .filter_map(submission)
            .collect(),
    })
}

/// In a language that both Gainsay and a judge know by its extension.
fn is_source(path: &Path) -> bool {
    let known = ["c", "cc", "cpp", "cxx", "c++", "rs", "java", "py"];
    path.is_file()
        && path
            .extension()
            .is_some_and(|found| known.iter().any(|known| found == *known))
}
