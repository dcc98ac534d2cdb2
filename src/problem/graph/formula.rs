//! Membership in a class of graphs as a formula over the ends of the edges, for proofs and sweeps.
//!
//! The formula adds one edge at a time: to a label per component, or to a transitive closure.
//! Stored proofs rest on it, so the nodes that it makes must not change.

use itertools::Itertools;

use super::class::GraphClass;
use crate::ir::{Domain, Graph, Node};

/// Past so many steps of the construction, instances are checked one by one.
const MAX_STEPS: usize = 8192;

pub fn is_affordable(class: GraphClass, vertices: usize, edges: usize) -> bool {
    let per_edge = vertices.saturating_mul(if class.acyclic { vertices } else { 4 });
    edges.saturating_mul(per_edge.saturating_add(edges)) <= MAX_STEPS
        && vertices <= MAX_STEPS.isqrt()
}

/// Whether the ends, which count from 0, are vertices and the graph is in the class.
pub fn belongs(graph: &mut Graph, class: GraphClass, vertices: usize, edges: &[[Node; 2]]) -> Node {
    if vertices == 0 {
        return if edges.is_empty() {
            Node::TRUE
        } else {
            Node::FALSE
        };
    }
    let all = Domain::range(0, vertices as i64 - 1);
    let ends = edges.as_flattened().iter();
    let mut holds = ends.map(|&end| graph.member(end, &all)).collect_vec();
    if class.simple {
        holds.extend(edges.iter().map(|&[a, b]| graph.ne(a, b)));
        for (&[a, b], &other) in edges.iter().tuple_combinations() {
            for [c, d] in [other]
                .into_iter()
                .chain((!class.directed).then_some([other[1], other[0]]))
            {
                let differences = [graph.ne(a, c), graph.ne(b, d)];
                holds.push(graph.or(differences));
            }
        }
    }
    if class.forest || class.connected {
        let mut labels = own_labels(graph, vertices);
        for &edge in edges {
            let joins = join(graph, &mut labels, edge);
            holds.extend(class.forest.then_some(joins));
        }
        if class.connected {
            holds.extend(labels.iter().map(|&label| graph.eq(label, labels[0])));
        }
    }
    if class.bipartite {
        // In the double cover, an odd cycle connects a vertex to its own copy.
        let mut labels = own_labels(graph, 2 * vertices);
        for (a, b) in edges.iter().flat_map(|&[a, b]| [(a, b), (b, a)]) {
            let copy = graph.shift(b, vertices as i64);
            join(graph, &mut labels, [a, copy]);
        }
        holds.extend((0..vertices).map(|at| graph.ne(labels[at], labels[vertices + at])));
    }
    if class.acyclic {
        holds.push(is_acyclic(graph, vertices, edges));
    }
    graph.and(holds)
}

fn own_labels(graph: &mut Graph, count: usize) -> Vec<Node> {
    (0..count as i64).map(|own| graph.constant(own)).collect()
}

/// Gives the components of both ends one label, and says whether they had two.
fn join(graph: &mut Graph, labels: &mut [Node], edge: [Node; 2]) -> Node {
    let [kept, lost] = edge.map(|end| graph.element(end, labels));
    for label in labels {
        let changes = graph.eq(*label, lost);
        *label = graph.ite(changes, kept, *label);
    }
    graph.ne(kept, lost)
}

fn is_acyclic(graph: &mut Graph, vertices: usize, edges: &[[Node; 2]]) -> Node {
    let pairs = || (0..vertices).cartesian_product(0..vertices);
    let mut reaches = pairs()
        .map(|(a, b)| if a == b { Node::TRUE } else { Node::FALSE })
        .collect_vec();
    let mut holds = Vec::new();
    for &[from, to] in edges {
        let before = reaches
            .chunks(vertices)
            .map(|row| graph.element(from, row))
            .collect_vec();
        let column = |b: usize| reaches[b..].iter().copied().step_by(vertices).collect_vec();
        let after = (0..vertices)
            .map(|b| graph.element(to, &column(b)))
            .collect_vec();
        let returns = graph.element(from, &after);
        holds.push(graph.not(returns));
        for ((a, b), reaches) in pairs().zip(&mut reaches) {
            let through = graph.and([before[a], after[b]]);
            *reaches = graph.or([*reaches, through]);
        }
    }
    graph.and(holds)
}
