//! Turns any cells into a valid instance close to them, however tight the preconditions are.
//!
//! Cells are settled item by item, each on the nearest value that interval arithmetic does not
//! refute. Where that fails, a valid instance is moved toward the cells, or the solver is asked.

use std::sync::Arc;

use itertools::Itertools;
use rand::Rng;
use rand::seq::SliceRandom;

use super::chance::{Random, any_value, log_uniform};
use super::relax::Relaxer;
use super::style::item_count;
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::{Bounds, Domain, Node, Partial, Task};
use crate::lang::Model;
use crate::order::Ordered;
use crate::space::{Block, Guard};

/// Instances with fewer cells than this cost about the same.
const SMALL_WIDTH: usize = 32;
/// The most random values, and the most intervals, tried for one cell.
const GUESSES: usize = 3;
const MAX_PROBES: usize = 400;
/// How many dead ends one repair may back out of without getting any further.
const MAX_RETREATS: usize = 24;
/// Settling is given up in a block when its failures outnumber its successes by so many.
const SETTLING_CREDIT: usize = 3;
/// It is also given up when one repair takes this much effort, and more for each node.
const BASE_EFFORT: usize = 500_000;
const EFFORT_PER_NODE: usize = 16;
/// The most cells that a valid instance is moved by.
const MAX_STEPS: usize = 64;
/// Larger preconditions are not given to the solver. Most that get so far have no valid instance,
/// for a pigeonhole reason that it would not find.
const MAX_SOLVED_GRAPH: usize = 20_000;
const MAX_SOLVED_LITERALS: usize = 200_000;
/// Preconditions that grow no faster than this with the instance are cheap to meet.
const NODES_PER_CELL: usize = 16;

pub struct Mender<'p> {
    pub block: Arc<Block>,
    guard: Guard<'p>,
    tools: Option<Tools>,
    /// The latest valid instance.
    anchor: Option<Vec<i64>>,
}

struct Tools {
    task: Task,
    partial: Partial,
    leaves: Vec<(usize, Node, Domain)>,
    credit: usize,
    /// Built on first need; `Some(None)` when the preconditions are too large to encode.
    relaxer: Option<Option<Relaxer>>,
}

impl<'p> Mender<'p> {
    /// `None` when the block plainly has no valid instance.
    pub fn new(model: &'p Model, block: Arc<Block>, budget: Budget) -> Result<Option<Self>> {
        let guard = Guard::new(model, block.clone(), budget)?;
        let hopeless = guard
            .condition()
            .is_some_and(|(_, valid)| valid == Node::FALSE);
        Ok((!hopeless).then_some(Self {
            block,
            guard,
            tools: None,
            anchor: None,
        }))
    }

    /// Whether the preconditions are too large to mend instances quickly.
    pub fn is_heavy(&self) -> bool {
        let size = self.guard.condition().map(|(graph, _)| graph.size());
        let light = MAX_SOLVED_GRAPH + NODES_PER_CELL * self.block.cell_count();
        size.map_or(self.block.cell_count() > SMALL_WIDTH, |size| size > light)
    }

    pub fn admits(&mut self, cells: &[i64], budget: Budget) -> Result<bool> {
        self.guard.admits(cells, budget)
    }

    /// Whether `cells`, which must lie in their domains, are now valid.
    pub fn mend(&mut self, random: &mut Random, cells: &mut [i64], budget: Budget) -> Result<bool> {
        budget.check()?;
        let valid = self.guard.admits(cells, budget)?
            || self.settle(random, cells, budget)?
            || self.approach(random, cells, budget)?
            || self.solve(random, cells, budget)?;
        if valid {
            cells.clone_into(self.anchor.get_or_insert_default());
        }
        Ok(valid)
    }

    fn settle(&mut self, random: &mut Random, cells: &mut [i64], budget: Budget) -> Result<bool> {
        if let (None, Some((graph, valid))) = (&self.tools, self.guard.condition()) {
            let task = Task::new(graph.clone(), [valid], Vec::new(), false);
            self.tools = Some(Tools::new(&self.block, task));
        }
        let Some(tools) = self.tools.as_mut().filter(|tools| tools.credit > 0) else {
            return Ok(false);
        };
        tools.partial.restore(0);
        let valid = tools.settle(random, cells, budget)? && self.guard.admits(cells, budget)?;
        tools.credit = if valid {
            tools.credit + 1
        } else {
            tools.credit.saturating_sub(1)
        };
        Ok(valid)
    }

    /// Gives the latest valid instance as many of these cells as it can take one at a time.
    fn approach(&mut self, random: &mut Random, cells: &mut [i64], budget: Budget) -> Result<bool> {
        let Some(anchor) = &mut self.anchor else {
            return Ok(false);
        };
        let mut differing = (0..cells.len())
            .filter(|&cell| cells[cell] != anchor[cell])
            .collect_vec();
        differing.shuffle(random);
        let mut moved = false;
        for cell in differing.into_iter().take(MAX_STEPS) {
            budget.check()?;
            let old = std::mem::replace(&mut anchor[cell], cells[cell]);
            match self.guard.admits(anchor, budget)? {
                true => moved = true,
                false => anchor[cell] = old,
            }
        }
        if moved {
            cells.copy_from_slice(anchor);
        }
        Ok(moved)
    }

    fn solve(&mut self, random: &mut Random, cells: &mut [i64], budget: Budget) -> Result<bool> {
        let Some(Tools { relaxer, task, .. }) = &mut self.tools else {
            return Ok(false);
        };
        let affordable = || {
            let relaxer = (task.graph.size() <= MAX_SOLVED_GRAPH).then(|| Relaxer::new(task))?;
            relaxer.filter(|relaxer| relaxer.literal_count() <= MAX_SOLVED_LITERALS)
        };
        let Some(relaxer) = relaxer.get_or_insert_with(affordable) else {
            return Ok(false);
        };
        Ok(relaxer.settle(random, cells, usize::MAX, budget)?
            && self.guard.admits(cells, budget)?)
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
            .ordered_by_key(|&(slot, _)| item(slot))
            .map(|(slot, node)| (slot, node, task.graph.domain(node)))
            .collect();
        Self {
            partial: Partial::new(&task.graph, &task.constraints, &[]),
            task,
            leaves,
            credit: SETTLING_CREDIT,
            relaxer: None,
        }
    }

    fn settle(&mut self, random: &mut Random, cells: &mut [i64], budget: Budget) -> Result<bool> {
        let (mut marks, mut retreats, mut furthest) = (Vec::new(), 0, 0);
        let most_effort =
            self.partial.effort + BASE_EFFORT + EFFORT_PER_NODE * self.task.graph.size();
        // Always taking the nearest value would leave few kinds of instance.
        let guesses = if random.random() { 0 } else { GUESSES };
        while let Some(&(slot, ..)) = self.leaves.get(marks.len()) {
            let mark = self.partial.mark();
            if self.partial.effort > most_effort {
                self.credit = 0;
                return Ok(false);
            }
            if marks.len() % 64 == 63 {
                budget.check()?;
            }
            if let Some(value) = self.take_nearest(random, marks.len(), cells[slot], guesses) {
                cells[slot] = value;
                marks.push(mark);
                continue;
            }
            retreats = if marks.len() > furthest {
                1
            } else {
                retreats + 1
            };
            furthest = furthest.max(marks.len());
            if marks.is_empty() || retreats > MAX_RETREATS {
                return Ok(false);
            }
            let kept = marks.len()
                - log_uniform(random, marks.len().min(retreats.div_ceil(3)) as u64) as usize;
            for (slot, _, domain) in &self.leaves[kept..marks.len()] {
                cells[*slot] = any_value(random, domain);
            }
            self.partial.restore(marks[kept]);
            marks.truncate(kept);
        }
        Ok(true)
    }

    /// Fixes a leaf at `wish`, or at a guess, or at the nearest value on one side that is not refuted.
    fn take_nearest(
        &mut self,
        random: &mut Random,
        leaf: usize,
        wish: i64,
        guesses: usize,
    ) -> Option<i64> {
        let (_, node, domain) = &self.leaves[leaf];
        let (graph, mark) = (&self.task.graph, self.partial.mark());
        for value in [wish]
            .into_iter()
            .chain((0..guesses).map(|_| any_value(random, domain)))
        {
            if self.partial.narrow(graph, *node, Bounds::exactly(value)) {
                return Some(value);
            }
            self.partial.restore(mark);
        }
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
