//! Instances that are independent and uniform among the valid ones of a block, by rejection.
//!
//! Run folders resume from a seed, so these draws must not change.

use std::sync::Arc;

use super::chance::{Random, any_value};
use super::graph::{Family, GraphSite};
use crate::budget::Budget;
use crate::error::Result;
use crate::problem::{GraphClass, Problem};
use crate::space::{Batch, Block, Guard};

/// Rejection gives up after so many draws for each instance asked for, or so many cells.
const REJECTIONS: usize = 2000;
const MAX_REJECTED_CELLS: usize = 20_000_000;

pub fn uniform(
    problem: &Problem,
    block: &Arc<Block>,
    random: &mut Random,
    count: usize,
    budget: Budget,
) -> Result<Batch> {
    let mut guard = Guard::new(&problem.model, block.clone(), budget)?;
    let (mut batch, mut cells) = (Batch::new(block.clone()), block.first());
    let mut rejections = count
        .saturating_mul(REJECTIONS)
        .min(MAX_REJECTED_CELLS / block.cell_count().max(1));
    while batch.len() < count && rejections > 0 {
        budget.check()?;
        for (cell, input) in block.free_cells() {
            cells[cell] = any_value(random, &input.domain);
        }
        // Hardly any list of edges is a tree or a dense simple graph, so those are drawn as such.
        for graph in &problem.graphs {
            let site = GraphSite::declared(&problem.model, graph);
            let is_fixed = |&input: &usize| block.inputs[input].fixed.is_some();
            let class = match graph.class {
                _ if !graph.vertex_needs().iter().all(is_fixed) => continue,
                class if class.forest && class.connected => class,
                class if class.simple => GraphClass {
                    directed: class.directed,
                    simple: true,
                    ..GraphClass::default()
                },
                _ => continue,
            };
            if let Some(mut placed) = site.place(&problem.model, block, &cells) {
                let family = if class.forest {
                    Family::RandomTree
                } else {
                    Family::Random
                };
                placed.class = GraphClass {
                    directed: class.directed && !class.forest,
                    ..class
                };
                let edges = placed.draw(random, family, true);
                edges.inspect(|edges| placed.write(edges, false, &mut cells));
            }
        }
        let is_in_range = problem.graphs.is_empty()
            || block
                .free_cells()
                .all(|(cell, input)| input.domain.contains(cells[cell]));
        match is_in_range && guard.admits(&cells, budget)? {
            true => batch.push(&cells),
            false => rejections -= 1,
        }
    }
    Ok(batch)
}
