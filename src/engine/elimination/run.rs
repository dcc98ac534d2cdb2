//! Carries out a plan: fills the tables in order, then follows the best rows back to an answer.
//!
//! A table is dropped once it is used. Only the *trail* stays: where each row came from.

use super::accumulator::Fold;
use super::draft::Draft;
use super::network::{Factor, MAX_LEVELS, Network, Role, SlotKind, stretch};
use super::pace::{Halt, KEPT, Pace};
use super::plan::{Action, Column, Plan};
use super::table::Table;
#[cfg(test)]
use crate::encode::sabotage::{Bug, planted};
use crate::ir::{Bounds, Domain, apply};

/// More values of a variable are first tested together, by interval arithmetic.
const FEW_VALUES: u32 = 6;
/// The effort of such a test, for each node.
const INTERVAL_EFFORT: u64 = 2;

/// The nodes of so many steps are fetched from memory together.
const FETCHED_STEPS: usize = 32;

struct Run<'a> {
    network: &'a Network<'a>,
    plan: &'a Plan,
    pace: Pace<'a>,
    /// By node, and after those the partial results by accumulator.
    values: Vec<i64>,
    /// By node, for the tests by intervals; empty until the first.
    intervals: Vec<Bounds>,
    draft: Draft,
    /// The step under way: its actions, where those after the last choice begin, and its columns.
    actions: &'a [Action],
    tail: usize,
    columns: &'a [Column],
    /// The step's partial results and costs as its inputs give them.
    partials: Vec<(usize, Fold, i64)>,
    costs: [i64; MAX_LEVELS],
    origin: Vec<i64>,
    row: Vec<i64>,
    /// The places of the columns that the inputs share, and the second one's rows in their order.
    shared: Vec<[usize; 2]>,
    sorted: Vec<u32>,
}

/// A best value for every variable.
pub fn run(network: &Network, plan: &Plan, is_spent: &dyn Fn() -> bool) -> Result<Vec<i64>, Halt> {
    let mut values = Vec::with_capacity(network.values.len() + network.accumulators.len());
    values.extend(&network.values);
    values.resize(network.values.len() + network.accumulators.len(), 0);
    let mut run = Run {
        network,
        plan,
        pace: Pace::new(plan.steps.len(), is_spent),
        values,
        intervals: Vec::new(),
        draft: Draft::default(),
        actions: &[],
        tail: 0,
        columns: &[],
        partials: Vec::new(),
        costs: [0; MAX_LEVELS],
        origin: Vec::new(),
        row: Vec::new(),
        shared: Vec::new(),
        sorted: Vec::new(),
    };
    let mut tables: Vec<Table> = Vec::with_capacity(plan.steps.len());
    let (mut trail, mut starts) = (Vec::new(), Vec::with_capacity(plan.steps.len()));
    let mut spare = Table::default();
    for (number, step) in (0..).zip(&plan.steps) {
        for (place, table) in step.inputs.into_iter().flatten().enumerate() {
            run.draft.inputs[place] = std::mem::take(&mut tables[table as usize]);
        }
        if (number as usize).is_multiple_of(FETCHED_STEPS) {
            fetch(network, plan, number);
        }
        run.fill(number)?;
        let resource = run.resource();
        let before = trail.len();
        (run.draft).finish(resource, network.has_ties, &mut spare, &mut trail)?;
        starts.push(before);
        tables.push(std::mem::replace(
            &mut spare,
            std::mem::take(&mut run.draft.inputs[0]),
        ));
        spare.clear();
        run.pace.steps_left -= 1;
        run.pace.spend(KEPT * (trail.len() - before) as u64)?;
    }
    Ok(trace(network, plan, &trail, &starts))
}

/// Reads what the next steps need of the graph and the domains, which lie in the model's order and
/// not in the plan's. These reads overlap, where the steps would wait for each in turn.
fn fetch(network: &Network, plan: &Plan, first: u32) {
    let mut read = 0;
    for step in (first..plan.steps.len() as u32).take(FETCHED_STEPS) {
        for action in plan.actions(step) {
            match *action {
                Action::Choose(slot) => {
                    read ^= network.domains[variable(network, slot)].ranges().len()
                }
                Action::Apply(factor) => {
                    for &node in
                        stretch(&network.programs, &network.factors[factor as usize].program)
                    {
                        read ^= network.graph.op(node).operands()[0].index();
                    }
                }
                Action::Finish(_) => {}
            }
        }
    }
    std::hint::black_box(read);
}

fn choices(actions: &[Action]) -> impl Iterator<Item = u32> + '_ {
    actions.iter().filter_map(|action| match action {
        Action::Choose(slot) => Some(*slot),
        _ => None,
    })
}

fn variable(network: &Network, slot: u32) -> usize {
    match network.kind(slot) {
        SlotKind::Variable(var) => var as usize,
        _ => unreachable!("only variables are chosen"),
    }
}

fn nth(domain: &Domain, rank: u32) -> i64 {
    domain.nth(rank.into()).expect("the rank is in the domain")
}

/// A table that no step uses has no columns, and so one row.
fn trace(network: &Network, plan: &Plan, trail: &[u32], starts: &[usize]) -> Vec<i64> {
    let mut answer: Vec<i64> = network
        .domains
        .iter()
        .map(|domain| nth(domain, 0))
        .collect();
    let mut rows = vec![0; plan.steps.len()];
    for (number, step) in plan.steps.iter().enumerate().rev() {
        let (inputs, actions) = (step.inputs.iter().flatten(), plan.actions(number as u32));
        let stride = inputs.clone().count() + choices(actions).count();
        let mut origin = trail[starts[number] + rows[number] as usize * stride..].iter();
        for (&input, &row) in inputs.zip(origin.by_ref()) {
            rows[input as usize] = row;
        }
        for (slot, &rank) in choices(actions).zip(origin) {
            let var = variable(network, slot);
            answer[var] = nth(&network.domains[var], rank);
        }
    }
    answer
}

impl<'a> Run<'a> {
    /// Where a slot's value is kept.
    #[inline]
    fn cell(&self, slot: u32) -> usize {
        let slot = self.network.slots[slot as usize];
        match slot.kind {
            SlotKind::Partial { of, .. } => self.network.values.len() + of as usize,
            _ => slot.node.index(),
        }
    }

    /// The column that is most worth searching for dominated rows, with its preferred sign.
    fn resource(&self) -> Option<(usize, i64)> {
        let resources = self
            .columns
            .iter()
            .enumerate()
            .filter_map(|(place, column)| {
                let accumulator = self.network.accumulator(column.slot)?;
                Some((
                    accumulator.states(column.absorbed),
                    place,
                    accumulator.preference()?,
                ))
            });
        resources.max().map(|(_, place, sign)| (place, sign))
    }

    /// Sets up the draft for a step.
    fn start(&mut self, step: u32, inputs: [&[Column]; 2], input_count: usize) {
        let network = self.network;
        (self.actions, self.columns) = (self.plan.actions(step), self.plan.columns(step));
        let last_choice = self
            .actions
            .iter()
            .rposition(|action| matches!(action, Action::Choose(_)));
        self.tail = last_choice.map_or(0, |place| place + 1);
        self.partials.clear();
        self.draft.positions.clear();
        for action in self.actions {
            if let Action::Apply(factor) = *action
                && let Role::Tie { position } = network.factors[factor as usize].role
            {
                self.draft.positions.push(position);
            }
        }
        let finished = self.actions.iter().filter_map(|action| match action {
            Action::Finish(slot) => Some(*slot),
            _ => None,
        });
        for slot in self
            .columns
            .iter()
            .map(|column| column.slot)
            .chain(finished)
        {
            if let Some(accumulator) = network.accumulator(slot) {
                self.partials.push((self.cell(slot), accumulator.fold, 0));
            }
        }
        self.shared.clear();
        for (right, column) in inputs[1].iter().enumerate() {
            let left = inputs[0].iter().position(|other| other.slot == column.slot);
            let left = left.filter(|_| network.accumulator(column.slot).is_none());
            self.shared.extend(left.map(|left| [left, right]));
        }
        let choices = choices(self.actions).count();
        self.draft
            .start(input_count, self.columns.len(), network.levels, choices);
    }

    /// Goes through the pairs of input rows that agree on the variables that they share.
    fn fill(&mut self, step: u32) -> Result<(), Halt> {
        let (plan, levels) = (self.plan, self.network.levels);
        let tables = plan.steps[step as usize].inputs;
        let columns = tables.map(|table| table.map_or(&[][..], |table| plan.columns(table)));
        let count = tables.iter().flatten().count();
        self.start(step, columns, count);
        let rows = [0, 1].map(|side| {
            if side < count {
                self.draft.inputs[side].rows as u32
            } else {
                1
            }
        });
        let compare = |run: &Self, (side, row): (usize, u32), right: u32| {
            let cell = |side: usize, row: u32, places: &[usize; 2]| {
                let stride = columns[side].len() + levels;
                run.draft.inputs[side].cells[row as usize * stride + places[side]]
            };
            let own = run.shared.iter().map(|places| cell(side, row, places));
            own.cmp(run.shared.iter().map(|places| cell(1, right, places)))
        };
        let mut sorted = std::mem::take(&mut self.sorted);
        sorted.clear();
        sorted.extend(0..rows[1]);
        if !self.shared.is_empty() {
            sorted.sort_unstable_by(|&a, &b| compare(self, (1, a), b).then(a.cmp(&b)));
        }
        // With nothing shared, the longer input goes inside, which leaves long sorted runs.
        if self.shared.is_empty() && rows[0] > rows[1] {
            for right in 0..rows[1] {
                (0..rows[0]).try_for_each(|left| self.join(columns, &[left, right][..count]))?;
            }
        } else {
            for left in 0..rows[0] {
                let first =
                    sorted.partition_point(|&right| compare(self, (0, left), right).is_gt());
                for &right in &sorted[first..] {
                    if compare(self, (0, left), right).is_ne() {
                        break;
                    }
                    self.join(columns, &[left, right][..count])?;
                }
            }
        }
        self.sorted = sorted;
        Ok(())
    }

    /// Loads one row of each input, and tries all that can follow.
    fn join(&mut self, columns: [&[Column]; 2], rows: &[u32]) -> Result<(), Halt> {
        let network = self.network;
        for &(cell, fold, _) in &self.partials {
            self.values[cell] = fold.neutral();
        }
        self.costs = [network.cost_fold.neutral(); MAX_LEVELS];
        self.origin.clear();
        for ((&row, columns), input) in rows.iter().zip(columns).zip(&self.draft.inputs) {
            let stride = columns.len() + network.levels;
            let (cells, costs) =
                input.cells[row as usize * stride..][..stride].split_at(columns.len());
            for (column, &value) in columns.iter().zip(cells) {
                let cell = self.cell(column.slot);
                self.values[cell] = match network.accumulator(column.slot) {
                    Some(accumulator) => accumulator.fold.apply(self.values[cell], value),
                    None => value,
                };
            }
            for (total, &cost) in self.costs.iter_mut().zip(costs) {
                *total = network.cost_fold.apply(*total, cost);
            }
            self.origin.push(row.into());
        }
        for (cell, _, given) in &mut self.partials {
            *given = self.values[*cell];
        }
        self.proceed(0)
    }

    /// Carries out the actions from this one on.
    fn proceed(&mut self, first: usize) -> Result<(), Halt> {
        self.pace.spend(1)?;
        for place in first..self.tail {
            match self.actions[place] {
                Action::Choose(slot) => {
                    let domain = &self.network.domains[variable(self.network, slot)];
                    return self.choose(place, slot, domain, 0, (domain.size() - 1) as u32);
                }
                Action::Apply(factor) => {
                    let factor = &self.network.factors[factor as usize];
                    if !passes(factor, Bounds::exactly(self.evaluate(factor))) {
                        return Ok(());
                    }
                }
                Action::Finish(_) => unreachable!("only checks come before the last choice"),
            }
        }
        match self.complete() {
            Some(()) => self.draft.offer(&self.row),
            None => Ok(()),
        }
    }

    /// Tries the values whose ranks lie from `first` to `last`.
    fn choose(
        &mut self,
        place: usize,
        slot: u32,
        domain: &Domain,
        first: u32,
        last: u32,
    ) -> Result<(), Halt> {
        if last - first >= FEW_VALUES {
            let (low, high) = (nth(domain, first), nth(domain, last));
            let verdict = self.test(place + 1, slot, Bounds { low, high })?;
            if verdict == Some(false) {
                return Ok(());
            }
            if verdict.is_none() {
                let middle = first + (last - first) / 2;
                self.choose(place, slot, domain, first, middle)?;
                return self.choose(place, slot, domain, middle + 1, last);
            }
        }
        #[cfg(test)]
        let last = if planted(Bug::TightTables) {
            first
        } else {
            last
        };
        let cell = self.cell(slot);
        for rank in first..=last {
            self.values[cell] = nth(domain, rank);
            self.origin.push(rank.into());
            self.proceed(place + 1)?;
            self.origin.pop();
        }
        Ok(())
    }

    /// Whether the checks that come next hold for all or for none of these values of a slot.
    fn test(&mut self, first: usize, slot: u32, values: Bounds) -> Result<Option<bool>, Halt> {
        let (network, graph) = (self.network, self.network.graph);
        if self.intervals.is_empty() {
            self.intervals = network
                .values
                .iter()
                .copied()
                .map(Bounds::exactly)
                .collect();
        }
        let mut all_hold = true;
        for action in &self.actions[first..] {
            let Action::Apply(number) = *action else {
                break;
            };
            let factor = &network.factors[number as usize];
            let Role::Check { low, high } = factor.role else {
                break;
            };
            for &other in network.scope(number) {
                let cell = self.cell(other);
                self.intervals[cell] = match other == slot {
                    true => values,
                    false => Bounds::exactly(self.values[cell]),
                };
            }
            for &node in stretch(&network.programs, &factor.program) {
                self.pace
                    .spend(INTERVAL_EFFORT + graph.op(node).operands().len() as u64 / 8)?;
                self.intervals[node.index()] =
                    graph.bounds_given(node, |operand| self.intervals[operand.index()]);
            }
            let found = self.intervals[factor.node.index()];
            if !passes(factor, found) {
                return Ok(Some(false));
            }
            all_hold &= low <= found.low && found.high <= high;
        }
        Ok(all_hold.then_some(true))
    }

    #[inline]
    fn evaluate(&mut self, factor: &Factor) -> i64 {
        let values = &mut self.values[..];
        for &node in stretch(&self.network.programs, &factor.program) {
            values[node.index()] = apply(self.network.graph.op(node), |operand| {
                values[operand.index()]
            });
        }
        values[factor.node.index()]
    }

    /// Carries out the actions after the last choice, and writes the row, if there is one.
    fn complete(&mut self) -> Option<()> {
        let network = self.network;
        for &(cell, _, given) in &self.partials {
            self.values[cell] = given;
        }
        let first_cost = self.columns.len();
        self.row.resize(first_cost, 0);
        self.row.extend_from_slice(&self.costs[..network.levels]);
        for &action in &self.actions[self.tail..] {
            match action {
                Action::Choose(_) => unreachable!("the last choice is made"),
                Action::Finish(slot) => {
                    let result = network
                        .accumulator(slot)?
                        .finish(self.values[self.cell(slot)])?;
                    if let SlotKind::Partial {
                        result: Some(slot), ..
                    } = network.kind(slot)
                    {
                        let cell = self.cell(slot);
                        self.values[cell] = result;
                    }
                }
                Action::Apply(factor) => {
                    let factor = &network.factors[factor as usize];
                    let value = self.evaluate(factor);
                    match factor.role {
                        Role::Check { low, high } => (low..=high).contains(&value).then_some(())?,
                        Role::Tie { .. } => self.row.push(value),
                        Role::Cost { level, weight } => {
                            let cost = &mut self.row[first_cost + usize::from(level)];
                            *cost = network.cost_fold.apply(*cost, weight * value);
                        }
                        Role::Term { partial, weight } => {
                            let (cell, fold) =
                                (self.cell(partial), network.accumulator(partial)?.fold);
                            self.values[cell] = fold.apply(self.values[cell], weight * value);
                        }
                    }
                }
            }
        }
        for (place, column) in self.columns.iter().enumerate() {
            let value = self.values[self.cell(column.slot)];
            self.row[place] = match network.accumulator(column.slot) {
                Some(accumulator) => accumulator.canonical(value, column.absorbed)?,
                None => value,
            };
        }
        self.row.extend_from_slice(&self.origin);
        Some(())
    }
}

/// Whether a check can hold with a value within these.
fn passes(factor: &Factor, values: Bounds) -> bool {
    match factor.role {
        Role::Check { low, high } => low <= values.high && values.low <= high,
        _ => unreachable!("only checks come before the last choice"),
    }
}
