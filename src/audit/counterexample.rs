//! Replays a failure and writes down all that a person needs to see it.

use std::time::Duration;

use itertools::Itertools;
use serde_json::Value;

use super::examiner::{Examiner, Mode};
use super::sitting::Attempt;
use super::tally::Deciders;
use crate::budget::Budget;
use crate::candidate::{Candidate, Invocation, Kind, Reply, Subject};
use crate::engine::{Goal, Query};
use crate::error::{Decided, Error, Result};
use crate::space::{Batch, Instance};

/// The time to find a right answer to show. A failure does not depend on it.
const DISPLAY_TIME: Duration = Duration::from_secs(5);
/// The most bytes of a program's output that are kept.
const MAX_SHOWN: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Counterexample {
    pub kind: Kind,
    /// Every earlier instance in scope was tried in full, and passed.
    pub smallest: bool,
    /// For a sequence, its last case.
    pub instance: Instance,
    pub values: Value,
    pub input: String,
    pub got: String,
    /// `None` when no engine found a right answer in time.
    pub expected: Option<String>,
    pub reason: String,
    pub stderr: String,
    pub choices: Option<Value>,
    pub cases: usize,
    /// What the candidate said, and the values of a rule's choices, as a certificate needs them.
    pub reply: Reply,
    pub chosen: Vec<i64>,
}

impl Examiner<'_> {
    /// `None` when the candidate passes this instance in a run of its own.
    pub fn counterexample(
        &mut self,
        candidate: &Candidate,
        instance: &Instance,
        mode: Mode,
        budget: Budget,
    ) -> Result<Option<Counterexample>> {
        let (
            Attempt {
                ruling,
                reply,
                choices,
                ..
            },
            transcript,
        ) = match &candidate.subject {
            Subject::Program(program) => {
                let (transcript, ruling) = self.run_alone(program, instance, budget)?;
                (
                    Attempt {
                        ruling,
                        reply: transcript.only_reply(),
                        choices: None,
                        complete: true,
                    },
                    Some(transcript),
                )
            }
            _ => (self.attempt(candidate, instance, mode, budget)?, None),
        };
        let Some(kind) = ruling.failure else {
            return Ok(None);
        };
        let reason = match &reply {
            Reply::Fault(_, why) => why.clone(),
            _ => (self.judge(&Batch::of(instance), 0)?.0).explain(&instance.cells, &reply, ruling),
        };
        let (got, stderr) = match transcript {
            Some(transcript) => (transcript.output, transcript.stderr),
            None => (self.print_reply(instance, &reply)?, String::new()),
        };
        let chosen = choices.clone().unwrap_or_default();
        let choices = choices
            .zip(self.runner(candidate, instance)?)
            .map(|(choices, runner)| runner.describe(&instance.cells, &choices));
        let found = self.describe(std::slice::from_ref(instance), kind, reason, got)?;
        Ok(Some(Counterexample {
            stderr,
            choices,
            reply,
            chosen,
            ..found
        }))
    }

    /// `None` when the program gets this run right.
    pub(super) fn sequence(
        &mut self,
        program: &Invocation,
        run: &[Instance],
        budget: Budget,
    ) -> Result<Option<Counterexample>> {
        let Some((transcript, why)) = self.run_together(program, run, budget)? else {
            return Ok(None);
        };
        let found = self.describe(
            run,
            Kind::Sequence,
            format!("{why}; each case is right in a run of its own"),
            transcript.output,
        )?;
        Ok(Some(Counterexample {
            stderr: transcript.stderr,
            ..found
        }))
    }

    pub(super) fn describe(
        &mut self,
        cases: &[Instance],
        kind: Kind,
        reason: String,
        mut got: String,
    ) -> Result<Counterexample> {
        let fields = cases.iter().map(Instance::fields).collect_vec();
        let expected = self.print_expected(cases)?;
        got.truncate(
            (0..=MAX_SHOWN.min(got.len()))
                .rfind(|&end| got.is_char_boundary(end))
                .unwrap_or(0),
        );
        Ok(Counterexample {
            kind,
            smallest: false,
            instance: cases[cases.len() - 1].clone(),
            values: self.problem.instance_json(&fields[cases.len() - 1])?,
            input: self
                .problem
                .write_input(self.format, &fields.iter().map(Vec::as_slice).collect_vec())?,
            got,
            expected,
            reply: Reply::Fault(kind, reason.clone()),
            chosen: Vec::new(),
            reason,
            stderr: String::new(),
            choices: None,
            cases: cases.len(),
        })
    }

    /// A best answer, or `None` when there is none. The solvers start afresh, so that the same
    /// instance always gets the same answer.
    pub fn best_answer(
        &self,
        instance: &Instance,
        budget: Budget,
    ) -> Result<(Option<crate::problem::Answer>, Deciders)> {
        let alone = Batch::of(&Instance::alone(&self.problem.model, &instance.fields()));
        let mut fresh = Examiner::new(self.problem, self.settings)?;
        let (judge, _) = fresh.judge(&alone, 0)?;
        judge.check_model(&instance.cells)?;
        let mut by = Deciders::default();
        let best = judge.ask(&Query::new(&instance.cells, Goal::Best), &mut by, budget)?;
        Ok((
            best.map(|answer| judge.present(&instance.cells, &answer.vars)),
            by,
        ))
    }

    pub fn print_best(&self, instance: &Instance, budget: Budget) -> Result<String> {
        self.problem.write_output(
            self.format,
            &instance.fields(),
            self.best_answer(instance, budget)?.0.as_ref(),
        )
    }

    /// `None` when no engine finds right answers in time.
    pub(super) fn print_expected(&self, cases: &[Instance]) -> Result<Option<String>> {
        let budget = Budget::after(DISPLAY_TIME);
        cases
            .iter()
            .map(|case| budget.enforce(|| self.print_best(case, budget)))
            .collect::<Result<String>>()
            .map_err(Error::excuse_size)
            .decided()
    }

    /// A reply in the output format or, where that cannot show it, as its bare values.
    pub(super) fn print_reply(&mut self, instance: &Instance, reply: &Reply) -> Result<String> {
        let answer = match reply {
            Reply::Fault(..) => return Ok(String::new()),
            Reply::Impossible => None,
            _ => Some(
                self.judge(&Batch::of(instance), 0)?
                    .0
                    .present_reply(&instance.cells, reply),
            ),
        };
        let bare = |answer: &crate::problem::Answer| {
            let values = answer
                .variables
                .iter()
                .flatten()
                .map(|field| field.cells.iter().join(" ") + "\n");
            answer
                .objective
                .map(|value| format!("{value}\n"))
                .into_iter()
                .chain(values)
                .collect::<String>()
        };
        let printed = self
            .problem
            .write_output(self.format, &instance.fields(), answer.as_ref());
        Ok(printed.unwrap_or_else(|_| {
            answer
                .as_ref()
                .map(bare)
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| "(an answer exists)\n".to_owned())
        }))
    }
}
