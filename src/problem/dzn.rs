//! MiniZinc's data notation, and the lines that MiniZinc prints around a solution.

use std::ops::Range;

use itertools::Itertools;

use super::cursor::{is_blank, trim_end};
use super::datum::{self, OBJECTIVE, index_sets};
use super::field;
use super::values::Values;
use crate::error::Result;
use crate::ir::{Field, IndexRange};
use crate::lang::{Assignment, Base, DataFile, Model};
use crate::source::Source;

pub const UNSATISFIABLE: &str = "=====UNSATISFIABLE=====";
const END_OF_SOLUTION: &str = "----------";
const END_OF_SEARCH: &str = "==========";

/// Whether a text begins as a dzn file does, with a comment or an assignment.
pub fn is_likely(text: &str) -> bool {
    let text = text.trim_start_matches(is_blank);
    let after_name = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    text.starts_with('%')
        || text.starts_with("/*")
        || after_name.trim_start_matches(is_blank).starts_with('=')
}

/// The assignments of an output for this instance, or with none those of an instance. A value may
/// use the model's parameters, and so the file's other values, in any order.
pub fn parse(model: &Model, instance: &[Field], source: &Source) -> Result<Vec<Assignment>> {
    let mut file = DataFile::parse(model, &tidy(source), &field::all_known(instance))?;
    let (mut waiting, mut assignments) = ((0..file.count()).collect_vec(), Vec::new());
    let mut fields = Vec::new();
    loop {
        let known = match instance {
            [] => field::so_far(&fields),
            _ => field::all_known(instance),
        };
        let before = assignments.len();
        for index in std::mem::take(&mut waiting) {
            match file.assignment(index, &known)? {
                Some(assignment) => assignments.push(assignment),
                None => waiting.push(index),
            }
        }
        match waiting.first() {
            None => return Ok(assignments),
            Some(&index) if assignments.len() == before => return Err(file.stuck(index)),
            Some(_) => {
                fields = datum::inputs_so_far(model, &assignments)
                    .map_err(|fault| fault.in_source(source))?
            }
        }
    }
}

/// A text without the odd spaces and the ending that neither dzn nor JSON allows.
pub fn tidy(source: &Source) -> Source {
    only(source, 0..trim_end(&source.text).len())
}

/// The part of `source` in `range`, at the same offsets, with odd spaces made plain.
fn only(source: &Source, range: Range<usize>) -> Source {
    let mut text = String::with_capacity(range.end);
    for (at, c) in source.text[..range.end].char_indices() {
        if c != '\n' && (at < range.start || is_blank(c)) {
            text.extend(std::iter::repeat_n(' ', c.len_utf8()));
        } else {
            text.push(c);
        }
    }
    Source::new(&source.name, text)
}

/// The last solution of an output, without MiniZinc's separators. Text after the last
/// separator is kept, since it is either a later solution or something to complain about.
pub fn last_solution(source: &Source) -> Source {
    let is_content = |line: &str| !line.is_empty() && !line.starts_with('%');
    let (mut solution, mut is_closed, mut at) = (0..0, false, 0);
    for line in trim_end(&source.text).split_inclusive('\n') {
        match line.trim_matches(is_blank) {
            END_OF_SOLUTION => is_closed = true,
            END_OF_SEARCH if is_closed => {}
            content if is_content(content) => {
                let start = if std::mem::take(&mut is_closed) {
                    at
                } else {
                    solution.start
                };
                solution = start..at + line.len();
            }
            _ => {}
        }
        at += line.len();
    }
    only(source, solution)
}

/// One assignment per target, and the objective if there is one.
pub fn write(values: Values, targets: impl IntoIterator<Item = usize>) -> Result<String> {
    let mut text = String::new();
    for target in targets {
        text += &format!(
            "{} = {};\n",
            values.declaration(target).name,
            value(values, target)?
        );
    }
    text.extend(
        values
            .objective
            .map(|value| format!("{OBJECTIVE} = {value};\n")),
    );
    Ok(text)
}

fn value(values: Values, target: usize) -> Result<String> {
    let (declaration, value) = (values.declaration(target), values.get(target)?);
    if declaration.is_enum {
        let names = values.names(Some(&declaration.name))?;
        return Ok(format!(
            "{{{}}}",
            names.iter().map(|name| identifier(name)).join(", ")
        ));
    }
    let names = values.names(field::enum_of(declaration))?;
    let token = |value: i64| match field::member_name(&names, value) {
        Some(name) => identifier(name),
        None if declaration.base == Base::Bool && (0..=1).contains(&value) => {
            (value == 1).to_string()
        }
        None => value.to_string(),
    };
    let cell = |position: usize| match value.universe {
        Some(_) => format!(
            "{{{}}}",
            field::members(value, position).map(token).join(", ")
        ),
        None => token(value.cells.get(position)),
    };
    let cells = |range: Range<usize>| range.map(cell).join(", ");
    let volume = IndexRange::volume(&value.dims);
    Ok(match value.dims[..] {
        [] => cell(0),
        [IndexRange { low: 1, .. }] => format!("[{}]", cells(0..volume)),
        [
            IndexRange { low: 1, .. },
            columns @ IndexRange { low: 1, .. },
        ] if volume > 0 => {
            let mut rows = (0..volume)
                .step_by(columns.len())
                .map(|start| cells(start..start + columns.len()));
            format!("[|\n  {} |]", rows.join(" |\n  "))
        }
        _ => format!(
            "array{}d({}, [{}])",
            value.dims.len(),
            index_sets(&value.dims),
            cells(0..volume)
        ),
    })
}

/// A name as MiniZinc takes it: JSON data may have names with spaces, which need quotes here.
fn identifier(name: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_()".contains(c);
    if name.starts_with('\'')
        || (name.starts_with(char::is_alphabetic) && name.chars().all(is_plain))
    {
        name.to_owned()
    } else {
        format!("'{name}'")
    }
}
