//! `solve` on many cases, which share lowerings, and when time runs out.

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::folder::Folder;

const MANIFEST: &str = r#"[format.default]
input = "{n} {k}\n{a}"
output = "{objective}"
impossible = "-1"
cases = 1000
"#;

fn problem(rest: &str) -> Folder {
    let folder = Folder::new();
    let model = format!("int: n; int: k; array[1..n] of int: a; {rest}");
    folder.write("p/model.mzn", &model);
    folder.write("p/problem.toml", MANIFEST);
    folder
}

fn text(cases: &[(usize, Vec<i64>)]) -> String {
    let case = |(k, a): &(usize, Vec<i64>)| format!("{} {k}\n{}\n", a.len(), a.iter().join(" "));
    format!("{}\n{}", cases.len(), cases.iter().map(case).join(""))
}

#[test]
fn cases_of_mixed_shapes_get_their_own_optima_in_order() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let case = |_| {
        let (n, k) = (rng.random_range(1..=5), rng.random_range(1..=3));
        (k, (0..n).map(|_| rng.random_range(1..=1000)).collect())
    };
    let cases: Vec<(usize, Vec<i64>)> = (0..300).map(case).collect();
    let optimum = |(k, a): &(usize, Vec<i64>)| {
        let longest = |machines: Vec<usize>| {
            let mut loads = vec![0; *k];
            (machines.iter().zip(a)).for_each(|(&machine, length)| loads[machine] += length);
            loads.into_iter().max().unwrap()
        };
        let all = a.iter().map(|_| 0..*k).multi_cartesian_product();
        format!("{}\n", all.map(longest).min().unwrap())
    };
    let optima = cases.iter().map(optimum).join("");
    // The second model needs the value of `k` to be lowered at all.
    for loads in ["", "array[1..k] of var 0..0: spare;"] {
        let folder = problem(&format!(
            "array[1..n] of var 1..k: on; {loads}
             solve minimize max(m in 1..k)(sum(i in 1..n where on[i] = m)(a[i]));"
        ));
        folder.feed("solve p", text(&cases)).prints(&optima);
    }
}

#[test]
fn cases_that_overflow_only_together_are_solved_one_by_one() {
    let folder = problem("var 0..1: x; solve maximize a[1] * a[2] * x;");
    let large = 1 << 40;
    let cases = [[large, 2], [3, large], [1, 1], [2, 2]].map(|a| (1, a.to_vec()));
    let products = format!("{}\n{}\n1\n4\n", 2 * large, 3 * large);
    folder.feed("solve p", text(&cases)).prints(&products);
}

#[test]
fn when_time_runs_out_the_best_answer_so_far_is_shown_and_marked() {
    // No signs balance these numbers, and no engine can show which come closest.
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let numbers = (0..46).map(|_| rng.random_range(1..1 << 55)).collect();
    let input = text(&[(1, vec![3, 5]), (1, numbers), (1, vec![1])]);
    let folder = problem(
        "array[1..n] of var bool: x; solve minimize abs(sum(i in 1..n)(a[i] * (2 * x[i] - 1)));",
    );
    let run = folder.feed("solve p --time 2s", &input);
    let lines = run.stdout.lines().collect_vec();
    assert_eq!(
        (run.code, lines.len(), lines[0]),
        (Some(3), 2, "2"),
        "{run:?}"
    );
    assert!(
        run.stderr
            .contains("case 2 of 3 is valid and the best so far, but not proved best")
    );

    let run = folder.feed("solve p --time 2s --json", &input);
    let last: serde_json::Value = serde_json::from_str(run.stdout.lines().last().unwrap()).unwrap();
    assert_eq!(last["verdict"], "undecided");
    assert_eq!(last["proved_best"], false);
    assert!(last["objective"].is_i64() && last["answer"]["x"].is_array());
}
