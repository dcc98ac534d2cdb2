//! Generators, and the aggregates that stream over them without building a list.
//!
//! An item whose presence is open comes with a guard, and is evaluated as a branch under it.

use std::cmp::Ordering;
use std::sync::Arc;

use super::index::rounds_that_matter;
use super::machine::{Eval, Machine, Mode};
use super::value::{Items, Num, Set, Value};
use crate::lang::program::{Kind, Loop, Native, Term};
use crate::lang::syntax::with_stack;

pub enum Item<'a> {
    Term(&'a Term),
    Value(Value<'a>),
}

/// Takes an item and its guard, and says whether the aggregate is decided.
pub type Visitor<'v, 'a> = dyn FnMut(&mut Machine<'a>, Item<'a>, Num) -> Eval<bool> + 'v;

struct Stream<'v, 'a> {
    visitor: &'v mut Visitor<'v, 'a>,
    /// Items are then skipped, but generators still run: an undefined one changes the result.
    is_decided: bool,
    /// It is meant to end early, however many items there are.
    is_search: bool,
    /// If the items are Booleans of which only one value has an effect: that value.
    matters: Option<bool>,
}

impl<'v, 'a> Stream<'v, 'a> {
    fn new(visitor: &'v mut Visitor<'v, 'a>) -> Self {
        Self {
            visitor,
            is_decided: false,
            is_search: false,
            matters: None,
        }
    }

    fn offer(&mut self, machine: &mut Machine<'a>, item: Item<'a>, guard: Num) -> Eval<()> {
        machine.spend(1)?;
        self.is_decided = self.is_decided || (self.visitor)(machine, item, guard)?;
        Ok(())
    }
}

/// How many items `source` is sure to give.
fn least_items(source: &Value) -> u64 {
    match source {
        Value::Set(set) => match &**set {
            &Set::Range(Num::Fixed(low), Num::Fixed(high)) if low <= high => {
                high.abs_diff(low).saturating_add(1)
            }
            Set::Fixed(domain) => domain.size(),
            _ => 0,
        },
        array => array.cells().len() as u64,
    }
}

/// Whether `term` plainly has the same value in every round of a loop.
fn is_invariant(term: &Term) -> bool {
    match &term.kind {
        Kind::Int(_) | Kind::Global(_) => true,
        Kind::Native(_, operands) => with_stack(|| operands.iter().all(is_invariant)),
        _ => false,
    }
}

impl<'a> Machine<'a> {
    pub(super) fn each<'v>(
        &mut self,
        list: &'a Term,
        visitor: &'v mut Visitor<'v, 'a>,
    ) -> Eval<()> {
        self.stream(list, &mut Stream::new(visitor))
    }

    /// The same, but it may leave out Booleans that are not `wanted`.
    pub(super) fn each_that_matters<'v>(
        &mut self,
        list: &'a Term,
        wanted: bool,
        visitor: &'v mut Visitor<'v, 'a>,
    ) -> Eval<()> {
        let matters = Some(wanted);
        self.stream(
            list,
            &mut Stream {
                matters,
                ..Stream::new(visitor)
            },
        )
    }

    fn stream(&mut self, list: &'a Term, stream: &mut Stream<'_, 'a>) -> Eval<()> {
        match &list.kind {
            Kind::Comprehension(body, loops) => self.generate(loops, body, stream),
            Kind::Array(_, items) => items
                .iter()
                .try_for_each(|item| stream.offer(self, Item::Term(item), Num::TRUE)),
            Kind::Native(Native::Concatenate, parts) => parts
                .iter()
                .try_for_each(|part| self.deeper(part, |machine| machine.stream(part, stream))),
            Kind::Native(Native::Members, set) => {
                let set = self.value(&set[0])?;
                self.over(&set, |machine, member, is_in| {
                    stream
                        .offer(machine, Item::Value(member), is_in)
                        .map(|()| stream.is_decided)
                })
            }
            _ => {
                let array = self.value(list)?;
                self.over(&array, |machine, item, is_in| {
                    stream
                        .offer(machine, Item::Value(item), is_in)
                        .map(|()| stream.is_decided)
                })
            }
        }
    }

    /// Gives each item of a set or an array, and whether it is in, until `step` says to stop.
    fn over(
        &mut self,
        source: &Value<'a>,
        mut step: impl FnMut(&mut Self, Value<'a>, Num) -> Eval<bool>,
    ) -> Eval<()> {
        macro_rules! through {
            ($items:expr) => {
                for (item, is_in) in $items {
                    if step(self, item.into(), is_in)? {
                        break;
                    }
                }
            };
        }
        let member = |value| (Num::Fixed(value), Num::TRUE);
        match source {
            Value::Set(set) => match &**set {
                &Set::Range(Num::Fixed(low), Num::Fixed(high)) => {
                    through!((low..=high).map(member))
                }
                Set::Fixed(domain) => through!(domain.values().map(member)),
                open => through!(
                    self.members(open)?
                        .into_iter()
                        .map(|(value, is_in)| (Num::Fixed(value), is_in))
                ),
            },
            array => through!(array.cells().map(|item| (item, Num::TRUE))),
        }
        Ok(())
    }

    fn generate(
        &mut self,
        loops: &'a [Loop],
        body: &'a Term,
        stream: &mut Stream<'_, 'a>,
    ) -> Eval<()> {
        let outer = self.early_end;
        let result = self.run(loops, body, Num::TRUE, 1, stream);
        self.early_end = outer;
        result
    }

    /// The first of `loops` is sure to be started `repeats` times on the same items.
    fn run(
        &mut self,
        loops: &'a [Loop],
        body: &'a Term,
        guard: Num,
        repeats: u64,
        stream: &mut Stream<'_, 'a>,
    ) -> Eval<()> {
        let Some((this, inner)) = loops.split_first() else {
            return stream.offer(self, Item::Term(body), guard);
        };
        let source = self.value(&this.source)?;
        let wanted = stream.matters.filter(|_| inner.is_empty());
        let (source, repeats) =
            match rounds_that_matter(self, this, body, wanted, &source, repeats > 1) {
                Some(few) => (few, 1),
                None => (source, repeats),
            };
        let items = if this.assigns {
            1
        } else {
            least_items(&source)
        };
        let rounds = repeats.saturating_mul(items);
        if !stream.is_search {
            self.expect_rounds(rounds);
        }
        let is_alike =
            |next: &Loop| Arc::ptr_eq(&next.source, &this.source) || is_invariant(&next.source);
        let repeats = match this.filter {
            None if inner.first().is_some_and(is_alike) => rounds.max(1),
            _ => 1,
        };
        let slot = self.context.base + this.slot;
        let mut step = |machine: &mut Self, item: Value<'a>, is_in: Num| {
            machine.spend(1)?;
            machine.stack[slot] = item;
            machine.branch(is_in, |machine| {
                let filter = this.filter.as_ref().map(|filter| machine.integer(filter));
                let passes = filter.transpose()?.unwrap_or(Num::TRUE);
                let present = machine.both(is_in, passes);
                let guard = machine.both(guard, present);
                machine.branch(passes, |machine| {
                    machine.run(inner, body, guard, repeats, stream)
                })
            })?;
            Ok(stream.is_decided && inner.is_empty())
        };
        let is_users = !this.source.at.is_in_library();
        if is_users {
            self.context.loops.push((this, slot));
        }
        let result = self.deeper(&this.source, |machine| {
            if this.assigns {
                step(machine, source, Num::TRUE).map(drop)
            } else {
                machine.over(&source, step)
            }
        });
        if is_users {
            self.context.loops.pop();
        }
        result
    }

    fn item(&mut self, item: Item<'a>) -> Eval<Value<'a>> {
        match item {
            Item::Term(term) => self.value(term),
            Item::Value(value) => Ok(value),
        }
    }

    fn item_number(&mut self, item: Item<'a>) -> Eval<Num> {
        let value = self.item(item)?;
        self.number(&value)
    }

    /// A list as a value, whose length must then be fixed.
    pub(super) fn list(&mut self, list: &'a Term) -> Eval<Value<'a>> {
        let (mut items, mut guards) = (Vec::new(), Vec::new());
        self.each(list, &mut |machine, item, guard| {
            machine.allocate(1, items.len() + 1)?;
            guards.extend(guard.open());
            items.push(machine.item(item)?);
            Ok(false)
        })?;
        if !guards.is_empty() {
            self.visit(list.at);
            return Err(self.not_fixed(guards, "the length of a list"));
        }
        Ok(Value::list(items))
    }

    pub(super) fn set_comprehension(
        &mut self,
        body: &'a Term,
        loops: &'a [Loop],
    ) -> Eval<Value<'a>> {
        let mut list = Vec::new();
        let visitor = &mut |machine: &mut Self, item, guard| {
            machine.allocate(1, list.len() + 1)?;
            list.push((machine.item_number(item)?, guard));
            Ok(false)
        };
        self.generate(loops, body, &mut Stream::new(visitor))?;
        let members: Option<Vec<_>> = list
            .iter()
            .map(|&(value, guard)| Some((value.fixed()?, guard)))
            .collect();
        Ok(match members {
            Some(members) if members.is_sorted_by(|a, b| a.0 < b.0) => Set::from_members(members),
            _ => Set::from_list(list),
        }
        .into())
    }

    pub(super) fn quantify(&mut self, list: &'a Term, is_exists: bool) -> Eval<Num> {
        let (decisive, neutral) = (Num::from(is_exists), Num::from(!is_exists));
        if let Kind::Global(id) = list.kind
            && let Value::Array(array) = self.global(id)?
            && let Items::Stored(field) = array.items
        {
            let position = field.cells.iter().position(|cell| (cell != 0) == is_exists);
            self.spend(position.unwrap_or(field.cells.len()) / 16)?;
            return Ok(position.map_or(neutral, |_| decisive));
        }
        // No item is a branch: a rule may crash in any, and any may hold a precondition.
        let mode = self.context.mode;
        let may_skip = mode == Mode::Model || (mode == Mode::Preconditions && !list.asserts);
        let (polarity, mut truths) = (self.context.polarity, Vec::new());
        let visitor = &mut |machine: &mut Self, item, guard| {
            let truth = match item {
                Item::Term(term) => machine.truth(term, polarity)?,
                Item::Value(value) => machine.number(&value)?,
            };
            let truth = if is_exists {
                machine.both(guard, truth)
            } else {
                machine.implies(guard, truth)
            };
            if truth != neutral && truths.last() != Some(&truth) {
                truths.push(truth);
            }
            Ok(may_skip && truth == decisive)
        };
        let mut stream = Stream::new(visitor);
        (stream.is_search, stream.matters) = (is_exists, Some(is_exists));
        self.stream(list, &mut stream)?;
        Ok(if is_exists {
            self.any(truths)
        } else {
            self.all(truths)
        })
    }

    pub(super) fn total(&mut self, list: &'a Term) -> Eval<Num> {
        let mut terms = vec![Num::Fixed(0)];
        self.each_that_matters(list, true, &mut |machine, item, guard| {
            let value = machine.item_number(item)?;
            match machine.ite(guard, value, Num::Fixed(0))? {
                constant @ Num::Fixed(_) => terms[0] = machine.add(terms[0], constant)?,
                open => terms.push(open),
            }
            machine.make_room(terms.len())?;
            Ok(false)
        })?;
        self.sum(terms)
    }

    /// A product, a minimum or a maximum.
    pub(super) fn aggregate(
        &mut self,
        term: &'a Term,
        native: Native,
        list: &'a Term,
    ) -> Eval<Num> {
        let side = if native == Native::Greatest {
            Ordering::Greater
        } else {
            Ordering::Less
        };
        let (mut product, mut present) = (Num::Fixed(1), Vec::new());
        self.each(list, &mut |machine, item, guard| {
            let value = machine.item_number(item)?;
            match (present.last_mut(), value, guard) {
                _ if native == Native::Product => {
                    let factor = machine.ite(guard, value, Num::Fixed(1))?;
                    product = machine.multiply(product, factor)?;
                }
                (Some((Num::Fixed(best), Num::TRUE)), Num::Fixed(value), Num::TRUE) => {
                    if value.cmp(best) == side {
                        *best = value;
                    }
                }
                _ => present.push((value, guard)),
            }
            machine.make_room(present.len())?;
            Ok(false)
        })?;
        self.visit(term.at);
        if native == Native::Product {
            Ok(product)
        } else {
            self.extreme_of_present(&present, side)
        }
    }
}
