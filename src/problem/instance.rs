//! Instances from text and to text.

use serde_json::Value;

use super::cursor::{BlankLine, Cursor, Fault, Scan};
use super::field::{self, MAX_CASES, Side};
use super::format::{Format, Notation};
use super::read::Reader;
use super::template::Template;
use super::write::{Values, into_text, write_number};
use super::{Problem, datum, dzn, json};
use crate::budget::Budget;
use crate::error::{Cause, Error, Result};
use crate::ir::Field;
use crate::source::Source;

/// An instance whose preconditions are still to be checked, and where its text begins.
type Case = (usize, Vec<Field>);

/// Why a text is not in some format, and how far into it the format fitted.
struct Misfit {
    reach: usize,
    error: Error,
}

impl Problem {
    /// All cases of a text, validated, and the format that read it. Without a name that is the
    /// default format, or else the others if they agree.
    pub fn read_input(
        &self,
        source: &Source,
        format: Option<&str>,
        budget: Budget,
    ) -> Result<(Vec<Vec<Field>>, &Format)> {
        let chosen = self.format(format)?;
        match self.parse_cases(chosen, source) {
            Ok(cases) => Ok((
                self.check_preconditions(chosen, source, cases, budget)?,
                chosen,
            )),
            Err(misfit) if format.is_some() => Err(misfit.error),
            Err(misfit) => self.read_in_other_format(source, chosen, misfit, budget),
        }
    }

    fn read_in_other_format(
        &self,
        source: &Source,
        default: &Format,
        misfit: Misfit,
        budget: Budget,
    ) -> Result<(Vec<Vec<Field>>, &Format)> {
        let mut found: Option<(Vec<Vec<Field>>, &Format)> = None;
        let mut closest = (misfit.reach, None);
        for format in self
            .formats
            .iter()
            .filter(|format| format.name != default.name)
        {
            if !is_likely(&format.input, &source.text) {
                continue;
            }
            let cases = self.parse_cases(format, source).and_then(|cases| {
                let reach = source.text.trim_end().len();
                self.check_preconditions(format, source, cases, budget)
                    .map_err(|error| Misfit { reach, error })
            });
            match (cases, &found) {
                (Err(Misfit { error, .. }), _) if error.cause() != Cause::Input => {
                    return Err(error);
                }
                (Ok(cases), None) => found = Some((cases, format)),
                (Ok(cases), Some((earlier, first))) if cases != *earlier => {
                    return Err(Error::input(format!(
                        "{}: the formats `{}` and `{}` read this differently; choose one with --format",
                        source.name, first.name, format.name
                    )));
                }
                (Err(Misfit { reach, error }), _) if reach > closest.0 => {
                    closest = (reach, Some((error, format)))
                }
                _ => {}
            }
        }
        let mut start = Cursor::new(&source.text);
        start.skip_blanks();
        found.ok_or_else(|| match closest.1 {
            // The default format did not fit even the first token, so the text was not meant for it.
            Some((error, format)) if misfit.reach <= start.at => error.note(format_args!(
                "(read in the format `{}`, which fits best)",
                format.name
            )),
            Some((error, format)) => misfit.error.note(format_args!(
                "nor is it in the format `{}`: {error}",
                format.name
            )),
            None => misfit.error,
        })
    }

    fn parse_cases(&self, format: &Format, source: &Source) -> Result<Vec<Case>, Misfit> {
        let assignments = match &format.input {
            Notation::Template(template) => {
                return self
                    .scan_cases(format, template, &source.text)
                    .map_err(|fault| Misfit {
                        reach: fault.at,
                        error: fault.in_source(source),
                    });
            }
            Notation::Dzn => dzn::parse(&self.model, &[], source),
            Notation::Json => json::parse(&self.model, Side::Input, &dzn::tidy(source).text)
                .map_err(|fault| fault.in_source(source)),
        };
        let instance = assignments.and_then(|assignments| {
            datum::instance(&self.model, &assignments).map_err(|fault| fault.in_source(source))
        });
        instance
            .map(|instance| vec![(0, instance)])
            .map_err(|error| {
                let reach = if is_likely(&format.input, &source.text) {
                    usize::MAX
                } else {
                    0
                };
                Misfit { reach, error }
            })
    }

    /// A blank line is an empty list if the whole text can be read so, as it can when we printed it.
    fn scan_cases(&self, format: &Format, template: &Template, text: &str) -> Scan<Vec<Case>> {
        let scan = |blank_line| {
            let mut reader =
                Reader::new(&self.model, Side::Input, &[], Cursor::new(text), blank_line);
            let count = match format.cases {
                Some(_) => read_case_count(&mut reader.cursor, text.len())?,
                None => 1,
            };
            let mut cases = Vec::new();
            for case in 1..=count {
                let mut start = reader.cursor;
                start.skip_blanks();
                let reading = reader.read_case(template).map_err(|fault| match count {
                    1 => fault,
                    _ => Fault::new(
                        fault.at,
                        format!("{} (case {case} of {count})", fault.message),
                    ),
                })?;
                cases.push((start.at, reading.fields.into_iter().flatten().collect()));
            }
            reader.cursor.check_end().map(|()| cases)
        };
        match scan(BlankLine::EmptyList) {
            Err(first) if template.measures => scan(BlankLine::Nothing)
                .map_err(|second| if second.at >= first.at { second } else { first }),
            result => result,
        }
    }

    fn check_preconditions(
        &self,
        format: &Format,
        source: &Source,
        cases: Vec<Case>,
        budget: Budget,
    ) -> Result<Vec<Vec<Field>>> {
        let checked = cases
            .into_iter()
            .enumerate()
            .map(|(index, (at, instance))| {
                let Some(violation) = self.model.violated_precondition(&instance, budget)? else {
                    return Ok(instance);
                };
                Err(Error::input(match format.cases {
                    Some(_) => format!(
                        "{}:{}: case {} is not valid: {violation}",
                        source.name,
                        source.line_of(at),
                        index + 1
                    ),
                    None => format!("{}: the instance is not valid: {violation}", source.name),
                }))
            });
        checked.collect()
    }

    /// The text of these cases, with their count first when the format has `cases`.
    pub fn write_input(&self, format: &Format, cases: &[&[Field]]) -> Result<String> {
        if format.cases.is_none() && cases.len() != 1 {
            let (name, count) = (&format.name, cases.len());
            return Err(Error::input(format!(
                "the format `{name}` holds one case, not {count}"
            )));
        }
        let template = match &format.input {
            Notation::Template(template) => template,
            Notation::Dzn => {
                return dzn::write(
                    Values::of_instance(&self.model, cases[0]),
                    0..cases[0].len(),
                );
            }
            Notation::Json => return Ok(format!("{}\n", self.instance_json(cases[0])?)),
        };
        let mut out = Vec::with_capacity(64 * cases.len());
        if format.cases.is_some() {
            write_number(cases.len() as i64, &mut out);
            out.push(b'\n');
        }
        for instance in cases {
            self.check_index_bases(instance)?;
            Values::of_instance(&self.model, instance).write(template, &mut out)?;
        }
        let text = into_text(out);
        // An empty array has no text to measure: 0 x 3 looks like 0 x 0.
        let fields = || cases.iter().copied().flatten();
        if template.measures && fields().any(|value| value.cells.len() == 0) {
            let again = self.scan_cases(format, template, &text).unwrap_or_default();
            let again = again.iter().flat_map(|(_, instance)| instance);
            if !again
                .map(|value| &value.cells)
                .eq(fields().map(|value| &value.cells))
            {
                return Err(Error::input(format!(
                    "the format `{}` leaves out a size that this instance's empty array does not show",
                    format.name
                )));
            }
        }
        Ok(text)
    }

    /// Only dzn can say where an array declared `array[int]` begins.
    fn check_index_bases(&self, instance: &[Field]) -> Result<()> {
        for (input, value) in instance.iter().enumerate() {
            if value.dims.iter().all(|dim| dim.low == 1) || value.cells.len() == 0 {
                continue;
            }
            let frame = self.model.input_frame(input, &field::all_known(instance))?;
            if frame
                .dims
                .iter()
                .zip(&value.dims)
                .any(|(declared, dim)| declared.is_none() && dim.low != 1)
            {
                let declaration = &self.model.inputs()[input];
                return Err(Error::input(format!(
                    "{}: `{}` does not begin at index 1, which only dzn can say; declare its index set",
                    declaration.place, declaration.name
                )));
            }
        }
        Ok(())
    }

    /// An object with each input's value.
    pub fn instance_json(&self, instance: &[Field]) -> Result<Value> {
        self.check_index_bases(instance)?;
        json::object(
            Values::of_instance(&self.model, instance),
            0..instance.len(),
        )
    }

    /// The validated instance of such an object.
    pub fn instance_from_json(&self, values: &Value) -> Result<Vec<Field>> {
        let invalid = |why: &str| Error::input(format!("the instance is not valid: {why}"));
        let entries = values
            .as_object()
            .ok_or_else(|| invalid("it is not a JSON object"))?
            .iter();
        let assignments =
            entries.map(|(name, value)| json::assignment(&self.model, Side::Input, name, value, 0));
        let instance = assignments
            .collect::<Scan<Vec<_>>>()
            .and_then(|given| datum::instance(&self.model, &given));
        let instance = instance.map_err(|fault| invalid(&fault.message))?;
        match self
            .model
            .violated_precondition(&instance, Budget::UNLIMITED)?
        {
            Some(violation) => Err(invalid(&violation)),
            None => Ok(instance),
        }
    }
}

fn is_likely(notation: &Notation, text: &str) -> bool {
    match notation {
        Notation::Template(_) => true,
        Notation::Dzn => dzn::is_likely(text),
        Notation::Json => json::is_likely(text),
    }
}

fn read_case_count(cursor: &mut Cursor, text_length: usize) -> Scan<usize> {
    let count = cursor
        .number()
        .ok_or_else(|| cursor.unexpected("the number of cases"))?;
    cursor.pass_break();
    let message = match usize::try_from(count) {
        Ok(count) if count <= MAX_CASES.min(text_length) => return Ok(count),
        Ok(count) if count <= MAX_CASES => format!("the text is too short for {count} cases"),
        _ => format!("the number of cases, {count}, is outside the limit of 0..{MAX_CASES}"),
    };
    Err(Fault::new(cursor.token, message))
}
