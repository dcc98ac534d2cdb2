//! Draws the instances of one block: styled ones, planted ones, and near misses of those.

use std::sync::Arc;

use rand::Rng;

use crate::budget::Budget;
use crate::error::Result;
use crate::lang::Model;
use crate::sample::chance::Random;
use crate::sample::mutate::neighbor;
use crate::sample::plant::Planter;
use crate::sample::repair::Mender;
use crate::sample::style::fill_instance;
use crate::space::{Batch, Block};

const STYLE_TRIES: usize = 16;

/// `planting` gives the chance that the batch has planted instances. Then half of them are, and a
/// quarter are near misses of those.
pub fn mixed(
    model: &Model,
    block: &Arc<Block>,
    random: &mut Random,
    count: usize,
    planting: impl FnOnce() -> Result<f64>,
    budget: Budget,
) -> Result<Batch> {
    let mut batch = Batch::new(block.clone());
    let Some(mut mender) = Mender::new(model, block.clone(), budget)? else {
        return Ok(batch);
    };
    let Some(mut valid) = styled(&mut mender, random, budget)? else {
        return Ok(batch);
    };
    let plants = block.instance_count() > 1 && random.random_bool(planting()?);
    let mut planter = plants
        .then(|| Planter::new(model, block, &valid, budget))
        .flatten();
    for turn in 0..count {
        let mut next = match &mut planter {
            Some(planter) if turn.is_multiple_of(2) => {
                let mut cells = block.first();
                fill_instance(random, block, &mut cells);
                let is_planted = planter.plant(random, block, &mut cells, budget)?;
                (is_planted && mender.admits(&cells, budget)?).then_some(cells)
            }
            Some(_) if random.random() => neighbor(random, block, &valid, |random, cells| {
                mender.mend(random, cells, budget)
            })?,
            _ => None,
        };
        // On the first turn, the instance that was found first is still unused.
        if next.is_none() && turn > 0 {
            next = styled(&mut mender, random, budget)?;
        }
        valid = next.unwrap_or(valid);
        batch.push(&valid);
    }
    Ok(batch)
}

pub fn styled(
    mender: &mut Mender,
    random: &mut Random,
    budget: Budget,
) -> Result<Option<Vec<i64>>> {
    let mut cells = mender.block.first();
    for _ in 0..STYLE_TRIES {
        fill_instance(random, &mender.block, &mut cells);
        if mender.mend(random, &mut cells, budget)? {
            return Ok(Some(cells));
        }
    }
    Ok(None)
}
