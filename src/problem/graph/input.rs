//! A graph as a manifest declares it: which inputs hold it, and the precondition that follows.

use itertools::Itertools;

use super::class::{Defect, GraphClass};
use super::formula;
use crate::error::{Error, Result};
use crate::ir::{Check, Domain, Graph, IndexRange, Node};
use crate::lang::{Base, Binding, Expression, Known, Lowered, Model, Requirement};
use crate::order::Ordered;
use crate::problem::manifest::{GraphEntry, Manifest};
use crate::source::Source;

/// The inputs that hold the ends of the edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edges {
    /// Two parallel arrays.
    Columns(usize, usize),
    /// A table whose first two columns are the ends.
    Rows(usize),
    /// An array with an edge from each of its indices to the value there.
    Parents(usize),
}

/// Where one end of an edge is found.
#[derive(Clone, Copy)]
pub enum End {
    Cell { input: usize, position: usize },
    Index(i64),
}

impl Edges {
    /// The input whose first dimension runs along the edges.
    pub fn first(self) -> usize {
        let (Self::Columns(input, _) | Self::Rows(input) | Self::Parents(input)) = self;
        input
    }

    pub fn inputs(self) -> Vec<usize> {
        match self {
            Self::Columns(from, to) => vec![from, to],
            Self::Rows(input) | Self::Parents(input) => vec![input],
        }
    }

    /// The ends of each edge, given each input's index sets; `None` when those do not hold pairs.
    pub fn ends<'a>(
        self,
        dims_of: impl Fn(usize) -> &'a [IndexRange],
    ) -> Option<impl Iterator<Item = [End; 2]>> {
        let dims = dims_of(self.first());
        let (count, width) = (dims[0].len(), IndexRange::volume(&dims[1..]));
        let fits = match self {
            Self::Columns(_, to) => dims_of(to)[0].len() == count,
            Self::Rows(_) => width >= 2 || count == 0,
            Self::Parents(_) => true,
        };
        let cell = |input, position| End::Cell { input, position };
        let ends = move |edge: usize| match self {
            Self::Columns(from, to) => [cell(from, edge), cell(to, edge)],
            Self::Rows(input) => [cell(input, edge * width), cell(input, edge * width + 1)],
            Self::Parents(input) => [End::Index(dims[0].low + edge as i64), cell(input, edge)],
        };
        fits.then(|| (0..count).map(ends))
    }
}

pub struct GraphInput {
    pub name: String,
    pub edges: Edges,
    pub class: GraphClass,
    /// Such as `problem.toml:4`.
    place: String,
    vertices: Expression,
    /// `vertices` is a count, and not the set of them.
    is_counted: bool,
}

impl GraphInput {
    pub(in crate::problem) fn declared(
        name: &str,
        entry: &GraphEntry,
        manifest: &Manifest,
        model: &Model,
    ) -> Result<Self> {
        let mut class = GraphClass {
            directed: entry.directed,
            ..GraphClass::default()
        };
        for property in &entry.is {
            let word = property.get_ref();
            class = class.with(&word.trim().to_lowercase()).ok_or_else(|| {
                let known = GraphClass::PROPERTIES;
                manifest.error(
                    property,
                    &format!("a graph cannot be `{word}`; choose among {known}"),
                )
            })?;
        }
        let array = |name: &toml::Spanned<String>| {
            let inputs = model.inputs().iter();
            let arrays = inputs
                .enumerate()
                .filter(|(_, input)| input.rank > 0 && !input.is_set && input.base != Base::Bool);
            let found = arrays
                .clone()
                .find(|(_, input)| input.name == name.get_ref().trim());
            found.map(|(index, input)| (index, input.rank)).ok_or_else(|| {
                let names = arrays.map(|(_, input)| &input.name).join(", ");
                let message = format!(
                    "`{}` is not an input that can hold vertices; the model's arrays of integers are: {names}",
                    name.get_ref()
                );
                manifest.error(name, &message)
            })
        };
        let arrays: Vec<_> = entry.edges.get_ref().iter().map(array).try_collect()?;
        let edges = match arrays[..] {
            [(from, 1), (to, 1)] if from != to => Edges::Columns(from, to),
            [(input, 2)] => Edges::Rows(input),
            [(input, 1)] => Edges::Parents(input),
            _ => {
                let message = "`edges` names two parallel arrays, as in [\"u\", \"v\"], \
                               or one table with a row per edge, or one array of parents";
                return Err(manifest.error(&entry.edges, message));
            }
        };
        let vertices = model.expression(manifest.expression(&entry.vertices)?)?;
        let as_count = format!("0 + ({})", manifest.expression(&entry.vertices)?.text);
        Ok(Self {
            name: name.to_owned(),
            edges,
            class,
            place: manifest.place(&entry.vertices),
            vertices,
            is_counted: model.expression(Source::new("", as_count)).is_ok(),
        })
    }

    /// The inputs that the vertices depend on.
    pub fn vertex_needs(&self) -> &[usize] {
        self.vertices.needs()
    }

    /// How many vertices there are. Only the [`Self::vertex_needs`] must be known.
    pub fn vertex_count(&self, model: &Model, known: &Known) -> Result<usize> {
        let set = model.evaluate_set(&self.vertices, known)?;
        Ok(match self.is_counted {
            true => set.nth(0).map_or(0, |count| count.max(0) as usize),
            false => set.size() as usize,
        })
    }

    /// A count of vertices names them from 1, or from 0 if the ends are declared so.
    pub fn vertices(&self, model: &Model, known: &Known) -> Result<IndexRange> {
        let set = model.evaluate_set(&self.vertices, known)?;
        let (low, high) = set.hull().unwrap_or((1, 0));
        let vertices = if self.is_counted {
            let declared = model.input_frame(self.edges.first(), known)?.domain;
            let low = i64::from(high < 1 || declared != Some(Domain::range(0, high - 1)));
            IndexRange {
                low,
                high: high.max(0) + low - 1,
            }
        } else {
            IndexRange { low, high }
        };
        if set.ranges().len() > 1 || vertices.len() > u32::MAX as usize {
            return Err(Error::input(format!(
                "{}: the vertices of `{}` must be one unbroken range of at most {} numbers",
                self.place,
                self.name,
                u32::MAX
            )));
        }
        Ok(vertices)
    }

    fn label(&self) -> String {
        format!("the graph `{}` ({})", self.name, self.place)
    }

    /// All inputs that the precondition reads.
    fn needs(&self, model: &Model) -> Vec<usize> {
        let frame = &model.inputs()[self.edges.first()].needs;
        [self.vertex_needs(), frame, &self.edges.inputs()].concat()
    }

    fn describe(defect: Defect, vertices: IndexRange, edges: &[[usize; 2]]) -> String {
        let (index, fault) = match defect {
            Defect::Disconnected => return "is not connected".to_owned(),
            Defect::DirectedCycle => return "has a directed cycle".to_owned(),
            Defect::Loop(index) => (index, "is a loop"),
            Defect::Repeat(index) => (index, "repeats an earlier one"),
            Defect::Cycle(index) => (index, "closes a cycle"),
            Defect::OddCycle(index) => (index, "closes a cycle of odd length"),
        };
        let [a, b] = edges[index].map(|end| vertices.low + end as i64);
        format!("has the edge {a} {b}, number {}, which {fault}", index + 1)
    }
}

impl Requirement for GraphInput {
    fn violation(&self, model: &Model, known: &Known) -> Result<Option<String>> {
        let field = |input: usize| known[input].expect("the edges are known");
        let vertices = self.vertices(model, known)?;
        let broken = |why: String| Ok(Some(format!("{} {why}", self.label())));
        let Some(ends) = self.edges.ends(|input| &field(input).dims) else {
            return broken("lacks one end of some edge".to_owned());
        };
        let mut edges = Vec::new();
        for edge in ends {
            let edge = edge.map(|end| match end {
                End::Cell { input, position } => field(input).cells.get(position),
                End::Index(index) => index,
            });
            let IndexRange { low, high } = vertices;
            if let Some(end) = edge.iter().find(|end| !(low..=high).contains(end)) {
                return broken(format!(
                    "has the vertices {low}..{high}, but an edge ends at {end}"
                ));
            }
            edges.push(edge.map(|end| end.abs_diff(low) as usize));
        }
        match self.class.defect(vertices.len(), &edges) {
            Some(defect) => broken(Self::describe(defect, vertices, &edges)),
            None => Ok(None),
        }
    }

    fn lower(
        &self,
        model: &Model,
        inputs: &[Binding],
        graph: &mut Graph,
    ) -> Result<Lowered<Check>> {
        let known = inputs.iter().map(|binding| match binding {
            Binding::Bound(field) => Some(*field),
            Binding::Symbolic { .. } => None,
        });
        let known = known.collect_vec();
        let mut open = self.needs(model);
        open.retain(|&input| known[input].is_none());
        let open = open.into_iter().ordered().dedup().collect_vec();
        if open.is_empty() {
            let violation = self.violation(model, &known)?;
            let holds = if violation.is_none() {
                Node::TRUE
            } else {
                Node::FALSE
            };
            let label = violation.unwrap_or_default();
            return Ok(Lowered::Done(Check { holds, label }));
        }
        let (arrays, sizes): (Vec<_>, Vec<_>) = (open.iter()).partition(|input| {
            self.edges.inputs().contains(input) && !self.vertex_needs().contains(input)
        });
        if !sizes.is_empty() {
            return Ok(Lowered::NeedsBound(sizes));
        }
        let vertices = self.vertices(model, &known)?;
        let dims = |input: usize| match inputs[input] {
            Binding::Bound(field) => &field.dims[..],
            Binding::Symbolic { dims, .. } => dims,
        };
        let count = dims(self.edges.first())[0].len();
        let (fewest, most) = self.class.edge_counts(vertices.len());
        let holds = match self
            .edges
            .ends(dims)
            .filter(|_| (fewest..=most).contains(&count))
        {
            None => Node::FALSE,
            Some(_) if !formula::is_affordable(self.class, vertices.len(), count) => {
                return Ok(Lowered::NeedsBound(arrays));
            }
            Some(ends) => {
                let mut node = |end| {
                    let name = end_node(end, inputs, graph);
                    graph.shift(name, -vertices.low)
                };
                let edges = ends.map(|edge| edge.map(&mut node)).collect_vec();
                formula::belongs(graph, self.class, vertices.len(), &edges)
            }
        };
        let label = self.label();
        Ok(Lowered::Done(Check { holds, label }))
    }
}

fn end_node(end: End, inputs: &[Binding], graph: &mut Graph) -> Node {
    let width = |binding: &Binding| match binding {
        Binding::Bound(field) => field.cells.len(),
        Binding::Symbolic { dims, universe, .. } => {
            IndexRange::volume(dims) * universe.map_or(1, IndexRange::len)
        }
    };
    match end {
        End::Index(index) => graph.constant(index),
        End::Cell { input, position } => match inputs[input] {
            Binding::Bound(field) => graph.constant(field.cells.get(position)),
            Binding::Symbolic { domain, .. } => {
                let first: usize = inputs[..input].iter().map(width).sum();
                graph.input(first + position, domain)
            }
        },
    }
}
