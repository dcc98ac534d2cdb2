//! Each answer of the exact LP carries its own proof, so the tests check that.

use num_bigint::BigInt;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::budget::Budget;
use crate::linear::Row;

/// Whether there is a point.
fn is_feasible(lp: &mut Lp, rows: &[(Row, bool)], variables: usize) -> bool {
    match lp.solve(Budget::UNLIMITED).unwrap() {
        Feasibility::Point(point) => {
            assert!(point.denominator > BigInt::ZERO);
            for (row, strict) in rows {
                let terms = row.terms.iter();
                let sum: BigInt = terms.map(|term| &point.numerators[term.0] * term.1).sum();
                let bound = &point.denominator * row.bound;
                assert!(sum < bound || (sum == bound && !strict), "{rows:?}");
            }
            true
        }
        Feasibility::Infeasible(multipliers) => {
            let (mut sum, mut bound) = (vec![BigInt::ZERO; variables], BigInt::ZERO);
            for (place, factor) in &multipliers {
                assert!(*factor > BigInt::ZERO);
                let row = &rows[*place].0;
                row.terms
                    .iter()
                    .for_each(|term| sum[term.0] += factor * term.1);
                bound += factor * row.bound;
            }
            let is_strict = multipliers.iter().any(|multiplier| rows[multiplier.0].1);
            assert!(sum.iter().all(|weight| *weight == BigInt::ZERO));
            assert!(bound < BigInt::ZERO || (bound == BigInt::ZERO && is_strict));
            false
        }
    }
}

#[test]
fn every_point_and_every_refutation_holds_as_rows_come_and_go() {
    let mut counts = [0, 0];
    for seed in 0..300 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (variables, scale) = (1 + seed as usize % 7, [1, 5, 1 << 61][seed as usize % 3]);
        let (mut lp, mut rows) = (Lp::new(variables), Vec::new());
        for _ in 0..60 {
            let is_homogeneous = rng.random_bool(0.5);
            let mut number = || i128::from(rng.random_range::<i64, _>(-scale..=scale));
            let bound = if is_homogeneous { 0 } else { number() };
            let row = Row::new((0..variables).map(|variable| (variable, number())), bound);
            let (row, strict) = (row.unwrap(), rng.random_bool(0.4));
            lp.push(&row, strict);
            rows.push((row, strict));
            let has_point = is_feasible(&mut lp, &rows, variables);
            counts[usize::from(has_point)] += 1;
            for _ in 0..if has_point { 0 } else { rng.random_range(1..4) } {
                lp.pop();
                rows.pop();
            }
        }
    }
    assert!(counts[0] > 2000 && counts[1] > 2000, "{counts:?}");
}

/// Inserts each variable into a strict order at every place that the earlier comparisons allow.
#[test]
fn a_case_split_on_comparisons_finds_each_order_once() {
    fn orders(lp: &mut Lp, pairs: &[(usize, usize)]) -> usize {
        let Some((&(a, b), rest)) = pairs.split_first() else {
            return 1;
        };
        let side = |sign: i128| {
            lp.push(&Row::new([(a, sign), (b, -sign)], 0).unwrap(), true);
            let count = match lp.solve(Budget::UNLIMITED).unwrap() {
                Feasibility::Point(_) => orders(lp, rest),
                Feasibility::Infeasible(_) => 0,
            };
            lp.pop();
            count
        };
        [1, -1].map(side).iter().sum()
    }
    let pairs: Vec<_> = (0..7).flat_map(|b| (0..b).map(move |a| (a, b))).collect();
    assert_eq!(orders(&mut Lp::new(7), &pairs), 5040);
}

/// Sets of jobs are bit masks. The lengths are any positive numbers, longest first.
struct Lpt {
    lp: Lp,
    programs: usize,
    bound: (i128, i128),
}

const JOBS: usize = 7;
type Machines = [u32; 3];

impl Lpt {
    /// Adds "`a` times the load of the first set is at most `b` times that of the second".
    fn push(&mut self, (a, first): (i128, u32), (b, second): (i128, u32), strict: bool) {
        let weight = |job| a * i128::from(first >> job & 1) - b * i128::from(second >> job & 1);
        let row = Row::new((0..JOBS).map(|job| (job, weight(job))), 0);
        self.lp.push(&row.unwrap(), strict);
    }

    fn is_possible(&mut self) -> bool {
        self.programs += 1;
        matches!(self.lp.solve(Budget::UNLIMITED), Ok(Feasibility::Point(_)))
    }

    /// Whether some lengths, on which LPT has placed the earlier jobs so, break the bound.
    fn fails(&mut self, job: usize, placed: Machines) -> bool {
        if job == JOBS {
            return placed.iter().any(|&load| self.is_beaten(0, [0; 3], load));
        }
        (0..3).any(|least| {
            (0..3)
                .for_each(|other| self.push((1, placed[least]), (1, placed[other]), other < least));
            let mut next = placed;
            next[least] |= 1 << job;
            let fails = self.is_possible() && self.fails(job + 1, next);
            (0..3).for_each(|_| self.lp.pop());
            fails
        })
    }

    fn is_beaten(&mut self, job: usize, rival: Machines, load: u32) -> bool {
        job == JOBS
            || (0..3).any(|machine| {
                let mut next = rival;
                next[machine] |= 1 << job;
                self.push((self.bound.0, next[machine]), (self.bound.1, load), true);
                let is_beaten = self.is_possible() && self.is_beaten(job + 1, next, load);
                self.lp.pop();
                is_beaten
            })
    }
}

#[test]
fn lpt_is_within_grahams_ratio_for_all_lengths_and_within_no_smaller_one() {
    let search = |bound| {
        let (lp, programs) = (Lp::new(JOBS), 0);
        let mut lpt = Lpt {
            lp,
            programs,
            bound,
        };
        for job in 0..JOBS {
            lpt.push((1, 2 << job), (1, 1 << job), job + 1 == JOBS);
        }
        (lpt.fails(0, [0; 3]), lpt.programs)
    };
    assert_eq!(search((11, 9)), (false, 17_286));
    assert!(search((10_999_999, 9_000_000)).0);
}
