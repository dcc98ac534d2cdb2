//! A board from its row and column sums, by least commitment: each row in turn goes to the
//! columns with the most left (Gale and Ryser, 1957).
//!
//! Invariant: the rows that remain can still be completed, because any completion can be
//! exchanged into one that makes this row's choice. The columns stay sorted by what they have
//! left, since among equal columns a row takes the last ones.
//! Cost: O(mn) with no sort per row, and O(m + n) memory beside the board.

pub(crate) mod evidence;
pub(crate) mod family;
mod partial;
pub(crate) mod search;
pub(crate) mod variants;

#[cfg(test)]
mod tests;

use smallvec::{SmallVec, smallvec};

use super::BitGrid;

/// A number for each row or column; small instances allocate nothing.
type Counts = SmallVec<[usize; 8]>;

/// A board with these row and column sums, or `None` if there is none.
///
/// ```
/// use gainsay::algorithms::margins;
///
/// let board = margins::realize(&[1, 2], &[1, 2]).unwrap();
/// assert_eq!(board.to_bytes(), [0, 1, 1, 1]);
/// assert!(margins::realize(&[2, 0], &[2, 0]).is_none());
/// ```
#[inline]
pub fn realize(rows: &[usize], cols: &[usize]) -> Option<BitGrid> {
    is_realizable(rows, cols).then(|| least_commitment(rows, cols))
}

/// Whether some board has these row and column sums, by the Gale–Ryser test in O(m + n).
#[inline]
pub fn is_realizable(rows: &[usize], cols: &[usize]) -> bool {
    totals_agree(rows, cols) && overfull_rows(rows, cols).is_none()
}

#[inline]
fn totals_agree(rows: &[usize], cols: &[usize]) -> bool {
    let total = |sums: &[usize]| sums.iter().map(|&sum| sum as u128).sum::<u128>();
    total(rows) == total(cols)
}

/// How many sums have each value; those above `cap` count as `cap`.
fn histogram(sums: &[usize], cap: usize) -> Counts {
    let mut counts: Counts = smallvec![0; cap + 1];
    let slots = counts.as_mut_slice();
    for &sum in sums {
        slots[sum.min(cap)] += 1;
    }
    counts
}

/// The indices by falling sum, by a stable counting sort; sums above `cap` count as `cap`.
fn largest_first(sums: &[usize], cap: usize) -> Counts {
    let mut next_place = histogram(sums, cap);
    let mut placed = 0;
    for count in next_place.iter_mut().rev() {
        placed += std::mem::replace(count, placed);
    }
    let mut order: Counts = smallvec![0; sums.len()];
    for (index, &sum) in sums.iter().enumerate() {
        let place = &mut next_place[sum.min(cap)];
        order[*place] = index;
        *place += 1;
    }
    order
}

/// The least k such that the k largest rows need more than the columns can give to k rows.
fn overfull_rows(rows: &[usize], cols: &[usize]) -> Option<usize> {
    let rows_with = histogram(rows, cols.len() + 1);
    let cols_with = histogram(cols, rows.len());
    let (mut taken, mut spare, mut open_columns) = (0, 0_usize, cols.len());
    for (sum, &count) in rows_with.iter().enumerate().rev() {
        for _ in 0..count {
            open_columns -= cols_with[taken];
            taken += 1;
            match (spare + open_columns).checked_sub(sum) {
                Some(rest) => spare = rest,
                None => return Some(taken),
            }
        }
    }
    None
}

/// The sums must be realizable.
fn least_commitment(rows: &[usize], cols: &[usize]) -> BitGrid {
    const END: usize = usize::MAX;
    let order = largest_first(cols, rows.len());
    let mut left: Counts = order.iter().map(|&column| cols[column]).collect();
    let left = left.as_mut_slice();

    // In sorted order a row takes two ranges of columns, which is the exclusive or of three
    // prefixes. Prefix 3 * row + k waits in a linked list for its length.
    let mut first_of_length: Counts = smallvec![END; cols.len() + 1];
    let mut next_prefix: SmallVec<[usize; 24]> = smallvec![END; 3 * rows.len()];
    for (row, &sum) in rows.iter().enumerate().filter(|&(_, &sum)| sum > 0) {
        let least_taken = left[sum - 1];
        let ties_start = left.partition_point(|&count| count > least_taken);
        let ties_end = left.partition_point(|&count| count >= least_taken);
        let taken_ties = ties_end - (sum - ties_start);
        for range in [0..ties_start, taken_ties..ties_end] {
            left[range].iter_mut().for_each(|count| *count -= 1);
        }
        for (prefix, length) in (3 * row..).zip([ties_start, taken_ties, ties_end]) {
            next_prefix[prefix] = std::mem::replace(&mut first_of_length[length], prefix);
        }
    }

    // One growing set of columns serves all the prefixes, so rows are written a word at a time.
    let mut board = BitGrid::new(rows.len(), cols.len());
    let mut columns = BitGrid::new(1, cols.len());
    for (&column, &first) in order.iter().zip(&first_of_length[1..]) {
        columns.set(0, column, true);
        let mut prefix = first;
        while prefix != END {
            for (word, taken) in board.row_mut(prefix / 3).iter_mut().zip(columns.row(0)) {
                *word ^= taken;
            }
            prefix = next_prefix[prefix];
        }
    }
    board
}
