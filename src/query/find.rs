//! The way in: one condition, or several questions side by side.

use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;

use super::cases::{self, Wishes};
use super::sat::Found;
use super::{refine, sat};
use crate::budget::Budget;
use crate::error::{Cause, Error, Result};
use crate::ir::{Node, Ratio};
use crate::parallel::side_by_side;
use crate::questions::{Method, Piece, Question, Questions};
use crate::space::Instance;

/// A valid instance of the piece on which the conditions can hold.
pub fn find(
    piece: &Piece,
    questions: &Questions,
    conditions: &[Node],
    budget: Budget,
    stop: &dyn Fn() -> bool,
) -> Result<Option<Found>> {
    find_gaining(piece, questions, conditions, &[], budget, stop)
}

/// The same for a condition about `ratio`. A case split makes what it finds as bad as it easily can.
pub fn find_worse(
    piece: &Piece,
    questions: &Questions,
    condition: Node,
    ratio: Ratio,
    budget: Budget,
) -> Result<Option<Found>> {
    let gain = cases::excess(questions, ratio);
    find_gaining(piece, questions, &[condition], &gain, budget, &|| false)
}

fn find_gaining(
    piece: &Piece,
    questions: &Questions,
    conditions: &[Node],
    gain: &[(i64, Node)],
    budget: Budget,
    stop: &dyn Fn() -> bool,
) -> Result<Option<Found>> {
    if conditions.contains(&Node::FALSE) {
        return Ok(None);
    }
    let solve = |questions: &Questions| match piece.method {
        Method::Sat => sat::solve(piece, questions, conditions, budget, stop),
        Method::Cases(allowance) => cases::solve(
            piece,
            questions,
            conditions,
            Wishes { allowance, gain },
            budget,
            stop,
        ),
    };
    refine::find(piece, questions, conditions, &solve, budget)
}

/// Any valid instance of the piece.
pub fn valid_instance(
    piece: &Piece,
    questions: &mut Questions,
    budget: Budget,
) -> Result<Option<Instance>> {
    match piece.method {
        Method::Sat => sat::valid_instance(piece, questions, budget),
        Method::Cases(_) => {
            Ok(find(piece, questions, &[], budget, &|| false)?.map(|found| found.instance))
        }
    }
}

/// Answers that are enough for a formula to refute a condition that is known to have no answer.
pub fn witnesses_for(
    piece: &Piece,
    questions: &Questions,
    condition: Node,
    budget: Budget,
) -> Result<Vec<Vec<i64>>> {
    let matter = |_: &_| questions.needs_witnesses(&[condition]);
    let Some(witnesses) = questions.witnesses.as_ref().filter(matter) else {
        return Ok(Vec::new());
    };
    let list = witnesses.list_for(&questions.graph, &[condition]);
    match find(piece, questions, &[condition], budget, &|| false)? {
        None => Ok(piece.witnesses.lock().expect("no query panics")[list].clone()),
        Some(_) => Err(Error::contradiction(
            "a question has an answer where the verdict says that there is none",
        )),
    }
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
