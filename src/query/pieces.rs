//! Pieces whose translation covers every run. A loop is unrolled as far as sampled runs go round
//! it, and then further for each run that a solver finds to go on, until it shows that none does.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::find::find;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::questions::{Piece, Procedure, Question, Questions, RuleUnderTest, first_failed};
use crate::space::{Block, Instance};

/// As [`RuleUnderTest::each_piece`], with [`Question::Beyond`] settled.
pub fn each_piece<T>(
    subject: RuleUnderTest,
    block: &Arc<Block>,
    budget: Budget,
    visit: &mut dyn FnMut(Piece) -> Result<ControlFlow<T>>,
) -> Result<ControlFlow<T>> {
    subject.each_piece(block, budget, &mut |piece| {
        visit(complete(subject, piece, budget)?)
    })
}

/// The same for one valid instance.
pub fn alone(subject: RuleUnderTest, instance: &Instance, budget: Budget) -> Result<Piece> {
    complete(subject, subject.alone(instance)?, budget)
}

fn complete(subject: RuleUnderTest, mut piece: Piece, budget: Budget) -> Result<Piece> {
    while let (Procedure::Function(translator), Some(translation)) =
        (subject.procedure, &piece.translation)
        && !piece.run.limits.is_empty()
        && !translation.is_complete.load(Ordering::Relaxed)
    {
        let mut questions = Questions::new(&piece)?;
        let beyond = [questions.condition(Question::Beyond)];
        let Some(found) = find(&piece, &questions, &beyond, budget, &|| false)? else {
            translation.is_complete.store(true, Ordering::Relaxed);
            break;
        };
        let values = piece.evaluate(&found.instance.cells, &found.choices)?;
        let limit = first_failed(&piece.run.limits, &values)
            .ok_or_else(|| Error::contradiction("a run that passes a limit passes none"))?;
        translator.extend(&piece.key(), &found.instance.cells, &limit.label)?;
        piece = subject.lower_again(&piece, budget)?;
    }
    Ok(piece)
}
