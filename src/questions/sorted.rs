//! Shows that the order of the items does not matter, so that only sorted instances need a proof.
//!
//! A stable sort by one array puts each instance in exactly one of n! orders. For each, the items
//! and the rival's answer are renamed to sorted order, the comparisons that the order decides are
//! folded, and every question must come out as the very formula that it is on sorted instances.
//! Which arrays move, and how the answer follows, is guessed: any renaming that passes is a proof.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::formulas::{Question, Questions};
use super::piece::{Method, Piece};
use crate::budget::Budget;
use crate::certificate::format::Sorted;
use crate::error::{Decided, Error, Result};
use crate::ir::{Node, Op};
use crate::lang::Model;
use crate::split::{Copier, Ordered, Renaming, tidy};

/// The check takes time in proportion to the number of orders.
const MAX_SORTED_ITEMS: usize = 9;
/// With fewer items SAT gains nothing, and with more the check can take longer than its whole turn.
const SORTED_FOR_SAT: RangeInclusive<usize> = 4..=7;

/// What was shown, or not, for the pieces of one block, each known by the inputs that it binds. It
/// holds for any part of the block that narrows all cells of an input alike.
#[derive(Default)]
pub struct Symmetries(BTreeMap<Vec<Option<i64>>, Option<Symmetry>>);

fn bound_cells(piece: &Piece) -> Vec<Option<i64>> {
    let mut cells = Vec::new();
    for (input, &bound) in piece.first.block.inputs.iter().zip(&piece.bound) {
        cells.extend(
            input
                .cells
                .clone()
                .map(|cell| bound.then_some(piece.first.cells[cell])),
        );
    }
    cells
}

impl Symmetries {
    /// Looks once for each piece. Running out of time only means that nothing is shown.
    pub fn look(
        &mut self,
        model: &Model,
        piece: &Piece,
        last: Question,
        budget: Budget,
    ) -> Result<Option<&Symmetry>> {
        if let Entry::Vacant(place) = self.0.entry(bound_cells(piece)) {
            place.insert(
                Symmetry::find(model, piece, last, budget)
                    .decided()?
                    .flatten(),
            );
        }
        Ok(self.of(piece))
    }

    pub fn of(&self, piece: &Piece) -> Option<&Symmetry> {
        self.0.get(&bound_cells(piece))?.as_ref()
    }

    /// The order of the first piece that has one.
    pub fn sorted(&self) -> Option<&Sorted> {
        self.0.values().flatten().next().map(|own| &own.sorted)
    }
}

/// That it was shown, and for which order.
#[derive(Clone)]
pub struct Symmetry {
    pub sorted: Sorted,
    /// The input that is sorted.
    pub input: usize,
    /// No other input moves with it.
    pub is_alone: bool,
}

/// One guess at what moves with the items.
struct Motion {
    /// Arrays of leaves, with equally many for each item.
    arrays: Vec<Vec<Node>>,
    /// Variables whose values are items, and the value of the first.
    naming: Option<(Vec<Node>, i64)>,
}

impl Motion {
    /// `origins` has the item at each place of the sorted order.
    fn renaming(&self, origins: &[usize]) -> Renaming {
        let mut renaming = Renaming::default();
        for array in &self.arrays {
            let items = array.chunks(array.len() / origins.len()).collect_vec();
            for (place, &origin) in origins.iter().enumerate() {
                let pairs = items[origin].iter().zip(items[place]);
                (renaming.leaves).extend(pairs.map(|(&old, &new)| (old, new)));
            }
        }
        if let Some((vars, first)) = &self.naming {
            let values = (*first..).zip(origins.iter().map(|&origin| first + origin as i64));
            (renaming.vars, renaming.values) = (vars.clone(), values.collect());
        }
        renaming
    }
}

impl Symmetry {
    /// Tries each array. `last` is the last question that will be asked.
    fn find(model: &Model, piece: &Piece, last: Question, budget: Budget) -> Result<Option<Self>> {
        let sizes = match piece.method {
            Method::Sat => SORTED_FOR_SAT,
            Method::Cases(_) => 2..=MAX_SORTED_ITEMS,
        };
        let inputs = model.inputs().iter().zip(&piece.first.block.inputs);
        for (declared, _) in inputs.filter(|input| sizes.contains(&input.1.cells.len())) {
            for falling in [true, false] {
                let by = declared.name.clone();
                if let Some(shown) =
                    Self::show(model, piece, last, &Sorted { by, falling }, budget)?
                {
                    return Ok(Some(shown));
                }
            }
        }
        Ok(None)
    }

    /// `None` unless it is shown that sorting the items so changes the answer to no question.
    fn show(
        model: &Model,
        piece: &Piece,
        last: Question,
        sorted: &Sorted,
        budget: Budget,
    ) -> Result<Option<Self>> {
        let inputs = &piece.first.block.inputs;
        let is_key = |&input: &usize| {
            let own = &inputs[input];
            let is_list = own.dims.len() == 1 && own.universe.is_none();
            is_list
                && own.fixed.is_none()
                && !piece.bound[input]
                && (2..=MAX_SORTED_ITEMS).contains(&own.cells.len())
        };
        let named = model
            .inputs()
            .iter()
            .position(|input| input.name == sorted.by);
        let Some(input) = named.filter(is_key) else {
            return Ok(None);
        };
        let mut questions = Questions::new(piece)?;
        let (roots, count) = (questions.meaning(last), inputs[input].cells.len());
        let mut graph = questions.graph.clone();
        let copies = tidy(&questions.graph, &roots, &mut graph, &|leaf| leaf);
        let roots = roots.iter().map(|root| copies[root.index()]).collect_vec();
        let cells = |input: usize| questions.cells[inputs[input].cells.clone()].to_vec();
        let is_free = |cells: &Vec<Node>| {
            let is_input = |&cell: &Node| matches!(questions.graph.op(cell), Op::Input(_));
            !cells.is_empty() && cells.iter().all(is_input)
        };
        let order = Ordered {
            keys: cells(input),
            is_falling: sorted.falling,
        };
        let Some(mut copier) = Copier::new(&graph, &roots, Some(&order)) else {
            return Ok(None);
        };
        let as_long = (0..inputs.len()).filter(|&other| {
            inputs[other]
                .dims
                .first()
                .is_some_and(|dim| dim.len() == count)
        });
        let groups = [
            as_long.map(cells).filter(is_free).collect_vec(),
            vec![cells(input)],
        ];
        for group in groups
            .into_iter()
            .unique()
            .filter(|group| group.contains(&order.keys))
        {
            'guess: for mut motion in answer_motions(piece, &questions, count) {
                motion.arrays.extend(group.clone());
                for (done, origins) in (0..count).permutations(count).enumerate() {
                    if done % 256 == 0 {
                        budget.check()?;
                    }
                    if !copier.keeps_roots(&motion.renaming(&origins), &origins) {
                        continue 'guess;
                    }
                }
                return Ok(Some(Self {
                    sorted: sorted.clone(),
                    is_alone: group.len() == 1,
                    input,
                }));
            }
        }
        Ok(None)
    }

    /// As [`Self::show`], for what a certificate says.
    pub fn check(
        model: &Model,
        piece: &Piece,
        last: Question,
        sorted: &Sorted,
        budget: Budget,
    ) -> Result<Self> {
        Self::show(model, piece, last, sorted, budget)?.ok_or_else(|| {
            Error::input(format!(
                "the scope is not covered: only instances sorted by `{}` are, and the order is not \
                 shown to make no difference",
                sorted.by
            ))
        })
    }

    /// Leaves only the sorted instances valid.
    pub fn narrow(&self, piece: &Piece, questions: &mut Questions) {
        let keys = &questions.cells[piece.first.block.inputs[self.input].cells.clone()];
        let graph = &mut questions.graph;
        let steps = keys
            .iter()
            .tuple_windows()
            .map(|(&key, &next)| match self.sorted.falling {
                true => graph.le(next, key),
                false => graph.le(key, next),
            });
        let steps = steps.collect_vec();
        questions.valid = graph.and(steps.into_iter().chain([questions.valid]));
    }
}

/// An answer may have a cell for each item, name items by its values, or do both or neither.
fn answer_motions(piece: &Piece, questions: &Questions, count: usize) -> Vec<Motion> {
    let (shape, graph) = (&piece.shape, &questions.graph);
    let rival = |&cell: &Node| match shape.graph.op(cell) {
        Op::Var(var) => Some(graph.vars()[questions.choices + var].0),
        _ => None,
    };
    let (mut listing, mut naming) = (Vec::new(), Vec::new());
    for output in &shape.outputs {
        let cells: Vec<Node> = output
            .cells
            .iter()
            .map(rival)
            .collect::<Option<_>>()
            .unwrap_or_default();
        let Ok(domain) = cells
            .iter()
            .map(|&cell| graph.domain(cell))
            .all_equal_value()
        else {
            continue;
        };
        // A second name for a variable would not be renamed one to one.
        if !(cells.iter().chain(listing.iter().flatten())).all_unique() {
            continue;
        }
        if let [(low, high)] = *domain.ranges()
            && high.abs_diff(low) == count as u64 - 1
            && naming.iter().all(|&var| graph.domain(var) == domain)
        {
            naming.extend(&cells);
        }
        if (output.dims.first().or(output.universe.as_ref())).is_some_and(|dim| dim.len() == count)
        {
            listing.push(cells);
        }
    }
    let first = naming.first().map(|&var| graph.bounds(var).low);
    let namings = [None, first.map(|first| (naming, first))]
        .into_iter()
        .dedup();
    let guesses = namings.cartesian_product([listing, Vec::new()].into_iter().dedup());
    guesses
        .map(|(naming, arrays)| Motion { arrays, naming })
        .collect()
}
