//! Puts cases to a function, many in a run, and turns what it did into responses.
//!
//! A run that hangs or dies is held against the call that was under way. A timeout counts only if
//! it comes back in a new run.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::arguments::Arguments;
use super::pool::Function;
use super::records::{CaseRecords, RunRecords, Said};
use crate::budget::Budget;
use crate::candidate::call::Calls;
use crate::candidate::program::{Ending, Limits};
use crate::candidate::reply::{Reply, Run};
use crate::candidate::subject::{Attempt, Care, Choices, Response, Runner, Setup};
use crate::error::{Error, Result};
use crate::problem::Statement;
use crate::source::Source;
use crate::space::Case;

/// How many ways to choose are all tried, and how many are sampled where there are more. The
/// thorough samples include the quick ones, so that a failure comes back.
const QUICK: (u32, u32) = (8, 5);
const THOROUGH: (u32, u32) = (4096, 32);
const RATED: (u32, u32) = (1 << 20, 0);
/// A run takes no further case after this long, so that the budget is looked at.
const SLICE: Duration = Duration::from_millis(50);
/// Nor does it take more cases than this, which keeps a failing sequence short.
const MAX_CASES: usize = 2048;

pub struct FunctionRunner<'a> {
    function: &'a Function,
    setup: Setup<'a>,
    arguments: Arguments<'a>,
    /// The most cases to offer next. It follows how many the latest run took.
    most: usize,
    picks: Vec<i64>,
}

/// One run, up to the case on which it broke, if it did.
struct Ran {
    records: RunRecords,
    ending: Option<Ending>,
    prints: String,
    time: Duration,
}

impl Runner for FunctionRunner<'_> {
    fn respond(
        &mut self,
        cases: &[Case],
        care: Care,
        budget: Budget,
        responses: &mut Vec<Response>,
    ) -> Result<()> {
        let is_together = is_together(care);
        let cases = match is_together {
            true => cases,
            false => &cases[..cases.len().min(self.most)],
        };
        let mut ran = self.run(cases, care, budget)?;
        let done = ran.records.cases.len();
        self.most = match done < cases.len() {
            true => done + done / 2 + 1,
            false => MAX_CASES.min(2 * self.most),
        };
        if ran.ending == Some(Ending::TimedOut) {
            if done > 0 && !is_together {
                let alone = self.run(&cases[done..=done], care, budget)?;
                if alone.ending.is_some() {
                    ran.ending = None;
                    self.add(cases, ran, care, budget, responses)?;
                    return self.add(&cases[done..], alone, care, budget, responses);
                }
            }
            let again = if is_together { cases } else { &cases[..=done] };
            ran = self.run(again, care, budget)?;
        }
        self.add(cases, ran, care, budget, responses)
    }

    fn pick(&mut self, picks: &[i64]) {
        self.picks = picks.to_vec();
    }

    fn call(&mut self, case: Case) -> Option<String> {
        self.arguments.call(self.function, case).ok()
    }
}

fn is_together(care: Care) -> bool {
    matches!(care, Care::Together | Care::Consulted { together: true })
}

impl<'a> FunctionRunner<'a> {
    pub fn new(function: &'a Function, setup: Setup<'a>) -> Self {
        Self {
            arguments: Arguments::new(&setup.problem.model, function),
            most: MAX_CASES,
            picks: Vec::new(),
            function,
            setup,
        }
    }

    fn limits(&self) -> Limits {
        Limits::of_a_run(self.setup.settings.timeout)
    }

    /// `Terms` of `calls.py`.
    fn terms(&self, care: Care, budget: Budget) -> Value {
        let (most_ways, samples) = match care {
            Care::Least | Care::Consulted { .. } => (1, 0),
            Care::Quick => QUICK,
            Care::Thorough | Care::Alone | Care::Together => THOROUGH,
            Care::Ratio => RATED,
        };
        let patience = budget.remaining().unwrap_or(Duration::MAX) / 2;
        let slice = match is_together(care) {
            true => Duration::MAX,
            false => SLICE.min(patience),
        };
        json!({
            "picks": self.picks, "most_ways": most_ways, "samples": samples,
            "patience": patience.as_secs_f64(), "slice": slice.as_secs_f64(),
            "ends_at_trace": matches!(care, Care::Alone | Care::Ratio | Care::Least),
        })
    }

    fn run(&mut self, cases: &[Case], care: Care, budget: Budget) -> Result<Ran> {
        let lines = self.arguments.lines(cases)?;
        let request = json!({"run": self.terms(care, budget), "bytes": lines.len()});
        // Only `--time` and Ctrl-C stop a candidate's call, so one that hangs meets its timeout.
        let budget = match care {
            Care::Consulted { .. } => budget,
            _ => self.setup.settings.budget,
        };
        let forked = (self.function).fork(&request, &lines, &self.limits(), budget)?;
        let records = RunRecords::of(forked.records);
        Ok(Ran {
            ending: forked.ending.filter(|_| records.cases.len() < cases.len()),
            prints: forked.prints,
            time: forked.time,
            records,
        })
    }

    /// A response for each case that the run began.
    fn add(
        &self,
        cases: &[Case],
        ran: Ran,
        care: Care,
        budget: Budget,
        responses: &mut Vec<Response>,
    ) -> Result<()> {
        let mut records = ran.records;
        if let Some(ending) = ran.ending.filter(|&ending| ending != Ending::Stopped) {
            let why = format!("the function {}", ending.under(&self.limits()));
            let fault = Said::Fault(ending.kind(), why);
            records.cases.push(CaseRecords {
                calls: vec![(fault, records.pending.picks.clone())],
                is_sample: false,
            });
            records.details.push(records.pending);
        }
        let run = |count: usize| {
            Arc::new(Run {
                cases: cases[..count].iter().map(|case| case.instance()).collect(),
                output: String::new(),
                stderr: ran.prints.clone(),
                time: ran.time,
                calls: Some(Calls {
                    are_independent: count <= records.independent,
                    details: records.details.clone(),
                    truth: None,
                }),
            })
        };
        let count = records.cases.len();
        let independent = count.min(records.independent);
        let runs = (run(independent), (independent < count).then(|| run(count)));
        for (place, (own, &case)) in records.cases.into_iter().zip(cases).enumerate() {
            let is_fault = matches!(own.calls.last(), Some((Said::Fault(..), _)));
            if own.is_sample && !is_fault && care == Care::Ratio {
                return Err(Error::undecided("the function has too many choices to try"));
            }
            let attempt = |(said, choices)| {
                let reply = self.reply(case, said, budget)?;
                Ok(Attempt { reply, choices })
            };
            let run = runs.1.as_ref().filter(|_| place >= independent);
            responses.push(Response {
                attempts: own.calls.into_iter().map(attempt).collect::<Result<_>>()?,
                choices: match own.is_sample {
                    true => Choices::Sample,
                    false => Choices::All,
                },
                counts: [0; 2],
                run: Some(run.unwrap_or(&runs.0).clone()),
            });
        }
        match ran.ending {
            Some(Ending::Stopped) => Err(budget.error()),
            _ => Ok(()),
        }
    }

    fn reply(&self, case: Case, said: Said, budget: Budget) -> Result<Reply> {
        let (truth, output) = match said {
            Said::Fault(kind, why) => return Ok(Reply::Fault(kind, why)),
            Said::Claim(None) => return Ok(Reply::Impossible),
            Said::Claim(Some((objective, variables))) => {
                let cells = (variables.into_iter())
                    .map(|(variable, cells)| Statement::Cells { variable, cells });
                let objective = objective.map(Statement::Objective);
                return Ok(Reply::Claim(cells.chain(objective).collect()));
            }
            Said::Truth(None) => (Some(true), String::new()),
            Said::Truth(Some(true)) => (Some(true), "True\n".to_owned()),
            Said::Truth(Some(false)) => (Some(false), "False\n".to_owned()),
            Said::Words(words) => (None, words + "\n"),
        };
        let Setup {
            problem, format, ..
        } = self.setup;
        if !format.compares_words() {
            // The format shows values that the model computes, so the text is read as a program's.
            let spellings = match truth {
                _ if output.is_empty() => return Ok(Reply::Impossible),
                Some(true) => &["true", "yes", "1"][..],
                Some(false) => &["false", "no", "0"],
                None => &[output.as_str()],
            };
            let mut claims = Vec::new();
            for &text in spellings {
                let text = Source::new("the returned value", text);
                claims.extend(problem.read_output(format, &[&case.fields()], &text, budget)?);
            }
            let readable = claims.iter().position(Result::is_ok);
            return Ok(Reply::read(claims.swap_remove(readable.unwrap_or(0))));
        }
        Ok(Reply::Words(Arc::new(Run {
            cases: vec![case.instance()],
            output,
            calls: Some(Calls {
                truth,
                ..Calls::default()
            }),
            ..Run::default()
        })))
    }
}
