//! Connected components by union-find over the horizontal runs of a packed board.
//!
//! Invariant: runs are numbered in reading order and a run's parent is never a later run. So a
//! root holds its component's first square, one backward pass totals the components, and one
//! forward pass hands each root's decision to the rest. Cost: near linear in words plus runs.
//!
//! A square is *even* when its row plus its column is.

use std::hint::select_unpredictable;

use smallvec::{SmallVec, smallvec};

use crate::algorithms::grid::{BitGrid, EVEN_COLUMNS, set_bits};

#[derive(Clone, Copy, Default)]
struct Run {
    parent: u32,
    /// Even squares minus odd ones. Painting replaces it by 1 if the even ones are black, else 0.
    lead: i32,
}

/// Colors each component by `first_is_black(lead)`, where `lead` is how many more squares are in
/// the class of its first square than in the other.
pub(super) fn paint(board: &BitGrid, first_is_black: impl Fn(i32) -> bool) -> BitGrid {
    // Runs are numbered by counting bits, for which the first x86-64 has no instruction.
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("popcnt") && is_x86_feature_detected!("bmi1") {
        #[target_feature(enable = "popcnt,bmi1")]
        fn with_bit_counts(board: &BitGrid, first_is_black: impl Fn(i32) -> bool) -> BitGrid {
            paint_runs(board, first_is_black)
        }
        // SAFETY: both features were just detected.
        return unsafe { with_bit_counts(board, first_is_black) };
    }
    paint_runs(board, first_is_black)
}

#[inline(always)]
fn paint_runs(board: &BitGrid, first_is_black: impl Fn(i32) -> bool) -> BitGrid {
    let cells = board.height() * board.width();
    assert!(i32::try_from(cells).is_ok(), "the board is too large");
    let rows = board.rows();
    let count: u32 = rows.clone().map(count_runs).sum();
    let mut runs: SmallVec<[Run; 16]> = smallvec![Run::default(); count as usize];
    let runs = runs.as_mut_slice();
    let (mut upper, mut upper_first, mut first) = (&[][..], 0, 0);
    for (row, words) in rows.clone().enumerate() {
        let next = measure(words, row, runs, first);
        connect([upper, words], [upper_first as u32, first as u32], runs);
        (upper, upper_first, first) = (words, first, next);
    }
    for index in (0..runs.len()).rev() {
        let Run { parent, lead } = runs[index];
        runs[parent as usize].lead += select_unpredictable(parent as usize == index, 0, lead);
    }

    let mut black = BitGrid::new(board.height(), board.width());
    let mut index = 0;
    for (row, words) in rows.enumerate() {
        let even_squares = EVEN_COLUMNS << (row % 2);
        let (mut edge, mut carry) = (Edge::default(), false);
        for (&word, out) in words.iter().zip(black.row_mut(row)) {
            let mut chosen_starts = 0;
            for bit in set_bits(edge.starts(word)) {
                let parent = runs[index].parent as usize;
                let lead = runs[parent].lead;
                let first_is_even = (even_squares >> bit) & 1 == 1;
                let as_root = first_is_black(select_unpredictable(first_is_even, lead, -lead))
                    == first_is_even;
                let even_is_black = select_unpredictable(parent == index, as_root, lead == 1);
                runs[index].lead = i32::from(even_is_black);
                chosen_starts |= u64::from(even_is_black) << bit;
                index += 1;
            }
            // Adding a run's lowest bit clears the whole run, also across words.
            let cleared;
            (cleared, carry) = word.overflowing_add(chosen_starts | u64::from(carry));
            *out = word & (cleared ^ even_squares);
        }
    }
    black
}

/// Finds where runs start, along the words of one row.
#[derive(Default)]
struct Edge {
    previous_cell: u64,
}

impl Edge {
    /// For each cell of `word`, its left neighbor.
    #[inline]
    fn shift(&mut self, word: u64) -> u64 {
        (word << 1) | std::mem::replace(&mut self.previous_cell, word >> 63)
    }

    #[inline]
    fn starts(&mut self, word: u64) -> u64 {
        word & !self.shift(word)
    }
}

#[inline(always)]
fn count_runs(row: &[u64]) -> u32 {
    let mut edge = Edge::default();
    row.iter().map(|&word| edge.starts(word).count_ones()).sum()
}

/// Makes each run of a row a component of its own, and returns the number of the next run.
#[inline(always)]
fn measure(words: &[u64], row: usize, runs: &mut [Run], first: usize) -> usize {
    // Left of column c, even columns outnumber odd ones by c % 2.
    let sign = if row.is_multiple_of(2) { 1 } else { -1 };
    let lead_before = |bit: u32| sign * (bit % 2) as i32;
    let mut edge = Edge::default();
    let (mut started, mut ended) = (first, first);
    for &word in words {
        let left = edge.shift(word);
        for bit in set_bits(word & !left) {
            runs[started] = Run {
                parent: started as u32,
                lead: -lead_before(bit),
            };
            started += 1;
        }
        for bit in set_bits(left & !word) {
            runs[ended].lead += lead_before(bit);
            ended += 1;
        }
    }
    started
}

/// Unites the runs that touch in two consecutive rows, given each row's first run.
#[inline(always)]
fn connect(rows: [&[u64]; 2], [mut upper_runs, mut lower_runs]: [u32; 2], runs: &mut [Run]) {
    let [mut upper_edge, mut lower_edge, mut shared_edge] = <[Edge; 3]>::default();
    let (mut previous_lower, mut previous_root) = (u32::MAX, 0);
    for (&upper, &lower) in rows[0].iter().zip(rows[1]) {
        let upper_starts = upper_edge.starts(upper);
        let lower_starts = lower_edge.starts(lower);
        for bit in set_bits(shared_edge.starts(upper & lower)) {
            let so_far = u64::MAX >> (63 - bit);
            let upper_run = upper_runs + (upper_starts & so_far).count_ones() - 1;
            let lower_run = lower_runs + (lower_starts & so_far).count_ones() - 1;
            // A lower run is its own root, unless the contact before this one was also its.
            let lower_root =
                select_unpredictable(lower_run == previous_lower, previous_root, lower_run);
            let upper_root = root(runs, upper_run);
            (previous_lower, previous_root) = (lower_run, upper_root.min(lower_root));
            runs[upper_root.max(lower_root) as usize].parent = previous_root;
        }
        upper_runs += upper_starts.count_ones();
        lower_runs += lower_starts.count_ones();
    }
}

/// Three steps nearly always reach the root, and taking them blindly spares a branch that no
/// processor can predict.
#[inline]
fn root(runs: &mut [Run], mut run: u32) -> u32 {
    loop {
        let parent = runs[run as usize].parent;
        let ancestor = runs[runs[parent as usize].parent as usize].parent;
        runs[run as usize].parent = ancestor;
        if runs[ancestor as usize].parent == ancestor {
            return ancestor;
        }
        run = ancestor;
    }
}
