//! Prints one case by its template.

use super::field::{self, Side};
use super::template::{Kind, Slot, Step, Template};
use crate::error::{Error, Result};
use crate::ir::{Field, IndexRange};
use crate::lang::{Base, Declaration, Model};

/// The values that a text is made from.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub model: &'a Model,
    pub side: Side,
    pub instance: &'a [Field],
    /// Per variable; empty for an input.
    pub variables: &'a [Option<Field>],
    pub objective: Option<i64>,
}

impl<'a> Values<'a> {
    pub fn of_instance(model: &'a Model, instance: &'a [Field]) -> Self {
        Self {
            model,
            side: Side::Input,
            instance,
            variables: &[],
            objective: None,
        }
    }

    pub fn declaration(&self, target: usize) -> &'a Declaration {
        &self.side.declarations(self.model)[target]
    }

    pub fn get(&self, target: usize) -> Result<&'a Field> {
        let found = match self.side {
            Side::Input => self.instance.get(target),
            Side::Output => self.variables.get(target).and_then(Option::as_ref),
        };
        let name = &self.declaration(target).name;
        found.ok_or_else(|| Error::input(format!("there is no value of `{name}` to print")))
    }

    /// The names of an enum's members; none without an enum.
    pub fn names(&self, enumeration: Option<&str>) -> Result<Vec<String>> {
        enumeration.map_or(Ok(Vec::new()), |name| {
            self.model
                .enum_names(name, &field::all_known(self.instance))
        })
    }

    fn column(&self, target: usize) -> Result<Column<'a>> {
        Ok(Column {
            value: self.get(target)?,
            names: self.names(field::named_enum(self.model, self.declaration(target)))?,
        })
    }

    pub fn write(&self, template: &Template, out: &mut Vec<u8>) -> Result<()> {
        let mut drops_break = false;
        for step in &template.steps {
            match step {
                Step::Literal(literal) => {
                    out.extend_from_slice(&literal.text.as_bytes()[usize::from(drops_break)..])
                }
                Step::Slot(slot) => {
                    let start = out.len();
                    self.write_slot(slot, out)?;
                    // A program that reads by lines expects none for a table without rows.
                    drops_break =
                        slot.drops_empty_line && out.len() == start && self.is_table(slot);
                }
            }
        }
        Ok(())
    }

    fn is_table(&self, slot: &Slot) -> bool {
        let axes = |declared: &Declaration| declared.rank + usize::from(declared.is_set);
        matches!(slot.kind, Kind::Columns(_))
            || slot
                .kind
                .targets()
                .iter()
                .any(|&target| axes(self.declaration(target)) > 1)
    }

    fn write_slot(&self, slot: &Slot, out: &mut Vec<u8>) -> Result<()> {
        match slot.kind {
            Kind::Value(target) => {
                let column = self.column(target)?;
                let along_line = slot.runs_along_line(self.declaration(target));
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
                    .map(|&target| self.column(target))
                    .collect::<Result<_>>()?;
                if let Some(odd) = columns
                    .iter()
                    .position(|column| column.len() != columns[0].len())
                {
                    let [first, odd] =
                        [0, odd].map(|column| &self.declaration(targets[column]).name);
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
                let (declaration, value) = (self.declaration(target), self.get(target)?);
                let domain = if declaration.is_set || declaration.base == Base::Bool {
                    None
                } else {
                    self.side
                        .frame(self.model, target, &field::all_known(self.instance))?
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
                let count = self
                    .get(target)?
                    .cells
                    .iter()
                    .filter(|&flag| flag != 0)
                    .count();
                write_number(count as i64, out);
            }
            Kind::Which(target) => self.column(target)?.write_which(out),
            Kind::Objective => {
                let missing = || Error::input("there is no value of the objective to print");
                write_number(self.objective.ok_or_else(missing)?, out);
            }
        }
        Ok(())
    }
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
            for index in crate::ir::IndexRange::indices(axes, position) {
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

pub fn write_number(value: i64, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

pub fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).expect("only whole characters are written")
}
