//! Gives declarations their values: inputs, definitions held to their types, and new variables.

use std::cmp::Ordering;
use std::rc::Rc;

use itertools::Itertools;

use super::machine::{Binding, Eval, Failure, Inputs, Machine, Mode, Polarity, Slot, Stop};
use super::value::{Num, Set, Value};
use crate::ir::{Check, Domain, Field, INFINITY, IndexRange, Node};
use crate::lang::program::{Binder, Global, Term};
use crate::lang::syntax::with_stack;
use crate::lang::types::Scalar;

pub fn hull(domain: &Domain) -> IndexRange {
    let (low, high) = domain.hull().unwrap_or((1, 0));
    IndexRange { low, high }
}

impl<'a> Machine<'a> {
    pub(super) fn field(&self, input: usize) -> Option<&'a Field> {
        match self.inputs {
            Inputs::Known(known) => *known.get(input)?,
            Inputs::Instance(fields) => fields.get(input),
            Inputs::Bindings(bindings) => match bindings.get(input)? {
                Binding::Bound(field) => Some(field),
                Binding::Symbolic { .. } => None,
            },
        }
    }

    #[inline]
    pub(super) fn global(&mut self, id: usize) -> Eval<Value<'a>> {
        match &self.globals[id] {
            Slot::Ready(value) => Ok(value.clone()),
            _ => self.first_use(id),
        }
    }

    fn first_use(&mut self, id: usize) -> Eval<Value<'a>> {
        let global = &*self.program.globals[id];
        match self.globals[id] {
            Slot::Undefined => return Err(Stop::Undefined),
            Slot::Busy => {
                return Err(self.error(format!(
                    "`{}` is defined in terms of itself",
                    global.binder.name
                )));
            }
            _ => self.globals[id] = Slot::Busy,
        }
        let mode = match () {
            _ if id >= self.first_rule_global => Mode::Rule,
            _ if self.in_preconditions => Mode::Preconditions,
            _ => Mode::Model,
        };
        let at = std::mem::replace(&mut self.at, global.binder.at);
        // A global is computed once, so its steps are not those of the loop that first needs it.
        let (early_end, steps) = (self.early_end.take(), self.steps);
        let result =
            with_stack(|| self.apart(mode, global.slots, |machine| machine.define(id, global)));
        self.early_end =
            early_end.map(|(last, rounds)| (last.saturating_add(self.steps - steps), rounds));
        self.at = at;
        self.globals[id] = match &result {
            Ok(value) => Slot::Ready(value.clone()),
            Err(Stop::Undefined) => Slot::Undefined,
            Err(Stop::Failed(_)) => Slot::Empty,
        };
        result
    }

    /// A variable must be defined for an answer to count; a parameter, for the model to be sound.
    fn define(&mut self, id: usize, global: &'a Global) -> Eval<Value<'a>> {
        let binder = &global.binder;
        let (value, holds) = self.catch(|machine| match (&global.value, global.input) {
            (Some(term), _) => {
                let value = machine.value(term)?;
                machine.admit(binder, value)
            }
            (None, Some(input)) => machine.input(global, input),
            (None, None) => machine.free_global(id, binder),
        })?;
        if holds != Node::TRUE && self.context.mode != Mode::Rule {
            let part = if global.is_free() {
                "domain"
            } else {
                "definition"
            };
            let label = format!(
                "the {part} of `{}` ({})",
                binder.name,
                self.program.place(binder.at)
            );
            if binder.ty.is_var {
                self.constraints.push(Check { holds, label });
            } else if holds == Node::FALSE {
                return Err(Failure::Error(self.undefined_error()).into());
            } else if self.in_preconditions {
                return Err(self.not_fixed([holds], "a parameter"));
            } else {
                self.soundness.push(Check { holds, label });
            }
        }
        value.ok_or(Stop::Undefined)
    }

    fn input(&mut self, global: &'a Global, input: usize) -> Eval<Value<'a>> {
        let binding = match self.inputs {
            Inputs::Bindings(bindings) => bindings.get(input).copied(),
            _ => self.field(input).map(Binding::Bound),
        };
        let value = match binding {
            None => {
                return Err(self.error(format!(
                    "`{}` is needed before its value is known",
                    global.binder.name
                )));
            }
            Some(Binding::Bound(field)) => Value::stored(field),
            Some(Binding::Symbolic {
                dims,
                universe,
                domain,
            }) => {
                let first = self.first_slots().nth(input).unwrap_or(0);
                let cells = self.make_cells(dims, universe, |machine, position, _| {
                    machine.graph.input(first + position, domain)
                })?;
                self.assemble(dims, universe, &cells)
            }
        };
        Ok(match global.members {
            Some(_) => Set::Range(Num::Fixed(1), self.number(&value)?).into(),
            None => value,
        })
    }

    /// Calls `make` with each cell's position and, for a set, its member.
    fn make_cells(
        &mut self,
        dims: &[IndexRange],
        universe: Option<IndexRange>,
        mut make: impl FnMut(&mut Self, usize, i64) -> Node,
    ) -> Eval<Vec<Node>> {
        let (items, members) = (
            IndexRange::volume(dims),
            universe.unwrap_or(IndexRange::of_length(1)),
        );
        let count = items.saturating_mul(members.len());
        self.make_room(count.saturating_mul(4))?;
        self.allocate(count.max(items), items)?;
        Ok((0..count)
            .map(|position| {
                make(
                    self,
                    position,
                    members.low + (position % members.len()) as i64,
                )
            })
            .collect())
    }

    fn assemble(
        &self,
        dims: &[IndexRange],
        universe: Option<IndexRange>,
        cells: &[Node],
    ) -> Value<'a> {
        let mut nums = cells.iter().map(|&cell| {
            self.graph
                .bounds(cell)
                .fixed()
                .map_or(Num::Open(cell), Num::Fixed)
        });
        let items = match universe {
            None => nums.map(Value::Num).collect(),
            Some(universe) => (0..IndexRange::volume(dims))
                .map(|_| Set::from_flags(universe, nums.by_ref().take(universe.len())).into())
                .collect(),
        };
        Value::shaped(dims.to_vec(), items)
    }

    pub(super) fn declared_dims(&mut self, binder: &'a Binder) -> Eval<Vec<Option<IndexRange>>> {
        let mut range = |term: &'a Term| self.value(term).and_then(|set| self.index_range(&set));
        binder
            .dims
            .iter()
            .map(|dim| dim.as_ref().map(&mut range).transpose())
            .collect()
    }

    pub(super) fn declared_domain(&mut self, binder: &'a Binder) -> Eval<Option<Rc<Set>>> {
        match &binder.domain {
            Some(term) => self.value(term).and_then(|set| self.as_set(&set)).map(Some),
            None => Ok((binder.ty.scalar == Scalar::Bool)
                .then(|| Rc::new(Set::Range(Num::FALSE, Num::TRUE)))),
        }
    }

    /// Holds a value to the index sets and the domain of its declaration.
    #[inline]
    pub(super) fn admit(&mut self, binder: &'a Binder, value: Value<'a>) -> Eval<Value<'a>> {
        if binder.domain.is_none() && binder.dims.iter().all(Option::is_none) && !binder.is_list {
            return Ok(value);
        }
        self.admit_constrained(binder, value)
    }

    fn admit_constrained(&mut self, binder: &'a Binder, mut value: Value<'a>) -> Eval<Value<'a>> {
        let declared = self.declared_dims(binder)?;
        let dims = declared
            .iter()
            .zip(value.dims())
            .map(|(declared, own)| match binder.is_list && own.len() > 0 {
                true => IndexRange::of_length(own.len()),
                false => declared.unwrap_or(*own),
            })
            .collect_vec();
        self.visit(binder.at);
        self.match_dims(&dims, value.dims(), format_args!("`{}`", binder.name))?;
        if dims != value.dims() {
            value = Value::shaped(dims.clone(), Vec::new());
        }
        let Some(domain) = &binder.domain else {
            return Ok(value);
        };
        let domain = self.value(domain).and_then(|set| self.as_set(&set))?;
        self.visit(binder.at);
        self.spend(value.cells().len())?;
        let mut inside = Vec::new();
        for cell in value.cells() {
            let is_inside = match &cell {
                Value::Set(set) => self.subset(set, &domain)?,
                cell => self.contains(&domain, self.number(cell)?)?,
            };
            inside.extend(Some(is_inside).filter(|&is_inside| is_inside != Num::TRUE));
        }
        let inside = self.all(inside);
        self.require(
            inside,
            ("`{}` is outside its declared domain", &binder.name),
        )?;
        if inside == Num::TRUE || self.context.mode != Mode::Rule || binder.ty.is_set {
            return Ok(value);
        }
        // The rule has crashed wherever this changes the value, and it keeps bounds tight.
        let IndexRange { low, high } = hull(&self.possible_members(&domain));
        let clamped = value.cells().map(|cell| {
            let num = self.number(&cell)?;
            let bounds = self.bounds(num);
            let ends = [
                (low.max(bounds.low), Ordering::Greater),
                (high.min(bounds.high), Ordering::Less),
            ];
            let clamp = |num, (end, side): (i64, _)| match self.is_open()
                && end.unsigned_abs() >= INFINITY as u64
            {
                true => Ok(num),
                false => self.extreme(&[num, Num::Fixed(end)], side),
            };
            ends.into_iter().try_fold(num, clamp).map(Value::Num)
        });
        Ok(Value::shaped(dims, clamped.try_collect()?))
    }

    fn refuse_unless_positive(&self) -> Eval<()> {
        if self.context.polarity == Polarity::Positive || self.in_preconditions {
            return Ok(());
        }
        Err(self.error(
            "a local variable without a definition cannot stand in a negated or mixed context",
        ))
    }

    pub(super) fn anonymous(&mut self, term: &Term) -> Eval<Value<'a>> {
        self.refuse_unless_positive()?;
        let domain = if term.is_bool {
            Domain::boolean()
        } else {
            Domain::range(-INFINITY, INFINITY)
        };
        Ok(Num::Open(self.new_var("_", domain)).into())
    }

    fn new_var(&mut self, name: &'a str, domain: Domain) -> Node {
        let node = self.graph.var(domain);
        if !self.graph.bounds(node).is_finite() {
            self.unbounded.push((node, self.at, name));
        }
        node
    }

    pub(super) fn free_local(&mut self, binder: &'a Binder) -> Eval<Value<'a>> {
        self.visit(binder.at);
        if self.first_rule_global != usize::MAX {
            return Err(self.error(format!(
                "a rule cannot use this function, since `{}` has no definition",
                binder.name
            )));
        }
        self.refuse_unless_positive()?;
        Ok(self.new_variables(binder)?.0)
    }

    fn free_global(&mut self, id: usize, binder: &'a Binder) -> Eval<Value<'a>> {
        let (value, cells) = self.new_variables(binder)?;
        self.free_cells.insert(id, cells);
        Ok(value)
    }

    /// A domain that is empty or depends on symbolic inputs becomes a condition.
    fn new_variables(&mut self, binder: &'a Binder) -> Eval<(Value<'a>, Vec<Node>)> {
        let mark = self.context.conditions.len();
        let dims = self
            .declared_dims(binder)?
            .into_iter()
            .flatten()
            .collect_vec();
        let declared = self
            .declared_domain(binder)?
            .unwrap_or_else(|| Rc::new(Set::Range(Num::Fixed(-INFINITY), Num::Fixed(INFINITY))));
        self.visit(binder.at);
        if self.context.mode != Mode::Rule {
            self.bind_inputs_of(self.context.conditions[mark..].iter().copied())?;
        }
        let is_choice = self.context.mode == Mode::Rule;
        if binder.ty.is_set || is_choice {
            self.fixed_set(&declared, "this domain")?;
        }
        let possible = self
            .possible_members(&declared)
            .intersection(&Domain::range(-INFINITY, INFINITY));
        let universe = binder.ty.is_set.then(|| hull(&possible));
        self.spend(IndexRange::volume(&dims).saturating_mul(possible.ranges().len() / 2))?;
        let cells = self.make_cells(&dims, universe, |machine, _, member| {
            let domain = match universe {
                Some(_) => Domain::range(0, possible.contains(member).into()),
                None if possible.is_empty() => Domain::single(0),
                None => possible.clone(),
            };
            machine.new_var(&binder.name, domain)
        })?;
        let open = declared.open_nodes();
        if universe.is_none() && (possible.is_empty() || !open.is_empty()) {
            if is_choice && !cells.is_empty() {
                return Err(self.error(format!("the choice `{}` has an empty domain", binder.name)));
            }
            self.loose.extend(open);
            for &cell in &cells {
                let is_inside = self.contains(&declared, Num::Open(cell))?;
                self.context.conditions.push(Self::flag(is_inside));
            }
        }
        Ok((self.assemble(&dims, universe, &cells), cells))
    }
}
