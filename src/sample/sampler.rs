//! One thread's source of instances from a scope.

use std::cell::OnceCell;
use std::sync::Arc;

use itertools::Itertools;
use rand::Rng;

use super::batch::Request;
use super::chance::{Purpose, Random, stream};
use super::extremes::{self, Extreme};
use super::generator::Generator;
use super::mixed::{mixed, planting_share};
use super::mutate::{neighbors, rescaled};
use super::notable::NotableValues;
use super::profile::{Profile, Ranges, within_limits};
use super::quantity::{Limit, Quantity};
use super::sizing::Sizer;
use super::uniform::uniform;
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::Domain;
use crate::space::{Batch, Block, Instance, Scope};

/// A batch gives up after so many choices of sizes, or this fraction as many that had to be searched.
const SIZE_TRIES: usize = 128;
const SEARCH_COST: usize = 16;
/// Each block costs the judge a compilation.
const BLOCKS_PER_DRAW: usize = 4;
/// The limits on the sizes of a draw's blocks, in turn. A wide instance costs as much as hundreds
/// of narrow ones, so only some reach for the whole range, and those are few to a batch.
const SIZE_CAPS: [u64; 15] = [16, 8, 48, 12, 8, u64::MAX, 24, 6, 12, 128, 8, 16, 32, 10, 8];
const BATCH_CELLS: usize = 1 << 13;

pub struct Sampler<'s> {
    scope: &'s Scope<'s>,
    ranges: OnceCell<Result<Ranges>>,
    profile: OnceCell<Profile>,
    notable: NotableValues,
    /// How much of a mixed draw is planted.
    mixed_planting: OnceCell<f64>,
}

impl<'s> Sampler<'s> {
    pub fn new(scope: &'s Scope<'s>) -> Self {
        Self {
            scope,
            ranges: OnceCell::new(),
            profile: OnceCell::new(),
            notable: NotableValues::default(),
            mixed_planting: OnceCell::new(),
        }
    }

    /// Values and sizes around these, such as a candidate's constants, are drawn often.
    pub fn set_constants(&mut self, constants: &[i64]) {
        self.notable = NotableValues::with_constants(constants);
    }

    fn ranges(&self) -> Result<&Ranges> {
        let ranges = self.ranges.get_or_init(|| Ranges::of(self.scope));
        ranges.as_ref().map_err(Clone::clone)
    }

    fn profile(&self, budget: Budget) -> Result<&Profile> {
        if let Some(profile) = self.profile.get() {
            return Ok(profile);
        }
        // It is found once, so it is no part of the work that one draw is allowed.
        let profile = Profile::of(self.scope, self.ranges()?, budget.renewed())?;
        Ok(self.profile.get_or_init(|| profile))
    }

    fn sizer(&self, budget: Budget) -> Result<Sizer<'_>> {
        Ok(self
            .ranges()?
            .sizer(self.scope, &self.profile(budget)?.hints, budget))
    }

    /// One for each input, in their order, and then one for each length that the model leaves open.
    pub fn quantities(&self) -> Result<&[Quantity]> {
        Ok(&self.ranges()?.quantities)
    }

    /// The magnitude of each quantity in one instance of a batch.
    pub fn measure(&self, batch: &Batch, index: usize) -> Vec<u64> {
        let quantities = self.quantities().unwrap_or_default().iter();
        quantities
            .map(|quantity| quantity.measure(&batch.block, batch.cells(index)))
            .collect()
    }

    /// The values of a quantity at which programs tend to break: first those around the constants,
    /// then the others, each in ascending order.
    pub fn notable_sizes(&self, quantity: usize) -> Vec<u64> {
        let quantity = self.quantities().unwrap_or_default().get(quantity);
        let span = quantity.map(|one| Domain::range(one.least as i64, one.greatest as i64));
        let span = span.unwrap_or_default();
        self.notable.all_in(&span).map(i64::unsigned_abs).collect()
    }

    /// Up to `count` different valid instances of the same sizes, with one limit per quantity.
    /// `None` when bounded effort finds none.
    pub fn batch(
        &self,
        limits: &[Limit],
        seed: u64,
        unit: u64,
        count: usize,
        budget: Budget,
    ) -> Result<Option<Batch>> {
        self.batch_by_width(
            limits,
            &mut stream(Purpose::Batch, seed, unit),
            &|_| count,
            budget,
        )
    }

    /// `count` valid instances from all over the scope; fewer only when bounded effort finds none.
    pub fn draw(&self, seed: u64, unit: u64, count: usize, budget: Budget) -> Result<Vec<Batch>> {
        let (random, quantities) = (&mut stream(Purpose::Draw, seed, unit), self.quantities()?);
        let is_one_block = quantities
            .iter()
            .all(|one| !one.is_size || one.least == one.greatest);
        let share = if is_one_block {
            count
        } else {
            count.div_ceil(BLOCKS_PER_DRAW)
        };
        let (mut batches, mut left) = (Vec::new(), count);
        let first = BLOCKS_PER_DRAW * (unit % SIZE_CAPS.len() as u64) as usize;
        let mut caps = SIZE_CAPS.into_iter().cycle().skip(first);
        while let (1.., Some(cap)) = (left, caps.next()) {
            let wanted = |width: usize| (BATCH_CELLS / width.max(1)).clamp(1, share.min(left));
            let mut within = |cap| {
                let limit = |one: &Quantity| {
                    if one.is_size {
                        Limit::AtMost(cap)
                    } else {
                        Limit::NONE
                    }
                };
                self.batch_by_width(
                    &quantities.iter().map(limit).collect_vec(),
                    random,
                    &wanted,
                    budget,
                )
            };
            // The valid sizes may all be greater than the cap, or all far less.
            let mut found = [cap, u64::MAX, SIZE_CAPS[1]]
                .into_iter()
                .dedup()
                .map(&mut within);
            let Some(batch) = found.find_map(Result::transpose).transpose()? else {
                break;
            };
            left -= batch.len();
            batches.push(batch);
        }
        Ok(batches)
    }

    fn batch_by_width(
        &self,
        limits: &[Limit],
        random: &mut Random,
        count_for: &dyn Fn(usize) -> usize,
        budget: Budget,
    ) -> Result<Option<Batch>> {
        let (sizer, model) = (self.sizer(budget)?, &self.scope.problem.model);
        let mut spent = 0;
        while spent < SIZE_TRIES {
            budget.check()?;
            spent += 1;
            let Some(sizes) = sizer.random(random, limits, &self.notable)? else {
                continue;
            };
            let Some(part) = within_limits(&sizes, limits, sizer.hints) else {
                continue;
            };
            let (cells, mut batch) = (part.first(), Batch::new(sizes.block));
            let count = count_for(cells.len());
            let request = Request {
                model,
                notable: &self.notable,
                count,
                plants: random.random_bool(self.profile(budget)?.planting(cells.len())),
                may_repeat: false,
                budget,
            };
            let mut generator = Generator::new(model, sizer.hints, part, &cells, count, budget)?;
            request.fill(&mut generator, random, cells, &mut batch)?;
            if !batch.is_empty() {
                return Ok(Some(batch));
            }
            spent += if generator.is_hopeless() {
                0
            } else {
                SEARCH_COST
            };
        }
        Ok(None)
    }

    pub fn extremes(&self, budget: Budget) -> Result<Vec<Extreme>> {
        Ok(extremes::list(self.sizer(budget)?))
    }

    /// `None` when no valid instance is found that is like this extreme.
    pub fn extreme(
        &self,
        extreme: &Extreme,
        seed: u64,
        budget: Budget,
    ) -> Result<Option<Instance>> {
        budget.check()?;
        let unit = extreme.name.bytes().map_into::<u64>().sum();
        extreme.build(
            self.sizer(budget)?,
            &mut stream(Purpose::Extreme, seed, unit),
        )
    }

    /// `count` valid neighbors of some of the parents; fewer when they have hardly any.
    pub fn mutate(
        &self,
        parents: &[Instance],
        seed: u64,
        unit: u64,
        count: usize,
        budget: Budget,
    ) -> Result<Vec<Batch>> {
        let random = &mut stream(Purpose::Mutate, seed, unit);
        neighbors(
            self.scope,
            &self.profile(budget)?.hints,
            random,
            parents,
            count,
            budget,
        )
    }

    /// An instance of the same sizes whose values are in about the same proportions, and go up to
    /// `greatest` if that is given.
    pub fn rescale(
        &self,
        parent: &Instance,
        greatest: Option<u64>,
        random: &mut Random,
        budget: Budget,
    ) -> Result<Option<Instance>> {
        let (hints, quantities) = (&self.profile(budget)?.hints, self.quantities()?);
        let is_value = |input: usize| {
            let quantity = &quantities[input];
            !quantity.is_size && quantity.greatest > 1 && !hints.is_in_graph(input)
        };
        rescaled(
            self.scope, hints, random, parent, &is_value, greatest, budget,
        )
    }

    /// Up to `count` instances, independent and uniform among the block's valid ones.
    pub fn uniform(
        &self,
        block: &Arc<Block>,
        seed: u64,
        unit: u64,
        count: usize,
        budget: Budget,
    ) -> Result<Batch> {
        uniform(
            self.scope.problem,
            block,
            &mut stream(Purpose::Uniform, seed, unit),
            count,
            budget,
        )
    }

    /// Varied instances of one block, repeats and all.
    pub fn mixed(
        &self,
        block: &Arc<Block>,
        seed: u64,
        unit: u64,
        count: usize,
        budget: Budget,
    ) -> Result<Batch> {
        let (model, random) = (
            &self.scope.problem.model,
            &mut stream(Purpose::Draw, seed, unit),
        );
        if self.scope.problem.graphs.is_empty() {
            let planting = || match self.mixed_planting.get() {
                Some(&share) => Ok(share),
                None => planting_share(self.scope, budget)
                    .map(|share| *self.mixed_planting.get_or_init(|| share)),
            };
            return mixed(model, block, random, count, planting, budget);
        }
        let profile = self.profile(budget)?;
        let request = Request {
            model,
            notable: &NotableValues::default(),
            count,
            plants: random.random_bool(profile.planting(block.cell_count())),
            may_repeat: true,
            budget,
        };
        let (cells, mut batch) = (block.first(), Batch::new(block.clone()));
        let mut generator =
            Generator::new(model, &profile.hints, block.clone(), &cells, count, budget)?;
        request.fill(&mut generator, random, cells, &mut batch)?;
        Ok(batch)
    }
}
