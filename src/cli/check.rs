//! `gainsay check`

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::certificate::{self, CertificateFlag};
use super::flags::{self, duration, engine};
use super::output::{Exit, print, print_json};
use crate::audit::{Finding, Settings, check};
use crate::candidate::{Kind, Reply};
use crate::certify::is_plainly_right;
use crate::engine::EngineKind;
use crate::error::Result;
use crate::ir::Field;
use crate::problem::Format;
use crate::problem::Problem;
use crate::report::counterexample::answers;
use crate::report::text::block;
use crate::source::Source;
use crate::space::Instance;

#[derive(clap::Args)]
pub struct Args {
    /// A built-in name, a folder or a .mzn file
    problem: String,
    /// The instance, or - for standard input
    input: PathBuf,
    /// The output to judge, or - for standard input
    output: PathBuf,
    /// The format of the input and the output [default: whichever fits the input]
    #[arg(long, value_name = "NAME")]
    format: Option<String>,
    /// Engines that must each decide it: sat, ilp, brute
    #[arg(long, value_name = "ENGINES", value_delimiter = ',', value_parser = engine)]
    oracle: Vec<EngineKind>,
    /// Give up after this long, as in 30s or 5m
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
    #[command(flatten)]
    certificate: CertificateFlag,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let problem = Problem::open(&args.problem, &[])?;
    let (cases, format) =
        problem.read_input(&flags::read(Some(&args.input))?, args.format.as_deref())?;
    let output = flags::read(Some(&args.output))?;
    let settings = Settings {
        oracles: args.oracle.clone(),
        format: Some(format.name.clone()),
        time: args.time,
        jobs: 1,
        ..Settings::default()
    };
    let mut destination = args.certificate.open(args.time)?;
    let mut replies =
        (destination.as_ref()).map_or(Vec::new(), |_| replies(&problem, format, &cases, &output));
    let dedicated = args.oracle.is_empty();
    let finding = match replies[..] {
        [_, ..] if dedicated && is_plainly_right(&problem, &replies) => Finding::Right,
        _ => check(&problem, &cases, &output, &settings)?,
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
        (Some(to), Finding::Right) => to.add_answers(&problem, replies, dedicated)?,
        (Some(to), Finding::Wrong { case, .. }) if *case <= replies.len() => {
            to.add_wrong_answer(&problem, replies.swap_remove(case - 1))?;
        }
        _ => {}
    }
    Ok(Exit::gravest([
        finding.verdict().into(),
        certificate::finish(destination),
    ]))
}

fn replies(
    problem: &Problem,
    format: &Format,
    cases: &[Vec<Field>],
    output: &Source,
) -> Vec<(Instance, Reply)> {
    let fields: Vec<_> = cases.iter().map(Vec::as_slice).collect();
    let malformed = |error: crate::Error| Reply::Fault(Kind::Malformed, error.to_string());
    let claims = problem.read_output(format, &fields, output).into_iter();
    let instances = cases
        .iter()
        .map(|case| Instance::alone(&problem.model, case));
    instances
        .zip(claims.map(|claim| claim.map_or_else(malformed, Reply::from)))
        .collect()
}
