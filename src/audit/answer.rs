//! One candidate's own answer to one instance, without judging it.

use itertools::Itertools;

use super::examiner::Examiner;
use crate::budget::Budget;
use crate::candidate::{Algorithm, Args, Call, Candidate, Found, Reply, Subject};
use crate::error::{Error, Result};
use crate::ir::Field;
use crate::problem::Answer;
use crate::space::{Batch, Instance};

impl Examiner<'_> {
    /// `None` when the candidate says that there is no answer. A rule takes its least choices.
    /// `whole` asks for the answer even where the format shows none of it.
    pub fn answer_of(
        &mut self,
        candidate: &Candidate,
        fields: &[Field],
        whole: bool,
        budget: Budget,
    ) -> Result<Option<Answer>> {
        let shown = !self.format.shown_variables().is_empty() || self.format.shows_objective();
        if let Subject::Algorithm(algorithm) = &candidate.subject {
            let found = self.run_unlowered(algorithm, fields, shown || whole, budget)?;
            if shown
                && found
                    .as_ref()
                    .is_some_and(|answer| answer.variables.iter().all(Option::is_none))
            {
                return Err(Error::input(format!(
                    "`{}` only says yes or no, but the format `{}` shows an answer",
                    candidate.name, self.format.name
                )));
            }
            return Ok(found);
        }
        let instance = Instance::alone(&self.problem.model, fields);
        let not_runnable = || {
            Error::input(format!(
                "`{}` is a program; --with takes an engine, an algorithm or a rule",
                candidate.name
            ))
        };
        let runner = self
            .runner(candidate, &instance)?
            .ok_or_else(not_runnable)?;
        match runner.reply(&instance.cells, &runner.least_choices()) {
            Reply::Impossible => Ok(None),
            Reply::Fault(_, why) => Err(Error::input(why)),
            reply => Ok(Some(
                self.judge(&Batch::of(&instance), 0)?
                    .0
                    .present_reply(&instance.cells, &reply),
            )),
        }
    }

    /// The model is not lowered, so the instance may be far larger than any engine could take.
    fn run_unlowered(
        &self,
        algorithm: &Algorithm,
        fields: &[Field],
        wants_answer: bool,
        budget: Budget,
    ) -> Result<Option<Answer>> {
        let model = &self.problem.model;
        let mut answer = Answer {
            variables: vec![None; model.variables().len()],
            objective: None,
        };
        match (algorithm.run)(&mut Call {
            wants_answer,
            ..Call::new(Args::Fields(fields), budget)
        })? {
            Found::Impossible => return Ok(None),
            Found::Possible => {}
            Found::Answer { cells, objective } => {
                let variable = model
                    .variables()
                    .iter()
                    .position(|variable| variable.is_answer)
                    .unwrap_or(0);
                let frame =
                    model.variable_frame(variable, &fields.iter().map(Some).collect_vec())?;
                answer.variables[variable] = Some(Field::array(
                    frame.dims.into_iter().flatten().collect(),
                    cells,
                ));
                answer.objective = objective;
            }
        }
        Ok(Some(answer))
    }
}
