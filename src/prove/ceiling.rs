//! A weaker bound for a worst ratio that was not settled in time. The further a bound is from the
//! truth, the sooner its cases close, so ever tighter ones are tried until the time is up.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::prover::{Prover, Seen};
use super::race::questions;
use crate::budget::Budget;
use crate::error::{Decided, Result};
use crate::ir::{Ratio, Sense};
use crate::query::{each_piece, find, first_answer};
use crate::questions::{Method, Question, Symmetries};
use crate::space::Block;

/// The bounds that are tried, as the larger objective over the smaller.
const LADDER: [(i64, i64); 12] = [
    (10, 1),
    (5, 1),
    (3, 1),
    (2, 1),
    (7, 4),
    (3, 2),
    (7, 5),
    (4, 3),
    (5, 4),
    (6, 5),
    (11, 10),
    (21, 20),
];

/// The tightest of them that is shown for the `blocks` that are left, and so for the whole scope.
pub fn ceiling(
    prover: &Prover,
    blocks: &[Arc<Block>],
    seen: &Seen,
    budget: Budget,
) -> Result<Option<Ratio>> {
    let limit = seen.approach.as_ref().map(|ray| ray.0.limit);
    let Some(floor) = limit.or(seen.worst.as_ref().map(|record| record.0)) else {
        return Ok(None);
    };
    let (mut shown, mut symmetries) = (
        None,
        blocks
            .iter()
            .map(|_| Symmetries::default())
            .collect::<Vec<_>>(),
    );
    for (high, low) in LADDER {
        let ratio = match prover.rule.subject.model.sense() {
            Some(Sense::Maximize) => Ratio {
                got: low,
                best: high,
            },
            _ => Ratio {
                got: high,
                best: low,
            },
        };
        if !ratio.is_worse_than(floor) {
            break;
        }
        for (block, symmetries) in blocks.iter().zip(&mut symmetries) {
            let flow = each_piece(prover.rule.subject, block, budget, &mut |mut piece| {
                piece.method = Method::Cases(None);
                let mut questions = questions(prover, &piece, symmetries, budget)?;
                let mut faults = if shown.is_none() {
                    prover.faults()
                } else {
                    Vec::new()
                };
                let worse = [questions.condition(Question::Worse(ratio))];
                let fails = first_answer(&piece, &mut questions, &mut faults, 1, budget)?.is_some()
                    || find(&piece, &questions, &worse, budget, &|| false)?.is_some();
                Ok(if fails {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                })
            });
            if flow.decided()?.is_none_or(|flow| flow.is_break()) {
                return Ok(shown);
            }
        }
        shown = Some(ratio);
    }
    Ok(shown)
}
