//! `gainsay solve`

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use serde_json::json;

use super::flags::{self, duration};
use super::output::{Exit, complain, print, print_json};
use crate::audit::{Examiner, Settings};
use crate::candidate::Candidate;
use crate::deadline::Deadline;
use crate::engine::EngineKind;
use crate::error::{Cause, Error, Result};
use crate::ir::Field;
use crate::problem::{Answer, Problem};
use crate::space::Instance;

#[derive(clap::Args)]
pub struct Args {
    /// A built-in name, a folder or a .mzn file
    problem: String,
    /// The instance [default: standard input]
    file: Option<PathBuf>,
    /// An engine (sat, ilp, brute), an algorithm or a rule [default: fast, else the engines]
    #[arg(long, value_name = "NAME")]
    with: Option<String>,
    /// The format of the input and the output [default: whichever fits the input]
    #[arg(long, value_name = "NAME")]
    format: Option<String>,
    /// Give up after this long, as in 30s or 5m
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let problem = Problem::open(&args.problem, &[])?;
    let engine = args.with.as_deref().and_then(EngineKind::named);
    let candidate = match (&args.with, engine) {
        (_, Some(_)) => None,
        (None, _) => Candidate::fast(&problem),
        (Some(name), _) => {
            let family = || {
                Error::input(format!(
                    "`{name}` is a family; pick one member, as in {name}:key=value"
                ))
            };
            Some(
                Candidate::resolve(&problem, name, false)?
                    .into_iter()
                    .exactly_one()
                    .map_err(|_| family())?,
            )
        }
    };
    let (cases, format) =
        problem.read_input(&flags::read(args.file.as_deref())?, args.format.as_deref())?;
    let settings = Settings {
        oracles: engine.into_iter().collect(),
        format: Some(format.name.clone()),
        jobs: 1,
        ..Settings::default()
    };
    let mut examiner = Examiner::new(&problem, &settings)?;
    let deadline = Deadline::from_limit(args.time);

    for fields in &cases {
        let (answer, by) = match solve(
            &mut examiner,
            &problem,
            candidate.as_ref(),
            args.with.is_none(),
            fields,
            json,
            deadline,
        ) {
            Err(error) if json && error.cause() == Cause::Undecided => {
                print_json(
                    &json!({"problem": problem.name, "verdict": "undecided", "reason": error.to_string()}),
                )?;
                return Ok(complain(&error));
            }
            solved => solved?,
        };
        let output = problem.write_output(format, fields, answer.as_ref())?;
        if !json {
            print(&output)?;
            continue;
        }
        print_json(&json!({
            "problem": problem.name, "verdict": "solved", "with": by, "solvable": answer.is_some(),
            "objective": answer.as_ref().and_then(|answer| answer.objective),
            "answer": answer.map(|answer| problem.answer_json(fields, &answer)).transpose()?, "output": output,
        }))?;
    }
    Ok(Exit::Success)
}

/// The answer, and who gave it. With `fall_back`, the engines take what the candidate declines.
fn solve(
    examiner: &mut Examiner,
    problem: &Problem,
    candidate: Option<&Candidate>,
    fall_back: bool,
    fields: &[Field],
    whole: bool,
    deadline: Deadline,
) -> Result<(Option<Answer>, String)> {
    if let Some(candidate) = candidate {
        match examiner.answer_of(candidate, fields, whole, deadline) {
            Err(error) if fall_back && error.cause() == Cause::Undecided => {}
            answer => return Ok((answer?, candidate.name.clone())),
        }
    }
    let (answer, by) = examiner.best_answer(&Instance::alone(&problem.model, fields), deadline)?;
    Ok((answer, by.names().join(",")))
}
