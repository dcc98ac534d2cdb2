//! What every notation needs to know about one value: its limits, its frame and its names.

use itertools::Itertools;

use crate::error::Result;
use crate::ir::{Cells, Domain, Field, IndexRange};
use crate::lang::{Base, Declaration, Frame, Known, Model};

/// The most cells in an array of numbers.
pub const MAX_NUMBERS: usize = 50_000_000;
/// The most cells in a character grid, and the most membership flags in one text.
pub const MAX_BYTE_CELLS: usize = 400_000_000;
pub const MAX_ENUM_MEMBERS: i64 = 1_000_000;
pub const MAX_CASES: usize = 10_000_000;

/// Whether a text gives values to the model's inputs or to its variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Input,
    Output,
}

impl Side {
    pub fn declarations(self, model: &Model) -> &[Declaration] {
        match self {
            Self::Input => model.inputs(),
            Self::Output => model.variables(),
        }
    }

    pub fn frame(self, model: &Model, index: usize, known: &Known) -> Result<Frame> {
        match self {
            Self::Input => model.input_frame(index, known),
            Self::Output => model.variable_frame(index, known),
        }
    }

    /// The index of the declaration with this name, or what the names are.
    pub fn find(self, model: &Model, name: &str) -> Result<usize, String> {
        let names = || {
            self.declarations(model)
                .iter()
                .map(|declared| &declared.name)
        };
        names()
            .position(|declared| declared == name)
            .ok_or_else(|| {
                let kind = if self == Self::Input {
                    "input"
                } else {
                    "variable"
                };
                match names().join(", ").as_str() {
                    "" => format!("the model has no {kind} `{name}`, nor any other"),
                    all => format!("the model has no {kind} `{name}`; it has {all}"),
                }
            })
    }
}

pub fn all_known(instance: &[Field]) -> Vec<Option<&Field>> {
    instance.iter().map(Some).collect()
}

pub fn so_far(fields: &[Option<Field>]) -> Vec<Option<&Field>> {
    fields.iter().map(Option::as_ref).collect()
}

/// Every scalar input at a middling value, and the arrays that declarations use at their least, to
/// learn what of a frame does not depend on the instance.
pub fn typical_inputs(model: &Model) -> Vec<Option<Field>> {
    let inputs = model.inputs();
    let value = |declared: &Declaration| {
        (declared.rank == 0 && !declared.is_set).then(|| Field::scalar(300))
    };
    let mut fields = inputs.iter().map(value).collect_vec();
    let needed = inputs
        .iter()
        .chain(model.variables())
        .flat_map(|declared| &declared.needs);
    let arrays = needed
        .filter(|&&input| inputs[input].rank > 0 && !inputs[input].is_set)
        .unique()
        .collect_vec();
    // Each round may make the frame of another known.
    for &&input in arrays.iter().cycle().take(arrays.len().pow(2)) {
        if let (None, Ok(frame)) = (&fields[input], model.input_frame(input, &so_far(&fields))) {
            let dims = frame
                .dims
                .iter()
                .map(|dim| dim.unwrap_or(IndexRange::of_length(1)))
                .collect_vec();
            let least = frame
                .domain
                .and_then(|domain| domain.nearest(1))
                .unwrap_or(1);
            let cells = volume("", &dims, 1 << 20).map(|cells| Cells::Ints(vec![least; cells]));
            fields[input] = cells.ok().map(|cells| Field::array(dims, cells));
        }
    }
    fields
}

/// The first index of a dimension that is declared from a constant on.
pub fn first_index(model: &Model, input: usize, dim: usize) -> i64 {
    let frame = model.input_frame(input, &so_far(&typical_inputs(model)));
    frame
        .ok()
        .and_then(|frame| frame.dims[dim])
        .map_or(1, |dim| dim.low)
}

/// Whether the frame of `input` can be computed from the inputs that are `present`.
pub fn is_ready(model: &Model, input: usize, present: &dyn Fn(usize) -> bool) -> bool {
    let usable = |need: usize| model.inputs()[need].rank == 0 || is_ready(model, need, present);
    let needs = &model.inputs()[input].needs;
    needs.iter().all(|&need| present(need) && usable(need))
}

/// The enum that a value belongs to, unless the value is the enum itself.
pub fn enum_of(declaration: &Declaration) -> Option<&str> {
    match &declaration.base {
        Base::Enum(name) if !declaration.is_enum => Some(name),
        _ => None,
    }
}

/// The enum whose names a template uses for a value. The members of an enum that is itself
/// an input are numbered instead, since a template gives only its size.
pub fn named_enum<'a>(model: &Model, declaration: &'a Declaration) -> Option<&'a str> {
    enum_of(declaration).filter(|name| model.inputs().iter().all(|input| input.name != *name))
}

/// The value of an enum's member. Another letter case will do if it is unambiguous.
pub fn member(names: &[String], name: &str) -> Option<i64> {
    let alike = names
        .iter()
        .positions(|known| known.eq_ignore_ascii_case(name));
    let position = names.iter().position(|known| known == name);
    Some(position.or_else(|| alike.exactly_one().ok())? as i64 + 1)
}

/// The name of an enum's value, if it has one.
pub fn member_name(names: &[String], value: i64) -> Option<&String> {
    names.get(usize::try_from(value).ok()?.checked_sub(1)?)
}

/// "one of A, B, C", cut short for a large enum.
pub fn one_of(names: &[String]) -> String {
    let more = if names.len() > 8 { ", ..." } else { "" };
    format!("one of {}{more}", names.iter().take(8).join(", "))
}

/// `n` or `board[2,3]`
pub fn cell_name(name: &str, dims: &[IndexRange], position: usize) -> String {
    match dims {
        [] => name.to_owned(),
        _ => format!(
            "{name}[{}]",
            IndexRange::indices(dims, position).iter().join(",")
        ),
    }
}

pub fn outside(cell: &str, value: i64, domain: &Domain) -> String {
    format!("{cell} = {value} is outside its domain {domain}")
}

/// How many cells an array has, unless that is more than `limit`.
pub fn volume(name: &str, dims: &[IndexRange], limit: usize) -> Result<usize, String> {
    let volume = IndexRange::volume(dims);
    if volume > limit || dims.iter().any(|dim| dim.len() > limit) {
        let size = dims.iter().map(|dim| dim.len()).join(" x ");
        return Err(format!(
            "`{name}` would have {size} cells, beyond the limit of {limit}"
        ));
    }
    Ok(volume)
}

pub fn hull(domain: &Domain) -> IndexRange {
    let (low, high) = domain.hull().unwrap_or((1, 0));
    IndexRange { low, high }
}

/// The members of the set at `position` of a field of sets.
pub fn members(field: &Field, position: usize) -> impl Iterator<Item = i64> + Clone + '_ {
    let universe = field.universe.unwrap_or(IndexRange::of_length(0));
    (0..universe.len())
        .filter(move |flag| field.cells.get(position * universe.len() + flag) != 0)
        .map(move |flag| universe.low + flag as i64)
}

/// Stores sets as membership flags, taking them from `flags_left`. The sets lie within `domain`.
pub fn sets(
    name: &str,
    dims: Vec<IndexRange>,
    domain: Option<&Domain>,
    sets: &[Domain],
    flags_left: &mut usize,
) -> Result<Field, String> {
    let universe = match domain {
        Some(domain) => hull(domain),
        None => hull(&Domain::from_ranges(sets.iter().filter_map(Domain::hull))),
    };
    let mut flags = zeroed(name, sets.len().saturating_mul(universe.len()), flags_left)?;
    for (position, set) in sets.iter().enumerate() {
        for value in set.values() {
            flags[position * universe.len() + value.abs_diff(universe.low) as usize] = 1;
        }
    }
    Ok(Field {
        universe: Some(universe),
        ..Field::array(dims, Cells::Bytes(flags))
    })
}

/// Membership flags take no room in a text, so its length does not limit them; `flags_left` does.
pub fn reserve(name: &str, count: usize, flags_left: &mut usize) -> Result<(), String> {
    *flags_left = flags_left.checked_sub(count).ok_or_else(|| {
        format!("`{name}` has too many possible members; the limit is {MAX_BYTE_CELLS} in all")
    })?;
    Ok(())
}

pub fn zeroed(name: &str, count: usize, flags_left: &mut usize) -> Result<Vec<u8>, String> {
    reserve(name, count, flags_left).map(|()| vec![0; count])
}

/// The declared index sets, if an array that was read with `found` has their lengths.
pub fn fit_dims(
    name: &str,
    found: &[IndexRange],
    frame: &Frame,
) -> Result<Vec<IndexRange>, String> {
    let given = |dim: usize| found.get(dim).copied().unwrap_or(IndexRange::of_length(0));
    let declared = frame.dims.iter().enumerate();
    let dims: Vec<_> = declared
        .map(|(dim, range)| range.unwrap_or(given(dim)))
        .collect();
    let lengths = |dims: &[IndexRange]| dims.iter().map(|dim| dim.len()).collect_vec();
    let both_empty = IndexRange::volume(found) == 0 && IndexRange::volume(&dims) == 0;
    if !both_empty && lengths(found) != lengths(&dims) {
        let [found, dims] = [found, &dims].map(|dims| lengths(dims).iter().join(" x "));
        return Err(format!("`{name}` has the size {found}, expected {dims}"));
    }
    volume(name, &dims, MAX_BYTE_CELLS)?;
    Ok(dims)
}

pub fn check_enum_size(name: &str, size: i64) -> Result<(), String> {
    if (0..=MAX_ENUM_MEMBERS).contains(&size) {
        return Ok(());
    }
    Err(format!(
        "the enum `{name}` has {size} members, outside the limit of 0..{MAX_ENUM_MEMBERS}"
    ))
}
