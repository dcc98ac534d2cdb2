//! Turns the assignments of a dzn or JSON text into checked values.

use itertools::Itertools;

use super::claim::Statement;
use super::cursor::{Fault, Scan};
use super::field::{self, MAX_BYTE_CELLS, Side};
use crate::ir::{Cells, Domain, Field, IndexRange};
use crate::lang::{Assignment, Base, Datum, Declaration, Known, Model};

/// MiniZinc's name for the objective in a solution.
pub const OBJECTIVE: &str = "_objective";

/// The assignment of each input or variable.
fn match_up<'a>(
    model: &Model,
    side: Side,
    assignments: impl Iterator<Item = &'a Assignment>,
) -> Scan<Vec<Option<&'a Assignment>>> {
    let declarations = side.declarations(model);
    let mut matched = vec![None; declarations.len()];
    for assignment in assignments {
        let Assignment { name, offset, .. } = assignment;
        let target = side
            .find(model, name)
            .map_err(|message| Fault::new(*offset, message))?;
        if matched[target].replace(assignment).is_some() {
            return Err(Fault::new(*offset, format!("`{name}` is given twice")));
        }
    }
    Ok(matched)
}

fn refuse_missing(model: &Model, side: Side, matched: &[Option<&Assignment>]) -> Scan<()> {
    let required = side.declarations(model).iter().zip(matched);
    let missing = required
        .filter(|(declared, given)| given.is_none() && (side == Side::Input || declared.is_answer));
    match missing
        .map(|(declared, _)| format!("`{}` ({})", declared.name, declared.place))
        .join(", ")
    {
        missing if missing.is_empty() => Ok(()),
        missing => Err(Fault::new(0, format!("no value is given for {missing}"))),
    }
}

/// An instance whose index sets and domains hold.
pub fn instance(model: &Model, assignments: &[Assignment]) -> Scan<Vec<Field>> {
    refuse_missing(
        model,
        Side::Input,
        &match_up(model, Side::Input, assignments.iter())?,
    )?;
    Ok(inputs_so_far(model, assignments)?
        .into_iter()
        .flatten()
        .collect())
}

/// The inputs that are given, along with all that their index sets and domains need.
pub fn inputs_so_far(model: &Model, assignments: &[Assignment]) -> Scan<Vec<Option<Field>>> {
    let mut pending = match_up(model, Side::Input, assignments.iter())?;
    let mut fields = vec![None; pending.len()];
    let mut flags_left = MAX_BYTE_CELLS;
    loop {
        let is_ready = |input: usize| field::is_ready(model, input, &|need| fields[need].is_some());
        let mut waiting = pending
            .iter()
            .enumerate()
            .filter_map(|(input, given)| Some((input, (*given)?)));
        let Some((input, assignment)) = waiting.find(|&(input, _)| is_ready(input)) else {
            return Ok(fields);
        };
        let known = field::so_far(&fields);
        let value = convert(
            model,
            Side::Input,
            input,
            &assignment.value,
            &known,
            &mut flags_left,
        );
        fields[input] = Some(value.map_err(|message| Fault::new(assignment.offset, message))?);
        pending[input] = None;
    }
}

/// What an output says about the variables and the objective.
pub fn statements(
    model: &Model,
    instance: &[Field],
    assignments: &[Assignment],
) -> Scan<Vec<Statement>> {
    let is_objective =
        |assignment: &&Assignment| assignment.name == OBJECTIVE && model.sense().is_some();
    let matched = match_up(
        model,
        Side::Output,
        assignments.iter().filter(|given| !is_objective(given)),
    )?;
    refuse_missing(model, Side::Output, &matched)?;
    let known = field::all_known(instance);
    let mut flags_left = MAX_BYTE_CELLS;
    let mut statements = Vec::new();
    for (variable, assignment) in matched.into_iter().enumerate() {
        if let Some(Assignment { value, offset, .. }) = assignment {
            let value = convert(
                model,
                Side::Output,
                variable,
                value,
                &known,
                &mut flags_left,
            );
            let value = value.map_err(|message| Fault::new(*offset, message))?;
            statements.push(Statement::cells(variable, value));
        }
    }
    for (repeat, assignment) in assignments.iter().filter(is_objective).enumerate() {
        match assignment.value {
            Datum::Int(value) if repeat == 0 => statements.push(Statement::Objective(value)),
            _ => {
                return Err(Fault::new(
                    assignment.offset,
                    "the objective must be one integer",
                ));
            }
        }
    }
    Ok(statements)
}

fn convert(
    model: &Model,
    side: Side,
    target: usize,
    datum: &Datum,
    known: &Known,
    flags_left: &mut usize,
) -> Result<Field, String> {
    let declaration = &side.declarations(model)[target];
    let name = &declaration.name;
    if declaration.is_enum {
        return enumeration(model, target, datum, known);
    }
    let frame = side
        .frame(model, target, known)
        .map_err(|error| error.to_string())?;
    let (dims, items) = match datum {
        Datum::Array { dims, items, .. } if dims.is_empty() => {
            let dims: Option<Vec<_>> = frame.dims.iter().copied().collect();
            let dims = dims.ok_or_else(|| {
                format!("`{name}` has no declared size, so it needs a list for each row")
            })?;
            if IndexRange::volume(&dims) != items.len() {
                let (found, dims) = (items.len(), index_sets(&dims));
                return Err(format!(
                    "`{name}` has {found} values, which do not fit the index sets {dims}"
                ));
            }
            (dims, items.as_slice())
        }
        Datum::Array {
            dims: found,
            explicit,
            items,
        } if declaration.rank > 0 => {
            let mut dims = field::fit_dims(name, found, &frame)?;
            if declaration.is_list {
                dims = vec![IndexRange::of_length(items.len())];
            }
            if *explicit && !items.is_empty() && *found != dims {
                let [found, dims] = [found, &dims].map(|dims| index_sets(dims));
                return Err(format!(
                    "`{name}` has the index sets {found}, expected {dims}"
                ));
            }
            (dims, items.as_slice())
        }
        _ if declaration.rank > 0 => return Err(mismatch(name, "an array", datum)),
        _ => (Vec::new(), std::slice::from_ref(datum)),
    };
    let names = field::enum_of(declaration).map(|name| model.enum_names(name, known));
    let element = Element {
        declaration,
        names: names.transpose().map_err(|error| error.to_string())?,
        is_numbered: field::named_enum(model, declaration).is_none(),
    };
    let domain = frame.domain.as_ref();
    let cell = |position: usize| field::cell_name(name, &dims, position);
    if !declaration.is_set {
        let values = items.iter().enumerate().map(|(position, item)| {
            let value = element
                .value(item)
                .map_err(|expected| mismatch(&cell(position), &expected, item))?;
            match domain.filter(|domain| side == Side::Input && !domain.contains(value)) {
                Some(domain) => Err(field::outside(&cell(position), value, domain)),
                None => Ok(value),
            }
        });
        let cells = Cells::Ints(values.try_collect()?);
        return Ok(Field::array(dims, cells));
    }
    if side == Side::Output && domain.is_none() {
        return Err(format!("the members of `{name}` need a domain"));
    }
    let sets = items.iter().enumerate().map(|(position, item)| {
        let set = element.set(item, &|| cell(position))?;
        match domain.and_then(|domain| Some((set.difference(domain).hull()?.0, domain))) {
            Some((stray, domain)) => Err(field::outside(
                &format!("a member of {}", cell(position)),
                stray,
                domain,
            )),
            None => Ok(set),
        }
    });
    let sets: Vec<_> = sets.try_collect()?;
    field::sets(name, dims, domain, &sets, flags_left)
}

/// `1..2, 0..3`
pub fn index_sets(dims: &[IndexRange]) -> String {
    dims.iter()
        .map(|dim| format!("{}..{}", dim.low, dim.high))
        .join(", ")
}

fn mismatch(cell: &str, expected: &str, found: &Datum) -> String {
    let found = match found {
        Datum::Bool(value) => value.to_string(),
        Datum::Int(value) => value.to_string(),
        Datum::Name(name) => format!("{name:?}"),
        Datum::Set(_) | Datum::Range(..) => "a set".to_owned(),
        Datum::Array { .. } => "an array".to_owned(),
    };
    format!("expected {expected} for {cell}, found {found}")
}

/// The type of a cell, or of a set's member.
struct Element<'a> {
    declaration: &'a Declaration,
    names: Option<Vec<String>>,
    is_numbered: bool,
}

impl Element<'_> {
    /// The value, or what was expected in its place.
    fn value(&self, datum: &Datum) -> Result<i64, String> {
        match (datum, &self.declaration.base, &self.names) {
            (Datum::Bool(value), Base::Bool, _) => Ok(i64::from(*value)),
            (Datum::Int(value @ (0 | 1)), Base::Bool, _) => Ok(*value),
            (_, Base::Bool, _) => Err("true or false".to_owned()),
            (Datum::Int(value), ..) if self.is_numbered => Ok(*value),
            (Datum::Name(name), _, Some(names)) => {
                field::member(names, name).ok_or_else(|| field::one_of(names))
            }
            (_, _, Some(names)) => Err(field::one_of(names)),
            _ => Err("an integer".to_owned()),
        }
    }

    fn set(&self, datum: &Datum, cell: &dyn Fn() -> String) -> Result<Domain, String> {
        let parts = match datum {
            Datum::Set(parts) => parts.as_slice(),
            Datum::Range(..) => std::slice::from_ref(datum),
            _ => return Err(mismatch(&cell(), "a set", datum)),
        };
        let ranges = parts.iter().map(|part| match part {
            Datum::Range(low, high) => Ok((*low, *high)),
            _ => match self.value(part) {
                Ok(value) => Ok((value, value)),
                Err(expected) => Err(mismatch(
                    &format!("a member of {}", cell()),
                    &expected,
                    part,
                )),
            },
        });
        ranges.process_results(|ranges| Domain::from_ranges(ranges))
    }
}

/// An enum that the data defines: a set of names, or just its size.
fn enumeration(model: &Model, input: usize, datum: &Datum, known: &Known) -> Result<Field, String> {
    let name = &model.inputs()[input].name;
    let mut names = Vec::new();
    let size = match datum {
        Datum::Int(size) | Datum::Range(1, size) => *size,
        Datum::Set(members) => {
            for member in members {
                match member {
                    Datum::Name(member) => names.push(member.clone()),
                    _ => return Err(mismatch(&format!("a member of {name}"), "a name", member)),
                }
            }
            names.len() as i64
        }
        _ => return Err(mismatch(name, "a set of names", datum)),
    };
    field::check_enum_size(name, size)?;
    if let Some(repeated) = names.iter().duplicates().next() {
        return Err(format!("the enum `{name}` has {repeated:?} twice"));
    }
    // Names that were made up for printing are not part of the instance.
    let unnamed = Field::scalar(size);
    let mut known = known.to_vec();
    known[input] = Some(&unnamed);
    if model
        .enum_names(name, &known)
        .is_ok_and(|made_up| made_up == names)
    {
        names.clear();
    }
    Ok(Field { names, ..unnamed })
}
