//! `gainsay check`

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::certificate::{self, CertificateFlag};
use super::contest::{self, Role};
use super::flags::{self, duration, engine};
use super::output::{Exit, print, print_json, report_limit};
use crate::audit::{Finding, check};
use crate::budget::Budget;
use crate::candidate::{Recorded, Setup};
use crate::certify::{self, is_plainly_right};
use crate::engine::EngineKind;
use crate::error::Result;
use crate::report::counterexample::answers;
use crate::report::text::block;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// A built-in name, a folder or a .mzn file
    problem: String,
    /// The instance, or - for standard input
    #[arg(required_unless_present = "role")]
    input: Option<PathBuf>,
    /// The output to judge, or - for standard input
    #[arg(required_unless_present = "role")]
    output: Option<PathBuf>,
    /// The third path that a role takes
    #[arg(requires = "role", value_name = "PATH")]
    third: Option<PathBuf>,
    #[command(flatten)]
    extras: contest::Extras,
    /// Take the arguments, and give the exit codes, of a contest system's program
    #[arg(long = "as", value_name = "ROLE", conflicts_with_all = ["certificate", "json"])]
    role: Option<Role>,
    /// For kattis-input: a range in place of the problem's own
    #[arg(
        long,
        value_name = "NAME=RANGE",
        requires = "role",
        conflicts_with = "input"
    )]
    range: Vec<String>,
    /// The format of the input and the output [default: whichever fits the input]
    #[arg(long, value_name = "NAME")]
    format: Option<String>,
    /// Engines that must each decide it: sat, ilp, search, elimination, brute
    #[arg(long, value_name = "ENGINES", value_delimiter = ',', value_parser = engine)]
    oracle: Vec<EngineKind>,
    /// A candidate that you trust, to judge what the engines cannot [default: the manifest's]
    #[arg(long, value_name = "CANDIDATE", conflicts_with = "role")]
    reference: Option<String>,
    /// Give up after this long, as in 30s or 5m
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
    #[command(flatten)]
    certificate: CertificateFlag,
}

pub fn run(args: &Args, json: bool, budget: Budget) -> Result<Exit> {
    let mut settings = Settings {
        oracles: args.oracle.clone(),
        format: args.format.clone(),
        budget: budget.timed(args.time),
        time: args.time,
        jobs: 1,
        ..Settings::default()
    };
    if let Some(role) = args.role {
        let files = [&args.input, &args.output, &args.third]
            .into_iter()
            .flatten();
        let files: Vec<_> = files.map(PathBuf::as_path).collect();
        return contest::run(
            role,
            &args.problem,
            &files,
            &args.extras,
            &args.range,
            &settings,
        );
    }
    let problem = flags::problem(&args.problem, &[])?;
    let input = flags::read(args.input.as_deref())?;
    let output = flags::read(args.output.as_deref())?;
    let read = problem.read_input(&input, args.format.as_deref(), settings.budget);
    let (cases, format) = report_limit(read, &problem.name, json)?;
    drop(input);
    settings.format = Some(format.name.clone());
    let mut destination = args.certificate.open(settings.budget)?;
    let setup = Setup::new(&problem, &settings)?;
    let reference = flags::reference(&problem, args.reference.as_ref(), settings.budget)?;
    // Nothing that a reference decided is certified.
    let mut replies = match destination.is_some() && reference.is_none() {
        true => Recorded::read(setup, &cases, &output)?.0,
        false => Vec::new(),
    };
    let dedicated = args.oracle.is_empty();
    let finding = match replies[..] {
        [_, ..] if dedicated && is_plainly_right(&problem, &replies) => Finding::Right,
        _ => check(setup, &cases, &output, reference.as_ref())?,
    };
    let mut object =
        json!({"problem": problem.name, "verdict": finding.verdict(), "checked": cases.len()});
    let text = match &finding {
        Finding::Right => "right\n".to_owned(),
        Finding::Undecided(why) => {
            object["reason"] = why.as_str().into();
            format!("undecided: {why}\n")
        }
        Finding::Wrong {
            case,
            kind,
            reason,
            got,
            expected,
        } => {
            for (key, value) in [
                ("case", json!(case)),
                ("kind", json!(kind)),
                ("reason", json!(reason)),
                ("expected", json!(expected)),
            ] {
                object[key] = value;
            }
            let place = if cases.len() > 1 {
                format!(" in case {case}")
            } else {
                String::new()
            };
            format!(
                "wrong{place} ({})\n{}{}",
                kind.name(),
                block("why", reason),
                answers(got, expected.as_deref())
            )
        }
    };
    if json {
        print_json(&object)?
    } else {
        print(&text)?
    }
    match (&mut destination, &finding) {
        (Some(to), Finding::Right) => certify::add_answers(to, &problem, replies, dedicated)?,
        (Some(to), Finding::Wrong { case, .. }) if *case <= replies.len() => {
            certify::add_wrong_answer(to, &problem, replies.swap_remove(case - 1))?;
        }
        _ => {}
    }
    Ok(Exit::gravest([
        finding.verdict().into(),
        certificate::finish(destination),
    ]))
}
