//! The values that a text is printed from, in any notation.

use super::field::{self, Side};
use super::formulas::Formulas;
use crate::error::{Error, Result};
use crate::ir::Field;
use crate::lang::{Declaration, Model};

#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub model: &'a Model,
    pub formulas: Option<&'a Formulas>,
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
            formulas: None,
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
}

pub fn write_number(value: i64, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

pub fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).expect("only whole characters are written")
}
