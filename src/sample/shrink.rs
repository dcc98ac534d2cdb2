//! Greedy descent from a failing instance to a smaller one that fails too.
//!
//! Trying an instance may cost a process, so bold moves come first, the numerous ones wait until
//! the others stall, and no instance is tried twice.

mod items;
mod values;

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::draft::Draft;
use crate::budget::Budget;
use crate::error::{Cause, Error, Result};
use crate::space::{Instance, Scope};

/// Ends a descent that only creeps, also when there is no budget.
const MAX_TRIALS: usize = 50_000;

type Pass<T> = fn(&mut T) -> Result<()>;

struct Descent<'a> {
    scope: &'a Scope<'a>,
    best: Instance,
    tried: FxHashSet<u64>,
    budget: Budget,
    fails: &'a mut dyn FnMut(&Instance) -> Result<bool>,
}

/// `fails` sees only valid instances in scope that come before the best so far, which is returned
/// when no move helps, the budget expires or `fails` is undecided.
pub fn shrink(
    scope: &Scope,
    start: Instance,
    budget: Budget,
    fails: &mut dyn FnMut(&Instance) -> Result<bool>,
) -> Result<Instance> {
    let mut descent = Descent {
        scope,
        best: start,
        tried: FxHashSet::default(),
        budget,
        fails,
    };
    match descent.run() {
        Err(error) if error.cause() != Cause::Undecided => Err(error),
        _ => Ok(descent.best),
    }
}

/// `len`, then half of it and so on down to 1, each with the starts of runs so long: those at
/// the ends first, then the others from the back.
fn runs(len: usize) -> impl Iterator<Item = (usize, usize)> {
    let counts = std::iter::successors(Some(len), |&count| (count > 1).then(|| count.div_ceil(2)));
    counts.filter(|&count| count > 0).flat_map(move |count| {
        let middle = (count..len - count).step_by(count).rev();
        [len - count, 0]
            .into_iter()
            .chain(middle)
            .map(move |start| (start, count))
    })
}

impl Descent<'_> {
    fn run(&mut self) -> Result<()> {
        let stages: [&[Pass<Self>]; 3] = [
            &[
                Self::cut_runs,
                Self::scale,
                Self::clear_runs,
                Self::lower_levels,
                Self::lower_cells,
            ],
            &[Self::lower_pairs, Self::cut_crosswise],
            &[
                Self::sort,
                Self::swap_items,
                Self::swap_cells,
                Self::transfer,
            ],
        ];
        loop {
            let before = self.best.clone();
            for stage in stages {
                stage.iter().try_for_each(|pass| pass(self))?;
                if self.best.weight() < before.weight() - before.weight() / 8 {
                    break;
                }
            }
            if self.best == before {
                return Ok(());
            }
        }
    }

    /// Whether the draft became the best. One that the model cannot evaluate is passed over,
    /// so that it does not cost the failure already found.
    fn attempt(&mut self, draft: &Draft) -> Result<bool> {
        self.budget.check()?;
        if self.tried.len() >= MAX_TRIALS {
            return Err(Error::undecided("shrinking has tried enough"));
        }
        let Ok(Some(instance)) = draft.fit(self.scope) else {
            return Ok(false);
        };
        let model = &self.scope.problem.model;
        let better = instance < self.best
            && self
                .tried
                .insert(FxBuildHasher.hash_one((&instance.block.key, &instance.cells)))
            && matches!(
                model.violated_precondition(&instance.fields(), self.budget),
                Ok(None)
            )
            && (self.fails)(&instance)?;
        if better {
            self.best = instance;
        }
        Ok(better)
    }

    fn draft(&self) -> Draft {
        Draft::of(&self.best.block, &self.best.cells)
    }
}
