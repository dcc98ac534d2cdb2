//! Valid instances of a piece, drawn with no knowledge of the problem.

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::ir::{Domain, Evaluator, Shape};

/// So many draws may fail for each instance that is wanted.
const TRIES: usize = 20;
/// Values lie this far from the one nearest to zero, in turn. Small ones tie often.
const REACHES: [i64; 4] = [1000, 3, i64::MAX, 30];
/// Small enough that arithmetic on an open range does not overflow.
const OPEN_REACH: i64 = 1000;

/// At most `count`. A walk from `start` changes fewer cells at a time while the preconditions keep
/// turning it back. `domain` gives the values of a cell.
pub(super) fn draw(
    shape: &Shape,
    start: &[i64],
    domain: &dyn Fn(usize) -> Option<Domain>,
    count: usize,
    seed: u64,
) -> Vec<Vec<i64>> {
    let domains = (0..start.len()).filter_map(domain).collect_vec();
    let checks = || shape.preconditions.iter().map(|check| check.holds);
    let mut values = Evaluator::new(&shape.graph, checks());
    let mut faults = |cells: &[i64]| {
        let values = values.run(cells, &[]);
        checks().filter(|&node| !values.holds(node)).count()
    };
    let within = |domain: &Domain, reach: i64| {
        let (middle, reach) = (
            domain.nearest(0).unwrap_or(0),
            if domain.is_open() {
                reach.min(OPEN_REACH)
            } else {
                reach
            },
        );
        domain.intersection(&Domain::range(
            middle.saturating_sub(reach),
            middle.saturating_add(reach),
        ))
    };
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let tamed = start
        .iter()
        .zip(&domains)
        .map(|(&cell, own)| within(own, i64::MAX).nearest(cell));
    let mut cells = tamed.map(Option::unwrap_or_default).collect_vec();
    let mut found = Vec::from_iter((faults(&cells) == 0).then(|| cells.clone()));
    for reach in REACHES
        .into_iter()
        .cycle()
        .take(if domains.is_empty() { 0 } else { count })
    {
        let mut least = faults(&cells);
        for tried in 0..TRIES + cells.len().min(10 * TRIES) {
            let mut next = cells.clone();
            let all = tried == 0;
            for step in 0..if all { cells.len() } else { 1 + tried % 2 } {
                let cell = if all {
                    step
                } else {
                    random.random_range(0..cells.len())
                };
                let own = within(&domains[cell], reach);
                next[cell] = own
                    .nth(random.random_range(0..own.size()))
                    .unwrap_or(next[cell]);
            }
            let own = faults(&next);
            if own <= least {
                (cells, least) = (next, own);
                if all && own == 0 {
                    break;
                }
            }
        }
        found.extend((least == 0).then(|| cells.clone()));
    }
    found.into_iter().unique().take(count).collect()
}
