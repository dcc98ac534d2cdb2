//! Settles one shape by whichever route is faster. SAT's time cannot be foreseen, but that of an
//! enumeration can, from its first stretch: so SAT gets a part of that time, and then gives way.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::prover::{Prover, Seen};
use super::sweep::Sweep;
use super::worst::raise;
use crate::budget::Budget;
use crate::error::{Cause, Error, Result};
use crate::ir::Ratio;
use crate::query::{each_piece, find, first_answer, valid_instance};
use crate::questions::{Piece, Question, Questions};
use crate::space::{Block, Instance};

const FIRST_TURN: Duration = Duration::from_secs(3);
/// The share of the enumeration's projected time that SAT gets first.
const SAT_SHARE: f64 = 0.25;
/// A larger block is enumerated only where no formula can be had.
const MAX_ENUMERATED: u128 = 1 << 36;
/// A large block in which the preconditions leave few instances is as good as a small one.
const MIN_SPARSE: u128 = 1 << 26;
const FEW_VALID: u64 = 1 << 17;
const COUNTING_WORK: Duration = Duration::from_millis(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Sat,
    Enumeration,
}

/// What SAT has done on a block: whole pieces, and the questions left of the next one.
#[derive(Default)]
struct Progress {
    pieces: usize,
    open: Option<Vec<Question>>,
    witnesses: Arc<Mutex<Vec<Vec<i64>>>>,
}

/// The route taken, and an instance on which the rule fails, if there is one.
pub fn settle(
    prover: &Prover,
    block: &Arc<Block>,
    seen: &mut Seen,
) -> Result<(Route, Option<Instance>)> {
    let (mut progress, mut sweep) = (Progress::default(), Sweep::new(block));
    let briefly = prover.budget.within(COUNTING_WORK);
    let is_sparse =
        block.instance_count() > MIN_SPARSE && prover.count(block, FEW_VALID, briefly)?.is_some();
    let mut turn = match is_sparse {
        true => Some(FIRST_TURN / 8),
        false => (block.instance_count() <= MAX_ENUMERATED).then_some(FIRST_TURN),
    };
    loop {
        let until = turn.map_or(prover.budget, |turn| prover.budget.within(turn));
        let refusal = match query(prover, block, &mut progress, seen, until) {
            Err(error) if is_setback(prover, &error) => Some(error).filter(|_| !until.is_spent()),
            settled => return Ok((Route::Sat, settled?)),
        };
        let lost = turn.filter(|_| refusal.is_none());
        turn = match enumerate(prover, &mut sweep, seen, lost) {
            Ok(ControlFlow::Break(failing)) => return Ok((Route::Enumeration, failing)),
            Ok(ControlFlow::Continue(turn)) => turn,
            Err(error) if is_setback(prover, &error) => refusal.map_or(Ok(None), Err)?,
            Err(error) => return Err(error),
        };
    }
}

/// One route gave up, and there is time for the other.
fn is_setback(prover: &Prover, error: &Error) -> bool {
    error.cause() == Cause::Undecided && !prover.budget.is_spent()
}

/// Goes on until SAT deserves a much longer turn than the one it `lost`, and gives that turn:
/// `None` for all the time left.
fn enumerate(
    prover: &Prover,
    sweep: &mut Sweep,
    seen: &mut Seen,
    lost: Option<Duration>,
) -> Result<ControlFlow<Option<Instance>, Option<Duration>>> {
    let mut slice = FIRST_TURN / 4;
    loop {
        let (started, before) = (prover.budget.work(), sweep.share_done());
        let until = lost.map_or(prover.budget, |_| prover.budget.within(slice));
        if let ControlFlow::Break(failing) = sweep.advance(prover, seen, until)? {
            return Ok(ControlFlow::Break(failing));
        }
        let speed = (sweep.share_done() - before)
            / prover.budget.work().saturating_sub(started).as_secs_f64();
        let projected = (1.0 - sweep.share_done()) / speed;
        let left = prover.budget.remaining().unwrap_or(Duration::MAX);
        if projected > (1.0 - SAT_SHARE) * left.as_secs_f64() {
            return Ok(ControlFlow::Continue(None));
        }
        let turn = Duration::from_secs_f64(SAT_SHARE * projected);
        if lost.is_some_and(|lost| turn > 2 * lost) {
            return Ok(ControlFlow::Continue(Some(turn)));
        }
        slice = (2 * slice).min(4 * FIRST_TURN);
    }
}

fn query(
    prover: &Prover,
    block: &Arc<Block>,
    progress: &mut Progress,
    seen: &mut Seen,
    until: Budget,
) -> Result<Option<Instance>> {
    let mut visited = 0;
    let flow = each_piece(prover.rule.subject, block, until, &mut |mut piece| {
        visited += 1;
        if visited > progress.pieces {
            piece.witnesses = progress.witnesses.clone();
            if let Some(failing) = query_piece(prover, &piece, &mut progress.open, seen, until)? {
                return Ok(ControlFlow::Break(failing));
            }
            *progress = Progress {
                pieces: visited,
                ..Progress::default()
            };
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(flow.break_value())
}

fn query_piece(
    prover: &Prover,
    piece: &Piece,
    open: &mut Option<Vec<Question>>,
    seen: &mut Seen,
    until: Budget,
) -> Result<Option<Instance>> {
    let mut questions = Questions::new(piece)?;
    if prover.about_ratio {
        questions.require_costs()?;
    }
    let Some(example) = valid_instance(piece, &mut questions, until)? else {
        return Ok(None);
    };
    seen.example.get_or_insert(example);
    let open = open.get_or_insert_with(|| prover.faults());
    if let Some(found) = first_answer(
        piece,
        &mut questions,
        open,
        prover.pipeline.setup.settings.jobs,
        until,
    )? {
        return Ok(Some(found.instance));
    }
    if !prover.about_ratio {
        return Ok(None);
    }
    loop {
        let bound = seen.worst.as_ref().map(|record| record.0);
        let worse = questions.condition(Question::Worse(bound.unwrap_or(Ratio::ONE)));
        // Until some instance has an answer, any that has one is the worst so far.
        let wanted = bound.map_or(questions.present[1], |_| worse);
        let Some(found) = find(piece, &questions, &[wanted], until, &|| false)? else {
            return Ok(None);
        };
        raise(prover, piece, seen, found)?;
    }
}
