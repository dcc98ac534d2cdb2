//! How the cells of inputs and variables are grouped into Python's values. `claims.py` has the
//! same two types, and reads a returned value by them.

use itertools::Itertools;
use serde::Serialize;

use crate::error::Result;
use crate::ir::{Field, IndexRange};
use crate::lang::{Base, Declaration, Known, Model};

/// An input or a variable, on one instance.
#[derive(Clone, Debug, Serialize)]
pub struct Form {
    pub name: String,
    /// "bool", "int" or "enum": of a cell, or of a set's members.
    pub base: &'static str,
    /// The length of each dimension.
    pub dims: Vec<usize>,
    /// For sets, the least and the greatest possible member. A set is one flag for each.
    pub universe: Option<[i64; 2]>,
    /// An enum's members, which count from 1.
    pub names: Vec<String>,
    /// A variable without a definition.
    pub is_answer: bool,
    /// An input `enum E;`. Its one cell is its size, and its value the list of its names.
    pub is_enum: bool,
}

/// What a function may return on one instance.
#[derive(Debug, Serialize)]
pub struct Layout {
    pub has_objective: bool,
    /// In the model's order.
    pub variables: Vec<Form>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// A set is a list.
    Json,
    Python,
}

impl Layout {
    pub fn of(model: &Model, instance: &[Field]) -> Result<Self> {
        let known = instance.iter().map(Some).collect_vec();
        let form = |(variable, declared): (usize, &Declaration)| {
            let frame = model.variable_frame(variable, &known)?;
            let dims = frame.dims.iter().flatten().copied().collect_vec();
            let (low, high) = (frame.domain.and_then(|domain| domain.hull())).unwrap_or((1, 0));
            let universe = declared.is_set.then_some(IndexRange { low, high });
            Form::new(model, declared, &dims, universe, &known)
        };
        let variables = model.variables().iter().enumerate().map(form);
        Ok(Self {
            has_objective: model.sense().is_some(),
            variables: variables.try_collect()?,
        })
    }
}

impl Form {
    /// Of the input at this place. Only the sizes and the enums of the instance matter.
    pub fn of_input(model: &Model, input: usize, instance: &[Field]) -> Result<Self> {
        let (field, known) = (&instance[input], instance.iter().map(Some).collect_vec());
        let declared = &model.inputs()[input];
        Self::new(model, declared, &field.dims, field.universe, &known)
    }

    fn new(
        model: &Model,
        declared: &Declaration,
        dims: &[IndexRange],
        universe: Option<IndexRange>,
        known: &Known,
    ) -> Result<Self> {
        let (base, names) = match &declared.base {
            _ if declared.is_enum => ("enum", model.enum_names(&declared.name, known)?),
            Base::Enum(name) => ("enum", model.enum_names(name, known)?),
            Base::Bool => ("bool", Vec::new()),
            Base::Int | Base::Float => ("int", Vec::new()),
        };
        Ok(Self {
            name: declared.name.clone(),
            dims: dims.iter().map(|dim| dim.len()).collect(),
            universe: universe.map(|range| [range.low, range.high]),
            is_answer: declared.is_answer,
            is_enum: declared.is_enum,
            base,
            names,
        })
    }

    /// Adds the value that these cells make.
    pub fn write(&self, cells: &[i64], syntax: Syntax, out: &mut String) {
        match self.is_enum {
            true => list(1..=cells[0], "[]", syntax, out, |member, out| {
                self.write_cell(member, syntax, out)
            }),
            false => self.write_part(&self.dims, cells, syntax, out),
        }
    }

    fn write_part(&self, dims: &[usize], cells: &[i64], syntax: Syntax, out: &mut String) {
        match (dims, self.universe) {
            ([], None) => self.write_cell(cells[0], syntax, out),
            ([], Some(_)) if syntax == Syntax::Python && !cells.contains(&1) => *out += "set()",
            ([], Some([low, _])) => {
                let members = cells.iter().positions(|&flag| flag != 0);
                let brackets = if syntax == Syntax::Json { "[]" } else { "{}" };
                list(members, brackets, syntax, out, |place, out| {
                    self.write_cell(low + place as i64, syntax, out)
                })
            }
            ([length, rest @ ..], _) => {
                let stride = cells.len() / length.max(&1);
                list(0..*length, "[]", syntax, out, |row, out| {
                    self.write_part(rest, &cells[row * stride..][..stride], syntax, out)
                })
            }
        }
    }

    #[inline]
    fn write_cell(&self, cell: i64, syntax: Syntax, out: &mut String) {
        let name = || self.names.get(usize::try_from(cell - 1).ok()?);
        match (self.base, syntax) {
            ("bool", Syntax::Json) => *out += if cell == 0 { "false" } else { "true" },
            ("bool", Syntax::Python) => *out += if cell == 0 { "False" } else { "True" },
            // A JSON string is a Python string too.
            ("enum", _) => *out += &serde_json::json!(name()).to_string(),
            _ => *out += itoa::Buffer::new().format(cell),
        }
    }
}

fn list<T>(
    items: impl Iterator<Item = T>,
    brackets: &str,
    syntax: Syntax,
    out: &mut String,
    write: impl Fn(T, &mut String),
) {
    *out += &brackets[..1];
    for (place, item) in items.enumerate() {
        if place > 0 {
            *out += if syntax == Syntax::Json { "," } else { ", " };
        }
        write(item, out);
    }
    *out += &brackets[1..];
}
