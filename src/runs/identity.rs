//! All that decides a run's result. Threads and the time budget are no part of it.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::plan::Job;
use crate::candidate::Candidate;
use crate::engine::EngineKind;
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::problem::Problem;
use crate::settings::Coverage;
use crate::source::Source;
use crate::space::Statement;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    pub version: String,
    pub job: Job,
    pub problem: String,
    pub scope: Statement,
    pub exhaustive: bool,
    pub random: Option<u64>,
    pub seed: u64,
    pub keep_going: bool,
    pub cross_check: bool,
    oracles: Vec<EngineKind>,
    pub format: String,
    timeout: String,
    /// Each name, with a digest of the text or the program behind it.
    candidates: Vec<(String, String)>,
    /// The same. Version 1 has none.
    reference: Option<(String, String)>,
    files: BTreeMap<String, String>,
}

impl Identity {
    pub fn new(job: Job, pipeline: Pipeline) -> Result<Self> {
        let (scope, settings) = (pipeline.scope, pipeline.setup.settings);
        let (problem, candidates) = (scope.problem, pipeline.candidates);
        let named =
            |candidate: &Candidate| Ok((candidate.name.clone(), candidate.subject.digest()?));
        let files = problem
            .defining_files()
            .map(|(path, text)| (path.to_owned(), text.to_owned()));
        Ok(Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            job,
            problem: problem.name.clone(),
            scope: scope.statement.clone(),
            exhaustive: settings.coverage == Coverage::Exhaustive,
            random: match settings.coverage {
                Coverage::Random(count) => Some(count),
                Coverage::Default | Coverage::Exhaustive => None,
            },
            seed: settings.seed,
            keep_going: settings.keep_going,
            cross_check: settings.cross_check,
            oracles: settings.oracles.iter().copied().sorted().collect(),
            format: pipeline.setup.format.name.clone(),
            timeout: humantime::format_duration(settings.timeout).to_string(),
            candidates: candidates.iter().map(named).collect::<Result<_>>()?,
            reference: pipeline
                .reference
                .map(|own| named(&own.candidate))
                .transpose()?,
            files: files.collect(),
        })
    }

    pub fn open_problem(&self) -> Result<Problem> {
        let files = self.files.iter();
        let files = files.map(|(path, text)| (path.clone(), Source::new(path, text)));
        Problem::from_files(&self.problem, files.collect(), &self.scope.assume)?
            .claiming(self.scope.claim.as_deref())
    }

    /// The first thing that differs, as in `the seed (1 there, 2 here)`.
    pub fn difference(&self, other: &Self, [there, here]: [&str; 2]) -> Option<String> {
        let mut aspects = self.aspects().into_iter().zip(other.aspects());
        if let Some(((name, ours), (_, theirs))) = aspects.find(|(a, b)| a != b) {
            return Some(format!("{name} ({ours} {there}, {theirs} {here})"));
        }
        let mut paths = self.files.keys().chain(other.files.keys());
        if let Some(path) = paths.find(|&path| self.files.get(path) != other.files.get(path)) {
            return Some(format!("the text of {path}"));
        }
        let pairs = self.candidates.iter().zip_longest(&other.candidates);
        pairs
            .map(|pair| pair.left_and_right())
            .find_map(|pair| match pair {
                (Some(ours), Some(theirs)) if ours.0 == theirs.0 => {
                    (ours.1 != theirs.1).then(|| format!("the content of the candidate {}", ours.0))
                }
                (ours, theirs) => {
                    let [ours, theirs] =
                        [ours, theirs].map(|named| named.map_or("no more", |named| &named.0));
                    Some(format!("the candidates ({ours} {there}, {theirs} {here})"))
                }
            })
    }

    fn aspects(&self) -> [(&'static str, String); 14] {
        let list = |items: Vec<String>| match items.is_empty() {
            true => "none".to_owned(),
            false => items.join(" and "),
        };
        let job = match self.job {
            Job::Audit => "audit".to_owned(),
            Job::Survey(method) => format!("survey --distribution {}", method.name()),
        };
        let coverage = match (self.exhaustive, self.random) {
            (true, _) => "--exhaustive".to_owned(),
            (_, Some(count)) => format!("--random {count}"),
            _ => "the default".to_owned(),
        };
        let ranges = self
            .scope
            .range
            .iter()
            .map(|(name, range)| format!("{name}={range}"));
        let oracles = self.oracles.iter().map(|oracle| oracle.name().to_owned());
        [
            ("the version of Gainsay", self.version.clone()),
            ("the command", job),
            ("the problem", self.problem.clone()),
            ("the range", list(ranges.collect())),
            ("the assumptions", list(self.scope.assume.clone())),
            ("the claim", list(Vec::from_iter(self.scope.claim.clone()))),
            ("the coverage", coverage),
            ("the seed", self.seed.to_string()),
            ("--keep-going", self.keep_going.to_string()),
            ("being a cross-check", self.cross_check.to_string()),
            ("the oracles", list(oracles.collect())),
            ("the format", self.format.clone()),
            (
                "the reference",
                list(
                    self.reference
                        .iter()
                        .map(|own| format!("{}, digest {:.8}", own.0, own.1))
                        .collect(),
                ),
            ),
            ("the timeout", self.timeout.clone()),
        ]
    }
}
