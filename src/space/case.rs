//! An instance that is borrowed from its batch.

use std::sync::Arc;

use super::block::{Batch, Block, Instance};
use crate::ir::Field;

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub block: &'a Arc<Block>,
    pub cells: &'a [i64],
}

impl<'a> Case<'a> {
    pub fn of(instance: &'a Instance) -> Self {
        Self {
            block: &instance.block,
            cells: &instance.cells,
        }
    }

    pub fn all(batches: &'a [Batch]) -> Vec<Self> {
        let mut cases = Vec::with_capacity(batches.iter().map(Batch::len).sum());
        for batch in batches {
            cases.extend((0..batch.len()).map(|index| Self {
                block: &batch.block,
                cells: batch.cells(index),
            }));
        }
        cases
    }

    pub fn fields(self) -> Vec<Field> {
        self.block.fields(self.cells)
    }

    pub fn instance(self) -> Instance {
        Instance {
            block: self.block.clone(),
            cells: self.cells.to_vec(),
        }
    }
}
