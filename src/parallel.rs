//! Works on units in parallel and commits the results in order, so that what is reported does
//! not depend on the number of threads. Together the threads cost as much work as the busiest.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::budget::Budget;
use crate::error::Result;

/// How many units each thread may run ahead of the oldest one that is not committed.
const LEAD: usize = 32;
const STACK_BYTES: usize = 16 << 20;

struct Queue<R, C> {
    commit: C,
    taken: usize,
    committed: usize,
    waiting: BTreeMap<usize, Result<R>>,
    ending: Option<Result<()>>,
}

/// Each thread gets its state from `start`. The first error in the units' order ends the run, as
/// does a `Break` from `commit`; results of later units are dropped.
pub fn in_order<U, S, R: Send>(
    units: &mut (dyn Iterator<Item = U> + Send),
    jobs: usize,
    budget: Budget,
    start: &(dyn Fn() -> S + Sync),
    work: &(dyn Fn(&mut S, U) -> Result<R> + Sync),
    commit: &mut (dyn FnMut(R) -> Result<ControlFlow<()>> + Send),
) -> Result<()> {
    let units = Mutex::new(units.fuse().enumerate());
    let queue = Mutex::new(Queue {
        commit,
        taken: 0,
        committed: 0,
        waiting: BTreeMap::new(),
        ending: None,
    });
    let progress = Condvar::new();
    let run = || {
        let mut state = None;
        loop {
            let queue_now = queue.lock().unwrap_or_else(PoisonError::into_inner);
            let is_far_ahead = |queue: &mut Queue<R, _>| {
                queue.ending.is_none() && queue.taken >= queue.committed + LEAD * jobs
            };
            let mut queue_now = progress
                .wait_while(queue_now, is_far_ahead)
                .unwrap_or_else(PoisonError::into_inner);
            if queue_now.ending.is_some() {
                return;
            }
            queue_now.taken += 1;
            drop(queue_now);
            let Some((number, unit)) = units.lock().unwrap_or_else(PoisonError::into_inner).next()
            else {
                return;
            };
            let attempt =
                std::panic::AssertUnwindSafe(|| work(state.get_or_insert_with(start), unit));
            let panicked = |_| {
                Err(crate::error::Error::contradiction(
                    "a worker thread panicked",
                ))
            };
            let result = std::panic::catch_unwind(attempt).unwrap_or_else(panicked);
            queue
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .settle(number, result);
            progress.notify_all();
        }
    };
    let started = budget.work();
    let help = || {
        budget.catch_up(started);
        run();
        budget.work()
    };
    std::thread::scope(|scope| {
        let thread = || std::thread::Builder::new().stack_size(STACK_BYTES);
        // A thread that cannot be started only makes the run slower.
        let helpers = (1..jobs).filter_map(|_| thread().spawn_scoped(scope, help).ok());
        let helpers: Vec<_> = helpers.collect();
        run();
        for helper in helpers {
            budget.catch_up(helper.join().unwrap_or_default());
        }
    });
    queue
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .ending
        .unwrap_or(Ok(()))
}

/// `work` on every item, in order.
pub fn side_by_side<U: Sync, R: Send>(
    items: &[U],
    jobs: usize,
    budget: Budget,
    work: impl Fn(&U) -> R + Sync,
) -> Result<Vec<R>> {
    let mut results = Vec::new();
    let mut keep = |result| {
        results.push(result);
        Ok(ControlFlow::Continue(()))
    };
    let jobs = jobs.min(items.len()).max(1);
    let work = |(): &mut (), item| Ok(work(item));
    in_order(&mut items.iter(), jobs, budget, &|| (), &work, &mut keep)?;
    Ok(results)
}

impl<R, C: FnMut(R) -> Result<ControlFlow<()>>> Queue<R, C> {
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
