//! Evidence that one answer is wrong: a better answer, or that no answer bears it out.

use std::time::Duration;

use super::cases::{best, dedicated_ground, disagreement, new_case, write_case};
use super::grounds::{Grounds, Statements};
use super::writer::{Writer, excuse};
use crate::candidate::built_in;
use crate::certificate::format::{CASES, Case, Claim, Ground, Run, Said};
use crate::certificate::{Lowering, Obligations, instance_of};
use crate::encode::cnf::Encoder;
use crate::engine::Oracle;
use crate::error::{Decided, Result};
use crate::ir::Sense;
use crate::space::{Instance, Scope};

/// After this much work, a better answer stands in for a best one.
const OPTIMUM_WORK: Duration = Duration::from_secs(5);

/// Certifies that `said` is wrong. Returns 1 if that comes without evidence, else 0.
pub fn wrong_answer(
    writer: &Writer,
    scope: Option<&Scope>,
    instance: &Instance,
    said: Said,
    candidate: Option<&str>,
    run: Option<Run>,
) -> Result<u64> {
    let mut case = new_case(writer, instance, said)?;
    if !matches!(case.said, Said::Fault(_)) {
        let dedicated = built_in::evidence(writer.problem);
        case.ground = dedicated_ground(dedicated, instance, &case.said, false)?;
        if case.ground.is_none() {
            let exposed = expose(writer, &mut case);
            case.ground = exposed.or_else(|error| excuse(error).map(Some))?;
        }
    }
    let not_certified = matches!(case.ground, Some(Ground::NotCertified(_)));
    writer.store(CASES, |out| write_case(out, case))?;
    let candidate = candidate.map(String::from);
    writer.finish(scope, Claim::Counterexample { candidate, run })?;
    Ok(not_certified.into())
}

/// Adds a best answer where that is needed, and refutes a claim that leaves variables open.
fn expose(writer: &Writer, case: &mut Case) -> Result<Option<Ground>> {
    let instance = instance_of(writer.problem, None, &case.values)?;
    let mut lowering = Lowering::new(&writer.problem.model, &instance, writer.budget)?;
    let pins = match &case.said {
        Said::Possible(assertions) => Some(lowering.pins(assertions)?),
        _ => None,
    };
    let own = pins.as_ref().and_then(|pins| lowering.spelled_out(pins));
    let own = own.map(|answer| lowering.rank(&instance.cells, &answer));
    if own
        .as_ref()
        .is_some_and(|own| own.is_err() || !lowering.agrees(pins.as_deref().unwrap_or_default()))
    {
        return Ok(None);
    }
    let mut oracle = Oracle::new(lowering.task.clone(), false);
    // Without a claim, any answer that beats it will do where the optimum is out of reach.
    let stated = (case.said.objective()).zip(writer.problem.model.sense());
    let stated = stated.map(|(value, sense)| match sense {
        Sense::Minimize => vec![value],
        Sense::Maximize => vec![value.saturating_neg()],
    });
    let to_beat = own.clone().and_then(Result::ok).or(stated);
    let to_beat = to_beat.filter(|_| writer.problem.model.claim().is_none());
    let briefly = writer.budget.share(0.5).within(OPTIMUM_WORK);
    let found = oracle.optimize(&instance.cells, None, briefly).decided()?;
    case.witness = match found.map(|found| found.into_parts()) {
        Some((answer, _, true)) => answer.map(|answer| answer.vars),
        Some((Some(rival), ..)) if to_beat.is_some_and(|key| rival.key < key) => Some(rival.vars),
        _ => best(&mut oracle, &instance, &[], writer.budget)?,
    };
    let witness = case.witness.as_ref();
    let mut key = witness.and_then(|witness| lowering.rank(&instance.cells, witness).ok());
    case.objective = key.as_ref().and(lowering.objective());
    if let (Some(_), Some(pins), Some(_)) = (writer.problem.model.claim(), &pins, &key) {
        if best(&mut oracle, &instance, pins, writer.budget)?.is_some() {
            return match own.is_some() || case.said.objective().is_some() {
                true => show_best(writer, &lowering, &instance, case, key),
                false => Ok(Some(Ground::NotCertified(
                    "the output gives neither a whole answer nor its objective".into(),
                ))),
            };
        }
        // No answer agrees with it, which is shown without a witness.
        (case.witness, case.objective, key) = (None, None, None);
    }
    match (pins, own, key) {
        (None, _, Some(_)) => Ok(None),
        (_, Some(Ok(own)), Some(key)) if key < own => Ok(None),
        (Some(pins), None, key) => {
            let task = lowering.some_answer_agrees(&pins, key.as_deref());
            let statement = Statements {
                count: 1,
                formula: &|_| Ok(Encoder::new(&task)?.cnf),
                obligations: &|_| Obligations::new(&task, &instance.cells, None),
            };
            Ok(Grounds::new(writer).find(&statement, false)?.pop())
        }
        _ => Err(disagreement(false)),
    }
}

/// A claim is about the optimum itself, so nothing may beat the witness.
fn show_best(
    writer: &Writer,
    lowering: &Lowering,
    instance: &Instance,
    case: &Case,
    key: Option<Vec<i64>>,
) -> Result<Option<Ground>> {
    let row = [(instance.cells.clone(), key)];
    let statement = Statements {
        count: 1,
        formula: &|_| lowering.some_row_is_beaten(&row),
        obligations: &|_| {
            Obligations::new(&lowering.task, &instance.cells, case.witness.as_deref())
        },
    };
    Ok(Grounds::new(writer).find(&statement, false)?.pop())
}
