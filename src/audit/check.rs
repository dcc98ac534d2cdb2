//! Judges an output that is already there.

use std::time::Duration;

use itertools::Itertools;

use super::minimize::show;
use crate::candidate::{Candidate, Care, Kind, Recorded, Reply, Setup};
use crate::error::Result;
use crate::ir::Field;
use crate::pipeline::source::{Allowance, Origin, listed};
use crate::pipeline::{Aim, Ledger, Pipeline, Stage, Verdict};
use crate::settings::Settings;
use crate::source::Source;
use crate::space::{Instance, Scope, Statement};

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

/// What an output says of each case, up to the first that cannot be read.
pub fn replies(setup: Setup, cases: &[Vec<Field>], output: &Source) -> Vec<Reply> {
    let cases = cases.iter().map(Vec::as_slice).collect_vec();
    let claims = setup.problem.read_output(setup.format, &cases, output);
    claims.into_iter().map(Reply::read).collect()
}

/// A wrong case outweighs one that could not be decided.
pub fn check(setup: Setup, cases: &[Vec<Field>], output: &Source) -> Result<Finding> {
    let (problem, settings): (_, &Settings) = (setup.problem, setup.settings);
    if cases.is_empty() && !output.text.trim().is_empty() {
        return Ok(Finding::Wrong {
            case: 1,
            kind: Kind::Malformed,
            reason: format!(
                "{}: the input has no case, so the output should be empty",
                output.name
            ),
            got: output.text.clone(),
            expected: Some(String::new()),
        });
    }
    let candidates = [Candidate::new(
        "output",
        Recorded(replies(setup, cases, output)),
    )];
    let scope = Scope::from_statement(problem, &Statement::default())?;
    let pipeline = Pipeline::new(&scope, &candidates, settings)?;
    let alone = |fields: &Vec<Field>| Instance::alone(&problem.model, fields);
    let instances = cases.iter().map(alone).collect_vec();
    let mut source = listed(&instances, instances.len()).update(|unit| {
        unit.allowance = Some(Allowance::each(Duration::MAX));
    });
    let mut stage = Stage::new(Origin::Given, Care::Alone, settings.budget);
    stage.is_strict = true;
    let mut ledger = Ledger::new(Aim::Count(cases.len() as u64));
    ledger.enter(pipeline.run(&mut source, &[0], stage)?.remove(0));
    let Some(failure) = ledger.least().cloned() else {
        let outcome = ledger.close(&scope, "output", None, settings);
        return Ok(outcome.limit.map_or(Finding::Right, Finding::Undecided));
    };
    let found = show(pipeline, &mut pipeline.worker(), failure)?;
    let (failure, tally) = (found.failure, ledger.tally());
    Ok(Finding::Wrong {
        case: (tally.checked + tally.gaps.undecided) as usize,
        got: match cases.len() == 1 || failure.kind == Kind::Malformed {
            true => output.text.clone(),
            false => failure.got,
        },
        kind: failure.kind,
        reason: failure.reason,
        expected: found.expected,
    })
}
