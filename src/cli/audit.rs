//! `gainsay audit`

use std::path::PathBuf;

use super::certificate::{self, CertificateFlag};
use super::flags::{self, ClaimFlag, RunFlags, ScopeFlags};
use super::long_run::{LongFlags, ReportFlags};
use super::output::{Exit, complain, print, print_json, warn, with_progress};
use super::saved::{self, SaveFlags};
use crate::audit::{audit, blame_reference, replay};
use crate::budget::Budget;
use crate::candidate::for_cross_check;
use crate::certify::{self, Destination};
use crate::error::{Error, Result};
use crate::pipeline::{Outcome, Pipeline};
use crate::report::audit::{self as report, Replay};
use crate::runs::Job;
use crate::settings::{Coverage, Settings};
use crate::space::Scope;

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
    /// Algorithms, rules, source files, executables or FILE.py:FUNCTION [default: cross-check the engines and fast]
    candidates: Vec<String>,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    claim: ClaimFlag,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    certificate: CertificateFlag,
    /// Search for the worst ratio of the objective to the best, without a proof
    #[arg(long, requires = "problem", conflicts_with_all = ["certificate", "out", "shard"])]
    worst: bool,
    /// Count all failures instead of stopping at the smallest
    #[arg(long)]
    keep_going: bool,
    /// Try just the instances in this file, and shrink one that fails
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

pub fn run(args: &Args, json: bool, budget: Budget) -> Result<Exit> {
    let mut settings = Settings {
        keep_going: args.keep_going,
        worst: args.worst,
        cross_check: args.candidates.is_empty() && args.command.is_empty(),
        ..args.run.settings(budget)
    };
    let mut destination = args.certificate.open(settings.budget)?;
    settings.record = destination.is_some();
    let is_default = settings.coverage == Coverage::Default;
    if settings.record && is_default && args.input.is_none() {
        // It would otherwise leave no time for the certificate.
        settings = settings.part(0.5);
    }
    let names = (args.problem.as_deref()).map_or(FOUNDING.to_vec(), |problem| vec![problem]);
    if is_default && names.len() > 1 {
        settings.time = Some(settings.work() / names.len() as u32);
    }
    let (mut results, mut exits) = (Vec::new(), Vec::new());
    for (done, name) in names.iter().enumerate() {
        let settings = settings.part(1.0 / (names.len() - done) as f64);
        match audit_problem(args, name, settings, json, &mut destination, &mut exits) {
            Ok(outcomes) => results.extend(outcomes),
            Err(error) => exits.push(complain(&error)),
        }
    }
    show(&results, json)?;
    exits.push(certificate::finish(destination));
    let verdicts = results.iter().map(|result| result.0.verdict.into());
    Ok(Exit::gravest(verdicts.chain(exits)))
}

/// A long run reports by itself, and gives only its exit code.
fn audit_problem(
    args: &Args,
    name: &str,
    mut settings: Settings,
    json: bool,
    destination: &mut Option<Destination>,
    exits: &mut Vec<Exit>,
) -> Result<Vec<(Outcome, Option<Replay>)>> {
    let claim = args.claim.claim.as_deref();
    let about_objective = claim.map(|_| "--claim").or(args.worst.then_some("--worst"));
    if let Some(flag) = about_objective.filter(|_| settings.cross_check) {
        return Err(Error::input(format!("{flag} needs a candidate")));
    }
    let problem = flags::problem(name, &args.scope.assume)?.claiming(claim)?;
    let scope = Scope::new(&problem, &args.scope.range)?;
    let (format, budget) = (args.run.format.as_deref(), settings.budget);
    problem.format(format)?;
    let read = |file| problem.read_input(&flags::read(Some(file))?, format, budget);
    let given = args.input.as_deref().map(read).transpose()?;
    if given.is_some() && settings.cross_check {
        return Err(Error::input(
            "--input needs a candidate to try; `solve` answers an instance",
        ));
    }
    budget.catch_signals()?;
    let mut candidates = flags::candidates(&problem, &args.candidates, &args.command, budget)?;
    let is_words = problem.format(format)?.compares_words();
    if let Some(flag) = about_objective.filter(|_| is_words) {
        return Err(Error::input(format!(
            "{flag} needs the candidate's objective, but the format describes no output"
        )));
    }
    if settings.cross_check && is_words {
        return Err(Error::input(format!(
            "{} has only inputs, so there are no engines to cross-check; name a program to audit",
            problem.name
        )));
    }
    let named = args.run.reference.as_ref();
    let reference = (!settings.cross_check).then(|| flags::reference(&problem, named, budget));
    let mut reference = reference.transpose()?.flatten();
    // It would only agree with itself.
    if let (Some(own), [only]) = (&reference, &candidates[..])
        && only.is_same_as(&own.candidate)?
    {
        reference = None;
    }
    candidates.extend(settings.cross_check.then(|| for_cross_check(&problem)));
    match &given {
        Some((cases, _)) => settings.coverage = Coverage::Random(cases.len() as u64),
        None if args.long.is_used() => {}
        None => settings.saved = args.saved.load(&problem, &settings),
    }
    let pipeline = Pipeline::new(&scope, &candidates, &settings)?.trusting(reference.as_ref());
    let outcomes = match &given {
        Some((cases, _)) => replay(pipeline, &Vec::from_iter(0..candidates.len()), cases, true)?,
        None if args.long.is_used() => {
            exits.push(
                args.long
                    .run(Job::Audit, pipeline, &ReportFlags::default(), json)?,
            );
            Vec::new()
        }
        None => with_progress(&problem.name, &settings, |settings| {
            audit(pipeline.with(settings))
        })?,
    };
    let mut results = Vec::new();
    for (place, (mut outcome, candidate)) in outcomes.into_iter().zip(&candidates).enumerate() {
        // A certificate that cannot be written must not cost the verdict.
        let added = (destination.as_mut())
            .map(|to| certify::add_audit(to, &scope, candidate, &mut outcome));
        exits.extend(added.and_then(Result::err).map(|error| complain(&error)));
        let is_command = !args.command.is_empty() && place + 1 == candidates.len();
        let is_new = given.is_none() || outcome.given.is_some();
        let replay = is_new
            .then(|| keep(args, pipeline, name, &outcome, is_command))
            .flatten();
        results.push((outcome, replay));
    }
    if let Some(outcome) = blame_reference(pipeline, given.is_some())? {
        let replay = keep(args, pipeline, name, &outcome, false);
        results.push((outcome, replay));
    }
    Ok(results)
}

/// Saves the outcome's counterexample, or else the input that it is in dispute about.
fn keep(
    args: &Args,
    pipeline: Pipeline,
    name: &str,
    outcome: &Outcome,
    is_command: bool,
) -> Option<Replay> {
    let input = match (&outcome.counterexample, &outcome.tally.gaps.disputed) {
        // No file in such a format can hold a function's sequence.
        (Some(found), _) if found.cases > 1 && pipeline.setup.format.cases.is_none() => {
            return None;
        }
        (Some(found), _) => found.input.clone(),
        (None, dispute) => pipeline.setup.input(&dispute.as_ref()?.run).ok()?,
    };
    let saved = saved::save(args.saved.folder()?, &outcome.problem, &input);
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
    let mut words = vec!["gainsay", "audit", name];
    words.extend((!is_command).then_some(outcome.candidate.as_str()));
    words.extend(["--input", &file]);
    let claim = outcome.scope.claim.iter();
    words.extend(claim.flat_map(|claim| ["--claim", claim]));
    words.extend((args.worst && !outcome.is_reference).then_some("--worst"));
    let reference = args.run.reference.iter().filter(|_| !outcome.is_reference);
    words.extend(reference.flat_map(|reference| ["--reference", reference]));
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

fn show(results: &[(Outcome, Option<Replay>)], json: bool) -> Result<()> {
    if json {
        return results
            .iter()
            .try_for_each(|(outcome, replay)| print_json(&report::json(outcome, replay.as_ref())));
    }
    print(&report::all(results))
}
