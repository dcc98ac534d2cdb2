//! The only code that can conclude that a system has no solution, or none better than some point.
//!
//! The search calls it step by step, and `verify` replays the same steps. Invariant: each fact and
//! each bound holds for every solution that meets the assumptions of the open branches and whose key
//! begins with `settled`. Any positive multipliers give a valid sum, so they may come from
//! floating point (Neumaier and Shcherbina, 2004). An overflow proves nothing.

use super::system::{Row, System};
use crate::ir::Bounds;

/// Facts by number, each with a positive factor.
pub type Multipliers = [(usize, i64)];

/// What a weighted sum of facts came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// No point within the bounds meets it. The innermost branch is closed.
    Refuted,
    /// It can hold, with this much to spare. Whatever bounds follow from it were tightened.
    Spare(i128),
    Overflow,
}

/// What a finished proof shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conclusion {
    NoSolution,
    /// No solution has a key that is lexicographically less.
    KeyAtLeast(Vec<i128>),
}

/// A best solution, or that there is none. Only [`Checker::verdict`] makes one.
pub struct Verdict(Option<Vec<i64>>);

impl Verdict {
    pub fn into_point(self) -> Option<Vec<i64>> {
        self.0
    }
}

struct Branch {
    /// How many facts were derived, and how many bounds tightened, before it.
    derived: usize,
    trail: usize,
    /// If it assumes that the key's next element is below a value: that value.
    below: Option<i128>,
}

pub struct Checker<'a> {
    system: &'a System,
    /// The facts after the system's rows. The first one of a branch is its assumption.
    derived: Vec<Row>,
    bounds: Vec<Bounds>,
    /// Each tightened column, with the bounds that it had.
    trail: Vec<(usize, Bounds)>,
    branches: Vec<Branch>,
    settled: Vec<i128>,
    /// What follows from a split whose first side was just refuted.
    other_side: Option<Row>,
    is_refuted: bool,
    /// The latest sum, and each column's place in it plus one.
    sum: Vec<(usize, i128)>,
    places: Vec<usize>,
}

impl<'a> Checker<'a> {
    pub fn new(system: &'a System) -> Self {
        Self {
            system,
            derived: Vec::new(),
            bounds: system.columns.clone(),
            trail: Vec::new(),
            branches: Vec::new(),
            settled: Vec::new(),
            other_side: None,
            is_refuted: false,
            sum: Vec::new(),
            places: vec![0; system.columns.len()],
        }
    }

    pub fn system(&self) -> &'a System {
        self.system
    }

    pub fn fact_count(&self) -> usize {
        self.system.rows.len() + self.derived.len()
    }

    pub fn fact(&self, number: usize) -> &Row {
        fact(self.system, &self.derived, number)
    }

    pub fn bounds(&self) -> &[Bounds] {
        &self.bounds
    }

    pub fn trail(&self) -> &[(usize, Bounds)] {
        &self.trail
    }

    /// How many branches are open.
    pub fn depth(&self) -> usize {
        self.branches.len()
    }

    /// The least values of the key's first elements.
    pub fn settled(&self) -> &[i128] {
        &self.settled
    }

    /// The terms of the latest sum.
    pub fn sum(&self) -> &[(usize, i128)] {
        &self.sum
    }

    pub fn other_side(&self) -> Option<&Row> {
        self.other_side.as_ref()
    }

    /// Opens a branch in which the row is the newest fact.
    pub fn split(&mut self, row: Row) {
        self.open(row, None);
    }

    /// Goes on to the other side of the split that was just refuted.
    pub fn take_other_side(&mut self) {
        self.derived.extend(self.other_side.take());
    }

    /// Opens a branch in which the key's next element is below `value`. Refuting it settles the
    /// element, and adds the facts that it is at least and at most that value.
    pub fn below(&mut self, value: i128) -> Option<()> {
        let row = self.target(value).filter(|_| self.branches.is_empty())?;
        self.open(row, Some(value));
        Some(())
    }

    /// Lowers the value of an open [`Self::below`]. What followed from the old one still does.
    pub fn lower_target(&mut self, value: i128) -> Option<()> {
        let row = self.target(value)?;
        let branch = self.branches.first_mut()?;
        branch.below = Some(branch.below.filter(|&old| value <= old).and(Some(value))?);
        self.derived[branch.derived] = row;
        Some(())
    }

    fn target(&self, value: i128) -> Option<Row> {
        let position = self.settled.len();
        self.system.key_at_most(position, value)?;
        self.system.key_at_most(position, value.checked_sub(1)?)
    }

    fn open(&mut self, assumption: Row, below: Option<i128>) {
        self.other_side = None;
        self.branches.push(Branch {
            derived: self.derived.len(),
            trail: self.trail.len(),
            below,
        });
        self.derived.push(assumption);
    }

    /// Forgets all but this many branches, and what followed from them.
    pub fn retreat(&mut self, depth: usize) {
        self.other_side = None;
        if let Some(branch) = self.branches.get(depth) {
            self.derived.truncate(branch.derived);
            for (column, old) in self.trail.drain(branch.trail..).rev() {
                self.bounds[column] = old;
            }
            self.branches.truncate(depth);
        }
    }

    /// Adds up the facts, and holds the sum against the bounds.
    ///
    /// # Panics
    /// If a multiplier is not positive, or names no fact.
    pub fn combine(&mut self, multipliers: &Multipliers) -> Effect {
        match self.spare(multipliers) {
            None => Effect::Overflow,
            Some(spare @ 0..) => {
                self.tighten(spare.unsigned_abs());
                Effect::Spare(spare)
            }
            Some(_) => {
                self.close();
                Effect::Refuted
            }
        }
    }

    /// The sum's bound less the least value of its terms.
    fn spare(&mut self, multipliers: &Multipliers) -> Option<i128> {
        self.sum.drain(..).for_each(|term| self.places[term.0] = 0);
        let mut spare = 0i128;
        for &(number, factor) in multipliers {
            assert!(factor > 0, "a multiplier is positive");
            let (row, factor) = (fact(self.system, &self.derived, number), i128::from(factor));
            spare = spare.checked_add(row.bound.checked_mul(factor)?)?;
            for &(column, weight) in &row.terms {
                let added = factor * i128::from(weight);
                match self.places[column].checked_sub(1) {
                    Some(place) => self.sum[place].1 = self.sum[place].1.checked_add(added)?,
                    None => {
                        self.sum.push((column, added));
                        self.places[column] = self.sum.len();
                    }
                }
            }
        }
        self.sum.iter().try_fold(spare, |spare, &(column, weight)| {
            let Bounds { low, high } = self.bounds[column];
            spare.checked_sub(weight.checked_mul(if weight > 0 { low } else { high }.into())?)
        })
    }

    /// No term may exceed its least value by more than there is to spare.
    fn tighten(&mut self, spare: u128) {
        for &(column, weight) in &self.sum {
            let (bounds, step) = (&mut self.bounds[column], weight.unsigned_abs());
            if step.saturating_mul(bounds.high.abs_diff(bounds.low).into()) > spare {
                self.trail.push((column, *bounds));
                // It is less than the width of the bounds.
                let room = (spare / step) as u64;
                match weight > 0 {
                    true => bounds.high = bounds.low.wrapping_add_unsigned(room),
                    false => bounds.low = bounds.high.wrapping_sub_unsigned(room),
                }
            }
        }
    }

    fn close(&mut self) {
        let Some(&Branch { derived, below, .. }) = self.branches.last() else {
            self.is_refuted = true;
            return;
        };
        let negation = self.derived[derived].negated();
        self.retreat(self.branches.len() - 1);
        match below {
            None => self.other_side = Some(negation),
            Some(value) => {
                let held = self.system.key_at_most(self.settled.len(), value);
                self.derived.push(negation);
                self.derived.extend(held);
                self.settled.push(value);
            }
        }
    }

    /// `None` while the proof is unfinished.
    pub fn conclusion(&self) -> Option<Conclusion> {
        if self.is_refuted && self.settled.is_empty() {
            return Some(Conclusion::NoSolution);
        }
        let is_whole = self.settled.len() == self.system.key.len();
        is_whole.then(|| Conclusion::KeyAtLeast(self.settled.clone()))
    }

    /// `None` unless the proof shows the point to be a best solution, or shows that there is none.
    pub fn verdict(&self, point: Option<Vec<i64>>) -> Option<Verdict> {
        let shown = match &point {
            Some(point) => Conclusion::KeyAtLeast(self.system.rank(point)?),
            None => Conclusion::NoSolution,
        };
        (self.conclusion()? == shown).then_some(Verdict(point))
    }
}

fn fact<'a>(system: &'a System, derived: &'a [Row], number: usize) -> &'a Row {
    let given = &system.rows;
    (given.get(number)).unwrap_or_else(|| &derived[number - given.len()])
}
