//! How a judge puts its questions to the engines, and holds them against each other.

use std::hash::BuildHasher;

use super::{EXTRA_TURN, Judge, Truth};
use crate::audit::tally::Deciders;
use crate::budget::Budget;
use crate::engine::{Answer, EngineKind, Goal, Query};
use crate::error::{Cause, Error, Result};

fn compare(
    a: (EngineKind, &Option<Answer>),
    b: (EngineKind, &Option<Answer>),
    goal: Goal,
) -> Result<()> {
    let gist = |answer: &Option<Answer>| match answer {
        None => "no answer".to_owned(),
        Some(answer) if goal == Goal::Best && !answer.key.is_empty() => {
            format!("a best answer ranked {:?}", answer.key)
        }
        Some(_) => "an answer".to_owned(),
    };
    match (a.1, b.1) {
        (None, None) => Ok(()),
        (Some(x), Some(y)) if goal != Goal::Best || x.key == y.key => Ok(()),
        _ => Err(Error::contradiction(format!(
            "the engines disagree: {} finds {}, {} finds {}",
            a.0.name(),
            gist(a.1),
            b.0.name(),
            gist(b.1)
        ))),
    }
}

impl Judge {
    /// Asks each required engine, or else whichever can answer.
    #[inline]
    pub fn ask(
        &mut self,
        query: &Query,
        by: &mut Deciders,
        budget: Budget,
    ) -> Result<Option<Answer>> {
        let Some(&first) = self.required.first() else {
            let decision = self.oracle.ask(query, budget)?;
            *by = by.with(decision.by);
            return Ok(decision.answer);
        };
        let answer = self.oracle.ask_engine(first, query, budget)?;
        for &other in &self.required[1..] {
            compare(
                (first, &answer),
                (other, &self.oracle.ask_engine(other, query, budget)?),
                query.goal,
            )?;
        }
        *by = self
            .required
            .iter()
            .fold(*by, |by, &engine| by.with(engine));
        Ok(answer)
    }

    /// Has the engines answer on their own. Unless they are required, an engine sits out once it
    /// has been too slow for this shape, and takes only one instance in its `stride`.
    pub fn cross_check(
        &mut self,
        instance: &[i64],
        stride: impl Fn(EngineKind) -> u64,
        budget: Budget,
    ) -> Result<Truth> {
        let query = Query::new(instance, Goal::Best);
        let draw = rustc_hash::FxBuildHasher
            .hash_one(instance)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            >> 32;
        let mut by = Deciders::default();
        let mut first: Option<(EngineKind, Option<Answer>)> = None;
        for engine in EngineKind::GENERAL {
            if !self.required.is_empty()
                || self.retired.contains(&engine)
                || !draw.is_multiple_of(stride(engine))
            {
                continue;
            }
            match self
                .oracle
                .ask_engine(engine, &query, budget.within(EXTRA_TURN))
            {
                Err(error) if error.cause() == Cause::Undecided => self.retired.push(engine),
                answer => {
                    let answer = answer?;
                    let agreed = first.get_or_insert_with(|| (engine, answer.clone()));
                    compare((agreed.0, &agreed.1), (engine, &answer), Goal::Best)?;
                    by = by.with(engine);
                }
            }
        }
        let answer =
            first.map_or_else(|| self.ask(&query, &mut by, budget), |first| Ok(first.1))?;
        Ok(Truth {
            solvable: Some(answer.is_some()),
            best: answer.map(|answer| answer.key),
            by,
        })
    }

    #[inline]
    pub fn is_solvable(
        &mut self,
        instance: &[i64],
        truth: &mut Truth,
        budget: Budget,
    ) -> Result<bool> {
        if truth.solvable.is_none() {
            truth.solvable = Some(
                self.ask(&Query::new(instance, Goal::Any), &mut truth.by, budget)?
                    .is_some(),
            );
        }
        Ok(truth.solvable == Some(true))
    }

    pub(super) fn best_key<'t>(
        &mut self,
        instance: &[i64],
        truth: &'t mut Truth,
        budget: Budget,
    ) -> Result<Option<&'t [i64]>> {
        if truth.best.is_none() && truth.solvable != Some(false) {
            truth.best = self
                .ask(&Query::new(instance, Goal::Best), &mut truth.by, budget)?
                .map(|answer| answer.key);
            truth.solvable = Some(truth.best.is_some());
        }
        Ok(truth.best.as_deref())
    }

    /// An encoding that is too tight would pass every claim, so valid answers must satisfy it.
    pub(super) fn feed_back(
        &mut self,
        instance: &[i64],
        vars: &[i64],
        engines: &[EngineKind],
        budget: Budget,
    ) -> Result<Deciders> {
        engines.iter().try_fold(Deciders::default(), |by, &engine| {
            let accepted = self.oracle.ask_engine(
                engine,
                &Query::new(instance, Goal::Confirm(vars)),
                budget,
            )?;
            let rejection = || engine.rejects_valid_answer();
            accepted.map(|_| by.with(engine)).ok_or_else(rejection)
        })
    }

    /// Whether a right answer was a close call: the instance is solvable and, where there is an
    /// objective, an answer just one worse than the optimum exists.
    pub fn is_close_call(&mut self, instance: &[i64], truth: &Truth, budget: Budget) -> bool {
        let (Some(best), true) = (&truth.best, self.task.has_objective) else {
            return truth.solvable == Some(true);
        };
        let query = Query {
            instance,
            pins: &[(self.task.key[0], best[0] + 1)],
            goal: Goal::Any,
        };
        matches!(
            self.ask(&query, &mut Deciders::default(), budget.within(EXTRA_TURN)),
            Ok(Some(_))
        )
    }
}
