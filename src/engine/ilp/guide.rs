//! Asks good_lp for a solution. Its floating point may miss one, or offer a point that is none,
//! so all that comes back is a guess, and that it found nothing means nothing.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use good_lp::{Expression, ProblemVariables, Solution, SolverModel, WithTimeLimit, variable};
use itertools::Itertools;

use crate::budget::Budget;
use crate::ir::Bounds;
use crate::linear::Row;

/// A longer solve runs on a thread of its own, so that Ctrl-C is heard.
const SHORT: Duration = Duration::from_millis(100);
const POLL: Duration = Duration::from_millis(20);

/// A point that has yet to be checked.
pub struct Guess(pub Vec<i64>);

pub struct Request {
    pub columns: Vec<Bounds>,
    /// The columns that need not be required to be whole.
    pub implied: Vec<bool>,
    pub rows: Vec<Row>,
    /// Its sum is minimized.
    pub objective: Row,
}

impl Request {
    pub fn guess(self, time: Duration, budget: Budget) -> Option<Guess> {
        let time = budget.remaining().map_or(time, |left| left.min(time));
        if time <= SHORT {
            return self.solve(time);
        }
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let guess = self.solve(time);
            sender.send((guess, budget.work())).is_ok()
        });
        loop {
            match receiver.recv_timeout(POLL) {
                Ok((guess, work)) => {
                    budget.charge(work);
                    return guess;
                }
                Err(RecvTimeoutError::Timeout) if !budget.is_spent() => {}
                Err(_) => return None,
            }
        }
    }

    fn solve(&self, time: Duration) -> Option<Guess> {
        let mut variables = ProblemVariables::new();
        let columns = self
            .columns
            .iter()
            .zip(&self.implied)
            .map(|(bounds, &is_implied)| {
                let bounded = variable().min(bounds.low as f64).max(bounds.high as f64);
                variables.add(if is_implied {
                    bounded
                } else {
                    bounded.integer()
                })
            });
        let columns = columns.collect_vec();
        let sum = |row: &Row| -> Expression {
            row.terms
                .iter()
                .map(|term| term.1 as f64 * columns[term.0])
                .sum()
        };
        let mut model = variables
            .minimise(sum(&self.objective))
            .using(good_lp::microlp);
        let mut rows = self.rows.iter().peekable();
        while let Some(row) = rows.next() {
            model.add_constraint(match rows.next_if(|next| row.is_opposite(next)) {
                Some(_) => sum(row).eq(row.bound as f64),
                None => sum(row).leq(row.bound as f64),
            });
        }
        let solution = model.with_time_limit(time.as_secs_f64()).solve().ok()?;
        let values = columns
            .iter()
            .map(|&column| solution.value(column).round() as i64);
        Some(Guess(values.collect()))
    }
}
