//! Compile once per shape. Inputs stay symbolic until lowering asks for their values; a shape is
//! a block together with the values of the inputs that it asked for.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::block::Block;
use super::case::Case;
use crate::error::Result;
use crate::lang::{Binding, Lowered};

/// The cache is emptied when it has this many shapes, or shapes of this many cells in all.
const MAX_SHAPES: usize = 256;
const MAX_CELLS: usize = 4096;
/// A wider instance is lowered by itself: few others would share its shape, and a symbolic index
/// costs as much as its array is long.
const MAX_SYMBOLIC_CELLS: usize = 2000;

type Build<'a, T> = &'a dyn Fn(&[Binding]) -> Result<Lowered<T>>;

pub struct ShapeCache<T> {
    /// For each block, the inputs that had to be bound.
    bound: FxHashMap<Vec<i64>, Vec<bool>>,
    places: FxHashMap<Vec<i64>, usize>,
    /// That a shape is too large is remembered too, since it takes long to find out.
    shapes: Vec<Result<T>>,
    cells: usize,
    latest: Option<Latest>,
}

/// The shape that was last asked for, since the next instance mostly has the same.
struct Latest {
    block: Arc<Block>,
    bound_cells: Vec<(usize, i64)>,
    place: usize,
}

impl Latest {
    #[inline]
    fn fits(&self, case: Case) -> bool {
        Arc::ptr_eq(&self.block, case.block)
            && (self.bound_cells.iter()).all(|&(cell, own)| case.cells[cell] == own)
    }
}

impl<T> Default for ShapeCache<T> {
    fn default() -> Self {
        Self {
            bound: FxHashMap::default(),
            places: FxHashMap::default(),
            shapes: Vec::new(),
            cells: 0,
            latest: None,
        }
    }
}

impl<T> ShapeCache<T> {
    /// What `build` made of this instance's shape.
    #[inline]
    pub fn get(&mut self, case: Case, build: Build<T>) -> Result<&mut T> {
        let place = match &self.latest {
            Some(latest) if latest.fits(case) => latest.place,
            _ => self.find(case, build)?,
        };
        self.shapes[place].as_mut().map_err(|error| error.clone())
    }

    /// Whether the case has the shape that was last asked for.
    #[inline]
    pub fn is_latest(&self, case: Case) -> bool {
        self.latest.as_ref().is_some_and(|latest| latest.fits(case))
    }

    pub fn latest(&mut self) -> Option<&mut T> {
        self.shapes[self.latest.as_ref()?.place].as_mut().ok()
    }

    fn find(&mut self, case: Case, build: Build<T>) -> Result<usize> {
        let block = case.block;
        let fresh = || vec![block.cell_count() > MAX_SYMBOLIC_CELLS; block.inputs.len()];
        let mut bound = self.bound.get(&block.key).cloned().unwrap_or_else(fresh);
        loop {
            let inputs = block.inputs.iter().zip(&bound);
            let bound_cells: Vec<_> = inputs
                .filter(|(input, bound)| **bound && input.fixed.is_none())
                .flat_map(|(input, _)| input.cells.clone().map(|cell| (cell, case.cells[cell])))
                .collect();
            let mut key = block.key.clone();
            key.extend(bound.iter().map(|&bound| i64::from(bound)));
            key.extend(bound_cells.iter().map(|cell| cell.1));
            if let Some(&place) = self.places.get(&key) {
                self.latest = Some(Latest {
                    block: block.clone(),
                    bound_cells,
                    place,
                });
                return Ok(place);
            }
            if self.shapes.len() >= MAX_SHAPES || self.cells >= MAX_CELLS {
                *self = Self::default();
            }
            let shape = match block.lower(case.cells, &bound, build) {
                Ok(Lowered::NeedsBound(inputs)) => {
                    inputs.into_iter().for_each(|input| bound[input] = true);
                    continue;
                }
                Ok(Lowered::Done(shape)) => Ok(shape),
                Err(error) if error.is_too_large() => Err(error),
                Err(error) => return Err(error),
            };
            self.cells += block.cell_count();
            self.bound.insert(block.key.clone(), bound.clone());
            self.places.insert(key, self.shapes.len());
            self.shapes.push(shape);
        }
    }
}
