//! What is known of the structure of a problem's valid instances.
//!
//! Graphs may be declared. Everything else is recognized by its effect and not by its spelling:
//! a structure counts as demanded when each of many small valid instances has it.

use itertools::Itertools;

use super::graph::GraphSite;
use super::structure::{Column, Structure};
use crate::lang::{Base, Model};
use crate::problem::{Edges, GraphClass, Problem};
use crate::space::{Block, Instance};

/// The columns of a table up to this wide are looked at one by one.
const NARROW_TABLE: usize = 4;
/// A shorter column has most structures by chance.
const TELLING_LENGTH: usize = 3;
/// Among more columns, each pair would be too many to follow.
const MAX_COLUMNS: usize = 12;

#[derive(Clone, Default)]
pub struct Hints {
    pub graphs: Vec<GraphSite>,
    pub structures: Vec<Structure>,
    /// Pairs of lists that look like the ends of intervals, though not every item need be one.
    pub likely_intervals: Vec<[Column; 2]>,
    /// Some of these are only inferred, so a valid instance may lack them.
    pub is_inferred: bool,
}

impl Hints {
    pub fn declared(problem: &Problem) -> Self {
        let site = |graph| GraphSite::declared(&problem.model, graph);
        Self {
            graphs: problem.graphs.iter().map(site).collect(),
            ..Self::default()
        }
    }

    pub fn is_in_graph(&self, input: usize) -> bool {
        self.graphs
            .iter()
            .any(|graph| graph.edges.inputs().contains(&input))
    }

    /// Adds what all these valid instances have in common.
    pub fn learn(&mut self, model: &Model, examples: &[Instance]) {
        let Some(widest) = examples.iter().max_by_key(|example| example.cells.len()) else {
            return;
        };
        let columns = columns(model, examples, &widest.block);
        for edges in edge_lists(&columns) {
            if !edges.inputs().iter().any(|&input| self.is_in_graph(input)) {
                let graph = common_class(model, edges, examples);
                self.is_inferred |= graph.is_some();
                self.graphs.extend(graph);
            }
        }
        for structure in candidates(&columns, widest) {
            let is_common = |example: &Instance| structure.holds(&example.block, &example.cells);
            if !self.implies(&structure) && examples.iter().all(is_common) {
                self.structures.push(structure);
                self.is_inferred = true;
            }
        }
        let is_free_list = |column: &&Column| {
            let is_list = column.within_row.is_some() || model.inputs()[column.input].rank == 1;
            is_list && !self.is_in_graph(column.input)
        };
        let are_alike = |pair: &[Column; 2]| {
            examples.iter().all(|Instance { block, .. }| {
                let facts = pair.map(|column| {
                    (
                        column.cells(block).len(),
                        &block.inputs[column.input].domain,
                    )
                });
                facts[0] == facts[1]
            })
        };
        let neighbors = columns
            .iter()
            .filter(is_free_list)
            .copied()
            .tuple_windows::<(_, _)>();
        self.likely_intervals = neighbors
            .map(<[Column; 2]>::from)
            .filter(are_alike)
            .collect();
    }

    /// Whether the structure adds nothing to those before it, or would undo a graph.
    fn implies(&self, structure: &Structure) -> bool {
        let has = |other: Structure| self.structures.contains(&other);
        match *structure {
            Structure::Below { low, high, gap: 0 } => has(Structure::Below { low, high, gap: 1 }),
            Structure::BelowIndex { column, gap: 0 } => {
                has(Structure::BelowIndex { column, gap: 1 })
            }
            Structure::Below { .. } | Structure::BelowIndex { .. } => false,
            _ if structure
                .inputs()
                .iter()
                .any(|&input| self.is_in_graph(input)) =>
            {
                true
            }
            Structure::DistinctRows(ref columns) => {
                self.structures.iter().any(|known| match known {
                    Structure::Distinct(one) => columns.iter().any(|column| {
                        column == one || (column.input == one.input && one.within_row.is_none())
                    }),
                    Structure::DistinctRows(fewer) => fewer.iter().all(|one| columns.contains(one)),
                    _ => false,
                })
            }
            _ => false,
        }
    }
}

/// The lists of values that some example shows at a telling length.
fn columns(model: &Model, examples: &[Instance], block: &Block) -> Vec<Column> {
    let mut columns = Vec::new();
    for (input, place) in block.inputs.iter().enumerate() {
        if place.fixed.is_some() || place.dims.is_empty() || model.inputs()[input].is_set {
            continue;
        }
        let widths = examples
            .iter()
            .map(|one| one.block.inputs[input].dims.get(1).map(|dim| dim.len()));
        let width = widths.dedup().exactly_one().ok().flatten();
        let width = width.filter(|&width| width <= NARROW_TABLE && place.dims.len() == 2);
        let within_rows = (0..width.unwrap_or(0)).map(Some).chain([None]);
        columns.extend(within_rows.map(|within_row| Column { input, within_row }));
    }
    let tells = |column: &Column| {
        examples.iter().any(|example| {
            let is_varied = example.block.inputs[column.input].domain.size() > 1;
            is_varied && column.cells(&example.block).len() >= TELLING_LENGTH
        })
    };
    columns
        .into_iter()
        .filter(tells)
        .take(MAX_COLUMNS)
        .collect()
}

fn edge_lists(columns: &[Column]) -> Vec<Edges> {
    let whole = columns.iter().filter(|column| column.within_row.is_none());
    let whole = whole.map(|column| column.input);
    let pairs = whole
        .clone()
        .tuple_combinations()
        .map(|(from, to)| Edges::Columns(from, to));
    let tables = columns.iter().filter(|column| column.within_row == Some(1));
    let tables = tables.map(|column| Edges::Rows(column.input));
    pairs
        .chain(tables)
        .chain(whole.map(Edges::Parents))
        .collect()
}

/// The site with the narrowest class that holds all the examples, if they are simple graphs.
fn common_class(model: &Model, edges: Edges, examples: &[Instance]) -> Option<GraphSite> {
    let rank = if matches!(edges, Edges::Rows(_)) {
        2
    } else {
        1
    };
    let declarations = edges
        .inputs()
        .into_iter()
        .map(|input| &model.inputs()[input]);
    let needs = declarations.map(|declared| {
        (declared.rank == rank && declared.base != Base::Bool).then_some(&declared.needs)
    });
    needs.dedup().exactly_one().ok()??;
    let site = |class| GraphSite::supposed(model, edges, class);
    let holds = |&class: &GraphClass| {
        let site = site(class);
        examples.iter().all(|Instance { block, cells }| {
            let counted = site
                .vertex_input
                .map(|input| cells[block.inputs[input].cells.start]);
            match site.place(model, block, cells) {
                _ if block.inputs[edges.first()].cells.is_empty() => true,
                Some(graph) => {
                    counted == Some(graph.vertices.len() as i64)
                        && class
                            .defect(graph.vertices.len(), &graph.read(cells))
                            .is_none()
                }
                None => false,
            }
        })
    };
    let start = |(directed, property)| {
        GraphClass {
            directed,
            ..GraphClass::default()
        }
        .with(property)
    };
    let starts = [(false, "forest"), (false, "simple"), (true, "simple")];
    let mut class = starts.into_iter().filter_map(start).find(holds)?;
    for property in ["connected", "bipartite", "acyclic"] {
        if property == "connected" || !class.forest {
            class = class.with(property).filter(holds).unwrap_or(class);
        }
    }
    Some(site(class))
}

/// Every structure that these columns could have, the stricter before the looser.
fn candidates(columns: &[Column], example: &Instance) -> Vec<Structure> {
    let inputs = &example.block.inputs;
    let is_list =
        |column: &Column| column.within_row.is_some() || inputs[column.input].dims.len() == 1;
    let lists = columns.iter().copied().filter(is_list).collect_vec();
    let mut all = columns
        .iter()
        .copied()
        .map(Structure::Distinct)
        .collect_vec();
    for &column in &lists {
        all.extend([false, true].map(|descending| Structure::Sorted { column, descending }));
        all.extend([1, 0].map(|gap| Structure::BelowIndex { column, gap }));
    }
    for (&a, &b) in lists.iter().tuple_combinations() {
        for (low, high) in [(a, b), (b, a)] {
            all.extend([1, 0].map(|gap| Structure::Below { low, high, gap }));
        }
    }
    for count in 2..=3 {
        all.extend(
            lists
                .iter()
                .copied()
                .combinations(count)
                .map(Structure::DistinctRows),
        );
    }
    for &Column { input, within_row } in columns {
        if let (None, 2, Some(first)) = (
            within_row,
            inputs[input].dims.len(),
            inputs[input].cells.clone().next(),
        ) {
            let value = example.cells[first];
            all.extend([
                Structure::Symmetric(input),
                Structure::Diagonal { input, value },
            ]);
        }
    }
    all
}
