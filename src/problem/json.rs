//! Instances and answers as JSON, in MiniZinc's conventions.

use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::{Map, Value, json};

use super::cursor::{Fault, Scan, is_blank};
use super::datum::OBJECTIVE;
use super::field::{self, Side};
use super::values::Values;
use crate::error::Result;
use crate::ir::IndexRange;
use crate::lang::{Assignment, Base, Datum, Model};

/// Whether a text begins as an object does, and not as a list of strings.
pub fn is_likely(text: &str) -> bool {
    let mut pieces = text
        .split('"')
        .map(|piece| piece.trim_start_matches(is_blank));
    text.trim_start_matches(is_blank).starts_with('{')
        && pieces.nth(2).is_some_and(|piece| piece.starts_with(':'))
}

/// Reads an object as a list, because a map would drop a repeated key unnoticed.
struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(String, Value)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object that gives each name its value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

pub fn parse(model: &Model, side: Side, text: &str) -> Scan<Vec<Assignment>> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let entries = parser
        .deserialize_map(Entries)
        .and_then(|entries| parser.end().map(|()| entries));
    let entries = entries.map_err(|error| {
        let lines = text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let message = error.to_string();
        Fault::new(
            at,
            message
                .rsplit_once(" at line ")
                .map_or(&*message, |(cause, _)| cause),
        )
    })?;
    let mut from = 0;
    // MiniZinc passes over keys such as `_comment`.
    let is_read = |name: &str| {
        !model.ignores(name)
            && (name == OBJECTIVE || !name.starts_with('_') || side.find(model, name).is_ok())
    };
    let entries = entries.iter().filter(|entry| is_read(&entry.0));
    let assignments = entries.map(|(name, value)| {
        let key = format!("\"{name}\"");
        let offset = text[from..].find(&key).map_or(from, |at| from + at);
        from = if text[offset..].starts_with(&key) {
            offset + key.len()
        } else {
            offset
        };
        assignment(model, side, name, value, offset)
    });
    assignments.collect()
}

pub fn assignment(
    model: &Model,
    side: Side,
    name: &str,
    value: &Value,
    offset: usize,
) -> Scan<Assignment> {
    let declared = side
        .declarations(model)
        .iter()
        .find(|declared| declared.name == name);
    let value = match declared {
        Some(declared) => array(value, declared.rank, declared.is_set || declared.is_enum),
        None if name == OBJECTIVE => element(value, false),
        None => {
            return Err(Fault::new(
                offset,
                side.find(model, name).err().unwrap_or_default(),
            ));
        }
    };
    let value = value.map_err(|message| Fault::new(offset, format!("in `{name}`: {message}")))?;
    let name = name.to_owned();
    Ok(Assignment {
        name,
        offset,
        value,
    })
}

/// Lists nested `rank` deep, or one flat list.
fn array(value: &Value, rank: usize, of_sets: bool) -> Result<Datum, String> {
    if rank == 0 {
        return element(value, of_sets);
    }
    let (mut level, mut dims) = (vec![value], Vec::new());
    let flat = value
        .as_array()
        .filter(|items| rank > 1 && !items.is_empty() && !items.iter().any(Value::is_array));
    if let Some(items) = flat {
        level = items.iter().collect();
    }
    for _ in 0..if flat.is_some() { 0 } else { rank } {
        let lists: Option<Vec<_>> = level.iter().map(|value| value.as_array()).collect();
        let lists = lists.ok_or_else(|| format!("expected lists nested {rank} deep"))?;
        let length = lists.first().map_or(0, |list| list.len());
        if let Some(row) = lists.iter().position(|list| list.len() != length) {
            return Err(format!(
                "row {} has {} values, but row 1 has {length}",
                row + 1,
                lists[row].len()
            ));
        }
        dims.push(IndexRange::of_length(length));
        level = lists.into_iter().flatten().collect();
    }
    let items = level
        .into_iter()
        .map(|value| element(value, of_sets))
        .collect::<Result<_, _>>()?;
    Ok(Datum::Array {
        dims,
        explicit: false,
        items,
    })
}

fn element(value: &Value, is_set: bool) -> Result<Datum, String> {
    let only = |key: &str| {
        value
            .as_object()
            .filter(|object| object.len() == 1)?
            .get(key)
    };
    let members = only("set").unwrap_or(value).as_array().filter(|_| is_set);
    if let Some(members) = members {
        return members
            .iter()
            .map(member)
            .collect::<Result<_, _>>()
            .map(Datum::Set);
    }
    // A member of an enum without names, as MiniZinc prints it.
    if let (Some(name), Some(number)) = (value["e"].as_str(), value["i"].as_u64()) {
        return Ok(Datum::Name(format!("{name}{number}")));
    }
    match only("e").unwrap_or(value) {
        Value::Bool(value) => Ok(Datum::Bool(*value)),
        Value::String(name) => Ok(Datum::Name(name.clone())),
        Value::Number(number) => number
            .as_i64()
            .map(Datum::Int)
            .ok_or_else(|| format!("{number} is not a 64-bit integer")),
        Value::Null => Err("null is not a value".to_owned()),
        Value::Array(_) => Err("expected a single value, found a list".to_owned()),
        Value::Object(_) => Err(
            "an object must be {\"e\": name} for an enum, or {\"set\": [...]} for a set".to_owned(),
        ),
    }
}

/// A member of a set, or a range of them as `[low, high]`.
fn member(value: &Value) -> Result<Datum, String> {
    match value.as_array().map(Vec::as_slice) {
        None => element(value, false),
        Some([single]) => element(single, false),
        Some([low, high]) if low.is_i64() && high.is_i64() => Ok(Datum::Range(
            low.as_i64().unwrap_or(1),
            high.as_i64().unwrap_or(0),
        )),
        Some(_) => Err("a range in a set must be [low, high]".to_owned()),
    }
}

/// One key per target, and the objective if there is one.
pub fn object(values: Values, targets: impl IntoIterator<Item = usize>) -> Result<Value> {
    let mut object = Map::new();
    for target in targets {
        object.insert(
            values.declaration(target).name.clone(),
            value(values, target)?,
        );
    }
    object.extend(
        values
            .objective
            .map(|value| (OBJECTIVE.to_owned(), json!(value))),
    );
    Ok(Value::Object(object))
}

fn value(values: Values, target: usize) -> Result<Value> {
    let (declaration, value) = (values.declaration(target), values.get(target)?);
    if declaration.is_enum {
        return Ok(json!(values.names(Some(&declaration.name))?));
    }
    let names = values.names(field::enum_of(declaration))?;
    let token = |value: i64| match field::member_name(&names, value) {
        Some(name) => json!(name),
        None if declaration.base == Base::Bool && (0..=1).contains(&value) => json!(value == 1),
        None => json!(value),
    };
    let cell = |position: usize| match value.universe {
        Some(_) => json!({ "set": field::members(value, position).map(token).collect::<Value>() }),
        None => token(value.cells.get(position)),
    };
    Ok(nest(&value.dims, 0, &cell))
}

fn nest(dims: &[IndexRange], start: usize, cell: &dyn Fn(usize) -> Value) -> Value {
    let Some((first, rest)) = dims.split_first() else {
        return cell(start);
    };
    let stride = IndexRange::volume(rest);
    let length = if stride == 0 { 0 } else { first.len() };
    (0..length)
        .map(|index| nest(rest, start + index * stride, cell))
        .collect()
}
