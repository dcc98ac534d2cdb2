//! What a run found, in the form in which it is stored and added to other shards' results.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::plan::Size;
use crate::audit::{Counterexample, Failure, Tally};
use crate::candidate::{Candidate, Kind, Reply, Subject};
use crate::error::{Error, Result};
use crate::space::{Instance, Scope};

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub sizes: Vec<Size>,
    /// How many random instances the finished pieces asked for.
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
    /// One for each size. It is `unfinished` unless the candidate met all of the size's pieces.
    pub tallies: Vec<Tally>,
    /// How many of the lightest instances a program also passed in runs of their own.
    pub alone: u64,
    pub example: Option<Example>,
}

impl Standing {
    pub fn new(candidate: &Candidate, sizes: usize) -> Self {
        let (mut parameters, mut counters) = (Vec::new(), Vec::new());
        match &candidate.subject {
            Subject::Algorithm(algorithm) => {
                let settings = algorithm.parameters.iter();
                parameters.extend(settings.map(|&(name, value)| (name.into(), value.into())));
                counters.extend(algorithm.counters.iter().map(|&name| name.into()));
            }
            Subject::Rule {
                rule,
                parameters: numbers,
                ..
            } => {
                for (parameter, number) in rule.parameters().iter().zip(numbers) {
                    let value = parameter.values.iter().find(|value| value.1 == *number);
                    parameters.extend(value.map(|value| (parameter.name.clone(), value.0.clone())));
                }
            }
            Subject::Program(_) | Subject::Closure(_) | Subject::Engines => {}
        }
        Self {
            name: candidate.name.clone(),
            parameters,
            counters,
            tallies: vec![Tally::default(); sizes],
            alone: 0,
            example: None,
        }
    }

    pub fn total(&self) -> Tally {
        let mut total = Tally::default();
        self.tallies
            .iter()
            .for_each(|tally| total.merge(tally.clone()));
        total
    }
}

impl Results {
    /// Adds another shard of the same run.
    pub fn merge(&mut self, other: Self, scope: &Scope) -> Result<()> {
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

/// A [`Failure`] as it is stored.
#[derive(Serialize, Deserialize)]
pub struct Lead {
    kind: Kind,
    values: Value,
    run: Vec<Value>,
}

impl Lead {
    pub fn of(scope: &Scope, failure: &Failure) -> Result<Self> {
        let values = |instance: &Instance| scope.problem.instance_json(&instance.fields());
        Ok(Self {
            kind: failure.kind,
            values: values(&failure.instance)?,
            run: failure.run.iter().map(values).collect::<Result<_>>()?,
        })
    }

    pub fn restore(&self, scope: &Scope) -> Result<Failure> {
        let run = self.run.iter().map(|values| restore(scope, values));
        Ok(Failure {
            instance: restore(scope, &self.values)?,
            kind: self.kind,
            run: run.collect::<Result<_>>()?,
        })
    }
}

/// A [`Counterexample`] as it is stored: all that a report shows, but not what a certificate needs.
#[derive(Serialize, Deserialize)]
pub struct Example {
    kind: Kind,
    smallest: bool,
    values: Value,
    input: String,
    got: String,
    expected: Option<String>,
    reason: String,
    stderr: String,
    choices: Option<Value>,
    cases: usize,
}

impl Example {
    pub fn of(found: Counterexample) -> Self {
        let Counterexample {
            kind,
            smallest,
            values,
            input,
            got,
            expected,
            reason,
            stderr,
            choices,
            cases,
            ..
        } = found;
        Self {
            kind,
            smallest,
            values,
            input,
            got,
            expected,
            reason,
            stderr,
            choices,
            cases,
        }
    }

    pub fn restore(self, scope: &Scope) -> Result<Counterexample> {
        Ok(Counterexample {
            instance: restore(scope, &self.values)?,
            kind: self.kind,
            smallest: self.smallest,
            values: self.values,
            input: self.input,
            got: self.got,
            expected: self.expected,
            reason: self.reason,
            stderr: self.stderr,
            choices: self.choices,
            cases: self.cases,
            reply: Reply::Fault(self.kind, "the reply was not stored".to_owned()),
            chosen: Vec::new(),
        })
    }
}
