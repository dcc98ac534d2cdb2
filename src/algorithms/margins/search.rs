//! Searches for a board that try alternatives, and so can take exponential time.
//!
//! Invariant: every alternative before the current one has failed, so a search that runs out of
//! them has covered its space. A stop on request is an outcome of its own.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::partial::Partial;
use super::{Counts, is_realizable};
use crate::algorithms::BitGrid;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Found(BitGrid),
    Impossible,
    /// The caller asked to stop; nothing is known.
    Stopped,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Search {
    pub outcome: Outcome,
    pub steps: u64,
}

/// Calls `step` until it gives an outcome, and asks `should_stop` now and then.
fn drive(
    rows: &[usize],
    cols: &[usize],
    should_stop: &mut dyn FnMut() -> bool,
    mut step: impl FnMut(&mut Partial) -> Option<Outcome>,
) -> Search {
    const STEPS_BETWEEN_POLLS: u64 = 1024;
    let mut steps = 0;
    let outcome = match Partial::start(rows, cols) {
        None => Outcome::Impossible,
        Some(partial) if partial.is_complete() => Outcome::Found(partial.board),
        Some(mut partial) => loop {
            steps += 1;
            if let Some(outcome) = step(&mut partial) {
                break outcome;
            }
            if steps % STEPS_BETWEEN_POLLS == 0 && should_stop() {
                break Outcome::Stopped;
            }
        },
    };
    Search { outcome, steps }
}

/// Row by row, undoing the latest choice when a row ends short. A step visits or undoes a square.
pub(crate) fn backtracking(
    rows: &[usize],
    cols: &[usize],
    should_stop: &mut dyn FnMut() -> bool,
) -> Search {
    let mut filled = Vec::new();
    let (mut row, mut column) = (0, 0);
    drive(rows, cols, should_stop, |partial| {
        if column < cols.len() {
            partial.fill_if_open(row, column);
            if partial.board.get(row, column) {
                filled.push((row, column));
            }
        } else {
            let Some(latest) = filled.pop() else {
                return Some(Outcome::Impossible);
            };
            (row, column) = latest;
            partial.undo(row, column);
        }
        column += 1;
        if column == cols.len() && partial.rows_left[row] == 0 {
            (row, column) = (row + 1, 0);
        }
        (row == rows.len()).then(|| Outcome::Found(partial.board.clone()))
    })
}

/// Tries every choice of as many squares as the total. A step tests one choice.
pub(crate) fn all_placements(
    rows: &[usize],
    cols: &[usize],
    should_stop: &mut dyn FnMut() -> bool,
) -> Search {
    let width = cols.len();
    let mut chosen = Counts::new();
    drive(rows, cols, should_stop, |partial| {
        if chosen.is_empty() {
            chosen.extend(0..rows.iter().sum());
        }
        let fitting = chosen.iter().take_while(|&&square| {
            partial.fill_if_open(square / width, square % width);
            partial.board.get(square / width, square % width)
        });
        let placed = fitting.count();
        if placed == chosen.len() {
            return Some(Outcome::Found(partial.board.clone()));
        }
        for square in &chosen[..placed] {
            partial.undo(square / width, square % width);
        }
        (!next_combination(&mut chosen, rows.len() * width)).then_some(Outcome::Impossible)
    })
}

/// Advances increasing numbers below `limit` in lexicographic order; false after the last.
fn next_combination(chosen: &mut [usize], limit: usize) -> bool {
    let room = limit - chosen.len();
    let Some(index) = (0..chosen.len()).rfind(|&index| chosen[index] < room + index) else {
        return false;
    };
    let first = chosen[index] + 1;
    for (square, next) in chosen[index..].iter_mut().zip(first..) {
        *square = next;
    }
    true
}

/// Highest pair with the luckiest tie-break: it follows every tie, and nothing else. Where this
/// misses a board, so does every way to break ties. A step expands one partial board.
pub(crate) fn highest_pair_with_any_ties(
    rows: &[usize],
    cols: &[usize],
    should_stop: &mut dyn FnMut() -> bool,
) -> Search {
    // Forgetting which boards were seen costs time, never the answer.
    const MOST_REMEMBERED: usize = 1 << 18;
    let mut seen = FxHashSet::default();
    let mut filled = Vec::new();
    let mut waiting = Vec::new();
    drive(rows, cols, should_stop, |partial| {
        if partial.is_complete() {
            return Some(Outcome::Found(partial.board.clone()));
        }
        if seen.len() == MOST_REMEMBERED {
            seen.clear();
        }
        if may_be_completed(partial) && seen.insert(partial.board.clone()) {
            waiting.extend(
                highest_pairs(partial)
                    .into_iter()
                    .map(|square| (filled.len(), square)),
            );
        }
        let Some((depth, (row, column))) = waiting.pop() else {
            return Some(Outcome::Impossible);
        };
        for (row, column) in filled.drain(depth..) {
            partial.undo(row, column);
        }
        partial.fill_if_open(row, column);
        filled.push((row, column));
        None
    })
}

fn open_squares(partial: &Partial) -> impl Iterator<Item = (usize, usize)> {
    let (rows, cols) = (&partial.rows_left, &partial.cols_left);
    itertools::iproduct!(0..rows.len(), 0..cols.len())
        .filter(|&(row, column)| rows[row] > 0 && cols[column] > 0)
        .filter(|&(row, column)| !partial.board.get(row, column))
}

fn highest_pairs(partial: &Partial) -> Vec<(usize, usize)> {
    open_squares(partial)
        .max_set_by_key(|&(row, column)| partial.rows_left[row] + partial.cols_left[column])
}

/// False only at a dead end: what is left has no board, or a line has too few open squares.
fn may_be_completed(partial: &Partial) -> bool {
    let (mut rows, mut cols) = (partial.rows_left.clone(), partial.cols_left.clone());
    for (row, column) in open_squares(partial) {
        rows[row] = rows[row].saturating_sub(1);
        cols[column] = cols[column].saturating_sub(1);
    }
    rows.iter().chain(&cols).all(|&short| short == 0)
        && is_realizable(&partial.rows_left, &partial.cols_left)
}
