//! Turns any cells into a valid instance close to them, however tight the preconditions are.
//!
//! Cells are settled item by item, each on the nearest value that interval arithmetic does not
//! refute. What that cannot manage goes to the solver.

use std::sync::Arc;

use itertools::Itertools;
use rand::Rng;

use super::chance::{Random, any_value, log_uniform};
use super::in_time;
use super::relax::Relaxer;
use super::style::item_count;
use crate::deadline::Deadline;
use crate::error::Result;
use crate::ir::{Bounds, Domain, Node, Partial, Task};
use crate::lang::Model;
use crate::space::{Block, Guard};

/// The most intervals tried for one cell.
const MAX_PROBES: usize = 400;
/// How many dead ends one repair may back out of.
const MAX_RETREATS: usize = 24;

pub struct Mender<'p> {
    pub block: Arc<Block>,
    guard: Guard<'p>,
    tools: Option<Tools>,
}

struct Tools {
    task: Task,
    partial: Partial,
    leaves: Vec<(usize, Node, Domain)>,
    /// Built on first need; `Some(None)` when the preconditions are too large to encode.
    relaxer: Option<Option<Relaxer>>,
}

impl<'p> Mender<'p> {
    /// `None` when the block plainly has no valid instance.
    pub fn new(model: &'p Model, block: Arc<Block>) -> Result<Option<Self>> {
        let guard = Guard::new(model, block.clone())?;
        let hopeless = guard
            .condition()
            .is_some_and(|(_, valid)| valid == Node::FALSE);
        Ok((!hopeless).then_some(Self {
            block,
            guard,
            tools: None,
        }))
    }

    pub fn admits(&mut self, cells: &[i64]) -> Result<bool> {
        self.guard.admits(cells)
    }

    /// Whether `cells`, which must lie in their domains, are now valid.
    pub fn mend(
        &mut self,
        random: &mut Random,
        cells: &mut [i64],
        deadline: Deadline,
    ) -> Result<bool> {
        in_time(deadline)?;
        if self.guard.admits(cells)? {
            return Ok(true);
        }
        let Some((graph, valid)) = self.guard.condition() else {
            return Ok(false);
        };
        let tools = self.tools.get_or_insert_with(|| {
            Tools::new(
                &self.block,
                Task::new(graph.clone(), [valid], Vec::new(), false),
            )
        });
        let settled = tools.settle(random, cells, deadline);
        tools.partial.restore(0);
        if settled? && self.guard.admits(cells)? {
            return Ok(true);
        }
        let Some(relaxer) = tools
            .relaxer
            .get_or_insert_with(|| Relaxer::new(&tools.task))
        else {
            return Ok(false);
        };
        Ok(relaxer.settle(random, cells, usize::MAX, deadline)? && self.guard.admits(cells)?)
    }
}

impl Tools {
    fn new(block: &Block, task: Task) -> Self {
        let item = |slot: usize| {
            let input = block
                .inputs
                .iter()
                .find(|input| input.cells.contains(&slot));
            input.map(|input| (slot - input.cells.start) / (input.cells.len() / item_count(input)))
        };
        let leaves = (task.graph.input_nodes().into_iter())
            .sorted_by_key(|&(slot, _)| item(slot))
            .map(|(slot, node)| (slot, node, task.graph.domain(node)))
            .collect();
        Self {
            partial: Partial::new(&task.graph, &task.constraints, &[]),
            task,
            leaves,
            relaxer: None,
        }
    }

    fn settle(
        &mut self,
        random: &mut Random,
        cells: &mut [i64],
        deadline: Deadline,
    ) -> Result<bool> {
        let (mut marks, mut retreats) = (Vec::new(), 0);
        while let Some(&(slot, ..)) = self.leaves.get(marks.len()) {
            let mark = self.partial.mark();
            if marks.len() % 64 == 63 {
                in_time(deadline)?;
            }
            if let Some(value) = self.take_nearest(random, marks.len(), cells[slot]) {
                cells[slot] = value;
                marks.push(mark);
                continue;
            }
            retreats += 1;
            if marks.is_empty() || retreats > MAX_RETREATS {
                return Ok(false);
            }
            let kept = marks.len() - log_uniform(random, marks.len().min(retreats) as u64) as usize;
            for (slot, _, domain) in &self.leaves[kept..marks.len()] {
                cells[*slot] = any_value(random, domain);
            }
            self.partial.restore(marks[kept]);
            marks.truncate(kept);
        }
        Ok(true)
    }

    /// Fixes a leaf at `wish`, or else at the nearest value on one side that is not refuted.
    fn take_nearest(&mut self, random: &mut Random, leaf: usize, wish: i64) -> Option<i64> {
        let (_, node, domain) = &self.leaves[leaf];
        let (graph, mark) = (&self.task.graph, self.partial.mark());
        if self.partial.narrow(graph, *node, Bounds::exactly(wish)) {
            return Some(wish);
        }
        self.partial.restore(mark);
        let mut pending = vec![(i64::MIN, wish - 1), (wish + 1, i64::MAX)];
        if random.random() {
            pending.reverse();
        }
        for _ in 0..MAX_PROBES {
            let (low, high) = pending.pop()?;
            let ends = domain.at_least(low).zip(domain.at_most(high));
            let Some((low, high)) = ends.filter(|(low, high)| low <= high) else {
                continue;
            };
            let possible = self.partial.narrow(graph, *node, Bounds { low, high });
            if possible && low == high {
                return Some(low);
            }
            self.partial.restore(mark);
            if possible {
                let middle = low + (high - low) / 2;
                let (below, above) = ((low, middle), (middle + 1, high));
                pending.extend(if high < wish {
                    [below, above]
                } else {
                    [above, below]
                });
            }
        }
        None
    }
}
