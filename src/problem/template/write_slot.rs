//! Prints whole values: scalars, tables, grids of characters and lists of indices.

use super::slot::{Kind, Slot};
use crate::error::{Error, Result};
use crate::ir::{Field, IndexRange};
use crate::lang::{Base, Declaration};
use crate::problem::field;
use crate::problem::values::{Values, write_number};

fn column_of<'a>(values: &Values<'a>, target: usize) -> Result<Column<'a>> {
    Ok(Column {
        value: values.get(target)?,
        names: values.names(field::named_enum(values.model, values.declaration(target)))?,
    })
}

pub fn is_table(values: &Values, slot: &Slot) -> bool {
    let axes = |declared: &Declaration| declared.rank + usize::from(declared.is_set);
    matches!(slot.kind, Kind::Columns(_))
        || slot
            .kind
            .targets()
            .iter()
            .any(|&target| axes(values.declaration(target)) > 1)
}

pub fn write_slot(values: &Values, slot: &Slot, out: &mut Vec<u8>) -> Result<()> {
    match slot.kind {
        Kind::Value(target) => {
            let column = column_of(values, target)?;
            let along_line = slot.runs_along_line(values.declaration(target));
            let width = column
                .value
                .dims
                .last()
                .filter(|_| along_line)
                .map_or(1, |dim| dim.len());
            write_table(&[column], width, out);
        }
        Kind::Columns(ref targets) => {
            let columns: Vec<_> = targets
                .iter()
                .map(|&target| column_of(values, target))
                .collect::<Result<_>>()?;
            if let Some(odd) = columns
                .iter()
                .position(|column| column.len() != columns[0].len())
            {
                let [first, odd] = [0, odd].map(|column| &values.declaration(targets[column]).name);
                return Err(Error::input(format!(
                    "`{first}` and `{odd}` differ in length, so they cannot be printed side by side"
                )));
            }
            write_table(&columns, 1, out);
        }
        Kind::Letters {
            target,
            ref alphabet,
            quoted,
        } => {
            let (declaration, value) = (values.declaration(target), values.get(target)?);
            let domain = if declaration.is_set || declaration.base == Base::Bool {
                None
            } else {
                values
                    .side
                    .frame(values.model, target, &field::all_known(values.instance))?
                    .domain
            };
            let width = value
                .universe
                .or(value.dims.last().copied())
                .map_or(1, IndexRange::len);
            alphabet
                .write(&value.cells, domain.as_ref(), width, quoted, out)
                .map_err(|value| {
                    let name = &declaration.name;
                    Error::input(format!(
                        "the format has no character for the value {value} of `{name}`"
                    ))
                })?;
        }
        Kind::Count(target) => {
            let count = values
                .get(target)?
                .cells
                .iter()
                .filter(|&flag| flag != 0)
                .count();
            write_number(count as i64, out);
        }
        Kind::Which(target) => column_of(values, target)?.write_which(out),
        Kind::Objective => {
            let missing = || Error::input("there is no value of the objective to print");
            write_number(values.objective.ok_or_else(missing)?, out);
        }
    }
    Ok(())
}

struct Column<'a> {
    value: &'a Field,
    names: Vec<String>,
}

impl Column<'_> {
    fn len(&self) -> usize {
        IndexRange::volume(&self.value.dims)
    }

    fn write_token(&self, value: i64, out: &mut Vec<u8>) {
        match field::member_name(&self.names, value) {
            Some(name) => out.extend_from_slice(name.as_bytes()),
            None => write_number(value, out),
        }
    }

    /// A set within an array is its size and then its members.
    fn write_cell(&self, position: usize, out: &mut Vec<u8>) {
        if self.value.universe.is_none() {
            return self.write_token(self.value.cells.get(position), out);
        }
        let members = field::members(self.value, position);
        write_number(members.clone().count() as i64, out);
        for member in members {
            out.push(b' ');
            self.write_token(member, out);
        }
    }

    fn write_which(&self, out: &mut Vec<u8>) {
        let Field {
            dims,
            universe,
            cells,
            ..
        } = self.value;
        let axes = universe
            .as_ref()
            .map_or(dims.as_slice(), std::slice::from_ref);
        let mut separator = None;
        for position in (0..cells.len()).filter(|&position| cells.get(position) != 0) {
            for index in IndexRange::indices(axes, position) {
                out.extend(separator.replace(b' '));
                self.write_token(index, out);
            }
            if axes.len() > 1 {
                separator = Some(b'\n');
            }
        }
    }
}

fn write_table(columns: &[Column], width: usize, out: &mut Vec<u8>) {
    let mut separator = None;
    for start in (0..columns[0].len()).step_by(width.max(1)) {
        for position in start..start + width {
            for column in columns {
                out.extend(separator.replace(b' '));
                column.write_cell(position, out);
            }
        }
        separator = Some(b'\n');
    }
}
