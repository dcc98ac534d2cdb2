//! Where in an instance a graph lies: reads its edges from the cells, and writes others there.

use std::sync::Arc;

use itertools::Itertools;
use rand::Rng;
use rand::seq::SliceRandom;

use super::complete::complete;
use super::family::Family;
use super::search::depth_first;
use crate::ir::{Field, IndexRange};
use crate::lang::{Known, Model};
use crate::problem::{Edges, End, GraphClass, GraphInput};
use crate::sample::chance::Random;
use crate::space::{Block, Input};

/// More vertices are not given a structure, whose memory would not follow the instance's size.
const MAX_VERTICES: usize = 20_000_000;

/// A graph that the manifest declares, or that the model's asserts describe.
#[derive(Clone)]
pub struct GraphSite {
    pub edges: Edges,
    pub class: GraphClass,
    /// The scalar input that decides how many vertices there are, if one does.
    pub vertex_input: Option<usize>,
    /// The one that decides how many edges, and what to add to their number to get its value.
    pub edge_input: Option<(usize, i64)>,
    declared: Option<Arc<GraphInput>>,
}

/// A site in one block.
pub struct PlacedGraph {
    pub class: GraphClass,
    pub vertices: IndexRange,
    /// The position of each end among the instance's cells, or else the vertex that it is.
    ends: Vec<[Result<usize, i64>; 2]>,
    /// For an array of parents, the vertex without one.
    pub root: Option<usize>,
}

impl GraphSite {
    fn new(model: &Model, edges: Edges, class: GraphClass, needs: &[usize]) -> Self {
        let is_scalar = |&&input: &&usize| model.inputs()[input].rank == 0;
        let vertex_input = needs.iter().exactly_one().ok().filter(is_scalar).copied();
        let edge_input = model.size_input(edges.first(), 0);
        Self {
            edges,
            class,
            vertex_input,
            edge_input: edge_input.filter(|size| !needs.contains(&size.0)),
            declared: None,
        }
    }

    pub fn declared(model: &Model, graph: &Arc<GraphInput>) -> Self {
        Self {
            declared: Some(graph.clone()),
            ..Self::new(model, graph.edges, graph.class, graph.vertex_needs())
        }
    }

    /// The vertices are taken to be the values that an end may have.
    pub fn supposed(model: &Model, edges: Edges, class: GraphClass) -> Self {
        let mut needs = model.inputs()[edges.first()].needs.clone();
        if let (Some((size, _)), 2) = (model.size_input(edges.first(), 0), needs.len()) {
            needs.retain(|&need| need != size);
        }
        Self::new(model, edges, class, &needs)
    }

    pub fn name(&self, model: &Model) -> String {
        let arrays = self.edges.inputs().into_iter();
        match &self.declared {
            Some(graph) => graph.name.clone(),
            None => arrays.map(|input| &model.inputs()[input].name).join(","),
        }
    }

    /// How many vertices there are, if the inputs that say so are known.
    pub fn vertex_count(&self, model: &Model, known: &Known) -> Option<usize> {
        match &self.declared {
            Some(graph) => graph.vertex_count(model, known).ok(),
            None => known[self.vertex_input?]?.cells.get(0).try_into().ok(),
        }
    }

    /// `None` when the block leaves no such graph to choose. `cells` gives the scalars.
    pub fn place(&self, model: &Model, block: &Block, cells: &[i64]) -> Option<PlacedGraph> {
        let inputs = &block.inputs;
        let ends = self.edges.ends(|input| &inputs[input].dims)?;
        let locate = |end| match end {
            End::Cell { input, position } => Ok(inputs[input].cells.start + position),
            End::Index(index) => Err(index),
        };
        let ends = ends.map(|edge| edge.map(locate)).collect_vec();
        let vertices = match &self.declared {
            Some(graph) => {
                let scalar = |input: &Input| {
                    let value = cells
                        .get(input.cells.start)
                        .filter(|_| input.base_weight() == 0 && !input.cells.is_empty());
                    input
                        .fixed
                        .clone()
                        .or(value.map(|&value| Field::scalar(value)))
                };
                let fields = inputs.iter().map(scalar).collect_vec();
                graph
                    .vertices(model, &fields.iter().map(Option::as_ref).collect_vec())
                    .ok()?
            }
            None => {
                let domains = self.edges.inputs().into_iter();
                let hulls = domains.flat_map(|input| inputs[input].domain.hull());
                let indices = ends.iter().filter_map(|edge| edge[0].err());
                let all = hulls.flat_map(<[i64; 2]>::from).chain(indices);
                let (low, high) = all.minmax().into_option()?;
                IndexRange { low, high }
            }
        };
        let root = match (self.edges, inputs[self.edges.first()].dims[0]) {
            (Edges::Parents(_), children) => {
                (self.class.forest && children.len() + 1 == vertices.len()).then_some(())?;
                let is_last = children.low == vertices.low && children.len() > 0;
                (is_last || children.high == vertices.high || children.len() == 0).then_some(())?;
                Some(if is_last { children.len() } else { 0 })
            }
            _ => None,
        };
        let is_free = |&input: &usize| inputs[input].fixed.is_none();
        (vertices.len() <= MAX_VERTICES && self.edges.inputs().iter().all(is_free)).then_some(
            PlacedGraph {
                class: self.class,
                vertices,
                ends,
                root,
            },
        )
    }
}

impl PlacedGraph {
    pub fn edge_count(&self) -> usize {
        self.ends.len()
    }

    /// An end that is no vertex counts as the nearest one.
    pub fn read(&self, cells: &[i64]) -> Vec<[usize; 2]> {
        let IndexRange { low, high } = self.vertices;
        let vertex = |end: Result<usize, i64>| {
            let name = end.map_or_else(|index| index, |cell| cells[cell]);
            name.min(high).max(low).abs_diff(low) as usize
        };
        self.ends.iter().map(|edge| edge.map(vertex)).collect()
    }

    /// With `parents_first`, a tree that is an array of parents is renumbered where it must be.
    pub fn write(&self, edges: &[[usize; 2]], parents_first: bool, cells: &mut [i64]) {
        let name = |vertex: usize| self.vertices.low + vertex as i64;
        let Some(root) = self.root else {
            for (end, &vertex) in self.ends.as_flattened().iter().zip(edges.as_flattened()) {
                end.iter().for_each(|&cell| cells[cell] = name(vertex));
            }
            return;
        };
        let search = depth_first(self.vertices.len(), edges, false, root);
        let mut parents = search.parents;
        if parents_first
            && root == 0
            && parents
                .iter()
                .enumerate()
                .any(|(child, &parent)| parent > child)
        {
            let mut numbers = vec![0; parents.len()];
            (0..)
                .zip(&search.preorder)
                .for_each(|(number, &vertex)| numbers[vertex] = number);
            parents = search
                .preorder
                .iter()
                .map(|&vertex| numbers[parents[vertex]])
                .collect();
        }
        for edge in &self.ends {
            if let [Err(child), Ok(cell)] = *edge {
                cells[cell] = name(parents[child.abs_diff(self.vertices.low) as usize]);
            }
        }
    }

    /// A graph of the class that is as much of the family as the sizes allow.
    pub fn draw(
        &self,
        random: &mut Random,
        family: Family,
        shuffled: bool,
    ) -> Option<Vec<[usize; 2]>> {
        let (vertices, count) = (self.vertices.len(), self.edge_count());
        let skeleton = family.skeleton(random, vertices, count);
        let mut edges = complete(random, self.class, vertices, count, &skeleton)?;
        if shuffled {
            let mut names = (0..vertices).collect_vec();
            names.shuffle(random);
            for edge in &mut edges {
                *edge = edge.map(|end| names[end]);
                if !self.class.directed && random.random() {
                    edge.reverse();
                }
            }
            edges.shuffle(random);
        }
        Some(edges)
    }

    /// A graph of the class that keeps as many of the edges in `cells` as it can.
    pub fn repair(&self, random: &mut Random, cells: &[i64]) -> Option<Vec<[usize; 2]>> {
        let (vertices, count) = (self.vertices.len(), self.edge_count());
        complete(random, self.class, vertices, count, &self.read(cells))
    }
}
