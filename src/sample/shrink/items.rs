//! Moves that delete or reorder whole items, rows and columns.

use itertools::Itertools;

use super::descent::{Descent, Trial, run_lengths};
use crate::error::Result;
use crate::order::Order;
use crate::sample::draft::{Axis, Cut};

/// Along a longer axis, not every pair of places is tried.
const MAX_PAIRED_PLACES: usize = 16;
/// A greater number is no count of places that could be listed.
const MAX_PLACES: usize = 20_000_000;

/// Deletes the places that no value names, such as the vertices without an edge.
pub fn drop_unused(descent: &mut Descent) -> Result<()> {
    for index in 0..descent.axes()?.len() {
        let axes = descent.axes()?;
        let Some(axis) = axes
            .get(index)
            .filter(|axis| !axis.labels.is_empty() && axis.len <= MAX_PLACES)
        else {
            continue;
        };
        let mut draft = descent.draft();
        let named = draft
            .named_places(axis)
            .into_iter()
            .positions(|is_named| is_named)
            .collect_vec();
        draft.keep(axis, &named, |place| place);
        descent.attempt(&draft)?;
    }
    Ok(())
}

pub fn cut_runs(descent: &mut Descent) -> Result<()> {
    let mut axes = descent.axes()?;
    // An axis that nothing runs along is just a number, however large.
    let is_cuttable = |axis: &Axis| !axis.spans.is_empty() || axis.len <= 4 * MAX_PAIRED_PLACES;
    let mut cuts = (0..axes.len())
        .filter(|&axis| is_cuttable(&axes[axis]))
        .flat_map(|axis| run_lengths(axes[axis].len).map(move |count| (count, axis)))
        .collect_vec();
    cuts.order_by_key(|&(count, _)| std::cmp::Reverse(count));
    for (count, axis) in cuts {
        let len = |axes: &[Axis]| axes.get(axis).map_or(0, |axis| axis.len);
        descent.each_run(len(&axes), count, |descent, start| {
            if !cut(descent, &axes, axis, Cut::at(start, count))? {
                return Ok(None);
            }
            axes = descent.axes()?;
            Ok(Some(len(&axes)))
        })?;
    }
    Ok(())
}

/// Deletes one place of an axis in its first span, and another in the rest or in the values.
pub fn cut_crosswise(descent: &mut Descent) -> Result<()> {
    let axes = descent.axes()?;
    for (index, axis) in axes
        .iter()
        .enumerate()
        .filter(|axis| !axis.1.spans.is_empty())
    {
        let places = (0..axis.len)
            .rev()
            .step_by(axis.len / MAX_PAIRED_PLACES + 1);
        for (first, other) in places.clone().cartesian_product(places) {
            let one = Cut::at(first, 1);
            if (axis.spans.len() > 1
                && cut(
                    descent,
                    &axes,
                    index,
                    Cut {
                        others: other,
                        ..one
                    },
                )?)
                || (!axis.labels.is_empty()
                    && cut(
                        descent,
                        &axes,
                        index,
                        Cut {
                            names: Some(other),
                            ..one
                        },
                    )?)
            {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn cut(descent: &mut Descent, axes: &[Axis], axis: usize, cut: Cut) -> Result<bool> {
    let axis = &axes[axis];
    let cut_draft = |descent: &Descent, cut| {
        let mut draft = descent.draft();
        draft.cut(axes, axis, cut);
        draft
    };
    for crossing in [true, false] {
        let mut draft = cut_draft(descent, cut);
        if draft.rebalance(&descent.best, crossing) && descent.attempt(&draft)? {
            return Ok(true);
        }
    }
    let trial = descent.trial(&cut_draft(descent, cut))?;
    if trial == Trial::Better || axis.labels.is_empty() {
        return Ok(trial == Trial::Better);
    }
    let mut draft = cut_draft(descent, Cut { names: None, ..cut });
    match descent.trial(&draft)? {
        Trial::Invalid if axis.len <= MAX_PLACES => {
            draft.close_gaps(axis);
            descent.attempt(&draft)
        }
        trial => Ok(trial == Trial::Better),
    }
}

pub fn swap_items(descent: &mut Descent) -> Result<()> {
    for axis in descent.axes()? {
        let is_short = axis.len <= MAX_PAIRED_PLACES;
        let reach = if is_short {
            axis.len
        } else {
            usize::from(!axis.spans.is_empty())
        };
        let block = descent.best.block.clone();
        for a in (0..axis.len).take_while(|_| reach > 0) {
            for b in (a + 1..axis.len).take(reach) {
                let mut draft = descent.draft();
                draft.swap(&axis, a, b);
                if descent.attempt(&draft)? && descent.best.block.key != block.key {
                    return Ok(());
                }
            }
        }
    }
    Ok(())
}
