//! Reuses proofs of optimality. An instance switches some constraints off, and what is left falls
//! into independent parts. When an answer is proved best, it is best in each part; a later answer
//! whose parts are all known, with the same values, is best too.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::ir::{Bounds, LinearForm, Op, Partial, Task};

const MAX_VARS: usize = 64;
/// The most combinations of input values under one constraint.
const MAX_CASES: u64 = 64;
const MAX_PARTS: usize = 1 << 18;

/// A constraint under particular input values: its bit, or none if it then always holds.
type Case = u128;
/// A part: its variables and its cases, as bits.
type Part = (u64, Case);

struct Constraint {
    vars: u64,
    /// Each input's slot, least value and number of values, most significant first.
    inputs: Vec<(usize, i64, usize)>,
    cases: Vec<Case>,
}

pub struct OptimalityCache {
    constraints: Vec<Constraint>,
    /// Where each part's best values start in `values`.
    known: FxHashMap<Part, usize>,
    values: Vec<i64>,
    /// The parts of the latest instance.
    parts: Vec<Part>,
}

impl OptimalityCache {
    /// `None` unless the task is small and its key is made of functions of single variables.
    pub fn new(task: &Task) -> Option<Self> {
        let graph = &task.graph;
        let (objective, tie_break) = task.key.split_at(task.has_objective.into());
        let terms = objective
            .iter()
            .flat_map(|&cost| LinearForm::of(graph, cost).terms)
            .map(|term| term.1);
        let is_separable = terms
            .chain(tie_break.iter().copied())
            .all(|term| !graph.uses_inputs(term) && graph.leaves(term).len() <= 1);
        (is_separable && graph.vars().len() <= MAX_VARS).then_some(())?;

        let mut partial = Partial::new(graph, &[], &task.constraints);
        let mut bits = (0..Case::BITS).map(|bit| 1 << bit);
        let mut constraints = Vec::new();
        for &node in task
            .constraints
            .iter()
            .filter(|&&node| graph.uses_vars(node))
        {
            let mut constraint = Constraint {
                vars: 0,
                inputs: Vec::new(),
                cases: Vec::new(),
            };
            let mut ranges = Vec::new();
            for leaf in graph.leaves(node) {
                let Bounds { low, high } = graph.bounds(leaf);
                match *graph.op(leaf) {
                    Op::Input(slot) => {
                        constraint
                            .inputs
                            .push((slot, low, high.abs_diff(low) as usize + 1));
                        ranges.push((low..=high).map(move |value| (leaf, value)));
                    }
                    Op::Var(var) => constraint.vars |= 1 << var,
                    _ => {}
                }
            }
            (constraint
                .inputs
                .iter()
                .fold(1, |count: u64, input| count.saturating_mul(input.2 as u64))
                <= MAX_CASES)
                .then_some(())?;
            for values in ranges.into_iter().multi_cartesian_product() {
                for (leaf, value) in values {
                    partial.narrow(graph, leaf, Bounds::exactly(value));
                }
                constraint.cases.push(if partial.bounds(node).low == 1 {
                    0
                } else {
                    bits.next()?
                });
                partial.restore(0);
            }
            constraints.push(constraint);
        }
        Some(Self {
            constraints,
            known: FxHashMap::default(),
            values: Vec::new(),
            parts: Vec::new(),
        })
    }

    /// Whether `vars`, a valid answer to `instance`, is known to be best.
    pub fn covers(&mut self, instance: &[i64], vars: &[i64]) -> bool {
        let (mut linked, mut cases) = ([0u64; MAX_VARS], [0 as Case; MAX_VARS]);
        for constraint in &self.constraints {
            let index = constraint
                .inputs
                .iter()
                .fold(0, |index, &(slot, low, count)| {
                    index * count + (instance[slot] - low) as usize
                });
            let case = constraint.cases[index];
            let active = if case == 0 { 0 } else { constraint.vars };
            cases[constraint.vars.trailing_zeros() as usize] |= case;
            members(constraint.vars).for_each(|var| linked[var] |= active);
        }
        self.parts.clear();
        let mut left = u64::MAX
            .checked_shr((MAX_VARS - vars.len()) as u32)
            .unwrap_or(0);
        while left != 0 {
            let (mut part, mut fresh): (Part, u64) = ((0, 0), left & left.wrapping_neg());
            while let Some(var) = members(fresh).next() {
                part = (part.0 | 1 << var, part.1 | cases[var]);
                fresh = (fresh | linked[var]) & !part.0;
            }
            left &= !part.0;
            self.parts.push(part);
        }
        let is_known = |part: &Part| {
            self.known.get(part).is_some_and(|&start| {
                members(part.0)
                    .zip(&self.values[start..])
                    .all(|(var, &best)| vars[var] == best)
            })
        };
        self.parts.iter().all(is_known)
    }

    /// Call when the answer last given to [`Self::covers`] has been proved best.
    pub fn learn(&mut self, vars: &[i64]) {
        for &part in &self.parts {
            if self.known.len() < MAX_PARTS && !self.known.contains_key(&part) {
                self.known.insert(part, self.values.len());
                self.values.extend(members(part.0).map(|var| vars[var]));
            }
        }
    }
}

fn members(set: u64) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}
