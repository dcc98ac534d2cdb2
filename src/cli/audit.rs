//! `gainsay audit`

use std::path::PathBuf;

use itertools::Itertools;

use super::certificate::{self, CertificateFlag};
use super::flags::{self, RunFlags, ScopeFlags};
use super::long_run::{LongFlags, ReportFlags};
use super::output::{Exit, complain, print, print_json, warn, with_progress};
use super::saved::{self, SaveFlags};
use crate::audit::{Coverage, DEFAULT_BUDGET, Outcome, Settings, audit, replay, stand_in};
use crate::candidate::Candidate;
use crate::certify::Destination;
use crate::error::{Error, Result};
use crate::report::audit::{self as report, Replay};
use crate::space::Scope;
use crate::survey::Job;

/// What `audit` cross-checks when it is given no problem.
const FOUNDING: [&str; 3] = ["builtin:moreblack", "builtin:margins", "builtin:snake"];

#[derive(clap::Args)]
#[command(
    mut_arg("out", |arg| arg.conflicts_with_all(["input", "certificate", "save"])),
    mut_arg("shard", |arg| arg.conflicts_with_all(["input", "certificate", "save"]))
)]
pub struct Args {
    /// A built-in name, a folder or a .mzn file [default: moreblack, margins and snake]
    problem: Option<String>,
    /// Algorithms, rules, source files or executables [default: cross-check the engines and fast]
    candidates: Vec<String>,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    certificate: CertificateFlag,
    /// Count all failures instead of stopping at the smallest
    #[arg(long)]
    keep_going: bool,
    /// Try just the instances in this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["exhaustive", "random", "range"], requires = "problem")]
    input: Option<PathBuf>,
    #[command(flatten)]
    saved: SaveFlags,
    /// A command to audit, which reads an instance and prints its answer
    #[arg(last = true, value_name = "COMMAND", requires = "problem")]
    command: Vec<String>,
    #[command(flatten)]
    long: LongFlags,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let mut destination = args.certificate.open(args.run.budget.time)?;
    let mut settings = Settings {
        record: destination.is_some(),
        keep_going: args.keep_going,
        ..args.run.settings()
    };
    if let Some(reference) = args.problem.as_deref().filter(|_| args.long.is_used()) {
        return long_run(args, reference, settings, json);
    }
    let references = args
        .problem
        .as_deref()
        .map_or(FOUNDING.to_vec(), |problem| vec![problem]);
    if references.len() > 1 {
        let budget = settings
            .time
            .or((settings.coverage == Coverage::Default).then_some(DEFAULT_BUDGET));
        settings.time = budget.map(|budget| budget / references.len() as u32);
    }
    let (mut results, mut exits) = (Vec::new(), Vec::new());
    for reference in references {
        match audit_problem(args, reference, &settings, &mut destination, &mut exits) {
            Ok(outcomes) => results.extend(outcomes),
            Err(error) => exits.push(complain(&error)),
        }
    }
    show(&results, json)?;
    exits.push(certificate::finish(destination));
    Ok(Exit::gravest(
        results
            .iter()
            .map(|result| result.0.verdict.into())
            .chain(exits),
    ))
}

fn long_run(args: &Args, reference: &str, mut settings: Settings, json: bool) -> Result<Exit> {
    let problem = flags::problem(reference, &args.scope.assume)?;
    let scope = Scope::new(&problem, &args.scope.range)?;
    flags::catch_interrupts()?;
    let mut candidates = flags::candidates(&problem, &args.candidates, &args.command)?;
    settings.cross_check = candidates.is_empty();
    candidates.extend(settings.cross_check.then(|| stand_in(&problem)));
    let reports = ReportFlags::default();
    args.long
        .run(Job::Audit, &scope, &candidates, &settings, &reports, json)
}

fn audit_problem(
    args: &Args,
    reference: &str,
    settings: &Settings,
    destination: &mut Option<Destination>,
    exits: &mut Vec<Exit>,
) -> Result<Vec<(Outcome, Option<Replay>)>> {
    let problem = flags::problem(reference, &args.scope.assume)?;
    let scope = Scope::new(&problem, &args.scope.range)?;
    let format = args.run.format.as_deref();
    problem.format(format)?;
    let settings = &mut settings.clone();
    let given = args
        .input
        .as_deref()
        .map(|file| flags::cases_in_time(&problem, &flags::read(Some(file))?, settings))
        .transpose()?;
    flags::catch_interrupts()?;
    let candidates = flags::candidates(&problem, &args.candidates, &args.command)?;
    // A certificate that cannot be written must not cost the verdict.
    let mut certify = |outcome: &mut Outcome, candidate| {
        let added = destination
            .as_mut()
            .map(|to| to.add_audit(&scope, candidate, outcome));
        exits.extend(added.and_then(Result::err).map(|error| complain(&error)));
    };
    if let Some((cases, _)) = given {
        if candidates.is_empty() {
            return Err(Error::input(
                "--input needs a candidate to try; `solve` answers an instance",
            ));
        }
        return candidates
            .iter()
            .map(|candidate| {
                let mut outcome = replay(&scope, candidate, &cases, settings)?;
                certify(&mut outcome, Some(candidate));
                Ok((outcome, None))
            })
            .collect();
    }
    let saved = args.saved.load(&problem, format);
    let outcomes = with_progress(
        &problem.name,
        &Settings {
            saved,
            ..settings.clone()
        },
        |settings| audit(&scope, &candidates, settings),
    )?;
    let kept = outcomes
        .into_iter()
        .enumerate()
        .map(|(place, mut outcome)| {
            certify(&mut outcome, candidates.get(place));
            let replay = keep(
                args,
                reference,
                &outcome,
                candidates
                    .get(place)
                    .filter(|_| place + 1 == candidates.len()),
            );
            (outcome, replay)
        });
    Ok(kept.collect())
}

/// Saves the outcome's counterexample. `last` is its candidate, if that came last.
fn keep(
    args: &Args,
    reference: &str,
    outcome: &Outcome,
    last: Option<&Candidate>,
) -> Option<Replay> {
    let found = outcome.counterexample.as_ref()?;
    let saved = saved::save(args.saved.folder()?, &outcome.problem, &found.input);
    let file = saved
        .inspect_err(|error| {
            warn(format_args!(
                "warning: the counterexample was not saved: {error}"
            ))
        })
        .ok()?
        .display()
        .to_string();
    let timeout = humantime::format_duration(args.run.timeout).to_string();
    let mut words = vec!["gainsay", "audit", reference];
    let is_command = last.is_some() && !args.command.is_empty();
    words.extend((!is_command).then_some(outcome.candidate.as_str()));
    words.extend(["--input", &file]);
    words.extend(
        args.run
            .format
            .iter()
            .flat_map(|format| ["--format", format]),
    );
    words.extend(
        (args.run.timeout != Settings::default().timeout)
            .then_some(["--timeout", &timeout])
            .into_iter()
            .flatten(),
    );
    words.extend(
        std::iter::once("--")
            .chain(args.command.iter().map(String::as_str))
            .filter(|_| is_command),
    );
    Some(Replay {
        command: shlex::try_join(words).ok()?,
        file,
    })
}

pub fn show(results: &[(Outcome, Option<Replay>)], json: bool) -> Result<()> {
    if json {
        return results
            .iter()
            .try_for_each(|(outcome, replay)| print_json(&report::json(outcome, replay.as_ref())));
    }
    print(&text(results))
}

/// One outcome in full; several as a table, after the counterexamples.
pub fn text(results: &[(Outcome, Option<Replay>)]) -> String {
    let in_full = results
        .iter()
        .filter(|result| results.len() == 1 || result.0.counterexample.is_some());
    let summary = (results.len() > 1)
        .then(|| report::summary(&results.iter().map(|result| &result.0).collect_vec()));
    in_full
        .map(|(outcome, replay)| report::text(outcome, replay.as_ref()))
        .chain(summary)
        .join("\n")
}
