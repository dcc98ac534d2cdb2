//! Turns an order of elimination into steps, each of which makes one table from at most two.
//!
//! Eliminating a slot gathers the tables and the factors that have it. Every factor is applied in
//! one step and every table is used by at most one. A table keeps a column for as long as another
//! table, or a factor that is still to be applied, has that slot.

use std::ops::Range;

use super::network::{Lists, Network, Role, SlotKind, stretch};
use super::order;
use super::pace::Halt;
use crate::ir::Bounds;

/// The most columns in a table, and the most combinations of the variables among them.
const MAX_COLUMNS: usize = 40;
const MAX_COMBINATIONS: f64 = (1u64 << 26) as f64;
/// Tables are sparse, so estimates give a variable, a result and a partial one at most these values.
const VARIABLE_STATES: u64 = 256;
const RESULT_STATES: u64 = 64;
const PARTIAL_STATES: u64 = 4096;
/// No other order is tried when a plan looks at no more rows than this for each slot.
const CHEAP: f64 = 48.0;
/// A slot in at most this many factors has its constraints checked as soon as they can be.
const FEW_FACTORS: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub slot: u32,
    /// For a partial result, bounds on the terms that it is made of.
    pub absorbed: Bounds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Tries each value of the variable in this slot.
    Choose(u32),
    Apply(u32),
    /// All terms of the accumulator with this partial result are in.
    Finish(u32),
}

/// A table is known by the number of the step that makes it.
pub struct Step {
    /// The second is present only with the first.
    pub inputs: [Option<u32>; 2],
    /// Only checks come before the last choice.
    pub actions: Range<u32>,
    pub columns: Range<u32>,
}

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    actions: Vec<Action>,
    columns: Vec<Column>,
    /// About how many rows it looks at.
    cost: f64,
}

impl Plan {
    /// The cheapest plan from the orders that are known. It may renumber the network.
    pub fn new(network: &mut Network, is_spent: &dyn Fn() -> bool) -> Result<Self, Halt> {
        let mut incidence = network.incidence();
        let mut first =
            order::least_degree(network, &incidence, &order::neighbors(network, &incidence));
        if let Some(order) = &mut first {
            network.renumber(order);
            incidence = network.incidence();
            *order = (0..order.len() as u32).collect();
        }
        let follow =
            |order: &[u32], limit: f64| Planner::new(network, &incidence).follow(order, limit);
        let mut best = first.and_then(|order| follow(&order, f64::INFINITY));
        let cost = |plan: &Option<Self>| plan.as_ref().map_or(f64::INFINITY, |plan| plan.cost);
        if cost(&best) > CHEAP * network.slots.len() as f64 {
            for order in order::sweeps(network, &incidence, &order::neighbors(network, &incidence))
            {
                if is_spent() {
                    return Err(Halt::Stopped);
                }
                best = follow(&order, cost(&best)).or(best);
            }
        }
        best.ok_or(Halt::TooWide)
    }

    pub fn actions(&self, step: u32) -> &[Action] {
        stretch(&self.actions, &self.steps[step as usize].actions)
    }

    pub fn columns(&self, table: u32) -> &[Column] {
        stretch(&self.columns, &self.steps[table as usize].columns)
    }
}

struct Planner<'a> {
    network: &'a Network<'a>,
    incidence: &'a Lists,
    plan: Plan,
    is_applied: Vec<bool>,
    /// For each slot, how many unapplied factors and unused tables have it.
    mentions: Vec<u32>,
    /// For each slot, a linked list in `links` of the tables that have had it, latest first.
    heads: Vec<u32>,
    links: Vec<(u32, u32)>,
    /// About how many rows each table has; `None` once it is used.
    rows: Vec<Option<f64>>,
    /// The columns of the step in the making.
    scope: Vec<Column>,
}

impl<'a> Planner<'a> {
    fn new(network: &'a Network, incidence: &'a Lists) -> Self {
        let slots = 0..network.slots.len() as u32;
        Self {
            network,
            incidence,
            plan: Plan::default(),
            is_applied: vec![false; network.factors.len()],
            mentions: slots.map(|slot| incidence.of(slot).len() as u32).collect(),
            heads: vec![u32::MAX; network.slots.len()],
            links: Vec::new(),
            rows: Vec::new(),
            scope: Vec::new(),
        }
    }

    /// `None` when a table is too wide, or the cost reaches `limit`.
    fn follow(mut self, order: &[u32], limit: f64) -> Option<Plan> {
        let (mut tables, mut factors) = (Vec::new(), Vec::new());
        for &slot in order {
            if self.mentions[slot as usize] == 0 {
                continue;
            }
            factors.clear();
            let all = self.incidence.of(slot).iter().copied();
            factors.extend(all.filter(|&factor| !self.is_applied[factor as usize]));
            // A result is in just one table, and cannot be had from anywhere else.
            let read = factors
                .iter()
                .flat_map(|&factor| self.network.scope(factor));
            let results = read
                .filter(|&&other| other != slot && self.network.kind(other) == SlotKind::Result);
            tables.clear();
            tables.extend(
                self.tables_with(slot)
                    .filter(|&table| self.rows[table as usize].is_some()),
            );
            tables.extend(results.filter_map(|&result| self.tables_with(result).next()));
            tables.sort_unstable_by_key(|&table| (self.plan.columns(table).len(), table));
            tables.dedup();

            let last = if tables.len() > 1 { tables.pop() } else { None };
            let mut joined = tables.first().copied();
            for &table in tables.iter().skip(1) {
                joined = Some(self.step([joined, Some(table)], &[])?);
            }
            self.step([joined, last], &factors)?;
            if self.plan.cost >= limit {
                return None;
            }
        }
        Some(self.plan)
    }

    fn tables_with(&self, slot: u32) -> impl Iterator<Item = u32> + '_ {
        let link = |index: u32| self.links.get(index as usize);
        std::iter::successors(link(self.heads[slot as usize]), move |before| {
            link(before.1)
        })
        .map(|link| link.0)
    }

    fn place(&self, slot: u32) -> Option<usize> {
        self.scope.iter().position(|column| column.slot == slot)
    }

    fn states(&self, column: Column) -> f64 {
        (match (
            self.network.accumulator(column.slot),
            self.network.kind(column.slot),
        ) {
            (Some(accumulator), _) => accumulator.states(column.absorbed).min(PARTIAL_STATES),
            (_, SlotKind::Result) => self.network.states(column.slot).min(RESULT_STATES),
            _ => self.network.states(column.slot).min(VARIABLE_STATES),
        }) as f64
    }

    /// Adds a column, or merges it into the one that is there.
    fn include(&mut self, column: Column) -> Option<()> {
        match (
            self.place(column.slot),
            self.network.accumulator(column.slot),
        ) {
            (None, _) => self.scope.push(column),
            (Some(place), Some(accumulator)) => {
                let absorbed = &mut self.scope[place].absorbed;
                *absorbed = accumulator.fold.bounds(*absorbed, column.absorbed);
            }
            (Some(_), None) => {}
        }
        (self.scope.len() <= MAX_COLUMNS).then_some(())
    }

    /// Adds a variable or a result, and checks what can then be checked.
    fn introduce(&mut self, slot: u32) -> Option<()> {
        let absorbed = Bounds::exactly(0);
        self.include(Column { slot, absorbed })?;
        let factors = self.incidence.of(slot);
        for &factor in if factors.len() <= FEW_FACTORS {
            factors
        } else {
            &[]
        } {
            if !self.is_applied[factor as usize]
                && self.is_check(factor)
                && (self.network.scope(factor).iter()).all(|&other| self.place(other).is_some())
            {
                self.apply(factor)?;
            }
        }
        Some(())
    }

    fn is_check(&self, factor: u32) -> bool {
        matches!(
            self.network.factors[factor as usize].role,
            Role::Check { .. }
        )
    }

    fn apply(&mut self, factor: u32) -> Option<()> {
        if std::mem::replace(&mut self.is_applied[factor as usize], true) {
            return Some(());
        }
        self.plan.actions.push(Action::Apply(factor));
        for &slot in self.network.scope(factor) {
            self.mentions[slot as usize] -= 1;
        }
        let factor = &self.network.factors[factor as usize];
        match factor.role {
            Role::Term { partial, weight } => self.include(Column {
                slot: partial,
                absorbed: self
                    .network
                    .graph
                    .bounds(factor.node)
                    .times(Bounds::exactly(weight)),
            }),
            _ => Some(()),
        }
    }

    fn step(&mut self, inputs: [Option<u32>; 2], factors: &[u32]) -> Option<u32> {
        let network = self.network;
        let (first_action, mut looked_at) = (self.plan.actions.len() as u32, 1.0);
        self.scope.clear();
        for table in inputs.into_iter().flatten() {
            let mut matches = self.rows[table as usize]
                .take()
                .expect("a table is used once");
            for index in self.plan.steps[table as usize].columns.clone() {
                let column = self.plan.columns[index as usize];
                if self.place(column.slot).is_some() && network.accumulator(column.slot).is_none() {
                    matches /= self.states(column);
                }
                self.mentions[column.slot as usize] -= 1;
                self.include(column)?;
            }
            looked_at *= matches.max(1.0);
        }
        for is_check in [true, false] {
            for &factor in factors {
                if self.is_check(factor) != is_check {
                    continue;
                }
                for &slot in network.scope(factor) {
                    if matches!(network.kind(slot), SlotKind::Variable(_))
                        && self.place(slot).is_none()
                    {
                        self.plan.actions.push(Action::Choose(slot));
                        self.introduce(slot)?;
                        looked_at *= network.states(slot).min(VARIABLE_STATES) as f64;
                    }
                }
                if is_check {
                    self.apply(factor)?;
                }
            }
        }
        factors.iter().try_for_each(|&factor| self.apply(factor))?;
        while let Some(place) = self.scope.iter().position(|column| {
            self.mentions[column.slot as usize] == 0 && network.accumulator(column.slot).is_some()
        }) {
            let slot = self.scope.swap_remove(place).slot;
            self.plan.actions.push(Action::Finish(slot));
            if let SlotKind::Partial {
                result: Some(result),
                ..
            } = network.kind(slot)
            {
                self.introduce(result)?;
            }
        }

        let (table, first_column) = (self.plan.steps.len() as u32, self.plan.columns.len() as u32);
        let (mut rows, mut combinations) = (1.0, 1.0);
        for place in 0..self.scope.len() {
            let column = self.scope[place];
            let slot = column.slot as usize;
            if self.mentions[slot] == 0 {
                continue;
            }
            self.mentions[slot] += 1;
            self.links.push((table, self.heads[slot]));
            self.heads[slot] = self.links.len() as u32 - 1;
            self.plan.columns.push(column);
            rows *= self.states(column);
            if let SlotKind::Variable(_) = network.kind(column.slot) {
                combinations *= self.states(column);
            }
        }
        self.rows.push(Some(f64::min(rows, looked_at)));
        self.plan.cost += looked_at;
        self.plan.steps.push(Step {
            inputs,
            actions: first_action..self.plan.actions.len() as u32,
            columns: first_column..self.plan.columns.len() as u32,
        });
        (combinations <= MAX_COMBINATIONS).then_some(table)
    }
}
