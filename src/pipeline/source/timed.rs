//! Draws within limits for a slice of work: as many instances as the judge can take in it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::unit::{BATCH_CELLS, Examine, Tools};
use crate::budget::Budget;
use crate::error::{Decided, Result};
use crate::sample::Limit;
use crate::space::{Batch, Instance};

/// One unit's instances.
pub struct Draw {
    pub number: u64,
    pub limits: Vec<Limit>,
    pub blocks: usize,
    pub count: usize,
    /// More instances follow, in ever longer rounds, until so much work is done.
    pub slice: Duration,
    pub patience: Duration,
    /// Stays unset if drawing stalls, and is empty if the limits hold no valid instance.
    pub drawn: Arc<OnceLock<Vec<u64>>>,
}

impl Draw {
    pub fn run(mut self, tools: &mut Tools, budget: Budget, examine: &mut Examine) -> Result<()> {
        let (started, sampler) = (budget.work(), &tools.sampler);
        let (mut count, mut total) = (self.count.div_ceil(self.blocks), 0);
        for round in 0..64 {
            let mut batches = Vec::new();
            for block in 0..self.blocks as u64 {
                let stream = self.number << 16 | round << 8 | block;
                let drawn = sampler.batch(
                    &self.limits,
                    tools.seed,
                    stream,
                    count,
                    budget.within(self.patience),
                );
                match drawn.within_limits()? {
                    Some(batch) => batches.extend(batch.filter(|batch| !batch.is_empty())),
                    None if batches.is_empty() => return Ok(()),
                    None => break,
                }
            }
            let Some(first) = batches.first() else {
                self.drawn.get_or_init(Vec::new);
                return Ok(());
            };
            let sizes = self.drawn.get_or_init(|| sampler.measure(first, 0));
            let cells: usize = batches
                .iter()
                .map(|batch| batch.len() * batch.block.cell_count())
                .sum();
            let is_drained = batches.iter().all(|batch| batch.len() < count);
            total += count;
            if !examine(&batches)? || is_drained {
                break;
            }
            // Later rounds keep to the sizes of the first, whose shape is compiled by now.
            for ((limit, &size), quantity) in
                self.limits.iter_mut().zip(sizes).zip(sampler.quantities()?)
            {
                if quantity.is_size && self.blocks == 1 {
                    *limit = Limit::Exactly(size);
                }
            }
            let spent = budget.work().saturating_sub(started);
            let left = self.slice.saturating_sub(spent).div_duration_f64(spent);
            let room = count * BATCH_CELLS / cells.max(count);
            count = ((total as f64 * left.min(4.0)) as usize).min(room);
            if count < total.div_ceil(4) {
                break;
            }
        }
        Ok(())
    }

    pub fn mutate(
        self,
        parents: &[Instance],
        tools: &mut Tools,
        budget: Budget,
        examine: &mut Examine,
    ) -> Result<()> {
        let (count, budget) = (4 * self.count, budget.within(self.patience));
        let children = tools
            .sampler
            .mutate(parents, tools.seed, self.number, count, budget);
        let children: Option<Vec<Batch>> = children.within_limits()?;
        children.map_or(Ok(()), |children| examine(&children).map(drop))
    }
}
