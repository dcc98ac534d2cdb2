//! The judge of a problem that has only inputs: an output must match the reference's, word by
//! word. Without a reference, a program can fail only by not ending well, and a function also by
//! returning `False`.
//!
//! Nothing says where one case's output ends, so whole runs are compared.

use std::collections::VecDeque;
use std::sync::Arc;

use super::contract::Judge;
use super::model::ModelJudge;
use super::reference::{Consultant, Reference};
use super::ruling::{Deciders, Judgement, Ruling};
use crate::budget::Budget;
use crate::candidate::{Kind, Reply, Response, Run, Setup};
use crate::error::{Error, Result};
use crate::problem::Format;
use crate::space::{Case, Instance};

pub struct WordsJudge<'a> {
    format: &'a Format,
    consultant: Option<Consultant<'a>>,
    /// The reference's runs on the current cases.
    expected: Vec<Arc<Run>>,
    /// Those of a function on the cases to come.
    ahead: VecDeque<Arc<Run>>,
    /// The run that was last judged, and where it departs from the reference's.
    latest: Option<(Arc<Run>, Option<String>)>,
    /// For a candidate that prints no text.
    model: ModelJudge<'a>,
}

impl<'a> WordsJudge<'a> {
    pub fn new(setup: Setup<'a>, reference: Option<&'a Reference>) -> Self {
        Self {
            format: setup.format,
            consultant: reference.map(|reference| Consultant::new(reference, setup)),
            expected: Vec::new(),
            ahead: VecDeque::new(),
            latest: None,
            model: ModelJudge::new(setup),
        }
    }

    fn expected(&mut self, cases: &[Instance], budget: Budget) -> Result<Arc<Run>> {
        if let Some(run) = self.expected.iter().find(|run| run.cases == cases) {
            return Ok(run.clone());
        }
        let missing = || Error::undecided("the problem has no answers, and no reference");
        let consultant = self.consultant.as_mut().ok_or_else(missing)?;
        let asked = Vec::from_iter(cases.iter().map(Case::of));
        let responses = consultant.ask(&asked, true, budget)?;
        let mut runs: Vec<_> = responses.iter().map_while(text_of).collect();
        runs.dedup_by(|one, other| Arc::ptr_eq(one, other));
        if runs.iter().map(|run| run.cases.len()).sum::<usize>() != cases.len() {
            return Err(Error::undecided(
                "the reference gave no text to compare with",
            ));
        }
        // A function has a text for each case.
        let run = Arc::new(Run {
            cases: cases.to_vec(),
            output: runs.iter().map(|run| run.output.as_str()).collect(),
            ..Run::default()
        });
        self.expected.push(run.clone());
        Ok(run)
    }

    /// Where both are functions, one run of the reference serves many cases.
    fn ask_ahead(&mut self, cases: &[Case], budget: Budget) -> Result<()> {
        let is_function = |own: &&mut Consultant| own.reference.candidate.is_function();
        let Some(consultant) = self.consultant.as_mut().filter(is_function) else {
            return Ok(());
        };
        let case = [cases[0].instance()];
        while self.ahead.front().is_some_and(|run| run.cases != case) {
            self.ahead.pop_front();
        }
        if self.ahead.is_empty() {
            let responses = consultant.ask(cases, false, budget)?;
            let independent = responses.iter().take_while(|one| one.is_independent());
            self.ahead.extend(independent.map_while(text_of));
        }
        self.expected = Vec::from_iter(self.ahead.pop_front());
        Ok(())
    }

    fn rule(&mut self, run: &Arc<Run>, budget: Budget) -> Result<Ruling> {
        let mut ruling = Ruling {
            failure: None,
            solvable: Some(true),
            by: Deciders::default(),
            ratio: None,
        };
        if self.consultant.is_none() {
            if let Some(holds) = run.calls.as_ref().and_then(|calls| calls.truth) {
                ruling.by = Deciders::EVALUATOR;
                ruling.failure = (!holds).then_some(Kind::Invalid);
            }
            return Ok(ruling);
        }
        if !(self.latest.as_ref()).is_some_and(|latest| Arc::ptr_eq(&latest.0, run)) {
            let expected = self.expected(&run.cases, budget)?;
            let difference = self.format.first_difference(&expected.output, &run.output);
            self.latest = Some((run.clone(), difference));
        }
        ruling.by = Deciders::REFERENCE;
        ruling.failure =
            (self.latest.as_ref()).and_then(|latest| latest.1.as_ref().map(|_| Kind::Differs));
        Ok(ruling)
    }
}

fn text_of(response: &Response) -> Option<Arc<Run>> {
    match &response.attempts[0].reply {
        Reply::Words(run) => Some(run.clone()),
        _ => response.run.clone().filter(|run| run.calls.is_none()),
    }
}

impl Judge for WordsJudge<'_> {
    fn begin(&mut self, cases: usize, is_sweep: bool) {
        self.expected.clear();
        self.model.begin(cases, is_sweep);
    }

    fn judge(
        &mut self,
        cases: &[Case],
        index: usize,
        reply: &Reply,
        budget: Budget,
    ) -> Result<Judgement> {
        match reply {
            Reply::Words(run) if run.calls.is_some() => {
                let asked = self.ask_ahead(&cases[index..], budget);
                Judgement::of(asked.and_then(|()| self.rule(run, budget)))
            }
            Reply::Words(run) => Judgement::of(self.rule(run, budget)),
            Reply::Fault(kind, _) => Ok(Judgement::Ruled(Ruling {
                solvable: Some(true),
                ..Ruling::fault(*kind)
            })),
            _ => self.model.judge(cases, index, reply, budget),
        }
    }

    fn explain(&mut self, cases: &[Case], index: usize, reply: &Reply, ruling: Ruling) -> String {
        match (reply, &self.latest) {
            (Reply::Words(_), Some((_, Some(difference)))) => difference.clone(),
            (Reply::Words(_), _) => "it returned False".to_owned(),
            _ => self.model.explain(cases, index, reply, ruling),
        }
    }

    fn print(&mut self, case: Case, reply: &Reply) -> String {
        self.model.print(case, reply)
    }

    fn right_output(&mut self, cases: &[Instance], budget: Budget) -> Result<String> {
        Ok(self.expected(cases, budget)?.output.clone())
    }

    fn conflict(&self, one: &Reply, other: &Reply) -> Option<String> {
        let (Reply::Words(one), Reply::Words(other)) = (one, other) else {
            return None;
        };
        let difference = || self.format.first_difference(&one.output, &other.output);
        (one.cases == other.cases).then(difference)?
    }
}
