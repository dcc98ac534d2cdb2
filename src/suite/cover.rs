//! The fewest tests that between them catch every candidate: a set cover.

use std::collections::BTreeSet;
use std::rc::Rc;

use itertools::Itertools;

use crate::budget::Budget;
use crate::engine::{EngineKind, Goal, Oracle, Query};
use crate::error::{Error, Result};
use crate::ir::{Domain, Graph, Task};
use crate::order::Ordered;

/// The candidates that one test catches.
pub type Catch = BTreeSet<usize>;

/// The positions of the fewest `tests` that catch all that any of them catches. No chosen test
/// could be replaced by an earlier one.
pub fn smallest_cover(tests: &[&Catch], budget: Budget) -> Result<Vec<usize>> {
    let strongest = strongest(tests);
    let mut oracle = Oracle::new(Rc::new(task(tests, &strongest)), false);
    let best = oracle.ask_engine(EngineKind::Ilp, &Query::new(&[], Goal::Best), budget)?;
    let best = best.ok_or_else(|| Error::contradiction("the ilp engine found no cover at all"))?;
    let taken = strongest.iter().zip(best.vars).filter(|pair| pair.1 == 1);
    let mut chosen = taken.map(|(&test, _)| test).collect_vec();
    while let Some((place, earlier)) = earlier_substitute(tests, &chosen) {
        chosen[place] = earlier;
    }
    chosen.sort_unstable();
    Ok(chosen)
}

/// Some smallest cover uses only tests whose catch lies within no other's.
fn strongest(tests: &[&Catch]) -> Vec<usize> {
    let mut kept: Vec<usize> = Vec::new();
    for test in (0..tests.len()).ordered_by_key(|&test| std::cmp::Reverse(tests[test].len())) {
        if !kept
            .iter()
            .any(|&other| tests[test].is_subset(tests[other]))
        {
            kept.push(test);
        }
    }
    kept
}

fn task(tests: &[&Catch], offered: &[usize]) -> Task {
    let mut graph = Graph::default();
    let taken = offered.iter().map(|_| graph.var(Domain::boolean()));
    let taken = taken.collect_vec();
    let caught: Catch = tests.iter().copied().flatten().copied().collect();
    let constraints = caught.iter().map(|candidate| {
        let pairs = offered.iter().zip(&taken);
        let catchers = pairs.filter(|&(&test, _)| tests[test].contains(candidate));
        graph.or(catchers.map(|(_, &node)| node))
    });
    let constraints = constraints.collect_vec();
    let count = graph.sum(taken.iter().map(|&node| (1, node)), 0);
    Task::new(graph, constraints, vec![count], true)
}

/// A place in `chosen`, and an earlier test that catches all that only the one there catches.
fn earlier_substitute(tests: &[&Catch], chosen: &[usize]) -> Option<(usize, usize)> {
    chosen.iter().enumerate().find_map(|(place, &test)| {
        let mut needed = tests[test].clone();
        for &other in chosen.iter().filter(|&&other| other != test) {
            needed.retain(|candidate| !tests[other].contains(candidate));
        }
        let earlier = (0..test).find(|&earlier| needed.is_subset(tests[earlier]))?;
        Some((place, earlier))
    })
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    fn cover(tests: &[Catch]) -> Vec<usize> {
        smallest_cover(&tests.iter().collect_vec(), Budget::UNLIMITED).unwrap()
    }

    #[test]
    fn the_cover_is_as_small_as_trying_every_subset_finds() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(6);
        for _ in 0..60 {
            let mut test = || (0..12).filter(|_| random.random_ratio(1, 4)).collect();
            let tests: Vec<Catch> = (0..9).map(|_| test()).collect();
            let caught = |chosen: &[usize]| -> Catch {
                let catches = chosen.iter().flat_map(|&test| &tests[test]);
                catches.copied().collect()
            };
            let all = caught(&(0..9).collect_vec());
            let fewest = (0..9).powerset().find(|chosen| caught(chosen) == all);
            let chosen = cover(&tests);
            assert_eq!(caught(&chosen), all);
            assert_eq!(chosen.len(), fewest.unwrap().len());
        }
    }

    #[test]
    fn an_earlier_test_is_preferred_where_it_is_enough() {
        let tests = [vec![0], vec![1, 2], vec![0, 1]].map(Catch::from_iter);
        assert_eq!(cover(&tests), [0, 1]);
    }
}
