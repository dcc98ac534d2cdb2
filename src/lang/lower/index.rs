//! Serves an inner loop from an index, as a database serves a join.
//!
//! Nearly every round of `forall(i, j in 1..n where i < j)(assert(a[i] != a[j], ...))`, or of
//! `sum(e in 1..m where u[e] = v)(x[e])` for one vertex, has no effect. The filter and the body are
//! reduced to comparisons that a round must meet to matter, such as `a[j] = a[i]`, and only the
//! rounds that meet them are run. Those that are left out would not have reached a variable, so the
//! graph is that of the whole loop. Whenever the reduction cannot tell, the whole loop is run.

use std::rc::Rc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::loop_index::{Alternatives, Comparison, LoopIndex, Table};
use super::machine::{Binding, Eval, Machine, Mode, Stop};
use super::value::{Array, Num, Set, Value};
use crate::lang::program::{Kind, Loop, Native, Term};

/// A shorter loop is run whole, and so is one in which more rounds meet an inequality.
const SHORT: usize = 64;
const MAX_ALTERNATIVES: usize = 16;
const MAX_NESTING: usize = 24;

/// What a term depends on: the inner loop's name, other local names, or both.
type Uses = u8;
const INNER: Uses = 1;
const OUTER: Uses = 2;

struct Reduction<'m, 'a> {
    machine: &'m Machine<'a>,
    calls: Vec<&'a Term>,
    /// Of the current function's slots; the loop's own frame is asked directly.
    parameters: Vec<Uses>,
    inner: usize,
    arrays: Vec<(Option<usize>, Rc<Array<'a>>)>,
}

fn anything<'a>() -> Alternatives<'a> {
    vec![Vec::new()]
}

fn both<'a>(left: Alternatives<'a>, right: &Alternatives<'a>) -> Alternatives<'a> {
    if left.len() * right.len() > MAX_ALTERNATIVES {
        return left;
    }
    let pairs = left.iter().cartesian_product(right);
    pairs
        .map(|(left, right)| [&left[..], right].concat())
        .collect()
}

impl<'a> Reduction<'_, 'a> {
    fn uses(&mut self, term: &Term, depth: usize) -> Uses {
        let in_preconditions = self.machine.in_preconditions;
        let mut all = |terms: &[Term]| {
            terms
                .iter()
                .fold(0, |uses, term| uses | self.uses(term, depth + 1))
        };
        match &term.kind {
            // The library declares its parameters `var`, as in `count(a, v)` within an assert.
            Kind::Local(_) if term.is_var && !in_preconditions => INNER | OUTER,
            _ if term.asserts
                || (term.is_var && !matches!(term.kind, Kind::Local(_)))
                || depth > MAX_NESTING =>
            {
                INNER | OUTER
            }
            Kind::Int(_) | Kind::Global(_) => 0,
            Kind::Index(array, indices) => all(std::slice::from_ref(array)) | all(indices),
            Kind::Native(_, terms)
            | Kind::Call(_, terms)
            | Kind::Set(terms)
            | Kind::Array(_, terms) => all(terms),
            Kind::If(parts) => all(&parts[..]),
            &Kind::Local(slot) if !self.calls.is_empty() => {
                self.parameters.get(slot).copied().unwrap_or(INNER | OUTER)
            }
            &Kind::Local(slot) => match &self.machine.stack[self.machine.context.base + slot] {
                _ if slot == self.inner => INNER,
                Value::Array(array) => {
                    self.arrays.push((Some(slot), array.clone()));
                    0
                }
                _ => OUTER,
            },
            _ => INNER | OUTER,
        }
    }

    /// What a round must meet for the term to be `wanted`, or to reach an assert that fails.
    fn needs(&mut self, term: &'a Term, wanted: bool, depth: usize) -> Alternatives<'a> {
        use Native::{
            AtLeast, AtMost, Conjunction, Disjunction, Equal, Greater, Implication, Less, Unequal,
        };
        let (native, operands) = match &term.kind {
            _ if depth > MAX_NESTING
                || !(term.is_bool || matches!(term.kind, Kind::Native(Native::Identity, _))) =>
            {
                return anything();
            }
            Kind::Native(native, operands) => (*native, &operands[..]),
            Kind::Call(id, arguments) => {
                return self.needs_of_call(term, *id, arguments, wanted, depth);
            }
            _ => return anything(),
        };
        match (native, operands) {
            (Native::Negation, [operand]) => self.needs(operand, !wanted, depth + 1),
            (Native::Identity, [operand]) if operand.is_bool => {
                self.needs(operand, wanted, depth + 1)
            }
            (Native::Assert, [condition, _]) if !wanted && !term.at.is_in_library() => {
                match self.machine.context.mode {
                    Mode::Model => Vec::new(),
                    _ => self.needs(condition, false, depth + 1),
                }
            }
            (Conjunction | Disjunction | Implication, [left, right]) => {
                let first = self.needs(left, wanted != (native == Implication), depth + 1);
                let second = self.needs(right, wanted, depth + 1);
                match wanted == (native == Conjunction) {
                    _ if term.asserts && wanted => anything(),
                    true if left.asserts => anything(),
                    true if left.is_var => first,
                    true => both(first, &second),
                    false if first.len() + second.len() > MAX_ALTERNATIVES => anything(),
                    false => [first, second].concat(),
                }
            }
            (Equal | Unequal | Less | AtMost | Greater | AtLeast, [left, right]) => {
                let among = |relation, swaps: [(Native, Native); 3]| {
                    let other = |(a, b)| {
                        (a == relation)
                            .then_some(b)
                            .or((b == relation).then_some(a))
                    };
                    swaps.into_iter().find_map(other).unwrap_or(relation)
                };
                let opposites = [(Equal, Unequal), (Less, AtLeast), (Greater, AtMost)];
                let relation = if wanted {
                    native
                } else {
                    among(native, opposites)
                };
                let mirrored = among(
                    relation,
                    [(Equal, Equal), (Less, Greater), (AtMost, AtLeast)],
                );
                let (key, probe, relation) = match (self.uses(left, depth), self.uses(right, depth))
                {
                    _ if relation == Unequal => return anything(),
                    (INNER, 0 | OUTER) => (left, right, relation),
                    (0 | OUTER, INNER) => (right, left, mirrored),
                    _ => return anything(),
                };
                let calls = self.calls.clone();
                vec![vec![Comparison {
                    calls,
                    key,
                    probe,
                    relation,
                }]]
            }
            _ => anything(),
        }
    }

    fn needs_of_call(
        &mut self,
        call: &'a Term,
        id: usize,
        arguments: &[Term],
        wanted: bool,
        depth: usize,
    ) -> Alternatives<'a> {
        let function = &*self.machine.program.functions[id];
        let uses = arguments
            .iter()
            .map(|argument| self.uses(argument, depth))
            .collect_vec();
        // Any of these could make the call undefined, and so false, in a round that is left out.
        let is_partial = uses.contains(&(INNER | OUTER))
            || (function.parameters.iter().chain([&function.result]))
                .any(|binder| binder.domain.is_some() || binder.dims.iter().any(Option::is_some));
        let Some(body) = function
            .body
            .as_ref()
            .filter(|body| body.is_bool && !is_partial && !call.asserts)
        else {
            return anything();
        };
        let outer = std::mem::replace(&mut self.parameters, uses);
        self.calls.push(call);
        let needs = self.needs(body, wanted, depth + 4);
        self.calls.pop();
        self.parameters = outer;
        needs
    }
}

/// The items of the source for which the filter may hold, and the body may be `wanted` or an assert
/// may fail. `None` when the whole loop is to be run.
pub fn rounds_that_matter<'a>(
    machine: &mut Machine<'a>,
    this: &'a Loop,
    body: &'a Term,
    wanted: Option<bool>,
    source: &Value<'a>,
    is_repeated: bool,
) -> Option<Value<'a>> {
    let (rounds, array) = match source {
        _ if this.assigns || (wanted.is_none() && this.filter.is_none()) => return None,
        Value::Array(array) => (0..array.len() as i64, Some(array.clone())),
        Value::Set(set) => match **set {
            Set::Range(Num::Fixed(low), Num::Fixed(high)) => (low..high.saturating_add(1), None),
            _ => return None,
        },
        _ => return None,
    };
    let is_symbolic = |binding: &Binding| matches!(binding, Binding::Symbolic { .. });
    let filter = this.filter.as_ref();
    if rounds.end.saturating_sub(rounds.start) < SHORT as i64
        || machine.context.mode == Mode::Rule
        || (machine.context.skims && (body.is_var || filter.is_some_and(|filter| filter.is_var)))
        || filter.is_some_and(|filter| filter.asserts)
        || machine.bindings().iter().any(is_symbolic)
    {
        return None;
    }
    let place = (
        std::ptr::from_ref(this),
        machine.context.mode == Mode::Model,
    );
    let is_current = |index: &LoopIndex<'a>| {
        index.arrays.iter().all(|(slot, indexed)| {
            let now = slot.map_or(source, |slot| &machine.stack[machine.context.base + slot]);
            matches!(now, Value::Array(now) if Rc::ptr_eq(now, indexed))
        })
    };
    let known = machine.loop_indexes.remove(&place).filter(is_current);
    // A loop that runs only once would gain nothing from an index.
    let may_be_only_run = known.is_none() && !is_repeated;
    let mut index = known.unwrap_or_else(|| new_index(machine, this, body, wanted, array.clone()));
    if may_be_only_run && !index.alternatives.is_empty() {
        machine.loop_indexes.insert(place, index);
        return None;
    }
    let item = |round: i64| {
        array
            .as_ref()
            .map_or(Num::Fixed(round).into(), |array| array.get(round as usize))
    };
    let slot = machine.context.base + this.slot;
    let found = match look_up(
        &mut index,
        machine,
        (this.slot, slot),
        rounds,
        array.is_none(),
        &item,
    ) {
        // The whole loop will meet the same trouble, if it is any.
        Err(_) => {
            index.alternatives = anything();
            None
        }
        Ok(found) => found,
    };
    machine.loop_indexes.insert(place, index);
    Some(Value::list(found?.into_iter().map(item).collect()))
}

/// The value of one side of a comparison.
fn side<'a>(machine: &mut Machine<'a>, calls: &[&'a Term], term: &'a Term) -> Eval<i64> {
    let Some((&call, inner)) = calls.split_first() else {
        return match machine.catch(|machine| machine.value(term))?.0 {
            Some(Value::Num(Num::Fixed(value))) => Ok(value),
            _ => Err(Stop::Undefined),
        };
    };
    let Kind::Call(id, arguments) = &call.kind else {
        return Err(Stop::Undefined);
    };
    let function = &*machine.program.functions[*id];
    machine.call(call, function, arguments, |machine, _, _| {
        side(machine, inner, term)
    })
}

fn new_index<'a>(
    machine: &Machine<'a>,
    this: &'a Loop,
    body: &'a Term,
    wanted: Option<bool>,
    array: Option<Rc<Array<'a>>>,
) -> LoopIndex<'a> {
    let mut reduction = Reduction {
        machine,
        calls: Vec::new(),
        parameters: Vec::new(),
        inner: this.slot,
        arrays: array.into_iter().map(|array| (None, array)).collect(),
    };
    let is_filter_fixed = this.filter.as_ref().is_none_or(|filter| !filter.is_var);
    let wanted = wanted.filter(|_| is_filter_fixed);
    let of_body = wanted.map_or(anything(), |wanted| reduction.needs(body, wanted, 0));
    let of_filter = this
        .filter
        .as_ref()
        .map_or(anything(), |filter| reduction.needs(filter, true, 0));
    LoopIndex {
        alternatives: both(of_body, &of_filter),
        arrays: reduction.arrays,
        tables: Vec::new(),
        rounds: 0..0,
    }
}

/// The rounds that matter, in order; `None` when they are many.
fn look_up<'a>(
    index: &mut LoopIndex<'a>,
    machine: &mut Machine<'a>,
    (name, slot): (usize, usize),
    rounds: std::ops::Range<i64>,
    is_range: bool,
    item: &dyn Fn(i64) -> Value<'a>,
) -> Eval<Option<Vec<i64>>> {
    let bounds_round = |comparison: &Comparison| {
        let is_name = matches!(comparison.key.kind, Kind::Local(local) if local == name);
        is_range && is_name && comparison.calls.is_empty() && comparison.relation != Native::Equal
    };
    let is_equality = |comparison: &&Comparison| comparison.relation == Native::Equal;
    if index
        .alternatives
        .iter()
        .any(|all| all.iter().all(bounds_round))
    {
        return Ok(None);
    }
    if index.tables.is_empty() || !(index.rounds.start..=index.rounds.end).contains(&rounds.start) {
        index.tables = index
            .alternatives
            .iter()
            .map(|_| Table::default())
            .collect();
        index.rounds = rounds.start..rounds.start;
    }
    let (first, mut found) = (index.rounds.start, Vec::new());
    let new_rounds = index.rounds.end..rounds.end;
    index.rounds.end = index.rounds.end.max(rounds.end);
    let mut is_few = true;
    for (all, table) in index.alternatives.iter().zip(&mut index.tables) {
        let equalities = || all.iter().filter(is_equality);
        let inequality = all
            .iter()
            .find(|one| !bounds_round(one))
            .filter(|_| equalities().next().is_none());
        for round in new_rounds.clone() {
            machine.allocate(1, (round - first) as usize)?;
            machine.stack[slot] = item(round);
            if let Some(one) = inequality {
                table.push(one.oriented(side(machine, &one.calls, one.key)?, false));
            } else {
                let keys = equalities().map(|one| side(machine, &one.calls, one.key));
                table
                    .by_keys
                    .entry(keys.try_collect()?)
                    .or_default()
                    .push(round);
            }
        }
        machine.stack[slot] = item(rounds.start);
        let (mut start, mut end) = (i128::from(rounds.start), i128::from(rounds.end));
        for one in all.iter().filter(|one| bounds_round(one)) {
            let probe = one.oriented(side(machine, &[], one.probe)?, true);
            match one.relation {
                Native::Less | Native::AtMost => end = end.min(probe),
                _ => start = start.max(1 - probe),
            }
        }
        let end = end.max(rounds.start.into());
        let (start, end) = (start.min(end) as i64, end as i64);
        if let Some(one) = inequality {
            let probe = one.oriented(side(machine, &one.calls, one.probe)?, true);
            let below = table.below(probe, (start - first) as usize, (end - first) as usize);
            let before = found.len();
            found.extend(below.take(SHORT).map(|offset| first + offset as i64));
            is_few &= found.len() - before < SHORT;
        } else {
            let probes = equalities().map(|one| side(machine, &one.calls, one.probe));
            let probes: SmallVec<[i64; 2]> = probes.try_collect()?;
            let equal = table.by_keys.get(&probes).map_or(&[][..], |rounds| rounds);
            let equal = equal[equal.partition_point(|&round| round < start)..].iter();
            found.extend(equal.take_while(|&&round| round < end));
        }
    }
    found.sort_unstable();
    found.dedup();
    Ok(is_few.then_some(found))
}
