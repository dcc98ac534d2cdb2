//! Sets, whose members may depend on variables or symbolic inputs.

use std::cmp::Ordering;
use std::rc::Rc;

use itertools::Itertools;

use super::machine::{Eval, Machine};
use super::value::{Member, Num, Set, Value};
use crate::ir::{Domain, INFINITY, IndexRange};
use crate::order::Order;

/// A set made from symbolic inputs is spelled out member by member only up to this size.
const MAX_SYMBOLIC_MEMBERS: u64 = 256;

impl<'a> Machine<'a> {
    pub(super) fn as_set(&self, value: &Value<'a>) -> Eval<Rc<Set>> {
        match value {
            Value::Set(set) => Ok(Rc::clone(set)),
            _ => Err(self.error("type error: expected a set")),
        }
    }

    pub(super) fn fixed_set(&self, set: &Set, what: &str) -> Eval<Domain> {
        set.fixed()
            .ok_or_else(|| self.not_fixed(set.open_nodes(), what))
    }

    pub(super) fn index_range(&self, value: &Value<'a>) -> Eval<IndexRange> {
        let set = self.as_set(value)?;
        if let Set::Range(Num::Fixed(low), Num::Fixed(high)) = *set {
            return Ok(IndexRange { low, high });
        }
        match *self.fixed_set(&set, "an index set")?.ranges() {
            [] => Ok(IndexRange::of_length(0)),
            [(low, high)] => Ok(IndexRange { low, high }),
            _ => Err(self.error("an index set must be a range without gaps")),
        }
    }

    pub(super) fn possible_values(&self, num: Num) -> Domain {
        match num {
            Num::Fixed(value) => Domain::single(value),
            Num::Open(node) => self.graph.domain(node),
        }
    }

    pub(super) fn possible_members(&self, set: &Set) -> Domain {
        match set {
            Set::Range(low, high) => Domain::range(self.bounds(*low).low, self.bounds(*high).high),
            Set::Fixed(domain) => domain.clone(),
            Set::Flags(members) => Domain::from_values(members.iter().map(|member| member.0)),
            Set::Listed(list) => Domain::from_ranges(
                list.iter()
                    .flat_map(|item| self.possible_values(item.0).ranges().to_vec()),
            ),
        }
    }

    pub(super) fn members(&mut self, set: &Set) -> Eval<Vec<Member>> {
        if let Set::Flags(members) = set {
            self.spend(members.len())?;
            return Ok(members.clone());
        }
        let possible = self.possible_members(set);
        if possible.size() > MAX_SYMBOLIC_MEMBERS.max(set.steps() as u64) {
            self.bind_inputs_of(set.open_nodes())?;
        }
        self.allocate(possible.size() as usize, possible.size() as usize)?;
        let members = possible
            .values()
            .map(|value| Ok((value, self.contains(set, Num::Fixed(value))?)));
        members.collect()
    }

    pub(super) fn contains(&mut self, set: &Set, num: Num) -> Eval<Num> {
        let is_past = |end: i64| end.unsigned_abs() > INFINITY as u64;
        if self.is_open() && num.open().is_some() {
            let ends = self.possible_members(set).hull();
            if ends.is_some_and(|(low, high)| is_past(low) || is_past(high)) {
                return Err(self.overflow());
            }
        }
        Ok(match (set, num) {
            (&Set::Range(Num::Fixed(low), Num::Fixed(high)), _) => {
                self.within(num, IndexRange { low, high })
            }
            (Set::Range(low, high), _) => {
                let (above, below) = (self.le(*low, num)?, self.le(num, *high)?);
                self.both(above, below)
            }
            (Set::Fixed(domain), Num::Fixed(value)) => domain.contains(value).into(),
            (Set::Fixed(domain), Num::Open(node)) => {
                self.spend(set.steps())?;
                self.build(|graph| graph.member(node, domain))
            }
            (Set::Flags(members), Num::Fixed(value)) => {
                let found = members.binary_search_by_key(&value, |member| member.0);
                found.map_or(Num::FALSE, |index| members[index].1)
            }
            (Set::Flags(members), _) => self.is_listed(
                members
                    .iter()
                    .map(|member| (Num::Fixed(member.0), member.1)),
                num,
            )?,
            (Set::Listed(list), _) => self.is_listed(list.iter().copied(), num)?,
        })
    }

    pub(super) fn within(&mut self, num: Num, IndexRange { low, high }: IndexRange) -> Num {
        match num {
            Num::Fixed(value) => (low..=high).contains(&value).into(),
            Num::Open(node) => self.build(|graph| graph.member(node, &Domain::range(low, high))),
        }
    }

    fn is_listed(&mut self, list: impl Iterator<Item = (Num, Num)>, num: Num) -> Eval<Num> {
        let mut matches = Vec::new();
        for (value, counts) in list {
            self.spend(1)?;
            let equal = self.eq(value, num)?;
            matches.push(self.both(equal, counts));
        }
        Ok(self.any(matches))
    }

    fn listed(&mut self, set: &Set) -> Eval<Vec<(Num, Num)>> {
        if let Set::Listed(list) = set {
            self.spend(list.len())?;
            return Ok(list.clone());
        }
        Ok(self
            .members(set)?
            .into_iter()
            .map(|(value, is_in)| (Num::Fixed(value), is_in))
            .collect())
    }

    pub(super) fn subset(&mut self, inner: &Set, outer: &Set) -> Eval<Num> {
        self.spend(inner.steps() + outer.steps())?;
        if let (Some(inner), Some(outer)) = (inner.fixed(), outer.fixed()) {
            return Ok(inner.is_subset(&outer).into());
        }
        if let (&Set::Range(low, high), Set::Range(..)) = (inner, outer) {
            let (first, last) = (self.contains(outer, low)?, self.contains(outer, high)?);
            let (is_empty, ends) = (self.lt(high, low)?, self.both(first, last));
            return Ok(self.either(is_empty, ends));
        }
        let mut each = Vec::new();
        for (value, is_in) in self.listed(inner)? {
            let is_around = self.contains(outer, value)?;
            each.push(self.implies(is_in, is_around));
        }
        Ok(self.all(each))
    }

    pub(super) fn union(&mut self, sets: &[Rc<Set>]) -> Eval<Set> {
        self.spend(sets.iter().map(|set| set.steps()).sum())?;
        if let Some(fixed) = sets
            .iter()
            .map(|set| set.fixed())
            .collect::<Option<Vec<_>>>()
        {
            return Ok(Set::Fixed(Domain::from_ranges(
                fixed.iter().flat_map(|set| set.ranges()).copied(),
            )));
        }
        let mut all = Vec::new();
        for set in sets {
            all.extend(self.members(set)?);
        }
        all.order_by_key(|member| member.0);
        let merged = all.chunk_by(|a, b| a.0 == b.0).map(|same| {
            (
                same[0].0,
                self.any(same.iter().map(|member| member.1).collect()),
            )
        });
        Ok(Set::from_members(merged.collect()))
    }

    /// The members of `set` that are in `other`, or with `keep` false those that are not.
    pub(super) fn filter(&mut self, set: &Set, other: &Set, keep: bool) -> Eval<Set> {
        self.spend(set.steps() + other.steps())?;
        if let (Some(set), Some(other)) = (set.fixed(), other.fixed()) {
            return Ok(Set::Fixed(if keep {
                set.intersection(&other)
            } else {
                set.difference(&other)
            }));
        }
        let mut members = self.members(set)?;
        for (value, is_in) in &mut members {
            let in_other = self.contains(other, Num::Fixed(*value))?;
            let stays = if keep { in_other } else { self.not(in_other) };
            *is_in = self.both(*is_in, stays);
        }
        Ok(Set::from_members(members))
    }

    pub(super) fn choose_set(&mut self, condition: Num, then: &Set, otherwise: &Set) -> Eval<Set> {
        if let (&Set::Range(a, b), &Set::Range(c, d)) = (then, otherwise) {
            return Ok(Set::Range(
                self.ite(condition, a, c)?,
                self.ite(condition, b, d)?,
            ));
        }
        let possible = self
            .possible_members(then)
            .union(&self.possible_members(otherwise));
        let mut members = self.members(&Set::Fixed(possible))?;
        for (value, is_in) in &mut members {
            let value = Num::Fixed(*value);
            let (a, b) = (
                self.contains(then, value)?,
                self.contains(otherwise, value)?,
            );
            *is_in = self.ite(condition, a, b)?;
        }
        Ok(Set::from_members(members))
    }

    pub(super) fn cardinality(&mut self, set: &Set) -> Eval<Num> {
        self.spend(set.steps())?;
        match set {
            Set::Fixed(domain) => i64::try_from(domain.size())
                .map(Num::Fixed)
                .map_err(|_| self.overflow()),
            Set::Range(low, high) => {
                let span = self.subtract(*high, *low)?;
                let size = self.add(span, Num::Fixed(1))?;
                self.extreme(&[size, Num::Fixed(0)], Ordering::Greater)
            }
            Set::Flags(members) => self.sum(members.iter().map(|member| member.1)),
            Set::Listed(list) => {
                let mut firsts = Vec::new();
                for (position, &(value, counts)) in list.iter().enumerate() {
                    let repeats = self.is_listed(list[..position].iter().copied(), value)?;
                    let is_first = self.not(repeats);
                    firsts.push(self.both(counts, is_first));
                }
                self.sum(firsts)
            }
        }
    }

    pub(super) fn set_extreme(&mut self, set: &Set, side: Ordering) -> Eval<Num> {
        let (low, high) = match set {
            Set::Range(low, high) => (*low, *high),
            Set::Fixed(domain) => {
                let (low, high) = domain.hull().unwrap_or((1, 0));
                (Num::Fixed(low), Num::Fixed(high))
            }
            Set::Flags(_) | Set::Listed(_) => {
                let list = self.listed(set)?;
                return self.extreme_of_present(&list, side);
            }
        };
        let has_members = self.le(low, high)?;
        self.require(has_members, ("the minimum or maximum of an empty set", ""))?;
        Ok(if side == Ordering::Greater { high } else { low })
    }

    /// The greatest or the least of the values that count. Undefined when none does.
    pub(super) fn extreme_of_present(&mut self, list: &[(Num, Num)], side: Ordering) -> Eval<Num> {
        let has_any = self.any(list.iter().map(|item| item.1).collect());
        self.require(has_any, ("the minimum or maximum of nothing", ""))?;
        let bounds = list.iter().map(|item| self.bounds(item.0));
        let harmless = match side {
            Ordering::Greater => bounds.map(|bounds| bounds.low).min(),
            _ => bounds.map(|bounds| bounds.high).max(),
        };
        let mut harmless = Num::Fixed(harmless.unwrap_or(0));
        // Where values have no bound, one that counts stands in for those that do not.
        if self.is_open() && !self.bounds(harmless).is_finite() {
            harmless = (list.iter().rev()).try_fold(Num::Fixed(0), |later, &(value, counts)| {
                self.ite(counts, value, later)
            })?;
        }
        let values: Vec<Num> = list
            .iter()
            .map(|&(value, counts)| self.ite(counts, value, harmless))
            .try_collect()?;
        self.extreme(&values, side)
    }
}
