//! Checks a proof about a rule: each question about each shape in scope has its refutation.

use std::ops::ControlFlow;
use std::sync::Arc;

use serde_json::Value;

use super::context::Context;
use super::findings::{Findings, brief, counted};
use super::translations::Translations;
use crate::certificate::Lowering;
use crate::certificate::format::{FUNCTION, Ground, RULE, Said, Step, TRANSLATIONS, Worst};
use crate::error::{Error, Result};
use crate::ir::{Ratio, Sense};
use crate::questions::{Piece, Procedure, Questions, Reading, RuleUnderTest, Table};
use crate::space::{Block, Cursor, Instance};

/// What the proof is about.
pub struct Subject<'a> {
    pub name: &'a str,
    pub parameters: &'a [i64],
    pub is_translated: bool,
}

pub fn check(
    context: &Context,
    Subject {
        name,
        parameters,
        is_translated,
    }: Subject,
    values: &Value,
    worst: Option<&Worst>,
    steps: &[Step],
    findings: &mut Findings,
) -> Result<()> {
    let model = &context.problem.model;
    let (rule, translations);
    let (kind, procedure) = if is_translated {
        translations = Translations::read(context)?;
        ("function", Procedure::Function(&translations))
    } else {
        rule = context.rule(name, parameters)?;
        ("rule", Procedure::Rule(&rule, parameters))
    };
    let subject = RuleUnderTest { model, procedure };
    if worst.is_some() && model.claim().is_some() {
        return Err(Error::input(
            "a proof is about a ratio or a claim, not both",
        ));
    }
    let instance = context.instance_in_scope(values)?;
    let reached = worst.map(|worst| check_reached(context, subject, &instance, worst));
    let bound = reached.transpose()?;

    let (mut steps, mut shapes) = (steps.iter().peekable(), 0);
    for block in context.whole_scope()?.1 {
        let shape = block.describe(model);
        let whole = steps.next_if(|step| step.shape == shape && step.question.is_empty());
        match (whole.map(|step| &step.ground), bound) {
            (Some(Ground::NotCertified(why)), _) => {
                findings
                    .not_certified
                    .push(format!("the shape {shape}: {why}"));
                continue;
            }
            (Some(&Ground::Enumeration(size)), Some(bound))
                if block.instance_count() == size.into() =>
            {
                enumerate(context, subject, &block, bound)?;
            }
            (Some(_), _) => {
                return Err(Error::input(format!(
                    "the scope is not covered: the evidence does not fit the shape {shape}"
                )));
            }
            (None, _) => {
                let _ = subject.each_piece(&block, context.options.budget, &mut |piece| {
                    check_piece(context, &piece, bound, &mut steps)?;
                    Ok(ControlFlow::<()>::Continue(()))
                })?;
            }
        }
        shapes += 1;
    }
    if let Some(step) = steps.next() {
        let shape = &step.shape;
        return Err(Error::input(format!(
            "the shape {shape} is not in the scope"
        )));
    }

    let shapes = counted(shapes, "shape");
    let covered = match findings.not_certified[..] {
        [] => format!("every valid instance in scope ({shapes})"),
        _ => format!("the valid instances of only {shapes} in scope"),
    };
    let is_right = model.claim().map_or("is right".into(), |claim| {
        let claim = claim.text();
        format!("gives a valid answer that meets `{claim}`, if there is one,")
    });
    findings.established.extend(match bound {
        None => [
            format!("the {kind} {name} {is_right} on {covered}, whatever it chooses"),
            format!("the scope is not empty: it holds {}", brief(values)),
        ],
        Some(ratio) => [
            format!(
                "on {covered}, whatever it chooses, the {kind} {name} gives a valid answer if \
                     there is one, and its ratio to the best is no worse than {ratio}"
            ),
            format!(
                "on {} it gets {} where an answer reaches {}",
                brief(values),
                ratio.got,
                ratio.best
            ),
        ],
    });
    findings.trusted.push(match is_translated {
        true => format!(
            "the translation: that {TRANSLATIONS} computes what {name} in {FUNCTION} does in Python"
        ),
        false => format!(
            "that {RULE} states the algorithm you mean: this is a proof about the rule, not about a program"
        ),
    });
    Ok(())
}

/// Evaluates the rule with every choice, and every answer, on every valid instance.
fn enumerate(
    context: &Context,
    subject: RuleUnderTest,
    block: &Arc<Block>,
    bound: Ratio,
) -> Result<()> {
    let table = Table::of(subject, block, context.options.budget)?;
    let mut table =
        table.ok_or_else(|| Error::input("a shape has too many answers to enumerate"))?;
    let mut cursor = Cursor::new(subject.model, block.clone(), context.options.budget)?;
    cursor.start_stretch(0..block.instance_count());
    while let Some(cells) = cursor.next(context.options.budget)? {
        match table.read(cells) {
            _ if context.options.budget.is_spent() => return Err(context.options.budget.error()),
            Reading::Impossible => {}
            Reading::Ratio(ratio) if ratio.is_defined() && !ratio.is_worse_than(bound) => {}
            _ => {
                let values = brief(&context.problem.instance_json(&block.fields(cells))?);
                return Err(Error::input(format!(
                    "the rule does worse than {bound} on {values}"
                )));
            }
        }
    }
    Ok(())
}

fn check_piece<'s>(
    context: &Context,
    piece: &Piece,
    bound: Option<Ratio>,
    steps: &mut impl Iterator<Item = &'s Step>,
) -> Result<()> {
    let (shape, mut questions) = (
        piece.describe(&context.problem.model),
        Questions::new(piece)?,
    );
    for (question, condition) in questions.open(bound)? {
        let is_due = |step: &&Step| step.shape == shape && step.question == question.to_string();
        let Some(Step {
            ground: Ground::Refutation(number),
            witnesses,
            ..
        }) = steps.next().filter(is_due)
        else {
            return Err(Error::input(format!(
                "the scope is not covered: for the shape {shape}, nothing refutes that {question}"
            )));
        };
        let formula = questions.knowing(witnesses)?.encode(&[condition])?;
        context.check_refutation(*number, &formula.cnf)?;
    }
    Ok(())
}

/// The ratio, once the rule and the witness are seen to reach its two sides.
fn check_reached(
    context: &Context,
    subject: RuleUnderTest,
    instance: &Instance,
    worst: &Worst,
) -> Result<Ratio> {
    let mut lowering = Lowering::new(subject.model, instance, context.options.budget)?;
    let piece = subject.alone(instance)?;
    let said = piece.said(&piece.evaluate(&instance.cells, &worst.choices)?);
    let answer = match &said {
        Said::Possible(assertions) => lowering.spelled_out(&lowering.pins(assertions)?),
        _ => None,
    };
    let mut reach = |what: &str, answer: &[i64], stated: i64| {
        let key = lowering.rank(&instance.cells, answer);
        key.map_err(|fault| Error::input(format!("{what} {fault}")))?;
        match lowering.objective() {
            Some(found) if found == stated => Ok(()),
            Some(found) => Err(Error::input(format!(
                "the objective is stated as {stated}, but {what} has {found}"
            ))),
            None => Err(Error::input("a ratio needs an objective")),
        }
    };
    let (got, best) = (worst.got, worst.best);
    match answer {
        Some(answer) => reach("the rule's answer", &answer, got)?,
        // That some answer has this objective is one of the questions.
        None if said.objective() == Some(got) => {}
        None => {
            return Err(Error::input(
                "the rule has no such answer on the worst instance",
            ));
        }
    }
    reach("the witness", &worst.witness, best)?;
    let ratio = Ratio { got, best };
    let beats_best = match subject.model.sense() {
        Some(Sense::Maximize) => got > best,
        _ => got < best,
    };
    if beats_best || !ratio.is_defined() {
        return Err(Error::input(format!(
            "{got} against {best} is no worst ratio"
        )));
    }
    Ok(ratio)
}
