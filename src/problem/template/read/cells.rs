//! What a text has said so far about arrays that come cell by cell, and the names that it has used.

use rustc_hash::FxHashMap;

use crate::problem::template::evaluate::Indices;

/// One input or variable.
#[derive(Default)]
pub struct SparseArray {
    /// Each cell's value and where it stood. For sets, a member is a further index.
    pub cells: FxHashMap<Indices, (i64, usize)>,
    /// The sets that were listed, or the values whose places were: each one's count, and where it stood.
    pub lists: FxHashMap<Indices, (i64, usize)>,
}

/// The numbers, from 0, that the names of a text stand for.
#[derive(Default)]
pub struct Names {
    pub in_order: Vec<String>,
    ranks: FxHashMap<String, u64>,
}

impl Names {
    pub fn of(names: &[String]) -> Self {
        Self {
            in_order: names.to_vec(),
            ranks: names.iter().cloned().zip(0..).collect(),
        }
    }

    pub fn rank(&self, name: &str) -> Option<u64> {
        self.ranks.get(name).copied()
    }

    /// A new name gets the next number.
    pub fn admit(&mut self, name: &str) -> u64 {
        self.rank(name).unwrap_or_else(|| {
            self.in_order.push(name.to_owned());
            *self
                .ranks
                .entry(name.to_owned())
                .or_insert(self.in_order.len() as u64 - 1)
        })
    }
}
