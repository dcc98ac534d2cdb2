use super::*;
use crate::error::Error;

/// The result and the number of calls, each of which is checked to be allowed.
pub fn shrunk(
    scope: &Scope,
    start: &Instance,
    fails: impl Fn(&Instance) -> bool,
) -> (Vec<i64>, usize) {
    let (mut best, mut calls) = (start.clone(), 0);
    let result = shrink(scope, start.clone(), NEVER, &mut |instance| {
        assert_valid(scope, instance);
        assert!(*instance < best);
        calls += 1;
        if fails(instance) {
            best = instance.clone();
        }
        Ok(best == *instance)
    });
    assert_eq!(result.unwrap(), best);
    (best.cells, calls)
}

/// Shrinks the heaviest failures among some drawn instances.
fn assert_shrinks(
    scope: &Scope,
    fails: impl Fn(&Instance) -> bool,
    smallest: &[i64],
    most_calls: usize,
) {
    let starts = drawn(scope, 24)
        .into_iter()
        .filter(&fails)
        .k_largest(8)
        .collect_vec();
    assert_eq!(starts.len(), 8);
    for start in starts {
        let (cells, calls) = shrunk(scope, &start, &fails);

        assert_eq!(cells, smallest, "from {:?}", start.cells);
        assert!(calls <= most_calls, "{calls} calls from {:?}", start.cells);
    }
}

#[test]
fn a_wide_snake_shrinks_to_the_least_width_and_one_cell() {
    let problem = built_in("snake");
    let smallest = [vec![41], vec![0; 81], vec![1]].concat();
    let fails = |instance: &Instance| instance.cells[0] > 40 && is_snake(instance);
    assert_shrinks(&scope(&problem, &[]), fails, &smallest, 300);
}

#[test]
fn margins_stay_solvable_while_rows_and_columns_go() {
    let problem = built_in("margins");
    let fails = |instance: &Instance| {
        has_board(instance) && input(instance, 1).iter().filter(|&&sum| sum >= 2).count() >= 3
    };
    assert_shrinks(&scope(&problem, &[]), fails, &[3, 2, 2, 2, 0, 3, 3], 500);
}

#[test]
fn a_vertex_goes_with_its_edges() {
    let problem = built_in("vertex-cover");
    let has_triangle = |instance: &Instance| {
        let edges = input(instance, 2).iter().zip(input(instance, 3));
        let ends = |(a, b, c): (_, _, _)| [a, b, c].into_iter().flat_map(|(u, v)| [u, v]);
        edges
            .tuple_combinations()
            .any(|three| ends(three).unique().count() == 3)
    };
    assert_shrinks(
        &scope(&problem, &[]),
        has_triangle,
        &[3, 3, 1, 1, 2, 2, 3, 3],
        300,
    );
}

#[test]
fn large_values_that_depend_on_each_other_come_down_together() {
    let problem = built_in("knapsack");
    let fails = |instance: &Instance| {
        let capacity = instance.cells[1];
        capacity >= 1000
            && input(instance, 2)
                .iter()
                .tuple_combinations()
                .any(|(a, b)| a + b == capacity)
    };
    let scope = scope(&problem, &["n=2..3", "value=1"]);
    let start = drawn(&scope, 8).into_iter().filter(fails).max().unwrap();
    assert!(start.cells[1] > 1_000_000);
    let (cells, calls) = shrunk(&scope, &start, fails);
    assert_eq!(cells, [2, 1000, 1, 999, 1, 1]);
    assert!(calls < 1000, "{calls}");
}

#[test]
fn a_permutation_stays_one() {
    let problem = with_inputs(PERMUTATION);
    let falls_twice = |instance: &Instance| {
        input(instance, 1)
            .iter()
            .tuple_combinations()
            .any(|(a, b, c)| a > b && b > c)
    };
    assert_shrinks(
        &scope(&problem, &["n=1..30"]),
        falls_twice,
        &[3, 3, 2, 1],
        300,
    );
}

#[test]
fn open_lengths_negative_values_and_sets_shrink() {
    let problem = with_inputs("array[int] of -1000..1000: a;");
    let fails =
        |instance: &Instance| instance.cells.iter().filter(|&&value| value < -17).count() >= 2;
    assert_shrinks(
        &scope(&problem, &["length(a)=0..200"]),
        fails,
        &[-18, -18],
        300,
    );

    let problem = built_in("set-cover");
    let shares_an_element = |instance: &Instance| {
        let members = input(instance, 2).iter().positions(|&flag| flag == 1);
        !members
            .map(|cell| cell as i64 % instance.cells[0])
            .all_unique()
    };
    assert_shrinks(&scope(&problem, &[]), shares_an_element, &[1, 2, 1, 1], 100);
}

#[test]
fn a_bound_comes_down_with_the_values_under_it() {
    let problem = built_in("bin-packing");
    let fails = |instance: &Instance| {
        let capacity = instance.cells[1];
        input(instance, 2)
            .iter()
            .filter(|&&size| size < capacity && 2 * size > capacity)
            .count()
            >= 2
    };
    assert_shrinks(
        &scope(&problem, &["capacity=1..1000000000"]),
        fails,
        &[2, 3, 2, 2],
        500,
    );
}

#[test]
fn an_undecided_trial_keeps_the_best_so_far_and_other_errors_surface() {
    let problem = built_in("moreblack");
    let scope = scope(&problem, &[]);
    let start = drawn(&scope, 1).into_iter().max().unwrap();
    let mut first = None;
    let result = shrink(&scope, start.clone(), NEVER, &mut |instance| match first {
        None => Ok(*first.insert(instance.clone()) == *instance),
        Some(_) => Err(NEVER.error()),
    });
    assert_eq!(result.ok(), first);

    let broken = &mut |_: &Instance| Err(Error::input("broken"));
    let expired = Budget::UNLIMITED.timed(Some(std::time::Duration::ZERO));
    assert_eq!(
        shrink(&scope, start.clone(), expired, broken),
        Ok(start.clone())
    );
    assert_eq!(
        shrink(&scope, start, NEVER, broken),
        Err(Error::input("broken"))
    );
}
