//! Constraints whose inner loops are served from an index, and other long models.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{list, lower, parse};
use crate::ir::{Field, Shape};

/// `EDGES` is the range of the inner loop.
const CONSTRAINTS: [&str; 8] = [
    "forall(i in 1..n)(sum(e in EDGES where u[e] = i \\/ v[e] = i)(x[e]) <= 1)",
    "forall(i in 1..n)(x[i] = 1 \\/ exists(e in EDGES)(u[e] = i /\\ x[v[e]] > x[e]))",
    "forall(i in 1..n, e in EDGES where i = u[e])(x[i] + x[v[e]] >= 1)",
    "forall(i in 1..n, e in EDGES)(v[e] = i -> x[e] != x[i])",
    "forall(i in 1..n)(x[i] >= max([0] ++ [x[e] - 1 | e in EDGES where v[e] = i]))",
    "forall(i in 1..n)(sum(e in EDGES where u[e] = i /\\ x[e] > 0)(x[v[e]] + 1) <= 4)",
    "forall(i in 1..n)(exists(e in EDGES)(x[e] + 1 = 2 /\\ u[e] = i) \\/ x[i] = 0)",
    "forall(i in 1..n)(exists(e in EDGES where x[e] + 1 = i)(u[e] = i) \\/ x[i] = 0)",
];

/// A graph in which half of the edges leave one vertex.
fn lowered(constraint: &str, edges: &str, n: i64) -> Shape {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut ends = |hub: bool| {
        let end = |edge: i64| {
            if hub && edge % 2 == 0 {
                1
            } else {
                rng.random_range(1..=n)
            }
        };
        list(&(0..n).map(end).collect::<Vec<_>>())
    };
    let model = format!(
        "int: n; array[1..n] of 1..n: u; array[1..n] of 1..n: v; array[1..n] of var 0..2: x; constraint {};",
        constraint.replace("EDGES", edges)
    );
    lower(
        &parse(&model).unwrap(),
        &[Field::scalar(n), ends(true), ends(false)],
    )
    .unwrap()
}

#[test]
fn an_indexed_loop_gives_the_graph_of_the_whole_loop() {
    let spelled = |shape: Shape| {
        let ops: Vec<_> = shape
            .graph
            .nodes()
            .map(|node| shape.graph.op(node).clone())
            .collect();
        (ops, format!("{:?}", shape.constraints))
    };
    for constraint in CONSTRAINTS {
        // A loop over a set that is no plain range is not indexed.
        let [indexed, whole] =
            ["1..n", "{k | k in 1..n}"].map(|edges| spelled(lowered(constraint, edges, 150)));
        assert!(indexed == whole, "{constraint}");
    }
}

#[test]
fn far_more_pairs_than_steps_are_lowered() {
    for constraint in &CONSTRAINTS[..6] {
        let size = lowered(constraint, "1..n", 30_000).graph.size();
        assert!((60_000..3_000_000).contains(&size), "{constraint}");
    }
}

#[test]
fn long_chains_are_lowered() {
    let shape =
        |model: &str| lower(&parse(&format!("int: n = 26000; {model}")).unwrap(), &[]).unwrap();
    let running = shape(
        "array[1..n] of var 0..2: x; array[0..n] of var int: s; any: a = [i mod 2 + 1 | i in 1..n];
         constraint s[0] = 0 /\\ forall(i in 1..n)(s[i] = s[i - 1] + x[i] * max(a));",
    );
    assert_eq!(
        running.graph.vars().last().unwrap().1.hull(),
        Some((0, 104_000))
    );

    // No three twos in a row.
    let word = shape(
        "array[1..n] of var 1..2: x; constraint regular(x, 3, 2, [| 1, 2 | 1, 3 | 1, 0 |], 1, 1..2);",
    );
    let accepts = |twos: &[usize]| {
        let letters: Vec<i64> = (0..26_000)
            .map(|place| 1 + i64::from(twos.contains(&place)))
            .collect();
        super::first_failure(&word.graph, &word.constraints, &[], &letters).is_none()
    };
    assert!(accepts(&[0, 1, 12_999, 13_000, 25_999]));
    assert!(!accepts(&[12_999, 13_000, 13_001]) && !accepts(&[25_998, 25_999]));
}
