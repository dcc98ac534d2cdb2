//! Settles one shape by whichever route is faster. An open range has only the case split, which
//! also goes first on a wide one for as long as it gets on. SAT's time cannot be foreseen, but that
//! of an enumeration can, from its first stretch: so SAT gets a part of that time, and then gives way.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::prover::{Prover, Seen};
use super::sweep::Sweep;
use super::worst::climb;
use crate::budget::Budget;
use crate::error::{Cause, Error, Result};
use crate::query::{each_piece, first_answer, valid_instance};
use crate::questions::{Method, Piece, Question, Questions, Symmetries};
use crate::space::{Block, Instance};

const FIRST_TURN: Duration = Duration::from_secs(3);
/// The share of the enumeration's projected time that SAT gets first.
const SAT_SHARE: f64 = 0.25;
/// A larger block is enumerated only where no formula can be had.
const MAX_ENUMERATED: u128 = 1 << 36;
/// A large block in which the preconditions leave few instances is as good as a small one.
const MIN_SPARSE: u128 = 1 << 22;
const FEW_VALID: u64 = 1 << 17;
const COUNTING_WORK: Duration = Duration::from_millis(60);
/// The case split goes first where a cell has this many values, and an enumeration would take this long.
const MIN_WIDTH: u64 = 8;
const MIN_ALLOWANCE: Duration = Duration::from_millis(200);
/// Its time does not grow with the ranges, as that of the others does. So it is allowed this much
/// work for each value of the widest cell, up to a limit, and no more than an enumeration takes.
const WORK_PER_VALUE: Duration = Duration::from_millis(500);
const MAX_ALLOWANCE: Duration = Duration::from_secs(60);
const SECONDS_PER_INSTANCE: f64 = 1e-6;
const SECONDS_PER_CALL: f64 = 2e-5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Cases,
    Sat,
    Enumeration,
}

/// What a solver has done on a block: whole pieces, and the questions left of the next one.
#[derive(Default)]
struct Progress {
    pieces: usize,
    open: Option<Vec<Question>>,
    witnesses: Arc<Mutex<[Vec<Vec<i64>>; 2]>>,
    symmetries: Symmetries,
    is_compared: bool,
}

pub struct Settled {
    pub route: Route,
    /// Only the sorted instances were looked at.
    pub symmetry: Option<Symmetries>,
    pub failing: Option<Instance>,
    /// Why there was no formula.
    pub refusal: Option<String>,
}

impl Progress {
    fn settled(self, route: Route, failing: Option<Instance>) -> Settled {
        Settled {
            symmetry: Some(self.symmetries).filter(|_| route != Route::Enumeration),
            refusal: None,
            route,
            failing,
        }
    }
}

/// How much work the case split may look like needing on a finite block, if it is tried at all.
/// `valid` is the number of its valid instances, if that is small.
fn allowance(prover: &Prover, block: &Block, valid: Option<u64>) -> Option<Duration> {
    let width = block.free_cells().map(|cell| cell.1.domain.size()).max()?;
    let each = match prover.rule.subject.is_function() {
        true => SECONDS_PER_CALL,
        false => SECONDS_PER_INSTANCE,
    };
    let enumeration = Duration::try_from_secs_f64(block.instance_count() as f64 * each).ok();
    if width < MIN_WIDTH || enumeration.is_some_and(|work| work < MIN_ALLOWANCE) {
        return None;
    }
    let limits = [
        valid.map(|valid| Duration::from_secs_f64(valid as f64 * each).max(MIN_ALLOWANCE)),
        u32::try_from(width)
            .ok()
            .map(|width| WORK_PER_VALUE * width),
        enumeration,
        prover.budget.remaining().map(|left| left / 4),
    ];
    Some(
        limits
            .into_iter()
            .flatten()
            .fold(MAX_ALLOWANCE, Duration::min),
    )
}

pub fn settle(prover: &Prover, block: &Arc<Block>, seen: &mut Seen) -> Result<Settled> {
    (
        seen.refuted,
        seen.open,
        seen.enumerated,
        seen.has_open_order,
    ) = Default::default();
    seen.unfinished = block.describe(prover.rule.subject.model);
    let mut progress = Progress::default();
    if block.is_open() {
        let failing = query(
            prover,
            block,
            Method::Cases(None),
            &mut progress,
            seen,
            prover.budget,
        )?;
        return Ok(progress.settled(Route::Cases, failing));
    }
    let valid = match block.instance_count() > MIN_SPARSE {
        true => prover.count(block, FEW_VALID, prover.budget.within(COUNTING_WORK))?,
        false => None,
    };
    if let Some(allowance) =
        allowance(prover, block, valid).filter(|&own| own > 4 * seen.lost_allowance)
    {
        let (method, until) = (
            Method::Cases(Some(allowance)),
            prover.budget.within(2 * allowance),
        );
        match query(prover, block, method, &mut progress, seen, until) {
            Err(error) if is_setback(prover, &error) => seen.lost_allowance = allowance,
            failing => return Ok(progress.settled(Route::Cases, failing?)),
        }
    }
    // One route does all of a shape, so that its certificate can take the same one.
    let mut progress = Progress {
        symmetries: progress.symmetries,
        ..Progress::default()
    };
    let mut sweep = Sweep::new(block);
    let mut turn = match valid {
        Some(_) => Some(MIN_ALLOWANCE),
        None => (block.instance_count() <= MAX_ENUMERATED).then_some(FIRST_TURN),
    };
    loop {
        let until = turn.map_or(prover.budget, |turn| prover.budget.within(turn));
        let refusal = match query(prover, block, Method::Sat, &mut progress, seen, until) {
            Err(error) if is_setback(prover, &error) => Some(error).filter(|_| !until.is_spent()),
            settled => return Ok(progress.settled(Route::Sat, settled?)),
        };
        let lost = turn.filter(|_| refusal.is_none());
        let enumerated = match sweep.share_done() < 1.0 {
            true => enumerate(prover, &mut sweep, seen, lost),
            false => Ok(ControlFlow::Continue(None)),
        };
        seen.enumerated = sweep.share_done();
        turn = match enumerated {
            Ok(ControlFlow::Break(None)) if seen.has_open_order => None,
            Ok(ControlFlow::Break(failing)) => {
                return Ok(Settled {
                    refusal: refusal.map(|why| why.to_string()),
                    ..progress.settled(Route::Enumeration, failing)
                });
            }
            Ok(ControlFlow::Continue(turn)) => turn,
            Err(error) if is_setback(prover, &error) => None,
            Err(error) => return Err(error),
        };
        if let Some(refusal) = refusal {
            return Err(refusal);
        }
    }
}

/// One route gave up, and there is time for the other.
fn is_setback(prover: &Prover, error: &Error) -> bool {
    error.cause() == Cause::Undecided && !prover.budget.is_spent()
}

/// Goes on until SAT deserves a much longer turn than the one it `lost`, and gives that turn:
/// `None` for all the time left, once the enumeration looks unable to finish.
fn enumerate(
    prover: &Prover,
    sweep: &mut Sweep,
    seen: &mut Seen,
    lost: Option<Duration>,
) -> Result<ControlFlow<Option<Instance>, Option<Duration>>> {
    let mut slice = FIRST_TURN / 4;
    loop {
        let (started, before) = (prover.budget.work(), sweep.share_done());
        let until = prover.budget.within(slice);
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
    method: Method,
    progress: &mut Progress,
    seen: &mut Seen,
    until: Budget,
) -> Result<Option<Instance>> {
    let mut visited = 0;
    prover.solver()?;
    let flow = each_piece(prover.rule.subject, block, until, &mut |mut piece| {
        visited += 1;
        seen.has_open_order |= !piece.run.orders.is_empty();
        if visited > progress.pieces {
            (piece.witnesses, piece.method) = (progress.witnesses.clone(), method);
            if let Some(failing) = query_piece(prover, &piece, progress, seen, until)? {
                return Ok(ControlFlow::Break(failing));
            }
            *progress = Progress {
                pieces: visited,
                symmetries: std::mem::take(&mut progress.symmetries),
                ..Progress::default()
            };
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(flow.break_value())
}

/// The questions about a piece, narrowed to its sorted instances if that is shown to be enough.
pub fn questions(
    prover: &Prover,
    piece: &Piece,
    symmetries: &mut Symmetries,
    until: Budget,
) -> Result<Questions> {
    let mut questions = Questions::new(piece)?;
    if prover.about_ratio {
        questions.require_costs()?;
    }
    let shown = symmetries.look(
        prover.rule.subject.model,
        piece,
        prover.last(),
        until.share(0.75),
    )?;
    shown.inspect(|symmetry| symmetry.narrow(piece, &mut questions));
    Ok(questions)
}

fn query_piece(
    prover: &Prover,
    piece: &Piece,
    progress: &mut Progress,
    seen: &mut Seen,
    until: Budget,
) -> Result<Option<Instance>> {
    seen.unfinished = piece.describe(prover.rule.subject.model);
    (seen.refuted, seen.open) = Default::default();
    let mut questions = questions(prover, piece, &mut progress.symmetries, until)?;
    let Some(example) = valid_instance(piece, &mut questions, until)? else {
        return Ok(None);
    };
    if !progress.is_compared {
        prover.comparison().on_samples(piece, &example)?;
        progress.is_compared = true;
    }
    seen.example.get_or_insert(example);
    let open = progress.open.get_or_insert_with(|| prover.faults());
    let jobs = prover.pipeline.setup.settings.jobs;
    let found = first_answer(piece, &mut questions, open, jobs, until);
    (seen.open, seen.refuted) = prover
        .faults()
        .into_iter()
        .partition(|each| open.contains(each));
    match found? {
        None if prover.about_ratio => climb(piece, &mut questions, seen, until).map(|()| None),
        found => Ok(found.map(|found| found.instance)),
    }
}
