//! The search against trying every point, and its proofs replayed from their text.

use std::time::Duration;

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::engine::decide;
use super::guide::Request;
use super::search::BranchAndCut;
use crate::budget::Budget;
use crate::ir::Bounds;
use crate::linear::{Checker, Row, Step, System, replay};

/// The least key, and a proof of it that a fresh checker has accepted from its text.
fn least_key(system: &System) -> (Option<Vec<i128>>, Vec<Step>) {
    let implied = vec![false; system.columns.len()];
    let budget = Budget::UNLIMITED.within(Duration::from_secs(20));
    let mut search = BranchAndCut::new(system, &implied, false, budget);
    let point = decide(&mut search).unwrap().into_point();
    let key = point.as_ref().map(|point| system.rank(point).unwrap());
    let mut search = BranchAndCut::new(system, &implied, true, budget);
    key.iter().for_each(|key| search.defend(key.clone()));
    search.run().unwrap();
    let (mut checker, steps) = (Checker::new(system), search.prover.into_log());
    for step in &steps {
        replay(&mut checker, &step.to_string().parse().unwrap()).unwrap();
    }
    assert!(checker.verdict(point).is_some());
    (key, steps)
}

fn by_enumeration(system: &System) -> Option<Vec<i128>> {
    let domains = system.columns.iter().map(|own| own.low..=own.high);
    let points = domains.multi_cartesian_product();
    points.filter_map(|point| system.rank(&point)).min()
}

fn row(weights: &[i64], bound: i64) -> Row {
    let terms = weights.iter().map(|&weight| weight.into()).enumerate();
    Row::new(terms, bound.into()).unwrap()
}

fn equation(weights: &[i64], value: i64) -> [Row; 2] {
    let opposite = weights.iter().map(|weight| -weight).collect_vec();
    [row(weights, value), row(&opposite, -value)]
}

/// A knapsack, or a cover, in which most numbers are within 3 of the magnitude and the rest tiny.
fn near_ties(seed: u64, items: usize, magnitude: i64) -> System {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut number = |_| match rng.random_bool(0.7) {
        true => magnitude - rng.random_range(0..4),
        false => rng.random_range(1..10),
    };
    let [weights, values] = [(); 2].map(|()| (0..items).map(&mut number).collect_vec());
    let limit = rng.random_range(1..=items as i64 / 2) * magnitude + rng.random_range(-3..4);
    let sign = if seed.is_multiple_of(2) { 1 } else { -1 };
    let signed = |numbers: &[i64], sign: i64| numbers.iter().map(|each| each * sign).collect_vec();
    System {
        columns: vec![Bounds { low: 0, high: 1 }; items],
        rows: vec![row(&signed(&weights, sign), limit * sign)],
        key: vec![row(&signed(&values, -sign), 0)],
    }
}

#[test]
fn small_knapsacks_and_covers_are_exact_at_every_magnitude() {
    for (seed, magnitude) in (0..1000).cartesian_product([1_000, 1_000_000, 1_000_000_000]) {
        let system = near_ties(seed, 3 + seed as usize / 2 % 6, magnitude);
        assert_eq!(
            least_key(&system).0,
            by_enumeration(&system),
            "{seed} at {magnitude}"
        );
    }
}

#[test]
fn random_systems_have_the_least_key_of_all_their_points() {
    let mut impossible = 0;
    for seed in 0..1500 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let scale = [3, 1000, 1 << 55][seed as usize % 3];
        let count = rng.random_range(2..6);
        let low = |_| rng.random_range(-3..3);
        let lows = (0..count).map(low).collect_vec();
        let mut numbers = || {
            (0..=count)
                .map(|_| rng.random_range(-scale..=scale))
                .collect_vec()
        };
        let mut system = System::default();
        system
            .columns
            .extend(lows.iter().map(|&low| Bounds { low, high: low + 3 }));
        for place in 0..5 {
            let numbers = numbers();
            let (weights, bound) = (&numbers[1..], numbers[0]);
            match place {
                0 if seed % 4 == 0 => system.rows.extend(equation(weights, bound)),
                0..3 => system.rows.push(row(weights, bound)),
                _ => system.key.push(row(weights, bound)),
            }
        }
        let expected = by_enumeration(&system);
        impossible += usize::from(expected.is_none());
        assert_eq!(least_key(&system).0, expected, "seed {seed}");
    }
    assert!((200..1300).contains(&impossible), "{impossible}");
}

/// Branching alone would visit each matching of all but one vertex.
#[test]
fn cuts_show_that_an_odd_clique_has_no_perfect_matching() {
    let edges: Vec<(usize, usize)> = (0..21).tuple_combinations().collect();
    let touches = |vertex| {
        edges
            .iter()
            .map(move |edge| i64::from(edge.0 == vertex || edge.1 == vertex))
    };
    let system = System {
        columns: vec![Bounds { low: 0, high: 1 }; edges.len()],
        rows: (0..21)
            .flat_map(|vertex| equation(&touches(vertex).collect_vec(), 1))
            .collect(),
        key: Vec::new(),
    };
    let (key, steps) = least_key(&system);
    assert!(key.is_none() && steps.len() < 200, "{}", steps.len());
}

/// A double cannot tell these points apart, and there are too many to try.
#[test]
fn domains_past_the_precision_of_floats_are_decided() {
    let columns = vec![
        Bounds {
            low: 0,
            high: 1 << 60
        };
        3
    ];
    let mut rows = vec![row(&[1, -1, 0], -1), row(&[0, 1, -1], -1)];
    rows.push(row(&[-1, -1, -1], -(1 << 60) - 1));
    let mut system = System {
        columns,
        rows,
        key: vec![row(&[0, 0, 1], 0)],
    };
    assert_eq!(least_key(&system).0, Some(vec![((1 << 60) + 4 + 2) / 3]));
    system.rows.push(row(&[-1, 0, 1], 1));
    assert_eq!(least_key(&system).0, None);
}

#[test]
fn good_lp_guesses_the_optimum_of_a_moderate_knapsack() {
    let system = near_ties(4, 8, 100);
    let request = Request {
        columns: system.columns.clone(),
        implied: vec![false; 8],
        rows: system.rows.clone(),
        objective: system.key[0].clone(),
    };
    let guess = request.guess(Duration::from_secs(600), Budget::UNLIMITED);
    assert_eq!(system.rank(&guess.unwrap().0), by_enumeration(&system));
}
