//! An instance's encoding as a file for other solvers, with comments that map it to the model.

use std::io::{self, Write};

use itertools::Itertools;

use super::{cnf, rows};
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::{IndexRange, Node, Sense, Shape, Task};

/// Such as `x[1,2]`, for each cell in its order. A set's member is its last index.
pub fn cell_names(
    name: &str,
    dims: &[IndexRange],
    universe: Option<IndexRange>,
) -> impl Iterator<Item = String> {
    let dims = dims.iter().copied().chain(universe).collect_vec();
    (0..IndexRange::volume(&dims)).map(move |position| match dims.len() {
        0 => name.to_owned(),
        _ => format!(
            "{name}[{}]",
            IndexRange::indices(&dims, position).iter().join(",")
        ),
    })
}

/// The DIMACS comment that gives an integer as a constant plus weighted literals.
pub fn map_line(name: &str, (constant, terms): (i64, Vec<(i64, cnf::Lit)>)) -> String {
    let terms = terms
        .iter()
        .map(|(weight, lit)| format!(" + {weight}*[{}]", lit.dimacs()));
    format!("c map {name} = {constant}{}", terms.format(""))
}

/// Each cell of each top-level variable, and the objective, by name.
fn named_cells(shape: &Shape) -> Vec<(String, Node)> {
    let cells = shape.outputs.iter().flat_map(|output| {
        cell_names(&output.name, &output.dims, output.universe).zip(output.cells.iter().copied())
    });
    cells
        .chain(
            shape
                .objective
                .map(|objective| ("_objective".to_owned(), objective.value)),
        )
        .collect()
}

/// DIMACS that is satisfiable when there is an answer whose objective is as good as `bound`.
pub fn write_cnf(shape: &Shape, bound: Option<i64>, out: &mut impl Write) -> io::Result<()> {
    let task = Task::of(shape);
    let too_large = |limit: cnf::TooLarge| io::Error::other(limit.to_string());
    let mut encoder = cnf::Encoder::new(&task).map_err(too_large)?;
    let mut map = Vec::new();
    for (name, node) in named_cells(shape) {
        let int = encoder.int(&task.graph, node).map_err(too_large)?;
        map.push(map_line(&name, int.weights()));
    }
    if let Some((objective, bound)) = shape.objective.zip(bound) {
        let (value, cnf) = (
            encoder
                .int(&task.graph, objective.value)
                .map_err(too_large)?,
            &mut encoder.cnf,
        );
        let good = if objective.sense == Sense::Maximize {
            value.at_least(cnf, bound)
        } else {
            value.at_most(cnf, bound)
        };
        cnf.add(&[good]);
    }
    writeln!(
        out,
        "c Gainsay, encoding {}. In the map, [L] is 1 when the literal L holds, else 0.",
        cnf::VERSION
    )?;
    map.iter().try_for_each(|line| writeln!(out, "{line}"))?;
    encoder.cnf.write_dimacs(out)
}

/// A solver takes a value within 10^-5 of an integer for whole (GLPK's default), and
/// times a coefficient of this size that is half a unit.
const RISKY_COEFFICIENT: u128 = 50_000;
/// A column with such a coefficient gets a whole multiple, which divides that tolerance by this.
const MAGNIFIER: i64 = 1000;

/// A shape's linear rows, ready to be written.
pub struct Rows {
    encoding: rows::Encoding,
    names: Vec<String>,
    sense: Option<Sense>,
    largest_coefficient: u128,
}

impl Rows {
    pub fn new(shape: &Shape, budget: Budget) -> Result<Self> {
        let mut task = Task::of(shape);
        let (names, mut nodes): (Vec<_>, Vec<_>) = named_cells(shape).into_iter().unzip();
        // The objective is the cost, and needs no rows that make it exact away from the optimum.
        let shown = names.len() - usize::from(task.has_objective);
        task.key.truncate(task.has_objective.into());
        match task.narrowed_domains() {
            Some(domains) => task = task.rewrite(&[], domains, &mut nodes),
            None => task.constraints = vec![Node::FALSE],
        }
        let mut encoding = rows::Encoding::new(&task, &nodes[..shown], budget)?;
        let largest = encoding.program.largest_coefficients();
        for column in largest.iter().positions(|&size| size >= RISKY_COEFFICIENT) {
            encoding.program.add_multiple(column, MAGNIFIER);
        }
        Ok(Self {
            largest_coefficient: largest.into_iter().max().unwrap_or(0),
            encoding,
            names,
            sense: shape.objective.map(|objective| objective.sense),
        })
    }

    /// Why a solver in floating point may get these rows wrong.
    pub fn warning(&self) -> Option<String> {
        let largest = self.largest_coefficient;
        (largest >= RISKY_COEFFICIENT).then(|| {
            format!(
                "a row has the coefficient {largest}. A solver that takes 0.00001 for 0 can break \
                 it by whole units and report a wrong optimum; narrow the variables' domains, or \
                 tighten the solver's integrality tolerance"
            )
        })
    }

    /// LP text, or else MPS text. MPS has no portable way to maximize, so there the objective is negated.
    pub fn write(&self, as_lp: bool, out: &mut impl Write) -> io::Result<()> {
        let (program, maximize) = (&self.encoding.program, self.sense == Some(Sense::Maximize));
        let cost = self.encoding.key.first().cloned().unwrap_or_default();
        let objective = cost.clone() * if maximize { -1 } else { 1 };
        let comment = if as_lp { '\\' } else { '*' };
        if maximize && !as_lp {
            writeln!(
                out,
                "{comment} The model maximizes; the cost here is its objective negated."
            )?;
        }
        // Some readers limit the length of a line, comments too.
        for (name, value) in self
            .names
            .iter()
            .zip(self.encoding.shown.iter().chain([&objective]))
        {
            let value = program.describe(value, &format!("\n{comment}  "));
            writeln!(out, "{comment} map {name} = {value}")?;
        }
        match as_lp {
            true => program.write_lp(&objective, maximize, out),
            false => program.write_mps(&cost, out),
        }
    }
}
