//! The counts of one candidate. Merging them gives the same result in any order.
//!
//! Run folders store tallies, so their fields keep their names.

use std::collections::BTreeMap;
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
    /// The totals of an algorithm's own counters.
    pub counts: [u64; 2],
    /// The candidate's own work.
    pub time: Duration,
    #[serde(flatten)]
    pub gaps: Gaps,
    #[serde(skip)]
    pub finds: Finds,
}

/// What was not judged in full.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Gaps {
    /// Valid instances that a limit kept from being judged, and the first such limit.
    pub undecided: u64,
    pub limit: Option<String>,
    /// Another candidate disagrees on an instance that nothing could judge; this says how.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disputed: Option<String>,
    /// Some undecided instances were refused, so more time would not have helped.
    #[serde(skip)]
    pub refused: bool,
    /// Instances that were drawn and then passed over, because those before them cost too much.
    #[serde(skip)]
    pub skipped: u64,
    /// Instances that a program passed only in a run with others.
    pub packed: u64,
    /// Instances on which only some of a rule's choices were tried.
    pub sampled: u64,
    /// The budget ended before all the instances handed in were looked at.
    pub unfinished: bool,
    /// The longest run of a program that `--time` stopped before its own timeout did.
    #[serde(skip)]
    pub cut_off: Duration,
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
    /// The least run that nothing could judge and on which another candidate disagrees, and how.
    pub dispute: Option<(Vec<Instance>, String)>,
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
    pub(super) fn record(&mut self, ruling: Ruling, counts: [u64; 2]) {
        let is_solvable = u64::from(ruling.solvable == Some(true));
        self.checked += 1;
        self.solvable += is_solvable;
        add(&mut self.counts, &counts);
        (ruling.by.positions()).for_each(|position| self.decided_by[position] += 1);
        if let Some((ratio, scaled)) = ruling.ratio.zip(ruling.ratio.and_then(Ratio::scaled)) {
            self.rated += 1;
            self.ratio_sum += scaled;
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
        self.disputed = self.disputed.take().or(other.disputed);
        self.refused |= other.refused;
        self.skipped += other.skipped;
        self.packed += other.packed;
        self.sampled += other.sampled;
        self.unfinished |= other.unfinished;
        self.cut_off = self.cut_off.max(other.cut_off);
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

    pub(super) fn offer_dispute(&mut self, dispute: Option<(Vec<Instance>, String)>) {
        let both = self.dispute.take().into_iter().chain(dispute);
        self.dispute = both.min_by(|a, b| (a.0.len(), &a.0).cmp(&(b.0.len(), &b.0)));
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
        self.offer_dispute(other.dispute);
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
