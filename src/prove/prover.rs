//! What every step of one proof works from.

use std::sync::Arc;
use std::time::Duration;

use crate::audit::{Comparison, Solver};
use crate::budget::Budget;
use crate::certificate::format::Approach;
use crate::certify::Stored;
use crate::error::{Decided, Error, Result};
use crate::ir::Ratio;
use crate::pipeline::Pipeline;
use crate::questions::Question;
use crate::space::{Block, Cursor, Instance};

const DEFAULT_WORK: Duration = Duration::from_secs(15 * 60);
/// For making a counterexample smallest, when no time is given.
const MINIMIZING_WORK: Duration = Duration::from_secs(30);
const REPLAY_WORK: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct Prover<'a> {
    /// Its one candidate is the rule.
    pub(super) pipeline: Pipeline<'a>,
    pub(super) rule: Stored<'a>,
    /// The claim is a worst ratio, not that the rule is right.
    pub(super) about_ratio: bool,
    /// For the search. The rest of `--time` is for what it finds.
    pub(super) budget: Budget,
}

/// What the shapes so far have shown, short of a failure.
#[derive(Default)]
pub struct Seen {
    /// A valid instance of the latest shape.
    pub example: Option<Instance>,
    pub worst: Option<(Ratio, Instance)>,
    /// A ray along which the ratio tends to one that is worse still, and where it starts.
    pub approach: Option<(Approach, Instance)>,
    /// The shape that was last worked on.
    pub unfinished: String,
    /// Of that shape: the questions that are refuted and those that are not, and the share of
    /// its instances that were enumerated.
    pub refuted: Vec<Question>,
    pub open: Vec<Question>,
    pub enumerated: f64,
    /// With this much work the case split has given up on a shape, and later ones are larger.
    pub lost_allowance: Duration,
    /// In the latest shape it goes through a set, and running it shows only one order of that.
    pub has_open_order: bool,
}

impl<'a> Prover<'a> {
    pub fn new(pipeline: Pipeline<'a>, about_ratio: bool) -> Result<Self> {
        let (problem, settings) = (pipeline.setup.problem, pipeline.setup.settings);
        let candidate = &pipeline.candidates[0];
        let rule = Stored::of(&problem.model, candidate).ok_or_else(|| {
            let rules = Some(problem.rule_names().join(", ")).filter(|names| !names.is_empty());
            Error::input(format!(
                "`{}` is neither a rule nor a Python function, so it can be audited but not proved; the rules of {} are: {}",
                candidate.name,
                problem.name,
                rules.as_deref().unwrap_or("none")
            ))
        })?;
        if about_ratio && problem.model.sense().is_none() {
            return Err(Error::input(format!(
                "--worst compares objectives, and {} has none",
                problem.name
            )));
        }
        Ok(Self {
            budget: (settings.budget.share(0.95)).within(settings.time.unwrap_or(DEFAULT_WORK)),
            pipeline,
            rule,
            about_ratio,
        })
    }

    pub(super) fn comparison(&self) -> Comparison<'a> {
        Comparison::new(self.pipeline, 0, self.replay_budget())
    }

    pub(super) fn solver(&self) -> Result<Solver<'a>> {
        Solver::new(self.pipeline, 0, !self.about_ratio)
    }

    /// The last question, as far as it is known before a ratio is.
    pub(super) fn last(&self) -> Question {
        match self.about_ratio {
            true => Question::Worse(Ratio::ONE),
            false => Question::Beaten,
        }
    }

    /// The questions whose answer is a counterexample.
    pub(super) fn faults(&self) -> Vec<Question> {
        let is_fault = |question: &Question| match question {
            Question::Beyond => false,
            Question::Beaten => !self.about_ratio,
            _ => true,
        };
        Question::all(Question::Beaten)
            .into_iter()
            .filter(is_fault)
            .collect()
    }

    /// The verdict is known by now, so this leaves some of the time unspent.
    pub(super) fn minimizing_budget(&self) -> Budget {
        let settings = self.pipeline.setup.settings;
        (settings.budget.share(0.75)).within(settings.time.unwrap_or(MINIMIZING_WORK))
    }

    pub(super) fn replay_budget(&self) -> Budget {
        self.pipeline.setup.settings.budget.within(REPLAY_WORK)
    }

    /// How many valid instances a block has, if no more than `most`.
    pub(super) fn count(
        &self,
        block: &Arc<Block>,
        most: u64,
        budget: Budget,
    ) -> Result<Option<u64>> {
        let count = || {
            let mut cursor = Cursor::new(self.rule.subject.model, block.clone(), budget)?;
            cursor.start_stretch(0..block.instance_count());
            let mut count = 0;
            while count <= most && cursor.next(budget)?.is_some() {
                count += 1;
            }
            Ok(count)
        };
        let count = (block.instance_count() < u128::MAX).then(count).transpose();
        Ok(count.decided()?.flatten().filter(|&count| count <= most))
    }
}
