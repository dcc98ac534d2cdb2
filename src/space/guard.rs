//! Decides which instances of a block are valid, and how early an invalid one goes wrong.

use std::sync::Arc;

use super::block::Block;
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::{Bounds, Evaluator, Graph, Node, Partial};
use crate::lang::{Lowered, Model};

/// Fewer values of a cell are not worth refuting together.
const LEAST_LEAP: i64 = 4;

pub struct Guard<'p> {
    model: &'p Model,
    block: Arc<Block>,
    /// `None` when the preconditions cannot be lowered for the whole block.
    compiled: Option<Compiled>,
}

struct Compiled {
    graph: Graph,
    valid: Node,
    evaluator: Evaluator,
    partial: Partial,
    leaves: Vec<(usize, Node)>,
    /// The values that `partial` holds for the first leaves, each with the mark from before it.
    held: Vec<(i64, usize)>,
}

impl<'p> Guard<'p> {
    pub fn new(model: &'p Model, block: Arc<Block>, budget: Budget) -> Result<Self> {
        let unbound = vec![false; block.inputs.len()];
        let compiled = match block.lower(&block.first(), &unbound, |inputs| {
            model.lower_preconditions(inputs, budget)
        })? {
            Lowered::NeedsBound(_) => None,
            Lowered::Done(mut shape) => {
                let valid = shape
                    .graph
                    .and(shape.preconditions.iter().map(|check| check.holds));
                let graph = shape.graph;
                let (evaluator, partial) = (
                    Evaluator::new(&graph, [valid]),
                    Partial::new(&graph, &[valid], &[]),
                );
                Some(Compiled {
                    leaves: graph.input_nodes(),
                    graph,
                    valid,
                    evaluator,
                    partial,
                    held: Vec::new(),
                })
            }
        };
        Ok(Self {
            model,
            block,
            compiled,
        })
    }

    /// The preconditions as one node over the block's cells, where they can be had so.
    pub fn condition(&self) -> Option<(&Graph, Node)> {
        self.compiled
            .as_ref()
            .map(|compiled| (&compiled.graph, compiled.valid))
    }

    #[inline]
    pub fn admits(&mut self, cells: &[i64], budget: Budget) -> Result<bool> {
        match &mut self.compiled {
            Some(Compiled {
                valid: Node::TRUE, ..
            }) => Ok(true),
            Some(compiled) => Ok(compiled.evaluator.run(cells, &[]).holds(compiled.valid)),
            None => Ok(self
                .model
                .violated_precondition(&self.block.fields(cells), budget)?
                .is_none()),
        }
    }

    /// For an invalid instance: a length such that every instance that starts with so many of
    /// these cells is invalid too.
    pub fn refuted_prefix(&mut self, cells: &[i64]) -> usize {
        let Some(Compiled {
            graph,
            valid,
            partial,
            leaves,
            held,
            ..
        }) = &mut self.compiled
        else {
            return cells.len();
        };
        if *valid == Node::FALSE {
            return 0;
        }
        let kept = held
            .iter()
            .zip(&*leaves)
            .take_while(|(held, leaf)| held.0 == cells[leaf.0])
            .count();
        if let Some((_, mark)) = held.drain(kept..).next() {
            partial.restore(mark);
        }
        for &(slot, leaf) in &leaves[kept..] {
            let mark = partial.mark();
            if !partial.narrow(graph, leaf, Bounds::exactly(cells[slot])) {
                partial.restore(mark);
                return slot + 1;
            }
            held.push((cells[slot], mark));
        }
        cells.len()
    }

    /// After [`Self::refuted_prefix`] has ended a prefix with this cell: a value from `from` on,
    /// such that those between are refuted there as well. None above `greatest` is of interest.
    pub fn first_unrefuted(&mut self, cell: usize, mut from: i64, greatest: i64) -> i64 {
        let Some(compiled) = &mut self.compiled else {
            return from;
        };
        let next = compiled.leaves.get(compiled.held.len());
        let Some(&(_, leaf)) = next.filter(|leaf| leaf.0 == cell) else {
            return from;
        };
        let mut reach = LEAST_LEAP;
        while greatest - from >= LEAST_LEAP {
            let (mark, high) = (compiled.partial.mark(), from + reach.min(greatest - from));
            let is_open =
                compiled
                    .partial
                    .narrow(&compiled.graph, leaf, Bounds { low: from, high });
            compiled.partial.restore(mark);
            if is_open {
                break;
            }
            (from, reach) = (high + 1, reach.saturating_mul(2));
        }
        from
    }
}
