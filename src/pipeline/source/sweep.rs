//! Every valid instance, block by block, in stretches of positions.
//!
//! Run folders name a stretch by its number, so where the cuts lie must not change.

use std::ops::Range;
use std::sync::Arc;

use super::unit::{BATCH_CELLS, PROCESS_UNIT, Unit};
use crate::candidate::{Candidate, Setup, Speed};
use crate::space::{Batch, Block, Cursor};

/// A scope with more positions is not swept.
pub const MAX_SWEEP: u128 = 1_000_000_000_000_000_000;
/// A block is cut into at most this many stretches for each shard.
const MAX_STRETCHES: u128 = 1 << 16;

/// How many positions make a unit of reasonable length for these candidates.
pub fn stretch_length<'c>(setup: Setup, candidates: impl Iterator<Item = &'c Candidate>) -> u128 {
    match candidates.map(|candidate| candidate.subject.speed()).max() {
        Some(Speed::Process) if setup.format.cases.is_none() => PROCESS_UNIT as u128,
        Some(Speed::Native) | None if !setup.settings.cross_check => 1 << 13,
        _ => 1000,
    }
}

/// Cuts the blocks into stretches of about `length` positions. A block's number of stretches is a
/// multiple of `shards` if it has that many positions, so taking them in turn shares it evenly.
pub fn stretches(
    blocks: &[Arc<Block>],
    length: u128,
    shards: u128,
) -> impl Iterator<Item = Unit> + Send + '_ {
    blocks.iter().flat_map(move |block| {
        let size = block.instance_count();
        let count = (size.div_ceil(length * shards).min(MAX_STRETCHES) * shards).min(size);
        let edge = move |piece: u128| size / count * piece + (size % count).min(piece);
        (0..count).map(move |piece| stretch(block.clone(), edge(piece)..edge(piece + 1)))
    })
}

/// The valid instances at these positions of a block.
pub fn stretch(block: Arc<Block>, positions: Range<u128>) -> Unit {
    Unit::new(
        positions.end - positions.start,
        move |tools, budget, examine| {
            let kept = tools
                .cursor
                .take()
                .filter(|cursor| cursor.block.key == block.key);
            let fresh = || Cursor::new(&tools.scope.problem.model, block.clone(), budget);
            let cursor = tools.cursor.insert(kept.map_or_else(fresh, Ok)?);
            cursor.start_stretch(positions);
            let capacity = (BATCH_CELLS / block.cell_count().max(1)).max(1);
            let mut batch = [Batch::new(block)];
            loop {
                batch[0].clear();
                while batch[0].len() < capacity
                    && let Some(cells) = cursor.next(budget)?
                {
                    batch[0].push(cells);
                }
                if batch[0].is_empty() || !examine(&batch)? {
                    return Ok(());
                }
            }
        },
    )
}
