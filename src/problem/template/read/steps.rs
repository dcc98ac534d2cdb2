//! Follows a template's steps through a text. It looks ahead, but never goes back.

use itertools::Itertools;

use super::assemble;
use super::cells::Names;
use super::reader::{Reader, Reading};
use super::table::read_slot;
use super::tokens::{approach_list, give, has_stopped, read_members, read_token};
use crate::lang::Base;
use crate::problem::cursor::{Fault, Scan, counted};
use crate::problem::field::{MAX_NUMBERS, Side};
use crate::problem::template::evaluate::Evaluator;
use crate::problem::template::expression::Expr;
use crate::problem::template::spelling::{Spelling, longest};
use crate::problem::template::step::{Branch, Choice, Range, Repeat, Step, Template, solid};

/// `case` counts from 1.
pub fn read_case(reader: &mut Reader, template: &Template, case: usize) -> Scan<Reading> {
    let start = reader.cursor;
    let reading = read_with(reader, template, case, None);
    match template.named_input {
        // The names are not those that Gainsay makes up, so they are numbered as they come.
        Some(input) if reading.is_err() => {
            reader.cursor = start;
            let mut reading = read_with(reader, template, case, Some(Names::default()))?;
            if let Some((value, names)) = reading.fields[input].as_mut().zip(reader.names.take()) {
                value.names = names.in_order;
            }
            Ok(reading)
        }
        _ => reading,
    }
}

fn read_with(
    reader: &mut Reader,
    template: &Template,
    case: usize,
    names: Option<Names>,
) -> Scan<Reading> {
    reader.begin_case(template.tolerance, names);
    let evaluator = &mut Evaluator::for_case(case);
    for (index, step) in template.steps.iter().enumerate() {
        read_step(reader, evaluator, step)?;
        assemble::complete_inputs(reader, template, index)?;
    }
    reader.cursor.check_boundary()?;
    match reader.side {
        Side::Input => reader.check_counts()?,
        Side::Output => assemble::complete_variables(reader)?,
    }
    Ok(std::mem::take(&mut reader.reading))
}

fn read_steps(reader: &mut Reader, evaluator: &mut Evaluator, steps: &[Step]) -> Scan<()> {
    steps
        .iter()
        .try_for_each(|step| read_step(reader, evaluator, step))
}

fn read_step(reader: &mut Reader, evaluator: &mut Evaluator, step: &Step) -> Scan<()> {
    match step {
        Step::Literal(literal) => literal.read(&mut reader.cursor, reader.side),
        Step::Slot(slot) => read_slot(reader, slot).and_then(|()| reader.check_ready_inputs()),
        Step::Token(token) => read_token(reader, evaluator, token),
        Step::Members(members) => read_members(reader, evaluator, members),
        Step::Repeat(repeat) => read_repeat(reader, evaluator, repeat),
        Step::Choice(choice) => read_choice(reader, evaluator, choice),
    }
}

fn read_repeat(reader: &mut Reader, evaluator: &mut Evaluator, repeat: &Repeat) -> Scan<()> {
    let (low, high) = evaluator
        .range(reader, &repeat.range)
        .map_err(|why| reader.fault(why))?;
    let stated = high.map(|high| high.saturating_sub(low).saturating_add(1).max(0));
    if let Some(count) = stated.filter(|&count| count > MAX_NUMBERS as i64) {
        return Err(reader.fault(format!(
            "{count} items would follow, beyond the limit of {MAX_NUMBERS}"
        )));
    }
    let letter = match solid(&repeat.body).next() {
        Some(Step::Token(token)) if repeat.is_word() => Some(&token.spelling),
        _ => None,
    };
    let has_letter = |reader: &Reader, spelling: &Spelling| {
        reader.cursor.peek().is_some_and(|c| spelling.runs_into(c))
    };
    let stop = repeat.stop.as_ref().filter(|_| stated.is_none());
    if let Some(stop) = stop.filter(|_| !repeat.spans_lines()) {
        approach_list(reader, stop);
        reader.cursor.skip_spaces();
    }
    let (start, mut count) = (reader.next_token(), 0);
    loop {
        let is_done = match (stated, letter, stop) {
            (Some(stated), ..) => count == stated,
            (None, Some(letter), _) => !has_letter(reader, letter),
            (None, None, stop) => stop.is_none_or(|stop| has_stopped(&reader.cursor, stop)),
        };
        if is_done {
            break;
        }
        let before = reader.cursor.at;
        evaluator.count_round().map_err(|why| reader.fault(why))?;
        if count > 0 {
            repeat.between.read(&mut reader.cursor, reader.side)?;
            reader.cursor.may_touch |= letter.is_some();
        }
        if stop.is_some() && repeat.spans_lines() {
            // Where the rounds are not counted, a blank line is none of them.
            reader.cursor.skip_blanks();
            reader.cursor.breaks = 0;
        }
        evaluator.indices.push(low.saturating_add(count));
        reader.cursor.stays_on_line = letter.is_some() && count > 0;
        read_steps(reader, evaluator, &repeat.body)?;
        reader.cursor.stays_on_line = false;
        evaluator.indices.pop();
        count += 1;
        if stated.is_none() && reader.cursor.at == before {
            return Err(reader.cursor.unexpected("an item of the list, or its end"));
        }
    }
    if count > 0 && letter.is_some_and(|letter| has_letter(reader, letter)) {
        let letters = counted(count as usize, "character");
        return Err(Fault::new(
            reader.cursor.at,
            format!("this word has more than {letters}"),
        ));
    }
    reader.cursor.breaks -= isize::from(count == 0 && repeat.drops_empty_line);
    match &repeat.range {
        Range::Between(_, last) if stated.is_none() => give(
            reader,
            evaluator,
            last,
            low.saturating_add(count - 1),
            start,
        ),
        _ => Ok(()),
    }
}

fn read_choice(reader: &mut Reader, evaluator: &mut Evaluator, choice: &Choice) -> Scan<()> {
    let mut open = Vec::new();
    for branch in &choice.branches {
        let holds = match &branch.condition {
            Some(condition) => evaluator
                .value(reader, condition)
                .map_err(|why| reader.fault(why))?,
            None => Some(1),
        };
        match holds {
            Some(0) => {}
            Some(_) if open.is_empty() => return read_steps(reader, evaluator, &branch.body),
            _ => open.push(branch),
        }
        if holds.is_some_and(|holds| holds != 0) {
            break;
        }
    }
    // The text has not said which branch it takes, so the words that come next must.
    let at = reader.next_token();
    let worded = open
        .iter()
        .enumerate()
        .filter_map(|(index, branch)| Some((branch.opening.as_ref()?, index)));
    let openings = worded
        .clone()
        .map(|(words, _)| format!("{:?}", words.text.trim()));
    let unworded = || open.iter().position(|branch| branch.opening.is_none());
    let mut ahead = reader.cursor;
    ahead.approach();
    let taken = longest(&mut { reader.cursor }, worded).or_else(unworded);
    let expected = || ahead.unexpected(openings.clone().join(" or "));
    let taken = taken.ok_or_else(expected)?;
    let settle = |reader: &mut Reader, evaluator: &mut Evaluator, branch: &Branch, holds: bool| {
        let Some((cell, value)) = branch.condition.as_ref().and_then(Expr::as_equation) else {
            return Ok(());
        };
        let declared = cell
            .as_cell()
            .and_then(|cell| cell.0.declaration(reader.model, reader.side));
        let is_boolean = declared.is_some_and(|one| one.base == Base::Bool);
        match (
            evaluator.value(reader, cell),
            evaluator.value(reader, value),
        ) {
            (Ok(None), Ok(Some(value))) if holds || is_boolean => give(
                reader,
                evaluator,
                cell,
                if holds { value } else { 1 - value },
                at,
            ),
            _ => Ok(()),
        }
    };
    settle(reader, evaluator, open[taken], true)?;
    open[..taken]
        .iter()
        .try_for_each(|passed| settle(reader, evaluator, passed, false))?;
    read_steps(reader, evaluator, &open[taken].body)?;
    for (index, branch) in open[..=taken].iter().enumerate() {
        let Some(condition) = &branch.condition else {
            continue;
        };
        match evaluator
            .value(reader, condition)
            .map_err(|why| Fault::new(at, why))?
        {
            Some(holds) if (holds != 0) == (index == taken) => {}
            Some(_) => {
                return Err(Fault::new(
                    at,
                    "the format writes these values in another way",
                ));
            }
            None if index < taken && open[taken].condition.is_some() => {}
            None => return Err(expected()),
        }
    }
    Ok(())
}
