//! The counts of an audit. Merging them gives the same result in any order.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::budget::Budget;
use crate::candidate::{Kind, Reply};
use crate::engine::EngineKind;
use crate::space::{Block, Instance};

/// Bounds the memory that a long audit spends on its certificate.
const MAX_RECORDED: usize = 4_000_000;

/// The evaluator, and the engines, that settled one instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Deciders(u8);

impl Deciders {
    pub const NAMES: [&str; 6] = ["evaluator", "sat", "ilp", "brute", "diagram", "search"];
    pub const EVALUATOR: Self = Self(1);

    pub fn with(self, engine: EngineKind) -> Self {
        Self(self.0 | 2 << engine as u8)
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        Self::NAMES
            .into_iter()
            .enumerate()
            .filter(move |(bit, _)| self.0 >> bit & 1 == 1)
            .map(|named| named.1)
    }
}

/// How a candidate did on one instance.
#[derive(Clone, Copy, Debug)]
pub struct Ruling {
    pub failure: Option<Kind>,
    /// `None` when a failure needed no engine, and none could tell in time.
    pub solvable: Option<bool>,
    pub by: Deciders,
    /// For a valid answer to a problem with an objective.
    pub ratio: Option<Ratio>,
}

/// A candidate's objective, and the optimum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ratio {
    pub got: i64,
    pub best: i64,
}

impl Ratio {
    /// Ratios are summed as multiples of one over this, so that the order does not matter.
    pub const SCALE: u128 = 1_000_000_000;

    /// The larger value over the smaller, where both are positive or they are equal.
    pub fn scaled(self) -> Option<u128> {
        let (low, high) = (self.got.min(self.best), self.got.max(self.best));
        if low == high {
            Some(Self::SCALE)
        } else {
            (low > 0).then(|| high as u128 * Self::SCALE / low as u128)
        }
    }
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub instance: Instance,
    pub kind: Kind,
    /// For [`Kind::Sequence`]: all the cases of the run that went wrong.
    pub run: Vec<Instance>,
}

/// A run from before an engine existed has no count for it.
fn padded<'de, D: serde::Deserializer<'de>, const N: usize>(from: D) -> Result<[u64; N], D::Error> {
    let counts = Vec::<u64>::deserialize(from)?;
    Ok(std::array::from_fn(|place| {
        counts.get(place).copied().unwrap_or(0)
    }))
}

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
    /// In the order of [`Deciders::NAMES`].
    #[serde(deserialize_with = "padded")]
    pub decided_by: [u64; Deciders::NAMES.len()],
    /// Valid instances that a limit kept from being judged, and the first such limit.
    pub undecided: u64,
    pub limit: Option<String>,
    /// Some of those were refused by an engine, so more time would not have helped.
    #[serde(skip)]
    pub refused: bool,
    /// The longest run of a program that the budget stopped before its own timeout did.
    #[serde(skip)]
    pub cut_off: Duration,
    /// The block with the most cells in which an instance was judged.
    #[serde(skip)]
    pub largest: Option<Arc<Block>>,
    /// Of the checked instances, those at the ends of the ranges, which no seed decides.
    #[serde(skip)]
    pub corners: u64,
    /// The most cells of an instance that was drawn.
    #[serde(skip)]
    pub widest_drawn: usize,
    /// Instances that a program passed only in a run with others.
    pub packed: u64,
    /// Instances on which only some of a rule's choices were tried.
    pub sampled: u64,
    /// The run's budget came before all the instances handed in were looked at.
    pub unfinished: bool,
    /// Over the answers whose [`Ratio::scaled`] is defined: their number, its sum, and the worst.
    pub rated: u64,
    pub ratio_sum: u128,
    pub worst: Option<Ratio>,
    /// The totals of an algorithm's own counters.
    pub counts: [u64; 2],
    /// Spent in the candidate.
    pub time: Duration,
    /// The least failure; one that needs no other case comes before a sequence.
    #[serde(skip)]
    pub smallest: Option<Failure>,
    /// With `Settings::record`: the first [`MAX_RECORDED`] instances that passed, with their replies.
    #[serde(skip)]
    pub recorded: Vec<(Instance, Reply)>,
}

impl Tally {
    #[inline]
    pub(super) fn record(
        &mut self,
        ruling: Ruling,
        instance: impl FnOnce() -> (Instance, Vec<Instance>),
    ) {
        self.checked += 1;
        self.solvable += u64::from(ruling.solvable == Some(true));
        for (bit, count) in self.decided_by.iter_mut().enumerate() {
            *count += u64::from(ruling.by.0 >> bit & 1);
        }
        if let Some((ratio, scaled)) = ruling
            .ratio
            .and_then(|ratio| Some((ratio, ratio.scaled()?)))
        {
            self.rated += 1;
            self.ratio_sum += scaled;
            self.rate(ratio);
        }
        if let Some(kind) = ruling.failure {
            self.solvable_failures += u64::from(ruling.solvable == Some(true));
            self.solvability_unknown += u64::from(ruling.solvable.is_none());
            let (instance, run) = instance();
            self.fail(Failure {
                instance,
                kind,
                run,
            });
        }
    }

    pub(super) fn reach(&mut self, block: &Arc<Block>) {
        if (self.largest.as_ref()).is_none_or(|largest| largest.width() < block.width()) {
            self.largest = Some(block.clone());
        }
    }

    pub(super) fn fail(&mut self, failure: Failure) {
        self.failures += 1;
        *self.kinds.entry(failure.kind).or_default() += 1;
        self.offer(failure);
    }

    pub(super) fn skip(&mut self, limit: impl ToString, patience: Budget) {
        self.refused |= !patience.is_spent();
        self.pass_over(limit);
    }

    pub(super) fn pass_over(&mut self, limit: impl ToString) {
        self.undecided += 1;
        self.limit.get_or_insert_with(|| limit.to_string());
    }

    fn rate(&mut self, ratio: Ratio) {
        let rank = |ratio: Ratio| (ratio.scaled(), std::cmp::Reverse(ratio.best));
        if self
            .worst
            .is_none_or(|worst| worst != ratio && rank(ratio) > rank(worst))
        {
            self.worst = Some(ratio);
        }
    }

    /// Keeps `failure` if it is the least so far. It is not counted.
    pub fn offer(&mut self, failure: Failure) {
        let is_sequence = |failure: &Failure| failure.kind == Kind::Sequence;
        if self.smallest.as_ref().is_none_or(|least| {
            (is_sequence(&failure), &failure.instance) < (is_sequence(least), &least.instance)
        }) {
            self.smallest = Some(failure);
        }
    }

    pub fn merge(&mut self, other: Self) {
        let room = MAX_RECORDED.saturating_sub(self.recorded.len());
        self.recorded.extend(other.recorded.into_iter().take(room));
        self.checked += other.checked;
        self.solvable += other.solvable;
        self.solvability_unknown += other.solvability_unknown;
        self.failures += other.failures;
        self.solvable_failures += other.solvable_failures;
        other
            .kinds
            .into_iter()
            .for_each(|(kind, count)| *self.kinds.entry(kind).or_default() += count);
        self.decided_by
            .iter_mut()
            .zip(other.decided_by)
            .for_each(|(total, count)| *total += count);
        self.undecided += other.undecided;
        self.limit = self.limit.take().or(other.limit);
        self.refused |= other.refused;
        self.cut_off = self.cut_off.max(other.cut_off);
        other.largest.iter().for_each(|block| self.reach(block));
        self.widest_drawn = self.widest_drawn.max(other.widest_drawn);
        self.corners += other.corners;
        self.packed += other.packed;
        self.sampled += other.sampled;
        self.unfinished |= other.unfinished;
        self.rated += other.rated;
        self.ratio_sum += other.ratio_sum;
        other.worst.into_iter().for_each(|ratio| self.rate(ratio));
        self.counts
            .iter_mut()
            .zip(other.counts)
            .for_each(|(total, count)| *total += count);
        self.time += other.time;
        other
            .smallest
            .into_iter()
            .for_each(|failure| self.offer(failure));
    }

    /// Whether each instance handed in, up to where the candidate was stopped, was judged in full.
    pub fn is_thorough(&self) -> bool {
        self.undecided == 0 && self.sampled == 0 && !self.unfinished
    }

    /// Each decider that settled something, with its count.
    pub fn deciders(&self) -> impl Iterator<Item = (&'static str, u64)> {
        Deciders::NAMES
            .into_iter()
            .zip(self.decided_by)
            .filter(|decider| decider.1 > 0)
    }
}
