//! The engines of one shape: who is asked, and how they are held against each other.

use std::hash::BuildHasher;
use std::rc::Rc;
use std::time::Duration;

use super::ruling::Deciders;
use crate::budget::Budget;
use crate::engine::{EngineKind, Goal, Oracle, Query, Witness};
use crate::error::{Decided, Error, Result};
use crate::ir::Task;

/// The work for what only adds assurance: a fed-back answer, or a further engine's opinion.
pub const EXTRA_TURN: Duration = Duration::from_millis(150);
/// After the first few, one valid answer in this many is fed back to the encodings.
const FEEDBACK_STRIDE: u64 = 512;
/// About how many instances of a swept block the slower engines cross-check.
const ILP_QUOTA: u128 = 4096;
const BRUTE_QUOTA: u128 = 1 << 19;

/// What is known of one instance, shared by all candidates.
#[derive(Clone, Default)]
pub struct Truth {
    pub solvable: Option<bool>,
    /// The least key.
    pub best: Option<Vec<i64>>,
    /// The best answer that has been kept of those that the evaluator accepts.
    pub rival: Option<Box<Witness>>,
    /// The engines that established it.
    pub by: Deciders,
}

impl Truth {
    pub fn offer(&mut self, answer: Witness) {
        if (self.rival.as_ref()).is_none_or(|rival| answer.key < rival.key) {
            self.rival = Some(answer.into());
        }
    }
}

pub struct Panel {
    pub oracle: Oracle,
    required: Vec<EngineKind>,
    /// Engines that were too slow for this shape in a cross-check.
    retired: Vec<EngineKind>,
    valid_answers: u64,
}

type Opinion = (EngineKind, Option<Witness>);

impl Panel {
    /// `is_sweep` says that thousands of instances will follow.
    pub fn new(task: Rc<Task>, required: &[EngineKind], is_sweep: bool) -> Self {
        Self {
            oracle: Oracle::new(task, is_sweep),
            required: required.to_vec(),
            retired: Vec::new(),
            valid_answers: 0,
        }
    }

    /// Who is credited with a ruling that the evaluator could make alone.
    #[inline]
    pub fn credit(&self, truth: &Truth) -> Deciders {
        match self.required.is_empty() {
            true => Deciders::EVALUATOR,
            false => truth.by,
        }
    }

    /// Asks each required engine, or else whichever can answer.
    #[inline]
    pub fn ask(
        &mut self,
        query: &Query,
        by: &mut Deciders,
        budget: Budget,
    ) -> Result<Option<Witness>> {
        let Some(&first) = self.required.first() else {
            let decision = self.oracle.ask(query, budget)?;
            *by = by.with(decision.by);
            return Ok(decision.answer);
        };
        let opinion = (first, self.oracle.ask_engine(first, query, budget)?);
        for &other in &self.required[1..] {
            let second = (other, self.oracle.ask_engine(other, query, budget)?);
            compare(&opinion, &second, query.goal)?;
        }
        *by = (self.required.iter()).fold(*by, |by, &engine| by.with(engine));
        Ok(opinion.1)
    }

    /// Has at least `needed` engines answer on their own. Unless they are required, an engine
    /// sits out once it has been too slow for this shape, and a slow one takes only a part of
    /// the `swept` instances.
    pub fn cross_check(
        &mut self,
        instance: &[i64],
        swept: u128,
        needed: usize,
        budget: Budget,
    ) -> Result<Truth> {
        let query = Query::new(instance, Goal::Best);
        let hash = rustc_hash::FxBuildHasher.hash_one(instance);
        let draw = u128::from(hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32);
        let takes_part = |engine| match engine {
            EngineKind::Ilp => draw.is_multiple_of(swept.div_ceil(ILP_QUOTA)),
            EngineKind::Brute | EngineKind::Elimination => {
                draw.is_multiple_of(swept.div_ceil(BRUTE_QUOTA))
            }
            _ => true,
        };
        let (mut opinions, mut refused) = (Vec::<Opinion>::new(), Vec::new());
        let is_required = !self.required.is_empty();
        let engines = match is_required {
            true => self.required.clone(),
            false => EngineKind::GENERAL.to_vec(),
        };
        // After the first round, only a missing opinion is worth ever longer turns.
        for round in 0.. {
            for &engine in &engines {
                let is_done = |opinion: &Opinion| opinion.0 == engine;
                let is_wanted = match round {
                    0 => is_required || takes_part(engine) && !self.retired.contains(&engine),
                    _ => opinions.len() < needed && !opinions.iter().any(is_done),
                };
                if !is_wanted || refused.contains(&engine) {
                    continue;
                }
                let turn = EXTRA_TURN.saturating_mul(1 << (2 * round).min(24));
                let turn = if is_required {
                    budget
                } else {
                    budget.within(turn)
                };
                let answer = self.oracle.ask_engine(engine, &query, turn);
                match if is_required {
                    Some(answer?)
                } else {
                    answer.decided()?
                } {
                    Some(answer) => opinions.push((engine, answer)),
                    None if turn.is_spent() => self.retired.push(engine),
                    None => {
                        self.retired.push(engine);
                        refused.push(engine);
                    }
                }
            }
            if opinions.len() >= needed {
                break;
            }
            if budget.is_spent() || opinions.len() + refused.len() == engines.len() {
                return Err(match &opinions[..] {
                    [(only, _)] => Error::undecided(format!(
                        "only the {} engine answered, and a cross-check needs two",
                        only.name()
                    )),
                    _ if budget.is_spent() => budget.error(),
                    _ => Error::undecided("every engine refused it"),
                });
            }
        }
        let mut by = Deciders::default();
        for opinion in &opinions {
            compare(&opinions[0], opinion, Goal::Best)?;
            by = by.with(opinion.0);
        }
        let best = opinions.swap_remove(0).1.map(|answer| answer.key);
        Ok(Truth {
            solvable: Some(best.is_some()),
            rival: None,
            best,
            by,
        })
    }

    #[inline(always)]
    pub fn is_solvable(
        &mut self,
        instance: &[i64],
        truth: &mut Truth,
        budget: Budget,
    ) -> Result<bool> {
        if truth.solvable.is_none()
            && self.required.is_empty()
            && let Some(engine) = self.oracle.refutes(instance)
        {
            (truth.solvable, truth.by) = (Some(false), truth.by.with(engine));
            return Ok(false);
        }
        if truth.solvable.is_none() {
            let any = self.ask(&Query::new(instance, Goal::Any), &mut truth.by, budget)?;
            truth.solvable = Some(any.is_some());
        }
        Ok(truth.solvable == Some(true))
    }

    /// Keeps what the engines had found when the time for the latest query ended.
    pub fn salvage(&mut self, instance: &[i64], truth: &mut Truth) -> Result<()> {
        for (answer, _) in self.oracle.unproved(instance)? {
            truth.offer(answer);
        }
        Ok(())
    }

    /// Fills in `truth.best`, unless there is no answer.
    pub fn find_best(&mut self, instance: &[i64], truth: &mut Truth, budget: Budget) -> Result<()> {
        if truth.best.is_none() && truth.solvable != Some(false) {
            let best = self.ask(&Query::new(instance, Goal::Best), &mut truth.by, budget);
            let best = best.or_else(|limit| self.salvage(instance, truth).and(Err(limit)))?;
            if best.is_none() && truth.solvable == Some(true) {
                return Err(denied_answer());
            }
            truth.best = best.as_ref().map(|answer| answer.key.clone());
            best.into_iter().for_each(|best| truth.offer(best));
            truth.solvable = Some(truth.best.is_some());
        }
        Ok(())
    }

    /// Takes note of an answer that the evaluator accepts. An encoding that is too tight would
    /// pass every claim, so some of these are fed back to it. Where the answer `settles` the
    /// instance, the required engines decide it so.
    #[inline]
    pub fn accept(
        &mut self,
        instance: &[i64],
        vars: &[i64],
        settles: bool,
        truth: &mut Truth,
        budget: Budget,
    ) -> Result<()> {
        if truth.solvable.replace(true) == Some(false) {
            truth.solvable = Some(false);
            return Err(denied_answer());
        }
        let count = self.valid_answers;
        self.valid_answers += 1;
        if settles && truth.by == Deciders::default() && !self.required.is_empty() {
            truth.by = self.feed_back(instance, vars, &self.required.clone(), budget)?;
        } else if count.is_power_of_two() || count.is_multiple_of(FEEDBACK_STRIDE) {
            let mut engines = self.oracle.encodings_in_use();
            engines.retain(|engine| !self.retired.contains(engine));
            (self.feed_back(instance, vars, &engines, budget.within(EXTRA_TURN))).decided()?;
        }
        Ok(())
    }

    fn feed_back(
        &mut self,
        instance: &[i64],
        vars: &[i64],
        engines: &[EngineKind],
        budget: Budget,
    ) -> Result<Deciders> {
        let query = Query::new(instance, Goal::Confirm(vars));
        engines.iter().try_fold(Deciders::default(), |by, &engine| {
            let accepted = self.oracle.ask_engine(engine, &query, budget)?;
            let rejection = || engine.rejects_valid_answer();
            accepted.map(|_| by.with(engine)).ok_or_else(rejection)
        })
    }
}

fn denied_answer() -> Error {
    Error::contradiction("an engine found no answer, but the evaluator accepts one")
}

fn compare(a: &Opinion, b: &Opinion, goal: Goal) -> Result<()> {
    let gist = |answer: &Option<Witness>| match answer {
        None => "no answer".to_owned(),
        Some(answer) if goal == Goal::Best && !answer.key.is_empty() => {
            format!("a best answer ranked {:?}", answer.key)
        }
        Some(_) => "an answer".to_owned(),
    };
    match (&a.1, &b.1) {
        (None, None) => Ok(()),
        (Some(x), Some(y)) if goal != Goal::Best || x.key == y.key => Ok(()),
        _ => Err(Error::contradiction(format!(
            "the engines disagree: {} finds {}, {} finds {}",
            a.0.name(),
            gist(&a.1),
            b.0.name(),
            gist(&b.1)
        ))),
    }
}
