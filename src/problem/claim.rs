//! Answers to text, and a program's output to what it claims.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::cursor::{BlankLine, Cursor, Fault, Scan};
use super::field::{self, Side};
use super::format::{Format, IMPOSSIBLE, Notation};
use super::read::Reader;
use super::template::{Literal, Template};
use super::write::{Values, into_text};
use super::{Problem, datum, dzn, json};
use crate::error::{Error, Result};
use crate::ir::{Cells, Field};
use crate::source::Source;

/// How often, per case, an output may be read again in search of a reading that fits it all.
const RETRIES_PER_CASE: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// Per variable of the model. Those that the format shows are needed.
    pub variables: Vec<Option<Field>>,
    pub objective: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Impossible,
    /// Some best answer agrees with all of these.
    Possible(Vec<Statement>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// All of a variable's cells. They may lie outside its domain.
    Cells {
        variable: usize,
        cells: Vec<i64>,
    },
    /// Some of a variable's cells, each by its position, where a text shows only those.
    Part {
        variable: usize,
        cells: Vec<(usize, i64)>,
    },
    /// How many of a variable's cells are 1.
    Count {
        variable: usize,
        count: i64,
    },
    Objective(i64),
    /// A decimal is further from its value in the model than the tolerance allows, in these words.
    Differs(String),
}

impl Statement {
    pub(super) fn cells(variable: usize, value: Field) -> Self {
        let cells = match value.cells {
            Cells::Ints(ints) => ints,
            Cells::Bytes(bytes) => bytes.into_iter().map(i64::from).collect(),
        };
        Self::Cells { variable, cells }
    }
}

/// The ways to read one case, in the order in which they are tried.
#[derive(Clone, Copy)]
enum Way {
    ImpossibleOnItsLine,
    Answer(BlankLine),
    Impossible,
}

const WAYS: [Way; 4] = [
    Way::ImpossibleOnItsLine,
    Way::Answer(BlankLine::EmptyList),
    Way::Answer(BlankLine::Nothing),
    Way::Impossible,
];

impl Problem {
    /// One entry per case, ending early after the first error. Text left over after the last
    /// case makes that one an error.
    pub fn read_output(
        &self,
        format: &Format,
        cases: &[&[Field]],
        output: &Source,
    ) -> Vec<Result<Claim>> {
        let Notation::Template(template) = &format.output else {
            let claims = cases
                .iter()
                .take(1)
                .map(|instance| self.read_data(format, instance, output));
            return claims.collect();
        };
        let (claims, fault) = self.read_cases(format, template, cases, &output.text);
        let error = fault.map(|fault| Err(fault.in_source(output)));
        claims.into_iter().map(Ok).chain(error).collect()
    }

    /// `-1` may say "impossible" or begin an answer, and a blank line may be an empty list, so this
    /// backtracks to a reading that fits the whole output. If there is none, the first one stands.
    fn read_cases(
        &self,
        format: &Format,
        template: &Template,
        cases: &[&[Field]],
        text: &str,
    ) -> (Vec<Claim>, Option<Fault>) {
        let mut claims = Vec::with_capacity(cases.len());
        let mut trail = Vec::with_capacity(cases.len());
        let (mut cursor, mut first_way) = (Cursor::new(text), 0);
        let mut dead_ends = FxHashSet::default();
        let mut first_failure = None;
        while let Some(instance) = cases.get(claims.len()) {
            let is_last = claims.len() + 1 == cases.len();
            let place = (claims.len(), cursor.at, cursor.breaks);
            let ways = if dead_ends.contains(&place) {
                WAYS.len()
            } else {
                first_way
            };
            match self.read_case(format, template, instance, cursor, ways, is_last) {
                Ok((claim, way, after)) => {
                    claims.push(claim);
                    trail.push((cursor, way + 1));
                    (cursor, first_way) = (after, 0);
                }
                Err(fault) => {
                    first_failure.get_or_insert_with(|| (claims.clone(), Some(fault)));
                    dead_ends.insert(place);
                    let may_retry = dead_ends.len() <= RETRIES_PER_CASE * cases.len();
                    let Some(earlier) = trail.pop().filter(|_| may_retry) else {
                        return first_failure.unwrap_or_default();
                    };
                    claims.pop();
                    (cursor, first_way) = earlier;
                }
            }
        }
        (claims, None)
    }

    /// The first of the ways from `first_way` on that fits, or the fault of the one that got furthest.
    fn read_case<'a>(
        &self,
        format: &Format,
        template: &Template,
        instance: &[Field],
        mut start: Cursor<'a>,
        first_way: usize,
        is_last: bool,
    ) -> Scan<(Claim, usize, Cursor<'a>)> {
        let mut furthest: Option<Fault> = None;
        for (index, &way) in WAYS.iter().enumerate().skip(first_way) {
            let mut cursor = start;
            let claim = match way {
                Way::Answer(BlankLine::Nothing) if !template.measures => continue,
                Way::Answer(blank_line) => {
                    self.read_answer(template, instance, &mut cursor, blank_line)
                }
                _ if !format.impossible.matches(&mut cursor) => continue,
                _ if cursor.at_line_end() != matches!(way, Way::ImpossibleOnItsLine) => continue,
                _ => {
                    cursor.pass_break();
                    Ok(Claim::Impossible)
                }
            };
            let ending = if is_last && claim.is_ok() {
                cursor.check_end()
            } else {
                Ok(())
            };
            match ending.and(claim) {
                Ok(claim) => return Ok((claim, index, cursor)),
                Err(fault)
                    if furthest
                        .as_ref()
                        .is_none_or(|earlier| fault.at > earlier.at) =>
                {
                    furthest = Some(fault)
                }
                Err(_) => {}
            }
        }
        start.skip_blanks();
        let mut fault = furthest.unwrap_or_else(|| Fault::new(start.at, ""));
        if fault.at == start.at && fault.message.starts_with("expected ") {
            let other = format!(" or {:?}, found ", format.impossible.text);
            fault.message = fault.message.replacen(", found ", &other, 1);
        }
        Err(fault)
    }

    fn read_answer(
        &self,
        template: &Template,
        instance: &[Field],
        cursor: &mut Cursor,
        blank_line: BlankLine,
    ) -> Scan<Claim> {
        let known = field::all_known(instance);
        let mut reader = Reader::new(&self.model, Side::Output, &known, *cursor, blank_line);
        let reading = reader.read_case(template)?;
        *cursor = reader.cursor;
        let fields = reading.fields.into_iter().enumerate();
        let cells = fields.filter_map(|(variable, value)| Some(Statement::cells(variable, value?)));
        let counts = reading.counts.iter().map(|count| Statement::Count {
            variable: count.target,
            count: count.value,
        });
        let objective = reading.objective.map(Statement::Objective);
        Ok(Claim::Possible(
            cells.chain(counts).chain(objective).collect(),
        ))
    }

    fn read_data(&self, format: &Format, instance: &[Field], output: &Source) -> Result<Claim> {
        let solution = dzn::last_solution(output);
        let says = |words: &str| Literal::new(words).is_all_of(&solution.text);
        let status = solution.text.lines().filter(|line| !line.starts_with('%'));
        let is_unsatisfiable = status
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .eq([dzn::UNSATISFIABLE]);
        if is_unsatisfiable || says(&format.impossible.text) || says(IMPOSSIBLE) {
            return Ok(Claim::Impossible);
        }
        let in_output = |fault: Fault| fault.in_source(output);
        let assignments = match format.output {
            Notation::Json => {
                json::parse(&self.model, Side::Output, &solution.text).map_err(in_output)?
            }
            _ => dzn::parse(&self.model, instance, &solution)?,
        };
        let statements = datum::statements(&self.model, instance, &assignments);
        statements.map(Claim::Possible).map_err(in_output)
    }

    /// The text of an answer, or of the lack of one.
    pub fn write_output(
        &self,
        format: &Format,
        instance: &[Field],
        answer: Option<&Answer>,
    ) -> Result<String> {
        let Some(answer) = answer else {
            return Ok(format!("{}\n", format.impossible.text));
        };
        let values = self.values(instance, answer);
        let text = match &format.output {
            Notation::Dzn => dzn::write(values, format.shown_variables())?,
            Notation::Json => format!("{}\n", json::object(values, format.shown_variables())?),
            Notation::Template(template) => {
                let mut out = Vec::new();
                values.write(template, &mut out)?;
                into_text(out)
            }
        };
        // It would be read as "impossible", and a right program would be blamed for it.
        if format.impossible.is_all_of(&text) {
            return Err(Error::input(format!(
                "the format `{}` is ambiguous: an answer prints as {:?}, which is also its `impossible` text",
                format.name, format.impossible.text
            )));
        }
        Ok(text)
    }

    /// An object with each variable that has a value, and `_objective`.
    pub fn answer_json(&self, instance: &[Field], answer: &Answer) -> Result<Value> {
        let given =
            (0..answer.variables.len()).filter(|&variable| answer.variables[variable].is_some());
        json::object(self.values(instance, answer), given)
    }

    fn values<'a>(&'a self, instance: &'a [Field], answer: &'a Answer) -> Values<'a> {
        Values {
            side: Side::Output,
            variables: &answer.variables,
            objective: answer.objective,
            ..Values::of_instance(&self.model, instance)
        }
    }
}
