//! What the interpreter keeps about an inner loop between its runs, so that `index` can look up the
//! rounds that matter: by equal keys in a hash table, and by lesser keys in a tree of minima.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::value::Array;
use crate::lang::program::{Loop, Native, Term};

/// `key`, which depends on the inner name alone, stands in `relation` to `probe`, which does not.
#[derive(Clone)]
pub struct Comparison<'a> {
    /// The calls in whose bodies the two lie.
    pub calls: Vec<&'a Term>,
    pub key: &'a Term,
    pub probe: &'a Term,
    pub relation: Native,
}

/// A round matters only if it meets all comparisons of some alternative.
pub type Alternatives<'a> = Vec<Vec<Comparison<'a>>>;

/// The rounds so far, by the keys of one alternative.
#[derive(Default)]
pub struct Table {
    pub by_keys: FxHashMap<SmallVec<[i64; 2]>, SmallVec<[i64; 2]>>,
    /// Level k holds the least key of each aligned run of 2^k rounds.
    pub least: Vec<Vec<i128>>,
}

pub struct LoopIndex<'a> {
    pub alternatives: Alternatives<'a>,
    /// The local arrays that keys read, and the one that the loop runs over. The tables are theirs.
    pub arrays: Vec<(Option<usize>, Rc<Array<'a>>)>,
    pub tables: Vec<Table>,
    /// The rounds that the tables hold.
    pub rounds: std::ops::Range<i64>,
}

/// By the loop's address, and whether asserts are taken to hold.
pub type LoopIndexes<'a> = FxHashMap<(*const Loop, bool), LoopIndex<'a>>;

impl Comparison<'_> {
    /// Turns an inequality into `key < probe`.
    pub fn oriented(&self, value: i64, is_probe: bool) -> i128 {
        let is_upward = matches!(self.relation, Native::Less | Native::AtMost);
        let is_loose = matches!(self.relation, Native::AtMost | Native::AtLeast);
        i128::from(value) * if is_upward { 1 } else { -1 } + i128::from(is_probe && is_loose)
    }
}

impl Table {
    pub fn push(&mut self, mut key: i128) {
        for level in 0.. {
            if self.least.len() == level {
                self.least.push(Vec::new());
            }
            let keys = &mut self.least[level];
            keys.push(key);
            if keys.len() % 2 == 1 {
                break;
            }
            key = key.min(keys[keys.len() - 2]);
        }
    }

    /// The positions in `start..end` whose key is less than `probe`.
    pub fn below(&self, probe: i128, mut start: usize, end: usize) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            while start < end {
                let longest = start.trailing_zeros().min((end - start).ilog2()) as usize;
                let skipped =
                    (0..=longest).rfind(|&level| self.least[level][start >> level] >= probe);
                start += 1 << skipped.unwrap_or(0);
                if skipped.is_none() {
                    return Some(start - 1);
                }
            }
            None
        })
    }
}
