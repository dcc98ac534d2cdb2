//! Sizes that a template leaves out: whether the text can give them, and measuring them there.
//!
//! The last index of an array runs along a line, so the first line gives its length. One other
//! index may be left open, and is given by the number of lines.

use super::alphabet::{count_letters, quoted_rows};
use super::cursor::{Cursor, Fault, Scan, count_words, is_blank};
use super::field::{Side, is_ready, named_enum, so_far};
use super::template::{Ending, Kind, Slot, Step, Template};
use crate::ir::Field;
use crate::lang::{Base, Declaration, Model};

impl Slot {
    /// Whether the last index of this array runs along a line.
    pub fn runs_along_line(&self, declaration: &Declaration) -> bool {
        declaration.rank > 0 && !declaration.is_set && !matches!(self.kind, Kind::Columns(_))
    }

    /// How many values the line at the cursor has.
    pub fn measure_width(&self, cursor: &Cursor) -> usize {
        let mut line = cursor.rest_of_line();
        if let Ending::Mark(mark) = self.ending {
            line = line.split(mark).next().unwrap_or(line);
        }
        match self.kind {
            Kind::Letters { quoted: true, .. } => {
                quoted_rows(cursor.rest()).next().map_or(0, count_letters)
            }
            Kind::Letters { .. } => count_letters(line),
            _ => count_words(line),
        }
    }

    /// How many rows there are from the cursor on.
    pub fn measure_height(&self, cursor: &Cursor) -> usize {
        let filled = cursor
            .rest()
            .split('\n')
            .map(|line| !line.chars().all(is_blank));
        match (&self.kind, self.ending) {
            (Kind::Letters { quoted: true, .. }, _) => quoted_rows(cursor.rest()).count(),
            (_, Ending::Text) => filled.filter(|&filled| filled).count(),
            _ => filled.take_while(|&filled| filled).count(),
        }
    }

    fn can_measure_width(&self) -> bool {
        match (&self.kind, self.ending) {
            (Kind::Letters { quoted: true, .. }, _) => true,
            (Kind::Letters { alphabet, .. }, Ending::Mark(mark)) => {
                alphabet.position(mark).is_none()
            }
            (_, ending) => ending != Ending::Nothing,
        }
    }

    fn can_measure_height(&self) -> bool {
        matches!(self.kind, Kind::Letters { quoted: true, .. })
            || matches!(self.ending, Ending::BlankLine | Ending::Text)
    }
}

/// Walks a template as the reader will, and notes in it which lengths have to be measured.
pub fn plan(template: &mut Template, model: &Model) -> Scan<()> {
    let declarations = template.side.declarations(model);
    let mut walk = Walk {
        model,
        present: vec![template.side == Side::Output; model.inputs().len()],
        measures: false,
        measured_lines: Vec::new(),
    };
    let mut counted = Vec::new();
    for slot in template.slots() {
        match slot.kind {
            Kind::Count(target) => counted.push(target),
            Kind::Which(target) if !counted.contains(&target) => {
                let declaration = &declarations[target];
                let remedy = format!("put {{count {}}} before it", declaration.name);
                walk.measure(slot, declaration.rank < 2, &remedy)?;
            }
            _ => {}
        }
        if template.side == Side::Input && !matches!(slot.kind, Kind::Count(_)) {
            walk.read(slot)?;
        }
    }
    template.measures = walk.measures;
    for step in &mut template.steps {
        if let Step::Slot(slot) = step {
            // A line that is measured has to be there even when it is empty.
            slot.drops_empty_line &= !walk.measured_lines.contains(&slot.at);
        }
    }
    match walk.present.iter().position(|present| !present) {
        None => Ok(()),
        Some(input) => {
            let Declaration { name, place, .. } = &model.inputs()[input];
            let message = format!(
                "the template lacks the input `{name}` ({place}), and no array's length gives it"
            );
            Err(Fault::new(0, message))
        }
    }
}

struct Walk<'a> {
    model: &'a Model,
    present: Vec<bool>,
    measures: bool,
    /// The places of the slots whose first line is measured.
    measured_lines: Vec<usize>,
}

impl Walk<'_> {
    fn is_ready(&self, input: usize) -> bool {
        is_ready(self.model, input, &|need| self.present[need])
    }

    fn is_stated(&self, input: usize, dim: usize) -> bool {
        if let Some((size, _)) = self.model.size_input(input, dim) {
            return self.present[size];
        }
        self.is_ready(input) && !self.is_left_to_data(input, dim)
    }

    /// Whether the index set is written `int`. That does not depend on the sizes, so any will do.
    fn is_left_to_data(&self, input: usize, dim: usize) -> bool {
        let is_scalar = |declared: &Declaration| declared.rank == 0 && !declared.is_set;
        let inputs = self.model.inputs();
        let ones: Vec<_> = inputs
            .iter()
            .map(|declared| is_scalar(declared).then(|| Field::scalar(1)))
            .collect();
        inputs[input].needs.iter().all(|&need| ones[need].is_some())
            && (self.model.input_frame(input, &so_far(&ones)))
                .is_ok_and(|frame| frame.dims[dim].is_none())
    }

    fn measure(&mut self, slot: &Slot, along_line: bool, remedy: &str) -> Scan<()> {
        self.measures = true;
        self.measured_lines.extend(along_line.then_some(slot.at));
        let end = match along_line {
            true if !slot.can_measure_width() => "end the line after it",
            false if !slot.can_measure_height() => "put a blank line after it",
            _ => return Ok(()),
        };
        Err(Fault::new(
            slot.at,
            format!("nothing says where this list ends; {remedy}, or {end}"),
        ))
    }

    fn infer(&mut self, input: usize, dim: usize) {
        if let Some((size, _)) = self.model.size_input(input, dim) {
            self.present[size] = true;
        }
    }

    fn read(&mut self, slot: &Slot) -> Scan<()> {
        let targets = slot.kind.targets();
        let is_columns = matches!(slot.kind, Kind::Columns(_));
        if is_columns && targets.iter().any(|&input| self.is_stated(input, 0)) {
            targets.iter().for_each(|&input| self.infer(input, 0));
        } else if !matches!(slot.kind, Kind::Which(_)) {
            targets
                .iter()
                .try_for_each(|&input| self.measure_array(slot, input))?;
        }
        for &input in targets {
            let declaration = &self.model.inputs()[input];
            let needs_frame = declaration.is_set
                || match slot.kind {
                    Kind::Which(_) => true,
                    Kind::Letters { .. } => declaration.base != Base::Bool,
                    _ => named_enum(self.model, declaration).is_some(),
                };
            let name = &declaration.name;
            if needs_frame && !self.is_ready(input) {
                let message =
                    format!("`{name}` must come after the inputs that its declaration uses");
                return Err(Fault::new(slot.at, message));
            }
            if matches!(slot.kind, Kind::Which(_))
                && (0..declaration.rank).any(|dim| !self.is_stated(input, dim))
            {
                return Err(Fault::new(
                    slot.at,
                    format!("{{which {name}}} does not give the size of `{name}`"),
                ));
            }
        }
        targets.iter().for_each(|&input| self.present[input] = true);
        Ok(())
    }

    fn measure_array(&mut self, slot: &Slot, input: usize) -> Scan<()> {
        const REMEDY: &str = "put its size before it";
        let declaration = &self.model.inputs()[input];
        let mut leading = declaration.rank;
        if slot.runs_along_line(declaration) {
            leading -= 1;
            if !self.is_stated(input, leading) {
                self.measure(slot, true, REMEDY)?;
                self.infer(input, leading);
            }
        }
        let open: Vec<_> = (0..leading)
            .filter(|&dim| !self.is_stated(input, dim))
            .collect();
        match open[..] {
            [] => Ok(()),
            [dim] => {
                self.infer(input, dim);
                self.measure(slot, false, REMEDY)
            }
            _ => Err(Fault::new(
                slot.at,
                format!("the lines of this array cannot give all its sizes; {REMEDY}"),
            )),
        }
    }
}
