//! The search as an engine, and as a source of proofs for certificates.

use std::rc::Rc;

use super::search::Search;
use crate::budget::Budget;
use crate::encode::rows::Encoding;
use crate::engine::contract::{self, Engine, Query, Stop};
use crate::engine::parts::search_by_parts;
use crate::error::{Error, Result};
use crate::ir::Task;
use crate::linear::{Conclusion, Step, Verdict};

pub struct Ilp(pub Rc<Task>);

impl Engine for Ilp {
    fn search(&mut self, query: &Query, budget: Budget) -> contract::Search {
        search_by_parts(&self.0, query, |part, best| solve(part, best, budget))
    }
}

fn solve(task: &Task, best: bool, budget: Budget) -> contract::Search {
    let stop = |error: Error, so_far| match Stop::from(error) {
        Stop::Refusal(_) if budget.is_spent() => Stop::Limit(so_far),
        stop => stop,
    };
    let encoding = Encoding::new(task, &[], budget).map_err(|error| stop(error, None))?;
    let (mut system, implied) = (encoding.system()?, encoding.implied());
    if !best {
        system.key.clear();
    }
    let mut search = Search::new(&system, &implied, false, budget);
    let answer = |point: Option<Vec<i64>>| point.map(|point| encoding.answer(&point));
    match decide(&mut search) {
        Ok(verdict) => Ok(answer(verdict.into_point())),
        Err(error) => Err(stop(error, answer(search.best))),
    }
}

pub(super) fn decide(search: &mut Search) -> Result<Verdict> {
    search.run()?;
    let verdict = search.prover.checker().verdict(search.best.clone());
    verdict.ok_or_else(|| Error::contradiction("the ilp engine ended without a proof"))
}

/// The steps that show this of the encoding's system; `None` if it is false.
pub fn prove_linear(
    encoding: &Encoding,
    claim: &Conclusion,
    budget: Budget,
) -> Result<Option<Vec<Step>>> {
    let (mut system, implied) = (encoding.system()?, encoding.implied());
    let key = match claim {
        Conclusion::KeyAtLeast(key) => Some(key.clone()),
        Conclusion::NoSolution => None,
    };
    system.key.truncate(key.as_ref().map_or(0, Vec::len));
    let mut search = Search::new(&system, &implied, true, budget);
    search.key = key;
    search.run()?;
    let is_shown = search.prover.checker().conclusion().as_ref() == Some(claim);
    Ok(is_shown.then(|| search.prover.into_log()))
}
