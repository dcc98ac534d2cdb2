//! The order of instances, and their enumeration under preconditions.

use itertools::Itertools;

use super::*;
use crate::budget::Budget;
use crate::problem::Problem;
use crate::source::Source;

fn problem(model: &str) -> Problem {
    Problem::from_files(
        "test",
        [("model.mzn".to_owned(), Source::new("model.mzn", model))].into(),
        &[],
    )
    .unwrap()
}

fn scope<'p>(problem: &'p Problem, ranges: &[&str]) -> Scope<'p> {
    Scope::new(
        problem,
        &ranges.iter().map(|range| range.to_string()).collect_vec(),
    )
    .unwrap()
}

fn walk<'s>(scope: &'s Scope) -> impl Iterator<Item = Instance> + 's {
    let mut walk = Walk::new(scope);
    std::iter::from_fn(move || walk.next(Budget::UNLIMITED).unwrap())
}

/// Every block's instances, gathered from three stretches each.
fn sweep(scope: &Scope) -> Vec<Instance> {
    let mut all = Vec::new();
    for block in scope.blocks(Budget::UNLIMITED).unwrap().unwrap() {
        let mut cursor =
            Cursor::new(&scope.problem.model, block.clone(), Budget::UNLIMITED).unwrap();
        for third in 0..3 {
            cursor.start_stretch(
                block.instance_count() * third / 3..block.instance_count() * (third + 1) / 3,
            );
            while let Some(cells) = cursor.next(Budget::UNLIMITED).unwrap() {
                all.push(Instance {
                    block: block.clone(),
                    cells: cells.to_vec(),
                });
            }
        }
    }
    all
}

#[test]
fn the_walk_is_the_sweep_in_order() {
    let cases: [(&str, &[&str], usize); 8] = [
        (
            "int: n; array[1..n] of 0..n: a;",
            &["n=0..3"],
            1 + 2 + 9 + 64,
        ),
        (
            "array[1..n] of {-3, 0, 2}: a; int: n; bool: b;",
            &["n=1..3"],
            2 * (3 + 9 + 27),
        ),
        (
            "include \"globals.mzn\"; int: n; array[1..n] of 1..n: p; constraint assert(alldifferent(p), \"\");",
            &["n=1..6"],
            873,
        ),
        (
            "array[int] of int: a; constraint forall(i in 2..length(a))(assert(a[i-1] <= a[i], \"\"));",
            &["a=-1..1", "length(a)=0..3"],
            20,
        ),
        ("enum E = {A, B, C}; E: e; set of E: s;", &[], 24),
        (
            "array[1..2] of 0..2: sizes; array[1..sum(sizes)] of bool: flags;",
            &[],
            49,
        ),
        (
            "array[int, int] of bool: grid;",
            &["length(grid)=0..2"],
            5 + 2 + 4 + 4 + 16,
        ),
        (
            "int: low; int: high;",
            &["low=1000000000..1000000002", "high=low..low+1"],
            6,
        ),
    ];
    for (model, ranges, count) in cases {
        let problem = problem(model);
        let scope = scope(&problem, ranges);
        let walked = walk(&scope).collect_vec();
        assert_eq!(
            walked,
            sweep(&scope).into_iter().sorted().collect_vec(),
            "{model}"
        );
        assert_eq!(walked.len(), count, "{model}");
        assert!(
            walked.iter().all(
                |instance| scope.locate(&instance.fields()).unwrap().as_ref() == Some(instance)
            ),
            "{model}"
        );
    }
}

#[test]
fn a_stretch_holds_exactly_the_instances_at_its_positions() {
    for cells in ["-1..1", "{0, 2, 3}"] {
        let problem = problem(&format!("array[1..3] of {cells}: a; 4..4: one; bool: b;"));
        let scope = scope(&problem, &[]);
        let all = walk(&scope).map(|own| own.cells).sorted().collect_vec();
        assert_eq!(all.len(), 54);
        let block = scope.blocks(Budget::UNLIMITED).unwrap().unwrap().remove(0);
        let mut cursor = Cursor::new(&problem.model, block, Budget::UNLIMITED).unwrap();
        for (start, end) in (0..=all.len()).tuple_combinations() {
            cursor.start_stretch(start as u128..end as u128);
            let next = || cursor.next(Budget::UNLIMITED).unwrap().map(<[i64]>::to_vec);
            assert_eq!(std::iter::from_fn(next).collect_vec(), all[start..end]);
        }
    }
}

#[test]
fn sizes_and_values_interleave_in_a_huge_range() {
    let problem = problem("int: n; array[1..n] of int: a;");
    let scope = scope(&problem, &["n=1..1000000", "a=0..1000000"]);
    let first = walk(&scope)
        .take(5)
        .map(|instance| instance.cells)
        .collect_vec();
    assert_eq!(
        first,
        [
            vec![1, 0],
            vec![1, 1],
            vec![1, 2],
            vec![2, 0, 0],
            vec![1, 3]
        ]
    );
}

#[test]
fn bad_ranges_are_named() {
    let problem = problem("int: n; array[1..n] of int: a;");
    let error = |ranges: &[&str]| {
        let ranges = ranges.iter().map(|range| range.to_string()).collect_vec();
        Scope::new(&problem, &ranges)
            .and_then(|scope| scope.blocks(Budget::UNLIMITED))
            .unwrap_err()
            .to_string()
    };
    assert!(error(&["n=1..2"]).contains("add --range a=1..10"));
    assert!(error(&["n=3..2"]).contains("the range 3..2 is empty"));
    assert!(error(&["k=1"]).contains("`k` is not an input"));
    assert!(error(&["n=1..sum(a)", "a=1..2"]).contains("depend on each other"));
}

/// Preconditions on `a` and `b`, of every kind that is recognized and some that are not.
const PRECONDITIONS: [&str; 22] = [
    "increasing(a)",
    "strictly_decreasing(a)",
    "alldifferent(a)",
    "forall(i, j in 1..n where i < j)(a[i] != a[j])",
    "forall(v in 1..n)(exists(i in 1..n)(a[i] = v))",
    "forall(v in 0..n - 1)(count(a, v) = 1)",
    "forall(v in 1..2)(v in a)",
    "sum(a) = 4",
    "sum(a) <= b",
    "sum(a) in 2..5",
    "2 * sum(a) >= 7",
    "sum(i in 1..n)((2 - i) * 3 * a[i]) + b = 1",
    "a[1] <= 3 - a[1]",
    "a[1] + a[n] < a[1] + b",
    "forall(i in 1..n)(a[i] = a[n + 1 - i])",
    "a[1] * b + a[n] >= 2",
    "abs(a[1] - b) + sum(a) <= 4",
    "a[1] < b \\/ (a[1] = b /\\ a[n] > 1)",
    "a[1] < b /\\ b < a[n]",
    "b * b > 50 * a[1]",
    "b != a[n]",
    "alldifferent(a ++ [b])",
];

#[test]
fn preconditions_only_leave_out_the_invalid_instances() {
    let declared = "int: n; array[1..n] of int: a; int: b;";
    let ranges = [
        ["n=1..4", "a=0..3", "b=0..2"],
        ["n=2..3", "a=-2..2", "b={-1, 2}"],
        ["n=2..3", "a={1, 2, 3, 7}", "b=1..12"],
    ];
    let free = problem(declared);
    let all = ranges.map(|ranges| walk(&scope(&free, &ranges)).collect_vec());
    let pairs = PRECONDITIONS.iter().tuple_combinations().step_by(3);
    let pairs = pairs.map(|(first, second)| format!("({first}) /\\ ({second})"));
    for (number, condition) in PRECONDITIONS
        .map(str::to_owned)
        .into_iter()
        .chain(pairs)
        .enumerate()
    {
        let problem = problem(&format!("{declared} constraint assert({condition}, \"\");"));
        let is_valid = |instance: &&Instance| {
            let violated = problem
                .model
                .violated_precondition(&instance.fields(), Budget::UNLIMITED);
            violated.unwrap().is_none()
        };
        let chosen = (0..3).filter(|which| number < PRECONDITIONS.len() || number % 3 == *which);
        for which in chosen {
            let valid = all[which].iter().filter(is_valid).cloned().collect_vec();
            let scope = scope(&problem, &ranges[which]);
            assert_eq!(walk(&scope).collect_vec(), valid, "{condition}");
            let by_block = valid
                .iter()
                .map(|instance| &instance.cells)
                .sorted()
                .collect_vec();
            assert!(
                sweep(&scope)
                    .iter()
                    .map(|instance| &instance.cells)
                    .eq(by_block),
                "{condition}"
            );
        }
    }
}

/// Trying these prefix by prefix would take from hours to years.
#[test]
fn tight_preconditions_cost_what_their_instances_do() {
    for (condition, ranges, count) in [
        ("strictly_increasing(a)", ["n=60", "a=1..62"], 1891),
        (
            "increasing(a) /\\ a[1] >= 999999998",
            ["n=4", "a=1..1000000000"],
            15,
        ),
        ("sum(a) = 3999999998", ["n=4", "a=0..1000000000"], 10),
        (
            "alldifferent(a) /\\ sum(a) = 22",
            ["n=6", "a=1..1000000"],
            720,
        ),
        ("alldifferent(a)", ["n=24", "a=1..23"], 0),
        (
            "forall(i in 2..n)(a[i] = a[i - 1] + 1000000)",
            ["n=5", "a=1..4000002"],
            2,
        ),
    ] {
        let problem = problem(&format!(
            "int: n; array[1..n] of int: a; constraint assert({condition}, \"\");"
        ));
        let scope = scope(&problem, &ranges);
        assert_eq!(walk(&scope).count(), count, "{condition}");
        let block = scope.blocks(Budget::UNLIMITED).unwrap().unwrap().remove(0);
        let mut cursor = Cursor::new(&problem.model, block, Budget::UNLIMITED).unwrap();
        cursor.start_stretch(0..u128::MAX);
        let swept = std::iter::from_fn(|| cursor.next(Budget::UNLIMITED).unwrap().map(drop));
        assert_eq!(swept.count(), count, "{condition}");
    }
    for permutation in [
        "alldifferent(a)",
        "forall(v in 1..n)(exists(i in 1..n)(a[i] = v))",
    ] {
        let problem = problem(&format!(
            "int: n; array[1..n] of 1..n: a; constraint assert({permutation}, \"\");"
        ));
        let second = walk(&scope(&problem, &["n=40"])).nth(1).unwrap();
        assert_eq!(second.cells[38..], [38, 40, 39]);
    }
}
