//! The index sets, domains and values of single declarations, without lowering anything else.

use itertools::Itertools;

use super::declare::hull;
use super::machine::{Eval, Machine, Mode};
use crate::error::Result;
use crate::ir::{Cells, Domain, Field, IndexRange, Node};
use crate::lang::program::Global;

/// A declaration's index sets and domain for one instance.
#[derive(Clone, Debug)]
pub struct Frame {
    /// `None` for `array[int]`, where the data decides; never for a variable.
    pub dims: Vec<Option<IndexRange>>,
    /// Of a cell, or of a set's members. `None` when unbounded.
    pub domain: Option<Domain>,
}

impl<'a> Machine<'a> {
    fn declared_frame(&mut self, global: &'a Global) -> Eval<Frame> {
        self.visit(global.binder.at);
        self.apart(Mode::Model, global.slots, |machine| {
            let dims = machine.declared_dims(&global.binder)?;
            let domain = machine.declared_domain(&global.binder)?;
            Ok(Frame {
                dims,
                domain: domain
                    .map(|set| machine.fixed_set(&set, "a domain"))
                    .transpose()?,
            })
        })
    }

    /// A variable's index sets, and the range of its members if it holds sets.
    pub(super) fn layout(&mut self, id: usize) -> Eval<(Vec<IndexRange>, Option<IndexRange>)> {
        let global = &*self.program.globals[id];
        if global.binder.ty.is_set {
            let Frame { dims, domain } = self.full_frame(id)?;
            return Ok((
                dims.into_iter().flatten().collect(),
                domain.as_ref().map(hull),
            ));
        }
        let dims = self.apart(Mode::Model, global.slots, |machine| {
            machine.declared_dims(&global.binder)
        })?;
        match dims.into_iter().collect() {
            Some(dims) => Ok((dims, None)),
            None => Ok((self.global(id)?.dims().to_vec(), None)),
        }
    }

    /// What a variable's declaration leaves open is taken from its definition.
    fn full_frame(&mut self, id: usize) -> Eval<Frame> {
        let global = &*self.program.globals[id];
        let mut frame = self.declared_frame(global)?;
        if !global.binder.ty.is_var {
            return Ok(frame);
        }
        if frame.dims.contains(&None) {
            frame.dims = self.global(id)?.dims().iter().copied().map(Some).collect();
        }
        if global.binder.ty.is_set && frame.domain.is_none() {
            let value = self.global(id)?;
            self.bind_inputs_of(
                value
                    .open_nodes()
                    .into_iter()
                    .chain(self.loose.iter().copied()),
            )?;
            let sets: Vec<_> = value.cells().map(|set| self.as_set(&set)).try_collect()?;
            frame.domain = Some(sets.iter().fold(Domain::default(), |all, set| {
                all.union(&self.possible_members(set))
            }));
        }
        Ok(frame)
    }

    pub fn frame(&mut self, id: usize) -> Result<Frame> {
        let frame = self.full_frame(id);
        self.conclude_bound(frame)
    }

    fn parameter_field(&mut self, id: usize) -> Eval<Field> {
        let value = self.global(id)?;
        let mut universe = None;
        if self.program.globals[id].binder.ty.is_set {
            let mut members = self.full_frame(id)?.domain.unwrap_or_default();
            for set in value.cells() {
                members = members.union(&self.possible_members(&*self.as_set(&set)?));
            }
            universe = Some(hull(&members));
        }
        let cells = match universe {
            Some(_) => {
                let flags = self.lay_out(Some(&value), value.dims(), universe)?;
                Cells::Bytes(
                    flags
                        .into_iter()
                        .map(|flag| (flag == Node::TRUE).into())
                        .collect(),
                )
            }
            None => {
                let numbers = self.numbers(&value)?.into_iter();
                Cells::Ints(
                    numbers
                        .map(|number| self.fixed(number, "a parameter"))
                        .try_collect()?,
                )
            }
        };
        Ok(Field {
            universe,
            ..Field::array(value.dims().to_vec(), cells)
        })
    }

    pub fn parameter(&mut self, id: usize) -> Result<Field> {
        let field = self.parameter_field(id);
        self.conclude_bound(field)
    }

    pub fn floats(&mut self, id: usize) -> Result<Vec<f64>> {
        let value = self.global(id);
        let floats = value.and_then(|value| value.cells().map(|cell| self.float(&cell)).collect());
        self.conclude_bound(floats)
    }

    pub fn enum_names(&mut self, id: usize) -> Result<Vec<String>> {
        let members = self
            .global(id)
            .and_then(|set| self.members(&*self.as_set(&set)?));
        Ok(self
            .conclude_bound(members)?
            .iter()
            .map(|member| self.member_name(id, member.0))
            .collect())
    }
}
