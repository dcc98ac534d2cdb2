//! Works on units in parallel and commits the results in order, so that what is reported does
//! not depend on the number of threads.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::budget::Budget;
use crate::error::Result;

/// How many units each thread may run ahead of the oldest one that is not committed.
const LEAD: usize = 32;
const STACK_BYTES: usize = 16 << 20;

struct Ledger<R, C> {
    commit: C,
    taken: usize,
    committed: usize,
    waiting: BTreeMap<usize, Result<R>>,
    ending: Option<Result<()>>,
}

/// Each thread gets its state from `start`. The first error in the units' order ends the run, as
/// does a `Break` from `commit`; results of later units are dropped.
pub fn in_order<U, S, R: Send>(
    units: impl Iterator<Item = U> + Send,
    jobs: usize,
    start: impl Fn() -> Result<S> + Sync,
    work: impl Fn(&mut S, U) -> Result<R> + Sync,
    commit: impl FnMut(R) -> Result<ControlFlow<()>> + Send,
) -> Result<()> {
    let units = Mutex::new(units.fuse().enumerate());
    let ledger = Mutex::new(Ledger {
        commit,
        taken: 0,
        committed: 0,
        waiting: BTreeMap::new(),
        ending: None,
    });
    let progress = Condvar::new();
    let (ambient, work_so_far) = (Budget::ambient(), Budget::ambient().work());
    let run = || {
        ambient.adopt();
        ambient.catch_up(work_so_far);
        let mut state = None;
        loop {
            let ledger_now = ledger.lock().unwrap_or_else(PoisonError::into_inner);
            let is_far_ahead = |ledger: &mut Ledger<R, _>| {
                ledger.ending.is_none() && ledger.taken >= ledger.committed + LEAD * jobs
            };
            let mut ledger_now = progress
                .wait_while(ledger_now, is_far_ahead)
                .unwrap_or_else(PoisonError::into_inner);
            if ledger_now.ending.is_some() {
                return;
            }
            ledger_now.taken += 1;
            drop(ledger_now);
            let Some((number, unit)) = units.lock().unwrap_or_else(PoisonError::into_inner).next()
            else {
                return;
            };
            let attempt = std::panic::AssertUnwindSafe(|| match &mut state {
                Some(state) => work(state, unit),
                None => work(state.insert(start()?), unit),
            });
            let panicked = |_| {
                Err(crate::error::Error::contradiction(
                    "a worker thread panicked",
                ))
            };
            let result = std::panic::catch_unwind(attempt).unwrap_or_else(panicked);
            ledger
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .settle(number, result);
            progress.notify_all();
        }
    };
    std::thread::scope(|scope| {
        // A thread that cannot be started only makes the run slower.
        for _ in 1..jobs {
            drop(
                std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, run),
            );
        }
        run();
    });
    ledger
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .ending
        .unwrap_or(Ok(()))
}

/// `work` on every item, in order.
pub fn side_by_side<U: Sync, R: Send>(
    items: &[U],
    jobs: usize,
    work: impl Fn(&U) -> R + Sync,
) -> Result<Vec<R>> {
    let mut results = Vec::new();
    let keep = |result| {
        results.push(result);
        Ok(ControlFlow::Continue(()))
    };
    let jobs = jobs.min(items.len()).max(1);
    in_order(
        items.iter(),
        jobs,
        || Ok(()),
        |(), item| Ok(work(item)),
        keep,
    )?;
    Ok(results)
}

impl<R, C: FnMut(R) -> Result<ControlFlow<()>>> Ledger<R, C> {
    fn settle(&mut self, number: usize, result: Result<R>) {
        self.waiting.insert(number, result);
        while self.ending.is_none()
            && let Some(result) = self.waiting.remove(&self.committed)
        {
            self.committed += 1;
            match result.and_then(&mut self.commit) {
                Ok(ControlFlow::Continue(())) => {}
                ended => self.ending = Some(ended.map(drop)),
            }
        }
    }
}
