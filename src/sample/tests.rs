mod limits;
mod shrinking;
mod structures;

use std::collections::BTreeSet;

use itertools::Itertools;

use super::*;
use crate::algorithms::{BitGrid, margins, snake};
use crate::budget::Budget;
use crate::error::Cause;
use crate::problem::{Problem, built_in_names};
use crate::source::Source;
use crate::space::{Batch, Instance, Scope, Walk};

const NEVER: Budget = Budget::UNLIMITED;

fn built_in(name: &str) -> Problem {
    Problem::open(name, &[]).unwrap()
}

fn with_inputs(inputs: &str) -> Problem {
    let model = Source::new("model.mzn", format!("{inputs} var bool: x; solve satisfy;"));
    Problem::from_files("test", [("model.mzn".to_owned(), model)].into(), &[]).unwrap()
}

fn scope<'p>(problem: &'p Problem, ranges: &[&str]) -> Scope<'p> {
    Scope::new(
        problem,
        &ranges.iter().map(ToString::to_string).collect_vec(),
    )
    .unwrap()
}

fn instances(batches: &[Batch]) -> Vec<Instance> {
    let each = |batch: &Batch| {
        (0..batch.len())
            .map(|index| batch.instance(index))
            .collect_vec()
    };
    batches.iter().flat_map(each).collect()
}

fn drawn(scope: &Scope, units: u64) -> Vec<Instance> {
    let sampler = Sampler::new(scope);
    (0..units)
        .flat_map(|unit| instances(&sampler.draw(1, unit, 64, NEVER).unwrap()))
        .collect()
}

fn assert_valid(scope: &Scope, instance: &Instance) {
    let fields = instance.fields();
    assert_eq!(scope.locate(&fields).unwrap().as_ref(), Some(instance));
    assert_eq!(
        scope
            .problem
            .model
            .violated_precondition(&fields, Budget::UNLIMITED)
            .unwrap(),
        None
    );
}

fn input(instance: &Instance, input: usize) -> &[i64] {
    &instance.cells[instance.block.inputs[input].cells.clone()]
}

fn is_snake(instance: &Instance) -> bool {
    let black = input(instance, 1)
        .iter()
        .map(|&cell| cell as u8)
        .collect_vec();
    snake::is_snake(&BitGrid::from_bytes(2, black.len() / 2, &black))
}

fn has_board(instance: &Instance) -> bool {
    let count = instance.block.inputs.len();
    let [rows, cols] = [count - 2, count - 1].map(|list| {
        input(instance, list)
            .iter()
            .map(|&sum| sum as usize)
            .collect_vec()
    });
    margins::is_realizable(&rows, &cols)
}

fn distinct(instances: &[Instance]) -> usize {
    instances.iter().collect::<BTreeSet<_>>().len()
}

#[test]
fn every_built_in_problem_gets_as_many_valid_instances_and_neighbors_as_asked() {
    for name in built_in_names() {
        let problem = built_in(name);
        let scope = scope(&problem, &[]);
        let sampler = Sampler::new(&scope);
        for count in [1, 7, 64, 256] {
            let batches = sampler.draw(3, count as u64, count, NEVER).unwrap();
            let parents = instances(&batches);
            let children = instances(&sampler.mutate(&parents, 3, 0, count, NEVER).unwrap());
            assert_eq!((parents.len(), children.len()), (count, count), "{name}");
            parents
                .iter()
                .chain(&children)
                .for_each(|instance| assert_valid(&scope, instance));
        }
    }
}

#[test]
fn a_unit_does_not_depend_on_earlier_calls() {
    for name in ["snake", "margins", "coloring", "coin-change"] {
        let problem = built_in(name);
        let scope = scope(&problem, &["n=1..9"]);
        let draw = |sampler: &Sampler, seed, unit| {
            let parents = instances(&sampler.draw(seed, unit, 64, NEVER).unwrap());
            let children = instances(&sampler.mutate(&parents, seed, unit, 64, NEVER).unwrap());
            [parents, children]
        };
        let used = Sampler::new(&scope);
        let others = [draw(&used, 5, 1), draw(&used, 6, 2)];
        let fresh = draw(&Sampler::new(&scope), 5, 2);
        assert_eq!(draw(&used, 5, 2), fresh, "{name}");
        assert!(!others.contains(&fresh), "{name}");
    }
}

#[test]
fn solvable_and_unsolvable_instances_are_both_common_at_every_size() {
    let cases = [
        (
            "margins",
            &["n=4..12"][..],
            has_board as fn(&Instance) -> bool,
        ),
        ("margins", &["n=50"], has_board),
        ("tomography", &[], has_board),
        ("snake", &["n=8..16"], is_snake),
        ("snake", &["n=41..120"], is_snake),
    ];
    for (name, ranges, is_solvable) in cases {
        let problem = built_in(name);
        let all = drawn(&scope(&problem, ranges), 2);
        let (yes, no): (Vec<_>, Vec<_>) = all.into_iter().partition(is_solvable);
        let counts = [distinct(&yes), distinct(&no)];
        assert!(
            counts[0] >= 20 && counts[1] >= 25,
            "{name} {ranges:?}: {counts:?} of 128"
        );
    }
}

#[test]
fn sizes_cover_the_range_with_its_ends() {
    let problem = built_in("moreblack");
    let all = drawn(&scope(&problem, &[]), 30);
    let heights: BTreeSet<i64> = all.iter().map(|instance| instance.cells[0]).collect();
    assert!(
        heights.len() > 30 && heights.contains(&1) && heights.contains(&50),
        "{heights:?}"
    );
    let cells: usize = all.iter().map(|instance| instance.cells.len()).sum();
    assert!(cells / all.len() < 250, "{cells}");
}

#[test]
fn short_intervals_and_tight_capacities_are_common() {
    let problem = built_in("intervals");
    let is_short = |instance: &&Instance| {
        let mut ends = input(instance, 1).iter().zip(input(instance, 2));
        ends.all(|(start, finish)| finish - start <= 6)
            && input(instance, 1).iter().unique().count() > 4
    };
    assert!(
        drawn(&scope(&problem, &["n=10"]), 8)
            .iter()
            .filter(is_short)
            .count()
            > 20
    );

    let problem = built_in("knapsack");
    let is_tight = |instance: &&Instance| {
        let (capacity, weights) = (instance.cells[1], input(instance, 2).iter());
        capacity > 10_000
            && weights
                .powerset()
                .any(|load| load.into_iter().sum::<i64>() == capacity)
    };
    assert!(
        drawn(&scope(&problem, &["n=6"]), 8)
            .iter()
            .filter(is_tight)
            .count()
            > 5
    );
}

const PERMUTATION: &str = "int: n; array[1..n] of 1..n: p;
    constraint forall(i, j in 1..n where i < j)(assert(p[i] != p[j], \"distinct\"));";

const TIGHT: [(&str, &[&str]); 8] = [
    (PERMUTATION, &["n=30"]),
    (
        "include \"alldifferent.mzn\"; int: n; array[1..n] of 1..n: p;
        constraint assert(alldifferent(p), \"distinct\");",
        &["n=30"],
    ),
    (
        "int: n; array[1..n] of 1..1000000000: a;
        constraint forall(i in 2..n)(assert(a[i - 1] < a[i], \"increasing\"));",
        &["n=40"],
    ),
    (
        "array[int] of 0..100: a; constraint assert(sum(a) = 1234, \"total\");",
        &["length(a)=13..20"],
    ),
    (
        "int: n; array[1..n, 1..n] of 0..1000000: d;
        constraint forall(a, b in 1..n)(assert(d[a, b] = d[b, a] /\\ d[a, a] = 0, \"symmetric\"));",
        &["n=10"],
    ),
    (
        "int: n; int: m; array[1..m, 1..2] of 1..n: e;
        constraint forall(i in 1..m)(assert(e[i, 1] < e[i, 2], \"ordered\"));
        constraint forall(i in 1..m, j in 1..i - 1)(assert(e[i, 1] != e[j, 1] \\/ e[i, 2] != e[j, 2], \"distinct\"));",
        &["n=8", "m=26..28"],
    ),
    (
        "int: n; array[1..n - 1] of 1..n: u; array[1..n - 1] of 1..n: v;
        function array[int] of bool: reached(int: steps) = if steps = 0 then [a = 1 | a in 1..n] else
          let { array[int] of bool: r = reached(steps - 1) } in
          [r[a] \\/ exists(e in 1..n - 1)((u[e] = a /\\ r[v[e]]) \\/ (v[e] = a /\\ r[u[e]])) | a in 1..n] endif;
        constraint assert(forall(reached(n - 1)), \"connected\");",
        &["n=10"],
    ),
    (
        "int: n; int: m; array[1..n, 1..m] of 0..9: a; constraint assert(n = 2 * m, \"shape\");",
        &["n=4..20", "m=1..20"],
    ),
];

#[test]
fn tight_preconditions_are_met_with_variety() {
    for (inputs, ranges) in TIGHT {
        let problem = with_inputs(inputs);
        let scope = scope(&problem, ranges);
        let parents = drawn(&scope, 1);
        let children = instances(
            &Sampler::new(&scope)
                .mutate(&parents, 1, 0, 64, NEVER)
                .unwrap(),
        );
        for all in [parents, children] {
            all.iter()
                .for_each(|instance| assert_valid(&scope, instance));
            assert!(
                all.len() == 64 && distinct(&all) > 44,
                "{} of {}: {inputs}",
                distinct(&all),
                all.len()
            );
        }
    }
}

#[test]
fn odd_inputs_are_drawn_mutated_and_shrunk() {
    let cases: [(&str, &[&str]); 8] = [
        ("", &[]),
        ("enum E; array[E] of E: f; set of E: s; E: e;", &["E=1..6"]),
        (
            "array[int, int] of 0..3: g; array[int] of bool: b;",
            &["length(g)=0..4", "length(b)=0..4"],
        ),
        (
            "array[int] of 1..5: a; array[index_set(a)] of 0..sum(a): b;",
            &["length(a)=0..5"],
        ),
        (
            "int: n; array[0..n] of 0..n - 1: a; array[1..n * n, 1..2, 1..n] of bool: c;",
            &["n=-1..3"],
        ),
        (
            "bool: wide; array[1..if wide then 5 else 2 endif] of {-7, 0, 3, 90}: a;",
            &[],
        ),
        (
            "array[1..3] of int: a; array[1..3] of int: b; int: c;",
            &[
                "a=-4000000000000000000..4000000000000000000",
                "b=-4000000000000000000..-1",
                "c=0..4000000000000000000",
            ],
        ),
        (
            "int: low; int: high; array[low..high] of set of low..high: s;",
            &["low=-2..2", "high=0..4"],
        ),
    ];
    for (inputs, ranges) in cases {
        let problem = with_inputs(inputs);
        let scope = scope(&problem, ranges);
        let parents = drawn(&scope, 8);
        assert_eq!(parents.len(), 8 * 64, "{inputs}");
        let sampler = Sampler::new(&scope);
        let children = (0..16)
            .flat_map(|unit| instances(&sampler.mutate(&parents, 1, unit, 64, NEVER).unwrap()));
        children
            .chain(parents.clone())
            .for_each(|instance| assert_valid(&scope, &instance));
        let least = Walk::new(&scope).next(NEVER).unwrap().unwrap();
        for start in parents.iter().step_by(37) {
            assert_eq!(
                shrinking::shrunk(&scope, start, |_| true).0,
                least.cells,
                "{inputs}"
            );
            shrinking::shrunk(&scope, start, |instance| {
                instance.weight() % 3 == start.weight() % 3
            });
        }
    }
}

#[test]
fn a_scope_without_valid_instances_gives_none() {
    let problem = with_inputs(
        "int: n; array[1..n] of 1..3: p;
        constraint forall(i, j in 1..n where i < j)(assert(p[i] != p[j], \"distinct\"));",
    );
    let scope = scope(&problem, &["n=4"]);
    assert_eq!(drawn(&scope, 1), []);
    let block = &scope.blocks(Budget::UNLIMITED).unwrap().unwrap()[0];
    assert!(
        Sampler::new(&scope)
            .uniform(block, 1, 0, 8, NEVER)
            .unwrap()
            .is_empty()
    );
}

#[test]
fn uniform_instances_are_equally_likely() {
    let problem = with_inputs(PERMUTATION);
    let scope = scope(&problem, &["n=3"]);
    let block = &scope.blocks(Budget::UNLIMITED).unwrap().unwrap()[0];
    let batch = Sampler::new(&scope)
        .uniform(block, 1, 0, 6000, NEVER)
        .unwrap();
    let counts = (0..batch.len()).map(|index| batch.cells(index)).counts();
    assert_eq!(counts.len(), 6);
    assert!(
        counts.values().all(|count| (900..1100).contains(count)),
        "{counts:?}"
    );
}

#[test]
fn neighbors_differ_from_their_parent_and_include_other_sizes() {
    let problem = built_in("vertex-cover");
    let scope = scope(&problem, &[]);
    let parent = drawn(&self::scope(&problem, &["n=6", "m=7"]), 1).remove(0);
    let sampler = Sampler::new(&scope);
    let children = (0..10)
        .flat_map(|unit| {
            instances(
                &sampler
                    .mutate(std::slice::from_ref(&parent), 1, unit, 64, NEVER)
                    .unwrap(),
            )
        })
        .collect_vec();
    assert!(!children.contains(&parent));
    let sizes: BTreeSet<_> = children
        .iter()
        .map(|child| (child.cells[0], child.cells[1]))
        .collect();
    assert!(
        [(6, 6), (6, 7), (6, 8), (7, 7)]
            .iter()
            .all(|size| sizes.contains(size)),
        "{sizes:?}"
    );
}

#[test]
fn an_expired_deadline_is_undecided() {
    let problem = built_in("snake");
    let scope = scope(&problem, &["n=5"]);
    let (parents, sampler) = (drawn(&scope, 1), Sampler::new(&scope));
    let expired = Budget::UNLIMITED.timed(Some(std::time::Duration::ZERO));
    let errors = [
        sampler.draw(1, 0, 64, expired).unwrap_err(),
        sampler.mutate(&parents, 1, 0, 64, expired).unwrap_err(),
        sampler
            .uniform(&parents[0].block, 1, 0, 64, expired)
            .unwrap_err(),
    ];
    assert_eq!(errors.map(|error| error.cause()), [Cause::Undecided; 3]);
}
