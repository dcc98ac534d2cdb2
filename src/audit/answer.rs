//! One candidate's own answers, for `solve`.

use crate::candidate::{Candidate, Care, Kind, Reply, Runner, Setup};
use crate::error::{Error, Result};
use crate::ir::Field;
use crate::judge::{Judge, ModelJudge};
use crate::problem::Answer;
use crate::space::{Case, Instance};

pub struct Answerer<'a> {
    setup: Setup<'a>,
    candidate: &'a Candidate,
    runner: Box<dyn Runner + 'a>,
    judge: ModelJudge<'a>,
}

impl<'a> Answerer<'a> {
    pub fn new(setup: Setup<'a>, candidate: &'a Candidate) -> Result<Self> {
        if candidate.is_program() {
            return Err(Error::input(format!(
                "`{}` is a program; --with takes an engine, an algorithm or a rule",
                candidate.name
            )));
        }
        Ok(Self {
            runner: candidate.subject.start(setup),
            judge: ModelJudge::new(setup),
            setup,
            candidate,
        })
    }

    /// `None` when the candidate says that there is no answer. A rule takes its least choices.
    /// `whole` asks for the answer even where the format shows none of it.
    pub fn answer(&mut self, fields: &[Field], whole: bool) -> Result<Option<Answer>> {
        let (setup, format) = (self.setup, self.setup.format);
        let shown = !format.shown_variables().is_empty() || format.shows_objective();
        let is_bare = |answer: &Answer| answer.variables.iter().all(Option::is_none);
        match self.candidate.subject.answer(setup, fields, shown || whole) {
            Some(Ok(Some(answer))) if shown && is_bare(&answer) => {
                return Err(Error::input(format!(
                    "`{}` only says yes or no, but the format `{}` shows an answer",
                    self.candidate.name, format.name
                )));
            }
            Some(answer) => return answer,
            None => {}
        }
        let instance = Instance::alone(&setup.problem.model, fields);
        let (case, budget, mut responses) =
            (Case::of(&instance), setup.settings.budget, Vec::new());
        self.runner
            .respond(&[case], Care::Least, budget, &mut responses)?;
        match &responses[0].attempts[0].reply {
            Reply::Fault(_, why) => Err(Error::input(why)),
            reply => self.judge.shown(case, reply, budget),
        }
    }

    /// How a reply is wrong, if it is.
    pub fn fault(&mut self, instance: &Instance, reply: &Reply) -> Result<Option<Kind>> {
        self.judge.begin(1, false);
        let judged =
            (self.judge).judge(&[Case::of(instance)], 0, reply, self.setup.settings.budget);
        Ok(judged?.ruling()?.failure)
    }
}
