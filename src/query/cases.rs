//! Puts a question about all instances of a shape to the case split.

use std::time::Duration;

use itertools::Itertools;

use super::sat::Found;
use crate::budget::Budget;
use crate::certificate::format::Approach;
use crate::engine::{Point, Search};
use crate::error::{Error, Result};
use crate::ir::{Node, Ratio};
use crate::questions::{Piece, Questions};
use crate::split::{Trend, along};

/// A search that may give up gets this much work before its progress is looked at.
const GRACE: Duration = Duration::from_millis(500);
/// An instance with a larger cell could overflow where it is replayed.
const MAX_CELL: u128 = 1 << 52;

/// How a case split is to be run.
#[derive(Clone, Copy)]
pub struct Wishes<'a> {
    /// It gives up once it looks like needing more work than this.
    pub allowance: Option<Duration>,
    /// A sum of nodes to make large.
    pub gain: &'a [(i64, Node)],
}

pub fn solve(
    piece: &Piece,
    questions: &Questions,
    conditions: &[Node],
    wishes: Wishes,
    budget: Budget,
    stop: &dyn Fn() -> bool,
) -> Result<Option<Found>> {
    let (formula, started) = (questions.formula(conditions)?, budget.work());
    let gives_up = |share: f64| {
        let is_slow = |allowance: Duration| {
            budget.work() - started > GRACE + allowance.mul_f64(share.min(1.0))
        };
        stop() || wishes.allowance.is_some_and(is_slow)
    };
    let search =
        Search::new(&formula, questions.choices, budget).with_lemmas_from(questions.first_lemma);
    let Some(point) = search.gaining(wishes.gain).until(&gives_up).run()? else {
        return Ok(None);
    };
    let too_large = || {
        Error::undecided("the case split found an instance whose numbers are too large to replay")
    };
    let numbers = |trends: &[Trend], part: fn(&Trend) -> i128| {
        let number = |trend| Some(part(trend)).filter(|number| number.unsigned_abs() < MAX_CELL);
        let numbers = trends.iter().map(|trend| Some(number(trend)? as i64));
        numbers.collect::<Option<Vec<_>>>().ok_or_else(too_large)
    };
    let Point { inputs, vars } = &point;
    let cells = along(&questions.graph, &questions.cells, inputs, vars).ok_or_else(too_large)?;
    let mut instance = piece.first.clone();
    instance.cells = numbers(&cells, |trend| trend.start)?;
    let vars = &vars[..questions.choices + questions.rivals];
    let (starts, slopes) = (
        numbers(vars, |trend| trend.start)?,
        numbers(vars, |trend| trend.slope)?,
    );
    let step = numbers(&cells, |trend| trend.slope)?;
    let ray = step.iter().any(|&slope| slope != 0).then(|| {
        let variables = starts
            .iter()
            .zip(slopes)
            .map(|(&start, slope)| [start, slope])
            .collect_vec();
        let limit = questions.limit(&instance.cells, &step, &variables)?;
        Some(Approach {
            limit,
            step,
            variables,
        })
    });
    Ok(Some(Found {
        ray: ray.flatten(),
        choices: starts[..questions.choices].to_vec(),
        rival: starts[questions.choices..].to_vec(),
        instance,
    }))
}

/// What grows as a run gets worse than `ratio`.
pub fn excess(questions: &Questions, ratio: Ratio) -> Vec<(i64, Node)> {
    let (above, below) = ratio.reduced();
    let sides = questions.clone().sides().into_iter().flatten();
    [below, -above].into_iter().zip(sides).collect()
}
