//! All valid instances of a scope in their total order: weight by weight, merging the blocks.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::block::Instance;
use super::cursor::Cursor;
use super::scope::Scope;
use crate::budget::Budget;
use crate::error::Result;

pub struct Walk<'s> {
    scope: &'s Scope<'s>,
    /// The blocks listed so far that have instances of this weight or more.
    cursors: Vec<Cursor<'s>>,
    /// The weight at which more blocks must be listed.
    unlisted: Option<u128>,
    /// The least weight that has not been started.
    upcoming: u128,
    heads: BinaryHeap<Head>,
    /// The cursors whose next instance of this weight is not yet among the heads.
    owing: Vec<usize>,
}

/// A block's next instance; the least is the greatest head.
#[derive(PartialEq, Eq)]
struct Head(Instance, usize);

impl Ord for Head {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.compare_values(&self.0)
    }
}

impl PartialOrd for Head {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<'s> Walk<'s> {
    pub fn new(scope: &'s Scope<'s>) -> Self {
        Self {
            scope,
            cursors: Vec::new(),
            unlisted: Some(0),
            upcoming: 0,
            heads: BinaryHeap::new(),
            owing: Vec::new(),
        }
    }

    /// After running out of time, a later call goes on from the same place.
    pub fn next(&mut self, budget: Budget) -> Result<Option<Instance>> {
        loop {
            while let Some(&index) = self.owing.last() {
                let cursor = &mut self.cursors[index];
                if let Some(cells) = cursor.next(budget)?.map(<[i64]>::to_vec) {
                    self.heads.push(Head(
                        Instance {
                            block: cursor.block.clone(),
                            cells,
                        },
                        index,
                    ));
                }
                self.owing.pop();
            }
            if let Some(Head(instance, index)) = self.heads.pop() {
                self.owing.push(index);
                return Ok(Some(instance));
            }
            if !self.start_next_weight(budget)? {
                return Ok(None);
            }
        }
    }

    fn start_next_weight(&mut self, budget: Budget) -> Result<bool> {
        self.cursors.retain(|cursor| {
            cursor
                .valid_weights()
                .is_some_and(|weights| *weights.end() >= self.upcoming)
        });
        let waiting = self
            .cursors
            .iter()
            .filter_map(|cursor| Some(self.upcoming.max(*cursor.valid_weights()?.start())));
        let Some(weight) = waiting.chain(self.unlisted).min() else {
            return Ok(false);
        };
        budget.check()?;
        if self.unlisted == Some(weight) {
            let band = self.scope.band(weight..=weight, budget)?;
            for block in band.blocks {
                self.cursors
                    .push(Cursor::new(&self.scope.problem.model, block, budget)?);
            }
            self.unlisted = band.next;
        }
        self.cursors
            .iter_mut()
            .for_each(|cursor| cursor.start_weight(weight));
        self.owing = (0..self.cursors.len()).collect();
        self.upcoming = weight + 1;
        Ok(true)
    }
}
