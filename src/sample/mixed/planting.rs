//! How much of a mixed draw to plant. That is costly, so it follows how often styled instances from
//! all over the scope lack an answer.

use std::cell::RefCell;
use std::sync::Arc;

use rand::Rng;

use super::draw::styled;
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::{Domain, IndexRange};
use crate::order::Order;
use crate::sample::chance::{Purpose, Random, any_value, log_uniform, ranked, stream};
use crate::sample::plant::is_easily_solved;
use crate::sample::repair::Mender;
use crate::sample::style::Style;
use crate::space::{Block, Instance, Scope};

/// The most instances, and about the most cells, that are solved.
const PROBES: usize = 16;
const PROBE_CELLS: usize = 3000;
/// A block with more cells is drawn again, so many times.
const NARROW: usize = 256;
const NARROW_TRIES: usize = 8;
/// The search gives up after so many blocks that are plainly invalid, or this fraction as many that
/// had to be searched.
const BLOCK_TRIES: usize = 4096;
const SEARCH_COST: usize = 32;
/// After so many setbacks, blocks are taken however costly.
const MAX_PASSED_OVER: u32 = 8;
/// Among so few sizes the small ones need little favor.
const FEW_SIZES: u64 = 16;
const MODEST_SIZES: u64 = 10;

pub fn planting_share(scope: &Scope, budget: Budget) -> Result<f64> {
    let mut probes = probes(scope, &mut stream(Purpose::Probe, 0, 0), budget)?;
    probes.order_by_key(|probe| probe.cells.len());
    let (mut tried, mut unsolved, mut cells) = (0, 0, 0);
    for probe in &probes {
        if cells > PROBE_CELLS || unsolved * 4 >= probes.len() {
            break;
        }
        unsolved += usize::from(!is_easily_solved(
            &scope.problem.model,
            &probe.block,
            &probe.cells,
            budget,
        )?);
        (tried, cells) = (tried + 1, cells + probe.cells.len());
    }
    let share = 4.0 * f64::from(unsolved as u32) / f64::from(tried.max(1));
    Ok(share.clamp(0.01, 1.0))
}

/// A block whose preconditions prove costly is a setback, and makes modest sizes likelier.
fn probes(scope: &Scope, random: &mut Random, budget: Budget) -> Result<Vec<Instance>> {
    let (mut probes, mut spent, mut setbacks) = (Vec::new(), 0, 0);
    while probes.len() < PROBES && spent < BLOCK_TRIES {
        budget.check()?;
        let modest = setbacks > 0 && !random.random_ratio(1, (4 * setbacks).min(16));
        let mut block = any_block(scope, random, modest)?;
        for _ in 0..NARROW_TRIES {
            if block
                .as_ref()
                .is_some_and(|block| block.cell_count() > NARROW)
            {
                block = any_block(scope, random, modest)?;
            }
        }
        let mender = block.map(|block| Mender::new(&scope.problem.model, block, budget));
        let Some(mut mender) = mender.transpose()?.flatten() else {
            spent += 1;
            continue;
        };
        let valid = match setbacks < MAX_PASSED_OVER && mender.is_heavy() {
            true => None,
            false => styled(&mut mender, random, budget)?,
        };
        setbacks += u32::from(valid.is_none() || mender.is_heavy());
        match valid {
            Some(cells) => probes.push(Instance {
                block: mender.block,
                cells,
            }),
            None => spent += SEARCH_COST,
        }
    }
    Ok(probes)
}

#[derive(Clone, Copy, PartialEq)]
enum Spread {
    Logarithmic,
    Uniform,
    Greatest,
    Least,
    /// Among the first few.
    Modest,
}

impl Spread {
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
        let spread = if self != Self::Modest && random.random_ratio(1, 4) {
            Self::any(random)
        } else {
            self
        };
        Some(match spread {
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
fn any_block(scope: &Scope, random: &mut Random, modest: bool) -> Result<Option<Arc<Block>>> {
    let spread = if modest {
        Spread::Modest
    } else {
        Spread::any(random)
    };
    // Lists of open length are often meant to be parallel.
    let parallel = random.random_ratio(2, 3);
    let mut previous = None;
    let random = RefCell::new(random);
    scope.block(
        &mut |_, _, lengths| {
            previous = previous
                .filter(|&length| parallel && lengths.contains(length))
                .or_else(|| spread.pick(&mut random.borrow_mut(), lengths));
            Some(IndexRange::of_length(previous? as usize))
        },
        &mut |_, input| {
            let random = &mut **random.borrow_mut();
            if input.cells.len() == 1 {
                return Some(vec![spread.pick(random, &input.domain)?]);
            }
            let mut cells = vec![0; input.cells.len()];
            Style::any(random).fill_input(random, input, &mut cells);
            Some(cells)
        },
    )
}
