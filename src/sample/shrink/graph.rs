//! Moves that take a minor of a graph: they delete and contract edges, and drop unused vertices.
//!
//! Edges go in runs of their depth-first order, so a run is a subtree or a stretch of a path.
//! Values on the vertices and edges stay with them.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::descent::{Descent, run_lengths};
use crate::error::Result;
use crate::problem::{Components, Edges, GraphClass};
use crate::sample::draft::{Axis, Draft};
use crate::sample::graph::{GraphSite, depth_first};

/// A graph of the best instance.
struct View {
    class: GraphClass,
    edges: Vec<[usize; 2]>,
    preorder: Vec<usize>,
    /// The positions of the edges, in depth-first order.
    order: Vec<usize>,
    /// Whether something other than an edge names the vertex.
    is_named: Vec<bool>,
    vertex_axis: Axis,
    edge_axis: Axis,
}

impl View {
    fn of(descent: &Descent, site: &GraphSite) -> Result<Option<Self>> {
        let (model, best) = (&descent.scope.problem.model, &descent.best);
        let axes = descent.axes()?;
        let counted = axes
            .iter()
            .find(|axis| axis.count.is_some() && axis.count == site.vertex_input);
        let listed = axes
            .iter()
            .find(|axis| axis.spans.contains(&(site.edges.first(), 0)));
        let (Some(graph), Some(counted), Some(listed)) =
            (site.place(model, &best.block, &best.cells), counted, listed)
        else {
            return Ok(None);
        };
        let (vertices, edges) = (graph.vertices.len(), graph.read(&best.cells));
        // In a tree one input counts both, and their lengths tell the two kinds of array apart.
        let of_length = |axis: &Axis, len: usize| {
            let length = |&(input, dim): &(usize, usize)| {
                best.block.inputs[input].dims.get(dim).map(|dim| dim.len())
            };
            let spans = axis.spans.iter().copied();
            let spans =
                spans.filter(|span| counted.count != listed.count || length(span) == Some(len));
            Axis {
                len,
                spans: spans.collect(),
                ..axis.clone()
            }
        };
        let (mut vertex_axis, mut edge_axis) =
            (of_length(counted, vertices), of_length(listed, edges.len()));
        edge_axis.count = edge_axis.count.filter(|_| counted.count != listed.count);
        edge_axis.labels.clear();
        vertex_axis
            .labels
            .retain(|label| !site.edges.inputs().contains(&label.0));
        let is_named = descent.draft().named_places(&vertex_axis);
        if let Edges::Rows(table) = site.edges {
            vertex_axis.edge_table = Some(table);
        }
        vertex_axis.labels.extend(
            site.edges
                .inputs()
                .into_iter()
                .map(|input| (input, graph.vertices.low)),
        );

        let preorder = depth_first(vertices, &edges, false, graph.root.unwrap_or(0)).preorder;
        let mut places = vec![0; vertices];
        (0..)
            .zip(&preorder)
            .for_each(|(place, &vertex)| places[vertex] = place);
        let later_end = |&[a, b]: &[usize; 2]| places[a].max(places[b]);
        let mut order: Vec<(usize, usize)> = edges.iter().map(later_end).zip(0..).collect();
        order.sort_unstable();
        Ok(Some(Self {
            class: graph.class,
            order: order.into_iter().map(|edge| edge.1).collect(),
            edges,
            preorder,
            is_named,
            vertex_axis,
            edge_axis,
        }))
    }

    /// Without these edges. Those that connectivity needs are contracted, or with `contracts` all.
    fn without(&self, mut draft: Draft, run: &[usize], contracts: bool) -> Draft {
        let (vertices, mut is_kept) = (self.preorder.len(), vec![true; self.edges.len()]);
        run.iter().for_each(|&edge| is_kept[edge] = false);
        let (mut connected, mut merged) = (Components::new(vertices), Components::new(vertices));
        for (&[a, b], _) in self.edges.iter().zip(&is_kept).filter(|edge| *edge.1) {
            connected.join(a, b);
        }
        for &[a, b] in run.iter().map(|&edge| &self.edges[edge]) {
            if contracts || (self.class.connected && connected.join(a, b)) {
                merged.join(a, b);
            }
        }
        // Merged vertices live on in the first that the search entered, which in a tree is the highest.
        let (mut heirs, mut firsts) = (vec![0; vertices], vec![None; vertices]);
        for &vertex in &self.preorder {
            heirs[vertex] = *firsts[merged.find(vertex).0].get_or_insert(vertex);
        }
        let (mut seen, mut is_used) = (FxHashSet::default(), vec![false; vertices]);
        let stays = |&edge: &usize| {
            let [a, b] = self.edges[edge].map(|end| heirs[end]);
            let may_repeat = !contracts || !self.class.simple;
            let stays = is_kept[edge]
                && (a != b || self.class.allows_loops())
                && (may_repeat || seen.insert(self.class.edge_key([a, b])));
            if stays {
                (is_used[a], is_used[b]) = (true, true);
            }
            stays
        };
        let edges = (0..self.edges.len()).filter(stays).collect_vec();
        for vertex in self.is_named.iter().positions(|&is_named| is_named) {
            is_used[heirs[vertex]] = true;
        }
        let mut kept = is_used.iter().positions(|&is_used| is_used).collect_vec();
        if kept.is_empty() {
            kept.extend(self.preorder.first());
        }
        draft.keep(&self.edge_axis, &edges, |edge| edge);
        draft.keep(&self.vertex_axis, &kept, |vertex| heirs[vertex]);
        draft
    }
}

pub fn take_minors(descent: &mut Descent) -> Result<()> {
    for site in descent.graphs.clone() {
        let Some(mut view) = View::of(descent, &site)? else {
            continue;
        };
        // In a tree, to delete an edge is to contract it.
        let ways = 2 - usize::from(view.class.forest && view.class.connected);
        for count in run_lengths(view.edges.len()) {
            descent.each_run(view.edges.len(), count, |descent, start| {
                for contracts in [false, true].into_iter().take(ways) {
                    let run = &view.order[start..view.order.len().min(start + count)];
                    if descent.attempt(&view.without(descent.draft(), run, contracts))? {
                        let smaller = View::of(descent, &site)?;
                        let len = smaller.as_ref().map_or(0, |view| view.edges.len());
                        smaller.into_iter().for_each(|smaller| view = smaller);
                        return Ok(Some(len));
                    }
                }
                Ok(None)
            })?;
        }
    }
    Ok(())
}

/// Numbers the vertices by falling degree, which weighs least, and else in depth-first order.
pub fn renumber(descent: &mut Descent) -> Result<()> {
    for site in descent.graphs.clone() {
        let Some(view) =
            View::of(descent, &site)?.filter(|_| !matches!(site.edges, Edges::Parents(_)))
        else {
            continue;
        };
        let mut ranks: Vec<(usize, usize)> =
            (0..view.preorder.len()).map(|_| (usize::MAX, 0)).collect();
        view.edges
            .as_flattened()
            .iter()
            .for_each(|&end| ranks[end].0 -= 1);
        (0..)
            .zip(&view.preorder)
            .for_each(|(place, &vertex)| ranks[vertex].1 = place);
        ranks.sort_unstable();
        let order = ranks
            .into_iter()
            .map(|rank| view.preorder[rank.1])
            .collect_vec();
        let mut draft = descent.draft();
        draft.keep(&view.edge_axis, &view.order, |edge| edge);
        draft.keep(&view.vertex_axis, &order, |vertex| vertex);
        descent.attempt(&draft)?;
    }
    Ok(())
}
