//! Puts a question about all instances of a shape to SAT, and holds its answer to the evaluator.

use itertools::Itertools;

use crate::budget::Budget;
use crate::certificate::format::Approach;
use crate::encode::cnf::Encoder;
use crate::engine::{Ending, cases, solve_once};
use crate::error::{Error, Result};
use crate::ir::{Evaluator, Node};
use crate::questions::{Piece, Question, Questions};
use crate::space::Instance;

/// A valid instance, with values for the variables of the questions.
pub struct Found {
    pub instance: Instance,
    pub choices: Vec<i64>,
    pub rival: Vec<i64>,
    /// Where there is one, the ratio gets ever worse along it.
    pub ray: Option<Approach>,
}

pub fn solve(
    piece: &Piece,
    questions: &Questions,
    conditions: &[Node],
    budget: Budget,
    stop: &dyn Fn() -> bool,
) -> Result<Option<Found>> {
    let encoder = questions.encode(conditions)?;
    search(piece, questions, encoder, conditions, budget, stop)
}

/// Any valid instance of the piece. Every question is encoded too, and none is required: clauses
/// that were too tight, and so refuted everything, show up here as a model that is not found.
pub fn valid_instance(
    piece: &Piece,
    questions: &mut Questions,
    budget: Budget,
) -> Result<Option<Instance>> {
    let Some(Found { instance, .. }) = solve(piece, questions, &[], budget, &|| false)? else {
        return Ok(None);
    };
    let conditions = Question::all(Question::Beaten).map(|question| questions.condition(question));
    let graph = &questions.graph;
    let mut encoder = questions.encode(&[])?;
    let highest = graph.vars().iter().map(|var| graph.bounds(var.0).high);
    let highest = highest.collect_vec();
    let mut values = Evaluator::new(graph, conditions);
    values.run(&instance.cells, &highest);
    let pins = (questions
        .cells
        .iter()
        .copied()
        .zip(instance.cells.iter().copied()))
    .chain(graph.vars().iter().map(|var| var.0).zip(highest))
    .chain(conditions.map(|node| (node, values.value(node))));
    for (node, value) in pins {
        let pinned = encoder.int(graph, node)?.equals(&mut encoder.cnf, value);
        encoder.cnf.add(&[pinned]);
    }
    match search(piece, questions, encoder, &[], budget, &|| false)? {
        Some(_) => Ok(Some(instance)),
        None => Err(Error::contradiction(
            "the clauses rule out a run of the rule that the evaluator has just made",
        )),
    }
}

fn search(
    piece: &Piece,
    questions: &Questions,
    encoder: Encoder,
    conditions: &[Node],
    budget: Budget,
    stop: &dyn Fn() -> bool,
) -> Result<Option<Found>> {
    let split = |&condition| cases(&questions.graph, &encoder, condition);
    let cases = conditions.first().map(split).unwrap_or_default();
    let holds = match solve_once(&encoder.cnf, &cases, None, &|| stop() || budget.is_spent()) {
        Ok(Ending::Satisfied(holds)) => holds,
        Ok(Ending::Refuted) => return Ok(None),
        Ok(Ending::Stopped) | Err(_) => return Err(budget.error()),
    };
    let mut instance = piece.first.clone();
    for (cell, &node) in instance.cells.iter_mut().zip(&questions.cells) {
        *cell = encoder.encoded(node).map_or(*cell, |int| int.value(&holds));
    }
    let mut choices = encoder.assignment(&questions.graph, holds);
    let mut required = questions.required(conditions).into_iter();
    let mut values = Evaluator::new(&questions.graph, required.clone());
    values.run(&instance.cells, &choices);
    if !required.all(|node| values.holds(node)) {
        return Err(Error::contradiction(
            "the sat engine gave an instance that the evaluator rejects",
        ));
    }
    choices.truncate(questions.choices + questions.rivals);
    Ok(Some(Found {
        rival: choices.split_off(questions.choices),
        ray: None,
        instance,
        choices,
    }))
}
