//! One thread's source of instances from a scope.

use std::cell::OnceCell;
use std::sync::Arc;

use itertools::Itertools;
use rand::Rng;

use super::batch::Request;
use super::chance::{Purpose, stream};
use super::draw::Mixer;
use super::extremes::{self, Extreme};
use super::generator::Generator;
use super::mutate::neighbors;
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

pub struct Sampler<'s> {
    scope: &'s Scope<'s>,
    ranges: OnceCell<Result<Ranges>>,
    profile: OnceCell<Profile>,
    notable: NotableValues,
    mixer: Mixer<'s>,
}

impl<'s> Sampler<'s> {
    pub fn new(scope: &'s Scope<'s>) -> Self {
        Self {
            scope,
            ranges: OnceCell::new(),
            profile: OnceCell::new(),
            notable: NotableValues::default(),
            mixer: Mixer::new(scope),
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
        let random = &mut stream(Purpose::Batch, seed, unit);
        let (sizer, model) = (self.sizer(budget)?, &self.scope.problem.model);
        let request = Request {
            model,
            notable: &self.notable,
            count,
            plants: random.random_bool(self.profile(budget)?.planting),
            may_repeat: false,
            budget,
        };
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
        &mut self,
        block: &Arc<Block>,
        seed: u64,
        unit: u64,
        count: usize,
        budget: Budget,
    ) -> Result<Batch> {
        if self.scope.problem.graphs.is_empty() {
            return self.mixer.mixed(block, seed, unit, count, budget);
        }
        let (model, profile) = (&self.scope.problem.model, self.profile(budget)?);
        let random = &mut stream(Purpose::Draw, seed, unit);
        let request = Request {
            model,
            notable: &NotableValues::default(),
            count,
            plants: random.random_bool(profile.planting),
            may_repeat: true,
            budget,
        };
        let (cells, mut batch) = (block.first(), Batch::new(block.clone()));
        let mut generator =
            Generator::new(model, &profile.hints, block.clone(), &cells, count, budget)?;
        request.fill(&mut generator, random, cells, &mut batch)?;
        Ok(batch)
    }

    pub fn draw(
        &mut self,
        seed: u64,
        unit: u64,
        count: usize,
        budget: Budget,
    ) -> Result<Vec<Batch>> {
        self.mixer.draw(seed, unit, count, budget)
    }

    pub fn draw_within(
        &mut self,
        ceiling: usize,
        seed: u64,
        unit: u64,
        count: usize,
        budget: Budget,
    ) -> Result<Vec<Batch>> {
        self.mixer.draw_within(ceiling, seed, unit, count, budget)
    }

    pub fn widest_spared(&self) -> usize {
        self.mixer.widest_spared()
    }

    pub fn corners(&self, budget: Budget) -> Result<Vec<Batch>> {
        self.mixer.corners(budget)
    }
}
