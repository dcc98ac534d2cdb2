//! Keeps the random part of a default audit at sizes that the engines can judge.
//!
//! A range may reach far past them, and a few such instances would eat the whole budget. Pacing
//! only decides which draws are looked at: one that is passed over is in no count.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::budget::Budget;
use crate::candidate::Candidate;
use crate::error::{Error, Result};

/// Larger sizes are tried again while stalls have taken less than this part of the time.
const LOSS: u32 = 4;
/// A batch of one shape gets this part of the time that one instance may take.
const SLICE: u32 = 8;

/// What the threads have learned so far, by [`lane`].
#[derive(Default)]
pub struct Pace(Mutex<FxHashMap<String, Learned>>);

/// Programs cost only the engines' time, so they keep pace together. Any other candidate may be
/// slow by itself, and must not hold the rest back.
pub fn lane(candidate: &Candidate) -> &str {
    if candidate.is_program() {
        ""
    } else {
        &candidate.name
    }
}

#[derive(Default)]
struct Learned {
    /// The most cells worth judging; there is no limit before the first stall.
    ceiling: Option<usize>,
    widest_judged: usize,
    spent: Duration,
    lost: Duration,
}

/// The time for one examination of some batches, shared by the candidates of a lane.
pub struct Ration {
    patience: Duration,
    slice: Duration,
    narrowest: usize,
    ceiling: usize,
    batches: Vec<Usage>,
    /// The width of the narrowest instance that took too long, or could not be judged.
    stall: Option<usize>,
    lost: Duration,
}

struct Usage {
    width: usize,
    spent: Duration,
    /// How many of its first instances some candidate was judged on.
    judged: usize,
}

impl Pace {
    fn learned(&self) -> MutexGuard<'_, FxHashMap<String, Learned>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn ceiling(&self, lane: &str) -> usize {
        let learned = self.learned();
        let ceiling = learned.get(lane).and_then(|learned| learned.ceiling);
        ceiling.unwrap_or(usize::MAX)
    }

    /// Instances that took long to draw are worth as long to judge.
    pub fn ration(
        &self,
        lane: &str,
        widths: &[usize],
        patience: Duration,
        drawing: Duration,
    ) -> Ration {
        let usage = |&width: &usize| Usage {
            width,
            spent: Duration::ZERO,
            judged: 0,
        };
        let narrowest = widths.iter().copied().min().unwrap_or(0);
        Ration {
            patience,
            narrowest,
            slice: patience / SLICE + drawing,
            // The range may have nothing narrower.
            ceiling: self.ceiling(lane).max(narrowest),
            batches: widths.iter().map(usage).collect(),
            stall: None,
            lost: Duration::ZERO,
        }
    }

    /// After a stall the ceiling drops between it and what was judged; then it creeps up again.
    pub fn learn(&self, lane: &str, ration: &Ration) {
        let mut lanes = self.learned();
        let learned = lanes.entry(lane.to_owned()).or_default();
        for usage in &ration.batches {
            learned.spent += usage.spent;
            if usage.judged > 0 {
                learned.widest_judged = learned.widest_judged.max(usage.width);
            }
        }
        learned.lost += ration.lost;
        learned.ceiling = match (ration.stall, learned.ceiling) {
            (Some(stall), ceiling) => {
                let safe = learned.widest_judged.min(stall / 2).max(1);
                let between = stall.saturating_mul(safe).isqrt();
                Some(ceiling.map_or(between, |ceiling| ceiling.min(between)))
            }
            (None, Some(ceiling)) if learned.lost * LOSS <= learned.spent => {
                Some(ceiling.saturating_add(ceiling / 4 + 1))
            }
            (None, ceiling) => ceiling,
        };
    }
}

impl Ration {
    /// What one candidate was judged on, the others are too.
    pub fn admits(&self, batch: usize, index: usize) -> bool {
        let usage = &self.batches[batch];
        index < usage.judged
            || (self.has_time(batch)
                && usage.width <= self.ceiling
                && self.stall.is_none_or(|stall| usage.width < stall))
    }

    pub fn has_time(&self, batch: usize) -> bool {
        self.batches[batch].spent < self.slice
    }

    /// Does `work`, which may lower a shape. Only the narrowest may take as long as it needs.
    pub fn lowering<T>(&self, batch: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let limit = match self.batches[batch].width > self.narrowest {
            true => Budget::ambient().within(self.patience),
            false => Budget::ambient(),
        };
        limit.enforce(work).map_err(Error::excuse_size)
    }

    pub fn charge(&mut self, batch: usize, index: usize, time: Duration, is_judged: bool) {
        let usage = &mut self.batches[batch];
        usage.spent += time;
        if is_judged && time < self.patience {
            usage.judged = usage.judged.max(index + 1);
        } else {
            self.lost += time;
            self.stall = Some(self.stall.unwrap_or(usize::MAX).min(usage.width));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATIENCE: Duration = Duration::from_secs(1);

    fn ration(pace: &Pace, widths: &[usize]) -> Ration {
        pace.ration("", widths, PATIENCE, Duration::ZERO)
    }

    #[test]
    fn a_stall_rules_out_wider_batches_until_the_lost_time_is_made_up() {
        let pace = Pace::default();
        let mut first = ration(&pace, &[100, 10_000, 200_000]);
        assert!(first.admits(2, 0));
        first.charge(0, 0, PATIENCE / 100, true);
        first.charge(1, 0, PATIENCE, true);
        assert!(first.admits(0, 1) && !first.admits(1, 1) && !first.admits(2, 0));
        pace.learn("", &first);
        assert_eq!(pace.ceiling(""), 1000);
        assert_eq!(pace.ceiling("another"), usize::MAX);

        let only_wide = ration(&pace, &[5000, 6000]);
        assert!(only_wide.admits(0, 0) && !only_wide.admits(1, 0));

        for ceiling in [1000, 1000, 1000, 1251] {
            let mut next = ration(&pace, &[500]);
            next.charge(0, 0, PATIENCE * 9 / 10, true);
            pace.learn("", &next);
            assert_eq!(pace.ceiling(""), ceiling);
        }
    }

    #[test]
    fn a_slow_batch_ends_early_but_at_the_same_place_for_every_candidate() {
        let mut slow = ration(&Pace::default(), &[10, 20]);
        slow.charge(0, 0, PATIENCE / 10, true);
        slow.charge(0, 1, PATIENCE / 10, true);
        assert!(slow.admits(0, 1) && !slow.admits(0, 2) && slow.admits(1, 0));
    }
}
