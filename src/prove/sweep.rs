//! The other route through a shape: one instance after another, each for every choice.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::worst::Record;
use super::{Prover, Seen};
use crate::audit::{Mode, Unit, Worker, in_order};
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::questions::{Reading, Table};
use crate::space::{Block, Cursor, Instance};

/// Positions in a unit of work: at least so many, and so many units to a block.
const GRAIN: u128 = 512;
const MAX_STRETCHES: u128 = 1 << 24;

pub struct Sweep<'a> {
    prover: &'a Prover<'a>,
    block: Arc<Block>,
    /// Every instance before this position is done.
    position: u128,
    table: Option<Table>,
}

/// What a stretch holds: an instance on which the rule fails, or else its worst one.
type Yield = ControlFlow<Instance, Option<Record>>;

impl<'a> Sweep<'a> {
    pub fn new(prover: &'a Prover<'a>, block: &Arc<Block>) -> Self {
        Self {
            prover,
            block: block.clone(),
            position: 0,
            table: None,
        }
    }

    pub fn share_done(&self) -> f64 {
        self.position as f64 / self.block.size() as f64
    }

    /// Takes on no more work after `until`. It breaks at a failing instance or the block's end.
    pub(super) fn advance(
        &mut self,
        seen: &mut Seen,
        until: Budget,
    ) -> Result<ControlFlow<Option<Instance>>> {
        let (prover, block) = (self.prover, self.block.clone());
        if block.size() == u128::MAX {
            return Err(Error::undecided("the shape is too large to enumerate"));
        }
        let cursor = || {
            Cursor::new(
                &prover.scope.problem.model,
                block.clone(),
                Budget::ambient(),
            )
        };
        let failing = if prover.about_ratio {
            let table = self.table()?;
            let start = || Ok((cursor()?, table.clone()));
            self.over_stretches(seen, until, start, |(cursor, table), positions| {
                read_stretch(cursor, table, positions, prover.budget)
            })?
        } else {
            let start = || Worker::new(prover.scope, &prover.settings);
            self.over_stretches(seen, until, start, |worker, positions| {
                let block = block.clone();
                examine(prover, worker, &Unit::Stretch { block, positions })
            })?
        };
        if failing.is_none() && self.position < block.size() {
            return match prover.budget.is_spent() {
                true => Err(prover.budget.error()),
                false => Ok(ControlFlow::Continue(())),
            };
        }
        if seen.example.is_none() && failing.is_none() {
            let mut cursor = cursor()?;
            cursor.start_stretch(0..block.size());
            let first = cursor.next(prover.budget)?.map(<[i64]>::to_vec);
            seen.example = first.map(|cells| Instance { block, cells });
        }
        Ok(ControlFlow::Break(failing))
    }

    fn table(&mut self) -> Result<Table> {
        if self.table.is_none() {
            self.table = Table::of(self.prover.rule.subject, &self.block, self.prover.budget)?;
        }
        let too_many = || Error::undecided("the shape has too many answers to enumerate");
        self.table.clone().ok_or_else(too_many)
    }

    fn over_stretches<S>(
        &mut self,
        seen: &mut Seen,
        until: Budget,
        start: impl Fn() -> Result<S> + Sync,
        work: impl Fn(&mut S, Range<u128>) -> Result<Yield> + Sync,
    ) -> Result<Option<Instance>> {
        let (size, first, prover) = (self.block.size(), self.position, self.prover);
        let step = GRAIN.max(size / MAX_STRETCHES);
        let starts = std::iter::successors(Some(first), |start| start.checked_add(step));
        let stretches = starts
            .take_while(|&start| start < size && (start == first || !until.is_spent()))
            .map(|start| start..size.min(start.saturating_add(step)));
        let mut failing = None;
        in_order(
            stretches,
            prover.settings.jobs,
            start,
            |state, positions: Range<u128>| Ok((positions.end, work(state, positions)?)),
            |(end, found)| {
                self.position = end;
                match found {
                    ControlFlow::Break(instance) => failing = Some(instance),
                    ControlFlow::Continue(Some(record)) => record.offer(&mut seen.worst),
                    ControlFlow::Continue(None) => {}
                }
                Ok(failing
                    .as_ref()
                    .map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(())))
            },
        )?;
        Ok(failing)
    }
}

fn examine(prover: &Prover, worker: &mut Worker, unit: &Unit) -> Result<Yield> {
    let mode = Mode {
        stop_at_failure: true,
        ..Mode::default()
    };
    let tally = worker
        .run(unit, &[prover.candidate], mode, prover.budget)?
        .remove(0);
    match (tally.is_thorough(), tally.smallest, tally.limit) {
        (_, Some(failure), _) => Ok(ControlFlow::Break(failure.instance)),
        (true, ..) => Ok(ControlFlow::Continue(None)),
        (_, _, Some(limit)) => Err(Error::undecided(limit)),
        _ if tally.sampled > 0 => Err(Error::undecided("the rule has too many choices to try")),
        _ => Err(prover.budget.error()),
    }
}

fn read_stretch(
    cursor: &mut Cursor,
    table: &mut Table,
    positions: Range<u128>,
    budget: Budget,
) -> Result<Yield> {
    let (block, mut worst) = (cursor.block.clone(), None::<Record>);
    cursor.start_stretch(positions);
    while let Some(cells) = cursor.next(budget)? {
        let instance = || Instance {
            block: block.clone(),
            cells: cells.to_vec(),
        };
        match table.read(cells) {
            Reading::Faulty => return Ok(ControlFlow::Break(instance())),
            Reading::Impossible => {}
            Reading::Ratio(ratio) => {
                if !ratio.is_defined()
                    || worst
                        .as_ref()
                        .is_none_or(|worst| !worst.ratio.is_worse_than(ratio))
                {
                    Record::new(instance(), ratio)?.offer(&mut worst);
                }
            }
        }
    }
    Ok(ControlFlow::Continue(worst))
}
