//! What every kind of candidate can do. The pipeline knows candidates only through these traits.

use std::sync::Arc;

use serde_json::Value;
use smallvec::SmallVec;

use super::function::Function;
use super::program::Invocation;
use super::reply::{Reply, Run};
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::Field;
use crate::lang::Rule;
use crate::problem::{Answer, Format, Problem};
use crate::questions::Procedure;
use crate::settings::Settings;
use crate::source::Source;
use crate::space::{Case, Instance};

/// A thing under test, shared by all threads.
pub trait Subject: Send + Sync {
    fn speed(&self) -> Speed;

    /// One thread's means to run it.
    fn start<'a>(&'a self, setup: Setup<'a>) -> Box<dyn Runner + 'a>;

    /// Whether two runs on one instance may differ.
    fn can_vary(&self) -> bool {
        false
    }

    /// What [`Response::counts`] counts.
    fn counters(&self) -> &[&'static str] {
        &[]
    }

    /// Of the text or the program behind it. Empty for what is part of Gainsay.
    fn digest(&self) -> Result<String> {
        Ok(String::new())
    }

    /// The integers in its source, which are likely places for a fault.
    fn constants(&self) -> Vec<i64> {
        Vec::new()
    }

    fn definition(&self) -> Definition<'_> {
        Definition::Opaque
    }

    /// Its answer, where it can give one without the model being lowered, so that the instance
    /// may be far larger than any engine could take. `None` within says that there is no answer.
    /// `whole` is false when a yes or a no is all that will be shown.
    fn answer(&self, _: Setup, _: &[Field], _whole: bool) -> Option<Result<Option<Answer>>> {
        None
    }
}

/// What one reply costs, which sets the size of a unit of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Speed {
    Native,
    Interpreted,
    /// It starts a process for each run.
    Process,
}

/// What a proof or a package can be made from.
pub enum Definition<'a> {
    Rule {
        rule: &'a Rule,
        parameters: &'a [i64],
        source: &'a Source,
    },
    BuiltIn,
    Program(&'a Invocation),
    Function(&'a Function),
    Opaque,
}

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub problem: &'a Problem,
    pub format: &'a Format,
    pub settings: &'a Settings,
}

impl<'a> Setup<'a> {
    pub fn new(problem: &'a Problem, settings: &'a Settings) -> Result<Self> {
        Ok(Self {
            format: problem.format(settings.format.as_deref())?,
            problem,
            settings,
        })
    }

    pub fn asks_for_best(self) -> bool {
        self.settings.asks_for_best(&self.problem.model)
    }

    /// The text of one run on these cases. Where the format holds one case, as it may for a
    /// function's calls, their texts follow each other.
    pub fn input(self, cases: &[Instance]) -> Result<String> {
        let fields: Vec<_> = cases.iter().map(Instance::fields).collect();
        let cases: Vec<_> = fields.iter().map(Vec::as_slice).collect();
        let length = self.format.cases.map_or(1, |_| cases.len().max(1));
        let text = |run| self.problem.write_input(self.format, run);
        match cases.is_empty() {
            true => text(&[]),
            false => cases.chunks(length).map(text).collect(),
        }
    }
}

pub trait Runner {
    /// Adds the responses to the first cases, as many as suits it and at least one. An error is
    /// about the first case that got none.
    fn respond(
        &mut self,
        cases: &[Case],
        care: Care,
        budget: Budget,
        responses: &mut Vec<Response>,
    ) -> Result<()>;

    /// Where the cells of its answers go once they have been judged, if it can use them again.
    fn spares(&mut self) -> Option<&mut Vec<Vec<i64>>> {
        None
    }

    /// The free choices of an attempt, by name.
    fn describe(&mut self, _: Case, _choices: &[i64], _: Budget) -> Option<Value> {
        None
    }

    /// Until they are replaced, the first free choices on each case are these, and [`Care::Least`]
    /// is about the rest. One that is out of range is brought into it.
    fn pick(&mut self, _picks: &[i64]) {}

    /// The call of a function on this case, in Python.
    fn call(&mut self, _: Case) -> Option<String> {
        None
    }
}

/// These cells, in one of [`Runner::spares`] if any is left.
#[inline]
pub(super) fn refill(spares: &mut Vec<Vec<i64>>, cells: impl Iterator<Item = i64>) -> Vec<i64> {
    let mut filled = spares.pop().unwrap_or_default();
    filled.clear();
    filled.extend(cells);
    filled
}

/// How a candidate is to be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Care {
    /// Cases may share a run, and a sample of the free choices will do.
    Quick,
    /// Cases may share a run, and a choice that fails must be found if there is one.
    Thorough,
    /// The same, with each case in a run of its own.
    Alone,
    /// All cases in one run.
    Together,
    /// Every choice is tried, for the worst ratio. A valid answer passes, however poor.
    Ratio,
    /// Each free choice takes its least value.
    Least,
    /// The same, as a reference: the budget ends a run, and `together` puts all cases in one.
    Consulted { together: bool },
}

/// All that a candidate did on one instance. It is right if every attempt is.
pub struct Response {
    pub attempts: SmallVec<[Attempt; 1]>,
    pub choices: Choices,
    pub counts: [u64; 2],
    pub run: Option<Arc<Run>>,
}

pub struct Attempt {
    pub reply: Reply,
    /// The free choices that led to it.
    pub choices: Vec<i64>,
}

/// Which of a candidate's free choices its attempts stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choices {
    All,
    Sample,
    /// All, since a solver looked for one that fails.
    Searched {
        fails: bool,
    },
}

impl Response {
    #[inline]
    pub fn of(reply: Reply) -> Self {
        let choices = Vec::new();
        Self {
            attempts: SmallVec::from_buf([Attempt { reply, choices }]),
            choices: Choices::All,
            counts: [0; 2],
            run: None,
        }
    }

    /// Whether other cases shared its run.
    pub fn is_packed(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.cases.len() > 1)
    }

    /// Whether no other case can have had a part in it.
    pub fn is_independent(&self) -> bool {
        let calls = self.run.as_ref().and_then(|run| run.calls.as_ref());
        !self.is_packed() || calls.is_some_and(|calls| calls.are_independent)
    }

    pub fn is_fault(&self) -> bool {
        (self.attempts.iter()).any(|attempt| attempt.reply.fault().is_some())
    }
}

pub struct Candidate {
    pub name: String,
    /// For a member of a family: each parameter and its value, as written.
    pub parameters: Vec<(String, String)>,
    pub subject: Box<dyn Subject>,
}

impl Candidate {
    pub fn new(name: impl Into<String>, subject: impl Subject + 'static) -> Self {
        Self {
            name: name.into(),
            parameters: Vec::new(),
            subject: Box::new(subject),
        }
    }

    /// Whether both are one program, rule or algorithm, by whatever names.
    pub fn is_same_as(&self, other: &Self) -> Result<bool> {
        let digests = (self.subject.digest()?, other.subject.digest()?);
        Ok(self.parameters == other.parameters
            && digests.0 == digests.1
            && (!digests.0.is_empty() || self.name == other.name))
    }

    pub fn is_program(&self) -> bool {
        self.subject.speed() == Speed::Process
    }

    /// What formulas about it are made from, if it is a rule or a function.
    pub fn procedure(&self) -> Option<Procedure<'_>> {
        match self.subject.definition() {
            Definition::Rule {
                rule, parameters, ..
            } => Some(Procedure::Rule(rule, parameters)),
            Definition::Function(function) => Some(Procedure::Function(function)),
            _ => None,
        }
    }

    pub fn is_function(&self) -> bool {
        matches!(self.subject.definition(), Definition::Function(_))
    }

    /// Whether it runs in another process, where it may crash, hang or keep state.
    pub fn is_outside(&self) -> bool {
        self.is_program() || self.is_function()
    }

    /// Whether one run of it can take several cases.
    pub fn shares_runs(&self, format: &Format) -> bool {
        self.is_function() || (self.is_program() && format.cases.is_some())
    }
}
