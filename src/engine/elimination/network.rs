//! A task as a constraint network: *slots* that hold values, and *factors* that each read a few.
//!
//! A slot is a variable, the partial result of an accumulator, or its final result. Every node
//! that is carried is the result of an accumulator, if only of one term.

use std::ops::Range;

use super::accumulator::{Accumulator, Fold};
use crate::ir::{Domain, Graph, Node};

/// How many leading elements of a key can be added up as costs.
pub const MAX_LEVELS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    /// With its index in the graph.
    Variable(u32),
    /// With its accumulator, and the slot for the result unless that is only required.
    Partial {
        of: u32,
        result: Option<u32>,
    },
    Result,
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub kind: SlotKind,
    /// The node whose value it holds, or for a partial result will hold.
    pub node: Node,
    /// At most how many values it has, saturating.
    pub states: u32,
}

/// What is done with a factor's value.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    /// It must lie within these.
    Check {
        low: i64,
        high: i64,
    },
    Cost {
        level: u8,
        weight: i64,
    },
    /// It is the element of the key at this position, after the costs.
    Tie {
        position: u32,
    },
    /// It is a term of the accumulator whose partial result is this slot.
    Term {
        partial: u32,
        weight: i64,
    },
}

#[derive(Clone, Debug)]
pub struct Factor {
    pub node: Node,
    pub role: Role,
    /// In [`Network::scopes`]: the slots that it reads, and for a term the partial result.
    pub scope: Range<u32>,
    /// In [`Network::programs`]: the nodes to compute, operands first.
    pub program: Range<u32>,
}

pub struct Network<'t> {
    pub graph: &'t Graph,
    pub domains: &'t [Domain],
    /// By node; those of the fixed nodes are filled in.
    pub values: Vec<i64>,
    pub slots: Vec<Slot>,
    pub accumulators: Vec<Accumulator>,
    pub factors: Vec<Factor>,
    pub scopes: Vec<u32>,
    pub programs: Vec<Node>,
    /// How many costs a row has, and how the factors of one level combine.
    pub levels: usize,
    pub cost_fold: Fold,
    pub has_ties: bool,
}

#[inline]
pub fn stretch<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[range.start as usize..range.end as usize]
}

fn append<T: Copy>(items: &mut Vec<T>, more: &[T]) -> Range<u32> {
    items.extend(more.iter().copied());
    (items.len() - more.len()) as u32..items.len() as u32
}

/// Where each slot stands in an order of them all.
pub fn places(order: &[u32]) -> Vec<u32> {
    let mut places = vec![0; order.len()];
    for (place, &slot) in (0..).zip(order) {
        places[slot as usize] = place;
    }
    places
}

impl Network<'_> {
    #[inline]
    pub fn scope(&self, factor: u32) -> &[u32] {
        stretch(&self.scopes, &self.factors[factor as usize].scope)
    }

    #[inline]
    pub fn kind(&self, slot: u32) -> SlotKind {
        self.slots[slot as usize].kind
    }

    /// The accumulator of a slot that is a partial result.
    #[inline]
    pub fn accumulator(&self, slot: u32) -> Option<&Accumulator> {
        match self.kind(slot) {
            SlotKind::Partial { of, .. } => Some(&self.accumulators[of as usize]),
            _ => None,
        }
    }

    /// At most how many values a slot has.
    #[inline]
    pub fn states(&self, slot: u32) -> u64 {
        self.slots[slot as usize].states.into()
    }

    /// Numbers the slots in this order, and each factor after the first slot that it has. What is
    /// used together then lies together, which on a large tree saves most of the time.
    pub fn renumber(&mut self, order: &[u32]) {
        let places = places(order);
        let place = |slot: &mut u32| *slot = places[*slot as usize];
        self.scopes.iter_mut().for_each(place);
        self.slots = order
            .iter()
            .map(|&slot| self.slots[slot as usize])
            .collect();
        for slot in &mut self.slots {
            if let SlotKind::Partial {
                result: Some(result),
                ..
            } = &mut slot.kind
            {
                place(result);
            }
        }
        let first = |factor: u32| self.scope(factor).iter().copied().min().unwrap_or(0);
        let firsts: Vec<(u32, u32)> = (0..self.factors.len() as u32)
            .map(|factor| (first(factor), factor))
            .collect();
        let sorted = Lists::new(order.len(), firsts.iter().copied()).items;
        self.factors = sorted
            .iter()
            .map(|&factor| self.factors[factor as usize].clone())
            .collect();
        let (mut scopes, mut programs) = (Vec::new(), Vec::new());
        for factor in &mut self.factors {
            factor.scope = append(&mut scopes, stretch(&self.scopes, &factor.scope));
            factor.program = append(&mut programs, stretch(&self.programs, &factor.program));
            if let Role::Term { partial, .. } = &mut factor.role {
                place(partial);
            }
        }
        (self.scopes, self.programs) = (scopes, programs);
    }

    /// For each slot, the factors that have it in their scope.
    pub fn incidence(&self) -> Lists {
        let factors = 0..self.factors.len() as u32;
        let pairs = factors.flat_map(|factor| self.scope(factor).iter().map(move |&s| (s, factor)));
        Lists::new(self.slots.len(), pairs)
    }
}

/// Lists of numbers, end to end.
pub struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// `pairs` are a list's index and an item of it.
    pub fn new(count: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0u32; count + 2];
        pairs
            .clone()
            .for_each(|pair| starts[pair.0 as usize + 2] += 1);
        (2..count + 2).for_each(|index| starts[index] += starts[index - 1]);
        let mut items = vec![0; starts[count + 1] as usize];
        pairs.for_each(|(list, item)| {
            let next = &mut starts[list as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        Self { starts, items }
    }

    #[inline]
    pub fn of(&self, list: u32) -> &[u32] {
        let list = list as usize;
        stretch(&self.items, &(self.starts[list]..self.starts[list + 1]))
    }
}
