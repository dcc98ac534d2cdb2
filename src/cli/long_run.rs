//! What `audit`, `survey` and `merge` share: run folders, shards, Slurm and the reports.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::json;

use super::output::{Exit, print, print_json, warn, with_progress};
use crate::error::{Error, Result};
use crate::pipeline::Pipeline;
use crate::report;
use crate::report::text::harmless;
use crate::runs::{Job, MAX_SHARDS, Run, Shard, Submission, quote, write_whole};
use crate::survey::{Cost, Findings};

/// These flags take a value, and say where or how fast a run is done, not what it is.
const PLACEMENT: [&str; 8] = [
    "--out",
    "--shard",
    "--slurm",
    "--sbatch",
    "--jobs",
    "--csv",
    "--html",
    "--figures",
];

#[derive(clap::Args)]
#[command(next_help_heading = "Long runs")]
pub struct LongFlags {
    /// Keep the run in this folder as it goes; the same command resumes it
    #[arg(long, value_name = "DIR", requires = "problem")]
    out: Option<PathBuf>,
    /// Do only part K (from 0) of N; `merge` joins the parts' folders
    #[arg(long, value_name = "K/N", requires = "problem")]
    shard: Option<Shard>,
    /// Submit N shards to Slurm as a job array, and a job that merges them
    #[arg(long, value_name = "N", requires = "out", conflicts_with = "shard",
          value_parser = clap::value_parser!(u64).range(1..=MAX_SHARDS))]
    slurm: Option<u64>,
    /// An option for sbatch, as in --sbatch=--partition=short; repeatable
    #[arg(
        long,
        value_name = "OPTION",
        requires = "slurm",
        allow_hyphen_values = true
    )]
    sbatch: Vec<String>,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Reports of a survey")]
pub struct ReportFlags {
    /// Write a record for each candidate and size to this file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write a self-contained page with plots to this file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write each plot as an SVG file, and the table as LaTeX, to this folder
    #[arg(long, value_name = "DIR")]
    figures: Option<PathBuf>,
    /// Add up an algorithm's counters, with one at each of these prices, as in swaps=1,2,4
    #[arg(long, value_name = "COUNTER=PRICES")]
    pub cost: Option<Cost>,
}

impl LongFlags {
    pub fn is_used(&self) -> bool {
        self.out.is_some() || self.shard.is_some()
    }

    /// Does the run and reports on it, or hands it to Slurm.
    pub fn run(
        &self,
        job: Job,
        pipeline: Pipeline,
        reports: &ReportFlags,
        json: bool,
    ) -> Result<Exit> {
        let (scope, settings) = (pipeline.scope, pipeline.setup.settings);
        reports.check()?;
        let typed = std::env::args_os()
            .skip(1)
            .map(|word| word.to_string_lossy().into_owned());
        let words = essential(typed);
        let command = format!("gainsay {}", quote(&words)?);
        let shard = self.shard.unwrap_or(Shard::WHOLE);
        let run = Run::new(job, pipeline, shard, command)?;
        if let (Some(shards), Some(folder)) = (self.slurm, &self.out) {
            let is_limited = std::env::args_os()
                .take_while(|word| word != "--")
                .any(|word| word.to_string_lossy().split('=').next() == Some("--jobs"));
            let submission = Submission {
                folder,
                shards,
                command: &words,
                merge: &reports.arguments(),
                cpus: if is_limited { settings.jobs } else { 1 },
                options: &self.sbatch,
            };
            return submit(&submission, &run, json);
        }
        let out = self.out.as_deref();
        let (results, is_done) = with_progress(&scope.problem.name, settings, |settings| {
            run.execute(out, settings)
        })?;
        let findings = Findings::new(scope, run.header, &results, settings.budget)?;
        let exit = reports.deliver(findings, out.filter(|_| is_done), json)?;
        if !is_done {
            let hint = if out.is_some() {
                "the same command resumes it"
            } else {
                "with --out it could be resumed"
            };
            warn(format_args!("note: the run is unfinished; {hint}"));
        }
        Ok(exit)
    }
}

fn submit(submission: &Submission, run: &Run, json: bool) -> Result<Exit> {
    let jobs = submission.submit(&run.header)?;
    let (folder, shards) = (submission.folder.display().to_string(), submission.shards);
    if json {
        print_json(
            &json!({"out": folder, "shards": shards, "array_job": jobs.array, "merge_job": jobs.merge}),
        )?;
    } else {
        print(&harmless(&format!(
            "submitted {shards} shards as job {}; job {} then merges them into {folder}/report.txt\n",
            jobs.array, jobs.merge
        )))?;
    }
    Ok(Exit::Success)
}

/// The subcommand and its arguments, without those of [`PLACEMENT`] and without `--json`.
fn essential(mut typed: impl Iterator<Item = String>) -> Vec<String> {
    let mut words = Vec::new();
    while let Some(word) = typed.next() {
        match word.split_once('=') {
            _ if word == "--" => words.extend(std::iter::once(word).chain(typed.by_ref())),
            None if PLACEMENT.contains(&word.as_str()) => drop(typed.next()),
            Some((flag, _)) if PLACEMENT.contains(&flag) => {}
            _ if word == "--json" => {}
            _ => words.push(word),
        }
    }
    words
}

impl ReportFlags {
    fn files(&self) -> impl Iterator<Item = (&'static str, &PathBuf)> {
        let files = [("csv", &self.csv), ("html", &self.html)].into_iter();
        files.filter_map(|(kind, path)| Some((kind, path.as_ref()?)))
    }

    /// A mistyped path should not come to light only after the work is done.
    fn check(&self) -> Result<()> {
        if self.csv.is_some() && self.csv == self.html {
            return Err(Error::input("--csv and --html name the same file"));
        }
        if let Some(folder) = &self.figures {
            let existing = folder.ancestors().find(|path| path.exists());
            if existing.is_some_and(|path| !path.is_dir()) {
                let folder = folder.display();
                return Err(Error::input(format!("{folder}: --figures needs a folder")));
            }
        }
        for (_, path) in self.files() {
            let folder = Path::new(".").join(path.parent().unwrap_or(path));
            if path.is_dir() || !folder.is_dir() {
                let path = path.display();
                return Err(Error::input(format!(
                    "{path}: a report needs a file name in a folder that exists"
                )));
            }
        }
        Ok(())
    }

    fn arguments(&self) -> Vec<String> {
        let cost = self
            .cost
            .iter()
            .map(|cost| format!("--cost={}={}", cost.counter, cost.prices.iter().join(",")));
        let files = self
            .files()
            .chain(self.figures.iter().map(|folder| ("figures", folder)))
            .map(|(kind, path)| format!("--{kind}={}", path.display()));
        files.chain(cost).collect()
    }

    /// Prints the report, and writes it in every form to `folder`.
    pub fn deliver(
        &self,
        mut findings: Findings,
        folder: Option<&Path>,
        json: bool,
    ) -> Result<Exit> {
        let is_audit = findings.header.identity.job == Job::Audit;
        if is_audit && !self.arguments().is_empty() {
            return Err(Error::input(
                "--csv, --html, --figures and --cost are for surveys, and this run is an audit",
            ));
        }
        if let Some(cost) = &self.cost {
            findings.price(cost)?;
        }
        let printed = print(&if json {
            json_lines(&findings)
        } else {
            text(&findings)
        });
        let render = |kind: &str| match kind {
            "txt" => Ok(text(&findings).into_bytes()),
            "json" => Ok(json_lines(&findings).into_bytes()),
            "csv" => report::survey::csv(&findings),
            _ => Ok(report::survey::page(&findings).into_bytes()),
        };
        if let Some(folder) = folder {
            std::fs::create_dir_all(folder).map_err(|error| Error::io(folder, error))?;
            // Whoever waits for the text then finds the others too.
            for kind in &["csv", "html", "json", "txt"][if is_audit { 2 } else { 0 }..] {
                write_whole(&folder.join(format!("report.{kind}")), &render(kind)?)?;
            }
        }
        for (kind, path) in self.files() {
            std::fs::write(path, render(kind)?).map_err(|error| Error::io(path, error))?;
        }
        if let Some(folder) = &self.figures {
            std::fs::create_dir_all(folder).map_err(|error| Error::io(folder, error))?;
            for (name, text) in report::survey::for_paper(&findings) {
                write_whole(&folder.join(name), text.as_bytes())?;
            }
        }
        printed?;
        Ok(Exit::gravest(
            findings
                .entries
                .iter()
                .map(|entry| entry.outcome.verdict.into()),
        ))
    }
}

fn text(findings: &Findings) -> String {
    let Job::Audit = findings.header.identity.job else {
        return report::survey::text(findings);
    };
    let results = findings
        .entries
        .iter()
        .map(|entry| (entry.outcome.clone(), None));
    let text = report::audit::all(&results.collect_vec());
    match findings.header.shard {
        Shard::WHOLE => text,
        shard => {
            format!("{text}note: this is only shard {shard}; `gainsay merge` joins the shards\n")
        }
    }
}

fn json_lines(findings: &Findings) -> String {
    let line = |entry: &crate::survey::Entry| {
        let mut object = match findings.header.identity.job {
            Job::Audit => report::audit::json(&entry.outcome, None),
            Job::Survey(_) => report::survey::json(findings, entry),
        };
        if findings.header.shard != Shard::WHOLE {
            object["shard"] = json!(findings.header.shard);
        }
        format!("{object}\n")
    };
    findings.entries.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_recorded_command_loses_its_placement_but_not_a_programs_own_flags() {
        let typed = "--json audit p --out a --jobs=2 --sbatch --mem=1G --seed 3 -- ./x --out b";
        let words = super::essential(typed.split(' ').map(String::from));
        assert_eq!(words.join(" "), "audit p --seed 3 -- ./x --out b");
    }
}
