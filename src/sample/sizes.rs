//! Which blocks a unit samples, and how many instances each gets.

use std::cell::RefCell;
use std::sync::Arc;

use rand::Rng;

use super::chance::{Random, any_value, log_uniform, ranked};
use super::style::Style;
use crate::error::Result;
use crate::ir::{Domain, IndexRange};
use crate::space::{Block, Scope};

/// Among so few sizes the small ones need little favor.
const FEW_SIZES: u64 = 16;
const MODEST_SIZES: u64 = 10;
/// Instances with fewer cells than this cost about the same.
pub const SMALL_WIDTH: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Logarithmic,
    Uniform,
    Greatest,
    Least,
    /// Among the first few.
    Modest,
}

impl Reach {
    fn any(random: &mut Random) -> Self {
        match random.random_range(0..100) {
            0..64 => Self::Logarithmic,
            64..90 => Self::Uniform,
            90..98 => Self::Greatest,
            _ => Self::Least,
        }
    }

    fn pick(self, random: &mut Random, sizes: &Domain) -> Option<i64> {
        let (least, greatest) = sizes.hull()?;
        let reach = if self != Self::Modest && random.random_ratio(1, 4) {
            Self::any(random)
        } else {
            self
        };
        Some(match reach {
            Self::Logarithmic if sizes.size() > FEW_SIZES || random.random_ratio(1, 3) => {
                // The very first sizes hold few instances, so the scale starts further up.
                loop {
                    let rank = log_uniform(random, sizes.size()) - 1;
                    if rank >= 3 || random.random_range(0..4) <= rank {
                        break ranked(sizes, rank);
                    }
                }
            }
            Self::Logarithmic | Self::Uniform => any_value(random, sizes),
            Self::Greatest => greatest,
            Self::Least => least,
            Self::Modest => ranked(
                sizes,
                random.random_range(0..sizes.size().min(MODEST_SIZES)),
            ),
        })
    }
}

/// `None` when the choices left some input without a value.
pub fn any_block(scope: &Scope, random: &mut Random, modest: bool) -> Result<Option<Arc<Block>>> {
    let reach = if modest {
        Reach::Modest
    } else {
        Reach::any(random)
    };
    // Lists of open length are often meant to be parallel.
    let parallel = random.random_ratio(2, 3);
    let mut previous = None;
    let random = RefCell::new(random);
    scope.block(
        &mut |_, _, lengths| {
            previous = previous
                .filter(|&length| parallel && lengths.contains(length))
                .or_else(|| reach.pick(&mut random.borrow_mut(), lengths));
            Some(IndexRange::of_length(previous? as usize))
        },
        &mut |_, input| {
            let random = &mut **random.borrow_mut();
            if input.cells.len() == 1 {
                return Some(vec![reach.pick(random, &input.domain)?]);
            }
            let mut cells = vec![0; input.cells.len()];
            Style::any(random).fill_input(random, input, &mut cells);
            Some(cells)
        },
    )
}

/// Shares out `count` instances, at least one each: fewer to wide blocks, and to those so small
/// that they would repeat themselves.
pub fn quotas(blocks: &[&Block], count: usize) -> Vec<usize> {
    let facts: Vec<_> = blocks
        .iter()
        .map(|block| (block.cell_count().max(SMALL_WIDTH), block.instance_count()))
        .map(|(width, size)| ((width * width.isqrt()).isqrt(), size))
        .collect();
    let mut quotas = vec![1; blocks.len()];
    for _ in blocks.len()..count {
        let burden = |&index: &usize| {
            let ((cost, size), quota) = (facts[index], quotas[index]);
            (quota + 1) * cost * if quota as u128 >= size / 2 { 8 } else { 1 }
        };
        if let Some(index) = (0..blocks.len()).min_by_key(burden) {
            quotas[index] += 1;
        }
    }
    quotas
}
