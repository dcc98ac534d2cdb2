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
    for block in scope.blocks().unwrap().unwrap() {
        let mut cursor =
            Cursor::new(&scope.problem.model, block.clone(), Budget::UNLIMITED).unwrap();
        for third in 0..3 {
            cursor.start_stretch(block.size() * third / 3..block.size() * (third + 1) / 3);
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
            .and_then(|scope| scope.blocks())
            .unwrap_err()
            .to_string()
    };
    assert!(error(&["n=1..2"]).contains("add --range a=1..10"));
    assert!(error(&["n=3..2"]).contains("the range 3..2 is empty"));
    assert!(error(&["k=1"]).contains("`k` is not an input"));
    assert!(error(&["n=1..sum(a)", "a=1..2"]).contains("depend on each other"));
}
