//! The search as an engine, and as a source of proofs for certificates.

use std::rc::Rc;

use super::search::BranchAndCut;
use crate::budget::Budget;
use crate::certificate::{Obligation, Obligations};
use crate::encode::rows::Encoding;
use crate::engine::contract::{Engine, Goal, Query, Search, Stop};
use crate::engine::parts::search_by_parts;
use crate::error::{Error, Result};
use crate::ir::Task;
use crate::linear::{Conclusion, Step, Verdict};

pub struct Ilp(pub Rc<Task>);

impl Engine for Ilp {
    fn search(&mut self, query: &Query, budget: Budget) -> Search {
        if let (Goal::BetterThan(valid), []) = (query.goal, query.pins) {
            let verdict = is_best(&self.0, query.instance, &valid.vars, budget);
            if verdict.map_err(|error| stop(error, None, budget))? {
                return Ok(Some(valid.vars.clone()));
            }
        }
        search_by_parts(&self.0, query, |part, best| solve(part, best, budget))
    }
}

fn stop(error: Error, so_far: Option<Vec<i64>>, budget: Budget) -> Stop {
    match Stop::from(error) {
        Stop::Refusal(_) if budget.is_spent() => Stop::Limit(so_far),
        stop => stop,
    }
}

fn solve(task: &Task, best: bool, budget: Budget) -> Search {
    let encoding = Encoding::new(task, &[], budget).map_err(|error| stop(error, None, budget))?;
    let (mut system, implied) = (encoding.system()?, encoding.implied());
    if !best {
        system.key.clear();
    }
    let mut search = BranchAndCut::new(&system, &implied, false, budget);
    let answer = |point: Option<Vec<i64>>| point.map(|point| encoding.answer(&point));
    match decide(&mut search) {
        Ok(verdict) => Ok(answer(verdict.into_point())),
        Err(error) => Err(stop(error, answer(search.best), budget)),
    }
}

pub(super) fn decide(search: &mut BranchAndCut) -> Result<Verdict> {
    search.run()?;
    let verdict = search.prover.checker().verdict(search.best.clone());
    verdict.ok_or_else(|| Error::contradiction("the ilp engine ended without a proof"))
}

/// Whether nothing beats this valid answer. Knowing its key spares the search for a good one.
fn is_best(task: &Task, instance: &[i64], valid: &[i64], budget: Budget) -> Result<bool> {
    for part in Obligations::new(task, instance, Some(valid))?.parts {
        if show(&part, false, budget)?.is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The steps that meet the obligation; `None` if what it asks for is false.
pub fn prove_linear(obligation: &Obligation, budget: Budget) -> Result<Option<Vec<Step>>> {
    show(obligation, true, budget)
}

fn show(obligation: &Obligation, keeps_log: bool, budget: Budget) -> Result<Option<Vec<Step>>> {
    let encoding = Encoding::new(&obligation.task, &[], budget)?;
    let (mut system, implied) = (encoding.system()?, encoding.implied());
    if obligation.conclusion == Conclusion::NoSolution {
        system.key.clear();
    }
    let mut search = BranchAndCut::new(&system, &implied, keeps_log, budget);
    if let Conclusion::KeyAtLeast(key) = &obligation.conclusion {
        search.defend(key.clone());
    }
    search.run()?;
    let is_shown = search.prover.checker().conclusion().as_ref() == Some(&obligation.conclusion);
    Ok(is_shown.then(|| search.prover.into_log()))
}
