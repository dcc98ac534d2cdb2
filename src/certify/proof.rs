//! Evidence about a rule: a refutation for each question about each shape, or a failing run.

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::counterexample::wrong_answer;
use super::writer::{Writer, excuse};
use crate::candidate::{Candidate, Definition};
use crate::certificate::format::{
    Claim, FUNCTION, Ground, RULE, Run, Step, TRANSLATIONS, Translated, Worst,
};
use crate::engine::{Search, cases};
use crate::error::Result;
use crate::ir::{Node, Translation};
use crate::lang::Model;
use crate::parallel::side_by_side;
use crate::query::{alone, each_piece, witnesses_for};
use crate::questions::{Method, Piece, Question, Questions, RuleUnderTest, Symmetries, Symmetry};
use crate::source::Source;
use crate::space::{Block, Instance, Scope};

/// A rule or a function as a certificate stores it.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub name: &'a str,
    pub source: &'a Source,
    pub subject: RuleUnderTest<'a>,
}

impl<'a> Stored<'a> {
    /// `None` unless the candidate is a rule or a function.
    pub fn of(model: &'a Model, candidate: &'a Candidate) -> Option<Self> {
        let source = match candidate.subject.definition() {
            Definition::Rule { source, .. } => source,
            Definition::Function(function) => &function.source,
            _ => return None,
        };
        Some(Self {
            name: &candidate.name,
            source,
            subject: RuleUnderTest {
                model,
                procedure: candidate.procedure()?,
            },
        })
    }
}

fn store_rule(writer: &Writer, rule: &Stored) -> Result<()> {
    let name = if rule.subject.is_function() {
        FUNCTION
    } else {
        RULE
    };
    writer.store(name, |out| out.write_all(rule.source.text.as_bytes()))
}

/// The translations that the evidence is about, by the keys of their pieces.
#[derive(Default)]
struct Translations(BTreeMap<Vec<i64>, Arc<Translation>>);

impl Translations {
    fn keep(&mut self, piece: &Piece) {
        (self.0).extend(piece.translation.clone().map(|own| (piece.key(), own)));
    }

    fn store(self, writer: &Writer) -> Result<()> {
        writer.store(TRANSLATIONS, |out| {
            self.0.into_iter().try_for_each(|(key, translation)| {
                let translation = &*translation;
                serde_json::to_writer(&mut *out, &Translated { key, translation })?;
                writeln!(out)
            })
        })
    }
}

/// Certifies that the rule is wrong with these choices.
pub(super) fn failing_run(
    writer: &Writer,
    scope: Option<&Scope>,
    rule: &Stored,
    instance: &Instance,
    choices: Vec<i64>,
) -> Result<u64> {
    store_rule(writer, rule)?;
    let piece = rule.subject.alone(instance)?;
    let said = piece.said(&piece.evaluate(&instance.cells, &choices)?);
    let run = Run {
        parameters: rule.subject.parameters().to_vec(),
        choices,
    };
    let name = format!("the rule {}", rule.name);
    wrong_answer(writer, scope, instance, said, Some(&name), Some(run))
}

/// How the evidence for one shape is to be made.
pub enum Plan<'a> {
    /// The checker repeats the enumeration that found a ratio.
    Enumeration,
    Questions(Method, Option<&'a Symmetries>),
}

/// Certifies that the rule is right, or no worse than it is on `instance`. There is a plan for each
/// block of the scope. Returns how many shapes are not certified.
pub fn proved_rule(
    writer: &Writer,
    scope: &Scope,
    rule: &Stored,
    instance: &Instance,
    worst: Option<Worst>,
    plans: &[(&Arc<Block>, Plan)],
    jobs: usize,
) -> Result<u64> {
    store_rule(writer, rule)?;
    let last = Question::last(worst.as_ref());
    let (mut steps, mut refutations, mut not_certified) = (Vec::new(), 0, 0);
    let mut translations = Translations::default();
    if worst.is_some() {
        translations.keep(&alone(rule.subject, instance, writer.budget)?);
    }
    for (block, plan) in plans {
        let whole = |ground| Step {
            shape: block.describe(&writer.problem.model),
            question: String::new(),
            witnesses: Vec::new(),
            sorted: None,
            ground,
        };
        let &Plan::Questions(method, symmetries) = plan else {
            let _ = each_piece(rule.subject, block, writer.budget, &mut |piece| {
                translations.keep(&piece);
                Ok(ControlFlow::<()>::Continue(()))
            })?;
            steps.push(whole(Ground::Enumeration(block.instance_count() as u64)));
            continue;
        };
        let (steps_before, refutations_before) = (steps.len(), refutations);
        let missing = each_piece(rule.subject, block, writer.budget, &mut |mut piece| {
            translations.keep(&piece);
            piece.method = method;
            let symmetry = symmetries.and_then(|shown| shown.of(&piece));
            refute_piece(
                writer,
                &piece,
                symmetry,
                last,
                jobs,
                &mut steps,
                &mut refutations,
            )
        });
        let missing = missing.map(ControlFlow::break_value);
        if let Some(ground) = missing.or_else(|error| excuse(error).map(Some))? {
            for step in steps.drain(steps_before..) {
                writer.discard(&step.ground)?;
            }
            refutations = refutations_before;
            not_certified += 1;
            steps.push(whole(ground));
        }
    }
    if rule.subject.is_function() {
        translations.store(writer)?;
    }
    let claim = Claim::Proof {
        rule: rule.name.into(),
        translated: rule.subject.is_function(),
        parameters: rule.subject.parameters().to_vec(),
        values: writer.problem.instance_json(&instance.fields())?,
        worst,
        steps,
    };
    writer.finish(Some(scope), claim)?;
    Ok(not_certified)
}

/// Adds the piece's steps, and breaks with the reason if one has no refutation.
fn refute_piece(
    writer: &Writer,
    piece: &Piece,
    symmetry: Option<&Symmetry>,
    last: Question,
    jobs: usize,
    steps: &mut Vec<Step>,
    refutations: &mut u32,
) -> Result<ControlFlow<Ground>> {
    let mut questions = Questions::new(piece)?;
    symmetry.inspect(|symmetry| symmetry.narrow(piece, &mut questions));
    let open = questions.open(last)?.into_iter();
    let numbered: Vec<_> = open.zip(*refutations + 1..).collect();
    *refutations += numbered.len() as u32;
    let refute = |&((_, condition), number): &((Question, Node), u32)| {
        let mut witnesses = Vec::new();
        let mut informed = || {
            witnesses = witnesses_for(piece, &questions, condition, writer.budget)?;
            questions.knowing(&witnesses)
        };
        let ground = if piece.method == Method::Sat {
            let formula = || {
                let questions = informed()?;
                let encoder = questions.encode(&[condition])?;
                let cases = cases(&questions.graph, &encoder, condition);
                Ok((encoder.cnf, cases))
            };
            writer.refute(number, formula, writer.budget)
        } else {
            let split = |questions: Questions| {
                let formula = questions.formula(&[condition])?;
                let search = Search::new(&formula, questions.choices, writer.budget);
                writer.split(number, search.with_lemmas_from(questions.first_lemma))
            };
            informed().and_then(split).or_else(excuse)
        };
        ground.map(|ground| (ground, witnesses))
    };
    let grounds = side_by_side(&numbered, jobs, writer.budget, refute)?;
    let mut flow = ControlFlow::Continue(());
    for (((question, _), _), ground) in numbered.into_iter().zip(grounds) {
        match ground? {
            (missing @ Ground::NotCertified(_), _) => flow = ControlFlow::Break(missing),
            (ground, witnesses) => steps.push(Step {
                shape: piece.describe(&writer.problem.model),
                question: question.to_string(),
                sorted: symmetry.map(|symmetry| symmetry.sorted.clone()),
                witnesses,
                ground,
            }),
        }
    }
    Ok(flow)
}
