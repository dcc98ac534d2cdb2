//! Flags that several commands share.

use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use super::output::warn;
use crate::budget::Budget;
use crate::candidate::{self, Candidate};
use crate::engine::EngineKind;
use crate::error::Result;
use crate::judge::Reference;
use crate::problem::Problem;
use crate::settings::{Coverage, Settings};
use crate::source::Source;

const MAX_JOBS: u64 = 1024;
const MAX_TIME: Duration = Duration::from_secs(366 * 24 * 3600);

#[derive(clap::Args, Clone)]
pub struct ScopeFlags {
    /// Narrow or set an input's range, as in n=1..4 or n=4
    #[arg(long, value_name = "NAME=RANGE")]
    pub range: Vec<String>,
    /// A further precondition, in MiniZinc
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub assume: Vec<String>,
}

#[derive(clap::Args, Clone)]
pub struct ClaimFlag {
    /// What must hold in place of "is optimal": MiniZinc over the inputs, got and best
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub claim: Option<String>,
}

#[derive(clap::Args, Clone)]
pub struct BudgetFlags {
    /// The budget for the whole run, as in 30s or 5m
    #[arg(long, value_parser = duration)]
    pub time: Option<Duration>,
    /// Threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_JOBS))]
    pub jobs: Option<u64>,
}

#[derive(clap::Args, Clone)]
pub struct RunFlags {
    /// Cover every valid instance in range
    #[arg(long, conflicts_with = "random")]
    pub exhaustive: bool,
    /// Cover N random instances
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub random: Option<u64>,
    /// The seed of the random instances
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    /// Engines that must each decide every instance: sat, ilp, search, elimination, brute
    #[arg(long, value_name = "ENGINES", value_delimiter = ',', value_parser = engine)]
    pub oracle: Vec<EngineKind>,
    /// The limit for one run of a program, or one call of a function
    #[arg(long, value_parser = duration, default_value = "2s")]
    pub timeout: Duration,
    /// The text format that programs read and print
    #[arg(long, value_name = "NAME")]
    pub format: Option<String>,
    /// A candidate that you trust, to judge what the engines cannot [default: the manifest's]
    #[arg(long, value_name = "CANDIDATE")]
    pub reference: Option<String>,
    #[command(flatten)]
    pub budget: BudgetFlags,
}

impl BudgetFlags {
    pub fn settings(&self, budget: Budget) -> Settings {
        let defaults = Settings::default();
        Settings {
            budget: budget.timed(self.time),
            time: self.time,
            jobs: self.jobs.map_or(defaults.jobs, |jobs| jobs as usize),
            ..defaults
        }
    }
}

impl RunFlags {
    pub fn settings(&self, budget: Budget) -> Settings {
        Settings {
            coverage: if self.exhaustive {
                Coverage::Exhaustive
            } else {
                self.random.map_or(Coverage::Default, Coverage::Random)
            },
            seed: self.seed,
            oracles: self
                .oracle
                .iter()
                .copied()
                .unique_by(|engine| engine.name())
                .collect(),
            timeout: self.timeout,
            format: self.format.clone(),
            ..self.budget.settings(budget)
        }
    }
}

/// Such as `30s`, `1.5s`, `2m` or `250ms`; a bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text
        .strip_suffix('s')
        .unwrap_or(text)
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let parsed = seconds
        .or_else(|| humantime::parse_duration(text).ok())
        .filter(|time| *time <= MAX_TIME);
    parsed.ok_or_else(|| "write a time of up to a year, such as 30s, 250ms or 5m".to_owned())
}

pub fn engine(text: &str) -> Result<EngineKind, String> {
    EngineKind::named(text.trim())
        .ok_or_else(|| "the engines are sat, ilp, search, elimination and brute".to_owned())
}

/// The named candidates, then the command after `--`.
pub fn candidates(
    problem: &Problem,
    names: &[String],
    command: &[String],
    budget: Budget,
) -> Result<Vec<Candidate>> {
    let mut candidates: Vec<Candidate> = names
        .iter()
        .unique()
        .map(|name| candidate::resolve(problem, name, false, budget))
        .flatten_ok()
        .try_collect()?;
    if !command.is_empty() {
        candidates.push(candidate::command(command)?);
    }
    Ok(candidates
        .into_iter()
        .unique_by(|candidate| (candidate.name.clone(), candidate.is_program()))
        .collect())
}

/// The one that is `named`, or else the manifest's.
pub fn reference(
    problem: &Problem,
    named: Option<&String>,
    budget: Budget,
) -> Result<Option<Reference>> {
    let Some(name) = named.cloned().or_else(|| problem.reference()) else {
        return Ok(None);
    };
    Ok(Some(Reference::new(candidate::resolve_one(
        problem, &name, budget,
    )?)))
}

/// A file, or the standard input for none or `-`.
pub fn read(file: Option<&Path>) -> Result<Source> {
    file.filter(|path| *path != Path::new("-"))
        .map_or_else(Source::stdin, Source::open)
}

/// Opens a problem, and shows its warnings.
pub fn problem(reference: &str, assumptions: &[String]) -> Result<Problem> {
    let problem = Problem::open(reference, assumptions)?;
    for warning in &problem.warnings {
        warn(format_args!("warning: {warning}"));
    }
    Ok(problem)
}
