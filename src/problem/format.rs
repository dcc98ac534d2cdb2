//! A format: the notation of a problem's input and of its output.

use std::borrow::Cow;
use std::sync::Arc;

use toml::{Spanned, Value};

use super::field::{MAX_CASES, Side};
use super::manifest::{FormatEntry, Manifest};
use super::template::{self, Literal, Template};
use super::total::Total;
use super::words::{self, Tolerance};
use crate::error::Result;
use crate::lang::Model;
use crate::order::Order;

pub const DEFAULT: &str = "default";
const CASE: &str = "{case}";
pub const IMPOSSIBLE: &str = "impossible";

#[derive(Clone)]
pub enum Notation {
    Template(Template),
    Dzn,
    Json,
}

#[derive(Clone)]
pub struct Format {
    pub name: String,
    /// An input holds several cases. This many at most are packed into one run.
    pub cases: Option<usize>,
    pub(super) totals: Arc<[Total]>,
    pub(super) tolerance: Option<Tolerance>,
    /// The line after the last case, where the input has no count of them. It may be empty.
    pub(super) terminator: Option<Literal>,
    pub(super) input: Notation,
    pub(super) output: Notation,
    pub(super) impossible: Literal,
    shown_variables: Vec<usize>,
    shows_objective: bool,
    compares_words: bool,
    numbers_cases: bool,
}

impl Format {
    /// The variables that an output needs the values of, in declaration order.
    pub fn shown_variables(&self) -> Vec<usize> {
        self.shown_variables.clone()
    }

    pub fn shows_objective(&self) -> bool {
        self.shows_objective
    }

    /// Whether nothing describes an output, so that it can only be compared with another.
    pub fn compares_words(&self) -> bool {
        self.compares_words
    }

    /// Where the output `found` first departs from `expected`, word by word, if it does.
    pub fn first_difference(&self, expected: &str, found: &str) -> Option<String> {
        words::first_difference(expected, found, self.tolerance)
    }

    /// What says that this case, counted from 1, has no answer.
    pub(super) fn impossible_in(&self, case: usize) -> Cow<'_, Literal> {
        match self.numbers_cases {
            true => Cow::Owned(Literal::new(
                &self.impossible.text.replace(CASE, &case.to_string()),
            )),
            false => Cow::Borrowed(&self.impossible),
        }
    }

    /// The manifest's formats, `default` first, then `dzn` and `json`.
    pub(super) fn all(manifest: &Manifest, model: &Model) -> Result<Vec<Self>> {
        let mut entries: Vec<_> = manifest.formats().collect();
        entries.order_by_key(|(name, _)| name.get_ref() != DEFAULT);
        let default = entries
            .first()
            .filter(|(name, _)| name.get_ref() == DEFAULT);
        let default = default.map(|&(_, entry)| entry);
        let mut formats = Vec::new();
        for (name, entry) in entries {
            if ["dzn", "json"].contains(&name.get_ref().as_str()) {
                return Err(
                    manifest.error(name, "every problem has this format; choose another name")
                );
            }
            formats.push(Self::declared(
                name.get_ref(),
                entry,
                default,
                manifest,
                model,
            )?);
        }
        formats.push(Self::data("dzn", Notation::Dzn, IMPOSSIBLE, model));
        formats.push(Self::data(
            "json",
            Notation::Json,
            &format!("\"{IMPOSSIBLE}\""),
            model,
        ));
        Ok(formats)
    }

    fn data(name: &str, notation: Notation, impossible: &str, model: &Model) -> Self {
        let variables = model.variables();
        Self {
            name: name.to_owned(),
            cases: None,
            totals: Arc::new([]),
            tolerance: None,
            terminator: None,
            numbers_cases: false,
            compares_words: model.sense().is_none() && variables.iter().all(|one| !one.is_answer),
            input: notation.clone(),
            output: notation,
            impossible: Literal::new(impossible),
            shown_variables: (0..variables.len())
                .filter(|&v| variables[v].is_answer)
                .collect(),
            shows_objective: model.sense().is_some(),
        }
    }

    /// A side that `entry` leaves out is the default format's, and failing that dzn.
    fn declared(
        name: &str,
        entry: &FormatEntry,
        default: Option<&FormatEntry>,
        manifest: &Manifest,
        model: &Model,
    ) -> Result<Self> {
        let input_entry = default.filter(|_| entry.input.is_none()).unwrap_or(entry);
        let output_entry = default.filter(|_| entry.output.is_none()).unwrap_or(entry);
        let cases = entry.cases.as_ref().or(input_entry.cases.as_ref());
        let impossible = entry
            .impossible
            .as_ref()
            .or(output_entry.impossible.as_ref());
        let impossible_text = impossible.map_or(IMPOSSIBLE, |text| text.get_ref().trim());
        if let Some(text) = impossible.filter(|_| impossible_text.is_empty()) {
            return Err(manifest.error(text, "`impossible` must not be blank"));
        }
        let mut format = Self::data(name, Notation::Dzn, impossible_text, model);

        if let Some(cases) = cases {
            let limit = usize::try_from(*cases.get_ref()).ok();
            format.cases = limit.filter(|limit| (1..=MAX_CASES).contains(limit));
            if format.cases.is_none() {
                return Err(manifest.error(cases, &format!("`cases` must be in 1..{MAX_CASES}")));
            }
            if input_entry.input.is_none()
                || (output_entry.output.is_none() && !format.compares_words)
            {
                return Err(
                    manifest.error(cases, "`cases` needs an `input` and an `output` template")
                );
            }
        }
        let totals = entry.total.as_ref().or(input_entry.total.as_ref());
        let total = |(sum, most)| {
            match cases {
            Some(_) => Total::declared(sum, most, manifest, model),
            None => Err(manifest.error(
                sum,
                "`total` limits a sum over the cases of one run; add `cases`, or narrow the [range]",
            )),
        }
        };
        format.totals = totals
            .into_iter()
            .flatten()
            .map(total)
            .collect::<Result<_>>()?;
        let tolerance = entry.tolerance.as_ref().or(output_entry.tolerance.as_ref());
        format.tolerance = tolerance
            .map(|entry| self::tolerance(entry, manifest))
            .transpose()?;
        let terminator = entry
            .terminator
            .as_ref()
            .or(input_entry.terminator.as_ref());
        if let Some(text) = terminator.filter(|_| cases.is_none()) {
            return Err(manifest.error(
                text,
                "`terminator` ends a list of cases; add `cases`, the most that one run may have",
            ));
        }
        format.terminator = terminator.map(|text| Literal::new(text.get_ref().trim()));
        let tolerance = format.tolerance;
        let compile = |text: &Spanned<String>, side| {
            template::compile(text.get_ref(), side, cases.is_some(), tolerance, model)
                .map_err(|fault| manifest.error_within(text, fault.at, &fault.message))
        };
        if let Some(text) = &input_entry.input {
            format.input = Notation::Template(compile(text, Side::Input)?);
        }
        if let Some(text) = &output_entry.output {
            let template = compile(text, Side::Output)?;
            if text.get_ref().trim().is_empty() {
                return Err(manifest.error(text, "`output` must not be blank"));
            }
            if format.impossible.is_all_of(text.get_ref()) {
                return Err(manifest.error(text, "`output` reads the same as `impossible`"));
            }
            format.compares_words = false;
            format.numbers_cases = template.numbers_cases();
            if let Some(text) =
                impossible.filter(|text| format.numbers_cases && !text.get_ref().contains(CASE))
            {
                let advice = "`output` numbers the cases, so write the whole line here too, as in \"Case #{case}: impossible\"";
                return Err(manifest.error(text, advice));
            }
            format.shown_variables = template.targets();
            format.shows_objective = template.shows_objective();
            format.output = Notation::Template(template);
        }
        Ok(format)
    }
}

fn tolerance(entry: &Spanned<Value>, manifest: &Manifest) -> Result<Tolerance> {
    let number = match entry.get_ref() {
        Value::Float(number) => Some(*number),
        Value::Integer(number) => Some(*number as f64),
        Value::String(text) => words::decimal(text.trim()),
        _ => None,
    };
    let number = number.filter(|number| (0.0..1.0).contains(number));
    let advice = "`tolerance` is a number from 0 to below 1, such as 1e-6";
    number
        .map(Tolerance)
        .ok_or_else(|| manifest.error(entry, advice))
}
