//! `gainsay solve`

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;

use super::certificate::{self, CertificateFlag};
use super::flags::{self, duration};
use super::output::{Exit, complain, print, report_limit, warn};
use crate::audit::Answerer;
use crate::budget::Budget;
use crate::candidate::{self, Reply, Setup};
use crate::certify;
use crate::engine::{CaseSolver, EngineKind, Solution};
use crate::error::{Cause, Error, Result};
use crate::problem::Problem;
use crate::settings::Settings;
use crate::space::Instance;

#[derive(clap::Args)]
pub struct Args {
    /// A built-in name, a folder or a .mzn file
    problem: String,
    /// The instance [default: standard input]
    file: Option<PathBuf>,
    /// An engine (sat, ilp, search, elimination, brute), an algorithm, a rule or FILE.py:FUNCTION [default: fast, else the engines]
    #[arg(long, value_name = "NAME")]
    with: Option<String>,
    /// The format of the input and the output [default: whichever fits the input]
    #[arg(long, value_name = "NAME")]
    format: Option<String>,
    /// Give up after this long, as in 30s or 5m
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
    #[command(flatten)]
    certificate: CertificateFlag,
}

pub fn run(args: &Args, json: bool, budget: Budget) -> Result<Exit> {
    let problem = flags::problem(&args.problem, &[])?;
    report_limit(
        answer_all(&problem, args, json, budget),
        &problem.name,
        json,
    )
}

fn answer_all(problem: &Problem, args: &Args, json: bool, budget: Budget) -> Result<Exit> {
    let engine = args.with.as_deref().and_then(EngineKind::named);
    let candidate = match (&args.with, engine) {
        (_, Some(_)) => None,
        (None, _) => candidate::fast(problem),
        (Some(name), _) => Some(candidate::resolve_one(
            problem,
            name,
            budget.timed(args.time),
        )?),
    };
    let input = flags::read(args.file.as_deref())?;
    let budget = budget.timed(args.time);
    let (cases, format) = problem.read_input(&input, args.format.as_deref(), budget)?;
    drop(input);
    let settings = Settings {
        oracles: engine.into_iter().collect(),
        format: Some(format.name.clone()),
        jobs: 1,
        budget,
        ..Settings::default()
    };
    let setup = Setup::new(problem, &settings)?;
    let mut answerer = candidate
        .as_ref()
        .map(|candidate| Answerer::new(setup, candidate))
        .transpose()?;
    let destination = args.certificate.open(budget)?;
    let mut replies = Vec::new();
    let mut solver = CaseSolver::new(&problem.model, &cases, engine);
    let mut printer = Printer::new();

    for (case, fields) in cases.iter().enumerate() {
        let own = candidate
            .as_ref()
            .zip(answerer.as_mut())
            .map(|(candidate, answerer)| {
                let answer = answerer.answer(fields, json);
                answer.map(|answer| (answer, candidate.name.as_str(), true))
            });
        // The engines take what the default candidate declines.
        let declines = |error: &Error| args.with.is_none() && error.cause() == Cause::Undecided;
        let own = own.filter(|own| !own.as_ref().is_err_and(declines));
        let (answer, by, is_final) = own.unwrap_or_else(|| {
            let Solution {
                answer,
                by,
                is_best,
            } = solver.solve(case, budget)?;
            Ok((answer, by.name(), is_best))
        })?;
        let mut output =
            problem.write_case_output(format, case + 1, fields, answer.as_ref(), budget)?;
        if destination.is_some() {
            replies.push((
                Instance::alone(&problem.model, fields),
                Reply::stating(answer.as_ref()),
            ));
        }
        if json {
            let mut line = json!({
                "problem": problem.name, "verdict": "solved", "with": by, "solvable": answer.is_some(),
                "objective": answer.as_ref().and_then(|answer| answer.objective),
                "answer": answer.map(|answer| problem.answer_json(fields, &answer)).transpose()?, "output": output,
            });
            if !is_final {
                line["verdict"] = "undecided".into();
                line["reason"] = budget.error().to_string().into();
                line["proved_best"] = false.into();
            }
            output = format!("{line}\n");
        }
        printer.add(&output)?;
        if !is_final {
            printer.flush()?;
            let which = match cases.len() {
                1 => "this answer".to_owned(),
                count => format!("the answer to case {} of {count}", case + 1),
            };
            let note = format!("{which} is valid and the best so far, but not proved best");
            return Ok(complain(&budget.error().note(note)));
        }
    }
    printer.flush()?;
    let Some(mut destination) = destination else {
        return Ok(Exit::Success);
    };
    // Only `fast` and the engines are meant to be right; any other answer is judged first.
    let mut heuristic =
        answerer.filter(|_| candidate.as_ref().is_some_and(|one| one.name != "fast"));
    for (case, (instance, reply)) in replies.iter().enumerate() {
        if let Some(answerer) = &mut heuristic
            && let Some(kind) = answerer.fault(instance, reply)?
        {
            let (case, kind) = (case + 1, kind.name());
            warn(format_args!(
                "the answer to case {case} is wrong ({kind}), as the certificate shows"
            ));
            certify::add_wrong_answer(
                &mut destination,
                problem,
                (instance.clone(), reply.clone()),
            )?;
            return Ok(Exit::gravest([
                Exit::Failed,
                certificate::finish(Some(destination)),
            ]));
        }
    }
    certify::add_answers(&mut destination, problem, replies, engine.is_none())?;
    Ok(certificate::finish(Some(destination)))
}

/// Joins the outputs of quick cases, since a write can cost more than a case.
struct Printer {
    text: String,
    written: Instant,
}

impl Printer {
    const DELAY: Duration = Duration::from_millis(5);

    fn new() -> Self {
        Self {
            text: String::new(),
            written: Instant::now(),
        }
    }

    fn add(&mut self, output: &str) -> Result<()> {
        self.text.push_str(output);
        match self.written.elapsed() < Self::DELAY {
            true => Ok(()),
            false => self.flush(),
        }
    }

    fn flush(&mut self) -> Result<()> {
        self.written = Instant::now();
        print(&std::mem::take(&mut self.text))
    }
}

/// When a case ends in an error, those before it are still shown, and that error is the one to report.
impl Drop for Printer {
    fn drop(&mut self) {
        drop(self.flush());
    }
}
