//! Evidence about a rule: a refutation for each question about each shape, or a failing run.

use std::io::Write;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::counterexample::wrong_answer;
use super::writer::{Writer, excuse};
use crate::candidate::{Candidate, Definition};
use crate::certificate::format::{Claim, Ground, RULE, Run, Step, Worst};
use crate::engine::cases;
use crate::error::{Error, Result};
use crate::ir::Node;
use crate::ir::Ratio;
use crate::lang::Model;
use crate::parallel::side_by_side;
use crate::questions::{Question, RuleUnderTest};
use crate::source::Source;
use crate::space::{Block, Instance, Scope};

/// A rule as a certificate stores it.
pub struct Stored<'a> {
    pub name: &'a str,
    pub source: &'a Source,
    pub subject: RuleUnderTest<'a>,
}

impl<'a> Stored<'a> {
    /// `None` unless the candidate is a rule.
    pub fn of(model: &'a Model, candidate: &'a Candidate) -> Option<Self> {
        let Definition::Rule {
            rule,
            parameters,
            source,
        } = candidate.subject.definition()
        else {
            return None;
        };
        Some(Self {
            name: &candidate.name,
            source,
            subject: RuleUnderTest {
                model,
                rule,
                parameters,
            },
        })
    }
}

fn store_rule(writer: &Writer, rule: &Stored) -> Result<()> {
    writer.store(RULE, |out| out.write_all(rule.source.text.as_bytes()))
}

/// Certifies that the rule is wrong with these choices.
pub fn failing_run(
    writer: &Writer,
    scope: Option<&Scope>,
    rule: &Stored,
    instance: &Instance,
    choices: Vec<i64>,
) -> Result<u64> {
    store_rule(writer, rule)?;
    let said = rule.subject.alone(instance)?.run(&choices)?;
    let run = Run {
        parameters: rule.subject.parameters.to_vec(),
        choices,
    };
    let name = format!("the rule {}", rule.name);
    wrong_answer(writer, scope, instance, said, Some(&name), Some(run))
}

/// Certifies that the rule is right, or no worse than it is on `instance`. Returns how many
/// shapes are not certified. The checker can repeat the enumeration that found a ratio.
pub fn proved_rule(
    writer: &Writer,
    scope: &Scope,
    rule: &Stored,
    instance: &Instance,
    worst: Option<Worst>,
    enumerated: &[Arc<Block>],
    jobs: usize,
) -> Result<u64> {
    store_rule(writer, rule)?;
    let bound = worst
        .as_ref()
        .map(|&Worst { got, best, .. }| Ratio { got, best });
    let blocks = scope.blocks(writer.budget.renewed())?;
    let blocks = blocks.ok_or_else(|| Error::input("the scope has too many shapes to list"))?;
    let (mut steps, mut refutations, mut not_certified) = (Vec::new(), 0, 0);
    let mut enumerated = enumerated.iter().filter(|_| bound.is_some()).peekable();
    for block in &blocks {
        let whole = |ground| Step {
            shape: block.describe(&writer.problem.model),
            question: String::new(),
            ground,
        };
        if enumerated.next_if(|next| next.key == block.key).is_some() {
            steps.push(whole(Ground::Enumeration(block.instance_count() as u64)));
            continue;
        }
        let (steps_before, refutations_before) = (steps.len(), refutations);
        let missing = refute_block(
            writer,
            rule.subject,
            block,
            bound,
            jobs,
            &mut steps,
            &mut refutations,
        );
        if let Some(ground) = missing.or_else(|error| excuse(error).map(Some))? {
            for step in steps.drain(steps_before..) {
                if let Ground::Refutation(number) = step.ground {
                    writer.discard(number)?;
                }
            }
            refutations = refutations_before;
            not_certified += 1;
            steps.push(whole(ground));
        }
    }
    let claim = Claim::Proof {
        rule: rule.name.into(),
        parameters: rule.subject.parameters.to_vec(),
        values: writer.problem.instance_json(&instance.fields())?,
        worst,
        steps,
    };
    writer.finish(Some(scope), claim)?;
    Ok(not_certified)
}

/// Adds the block's steps, and stops at the first that has no refutation.
fn refute_block(
    writer: &Writer,
    subject: RuleUnderTest,
    block: &Arc<Block>,
    bound: Option<Ratio>,
    jobs: usize,
    steps: &mut Vec<Step>,
    refutations: &mut u32,
) -> Result<Option<Ground>> {
    let flow = subject.each_piece(block, writer.budget, &mut |piece| {
        let (shape, mut questions) = (piece.describe(subject.model), piece.questions()?);
        let conditions = Question::all(bound).map(|each| (each, questions.condition(each)));
        let open = conditions.into_iter().filter(|each| each.1 != Node::FALSE);
        let numbered: Vec<_> = open.zip(*refutations + 1..).collect();
        *refutations += numbered.len() as u32;
        let grounds = side_by_side(
            &numbered,
            jobs,
            writer.budget,
            |&((_, condition), number)| {
                let formula = || {
                    let encoder = questions.encode(&[condition])?;
                    let cases = cases(&questions.graph, &encoder, condition);
                    Ok((encoder.cnf, cases))
                };
                writer.refute(number, formula, writer.budget)
            },
        )?;
        let mut flow = ControlFlow::Continue(());
        for (((question, _), _), ground) in numbered.into_iter().zip(grounds) {
            match ground? {
                missing @ Ground::NotCertified(_) => flow = ControlFlow::Break(missing),
                ground => steps.push(Step {
                    shape: shape.clone(),
                    question: question.to_string(),
                    ground,
                }),
            }
        }
        Ok(flow)
    })?;
    Ok(flow.break_value())
}
