//! Reads single values and lists of members, and gives them to their cells.

use super::cells::Names;
use super::reader::Reader;
use crate::ir::Field;
use crate::problem::cursor::{BlankLine, Cursor, Fault, Scan};
use crate::problem::field::{MAX_NUMBERS, Side};
use crate::problem::template::evaluate::{Evaluator, Indices, cell_name};
use crate::problem::template::expression::{Expr, Name};
use crate::problem::template::spelling::{Spelling, exact_units, read_decimal, read_name};
use crate::problem::template::step::{Members, Membership, Stop, Token};
use crate::problem::words::Tolerance;

/// For messages, such as `a[3]`.
fn describe(reader: &Reader, evaluator: &mut Evaluator, value: &Expr) -> String {
    match (value, value.as_cell()) {
        (Expr::Case, _) => "the number of the case".to_owned(),
        (_, Some((name, subscripts, _))) => {
            let indices = evaluator.subscripts(reader, subscripts).unwrap_or_default();
            cell_name(name.text(reader.model, reader.side), &indices)
        }
        _ => "this place".to_owned(),
    }
}

fn read_spelled(reader: &mut Reader, spelling: &Spelling) -> Option<i64> {
    let before = reader.cursor;
    let value = match *spelling {
        Spelling::Name(case) => read_name(&mut reader.cursor).and_then(|name| {
            let rank = match (reader.side, &mut reader.names) {
                (Side::Input, Some(names)) => Some(names.admit(name)),
                (Side::Input, None) => case.rank(name),
                (Side::Output, names) => {
                    let lists = reader
                        .instance
                        .iter()
                        .flatten()
                        .map(|input| &input.names[..]);
                    let names = names.get_or_insert_with(|| {
                        Names::of(lists.max_by_key(|list| list.len()).unwrap_or(&[]))
                    });
                    let unlisted = || {
                        case.rank(name)
                            .filter(|&rank| rank >= names.in_order.len() as u64)
                    };
                    names.rank(name).or_else(unlisted)
                }
            };
            Some(1 + rank? as i64)
        }),
        Spelling::FixedPoint(digits) => {
            read_decimal(&mut reader.cursor).and_then(|(word, value)| {
                let unit = 10_u64.pow(digits) as f64;
                let nearest = (value * unit).round();
                let tolerance = reader
                    .tolerance
                    .filter(|_| reader.side == Side::Output)
                    .unwrap_or(Tolerance(0.0));
                let is_close =
                    nearest.abs() < (1_u64 << 53) as f64 && tolerance.admits(nearest / unit, value);
                exact_units(word, digits).or(is_close.then_some(nearest as i64))
            })
        }
        Spelling::Float(_) => {
            read_decimal(&mut reader.cursor).map(|(_, value)| value.to_bits() as i64)
        }
        _ => spelling.read(&mut reader.cursor),
    };
    if value.is_none() {
        reader.cursor = before;
        reader.cursor.approach();
    }
    value
}

/// Whether a decimal that was read is as good as the one expected.
fn is_close(spelling: &Spelling, tolerance: Option<Tolerance>, expected: i64, found: i64) -> bool {
    let [expected_float, found_float] = [expected, found].map(|bits| f64::from_bits(bits as u64));
    match (spelling, tolerance) {
        (Spelling::Float(_), Some(tolerance)) => tolerance.admits(expected_float, found_float),
        (Spelling::Float(digits), None) => {
            // At a tie it may have been rounded either way.
            let half = 0.5 / 10_u64.pow(*digits) as f64;
            Tolerance(half / expected_float.abs().max(1.0)).admits(expected_float, found_float)
        }
        (Spelling::FixedPoint(digits), Some(tolerance)) => {
            let unit = 10_u64.pow(*digits) as f64;
            tolerance.admits(expected as f64 / unit, found as f64 / unit)
        }
        _ => expected == found,
    }
}

pub fn read_token(reader: &mut Reader, evaluator: &mut Evaluator, token: &Token) -> Scan<()> {
    let Token {
        value, spelling, ..
    } = token;
    let Some(found) = read_spelled(reader, spelling) else {
        let place = describe(reader, evaluator, value);
        return Err(reader
            .cursor
            .unexpected(format_args!("{} for {place}", spelling.describe())));
    };
    let at = reader.cursor.token;
    let known = evaluator
        .value(reader, value)
        .map_err(|why| Fault::new(at, why))?;
    let is_computed = || {
        reader.side == Side::Output
            && value
                .names()
                .iter()
                .any(|name| matches!(name, Name::Parameter(_)))
    };
    match known {
        None => give(reader, evaluator, value, found, at)?,
        Some(known)
            if known == found
                || (is_computed() && is_close(spelling, reader.tolerance, known, found)) => {}
        Some(known) => {
            let (place, mut expected) = (describe(reader, evaluator, value), Vec::new());
            let names = reader
                .names
                .as_ref()
                .map_or(&[][..], |names| &names.in_order);
            spelling.write(known, names, &mut expected);
            let (found, expected) = (
                reader.cursor.latest_token(),
                String::from_utf8_lossy(&expected),
            );
            if !is_computed() {
                return Err(Fault::new(
                    at,
                    format!("expected {expected} for {place}, found {found:?}"),
                ));
            }
            let difference = format!("{place} is {found}, expected {expected}");
            reader.reading.difference.get_or_insert(difference);
        }
    }
    evaluator.pass(value);
    Ok(())
}

/// Makes an expression that has no value yet equal to `value`.
pub fn give(
    reader: &mut Reader,
    evaluator: &mut Evaluator,
    expr: &Expr,
    value: i64,
    at: usize,
) -> Scan<()> {
    let fault = |why| Fault::new(at, why);
    let Some((name, subscripts, shift)) = expr.as_cell() else {
        return evaluator.known(reader, expr).map(drop).map_err(fault);
    };
    let value = value
        .checked_sub(shift)
        .ok_or_else(|| Fault::new(at, "this number is beyond 64 bits"))?;
    let indices = evaluator.subscripts(reader, subscripts).map_err(fault)?;
    match name {
        Name::Own(target) if indices.is_empty() => {
            reader.assign(target, Field::scalar(value), at)?;
            if reader.side == Side::Input {
                reader.check_later(target, at, Vec::new());
                reader.check_ready_inputs()?;
            }
        }
        Name::Own(target) => drop(reader.sparse(target).cells.insert(indices, (value, at))),
        Name::Objective => reader.reading.objective = Some(value),
        Name::Input(_) | Name::Parameter(_) => {}
    }
    Ok(())
}

/// Moves to where a list of unstated length begins, unless its line has begun already.
pub fn approach_list(reader: &mut Reader, stop: &Stop) {
    let begins_line = reader.cursor.breaks > 0 || reader.cursor.at == 0;
    if stop.texts.is_empty() && (begins_line || reader.blank_line == BlankLine::EmptyList) {
        reader.cursor.approach_list(reader.blank_line);
    }
}

pub fn has_stopped(cursor: &Cursor, stop: &Stop) -> bool {
    let mut ahead = *cursor;
    ahead.skip_blanks();
    let skipped = &cursor.rest()[..ahead.at - cursor.at];
    let breaks = skipped.bytes().filter(|&byte| byte == b'\n').count();
    ahead.at_end()
        || (stop.at_line_end && breaks > 0)
        || (stop.at_blank_line && breaks + usize::from(cursor.begins_line(cursor.at)) > 1)
        || stop
            .texts
            .iter()
            .any(|text| text.comes_next(&mut { *cursor }))
}

pub fn read_members(reader: &mut Reader, evaluator: &mut Evaluator, members: &Members) -> Scan<()> {
    let (target, name) = (members.target, &reader.declaration(members.target).name);
    let list: Indices = match &members.of {
        Membership::Set(subscripts) => evaluator.subscripts(reader, subscripts),
        Membership::Value(value) => evaluator.subscripts(reader, std::slice::from_ref(value)),
    }
    .map_err(|why| reader.fault(why))?;
    let what = || match members.of {
        Membership::Set(_) => cell_name(name, &list),
        Membership::Value(_) => format!("the list where {name} is {}", list[0]),
    };
    let stated = reader.sparse(target).lists.get(&list).copied();
    if members.is_count {
        let count = reader
            .cursor
            .number()
            .filter(|count| (0..=MAX_NUMBERS as i64).contains(count));
        let count = count.ok_or_else(|| {
            reader
                .cursor
                .unexpected(format_args!("the size of {}", what()))
        })?;
        let at = reader.cursor.token;
        if let Some((before, _)) = stated.filter(|stated| stated.0 != count) {
            return Err(Fault::new(
                at,
                format!("the size of {} is {before}, not {count}", what()),
            ));
        }
        reader.sparse(target).lists.insert(list, (count, at));
        return Ok(());
    }
    let no_stop = Stop::default();
    let stop = members.stop.as_ref().unwrap_or(&no_stop);
    if stated.is_none() {
        approach_list(reader, stop);
    }
    let (mut count, start) = (0, reader.next_token());
    while stated.map_or_else(
        || !has_stopped(&reader.cursor, stop),
        |stated| count < stated.0,
    ) {
        let member = read_spelled(reader, &members.spelling);
        let member = member.ok_or_else(|| {
            reader
                .cursor
                .unexpected(format_args!("a member of {}", what()))
        })?;
        let (cell, value) = match members.of {
            Membership::Set(_) => (list.iter().copied().chain([member]).collect(), 1),
            Membership::Value(_) => (Indices::from_elem(member, 1), list[0]),
        };
        let at = reader.cursor.token;
        if reader
            .sparse(target)
            .cells
            .insert(cell, (value, at))
            .is_some()
        {
            return Err(Fault::new(
                at,
                format!("{} is listed twice", reader.cursor.latest_token()),
            ));
        }
        count += 1;
    }
    reader.sparse(target).lists.insert(list, (count, start));
    Ok(())
}
