//! Climbs on one candidate's ratio: the worst instances so far are the parents of the next.
//!
//! One instance is kept for each *niche*, which is a choice of sizes and a magnitude of the
//! optimum (as in Mouret and Clune's MAP-Elites), so that an easy record on small instances does
//! not crowd out the rest. A second, young archive is emptied whenever it stops improving, which
//! lets the climb leave a local peak. The explorer supplies sizes that can be judged.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::breed::{Brood, Move};
use super::explore::Explorer;
use super::unit::{Allowance, Feedback, Label, Next, Source, Unit};
use crate::budget::Budget;
use crate::candidate::Setup;
use crate::error::{Decided, Result};
use crate::ir::{Ratio, Sense};
use crate::lang::Model;
use crate::order::Ordered;
use crate::pipeline::tally::Tally;
use crate::sample::{Quantity, Sampler};
use crate::space::{Batch, Instance};

/// The climb's share of the work is this many times the explorer's.
const CLIMBING: u32 = 6;
/// A unit should take about this long, and may spend so many times that on one instance.
const SLICE: Duration = Duration::from_millis(8);
const SLICES_PER_INSTANCE: u32 = 20;
const MAX_BROOD: usize = 256;
/// The young archive is emptied after so many units without a new record.
const PATIENCE: u32 = 60;
/// A record is rounded once it has stood for so many units.
const SETTLING: usize = 6;
/// How many instances are remembered, so as not to try them again.
const MAX_TRIED: usize = 1 << 21;
/// The explorer's tags lie below this.
const FIRST_TAG: usize = usize::MAX / 2;
const MOVES: [Move; 8] = [
    Move::Mutate,
    Move::Mutate,
    Move::Plant,
    Move::Plant,
    Move::Plant,
    Move::Rescale,
    Move::Redraw,
    Move::Redraw,
];

#[derive(Clone)]
struct Elite {
    instance: Instance,
    score: f64,
}

/// By niche.
#[derive(Default)]
struct Archive {
    elites: FxHashMap<Vec<u64>, Elite>,
    record: f64,
}

impl Archive {
    /// Whether it is a new record. An equal takes over its niche, so that the climb drifts on.
    fn offer(&mut self, niche: &[u64], elite: &Elite) -> bool {
        if self
            .elites
            .get(niche)
            .is_none_or(|old| elite.score >= old.score)
        {
            self.elites.insert(niche.to_vec(), elite.clone());
        }
        let is_record = elite.score > self.record;
        self.record = self.record.max(elite.score);
        is_record
    }

    /// The first few ranks get as many turns as the next dozens.
    fn choose(&self, random: &mut ChaCha8Rng) -> Option<&Instance> {
        let shuffled = self
            .elites
            .values()
            .map(|elite| (elite, random.random::<u32>()));
        let key = |(elite, lot): &(&Elite, u32)| (!elite.score.to_bits(), *lot);
        let ranked = shuffled.ordered_by_key(key).collect_vec();
        let top = 1 << random.random_range(0..=ranked.len().checked_ilog2()? + 1);
        Some(
            &ranked[random.random_range(0..ranked.len().min(top))]
                .0
                .instance,
        )
    }
}

/// A unit that is under way.
struct Pending {
    /// Its instances owe nothing to the old archive.
    is_young: bool,
    cells: usize,
    count: usize,
}

pub struct Climber<'a> {
    model: &'a Model,
    /// The score is nearness to breaking the claim, not the ratio.
    aims_at_claim: bool,
    explorer: Explorer,
    sizes: Vec<Quantity>,
    old: Archive,
    young: Archive,
    stale_units: u32,
    /// The latest record, until it has been rounded, and the unit at which it was set.
    unrounded: Option<(Instance, usize)>,
    pending: FxHashMap<usize, Pending>,
    /// How many children fit in a slice, by the number of their parent's cells.
    broods: FxHashMap<usize, usize>,
    /// A process is not started for fewer, if it takes many cases.
    least_brood: usize,
    tried: Arc<Mutex<FxHashSet<u64>>>,
    /// The work of the explorer's units and of the climb's, and their sum at the latest record.
    spent: [Duration; 2],
    spent_at_record: Duration,
    /// It stops after so much work without a record, if that is also most of its work.
    patience: Duration,
    units: usize,
    random: ChaCha8Rng,
}

impl<'a> Climber<'a> {
    /// `per_run` is how many cases a process takes at a time, if the candidate starts one.
    pub fn new(setup: Setup<'a>, sampler: &Sampler, per_run: Option<usize>) -> Result<Self> {
        let (settings, model) = (setup.settings, &setup.problem.model);
        let sizes = sampler.quantities()?.iter().filter(|one| one.is_size);
        Ok(Self {
            explorer: Explorer::new(sampler, !settings.seed, per_run, settings.instance_limit())?,
            aims_at_claim: model.claim().is_some() && !settings.worst,
            sizes: sizes.cloned().collect(),
            old: Archive::default(),
            young: Archive::default(),
            stale_units: 0,
            unrounded: None,
            pending: FxHashMap::default(),
            broods: FxHashMap::default(),
            least_brood: per_run.map_or(2, |cases| cases.clamp(4, 64)),
            tried: Arc::default(),
            spent: Default::default(),
            spent_at_record: Duration::ZERO,
            patience: Duration::MAX,
            units: 0,
            random: ChaCha8Rng::seed_from_u64(settings.seed),
            model,
        })
    }

    /// The same, but it gives up once records have stopped coming.
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    fn niche(&self, instance: &Instance, best: i64) -> Vec<u64> {
        let sizes = self.sizes.iter();
        let sizes = sizes.map(|size| size.measure(&instance.block, &instance.cells));
        let roughly = |value: u64| match value {
            ..=8 => value,
            _ => 2 + u64::from(u128::from(value).pow(2).ilog2()),
        };
        sizes.chain([roughly(best.unsigned_abs())]).collect()
    }

    /// Not negative, and the greater the worse.
    fn score(&self, ratio: Ratio, instance: &Instance) -> f64 {
        let loss = ratio.got.abs_diff(ratio.best) as f64;
        let Some(claim) = self.model.claim().filter(|_| self.aims_at_claim) else {
            let lesser = ratio.got.min(ratio.best).max(0) as f64;
            return if loss > 0.0 { loss / lesser } else { 0.0 };
        };
        let (fields, best) = (instance.fields(), ratio.best);
        let sign = if self.model.sense() == Some(Sense::Maximize) {
            -1
        } else {
            1
        };
        let holds = |loss: i64| {
            let got = best.saturating_add(sign * loss);
            let briefly = Budget::UNLIMITED.within(SLICE);
            claim
                .holds(&fields, Ratio { got, best }, briefly)
                .unwrap_or(true)
        };
        // The share that was lost of what would break the claim.
        let mut breaking = (0..40)
            .map(|bits| 1 << bits)
            .find(|&loss| !holds(loss))
            .unwrap_or(1 << 40);
        let mut allowed = breaking / 2;
        while breaking - allowed > 1 + allowed / 4096 {
            let middle = allowed.midpoint(breaking);
            *(if holds(middle) {
                &mut allowed
            } else {
                &mut breaking
            }) = middle;
        }
        loss / breaking as f64
    }

    /// The next parent, what to do with it, and whether its children are young.
    fn choose(&mut self) -> Option<(Instance, Move, bool)> {
        let is_due = |(_, since): &mut (Instance, usize)| self.units >= *since + SETTLING;
        if let Some((record, _)) = self.unrounded.take_if(is_due) {
            return Some((record, Move::Round, false));
        }
        let by = *MOVES.choose(&mut self.random)?;
        let has_young = by != Move::Redraw && !self.young.elites.is_empty();
        let from_young = has_young && self.random.random();
        let archive = if from_young { &self.young } else { &self.old };
        // Larger sizes are slower to show a bad ratio, so a fresh start favors them.
        let picks = if by == Move::Redraw { 3 } else { 1 };
        let picked = (0..picks).filter_map(|_| archive.choose(&mut self.random));
        let parent = picked.max_by_key(|parent| parent.cells.len())?.clone();
        Some((parent, by, from_young || by == Move::Redraw))
    }

    fn breed(&mut self) -> Option<Unit> {
        let (parent, by, is_young) = self.choose()?;
        let cells = parent.cells.len();
        let count = *self.broods.entry(cells).or_insert(self.least_brood);
        self.units += 1;
        let tag = FIRST_TAG + self.units;
        self.pending.insert(
            tag,
            Pending {
                is_young,
                cells,
                count,
            },
        );

        let random = ChaCha8Rng::from_rng(&mut self.random);
        let (brood, tried) = (
            Brood {
                parent,
                by,
                count,
                random,
            },
            self.tried.clone(),
        );
        let patience = self.explorer.patience().max(SLICE * SLICES_PER_INSTANCE);
        let mut unit = Unit::new(0, move |tools, budget, examine| {
            let children = brood.hatch(tools, budget.within(patience));
            let children = children.within_limits()?;
            let mut children = children.unwrap_or_default();
            let mut tried = tried.lock().unwrap_or_else(PoisonError::into_inner);
            if tried.len() > MAX_TRIED {
                tried.clear();
            }
            children
                .retain(|own| tried.insert(FxBuildHasher.hash_one((&own.block.key, &own.cells))));
            drop(tried);
            examine(&Batch::group(children)).map(drop)
        });
        unit.label.tag = tag;
        unit.allowance = Some(Allowance {
            unit: patience,
            instance: patience,
        });
        Some(unit)
    }
}

impl Source for Climber<'_> {
    fn next_unit(&mut self, budget: Budget) -> Result<Next> {
        let [explored, climbed] = self.spent;
        let in_vain = (explored + climbed).saturating_sub(self.spent_at_record);
        let gives_up = in_vain > self.patience.max(2 * self.spent_at_record);
        let is_at_top = self.old.record.is_infinite();
        if budget.is_spent() || gives_up || is_at_top {
            return Ok(Next::Stopped);
        }
        // Until some answer is beaten there is no slope, and fresh draws are as good.
        let times = if self.old.record > 0.0 { CLIMBING } else { 1 };
        let bred = (climbed <= explored * times)
            .then(|| self.breed())
            .flatten();
        let mut next = bred.map_or_else(
            || self.explorer.next_unit(budget),
            |unit| Ok(Next::Unit(unit)),
        )?;
        if let Next::Unit(unit) = &mut next {
            (unit.wants_ratios, unit.wants_close_calls) = (true, false);
        }
        Ok(next)
    }

    fn hear(&mut self, label: &Label, feedback: Feedback, tallies: &[(usize, Tally)]) {
        let pending = self.pending.remove(&label.tag);
        self.spent[usize::from(pending.is_some())] += feedback.work;
        match &pending {
            Some(Pending { cells, count, .. }) => {
                let fitting = match feedback.work < SLICE {
                    true => count + count.div_ceil(2),
                    false => count - count / 4,
                };
                self.broods
                    .insert(*cells, fitting.clamp(self.least_brood, MAX_BROOD));
            }
            None => self.explorer.hear(label, feedback, tallies),
        }

        // Scoring a claim is slow, so only the greatest ratio in each niche gets a score.
        let mut leaders = FxHashMap::<_, &(Ratio, Instance)>::default();
        for rated in tallies.iter().flat_map(|tally| &tally.1.finds.ratios) {
            let leader = leaders
                .entry(self.niche(&rated.1, rated.0.best))
                .or_insert(rated);
            if !leader.0.is_worse_than(rated.0) {
                *leader = rated;
            }
        }
        let is_young = pending.is_none_or(|unit| unit.is_young);
        self.stale_units += u32::from(is_young);
        for (niche, (ratio, instance)) in leaders {
            let (score, instance) = (self.score(*ratio, instance), instance.clone());
            let elite = Elite { instance, score };
            if self.old.offer(&niche, &elite) {
                self.spent_at_record = self.spent.iter().sum();
                self.unrounded = Some((elite.instance.clone(), self.units));
            }
            if is_young && self.young.offer(&niche, &elite) {
                self.stale_units = 0;
            }
        }
        if self.stale_units > PATIENCE {
            (self.young, self.stale_units) = (Archive::default(), 0);
        }
    }
}
