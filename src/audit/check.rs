//! Judges an output that is already there.

use itertools::Itertools;

use super::examiner::Examiner;
use super::judge::Truth;
use super::outcome::Verdict;
use super::settings::Settings;
use crate::budget::Budget;
use crate::candidate::{Kind, Reply};
use crate::error::{Cause, Result};
use crate::ir::Field;
use crate::problem::Problem;
use crate::source::Source;
use crate::space::{Batch, Instance};

pub enum Finding {
    Right,
    /// The first wrong case, from 1.
    Wrong {
        case: usize,
        kind: Kind,
        reason: String,
        got: String,
        expected: Option<String>,
    },
    Undecided(String),
}

impl Finding {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Right => Verdict::Passed,
            Self::Wrong { .. } => Verdict::Failed,
            Self::Undecided(_) => Verdict::Undecided,
        }
    }
}

/// A wrong case outweighs one that could not be decided.
pub fn check(
    problem: &Problem,
    cases: &[Vec<Field>],
    output: &Source,
    settings: &Settings,
) -> Result<Finding> {
    let budget = Budget::from_limit(settings.time);
    let mut examiner = Examiner::new(problem, settings)?;
    let claims = problem.read_output(
        examiner.format,
        &cases.iter().map(Vec::as_slice).collect_vec(),
        output,
    );
    if let (true, Some(Err(error))) = (cases.is_empty(), claims.first()) {
        return Ok(Finding::Wrong {
            case: 1,
            kind: Kind::Malformed,
            reason: error.to_string(),
            got: output.text.clone(),
            expected: Some(String::new()),
        });
    }
    let mut finding = Finding::Right;
    for (case, (fields, claim)) in (1..).zip(cases.iter().zip(claims)) {
        let instance = Instance::alone(&problem.model, fields);
        let reply = claim.map_or_else(
            |error| Reply::Fault(Kind::Malformed, error.to_string()),
            Reply::from,
        );
        let rule = || examiner.rule(&instance, &reply, &mut Truth::default(), budget);
        let ruling = match budget.enforce(rule) {
            Err(error) if error.cause() == Cause::Undecided => {
                finding = Finding::Undecided(error.to_string());
                continue;
            }
            ruling => ruling?,
        };
        if let Some(kind) = ruling.failure {
            let reason = examiner.judge(&Batch::of(&instance), 0)?.0.explain(
                &instance.cells,
                &reply,
                ruling,
            );
            let got = if cases.len() == 1 || kind == Kind::Malformed {
                output.text.clone()
            } else {
                examiner.print_reply(&instance, &reply)?
            };
            return Ok(Finding::Wrong {
                case,
                kind,
                reason,
                got,
                expected: examiner.print_expected(std::slice::from_ref(&instance))?,
            });
        }
    }
    Ok(finding)
}
