//! Reads one case of a text by its template.
//!
//! A value is checked as it is read where its frame is known by then, and otherwise as soon as
//! the inputs that the frame needs have come.

mod table;

use super::alphabet::{Alphabet, Rows};
use super::cursor::{BlankLine, Cursor, Fault, Scan};
use super::field::{self, MAX_BYTE_CELLS, Side};
use super::template::{Kind, Slot, Step, Template};
use crate::ir::{Domain, Field, IndexRange};
use crate::lang::{Base, Declaration, Frame, Known, Model};

/// What one case says.
pub struct Reading {
    /// Per input, or per variable.
    pub fields: Vec<Option<Field>>,
    pub counts: Vec<Count>,
    pub objective: Option<i64>,
}

pub struct Count {
    pub target: usize,
    pub value: i64,
    at: usize,
}

/// An input that still has to be checked against its frame.
struct Unchecked {
    input: usize,
    at: usize,
    /// Where each cell was, for an array of numbers.
    offsets: Vec<usize>,
}

/// The index sets of a value that is about to be read.
struct Extent {
    dims: Vec<IndexRange>,
    frame: Option<Frame>,
    is_measured: bool,
}

pub struct Reader<'a, 'text> {
    model: &'a Model,
    side: Side,
    /// The instance that an output answers; empty while an input is read.
    instance: &'a Known<'a>,
    blank_line: BlankLine,
    pub cursor: Cursor<'text>,
    flags_left: usize,
    reading: Reading,
    unchecked: Vec<Unchecked>,
}

impl<'a, 'text> Reader<'a, 'text> {
    pub fn new(
        model: &'a Model,
        side: Side,
        instance: &'a Known<'a>,
        cursor: Cursor<'text>,
        blank_line: BlankLine,
    ) -> Self {
        let reading = Reading {
            fields: Vec::new(),
            counts: Vec::new(),
            objective: None,
        };
        Self {
            model,
            side,
            instance,
            blank_line,
            cursor,
            flags_left: MAX_BYTE_CELLS,
            reading,
            unchecked: Vec::new(),
        }
    }

    pub fn read_case(&mut self, template: &Template) -> Scan<Reading> {
        self.reading.fields = vec![None; self.side.declarations(self.model).len()];
        for step in &template.steps {
            match step {
                Step::Literal(literal) => literal.read(&mut self.cursor, self.side)?,
                Step::Slot(slot) => {
                    self.read_slot(slot)?;
                    self.check_ready_inputs()?;
                }
            }
        }
        self.cursor.check_boundary()?;
        if self.side == Side::Input {
            self.check_counts()?;
        }
        Ok(Reading {
            fields: std::mem::take(&mut self.reading.fields),
            counts: std::mem::take(&mut self.reading.counts),
            objective: self.reading.objective.take(),
        })
    }

    fn read_slot(&mut self, slot: &Slot) -> Scan<()> {
        match slot.kind {
            Kind::Value(_) | Kind::Columns(_) => self.read_table(slot),
            Kind::Letters {
                target,
                ref alphabet,
                quoted,
            } => self.read_letters(slot, target, alphabet, quoted),
            Kind::Which(target) => self.read_which(slot, target),
            Kind::Count(target) => {
                let name = &self.declaration(target).name;
                let value = self.cursor.number();
                let value = value.ok_or_else(|| {
                    self.cursor
                        .unexpected(format_args!("the count of `{name}`"))
                })?;
                let at = self.cursor.token;
                self.reading.counts.push(Count { target, value, at });
                Ok(())
            }
            Kind::Objective => {
                let value = self.cursor.number();
                let value =
                    value.ok_or_else(|| self.cursor.unexpected("a number for the objective"))?;
                if *self.reading.objective.get_or_insert(value) != value {
                    return Err(Fault::new(
                        self.cursor.token,
                        "the objective was different before",
                    ));
                }
                Ok(())
            }
        }
    }

    fn declaration(&self, target: usize) -> &'a Declaration {
        &self.side.declarations(self.model)[target]
    }

    /// A fault at the next token.
    fn fault(&self, message: impl std::fmt::Display) -> Fault {
        Fault::new(self.next_token(), message)
    }

    fn next_token(&self) -> usize {
        let mut ahead = self.cursor;
        ahead.skip_blanks();
        ahead.at
    }

    fn with_known<T>(&self, query: impl FnOnce(&Known) -> crate::error::Result<T>) -> Scan<T> {
        let result = match self.side {
            Side::Input => query(&field::so_far(&self.reading.fields)),
            Side::Output => query(self.instance),
        };
        result.map_err(|error| self.fault(error))
    }

    fn frame(&self, target: usize) -> Scan<Option<Frame>> {
        let present = |input: usize| self.reading.fields[input].is_some();
        if self.side == Side::Input && !field::is_ready(self.model, target, &present) {
            return Ok(None);
        }
        self.with_known(|known| self.side.frame(self.model, target, known))
            .map(Some)
    }

    fn stated_dim(&self, target: usize, dim: usize, frame: Option<&Frame>) -> Option<IndexRange> {
        if let Some(frame) = frame {
            return frame.dims[dim];
        }
        // Only the length is certain until the frame is known.
        let (size, shift) = self.model.size_input(target, dim)?;
        let high = self.reading.fields[size].as_ref()?.cells.get(0);
        Some(IndexRange {
            low: shift.saturating_add(1),
            high,
        })
    }

    /// The index sets of `target`, from the inputs so far or else from the text ahead.
    /// `rows` is the length of a parallel array.
    fn extent(&mut self, slot: &Slot, target: usize, rows: Option<usize>) -> Scan<Extent> {
        let declaration = self.declaration(target);
        let along_line = slot
            .runs_along_line(declaration)
            .then(|| declaration.rank - 1);
        let mut frame = self.frame(target)?;
        let mut dims = vec![None; declaration.rank];
        let mut is_measured = false;
        loop {
            for (dim, range) in dims.iter_mut().enumerate() {
                *range = self.stated_dim(target, dim, frame.as_ref()).or(*range);
            }
            let Some(open) = dims.iter().rposition(Option::is_none) else {
                let dims = dims.into_iter().flatten().collect();
                return Ok(Extent {
                    dims,
                    frame,
                    is_measured,
                });
            };
            let others = dims
                .iter()
                .enumerate()
                .filter(|&(dim, _)| Some(dim) != along_line);
            let lines = others.flat_map(|(_, range)| *range).map(IndexRange::len);
            let lines = lines.fold(1, usize::saturating_mul);
            let length = match rows {
                Some(rows) => rows,
                None if lines == 0 => 0,
                None => {
                    self.cursor.approach_list(self.blank_line);
                    is_measured = true;
                    if Some(open) == along_line {
                        slot.measure_width(&self.cursor)
                    } else {
                        slot.measure_height(&self.cursor).div_ceil(lines)
                    }
                }
            };
            dims[open] = Some(IndexRange::of_length(length));
            if let Some((size, shift)) = self.model.size_input(target, open) {
                let at = self.next_token();
                self.assign(size, Field::scalar(shift.saturating_add(length as i64)), at)?;
                self.check_later(size, at, Vec::new());
                frame = self.frame(target)?;
            }
        }
    }

    fn read_letters(
        &mut self,
        slot: &Slot,
        target: usize,
        alphabet: &Alphabet,
        quoted: bool,
    ) -> Scan<()> {
        let declaration = self.declaration(target);
        let name = &declaration.name;
        let Extent { dims, frame, .. } = self.extent(slot, target, None)?;
        let at = self.next_token();
        let declared = frame.as_ref().and_then(|frame| frame.domain.as_ref());
        let universe = match declared {
            None if declaration.is_set => {
                return Err(self.fault(format!("the members of `{name}` need a domain")));
            }
            domain => domain.filter(|_| declaration.is_set).map(field::hull),
        };
        let boolean = (declaration.is_set || declaration.base == Base::Bool).then(Domain::boolean);
        let axes: Vec<_> = dims.iter().copied().chain(universe).collect();
        field::volume(name, &axes, MAX_BYTE_CELLS).map_err(|message| self.fault(message))?;
        let (width, leading) = axes
            .split_last()
            .map_or((1, &axes[..]), |(last, rest)| (last.len(), rest));
        let height = IndexRange::volume(leading);
        let rows = match self.side {
            _ if quoted => Rows::Quoted,
            Side::Input => Rows::Lines,
            Side::Output if leading.is_empty() => Rows::Flowing,
            Side::Output => Rows::Words,
        };
        let cells = alphabet.read(
            &mut self.cursor,
            name,
            boolean.as_ref().or(declared),
            (height, width),
            rows,
        )?;
        if cells.len() == 0 && !leading.is_empty() && !quoted {
            self.pass_empty_table(slot);
        }
        let value = Field {
            universe,
            ..Field::array(dims, cells)
        };
        if let Some(domain) = declared.filter(|_| declaration.is_set && self.side == Side::Input) {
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
            self.check_later(target, at, Vec::new());
        }
        self.assign(target, value, at)
    }

    /// A table without rows is printed without the line break that follows it.
    fn pass_empty_table(&mut self, slot: &Slot) {
        self.cursor.breaks -= isize::from(slot.drops_empty_line);
    }

    fn assign(&mut self, target: usize, value: Field, at: usize) -> Scan<()> {
        let declaration = self.declaration(target);
        let name = &declaration.name;
        if declaration.is_enum {
            field::check_enum_size(name, value.cells.get(0))
                .map_err(|message| Fault::new(at, message))?;
        }
        match &self.reading.fields[target] {
            None => self.reading.fields[target] = Some(value),
            Some(earlier) if earlier.cells == value.cells => {}
            Some(earlier) if declaration.rank == 0 && !declaration.is_set => {
                let (now, before) = (value.cells.get(0), earlier.cells.get(0));
                return Err(Fault::new(
                    at,
                    format!("{name} = {now}, but the text before makes it {before}"),
                ));
            }
            Some(_) => return Err(Fault::new(at, format!("`{name}` was different before"))),
        }
        Ok(())
    }

    fn check_later(&mut self, input: usize, at: usize, offsets: Vec<usize>) {
        self.unchecked.push(Unchecked { input, at, offsets });
    }

    fn check_ready_inputs(&mut self) -> Scan<()> {
        let mut pending = std::mem::take(&mut self.unchecked);
        // An array gets its true index sets here, before any frame that looks into it.
        let model = self.model;
        pending.sort_by_cached_key(|unchecked| depth(model, unchecked.input));
        for unchecked in pending {
            let Some(frame) = self.frame(unchecked.input)? else {
                self.unchecked.push(unchecked);
                continue;
            };
            let name = &self.declaration(unchecked.input).name;
            let Some(value) = &mut self.reading.fields[unchecked.input] else {
                continue;
            };
            value.dims = field::fit_dims(name, &value.dims, &frame)
                .map_err(|message| Fault::new(unchecked.at, message))?;
            if let Some(domain) = &frame.domain
                && let Some(cell) = value.cells.iter().position(|value| !domain.contains(value))
            {
                let at = unchecked.offsets.get(cell).unwrap_or(&unchecked.at);
                let cell_name = field::cell_name(name, &value.dims, cell);
                return Err(Fault::new(
                    *at,
                    field::outside(&cell_name, value.cells.get(cell), domain),
                ));
            }
        }
        Ok(())
    }

    fn check_counts(&self) -> Scan<()> {
        for count in &self.reading.counts {
            let cells = self.reading.fields[count.target]
                .iter()
                .flat_map(|value| value.cells.iter());
            let actual: i64 = cells.sum();
            if actual != count.value {
                let name = &self.declaration(count.target).name;
                return Err(Fault::new(
                    count.at,
                    format!("the count of `{name}` is {actual}, not {}", count.value),
                ));
            }
        }
        Ok(())
    }
}

/// The length of the longest chain of inputs that the declaration of `input` rests on.
fn depth(model: &Model, input: usize) -> usize {
    let needs = model.inputs()[input].needs.iter();
    needs.map(|&need| 1 + depth(model, need)).max().unwrap_or(0)
}
