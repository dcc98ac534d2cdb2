//! How far one candidate got through one source.

use super::source::{Label, Origin};
use super::tally::Tally;
use crate::space::Instance;

pub struct Pass {
    pub origin: Origin,
    pub tally: Tally,
    state: State,
    /// In a walk: every instance up to this one was judged in full.
    pub(super) frontier: Option<Instance>,
    /// In a walk: every instance before this failing one passed in full, in a run of its own.
    pub(super) cleared: Option<Instance>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Open,
    /// It met every unit that the source has, whole.
    Complete,
    CutShort,
    Failed,
}

impl Pass {
    pub(super) fn new(origin: Origin) -> Self {
        Self {
            origin,
            tally: Tally::default(),
            state: State::Open,
            frontier: None,
            cleared: None,
        }
    }

    /// One that a run folder has kept.
    pub fn stored(origin: Origin, tally: Tally) -> Self {
        let is_complete = !tally.gaps.unfinished;
        Self {
            tally,
            ..Self::new(origin)
        }
        .end(is_complete)
    }

    /// Units come in the source's order. After one that was cut short, what later ones found
    /// still stands, but they extend no claim.
    pub(super) fn record(&mut self, label: &Label, tally: Tally, stops: bool) {
        let (is_first_failure, unfinished) = (self.tally.failures == 0, tally.gaps.unfinished);
        self.tally.merge(tally);
        let Tally { gaps, finds, .. } = &self.tally;
        let has_stopped = stops && self.tally.failures > 0;
        if self.origin == Origin::Walk && self.state == State::Open {
            let least = finds.least.as_ref().filter(|least| least.run.is_empty());
            if is_first_failure && gaps.is_thorough() && gaps.packed == 0 {
                self.cleared = least.map(|least| least.instance.clone());
            }
            if gaps.is_thorough() && !has_stopped {
                self.frontier = label.last.clone();
            }
        }
        if has_stopped {
            self.state = State::Failed;
        } else if unfinished {
            self.state = State::CutShort;
        }
    }

    pub(super) fn end(mut self, is_exhausted: bool) -> Self {
        if self.state == State::Open {
            self.state = if is_exhausted {
                State::Complete
            } else {
                State::CutShort
            };
        }
        self
    }

    pub(super) fn is_open(&self) -> bool {
        self.state == State::Open
    }

    pub(super) fn has_stopped_at_failure(&self) -> bool {
        self.state == State::Failed
    }

    pub fn is_complete(&self) -> bool {
        self.state == State::Complete
    }
}
