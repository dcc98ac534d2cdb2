//! What every kind of source can do: hand out units of work, and hear what they cost.
//!
//! A unit makes its instances on the thread that takes it, so drawing is as parallel as judging.

use std::time::Duration;

use crate::budget::Budget;
use crate::candidate::Care;
use crate::engine::Oracle;
use crate::error::Result;
use crate::pipeline::tally::Tally;
use crate::sample::{Keeper, Sampler};
use crate::space::{Batch, Cursor, Instance, Scope, ShapeCache};

/// The most cells that are held at a time.
pub(super) const BATCH_CELLS: usize = 1 << 15;
/// Instances in a unit when each starts a process.
pub(super) const PROCESS_UNIT: usize = 16;

pub trait Source: Send {
    fn next_unit(&mut self, budget: Budget) -> Result<Next>;

    /// Told of each unit as soon as it is done, with the tally of each candidate.
    fn hear(&mut self, _: &Label, _: Feedback, _tallies: &[(usize, Tally)]) {}
}

pub enum Next {
    Unit(Unit),
    /// It has handed out all that it stands for.
    Exhausted,
    Stopped,
}

/// A fixed list of units.
impl<I: Iterator<Item = Unit> + Send> Source for I {
    fn next_unit(&mut self, budget: Budget) -> Result<Next> {
        Ok(match self.next() {
            None => Next::Exhausted,
            Some(_) if budget.is_spent() => Next::Stopped,
            Some(unit) => Next::Unit(unit),
        })
    }
}

/// What a source's instances are, which decides what a pass through them shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The valid instances in their order, from the first.
    Walk,
    /// The valid instances, block by block.
    Sweep,
    /// Many draws from each of some blocks.
    Sample,
    Random,
    Extreme,
    /// From the user.
    Given,
}

impl Origin {
    /// Whether many instances share each shape.
    pub fn is_dense(self) -> bool {
        matches!(self, Self::Walk | Self::Sweep | Self::Sample)
    }
}

/// Takes some instances, and says whether more are wanted.
pub type Examine<'e> = dyn FnMut(&[Batch]) -> Result<bool> + 'e;
type Instances = dyn FnOnce(&mut Tools, Budget, &mut Examine) -> Result<()> + Send;

pub struct Unit {
    pub label: Label,
    /// In place of the stage's.
    pub care: Option<Care>,
    pub allowance: Option<Allowance>,
    pub wants_close_calls: bool,
    pub wants_ratios: bool,
    pub instances: Box<Instances>,
}

impl Unit {
    pub fn new(
        extent: u128,
        instances: impl FnOnce(&mut Tools, Budget, &mut Examine) -> Result<()> + Send + 'static,
    ) -> Self {
        Self {
            label: Label {
                extent,
                ..Label::default()
            },
            care: None,
            allowance: None,
            wants_close_calls: false,
            wants_ratios: false,
            instances: Box::new(instances),
        }
    }

    pub fn of(batches: Vec<Batch>) -> Self {
        let count = batches.iter().map(|batch| batch.len() as u128).sum();
        Self::new(count, move |_, _, examine| examine(&batches).map(drop))
    }
}

/// What a source and a sink know a unit by.
#[derive(Clone, Default)]
pub struct Label {
    /// The source's own mark.
    pub tag: usize,
    /// Its positions or its draws.
    pub extent: u128,
    /// In a walk, its last instance.
    pub last: Option<Instance>,
    /// What a report may call its instance.
    pub name: Option<String>,
}

/// The work that a candidate and its judge may spend.
#[derive(Clone, Copy)]
pub struct Allowance {
    /// After this, the rest of the unit is skipped.
    pub unit: Duration,
    /// After this, an instance is undecided.
    pub instance: Duration,
}

impl Allowance {
    pub fn each(instance: Duration) -> Self {
        Self {
            unit: Duration::MAX,
            instance,
        }
    }
}

#[derive(Default)]
pub struct Feedback {
    pub work: Duration,
    /// Instances that a candidate could easily get wrong.
    pub close_calls: Vec<Instance>,
}

/// What one thread makes instances with.
pub struct Tools<'s> {
    pub scope: &'s Scope<'s>,
    pub seed: u64,
    pub sampler: Sampler<'s>,
    pub(super) cursor: Option<Cursor<'s>>,
    /// For planting: what finds a best answer, and what keeps it good while inputs change.
    pub(super) planters: ShapeCache<(Oracle, Keeper)>,
}

impl<'s> Tools<'s> {
    pub fn new(scope: &'s Scope<'s>, sampler: Sampler<'s>, seed: u64) -> Self {
        Self {
            sampler,
            cursor: None,
            planters: ShapeCache::default(),
            scope,
            seed,
        }
    }
}
