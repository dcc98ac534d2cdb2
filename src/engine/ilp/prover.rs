//! Drives the checker: propagates bounds through the rows, and writes down the steps taken.
//!
//! Invariant: the log holds the steps that led to the checker's state, and no abandoned ones.

use std::collections::VecDeque;

use crate::linear::{Checker, Effect, Multipliers, Row, Step, System};

/// A bound wakes its rows only if it took this share off its column's width. Else two rows could
/// push each other through a wide domain one value at a time.
const LEAST_SHARE: u64 = 64;

pub struct Prover<'a> {
    checker: Checker<'a>,
    log: Option<Vec<Step>>,
    /// The length of the log at the start of each open branch.
    marks: Vec<usize>,
    /// For each column, the facts to look at when its low bound rises, and when its high one falls.
    watchers: Vec<[Vec<usize>; 2]>,
    queue: VecDeque<usize>,
    is_queued: Vec<bool>,
    /// Roughly how many numbers were touched so far, and how many are in the log.
    pub effort: u64,
    pub logged: usize,
}

impl<'a> Prover<'a> {
    pub fn new(system: &'a System, keeps_log: bool) -> Self {
        let mut prover = Self {
            checker: Checker::new(system),
            log: keeps_log.then(Vec::new),
            marks: Vec::new(),
            watchers: vec![Default::default(); system.columns.len()],
            queue: VecDeque::new(),
            is_queued: Vec::new(),
            effort: 0,
            logged: 0,
        };
        (0..system.rows.len()).for_each(|fact| prover.watch(fact));
        prover
    }

    pub fn checker(&self) -> &Checker<'a> {
        &self.checker
    }

    pub fn newest_fact(&self) -> usize {
        self.checker.fact_count() - 1
    }

    pub fn into_log(self) -> Vec<Step> {
        self.log.unwrap_or_default()
    }

    fn note(&mut self, size: usize, step: impl FnOnce() -> Step) {
        if let Some(log) = &mut self.log {
            log.push(step());
            self.logged += size + 4;
        }
    }

    /// Propagates from now on through a fact that is in no branch.
    pub fn watch(&mut self, fact: usize) {
        for &(column, weight) in &self.checker.fact(fact).terms {
            self.watchers[column][usize::from(weight < 0)].push(fact);
        }
        self.wake(fact);
    }

    pub fn wake(&mut self, fact: usize) {
        if self.is_queued.len() <= fact {
            self.is_queued.resize(fact + 1, false);
        }
        if !std::mem::replace(&mut self.is_queued[fact], true) {
            self.queue.push_back(fact);
        }
    }

    fn clear_queue(&mut self) {
        self.queue
            .drain(..)
            .for_each(|fact| self.is_queued[fact] = false);
    }

    fn mark(&mut self) {
        self.marks.push(self.log.as_ref().map_or(0, Vec::len));
    }

    /// These three give the number of the new fact.
    pub fn split(&mut self, row: Row) -> usize {
        self.mark();
        self.note(row.terms.len(), || Step::Split(row.clone()));
        self.checker.split(row);
        self.newest_fact()
    }

    pub fn below(&mut self, value: i128) -> Option<usize> {
        self.checker.below(value)?;
        self.mark();
        self.note(0, || Step::Below(value));
        Some(self.newest_fact())
    }

    /// `None` unless the first side of a split was just refuted.
    pub fn take_other_side(&mut self) -> Option<usize> {
        let (depth, least) = (self.checker.depth() + 1, -self.checker.other_side()?.bound);
        self.note(0, || Step::Else { depth, least });
        self.checker.take_other_side();
        Some(self.newest_fact())
    }

    /// The log does not follow: a proof is kept only of a key that is known to be the least.
    pub fn lower_target(&mut self, value: i128) -> Option<()> {
        self.checker.lower_target(value)
    }

    /// Abandons all branches.
    pub fn retreat(&mut self) {
        self.checker.retreat(0);
        if let (Some(log), Some(&mark)) = (&mut self.log, self.marks.first()) {
            log.truncate(mark);
        }
        self.marks.clear();
        self.clear_queue();
    }

    pub fn combine(&mut self, multipliers: &Multipliers) -> Effect {
        let before = self.checker.trail().len();
        let lengths = multipliers
            .iter()
            .map(|each| self.checker.fact(each.0).terms.len());
        self.effort += 8 + 6 * lengths.sum::<usize>() as u64;
        let effect = self.checker.combine(multipliers);
        if effect == Effect::Refuted {
            self.note(multipliers.len(), || Step::Refute(multipliers.to_vec()));
            self.marks.truncate(self.checker.depth());
            self.clear_queue();
        } else if self.checker.trail().len() > before {
            self.note(multipliers.len(), || Step::Tighten(multipliers.to_vec()));
            (before..self.checker.trail().len()).for_each(|entry| self.wake_watchers(entry));
        }
        effect
    }

    fn wake_watchers(&mut self, entry: usize) {
        let (column, old) = self.checker.trail()[entry];
        let new = self.checker.bounds()[column];
        let width = old.high.abs_diff(old.low);
        if new.high.abs_diff(new.low) <= width - width / LEAST_SHARE {
            let side = usize::from(new.high < old.high);
            for place in 0..self.watchers[column][side].len() {
                self.wake(self.watchers[column][side][place]);
            }
        }
    }

    /// Propagates through the woken facts and the `target`. True if that closes the branch.
    pub fn propagation_refutes(&mut self, target: Option<usize>) -> bool {
        loop {
            while let Some(fact) = self.queue.pop_front() {
                self.is_queued[fact] = false;
                if self.combine(&[(fact, 1)]) == Effect::Refuted {
                    return true;
                }
            }
            if target.is_some_and(|fact| self.combine(&[(fact, 1)]) == Effect::Refuted) {
                return true;
            } else if self.queue.is_empty() {
                return false;
            }
        }
    }
}
