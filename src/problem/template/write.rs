//! Prints one case by its template.

use super::evaluate::{Evaluator, Given, position};
use super::expression::Name;
use super::spelling::Spelling;
use super::step::{Members, Membership, Repeat, Step, Template};
use super::write_slot::{is_table, write_slot};
use crate::error::{Error, Result};
use crate::ir::Field;
use crate::lang::Model;
use crate::problem::cursor::Cursor;
use crate::problem::field::{self, Side};
use crate::problem::formulas::Formulas;
use crate::problem::values::Values;

impl Given for Values<'_> {
    fn model(&self) -> &Model {
        self.model
    }

    fn formulas(&self) -> Option<&Formulas> {
        self.formulas
    }

    fn side(&self) -> Side {
        self.side
    }

    fn inputs(&self) -> Vec<Option<&Field>> {
        field::all_known(self.instance)
    }

    fn whole(&self, name: Name) -> Option<&Field> {
        match (name, self.side) {
            (Name::Own(target), Side::Output) => self.variables.get(target)?.as_ref(),
            (Name::Own(input) | Name::Input(input), _) => self.instance.get(input),
            _ => None,
        }
    }

    fn single(&self, name: Name, _: &[i64]) -> Option<i64> {
        self.objective.filter(|_| name == Name::Objective)
    }
}

struct Printer<'a> {
    values: Values<'a>,
    evaluator: Evaluator,
    /// Those that the instance's own text used, if it had one.
    names: &'a [String],
    out: &'a mut Vec<u8>,
    /// What an empty list has made needless, if the next text begins with it.
    dropped: Option<char>,
    /// For each array whose places are listed by value: its cells as value and index, in order.
    places: Vec<(usize, Vec<(i64, i64)>)>,
}

/// `case` counts from 1.
pub fn write_case(
    template: &Template,
    values: Values,
    case: usize,
    out: &mut Vec<u8>,
) -> Result<()> {
    let lists = values.instance.iter().map(|input| &input.names[..]);
    let mut printer = Printer {
        values,
        evaluator: Evaluator::for_case(case),
        names: lists.max_by_key(|list| list.len()).unwrap_or(&[]),
        out,
        dropped: None,
        places: Vec::new(),
    };
    printer.steps(&template.steps)
}

fn unprintable(why: impl std::fmt::Display) -> Error {
    Error::input(format!("the format cannot print these values: {why}"))
}

impl Printer<'_> {
    fn steps(&mut self, steps: &[Step]) -> Result<()> {
        for step in steps {
            match step {
                Step::Literal(literal) => self.text(&literal.text),
                Step::Slot(slot) => {
                    let start = self.out.len();
                    write_slot(&self.values, slot, self.out)?;
                    // A program that reads by lines expects none for a table without rows.
                    let drops = slot.drops_empty_line
                        && self.out.len() == start
                        && is_table(&self.values, slot);
                    self.dropped = drops.then_some('\n');
                }
                Step::Token(token) => {
                    let value = self
                        .evaluator
                        .known(&self.values, &token.value)
                        .map_err(unprintable)?;
                    self.spell(&token.spelling, value)?;
                    self.evaluator.pass(&token.value);
                }
                Step::Members(members) => self.members(members)?,
                Step::Repeat(repeat) => self.repeat(repeat)?,
                Step::Choice(choice) => {
                    for branch in &choice.branches {
                        let holds = branch
                            .condition
                            .as_ref()
                            .map_or(Ok(1), |one| self.evaluator.known(&self.values, one));
                        if holds.map_err(unprintable)? != 0 {
                            self.steps(&branch.body)?;
                            break;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn text(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        let dropped = self.dropped.take();
        if dropped == Some(' ') && text.starts_with([' ', '\n']) && self.out.last() == Some(&b' ') {
            self.out.pop();
        } else if let Some(rest) = dropped
            .and_then(|c| text.strip_prefix(c))
            .filter(|_| self.out.last().is_none_or(|&last| last == b'\n'))
        {
            return self.out.extend_from_slice(rest.as_bytes());
        }
        self.out.extend_from_slice(text.as_bytes());
    }

    fn spell(&mut self, spelling: &Spelling, value: i64) -> Result<()> {
        self.dropped = None;
        let missing = || {
            unprintable(format_args!(
                "the value {value} is not {}",
                spelling.describe()
            ))
        };
        spelling
            .write(value, self.names, self.out)
            .ok_or_else(missing)
    }

    fn repeat(&mut self, repeat: &Repeat) -> Result<()> {
        let (low, high) = self
            .evaluator
            .range(&self.values, &repeat.range)
            .map_err(unprintable)?;
        let high = high.ok_or_else(|| unprintable("the length of a list is not known"))?;
        for index in low..=high {
            self.evaluator.count_round().map_err(unprintable)?;
            if index > low {
                self.text(&repeat.between.text);
            }
            self.evaluator.indices.push(index);
            let start = self.out.len();
            self.steps(&repeat.body)?;
            self.evaluator.indices.pop();
            if let Some(stop) = repeat.stop.as_ref().filter(|_| repeat.is_open) {
                let round = String::from_utf8_lossy(&self.out[start.min(self.out.len())..]);
                let round = Cursor::new(&round);
                if round.at_end()
                    || stop
                        .texts
                        .iter()
                        .any(|text| text.comes_next(&mut { round }))
                {
                    return Err(unprintable(format_args!(
                        "the item {:?} would read as the end of its list; put the list's length before it, or narrow the item's range",
                        round.rest()
                    )));
                }
            }
        }
        if high < low {
            self.dropped = Some(if repeat.drops_empty_line { '\n' } else { ' ' });
        }
        Ok(())
    }

    fn members(&mut self, members: &Members) -> Result<()> {
        let (target, value) = (members.target, self.values.get(members.target)?);
        let listed: Vec<i64> = match &members.of {
            Membership::Set(subscripts) => {
                let indices = self
                    .evaluator
                    .subscripts(&self.values, subscripts)
                    .map_err(unprintable)?;
                let set = position(&self.values.declaration(target).name, &value.dims, &indices);
                field::members(value, set.map_err(unprintable)?).collect()
            }
            Membership::Value(wanted) => {
                let wanted = self
                    .evaluator
                    .known(&self.values, wanted)
                    .map_err(unprintable)?;
                let known = self
                    .places
                    .iter()
                    .position(|places| places.0 == target)
                    .unwrap_or_else(|| {
                        let mut places: Vec<_> =
                            value.cells.iter().zip(value.dims[0].low..).collect();
                        places.sort_unstable();
                        self.places.push((target, places));
                        self.places.len() - 1
                    });
                let places = &self.places[known].1;
                let places = places[places.partition_point(|place| place.0 < wanted)..].iter();
                places
                    .take_while(|place| place.0 == wanted)
                    .map(|place| place.1)
                    .collect()
            }
        };
        if members.is_count {
            return self.spell(&Spelling::Number, listed.len() as i64);
        }
        for (place, &member) in listed.iter().enumerate() {
            self.out.extend((place > 0).then_some(b' '));
            self.spell(&members.spelling, member)?;
        }
        self.dropped = listed.is_empty().then_some(' ');
        Ok(())
    }
}
