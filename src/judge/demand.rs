//! Holds valid answers to something other than optimality and the tie-break.
//!
//! Invariant: an answer passes only when its objective and the optimum are both known. Every other
//! failure that the inner judge finds stands.

use super::contract::Judge;
use super::ruling::{Deciders, Judgement, Ruling};
use crate::budget::Budget;
use crate::candidate::{Kind, Reply, Response};
use crate::error::{Error, Result};
use crate::ir::Ratio;
use crate::lang::{Model, ObjectiveClaim};
use crate::settings::Settings;
use crate::space::{Case, Instance};

/// What a valid answer has to be.
#[derive(Clone, Copy)]
pub enum Demand<'a> {
    Best,
    Claim(&'a ObjectiveClaim),
    /// Any will do, but its ratio must be known.
    Rated,
    /// Its ratio must be better than this one.
    BetterThan(Ratio),
}

impl<'a> Demand<'a> {
    /// What the user asked for.
    pub fn of(model: &'a Model, settings: &Settings) -> Result<Self> {
        match model.claim() {
            Some(claim) => Ok(Self::Claim(claim)),
            None if !settings.worst => Ok(Self::Best),
            None if model.sense().is_some() => Ok(Self::Rated),
            None => Err(Error::input(
                "--worst compares objectives, and the model has none",
            )),
        }
    }
}

pub struct DemandJudge<'a> {
    pub demand: Demand<'a>,
    /// It asks for the best answer.
    pub inner: Box<dyn Judge + 'a>,
}

impl DemandJudge<'_> {
    fn rule(&self, case: Case, reply: &Reply, ruling: Ruling, budget: Budget) -> Result<Ruling> {
        let is_valid = ruling.failure.is_none_or(Kind::is_valid_answer);
        if !is_valid || *reply == Reply::Impossible {
            return Ok(ruling);
        }
        if matches!(reply, Reply::Claim(statements) if statements.is_empty()) {
            return Err(Error::input(
                "--claim and --worst need the candidate's objective, but it says only that there is an answer",
            ));
        }
        let unknown = || Error::undecided("the optimum is needed, and was not found in time");
        let ratio = ruling.ratio.ok_or_else(unknown)?;
        let failure = match self.demand {
            Demand::Best => ruling.failure,
            Demand::Claim(claim) => {
                (!claim.holds(&case.fields(), ratio, budget)?).then_some(Kind::Claim)
            }
            Demand::Rated => None,
            Demand::BetterThan(bound) => (!bound.is_worse_than(ratio)).then_some(Kind::Suboptimal),
        };
        Ok(Ruling { failure, ..ruling })
    }
}

impl Judge for DemandJudge<'_> {
    fn begin(&mut self, cases: usize, is_sweep: bool) {
        self.inner.begin(cases, is_sweep);
    }

    fn foresee(&mut self, cases: &[Case], responses: &[Response]) {
        self.inner.foresee(cases, responses);
    }

    fn judge(
        &mut self,
        cases: &[Case],
        index: usize,
        reply: &Reply,
        budget: Budget,
    ) -> Result<Judgement> {
        match self.inner.judge(cases, index, reply, budget)? {
            Judgement::Ruled(ruling) => {
                Judgement::of(self.rule(cases[index], reply, ruling, budget))
            }
            unknown => Ok(unknown),
        }
    }

    fn explain(&mut self, cases: &[Case], index: usize, reply: &Reply, ruling: Ruling) -> String {
        let (Demand::Claim(claim), Some(Kind::Claim), Some(Ratio { got, best })) =
            (self.demand, ruling.failure, ruling.ratio)
        else {
            return self.inner.explain(cases, index, reply, ruling);
        };
        let source = match ruling.by {
            Deciders::REFERENCE => ", by the reference",
            _ => "",
        };
        let claim = claim.text();
        format!("`{claim}` is false for got = {got} and best = {best}{source}")
    }

    fn print(&mut self, case: Case, reply: &Reply) -> String {
        self.inner.print(case, reply)
    }

    fn right_output(&mut self, cases: &[Instance], budget: Budget) -> Result<String> {
        self.inner.right_output(cases, budget)
    }

    /// Two answers that both pass may have different objectives.
    fn conflict(&self, one: &Reply, other: &Reply) -> Option<String> {
        let is_about_existence = [one, other].contains(&&Reply::Impossible);
        (self.inner.conflict(one, other)).filter(|_| is_about_existence)
    }

    fn is_close_call(&mut self, cases: &[Case], index: usize, budget: Budget) -> bool {
        self.inner.is_close_call(cases, index, budget)
    }
}
