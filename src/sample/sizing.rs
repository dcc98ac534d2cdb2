//! Chooses the sizes of an instance: at random within limits, or as large as they can be.
//!
//! Sizes are chosen one by one. Each suits the earlier ones: it leaves room for the graphs, and
//! no assert or `total` on the sizes alone refutes it.

use std::cell::RefCell;
use std::sync::Arc;

use itertools::Itertools;
use rand::Rng;

use super::chance::{Random, any_value, log_uniform, ranked};
use super::hints::Hints;
use super::notable::NotableValues;
use super::quantity::{Limit, Quantity, magnitudes};
use super::style::Style;
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::{Domain, Field, INFINITY, IndexRange};
use crate::lang::Model;
use crate::space::{Block, Input, Scope};

/// How many values a random size tries before the earlier ones are given up.
const RANDOM_TRIES: usize = 12;

/// A block of the scope, and the part of it where every size has one value.
#[derive(Clone)]
pub struct Sizes {
    pub block: Arc<Block>,
    pub part: Block,
    /// Per quantity: what was chosen for it, if anything was.
    pub values: Vec<Option<i64>>,
}

enum Choice<'a> {
    Random(&'a mut Random, &'a [Limit], &'a NotableValues),
    /// Each quantity comes as close to its wish as it can, from below.
    Near(&'a [i64]),
}

#[derive(Clone, Copy)]
pub struct Sizer<'a> {
    pub scope: &'a Scope<'a>,
    pub quantities: &'a [Quantity],
    pub hints: &'a Hints,
    /// Not when the ranges leave no case within the totals.
    pub heeds_totals: bool,
    pub budget: Budget,
}

/// One pass through the inputs.
struct Pass<'a> {
    sizer: Sizer<'a>,
    choice: Choice<'a>,
    known: Vec<Option<Field>>,
    values: Vec<Option<i64>>,
    /// Per quantity, the magnitudes that the scope offered.
    offered: Vec<Option<(u64, u64)>>,
}

/// The greatest number in `low..high` that `holds` for, given that it does for `low`.
pub fn last_where(mut low: i64, mut high: i64, mut holds: impl FnMut(i64) -> bool) -> i64 {
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if holds(middle) { &mut low } else { &mut high }) = middle;
    }
    low
}

/// The least and the greatest that a quantity was offered, if it was reached.
type Magnitudes = Option<(u64, u64)>;

impl<'a> Sizer<'a> {
    fn pass(self, choice: Choice<'a>) -> (Result<Option<Sizes>>, Vec<Magnitudes>) {
        let pass = RefCell::new(Pass {
            sizer: self,
            choice,
            known: vec![None; self.scope.problem.model.inputs().len()],
            values: vec![None; self.quantities.len()],
            offered: vec![None; self.quantities.len()],
        });
        let block = self.scope.block(
            &mut |input, _, lengths| pass.borrow_mut().length(input, lengths),
            &mut |index, input| pass.borrow_mut().cells(index, input),
        );
        let mut pass = pass.into_inner();
        let sizes = block.map(|block| pass.finish(block?));
        (sizes, pass.offered)
    }

    /// `None` when the choices led nowhere, or past the limit on cells.
    pub fn random(
        self,
        random: &mut Random,
        limits: &[Limit],
        notable: &NotableValues,
    ) -> Result<Option<Sizes>> {
        match Sizer::pass(self, Choice::Random(random, limits, notable)).0 {
            Err(error) if error.is_too_large() => Ok(None),
            sizes => sizes,
        }
    }

    pub fn near(self, wishes: &[i64]) -> Result<Option<Sizes>> {
        Sizer::pass(self, Choice::Near(wishes)).0
    }

    /// The magnitudes that the scope offers each quantity on the way to these wishes.
    pub fn offered(self, wishes: &[i64]) -> Vec<Option<(u64, u64)>> {
        Sizer::pass(self, Choice::Near(wishes)).1
    }

    /// Wishes for the least sizes, and the greatest of all else.
    pub fn least_wishes(self) -> Vec<i64> {
        let wish = |quantity: &Quantity| if quantity.is_size { 1 } else { INFINITY };
        self.quantities.iter().map(wish).collect()
    }

    /// Raises the wishes of these quantities together, as far as some block grants them.
    pub fn raise(self, wishes: &mut Vec<i64>, raised: &[usize]) {
        let with = |level: i64| {
            let mut higher = wishes.clone();
            raised
                .iter()
                .for_each(|&index| higher[index] = level.max(wishes[index]));
            higher
        };
        let works = |level| matches!(self.near(&with(level)), Ok(Some(_)));
        let level = if works(INFINITY) {
            Some(INFINITY)
        } else {
            // The very least sizes may be refuted as well as the great ones.
            let levels = (0..INFINITY.ilog2()).map(|bits| 1 << bits);
            let level = levels
                .skip_while(|&level| !works(level))
                .take_while(|&level| works(level))
                .last();
            level.map(|level| last_where(level, 2 * level, works))
        };
        if let Some(level) = level {
            *wishes = with(level);
        }
    }

    /// Raises all sizes together, and then each as far as the others leave room.
    pub fn raise_all(self, wishes: &mut Vec<i64>) {
        let sizes = self
            .quantities
            .iter()
            .positions(|quantity| quantity.is_size)
            .collect_vec();
        self.raise(wishes, &sizes);
        sizes.iter().for_each(|&size| self.raise(wishes, &[size]));
    }
}

impl Pass<'_> {
    fn model(&self) -> &Model {
        &self.sizer.scope.problem.model
    }

    fn known(&self) -> Vec<Option<&Field>> {
        self.known.iter().map(Option::as_ref).collect()
    }

    fn length(&mut self, input: usize, lengths: &Domain) -> Option<IndexRange> {
        let quantities = self.sizer.quantities;
        let index = quantities
            .iter()
            .position(|one| one.is_length && one.input == input)?;
        self.offered[index] = magnitudes(lengths);
        // Lists of open length are often meant to be parallel.
        let others = quantities
            .iter()
            .zip(&self.values)
            .filter(|other| other.0.is_length);
        let earlier = others.filter_map(|other| *other.1).next();
        let length = match &mut self.choice {
            Choice::Near(wishes) => near(lengths, wishes[index]).next()?,
            Choice::Random(random, limits, notable) => {
                let lengths = limits[index].narrow(lengths);
                let parallel =
                    earlier.filter(|&length| lengths.contains(length) && random.random_ratio(3, 4));
                parallel.or_else(|| any_size(random, &lengths, notable))?
            }
        };
        self.values[index] = Some(length);
        Some(IndexRange::of_length(length as usize))
    }

    fn cells(&mut self, index: usize, input: &Input) -> Option<Vec<i64>> {
        self.offered[index] = magnitudes(&input.domain);
        if input.base_weight() == 0 && input.cells.len() == 1 {
            return Some(vec![self.scalar(index, &input.domain)?]);
        }
        let mut cells = vec![0; input.cells.len()];
        match &mut self.choice {
            _ if cells.is_empty() => {}
            Choice::Near(wishes) => {
                cells.fill(*self.values[index].insert(near(&input.domain, wishes[index]).next()?))
            }
            Choice::Random(random, limits, _) => {
                let domain =
                    Some(limits[index].narrow(&input.domain)).filter(|part| !part.is_empty())?;
                Style::any(random).fill_input(
                    random,
                    &Input {
                        domain,
                        ..input.clone()
                    },
                    &mut cells,
                );
            }
        }
        self.known[index] = Some(input.field(&cells));
        self.is_allowed().then_some(cells)
    }

    fn scalar(&mut self, index: usize, domain: &Domain) -> Option<i64> {
        let (domain, vertices) = self.room_for_graphs(index, domain);
        let is_size = self.sizer.quantities[index].is_size;
        let proposals = match &mut self.choice {
            Choice::Near(wishes) => near(&domain, wishes[index]).collect_vec(),
            Choice::Random(random, limits, notable) => {
                let domain = limits[index].narrow(&domain);
                // With about as many edges as vertices, a graph has few cycles and long paths.
                let sparse = vertices.filter(|_| random.random_ratio(1, 3));
                let sparse = sparse.map(|count| count + random.random_range(-1..=3));
                let any = |_| match is_size {
                    true => any_size(random, &domain, notable),
                    false => any_amount(random, &domain, notable),
                };
                let related = self
                    .values
                    .iter()
                    .flatten()
                    .flat_map(|&size| [size, size / 2, size.saturating_mul(2)]);
                let all = sparse
                    .into_iter()
                    .chain((0..RANDOM_TRIES).filter_map(any))
                    .chain(related);
                all.filter(|&value| domain.contains(value))
                    .dedup()
                    .collect()
            }
        };
        self.values[index] = proposals.into_iter().find(|&value| {
            self.known[index] = Some(Field::scalar(value));
            self.is_allowed()
        });
        self.values[index]
    }

    fn is_allowed(&self) -> bool {
        let (known, problem) = (self.known(), self.sizer.scope.problem);
        !(problem.model.refutes(&known)
            || self.sizer.heeds_totals && problem.exceeds_total(&known).unwrap_or(true))
    }

    /// The values of a scalar with which each graph's class has a member; and if the scalar counts
    /// edges, how many vertices they have.
    fn room_for_graphs(&mut self, index: usize, domain: &Domain) -> (Domain, Option<i64>) {
        let (mut domain, mut vertices) = (domain.clone(), None);
        let signed = |count: usize| count.min(INFINITY as usize) as i64;
        for graph in &self.sizer.hints.graphs {
            let Some((edge_input, shift)) = graph.edge_input else {
                continue;
            };
            if edge_input == index
                && let Some(count) = graph.vertex_count(self.model(), &self.known())
            {
                let (fewest, most) = graph.class.edge_counts(count);
                domain = domain
                    .intersection(&Domain::range(signed(fewest) + shift, signed(most) + shift));
                vertices = Some(signed(count));
            } else if graph.vertex_input == Some(index)
                && let (Some(edges), Some((low, high))) = (self.values[edge_input], domain.hull())
            {
                let mut counts = |value| {
                    self.known[index] = Some(Field::scalar(value));
                    graph
                        .class
                        .edge_counts(graph.vertex_count(self.model(), &self.known()).unwrap_or(0))
                };
                let too_few = last_where(low - 1, high + 1, |value| {
                    signed(counts(value).1) < edges - shift
                });
                let most = last_where(low - 1, high + 1, |value| {
                    signed(counts(value).0) <= edges - shift
                });
                domain = domain.intersection(&Domain::range(too_few + 1, most));
            }
        }
        (domain, vertices)
    }

    /// Chooses the sizes that no input depends on, such as one that only counts variables.
    fn finish(&mut self, block: Arc<Block>) -> Option<Sizes> {
        let mut part = Block::clone(&block);
        for (index, input) in part.inputs.iter_mut().enumerate() {
            if input.fixed.is_none() {
                self.offered[index] = magnitudes(&input.domain);
                if self.sizer.quantities[index].is_size
                    && input.base_weight() == 0
                    && input.cells.len() == 1
                {
                    input.domain = Domain::single(self.scalar(index, &input.domain)?);
                }
            }
        }
        let values = self.values.clone();
        Some(Sizes {
            block,
            part,
            values,
        })
    }
}

/// The greatest value up to the wish or else the least, and then a few beside it: an assert may
/// ask for an even size, or for at least three.
fn near(domain: &Domain, wish: i64) -> impl Iterator<Item = i64> {
    let nearest = domain.at_most(wish).or(domain.nth(0));
    let steps: &[i64] = if wish <= 1 {
        &[0, 1, 2, 3]
    } else {
        &[0, -1, -2]
    };
    let values = steps.iter().filter_map(move |step| Some(nearest? + step));
    values.filter(|&value| domain.contains(value))
}

/// Mostly near the limit, since lower limits have had the smaller sizes.
fn any_size(random: &mut Random, sizes: &Domain, notable: &NotableValues) -> Option<i64> {
    let count = Some(sizes.size()).filter(|&count| count > 0)?;
    Some(match random.random_range(0..100) {
        0..40 => ranked(sizes, random.random_range(count / 2..count)),
        40..65 => any_value(random, sizes),
        65..77 => ranked(sizes, count - 1),
        77..90 => ranked(sizes, log_uniform(random, count) - 1),
        _ => notable.pick(random, sizes),
    })
}

/// For a scalar such as a capacity, which other inputs depend on but which is no size.
fn any_amount(random: &mut Random, amounts: &Domain, notable: &NotableValues) -> Option<i64> {
    let count = Some(amounts.size()).filter(|&count| count > 0)?;
    Some(match random.random_range(0..100) {
        0..60 => any_value(random, amounts),
        60..82 => ranked(amounts, log_uniform(random, count) - 1),
        _ => notable.pick(random, amounts),
    })
}
