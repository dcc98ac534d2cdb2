//! A fixed number of seeded draws. Each unit depends on nothing but the seed and its own number,
//! so any of them can be drawn again, anywhere.

use std::sync::Arc;

use super::unit::Unit;
use crate::space::Block;

/// The most instances in one draw. Mixed draws are shorter, since each has a style of its own.
const RANDOM_DRAW: u64 = 64;
const UNIFORM_DRAW: u64 = 500;
const MIXED_DRAW: u64 = 50;

/// The number and the length of each part of `total`.
fn parts(total: u64, length: u64) -> impl Iterator<Item = (u64, usize)> + Send {
    (0..total.div_ceil(length))
        .map(move |index| (index, length.min(total - index * length) as usize))
}

/// Varied instances from all over the scope.
pub fn draws(total: u64) -> impl Iterator<Item = Unit> + Send {
    parts(total, RANDOM_DRAW).map(|(index, count)| {
        Unit::new(count as u128, move |tools, budget, examine| {
            examine(&tools.sampler.draw(tools.seed, index, count, budget)?).map(drop)
        })
    })
}

/// Instances of one block. They are the same whatever other blocks are sampled.
pub fn samples(
    block: Arc<Block>,
    is_uniform: bool,
    total: u64,
) -> impl Iterator<Item = Unit> + Send {
    let mix = |hash: u64, &word: &i64| {
        (hash.rotate_left(23) ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    let first_stream = block.key.iter().fold(1, mix);
    let length = if is_uniform { UNIFORM_DRAW } else { MIXED_DRAW };
    parts(total, length).map(move |(index, count)| {
        let (block, stream) = (block.clone(), first_stream.wrapping_add(index));
        Unit::new(count as u128, move |tools, budget, examine| {
            let batch = match is_uniform {
                true => tools
                    .sampler
                    .uniform(&block, tools.seed, stream, count, budget)?,
                false => tools
                    .sampler
                    .mixed(&block, tools.seed, stream, count, budget)?,
            };
            examine(&[batch]).map(drop)
        })
    })
}
