//! One stored case: from a reply to its line, with a witness or with dedicated evidence.

use std::io::Write;

use super::writer::Writer;
use crate::budget::Budget;
use crate::candidate::Reply;
use crate::candidate::built_in::{self, Evidence};
use crate::certificate::format::{Case, Ground, Said};
use crate::engine::{Goal, Oracle, Query};
use crate::error::{Error, Result};
use crate::ir::Pin;
use crate::problem::Problem;
use crate::space::Instance;

/// Whether the problem has a checker of its own, and that finds each reply right. It lowers nothing.
pub fn is_plainly_right(problem: &Problem, cases: &[(Instance, Reply)]) -> bool {
    let dedicated = built_in::evidence(problem);
    cases.iter().all(|(instance, reply)| {
        let said = said(problem, reply.clone());
        matches!(
            dedicated_ground(dedicated, instance, &said, true),
            Ok(Some(_))
        )
    })
}

pub fn said(problem: &Problem, reply: Reply) -> Said {
    match reply {
        Reply::Impossible => Said::Impossible,
        Reply::Abstains | Reply::Words(_) => Said::statements(&problem.model, Vec::new()),
        Reply::Answer(cells) => Said::answer(cells),
        Reply::Claim(statements) => Said::statements(&problem.model, statements),
        Reply::Fault(kind, why) => Said::Fault(format!("{}: {why}", kind.name())),
    }
}

pub fn new_case(writer: &Writer, instance: &Instance, said: Said) -> Result<Case> {
    Ok(Case {
        values: writer.problem.instance_json(&instance.fields())?,
        said,
        witness: None,
        objective: None,
        completion: None,
        ground: None,
    })
}

/// A witness is left out where the checker would not look at it.
pub fn write_case(out: &mut impl Write, mut case: Case) -> std::io::Result<()> {
    if matches!(
        case.ground,
        Some(Ground::Dedicated(_) | Ground::NotCertified(_))
    ) {
        (case.witness, case.objective, case.completion) = (None, None, None);
    }
    serde_json::to_writer(&mut *out, &case)?;
    writeln!(out)
}

pub fn best(
    oracle: &mut Oracle,
    instance: &Instance,
    pins: &[Pin],
    budget: Budget,
) -> Result<Option<Vec<i64>>> {
    let query = Query {
        instance: &instance.cells,
        pins,
        goal: Goal::Best,
    };
    Ok(oracle.ask(&query, budget)?.answer.map(|answer| answer.vars))
}

pub fn disagreement(judged_right: bool) -> Error {
    let verdict = if judged_right { "right" } else { "wrong" };
    Error::contradiction(format!(
        "an answer was judged {verdict}, but the evidence for its certificate says otherwise"
    ))
}

/// `None` when the problem has no checker of its own, or that cannot judge what is said.
pub fn dedicated_ground(
    dedicated: Option<Evidence>,
    instance: &Instance,
    said: &Said,
    right: bool,
) -> Result<Option<Ground>> {
    let Some(dedicated) = dedicated else {
        return Ok(None);
    };
    let fields = instance.fields();
    let evidence = (dedicated.produce)(&fields);
    match dedicated.checker.judge(&fields, said, &evidence) {
        Ok(finding) if finding.is_ok() == right => Ok(Some(Ground::Dedicated(evidence))),
        Ok(_) => Err(disagreement(right)),
        Err(_) => Ok(None),
    }
}
