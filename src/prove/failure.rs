//! From an instance on which a search says that the rule fails to the smallest, replayed.

use std::sync::Arc;

use super::Prover;
use super::query::find;
use super::smallest::descend;
use crate::audit::{Counterexample, DEFAULT_BUDGET, Examiner, Mode};
use crate::budget::Budget;
use crate::error::{Decided, Error, Result};
use crate::questions::Question;
use crate::sample::shrink;
use crate::space::{Batch, Block, Instance, Walk};

impl Prover<'_> {
    /// `open` are the blocks in which the rule is not known to be right.
    pub(super) fn expose(&self, failing: Instance, open: &[Arc<Block>]) -> Result<Counterexample> {
        let mut examiner = Examiner::new(self.scope.problem, &self.settings)?;
        let first = self.replay(&mut examiner, &failing)?;
        let budget = self.minimizing_deadline();
        let mut fails = |instance: &Instance| match self.about_ratio {
            true => self.is_faulty(instance, budget),
            false => Ok(examiner
                .try_alone(self.candidate, instance, Mode::default(), budget)?
                .is_some()),
        };
        let mut lower = |instance| shrink(self.scope, instance, budget.share(0.25), &mut fails);
        let mut best = lower(failing.clone())?;
        let (subject, faults) = (self.rule.subject, self.faults());
        let mut smallest =
            descend(subject, open, &faults, &mut best, &mut lower, budget).decided()?;
        if smallest.is_none() && !self.about_ratio {
            smallest = self.walk_to(&mut examiner, &mut best, budget).decided()?;
        }
        let found = match best == failing {
            true => Some(first.clone()),
            false => self.replay(&mut examiner, &best).decided()?,
        };
        Ok(found.map_or(first, |found| Counterexample {
            smallest: smallest.is_some(),
            ..found
        }))
    }

    /// Where no formula can be had, every earlier instance is tried.
    fn walk_to(&self, examiner: &mut Examiner, best: &mut Instance, budget: Budget) -> Result<()> {
        let mut walk = Walk::new(self.scope);
        while let Some(instance) = walk.next(budget)?.filter(|instance| instance < best) {
            let batch = [Batch::of(&instance)];
            let tally = examiner.examine(&batch, &[self.candidate], Mode::default(), budget)?;
            if tally[0].failures > 0 {
                *best = instance;
            } else if !tally[0].is_thorough() {
                return Err(budget.error());
            }
        }
        Ok(())
    }

    /// Whether some choice makes the rule crash, err or miss an answer, so that it has no ratio.
    fn is_faulty(&self, instance: &Instance, budget: Budget) -> Result<bool> {
        let piece = self.rule.subject.alone(instance)?;
        let mut questions = piece.questions()?;
        let ways = [Question::Crash, Question::Invalid, Question::Missed];
        let ways = ways.map(|way| questions.condition(way));
        let faulty = questions.graph.or(ways);
        let found = find(&piece, &questions, &[faulty], &|| budget.is_spent())?;
        Ok(found.is_some())
    }

    /// The replay does not count against the budget.
    fn replay(&self, examiner: &mut Examiner, instance: &Instance) -> Result<Counterexample> {
        let grace = Budget::after(6 * DEFAULT_BUDGET);
        let found = examiner.counterexample(self.candidate, instance, Mode::default(), grace)?;
        found.ok_or_else(|| {
            Error::contradiction("a counterexample did not come back when it was replayed")
        })
    }
}
