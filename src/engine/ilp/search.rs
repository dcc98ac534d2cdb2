//! Depth-first branch and cut, in which the checker closes every branch.
//!
//! It finds any solution, then settles the key one element at a time by refuting "below the best
//! known". Floating point chooses splits and multipliers; if it errs, the tree is only larger.

use std::time::Duration;

use itertools::Itertools;

use super::branching::{Branching, Side, WHOLE};
use super::cuts;
use super::guide::{Guess, Request};
use super::prover::Prover;
use super::relaxation::Relaxation;
use super::rescue::{self, Advice};
use super::simplex::Status;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::Bounds;
use crate::linear::{Effect, System};

/// The effort until the search first takes stock. Each later stretch is `GROWTH` times as long.
const FIRST_STRETCH: u64 = 1_000_000;
const GROWTH: u64 = 3;
/// It starts again, with cuts and what it has learned, unless it has closed this share of the tree.
const GOOD_PROGRESS: f64 = 0.05;
/// Before a long run it makes this many short ones, with other ties, that each get this fraction
/// of the stretch: a depth-first search that went wrong early can miss an easy solution for ever.
const SCOUTS: u64 = 12;
const SCOUT_FRACTION: u64 = 64;
/// Cutting ends after this many rounds, or this many that hardly raise the objective.
const CUT_ROUNDS: usize = 10;
const MAX_STALLS: usize = 2;
/// good_lp gets this share of the work of a stretch, if that is worth starting it for: while no
/// solution is known, and then.
const GUIDE_SHARES: [f64; 2] = [0.6, 0.2];
const LEAST_GUIDE_TIME: Duration = Duration::from_millis(2);
/// An element of the tie-break with no more values is lowered without becoming the objective.
const FEW_VALUES: i128 = 8;
/// The most numbers in a proof that is kept.
const MAX_LOG: usize = 20_000_000;

enum Visit {
    Refuted,
    Split(Side),
    /// A solution that is better than the best so far, which it now is.
    Improved,
}

pub struct BranchAndCut<'a> {
    pub prover: Prover<'a>,
    pub best: Option<Vec<i64>>,
    /// The key of `best`, or the one that it defends.
    key: Option<Vec<i128>>,
    defends: bool,
    system: &'a System,
    implied: &'a [bool],
    budget: Budget,
    /// Made when it is first needed: propagation settles many systems.
    relaxation: Option<Relaxation>,
    branching: Branching,
    /// Which element of the key the relaxation minimizes.
    objective: Option<usize>,
    /// The facts that hold each settled element down, and the one that the next is below `key`.
    held: Vec<usize>,
    target: Option<usize>,
    restarts: u64,
    /// The effort until the search next takes stock, and how often it has.
    stretch: u64,
    stops: u32,
    /// The short runs that are still to come, this one included.
    scouts: u64,
}

impl<'a> BranchAndCut<'a> {
    pub fn new(system: &'a System, implied: &'a [bool], keeps_log: bool, budget: Budget) -> Self {
        Self {
            prover: Prover::new(system, keeps_log),
            best: None,
            key: None,
            defends: false,
            system,
            implied,
            budget,
            relaxation: None,
            branching: Branching::new(system.columns.len()),
            objective: None,
            held: Vec::new(),
            target: None,
            restarts: 0,
            stretch: FIRST_STRETCH,
            stops: 0,
            scouts: 0,
        }
    }

    /// Sets out to show only that no key is less than this, and stops at a solution that beats it.
    pub fn defend(&mut self, key: Vec<i128>) {
        (self.key, self.defends) = (Some(key), true);
    }

    /// Goes on until the proof is finished, or the budget is spent.
    pub fn run(&mut self) -> Result<()> {
        if self.key.is_none() {
            self.stage()?;
        }
        while self
            .key
            .as_ref()
            .is_some_and(|key| self.held.len() < key.len())
        {
            self.stage()?;
            if self.prover.checker().settled().len() == self.held.len() {
                break;
            }
            let held = self.prover.newest_fact();
            self.held.push(held);
            self.prover.watch(held);
            if let Some(relaxation) = &mut self.relaxation {
                relaxation.add(self.prover.checker(), held, false);
            }
        }
        Ok(())
    }

    /// Settles the key's next element; or without a key so far, whether there is a solution.
    fn stage(&mut self) -> Result<()> {
        let mut cut_at = self.stops;
        for round in 0.. {
            self.target = None;
            if self.prover.propagation_refutes(None) {
                break;
            }
            if !self.is_plain() {
                self.aim(round > 0);
                if std::mem::replace(&mut cut_at, self.stops) < self.stops && self.cuts_refute() {
                    break;
                }
            }
            if let Some(key) = &self.key {
                self.target = Some(
                    self.prover
                        .below(key[self.held.len()])
                        .ok_or_else(too_large)?,
                );
            }
            if self.explore()? {
                break;
            }
            self.prover.retreat();
        }
        Ok(())
    }

    /// Whether the bounds alone finish this stage.
    fn is_plain(&self) -> bool {
        let (bounds, position) = (self.prover.checker().bounds(), self.held.len());
        match &self.key {
            Some(key) => self.system.key[position].least_excess(bounds) >= Some(key[position]),
            None => bounds.iter().all(|own| own.fixed().is_some()),
        }
    }

    fn aim(&mut self, is_restart: bool) {
        let (checker, position) = (self.prover.checker(), self.held.len());
        let (bounds, element) = (checker.bounds(), self.system.key.get(position));
        let relaxation = self.relaxation.get_or_insert_with(|| {
            let mut relaxation = Relaxation::new(checker);
            self.held
                .iter()
                .for_each(|&held| relaxation.add(checker, held, false));
            relaxation
        });
        let is_narrow = element.is_some_and(|row| match row.terms[..] {
            [(column, _)] => {
                i128::from(bounds[column].high.abs_diff(bounds[column].low)) < FEW_VALUES
            }
            _ => false,
        });
        let objective = self.objective.filter(|_| is_narrow).unwrap_or(position);
        if self.objective.replace(objective) != Some(objective) {
            self.branching = Branching::new(bounds.len());
        } else if !is_restart {
            return;
        }
        self.restarts += 1;
        let row = self.system.key.get(objective).cloned().unwrap_or_default();
        relaxation.aim(&row.reduced(), bounds, self.restarts);
    }

    /// Adds rounds of cuts. True if they leave no solution at all.
    fn cuts_refute(&mut self) -> bool {
        let Some(relaxation) = &mut self.relaxation else {
            return false;
        };
        let (mut reached, mut stalls) = (f64::NEG_INFINITY, 0);
        for round in 0..=CUT_ROUNDS {
            if relaxation.solve(self.prover.checker().bounds(), None, self.budget)
                != Status::Optimal
            {
                break;
            }
            let objective = relaxation.objective();
            stalls += usize::from(objective < reached + 1e-4 * (1.0 + objective.abs()));
            reached = objective;
            let cuts = match round == CUT_ROUNDS || stalls == MAX_STALLS {
                true => Vec::new(),
                false => cuts::derive(&mut self.prover, relaxation, self.budget),
            };
            relaxation.drop_slack_cuts();
            for &cut in &cuts {
                relaxation.add(self.prover.checker(), cut, true);
                self.prover.wake(cut);
            }
            if self.prover.propagation_refutes(None) {
                return true;
            } else if cuts.is_empty() {
                break;
            }
        }
        false
    }

    fn effort(&self) -> u64 {
        self.prover.effort + self.relaxation.as_ref().map_or(0, Relaxation::effort)
    }

    /// True when the stage is finished, and false when it should start again.
    fn explore(&mut self) -> Result<bool> {
        let (mut start, mut start_work) = (self.effort(), self.budget.work());
        // The open splits, each with its share of the tree; the same for the current node.
        let (mut path, mut side, mut share, mut closed) = (Vec::new(), None, 1.0, 0.0);
        loop {
            self.budget.check()?;
            if self.prover.logged > MAX_LOG {
                return Err(Error::undecided(
                    "the proof by linear rows is too large to keep",
                ));
            }
            let mut visit = self.visit(side.take())?;
            let spent = match visit {
                Visit::Split(_) => self.effort() - start,
                _ => 0,
            };
            if self.scouts > 0 && spent > self.stretch / SCOUT_FRACTION {
                self.scouts -= 1;
                return Ok(false);
            } else if spent > self.stretch {
                self.stops += 1;
                self.stretch = GROWTH * spent;
                if self.follow_guide(self.budget.work().saturating_sub(start_work)) {
                    visit = Visit::Improved;
                } else if self.stops == 1 || closed < GOOD_PROGRESS {
                    self.scouts = if self.defends || self.stops < 3 {
                        0
                    } else {
                        SCOUTS
                    };
                    return Ok(false);
                }
                (start, start_work) = (self.effort(), self.budget.work());
            }
            match visit {
                Visit::Improved if self.target.is_none() || self.defends => {
                    self.prover.retreat();
                    return Ok(true);
                }
                Visit::Improved => {
                    let value = self.key.as_ref().map(|key| key[self.held.len()]);
                    value
                        .and_then(|value| self.prover.lower_target(value))
                        .ok_or_else(too_large)?;
                }
                Visit::Split(first) => {
                    (side, share) = (Some(first), share / 2.0);
                    path.push((first, share));
                    let fact = self.prover.split(first.row());
                    self.prover.wake(fact);
                }
                Visit::Refuted => {
                    let Some(((first, own), fact)) = path.pop().zip(self.prover.take_other_side())
                    else {
                        return Ok(true);
                    };
                    self.branching
                        .blame(first.column, self.prover.checker().sum());
                    (side, closed, share) = (Some(first.other()), closed + share, own);
                    self.prover.wake(fact);
                }
            }
        }
    }

    /// `side` is the split that led here, if the node is new.
    fn visit(&mut self, side: Option<Side>) -> Result<Visit> {
        let mut side = side.and_then(|side| Some((side, side.objective?)));
        loop {
            if self.prover.propagation_refutes(self.target) {
                return Ok(Visit::Refuted);
            }
            let is_open = self
                .prover
                .checker()
                .bounds()
                .iter()
                .any(|own| own.fixed().is_none());
            let Some(relaxation) = self.relaxation.as_mut().filter(|_| is_open) else {
                return self.without_floats(None);
            };
            // The fact that limits the objective.
            let limit = self
                .objective
                .and_then(|at| self.held.get(at).copied().or(self.target));
            let cutoff = limit.map(|fact| self.prover.checker().fact(fact).bound);
            let mut status = relaxation.solve(self.prover.checker().bounds(), cutoff, self.budget);
            if let Some((side, before)) = side
                .take()
                .filter(|_| matches!(status, Status::Optimal | Status::TooCostly))
            {
                self.branching
                    .observe(side, relaxation.objective() - before);
            }
            if let (Status::Optimal | Status::TooCostly, Some(limit)) = (status, limit) {
                if self.prover.combine(&relaxation.cost_bound(limit)) == Effect::Refuted {
                    return Ok(Visit::Refuted);
                } else if status == Status::TooCostly {
                    status = relaxation.solve(self.prover.checker().bounds(), None, self.budget);
                    if self.prover.combine(&relaxation.cost_bound(limit)) == Effect::Refuted {
                        return Ok(Visit::Refuted);
                    }
                }
            }
            match status {
                Status::Infeasible(place) => {
                    return match self.prover.combine(&relaxation.infeasibility(place)) {
                        Effect::Refuted => Ok(Visit::Refuted),
                        _ => self.without_floats(None),
                    };
                }
                Status::Optimal => {}
                _ => return self.without_floats(None),
            }
            let trail = self.prover.checker().trail().len();
            if self.prover.propagation_refutes(self.target) {
                return Ok(Visit::Refuted);
            }
            let checker = self.prover.checker();
            let bounds = checker.bounds();
            let dives = (self.key.is_none() && self.stops < 2) || self.scouts % 2 == 1;
            let is_cut_off = |entry: &(usize, _)| {
                let (column, (whole, rest)) = (entry.0, relaxation.value(entry.0));
                bounds[column]
                    .fixed()
                    .is_some_and(|value| value != whole || rest.abs() > WHOLE)
            };
            if checker.trail()[trail..].iter().any(is_cut_off) {
                continue;
            }
            if let Some(side) =
                self.branching
                    .choose(relaxation, bounds, self.implied, cutoff, dives)
            {
                return Ok(Visit::Split(side));
            }
            let nearest = bounds.iter().enumerate();
            let nearest =
                nearest.map(|(column, own)| relaxation.value(column).0.clamp(own.low, own.high));
            let nearest = nearest.collect_vec();
            return match self.accept(Guess(nearest.clone())) {
                true => Ok(Visit::Improved),
                false => self.without_floats(Some(nearest)),
            };
        }
    }

    /// Takes a point for the best so far if, in exact integers, it is a solution and better.
    fn accept(&mut self, Guess(point): Guess) -> bool {
        let is_better = |key: &Vec<i128>| {
            let known = self.key.as_ref();
            known.is_none_or(|known| key[..=self.held.len()] < known[..=self.held.len()])
        };
        let key = self.system.rank(&point).filter(is_better);
        key.map(|key| (self.best, self.key) = (Some(point), Some(key)))
            .is_some()
    }

    /// For a node that the relaxation cannot judge. `near` is the point that it took for a solution.
    fn without_floats(&mut self, near: Option<Vec<i64>>) -> Result<Visit> {
        self.budget.check()?;
        let given = (0..self.system.rows.len()).chain(self.held.iter().copied());
        let facts = given.collect_vec();
        match rescue::advise(self.prover.checker(), &facts, self.target, self.budget)? {
            Some(Advice::Split(side)) => return Ok(Visit::Split(side)),
            Some(Advice::Point(point)) if self.accept(Guess(point.clone())) => {
                return Ok(Visit::Improved);
            }
            Some(Advice::Refute(sum)) if self.prover.combine(&sum) == Effect::Refuted => {
                return Ok(Visit::Refuted);
            }
            _ => {}
        }
        let lowest = || {
            self.prover
                .checker()
                .bounds()
                .iter()
                .map(|own| own.low)
                .collect()
        };
        let point = near.unwrap_or_else(lowest);
        let mut facts = facts.into_iter().chain(self.target);
        let Some(broken) = facts.find(|&fact| !self.prover.checker().fact(fact).holds_at(&point))
        else {
            return self
                .accept(Guess(point))
                .then_some(Visit::Improved)
                .ok_or_else(too_large);
        };
        if self.prover.combine(&[(broken, 1)]) == Effect::Refuted {
            return Ok(Visit::Refuted);
        }
        // Halve the column that matters most to a row that the point breaks.
        let checker = self.prover.checker();
        let width = |column: usize| {
            checker.bounds()[column]
                .high
                .abs_diff(checker.bounds()[column].low)
        };
        let open = checker
            .fact(broken)
            .terms
            .iter()
            .filter(|term| width(term.0) > 0);
        let Some(&(column, weight)) = open.max_by_key(|term| term.1.unsigned_abs()) else {
            return match checker.fact(broken).least_excess(checker.bounds()) {
                Some(_) => self.without_floats(None),
                None => Err(too_large()),
            };
        };
        let middle = checker.bounds()[column]
            .low
            .saturating_add_unsigned((width(column) - 1) / 2);
        Ok(Visit::Split(Side::blind(column, middle, weight < 0)))
    }

    /// Lets good_lp look for a better solution, for a share of the work that the search just did.
    fn follow_guide(&mut self, work: Duration) -> bool {
        let time = work.mul_f64(GUIDE_SHARES[usize::from(self.key.is_some())]);
        if time < LEAST_GUIDE_TIME || self.defends {
            return false;
        }
        let checker = self.prover.checker();
        let facts = (0..self.system.rows.len()).chain(self.held.iter().copied().chain(self.target));
        let mut columns = self.system.columns.clone();
        // Two times in three it looks only where the best solution and the relaxation disagree:
        // RINS (Danna, Rothberg and Le Pape, 2005).
        if let (Some(best), Some(relaxation), 1..) = (&self.best, &self.relaxation, self.stops % 3)
        {
            for (column, &value) in best.iter().enumerate() {
                let (whole, rest) = relaxation.value(column);
                let is_flag = columns[column].high.abs_diff(columns[column].low) == 1;
                if is_flag && whole == value && rest.abs() < WHOLE {
                    columns[column] = Bounds::exactly(value);
                }
            }
        }
        let request = Request {
            columns,
            implied: self.implied.to_vec(),
            rows: facts.map(|fact| checker.fact(fact).clone()).collect(),
            objective: self
                .system
                .key
                .get(self.held.len())
                .cloned()
                .unwrap_or_default(),
        };
        request
            .guess(time, self.budget)
            .is_some_and(|guess| self.accept(guess))
    }
}

fn too_large() -> Error {
    Error::undecided("the numbers in the linear rows overflow 128 bits")
}
