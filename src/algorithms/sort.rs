//! Selection sort and bubble sort, with the counters that tell them apart.
//!
//! Selection's invariant: after k rounds the first k slots hold the k least keys, in order. It
//! makes n(n − 1)/2 comparisons and at most n − 1 swaps, and it is not stable.
//! Bubble's invariant: after k passes the last k slots hold the k greatest keys, in order. It
//! makes at most as many comparisons and one swap for each inversion, and it is stable.

/// The result of a sort, and what it cost.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sorted {
    /// The positions of the keys, from 0, least key first.
    pub order: Vec<usize>,
    /// How many times two keys were compared.
    pub comparisons: u64,
    /// How many times two different slots were exchanged.
    pub swaps: u64,
}

/// Sorts by swapping the first least remaining key to the front.
///
/// ```
/// let letters: Vec<char> = "bba".chars().collect();
/// assert_eq!(gainsay::algorithms::sort::selection(&letters).order, [2, 1, 0]);
/// ```
pub fn selection<T: Ord>(keys: &[T]) -> Sorted {
    let mut sorted = Sorted::start(keys.len());
    for front in 0..keys.len() {
        sorted.select(keys, front);
    }
    sorted
}

/// Sorts by swapping neighbors that are out of order, until a pass swaps none.
pub fn bubble<T: Ord>(keys: &[T]) -> Sorted {
    let mut sorted = Sorted::start(keys.len());
    for last in (1..keys.len()).rev() {
        let swaps_before = sorted.swaps;
        for slot in 0..last {
            if sorted.is_less(keys, slot + 1, slot) {
                sorted.swap(slot, slot + 1);
            }
        }
        if sorted.swaps == swaps_before {
            break;
        }
    }
    sorted
}

impl Sorted {
    fn start(length: usize) -> Self {
        Self {
            order: (0..length).collect(),
            comparisons: 0,
            swaps: 0,
        }
    }

    /// One round of selection sort.
    fn select<T: Ord>(&mut self, keys: &[T], front: usize) {
        let mut least = front;
        for slot in front + 1..keys.len() {
            if self.is_less(keys, slot, least) {
                least = slot;
            }
        }
        if least != front {
            self.swap(front, least);
        }
    }

    fn is_less<T: Ord>(&mut self, keys: &[T], slot: usize, other: usize) -> bool {
        self.comparisons += 1;
        keys[self.order[slot]] < keys[self.order[other]]
    }

    fn swap(&mut self, slot: usize, other: usize) {
        self.swaps += 1;
        self.order.swap(slot, other);
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn small_lists() -> impl Iterator<Item = Vec<u8>> {
        (0..=5).flat_map(|length| (0..length).map(|_| 0..4).multi_cartesian_product())
    }

    #[test]
    fn after_k_rounds_of_selection_the_k_least_keys_are_in_place() {
        for keys in small_lists() {
            let expected = keys.iter().copied().sorted().collect_vec();
            let mut state = Sorted::start(keys.len());
            for round in 0..keys.len() {
                state.select(&keys, round);
                let front = state.order[..=round].iter().map(|&position| keys[position]);
                assert_eq!(front.collect_vec(), expected[..=round]);
            }
            assert_eq!(state, selection(&keys));
        }
    }

    #[test]
    fn selection_compares_every_pair_and_swaps_less_than_once_a_key() {
        for keys in small_lists().filter(|keys| !keys.is_empty()) {
            let (n, sorted) = (keys.len() as u64, selection(&keys));
            assert_eq!(sorted.comparisons, n * (n - 1) / 2);
            assert!(sorted.swaps < n);
        }
    }

    #[test]
    fn bubble_is_stable_and_swaps_once_an_inversion() {
        for keys in small_lists() {
            let stable = (0..keys.len()).sorted_by_key(|&position| keys[position]);
            let inversions = keys.iter().tuple_combinations().filter(|(a, b)| a > b);
            assert_eq!(bubble(&keys).order, stable.collect_vec());
            assert_eq!(bubble(&keys).swaps, inversions.count() as u64);
        }
        assert_eq!(bubble(&['a', 'b', 'c', 'd']).comparisons, 3);
    }

    #[test]
    fn selection_is_not_stable() {
        assert_eq!(selection(&[1, 1, 0]).order, [2, 1, 0]);
    }
}
