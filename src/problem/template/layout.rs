//! Walks a template as the reader will, to see that each size, range and condition is known by the
//! time that it is needed, or else that the text itself can tell it.

use itertools::Itertools;

use super::expression::{Expr, Name};
use super::slot::{Kind, Slot};
use super::spelling::Spelling;
use super::step::{Choice, Members, Membership, Range, Repeat, Step, Template, Token};
use crate::ir::Field;
use crate::lang::{Base, Declaration, Model};
use crate::problem::cursor::{Fault, Scan};
use crate::problem::field::{Side, is_ready, named_enum, so_far};

/// Notes in the template which lengths have to be measured, and when each input is complete.
pub fn plan(template: &mut Template, model: &Model) -> Scan<()> {
    let mut walk = Walk {
        model,
        side: template.side,
        present: vec![template.side == Side::Output; model.inputs().len()],
        given: Vec::new(),
        counted: Vec::new(),
        lone_counts: Vec::new(),
        whole: Vec::new(),
        in_cells: Vec::new(),
        named_input: None,
        measures: false,
        measured: Vec::new(),
    };
    if template.side == Side::Input {
        find_partial_inputs(template, model);
    }
    for (index, step) in template.steps.iter().enumerate() {
        walk.step(step)?;
        let due = template
            .partial_inputs
            .iter()
            .filter(|input| input.1 <= index);
        for &(input, _) in due.clone().cycle().take(due.count().pow(2)) {
            let sizes =
                (0..model.inputs()[input].rank).filter_map(|dim| model.size_input(input, dim));
            let implied = sizes.filter(|size| template.implied_sizes.contains(&size.0));
            implied.for_each(|size| walk.present[size.0] = true);
            walk.present[input] |= walk.is_ready(input);
        }
    }
    if let Some(&(_, at)) = walk.lone_counts.first() {
        return Err(Fault::new(
            at,
            "a count of some members must be followed by the members themselves",
        ));
    }
    (template.measures, template.named_input) = (walk.measures, walk.named_input);
    mark_measured(&mut template.steps, &walk.measured);
    let missing = || walk.present.iter().positions(|present| !present);
    let unnamed = missing().find(|&input| !walk.given.contains(&Name::Own(input)));
    match unnamed.or(missing().next()) {
        None => Ok(()),
        Some(input) => {
            let Declaration { name, place, .. } = &model.inputs()[input];
            let message = format!(
                "the template lacks the input `{name}` ({place}), and no array's length gives it; \
                 add {{{name}}}, or define `{name}` in the model"
            );
            Err(Fault::new(0, message))
        }
    }
}

/// The inputs that come cell by cell or only in some branch, and the sizes that only those have.
fn find_partial_inputs(template: &mut Template, model: &Model) {
    for (index, step) in template
        .steps
        .iter()
        .enumerate()
        .filter(|step| !matches!(step.1, Step::Slot(_)))
    {
        for name in step.all().into_iter().flat_map(Step::names) {
            if let Name::Own(input) = name {
                template.partial_inputs.retain(|earlier| earlier.0 != input);
                template.partial_inputs.push((input, index));
            }
        }
    }
    let named = template.targets();
    let dims = template
        .partial_inputs
        .iter()
        .flat_map(|&(input, _)| (0..model.inputs()[input].rank).map(move |dim| (input, dim)));
    let sizes = dims.filter_map(|(input, dim)| Some(model.size_input(input, dim)?.0));
    template.implied_sizes = sizes.filter(|size| !named.contains(size)).collect();
}

/// Marks the steps that are measured. Such a line has to be there even when it is empty.
fn mark_measured(steps: &mut [Step], measured: &[usize]) {
    for step in steps {
        match step {
            Step::Slot(slot) => slot.drops_empty_line &= !measured.contains(&slot.at),
            Step::Repeat(repeat) => {
                repeat.is_open = measured.contains(&repeat.at);
                mark_measured(&mut repeat.body, measured);
            }
            Step::Choice(choice) => choice
                .branches
                .iter_mut()
                .for_each(|branch| mark_measured(&mut branch.body, measured)),
            _ => {}
        }
    }
}

struct Walk<'a> {
    model: &'a Model,
    side: Side,
    /// Per input: whether it is complete.
    present: Vec<bool>,
    /// What the text has given, at least in part.
    given: Vec<Name>,
    /// The values whose count has come.
    counted: Vec<usize>,
    /// Those among them that come in parts, and whose members have not; each with its place.
    lone_counts: Vec<(usize, usize)>,
    /// The arrays that come whole, and those that come cell by cell.
    whole: Vec<usize>,
    in_cells: Vec<usize>,
    named_input: Option<usize>,
    measures: bool,
    /// The places of the slots whose first line is measured, and of the open repetitions.
    measured: Vec<usize>,
}

impl Walk<'_> {
    fn steps(&mut self, steps: &[Step]) -> Scan<()> {
        steps.iter().try_for_each(|step| self.step(step))
    }

    fn step(&mut self, step: &Step) -> Scan<()> {
        match step {
            Step::Literal(_) => Ok(()),
            Step::Slot(slot) => self.slot(slot),
            Step::Token(token) => self.token(token),
            Step::Members(members) => self.members(members),
            Step::Repeat(repeat) => self.repeat(repeat),
            Step::Choice(choice) => self.choice(choice),
        }
    }

    fn text(&self, name: Name) -> &str {
        name.text(self.model, self.side)
    }

    fn is_known(&self, name: Name) -> bool {
        !name.is_given()
            || self.given.contains(&name)
            || matches!(name, Name::Own(input) if self.side == Side::Input && self.present[input])
    }

    fn require(&self, expr: &Expr, at: usize) -> Scan<()> {
        let mut unknown = expr
            .names()
            .into_iter()
            .filter(|&name| !self.is_known(name));
        match (unknown.next().map(|name| self.text(name)), expr) {
            (Some(name), _) => Err(Fault::new(
                at,
                format!("this needs `{name}`, which the text has not given yet; put it earlier"),
            )),
            (_, &Expr::Bound(Name::Own(input), dim, _))
                if self.side == Side::Input
                    && (!self.is_ready(input) || self.is_left_to_data(input, dim)) =>
            {
                let name = self.text(Name::Own(input));
                Err(Fault::new(
                    at,
                    format!(
                        "the size of `{name}` is not known here; put it earlier, or write the range, as in {{{name}[1..n]}}"
                    ),
                ))
            }
            _ => Ok(()),
        }
    }

    /// Notes that the text gives this expression's value.
    fn give(&mut self, expr: &Expr, at: usize) -> Scan<()> {
        let Some((name, subscripts, _)) = expr.as_cell() else {
            return self.require(expr, at);
        };
        subscripts
            .iter()
            .try_for_each(|subscript| self.require(subscript, at))?;
        match name {
            Name::Own(target) if !subscripts.is_empty() && !self.whole.contains(&target) => {
                self.in_cells.push(target)
            }
            Name::Own(input) if subscripts.is_empty() && self.side == Side::Input => {
                self.present[input] = true
            }
            _ => {}
        }
        self.given.push(name);
        Ok(())
    }

    fn note_names(&mut self, spelling: &Spelling, target: Option<usize>) {
        if matches!(spelling, Spelling::Name(_))
            && self.side == Side::Input
            && !self.present.is_empty()
        {
            let can_keep = |&input: &usize| !self.model.inputs()[input].is_enum;
            self.named_input = self
                .named_input
                .or(target.or(Some(self.present.len() - 1)).filter(can_keep));
        }
    }

    fn token(&mut self, token: &Token) -> Scan<()> {
        let target = match token.value.as_cell() {
            Some((Name::Own(target), ..)) => Some(target),
            _ => None,
        };
        self.note_names(&token.spelling, target);
        self.give(&token.value, token.at)
    }

    fn members(&mut self, members: &Members) -> Scan<()> {
        let Members { at, target, .. } = *members;
        let parts = match &members.of {
            Membership::Set(subscripts) => subscripts,
            Membership::Value(value) => std::slice::from_ref(value),
        };
        parts.iter().try_for_each(|part| self.require(part, at))?;
        self.refuse_mixture(&self.whole, target, at)?;
        self.note_names(&members.spelling, Some(target));
        if members.is_count {
            self.counted.push(target);
            self.lone_counts.push((target, at));
            return Ok(());
        }
        self.lone_counts.retain(|count| count.0 != target);
        self.in_cells.push(target);
        self.given.push(Name::Own(target));
        self.measures |= !self.counted.contains(&target);
        if members.stop.is_none() && !self.counted.contains(&target) {
            return Err(Fault::new(
                at,
                "nothing says where this list ends; put its {count ...} before it, or end the line after it",
            ));
        }
        Ok(())
    }

    fn refuse_mixture(&self, others: &[usize], target: usize, at: usize) -> Scan<()> {
        let name = self.text(Name::Own(target));
        match others.contains(&target) {
            true => Err(Fault::new(
                at,
                format!("`{name}` is written both whole and in parts; keep to one of the two"),
            )),
            false => Ok(()),
        }
    }

    fn repeat(&mut self, repeat: &Repeat) -> Scan<()> {
        let at = repeat.at;
        let (low, high) = match &repeat.range {
            Range::Between(low, high) => (low, high),
            Range::Set(set) => {
                let needs = set.needs().iter().filter(|_| self.side == Side::Input);
                needs.into_iter().try_for_each(|&need| {
                    self.require(&Expr::Cell(Name::Own(need), Vec::new()), at)
                })?;
                return self.steps(&repeat.body);
            }
        };
        self.require(low, at)?;
        let Some((name, ..)) = high.as_cell().filter(|cell| !self.is_known(cell.0)) else {
            self.require(high, at)?;
            return self.steps(&repeat.body);
        };
        if repeat.stop.is_none() {
            let end = if repeat.spans_lines() {
                "a blank line or a closing word"
            } else {
                "a line break or a closing mark"
            };
            let name = self.text(name);
            return Err(Fault::new(
                at,
                format!(
                    "nothing says where this list ends; put `{name}` before it, or {end} after it"
                ),
            ));
        }
        self.measures = true;
        self.measured.push(at);
        self.steps(&repeat.body)?;
        self.give(high, at)
    }

    fn choice(&mut self, choice: &Choice) -> Scan<()> {
        let (at, before) = (choice.at, self.given.clone());
        let conditions = || choice.branches.iter().flat_map(|branch| &branch.condition);
        let unknown = conditions()
            .flat_map(Expr::names)
            .filter(|&name| !self.is_known(name))
            .collect_vec();
        let mut after = Vec::new();
        for branch in &choice.branches {
            self.given.clone_from(&before);
            if let Some((cell, value)) = branch
                .condition
                .as_ref()
                .and_then(Expr::as_equation)
                .filter(|_| !unknown.is_empty())
            {
                self.require(value, at)?;
                self.give(cell, at)?;
            }
            self.steps(&branch.body)?;
            let is_boolean = |name: &Name| {
                name.declaration(self.model, self.side)
                    .is_some_and(|one| one.base == Base::Bool)
            };
            let is_idle = branch.condition.is_none() && branch.body.is_empty();
            if let Some(&name) = unknown
                .iter()
                .find(|name| !self.given.contains(name) && !is_boolean(name) && !is_idle)
            {
                let name = self.text(name);
                let message = format!(
                    "the text has not given `{name}` yet, and some branch does not tell its value; put it earlier, \
                     print it in that branch, or give each branch an equation, as in {{else if {name} = 2}}"
                );
                return Err(Fault::new(at, message));
            }
            after.append(&mut self.given);
        }
        self.given = [after, unknown.clone()]
            .concat()
            .into_iter()
            .dedup()
            .collect();
        let written = choice
            .branches
            .iter()
            .filter(|branch| !branch.body.is_empty());
        let openings = written.map(|branch| {
            branch
                .opening
                .as_ref()
                .map(|words| words.text.to_lowercase())
        });
        if !unknown.is_empty() && !openings.into_iter().all_unique() {
            let name = self.text(unknown[0]);
            return Err(Fault::new(
                at,
                format!(
                    "a reader could not tell these branches apart; put `{name}` before them, or begin each with a word of its own"
                ),
            ));
        }
        Ok(())
    }

    fn slot(&mut self, slot: &Slot) -> Scan<()> {
        match slot.kind {
            Kind::Count(target) => {
                self.counted.push(target);
                return Ok(());
            }
            Kind::Which(target) if !self.counted.contains(&target) => {
                let declaration = &self.side.declarations(self.model)[target];
                let remedy = format!("put {{count {}}} before it", declaration.name);
                self.measure(slot, declaration.rank < 2, &remedy)?;
            }
            Kind::Objective => self.given.push(Name::Objective),
            _ => {}
        }
        for &target in slot.kind.targets() {
            self.refuse_mixture(&self.in_cells, target, slot.at)?;
            self.whole.push(target);
            self.given.push(Name::Own(target));
        }
        if self.side == Side::Input {
            self.read(slot)
        } else {
            Ok(())
        }
    }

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
        self.measured.extend(along_line.then_some(slot.at));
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
