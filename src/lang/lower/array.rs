//! Indexing, slicing, reshaping and sorting, with indices and keys that may be open.

use std::cmp::Ordering;
use std::rc::Rc;

use itertools::Itertools;

use super::machine::{Eval, Machine, Reason};
use super::value::{Array, Items, Num, Value, locate};
use crate::ir::IndexRange;
use crate::lang::program::{MAX_RANK, Subscript, Term};
use crate::order::Ordered;

const OUT_OF_RANGE: Reason = ("an array index is out of range", "");

/// What is taken along one dimension.
#[derive(Clone, Copy)]
enum Cut {
    At(Num),
    Part(IndexRange),
}

fn describe(dims: &[IndexRange]) -> String {
    format!(
        "[{}]",
        dims.iter()
            .map(|dim| format!("{}..{}", dim.low, dim.high))
            .join(", ")
    )
}

impl<'a> Machine<'a> {
    pub(super) fn as_array(&self, value: &Value<'a>) -> Eval<Rc<Array<'a>>> {
        match value {
            Value::Array(array) => Ok(Rc::clone(array)),
            _ => Err(self.error("type error: expected an array")),
        }
    }

    pub(super) fn numbers(&mut self, value: &Value<'a>) -> Eval<Vec<Num>> {
        self.spend(value.cells().len())?;
        value.cells().map(|cell| self.number(&cell)).collect()
    }

    /// Arrays without cells match whatever their index sets.
    pub(super) fn match_dims(
        &self,
        wanted: &[IndexRange],
        found: &[IndexRange],
        what: impl std::fmt::Display,
    ) -> Eval<()> {
        if wanted == found || (IndexRange::volume(wanted) == 0 && IndexRange::volume(found) == 0) {
            return Ok(());
        }
        Err(self.error(format!(
            "index set mismatch in {what}: {} against {}",
            describe(wanted),
            describe(found)
        )))
    }

    pub(super) fn index(
        &mut self,
        term: &'a Term,
        array: &'a Term,
        indices: &'a [Term],
    ) -> Eval<Value<'a>> {
        let array = self.value(array)?;
        let array = self.as_array(&array)?;
        let mut cuts = [Cut::At(Num::FALSE); MAX_RANK];
        for (cut, index) in cuts.iter_mut().zip(indices) {
            *cut = Cut::At(self.integer(index)?);
        }
        self.visit(term.at);
        self.cut(&array, &cuts[..indices.len()])
    }

    pub(super) fn slice(
        &mut self,
        term: &'a Term,
        array: &'a Term,
        subscripts: &'a [Subscript],
    ) -> Eval<Value<'a>> {
        let array = self.value(array)?;
        let array = self.as_array(&array)?;
        let mut cuts = Vec::new();
        for (subscript, dim) in subscripts.iter().zip(&array.dims) {
            cuts.push(match subscript {
                Subscript::At(index) => Cut::At(self.integer(index)?),
                Subscript::Within(set) => {
                    let set = self.value(set)?;
                    Cut::Part(self.index_range(&set)?)
                }
                Subscript::Between(low, high) => {
                    let mut end = |end: &'a Option<Term>, own: i64| match end {
                        None => Ok(own),
                        Some(end) => self.integer(end).and_then(|end| self.fixed(end, "a slice")),
                    };
                    Cut::Part(IndexRange {
                        low: end(low, dim.low)?,
                        high: end(high, dim.high)?,
                    })
                }
            });
        }
        self.visit(term.at);
        self.cut(&array, &cuts)
    }

    fn cut(&mut self, array: &Array<'a>, cuts: &[Cut]) -> Eval<Value<'a>> {
        // Lengths and strides: of the dimensions that are kept, and of those with an open index.
        let (mut kept, mut open) = (Vec::new(), Vec::new());
        let (mut dims, mut choice) = (Vec::new(), Num::Fixed(0));
        let mut first = 0usize;
        for (axis, (cut, &dim)) in cuts.iter().zip(&array.dims).enumerate() {
            let stride = IndexRange::volume(&array.dims[axis + 1..]);
            let start = match *cut {
                Cut::Part(part) => {
                    let fits = part.len() == 0 || (dim.low <= part.low && part.high <= dim.high);
                    self.require(fits.into(), ("a slice is out of range", ""))?;
                    dims.push(part);
                    kept.push((part.len(), stride));
                    part.low
                }
                Cut::At(index) => {
                    let fits = self.within(index, dim);
                    self.require(fits, OUT_OF_RANGE)?;
                    let bounds = self.bounds(index);
                    let reach = IndexRange {
                        low: bounds.low.max(dim.low),
                        high: bounds.high.min(dim.high),
                    };
                    if reach.len() > 1 {
                        open.push((reach.len(), stride));
                        let along = self.subtract(index, Num::Fixed(reach.low))?;
                        let before = self.multiply(choice, Num::Fixed(reach.len() as i64))?;
                        choice = self.add(before, along)?;
                    }
                    reach.low
                }
            };
            // This wraps only for a slice without cells.
            first = first.wrapping_add((start.abs_diff(dim.low) as usize).wrapping_mul(stride));
        }
        let cells = IndexRange::volume(&dims);
        match array.items {
            _ if open.is_empty() && dims.is_empty() => return Ok(array.get(first)),
            Items::Stored(field) if open.is_empty() && cells > 0 => {
                return Ok(Array {
                    dims,
                    items: Items::Window(field, first, kept),
                }
                .into());
            }
            _ => self.allocate(cells, cells)?,
        }
        let mut items = Vec::with_capacity(cells);
        for position in 0..cells {
            let (first, count) = (
                locate(first, &kept, position),
                open.iter().map(|axis| axis.0).product(),
            );
            self.allocate(count, count)?;
            let candidates = (0..count).map(|candidate| array.get(locate(first, &open, candidate)));
            items.push(self.element(choice, &candidates.collect_vec())?);
        }
        Ok(Value::shaped(dims, items))
    }

    /// `candidates[choice]`, from 0; any of them when it is out of range.
    fn element(&mut self, choice: Num, candidates: &[Value<'a>]) -> Eval<Value<'a>> {
        if let (Num::Open(choice), true) = (
            choice,
            candidates.iter().all(|item| matches!(item, Value::Num(_))),
        ) {
            let items: Vec<Num> = candidates
                .iter()
                .map(|item| self.number(item))
                .try_collect()?;
            let items = self.nodes(&items)?;
            return Ok(self.build(|graph| graph.element(choice, &items)).into());
        }
        let mut chosen = candidates[0].clone();
        for (position, candidate) in (1..).zip(&candidates[1..]) {
            let is_this = self.eq(choice, Num::Fixed(position))?;
            chosen = self.choose(is_this, candidate, &chosen)?;
        }
        Ok(chosen)
    }

    pub(super) fn reshape(
        &mut self,
        index_sets: &[Value<'a>],
        array: &Array<'a>,
    ) -> Eval<Value<'a>> {
        let mut dims: Vec<IndexRange> = index_sets
            .iter()
            .map(|set| self.index_range(set))
            .try_collect()?;
        if dims.is_empty() {
            dims.push(IndexRange::of_length(array.len()));
        }
        if IndexRange::volume(&dims) != array.len() {
            return Err(self.error(format!(
                "the index sets {} do not fit {} items",
                describe(&dims),
                array.len()
            )));
        }
        Ok(Array {
            dims,
            items: array.items.clone(),
        }
        .into())
    }

    /// A stable sort. With open keys, each item goes to the place that counts those before it.
    pub(super) fn sort_by(&mut self, items: &Array<'a>, keys: &Array<'a>) -> Eval<Value<'a>> {
        let count = items.len();
        if keys.len() != count {
            return Err(self.error(format!(
                "`sort_by` has {count} items but {} keys",
                keys.len()
            )));
        }
        self.allocate(count.saturating_mul(4), count)?;
        if let Some(order) = self.fixed_order(keys)? {
            return Ok(Value::list(
                order
                    .into_iter()
                    .map(|position| items.get(position))
                    .collect(),
            ));
        }
        self.make_room(count * count * 8)?;
        self.spend(count * count)?;
        let mut sorted = vec![items.get(0); count];
        for i in 1..count {
            let mut before = Vec::new();
            for j in (0..count).filter(|&j| j != i) {
                let in_order = self.at_most(&keys.get(i.min(j)), &keys.get(i.max(j)))?;
                before.push(if j < i { in_order } else { self.not(in_order) });
            }
            let rank = self.sum(before)?;
            for (place, slot) in (0..).zip(&mut sorted) {
                let is_here = self.eq(rank, Num::Fixed(place))?;
                *slot = self.choose(is_here, &items.get(i), slot)?;
            }
        }
        Ok(Value::list(sorted))
    }

    /// The positions in the order of their keys, unless some integer key is open.
    fn fixed_order(&self, keys: &Array<'a>) -> Eval<Option<Vec<usize>>> {
        let positions = 0..keys.len();
        if keys.iter().any(|key| matches!(key, Value::Float(_))) {
            // Adding zero makes -0.0 and 0.0 tie.
            let keys: Vec<f64> = keys
                .iter()
                .map(|key| self.float(&key).map(|key| key + 0.0))
                .try_collect()?;
            return Ok(Some(
                positions
                    .ordered_by(|&a, &b| keys[a].total_cmp(&keys[b]))
                    .collect(),
            ));
        }
        let keys: Option<Vec<i64>> = keys
            .iter()
            .map(|key| self.number(&key).ok()?.fixed())
            .collect();
        Ok(keys.map(|keys| {
            positions
                .ordered_by_key(|&position| keys[position])
                .collect()
        }))
    }

    /// The first index of the greatest or the least item.
    pub(super) fn arg_extreme(&mut self, array: &Array<'a>, side: Ordering) -> Eval<Num> {
        self.require(
            (array.len() > 0).into(),
            ("`arg_min` or `arg_max` of an empty array", ""),
        )?;
        self.spend(array.len())?;
        let dim = array.dims[0];
        let (mut best, mut index) = (array.get(0), Num::Fixed(dim.low));
        for (here, item) in (dim.low..=dim.high).zip(array.iter()).skip(1) {
            let stays = if side == Ordering::Greater {
                self.at_most(&item, &best)?
            } else {
                self.at_most(&best, &item)?
            };
            index = self.ite(stays, index, Num::Fixed(here))?;
            best = match (&best, &item) {
                (Value::Num(a), Value::Num(b)) => self.extreme(&[*a, *b], side)?.into(),
                _ => self.choose(stays, &best, &item)?,
            };
        }
        Ok(index)
    }
}
