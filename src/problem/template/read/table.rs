//! Reads whole values: numbers, names and sets in rows, and grids of characters.

use rustc_hash::FxHashSet;

use super::reader::{Count, Extent, Reader};
use crate::ir::{Cells, Domain, Field, IndexRange};
use crate::lang::{Base, Declaration};
use crate::problem::cursor::{BlankLine, Fault, Scan, count_words, counted};
use crate::problem::field::{self, MAX_BYTE_CELLS, MAX_NUMBERS, Side};
use crate::problem::template::alphabet::{Alphabet, Rows};
use crate::problem::template::literal::Ending;
use crate::problem::template::slot::{Kind, Slot};

/// One value that is being read.
struct Column<'a> {
    target: usize,
    declaration: &'a Declaration,
    extent: Extent,
    names: Option<Vec<String>>,
    numbers: Vec<i64>,
    sets: Vec<Domain>,
    /// Kept only while there is no frame to check the numbers against.
    offsets: Vec<usize>,
}

impl Column<'_> {
    fn domain(&self) -> Option<&Domain> {
        self.extent.frame.as_ref()?.domain.as_ref()
    }

    fn next_cell(&self) -> String {
        let position = self.numbers.len() + self.sets.len();
        let cell = field::cell_name(&self.declaration.name, &self.extent.dims, position);
        if self.declaration.is_set {
            format!("a member of {cell}")
        } else {
            cell
        }
    }
}

pub fn read_slot(reader: &mut Reader, slot: &Slot) -> Scan<()> {
    match slot.kind {
        Kind::Value(_) | Kind::Columns(_) => read_table(reader, slot),
        Kind::Letters {
            target,
            ref alphabet,
            quoted,
        } => read_letters(reader, slot, target, alphabet, quoted),
        Kind::Which(target) => read_which(reader, slot, target),
        Kind::Count(target) => {
            let name = &reader.declaration(target).name;
            let value = reader.cursor.number();
            let value = value.ok_or_else(|| {
                reader
                    .cursor
                    .unexpected(format_args!("the count of `{name}`"))
            })?;
            let at = reader.cursor.token;
            reader.reading.counts.push(Count { target, value, at });
            Ok(())
        }
        Kind::Objective => {
            let value = reader.cursor.number();
            let value =
                value.ok_or_else(|| reader.cursor.unexpected("a number for the objective"))?;
            if *reader.reading.objective.get_or_insert(value) != value {
                return Err(Fault::new(
                    reader.cursor.token,
                    "the objective was different before",
                ));
            }
            Ok(())
        }
    }
}

fn read_letters(
    reader: &mut Reader,
    slot: &Slot,
    target: usize,
    alphabet: &Alphabet,
    quoted: bool,
) -> Scan<()> {
    let declaration = reader.declaration(target);
    let name = &declaration.name;
    let Extent { dims, frame, .. } = reader.extent(slot, target, None)?;
    let at = reader.next_token();
    let declared = frame.as_ref().and_then(|frame| frame.domain.as_ref());
    let universe = match declared {
        None if declaration.is_set => {
            return Err(reader.fault(format!("the members of `{name}` need a domain")));
        }
        domain => domain.filter(|_| declaration.is_set).map(field::hull),
    };
    let boolean = (declaration.is_set || declaration.base == Base::Bool).then(Domain::boolean);
    let axes: Vec<_> = dims.iter().copied().chain(universe).collect();
    field::volume(name, &axes, MAX_BYTE_CELLS).map_err(|message| reader.fault(message))?;
    let (width, leading) = axes
        .split_last()
        .map_or((1, &axes[..]), |(last, rest)| (last.len(), rest));
    let height = IndexRange::volume(leading);
    let rows = match reader.side {
        _ if quoted => Rows::Quoted,
        Side::Input => Rows::Lines,
        Side::Output if leading.is_empty() => Rows::Flowing,
        Side::Output => Rows::Words,
    };
    let cells = alphabet.read(
        &mut reader.cursor,
        name,
        boolean.as_ref().or(declared),
        (height, width),
        rows,
    )?;
    if cells.len() == 0 && !leading.is_empty() && !quoted {
        reader.pass_empty_table(slot);
    }
    let value = Field {
        universe,
        ..Field::array(dims, cells)
    };
    if let Some(domain) = declared.filter(|_| declaration.is_set && reader.side == Side::Input) {
        let sets = 0..IndexRange::volume(&value.dims);
        if let Some(stray) = sets
            .flat_map(|set| field::members(&value, set))
            .find(|&m| !domain.contains(m))
        {
            return Err(Fault::new(
                at,
                field::outside(&format!("a member of {name}"), stray, domain),
            ));
        }
    }
    if frame.is_none() {
        reader.check_later(target, at, Vec::new());
    }
    reader.assign(target, value, at)
}

fn new_column<'a>(reader: &Reader<'a, '_>, target: usize, mut extent: Extent) -> Scan<Column<'a>> {
    let declaration = reader.declaration(target);
    if extent.frame.is_none() {
        // A parallel array's length may have given what the frame lacked.
        extent.frame = reader.frame(target)?;
        if let Some(frame) = &extent.frame {
            let fitted = field::fit_dims(&declaration.name, &extent.dims, frame);
            extent.dims = fitted.map_err(|message| reader.fault(message))?;
        }
    }
    let named = field::named_enum(reader.model, declaration);
    let names = named.map(|name| reader.with_known(|known| reader.model.enum_names(name, known)));
    Ok(Column {
        target,
        declaration,
        extent,
        names: names.transpose()?,
        numbers: Vec::new(),
        sets: Vec::new(),
        offsets: Vec::new(),
    })
}

fn slot_columns<'a>(reader: &mut Reader<'a, '_>, slot: &Slot) -> Scan<Vec<Column<'a>>> {
    if let Kind::Value(target) = slot.kind {
        let extent = reader.extent(slot, target, None)?;
        return Ok(vec![new_column(reader, target, extent)?]);
    }
    let targets = slot.kind.targets();
    let mut rows = None;
    for &target in targets {
        if rows.is_none() {
            rows = reader
                .stated_dim(target, 0, reader.frame(target)?.as_ref())
                .map(IndexRange::len);
        }
    }
    let mut extents = Vec::new();
    for &target in targets {
        let extent = reader.extent(slot, target, rows)?;
        let (length, rows) = (
            extent.dims[0].len(),
            *rows.get_or_insert(extent.dims[0].len()),
        );
        if length != rows {
            let name = &reader.declaration(target).name;
            return Err(reader.fault(format!(
                "`{name}` has {length} values, but is one column of {rows} rows"
            )));
        }
        extents.push(extent);
    }
    let columns = targets.iter().zip(extents);
    columns
        .map(|(&target, extent)| new_column(reader, target, extent))
        .collect()
}

fn read_table(reader: &mut Reader, slot: &Slot) -> Scan<()> {
    let mut columns = slot_columns(reader, slot)?;
    let at = reader.next_token();
    let Column {
        declaration,
        extent,
        ..
    } = &columns[0];
    let (name, is_measured) = (&declaration.name, extent.is_measured);
    let cells =
        field::volume(name, &extent.dims, MAX_NUMBERS).map_err(|message| reader.fault(message))?;
    let along_line = slot.runs_along_line(declaration);
    let width = extent
        .dims
        .last()
        .filter(|_| along_line)
        .map_or(1, |dim| dim.len());
    if cells == 0 && !(along_line && declaration.rank == 1) {
        reader.pass_empty_table(slot);
    }
    for column in columns
        .iter_mut()
        .filter(|column| !column.declaration.is_set)
    {
        column
            .numbers
            .reserve(cells.min(reader.cursor.rest().len() / 2 + 1));
    }
    let mut rows = RowBreaks::default();
    for row in 0..cells / width.max(1) {
        if row > 0 {
            end_row(reader, &mut rows)?;
        }
        for _ in 0..width {
            for column in &mut columns {
                read_cell(reader, column)?;
                reader.cursor.stays_on_line = is_measured;
            }
        }
        reader.cursor.stays_on_line = false;
    }
    columns
        .into_iter()
        .try_for_each(|column| finish(reader, column, at))
}

/// An input's rows have lines of their own, or all share one. A mixture is most likely a
/// table that was written the other way round.
fn end_row(reader: &mut Reader, rows: &mut RowBreaks) -> Scan<()> {
    if reader.side == Side::Input {
        reader.cursor.check_line()?;
        reader.cursor.check_boundary()?;
        if reader.cursor.at_line_end() {
            rows.has_break = true;
        } else {
            rows.shared_at.get_or_insert(reader.next_token());
        }
        if let Some(at) = rows.shared_at.filter(|_| rows.has_break) {
            return Err(Fault::new(at, "this line has too many values for one row"));
        }
    }
    reader.cursor.pass_break();
    Ok(())
}

fn read_cell(reader: &mut Reader, column: &mut Column) -> Scan<()> {
    if column.declaration.is_set {
        let count = reader.cursor.number();
        let count = count.ok_or_else(|| {
            let set = field::cell_name(
                &column.declaration.name,
                &column.extent.dims,
                column.sets.len(),
            );
            reader.cursor.unexpected(format_args!("the size of {set}"))
        })?;
        let count = list_length(count, reader.cursor.token)?;
        return read_set(reader, column, count);
    }
    let value = read_token(reader, column)?;
    match column.domain() {
        // An output's stray value is a wrong answer, which is for the judge to say.
        Some(domain) if reader.side == Side::Input && !domain.contains(value) => {
            return Err(outside(reader, column, value, domain));
        }
        None if column.extent.frame.is_none() => column.offsets.push(reader.cursor.token),
        _ => {}
    }
    column.numbers.push(value);
    Ok(())
}

fn outside(reader: &Reader, column: &Column, value: i64, domain: &Domain) -> Fault {
    Fault::new(
        reader.cursor.token,
        field::outside(&column.next_cell(), value, domain),
    )
}

fn read_token(reader: &mut Reader, column: &Column) -> Scan<i64> {
    let cursor = &mut reader.cursor;
    if let Some(names) = &column.names {
        let name = cursor.name();
        let value = field::member(names, name).ok_or_else(|| {
            cursor.unexpected(format_args!(
                "{} for {}",
                field::one_of(names),
                column.next_cell()
            ))
        })?;
        cursor.advance(name.len());
        return Ok(value);
    }
    let is_bool = column.declaration.base == Base::Bool;
    match cursor.number() {
        Some(value) => Ok(value),
        None if is_bool && cursor.word("true", false) => Ok(1),
        None if is_bool && cursor.word("false", false) => Ok(0),
        None => {
            let kind = if is_bool { "0 or 1" } else { "a number" };
            Err(cursor.unexpected(format_args!("{kind} for {}", column.next_cell())))
        }
    }
}

fn read_set(reader: &mut Reader, column: &mut Column, count: usize) -> Scan<()> {
    let mut members = FxHashSet::default();
    for _ in 0..count {
        let value = read_token(reader, column)?;
        if let Some(domain) = column.domain().filter(|domain| !domain.contains(value)) {
            return Err(outside(reader, column, value, domain));
        }
        if !members.insert(value) {
            return Err(Fault::new(
                reader.cursor.token,
                format!("{} is repeated", column.next_cell()),
            ));
        }
    }
    column.sets.push(Domain::from_values(members));
    Ok(())
}

fn finish(reader: &mut Reader, column: Column, at: usize) -> Scan<()> {
    let name = &column.declaration.name;
    let Extent { dims, frame, .. } = column.extent;
    let domain = frame.as_ref().and_then(|frame| frame.domain.as_ref());
    let value = match (column.declaration.is_set, domain) {
        (false, _) => Ok(Field::array(dims, Cells::Ints(column.numbers))),
        (true, None) if reader.side == Side::Output => {
            Err(format!("the members of `{name}` need a domain"))
        }
        (true, _) => field::sets(name, dims, domain, &column.sets, &mut reader.flags_left),
    };
    if frame.is_none() {
        reader.check_later(column.target, at, column.offsets);
    }
    reader.assign(
        column.target,
        value.map_err(|message| Fault::new(at, message))?,
        at,
    )
}

/// Reads the members of a set, or the indices at which an array is true.
fn read_which(reader: &mut Reader, slot: &Slot, target: usize) -> Scan<()> {
    let extent = reader.extent(slot, target, None)?;
    let mut column = new_column(reader, target, extent)?;
    let rank = column.declaration.rank;
    let count = match reader
        .reading
        .counts
        .iter()
        .find(|count| count.target == target)
    {
        Some(count) => list_length(count.value, count.at)?,
        None => {
            reader.cursor.approach_list(reader.blank_line);
            let flows = reader.side == Side::Output && slot.ending == Ending::Text;
            if flows && reader.blank_line == BlankLine::Nothing {
                count_words(reader.cursor.rest()).div_ceil(rank.max(1))
            } else if rank < 2 {
                slot.measure_width(&reader.cursor)
            } else {
                slot.measure_height(&reader.cursor)
            }
        }
    };
    let at = reader.next_token();
    if column.declaration.is_set {
        read_set(reader, &mut column, count)?;
        return finish(reader, column, at);
    }
    if rank > 1 && count == 0 {
        reader.pass_empty_table(slot);
    }
    let flags = read_indices(reader, &column.declaration.name, &column.extent.dims, count)?;
    reader.assign(
        target,
        Field::array(column.extent.dims, Cells::Bytes(flags)),
        at,
    )
}

fn read_indices(
    reader: &mut Reader,
    name: &str,
    dims: &[IndexRange],
    count: usize,
) -> Scan<Vec<u8>> {
    let cells = field::volume(name, dims, MAX_BYTE_CELLS);
    let flags = cells.and_then(|cells| field::zeroed(name, cells, &mut reader.flags_left));
    let mut flags = flags.map_err(|message| reader.fault(message))?;
    let mut rows = RowBreaks::default();
    for entry in 0..count {
        if entry > 0 && dims.len() > 1 {
            end_row(reader, &mut rows)?;
        }
        let mut position = 0_usize;
        for dim in dims {
            let index = reader.cursor.number().ok_or_else(|| {
                let entries = counted(count, "place");
                reader
                    .cursor
                    .unexpected(format_args!("an index of `{name}`, for {entries} in all"))
            })?;
            if !(dim.low..=dim.high).contains(&index) {
                let message = format!(
                    "{index} is not an index of `{name}`, which has {}..{}",
                    dim.low, dim.high
                );
                return Err(Fault::new(reader.cursor.token, message));
            }
            // Saturates only before an empty index set, which no index gets past.
            position = position
                .saturating_mul(dim.len())
                .saturating_add(index.abs_diff(dim.low) as usize);
        }
        if std::mem::replace(&mut flags[position], 1) == 1 {
            let cell = field::cell_name(name, dims, position);
            return Err(Fault::new(
                reader.cursor.token,
                format!("{cell} is listed twice"),
            ));
        }
    }
    Ok(flags)
}

/// How the rows of a table have ended so far.
#[derive(Default)]
struct RowBreaks {
    has_break: bool,
    /// Where a row first began in the middle of a line.
    shared_at: Option<usize>,
}

fn list_length(count: i64, at: usize) -> Scan<usize> {
    let length = usize::try_from(count)
        .ok()
        .filter(|&length| length <= MAX_NUMBERS);
    length.ok_or_else(|| {
        Fault::new(
            at,
            format!("the count {count} is outside the limit of 0..{MAX_NUMBERS}"),
        )
    })
}
