//! Draws a unit of instances: styled ones, planted ones, and near misses of those.

use std::cell::Cell;
use std::sync::Arc;

use itertools::Itertools;
use rand::Rng;

use super::chance::{Purpose, Random, ranked, stream};
use super::mutate::neighbor;
use super::plant::{Planter, is_easily_solved, relative};
use super::repair::Mender;
use super::sizes::{SMALL_WIDTH, any_block, quotas};
use super::style::fill_instance;
use crate::budget::Budget;
use crate::error::Result;
use crate::space::{Batch, Block, Instance, Scope};

/// Each block costs the oracle a compilation.
const MAX_BLOCKS: usize = 6;
const CORNER_BLOCKS: usize = 3;
const INSTANCES_PER_BLOCK: usize = 4;
/// A unit gives up after so many blocks that are plainly invalid, or this fraction as many that
/// had to be searched.
const BLOCK_TRIES: usize = 4096;
const SEARCH_COST: usize = 32;
/// Each instance pays for setting up a planter of this width; wider ones are set up less often.
const PLANTED_WIDTH: usize = 24;
/// The most cells that units prefer, in turn. A wide instance costs as much as hundreds of
/// narrow ones, so only some units reach for the whole range.
const WIDEST: [usize; 12] = [256, usize::MAX, 48, 48, 128, 48, 48, 256, 48, 48, 128, 48];
const NARROW_TRIES: usize = 8;
/// After so many setbacks, a unit takes blocks however costly.
const MAX_PASSED_OVER: u32 = 8;
const STYLE_TRIES: usize = 16;
/// So many instances in a row may be passed over for being in the unit already.
const MAX_REPEATS: usize = 3;
/// The most instances, and about the most cells, that are solved to learn how much to plant.
const PROBES: usize = 16;
const PROBE_CELLS: usize = 3000;

/// A block, and a valid instance of it.
struct Plot<'s> {
    mender: Mender<'s>,
    valid: Vec<i64>,
}

/// Where a block's planted instances come from.
enum Nursery {
    Planter(Box<Planter>),
    /// An instance planted in a narrower block.
    Cutting(Instance),
}

impl Nursery {
    fn plant(
        &mut self,
        random: &mut Random,
        block: &Block,
        budget: Budget,
    ) -> Result<Option<Vec<i64>>> {
        match self {
            Self::Cutting(cutting) => Ok(Some(relative(
                random,
                &cutting.block,
                &cutting.cells,
                block,
            ))),
            Self::Planter(planter) => {
                let mut cells = block.first();
                fill_instance(random, block, &mut cells);
                Ok(planter
                    .plant(random, block, &mut cells, budget)?
                    .then_some(cells))
            }
        }
    }
}

pub struct Mixer<'s> {
    scope: &'s Scope<'s>,
    /// The share of blocks that get planted instances: a fact of the scope, found on first use.
    planting: Option<f64>,
    /// While blocks that are too large may be passed over: the widest that was.
    spared: Cell<Option<usize>>,
}

impl<'s> Mixer<'s> {
    pub fn new(scope: &'s Scope<'s>) -> Self {
        Self {
            scope,
            planting: None,
            spared: Cell::new(None),
        }
    }

    /// `count` varied valid instances; fewer only when bounded effort finds none.
    pub fn draw(
        &mut self,
        seed: u64,
        unit: u64,
        count: usize,
        budget: Budget,
    ) -> Result<Vec<Batch>> {
        self.spared.set(None);
        self.draw_unit(usize::MAX, seed, unit, count, budget)
    }

    /// The same, mostly with no more cells than `ceiling`. It spares blocks whose preconditions
    /// are too large to check.
    pub fn draw_within(
        &mut self,
        ceiling: usize,
        seed: u64,
        unit: u64,
        count: usize,
        budget: Budget,
    ) -> Result<Vec<Batch>> {
        self.spared.set(Some(0));
        self.draw_unit(ceiling, seed, unit, count, budget)
    }

    pub fn widest_spared(&self) -> usize {
        self.spared.get().unwrap_or(0)
    }

    fn spare(&self, width: usize) {
        self.spared
            .set(self.spared.get().map(|widest| widest.max(width)));
    }

    fn unless_spared<T>(&self, width: usize, found: Result<Option<T>>) -> Result<Option<T>> {
        if found.is_err() {
            self.spare(width);
        }
        match found {
            Err(error) if error.is_too_large() && self.spared.get().is_some() => Ok(None),
            found => found,
        }
    }

    fn draw_unit(
        &mut self,
        ceiling: usize,
        seed: u64,
        unit: u64,
        count: usize,
        budget: Budget,
    ) -> Result<Vec<Batch>> {
        let random = &mut stream(Purpose::Draw, seed, unit);
        let widest = match WIDEST[(unit % WIDEST.len() as u64) as usize] {
            usize::MAX => usize::MAX,
            preferred => preferred.min(ceiling),
        };
        let planting = self.planting(budget)?;
        let wanted = count.div_ceil(INSTANCES_PER_BLOCK).min(MAX_BLOCKS);
        let mut plots = self.plots(random, wanted, widest, budget)?;
        plots.sort_by(|a, b| a.order().cmp(&b.order()));
        let quotas = quotas(
            &plots.iter().map(|plot| &*plot.mender.block).collect_vec(),
            count,
        );
        let mut batches: Vec<Batch> = Vec::new();
        let widths = plots
            .iter()
            .map(|plot| plot.mender.block.cell_count())
            .collect_vec();
        let (mut owed, mut cutting) = (0, None::<Instance>);
        for (index, (mut plot, quota)) in plots.into_iter().zip(quotas).enumerate() {
            let block = plot.mender.block.clone();
            let earlier = batches.pop_if(|batch| batch.block.key == block.key);
            let mut batch = earlier.unwrap_or_else(|| Batch::new(block.clone()));
            let worth = (PLANTED_WIDTH * quota) as f64 / block.cell_count().max(1) as f64;
            let plants = block.instance_count() > 1 && random.random_bool(planting);
            let mut nursery = match &cutting {
                _ if !plants => None,
                Some(cutting) if !random.random_bool(worth.min(1.0)) => {
                    Some(Nursery::Cutting(cutting.clone()))
                }
                _ => Planter::new(&self.scope.problem.model, &block, &plot.valid, budget)
                    .map(|planter| Nursery::Planter(planter.into())),
            };
            // A block that starts to repeat itself leaves the rest to the next, if that is cheap.
            let may_stop = widths
                .get(index + 1)
                .is_some_and(|&next| next <= SMALL_WIDTH + 2 * block.cell_count());
            owed += quota;
            let (mut turn, mut repeats) = (0, 0);
            while owed > 0 && !(may_stop && repeats > MAX_REPEATS) {
                plot.advance(random, nursery.as_mut(), turn, budget)?;
                if turn == 0 && matches!(nursery, Some(Nursery::Planter(_))) {
                    cutting = Some(Instance {
                        block: block.clone(),
                        cells: plot.valid.clone(),
                    });
                }
                turn += 1;
                let is_new = (0..batch.len()).all(|earlier| batch.cells(earlier) != plot.valid);
                repeats = if is_new { 0 } else { repeats + 1 };
                if is_new || (!may_stop && repeats > MAX_REPEATS) {
                    batch.push(&plot.valid);
                    owed -= 1;
                }
            }
            batches.push(batch);
        }
        Ok(batches)
    }

    /// In a few small blocks, the valid instances with every cell at or next to one end of its range.
    pub fn corners(&self, budget: Budget) -> Result<Vec<Batch>> {
        self.spared.set(Some(0));
        let random = &mut stream(Purpose::Probe, 0, 1);
        let plots = self.plots(random, CORNER_BLOCKS, SMALL_WIDTH, budget)?;
        let plots = plots
            .into_iter()
            .sorted_by(|a, b| a.order().cmp(&b.order()));
        let mut corners = Vec::new();
        for Plot { mut mender, valid } in plots {
            for (is_top, inset) in [(true, 0), (true, 1), (false, 0), (false, 1)] {
                let (block, mut cells) = (mender.block.clone(), valid.clone());
                for (cell, input) in block.free_cells() {
                    let top = input.domain.size().saturating_sub(1 + inset);
                    cells[cell] = ranked(&input.domain, if is_top { top } else { inset });
                }
                let corner = Instance { block, cells };
                if !corners.contains(&corner) && mender.admits(&corner.cells, budget)? {
                    corners.push(corner);
                }
            }
        }
        Ok(Batch::group(corners))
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
        let random = &mut stream(Purpose::Draw, seed, unit);
        let (model, mut batch) = (&self.scope.problem.model, Batch::new(block.clone()));
        if let Some(mut mender) = Mender::new(model, block.clone(), budget)?
            && let Some(valid) = styled(&mut mender, random, budget)?
        {
            let plants = block.instance_count() > 1 && random.random_bool(self.planting(budget)?);
            let planter = plants
                .then(|| Planter::new(model, block, &valid, budget))
                .flatten();
            let mut nursery = planter.map(|planter| Nursery::Planter(planter.into()));
            let mut plot = Plot { mender, valid };
            for turn in 0..count {
                plot.advance(random, nursery.as_mut(), turn, budget)?;
                batch.push(&plot.valid);
            }
        }
        Ok(batch)
    }

    /// A block whose preconditions prove costly is a setback, and makes modest sizes likelier.
    fn plots(
        &self,
        random: &mut Random,
        wanted: usize,
        widest: usize,
        budget: Budget,
    ) -> Result<Vec<Plot<'s>>> {
        let (mut plots, mut spent, mut setbacks) = (Vec::new(), 0, 0);
        while plots.len() < wanted && spent < BLOCK_TRIES {
            budget.check()?;
            let modest = setbacks > 0 && !random.random_ratio(1, (4 * setbacks).min(16));
            let mut block = any_block(self.scope, random, modest)?;
            for _ in 0..NARROW_TRIES {
                if block
                    .as_ref()
                    .is_some_and(|block| block.cell_count() > widest)
                {
                    block = any_block(self.scope, random, modest)?;
                }
            }
            let width = block.as_ref().map_or(0, |block| block.cell_count());
            let mender = block.map(|block| Mender::new(&self.scope.problem.model, block, budget));
            let mender = mender.map(|mender| self.unless_spared(width, mender));
            let Some(mut mender) = mender.transpose()?.flatten() else {
                spent += 1;
                continue;
            };
            let is_passed_over =
                widest < usize::MAX && setbacks < MAX_PASSED_OVER && mender.is_heavy();
            let valid = match is_passed_over {
                true => {
                    self.spare(width);
                    None
                }
                false => self.unless_spared(width, styled(&mut mender, random, budget))?,
            };
            setbacks += u32::from(valid.is_none() || mender.is_heavy());
            match valid {
                Some(valid) => plots.push(Plot { mender, valid }),
                None => spent += SEARCH_COST,
            }
        }
        Ok(plots)
    }

    /// Planting is costly, so it follows how often styled instances lack an answer.
    fn planting(&mut self, budget: Budget) -> Result<f64> {
        if let Some(share) = self.planting {
            return Ok(share);
        }
        let random = &mut stream(Purpose::Probe, 0, 0);
        let mut plots = self.plots(random, PROBES, WIDEST[0], budget)?;
        plots.sort_by_key(|plot| plot.mender.block.cell_count());
        let (mut tried, mut unsolved, mut cells) = (0, 0, 0);
        for plot in &plots {
            if cells > PROBE_CELLS || unsolved * 4 >= plots.len() {
                break;
            }
            let (model, block) = (&self.scope.problem.model, &plot.mender.block);
            unsolved += usize::from(!is_easily_solved(model, block, &plot.valid, budget)?);
            (tried, cells) = (tried + 1, cells + block.cell_count());
        }
        let share = 4.0 * f64::from(unsolved as u32) / f64::from(tried.max(1));
        Ok(*self.planting.insert(share.clamp(0.01, 1.0)))
    }
}

fn styled(mender: &mut Mender, random: &mut Random, budget: Budget) -> Result<Option<Vec<i64>>> {
    let mut cells = mender.block.first();
    for _ in 0..STYLE_TRIES {
        fill_instance(random, &mender.block, &mut cells);
        if mender.mend(random, &mut cells, budget)? {
            return Ok(Some(cells));
        }
    }
    Ok(None)
}

impl Plot<'_> {
    fn order(&self) -> (usize, &[i64]) {
        (self.mender.block.cell_count(), &self.mender.block.key)
    }

    /// Moves on to another valid instance. With a nursery, half are planted and a quarter are
    /// near misses of those.
    fn advance(
        &mut self,
        random: &mut Random,
        nursery: Option<&mut Nursery>,
        turn: usize,
        budget: Budget,
    ) -> Result<()> {
        let mender = &mut self.mender;
        let mut next = match nursery {
            Some(nursery) if turn.is_multiple_of(2) => {
                match nursery.plant(random, &mender.block, budget)? {
                    Some(cells) => mender.admits(&cells, budget)?.then_some(cells),
                    None => None,
                }
            }
            Some(_) if random.random() => {
                let block = mender.block.clone();
                neighbor(random, &block, &self.valid, |random, cells| {
                    mender.mend(random, cells, budget)
                })?
            }
            _ => None,
        };
        // On the first turn, the instance that the plot was found with is still unused.
        if next.is_none() && turn > 0 {
            next = styled(mender, random, budget)?;
        }
        if let Some(next) = next {
            self.valid = next;
        }
        Ok(())
    }
}
