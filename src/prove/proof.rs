//! A proof, shape by shape, and its certificate.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::failure::expose;
use super::prover::{Prover, Seen};
use super::race::{Route, settle};
use super::worst::{Worst, present};
use crate::audit::check_samples;
use crate::certificate::format;
use crate::certify::{Destination, failing_run, proved_rule};
use crate::error::{Cause, Decided, Result};
use crate::pipeline::{Aim, Ledger, Outcome, Verdict};
use crate::query::each_piece;
use crate::questions::Table;
use crate::space::{Block, Instance};

/// A shape's valid instances are counted if it has no more positions than this.
const MAX_COUNTED: u64 = 1 << 22;

pub struct Finished {
    pub shape: String,
    pub route: Route,
    block: Arc<Block>,
    pub valid: Option<u64>,
}

pub struct Proof {
    pub outcome: Outcome,
    /// The claim is a worst ratio, not that the rule is right.
    pub about_ratio: bool,
    pub finished: Vec<Finished>,
    pub worst: Option<Worst>,
    example: Option<Instance>,
}

fn blocks_by(finished: &[Finished], route: Route) -> Vec<Arc<Block>> {
    let taken = finished.iter().filter(|done| done.route == route);
    taken.map(|done| done.block.clone()).collect()
}

impl Proof {
    pub fn new(prover: &Prover) -> Result<Self> {
        let (scope, setup) = (prover.pipeline.scope, prover.pipeline.setup);
        check_samples(prover.pipeline, prover.budget.share(0.1))?;
        let (mut ledger, mut seen) = (Ledger::new(Aim::Scope), Seen::default());
        let (mut finished, mut example, mut found) = (Vec::new(), None, None);
        let listed = scope.blocks(prover.budget).decided()?;
        if listed.is_none() {
            ledger.leave_out(prover.budget.error());
        }
        let blocks = listed.flatten();
        if blocks.is_none() {
            ledger.leave_out("the scope has too many shapes; narrow it with --range");
        }
        let blocks = blocks.unwrap_or_default();
        for (place, block) in blocks.iter().enumerate() {
            let shape = block.describe(&setup.problem.model);
            let route = match settle(prover, block, &mut seen) {
                Ok((route, None)) => route,
                Ok((_, Some(failing))) => {
                    found = Some(expose(prover, failing, &blocks[place..], &mut ledger)?);
                    break;
                }
                Err(error) if error.cause() == Cause::Undecided => {
                    let at = Some(format!("at {shape}, ")).filter(|_| !shape.is_empty());
                    ledger.leave_out(format_args!("{}{error}", at.unwrap_or_default()));
                    break;
                }
                Err(error) => return Err(error),
            };
            let valid = match seen.example {
                None => Some(0),
                _ if block.instance_count() > MAX_COUNTED.into() => None,
                _ => prover.count(block, MAX_COUNTED, prover.budget)?,
            };
            ledger.enter_proof(seen.example.is_some().into(), false);
            example = example.or(seen.example.take());
            finished.push(Finished {
                block: block.clone(),
                shape,
                route,
                valid,
            });
        }
        let is_proved = finished.len() == blocks.len();
        ledger.enter_proof(0, is_proved);
        let mut worst = None;
        match seen.worst.filter(|_| found.is_none()) {
            Some(record) => {
                match present(prover, record, &blocks_by(&finished, Route::Sat), is_proved) {
                    Err(error) if error.cause() == Cause::Undecided => ledger.leave_out(error),
                    presented => worst = Some(presented?),
                }
            }
            None if prover.about_ratio && example.is_some() && is_proved => {
                ledger.leave_out("no instance in range has an answer");
            }
            None => {}
        }
        Ok(Self {
            outcome: ledger.close(scope, prover.rule.name, found, setup.settings),
            about_ratio: prover.about_ratio,
            finished,
            worst,
            example,
        })
    }

    /// An undecided proof has nothing to certify.
    pub fn certify(&self, prover: &Prover, destination: &mut Destination) -> Result<()> {
        let (scope, rule) = (prover.pipeline.scope, &prover.rule);
        let jobs = prover.pipeline.setup.settings.jobs;
        if let Some(found) = &self.outcome.counterexample {
            let (instance, chosen) = (&found.failure.instance, found.failure.chosen.clone());
            return destination.add(scope.problem, |writer| {
                failing_run(&writer, Some(scope), rule, instance, chosen)
            });
        }
        let (Verdict::Passed, Some(example)) = (self.outcome.verdict, &self.example) else {
            return Ok(());
        };
        let reached = self.worst.as_ref().map(|worst| format::Worst {
            got: worst.ratio.got,
            best: worst.ratio.best,
            choices: worst.chosen.clone(),
            witness: worst.witness.clone(),
        });
        let example = self.worst.as_ref().map_or(example, |worst| &worst.instance);
        // The checker can repeat the enumeration of a ratio only where a shape has few answers.
        let mut enumerated = blocks_by(&self.finished, Route::Enumeration);
        let has_table = |block: &Arc<Block>| {
            let (subject, budget) = (rule.subject, prover.replay_budget());
            let _ = each_piece(subject, block, budget, &mut |_| Ok(ControlFlow::Break(())))?;
            Table::of(subject, block, budget)
        };
        enumerated.retain(|block| reached.is_some() && matches!(has_table(block), Ok(Some(_))));
        destination.add(scope.problem, |writer| {
            proved_rule(&writer, scope, rule, example, reached, &enumerated, jobs)
        })
    }
}
