//! `[graph]` as a precondition.

use itertools::Itertools;

use super::*;
use crate::budget::Budget;
use crate::ir::{Cells, Domain, Evaluator, IndexRange};
use crate::lang::{Binding, Lowered};

const EDGES: &str = "int: n; int: m; array[1..m] of 1..n: u; array[1..m] of 1..n: v; var bool: x;";

fn graph(entries: &str) -> Result<Problem> {
    let format = r#"format.default.input = "{n} {m}\n{u,v}""#;
    try_problem(EDGES, &format!("{format}\n[graph.g]\n{entries}"))
}

fn of_class(entries: &str) -> Problem {
    graph(&format!("vertices = 'n'\nedges = ['u', 'v']\n{entries}")).unwrap()
}

/// How many lists of edges the linear check admits. The formula must admit the same ones.
fn count_valid(problem: &Problem, n: i64, m: usize) -> usize {
    let sizes = [Field::scalar(n), Field::scalar(m as i64)];
    let (dims, domain) = ([IndexRange::of_length(m)], Domain::range(1, n));
    let ends = Binding::Symbolic {
        dims: &dims,
        universe: None,
        domain: &domain,
    };
    let inputs = [
        Binding::Bound(&sizes[0]),
        Binding::Bound(&sizes[1]),
        ends,
        ends,
    ];
    let Lowered::Done(mut shape) = problem.model.lower(&inputs, Budget::UNLIMITED).unwrap() else {
        panic!("a small shape stays symbolic");
    };
    let valid = shape
        .graph
        .and(shape.preconditions.iter().map(|check| check.holds));
    let mut evaluator = Evaluator::new(&shape.graph, [valid]);
    let is_valid = |ends: &Vec<i64>| {
        let columns = ends
            .chunks(m)
            .map(|ends| Field::array(dims.to_vec(), Cells::Ints(ends.to_vec())));
        let fields = sizes.iter().cloned().chain(columns).collect_vec();
        let is_valid = problem
            .model
            .violated_precondition(&fields, Budget::UNLIMITED)
            .unwrap()
            .is_none();
        let cells = [&[n, m as i64], &ends[..]].concat();
        let values = evaluator.run(&cells, &[]);
        let holds = shape
            .graph
            .as_constant(valid)
            .unwrap_or_else(|| values.value(valid));
        assert_eq!(holds == 1, is_valid, "{cells:?}");
        is_valid
    };
    (0..2 * m)
        .map(|_| 1..=n)
        .multi_cartesian_product()
        .filter(is_valid)
        .count()
}

#[test]
fn each_class_has_its_known_number_of_graphs_by_the_check_and_by_the_formula() {
    // Three undirected edges can be listed in 3! * 2^3 ways.
    for (class, n, m, count) in [
        ("is = ['tree']", 4, 3, 16 * 48),
        ("is = ['tree']", 4, 2, 0),
        ("is = ['connected']", 4, 3, 16 * 48),
        ("is = ['simple']", 4, 3, 20 * 48),
        ("is = ['simple', 'bipartite']", 4, 3, 16 * 48),
        ("is = ['bipartite']", 3, 3, 6 * 6 * 6 - 48),
        ("is = ['acyclic']", 6, 2, 105 * 8),
        ("is = ['simple']\ndirected = true", 3, 3, 6 * 5 * 4),
        ("is = ['simple', 'acyclic']\ndirected = true", 3, 3, 6 * 6),
        ("is = ['acyclic']\ndirected = true", 3, 2, 6 * 5),
        ("is = ['simple']", 1, 1, 0),
        ("is = ['connected']", 1, 2, 1),
    ] {
        assert_eq!(count_valid(&of_class(class), n, m), count, "{class}");
    }
}

#[test]
fn a_graph_outside_its_class_is_refused_with_the_edge_at_fault() {
    for (class, text, reason) in [
        (
            "'Tree'",
            "4 3 1 2 2 3 3 1",
            "`g` (problem.toml:3) has the edge 3 1, number 3, which closes a cycle",
        ),
        ("'simple'", "3 2 1 2 2 1", "repeats an earlier one"),
        ("'simple'", "3 1 2 2", "is a loop"),
        ("'connected'", "4000000000 1 1 2", "is not connected"),
        ("'bipartite'", "4000000000 3 7 9 9 99 99 7", "odd length"),
    ] {
        assert_refused(
            try_read(&of_class(&format!("is = [{class}]")), text),
            reason,
        );
    }
}

#[test]
fn edges_may_be_rows_or_parents_and_vertices_may_count_from_zero() {
    for (array, vertices, tree, other) in [
        (
            "array[1..n - 1, 1..3] of int: e",
            "n",
            "3 1 2 9 3 2 9",
            "3 1 2 9 2 1 9",
        ),
        (
            "array[1..n - 1, 1..2] of 0..n - 1: e",
            "n",
            "3 0 1 2 1",
            "3 0 1 1 0",
        ),
        (
            "array[1..n - 1, 1..2] of int: e",
            "0..n - 1",
            "3 0 1 2 1",
            "3 1 2 2 3",
        ),
        ("array[2..n] of 1..n: e", "n", "3 3 1", "3 3 2"),
    ] {
        let manifest = format!(
            "format.default.input = '{{n}} {{e}}'\n\
             graph.g = {{ vertices = '{vertices}', edges = ['e'], is = ['tree'] }}"
        );
        let problem = try_problem(&format!("int: n; {array}; var bool: x;"), &manifest).unwrap();
        read(&problem, tree);
        read(&problem, "1");
        assert_refused(try_read(&problem, other), "the graph `g`");
    }
}

#[test]
fn a_faulty_declaration_says_how_to_mend_it() {
    for (entries, reason) in [
        (
            "vertices = 'n'\nedges = ['u', 'w']",
            "4:15: `w` is not an input that can hold vertices; the model's arrays of integers are: u, v",
        ),
        ("vertices = 'k'\nedges = ['u', 'v']", "problem.toml:3:13"),
        ("vertices = 'n'\nedges = []", "names two parallel arrays"),
        (
            "vertices = 'n'\nedges = ['u', 'v']\nis = ['planar']",
            "choose among simple, connected",
        ),
        ("edges = ['u', 'v']", "vertices"),
    ] {
        assert_refused(graph(entries), reason);
    }
}
