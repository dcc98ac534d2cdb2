//! Stable sorting for code that is not in a hot loop, which compiles once and not once per call.
//!
//! The standard library's sort is some 7 kB of code for each type and closure that it is used
//! with, and such copies would be a tenth of this crate's build. Here one copy sorts positions through
//! a `dyn` comparison. The result is that of `slice::sort_by`, in two to three times as long.

use std::cmp::Ordering;
use std::vec::IntoIter;

/// In place of `sort_by` and `sort_by_key`.
pub trait Order<T> {
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        let swaps = sorting_swaps(self.len(), &mut |a, b| compare(&self[a], &self[b]));
        for (place, &other) in swaps.iter().enumerate() {
            self.swap(place, other);
        }
    }
}

/// In place of itertools' `sorted`, `sorted_by` and `sorted_by_key`.
pub trait Ordered<T>: Iterator<Item = T> + Sized {
    fn ordered_by(self, compare: impl FnMut(&T, &T) -> Ordering) -> IntoIter<T> {
        let mut items = Vec::from_iter(self);
        items.order_by(compare);
        items.into_iter()
    }

    fn ordered_by_key<K: Ord>(self, mut key: impl FnMut(&T) -> K) -> IntoIter<T> {
        self.ordered_by(|a, b| key(a).cmp(&key(b)))
    }

    fn ordered(self) -> IntoIter<T>
    where
        T: Ord,
    {
        self.ordered_by(T::cmp)
    }
}

impl<I: Iterator> Ordered<I::Item> for I {}

/// For each place in turn, the place to swap it with.
#[inline(never)]
fn sorting_swaps(length: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    let mut wanted = Vec::from_iter(0..length);
    // Which item each place holds, and where each item is, after the swaps so far.
    let (mut item_at, mut place_of) = (wanted.clone(), wanted.clone());
    wanted.sort_by(|&a, &b| compare(a, b));
    for (place, item) in wanted.iter_mut().enumerate() {
        let (other, displaced) = (place_of[*item], item_at[place]);
        (item_at[other], place_of[displaced]) = (displaced, other);
        *item = other;
    }
    wanted
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn the_order_is_that_of_the_standard_stable_sort() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for length in 0..100 {
            let mut items = Vec::from_iter((0..length).map(|tag| (random.random_range(0..9), tag)));
            let ordered = Vec::from_iter(items.iter().copied().ordered_by_key(|item| item.0));
            items.sort_by_key(|item| item.0);
            assert_eq!(ordered, items);
        }
    }
}
