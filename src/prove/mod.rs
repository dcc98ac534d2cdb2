//! Proofs about a rule: for each shape in scope, that no instance and no choice makes it fail.
//!
//! `race` settles one shape, by `query` or by `sweep`. `failure` and `worst` turn what they find
//! into a replayed, smallest counterexample or an exact ratio.

mod failure;
mod query;
mod race;
mod smallest;
mod sweep;
mod worst;

use std::sync::Arc;
use std::time::Duration;

pub use race::Route;
use worst::{Record, Worst};

use crate::audit::{Counterexample, Coverage, Settings, Verdict, check_samples};
use crate::budget::Budget;
use crate::candidate::Candidate;
use crate::certificate::format;
use crate::certify::{Destination, Stored, failing_run, proved_rule};
use crate::error::{Cause, Decided, Error, Result};
use crate::space::{Block, Cursor, Instance, Scope, Statement};

const DEFAULT_TIME: Duration = Duration::from_secs(15 * 60);
/// For making a counterexample smallest, when no time is given.
const DEFAULT_MINIMIZING_TIME: Duration = Duration::from_secs(30);
/// A shape's valid instances are counted if it has no more positions than this.
const MAX_COUNTED: u128 = 1 << 22;

pub struct Prover<'a> {
    scope: &'a Scope<'a>,
    candidate: &'a Candidate,
    rule: Stored<'a>,
    about_ratio: bool,
    settings: Settings,
    budget: Budget,
}

pub struct Finished {
    pub shape: String,
    pub route: Route,
    block: Arc<Block>,
    pub valid: Option<u64>,
}

pub struct Proof {
    pub problem: String,
    pub rule: String,
    pub scope: Statement,
    /// The claim is a worst ratio, not that the rule is right.
    pub about_ratio: bool,
    pub finished: Vec<Finished>,
    /// Why it is undecided.
    pub limit: Option<String>,
    pub counterexample: Option<Counterexample>,
    pub worst: Option<Worst>,
    example: Option<Instance>,
}

impl Proof {
    fn blocks_by(&self, route: Route) -> Vec<Arc<Block>> {
        let taken = self.finished.iter().filter(|done| done.route == route);
        taken.map(|done| done.block.clone()).collect()
    }

    pub fn verdict(&self) -> Verdict {
        match (&self.counterexample, &self.limit) {
            (Some(_), _) => Verdict::Failed,
            (None, Some(_)) => Verdict::Undecided,
            (None, None) => Verdict::Passed,
        }
    }
}

/// What the shapes so far have shown, short of a failure.
#[derive(Default)]
struct Seen {
    example: Option<Instance>,
    worst: Option<Record>,
}

impl<'a> Prover<'a> {
    pub fn new(
        scope: &'a Scope<'a>,
        candidate: &'a Candidate,
        about_ratio: bool,
        settings: &Settings,
    ) -> Result<Self> {
        let (problem, name) = (scope.problem, &candidate.name);
        let rule = Stored::of(&problem.model, candidate).ok_or_else(|| {
            let rules = Some(problem.rule_names().join(", ")).filter(|names| !names.is_empty());
            Error::input(format!(
                "`{name}` is not a rule, so it can be audited but not proved; the rules of {} are: {}",
                problem.name,
                rules.as_deref().unwrap_or("none")
            ))
        })?;
        if about_ratio && problem.model.sense().is_none() {
            return Err(Error::input(format!(
                "--worst compares objectives, and {} has none",
                problem.name
            )));
        }
        problem.format(settings.format.as_deref())?;
        Ok(Self {
            budget: Budget::after(settings.time.unwrap_or(DEFAULT_TIME)),
            settings: Settings {
                coverage: Coverage::Exhaustive,
                ..settings.clone()
            },
            scope,
            candidate,
            rule,
            about_ratio,
        })
    }

    pub fn prove(&self) -> Result<Proof> {
        let problem = self.scope.problem;
        check_samples(problem, self.budget.share(0.1))?;
        let mut proof = Proof {
            problem: problem.name.clone(),
            rule: self.candidate.name.clone(),
            scope: self.scope.statement.clone(),
            about_ratio: self.about_ratio,
            finished: Vec::new(),
            limit: None,
            counterexample: None,
            worst: None,
            example: None,
        };
        let Some(blocks) = self.scope.blocks()? else {
            proof.limit = Some("the scope has too many shapes; narrow it with --range".into());
            return Ok(proof);
        };
        let mut seen = Seen::default();
        for (place, block) in blocks.iter().enumerate() {
            let shape = block.describe(&problem.model);
            let earlier = seen.example.take();
            let settled = self.budget.enforce(|| self.settle(block, &mut seen));
            let is_empty = seen.example.is_none();
            seen.example = earlier.or(seen.example);
            match settled {
                Ok((_, Some(failing))) => {
                    proof.counterexample = Some(self.expose(failing, &blocks[place..])?);
                    return Ok(proof);
                }
                Ok((route, None)) => {
                    let valid = match is_empty {
                        true => Some(0),
                        false => self.count(block).decided()?.flatten(),
                    };
                    proof.finished.push(Finished {
                        shape,
                        route,
                        valid,
                        block: block.clone(),
                    });
                }
                Err(error) if error.cause() == Cause::Undecided => {
                    let at = Some(format!("at {shape}, ")).filter(|_| !shape.is_empty());
                    proof.limit = Some(format!("{}{error}", at.unwrap_or_default()));
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        if let Some(record) = seen.worst {
            let is_proved = proof.limit.is_none();
            proof.worst = match self.present(record, &proof.blocks_by(Route::Sat), is_proved) {
                Err(error) if error.cause() == Cause::Undecided && !is_proved => None,
                worst => Some(worst?),
            };
        }
        proof.limit = proof.limit.or_else(|| match (&seen.example, &proof.worst) {
            (None, _) => Some("no instance in range is valid".into()),
            (_, None) if self.about_ratio => Some("no instance in range has an answer".into()),
            _ => None,
        });
        proof.example = seen.example;
        Ok(proof)
    }

    fn count(&self, block: &Arc<Block>) -> Result<Option<u64>> {
        if block.size() > MAX_COUNTED {
            return Ok(None);
        }
        let mut cursor = Cursor::new(&self.scope.problem.model, block.clone(), Budget::ambient())?;
        cursor.start_stretch(0..block.size());
        let mut count = 0;
        while cursor.next(self.budget)?.is_some() {
            count += 1;
        }
        Ok(Some(count))
    }

    /// The verdict is known by now, so this leaves some of the budget unspent.
    fn minimizing_deadline(&self) -> Budget {
        match self.settings.time {
            Some(_) => self.budget.share(0.75),
            None => Budget::after(DEFAULT_MINIMIZING_TIME),
        }
    }

    /// An undecided proof has nothing to certify.
    pub fn certify(&self, proof: &Proof, destination: &mut Destination) -> Result<()> {
        let (scope, rule, jobs) = (self.scope, &self.rule, self.settings.jobs);
        match (
            proof.verdict(),
            &proof.counterexample,
            &proof.worst,
            &proof.example,
        ) {
            (_, Some(found), ..) => destination.add(scope.problem, |writer| {
                failing_run(
                    &writer,
                    Some(scope),
                    rule,
                    &found.instance,
                    found.chosen.clone(),
                )
            }),
            (Verdict::Passed, _, Some(worst), _) => destination.add(scope.problem, |writer| {
                let reached = format::Worst {
                    got: worst.ratio.got,
                    best: worst.ratio.best,
                    choices: worst.chosen.clone(),
                    witness: worst.witness.clone(),
                };
                proved_rule(
                    &writer,
                    scope,
                    rule,
                    &worst.instance,
                    Some(reached),
                    &proof.blocks_by(Route::Enumeration),
                    jobs,
                )
            }),
            (Verdict::Passed, _, _, Some(example)) => destination.add(scope.problem, |writer| {
                proved_rule(&writer, scope, rule, example, None, &[], jobs)
            }),
            _ => Ok(()),
        }
    }
}
