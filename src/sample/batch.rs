//! A batch of random valid instances of one block: plain ones, planted ones, and near misses of those.

use std::hash::BuildHasher;

use rand::Rng;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::chance::Random;
use super::generator::Generator;
use super::mutate::neighbor;
use super::notable::NotableValues;
use super::plant::Planter;
use super::style::fill_instance;
use crate::budget::Budget;
use crate::error::Result;
use crate::lang::Model;
use crate::space::Batch;

/// A block is given up after so many draws in a row that failed, or that repeated an earlier one.
const MAX_FAILURES: usize = 3;
const MAX_REPEATS: usize = 12;
/// Planting asks a solver, so the later instances of a batch are neighbors of what it gave.
const MAX_PLANTED: usize = 32;
const MAX_PLANTED_WIDTH: usize = 5000;
/// The budget is looked at after about so many cells.
const POLLED_CELLS: usize = 4096;

pub struct Request<'a> {
    pub model: &'a Model,
    pub notable: &'a NotableValues,
    pub count: usize,
    pub plants: bool,
    pub may_repeat: bool,
    pub budget: Budget,
}

impl Request<'_> {
    /// Adds up to `count` instances. `cells` is any instance of the generator's block.
    pub fn fill(
        &self,
        generator: &mut Generator,
        random: &mut Random,
        mut cells: Vec<i64>,
        batch: &mut Batch,
    ) -> Result<()> {
        let (block, budget) = (generator.block.clone(), self.budget);
        let mut seen = FxHashSet::with_capacity_and_hasher(self.count, FxBuildHasher);
        let (mut planter, mut planted) = (None::<Planter>, Vec::<Vec<i64>>::new());
        let (mut failures, mut repeats, mut unpolled) = (0, 0, POLLED_CELLS);
        while batch.len() < self.count && failures < MAX_FAILURES && repeats < MAX_REPEATS {
            unpolled += cells.len() + 1;
            if unpolled > POLLED_CELLS {
                budget.check()?;
                unpolled = 0;
            }
            let mut is_valid = false;
            if let Some(planter) = planter.as_mut().filter(|_| random.random_ratio(3, 4)) {
                if planted.len() < MAX_PLANTED && random.random_ratio(2, 3) {
                    fill_instance(random, &block, &mut cells);
                    is_valid = planter.plant(random, &block, &mut cells, budget)?
                        && generator.admits(&cells)?;
                    planted.push(if is_valid {
                        cells.clone()
                    } else {
                        batch.cells(0).to_vec()
                    });
                } else if !planted.is_empty() {
                    let parent = &planted[random.random_range(0..planted.len())];
                    let child = neighbor(random, &block, parent, |random, cells| {
                        generator.repair(random, cells)
                    })?;
                    is_valid = child.map(|child| cells = child).is_some();
                }
            }
            if !is_valid && !generator.draw(random, self.notable, &mut cells)? {
                failures += if generator.is_hopeless() {
                    MAX_FAILURES
                } else {
                    1
                };
                continue;
            }
            failures = 0;
            if self.plants && batch.is_empty() && block.cell_count() <= MAX_PLANTED_WIDTH {
                planter = Planter::new(self.model, &block, &cells, budget);
            }
            if self.may_repeat || seen.insert(FxBuildHasher.hash_one(&cells)) {
                batch.push(&cells);
                repeats = 0;
            } else {
                repeats += 1;
            }
        }
        Ok(())
    }
}
