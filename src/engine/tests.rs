//! One suite for every engine: seeded random tasks, against trying every assignment.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::ranker::Ranker;
use super::{EngineKind, Goal, Oracle, Query, Witness};
use crate::budget::Budget;
use crate::error::Cause;
use crate::ir::{Domain, Evaluator, Graph, Node, Op, Outcomes, Task, apply};

struct Maker {
    rng: ChaCha8Rng,
    graph: Graph,
    leaves: Vec<Node>,
    /// Constants are multiplied by up to this, to reach the binary encodings.
    scale: i64,
}

impl Maker {
    fn number(&mut self) -> i64 {
        self.rng.random_range(-3..=4)
            * if self.rng.random_bool(0.5) {
                self.rng.random_range(1..=self.scale)
            } else {
                1
            }
    }

    fn domain(&mut self) -> Domain {
        let low = self.rng.random_range(-2..=1);
        match self.rng.random_range(0..4) {
            0 => Domain::boolean(),
            1 => Domain::from_values([0; 3].map(|_| self.number())),
            _ => Domain::range(low, low + self.rng.random_range(1..=3)),
        }
    }

    fn ints(&mut self, depth: u32) -> Vec<Node> {
        (0..self.rng.random_range(2..=4))
            .map(|_| self.int(depth))
            .collect()
    }

    fn int(&mut self, depth: u32) -> Node {
        let Some(depth) = depth.checked_sub(1) else {
            return *self.leaves.choose(&mut self.rng).unwrap();
        };
        let (ints, number, flag) = (self.ints(depth), self.number(), self.flag(depth));
        let weights = ints.iter().map(|_| self.number()).collect_vec();
        match self.rng.random_range(0..12) {
            0 => self.graph.constant(number),
            1 => self.graph.mul(ints[0], ints[1]),
            2 => self.graph.div(ints[0], ints[1]),
            3 => self.graph.modulo(ints[0], ints[1]),
            4 => self.graph.min(ints),
            5 => self.graph.max(ints),
            6 => self.graph.ite(flag, ints[0], ints[1]),
            7 => self.graph.element(ints[0], &ints[1..]),
            8 => flag,
            9 => ints[0],
            _ => self.graph.sum(weights.into_iter().zip(ints), number),
        }
    }

    fn flag(&mut self, depth: u32) -> Node {
        let inner = self.rng.random_range(0..=depth);
        let (ints, set) = (self.ints(inner), self.domain());
        let flag = match self.rng.random_range(0..if depth == 0 { 6 } else { 9 }) {
            0 | 1 => self.graph.le(ints[0], ints[1]),
            2 => self.graph.eq(ints[0], ints[1]),
            3 => self.graph.member(ints[0], &set),
            4 => self.graph.all_different(&ints),
            5 => self.graph.subcircuit(&ints),
            kind => {
                let (a, b) = (self.flag(depth - 1), self.flag(depth - 1));
                match kind {
                    6 => self.graph.and([a, b]),
                    7 => self.graph.or([a, b]),
                    _ => self.graph.xor(a, b),
                }
            }
        };
        if self.rng.random_bool(0.35) {
            self.graph.not(flag)
        } else {
            flag
        }
    }
}

/// A task with two inputs and a few variables, and its instances.
pub(super) fn random_task(seed: u64, scale: i64) -> Option<(Rc<Task>, Vec<Vec<i64>>)> {
    let mut maker = Maker {
        rng: ChaCha8Rng::seed_from_u64(seed),
        graph: Graph::default(),
        leaves: Vec::new(),
        scale,
    };
    let inputs = [maker.domain(), maker.domain()];
    for _ in 0..maker.rng.random_range(2..=4) {
        let domain = maker.domain();
        maker.leaves.push(maker.graph.var(domain));
    }
    let vars = maker.leaves.clone();
    for (slot, domain) in inputs.iter().enumerate() {
        maker.leaves.push(maker.graph.input(slot, domain));
    }
    let constraints = (0..maker.rng.random_range(1..=2))
        .map(|_| maker.flag(2))
        .collect_vec();
    let terms = vars.iter().map(|&var| (maker.number(), var)).collect_vec();
    let objective = [None, Some(maker.int(2)), Some(maker.graph.sum(terms, 0))][seed as usize % 3];
    let tie_break = [Vec::new(), vars, maker.ints(1)][seed as usize / 3 % 3].clone();
    let key = objective.into_iter().chain(tie_break).collect();
    let instances = inputs
        .iter()
        .map(Domain::values)
        .multi_cartesian_product()
        .collect();
    (!maker.graph.has_unbounded()).then(|| {
        (
            Task::new(maker.graph, constraints, key, objective.is_some()).into(),
            instances,
        )
    })
}

/// The same with wide domains and plain comparisons, which rewrites and narrowing act on.
pub(super) fn wide_task(seed: u64) -> Option<(Rc<Task>, Vec<Vec<i64>>)> {
    let mut maker = Maker {
        rng: ChaCha8Rng::seed_from_u64(seed),
        graph: Graph::default(),
        leaves: Vec::new(),
        scale: 3,
    };
    let wide = [
        Domain::range(-6, 9),
        Domain::range(0, 14),
        Domain::from_ranges([(-30, -4), (2, 40)]),
    ];
    for place in 0..4 {
        let domain = match place < 2 {
            true => wide[maker.rng.random_range(0..wide.len() - place)].clone(),
            false => maker.domain(),
        };
        maker.leaves.push(maker.graph.var(domain));
    }
    let vars = maker.leaves.clone();
    let input = Domain::range(1, 7);
    maker.leaves.push(maker.graph.input(0, &input));
    let comparison = |maker: &mut Maker| {
        let depths = [0, 1].map(|_| maker.rng.random_range(0..=1));
        let [a, b] = depths.map(|depth| maker.int(depth));
        match maker.rng.random_range(0..4) {
            0 => maker.graph.eq(a, b),
            1 => maker.graph.lt(a, b),
            _ => maker.graph.le(a, b),
        }
    };
    let mut constraints = Vec::new();
    for _ in 0..maker.rng.random_range(1..=3) {
        let [a, b, c] = [(); 3].map(|()| comparison(&mut maker));
        constraints.push(match maker.rng.random_range(0..5) {
            0 => maker.graph.or([a, b]),
            1 => maker.graph.ite(a, b, c),
            _ => a,
        });
    }
    let terms = vars.iter().map(|&var| (maker.number(), var)).collect_vec();
    let objective = [None, Some(maker.int(1)), Some(maker.graph.sum(terms, 0))][seed as usize % 3];
    let tie_break = &vars[..if seed.is_multiple_of(5) { 2 } else { 0 }];
    let key = objective.iter().chain(tie_break).copied().collect();
    let task = Task::new(maker.graph, constraints, key, objective.is_some());
    Some((
        task.into(),
        input.values().map(|value| vec![value]).collect(),
    ))
}

fn assignments(task: &Task) -> Vec<Vec<i64>> {
    task.graph
        .vars()
        .iter()
        .map(|var| var.1.values())
        .multi_cartesian_product()
        .collect()
}

/// Compares the optimum, "anything better?" and the whole solution set. Returns how many
/// queries were decided.
fn compare(kind: EngineKind, seed: u64, scale: i64) -> usize {
    let Some((task, instances)) = random_task(seed, scale) else {
        return 0;
    };
    let mut oracle = Oracle::new(task.clone(), false);
    let mut decided = 0;
    // Branch and bound can take very long on wide big-M rows; it may then give up.
    let limit = (kind == EngineKind::Ilp).then_some(Duration::from_millis(20));
    for (index, instance) in instances
        .iter()
        .enumerate()
        .filter(|(index, _)| kind != EngineKind::Ilp || index % 4 == 0)
    {
        let ranked = assignments(&task)
            .into_iter()
            .map(|vars| (oracle.ranker.rank(instance, &vars), vars))
            .collect_vec();
        let keys: BTreeSet<&Vec<i64>> = ranked
            .iter()
            .filter_map(|answer| answer.0.as_ref())
            .collect();
        let mut ask = |query: Query, expect: &dyn Fn(Option<Vec<i64>>) -> bool| match oracle
            .ask_engine(kind, &query, Budget::UNLIMITED.timed(limit))
        {
            Ok(answer) => {
                assert!(
                    expect(answer.map(|answer| answer.key)),
                    "{kind:?}, seed {seed}, scale {scale}, {query:?}"
                );
                decided += 1;
            }
            Err(error) => {
                let may_refuse = matches!(kind, EngineKind::Ilp | EngineKind::Diagram);
                assert!(
                    may_refuse && error.cause() == Cause::Undecided,
                    "{kind:?}, seed {seed}, scale {scale}: {error}"
                );
            }
        };
        ask(Query::new(instance, Goal::Best), &|key| {
            key.as_ref() == keys.first().copied()
        });
        let valid = ranked.iter().filter_map(|(key, vars)| {
            Some(Witness {
                key: key.clone()?,
                vars: vars.clone(),
            })
        });
        for valid in valid.sorted_by_key(|valid| valid.key.clone()).take(3) {
            let is_best = keys.first() == Some(&&valid.key);
            ask(Query::new(instance, Goal::BetterThan(&valid)), &|better| {
                better.is_none() == is_best
            });
        }
        for (key, vars) in ranked.iter().filter(|_| index == 0) {
            ask(Query::new(instance, Goal::Confirm(vars)), &|found| {
                found == *key
            });
        }
    }
    decided
}

fn agrees_with_enumeration(kind: EngineKind, seeds: u64, at_least: usize) {
    let decided: usize = (0..seeds)
        .cartesian_product([1, 300, 200_000])
        .map(|(seed, scale)| compare(kind, seed, scale))
        .sum();
    assert!(decided >= at_least, "only {decided} queries were decided");
}

#[test]
fn sat_agrees_with_enumeration() {
    agrees_with_enumeration(EngineKind::Sat, 500, 50_000);
}

#[test]
fn ilp_agrees_with_enumeration() {
    agrees_with_enumeration(EngineKind::Ilp, 150, 8_000);
}

#[test]
fn brute_agrees_with_enumeration() {
    agrees_with_enumeration(EngineKind::Brute, 300, 30_000);
}

#[test]
fn elimination_agrees_with_enumeration() {
    agrees_with_enumeration(EngineKind::Elimination, 300, 30_000);
}

#[test]
fn the_search_agrees_with_enumeration() {
    agrees_with_enumeration(EngineKind::Search, 300, 30_000);
}

#[test]
fn the_diagram_agrees_with_enumeration() {
    agrees_with_enumeration(EngineKind::Diagram, 500, 3_000);
}

/// The key by the definition of each operation, one node after another.
fn key_by_definition(task: &Task, instance: &[i64], vars: &[i64]) -> Option<Vec<i64>> {
    let mut domains = task.graph.vars().iter().zip(vars);
    domains
        .all(|(var, &value)| var.1.contains(value))
        .then_some(())?;
    let mut values: Vec<i64> = Vec::new();
    for node in task.graph.nodes() {
        values.push(match task.graph.op(node) {
            Op::Input(slot) => instance[*slot],
            Op::Var(var) => vars[*var],
            op => apply(op, |operand| values[operand.index()]),
        });
    }
    let value = |node: &Node| values[node.index()];
    let is_feasible = task.constraints.iter().all(|node| value(node) != 0);
    is_feasible.then(|| task.key.iter().map(value).collect())
}

#[test]
fn answers_rank_alike_one_by_one_and_foreseen_in_any_order() {
    let mut valid = 0;
    for (seed, scale) in (0..300).cartesian_product([1, 300, 200_000]) {
        let Some((task, instances)) = random_task(seed, scale) else {
            continue;
        };
        let (mut rng, all) = (ChaCha8Rng::seed_from_u64(seed), assignments(&task));
        let mut draw = |_| {
            let mut vars = all.choose(&mut rng).unwrap().clone();
            // 65,536 more is the same number in a narrow lane.
            vars[0] += [0, 0, 0, 0, 0, 0, 1, 1 << 16].choose(&mut rng).unwrap();
            (instances.choose(&mut rng).unwrap(), vars)
        };
        let answers = (0..70).map(&mut draw).collect_vec();
        let points = answers
            .iter()
            .map(|own| (&own.0[..], &own.1[..]))
            .collect_vec();
        let mut ranker = Ranker::new(task.clone());
        for foreseen in [&[], &points[..], &points[1..], &points[20..55]] {
            ranker.foresee(foreseen.to_vec());
            for &(instance, vars) in &points {
                let key = key_by_definition(&task, instance, vars);
                assert_eq!(
                    ranker.rank(instance, vars),
                    key,
                    "seed {seed}, scale {scale}"
                );
                valid += usize::from(key.is_some());
            }
        }
    }
    assert!(valid > 30_000, "only {valid} answers were valid");
}

#[test]
fn each_outcome_of_all_assignments_is_found_once() {
    let (mut outcomes_found, mut tried) = (0, 0);
    for (seed, scale) in (0..400).cartesian_product([1, 300, 200_000]) {
        let Some((task, instances)) = random_task(seed, scale) else {
            continue;
        };
        let (roots, all) = (task.roots().collect_vec(), assignments(&task));
        let mut outcomes = Outcomes::new(&task.graph, &roots).unwrap();
        let mut evaluator = Evaluator::new(&task.graph, task.roots());
        for instance in &instances {
            let mut outcome = |vars: &Vec<i64>| {
                assert!(all.contains(vars), "seed {seed}: {vars:?}");
                let values = evaluator.run(instance, vars);
                roots.iter().map(|&root| values.value(root)).collect_vec()
            };
            let expected = all.iter().map(&mut outcome).sorted().dedup().collect_vec();
            let settings = outcomes.settings(instance, u64::MAX).unwrap();
            let found = settings.iter().map(outcome).sorted().collect_vec();
            assert_eq!(found, expected, "seed {seed}, scale {scale}, {instance:?}");
            assert!(
                found.len() == 1
                    || outcomes
                        .settings(instance, found.len() as u64 - 1)
                        .is_none()
            );
            (outcomes_found, tried) = (outcomes_found + found.len(), tried + all.len());
        }
    }
    assert!(
        (20_000..tried).contains(&outcomes_found),
        "{outcomes_found} of {tried}"
    );
}

#[test]
fn subcircuit_has_the_same_solutions_in_every_engine_and_polarity() {
    for (kind, required) in EngineKind::GENERAL
        .into_iter()
        .cartesian_product([true, false])
    {
        let mut graph = Graph::default();
        let vars = (0..4).map(|_| graph.var(Domain::range(0, 3))).collect_vec();
        let holds = graph.subcircuit(&vars);
        let constraint = if required { holds } else { graph.not(holds) };
        let task = Rc::new(Task::new(graph, [constraint], Vec::new(), false));
        let mut oracle = Oracle::new(task.clone(), false);
        let accepted = assignments(&task).into_iter().filter(|values| {
            let pins = vars
                .iter()
                .copied()
                .zip(values.iter().copied())
                .collect_vec();
            oracle
                .ask_engine(
                    kind,
                    &Query {
                        instance: &[],
                        pins: &pins,
                        goal: Goal::Any,
                    },
                    Budget::UNLIMITED,
                )
                .unwrap()
                .is_some()
        });
        // No cycle, 6 of two nodes, 8 of three and 6 of four.
        assert_eq!(
            accepted.count(),
            if required { 21 } else { 256 - 21 },
            "{kind:?}"
        );
    }
}

#[test]
fn wide_domains_have_the_same_optima_in_sat_as_by_enumeration() {
    for seed in 0..60 {
        let mut maker = Maker {
            rng: ChaCha8Rng::seed_from_u64(seed),
            graph: Graph::default(),
            leaves: Vec::new(),
            scale: 40,
        };
        let domains = [
            Domain::from_ranges([(-70, -9), (-3, 40)]),
            Domain::range(-5, 70),
        ];
        maker.leaves = domains.map(|domain| maker.graph.var(domain)).to_vec();
        let (constraint, objective) = (maker.flag(1), maker.int(2));
        let task = Rc::new(Task::new(maker.graph, [constraint], vec![objective], true));
        let mut oracle = Oracle::new(task.clone(), false);
        let least = assignments(&task)
            .iter()
            .filter_map(|vars| oracle.ranker.rank(&[], vars))
            .min();
        let found = oracle
            .ask_engine(
                EngineKind::Sat,
                &Query::new(&[], Goal::Best),
                Budget::UNLIMITED,
            )
            .unwrap();
        assert_eq!(found.map(|answer| answer.key), least, "seed {seed}");
    }
}

/// Choose items, worth about what they weigh, to fill half the total weight.
fn knapsack(seed: u64, largest: i64) -> Rc<Task> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut graph = Graph::default();
    let items = (0..8)
        .map(|_| {
            (
                rng.random_range(largest / 2..largest - 3),
                graph.var(Domain::boolean()),
            )
        })
        .collect_vec();
    let (load, capacity) = (
        graph.sum(items.clone(), 0),
        graph.constant(items.iter().map(|item| item.0).sum::<i64>() / 2),
    );
    let cost = graph.sum(
        items
            .iter()
            .map(|&(weight, take)| (-weight - rng.random_range(0..3), take)),
        0,
    );
    let fits = graph.le(load, capacity);
    Task::new(graph, [fits], vec![cost], true).into()
}

#[test]
fn the_ilp_is_right_at_any_magnitude() {
    let best = |kind, task| {
        let query = Query::new(&[], Goal::Best);
        let answer = Oracle::new(task, false).ask_engine(kind, &query, Budget::UNLIMITED);
        answer.unwrap().unwrap().key
    };
    for (seed, power) in (0..50).cartesian_product([6, 9, 17]) {
        let task = knapsack(seed, 10i64.pow(power));
        let exact = best(EngineKind::Brute, task.clone());
        assert_eq!(best(EngineKind::Ilp, task), exact, "seed {seed}");
    }
}

#[test]
fn a_time_limit_is_undecided_in_every_engine() {
    for kind in EngineKind::GENERAL {
        let expired = Budget::UNLIMITED.timed(Some(Duration::ZERO));
        let error = Oracle::new(knapsack(0, 1000), false)
            .ask_engine(kind, &Query::new(&[], Goal::Best), expired)
            .unwrap_err();
        assert!(
            error.cause() == Cause::Undecided && error.to_string().contains("time limit"),
            "{error}"
        );
    }
}

#[test]
fn equal_totals_are_implied_by_row_and_column_sums() {
    let mut graph = Graph::default();
    let cells = (0..4).map(|_| graph.var(Domain::boolean())).collect_vec();
    let lines = [[0, 1], [2, 3], [0, 2], [1, 3]]
        .into_iter()
        .enumerate()
        .map(|(slot, line)| {
            let (sum, wanted) = (
                graph.sum(line.map(|cell| (1, cells[cell])), 0),
                graph.input(slot, &Domain::range(0, 2)),
            );
            graph.eq(sum, wanted)
        });
    let constraints = lines.collect_vec();
    let mut task = Task::new(graph, constraints, Vec::new(), false);
    let form = task.implied_equations().into_iter().exactly_one().unwrap();
    let difference = task.graph.sum(form.terms, form.constant);
    let mut evaluator = Evaluator::new(&task.graph, [difference]);
    assert_eq!(evaluator.run(&[1, 2, 2, 1], &[]).value(difference), 0);
    assert_eq!(evaluator.run(&[1, 2, 2, 2], &[]).value(difference).abs(), 1);
}

#[test]
fn merged_variables_keep_the_best_answer() {
    for (seed, kind) in (0..30).cartesian_product(EngineKind::GENERAL) {
        // Ten groups of eight, each tied together by random "equal" and "different" constraints.
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut graph = Graph::default();
        let (mut constraints, mut terms, mut expected) = (Vec::new(), Vec::new(), Some(Vec::new()));
        for _ in 0..10 {
            let lows = [(); 8].map(|()| rng.random_range(0..8) / 7);
            let group = lows.map(|low| {
                (
                    rng.random_range(-2..=2),
                    graph.var(Domain::range(low, low + 1)),
                )
            });
            let links = (1..8)
                .map(|b| (rng.random_range(0..b), b, rng.random_bool(0.3)))
                .collect_vec();
            for &(a, b, equal) in &links {
                let (a, b) = (group[a].1, group[b].1);
                constraints.push(if equal {
                    graph.eq(a, b)
                } else {
                    graph.ne(a, b)
                });
            }
            let all = lows
                .iter()
                .map(|&low| low..=low + 1)
                .multi_cartesian_product();
            let valid = all.filter(|values| {
                links
                    .iter()
                    .all(|&(a, b, equal)| (values[a] == values[b]) == equal)
            });
            let best = valid.min_by_key(|values| {
                group
                    .iter()
                    .zip(values)
                    .map(|(term, value)| term.0 * value)
                    .sum::<i64>()
            });
            expected = expected
                .zip(best)
                .map(|(before, best)| [before, best].concat());
            terms.extend(group);
        }
        let key = std::iter::once(graph.sum(terms.clone(), 0))
            .chain(terms.iter().map(|term| term.1))
            .collect();
        let mut oracle = Oracle::new(Task::new(graph, constraints, key, true).into(), false);
        let found = oracle
            .ask_engine(kind, &Query::new(&[], Goal::Best), Budget::UNLIMITED)
            .unwrap();
        assert_eq!(
            found.map(|answer| answer.vars),
            expected,
            "{kind:?}, seed {seed}"
        );
    }
}
