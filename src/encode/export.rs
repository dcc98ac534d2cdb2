//! An instance's encoding as a file for other solvers, with comments that map it to the model.

use std::io::{self, Write};

use itertools::Itertools;

use super::{cnf, rows};
use crate::ir::{IndexRange, Node, Sense, Shape, Task};

/// Each cell of each top-level variable, and the objective, by name.
fn named_cells(shape: &Shape) -> Vec<(String, Node)> {
    let cells = shape.outputs.iter().flat_map(|output| {
        let dims = output
            .dims
            .iter()
            .chain(&output.universe)
            .copied()
            .collect_vec();
        output
            .cells
            .iter()
            .enumerate()
            .map(move |(position, &cell)| match dims.len() {
                0 => (output.name.clone(), cell),
                _ => (
                    format!(
                        "{}[{}]",
                        output.name,
                        IndexRange::indices(&dims, position).iter().join(",")
                    ),
                    cell,
                ),
            })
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
        let (constant, terms) = encoder.int(&task.graph, node).map_err(too_large)?.weights();
        map.push(format!(
            "c map {name} = {constant}{}",
            terms
                .iter()
                .map(|(weight, lit)| format!(" + {weight}*[{}]", lit.dimacs()))
                .join("")
        ));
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

/// LP text, or else MPS text. MPS has no portable way to maximize, so there the objective is negated.
pub fn write_rows(shape: &Shape, as_lp: bool, out: &mut impl Write) -> io::Result<()> {
    let mut task = Task::of(shape);
    let names = named_cells(shape);
    let mut nodes = names.iter().map(|cell| cell.1).collect_vec();
    match task.narrowed_domains() {
        Some(domains) => task = task.rewrite(&[], domains, &mut nodes),
        None => task.constraints = vec![Node::FALSE],
    }
    let mut encoder = rows::Encoder::new(&task);
    let values = nodes.iter().map(|&node| encoder.value(node)).collect_vec();
    let cost = task
        .key
        .first()
        .filter(|_| task.has_objective)
        .map(|&cost| encoder.value(cost))
        .unwrap_or_default();
    let maximize = shape
        .objective
        .is_some_and(|objective| objective.sense == Sense::Maximize);
    let comment = if as_lp { '\\' } else { '*' };
    if maximize && !as_lp {
        writeln!(
            out,
            "{comment} The model maximizes; the cost here is its objective negated."
        )?;
    }
    // Some readers limit the length of a line, comments too.
    for ((name, _), value) in names.iter().zip(&values) {
        writeln!(
            out,
            "{comment} map {name} = {}",
            encoder.program.describe(value, &format!("\n{comment}  "))
        )?;
    }
    if as_lp {
        encoder
            .program
            .write_lp(&(cost * if maximize { -1 } else { 1 }), maximize, out)
    } else {
        encoder.program.write_mps(&cost, out)
    }
}
