//! Values as text, for the messages of asserts and the labels of checks.

use std::fmt::Write;
use std::rc::Rc;

use itertools::Itertools;

use super::machine::{Eval, Machine};
use super::value::{Array, Num, Value};
use crate::lang::program::Term;
use crate::lang::types::Scalar;

/// How many items of an array or a set are shown.
const MAX_SHOWN: usize = 100;

impl<'a> Machine<'a> {
    pub(super) fn show(&mut self, value: &Value<'a>, scalar: Scalar) -> Eval<Value<'a>> {
        if !self.in_message {
            let nodes = value.open_nodes();
            if !nodes.is_empty() {
                return Err(self.not_fixed(nodes, "a string"));
            }
        }
        self.spend(value.cells().len())?;
        Ok(Value::Text(Rc::new(self.text(value, scalar))))
    }

    fn text(&self, value: &Value<'a>, scalar: Scalar) -> String {
        let list = |items: &mut dyn Iterator<Item = Value<'a>>| {
            let shown = items
                .take(MAX_SHOWN)
                .map(|item| self.text(&item, scalar))
                .join(", ");
            if items.next().is_some() {
                shown + ", ..."
            } else {
                shown
            }
        };
        match (value, scalar) {
            (Value::Num(Num::Open(_)), _) => "?".to_owned(),
            (Value::Num(Num::Fixed(number)), _) => self.number_text(*number, scalar),
            (Value::Float(number), _) => format!("{number:?}"),
            (Value::Text(text), _) => format!("{text:?}"),
            (Value::Array(array), _) => format!("[{}]", list(&mut array.iter())),
            (Value::Set(set), _) => match set.fixed() {
                None => "?".to_owned(),
                Some(domain) if scalar == Scalar::Int && domain.ranges().len() == 1 => {
                    domain.to_string()
                }
                Some(domain) => format!(
                    "{{{}}}",
                    list(&mut domain.values().map(|member| Num::Fixed(member).into()))
                ),
            },
        }
    }

    pub fn number_text(&self, number: i64, scalar: Scalar) -> String {
        match scalar {
            Scalar::Bool => (number != 0).to_string(),
            Scalar::Enum(id) => self.member_name(id, number),
            _ => number.to_string(),
        }
    }

    /// The name of an enum's member; one is made up when nobody gave it.
    pub(super) fn member_name(&self, id: usize, number: i64) -> String {
        let global = &self.program.globals[id];
        let given = global
            .input
            .and_then(|input| self.field(input))
            .map(|field| &field.names);
        let names = given.or(global.members.as_ref());
        let name = names.and_then(|names| names.get(usize::try_from(number).ok()?.checked_sub(1)?));
        name.cloned()
            .unwrap_or_else(|| format!("{}{number}", global.binder.name))
    }

    pub(super) fn join(&mut self, separator: &str, parts: &Array<'a>) -> Eval<Value<'a>> {
        let mut joined = String::new();
        for (position, part) in parts.iter().enumerate() {
            let Value::Text(part) = part else {
                return Err(self.error("type error: expected a string"));
            };
            self.allocate(
                1 + (separator.len() + part.len()) / 8,
                joined.len() + part.len(),
            )?;
            joined.extend([if position == 0 { "" } else { separator }, &part]);
        }
        Ok(Value::Text(Rc::new(joined)))
    }

    /// The text of an assert's message, as far as it is known. It cannot change any result.
    pub(super) fn message(&mut self, term: &'a Term) -> String {
        let (at, mode, was_in_message) = (self.at, self.context.mode, self.in_message);
        (self.context.mode, self.in_message) = (super::machine::Mode::Model, true);
        let text = self.catch(|machine| machine.value(term));
        (self.at, self.context.mode, self.in_message) = (at, mode, was_in_message);
        match text {
            Ok((Some(Value::Text(text)), _)) => text.to_string(),
            _ => "?".to_owned(),
        }
    }

    /// ` with i = 2, j = 3`, or nothing outside any generator.
    pub(super) fn indices(&self) -> String {
        let mut text = String::new();
        let innermost = self.context.loops.len().saturating_sub(8);
        for &(generator, slot) in &self.context.loops[innermost..] {
            if let value @ Value::Num(Num::Fixed(_)) = &self.stack[slot] {
                let lead = if text.is_empty() { " with" } else { "," };
                let _ = write!(
                    text,
                    "{lead} {} = {}",
                    generator.name,
                    self.text(value, generator.scalar)
                );
            }
        }
        text
    }
}
