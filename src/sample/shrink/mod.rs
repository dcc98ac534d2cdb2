//! Greedy descent from a failing instance to a smaller one that fails too.
//!
//! Trying an instance may cost a process, so bold moves come first, the numerous ones wait until
//! the others stall, and no instance is tried twice. A wide instance gets only the bold moves, so
//! that its trials grow with the logarithm of its size.

mod descent;
mod graph;
mod items;
mod values;

use descent::Descent;

use super::hints::Hints;
use super::profile::{Profile, Ranges};
use crate::budget::Budget;
use crate::error::{Cause, Result};
use crate::space::{Instance, Scope};

type Pass = fn(&mut Descent) -> Result<()>;

const BOLD: &[Pass] = &[
    items::drop_unused,
    graph::take_minors,
    items::cut_runs,
    graph::renumber,
    values::scale,
    values::clear_runs,
    values::lower_levels,
    values::lower_cells,
];
const PAIRED: &[Pass] = &[values::lower_pairs, items::cut_crosswise];
const REORDERING: &[Pass] = &[
    values::sort,
    items::swap_items,
    values::swap_cells,
    values::transfer,
];

/// `fails` sees only valid instances in scope that come before the best so far, which is returned
/// when no move helps, the budget is spent or `fails` is undecided.
pub fn shrink(
    scope: &Scope,
    start: Instance,
    budget: Budget,
    fails: &mut dyn FnMut(&Instance) -> Result<bool>,
) -> Result<Instance> {
    let mut descent = Descent::new(scope, start, budget, fails);
    descent.graphs = Hints::declared(scope.problem).graphs;
    if descent.is_wide()
        && let Ok(profile) =
            Ranges::of(scope).and_then(|ranges| Profile::of(scope, &ranges, budget))
    {
        descent.graphs = profile.hints.graphs;
    }
    match run(&mut descent) {
        Err(error) if error.cause() != Cause::Undecided => Err(error),
        _ => Ok(descent.best),
    }
}

fn run(descent: &mut Descent) -> Result<()> {
    loop {
        let before = descent.best.clone();
        for stage in [BOLD, PAIRED, REORDERING] {
            stage.iter().try_for_each(|pass| pass(descent))?;
            if descent.is_wide() || descent.best.weight() < before.weight() - before.weight() / 8 {
                break;
            }
        }
        let creeps = descent.is_wide() && descent.best.cells.len() > before.cells.len() / 8 * 7;
        if creeps || descent.best == before {
            return Ok(());
        }
    }
}
