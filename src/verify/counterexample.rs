//! Checks that what is said in one case is wrong. A recorded crash cannot be checked, and is not
//! established.

use itertools::Itertools;

use super::answers::{rank_witness, require_count};
use super::context::Context;
use super::dedicated::Reason;
use super::findings::{Findings, at, brief};
use super::linear;
use crate::certificate::format::{CASES, Case, Ground, RULE, Run, Said};
use crate::certificate::{Lowering, Obligations};
use crate::encode::cnf::Encoder;
use crate::error::{Error, Result};
use crate::ir::Ratio;
use crate::questions::{Procedure, RuleUnderTest};
use crate::space::Instance;

pub fn check(
    context: &Context,
    candidate: Option<&str>,
    run: Option<&Run>,
    findings: &mut Findings,
) -> Result<()> {
    let cases: Vec<Case> = context.cases()?.take(2).try_collect()?;
    require_count(cases.len() as u64, 1)?;
    let (case, model) = (&cases[0], &context.problem.model);
    let instance = context.instance_in_scope(&case.values)?;
    let (name, values) = (candidate.unwrap_or("the output"), brief(&case.values));
    let is_wrong = |why| format!("{name} is wrong on the valid instance {values}: {why}");
    if let Some(Run {
        parameters,
        choices,
    }) = run
    {
        let rule = &context.rule(candidate.unwrap_or_default(), parameters)?;
        findings
            .trusted
            .push(format!("that {RULE} states the algorithm you mean"));
        let procedure = Procedure::Rule(rule, parameters);
        let piece = RuleUnderTest { model, procedure }.alone(&instance)?;
        match (
            piece.said(&piece.evaluate(&instance.cells, choices)?),
            &case.said,
        ) {
            (Said::Fault(fault), Said::Fault(_)) => {
                let why = format!("it crashes ({fault})");
                findings.established.push(is_wrong(why));
                return Ok(());
            }
            (said, recorded) if said == *recorded => {}
            _ => return Err(Error::input("the rule does not give the recorded answer")),
        }
    } else {
        findings.trusted.extend(
            candidate
                .into_iter()
                .flat_map(|name| context.really_said(name)),
        );
    }
    if let Said::Fault(fault) = &case.said {
        findings
            .established
            .push(format!("the instance {values} is valid"));
        findings
            .trusted
            .push(format!("that {name} fails on it as recorded ({fault})"));
        return Ok(());
    }
    match why_wrong(context, &instance, case).map_err(|error| at(CASES, error))? {
        Ok(why) => findings.established.push(is_wrong(why)),
        Err(why) => findings
            .not_certified
            .push(format!("that {name} is wrong on {values}: {why}")),
    }
    Ok(())
}

/// The inner error is why that is not certified.
fn why_wrong(context: &Context, instance: &Instance, case: &Case) -> Result<Reason> {
    let is_right = || Error::input("nothing shows the recorded answer to be wrong");
    let assertions = match (&case.said, &case.ground) {
        (Said::Fault(_), _) => return Err(is_right()),
        (_, Some(Ground::NotCertified(why))) => return Ok(Err(why.clone())),
        (_, Some(Ground::Dedicated(evidence))) => {
            let finding = context.judge(instance, &case.said, evidence)?;
            return finding.err().map(Ok).ok_or_else(is_right);
        }
        (Said::Impossible, _) => None,
        (Said::Possible(assertions), _) => Some(assertions),
    };
    let mut lowering = Lowering::new(&context.problem.model, instance, context.options.budget)?;
    lowering.require_sound(&instance.cells)?;
    let rival = rank_witness(&mut lowering, instance, case)?;
    let Some(assertions) = assertions else {
        rival.ok_or_else(is_right)?;
        return Ok(Ok("it says impossible, but the witness is an answer".into()));
    };
    let pins = lowering.pins(assertions)?;
    if let (Some(claim), Some(best)) = (context.problem.model.claim(), case.objective)
        && rival.is_some()
    {
        let got = match lowering.spelled_out(&pins) {
            Some(own) => (lowering.rank(&instance.cells, &own).ok()).and(lowering.objective()),
            None => case.said.objective(),
        };
        let got = got.ok_or_else(is_right)?;
        if claim.holds(
            &instance.fields(),
            Ratio { got, best },
            context.options.budget,
        )? {
            return Err(is_right());
        }
        match case.ground {
            Some(Ground::Refutation(number)) => {
                let beaten = lowering.some_row_is_beaten(&[(instance.cells.clone(), rival)])?;
                context.check_refutation(number, &beaten)?
            }
            Some(Ground::Linear(number)) => {
                let witness = case.witness.as_deref();
                let due = Obligations::new(&lowering.task, &instance.cells, witness)?;
                linear::check(context, number, &due)?
            }
            _ => return Err(Error::input("nothing shows that the witness is best")),
        }
        let claim = claim.text();
        return Ok(Ok(format!(
            "`{claim}` is false for got = {got} and best = {best}"
        )));
    }
    if let Some(ground @ (Ground::Refutation(number) | Ground::Linear(number))) = &case.ground {
        let task = lowering.some_answer_agrees(&pins, rival.as_deref());
        match ground {
            Ground::Refutation(_) => {
                context.check_refutation(*number, &Encoder::new(&task)?.cnf)?
            }
            _ => linear::check(
                context,
                *number,
                &Obligations::new(&task, &instance.cells, None)?,
            )?,
        }
        return Ok(Ok(match rival {
            Some(_) => "no answer that agrees with it is as good as the witness".into(),
            None => "no answer agrees with it".into(),
        }));
    }
    let answer = lowering.spelled_out(&pins).ok_or_else(is_right)?;
    Ok(Ok(match lowering.rank(&instance.cells, &answer) {
        Err(fault) => format!("its answer {fault}"),
        Ok(_) if !lowering.agrees(&pins) => "what it says is not true of its answer".into(),
        Ok(key) if rival.is_none_or(|rival| rival >= key) => return Err(is_right()),
        Ok(_) => match lowering.objective().zip(case.objective) {
            Some((got, better)) if got != better => {
                format!("its objective is {got}, and the witness reaches {better}")
            }
            _ => "the witness comes earlier in the tie-break".into(),
        },
    }))
}
