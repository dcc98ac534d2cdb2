//! Instances as flat lists of cells.
//!
//! An input is *structural* when another's size, domain or range depends on it. A block fixes
//! the structural inputs and all sizes, so its instances are the product of its cells' domains.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use crate::error::Result;
use crate::ir::{Cells, Domain, Field, IndexRange};
use crate::lang::{Base, Binding, Declaration, Lowered, Model};

/// One input's place in a block.
#[derive(Clone, Debug)]
pub struct Input {
    pub dims: Vec<IndexRange>,
    pub universe: Option<IndexRange>,
    /// What the scope allows in each cell.
    pub domain: Domain,
    pub cells: Range<usize>,
    /// The value that weighs nothing: an enum's first member, else zero.
    pub origin: i64,
    pub fixed: Option<Field>,
}

impl Input {
    pub(super) fn new(
        declaration: &Declaration,
        dims: Vec<IndexRange>,
        universe: Option<IndexRange>,
        domain: Domain,
    ) -> Self {
        let count = IndexRange::volume(&dims).saturating_mul(universe.map_or(1, IndexRange::len));
        let origin = i64::from(
            matches!(declaration.base, Base::Enum(_))
                && !declaration.is_set
                && !declaration.is_enum,
        );
        Self {
            dims,
            universe,
            domain,
            cells: 0..count,
            origin,
            fixed: None,
        }
    }

    pub fn field(&self, cells: &[i64]) -> Field {
        Field {
            dims: self.dims.clone(),
            universe: self.universe,
            cells: Cells::Ints(cells.to_vec()),
            names: Vec::new(),
        }
    }

    /// What the input weighs before its values: a scalar nothing, an array its number of cells.
    pub fn base_weight(&self) -> u128 {
        if self.dims.is_empty() && self.universe.is_none() {
            0
        } else {
            self.cells.len() as u128
        }
    }

    pub(super) fn weight(&self, values: impl Iterator<Item = i64>) -> u128 {
        self.base_weight()
            + values
                .map(|value| u128::from(value.abs_diff(self.origin)))
                .sum::<u128>()
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub inputs: Vec<Input>,
    /// Equal for two blocks of one scope exactly when they are the same.
    pub key: Vec<i64>,
    cell_count: usize,
}

impl Block {
    pub(super) fn new(mut inputs: Vec<Input>) -> Arc<Self> {
        let (mut key, mut cell_count) = (Vec::new(), 0);
        for input in &mut inputs {
            input.cells = cell_count..cell_count + input.cells.len();
            cell_count = input.cells.end;
            key.push(input.fixed.is_some().into());
            key.extend(
                input
                    .dims
                    .iter()
                    .chain(&input.universe)
                    .flat_map(|dim| [dim.low, dim.high]),
            );
            key.extend(input.fixed.iter().flat_map(|field| field.cells.iter()));
        }
        Arc::new(Self {
            inputs,
            key,
            cell_count,
        })
    }

    /// How many cells an instance has.
    pub fn cell_count(&self) -> usize {
        self.cell_count
    }

    /// Each cell that is not fixed, with its input.
    pub fn free_cells(&self) -> impl Iterator<Item = (usize, &Input)> {
        let free = self.inputs.iter().filter(|input| input.fixed.is_none());
        free.flat_map(|input| input.cells.clone().map(move |cell| (cell, input)))
    }

    /// The first instance in lexicographic order, valid or not. An open range starts nearest to 0.
    pub fn first(&self) -> Vec<i64> {
        let cell = |input: &Input, index| {
            input.fixed.as_ref().map_or_else(
                || match input.domain.is_open() {
                    true => input.domain.nearest(0).unwrap_or(0),
                    false => input.domain.nth(0).unwrap_or(0),
                },
                |field| field.cells.get(index),
            )
        };
        self.inputs
            .iter()
            .flat_map(|input| (0..input.cells.len()).map(move |index| cell(input, index)))
            .collect()
    }

    /// How many instances there are before the preconditions apply, saturating.
    pub fn instance_count(&self) -> u128 {
        self.free_cells()
            .fold(1, |size, (_, input)| match input.domain.is_open() {
                true => u128::MAX,
                false => size.saturating_mul(input.domain.size().into()),
            })
    }

    /// Whether some cell ranges over integers without end.
    pub fn is_open(&self) -> bool {
        self.free_cells().any(|(_, input)| input.domain.is_open())
    }

    /// The same block with each open end moved in to `±limit`, unless that leaves it empty.
    pub fn capped(&self, limit: i64) -> Option<Arc<Self>> {
        let mut block = self.clone();
        for input in &mut block.inputs {
            input.domain = cap(&input.domain, limit);
        }
        let is_empty = block.free_cells().any(|(_, input)| input.domain.is_empty());
        (!is_empty).then(|| Arc::new(block))
    }

    pub fn fields(&self, cells: &[i64]) -> Vec<Field> {
        let field = |input: &Input| {
            input
                .fixed
                .clone()
                .unwrap_or_else(|| input.field(&cells[input.cells.clone()]))
        };
        self.inputs.iter().map(field).collect()
    }

    /// The scalars that the block fixes, such as `h = 2, w = 3`.
    pub fn describe(&self, model: &Model) -> String {
        let describe = |(input, declaration): (&Input, &Declaration)| match &input.fixed {
            Some(field) if input.base_weight() == 0 && field.cells.len() == 1 => {
                Some(format!("{} = {}", declaration.name, field.cells.get(0)))
            }
            Some(field) => Some(format!(
                "{} = [{}]",
                declaration.name,
                field.cells.iter().join(", ")
            )),
            None => None,
        };
        self.inputs
            .iter()
            .zip(model.inputs())
            .filter_map(describe)
            .join(", ")
    }

    /// Lowers with the fixed and the `bound` inputs at their values in `cells`.
    pub fn lower<T>(
        &self,
        cells: &[i64],
        bound: &[bool],
        lower: impl FnOnce(&[Binding]) -> Result<Lowered<T>>,
    ) -> Result<Lowered<T>> {
        let fields = self.fields(cells);
        let bindings =
            self.inputs
                .iter()
                .zip(&fields)
                .zip(bound)
                .map(|((input, field), &bound)| {
                    if bound || input.fixed.is_some() || input.cells.is_empty() {
                        return Binding::Bound(field);
                    }
                    Binding::Symbolic {
                        dims: &input.dims,
                        universe: input.universe,
                        domain: &input.domain,
                    }
                });
        lower(&bindings.collect_vec())
    }
}

pub(super) fn cap(domain: &Domain, limit: i64) -> Domain {
    match domain.is_open() {
        true => domain.intersection(&Domain::range(-limit, limit)),
        false => domain.clone(),
    }
}

/// Ordered by weight, then by values in declaration order.
#[derive(Clone, Debug)]
pub struct Instance {
    pub block: Arc<Block>,
    pub cells: Vec<i64>,
}

impl Instance {
    /// An instance from outside any scope, in a block of its own.
    pub fn alone(model: &Model, fields: &[Field]) -> Self {
        let input = |(declaration, field): (&Declaration, &Field)| Input {
            fixed: Some(field.clone()),
            ..Input::new(
                declaration,
                field.dims.clone(),
                field.universe,
                Domain::default(),
            )
        };
        let block = Block::new(model.inputs().iter().zip(fields).map(input).collect());
        Self {
            cells: block.first(),
            block,
        }
    }

    pub fn fields(&self) -> Vec<Field> {
        self.block.fields(&self.cells)
    }

    pub fn weight(&self) -> u128 {
        self.block
            .inputs
            .iter()
            .map(|input| input.weight(self.cells[input.cells.clone()].iter().copied()))
            .sum()
    }

    /// The order among instances of one weight.
    pub(super) fn compare_values(&self, other: &Self) -> Ordering {
        let values = |instance: &'_ Self, input: usize| instance.block.inputs[input].cells.clone();
        let inputs = (0..self.block.inputs.len())
            .map(|input| self.cells[values(self, input)].cmp(&other.cells[values(other, input)]));
        inputs
            .into_iter()
            .find(|order| order.is_ne())
            .unwrap_or_else(|| self.block.key.cmp(&other.block.key))
    }
}

impl Ord for Instance {
    fn cmp(&self, other: &Self) -> Ordering {
        self.weight()
            .cmp(&other.weight())
            .then_with(|| self.compare_values(other))
    }
}

impl PartialOrd for Instance {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Instance {
    fn eq(&self, other: &Self) -> bool {
        self.compare_values(other).is_eq()
    }
}

impl Eq for Instance {}

/// Instances of one block, end to end.
#[derive(Clone, Debug)]
pub struct Batch {
    pub block: Arc<Block>,
    cells: Vec<i64>,
    len: usize,
}

impl Batch {
    pub fn new(block: Arc<Block>) -> Self {
        Self {
            block,
            cells: Vec::new(),
            len: 0,
        }
    }

    pub fn of(instance: &Instance) -> Self {
        Self {
            block: instance.block.clone(),
            cells: instance.cells.clone(),
            len: 1,
        }
    }

    /// Keeps the order, and joins neighbors from one block.
    pub fn group(instances: impl IntoIterator<Item = Instance>) -> Vec<Self> {
        let mut batches: Vec<Self> = Vec::new();
        for instance in instances {
            match batches
                .last_mut()
                .filter(|batch| batch.block.key == instance.block.key)
            {
                Some(batch) => batch.push(&instance.cells),
                None => batches.push(Self::of(&instance)),
            }
        }
        batches
    }

    pub fn push(&mut self, cells: &[i64]) {
        self.cells.extend_from_slice(cells);
        self.len += 1;
    }

    pub fn clear(&mut self) {
        self.cells.clear();
        self.len = 0;
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn cells(&self, index: usize) -> &[i64] {
        &self.cells[index * self.block.cell_count..][..self.block.cell_count]
    }

    pub fn instance(&self, index: usize) -> Instance {
        Instance {
            block: self.block.clone(),
            cells: self.cells(index).to_vec(),
        }
    }
}
