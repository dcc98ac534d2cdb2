//! Lowers a whole model, splitting each constraint into checks that can be named.

use itertools::Itertools;

use super::iterate::Item;
use super::machine::{Eval, Lowered, Machine, Mode, Polarity, Stop};
use super::value::{Num, Value};
use crate::error::Result;
use crate::ir::{Check, IndexRange, Node, Objective, Output, Shape};
use crate::lang::program::{Goals, Kind, Native, Term, Unit};

impl<'a> Machine<'a> {
    pub fn lower(&mut self, goals: &'a Goals) -> Result<Lowered<Shape>> {
        let shape = match self.prepare(goals) {
            Ok(true) => self.shape(goals),
            Ok(false) => {
                // The model may not even make sense for an invalid instance.
                let (graph, preconditions) = (self.graph.clone(), self.preconditions.clone());
                let constraints = preconditions.clone();
                Ok(self.shape(goals).unwrap_or(Shape {
                    graph,
                    preconditions,
                    constraints,
                    ..Shape::default()
                }))
            }
            Err(stop) => Err(stop),
        };
        self.conclude(shape)
    }

    fn shape(&mut self, goals: &'a Goals) -> Eval<Shape> {
        let globals = &self.program.globals;
        let answers = globals
            .iter()
            .positions(|global| global.is_free())
            .collect_vec();
        for &id in &answers {
            self.global(id)?;
        }
        let mut outputs = Vec::new();
        for (id, global) in globals.iter().enumerate() {
            if global.binder.ty.is_var {
                outputs.push(self.output(id)?);
            } else if global.input.is_none() {
                self.global(id)?;
            }
        }
        for constraint in &goals.constraints {
            let Unit { term, slots } = &constraint.unit;
            self.apart(Mode::Model, *slots, |machine| {
                machine.post(term, &constraint.label)
            })?;
        }
        let objective = goals.objective.as_ref().map(|(sense, unit)| {
            Ok(Objective {
                sense: *sense,
                value: self.objective(unit)?,
            })
        });
        let objective = Option::<Eval<_>>::transpose(objective)?;
        let tie_break = goals
            .tie_break
            .as_ref()
            .map(|unit| self.tie_break(unit))
            .transpose()?;
        self.make_room(0)?;

        self.refuse_overflow_on_inputs()?;
        let answer_cells = self.free_cells.values().flatten().copied().collect_vec();
        let mut shape = Shape {
            graph: std::mem::take(&mut self.graph),
            preconditions: std::mem::take(&mut self.preconditions),
            soundness: std::mem::take(&mut self.soundness),
            constraints: std::mem::take(&mut self.constraints),
            outputs,
            answer_cells: answer_cells.len(),
            objective,
            tie_break: tie_break.unwrap_or_default(),
        };
        let first_vars = shape
            .graph
            .vars()
            .iter()
            .map(|var| var.0)
            .take(answer_cells.len());
        if shape.graph.has_unbounded() || !first_vars.eq(answer_cells.iter().copied()) {
            self.rebuild(&mut shape, &answer_cells)?;
        }
        Ok(shape)
    }

    pub(super) fn output(&mut self, id: usize) -> Eval<Output> {
        let (value, _) = self.catch(|machine| machine.global(id))?;
        let binder = &self.program.globals[id].binder;
        let (dims, universe) = match &value {
            Some(value) if !binder.ty.is_set => (value.dims().to_vec(), None),
            _ => self.layout(id)?,
        };
        self.visit(binder.at);
        let cells = match self.free_cells.get(&id) {
            Some(cells) => cells.clone(),
            None => self.lay_out(value.as_ref(), &dims, universe)?,
        };
        Ok(Output {
            name: binder.name.clone(),
            dims,
            universe,
            cells,
        })
    }

    /// A value's cells as a `Field` stores them; zeros for one that is undefined.
    pub(super) fn lay_out(
        &mut self,
        value: Option<&Value<'a>>,
        dims: &[IndexRange],
        universe: Option<IndexRange>,
    ) -> Eval<Vec<Node>> {
        let count = IndexRange::volume(dims).saturating_mul(universe.map_or(1, IndexRange::len));
        self.allocate(count, count)?;
        let Some(value) = value else {
            return Ok(vec![Node::FALSE; count]);
        };
        let mut cells = Vec::with_capacity(count);
        for cell in value.cells() {
            match (&cell, universe) {
                (Value::Set(set), Some(universe)) => {
                    for member in universe.low..=universe.high {
                        cells.push(Self::flag(self.contains(set, Num::Fixed(member))?));
                    }
                }
                _ => cells.push(self.node(self.number(&cell)?)?),
            }
        }
        Ok(cells)
    }

    /// An answer counts only if it gives the objective a value.
    fn objective(&mut self, unit: &'a Unit) -> Eval<Node> {
        let (value, holds) = self.apart(Mode::Model, unit.slots, |machine| {
            machine.catch(|machine| machine.integer(&unit.term))
        })?;
        self.check(
            holds,
            &format!("the objective ({})", self.program.place(unit.term.at)),
        );
        self.node(value.unwrap_or(Num::Fixed(0)))
    }

    fn tie_break(&mut self, unit: &'a Unit) -> Eval<Vec<Node>> {
        let (value, holds) = self.apart(Mode::Model, unit.slots, |machine| {
            machine.context.polarity = Polarity::Mixed;
            machine.catch(|machine| machine.value(&unit.term))
        })?;
        self.visit(unit.term.at);
        match value.filter(|_| holds == Node::TRUE) {
            Some(value) => self.numbers(&value).and_then(|nums| self.nodes(&nums)),
            None => {
                Err(self.error("the tie-break must be defined for all values of its variables"))
            }
        }
    }

    fn check(&mut self, holds: Node, label: &str) {
        if holds == Node::TRUE {
            return;
        }
        let taken = self.path_condition();
        let holds = self.graph.implies(taken, holds);
        let label = label.to_owned() + &self.indices();
        self.constraints.push(Check { holds, label });
    }

    /// Makes `term` hold on the current branch.
    fn post(&mut self, term: &'a Term, label: &str) -> Eval<()> {
        let before = self.constraints.len();
        let (_, defined) =
            self.catch(|machine| machine.deeper(term, |machine| machine.split(term, label)))?;
        self.check(defined, label);
        // A label takes about as much memory as eight nodes.
        if self.constraints.len() > before {
            self.make_room(self.constraints.len() * 8)?;
        }
        Ok(())
    }

    fn split(&mut self, term: &'a Term, label: &str) -> Eval<()> {
        match &term.kind {
            Kind::Native(Native::Conjunction, parts) => {
                // As in any conjunction, a false left side shields the right from errors.
                let before = self.constraints.len();
                self.post(&parts[0], label)?;
                match self.constraints[before..].last() {
                    Some(check) if check.holds == Node::FALSE => Ok(()),
                    _ => self.post(&parts[1], label),
                }
            }
            Kind::Native(Native::Assert, parts) if parts.len() == 3 => {
                self.assert(term, &parts[0], &parts[1])?;
                self.post(&parts[2], label)
            }
            Kind::Native(Native::Forall, list) => {
                self.each_that_matters(&list[0], false, &mut |machine, item, _| {
                    match item {
                        Item::Term(term) => machine.post(term, label)?,
                        Item::Value(truth) => {
                            machine.check(Self::flag(machine.number(&truth)?), label)
                        }
                    }
                    Ok(false)
                })
            }
            Kind::If(parts) => {
                let holds = self.truth(&parts[0], Polarity::Mixed)?;
                let fails = self.not(holds);
                self.branch(holds, |machine| machine.post(&parts[1], label))?;
                self.branch(fails, |machine| machine.post(&parts[2], label))
                    .map(drop)
            }
            Kind::Let(locals, body) => {
                self.declare_locals(locals)?;
                self.post(body, label)
            }
            Kind::Call(id, arguments) if self.program.functions[*id].result.domain.is_none() => {
                self.call(
                    term,
                    &self.program.functions[*id],
                    arguments,
                    |machine, _, body| machine.post(body, label),
                )
            }
            _ => {
                let truth = self.truth(term, Polarity::Positive)?;
                self.check(Self::flag(truth), label);
                Ok::<_, Stop>(())
            }
        }
    }
}
