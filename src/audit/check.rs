//! Judges an output that is already there.

use std::time::Duration;

use itertools::Itertools;

use super::minimize::close;
use crate::candidate::{Candidate, Care, Kind, Recorded, Setup};
use crate::error::Result;
use crate::ir::Field;
use crate::judge::Reference;
use crate::pipeline::source::{Allowance, Origin, listed};
use crate::pipeline::{Aim, Failure, Ledger, Pipeline, Stage, Verdict};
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

/// A wrong case outweighs one that could not be decided.
pub fn check(
    setup: Setup,
    cases: &[Vec<Field>],
    output: &Source,
    reference: Option<&Reference>,
) -> Result<Finding> {
    let (problem, settings) = (setup.problem, setup.settings);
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
    if setup.format.compares_words() && reference.is_none() {
        return Ok(Finding::Undecided(
            "the problem has no answers, so an output needs a --reference".into(),
        ));
    }
    let candidates = [Candidate::new(
        "output",
        Recorded::read(setup, cases, output)?,
    )];
    let scope = Scope::from_statement(problem, &Statement::default())?;
    let pipeline = Pipeline::new(&scope, &candidates, settings)?.trusting(reference);
    let alone = |fields: &Vec<Field>| Instance::alone(&problem.model, fields);
    let instances = cases.iter().map(alone).collect_vec();
    let mut source = listed(&instances, instances.len()).update(|unit| {
        unit.allowance = Some(Allowance::each(Duration::MAX));
    });
    let mut stage = Stage::new(Origin::Given, Care::Alone, settings.budget);
    stage.is_strict = true;
    let mut ledger = Ledger::new(Aim::Count(cases.len() as u64));
    ledger.enter(pipeline.run(&mut source, &[0], stage)?.remove(0));
    pipeline.check_reference()?;
    let Some(failure) = ledger.least().cloned() else {
        let outcome = close(pipeline, ledger, "output", None);
        return Ok(outcome.limit.map_or(Finding::Right, Finding::Undecided));
    };
    let failure = match setup.format.compares_words() {
        true => Failure {
            run: instances.clone(),
            got: output.text.clone(),
            ..failure
        },
        false => failure,
    };
    let found = pipeline.show(&mut pipeline.worker(), failure)?;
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
