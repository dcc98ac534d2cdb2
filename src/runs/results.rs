//! What a run found, in the form in which it is stored and added to other shards' results.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::folder::Header;
use super::plan::{Job, Method, Size};
use super::shard::Shard;
use crate::budget::Budget;
use crate::candidate::{Candidate, FailingCall, Kind};
use crate::error::{Error, Result};
use crate::pipeline::source::{Label, Origin};
use crate::pipeline::{Aim, Counterexample, Failure, Ledger, Outcome, Pass, Tally};
use crate::settings::Settings;
use crate::space::{Instance, Scope};

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub sizes: Vec<Size>,
    /// How many random instances the finished units asked for.
    pub draws: u64,
    pub standings: Vec<Standing>,
}

/// One candidate's part of the results.
#[derive(Serialize, Deserialize)]
pub struct Standing {
    pub name: String,
    pub parameters: Vec<(String, String)>,
    /// What its tallies' `counts` count.
    pub counters: Vec<String>,
    /// One for each size. It is `unfinished` unless the candidate met all of the size's units.
    pub tallies: Vec<Tally>,
    /// How many of the lightest instances a program also passed in runs of their own.
    pub alone: u64,
    pub example: Option<Example>,
}

impl Standing {
    pub(super) fn new(candidate: &Candidate, sizes: usize) -> Self {
        let counters = candidate.subject.counters().iter();
        Self {
            name: candidate.name.clone(),
            parameters: candidate.parameters.clone(),
            counters: counters.map(|&name| name.into()).collect(),
            tallies: vec![Tally::default(); sizes],
            alone: 0,
            example: None,
        }
    }
}

impl Results {
    /// Adds one unit, whose tag is its size.
    pub(super) fn add(&mut self, label: &Label, tallies: &[(usize, Tally)]) {
        for (place, tally) in tallies {
            if let Some(standing) = self.standings.get_mut(*place) {
                standing.tallies[label.tag].merge(tally.clone());
            }
        }
        if self.sizes[label.tag].method != Method::Exhaustive {
            self.draws += label.extent as u64;
        }
    }

    /// The verdict is about the work that was asked for, be it a shard or a sample.
    pub(super) fn ledger(&self, standing: &Standing, header: &Header) -> Ledger {
        let is_swept = |size: &Size| size.method == Method::Exhaustive;
        let mut ledger = Ledger::new(match (header.identity.job, header.identity.random) {
            (Job::Audit, Some(_)) => Aim::Count(self.draws),
            _ if header.shard == Shard::WHOLE && self.sizes.iter().all(is_swept) => Aim::Scope,
            _ => Aim::Part,
        });
        for origin in [Origin::Sweep, Origin::Sample] {
            let mut total: Option<Tally> = None;
            for (size, tally) in self.sizes.iter().zip(&standing.tallies) {
                if is_swept(size) == (origin == Origin::Sweep) {
                    total.get_or_insert_default().merge(tally.clone());
                }
            }
            // A scope without a size is swept too.
            if let Some(mut total) = total.or_else(|| self.sizes.is_empty().then(Tally::default)) {
                // It is not stored, and a merged run is to read as one that was never split.
                total.finds.largest = None;
                ledger.enter(Pass::stored(origin, total));
            }
        }
        ledger.note_alone(standing.alone);
        ledger
    }

    pub fn outcome(
        &self,
        standing: &Standing,
        scope: &Scope,
        header: &Header,
        budget: Budget,
    ) -> Result<Outcome> {
        let mut ledger = self.ledger(standing, header);
        let found = standing
            .example
            .clone()
            .map(|example| example.restore(scope));
        let found = found.transpose()?;
        if let Some(found) = &found {
            // It is the least of the shards' least failures.
            ledger.offer(found.failure.clone());
            if found.smallest {
                ledger.enter_descent(found.failure.instance.clone());
            }
        }
        let settings = Settings {
            seed: header.identity.seed,
            format: Some(header.identity.format.clone()),
            cross_check: header.identity.cross_check,
            budget,
            ..Settings::default()
        };
        Ok(ledger.close(scope, &standing.name, found, &settings))
    }

    /// Adds another shard of the same run.
    pub(super) fn merge(&mut self, other: Self, scope: &Scope) -> Result<()> {
        let outline = |results: &Self| -> Vec<_> {
            let standings = results.standings.iter();
            standings
                .map(|standing| (standing.name.clone(), standing.tallies.len()))
                .collect()
        };
        if self.sizes != other.sizes || outline(self) != outline(&other) {
            return Err(Error::input(
                "the shards do not have the same sizes and candidates",
            ));
        }
        self.draws += other.draws;
        for (ours, theirs) in self.standings.iter_mut().zip(other.standings) {
            let pairs = ours.tallies.iter_mut().zip(theirs.tallies);
            pairs.for_each(|(total, tally)| total.merge(tally));
            ours.alone = ours.alone.max(theirs.alone);
            let Some(theirs) = theirs.example else {
                continue;
            };
            let rank = |example: &Example| {
                let instance = restore(scope, &example.values)?;
                Ok::<_, Error>((example.kind == Kind::Sequence, instance, !example.smallest))
            };
            let (least, offered) = (ours.example.as_ref().map(rank).transpose()?, rank(&theirs)?);
            if least.is_none_or(|least| offered < least) {
                ours.example = Some(theirs);
            }
        }
        Ok(())
    }
}

fn restore(scope: &Scope, values: &Value) -> Result<Instance> {
    let instance = scope.locate(&scope.problem.instance_from_json(values)?)?;
    instance.ok_or_else(|| Error::input(format!("the stored instance {values} is not in range")))
}

/// A [`Failure`] as the journal stores it.
#[derive(Serialize, Deserialize)]
pub struct Lead {
    kind: Kind,
    values: Value,
    run: Vec<Value>,
    /// Version 1 has none.
    reason: Option<String>,
}

impl Lead {
    pub fn of(scope: &Scope, failure: &Failure) -> Result<Self> {
        let values = |instance: &Instance| scope.problem.instance_json(&instance.fields());
        Ok(Self {
            kind: failure.kind,
            values: values(&failure.instance)?,
            run: failure.run.iter().map(values).collect::<Result<_>>()?,
            reason: Some(failure.reason.clone()),
        })
    }

    pub fn restore(self, scope: &Scope) -> Result<Failure> {
        let run = self.run.iter().map(|values| restore(scope, values));
        let reason = (self.reason).unwrap_or_else(|| format!("it failed, as {}", self.kind.name()));
        Ok(Failure {
            run: run.collect::<Result<_>>()?,
            ..Failure::bare(restore(scope, &self.values)?, self.kind, reason)
        })
    }
}

/// A [`Counterexample`] as it is stored: all that a report shows, but not what a certificate needs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Example {
    kind: Kind,
    smallest: bool,
    values: Value,
    input: String,
    got: String,
    expected: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    better: Option<String>,
    reason: String,
    stderr: String,
    choices: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    call: Option<FailingCall>,
    cases: usize,
}

impl Example {
    pub(super) fn of(found: Counterexample) -> Self {
        Self {
            kind: found.failure.kind,
            smallest: found.smallest,
            values: found.values,
            input: found.input,
            got: found.failure.got,
            expected: found.expected,
            better: found.failure.better,
            reason: found.failure.reason,
            stderr: found.failure.stderr,
            choices: found.failure.choices,
            call: found.failure.call,
            cases: found.cases,
        }
    }

    fn restore(self, scope: &Scope) -> Result<Counterexample> {
        Ok(Counterexample {
            failure: Failure {
                got: self.got,
                better: self.better,
                stderr: self.stderr,
                choices: self.choices,
                call: self.call,
                ..Failure::bare(restore(scope, &self.values)?, self.kind, self.reason)
            },
            smallest: self.smallest,
            values: self.values,
            input: self.input,
            expected: self.expected,
            cases: self.cases,
        })
    }
}
