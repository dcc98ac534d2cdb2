//! Connected components by union-find over the horizontal runs of a packed board.
//!
//! Invariant: runs are numbered in reading order and a run's parent is never a later run. So a
//! root holds its component's first square, one backward pass totals the components, and one
//! forward pass hands each root's decision to the rest. Cost: near linear in words plus runs.
//!
//! A square is *even* when its row plus its column is.

use smallvec::SmallVec;

use crate::algorithms::grid::{BitGrid, EVEN_COLUMNS, set_bits};

#[derive(Clone, Copy)]
struct Run {
    parent: u32,
    /// Even squares minus odd ones. Painting replaces it by 1 if the even ones are black, else 0.
    lead: i32,
}

/// Colors each component by `first_is_black(lead)`, where `lead` is how many more squares are in
/// the class of its first square than in the other.
pub(super) fn paint(board: &BitGrid, first_is_black: impl Fn(i32) -> bool) -> BitGrid {
    let cells = board.height() * board.width();
    assert!(i32::try_from(cells).is_ok(), "the board is too large");
    let mut runs = measure(board);
    let runs = runs.as_mut_slice();
    connect(board, runs);
    for index in (0..runs.len()).rev() {
        let Run { parent, lead } = runs[index];
        runs[parent as usize].lead += if parent as usize == index { 0 } else { lead };
    }

    let mut black = BitGrid::new(board.height(), board.width());
    let mut index = 0;
    for row in 0..board.height() {
        let even_squares = EVEN_COLUMNS << (row % 2);
        let (mut edge, mut carry) = (Edge::default(), false);
        for (&word, out) in board.row(row).iter().zip(black.row_mut(row)) {
            let mut chosen_starts = 0;
            for bit in set_bits(edge.starts(word)) {
                let parent = runs[index].parent as usize;
                let lead = runs[parent].lead;
                let first_is_even = (even_squares >> bit) & 1 == 1;
                let as_root =
                    first_is_black(if first_is_even { lead } else { -lead }) == first_is_even;
                let even_is_black = if parent == index { as_root } else { lead == 1 };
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

/// Every run, alone in its component.
fn measure(board: &BitGrid) -> SmallVec<[Run; 16]> {
    let mut runs = SmallVec::<[Run; 16]>::new();
    for row in 0..board.height() {
        // Left of column c, even columns outnumber odd ones by c % 2.
        let sign = if row % 2 == 0 { 1 } else { -1 };
        let lead_before = |bit: u32| sign * (bit % 2) as i32;
        let mut edge = Edge::default();
        let mut open = runs.len();
        for &word in board.row(row) {
            let left = edge.shift(word);
            for bit in set_bits(word & !left) {
                runs.push(Run {
                    parent: runs.len() as u32,
                    lead: -lead_before(bit),
                });
            }
            let runs = runs.as_mut_slice();
            for bit in set_bits(left & !word) {
                runs[open].lead += lead_before(bit);
                open += 1;
            }
        }
    }
    runs
}

/// Unites the runs that touch in consecutive rows.
fn connect(board: &BitGrid, runs: &mut [Run]) {
    if board.height() == 0 {
        return;
    }
    let mut edge = Edge::default();
    let first_row = board.row(0).iter();
    let mut lower_runs: u32 = first_row.map(|&word| edge.starts(word).count_ones()).sum();
    let mut upper_runs = 0;
    for row in 1..board.height() {
        let [mut upper_edge, mut lower_edge, mut shared_edge] = <[Edge; 3]>::default();
        for (&upper, &lower) in board.row(row - 1).iter().zip(board.row(row)) {
            let upper_starts = upper_edge.starts(upper);
            let lower_starts = lower_edge.starts(lower);
            for bit in set_bits(shared_edge.starts(upper & lower)) {
                let so_far = u64::MAX >> (63 - bit);
                unite(
                    runs,
                    upper_runs + (upper_starts & so_far).count_ones() - 1,
                    lower_runs + (lower_starts & so_far).count_ones() - 1,
                );
            }
            upper_runs += upper_starts.count_ones();
            lower_runs += lower_starts.count_ones();
        }
    }
}

#[inline]
fn unite(runs: &mut [Run], one: u32, other: u32) {
    let (one, other) = (root(runs, one), root(runs, other));
    runs[one.max(other) as usize].parent = one.min(other);
}

#[inline]
fn root(runs: &mut [Run], mut run: u32) -> u32 {
    loop {
        let parent = runs[run as usize].parent;
        let grandparent = runs[parent as usize].parent;
        if parent == grandparent {
            return parent;
        }
        runs[run as usize].parent = grandparent;
        run = grandparent;
    }
}
