//! Asserts on all pairs, whose inner loops are served from an index.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::budget::Budget;
use crate::ir::{Cells, Field, IndexRange};
use crate::lang::{Binding, Model};
use crate::source::Source;

/// Each holds for `a = b = 1..n`. `INNER` is the range of the inner loop.
const ASSERTS: [&str; 10] = [
    "forall(i in 1..n, j in INNER where i < j)(assert(a[i] != a[j], \"\"))",
    "forall(i in 1..n, j in INNER where j <= i - 1)(assert(a[j] < a[i], \"\"))",
    "forall(i in 1..n, j in INNER where i <= j)(assert(a[i] <= a[j], \"\"))",
    "forall(i in 1..n, j in INNER)(assert(j > i -> not (a[j] <= a[i]), \"\"))",
    "forall(i in 1..n, j in INNER where i != j)(assert(not joins(j, a[i], b[i]), \"\"))",
    "forall(i in 1..n, j in INNER where i > j)(assert(a[i] != a[j], \"a\") /\\ assert(b[j] != a[i], \"b\"))",
    "forall(i in 1..n, j in INNER where i < j)(a[i] = a[j] -> assert(b[i] != b[j], \"\"))",
    "forall(i in 1..n, j in INNER where j < i)(assert(b[a[j]] != b[i], \"undefined\"))",
    "forall(v in 1..n)(assert(exists(j in INNER)(a[j] = v), \"\"))",
    "forall(v in 1..n)(assert(sum(j in INNER)(bool2int(a[j] = v \\/ b[j] = v)) = 1, \"\"))",
];

fn model(assert: &str, inner: &str) -> Model {
    let text = format!(
        "int: n; array[1..n] of int: a; array[1..n] of int: b; var bool: x;
        test joins(int: e, int: p, int: q) = (a[e] = p /\\ b[e] = q) \\/ (a[e] = q /\\ b[e] = p);
        constraint {};",
        assert.replace("INNER", inner)
    );
    let no_include = &mut |_: &str, _: &str| Ok(None);
    Model::parse(Source::new("model.mzn", text), no_include, None, Vec::new()).unwrap()
}

fn instance(a: &[i64], b: &[i64]) -> [Field; 3] {
    let list = |cells: &[i64]| {
        Field::array(
            vec![IndexRange::of_length(cells.len())],
            Cells::Ints(cells.to_vec()),
        )
    };
    [Field::scalar(a.len() as i64), list(a), list(b)]
}

#[test]
fn an_indexed_loop_finds_the_same_violation_as_the_whole_loop() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for assert in ASSERTS {
        // A loop over a set that is no plain range is not indexed.
        let (indexed, whole) = (model(assert, "1..n"), model(assert, "{k | k in 1..n}"));
        let mut violations = 0;
        for _ in 0..20 {
            let (mut a, mut b): (Vec<i64>, Vec<i64>) = (1..=80).map(|value| (value, value)).unzip();
            for _ in 0..random.random_range(0..4) {
                let (item, value) = (random.random_range(0..80), random.random_range(0..=81));
                a[item] = value;
                b[item] = if random.random() { value } else { b[item] };
            }
            let check =
                |model: &Model| model.violated_precondition(&instance(&a, &b), Budget::UNLIMITED);
            assert_eq!(check(&indexed), check(&whole), "{assert}");
            violations += usize::from(check(&indexed).unwrap().is_some());
        }
        assert!((1..20).contains(&violations), "{assert}");
    }
}

#[test]
fn far_more_pairs_than_steps_are_checked_and_lowered() {
    let values: Vec<i64> = (1..=20_000).collect();
    let fields = instance(&values, &values);
    for assert in ASSERTS {
        let model = model(assert, "1..n");
        assert_eq!(
            model.violated_precondition(&fields, Budget::UNLIMITED),
            Ok(None),
            "{assert}"
        );
        assert!(
            model
                .lower(&fields.each_ref().map(Binding::Bound), Budget::UNLIMITED)
                .is_ok()
        );
    }
}
