//! An audit on given instances alone, as when a saved counterexample is tried again.

use itertools::Itertools;

use super::examiner::{Examiner, Mode};
use super::outcome::{Covered, Outcome};
use super::settings::{Coverage, Settings};
use super::tally::Tally;
use crate::candidate::{Candidate, Subject};
use crate::error::Result;
use crate::ir::Field;
use crate::space::{Batch, Instance, Scope};

/// Tries each case alone and, for a program whose format allows it, all in one run.
pub fn replay(
    scope: &Scope,
    candidate: &Candidate,
    cases: &[Vec<Field>],
    settings: &Settings,
) -> Result<Outcome> {
    let settings = &Settings {
        coverage: Coverage::Random(cases.len() as u64),
        ..settings.clone()
    };
    let budget = settings.budget();
    let cases = cases
        .iter()
        .map(|fields| Instance::alone(&scope.problem.model, fields))
        .collect_vec();
    let mut examiner = Examiner::new(scope.problem, settings)?;
    let mode = Mode {
        alone: true,
        spare_size: true,
        ..Mode::default()
    };
    let tally: Tally = examiner
        .examine(
            &cases.iter().map(Batch::of).collect_vec(),
            &[candidate],
            mode,
            budget,
        )?
        .remove(0);
    let found = match (&tally.smallest, &candidate.subject) {
        (Some(failure), _) => Some(examiner.confirm(candidate, failure, false)?),
        (None, Subject::Program(program)) if cases.len() > 1 && examiner.format.cases.is_some() => {
            examiner.sequence(program, &cases, budget)?
        }
        (None, _) => None,
    };
    Ok(Outcome::new(
        scope,
        &candidate.name,
        tally,
        Covered {
            given: true,
            ..Covered::default()
        },
        found,
        settings,
    ))
}
