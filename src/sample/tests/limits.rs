//! Draws within limits, notable values and the extremes.

use super::*;

pub fn with_manifest(inputs: &str, manifest: &str) -> Problem {
    let files = [("model.mzn", inputs), ("problem.toml", manifest)];
    let files = files.map(|(name, text)| (name.to_owned(), Source::new(name, text)));
    Problem::from_files("test", files.into(), &[]).unwrap()
}

pub fn batches(sampler: &Sampler, limits: &[Limit], units: u64, count: usize) -> Vec<Instance> {
    let batch = |unit| {
        sampler
            .batch(limits, 1, unit, count, NEVER)
            .unwrap()
            .unwrap()
    };
    instances(&(0..units).map(batch).collect_vec())
}

/// Every extreme must exist and be valid.
pub fn extremes(scope: &Scope) -> Vec<(String, Instance)> {
    let sampler = Sampler::new(scope);
    let build = |extreme: Extreme| {
        let instance = sampler.extreme(&extreme, 1, NEVER).unwrap();
        let instance = instance.unwrap_or_else(|| panic!("none for {}", extreme.name));
        assert_valid(scope, &instance);
        (extreme.name, instance)
    };
    sampler
        .extremes(NEVER)
        .unwrap()
        .into_iter()
        .map(build)
        .collect()
}

#[test]
fn every_built_in_problem_has_valid_batches_and_extremes() {
    for name in built_in_names() {
        let problem = built_in(name);
        let scope = scope(&problem, &[]);
        let sampler = Sampler::new(&scope);
        let limits = vec![Limit::AtMost(8); sampler.quantities().unwrap().len()];
        let all = batches(&sampler, &limits, 8, 32);
        all.iter()
            .for_each(|instance| assert_valid(&scope, instance));
        assert!(distinct(&all) > 100, "{name}: {}", distinct(&all));
        assert!(extremes(&scope).len() > 2, "{name}");
    }
}

#[test]
fn each_quantity_is_limited_on_its_own() {
    let problem = with_manifest(
        "int: q; int: m; int: c; array[int] of 1..c: a; array[1..m] of var 0..q: x;",
        "[range]\nq = '2..1000'\nm = '1..10^6'\nc = '1..10^9'\n'length(a)' = '0..200000'",
    );
    let scope = scope(&problem, &[]);
    let sampler = Sampler::new(&scope);
    let quantities = sampler.quantities().unwrap().iter();
    let facts = quantities.map(|one| (&one.name[..], one.is_size, one.least, one.greatest));
    assert_eq!(
        facts.collect_vec(),
        [
            ("q", false, 2, 1000),
            ("m", true, 1, 1_000_000),
            ("c", false, 1, 1_000_000_000),
            ("a", false, 1, 1_000_000_000),
            ("length(a)", true, 0, 200_000)
        ]
    );
    let limits = [
        Limit::AtMost(5),
        Limit::AtMost(7),
        Limit::NONE,
        Limit::AtMost(9),
        Limit::Exactly(3),
    ];
    let mut most = vec![0; limits.len()];
    for unit in 0..60 {
        let batch = sampler.batch(&limits, 1, unit, 16, NEVER).unwrap().unwrap();
        let measures = (0..batch.len())
            .map(|index| sampler.measure(&batch, index))
            .collect_vec();
        assert!(measures.iter().map(|one| one[1]).all_equal() && measures[0][4] == 3);
        for measure in measures {
            most = most
                .iter()
                .zip(measure)
                .map(|(&most, one)| one.max(most))
                .collect();
        }
    }
    assert!(most[2] > 900_000_000);
    assert_eq!([most[0], most[1], most[3]], [5, 7, 9]);
    let beyond = [
        Limit::NONE,
        Limit::Exactly(0),
        Limit::NONE,
        Limit::NONE,
        Limit::AtMost(3),
    ];
    assert!(sampler.batch(&beyond, 1, 0, 1, NEVER).unwrap().is_none());
}

#[test]
fn solvable_instances_are_planted_where_they_are_rare() {
    let problem = built_in("margins");
    let scope = scope(&problem, &[]);
    let all = batches(
        &Sampler::new(&scope),
        &[Limit::Exactly(12), Limit::NONE, Limit::NONE],
        6,
        24,
    );
    let solvable = all.iter().filter(|instance| has_board(instance)).count();
    assert!((25..120).contains(&solvable), "{solvable} of {}", all.len());
}

#[test]
fn notable_values_and_a_programs_constants_are_drawn() {
    let problem = with_inputs("int: n; array[1..n] of 0..2000000000: a;");
    let scope = scope(&problem, &["n=1..5000"]);
    let mut sampler = Sampler::new(&scope);
    sampler.set_constants(&[4321, 123_456_789]);
    assert_eq!(sampler.notable_sizes(0)[..5], [4320, 4321, 4322, 1, 2]);
    let all = batches(&sampler, &[Limit::AtMost(8), Limit::NONE], 40, 100);
    for value in [
        123_456_789,
        123_456_790,
        1 << 30,
        1_000_000_007,
        2_000_000_000,
    ] {
        assert!(all.iter().any(|one| one.cells.contains(&value)), "{value}");
    }
}

#[test]
fn the_extremes_have_each_pattern_at_the_largest_size() {
    let problem = with_inputs("int: n; array[1..n] of -5..20000: a;");
    let all = extremes(&scope(&problem, &["n=1..3000"]));
    let values = |pattern: &str| {
        let name = format!("n = 3000, with {pattern}");
        input(&all.iter().find(|extreme| extreme.0 == name).unwrap().1, 1)
    };
    assert_eq!(values("the largest values"), [20_000; 3000]);
    assert_eq!(values("the smallest values"), [-5; 3000]);
    assert!(values("equal values").iter().all_equal());
    assert!(values("sorted values").is_sorted() && !values("random values").is_sorted());
    assert!(
        values("values in descending order")
            .iter()
            .rev()
            .is_sorted()
    );
}

#[test]
fn the_largest_sizes_heed_asserts_and_totals() {
    let grid = "int: h; int: w; array[1..h, 1..w] of bool: g;";
    let ranges = "range = { h = '1..200000', w = '1..200000' }";
    let total = "format.default = { input = '{h} {w} {g}', cases = 9, total = { 'h * w' = 900 } }";
    for problem in [
        with_manifest(
            &format!("{grid} constraint assert(h * w <= 900, \"area\");"),
            ranges,
        ),
        with_manifest(grid, &format!("{ranges}\n{total}")),
    ] {
        let all = extremes(&scope(&problem, &[]));
        let sizes = all
            .iter()
            .map(|(_, one)| (one.cells[0], one.cells[1]))
            .dedup();
        assert_eq!(sizes.collect_vec(), [(31, 29), (900, 1), (1, 900), (1, 1)]);
    }
}
