//! An outside program as a candidate. It gets as many cases in a run as its format allows, and a
//! run that breaks as a whole is halved until the case that breaks it stands alone.
//!
//! A timeout counts only if it comes back when the run is repeated.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::program::{Invocation, Transcript, run_cases};
use super::reply::{Kind, Reply, Run};
use super::subject::{Care, Definition, Response, Runner, Setup, Speed, Subject};
use crate::budget::Budget;
use crate::error::Result;
use crate::space::Case;

/// A run that is being halved because it timed out gets this part of the limit; a single case
/// always gets all of it.
const IMPATIENCE: u32 = 10;
/// A run that times out has hung when its cases, apart, take less than this part of the limit.
const HANG_MARGIN: u32 = 2;
/// The least work for the formulas that the outputs of one run are held to.
const LEAST_READING: Duration = Duration::from_millis(200);

impl Subject for Invocation {
    fn speed(&self) -> Speed {
        Speed::Process
    }

    fn start<'a>(&'a self, setup: Setup<'a>) -> Box<dyn Runner + 'a> {
        Box::new(Packer {
            program: self,
            setup,
            most: usize::MAX,
            reading: LEAST_READING,
            budget: setup.settings.budget,
        })
    }

    fn can_vary(&self) -> bool {
        true
    }

    fn digest(&self) -> Result<String> {
        Invocation::digest(self)
    }

    fn constants(&self) -> Vec<i64> {
        Invocation::constants(self)
    }

    fn definition(&self) -> Definition<'_> {
        Definition::Program(self)
    }
}

struct Packer<'a> {
    program: &'a Invocation,
    setup: Setup<'a>,
    /// The most cases in the next run. It drops after one that broke, since another may.
    most: usize,
    /// Only `--time` and Ctrl-C stop a candidate's run, so one that hangs meets its own timeout.
    budget: Budget,
    reading: Duration,
}

impl Runner for Packer<'_> {
    fn respond(
        &mut self,
        cases: &[Case],
        care: Care,
        budget: Budget,
        responses: &mut Vec<Response>,
    ) -> Result<()> {
        let Setup {
            problem,
            format,
            settings,
        } = self.setup;
        self.reading = budget
            .remaining()
            .unwrap_or(Duration::MAX)
            .max(LEAST_READING);
        let is_consulted = matches!(care, Care::Consulted { .. });
        self.budget = if is_consulted {
            budget
        } else {
            settings.budget
        };
        let count = match care {
            Care::Together | Care::Consulted { together: true } => {
                add(cases, self.run(cases)?, responses);
                return Ok(());
            }
            Care::Alone => 1,
            // A text that differs cannot be traced to one case, so the counts would be off.
            _ if format.compares_words() && settings.keep_going => 1,
            _ => {
                let offered = cases.iter().take(self.most).map(|case| case.fields());
                problem.cases_in_run(format, offered)?
            }
        };
        self.most = self.most.saturating_mul(2);
        let ended = self.halve(&cases[..count], false, responses);
        if ended.is_err() {
            self.most = count.div_ceil(8);
        }
        ended.map(drop)
    }
}

impl Packer<'_> {
    fn run_once(&self, cases: &[Case], limit: Duration) -> Result<Transcript> {
        let Setup {
            problem, format, ..
        } = self.setup;
        let cases = cases.iter().map(|case| case.fields()).collect_vec();
        run_cases(
            problem,
            format,
            self.program,
            &cases,
            limit,
            self.reading,
            self.budget,
        )
    }

    fn run(&self, cases: &[Case]) -> Result<Transcript> {
        let run = || self.run_once(cases, self.setup.settings.timeout);
        match run()? {
            first if matches!(first.replies, Err((Kind::Timeout, _))) => run(),
            first => Ok(first),
        }
    }

    /// Responds to the cases up to the first that breaks a run. If none does, gives the time of
    /// the runs that ended by themselves.
    fn halve(
        &mut self,
        cases: &[Case],
        is_hurried: bool,
        responses: &mut Vec<Response>,
    ) -> Result<Option<Duration>> {
        let timeout = self.setup.settings.timeout;
        let mut whole = match cases {
            [_] => self.run(cases)?,
            _ if is_hurried => self.run_once(cases, timeout / IMPATIENCE)?,
            _ => self.run_once(cases, timeout)?,
        };
        let timed_out = match &whole.replies {
            Err((kind, _)) if cases.len() > 1 => *kind == Kind::Timeout,
            replies => {
                let time = replies.is_ok().then_some(whole.time);
                add(cases, whole, responses);
                return Ok(time);
            }
        };
        self.most = cases.len() / 2;
        let (left, right) = cases.split_at(cases.len() / 2);
        let mut apart = Duration::ZERO;
        for half in [left, right] {
            match self.halve(half, timed_out, responses)? {
                Some(time) => apart += time,
                None => return Ok(None),
            }
        }
        // Many cases may just be slow together, but nothing excuses a crash or a hang.
        if timed_out {
            if apart >= timeout / HANG_MARGIN {
                return Ok(Some(apart));
            }
            whole = match is_hurried {
                true => self.run(cases)?,
                false => self.run_once(cases, timeout)?,
            };
        }
        if whole.replies.is_ok() {
            return Ok(Some(apart));
        }
        // The run as a whole is held against its last case.
        responses.pop();
        add(cases, whole, responses);
        Ok(None)
    }
}

/// A response for each case, or the one fault of a run that broke.
fn add(cases: &[Case], transcript: Transcript, responses: &mut Vec<Response>) {
    let run = Arc::new(Run {
        cases: cases.iter().map(|case| case.instance()).collect(),
        output: transcript.output,
        stderr: transcript.stderr,
        time: transcript.time,
        calls: None,
    });
    let replies = match transcript.replies {
        Ok(replies) if replies.is_empty() => vec![Reply::Words(run.clone()); cases.len()],
        Ok(replies) => replies,
        Err((kind, why)) => vec![Reply::Fault(kind, why)],
    };
    responses.extend(replies.into_iter().map(|reply| Response {
        run: Some(run.clone()),
        ..Response::of(reply)
    }));
}
