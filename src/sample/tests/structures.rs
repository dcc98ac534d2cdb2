//! Graphs, and the structures that asserts demand, at sizes that no search would reach.

use super::limits::{batches, extremes, with_manifest};
use super::shrinking::shrunk;
use super::*;

const GRAPH: &str = "int: n; int: m; array[1..m] of 1..n: u; array[1..m] of 1..n: v;";

fn graph(class: &str, most: usize) -> Problem {
    let ranges = format!("range = {{ n = '1..{most}', m = '0..{most}' }}");
    with_manifest(
        GRAPH,
        &format!("{ranges}\n[graph.g]\nvertices = 'n'\nedges = ['u', 'v']\n{class}"),
    )
}

fn named(all: &[(String, Instance)], part: &str) -> Instance {
    let found = all.iter().find(|extreme| extreme.0.contains(part));
    found
        .unwrap_or_else(|| panic!("no extreme is {part}"))
        .1
        .clone()
}

fn neighbors(instance: &Instance) -> Vec<Vec<usize>> {
    let mut lists = vec![Vec::new(); instance.cells[0] as usize + 1];
    for (&u, &v) in input(instance, 2).iter().zip(input(instance, 3)) {
        lists[u as usize].push(v as usize);
        lists[v as usize].push(u as usize);
    }
    lists
}

fn greatest_degree(instance: &Instance) -> usize {
    neighbors(instance).iter().map(Vec::len).max().unwrap()
}

fn has_five_cycle(instance: &Instance) -> bool {
    fn extend(lists: &[Vec<usize>], path: &mut Vec<usize>) -> bool {
        lists[path[path.len() - 1]].iter().any(|&next| {
            if path.len() == 5 || next <= path[0] || path.contains(&next) {
                return path.len() == 5 && next == path[0];
            }
            path.push(next);
            (extend(lists, path), path.pop()).0
        })
    }
    let lists = neighbors(instance);
    (1..lists.len()).any(|start| extend(&lists, &mut vec![start]))
}

#[test]
fn every_class_is_drawn_and_mutated_at_every_density() {
    for class in [
        "",
        "is = ['simple']",
        "is = ['simple', 'connected']",
        "is = ['connected']",
        "is = ['forest']",
        "is = ['tree']",
        "is = ['bipartite']",
        "is = ['simple', 'bipartite', 'connected']",
        "is = ['simple']\ndirected = true",
        "is = ['simple', 'acyclic', 'connected']\ndirected = true",
        "is = ['acyclic', 'bipartite']\ndirected = true",
    ] {
        let problem = graph(class, 600);
        let scope = scope(&problem, &[]);
        let sampler = Sampler::new(&scope);
        let small = batches(
            &sampler,
            &[
                Limit::AtMost(7),
                Limit::AtMost(50),
                Limit::NONE,
                Limit::NONE,
            ],
            30,
            8,
        );
        let large = extremes(&scope)
            .into_iter()
            .map(|extreme| extreme.1)
            .collect_vec();
        assert!(
            distinct(&small) > 100 && large[0].cells[..2] >= [600, 599][..],
            "{class}"
        );
        for parents in [small, large] {
            let children = instances(&sampler.mutate(&parents, 1, 0, 24, NEVER).unwrap());
            assert_eq!(children.len(), 24, "{class}");
            parents
                .iter()
                .chain(&children)
                .for_each(|one| assert_valid(&scope, one));
        }
    }
}

#[test]
fn the_extremes_have_each_family_at_full_size() {
    let problem = graph("is = ['simple', 'connected']", 5000);
    let all = extremes(&scope(&problem, &[]));
    for (family, edges, degree) in [
        ("a path in order", 4999, 2),
        ("a star", 4999, 4999),
        ("a caterpillar", 4999, 3),
        ("a binary tree", 4999, 3),
        ("a cycle", 5000, 2),
    ] {
        let instance = named(&all, family);
        assert_eq!(
            (&instance.cells[..2], greatest_degree(&instance)),
            (&[5000, edges][..], degree),
            "{family}"
        );
    }
    assert_eq!(greatest_degree(&named(&all, "n = 101, m = 5000")), 100);
}

#[test]
fn uniform_trees_are_equally_likely() {
    let problem = with_manifest(
        "int: n; array[2..n] of 1..n: p;",
        "range.n = 4\ngraph.g = { vertices = 'n', edges = ['p'], is = ['tree'] }",
    );
    let scope = scope(&problem, &[]);
    let block = &scope.blocks(Budget::UNLIMITED).unwrap().unwrap()[0];
    let batch = Sampler::new(&scope)
        .uniform(block, 1, 0, 4800, NEVER)
        .unwrap();
    let counts = (0..batch.len()).map(|index| batch.cells(index)).counts();
    assert_eq!(counts.len(), 16);
    assert!(
        counts.values().all(|count| (240..360).contains(count)),
        "{counts:?}"
    );
}

#[test]
fn a_five_cycle_is_drawn_early_and_found_again_in_a_large_graph() {
    for class in ["is = ['simple']", "is = ['simple', 'connected']"] {
        let problem = graph(class, 20_000);
        let scope = scope(&problem, &[]);
        let small = batches(&Sampler::new(&scope), &[Limit::AtMost(8); 4], 20, 8);
        assert!(small.iter().filter(|one| has_five_cycle(one)).count() > 5);
        let start = named(&extremes(&scope), "short cycles");
        let (cells, calls) = shrunk(&scope, &start, has_five_cycle);
        assert_eq!(cells[..2], [5, 5]);
        assert!(calls < 400, "{calls}");
    }
}

#[test]
fn a_fault_that_needs_a_large_instance_is_shrunk_in_few_calls() {
    let problem = graph("is = ['tree']", 20_000);
    let trees = scope(&problem, &[]);
    let start = named(&extremes(&trees), "a broom");
    let (cells, calls) = shrunk(&trees, &start, |one| greatest_degree(one) >= 3000);
    assert_eq!(cells[0], 3001);
    assert!(calls < 200, "{calls}");

    let problem = with_inputs("int: n; array[1..n] of 0..20000: a;");
    let lists = scope(&problem, &["n=1..200000"]);
    let overflows = |one: &Instance| input(one, 1).iter().sum::<i64>() > i32::MAX.into();
    let (cells, calls) = shrunk(&lists, &extremes(&lists)[0].1, overflows);
    assert_eq!(cells[0], 107_375);
    assert!(calls < 120, "{calls}");
}

#[test]
fn what_the_asserts_demand_is_met_at_full_size_however_it_is_spelled() {
    let list = "int: n; array[1..n] of 1..1000000000: a;";
    let places = "int: n; array[1..n] of 1..n: a; array[1..n] of 1..n: b;";
    for (inputs, demand) in [
        (list, "forall(i in 2..n)(assert(a[i - 1] < a[i], \"\"))"),
        (
            list,
            "forall(i, j in 1..n where i < j)(assert(a[i] <= a[j], \"\"))",
        ),
        (
            list,
            "assert(forall(i in 1..n, j in 1..i - 1)(a[i] != a[j]), \"\")",
        ),
        (places, "forall(v in 1..n)(assert(count(a, v) = 1, \"\"))"),
        (
            places,
            "forall(i, j in 1..n where i != j)(assert(a[i] != a[j] \\/ b[i] != b[j], \"\"))",
        ),
        (list, "assert(decreasing(a), \"\")"),
        (list, "assert(card({x | x in a}) = n, \"\")"),
        (list, "assert(sum(a) <= 100 * n, \"\")"),
        (
            places,
            "assert(alldifferent(a) /\\ sort(b) = [i | i in 1..n], \"\")",
        ),
        (places, "forall(i in 1..n)(assert(a[i] <= b[i], \"\"))"),
        (
            places,
            "forall(i in 1..n)(assert(i mod 2 = 0 -> a[i] <= b[i], \"\"))",
        ),
        (
            "int: n; array[2..n] of 1..n: a;",
            "forall(v in 2..n)(assert(a[v] < v, \"\"))",
        ),
        (
            "int: n; 1..90000: k; array[1..n] of 0..9: a;",
            "assert(k < n \\/ n = 1, \"\")",
        ),
    ] {
        let problem = with_inputs(&format!("{inputs} constraint {demand};"));
        let scope = scope(&problem, &["n=1..12000"]);
        let all = extremes(&scope);
        assert_eq!(all[0].1.cells[0], 12_000);
        let random = &all.iter().find(|one| one.0.contains("random")).unwrap().1;
        assert!(random.cells.iter().unique().count() > 9, "{demand}");
    }
    let problem = built_in("coloring");
    let graphs = extremes(&scope(&problem, &["n=1..5000", "m=0..5000"]));
    assert_eq!(greatest_degree(&named(&graphs, "a star")), 4999);

    let problem = built_in("tsp");
    let scope = scope(&problem, &["n=1..60"]);
    let has_long_leg = |one: &Instance| input(one, 1).iter().any(|&distance| distance > 11);
    let start = named(&extremes(&scope), "random");
    assert_eq!(shrunk(&scope, &start, has_long_leg).0, [2, 0, 12, 12, 0]);
}

#[test]
fn a_large_permutation_stays_one() {
    let problem =
        with_inputs("int: n; array[1..n] of 1..n: p; constraint assert(alldifferent(p), \"\");");
    let scope = scope(&problem, &["n=1..20000"]);
    let falls_twice = |one: &Instance| input(one, 1).windows(3).any(|p| p[0] > p[1] && p[1] > p[2]);
    let (cells, calls) = shrunk(&scope, &named(&extremes(&scope), "random"), falls_twice);
    assert_eq!(cells, [3, 3, 2, 1]);
    assert!(calls < 60, "{calls}");
}
