//! A candidate that the user trusts, and the means to ask it.
//!
//! A reference that runs out of time has only met its limit, as a brute force will. Any other
//! fault is its own, and is kept to be reported as such.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::budget::Budget;
use crate::candidate::{Candidate, Care, Kind, Reply, Response, Runner, Setup};
use crate::error::{Decided, Error, Result};
use crate::space::{Case, Instance};

pub struct Reference {
    pub candidate: Candidate,
    fault: Mutex<Option<Fault>>,
}

#[derive(Clone)]
pub struct Fault {
    pub instance: Instance,
    pub kind: Kind,
    pub reason: String,
}

impl Fault {
    /// A crash casts no doubt on the answers that were given.
    fn misleads(&self) -> bool {
        !matches!(self.kind, Kind::Crash | Kind::Malformed)
    }
}

impl Reference {
    pub fn new(candidate: Candidate) -> Self {
        let fault = Mutex::default();
        Self { candidate, fault }
    }

    fn known_fault(&self) -> MutexGuard<'_, Option<Fault>> {
        self.fault.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn fault(&self) -> Option<Fault> {
        self.known_fault().clone()
    }

    /// Whether it has given no answer that is known to be wrong.
    pub fn is_trusted(&self) -> bool {
        !self.known_fault().as_ref().is_some_and(Fault::misleads)
    }

    /// Keeps the gravest and least fault, and gives the limit that it is to whoever asked.
    pub(super) fn blame(&self, case: Case, kind: Kind, reason: String) -> Error {
        let limit = Error::undecided(format!("the reference is at fault ({})", kind.name()));
        let fault = Fault {
            instance: case.instance(),
            kind,
            reason,
        };
        let mut known = self.known_fault();
        let is_graver =
            |old: &Fault| (!fault.misleads(), &fault.instance) < (!old.misleads(), &old.instance);
        if known.as_ref().is_none_or(is_graver) {
            *known = Some(fault);
        }
        limit
    }
}

/// One thread's line to the reference.
pub struct Consultant<'a> {
    pub reference: &'a Reference,
    runner: Box<dyn Runner + 'a>,
    /// The least work that it has needed, which is mostly that of starting.
    quickest: Duration,
}

impl<'a> Consultant<'a> {
    pub fn new(reference: &'a Reference, setup: Setup<'a>) -> Self {
        Self {
            runner: reference.candidate.subject.start(setup),
            quickest: setup.settings.timeout,
            reference,
        }
    }

    /// What it prints for one run on these cases. `print` writes a reply that came without a text.
    pub fn output(
        &mut self,
        cases: &[Case],
        print: &mut dyn FnMut(Case, &Reply) -> String,
        budget: Budget,
    ) -> Result<String> {
        let (care, mut responses) = (Care::Consulted { together: true }, Vec::new());
        self.runner.respond(cases, care, budget, &mut responses)?;
        if responses.len() < cases.len() || responses.iter().any(Response::is_fault) {
            return Err(Error::undecided("the reference gave no answer"));
        }
        Ok(
            match responses.first().and_then(|response| response.run.as_ref()) {
                Some(run) if run.calls.is_none() => run.output.clone(),
                _ => (cases.iter().zip(&responses))
                    .map(|(&case, response)| print(case, &response.attempts[0].reply))
                    .collect(),
            },
        )
    }

    pub fn replies(&mut self, cases: &[Case], budget: Budget) -> Result<Vec<Reply>> {
        let responses = self.ask(cases, false, budget)?.into_iter();
        Ok(responses
            .map(|mut one| one.attempts.swap_remove(0).reply)
            .collect())
    }

    /// Its responses to the first cases: one or more, or with `together` all, from one run.
    pub fn ask(&mut self, cases: &[Case], together: bool, budget: Budget) -> Result<Vec<Response>> {
        let allowance = budget.remaining().unwrap_or(Duration::MAX);
        let allowance = allowance.saturating_add(self.quickest.saturating_mul(3));
        let (started, limit) = (budget.work(), budget.renewed().within(allowance));
        let (care, mut responses) = (Care::Consulted { together }, Vec::new());
        let ended = self.runner.respond(cases, care, limit, &mut responses);
        ended.within_limits()?;
        let mut replies = Vec::new();
        for response in responses {
            match response.attempts[0].reply.fault() {
                None => replies.push(response),
                Some(_) if !replies.is_empty() => break,
                Some((Kind::Timeout, _)) => break,
                Some((kind, why)) => return Err(self.reference.blame(cases[0], kind, why.into())),
            }
        }
        if !replies.is_empty() {
            self.quickest = self.quickest.min(budget.work().saturating_sub(started));
            return Ok(replies);
        }
        match cases.len() > 1 && !together {
            true => self.ask(&cases[..1], false, limit.renewed().within(allowance / 2)),
            false => Err(Error::undecided("the reference gave no answer in time")),
        }
    }
}
