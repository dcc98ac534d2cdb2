//! Lists a scope's blocks by what their structural values and open lengths weigh, a band at a
//! time, so that a range of a billion costs only as much as is looked at.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::block::{Block, Input};
use super::scope::{Options, Scope, known};
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::{Domain, IndexRange};

/// The most blocks in a scope that is swept block by block.
const MAX_BLOCKS: usize = 100_000;
/// The most cells in an input that other inputs' sizes, domains or ranges depend on.
const MAX_STRUCTURAL_CELLS: usize = 200;

pub(super) struct Band {
    pub blocks: Vec<Arc<Block>>,
    /// No later block weighs less; `None` when there are no more.
    pub next: Option<u128>,
}

struct Search<'a> {
    scope: &'a Scope<'a>,
    weights: RangeInclusive<u128>,
    budget: Budget,
    inputs: Vec<Option<Input>>,
    band: Band,
}

impl Scope<'_> {
    /// Every block, in a fixed order; `None` when there are too many to list.
    pub fn blocks(&self, budget: Budget) -> Result<Option<Vec<Arc<Block>>>> {
        let mut blocks = Vec::new();
        let (mut next, mut cells) = (Some(0), 0);
        while let Some(weight) = next {
            let band = self.band(weight..=weight + blocks.len() as u128 / 64, budget)?;
            cells += band
                .blocks
                .iter()
                .map(|block| block.cell_count() as u128)
                .sum::<u128>()
                + 1;
            blocks.extend(band.blocks);
            if blocks.len() > MAX_BLOCKS || cells > 20 * MAX_BLOCKS as u128 {
                return Ok(None);
            }
            next = band.next;
        }
        Ok(Some(blocks))
    }

    /// The first blocks of the same order, until there are at least so many.
    pub fn lightest_blocks(&self, count: usize, budget: Budget) -> Result<Vec<Arc<Block>>> {
        Ok(self.bands(u128::MAX, count, budget)?.blocks)
    }

    /// Every block with an instance of this weight or less; `None` when there are more than `most`.
    pub fn blocks_up_to(
        &self,
        weight: u128,
        most: usize,
        budget: Budget,
    ) -> Result<Option<Vec<Arc<Block>>>> {
        let Band { blocks, next } = self.bands(weight, most, budget)?;
        Ok(next.is_none_or(|next| next > weight).then_some(blocks))
    }

    fn bands(&self, last: u128, count: usize, budget: Budget) -> Result<Band> {
        let (mut blocks, mut next) = (Vec::new(), Some(0));
        while let Some(weight) = next.filter(|&own| own <= last && blocks.len() < count) {
            let band = self.band(weight..=weight, budget)?;
            blocks.extend(band.blocks);
            next = band.next;
        }
        Ok(Band { blocks, next })
    }

    pub(super) fn band(&self, weights: RangeInclusive<u128>, budget: Budget) -> Result<Band> {
        let inputs = vec![None; self.order.len()];
        let mut search = Search {
            scope: self,
            weights,
            budget,
            inputs,
            band: Band {
                blocks: Vec::new(),
                next: None,
            },
        };
        search.input(0, 0)?;
        Ok(search.band)
    }
}

impl Search<'_> {
    fn input(&mut self, place: usize, weight: u128) -> Result<()> {
        self.budget.check()?;
        let Some(&index) = self.scope.order.get(place) else {
            // No input of the statement could hold an instance that passes a total by itself.
            let is_over = || self.scope.problem.exceeds_total(&known(&self.inputs)) == Ok(true);
            if self.weights.contains(&weight) && !is_over() {
                self.band
                    .blocks
                    .push(Block::new(self.inputs.iter().flatten().cloned().collect()));
            }
            return Ok(());
        };
        let options = self.scope.options(index, &known(&self.inputs))?;
        self.dims(place, weight, &options, &mut Vec::new())
    }

    /// An array's cells count toward the weight as soon as an open length is chosen.
    fn dims(
        &mut self,
        place: usize,
        weight: u128,
        options: &Options,
        dims: &mut Vec<IndexRange>,
    ) -> Result<()> {
        let index = self.scope.order[place];
        let Some(declared) = options.dims.get(dims.len()) else {
            let Some(input) = self.scope.input(index, options, dims.clone())? else {
                return Ok(());
            };
            let weight = weight
                + if options.dims.contains(&None) {
                    input.base_weight()
                } else {
                    0
                };
            if weight > *self.weights.end() {
                self.postpone(weight);
                return Ok(());
            }
            return match self.scope.structural[index] {
                true => self.cells(place, weight, &input, &mut Vec::new()),
                false => self.next_input(place, weight, input),
            };
        };
        // An array without cells weighs nothing, however long one of its dimensions is.
        let may_be_empty = options.dims.iter().enumerate().any(|(other, dim)| {
            other != dims.len()
                && dims
                    .get(other)
                    .or(dim.as_ref())
                    .map_or(options.lengths.contains(0), |dim| dim.len() == 0)
        });
        let lengths: Vec<i64> = match declared {
            Some(_) => Vec::new(),
            None if may_be_empty
                || options.universe.is_some_and(|universe| universe.len() == 0) =>
            {
                options.lengths.values().take(MAX_BLOCKS + 1).collect()
            }
            None => self
                .values(&options.lengths, 0, weight)
                .into_iter()
                .map(|length| length.0)
                .collect(),
        };
        if lengths.len() > MAX_BLOCKS {
            return Err(Error::input(
                "too many arrays without cells are in range; start their lengths at 1",
            ));
        }
        declared
            .iter()
            .copied()
            .chain(
                lengths
                    .into_iter()
                    .map(|length| IndexRange::of_length(length as usize)),
            )
            .try_for_each(|dim| {
                dims.push(dim);
                self.dims(place, weight, options, dims)?;
                dims.pop();
                Ok(())
            })
    }

    fn postpone(&mut self, weight: u128) {
        self.band.next = Some(self.band.next.map_or(weight, |next| next.min(weight)));
    }

    fn cells(
        &mut self,
        place: usize,
        weight: u128,
        input: &Input,
        cells: &mut Vec<i64>,
    ) -> Result<()> {
        if input.cells.len() > MAX_STRUCTURAL_CELLS {
            let name = &self.scope.problem.model.inputs()[self.scope.order[place]].name;
            return Err(Error::input(format!(
                "other inputs depend on `{name}`, so it may have at most {MAX_STRUCTURAL_CELLS} cells in range"
            )));
        }
        if cells.len() == input.cells.len() {
            return self.next_input(
                place,
                weight,
                Input {
                    fixed: Some(input.field(cells)),
                    ..input.clone()
                },
            );
        }
        self.values(&input.domain, input.origin, weight)
            .into_iter()
            .try_for_each(|(value, weight)| {
                cells.push(value);
                self.cells(place, weight, input, cells)?;
                cells.pop();
                Ok(())
            })
    }

    fn next_input(&mut self, place: usize, weight: u128, input: Input) -> Result<()> {
        self.inputs[self.scope.order[place]] = Some(input);
        self.input(place + 1, weight)?;
        self.inputs[self.scope.order[place]] = None;
        Ok(())
    }

    /// The values that keep the weight within the band, each with the weight it leads to.
    /// The lightest of the others tells where the next band starts.
    fn values(&mut self, domain: &Domain, origin: i64, weight: u128) -> Vec<(i64, u128)> {
        let room = (self.weights.end() - weight).min(crate::ir::INFINITY as u128) as i64;
        let with = |value: i64| weight + u128::from(value.abs_diff(origin));
        let beyond = [
            domain.at_most(origin - room - 1),
            domain.at_least(origin + room + 1),
        ];
        beyond
            .into_iter()
            .flatten()
            .for_each(|value| self.postpone(with(value)));
        domain
            .intersection(&Domain::range(origin - room, origin + room))
            .values()
            .map(|value| (value, with(value)))
            .collect()
    }
}
