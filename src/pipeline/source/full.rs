//! Every valid instance, block by block, in units that are full however few instances are valid.
//!
//! A stretch of positions may hold only a handful, and a program would be started for each handful.

use std::sync::Arc;

use super::unit::{BATCH_CELLS, Next, Source, Unit};
use crate::budget::Budget;
use crate::error::Result;
use crate::space::{Batch, Block, Cursor, Scope};

pub struct FullUnits<'s> {
    scope: &'s Scope<'s>,
    blocks: std::slice::Iter<'s, Arc<Block>>,
    length: usize,
    /// In the block at hand, with the positions that have been handed out.
    cursor: Option<(Cursor<'s>, u128)>,
    /// An error has cost some instances, so nothing later may be handed out.
    has_dropped: bool,
}

impl<'s> FullUnits<'s> {
    pub fn new(scope: &'s Scope<'s>, blocks: &'s [Arc<Block>], length: usize) -> Self {
        Self {
            blocks: blocks.iter(),
            cursor: None,
            has_dropped: false,
            scope,
            length,
        }
    }
}

impl Source for FullUnits<'_> {
    fn next_unit(&mut self, budget: Budget) -> Result<Next> {
        if self.has_dropped {
            return Ok(Next::Stopped);
        }
        if self.cursor.is_none() && self.blocks.len() == 0 {
            return Ok(Next::Exhausted);
        }
        self.has_dropped = true;
        budget.check()?;
        let (mut cursor, from) = match self.cursor.take() {
            Some(begun) => begun,
            None => {
                let block = self.blocks.next().expect("one is left").clone();
                let mut cursor = Cursor::new(&self.scope.problem.model, block, budget)?;
                cursor.start_stretch(0..u128::MAX);
                (cursor, 0)
            }
        };
        let block = cursor.block.clone();
        let length = (BATCH_CELLS / block.cell_count().max(1)).clamp(1, self.length);
        let (mut batch, mut to) = (Batch::new(block.clone()), block.instance_count());
        while batch.len() < length
            && let Some(cells) = cursor.next(budget)?
        {
            batch.push(cells);
        }
        if batch.len() == length {
            to = cursor.position() + 1;
            self.cursor = Some((cursor, to));
        }
        self.has_dropped = false;
        let mut unit = Unit::of(vec![batch]);
        unit.label.extent = to - from;
        Ok(Next::Unit(unit))
    }
}
