//! The model as a judge, backed by a reference.
//!
//! Where the engines reach, they decide, and the reference is held to them like any candidate.
//! Beyond that the reference gives the right objective, or says that there is no answer, and the
//! evaluator still checks whatever answer a candidate prints.

use std::cmp::Ordering;
use std::time::Duration;

use super::contract::Judge;
use super::model::ModelJudge;
use super::reference::{Consultant, Reference};
use super::ruling::{Deciders, Judgement, Ruling};
use super::shape::Gist;
use super::words::WordsJudge;
use crate::budget::Budget;
use crate::candidate::{Kind, Reply, Response, Setup};
use crate::error::{Decided, Error, Result};
use crate::ir::{Ratio, Sense};
use crate::space::{Case, Instance};

/// The work that the engines get for one instance.
const ENGINE_WORK: Duration = Duration::from_millis(200);

pub struct BackedJudge<'a> {
    setup: Setup<'a>,
    model: ModelJudge<'a>,
    consultant: Consultant<'a>,
    /// For outputs that could not be read.
    words: WordsJudge<'a>,
    /// For each of the current cases.
    cases: Vec<Known>,
    is_sweep: bool,
    /// This thread's work when it began, and how much of it since counts against the engines.
    started: Duration,
    engine_work: Duration,
    /// The fewest cells of an instance on which the engines stalled.
    stall: usize,
    /// Why the reply that the reference last decided against is wrong.
    reason: String,
}

#[derive(Clone, Default)]
struct Known {
    reply: Option<Reply>,
    /// Whether the engines could judge it, once they have been asked.
    is_reached: Option<bool>,
}

impl<'a> BackedJudge<'a> {
    pub fn new(setup: Setup<'a>, reference: &'a Reference) -> Self {
        Self {
            model: ModelJudge::new(setup),
            consultant: Consultant::new(reference, setup),
            words: WordsJudge::new(setup, Some(reference)),
            cases: Vec::new(),
            is_sweep: false,
            started: setup.settings.budget.work(),
            engine_work: Duration::ZERO,
            stall: usize::MAX,
            reason: String::new(),
            setup,
        }
    }

    fn reference_reply(&mut self, cases: &[Case], index: usize, budget: Budget) -> Result<Reply> {
        if let Some(reply) = &self.cases[index].reply {
            return Ok(reply.clone());
        }
        let replies = self.consultant.replies(&cases[index..], budget)?;
        let first = replies[0].clone();
        for (known, reply) in self.cases[index..].iter_mut().zip(replies) {
            known.reply = Some(reply);
        }
        Ok(first)
    }

    /// The engines' ruling, if they come to one. The reference is then judged too.
    fn ask_engines(
        &mut self,
        cases: &[Case],
        index: usize,
        reply: &Reply,
        budget: Budget,
    ) -> Result<Option<Ruling>> {
        let (before, limit) = (budget.work(), budget.within(ENGINE_WORK));
        let ruling = self.model.judge(cases, index, reply, limit)?.ruling().ok();
        // That an answer is beaten settles nothing where the question is by how much.
        let is_beaten = |own: &Ruling| own.failure.is_some_and(Kind::is_valid_answer);
        let ruling = ruling
            .filter(|own| self.setup.asks_for_best() || own.ratio.is_some() || !is_beaten(own));
        // A sweep is there to be certified, so only its stalls count.
        if ruling.is_none() || !self.is_sweep {
            self.engine_work += budget.work().saturating_sub(before);
        }
        let is_first = self.cases[index]
            .is_reached
            .replace(ruling.is_some())
            .is_none();
        if ruling.is_none() {
            self.stall = self.stall.min(cases[index].cells.len());
        } else if is_first
            && let Some(theirs) = self.reference_reply(cases, index, budget).decided()?
            && let limit = budget.renewed().within(ENGINE_WORK)
            && let Judgement::Ruled(verdict) = self.model.judge(cases, index, &theirs, limit)?
            && let Some(kind) = verdict.failure
        {
            let reason = self.model.explain(cases, index, &theirs, verdict);
            self.consultant.reference.blame(cases[index], kind, reason);
        }
        Ok(ruling)
    }

    fn rule(
        &mut self,
        cases: &[Case],
        index: usize,
        reply: &Reply,
        budget: Budget,
    ) -> Result<Ruling> {
        // Each step below gets the whole allowance, since a slow one must not starve the next.
        let allowance = budget.remaining().unwrap_or(Duration::MAX);
        let afresh = || budget.renewed().within(allowance);
        let has_credit = 2 * self.engine_work <= budget.work().saturating_sub(self.started);
        let is_near = cases[index].cells.len() / 2 <= self.stall;
        if self.cases[index]
            .is_reached
            .unwrap_or(has_credit && is_near)
            && let Some(ruling) = self.ask_engines(cases, index, reply, budget)?
        {
            return Ok(ruling);
        }
        if let Some((kind, _)) = reply.fault() {
            return Ok(Ruling::fault(kind));
        }
        let theirs = self.reference_reply(cases, index, afresh())?;
        let ruling = self.compare(cases[index], reply, &theirs, afresh());
        // Before anyone is blamed on the reference's word, the engines get their turn.
        if !ruling.as_ref().is_ok_and(|ruling| ruling.failure.is_none())
            && self.cases[index].is_reached.is_none()
            && is_near
            && let Some(ruling) = self.ask_engines(cases, index, reply, afresh())?
        {
            return Ok(ruling);
        }
        // State that other cases left in the reference must not get a candidate blamed.
        if ruling.as_ref().is_ok_and(|ruling| ruling.failure.is_some()) && cases.len() > 1 {
            let alone = self.consultant.replies(&cases[index..=index], afresh())?;
            if alone[0] != theirs
                && self
                    .compare(cases[index], reply, &alone[0], afresh())?
                    .failure
                    .is_none()
            {
                let why = "its answer to this case depends on the other cases in its run";
                return Err((self.consultant.reference).blame(
                    cases[index],
                    Kind::Flaky,
                    why.into(),
                ));
            }
        }
        ruling
    }

    /// Rules on a reply with the evaluator and the reference's reply alone.
    fn compare(
        &mut self,
        case: Case,
        reply: &Reply,
        theirs: &Reply,
        budget: Budget,
    ) -> Result<Ruling> {
        let (reference, is_same) = (self.consultant.reference, reply == theirs);
        let own = self.model.gist(case, reply, budget)?;
        let other = match is_same {
            true => own.clone(),
            false => self.model.gist(case, theirs, budget)?,
        };
        let mut ruling = Ruling {
            failure: None,
            solvable: Some(!matches!(other, Gist::Impossible)),
            by: Deciders::REFERENCE,
            ratio: None,
        };
        let (kind, reason) = match (own, other) {
            (own, Gist::Invalid(why)) => {
                let limit = reference.blame(case, Kind::Invalid, why);
                let is_invalid = matches!(own, Gist::Invalid(_));
                return is_invalid
                    .then(|| Ruling::fault(Kind::Invalid))
                    .ok_or(limit);
            }
            (Gist::Invalid(_), _) => return Ok(Ruling::fault(Kind::Invalid)),
            (Gist::Impossible, Gist::Impossible) => return Ok(ruling),
            (Gist::Impossible, _) => (
                Kind::Missed,
                "it says that there is no answer, but the reference has one".into(),
            ),
            (Gist::Possible { key: Some(_), .. }, Gist::Impossible) => {
                let why = "it says that there is no answer, but a candidate gave a valid one";
                return Err(reference.blame(case, Kind::Missed, why.into()));
            }
            (_, Gist::Impossible) => (
                Kind::Invalid,
                "it claims an answer, but the reference says that there is none".into(),
            ),
            (
                Gist::Possible {
                    key,
                    objective,
                    is_bare,
                },
                Gist::Possible {
                    key: their_key,
                    objective: their_objective,
                    ..
                },
            ) => {
                let model = &self.setup.problem.model;
                let ratio = objective
                    .zip(their_objective)
                    .map(|(got, best)| Ratio { got, best });
                let by_objective = match (ratio, model.sense()) {
                    (Some(Ratio { got, best }), Some(sense)) => Some(match sense {
                        Sense::Minimize => got.cmp(&best),
                        Sense::Maximize => best.cmp(&got),
                    }),
                    (_, Some(_)) => None,
                    (_, None) => Some(Ordering::Equal),
                };
                let by_key = key
                    .as_ref()
                    .zip(their_key.as_ref())
                    .map(|(own, other)| own.cmp(other));
                let is_whole = by_key.is_some()
                    || is_bare
                    || is_same
                    || (key.is_some() && !model.has_tie_break());
                let kind = if by_objective.is_some_and(Ordering::is_ne) {
                    Kind::Suboptimal
                } else {
                    Kind::TieBreak
                };
                let values = |verb: &str| match (kind, ratio) {
                    (Kind::Suboptimal, Some(Ratio { got, best })) => {
                        format!("its objective is {got}, but the reference {verb} {best}")
                    }
                    _ => "the reference's answer comes first lexicographically".to_owned(),
                };
                match by_key
                    .or(by_objective)
                    .or(is_same.then_some(Ordering::Equal))
                {
                    Some(Ordering::Equal) if is_whole => return Ok(Ruling { ratio, ..ruling }),
                    Some(Ordering::Greater) => {
                        ruling.ratio = ratio;
                        (kind, values("reaches"))
                    }
                    Some(Ordering::Less) if key.is_none() => {
                        (Kind::Invalid, values("says that the best is"))
                    }
                    Some(Ordering::Less) => {
                        return Err(reference.blame(
                            case,
                            kind,
                            "a candidate gave a valid answer that is better".into(),
                        ));
                    }
                    _ => {
                        return Err(Error::undecided(
                            "its answer is not the reference's, and could not be checked",
                        ));
                    }
                }
            }
        };
        (ruling.failure, self.reason) = (Some(kind), reason);
        Ok(ruling)
    }
}

impl Judge for BackedJudge<'_> {
    fn begin(&mut self, cases: usize, is_sweep: bool) {
        self.model.begin(cases, is_sweep);
        self.words.begin(cases, is_sweep);
        self.cases.clear();
        self.cases.resize(cases, Known::default());
        self.is_sweep = is_sweep;
    }

    fn foresee(&mut self, cases: &[Case], responses: &[Response]) {
        self.model.foresee(cases, responses);
    }

    fn judge(
        &mut self,
        cases: &[Case],
        index: usize,
        reply: &Reply,
        budget: Budget,
    ) -> Result<Judgement> {
        match self.consultant.reference.is_trusted() {
            // Where there are no variables, only one text is right.
            true if matches!(reply, Reply::Words(_))
                && self.setup.problem.model.variables().is_empty() =>
            {
                self.words.judge(cases, index, reply, budget)
            }
            true if matches!(reply, Reply::Words(_)) => {
                self.model.judge(cases, index, reply, budget)
            }
            true => Judgement::of(self.rule(cases, index, reply, budget)),
            false => self.model.judge(cases, index, reply, budget),
        }
    }

    fn explain(&mut self, cases: &[Case], index: usize, reply: &Reply, ruling: Ruling) -> String {
        match ruling.by == Deciders::REFERENCE {
            true if matches!(reply, Reply::Words(_)) => {
                self.words.explain(cases, index, reply, ruling)
            }
            true => self.reason.clone(),
            false => self.model.explain(cases, index, reply, ruling),
        }
    }

    fn print(&mut self, case: Case, reply: &Reply) -> String {
        self.model.print(case, reply)
    }

    fn right_output(&mut self, cases: &[Instance], budget: Budget) -> Result<String> {
        if !self.consultant.reference.is_trusted() {
            return self.model.right_output(cases, budget);
        }
        let own = self.model.right_output(cases, budget.within(ENGINE_WORK));
        if let Some(output) = own.within_limits()? {
            return Ok(output);
        }
        let cases = Vec::from_iter(cases.iter().map(Case::of));
        self.consultant.output(
            &cases,
            &mut |case, reply| self.model.print(case, reply),
            budget,
        )
    }

    fn better_output(&mut self, cases: &[Case], index: usize) -> Option<String> {
        self.model.better_output(cases, index)
    }

    fn is_close_call(&mut self, cases: &[Case], index: usize, budget: Budget) -> bool {
        self.model.is_close_call(cases, index, budget)
    }

    fn conflict(&self, one: &Reply, other: &Reply) -> Option<String> {
        self.model.conflict(one, other)
    }
}
