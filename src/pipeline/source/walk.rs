//! The valid instances in their total order, from the lightest.

use super::unit::{BATCH_CELLS, Next, PROCESS_UNIT, Source, Unit};
use crate::budget::Budget;
use crate::error::{Decided, Result};
use crate::space::{Batch, Instance, Scope, Walk};

/// Instances in a unit: few at first, so that a small counterexample comes at once.
const FIRST_UNIT: usize = 16;
const LARGEST_UNIT: usize = 2048;

pub struct ByWeight<'s> {
    walk: Walk<'s>,
    length: usize,
    longest: usize,
    /// It stops after so many more instances, or after this one.
    left: u64,
    last: Option<Instance>,
}

impl<'s> ByWeight<'s> {
    /// `per_run` is how many cases a process takes at a time, if some candidate starts one.
    pub fn new(scope: &'s Scope<'s>, per_run: Option<usize>) -> Self {
        let longest = per_run.map_or(LARGEST_UNIT, |cases| {
            cases.clamp(PROCESS_UNIT, LARGEST_UNIT)
        });
        Self {
            walk: Walk::new(scope),
            // A run costs about the same however few cases it has.
            length: per_run.map_or(FIRST_UNIT, |_| longest),
            left: u64::MAX,
            last: None,
            longest,
        }
    }

    pub fn at_most(self, left: u64) -> Self {
        Self { left, ..self }
    }

    pub fn up_to(self, last: Option<Instance>) -> Self {
        Self { last, ..self }
    }
}

impl Source for ByWeight<'_> {
    fn next_unit(&mut self, budget: Budget) -> Result<Next> {
        let (mut instances, mut cells, mut end) = (Vec::new(), 0, Next::Stopped);
        while instances.len() < self.length && cells < BATCH_CELLS && !budget.is_spent() {
            let is_wanted = |instance: &Instance| {
                self.left > 0 && self.last.as_ref().is_none_or(|last| instance <= last)
            };
            match self.walk.next(budget).decided()? {
                Some(Some(instance)) if is_wanted(&instance) => {
                    (self.left, cells) = (self.left - 1, cells + instance.cells.len());
                    instances.push(instance);
                    continue;
                }
                // An instance has been dropped, so nothing later may be handed out.
                Some(Some(_)) => self.length = 0,
                Some(None) => end = Next::Exhausted,
                None => {}
            }
            break;
        }
        self.length = self.longest.min(2 * self.length);
        let Some(last) = instances.last().cloned() else {
            return Ok(end);
        };
        let mut unit = Unit::of(Batch::group(instances));
        unit.label.last = Some(last);
        Ok(Next::Unit(unit))
    }
}
