//! The ILP engine: good_lp with microlp, which works in floating point.
//!
//! Its answers are checked exactly. Its "impossible" and "optimal" cannot be, so they count only
//! for programs of moderate numbers.

use std::rc::Rc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use good_lp::{
    Expression, ProblemVariables, ResolutionError, Solution, SolutionStatus, SolverModel,
    WithTimeLimit, variable,
};
use itertools::Itertools;

use super::contract::{Engine, Query, Search, Stop};
use super::parts::search_by_parts;
use crate::budget::Budget;
use crate::encode::rows::{Encoder, Linear, Program, Relation};
use crate::error::Error;
use crate::ir::{Domain, Task};

/// The largest coefficient or bound at which the solver's word is taken.
pub const TRUSTED_MAGNITUDE: u128 = 1_000_000;
/// The same for a right-hand side or an optimum, which the solver compares to one part in 10^9.
const TRUSTED_TOTAL: u128 = 100_000_000;
/// A solve that takes longer than this, or has many rows, runs on its own thread, so that Ctrl-C is heard.
const PATIENCE: Duration = Duration::from_millis(100);
const MANY_ROWS: usize = 200;

pub struct Ilp(pub Rc<Task>);

impl Engine for Ilp {
    fn search(&mut self, query: &Query, budget: Budget) -> Search {
        search_by_parts(&self.0, query, |part, best| search(part, best, budget))
    }
}

fn search(task: &Task, best: bool, budget: Budget) -> Search {
    let mut encoder = Encoder::new(task);
    let key = if best { &task.key[..] } else { &[] };
    let first = key
        .first()
        .map(|&node| encoder.value(node))
        .unwrap_or_default();
    let elements = key.iter().map(|&node| encoder.value(node)).collect_vec();
    let Some(mut columns) = minimize(&encoder.program, &first, budget)? else {
        return Ok(None);
    };

    for (position, element) in elements.iter().enumerate() {
        let reached = |element: &Linear| element.value(&columns) as i64;
        if position > 0 && reached(element) > task.graph.bounds(key[position]).low {
            // Usually the rest of the key is forced, and one solve shows that for all of it.
            let mut trial = encoder.clone();
            let rest = key.iter().zip(&elements).skip(position);
            let lowered: Linear = rest
                .map(|(&node, element)| {
                    trial.member(node, &Domain::range(i64::MIN, reached(element) - 1))
                })
                .sum();
            trial.program.at_most(1.into(), lowered);
            if minimize(&trial.program, &Linear::default(), budget)?.is_none() {
                break;
            }
            columns = minimize(&encoder.program, element, budget)?.ok_or_else(inexact)?;
        }
        encoder
            .program
            .equal(element.clone(), element.value(&columns) as i64);
    }
    Ok(Some(
        task.graph
            .vars()
            .iter()
            .map(|var| encoder.value(var.0).value(&columns) as i64)
            .collect(),
    ))
}

fn inexact() -> Error {
    Error::undecided(
        "the ilp engine lost precision: its floating-point result does not hold in exact integers",
    )
}

fn minimize(program: &Program, objective: &Linear, budget: Budget) -> Search {
    let trusted = |total: u128| {
        let totals = program
            .rows
            .iter()
            .map(|row| row.0.constant.unsigned_abs())
            .chain([total]);
        let moderate = program.magnitude(objective) <= TRUSTED_MAGNITUDE
            && totals.max() <= Some(TRUSTED_TOTAL);
        let refusal = "the ilp engine works in floating point, and is not trusted with coefficients above 10^6 or totals above 10^8";
        moderate
            .then_some(())
            .ok_or_else(|| Error::undecided(refusal))
    };
    if !objective.terms.is_empty() {
        trusted(0)?;
    }
    let quick = (program.rows.len() < MANY_ROWS)
        .then(|| solve(program, objective, budget.within(PATIENCE)));
    let outcome = match quick {
        None | Some(Outcome::OutOfTime) if !budget.is_spent() => {
            solve_in_background(program, objective, budget)
        }
        outcome => outcome.unwrap_or(Outcome::OutOfTime),
    };
    match outcome {
        Outcome::Optimal(columns) if program.accepts(&columns) => {
            if !objective.terms.is_empty() {
                trusted((objective.value(&columns) - objective.constant).unsigned_abs())?;
            }
            Ok(Some(columns))
        }
        Outcome::Infeasible => Ok(trusted(0).map(|()| None)?),
        Outcome::OutOfTime => Err(Stop::Limit(None)),
        Outcome::Optimal(_) | Outcome::Failed => {
            Err(trusted(0).err().unwrap_or_else(inexact).into())
        }
    }
}

enum Outcome {
    Optimal(Vec<i64>),
    Infeasible,
    OutOfTime,
    Failed,
}

fn solve_in_background(program: &Program, objective: &Linear, budget: Budget) -> Outcome {
    let (sender, receiver) = mpsc::channel();
    let (program, objective) = (program.clone(), objective.clone());
    let work = budget.work();
    std::thread::spawn(move || {
        budget.catch_up(work);
        sender.send(solve(&program, &objective, budget)).is_ok()
    });
    loop {
        let started = std::time::Instant::now();
        let received = receiver.recv_timeout(Duration::from_millis(20));
        budget.charge(started.elapsed());
        match received {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Disconnected) => return Outcome::Failed,
            Err(RecvTimeoutError::Timeout) if budget.is_spent() => return Outcome::OutOfTime,
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
}

fn solve(program: &Program, objective: &Linear, budget: Budget) -> Outcome {
    // A row without terms is kept only when it is violated.
    if program.rows.iter().any(|row| row.0.terms.is_empty()) {
        return Outcome::Infeasible;
    }
    if budget.is_spent() {
        return Outcome::OutOfTime;
    }
    let mut variables = ProblemVariables::new();
    let columns = program.columns.iter().map(|column| {
        let bounded = variable()
            .min(column.bounds.low as f64)
            .max(column.bounds.high as f64);
        variables.add(if column.integer {
            bounded.integer()
        } else {
            bounded
        })
    });
    let columns = columns.collect_vec();
    let expression = |linear: &Linear| {
        let mut sum = Expression::with_capacity(linear.terms.len());
        linear
            .terms
            .iter()
            .for_each(|&(column, weight)| sum.add_mul(weight as f64, columns[column]));
        sum
    };
    let mut model = variables
        .minimise(expression(objective))
        .using(good_lp::microlp);
    for (row, relation) in &program.rows {
        let (sum, bound) = (expression(row), -row.constant as f64);
        model.add_constraint(if *relation == Relation::Equal {
            sum.eq(bound)
        } else {
            sum.leq(bound)
        });
    }
    if let Some(time) = budget.remaining() {
        model = model.with_time_limit(time.as_secs_f64());
    }
    match model.solve() {
        Ok(solution) if matches!(solution.status(), SolutionStatus::Optimal) => Outcome::Optimal(
            columns
                .iter()
                .map(|&column| solution.value(column).round() as i64)
                .collect(),
        ),
        Ok(_) => Outcome::OutOfTime,
        Err(ResolutionError::Infeasible) => Outcome::Infeasible,
        Err(_) if budget.is_spent() => Outcome::OutOfTime,
        Err(_) => Outcome::Failed,
    }
}
