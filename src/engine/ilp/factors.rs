//! The inverse of a sparse basis in floating point: an LU factorization, then one elementary
//! matrix for each pivot since (Suhl and Suhl, 1990, without their update).
//!
//! Invariant: applying `etas` in order to a basic variable's column gives the unit vector of its place.

use std::ops::Range;

use crate::order::Order;

/// Indices with their values.
pub type Sparse = Vec<(usize, f64)>;

/// What is smaller than this is taken for zero.
pub const NOISE: f64 = 1e-13;
/// A pivot is at least this, and this share of the largest that its column offers.
const LEAST_PIVOT: f64 = 1e-11;
const PIVOT_SHARE: f64 = 0.1;

/// Divides one place by `pivot`, and subtracts multiples of it from others.
#[derive(Clone)]
struct Eta {
    place: usize,
    pivot: f64,
    entries: Range<usize>,
}

#[derive(Default)]
pub struct Factors {
    etas: Vec<Eta>,
    entries: Sparse,
    /// How many of the etas are the factorization.
    fresh: usize,
}

impl Factors {
    /// Factors the basis of these columns and of the slacks of the rows that are not `open`. Gives
    /// each row's column, where it has one: a dependent column is left out, and a slack stands in.
    pub fn new(
        columns: &[Sparse],
        basic: &[usize],
        mut open: Vec<bool>,
    ) -> (Self, Vec<Option<usize>>) {
        let (order, counts) = pivot_order(columns, basic, &open);
        let (mut factors, mut upper) = (Self::default(), Vec::new());
        let mut owners = vec![None; open.len()];
        let (mut work, mut touched) = (vec![0.0; open.len()], Vec::new());
        for column in order {
            for &(row, value) in &columns[column] {
                work[row] = value;
                touched.push(row);
            }
            for eta in &factors.etas {
                let value = work[eta.place];
                if value != 0.0 {
                    for &(row, entry) in &factors.entries[eta.entries.clone()] {
                        if work[row] == 0.0 {
                            touched.push(row);
                        }
                        work[row] -= entry * value;
                    }
                }
            }
            let values = touched
                .drain(..)
                .map(|row| (row, std::mem::take(&mut work[row])));
            let (below, above): (Sparse, Sparse) =
                (values.filter(|entry| entry.1.abs() > NOISE)).partition(|entry| open[entry.0]);
            let largest = below.iter().map(|entry| entry.1.abs()).fold(0.0, f64::max);
            let least = LEAST_PIVOT.max(largest * PIVOT_SHARE);
            let stable = below.iter().filter(|entry| entry.1.abs() >= least);
            let Some(&(place, pivot)) = stable.min_by_key(|entry| counts[entry.0]) else {
                continue;
            };
            (open[place], owners[place]) = (false, Some(column));
            upper.push(factors.eta(place, pivot, above));
            if below.len() > 1 {
                let rest = below.into_iter().filter(|entry| entry.0 != place);
                let lower = factors.eta(place, 1.0, rest.map(|(row, value)| (row, value / pivot)));
                factors.etas.push(lower);
            }
        }
        factors.etas.extend(upper.into_iter().rev());
        factors.fresh = factors.etas.len();
        (factors, owners)
    }

    fn eta(
        &mut self,
        place: usize,
        pivot: f64,
        entries: impl IntoIterator<Item = (usize, f64)>,
    ) -> Eta {
        let start = self.entries.len();
        self.entries.extend(entries);
        Eta {
            place,
            pivot,
            entries: start..self.entries.len(),
        }
    }

    /// Puts a new column in this place. It has been through [`Self::solve`].
    pub fn update(&mut self, place: usize, column: &[f64]) {
        let entries = column.iter().copied().enumerate();
        let entries = entries.filter(|entry| entry.1.abs() > NOISE && entry.0 != place);
        let eta = self.eta(place, column[place], entries);
        self.etas.push(eta);
    }

    pub fn updates(&self) -> usize {
        self.etas.len() - self.fresh
    }

    /// Undoes all but the first `updates`.
    pub fn truncate(&mut self, updates: usize) {
        if let Some(eta) = self.etas.get(self.fresh + updates) {
            self.entries.truncate(eta.entries.start);
            self.etas.truncate(self.fresh + updates);
        }
    }

    pub fn size(&self) -> usize {
        self.etas.len() + self.entries.len()
    }

    /// Multiplies a column by the inverse.
    pub fn solve(&self, column: &mut [f64]) {
        for eta in &self.etas {
            if column[eta.place] != 0.0 {
                let value = column[eta.place] / eta.pivot;
                column[eta.place] = value;
                for &(place, entry) in &self.entries[eta.entries.clone()] {
                    column[place] -= entry * value;
                }
            }
        }
    }

    /// Multiplies a row by the inverse.
    pub fn solve_transposed(&self, row: &mut [f64]) {
        for eta in self.etas.iter().rev() {
            let entries = self.entries[eta.entries.clone()].iter();
            let others: f64 = entries.map(|&(place, entry)| entry * row[place]).sum();
            row[eta.place] = (row[eta.place] - others) / eta.pivot;
        }
    }
}

/// First the columns that have one open row left, which cause no fill; then the sparsest. Also
/// gives how many of the latter meet each row.
fn pivot_order(columns: &[Sparse], basic: &[usize], open: &[bool]) -> (Vec<usize>, Vec<usize>) {
    let mut open = open.to_vec();
    let (mut members, mut lengths) = (vec![Vec::new(); open.len()], vec![0; basic.len()]);
    for (index, &column) in basic.iter().enumerate() {
        for &(row, _) in columns[column].iter().filter(|entry| open[entry.0]) {
            members[row].push(index);
            lengths[index] += 1;
        }
    }
    let mut ready: Vec<_> = (0..basic.len())
        .filter(|&index| lengths[index] == 1)
        .collect();
    let (mut order, mut is_placed) = (Vec::new(), vec![false; basic.len()]);
    while let Some(index) = ready.pop() {
        let Some(&(row, _)) = columns[basic[index]].iter().find(|entry| open[entry.0]) else {
            continue;
        };
        (open[row], is_placed[index]) = (false, true);
        order.push(basic[index]);
        for &other in &members[row] {
            lengths[other] -= 1;
            if lengths[other] == 1 {
                ready.push(other);
            }
        }
    }
    let mut rest: Vec<_> = (0..basic.len())
        .filter(|&index| !is_placed[index])
        .collect();
    rest.order_by_key(|&index| lengths[index]);
    order.extend(rest.into_iter().map(|index| basic[index]));
    (order, members.iter().map(Vec::len).collect())
}
