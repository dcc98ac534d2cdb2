//! The other route through a shape: one instance after another, each for every choice.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use super::prover::{Prover, Seen};
use super::worst::offer;
use crate::budget::Budget;
use crate::candidate::Care;
use crate::error::{Error, Result};
use crate::pipeline::source::{Feedback, Label, Next, Origin, Source, stretch};
use crate::pipeline::{Stage, Tally};
use crate::space::{Block, Instance};

/// Positions in a unit at first. Under a tight precondition most are invalid and cost nothing, so
/// the length follows the cost, up to this part of the block.
const FIRST_STRETCH: u128 = 512;
const MIN_STRETCHES: u128 = 256;
const UNIT_WORK: Duration = Duration::from_millis(10);

pub struct Sweep {
    block: Arc<Block>,
    /// Every instance before this position is done.
    position: u128,
    length: u128,
    /// No more work is taken on after this.
    until: Budget,
}

impl Sweep {
    pub fn new(block: &Arc<Block>) -> Self {
        Self {
            block: block.clone(),
            position: 0,
            length: FIRST_STRETCH,
            until: Budget::UNLIMITED,
        }
    }

    pub fn share_done(&self) -> f64 {
        self.position as f64 / self.block.instance_count() as f64
    }

    /// Takes on no more work after `until`. It breaks at a failing instance or the block's end.
    pub fn advance(
        &mut self,
        prover: &Prover,
        seen: &mut Seen,
        until: Budget,
    ) -> Result<ControlFlow<Option<Instance>>> {
        if self.block.instance_count() == u128::MAX {
            return Err(Error::undecided("the shape is too large to enumerate"));
        }
        // What a function keeps from one call must not reach the next.
        let care = match prover.rule.subject.is_function() {
            _ if prover.about_ratio => Care::Ratio,
            true => Care::Alone,
            false => Care::Thorough,
        };
        let (mut position, stage) = (
            self.position,
            Stage::new(Origin::Sweep, care, prover.budget),
        );
        let mut sink = |label: &Label, tallies: &mut [(usize, Tally)]| {
            if !tallies.iter().all(|tally| tally.1.gaps.is_thorough()) {
                return Ok(ControlFlow::Break(()));
            }
            position += label.extent;
            Ok(ControlFlow::Continue(()))
        };
        self.until = until;
        let pass = prover
            .pipeline
            .run_into(self, &[0], stage, &mut sink)?
            .remove(0);
        self.position = position;
        let (is_complete, Tally { gaps, finds, .. }) = (pass.is_complete(), pass.tally);
        if let Some((ratio, instance)) = finds.worst {
            offer(seen, ratio, instance)?;
        }
        seen.example = seen.example.take().or(finds.first);
        match (finds.least, gaps.limit) {
            (Some(failure), _) => Ok(ControlFlow::Break(Some(failure.instance))),
            (_, Some(limit)) => Err(Error::undecided(limit)),
            _ if gaps.sampled > 0 => Err(Error::undecided("the rule has too many choices to try")),
            _ if is_complete => Ok(ControlFlow::Break(None)),
            _ => prover.budget.check().map(ControlFlow::Continue),
        }
    }
}

impl Source for Sweep {
    fn next_unit(&mut self, _: Budget) -> Result<Next> {
        let (start, size) = (self.position, self.block.instance_count());
        if start == size {
            return Ok(Next::Exhausted);
        }
        if self.until.is_spent() {
            return Ok(Next::Stopped);
        }
        self.position = size.min(start.saturating_add(self.length));
        Ok(Next::Unit(stretch(
            self.block.clone(),
            start..self.position,
        )))
    }

    fn hear(&mut self, label: &Label, feedback: Feedback, _: &[(usize, Tally)]) {
        let fitting = match feedback.work < UNIT_WORK {
            true => label.extent.saturating_mul(2),
            false => label.extent / 2,
        };
        self.length = fitting
            .min(self.block.instance_count() / MIN_STRETCHES)
            .max(FIRST_STRETCH);
    }
}
