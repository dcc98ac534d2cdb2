//! Answers to text, and a program's output to what it claims.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::claim::{Answer, Claim, Statement};
use super::cursor::{BlankLine, Cursor, Fault, Scan};
use super::field::{self, Side};
use super::format::{Format, IMPOSSIBLE, Notation};
use super::formulas::Formulas;
use super::template::{Literal, Reader, Template, read_case, write_case};
use super::values::{Values, into_text};
use super::{datum, dzn, json};
use crate::error::{Error, Result};
use crate::ir::Field;
use crate::lang::Model;
use crate::source::Source;

/// How often, per case, an output may be read again in search of a reading that fits it all.
const RETRIES_PER_CASE: usize = 64;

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

/// The outputs of one model in one format.
#[derive(Clone, Copy)]
pub struct Outputs<'p> {
    pub model: &'p Model,
    pub format: &'p Format,
    pub formulas: &'p Formulas,
}

/// A case of a run, counted from 1.
#[derive(Clone, Copy)]
struct Case<'a> {
    number: usize,
    instance: &'a [Field],
    is_last: bool,
}

impl Outputs<'_> {
    /// One entry per case, ending early after the first error. Text left over after the last
    /// case makes that one an error.
    pub fn read(self, cases: &[&[Field]], output: &Source) -> Vec<Result<Claim>> {
        let Notation::Template(template) = &self.format.output else {
            let claims = cases
                .iter()
                .take(1)
                .map(|instance| self.read_data(instance, output));
            return claims.collect();
        };
        let (claims, fault) = self.read_cases(template, cases, &output.text);
        let error = fault.map(|fault| Err(fault.in_source(output)));
        claims.into_iter().map(Ok).chain(error).collect()
    }

    /// `-1` may say "impossible" or begin an answer, and a blank line may be an empty list, so this
    /// backtracks to a reading that fits the whole output. If there is none, the first one stands.
    fn read_cases(
        self,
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
            let number = claims.len() + 1;
            let case = Case {
                number,
                instance,
                is_last: number == cases.len(),
            };
            let place = (claims.len(), cursor.at, cursor.breaks);
            let ways = if dead_ends.contains(&place) {
                WAYS.len()
            } else {
                first_way
            };
            match self.read_any_way(template, case, cursor, ways) {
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
    fn read_any_way<'a>(
        self,
        template: &Template,
        case: Case,
        mut start: Cursor<'a>,
        first_way: usize,
    ) -> Scan<(Claim, usize, Cursor<'a>)> {
        let (impossible, mut furthest) = (self.format.impossible_in(case.number), None::<Fault>);
        for (index, &way) in WAYS.iter().enumerate().skip(first_way) {
            let mut cursor = start;
            let claim = match way {
                Way::Answer(BlankLine::Nothing) if !template.measures => continue,
                Way::Answer(blank_line) => {
                    self.read_answer(template, case, &mut cursor, blank_line)
                }
                _ if !impossible.matches(&mut cursor) => continue,
                _ if cursor.at_line_end() != matches!(way, Way::ImpossibleOnItsLine) => continue,
                _ => {
                    cursor.pass_break();
                    Ok(Claim::Impossible)
                }
            };
            let ending = if case.is_last && claim.is_ok() {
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
            let other = format!(" or {:?}, found ", impossible.text);
            fault.message = fault.message.replacen(", found ", &other, 1);
        }
        Err(fault)
    }

    fn read_answer(
        self,
        template: &Template,
        case: Case,
        cursor: &mut Cursor,
        blank_line: BlankLine,
    ) -> Scan<Claim> {
        let known = field::all_known(case.instance);
        let mut reader = Reader::new(self.model, Side::Output, &known, *cursor, blank_line);
        reader.formulas = Some(self.formulas);
        let reading = read_case(&mut reader, template, case.number)?;
        *cursor = reader.cursor;
        let fields = reading.fields.into_iter().enumerate();
        let cells = fields.filter_map(|(variable, value)| Some(Statement::cells(variable, value?)));
        let counts = reading.counts.iter().map(|count| Statement::Count {
            variable: count.target,
            count: count.value,
        });
        let objective = reading.objective.map(Statement::Objective);
        let parts = reading
            .parts
            .into_iter()
            .map(|(variable, cells)| Statement::Part { variable, cells });
        let difference = reading.difference.map(Statement::Differs);
        Ok(Claim::Possible(
            cells
                .chain(parts)
                .chain(counts)
                .chain(objective)
                .chain(difference)
                .collect(),
        ))
    }

    fn read_data(self, instance: &[Field], output: &Source) -> Result<Claim> {
        let solution = dzn::last_solution(output);
        let says = |words: &str| Literal::new(words).is_all_of(&solution.text);
        let status = solution.text.lines().filter(|line| !line.starts_with('%'));
        let is_unsatisfiable = status
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .eq([dzn::UNSATISFIABLE]);
        if is_unsatisfiable || says(&self.format.impossible.text) || says(IMPOSSIBLE) {
            return Ok(Claim::Impossible);
        }
        let in_output = |fault: Fault| fault.in_source(output);
        let assignments = match self.format.output {
            Notation::Json => {
                json::parse(self.model, Side::Output, &solution.text).map_err(in_output)?
            }
            _ => dzn::parse(self.model, instance, &solution)?,
        };
        let statements = datum::statements(self.model, instance, &assignments);
        statements.map(Claim::Possible).map_err(in_output)
    }

    /// The text of an answer, or of the lack of one.
    pub fn write(self, case: usize, instance: &[Field], answer: Option<&Answer>) -> Result<String> {
        let impossible = self.format.impossible_in(case);
        let Some(answer) = answer else {
            return Ok(format!("{}\n", impossible.text));
        };
        let values = Values {
            formulas: Some(self.formulas),
            ..values(self.model, instance, answer)
        };
        let text = match &self.format.output {
            Notation::Dzn => dzn::write(values, self.format.shown_variables())?,
            Notation::Json => format!("{}\n", json::object(values, self.format.shown_variables())?),
            Notation::Template(template) => {
                let mut out = Vec::new();
                write_case(template, values, case, &mut out)?;
                into_text(out)
            }
        };
        // It would be read as "impossible", and a right program would be blamed for it.
        if impossible.is_all_of(&text) {
            return Err(Error::input(format!(
                "the format `{}` is ambiguous: an answer prints as {:?}, which is also its `impossible` text",
                self.format.name, impossible.text
            )));
        }
        Ok(text)
    }
}

/// An object with each variable that has a value, and `_objective`.
pub fn answer_json(model: &Model, instance: &[Field], answer: &Answer) -> Result<Value> {
    let given =
        (0..answer.variables.len()).filter(|&variable| answer.variables[variable].is_some());
    json::object(values(model, instance, answer), given)
}

fn values<'a>(model: &'a Model, instance: &'a [Field], answer: &'a Answer) -> Values<'a> {
    Values {
        side: Side::Output,
        variables: &answer.variables,
        objective: answer.objective,
        ..Values::of_instance(model, instance)
    }
}
