//! Checks a proof about a rule: each question about each shape in scope has its refutation.

use std::iter::Peekable;
use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::context::Context;
use super::findings::{Findings, brief, counted};
use super::translations::Translations;
use crate::certificate::Lowering;
use crate::certificate::format::{
    Approach, FUNCTION, Ground, RULE, Said, Sorted, Step, TRANSLATIONS, Worst,
};
use crate::error::{Error, Result};
use crate::ir::{Ratio, Sense};
use crate::questions::{
    Piece, Procedure, Question, Questions, Reading, RuleUnderTest, Symmetry, Table,
};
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
    let (bound, last) = (reached.transpose()?, Question::last(worst));
    let approach = worst.and_then(|worst| worst.approach.as_ref());
    approach.map_or(Ok(()), |approach| {
        check_approach(context, subject, &instance, approach)
    })?;
    let mut orders = Vec::new();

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
                if block.instance_count() == size.into() && approach.is_none() =>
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
                    orders.extend(check_piece(context, &piece, last, &mut steps)?);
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
                     there is one, and its ratio to the best is {}",
                match approach {
                    Some(approach) => format!("better than {}", approach.limit),
                    None => format!("no worse than {ratio}"),
                }
            ),
            format!(
                "on {} it gets {} where an answer reaches {}",
                brief(values),
                ratio.got,
                ratio.best
            ),
        ],
    });
    findings.established.extend(
        approach
            .map(|approach| format!("its ratio comes as near to {} as one likes", approach.limit)),
    );
    findings.established.extend(orders.iter().map(|sorted| &sorted.by).unique().map(|by| {
        format!("where only instances sorted by {by} are refuted, the order of the items makes no difference")
    }));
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

/// Gives the order that its evidence assumes, if any.
fn check_piece<'s>(
    context: &Context,
    piece: &Piece,
    last: Question,
    steps: &mut Peekable<impl Iterator<Item = &'s Step>>,
) -> Result<Option<&'s Sorted>> {
    let (model, budget) = (&context.problem.model, context.options.budget);
    let (shape, mut questions) = (piece.describe(model), Questions::new(piece)?);
    let first = steps.peek().filter(|step| step.shape == shape);
    let sorted = first.and_then(|step| step.sorted.as_ref());
    if let Some(sorted) = sorted {
        Symmetry::check(model, piece, last, sorted, budget)?.narrow(piece, &mut questions);
    }
    for (question, condition) in questions.open(last)? {
        let is_due = |step: &&Step| {
            step.shape == shape
                && step.question == question.to_string()
                && step.sorted.as_ref() == sorted
        };
        match steps
            .next()
            .filter(is_due)
            .map(|step| (&step.ground, &step.witnesses))
        {
            Some((&Ground::Refutation(number), witnesses)) => {
                let formula = questions.knowing(witnesses)?.encode(&[condition])?;
                context.check_refutation(number, &formula.cnf)?;
            }
            Some((&Ground::Split(number), witnesses)) => {
                context.check_split(
                    number,
                    &questions.knowing(witnesses)?.formula(&[condition])?,
                )?;
            }
            _ => {
                return Err(Error::input(format!(
                    "the scope is not covered: for the shape {shape}, nothing refutes that {question}"
                )));
            }
        }
    }
    Ok(sorted)
}

/// Far out on the ray from `instance`, the rule and a rival must gain what the limit says each step.
fn check_approach(
    context: &Context,
    subject: RuleUnderTest,
    instance: &Instance,
    approach: &Approach,
) -> Result<()> {
    let Approach {
        limit,
        step,
        variables,
    } = approach;
    let is_worse = match subject.model.sense() {
        Some(Sense::Maximize) => limit.got < limit.best,
        _ => limit.got > limit.best,
    };
    let start = context.whole_scope()?.0.locate(&instance.fields())?;
    let mut is_shown = false;
    if let Some(start) = start.filter(|_| is_worse && limit.is_defined()) {
        let flow = subject.each_piece(&start.block, context.options.budget, &mut |piece| {
            Ok(
                match Questions::new(&piece)?.limit(&start.cells, step, variables) == Some(*limit) {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                },
            )
        })?;
        is_shown = flow.is_break();
    }
    is_shown.then_some(()).ok_or_else(|| {
        Error::input(format!(
            "along the stated step, the rule and the rival do not gain {} and {}",
            limit.got, limit.best
        ))
    })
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
