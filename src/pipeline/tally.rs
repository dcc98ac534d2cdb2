//! The counts of one candidate. Merging them gives the same result in any order.
//!
//! Run folders store tallies, so their fields keep their names.

use std::collections::BTreeMap;
use std::ops::Not;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};

use super::failure::Failure;
use crate::candidate::{Kind, Reply};
use crate::ir::Ratio;
use crate::judge::{Deciders, Ruling};
use crate::space::{Block, Instance};

/// Bounds the memory that a long audit spends on its certificate.
const MAX_LOGGED: usize = 4_000_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub checked: u64,
    pub solvable: u64,
    /// Failing instances that may have an answer or not.
    pub solvability_unknown: u64,
    pub failures: u64,
    /// Failures on instances that have an answer.
    pub solvable_failures: u64,
    pub kinds: BTreeMap<Kind, u64>,
    #[serde(deserialize_with = "padded")]
    decided_by: [u64; Deciders::NAMES.len()],
    /// Over the answers with a finite ratio: their number, its scaled sum, and the worst.
    pub rated: u64,
    pub ratio_sum: u128,
    pub worst: Option<Ratio>,
    #[serde(default)]
    pub spread: Spread,
    /// The totals of an algorithm's own counters.
    pub counts: [u64; 2],
    /// The candidate's own work.
    pub time: Duration,
    #[serde(flatten)]
    pub gaps: Gaps,
    #[serde(skip)]
    pub finds: Finds,
}

/// How finite ratios vary, in integers, so that the order of merging does not matter.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Spread {
    /// The ratios that it covers. Earlier releases stored none.
    count: u64,
    /// Those above 1.
    pub beaten: u64,
    /// Of each one's excess over 1, times [`Ratio::SCALE`]. It saturates.
    squares: u128,
}

impl Spread {
    #[inline]
    fn of(scaled: u128) -> Self {
        let excess = scaled - Ratio::SCALE;
        Self {
            count: 1,
            beaten: u64::from(excess > 0),
            squares: excess.saturating_mul(excess),
        }
    }

    #[inline]
    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.beaten += other.beaten;
        self.squares = self.squares.saturating_add(other.squares);
    }

    /// The sum of (ratio - 1)², if it is known for all of `count` ratios.
    pub fn squared_excess(self, count: u64) -> Option<f64> {
        let is_known = self.count == count && self.squares < u128::MAX;
        is_known.then(|| self.squares as f64 / (Ratio::SCALE as f64).powi(2))
    }
}

/// What was not judged in full.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Gaps {
    /// Valid instances that a limit kept from being judged, and the first such limit.
    pub undecided: u64,
    pub limit: Option<String>,
    /// The least run that nothing could judge and on which another candidate disagrees.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disputed: Option<Dispute>,
    /// Some undecided instances were refused, so more time would not have helped.
    #[serde(skip)]
    pub refused: bool,
    /// Instances that were drawn and then passed over, because those before them cost too much.
    #[serde(skip)]
    pub skipped: u64,
    /// Instances that a program passed only in a run with others.
    pub packed: u64,
    /// Instances on which only some of the free choices were tried.
    pub sampled: u64,
    /// Some reply passed that showed no answer, and so no tie-break; some, not even an objective.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub lacks_answer: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub lacks_objective: bool,
    /// The budget ended before all the instances handed in were looked at.
    pub unfinished: bool,
    /// The longest run of a program that `--time` stopped before its own timeout did.
    #[serde(skip)]
    pub cut_off: Duration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Dispute {
    pub why: String,
    /// Empty once it has been stored.
    #[serde(skip)]
    pub run: Vec<Instance>,
}

/// The instances that stand out.
#[derive(Clone, Debug, Default)]
pub struct Finds {
    /// By [`Failure::rank`].
    pub least: Option<Failure>,
    /// Some instance that was judged.
    pub first: Option<Instance>,
    /// The longest run on one input, and that input in a few words.
    pub slowest: Option<(Duration, String)>,
    /// The block with the most cells in which an instance was judged.
    pub largest: Option<Arc<Block>>,
    /// Where ratios are the question: the earliest instance with the worst one.
    pub worst: Option<(Ratio, Instance)>,
    /// Where the settings ask for it: the first [`MAX_LOGGED`] judged replies.
    pub log: Vec<(Instance, Reply, Ruling)>,
    /// Where a stage asks for them: the ratios of one unit. Merging drops them.
    pub ratios: Vec<(Ratio, Instance)>,
}

/// Earlier releases knew fewer deciders.
fn padded<'d, D: Deserializer<'d>, const N: usize>(from: D) -> Result<[u64; N], D::Error> {
    let counts = Vec::<u64>::deserialize(from)?;
    Ok(std::array::from_fn(|at| {
        counts.get(at).map_or(0, |&count| count)
    }))
}

fn add(totals: &mut [u64], counts: &[u64]) {
    (totals.iter_mut().zip(counts)).for_each(|(total, count)| *total += count);
}

impl Tally {
    #[inline]
    pub(super) fn record(&mut self, ruling: &Ruling, counts: [u64; 2]) {
        let is_solvable = u64::from(ruling.solvable == Some(true));
        self.checked += 1;
        self.solvable += is_solvable;
        add(&mut self.counts, &counts);
        (ruling.by.positions()).for_each(|position| self.decided_by[position] += 1);
        if let Some((ratio, scaled)) = ruling.ratio.zip(ruling.ratio.and_then(Ratio::scaled)) {
            self.rated += 1;
            self.ratio_sum += scaled;
            self.spread.merge(Spread::of(scaled));
            self.rate(ratio);
        }
        if let Some(kind) = ruling.failure {
            self.solvable_failures += is_solvable;
            self.solvability_unknown += u64::from(ruling.solvable.is_none());
            self.failures += 1;
            *self.kinds.entry(kind).or_default() += 1;
        }
    }

    fn rate(&mut self, ratio: Ratio) {
        let is_worse = |worst: Ratio| {
            ratio
                .compare(worst)
                .then(worst.best.cmp(&ratio.best))
                .is_gt()
        };
        if self.worst.is_none_or(is_worse) {
            self.worst = Some(ratio);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.checked += other.checked;
        self.solvable += other.solvable;
        self.solvability_unknown += other.solvability_unknown;
        self.failures += other.failures;
        self.solvable_failures += other.solvable_failures;
        for (kind, count) in other.kinds {
            *self.kinds.entry(kind).or_default() += count;
        }
        add(&mut self.decided_by, &other.decided_by);
        self.rated += other.rated;
        self.ratio_sum += other.ratio_sum;
        self.spread.merge(other.spread);
        other.worst.into_iter().for_each(|ratio| self.rate(ratio));
        add(&mut self.counts, &other.counts);
        self.time += other.time;
        self.gaps.merge(other.gaps);
        self.finds.merge(other.finds);
    }

    pub fn rests_on_reference(&self) -> bool {
        (Deciders::REFERENCE.positions()).any(|position| self.decided_by[position] > 0)
    }

    /// Each decider that settled something, with its count.
    pub fn deciders(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let all = Deciders::NAMES.into_iter().zip(self.decided_by);
        all.filter(|decider| decider.1 > 0)
    }
}

impl Gaps {
    fn merge(&mut self, other: Self) {
        self.undecided += other.undecided;
        self.limit = self.limit.take().or(other.limit);
        self.offer_dispute(other.disputed);
        self.refused |= other.refused;
        self.skipped += other.skipped;
        self.packed += other.packed;
        self.sampled += other.sampled;
        self.lacks_answer |= other.lacks_answer;
        self.lacks_objective |= other.lacks_objective;
        self.unfinished |= other.unfinished;
        self.cut_off = self.cut_off.max(other.cut_off);
    }

    pub fn offer_dispute(&mut self, dispute: Option<Dispute>) {
        let both = self.disputed.take().into_iter().chain(dispute);
        self.disputed = both.min_by(|a, b| (a.run.len(), &a.run).cmp(&(b.run.len(), &b.run)));
    }

    /// Whether each instance handed in, up to where the candidate was stopped, was judged in full.
    pub fn is_thorough(&self) -> bool {
        self.undecided + self.skipped + self.sampled == 0 && !self.unfinished
    }
}

impl Finds {
    /// Keeps `failure` if it is the least so far. It is not counted.
    pub fn offer(&mut self, failure: Failure) {
        if (self.least.as_ref()).is_none_or(|least| failure.rank() < least.rank()) {
            self.least = Some(failure);
        }
    }

    pub fn offer_ratio(&mut self, ratio: Ratio, instance: impl FnOnce() -> Instance) {
        let order = (self.worst.as_ref()).map(|worst| ratio.compare(worst.0));
        if order.is_none_or(|order| order.is_ge()) {
            let instance = instance();
            let is_earlier = |worst: &(_, Instance)| instance < worst.1;
            if order.is_none_or(|order| order.is_gt())
                || self.worst.as_ref().is_some_and(is_earlier)
            {
                self.worst = Some((ratio, instance));
            }
        }
    }

    #[inline]
    pub(super) fn reach(&mut self, block: &Arc<Block>) {
        if (self.largest.as_ref()).is_none_or(|largest| largest.cell_count() < block.cell_count()) {
            self.largest = Some(block.clone());
        }
    }

    fn merge(&mut self, other: Self) {
        other.least.into_iter().for_each(|least| self.offer(least));
        self.first = self.first.take().or(other.first);
        self.slowest = self.slowest.take().max(other.slowest);
        other.largest.iter().for_each(|block| self.reach(block));
        if let Some((ratio, instance)) = other.worst {
            self.offer_ratio(ratio, || instance);
        }
        let room = MAX_LOGGED.saturating_sub(self.log.len());
        self.log.extend(other.log.into_iter().take(room));
    }
}
