//! Instances on which an ILP in floating point goes wrong.

use std::fs;

use itertools::Itertools;
use rand::{Rng, SeedableRng};

use crate::folder::{Folder, Run, in_checkout};

fn folder() -> Folder {
    let folder = Folder::new();
    for entry in fs::read_dir(in_checkout("tests/commands/exact")).unwrap() {
        let entry = entry.unwrap();
        folder.write(
            entry.file_name().to_str().unwrap(),
            fs::read(entry.path()).unwrap(),
        );
    }
    folder
}

#[test]
fn a_knapsack_is_not_one_short_of_its_optimum() {
    let folder = folder();
    folder
        .run("solve knapsack knapsack-5.in --with ilp --format value")
        .prints("1000004\n");
    for oracle in ["--oracle ilp", ""] {
        let line = format!("check knapsack knapsack-29.in - --format value {oracle}");
        folder
            .feed(&line, "3999993\n")
            .exits(1)
            .says("suboptimal")
            .says("3999994");
        folder.feed(&line, "3999994\n").prints("right\n");
    }
}

#[test]
fn a_rule_that_pays_one_too_many_is_not_proved() {
    let run = folder().run("prove cover.mzn one-too-many.mzn");
    run.exits(1).says("15000002").says("15000001");
}

#[test]
fn a_wide_element_has_few_rows_and_its_search_heeds_the_time_limit() {
    let folder = folder();
    let export = folder.run("export wide-element.mzn --as lp");
    assert!(export.exits(0).stdout.matches("\n r").count() < 10);
    let run = folder.run("solve wide-element.mzn --with ilp --time 500ms");
    run.exits(3).says("time limit");
}

#[test]
fn an_export_warns_of_a_coefficient_that_meets_a_solvers_tolerance() {
    let folder = folder();
    for kind in ["lp", "mps"] {
        let run = folder.run(&format!("export apart.mzn --as {kind}"));
        run.exits(0)
            .says("warning: a row has the coefficient 900005");
    }
    folder.write(
        "near.mzn",
        folder.read("apart.mzn").replace("900000", "900"),
    );
    assert_eq!(folder.run("export near.mzn --as lp").exits(0).stderr, "");
    folder
        .run("solve apart.mzn --with ilp")
        .exits(0)
        .says("_objective = 5;");
}

#[test]
#[ignore = "needs GLPK"]
fn glpk_is_not_misled_by_a_big_m() {
    let folder = folder();
    folder.write(
        "out.lp",
        &folder.run("export apart.mzn --as lp").exits(0).stdout,
    );
    Run::of(&mut folder.command("glpsol", "--lp out.lp -o glpk.txt")).exits(0);
    assert!(
        folder.read("glpk.txt").contains("cost = 5 "),
        "{}",
        folder.read("glpk.txt")
    );
}

const PACKING: &str =
    "int: n; int: limit; -1..1: sign; array[1..n] of int: weight; array[1..n] of int: value;
    array[1..n] of var bool: take;
    constraint sign * sum(i in 1..n)(weight[i] * take[i]) <= sign * limit;
    solve maximize sign * sum(i in 1..n)(value[i] * take[i]);";
const FORMAT: &str = r#"[format.default]
cases = 10000
input = "{n} {limit} {sign}\n{weight}\n{value}\n"
output = "{objective}"
impossible = "none"
"#;

/// Knapsacks and covers by turns, with most numbers within 3 of the magnitude and the rest tiny.
/// The optimum comes from the list of loads that no other beats.
fn near_ties(count: usize, items: std::ops::RangeInclusive<i64>, magnitude: i64) {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(magnitude as u64);
    let (mut input, mut expected) = (format!("{count}\n"), String::new());
    for sign in [1, -1].into_iter().cycle().take(count) {
        let n = rng.random_range(items.clone());
        let limit = rng.random_range(1..=n / 2) * magnitude + rng.random_range(-3..4);
        let mut number = |_| match rng.random_bool(0.7) {
            true => magnitude - rng.random_range(0..4),
            false => rng.random_range(1..10),
        };
        let [weights, values] = [(); 2].map(|()| (0..n).map(&mut number).collect_vec());
        let mut loads = vec![(0, 0)];
        for (weight, value) in weights.iter().zip(&values) {
            loads.extend(
                loads
                    .clone()
                    .iter()
                    .map(|load| (load.0 + sign * weight, load.1 - sign * value)),
            );
            loads.sort_unstable();
            loads.dedup_by(|later, earlier| later.1 >= earlier.1);
        }
        let best = loads.iter().rfind(|load| load.0 <= sign * limit);
        input += &format!(
            "{n} {limit} {sign}\n{}\n{}\n",
            weights.iter().join(" "),
            values.iter().join(" ")
        );
        expected += &best.map_or("none\n".into(), |best| format!("{}\n", -best.1));
    }
    let folder = Folder::new();
    folder
        .write("p/model.mzn", PACKING)
        .write("p/problem.toml", FORMAT);
    folder.feed("solve p --with ilp", input).prints(&expected);
}

#[test]
fn near_ties_are_told_apart_at_every_magnitude() {
    for magnitude in [1_000, 1_000_000, 1_000_000_000] {
        near_ties(300, 3..=8, magnitude);
        near_ties(4, 25..=40, magnitude);
    }
}

#[test]
#[ignore = "slow"]
fn ten_thousand_near_ties_are_told_apart_at_every_magnitude() {
    for magnitude in [1_000, 1_000_000, 1_000_000_000] {
        near_ties(10_000, 3..=8, magnitude);
        near_ties(100, 25..=40, magnitude);
    }
}
