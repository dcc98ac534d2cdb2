//! Moves that delete or reorder whole items, rows and columns.

use itertools::Itertools;

use super::{Descent, runs};
use crate::error::Result;
use crate::sample::draft::{Axis, Cut};

/// Along a longer axis, not every pair of places is tried.
const MAX_PAIRED_PLACES: usize = 16;

impl Descent<'_> {
    pub(super) fn axes(&self) -> Result<Vec<Axis>> {
        Axis::all(&self.scope.problem.model, &self.best)
    }

    pub(super) fn cut_runs(&mut self) -> Result<()> {
        let mut axes = self.axes()?;
        // An axis that nothing runs along is just a number, however large.
        let is_cuttable = |axis: &Axis| !axis.spans.is_empty() || axis.len <= 4 * MAX_PAIRED_PLACES;
        let mut cuts = (0..axes.len())
            .filter(|&axis| is_cuttable(&axes[axis]))
            .flat_map(|axis| {
                runs(axes[axis].len)
                    .map(move |(_, count)| (count, axis))
                    .dedup()
            })
            .collect_vec();
        cuts.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
        for (count, axis) in cuts {
            // Goes from the back, so a deletion does not move the places still to try.
            let mut end = usize::MAX;
            while let Some(len) = axes.get(axis).map(|axis| axis.len)
                && let Some(start) = end
                    .min(len)
                    .checked_sub(count)
                    .or((end > 0 && len > count).then_some(0))
            {
                if self.cut(&axes, axis, Cut::at(start, count))? {
                    axes = self.axes()?;
                }
                end = start;
            }
        }
        Ok(())
    }

    /// Deletes one place of an axis in its first span, and another in the rest or in the values.
    pub(super) fn cut_crosswise(&mut self) -> Result<()> {
        let axes = self.axes()?;
        for (index, axis) in axes
            .iter()
            .enumerate()
            .filter(|axis| !axis.1.spans.is_empty())
        {
            let places = (0..axis.len)
                .rev()
                .step_by(axis.len / MAX_PAIRED_PLACES + 1);
            for (first, other) in places.clone().cartesian_product(places) {
                let cut = Cut::at(first, 1);
                if (axis.spans.len() > 1
                    && self.cut(
                        &axes,
                        index,
                        Cut {
                            others: other,
                            ..cut
                        },
                    )?)
                    || (!axis.labels.is_empty()
                        && self.cut(
                            &axes,
                            index,
                            Cut {
                                names: Some(other),
                                ..cut
                            },
                        )?)
                {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn cut(&mut self, axes: &[Axis], axis: usize, cut: Cut) -> Result<bool> {
        let axis = &axes[axis];
        let cut_draft = |descent: &Self, cut| {
            let mut draft = descent.draft();
            draft.cut(axes, axis, cut);
            draft
        };
        for crossing in [true, false] {
            let mut draft = cut_draft(self, cut);
            if draft.rebalance(&self.best, crossing) && self.attempt(&draft)? {
                return Ok(true);
            }
        }
        Ok(self.attempt(&cut_draft(self, cut))?
            || (!axis.labels.is_empty()
                && self.attempt(&cut_draft(self, Cut { names: None, ..cut }))?))
    }

    pub(super) fn swap_items(&mut self) -> Result<()> {
        for axis in self.axes()? {
            let is_short = axis.len <= MAX_PAIRED_PLACES;
            let reach = if is_short {
                axis.len
            } else {
                usize::from(!axis.spans.is_empty())
            };
            let block = self.best.block.clone();
            for a in (0..axis.len).take_while(|_| reach > 0) {
                for b in (a + 1..axis.len).take(reach) {
                    let mut draft = self.draft();
                    draft.swap(&axis, a, b);
                    if self.attempt(&draft)? && self.best.block.key != block.key {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }
}
