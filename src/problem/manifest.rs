//! `problem.toml`, with the place of every entry kept for error messages.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::{Spanned, Value};

use crate::error::{Error, Result};
use crate::order::Ordered;
use crate::source::Source;

/// The newest layout of the manifest that is understood.
const VERSION: i64 = 1;

#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<i64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entries {
    version: Option<Spanned<i64>>,
    title: Option<String>,
    tie_break: Option<Spanned<String>>,
    reference: Option<Spanned<String>>,
    #[serde(default)]
    graph: BTreeMap<Spanned<String>, GraphEntry>,
    #[serde(default)]
    range: BTreeMap<String, Spanned<Value>>,
    #[serde(default)]
    format: BTreeMap<Spanned<String>, FormatEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [format.default]")]
pub struct FormatEntry {
    pub input: Option<Spanned<String>>,
    pub output: Option<Spanned<String>>,
    pub impossible: Option<Spanned<String>>,
    pub cases: Option<Spanned<i64>>,
    pub terminator: Option<Spanned<String>>,
    pub total: Option<BTreeMap<Spanned<String>, Spanned<Value>>>,
    pub tolerance: Option<Spanned<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a named table such as [graph.roads]")]
pub struct GraphEntry {
    pub vertices: Spanned<Value>,
    pub edges: Spanned<Vec<Spanned<String>>>,
    #[serde(default)]
    pub is: Vec<Spanned<String>>,
    #[serde(default)]
    pub directed: bool,
}

pub struct Manifest {
    source: Source,
    entries: Entries,
}

impl Manifest {
    pub fn parse(mut source: Source) -> Result<Self> {
        // Text copied from a web page has no-break spaces, which TOML does not count as space.
        source.text = source.text.replace('\u{a0}', " ");
        let text = source.text.trim_end_matches(['\u{1a}', '\n']);
        let entries = toml::from_str::<Entries>(text);
        // A newer manifest may have keys unknown here; its version is the real cause.
        let version = match &entries {
            Ok(entries) => entries.version.clone(),
            Err(_) => toml::from_str::<Versioned>(text)
                .ok()
                .and_then(|found| found.version),
        };
        if let Some(version) = version.filter(|version| *version.get_ref() != VERSION) {
            let number = *version.get_ref();
            let advice = if number > VERSION {
                "needs a newer Gainsay"
            } else {
                "does not exist"
            };
            let message =
                format!("manifest version {number} {advice}; this one reads version {VERSION}");
            return Err(source.error_at(version.span().start, message));
        }
        let entries = entries.map_err(|error| {
            let message = error
                .message()
                .trim_end()
                .replace("unknown field", "unknown key");
            let at = error.span().map_or(0, |span| span.start);
            let line = source.text.lines().nth(source.line_of(at) - 1);
            match line.is_some_and(|line| line.contains("..") && !line.contains(['"', '\''])) {
                true => source.error_at(at, "a range needs quotes, as in \"1..50\""),
                false => source.error_at(at, message),
            }
        })?;
        Ok(Self { source, entries })
    }

    pub fn title(&self) -> Option<String> {
        self.entries.title.clone()
    }

    pub fn tie_break(&self) -> Option<Source> {
        Some(self.in_place(self.entries.tie_break.as_ref()?))
    }

    pub fn reference(&self) -> Result<Option<String>> {
        match &self.entries.reference {
            Some(entry) if entry.get_ref().trim().is_empty() => Err(self.error(
                entry,
                "`reference` names a candidate, such as \"solutions/ok.cpp\"",
            )),
            entry => Ok(entry
                .as_ref()
                .map(|entry| entry.get_ref().trim().to_owned())),
        }
    }

    /// A string's text, padded so that its errors have the manifest's line and column.
    pub fn in_place(&self, entry: &Spanned<String>) -> Source {
        let before = self.source.text[..self.locate(entry, 0, entry.get_ref().len())].chars();
        let padding: String = before.map(|c| if c == '\n' { c } else { ' ' }).collect();
        Source::new(&self.source.name, padding + entry.get_ref())
    }

    /// The same for an entry that may be a number too.
    pub fn expression(&self, entry: &Spanned<Value>) -> Result<Source> {
        let text = match entry.get_ref() {
            Value::String(text) => text.clone(),
            Value::Integer(number) => number.to_string(),
            Value::Float(number) if number.fract() == 0.0 => format!("{number:.0}"),
            _ => return Err(self.error(entry, "write a whole number, or an expression in quotes")),
        };
        Ok(self.in_place(&Spanned::new(entry.span(), text)))
    }

    /// Such as `problem.toml:4`.
    pub fn place<T>(&self, entry: &Spanned<T>) -> String {
        let line = self.source.line_of(entry.span().start);
        format!("{}:{line}", self.source.name)
    }

    /// The graphs, in the order written.
    pub fn graphs(&self) -> impl Iterator<Item = (&Spanned<String>, &GraphEntry)> {
        let graphs = self.entries.graph.iter();
        graphs.ordered_by_key(|(name, _)| name.span().start)
    }

    pub fn ranges(&self) -> Result<Vec<(String, Source)>> {
        let entries = self.entries.range.iter();
        let in_order = entries.ordered_by_key(|(_, value)| value.span().start);
        in_order
            .map(|(name, value)| {
                let text = match value.get_ref() {
                    Value::String(text) => text.clone(),
                    Value::Integer(number) => number.to_string(),
                    _ => {
                        return Err(
                            self.error(value, "a range is a string such as \"1..50\", or a number")
                        );
                    }
                };
                Ok((name.clone(), Source::new(self.place(value), text)))
            })
            .collect()
    }

    /// The formats, in the order written.
    pub fn formats(&self) -> impl Iterator<Item = (&Spanned<String>, &FormatEntry)> {
        self.entries
            .format
            .iter()
            .ordered_by_key(|(name, _)| name.span().start)
    }

    pub fn error<T>(&self, entry: &Spanned<T>, message: &str) -> Error {
        self.source.error_at(entry.span().start, message)
    }

    /// An error at byte `offset` of a string's value.
    pub fn error_within(&self, entry: &Spanned<String>, offset: usize, message: &str) -> Error {
        let first = entry.get_ref()[offset..].chars().next();
        let at = self.locate(entry, offset, first.map_or(0, char::len_utf8));
        self.source.error_at(at, message)
    }

    /// Where a piece of a string's value was written. Escapes shift offsets, but seldom change
    /// which occurrence of the piece it is.
    fn locate(&self, entry: &Spanned<String>, offset: usize, length: usize) -> usize {
        let (value, span) = (entry.get_ref(), entry.span());
        let piece = &value[offset..offset + length];
        let earlier = value[..offset].matches(piece).count();
        let found = self.source.text[span.clone()]
            .match_indices(piece)
            .nth(earlier);
        span.start + found.map_or(0, |(at, _)| at)
    }
}
