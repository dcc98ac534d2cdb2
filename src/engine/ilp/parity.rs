//! Sums of tight rows in which the coefficients are even and the right side is odd: the zero-half
//! cuts of Caprara and Fischetti (1996), found by Gaussian elimination modulo 2.

use itertools::Itertools;

use super::relaxation::Relaxation;
use crate::linear::Checker;

/// Elimination is cubic, so it takes only the first of the tight rows.
const MAX_LINES: usize = 500;
const MAX_SUMS: usize = 100;

/// A sum modulo 2: a bit for each column, one for the right side, and one for each line in it.
type Bits = Vec<u64>;

fn get(bits: &Bits, place: usize) -> bool {
    bits[place / 64] >> (place % 64) & 1 == 1
}

fn flip(bits: &mut Bits, place: usize) {
    bits[place / 64] ^= 1 << (place % 64);
}

/// Each sum as the lines in it.
pub fn odd_sums(checker: &Checker, relaxation: &Relaxation) -> Vec<Vec<usize>> {
    let (bounds, lines) = (checker.bounds(), relaxation.lines());
    let is_tight = |&line: &usize| lines[line].is_equation || relaxation.is_tight(line);
    let tight = (0..lines.len())
        .filter(is_tight)
        .take(MAX_LINES)
        .collect_vec();
    let right = bounds.len();
    // A column that sits at a bound is measured from there, and may stay odd at no cost.
    let resting = |column: usize| {
        let ((whole, rest), own) = (relaxation.value(column), bounds[column]);
        (rest.abs() < 1e-6 && (whole == own.low || whole == own.high)).then_some(whole)
    };
    let bits_of = |(place, &line): (usize, &usize)| {
        let row = checker.fact(lines[line].fact);
        let (mut bits, mut is_odd) = (vec![0; (right + tight.len()) / 64 + 1], row.bound % 2 != 0);
        for &(column, _) in row.terms.iter().filter(|term| term.1 % 2 != 0) {
            is_odd ^= resting(column).is_some_and(|value| value % 2 != 0);
            if bounds[column].fixed().is_none() {
                flip(&mut bits, column);
            }
        }
        if is_odd {
            flip(&mut bits, right);
        }
        flip(&mut bits, right + 1 + place);
        bits
    };
    let mut sums = tight.iter().enumerate().map(bits_of).collect_vec();
    let (at_rest, inside): (Vec<_>, Vec<_>) =
        (0..right).partition(|&column| resting(column).is_some());
    let mut found = Vec::new();
    // Once the columns at rest are even too, the sum holds however they move.
    for columns in [inside, at_rest] {
        for column in columns {
            if let Some(place) = sums.iter().position(|sum| get(sum, column)) {
                let pivot = sums.swap_remove(place);
                for sum in sums.iter_mut().filter(|sum| get(sum, column)) {
                    sum.iter_mut()
                        .zip(&pivot)
                        .for_each(|(word, other)| *word ^= other);
                }
            }
        }
        for sum in sums.iter().filter(|sum| get(sum, right)).take(MAX_SUMS) {
            let places = (0..tight.len()).filter(|place| get(sum, right + 1 + place));
            found.push(places.map(|place| tight[place]).collect());
        }
    }
    found
}
