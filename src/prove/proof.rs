//! A proof, shape by shape, and its certificate.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use super::ceiling::ceiling;
use super::failure::{DRAWN_VALUES, expose, look};
use super::prover::{Prover, Seen};
use super::race::{Route, Settled, settle};
use super::worst::{Worst, offer, present, present_approach};
use crate::audit::{check_samples, find_bad_ratio};
use crate::certificate::format::{self, Sorted};
use crate::certify::{Destination, Plan, add_failure, proved_rule};
use crate::error::{Cause, Decided, Result};
use crate::ir::Ratio;
use crate::pipeline::{Aim, Ledger, Outcome, Pipeline, Verdict};
use crate::query::Queried;
use crate::query::each_piece;
use crate::questions::{Method, Question, Symmetries, Table};
use crate::space::{Block, Instance};

/// A shape's valid instances are counted if it has no more positions than this.
const MAX_COUNTED: u64 = 1 << 22;
/// The search for a bad ratio ends after so much work without a worse one, or so much in all.
const SEARCH_PATIENCE: Duration = Duration::from_millis(100);
const SEARCH_WORK: Duration = Duration::from_secs(10);
/// For running it: before the first of several shapes, and where no route is left.
const FIRST_LOOK: Duration = Duration::from_millis(200);
const LAST_LOOK: Duration = Duration::from_secs(3);

pub struct Finished {
    pub shape: String,
    pub route: Route,
    block: Arc<Block>,
    pub valid: Option<u64>,
    /// Only the sorted instances were looked at.
    symmetry: Option<Symmetries>,
    /// Why there was no formula for it.
    pub refusal: Option<String>,
}

/// How far a proof got in the shape where it stopped.
pub struct Unfinished {
    pub shape: String,
    pub refuted: Vec<Question>,
    pub open: Vec<Question>,
    /// The share of its instances that were enumerated.
    pub enumerated: f64,
    /// How many shapes come after it.
    pub untried: usize,
    /// A ratio that no instance in scope is worse than.
    pub ceiling: Option<Ratio>,
}

impl Finished {
    pub fn sorted(&self) -> Option<&Sorted> {
        self.symmetry.as_ref()?.sorted()
    }

    /// `None` if it was enumerated.
    fn queried(&self) -> Option<Queried<'_>> {
        Some(Queried {
            block: &self.block,
            symmetry: self.symmetry.as_ref(),
            method: match self.route {
                Route::Cases => Method::Cases(None),
                Route::Sat => Method::Sat,
                Route::Enumeration => return None,
            },
        })
    }
}

pub struct Proof {
    pub outcome: Outcome,
    /// The claim is a worst ratio, not that the rule is right.
    pub about_ratio: bool,
    pub about_function: bool,
    pub finished: Vec<Finished>,
    pub unfinished: Option<Unfinished>,
    pub worst: Option<Worst>,
    example: Option<Instance>,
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
        let (mut unfinished, whole_budget) = (None, prover.budget);
        // Where only the case split can settle a ratio, some time is kept for a weaker bound.
        let keeps_time = prover.about_ratio && blocks.iter().any(|block| block.is_open());
        let prover = &Prover {
            budget: whole_budget.share(if keeps_time { 0.8 } else { 1.0 }),
            ..*prover
        };
        // A search finds a bad instance sooner than a solver does.
        if prover.about_ratio && !blocks.is_empty() {
            let budget = prover.budget.share(0.15).within(SEARCH_WORK);
            let pipeline = Pipeline {
                scope: &scope.capped(DRAWN_VALUES)?,
                ..prover.pipeline
            };
            let found = find_bad_ratio(pipeline, SEARCH_PATIENCE, budget).decided()?;
            if let Some((ratio, instance)) = found.flatten() {
                let own = scope.locate(&instance.fields())?;
                offer(&mut seen, ratio, own.unwrap_or(instance))?;
            }
        } else if blocks.len() > 1 {
            let budget = prover.budget.share(0.1).within(FIRST_LOOK);
            found = look(prover, &blocks, &mut ledger, budget)
                .decided()?
                .flatten();
        }
        let is_refuted = found.is_some();
        for (place, block) in blocks.iter().enumerate().filter(|_| !is_refuted) {
            let shape = block.describe(&setup.problem.model);
            let open = &blocks[place..];
            let settled = settle(prover, block, &mut seen).and_then(|mut settled| {
                let failing = settled.failing.take();
                let exposed =
                    failing.map(|own| expose(prover, own, Some(&settled), open, &mut ledger));
                found = exposed.transpose()?;
                Ok(settled)
            });
            let Settled {
                route,
                symmetry,
                refusal,
                ..
            } = match settled {
                Ok(_) if found.is_some() => break,
                Ok(settled) => settled,
                Err(error) if error.cause() == Cause::Undecided => {
                    let budget = prover.budget.within(LAST_LOOK);
                    found = look(prover, open, &mut ledger, budget).decided()?.flatten();
                    if found.is_some() {
                        break;
                    }
                    let at = Some(format!("at {shape}, ")).filter(|_| !shape.is_empty());
                    ledger.leave_out(format_args!("{}{error}", at.unwrap_or_default()));
                    unfinished = Some(Unfinished {
                        refuted: seen.refuted.clone(),
                        open: seen.open.clone(),
                        enumerated: seen.enumerated,
                        untried: open.len() - 1,
                        ceiling: match keeps_time {
                            true => ceiling(prover, open, &seen, whole_budget)?,
                            false => None,
                        },
                        shape: seen.unfinished.clone(),
                    });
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
                symmetry,
                refusal,
            });
        }
        let is_proved = finished.len() == blocks.len();
        ledger.enter_proof(0, is_proved);
        let mut worst = None;
        match seen.worst.filter(|_| found.is_none()) {
            Some(record) => {
                let queried = finished
                    .iter()
                    .filter_map(Finished::queried)
                    .collect::<Vec<_>>();
                let presented = match seen
                    .approach
                    .filter(|ray| ray.0.limit.is_worse_than(record.0))
                {
                    Some(ray) => present_approach(prover, ray, is_proved),
                    None => present(prover, record, &queried, is_proved),
                };
                match presented {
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
            about_function: prover.rule.subject.is_function(),
            finished,
            unfinished,
            worst,
            example,
        })
    }

    /// An undecided proof has nothing to certify.
    pub fn certify(&self, prover: &Prover, destination: &mut Destination) -> Result<()> {
        let (scope, rule) = (prover.pipeline.scope, &prover.rule);
        let jobs = prover.pipeline.setup.settings.jobs;
        if let Some(found) = &self.outcome.counterexample {
            let candidate = &prover.pipeline.candidates[0];
            return add_failure(
                destination,
                scope.problem,
                Some(scope),
                candidate,
                &found.failure,
            );
        }
        let (Verdict::Passed, Some(example)) = (self.outcome.verdict, &self.example) else {
            return Ok(());
        };
        let reached = self.worst.as_ref().map(|worst| format::Worst {
            got: worst.ratio.got,
            best: worst.ratio.best,
            choices: worst.chosen.clone(),
            witness: worst.witness.clone(),
            approach: worst.approach.clone().map(Box::new),
        });
        let example = self.worst.as_ref().map_or(example, |worst| &worst.instance);
        // The checker can repeat the enumeration of a ratio only where a shape has few answers.
        let has_table = |block: &Arc<Block>| {
            let (subject, budget) = (rule.subject, prover.replay_budget());
            let _ = each_piece(subject, block, budget, &mut |_| Ok(ControlFlow::Break(())))?;
            Table::of(subject, block, budget)
        };
        let is_reached = reached
            .as_ref()
            .is_some_and(|worst| worst.approach.is_none());
        let plans = self.finished.iter().map(|done| {
            let plan = match done.queried() {
                Some(queried) => Plan::Questions(queried.method, queried.symmetry),
                None if is_reached && matches!(has_table(&done.block), Ok(Some(_))) => {
                    Plan::Enumeration
                }
                None => Plan::Questions(Method::Sat, None),
            };
            (&done.block, plan)
        });
        let plans: Vec<_> = plans.collect();
        destination.add(scope.problem, |writer| {
            proved_rule(&writer, scope, rule, example, reached, &plans, jobs)
        })
    }
}
