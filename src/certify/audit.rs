//! From the results of `solve`, `check` and `audit` to their certificates.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::answers::Answers;
use super::cases::said;
use super::counterexample::wrong_answer;
use super::destination::Destination;
use super::proof::{Stored, failing_run};
use crate::budget::Budget;
use crate::candidate::{Candidate, Reply};
use crate::certificate::format::Program;
use crate::error::Result;
use crate::judge::Deciders;
use crate::pipeline::Failure;
use crate::pipeline::Outcome;
use crate::problem::Problem;
use crate::space::{Instance, Scope};

/// Listed instances of a larger block have too little in common to share a refutation.
const MAX_SHARED_BLOCK: u128 = 1 << 22;

/// Certifies that each reply is right: by the problem's own checker, if `dedicated` allows.
pub fn add_answers(
    destination: &mut Destination,
    problem: &Problem,
    cases: Vec<(Instance, Reply)>,
    dedicated: bool,
) -> Result<()> {
    if cases.is_empty() {
        return Ok(());
    }
    destination.add(problem, |writer| {
        let mut answers = Answers::new(&writer, None, false)?;
        for (instance, reply) in cases {
            answers.add(&instance, reply, dedicated)?;
        }
        answers.finish(None)
    })
}

pub fn add_wrong_answer(
    destination: &mut Destination,
    problem: &Problem,
    case: (Instance, Reply),
) -> Result<()> {
    destination.add(problem, |writer| {
        wrong_answer(&writer, None, &case.0, said(problem, case.1), None, None)
    })
}

/// Takes the replies that the audit recorded.
pub fn add_audit(
    destination: &mut Destination,
    scope: &Scope,
    candidate: &Candidate,
    outcome: &mut Outcome,
) -> Result<()> {
    let log = std::mem::take(&mut outcome.tally.finds.log).into_iter();
    // Nothing that a reference decided is certified, and a bare text is no claim.
    let log = log.filter(|(_, reply, ruling)| {
        ruling.by != Deciders::REFERENCE && !matches!(reply, Reply::Words(_))
    });
    let mut recorded = log
        .map(|(instance, reply, ruling)| match (reply, ruling.solvable) {
            (Reply::Abstains, Some(false)) => (instance, Reply::Impossible),
            (reply, _) => (instance, reply),
        })
        .collect_vec();
    let (problem, name) = (scope.problem, Some(outcome.candidate.as_str()));
    let within = Some(scope).filter(|_| !outcome.covered.given);
    if let Some(found) = &outcome.counterexample {
        return add_failure(destination, problem, within, candidate, &found.failure);
    }
    let program = program_of(candidate, outcome.packed)?;
    if recorded.is_empty() {
        return Ok(());
    }
    let unrecorded = outcome.tally.checked - recorded.len() as u64;
    let blocks = match outcome.exhaustive && unrecorded == 0 {
        // The audit has just been through them all.
        true => scope.blocks(Budget::UNLIMITED)?,
        false => None,
    };
    let keys = blocks.iter().flatten().map(|block| &block.key);
    let places: FxHashMap<_, _> = keys.zip(0..).collect();
    recorded.sort_by(|(a, _), (b, _)| {
        let place = |instance: &Instance| places.get(&instance.block.key);
        (place(a), &a.block.key, &a.cells).cmp(&(place(b), &b.block.key, &b.cells))
    });
    let exhaustive = blocks.is_some();
    destination.add(problem, |writer| {
        let writer = writer.of_program(program);
        let mut answers = Answers::new(&writer, within, exhaustive)?;
        // Half of what is left of `--time` is kept for the evidence. A sweep must be listed whole.
        let listing = writer.budget.renewed().share(0.5);
        let mut cases = recorded.into_iter().dedup_by(|a, b| a.0 == b.0);
        while (exhaustive || !listing.is_spent())
            && let Some((instance, reply)) = cases.next()
        {
            let is_sparse = !exhaustive && instance.block.instance_count() > MAX_SHARED_BLOCK;
            answers.add(&instance, reply, is_sparse)?;
        }
        Ok(answers.finish(name)? + unrecorded + cases.count() as u64)
    })
}

fn program_of(candidate: &Candidate, packed: bool) -> Result<Option<Program>> {
    let digest = candidate.is_outside().then(|| candidate.subject.digest());
    Ok(digest.transpose()?.map(|digest| Program { digest, packed }))
}

/// Certifies a counterexample. The checker runs a rule again, and takes any other's reply on trust.
pub fn add_failure(
    destination: &mut Destination,
    problem: &Problem,
    within: Option<&Scope>,
    candidate: &Candidate,
    failure: &Failure,
) -> Result<()> {
    if failure.is_by_reference {
        return Ok(());
    }
    let (instance, program) = (&failure.instance, program_of(candidate, false)?);
    let rule = Stored::of(&problem.model, candidate).filter(|_| program.is_none());
    destination.add(problem, |writer| match rule {
        Some(rule) => failing_run(&writer, within, &rule, instance, failure.chosen.clone()),
        None => {
            let (said, name) = (said(problem, failure.reply.clone()), Some(&*candidate.name));
            wrong_answer(
                &writer.of_program(program),
                within,
                instance,
                said,
                name,
                None,
            )
        }
    })
}
