//! Random instances for as long as the budget lasts, at the sizes that can be judged.
//!
//! It keeps *regions*: a cap for each input, within which instances proved affordable. The first
//! is small in every input. A new one raises a single cap of an old one, so an input that stalls
//! the engines holds back no other. Each unit of work takes about the same time, so a cheap
//! region yields thousands of instances and a costly one a few.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::timed::Draw;
use super::unit::{Allowance, Feedback, Label, Next, Source, Unit};
use crate::budget::Budget;
use crate::error::Result;
use crate::pipeline::tally::Tally;
use crate::sample::{Limit, Quantity, Sampler};
use crate::space::Instance;

/// The caps of the first region.
const SMALL_SIZE: u64 = 6;
const SMALL_VALUE: u64 = 12;
/// Every size up to this one is tried, as far as they are affordable.
const EVERY_SIZE: u64 = 300;
/// The work for one unit at first. An instance may take so many times that.
const SLICE: Duration = Duration::from_millis(30);
const SLICES_PER_INSTANCE: u32 = 5;
const MAX_CLOSE_CALLS: usize = 32;
const MAX_STALLS: usize = 256;

/// What a unit is for, and its share of the work.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Small,
    Grow,
    Draw,
    EachSize,
    Mutate,
}

const SHARES: [(Purpose, u32); 5] = [
    (Purpose::Small, 2),
    (Purpose::Grow, 4),
    (Purpose::Draw, 9),
    (Purpose::EachSize, 4),
    (Purpose::Mutate, 2),
];

struct Region {
    caps: Vec<u64>,
    /// The work that it has had, over its weight.
    spent: Duration,
}

/// A unit that is under way.
struct Pending {
    tag: usize,
    purpose: Purpose,
    caps: Vec<u64>,
    /// The input whose cap was raised.
    raised: Option<usize>,
    /// The magnitudes of its first instance, once that is drawn.
    drawn: Arc<OnceLock<Vec<u64>>>,
}

/// Magnitudes at which no candidate could be judged.
struct Stall {
    at: Vec<u64>,
    raised: Option<usize>,
}

pub struct Explorer {
    quantities: Vec<Quantity>,
    /// The caps to start from while no region is known.
    first: Vec<u64>,
    regions: Vec<Region>,
    stalls: Vec<Stall>,
    /// For each input, the greatest magnitude in a valid instance that was drawn.
    greatest_drawn: Vec<u64>,
    /// The sizes still to try, each with its input, the next one last.
    sizes: Vec<(usize, u64)>,
    close_calls: Vec<Instance>,
    pending: Vec<Pending>,
    spent: [Duration; SHARES.len()],
    slice: Duration,
    longest_slice: Duration,
    /// How many instances a unit begins with.
    count: usize,
    units: usize,
    random: ChaCha8Rng,
}

impl Explorer {
    /// `per_run` is how many cases a process takes at a time, if some candidate starts one.
    pub fn new(
        sampler: &Sampler,
        seed: u64,
        per_run: Option<usize>,
        instance_limit: Duration,
    ) -> Result<Self> {
        let quantities = sampler.quantities()?.to_vec();
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut sizes = Vec::new();
        for (place, quantity) in quantities.iter().enumerate().filter(|one| one.1.is_size) {
            let all = quantity.least..=quantity.greatest.min(EVERY_SIZE);
            // Notable sizes go first, and the others in no order, in case time runs out.
            let mut others = all
                .map(|size| (random.random_range(1..u32::MAX), place, size))
                .collect_vec();
            others.extend(
                sampler
                    .notable_sizes(place)
                    .into_iter()
                    .map(|size| (0, place, size)),
            );
            sizes.extend(others);
        }
        sizes.sort_unstable();
        let small = |one: &Quantity| {
            one.greatest
                .min(if one.is_size { SMALL_SIZE } else { SMALL_VALUE })
        };
        Ok(Self {
            first: quantities.iter().map(small).collect(),
            sizes: sizes
                .into_iter()
                .rev()
                .map(|size| (size.1, size.2))
                .collect(),
            count: per_run.map_or(16, |cases| cases.clamp(2, 64)),
            longest_slice: SLICE.max(instance_limit),
            slice: SLICE,
            regions: Vec::new(),
            stalls: Vec::new(),
            greatest_drawn: vec![0; quantities.len()],
            close_calls: Vec::new(),
            pending: Vec::new(),
            spent: Default::default(),
            units: 0,
            quantities,
            random,
        })
    }

    /// How much work it allows one instance.
    pub(super) fn patience(&self) -> Duration {
        self.slice * SLICES_PER_INSTANCE
    }

    /// The highest cap of this input in any region.
    fn reach(&self, place: usize) -> u64 {
        let caps = self.regions.iter().map(|region| region.caps[place]);
        caps.max().unwrap_or(0)
    }

    /// Whether the judge has stalled on instances with few values, as on a hard problem.
    pub fn stalls_early(&self) -> bool {
        let values = |stall: &Stall| {
            let sizes = stall
                .at
                .iter()
                .zip(&self.quantities)
                .filter(|one| one.1.is_size);
            sizes.fold(1, |product: u64, size| {
                product.saturating_mul(*size.0.max(&1))
            })
        };
        self.stalls.iter().any(|stall| values(stall) < EVERY_SIZE)
    }

    /// The inputs whose ranges go further than could be judged, in words.
    pub fn obstacles(&self) -> Vec<String> {
        let obstacle = |(place, quantity): (usize, &Quantity)| {
            let (name, reach) = (&quantity.name, self.reach(place));
            if self.regions.is_empty() {
                return (!self.stalls.is_empty() && quantity.least > self.first[place])
                    .then(|| format!("the range of `{name}` begins at {}", quantity.least));
            }
            let drawn = self.greatest_drawn[place];
            let is_undrawn = |stall: &Stall| stall.raised == Some(place) && stall.at[place] > drawn;
            if quantity.is_size
                && (reach / 2 > drawn
                    || reach <= drawn && self.stalls.iter().any(is_undrawn) && drawn < EVERY_SIZE)
            {
                return Some(format!(
                    "no draw met the preconditions with `{name}` above {drawn}"
                ));
            }
            let stalled = self.stalls.iter().any(|stall| stall.raised == Some(place));
            (stalled && reach < quantity.greatest).then(|| {
                format!(
                    "judging stalls where `{name}` passes about {}",
                    reach.max(quantity.least)
                )
            })
        };
        self.quantities
            .iter()
            .enumerate()
            .filter_map(obstacle)
            .collect()
    }

    fn is_hopeless(&self, caps: &[u64]) -> bool {
        let covers = |stall: &Stall| caps.iter().zip(&stall.at).all(|(cap, at)| cap >= at);
        self.stalls.iter().any(covers)
    }

    /// The caps of some region with one of them raised, and which.
    fn raise(&mut self) -> Option<(Vec<u64>, usize)> {
        let place = self.random.random_range(0..self.quantities.len().max(1));
        let quantity = self.quantities.get(place)?;
        let parent = match self.random.random_ratio(2, 3) {
            true => self
                .regions
                .iter()
                .max_by_key(|region| region.caps[place])?,
            false => &self.regions[self.random.random_range(0..self.regions.len())],
        };
        let (mut caps, old) = (parent.caps.clone(), parent.caps[place]);
        let leap = match old {
            _ if !quantity.is_size => quantity.greatest,
            ..32 => old + old / 3 + 1,
            _ => old.saturating_mul(3),
        };
        caps[place] = leap.max(quantity.least).min(quantity.greatest);
        for _ in 0..3 {
            if !self.is_hopeless(&caps) {
                let is_known = |region: &Region| region.caps == caps;
                let is_new = caps[place] > old + old / 8 && !self.regions.iter().any(is_known);
                return is_new.then_some((caps, place));
            }
            caps[place] = (u128::from(caps[place]) * u128::from(old.max(1))).isqrt() as u64;
        }
        None
    }

    /// The caps that a unit for this purpose would draw within, the input whose size it fixes,
    /// and whether that is a step up. `None` when there is nothing to do for it.
    fn plan(&mut self, purpose: Purpose) -> Option<(Vec<u64>, Option<usize>)> {
        match purpose {
            Purpose::Small => Some((self.first.clone(), None)),
            _ if self.regions.is_empty() => None,
            Purpose::Grow => (0..8)
                .find_map(|_| self.raise())
                .map(|(caps, place)| (caps, Some(place))),
            Purpose::Draw => {
                let slice = self.slice;
                let region = self.regions.iter_mut().min_by_key(|region| region.spent)?;
                // So that the other threads take other regions meanwhile.
                region.spent += slice / 8;
                Some((region.caps.clone(), None))
            }
            Purpose::EachSize => {
                let reach = (0..self.quantities.len())
                    .map(|place| self.reach(place))
                    .collect_vec();
                let next = self
                    .sizes
                    .iter()
                    .rposition(|&(place, size)| size <= reach[place])?;
                let (place, size) = self.sizes.remove(next);
                let hosts = self
                    .regions
                    .iter()
                    .filter(|region| region.caps[place] >= size);
                let hosts = hosts.collect_vec();
                let mut caps = hosts[self.random.random_range(0..hosts.len())].caps.clone();
                caps[place] = size;
                Some((caps, Some(place)))
            }
            Purpose::Mutate => (!self.close_calls.is_empty()).then(|| (Vec::new(), None)),
        }
    }

    /// Regions that leave the values their whole range are worth more.
    fn weight(&self, caps: &[u64]) -> u32 {
        let mut pairs = caps.iter().zip(&self.quantities);
        match pairs.all(|(&cap, quantity)| quantity.is_size || cap == quantity.greatest) {
            true => 4,
            false => 1,
        }
    }

    fn stall(&mut self, unit: Pending) {
        let at = unit
            .drawn
            .get()
            .cloned()
            .unwrap_or_else(|| unit.caps.clone());
        if unit.purpose == Purpose::Draw && self.regions.len() > 1 {
            self.regions.retain(|region| region.caps != unit.caps);
        }
        if self.regions.is_empty() {
            // Not even the first region is affordable: try smaller instances, for longer.
            self.first.iter_mut().for_each(|cap| *cap -= *cap / 3);
            self.slice = self.longest_slice.min(2 * self.slice);
        }
        if self.stalls.len() < MAX_STALLS {
            let raised = unit.raised;
            self.stalls.push(Stall { at, raised });
        }
    }
}

impl Source for Explorer {
    fn next_unit(&mut self, budget: Budget) -> Result<Next> {
        if budget.is_spent() {
            return Ok(Next::Stopped);
        }
        let mut turns =
            SHARES.map(|(purpose, share)| (self.spent[purpose as usize] / share, purpose as usize));
        turns.sort_unstable();
        let planned = turns.into_iter().find_map(|(_, turn)| {
            let purpose = SHARES[turn].0;
            Some((purpose, self.plan(purpose)?))
        });
        let Some((purpose, (caps, fixed))) = planned else {
            return Ok(Next::Stopped);
        };
        self.units += 1;
        self.spent[purpose as usize] += self.slice / 8;
        let mut limits = caps.iter().map(|&cap| Limit::AtMost(cap)).collect_vec();
        if let Some(place) = fixed.filter(|&place| self.quantities[place].is_size) {
            limits[place] = Limit::Exactly(caps[place]);
        }
        let is_brief = matches!(purpose, Purpose::Grow | Purpose::EachSize);
        let draw = Draw {
            number: self.units as u64,
            // A run that mixes sizes shows what one case leaves behind for the next.
            blocks: if purpose == Purpose::Small || self.random.random_ratio(1, 4) {
                4
            } else {
                1
            },
            count: if is_brief {
                self.count.div_ceil(8)
            } else {
                self.count
            },
            slice: if is_brief { Duration::ZERO } else { self.slice },
            patience: self.patience(),
            drawn: Arc::default(),
            limits,
        };
        self.pending.push(Pending {
            tag: self.units,
            raised: fixed.filter(|_| purpose == Purpose::Grow),
            drawn: draw.drawn.clone(),
            purpose,
            caps,
        });
        let allowance = Allowance {
            unit: self.slice,
            instance: draw.patience,
        };
        let parents = match purpose {
            Purpose::Mutate => std::mem::take(&mut self.close_calls),
            _ => Vec::new(),
        };
        let mut unit = Unit::new(0, move |tools, budget, examine| {
            let draw = Draw {
                blocks: if is_brief { 1 } else { draw.blocks },
                ..draw
            };
            match parents.is_empty() {
                true => draw.run(tools, budget, examine),
                false => draw.mutate(&parents, tools, budget, examine),
            }
        });
        unit.label.tag = self.units;
        unit.allowance = Some(allowance);
        unit.wants_close_calls = !is_brief && self.close_calls.len() < MAX_CLOSE_CALLS;
        Ok(Next::Unit(unit))
    }

    fn hear(&mut self, label: &Label, feedback: Feedback, tallies: &[(usize, Tally)]) {
        let Some(place) = self.pending.iter().position(|unit| unit.tag == label.tag) else {
            return;
        };
        let unit = self.pending.swap_remove(place);
        self.spent[unit.purpose as usize] += feedback.work;
        for (greatest, &own) in self
            .greatest_drawn
            .iter_mut()
            .zip(unit.drawn.get().into_iter().flatten())
        {
            *greatest = own.max(*greatest);
        }
        let weight = self.weight(&unit.caps);
        let mut own = self
            .regions
            .iter_mut()
            .filter(|region| region.caps == unit.caps);
        let is_known = own
            .next()
            .map(|region| region.spent += feedback.work / weight)
            .is_some();
        let tallies = || tallies.iter().map(|tally| &tally.1);
        // The quickest candidate sets the pace, so that a slow one hides no fault of another.
        let is_judged = tallies().any(|tally| tally.checked > 0);
        let has_stalled = match unit.drawn.get() {
            Some(drawn) if drawn.is_empty() => false,
            _ => !is_judged && unit.purpose != Purpose::Mutate,
        };
        if tallies().any(|tally| tally.gaps.unfinished) {
            return;
        }
        if has_stalled {
            return self.stall(unit);
        }
        if unit.purpose == Purpose::Small && is_judged {
            // A process that is slow to start should not spend its time starting.
            let start = tallies().map(|tally| tally.time).max().unwrap_or_default();
            self.slice = self.slice.max(self.longest_slice.min(start / 2));
        }
        if feedback.work < 4 * self.slice {
            let room = MAX_CLOSE_CALLS.saturating_sub(self.close_calls.len());
            self.close_calls
                .extend(feedback.close_calls.into_iter().take(room));
        }
        if !is_known && matches!(unit.purpose, Purpose::Small | Purpose::Grow) {
            let spent = self.regions.iter().map(|region| region.spent).min();
            self.regions.push(Region {
                caps: unit.caps,
                spent: spent.unwrap_or_default(),
            });
        }
    }
}
