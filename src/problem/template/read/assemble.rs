//! Puts together the arrays that came cell by cell.
//!
//! In an input, a cell that the text leaves out has the value of its domain that is nearest 0. In
//! an output nothing is claimed of it, unless it is missing from lists of places.

use itertools::Itertools;

use super::cells::SparseArray;
use super::reader::Reader;
use crate::ir::{Cells, Domain, Field, IndexRange};
use crate::lang::Frame;
use crate::problem::cursor::{Fault, Scan};
use crate::problem::field::{self, MAX_NUMBERS, Side};
use crate::problem::template::evaluate::{cell_name, position};
use crate::problem::template::step::Template;

/// Completes the inputs that no step after this one names, as far as their frames are known.
pub fn complete_inputs(reader: &mut Reader, template: &Template, step: usize) -> Scan<()> {
    let is_due = |reader: &Reader, &&(input, last): &&(usize, usize)| {
        last <= step && reader.reading.fields[input].is_none()
    };
    // Each round completes an input, which others may have waited for.
    for _ in 0..template.partial_inputs.len() {
        let due = template
            .partial_inputs
            .iter()
            .filter(|input| is_due(reader, input));
        let due = due.map(|input| input.0).collect_vec();
        let mut has_changed = false;
        for &input in &due {
            imply_sizes(reader, template, input)?;
            if let Some(frame) = reader
                .frame(input)?
                .filter(|_| reader.reading.fields[input].is_none())
            {
                let (value, _) = assemble(reader, input, &frame)?;
                reader.assign(input, value, reader.cursor.at)?;
                reader.check_ready_inputs()?;
                has_changed = true;
            }
        }
        if !has_changed {
            break;
        }
    }
    Ok(())
}

/// The greatest index that the text has used in a dimension.
fn reach(array: &SparseArray, is_set: bool, dim: usize) -> Option<i64> {
    let cells = if is_set { &array.lists } else { &array.cells };
    cells.keys().map(|indices| indices[dim]).max()
}

/// A size that the text does not state is the least with room for every array that has it.
fn imply_sizes(reader: &mut Reader, template: &Template, input: usize) -> Scan<()> {
    let model = reader.model;
    let sizes = |input: usize| {
        (0..model.inputs()[input].rank)
            .filter_map(move |dim| Some((dim, model.size_input(input, dim)?)))
    };
    for (_, (size, shift)) in sizes(input) {
        if !template.implied_sizes.contains(&size) || reader.reading.fields[size].is_some() {
            continue;
        }
        let mut length = 0;
        for &(other, _) in &template.partial_inputs {
            for (dim, _) in sizes(other).filter(|own| own.1 == (size, shift)) {
                let first = field::first_index(model, other, dim);
                let last = reach(reader.sparse(other), model.inputs()[other].is_set, dim);
                length =
                    length.max(last.map_or(0, |last| last.saturating_sub(first).saturating_add(1)));
            }
        }
        let value = length.saturating_add(shift);
        let domain = reader.frame(size)?.and_then(|frame| frame.domain);
        let value = domain
            .and_then(|domain| domain.at_least(value))
            .unwrap_or(value);
        reader.assign(size, Field::scalar(value), reader.cursor.at)?;
        reader.check_later(size, reader.cursor.at, Vec::new());
        reader.check_ready_inputs()?;
    }
    Ok(())
}

pub fn complete_variables(reader: &mut Reader) -> Scan<()> {
    for variable in 0..reader.arrays.len() {
        let SparseArray { cells, lists } = &reader.arrays[variable];
        let Some(frame) = (!cells.is_empty() || !lists.is_empty())
            .then(|| reader.frame(variable))
            .transpose()?
            .flatten()
        else {
            continue;
        };
        match assemble(reader, variable, &frame)? {
            (value, given) if given.len() == value.cells.len() => {
                reader.assign(variable, value, reader.cursor.at)?
            }
            (value, given) => {
                let cells = given.into_iter().map(|cell| (cell, value.cells.get(cell)));
                reader.reading.parts.push((variable, cells.collect()));
            }
        }
    }
    Ok(())
}

/// The value, and for a variable the positions of the cells that the text decides.
fn assemble(reader: &mut Reader, target: usize, frame: &Frame) -> Scan<(Field, Vec<usize>)> {
    let (declared, end) = (reader.declaration(target), reader.cursor.at);
    let (name, array) = (&declared.name, std::mem::take(reader.sparse(target)));
    let open = |dim| IndexRange {
        low: 1,
        high: reach(&array, declared.is_set, dim).unwrap_or(0).max(0),
    };
    let dims = frame
        .dims
        .iter()
        .enumerate()
        .map(|(dim, range)| range.unwrap_or_else(|| open(dim)))
        .collect_vec();
    let members = || {
        Domain::from_values(
            array
                .cells
                .keys()
                .filter_map(|indices| indices.last().copied()),
        )
    };
    let universe = match &frame.domain {
        _ if !declared.is_set => None,
        None if reader.side == Side::Output => {
            return Err(Fault::new(
                end,
                format!("the members of `{name}` need a domain"),
            ));
        }
        domain => Some(field::hull(&domain.clone().unwrap_or_else(members))),
    };
    let axes = dims.iter().copied().chain(universe).collect_vec();
    // Cells that are left out take no room in the text, so they count against the limit on flags.
    let volume = field::volume(name, &axes, MAX_NUMBERS).and_then(|volume| {
        field::reserve(
            name,
            8 * volume.saturating_sub(array.cells.len()),
            &mut reader.flags_left,
        )
        .map(|()| volume)
    });
    let volume = volume.map_err(|why| Fault::new(end, why))?;
    let lists_places = !declared.is_set && !array.lists.is_empty();
    let blank = match &frame.domain {
        Some(domain) if !declared.is_set && !lists_places => domain.nearest(0),
        Some(domain) if lists_places => {
            let unlisted =
                domain.difference(&Domain::from_values(array.lists.keys().map(|list| list[0])));
            unlisted
                .nth(0)
                .filter(|_| unlisted.size() == 1 && domain.size() == 2)
                .or(unlisted.contains(0).then_some(0))
        }
        _ => Some(0),
    };
    let (mut cells, mut is_given) = (vec![blank.unwrap_or(0); volume], vec![false; volume]);
    let mut first_fault: Option<Fault> = None;
    let mut refuse = |at, why| {
        if first_fault.as_ref().is_none_or(|fault| at < fault.at) {
            first_fault = Some(Fault::new(at, why));
        }
    };
    for (indices, &(value, at)) in &array.cells {
        let checked = if declared.is_set {
            indices[indices.len() - 1]
        } else {
            value
        };
        // An output's stray value is a wrong answer, which is for the judge to say.
        let domain = frame
            .domain
            .as_ref()
            .filter(|_| reader.side == Side::Input || declared.is_set);
        match (
            domain.filter(|domain| !domain.contains(checked)),
            position(name, &axes, indices),
        ) {
            (Some(domain), _) => {
                let cell = cell_name(name, &indices[..dims.len()]);
                let cell = if declared.is_set {
                    format!("a member of {cell}")
                } else {
                    cell
                };
                refuse(at, field::outside(&cell, checked, domain));
            }
            (None, Ok(cell)) => (cells[cell], is_given[cell]) = (value, true),
            (None, Err(why)) => refuse(at, why),
        }
    }
    if let Some(width) = universe.map(IndexRange::len) {
        for (indices, &(_, at)) in &array.lists {
            match position(name, &dims, indices) {
                Ok(set) => is_given[set * width..][..width].fill(true),
                Err(why) => refuse(at, why),
            }
        }
    }
    first_fault.map_or(Ok(()), Err)?;
    if let Some(cell) = is_given
        .iter()
        .position(|is_given| !is_given)
        .filter(|_| blank.is_none())
    {
        let why = match lists_places {
            true => format!("{} is in none of the lists", dims[0].low + cell as i64),
            false => format!("the domain of `{name}` is empty"),
        };
        return Err(Fault::new(end, why));
    }
    let given = (0..volume).filter(|&cell| lists_places || is_given[cell]);
    let given = given
        .take(if reader.side == Side::Output {
            volume
        } else {
            0
        })
        .collect();
    Ok((
        Field {
            universe,
            ..Field::array(dims, Cells::Ints(cells))
        },
        given,
    ))
}
