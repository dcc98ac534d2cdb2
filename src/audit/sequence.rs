//! Failures that need several cases in one run: finding the shortest such run.

use itertools::Itertools;

use super::examiner::Examiner;
use crate::budget::Budget;
use crate::candidate::{Invocation, Transcript};
use crate::error::{Cause, Result};
use crate::sample::shrink;
use crate::space::{Batch, Instance, Scope};

impl Examiner<'_> {
    /// If the program goes wrong in a run on these cases: the run, and what is wrong with it.
    pub(super) fn run_together(
        &mut self,
        program: &Invocation,
        cases: &[Instance],
        budget: Budget,
    ) -> Result<Option<(Transcript, String)>> {
        let transcript = self.run(
            program,
            &cases.iter().collect_vec(),
            self.settings.timeout,
            budget,
        )?;
        let replies = match &transcript.replies {
            Ok(replies) => replies.clone(),
            Err((_, why)) => {
                let why = why.clone();
                return Ok(Some((transcript, why)));
            }
        };
        for (number, (case, reply)) in (1..).zip(cases.iter().zip(replies)) {
            let ruling = self.rule_again(case, &reply, budget)?;
            if ruling.failure.is_some() {
                let why = self
                    .judge(&Batch::of(case), 0)?
                    .0
                    .explain(&case.cells, &reply, ruling);
                return Ok(Some((transcript, format!("in case {number}, {why}"))));
            }
        }
        Ok(None)
    }

    /// Drops ever shorter stretches of cases, then shrinks each case, while the run still fails.
    pub(super) fn shorten(
        &mut self,
        scope: &Scope,
        program: &Invocation,
        mut run: Vec<Instance>,
        budget: Budget,
    ) -> Result<Vec<Instance>> {
        let mut fails = |cases: &[Instance]| match self.run_together(program, cases, budget) {
            Err(error) if error.cause() == Cause::Undecided => Ok(false),
            outcome => outcome.map(|outcome| outcome.is_some()),
        };
        let mut stretch = run.len().div_ceil(2);
        while run.len() > 1 && !budget.is_spent() {
            let (before, mut end) = (run.len(), run.len());
            while end > 0 && run.len() > stretch {
                let start = end.saturating_sub(stretch);
                let rest = [&run[..start], &run[end..]].concat();
                if fails(&rest)? {
                    run = rest;
                }
                end = start;
            }
            if stretch == 1 && run.len() == before {
                break;
            }
            stretch = stretch.div_ceil(2);
        }
        for place in 0..run.len() {
            let mut trial = run.clone();
            run[place] = shrink(scope, run[place].clone(), budget, &mut |case| {
                trial[place] = case.clone();
                fails(&trial)
            })?;
        }
        Ok(run)
    }
}
