//! Instances from text and to text. What is read has been checked against the preconditions.

use serde_json::Value;

use super::cursor::{BlankLine, Cursor, Fault, Scan};
use super::field::{self, MAX_CASES, Side};
use super::format::{Format, Notation};
use super::template::{Reader, Template, read_case, write_case};
use super::values::{Values, into_text, write_number};
use super::{datum, dzn, json};
use crate::budget::Budget;
use crate::error::{Cause, Error, Result};
use crate::ir::Field;
use crate::lang::Model;
use crate::source::Source;

/// An instance whose preconditions are still to be checked, and where its text begins.
type Case = (usize, Vec<Field>);

/// Why a text is not in some format, and how far into it the format fitted.
struct Misfit {
    reach: usize,
    error: Error,
}

/// The inputs of one model, in any of its formats.
#[derive(Clone, Copy)]
pub struct Inputs<'p> {
    pub model: &'p Model,
    pub formats: &'p [Format],
}

impl<'p> Inputs<'p> {
    /// All cases of a text, and the format that read it: the chosen one, or with `tries_others`
    /// the others if they agree.
    pub fn read(
        self,
        source: &Source,
        chosen: &'p Format,
        tries_others: bool,
        budget: Budget,
    ) -> Result<(Vec<Vec<Field>>, &'p Format)> {
        match self.parse_cases(chosen, source) {
            Ok(cases) => Ok((
                self.check_preconditions(chosen, source, cases, budget)?,
                chosen,
            )),
            Err(misfit) if !tries_others => Err(misfit.error),
            Err(misfit) => self.read_in_other_format(source, chosen, misfit, budget),
        }
    }

    fn read_in_other_format(
        self,
        source: &Source,
        default: &Format,
        misfit: Misfit,
        budget: Budget,
    ) -> Result<(Vec<Vec<Field>>, &'p Format)> {
        let mut found: Option<(Vec<Vec<Field>>, &'p Format)> = None;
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

    fn parse_cases(self, format: &Format, source: &Source) -> Result<Vec<Case>, Misfit> {
        let assignments = match &format.input {
            Notation::Template(template) => {
                return self
                    .scan_cases(format, template, &source.text)
                    .map_err(|fault| Misfit {
                        reach: fault.at,
                        error: fault.in_source(source),
                    });
            }
            Notation::Dzn => dzn::parse(self.model, &[], source),
            Notation::Json => json::parse(self.model, Side::Input, &dzn::tidy(source).text)
                .map_err(|fault| fault.in_source(source)),
        };
        let instance = assignments.and_then(|assignments| {
            datum::instance(self.model, &assignments).map_err(|fault| fault.in_source(source))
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
    fn scan_cases(self, format: &Format, template: &Template, text: &str) -> Scan<Vec<Case>> {
        let scan = |blank_line| {
            let mut reader =
                Reader::new(self.model, Side::Input, &[], Cursor::new(text), blank_line);
            let count = match (format.cases, &format.terminator) {
                (None, _) => Some(1),
                (_, None) => Some(read_case_count(&mut reader.cursor, text.len())?),
                _ => None,
            };
            let mut cases = Vec::new();
            while Some(cases.len()) != count
                && !passes_terminator(format, &mut reader.cursor, cases.len())?
            {
                let (mut start, case) = (reader.cursor, cases.len() + 1);
                start.skip_blanks();
                let reading =
                    read_case(&mut reader, template, case).map_err(|fault| match count {
                        Some(1) => fault,
                        Some(count) => Fault::new(
                            fault.at,
                            format!("{} (case {case} of {count})", fault.message),
                        ),
                        None => Fault::new(fault.at, format!("{} (case {case})", fault.message)),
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
        self,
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
    pub fn write(self, format: &Format, cases: &[&[Field]]) -> Result<String> {
        if format.cases.is_none() && cases.len() != 1 {
            let (name, count) = (&format.name, cases.len());
            return Err(Error::input(format!(
                "the format `{name}` holds one case, not {count}"
            )));
        }
        let template = match &format.input {
            Notation::Template(template) => template,
            Notation::Dzn => {
                return dzn::write(Values::of_instance(self.model, cases[0]), 0..cases[0].len());
            }
            Notation::Json => return Ok(format!("{}\n", self.to_json(cases[0])?)),
        };
        let mut out = Vec::with_capacity(64 * cases.len());
        if format.cases.is_some() && format.terminator.is_none() {
            write_number(cases.len() as i64, &mut out);
            out.push(b'\n');
        }
        let terminator = format
            .terminator
            .as_ref()
            .filter(|line| !line.text.is_empty());
        for (case, instance) in (1..).zip(cases) {
            self.check_index_bases(instance)?;
            let start = out.len();
            write_case(
                template,
                Values::of_instance(self.model, instance),
                case,
                &mut out,
            )?;
            let first_line = || {
                String::from_utf8_lossy(
                    out[start..]
                        .split(|&byte| byte == b'\n')
                        .next()
                        .unwrap_or(&[]),
                )
            };
            if let Some(line) = terminator.filter(|line| line.is_all_of(&first_line())) {
                return Err(Error::input(format!(
                    "a case begins with {:?}, which ends an input of the format `{}`; narrow the [range] to leave it out",
                    line.text, format.name
                )));
            }
        }
        out.extend(
            terminator
                .iter()
                .flat_map(|line| line.text.bytes().chain([b'\n'])),
        );
        let text = into_text(out);
        // An empty array has no text to measure: 0 x 3 looks like 0 x 0.
        let fields = || cases.iter().copied().flatten();
        if template.measures
            && template.partial_inputs.is_empty()
            && fields().any(|value| value.cells.len() == 0)
        {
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

    /// The text as the format prints what it reads there, whether or not that is valid.
    pub fn reprint(self, format: &Format, source: &Source) -> Option<String> {
        let cases = self.parse_cases(format, source).ok()?;
        let cases: Vec<_> = cases.iter().map(|case| &case.1[..]).collect();
        self.write(format, &cases).ok()
    }

    /// A cell that the format leaves out of this instance's text, and that would be read otherwise.
    pub fn unshown_cell(self, format: &Format, instance: &[Field]) -> Option<String> {
        let Notation::Template(template) = &format.input else {
            return None;
        };
        (!template.partial_inputs.is_empty() && template.named_input.is_none()).then_some(())?;
        let text = self.write(format, &[instance]).ok()?;
        let (_, again) = self.scan_cases(format, template, &text).ok()?.pop()?;
        template.partial_inputs.iter().find_map(|&(input, _)| {
            let (own, read) = (&instance[input], &again[input]);
            (own.dims == read.dims && own.universe.is_none()).then_some(())?;
            let cell = own
                .cells
                .iter()
                .zip(read.cells.iter())
                .position(|(own, read)| own != read)?;
            let name = field::cell_name(&self.model.inputs()[input].name, &own.dims, cell);
            Some(format!("{name} = {}", own.cells.get(cell)))
        })
    }

    /// Only dzn can say where an array declared `array[int]` begins.
    fn check_index_bases(self, instance: &[Field]) -> Result<()> {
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
    pub fn to_json(self, instance: &[Field]) -> Result<Value> {
        self.check_index_bases(instance)?;
        json::object(Values::of_instance(self.model, instance), 0..instance.len())
    }

    /// The validated instance of such an object.
    pub fn of_json(self, values: &Value) -> Result<Vec<Field>> {
        let invalid = |why: &str| Error::input(format!("the instance is not valid: {why}"));
        let entries = values
            .as_object()
            .ok_or_else(|| invalid("it is not a JSON object"))?
            .iter();
        let assignments =
            entries.map(|(name, value)| json::assignment(self.model, Side::Input, name, value, 0));
        let instance = assignments
            .collect::<Scan<Vec<_>>>()
            .and_then(|given| datum::instance(self.model, &given));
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

/// Whether the cases of a format that does not count them end here.
fn passes_terminator(format: &Format, cursor: &mut Cursor, cases: usize) -> Scan<bool> {
    let Some(terminator) = &format.terminator else {
        return Ok(false);
    };
    let mut after = *cursor;
    if terminator.matches(&mut after)
        && after.at_line_end()
        && (after.at_end() || !terminator.text.is_empty())
    {
        *cursor = after;
        return Ok(true);
    }
    if cursor.at_end() {
        return Err(cursor.unexpected(format_args!(
            "another case, or the last line {:?}",
            terminator.text
        )));
    }
    if cases >= MAX_CASES.min(cursor.at + 1) {
        return Err(Fault::new(
            cursor.at,
            format!("there are more cases than characters, or than the limit of {MAX_CASES}"),
        ));
    }
    Ok(false)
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
