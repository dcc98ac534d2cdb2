//! Decides what goes into a suite's Kattis package.
//!
//! Every test lies within the limits that the package's input validator allows, and every
//! submission is filed under the verdict that a judge would give it.

use std::path::Path;

use itertools::Itertools;

use super::choose::{Suite, Test};
use super::kattis::{ACCEPTED, Case, Package, Program, Submission};
use super::submission::files;
use crate::candidate::{Definition, Invocation, Kind, run_cases};
use crate::error::{Decided, Result};
use crate::ir::Field;
use crate::judge::Judge;
use crate::pipeline::Pipeline;
use crate::problem::{Format, Problem};
use crate::sample::Sampler;
use crate::settings::{DEFAULT_WORK, Settings};
use crate::space::{Instance, Scope};

const WRONG_ANSWER: &str = "wrong_answer";

pub fn package<'a>(pipeline: Pipeline<'a>, suite: &Suite) -> Result<Package<'a>> {
    let Pipeline {
        scope,
        setup,
        candidates,
        ..
    } = pipeline;
    let (problem, format, settings) = (setup.problem, setup.format, setup.settings);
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

    let mut judge = pipeline.worker().judge;
    let mut samples = Vec::new();
    for (input, _) in problem.samples() {
        let Some((cases, _)) = problem
            .read_input(input, None, settings.budget)
            .ok()
            .filter(|read| holds(limits, &read.0))
        else {
            continue;
        };
        let instances = cases
            .iter()
            .map(|case| Instance::alone(&problem.model, case))
            .collect_vec();
        for cases in instances.chunks(format.cases.unwrap_or(1)) {
            let budget = settings.budget.within(DEFAULT_WORK);
            let sample = Test::new(setup, &mut *judge, cases, [].into(), budget);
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
    let (mut submissions, mut notes) = (Vec::new(), Vec::new());
    let largest = largest_tests(pipeline, limits, &mut *judge, &mut notes)?;
    let is_caught = |place: &usize| {
        suite
            .tests
            .iter()
            .any(|test| test.catches.contains_key(place))
    };
    let wrong = (0..candidates.len())
        .filter(is_caught)
        .map(|place| (&candidates[place], None));
    let accepted = pipeline
        .reference
        .map(|reference| (&reference.candidate, Some(ACCEPTED)));
    for (candidate, known) in wrong.chain(accepted) {
        let name = &candidate.name;
        match candidate.subject.definition() {
            Definition::BuiltIn => submissions.push(Submission {
                verdict: known.unwrap_or(WRONG_ANSWER),
                program: Program::Algorithm(name.clone()),
            }),
            Definition::Program(program) if program.language.is_some() => match files(program) {
                Ok(files) => {
                    let has_flag = |text: &[u8]| memchr::memmem::find(text, b"ONLINE_JUDGE");
                    if files.iter().any(|file| has_flag(&file.1).is_some()) {
                        notes.push(format!(
                            "{name} uses ONLINE_JUDGE, which problemtools does not set"
                        ));
                    }
                    let tests = samples.iter().chain(&suite.tests);
                    let tests = tests
                        .chain(largest.iter().map(|test| &test.1))
                        .collect_vec();
                    let name = Path::new(name).file_name().unwrap_or_default();
                    submissions.push(Submission {
                        verdict: known.map_or_else(
                            || verdict(problem, format, program, &tests, settings),
                            Ok,
                        )?,
                        program: Program::Source(name.to_string_lossy().into_owned(), files),
                    });
                }
                Err(error) => notes.push(format!("{name} is left out of the package: {error}")),
            },
            Definition::Function(_) => notes.push(format!(
                "{name} is left out of the package, since a judge runs only whole programs"
            )),
            _ => {}
        }
    }
    let is_secret = |sample: &Test| suite.tests.iter().any(|test| test.input == sample.input);
    Ok(Package {
        problem,
        format: &format.name,
        ranges: ranges
            .map(|(name, range)| format!("{name}={range}"))
            .collect(),
        samples: samples
            .iter()
            .filter(|sample| !is_secret(sample))
            .map(case)
            .collect(),
        secret: suite.tests.iter().map(case).collect(),
        largest: largest
            .iter()
            .map(|(name, test)| Case {
                description: format!("{name}\n"),
                ..case(test)
            })
            .collect(),
        trusts_answers: pipeline.reference.is_some(),
        submissions,
        notes,
    })
}

/// The extremes that a right answer is found for, each with its name.
fn largest_tests(
    pipeline: Pipeline,
    limits: &Scope,
    judge: &mut dyn Judge,
    notes: &mut Vec<String>,
) -> Result<Vec<(String, Test)>> {
    let (setup, sampler) = (pipeline.setup, Sampler::new(limits));
    let budget = setup.settings.budget.share(0.7).within(3 * DEFAULT_WORK);
    let mut tests: Vec<(String, Test)> = Vec::new();
    let mut add_all = || {
        for extreme in sampler.extremes(budget)? {
            let each = budget.within(DEFAULT_WORK / 2);
            let Some(instance) = sampler.extreme(&extreme, setup.settings.seed, each)? else {
                continue;
            };
            let test = Test::new(setup, judge, &[instance], [].into(), each)?;
            if tests.iter().all(|earlier| earlier.1.input != test.input) {
                tests.push((extreme.name, test));
            }
        }
        Ok(())
    };
    if add_all().within_limits()?.is_none() {
        notes.push("some tests of the largest size are left out, since no answer was found in time; a --reference can give one".into());
    }
    Ok(tests)
}

/// The folder of a wrong program. The format allows no crash in `time_limit_exceeded`, and
/// neither a crash nor a timeout in `wrong_answer`, on any test, the samples included.
fn verdict(
    problem: &Problem,
    format: &Format,
    program: &Invocation,
    tests: &[&Test],
    settings: &Settings,
) -> Result<&'static str> {
    let mut verdict = WRONG_ANSWER;
    for test in tests {
        let fault = || -> Result<Option<Kind>> {
            let budget = settings.budget;
            let run = run_cases(
                problem,
                format,
                program,
                &test.cases,
                settings.timeout,
                settings.timeout,
                budget,
            )?;
            Ok(run.replies.err().map(|fault| fault.0))
        };
        match fault()? {
            Some(Kind::Crash) => return Ok("run_time_error"),
            Some(Kind::Timeout) if verdict == WRONG_ANSWER && fault()? == Some(Kind::Timeout) => {
                verdict = "time_limit_exceeded";
            }
            _ => {}
        }
    }
    Ok(verdict)
}
