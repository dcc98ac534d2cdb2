//! Settles one shape by whichever route is faster. SAT's time cannot be foreseen, but that of an
//! enumeration can, from its first stretch: so SAT gets a part of that time, and then gives way.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::query::{find, first_answer, valid_instance};
use super::sweep::Sweep;
use super::{Prover, Seen};
use crate::budget::Budget;
use crate::error::{Cause, Error, Result};
use crate::questions::{Piece, Question, Ratio};
use crate::space::{Block, Instance};

const FIRST_TURN: Duration = Duration::from_secs(3);
/// The share of the enumeration's projected time that SAT gets first.
const SAT_SHARE: f64 = 0.25;
/// A larger block is enumerated only where no formula can be had.
const MAX_ENUMERATED: u128 = 1 << 36;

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
}

impl Prover<'_> {
    /// The route taken, and an instance on which the rule fails, if there is one.
    pub(super) fn settle(
        &self,
        block: &Arc<Block>,
        seen: &mut Seen,
    ) -> Result<(Route, Option<Instance>)> {
        let (mut progress, mut sweep) = (Progress::default(), Sweep::new(self, block));
        let mut turn = (block.size() <= MAX_ENUMERATED).then_some(FIRST_TURN);
        loop {
            let until = turn.map_or(self.budget, |turn| self.budget.within(turn));
            let refusal = match self.query(block, &mut progress, seen, until) {
                Err(error) if self.is_setback(&error) => Some(error).filter(|_| !until.is_spent()),
                settled => return Ok((Route::Sat, settled?)),
            };
            let lost = turn.filter(|_| refusal.is_none());
            turn = match self.enumerate(&mut sweep, seen, lost) {
                Ok(ControlFlow::Break(failing)) => return Ok((Route::Enumeration, failing)),
                Ok(ControlFlow::Continue(turn)) => turn,
                Err(error) if self.is_setback(&error) => refusal.map_or(Ok(None), Err)?,
                Err(error) => return Err(error),
            };
        }
    }

    /// One route gave up, and there is time for the other.
    fn is_setback(&self, error: &Error) -> bool {
        error.cause() == Cause::Undecided && !self.budget.is_spent()
    }

    /// Goes on until SAT deserves a much longer turn than the one it `lost`, and gives that turn:
    /// `None` for all the time left.
    fn enumerate(
        &self,
        sweep: &mut Sweep,
        seen: &mut Seen,
        lost: Option<Duration>,
    ) -> Result<ControlFlow<Option<Instance>, Option<Duration>>> {
        let mut slice = FIRST_TURN / 4;
        loop {
            let (started, before) = (Instant::now(), sweep.share_done());
            let until = lost.map_or(self.budget, |_| self.budget.within(slice));
            if let ControlFlow::Break(failing) = sweep.advance(seen, until)? {
                return Ok(ControlFlow::Break(failing));
            }
            let speed = (sweep.share_done() - before) / started.elapsed().as_secs_f64();
            let projected = (1.0 - sweep.share_done()) / speed;
            let left = self.budget.remaining().unwrap_or(Duration::MAX);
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
        &self,
        block: &Arc<Block>,
        progress: &mut Progress,
        seen: &mut Seen,
        until: Budget,
    ) -> Result<Option<Instance>> {
        let mut visited = 0;
        let flow = self.rule.subject.each_piece(block, until, &mut |piece| {
            visited += 1;
            if visited > progress.pieces {
                if let Some(failing) = self.query_piece(&piece, &mut progress.open, seen, until)? {
                    return Ok(ControlFlow::Break(failing));
                }
                (progress.pieces, progress.open) = (visited, None);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(flow.break_value())
    }

    fn query_piece(
        &self,
        piece: &Piece,
        open: &mut Option<Vec<Question>>,
        seen: &mut Seen,
        until: Budget,
    ) -> Result<Option<Instance>> {
        let mut questions = piece.questions()?;
        let Some(example) = valid_instance(piece, &mut questions, until)? else {
            return Ok(None);
        };
        seen.example.get_or_insert(example);
        let open = open.get_or_insert_with(|| self.faults());
        if let Some(found) = first_answer(piece, &mut questions, open, self.settings.jobs, until)? {
            return Ok(Some(found.instance));
        }
        if !self.about_ratio {
            return Ok(None);
        }
        loop {
            let bound = seen.worst.as_ref().map(|record| record.ratio);
            let worse = questions.condition(Question::Worse(bound.unwrap_or(Ratio::ONE)));
            // Until some instance has an answer, any that has one is the worst so far.
            let wanted = bound.map_or(questions.present[1], |_| worse);
            let Some(found) = find(piece, &questions, &[wanted], &|| until.is_spent())? else {
                return Ok(None);
            };
            self.raise(seen, found)?;
        }
    }

    /// The questions whose answer is a counterexample.
    pub(super) fn faults(&self) -> Vec<Question> {
        let is_fault = |question: &Question| !self.about_ratio || *question != Question::Beaten;
        Question::all(None).into_iter().filter(is_fault).collect()
    }
}
