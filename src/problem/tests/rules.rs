//! Each rule, lowered with its arrays symbolic, reaches exactly the answers of a plain Rust greedy.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::built_in::evaluate;
use super::*;
use crate::algorithms::margins::{realize, variants};
use crate::algorithms::{BitGrid, snake};
use crate::budget::Budget;
use crate::ir::{Cells, Domain, Evaluator, IndexRange, RuleShape};
use crate::lang::{Binding, Lowered};
use crate::problem::field::{all_known, hull};

/// An answer's cells, or `None` for "impossible".
type Outcome = Option<Vec<i64>>;

struct Run {
    shape: RuleShape,
    evaluator: Evaluator,
}

impl Run {
    fn new(problem: &Problem, rule: &str, bindings: &[Binding]) -> Self {
        let rule = problem
            .model
            .parse_rule(problem.rule_source(rule).unwrap().clone())
            .unwrap();
        let shape = match problem
            .model
            .lower_rule(&rule, &[], bindings, Budget::UNLIMITED)
        {
            Ok(Lowered::Done(shape)) => shape,
            Ok(Lowered::NeedsBound(inputs)) => panic!("inputs {inputs:?} cannot stay symbolic"),
            Err(error) => panic!("{error}"),
        };
        let checks = shape.soundness.iter().map(|check| check.holds);
        let evaluator = Evaluator::new(
            &shape.graph,
            checks.chain([shape.impossible]).chain(shape.answer.clone()),
        );
        Self { shape, evaluator }
    }

    fn outcome(&mut self, inputs: &[i64], choices: &[i64]) -> Outcome {
        let run = self.evaluator.run(inputs, choices);
        for check in &self.shape.soundness {
            assert!(
                run.holds(check.holds),
                "{} crashes on {inputs:?}",
                check.label
            );
        }
        let answer = self.shape.answer.iter().map(|&cell| run.value(cell));
        (!run.holds(self.shape.impossible)).then(|| answer.collect())
    }
}

/// Calls `check` with each valid instance that has these scalars and cells, and all its outcomes.
fn sweep(
    problem: &Problem,
    rule: &str,
    scalars: &[i64],
    values: RangeInclusive<i64>,
    mut check: impl FnMut(&[Field], BTreeSet<Outcome>),
) {
    let domain = Domain::from_values(values.clone());
    let (mut instance, mut scalars) = (Vec::new(), scalars.iter());
    for (input, declaration) in problem.model.inputs().iter().enumerate() {
        let mut known = all_known(&instance);
        known.resize(problem.model.inputs().len(), None);
        let frame = problem.model.input_frame(input, &known).unwrap();
        let dims = frame.dims.into_iter().flatten().collect_vec();
        let universe = frame
            .domain
            .as_ref()
            .filter(|_| declaration.is_set)
            .map(hull);
        let count = IndexRange::volume(&dims) * universe.map_or(1, IndexRange::len);
        instance.push(match declaration.rank {
            0 => Field::scalar(*scalars.next().unwrap()),
            _ => Field {
                universe,
                ..Field::array(dims, Cells::Ints(vec![0; count]))
            },
        });
    }
    let bindings = instance.iter().map(|value| match value.dims[..] {
        [] => Binding::Bound(value),
        _ => Binding::Symbolic {
            dims: &value.dims,
            universe: value.universe,
            domain: &domain,
        },
    });
    let mut run = Run::new(problem, rule, &bindings.collect_vec());
    let choices = run
        .shape
        .graph
        .vars()
        .iter()
        .map(|(_, domain)| domain.values().collect_vec());
    let choices = choices.multi_cartesian_product().collect_vec();
    let count = instance
        .iter()
        .filter(|value| !value.dims.is_empty())
        .map(|value| value.cells.len())
        .sum();
    let mut valid = 0;
    for filling in std::iter::repeat_n(values, count).multi_cartesian_product() {
        let mut filling = filling.into_iter();
        for value in instance.iter_mut().filter(|value| !value.dims.is_empty()) {
            value.cells = Cells::Ints(filling.by_ref().take(value.cells.len()).collect());
        }
        if problem
            .model
            .violated_precondition(&instance, Budget::UNLIMITED)
            .unwrap()
            .is_none()
        {
            let inputs = cells(&instance).concat();
            check(
                &instance,
                choices
                    .iter()
                    .map(|choices| run.outcome(&inputs, choices))
                    .collect(),
            );
            valid += 1;
        }
    }
    assert!(valid > 0);
}

fn agrees<I: IntoIterator<Item = Outcome>>(
    (problem, rule): (&str, &str),
    scalars: &[i64],
    values: RangeInclusive<i64>,
    twin: impl Fn(&[Vec<i64>]) -> I,
) {
    sweep(
        &built_in(problem),
        rule,
        scalars,
        values,
        |instance, outcomes| {
            let inputs = cells(instance);
            assert_eq!(
                outcomes,
                twin(&inputs).into_iter().collect(),
                "{rule} on {inputs:?}"
            );
        },
    );
}

/// The end states of a greedy that, until no item has a `score`, gives a best-scoring one its `label`.
fn every_tie_break<K: Ord>(
    state: Vec<i64>,
    score: &impl Fn(&[i64], usize) -> Option<K>,
    label: &impl Fn(&[i64], usize) -> i64,
) -> Vec<Outcome> {
    let open = (0..state.len()).filter(|&item| state[item] == 0 && score(&state, item).is_some());
    let tied = open.max_set_by_key(|&item| score(&state, item));
    if tied.is_empty() {
        return vec![Some(state)];
    }
    let after = |item: usize| {
        let mut next = state.clone();
        next[item] = label(&state, item);
        every_tie_break(next, score, label)
    };
    tied.into_iter().flat_map(after).collect()
}

fn largest_first(sizes: &[i64]) -> impl Iterator<Item = usize> {
    (0..sizes.len()).sorted_by_key(|&item| Reverse(sizes[item]))
}

#[test]
fn columns_finds_a_path_in_exactly_the_snakes() {
    let snake = built_in("snake");
    for (n, expected) in (1..).zip([3, 13, 38, 94, 213, 459]) {
        let mut snakes = 0;
        sweep(&snake, "columns", &[n], 0..=1, |instance, outcomes| {
            for next in outcomes.into_iter().flatten() {
                evaluate(&snake, instance, &next);
                snakes += 1;
            }
        });
        assert_eq!(snakes, expected);
    }
}

#[test]
fn the_margins_rules_solve_their_known_shares() {
    let margins = built_in("margins");
    for (rule, n, expected) in [
        ("least-commitment", 2, 15),
        ("least-commitment", 3, 328),
        ("row-by-row", 2, 15 - 1),
        ("row-by-row", 3, 328 - 98),
        ("diagonal", 2, 15 - 2),
        ("diagonal", 3, 328 - 140),
    ] {
        let mut solved = 0;
        sweep(&margins, rule, &[n], 0..=n, |instance, outcomes| {
            if let Some(boards) = outcomes.into_iter().collect::<Option<Vec<_>>>() {
                boards
                    .iter()
                    .for_each(|board| _ = evaluate(&margins, instance, board));
                solved += 1;
                if rule == "least-commitment" && cells(instance).concat() == [3, 1, 1, 1, 1, 1, 1] {
                    assert_eq!(boards.len(), 6, "every permutation is some tie-break's");
                }
            }
        });
        assert_eq!(solved, expected, "{rule} at n = {n}");
    }
}

#[test]
fn columns_walks_the_path_of_its_rust_twin() {
    for n in 1..=6 {
        sweep(
            &built_in("snake"),
            "columns",
            &[n],
            0..=1,
            |instance, outcomes| {
                let black = instance[1]
                    .cells
                    .iter()
                    .map(|cell| cell as u8)
                    .collect_vec();
                let path = snake::path(&BitGrid::from_bytes(2, n as usize, &black));
                let successors = |mirror: usize| {
                    let numbers = path
                        .as_ref()?
                        .iter()
                        .map(|&(row, column)| 2 * column + (row ^ mirror) + 1);
                    let mut next = (1..=2 * n + 1).collect_vec();
                    let circuit = numbers.chain([next.len()]).collect_vec();
                    for (from, to) in circuit.into_iter().circular_tuple_windows() {
                        next[from - 1] = to as i64;
                    }
                    Some(next)
                };
                // Where the two rows are alike, either may come first.
                let alike = black[..n as usize] == black[n as usize..];
                let agrees =
                    (0..=usize::from(alike)).any(|mirror| outcomes == [successors(mirror)].into());
                assert!(agrees, "{black:?}");
            },
        );
    }
}

#[test]
fn the_margins_rules_fill_the_boards_of_their_rust_twins() {
    type Twin = fn(&[usize], &[usize]) -> Option<BitGrid>;
    let board = |twin: Twin, inputs: &[Vec<i64>]| -> Outcome {
        let [rows, cols] =
            [1, 2].map(|input| inputs[input].iter().map(|&sum| sum as usize).collect_vec());
        Some(
            twin(&rows, &cols)?
                .to_bytes()
                .into_iter()
                .map(i64::from)
                .collect(),
        )
    };
    for n in 1..=3 {
        let twins: [(&str, Twin); 2] = [
            ("row-by-row", variants::row_by_row),
            ("diagonal", variants::diagonal),
        ];
        for (rule, twin) in twins {
            agrees(("margins", rule), &[n], 0..=n, |inputs| {
                [board(twin, inputs)]
            });
        }
        sweep(
            &built_in("margins"),
            "least-commitment",
            &[n],
            0..=n,
            |instance, outcomes| {
                let inputs = cells(instance);
                assert!(
                    outcomes.contains(&board(realize, &inputs)),
                    "no tie-break agrees on {inputs:?}"
                );
            },
        );
    }
}

#[test]
fn largest_first_pays_with_the_largest_coin_that_fits() {
    for amount in [0, 6, 11] {
        agrees(
            ("coin-change", "largest-first"),
            &[3, amount],
            1..=6,
            |inputs| {
                let (coins, mut left, mut count) = (&inputs[1], amount, vec![0; 3]);
                for coin in largest_first(coins) {
                    (count[coin], left) = (left / coins[coin], left % coins[coin]);
                }
                [(left == 0).then_some(count)]
            },
        );
    }
}

#[test]
fn density_takes_what_fits_by_value_per_weight() {
    agrees(("knapsack", "density"), &[3, 5], 1..=4, |inputs| {
        let (weight, mut room, mut take) = (&inputs[2], 5, vec![0; 3]);
        let density = weight
            .iter()
            .zip(&inputs[3])
            .map(|(weight, value)| value * 12 / weight);
        for item in largest_first(&density.collect_vec()) {
            take[item] = i64::from(weight[item] <= room);
            room -= take[item] * weight[item];
        }
        [Some(take)]
    });
}

#[test]
fn lpt_and_first_fit_decreasing_place_the_largest_first() {
    let place = |sizes: &[i64], places: usize, choose: &dyn Fn(&[i64], i64) -> Option<usize>| {
        let (mut load, mut answer) = (vec![0; places], vec![0; sizes.len()]);
        for item in largest_first(sizes) {
            let chosen = choose(&load, sizes[item]).unwrap();
            load[chosen] += sizes[item];
            answer[item] = chosen as i64 + 1;
        }
        [Some(answer)]
    };
    agrees(("makespan", "lpt"), &[5, 3], 1..=4, |inputs| {
        place(&inputs[2], 3, &|load, _| load.iter().position_min())
    });
    agrees(
        ("bin-packing", "first-fit-decreasing"),
        &[5, 6],
        1..=4,
        |inputs| {
            place(&inputs[2], 5, &|load, size| {
                load.iter().position(|load| load + size <= 6)
            })
        },
    );
}

#[test]
fn the_interval_rules_reach_every_tie_break() {
    for rule in [
        "earliest-start",
        "earliest-finish",
        "shortest",
        "fewest-conflicts",
    ] {
        agrees(("intervals", rule), &[4], 0..=3, |inputs| {
            let (start, finish) = (&inputs[1], &inputs[2]);
            let overlap = |i: usize, j: usize| start[i] < finish[j] && start[j] < finish[i];
            let is_open = |taken: &[i64], i: usize| (0..4).all(|j| taken[j] == 0 || !overlap(i, j));
            let score = |taken: &[i64], i: usize| {
                is_open(taken, i).then_some(Reverse(match rule {
                    "earliest-start" => start[i],
                    "earliest-finish" => finish[i],
                    "shortest" => finish[i] - start[i],
                    _ => (0..4)
                        .filter(|&j| is_open(taken, j) && overlap(i, j))
                        .count() as i64,
                }))
            };
            every_tie_break(vec![0; 4], &score, &|_, _| 1)
        });
    }
}

#[test]
fn the_graph_rules_reach_every_tie_break() {
    for (problem, rule) in [
        ("vertex-cover", "max-degree"),
        ("coloring", "largest-first"),
        ("coloring", "dsatur"),
    ] {
        agrees((problem, rule), &[4, 3], 1..=4, |inputs| {
            let edges = inputs[2]
                .iter()
                .zip(&inputs[3])
                .map(|(&u, &v)| (u as usize - 1, v as usize - 1));
            let arcs = edges.flat_map(|(u, v)| [(u, v), (v, u)]).collect_vec();
            let around = |state: &[i64], a: usize| {
                arcs.iter()
                    .filter(|arc| arc.0 == a)
                    .map(|arc| state[arc.1])
                    .collect_vec()
            };
            let score = |state: &[i64], a: usize| {
                let around = around(state, a);
                match rule {
                    "max-degree" => around
                        .contains(&0)
                        .then(|| (0, around.iter().filter(|&&label| label == 0).count())),
                    "largest-first" => Some((0, around.len())),
                    _ => Some((
                        around.iter().filter(|&&color| color > 0).unique().count(),
                        around.len(),
                    )),
                }
            };
            let label = |state: &[i64], a: usize| {
                (1..=4)
                    .find(|label| rule == "max-degree" || !around(state, a).contains(label))
                    .unwrap()
            };
            every_tie_break(vec![0; 4], &score, &label)
        });
    }
}

#[test]
fn most_uncovered_reaches_every_tie_break() {
    agrees(("set-cover", "most-uncovered"), &[4, 3], 0..=1, |inputs| {
        let has = |set: usize, element: usize| inputs[2][4 * set + element] == 1;
        let is_open =
            |taken: &[i64], element: usize| (0..3).all(|set| taken[set] == 0 || !has(set, element));
        let gain = |taken: &[i64], set: usize| {
            Some(
                (0..4)
                    .filter(|&element| has(set, element) && is_open(taken, element))
                    .count(),
            )
            .filter(|&gain| gain > 0)
        };
        let covers = every_tie_break(vec![0; 3], &gain, &|_, _| 1).into_iter();
        covers
            .map(|taken| taken.filter(|taken| (0..4).all(|element| !is_open(taken, element))))
            .collect_vec()
    });
}

#[test]
fn nearest_neighbor_goes_to_the_first_nearest_city() {
    agrees(("tsp", "nearest-neighbor"), &[4], 0..=1, |inputs| {
        let mut tour = vec![0];
        while let Some(next) = (0..4)
            .filter(|city| !tour.contains(city))
            .min_by_key(|city| inputs[1][4 * tour[tour.len() - 1] + city])
        {
            tour.push(next);
        }
        [Some(tour.into_iter().map(|city| city as i64 + 1).collect())]
    });
}

#[test]
fn the_textbook_counterexamples_give_their_values() {
    let mut random = ChaCha8Rng::seed_from_u64(6);
    let expectations: [(_, _, _, &[Option<i64>]); 11] = [
        ("coin-change", "largest-first", "no-unit-coin", &[None]),
        ("makespan", "lpt", "two-machines", &[Some(7)]),
        ("makespan", "lpt", "three-machines", &[Some(11)]),
        (
            "bin-packing",
            "first-fit-decreasing",
            "two-exact-bins",
            &[Some(3)],
        ),
        ("intervals", "fewest-conflicts", "nine", &[Some(3), Some(4)]),
        ("vertex-cover", "max-degree", "path", &[Some(2), Some(3)]),
        ("vertex-cover", "max-degree", "spider", &[Some(4)]),
        ("coloring", "largest-first", "path", &[Some(2), Some(3)]),
        ("coloring", "largest-first", "seven-eleven", &[Some(4)]),
        ("coloring", "dsatur", "seven-ten", &[Some(3), Some(4)]),
        ("coloring", "dsatur", "eight-twelve", &[Some(4)]),
    ];
    for (problem, rule, sample, expected) in expectations {
        let problem = built_in(problem);
        let instance = read(
            &problem,
            &problem.files[&format!("samples/{sample}.in")].text,
        );
        let mut run = Run::new(
            &problem,
            rule,
            &instance.iter().map(Binding::Bound).collect_vec(),
        );
        let outcomes = (0..1000).map(|_| {
            let domains = run.shape.graph.vars().iter();
            let choices =
                domains.filter_map(|(_, domain)| domain.nth(random.random_range(0..domain.size())));
            let choices = choices.collect_vec();
            run.outcome(&cells(&instance).concat(), &choices)
        });
        let values = outcomes
            .unique()
            .map(|answer| evaluate(&problem, &instance, &answer?));
        assert_eq!(
            values.sorted().dedup().collect_vec(),
            expected,
            "{rule} on {sample}"
        );
    }
}
