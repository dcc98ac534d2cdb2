//! Holds valid answers to `--claim` in place of optimality and the tie-break.
//!
//! Invariant: an answer passes only when its objective and the optimum are both known. Every other
//! failure that the inner judge finds stands.

use super::contract::Judge;
use super::ruling::{Deciders, Judgement, Ruling};
use crate::budget::Budget;
use crate::candidate::{Kind, Reply};
use crate::error::{Error, Result};
use crate::ir::Ratio;
use crate::lang::ObjectiveClaim;
use crate::space::{Case, Instance};

pub struct ClaimJudge<'a> {
    pub claim: &'a ObjectiveClaim,
    pub inner: Box<dyn Judge + 'a>,
}

impl ClaimJudge<'_> {
    fn rule(&self, case: Case, reply: &Reply, ruling: Ruling, budget: Budget) -> Result<Ruling> {
        let is_valid = ruling.failure.is_none_or(Kind::is_valid_answer);
        if !is_valid || *reply == Reply::Impossible {
            return Ok(ruling);
        }
        if matches!(reply, Reply::Claim(statements) if statements.is_empty()) {
            return Err(Error::input(
                "--claim needs the candidate's objective, but it says only that there is an answer",
            ));
        }
        let unknown = || Error::undecided("the claim needs the optimum, which was not found");
        let holds =
            (self.claim).holds(&case.fields(), ruling.ratio.ok_or_else(unknown)?, budget)?;
        Ok(Ruling {
            failure: (!holds).then_some(Kind::Claim),
            ..ruling
        })
    }
}

impl Judge for ClaimJudge<'_> {
    fn begin(&mut self, cases: usize, is_sweep: bool) {
        self.inner.begin(cases, is_sweep);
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
        let (Some(Kind::Claim), Some(Ratio { got, best })) = (ruling.failure, ruling.ratio) else {
            return self.inner.explain(cases, index, reply, ruling);
        };
        let source = match ruling.by {
            Deciders::REFERENCE => ", by the reference",
            _ => "",
        };
        let claim = self.claim.text();
        format!("`{claim}` is false for got = {got} and best = {best}{source}")
    }

    fn print(&mut self, case: Case, reply: &Reply) -> String {
        self.inner.print(case, reply)
    }

    fn right_output(&mut self, cases: &[Instance], budget: Budget) -> Result<String> {
        self.inner.right_output(cases, budget)
    }

    /// Two answers that meet the claim may have different objectives.
    fn conflict(&self, one: &Reply, other: &Reply) -> Option<String> {
        let is_about_existence = [one, other].contains(&&Reply::Impossible);
        (self.inner.conflict(one, other)).filter(|_| is_about_existence)
    }

    fn is_close_call(&mut self, cases: &[Case], index: usize, budget: Budget) -> bool {
        self.inner.is_close_call(cases, index, budget)
    }
}
