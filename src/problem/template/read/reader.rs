//! The state of reading one case: the cursor, the values so far, and what is still to be checked.

use super::cells::{Names, SparseArray};
use crate::ir::{Field, IndexRange};
use crate::lang::{Declaration, Frame, Known, Model};
use crate::problem::cursor::{BlankLine, Cursor, Fault, Scan};
use crate::problem::field::{self, MAX_BYTE_CELLS, Side};
use crate::problem::formulas::Formulas;
use crate::problem::template::evaluate::Given;
use crate::problem::template::expression::Name;
use crate::problem::template::slot::Slot;
use crate::problem::words::Tolerance;

/// What one case says.
#[derive(Default)]
pub struct Reading {
    /// Per input, or per variable.
    pub fields: Vec<Option<Field>>,
    pub counts: Vec<Count>,
    pub objective: Option<i64>,
    /// The variables of which it shows only some cells, each by its position.
    pub parts: Vec<(usize, Vec<(usize, i64)>)>,
    /// The first computed value that it shows wrongly, in words.
    pub difference: Option<String>,
}

pub struct Count {
    pub target: usize,
    pub value: i64,
    pub at: usize,
}

/// An input that still has to be checked against its frame.
struct Unchecked {
    input: usize,
    at: usize,
    /// Where each cell was, for an array of numbers.
    offsets: Vec<usize>,
}

/// The index sets of a value that is about to be read.
pub struct Extent {
    pub dims: Vec<IndexRange>,
    pub frame: Option<Frame>,
    pub is_measured: bool,
}

pub struct Reader<'a, 'text> {
    pub model: &'a Model,
    pub formulas: Option<&'a Formulas>,
    pub side: Side,
    /// The instance that an output answers; empty while an input is read.
    pub instance: &'a Known<'a>,
    pub blank_line: BlankLine,
    pub cursor: Cursor<'text>,
    pub flags_left: usize,
    pub reading: Reading,
    pub tolerance: Option<Tolerance>,
    /// Per input or variable, as far as any has come cell by cell.
    pub arrays: Vec<SparseArray>,
    pub names: Option<Names>,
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
        Self {
            model,
            side,
            instance,
            blank_line,
            cursor,
            flags_left: MAX_BYTE_CELLS,
            reading: Reading::default(),
            formulas: None,
            tolerance: None,
            arrays: Vec::new(),
            names: None,
            unchecked: Vec::new(),
        }
    }

    /// `names` is for an input whose names are numbered as they come.
    pub fn begin_case(&mut self, tolerance: Option<Tolerance>, names: Option<Names>) {
        self.reading = Reading {
            fields: vec![None; self.side.declarations(self.model).len()],
            ..Reading::default()
        };
        (self.tolerance, self.names) = (tolerance, names);
        self.unchecked.clear();
        self.arrays.clear();
    }

    pub fn sparse(&mut self, target: usize) -> &mut SparseArray {
        if self.arrays.len() <= target {
            self.arrays.resize_with(target + 1, SparseArray::default);
        }
        &mut self.arrays[target]
    }

    pub fn declaration(&self, target: usize) -> &'a Declaration {
        &self.side.declarations(self.model)[target]
    }

    /// A fault at the next token.
    pub fn fault(&self, message: impl std::fmt::Display) -> Fault {
        Fault::new(self.next_token(), message)
    }

    pub fn next_token(&self) -> usize {
        let mut ahead = self.cursor;
        ahead.skip_blanks();
        ahead.at
    }

    pub fn with_known<T>(&self, query: impl FnOnce(&Known) -> crate::error::Result<T>) -> Scan<T> {
        let result = match self.side {
            Side::Input => query(&field::so_far(&self.reading.fields)),
            Side::Output => query(self.instance),
        };
        result.map_err(|error| self.fault(error))
    }

    pub fn frame(&self, target: usize) -> Scan<Option<Frame>> {
        let present = |input: usize| self.reading.fields[input].is_some();
        if self.side == Side::Input && !field::is_ready(self.model, target, &present) {
            return Ok(None);
        }
        self.with_known(|known| self.side.frame(self.model, target, known))
            .map(Some)
    }

    pub fn stated_dim(
        &self,
        target: usize,
        dim: usize,
        frame: Option<&Frame>,
    ) -> Option<IndexRange> {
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
    pub fn extent(&mut self, slot: &Slot, target: usize, rows: Option<usize>) -> Scan<Extent> {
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

    /// A table without rows is printed without the line break that follows it.
    pub fn pass_empty_table(&mut self, slot: &Slot) {
        self.cursor.breaks -= isize::from(slot.drops_empty_line);
    }

    pub fn assign(&mut self, target: usize, value: Field, at: usize) -> Scan<()> {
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

    pub fn check_later(&mut self, input: usize, at: usize, offsets: Vec<usize>) {
        self.unchecked.push(Unchecked { input, at, offsets });
    }

    pub fn check_ready_inputs(&mut self) -> Scan<()> {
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

    pub fn check_counts(&self) -> Scan<()> {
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

impl Given for Reader<'_, '_> {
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
        match self.side {
            Side::Input => field::so_far(&self.reading.fields),
            Side::Output => self.instance.to_vec(),
        }
    }

    fn whole(&self, name: Name) -> Option<&Field> {
        match name {
            Name::Own(target) => self.reading.fields[target].as_ref(),
            Name::Input(input) => self.instance[input],
            _ => None,
        }
    }

    fn single(&self, name: Name, indices: &[i64]) -> Option<i64> {
        match name {
            Name::Own(target) => Some(self.arrays.get(target)?.cells.get(indices)?.0),
            _ => self.reading.objective,
        }
    }
}

/// The length of the longest chain of inputs that the declaration of `input` rests on.
fn depth(model: &Model, input: usize) -> usize {
    let needs = model.inputs()[input].needs.iter();
    needs.map(|&need| 1 + depth(model, need)).max().unwrap_or(0)
}
