//! The best failure so far, and the trial of another instance against it.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::sample::draft::{Axis, Draft};
use crate::sample::graph::GraphSite;
use crate::space::{Instance, Scope};

/// Ends a descent that only creeps, also when the budget has no limit.
const MAX_TRIALS: usize = 50_000;
/// With more cells, there is no time to try each of them.
const WIDE: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trial {
    Better,
    Invalid,
    NoBetter,
}

pub struct Descent<'a> {
    pub scope: &'a Scope<'a>,
    pub graphs: Vec<GraphSite>,
    pub best: Instance,
    tried: FxHashSet<u64>,
    budget: Budget,
    fails: &'a mut dyn FnMut(&Instance) -> Result<bool>,
}

/// `len`, then half of it and so on down to 1.
pub fn run_lengths(len: usize) -> impl Iterator<Item = usize> {
    let first = (len > 0).then_some(len);
    std::iter::successors(first, |&count| (count > 1).then(|| count.div_ceil(2)))
}

impl<'a> Descent<'a> {
    pub fn new(
        scope: &'a Scope<'a>,
        best: Instance,
        budget: Budget,
        fails: &'a mut dyn FnMut(&Instance) -> Result<bool>,
    ) -> Self {
        Self {
            scope,
            graphs: Vec::new(),
            best,
            tried: FxHashSet::default(),
            budget,
            fails,
        }
    }

    pub fn is_wide(&self) -> bool {
        self.best.cells.len() > WIDE
    }

    /// How many of `most` like moves to try: all, unless the instance is wide.
    pub fn at_most(&self, most: usize) -> usize {
        if self.is_wide() { most } else { usize::MAX }
    }

    pub fn axes(&self) -> Result<Vec<Axis>> {
        Axis::all(&self.scope.problem.model, &self.best)
    }

    pub fn draft(&self) -> Draft {
        Draft::of(&self.best.block, &self.best.cells)
    }

    /// A draft that the model cannot evaluate is passed over, so that it does not cost the failure
    /// already found.
    pub fn trial(&mut self, draft: &Draft) -> Result<Trial> {
        self.budget.check()?;
        if self.tried.len() >= MAX_TRIALS {
            return Err(Error::undecided("shrinking has tried enough"));
        }
        let Ok(Some(instance)) = draft.fit(self.scope) else {
            return Ok(Trial::NoBetter);
        };
        let hash = FxBuildHasher.hash_one((&instance.block.key, &instance.cells));
        if instance >= self.best || !self.tried.insert(hash) {
            return Ok(Trial::NoBetter);
        }
        let model = &self.scope.problem.model;
        if !matches!(
            model.violated_precondition(&instance.fields(), self.budget),
            Ok(None)
        ) {
            return Ok(Trial::Invalid);
        }
        if !(self.fails)(&instance)? {
            return Ok(Trial::NoBetter);
        }
        self.best = instance;
        Ok(Trial::Better)
    }

    /// Whether the draft became the best.
    pub fn attempt(&mut self, draft: &Draft) -> Result<bool> {
        Ok(self.trial(draft)? == Trial::Better)
    }

    /// Offers `remove` the start of each run of `count` among `len` places. It gives the new number
    /// of places if the run went. The runs come from the back, so that the others stay where they are.
    pub fn each_run(
        &mut self,
        mut len: usize,
        count: usize,
        mut remove: impl FnMut(&mut Self, usize) -> Result<Option<usize>>,
    ) -> Result<()> {
        let (mut end, mut misses) = (usize::MAX, 0);
        while let Some(start) =
            (end.min(len).checked_sub(count)).or((end > 0 && len > count).then_some(0))
            && misses < self.at_most(if 16 * count >= len { 8 } else { 2 })
        {
            (len, misses) = remove(self, start)?.map_or((len, misses + 1), |len| (len, 0));
            end = start;
        }
        Ok(())
    }
}
