//! Asks for ever earlier instances, in the total order, until it shows that there is none.

use std::cmp::Ordering;
use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;

use super::find::find;
use super::pieces::each_piece;
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::{Graph, INFINITY, Node};
use crate::lang::Model;
use crate::questions::{Method, Piece, Question, Questions, RuleUnderTest, Symmetries, Symmetry};
use crate::space::{Block, Cursor, Instance};

/// After this many steps down, the weight is bisected, so that a wide range cannot make it creep.
const PLAIN_STEPS: usize = 6;

/// A block, and how its questions are best asked.
pub struct Queried<'a> {
    pub block: &'a Arc<Block>,
    pub method: Method,
    pub symmetry: Option<&'a Symmetries>,
}

/// No instance with a cell beyond this comes before `instance`.
pub fn reach(instance: &Instance) -> i64 {
    instance.weight().min(INFINITY as u128 - 1) as i64
}

/// The part of a block that may hold an earlier instance, and its least weight.
pub fn may_precede(
    model: &Model,
    block: &Arc<Block>,
    instance: &Instance,
    budget: Budget,
) -> Result<Option<(Arc<Block>, u128)>> {
    // Lowering the preconditions of every heavy block would cost more than the search.
    let is_light = |block: &Arc<Block>| {
        block.cell_count() as u128 <= instance.weight() + block.inputs.len() as u128
    };
    let Some(block) = block.capped(reach(instance)).filter(is_light) else {
        return Ok(None);
    };
    let lightest = *Cursor::new(model, block.clone(), budget)?.weights().start();
    Ok((lightest <= instance.weight()).then_some((block, lightest)))
}

/// Lowers `best` to the first instance of these blocks on which some `wanted` question has an
/// answer. `shrink` may take each new one further. After an error, `best` is the best so far.
pub fn descend(
    subject: RuleUnderTest,
    blocks: &[Queried],
    wanted: &[Question],
    best: &mut Instance,
    shrink: &mut dyn FnMut(Instance) -> Result<Instance>,
    budget: Budget,
) -> Result<()> {
    for queried in blocks.iter().filter(|_| !wanted.is_empty()) {
        let Some((block, lightest)) = may_precede(subject.model, queried.block, best, budget)?
        else {
            continue;
        };
        let _ = each_piece(subject, &block, budget, &mut |mut piece| {
            piece.method = queried.method;
            // With several arrays, the first of an instance's orders need not be a sorted one.
            let symmetry = queried.symmetry.and_then(|shown| shown.of(&piece));
            let symmetry = symmetry.filter(|symmetry| symmetry.is_alone);
            let together = if piece.method == Method::Sat {
                wanted.len()
            } else {
                1
            };
            for wanted in wanted.chunks(together) {
                descend_in(&piece, symmetry, wanted, lightest, best, shrink, budget)?;
            }
            Ok(ControlFlow::<()>::Continue(()))
        })?;
    }
    Ok(())
}

fn descend_in(
    piece: &Piece,
    symmetry: Option<&Symmetry>,
    wanted: &[Question],
    mut floor: u128,
    best: &mut Instance,
    shrink: &mut dyn FnMut(Instance) -> Result<Instance>,
    budget: Budget,
) -> Result<()> {
    let mut questions = Questions::new(piece)?;
    symmetry.inspect(|symmetry| symmetry.narrow(piece, &mut questions));
    // Of all the orders of an array, the rising one comes first.
    let falling = symmetry.filter(|symmetry| symmetry.sorted.falling);
    let reversed = falling.map_or(0..0, |own| {
        piece.first.block.inputs[own.input].cells.clone()
    });
    let mut cells = questions.cells.clone();
    cells[reversed.clone()].reverse();
    let ways = wanted
        .iter()
        .map(|&way| questions.condition(way))
        .collect_vec();
    let fails = questions.graph.or(ways);
    let (block, weight) = (
        &piece.first.block,
        weight(&piece.first.block, &mut questions),
    );
    for step in 0.. {
        let ceiling = best.weight();
        let middle = (step >= PLAIN_STEPS && floor + 1 < ceiling).then(|| floor.midpoint(ceiling));
        let graph = &mut questions.graph;
        let limit = graph.constant(middle.unwrap_or(ceiling).try_into().unwrap_or(i64::MAX));
        let mut conditions = vec![fails, graph.le(weight, limit)];
        if middle.is_none() {
            let lighter = graph.lt(weight, limit);
            let earlier = comes_before(graph, block, &cells, best);
            conditions.push(graph.or([lighter, earlier]));
        }
        match (
            find(piece, &questions, &conditions, budget, &|| false)?,
            middle,
        ) {
            (Some(mut found), _) => {
                found.instance.cells[reversed.clone()].reverse();
                *best = shrink(found.instance)?;
            }
            (None, Some(middle)) => floor = middle + 1,
            (None, None) => break,
        }
    }
    Ok(())
}

fn weight(block: &Block, questions: &mut Questions) -> Node {
    let graph = &mut questions.graph;
    let (mut terms, mut base_weight) = (Vec::new(), 0);
    for input in &block.inputs {
        base_weight += input.base_weight() as i64;
        for &cell in &questions.cells[input.cells.clone()] {
            let above = graph.shift(cell, -input.origin);
            let below = graph.negate(above);
            terms.push((1, graph.max([above, below])));
        }
    }
    graph.sum(terms, base_weight)
}

/// The order among instances of one weight: by values, input by input, a prefix first.
fn comes_before(graph: &mut Graph, block: &Block, cells: &[Node], other: &Instance) -> Node {
    let truth = |holds| if holds { Node::TRUE } else { Node::FALSE };
    let inputs = block.inputs.iter().zip(&other.block.inputs).rev();
    inputs.fold(
        truth(block.key < other.block.key),
        |later, (own, theirs)| {
            let values = other.cells[theirs.cells.clone()].iter();
            let values = values.map(|&value| graph.constant(value)).collect_vec();
            let on_tie = match own.cells.len().cmp(&values.len()) {
                Ordering::Equal => later,
                order => truth(order.is_lt()),
            };
            let common = own.cells.len().min(values.len());
            graph.lex_less(
                &cells[own.cells.clone()][..common],
                &values[..common],
                on_tie,
            )
        },
    )
}
