//! Values written as tokens: numbers, names and sets, in rows.

use rustc_hash::FxHashSet;

use super::{Extent, Reader};
use crate::ir::{Cells, Domain, Field, IndexRange};
use crate::lang::{Base, Declaration};
use crate::problem::cursor::{BlankLine, Fault, Scan, count_words, counted};
use crate::problem::field::{self, MAX_BYTE_CELLS, MAX_NUMBERS, Side};
use crate::problem::template::{Ending, Kind, Slot};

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

impl<'a> Reader<'a, '_> {
    fn column(&self, target: usize, mut extent: Extent) -> Scan<Column<'a>> {
        let declaration = self.declaration(target);
        if extent.frame.is_none() {
            // A parallel array's length may have given what the frame lacked.
            extent.frame = self.frame(target)?;
            if let Some(frame) = &extent.frame {
                let fitted = field::fit_dims(&declaration.name, &extent.dims, frame);
                extent.dims = fitted.map_err(|message| self.fault(message))?;
            }
        }
        let named = field::named_enum(self.model, declaration);
        let names = named.map(|name| self.with_known(|known| self.model.enum_names(name, known)));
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

    fn columns(&mut self, slot: &Slot) -> Scan<Vec<Column<'a>>> {
        if let Kind::Value(target) = slot.kind {
            let extent = self.extent(slot, target, None)?;
            return Ok(vec![self.column(target, extent)?]);
        }
        let targets = slot.kind.targets();
        let mut rows = None;
        for &target in targets {
            if rows.is_none() {
                rows = self
                    .stated_dim(target, 0, self.frame(target)?.as_ref())
                    .map(IndexRange::len);
            }
        }
        let mut extents = Vec::new();
        for &target in targets {
            let extent = self.extent(slot, target, rows)?;
            let (length, rows) = (
                extent.dims[0].len(),
                *rows.get_or_insert(extent.dims[0].len()),
            );
            if length != rows {
                let name = &self.declaration(target).name;
                return Err(self.fault(format!(
                    "`{name}` has {length} values, but is one column of {rows} rows"
                )));
            }
            extents.push(extent);
        }
        let columns = targets.iter().zip(extents);
        columns
            .map(|(&target, extent)| self.column(target, extent))
            .collect()
    }

    pub(super) fn read_table(&mut self, slot: &Slot) -> Scan<()> {
        let mut columns = self.columns(slot)?;
        let at = self.next_token();
        let Column {
            declaration,
            extent,
            ..
        } = &columns[0];
        let (name, is_measured) = (&declaration.name, extent.is_measured);
        let cells = field::volume(name, &extent.dims, MAX_NUMBERS)
            .map_err(|message| self.fault(message))?;
        let along_line = slot.runs_along_line(declaration);
        let width = extent
            .dims
            .last()
            .filter(|_| along_line)
            .map_or(1, |dim| dim.len());
        if cells == 0 && !(along_line && declaration.rank == 1) {
            self.pass_empty_table(slot);
        }
        for column in columns
            .iter_mut()
            .filter(|column| !column.declaration.is_set)
        {
            column
                .numbers
                .reserve(cells.min(self.cursor.rest().len() / 2 + 1));
        }
        let mut rows = RowBreaks::default();
        for row in 0..cells / width.max(1) {
            if row > 0 {
                self.end_row(&mut rows)?;
            }
            for _ in 0..width {
                for column in &mut columns {
                    self.read_cell(column)?;
                    self.cursor.stays_on_line = is_measured;
                }
            }
            self.cursor.stays_on_line = false;
        }
        columns
            .into_iter()
            .try_for_each(|column| self.finish(column, at))
    }

    /// An input's rows have lines of their own, or all share one. A mixture is most likely a
    /// table that was written the other way round.
    fn end_row(&mut self, rows: &mut RowBreaks) -> Scan<()> {
        if self.side == Side::Input {
            self.cursor.check_line()?;
            self.cursor.check_boundary()?;
            if self.cursor.at_line_end() {
                rows.has_break = true;
            } else {
                rows.shared_at.get_or_insert(self.next_token());
            }
            if let Some(at) = rows.shared_at.filter(|_| rows.has_break) {
                return Err(Fault::new(at, "this line has too many values for one row"));
            }
        }
        self.cursor.pass_break();
        Ok(())
    }

    fn read_cell(&mut self, column: &mut Column) -> Scan<()> {
        if column.declaration.is_set {
            let count = self.cursor.number();
            let count = count.ok_or_else(|| {
                let set = field::cell_name(
                    &column.declaration.name,
                    &column.extent.dims,
                    column.sets.len(),
                );
                self.cursor.unexpected(format_args!("the size of {set}"))
            })?;
            let count = list_length(count, self.cursor.token)?;
            return self.read_set(column, count);
        }
        let value = self.read_token(column)?;
        match column.domain() {
            // An output's stray value is a wrong answer, which is for the judge to say.
            Some(domain) if self.side == Side::Input && !domain.contains(value) => {
                return Err(self.outside(column, value, domain));
            }
            None if column.extent.frame.is_none() => column.offsets.push(self.cursor.token),
            _ => {}
        }
        column.numbers.push(value);
        Ok(())
    }

    fn outside(&self, column: &Column, value: i64, domain: &Domain) -> Fault {
        Fault::new(
            self.cursor.token,
            field::outside(&column.next_cell(), value, domain),
        )
    }

    fn read_token(&mut self, column: &Column) -> Scan<i64> {
        let cursor = &mut self.cursor;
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

    fn read_set(&mut self, column: &mut Column, count: usize) -> Scan<()> {
        let mut members = FxHashSet::default();
        for _ in 0..count {
            let value = self.read_token(column)?;
            if let Some(domain) = column.domain().filter(|domain| !domain.contains(value)) {
                return Err(self.outside(column, value, domain));
            }
            if !members.insert(value) {
                return Err(Fault::new(
                    self.cursor.token,
                    format!("{} is repeated", column.next_cell()),
                ));
            }
        }
        column.sets.push(Domain::from_values(members));
        Ok(())
    }

    fn finish(&mut self, column: Column, at: usize) -> Scan<()> {
        let name = &column.declaration.name;
        let Extent { dims, frame, .. } = column.extent;
        let domain = frame.as_ref().and_then(|frame| frame.domain.as_ref());
        let value = match (column.declaration.is_set, domain) {
            (false, _) => Ok(Field::array(dims, Cells::Ints(column.numbers))),
            (true, None) if self.side == Side::Output => {
                Err(format!("the members of `{name}` need a domain"))
            }
            (true, _) => field::sets(name, dims, domain, &column.sets, &mut self.flags_left),
        };
        if frame.is_none() {
            self.check_later(column.target, at, column.offsets);
        }
        self.assign(
            column.target,
            value.map_err(|message| Fault::new(at, message))?,
            at,
        )
    }

    /// Reads the members of a set, or the indices at which an array is true.
    pub(super) fn read_which(&mut self, slot: &Slot, target: usize) -> Scan<()> {
        let extent = self.extent(slot, target, None)?;
        let mut column = self.column(target, extent)?;
        let rank = column.declaration.rank;
        let count = match self
            .reading
            .counts
            .iter()
            .find(|count| count.target == target)
        {
            Some(count) => list_length(count.value, count.at)?,
            None => {
                self.cursor.approach_list(self.blank_line);
                let flows = self.side == Side::Output && slot.ending == Ending::Text;
                if flows && self.blank_line == BlankLine::Nothing {
                    count_words(self.cursor.rest()).div_ceil(rank.max(1))
                } else if rank < 2 {
                    slot.measure_width(&self.cursor)
                } else {
                    slot.measure_height(&self.cursor)
                }
            }
        };
        let at = self.next_token();
        if column.declaration.is_set {
            self.read_set(&mut column, count)?;
            return self.finish(column, at);
        }
        if rank > 1 && count == 0 {
            self.pass_empty_table(slot);
        }
        let flags = self.read_indices(&column.declaration.name, &column.extent.dims, count)?;
        self.assign(
            target,
            Field::array(column.extent.dims, Cells::Bytes(flags)),
            at,
        )
    }

    fn read_indices(&mut self, name: &str, dims: &[IndexRange], count: usize) -> Scan<Vec<u8>> {
        let cells = field::volume(name, dims, MAX_BYTE_CELLS);
        let flags = cells.and_then(|cells| field::zeroed(name, cells, &mut self.flags_left));
        let mut flags = flags.map_err(|message| self.fault(message))?;
        let mut rows = RowBreaks::default();
        for entry in 0..count {
            if entry > 0 && dims.len() > 1 {
                self.end_row(&mut rows)?;
            }
            let mut position = 0_usize;
            for dim in dims {
                let index = self.cursor.number().ok_or_else(|| {
                    let entries = counted(count, "place");
                    self.cursor
                        .unexpected(format_args!("an index of `{name}`, for {entries} in all"))
                })?;
                if !(dim.low..=dim.high).contains(&index) {
                    let message = format!(
                        "{index} is not an index of `{name}`, which has {}..{}",
                        dim.low, dim.high
                    );
                    return Err(Fault::new(self.cursor.token, message));
                }
                // Saturates only before an empty index set, which no index gets past.
                position = position
                    .saturating_mul(dim.len())
                    .saturating_add(index.abs_diff(dim.low) as usize);
            }
            if std::mem::replace(&mut flags[position], 1) == 1 {
                let cell = field::cell_name(name, dims, position);
                return Err(Fault::new(
                    self.cursor.token,
                    format!("{cell} is listed twice"),
                ));
            }
        }
        Ok(flags)
    }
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
