//! Asserts. In a model they are gathered in a pass of their own, before any constraint.
//!
//! Which asserts are reached must depend on the instance alone, so that pass takes every Boolean
//! on variables as unknown, and drops such guards from the path.

use itertools::Itertools;

use super::machine::{
    Binding, Eval, Failure, Inputs, LABEL_STEPS, Lowered, Machine, Mode, Polarity, Stop,
};
use super::value::Num;
use crate::error::{Cause, Result};
use crate::ir::{Check, Node, Shape};
use crate::lang::program::{Constraint, Goals, Term, Unit};

/// Steps allowed for each cell of the instance, beyond the usual budget.
const STEPS_PER_CELL: u64 = 100;

/// Preconditions that need more than this, and an allowance for each cell, to be lowered for a
/// whole shape are checked instance by instance.
const SYMBOLIC_STEPS: u64 = 4_000_000;
const SYMBOLIC_GRAPH: usize = 600_000;
const GRAPH_PER_CELL: usize = 16;

impl<'a> Machine<'a> {
    pub(super) fn assert(
        &mut self,
        term: &'a Term,
        condition: &'a Term,
        message: &'a Term,
    ) -> Eval<()> {
        let is_librarys = term.at.is_in_library();
        if self.context.mode == Mode::Model && !is_librarys {
            return Ok(());
        }
        let holds = self.truth(condition, Polarity::Mixed)?;
        self.visit(term.at);
        if holds == Num::TRUE {
            Ok(())
        } else if is_librarys {
            self.fixed(holds, "this argument")?;
            let message = self.message(message);
            Err(self.error(message))
        } else if self.context.mode == Mode::Rule {
            self.crash_unless(Self::flag(holds), |machine| {
                format!("assert \"{}\" fails", machine.message(message))
            });
            holds.fixed().map_or(Ok(()), |_| Err(Stop::Undefined))
        } else {
            self.precondition(holds, |machine| {
                format!(
                    "assert \"{}\" ({}){}",
                    machine.message(message),
                    machine.program.place(term.at),
                    machine.indices()
                )
            })
        }
    }

    fn precondition(&mut self, holds: Num, label: impl FnOnce(&mut Self) -> String) -> Eval<()> {
        // With the inputs bound, an undefined value would have ended evaluation before this point.
        let guards = self
            .context
            .path
            .iter()
            .chain(&self.context.conditions)
            .copied();
        let guards = guards
            .filter(|&guard| Some(guard) != self.skimmed)
            .collect_vec();
        self.spend(guards.len() + LABEL_STEPS)?;
        let (on_vars, on_inputs): (Vec<Node>, Vec<Node>) = guards
            .iter()
            .partition(|&&guard| self.graph.uses_vars(guard));
        if !on_vars.is_empty() {
            self.bind_inputs_of(on_vars.into_iter().chain(self.loose.iter().copied()))?;
        }
        let reached = self.graph.and(on_inputs);
        let holds = self.graph.implies(reached, Self::flag(holds));
        if self.graph.uses_vars(holds) {
            return Err(self.error("an `assert` cannot depend on variables; write a constraint"));
        }
        if holds != Node::TRUE {
            let label = label(self);
            self.preconditions.push(Check { holds, label });
        }
        if holds == Node::FALSE {
            Err(Failure::Invalid.into())
        } else {
            Ok(())
        }
    }

    fn skim(&mut self, unit: &'a Unit) -> Eval<()> {
        self.apart(Mode::Preconditions, unit.slots, |machine| {
            machine.context.skims = true;
            machine.catch(|machine| machine.value(&unit.term)).map(drop)
        })
    }

    fn assume(&mut self, Constraint { label, unit }: &'a Constraint) -> Eval<()> {
        self.apart(Mode::Preconditions, unit.slots, |machine| {
            let holds = machine.truth(&unit.term, Polarity::Mixed)?;
            machine.precondition(holds, |_| label.clone())
        })
    }

    /// Fills `preconditions`, and says whether some instance may satisfy them.
    ///
    /// An error counts only if no later assert shows the instance to be invalid anyway.
    fn gather_preconditions(&mut self, goals: &'a Goals) -> Eval<bool> {
        enum Part<'a> {
            Global(usize),
            Unit(&'a Unit),
            Assumption(&'a Constraint),
        }
        let globals = self
            .program
            .globals
            .iter()
            .positions(|global| global.asserts);
        let units = goals.constraints.iter().map(|constraint| &constraint.unit);
        // Not the tie-break's: only the model and the stated assumptions narrow a scope.
        let units = units.chain(goals.objective.iter().map(|objective| &objective.1));
        let parts = (globals.map(Part::Global))
            .chain(units.filter(|unit| unit.term.asserts).map(Part::Unit))
            .chain(goals.assumptions.iter().map(Part::Assumption));

        self.in_preconditions = true;
        let mut first_error = None;
        for part in parts {
            let result = match part {
                Part::Global(id) => self.catch(|machine| machine.global(id)).map(drop),
                Part::Unit(unit) => self.skim(unit),
                Part::Assumption(assumption) => self.assume(assumption),
            };
            if let Err(Stop::Failed(failure)) = result {
                match &*failure {
                    Failure::Invalid => return Ok(false),
                    Failure::Error(error) if error.cause() == Cause::Input => {
                        first_error = first_error.or(Some(failure))
                    }
                    _ => return Err(Stop::Failed(failure)),
                }
            }
        }
        first_error.map_or(Ok(true), |failure| Err(Stop::Failed(failure)))
    }

    /// The same, and leaves the machine ready for the constraints.
    pub(super) fn prepare(&mut self, goals: &'a Goals) -> Eval<bool> {
        let may_be_valid = self.gather_preconditions(goals)?;
        self.in_preconditions = false;
        self.refuse_overflow_on_inputs()?;
        if !self.graph.vars().is_empty() || !self.constraints.is_empty() || !may_be_valid {
            let old = std::mem::replace(self, Self::new(self.program, self.inputs));
            let roots = old
                .preconditions
                .iter()
                .map(|check| check.holds)
                .collect_vec();
            let roots = self.copy_from(&old.graph, &roots, &[]);
            let labels = old.preconditions.into_iter().map(|check| check.label);
            self.preconditions = roots
                .into_iter()
                .zip(labels)
                .map(|(holds, label)| Check { holds, label })
                .collect();
        }
        self.refuse_overflow()?;
        Ok(may_be_valid)
    }

    pub fn violated_precondition(&mut self, goals: &'a Goals) -> Result<Option<String>> {
        if let Inputs::Instance(fields) = self.inputs {
            self.max_steps += STEPS_PER_CELL
                * fields
                    .iter()
                    .map(|field| field.cells.len() as u64)
                    .sum::<u64>();
        }
        let result = self.gather_preconditions(goals);
        self.conclude_bound(result)?;
        Ok(self.preconditions.pop().map(|check| check.label))
    }

    pub fn lower_preconditions(&mut self, goals: &'a Goals) -> Result<Lowered<Shape>> {
        let cells = self.first_slots().last().unwrap_or(0) as u64;
        let is_symbolic = |binding: &Binding| matches!(binding, Binding::Symbolic { .. });
        if self.bindings().iter().any(is_symbolic) {
            self.max_steps = SYMBOLIC_STEPS.saturating_add(cells.saturating_mul(STEPS_PER_CELL));
            let allowance = (cells as usize).saturating_mul(GRAPH_PER_CELL);
            self.max_graph = self.max_graph.min(SYMBOLIC_GRAPH.saturating_add(allowance));
        }
        let shape = self.prepare(goals).map(|_| Shape {
            graph: std::mem::take(&mut self.graph),
            preconditions: std::mem::take(&mut self.preconditions),
            ..Shape::default()
        });
        self.conclude(shape)
    }
}
