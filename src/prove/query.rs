//! Puts questions about all instances of a shape to SAT, and holds each answer to the evaluator.

use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;

use crate::budget::Budget;
use crate::encode::cnf::Encoder;
use crate::engine::{Ending, cases, solve_once};
use crate::error::{Cause, Error, Result};
use crate::ir::{Evaluator, Node};
use crate::parallel::side_by_side;
use crate::questions::{Piece, Question, Questions};
use crate::space::Instance;

/// A valid instance, with values for the variables of the questions.
pub struct Found {
    pub instance: Instance,
    pub choices: Vec<i64>,
}

/// A valid instance of the piece on which the conditions can hold.
pub fn find(
    piece: &Piece,
    questions: &Questions,
    conditions: &[Node],
    budget: Budget,
    stop: &dyn Fn() -> bool,
) -> Result<Option<Found>> {
    if conditions.contains(&Node::FALSE) {
        return Ok(None);
    }
    search(
        piece,
        questions,
        questions.encode(conditions)?,
        conditions,
        budget,
        stop,
    )
}

/// Any valid instance of the piece. Every question is encoded too, and none is required: clauses
/// that were too tight, and so refuted everything, show up here as a model that is not found.
pub fn valid_instance(
    piece: &Piece,
    questions: &mut Questions,
    budget: Budget,
) -> Result<Option<Instance>> {
    let Some(Found { instance, .. }) = find(piece, questions, &[], budget, &|| false)? else {
        return Ok(None);
    };
    let conditions = Question::all(None).map(|question| questions.condition(question));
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
    let mut required = conditions.iter().copied().chain([questions.valid]);
    let mut values = Evaluator::new(&questions.graph, required.clone());
    values.run(&instance.cells, &choices);
    if !required.all(|node| values.holds(node)) {
        return Err(Error::contradiction(
            "the sat engine gave an instance that the evaluator rejects",
        ));
    }
    choices.truncate(questions.choices);
    Ok(Some(Found { instance, choices }))
}

/// Asks the questions side by side until one has an answer. Those refuted leave the list.
pub fn first_answer(
    piece: &Piece,
    questions: &mut Questions,
    open: &mut Vec<Question>,
    jobs: usize,
    budget: Budget,
) -> Result<Option<Found>> {
    open.retain(|&question| questions.condition(question) != Node::FALSE);
    // Nothing else means anything on an instance where the model is undefined.
    if open.first() == Some(&Question::ModelUndefined) {
        let undefined = [questions.condition(Question::ModelUndefined)];
        if let Some(found) = find(piece, questions, &undefined, budget, &|| false)? {
            let flaw = piece.flaw(&found.instance.cells).unwrap_or_default();
            return Err(Error::input(flaw).note(format_args!(
                "(on the valid instance whose cells are {:?})",
                found.instance.cells
            )));
        }
        open.remove(0);
    }
    let conditions = open
        .iter()
        .map(|&each| questions.condition(each))
        .collect_vec();
    let answered = AtomicBool::new(false);
    let results = side_by_side(&conditions, jobs, budget, |&condition| {
        let stop = || answered.load(Ordering::Relaxed);
        let result = find(piece, questions, &[condition], budget, &stop);
        answered.fetch_or(matches!(result, Ok(Some(_))), Ordering::Relaxed);
        result
    })?;
    let mut refuted = results.iter().map(|result| matches!(result, Ok(None)));
    open.retain(|_| refuted.next() == Some(false));
    let urgency = |result: &Result<Option<Found>>| match result {
        Err(error) if error.cause() != Cause::Undecided => 0,
        Ok(Some(_)) => 1,
        Err(_) => 2,
        Ok(None) => 3,
    };
    results.into_iter().min_by_key(urgency).unwrap_or(Ok(None))
}
