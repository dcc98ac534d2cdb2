//! Compile once per shape. Inputs stay symbolic until lowering asks for their values; a shape is
//! a block together with the values of the inputs that it asked for.

use rustc_hash::FxHashMap;

use super::block::Batch;
use crate::error::Result;
use crate::lang::{Binding, Lowered};

/// The cache is emptied when it has this many shapes, or shapes of this many cells in all.
const MAX_SHAPES: usize = 256;
const MAX_CELLS: usize = 4096;

pub struct ShapeCache<T> {
    /// For each block, the inputs that had to be bound.
    bound: FxHashMap<Vec<i64>, Vec<bool>>,
    shapes: FxHashMap<Vec<i64>, T>,
    cells: usize,
}

impl<T> Default for ShapeCache<T> {
    fn default() -> Self {
        Self {
            bound: FxHashMap::default(),
            shapes: FxHashMap::default(),
            cells: 0,
        }
    }
}

impl<T> ShapeCache<T> {
    /// The shape of the instance at `start`, and where the run of instances that share it ends.
    pub fn run(
        &mut self,
        batch: &Batch,
        start: usize,
        build: impl Fn(&[Binding]) -> Result<Lowered<T>>,
    ) -> Result<(&mut T, usize)> {
        let block = &batch.block;
        let mut bound = self
            .bound
            .get(&block.key)
            .cloned()
            .unwrap_or_else(|| vec![false; block.inputs.len()]);
        let bound_cells = |bound: &[bool], index: usize| -> Vec<i64> {
            let inputs = block.inputs.iter().zip(bound).filter(|input| *input.1);
            inputs
                .flat_map(|(input, _)| &batch.cells(index)[input.cells.clone()])
                .copied()
                .collect()
        };
        let key = loop {
            let flags = bound.iter().map(|&bound| i64::from(bound));
            let key: Vec<i64> = block
                .key
                .iter()
                .copied()
                .chain(flags)
                .chain(bound_cells(&bound, start))
                .collect();
            if self.shapes.contains_key(&key) {
                break key;
            }
            match block.lower(batch.cells(start), &bound, &build)? {
                Lowered::NeedsBound(inputs) => {
                    inputs.into_iter().for_each(|input| bound[input] = true)
                }
                Lowered::Done(shape) => {
                    if self.shapes.len() >= MAX_SHAPES || self.cells >= MAX_CELLS {
                        *self = Self::default();
                    }
                    self.cells += block.width();
                    self.bound.insert(block.key.clone(), bound.clone());
                    self.shapes.insert(key.clone(), shape);
                    break key;
                }
            }
        };
        let own = bound_cells(&bound, start);
        let differs = |&index: &usize| bound_cells(&bound, index) != own;
        let end = if own.is_empty() {
            None
        } else {
            (start..batch.len()).find(differs)
        };
        Ok((
            self.shapes
                .get_mut(&key)
                .expect("it was just found or built"),
            end.unwrap_or(batch.len()),
        ))
    }
}
