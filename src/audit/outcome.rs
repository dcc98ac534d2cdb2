//! What an audit concludes, and the rules by which it may say so.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::counterexample::Counterexample;
use super::settings::{Coverage, DEFAULT_BUDGET, Settings};
use super::tally::Tally;
use crate::budget::Budget;
use crate::space::{Block, Scope, Statement};

const FEW_RANDOM: u64 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Passed,
    Failed,
    Undecided,
}

/// Which instances a tally is about.
#[derive(Clone, Debug, Default)]
pub struct Covered {
    /// Every valid instance in scope was handed to the candidate.
    pub whole: bool,
    /// How many came from the walk by weight, and a weight below which none was left out.
    pub by_weight: u64,
    pub below_weight: Option<u128>,
    pub random: u64,
    /// How many of the lightest a program also got in runs of their own, and whether that was all.
    pub alone: u64,
    pub all_alone: bool,
    /// A walk has already shown the tally's least failure to be the smallest.
    pub smallest: bool,
    /// The scope is too large to sweep.
    pub too_large: bool,
    /// The instances came from a file.
    pub given: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Size {
    pub cells: usize,
    /// As in `n = 5`; empty when no input decides a size.
    pub shape: String,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub problem: String,
    pub candidate: String,
    pub cross_check: bool,
    pub verdict: Verdict,
    pub scope: Statement,
    pub exhaustive: bool,
    /// A program passed some cases only in company.
    pub packed: bool,
    /// It passed, but the budget reached few instances beyond the lightest.
    pub is_thin: bool,
    /// How far a default audit that left part of its scope got.
    pub largest: Option<Size>,
    pub tally: Tally,
    pub covered: Covered,
    /// What a right answer has to be: of feasibility, optimality and lexicographic order.
    pub properties: Vec<&'static str>,
    pub seed: u64,
    pub counterexample: Option<Counterexample>,
    /// Why the verdict is undecided.
    pub limit: Option<String>,
}

/// Whether the budget ended on a run that took much of it, and far longer than the others.
fn may_hang(tally: &Tally, settings: &Settings) -> bool {
    let usual = tally.time.div_f64(tally.checked.max(1) as f64);
    tally.cut_off > (settings.time.unwrap_or(DEFAULT_BUDGET) / 4).max(10 * usual)
}

impl Outcome {
    pub fn new(
        scope: &Scope,
        candidate: &str,
        mut tally: Tally,
        covered: Covered,
        counterexample: Option<Counterexample>,
        settings: &Settings,
    ) -> Self {
        let skipped = || {
            tally
                .limit
                .as_ref()
                .map(|limit| format!("{} instances could not be judged: {limit}", tally.undecided))
        };
        let ran_out = || "the time limit ended the run before the scope was covered".to_owned();
        let limit = match settings.coverage {
            _ if Budget::ambient().is_interrupted() => Some("interrupted".to_owned()),
            _ if tally.checked == 0 && covered.whole && tally.undecided == 0 => {
                Some("no instance in range is valid".to_owned())
            }
            Coverage::Default if !covered.whole && may_hang(&tally, settings) => Some(format!(
                "the time limit stopped a run of the program after {:.1} s, before its timeout; \
                 raise --time or lower --timeout",
                tally.cut_off.as_secs_f64()
            )),
            Coverage::Default if tally.refused && !settings.oracles.is_empty() => skipped(),
            Coverage::Default if tally.checked <= tally.undecided => {
                Some(skipped().unwrap_or_else(|| {
                    "no valid instance was judged within the time limit".to_owned()
                }))
            }
            Coverage::Default if !covered.whole && covered.random == 0 => Some(
                "only the lightest instances were judged, and no random one; \
                 raise --time or narrow --range"
                    .to_owned(),
            ),
            Coverage::Default => None,
            Coverage::Exhaustive if covered.too_large => {
                Some("the scope is too large to cover; narrow it with --range".to_owned())
            }
            Coverage::Exhaustive if !covered.whole => Some(ran_out()),
            Coverage::Exhaustive if tally.sampled > 0 => {
                Some("the rule has too many choices to try them all".to_owned())
            }
            Coverage::Exhaustive => skipped(),
            Coverage::Random(count) if tally.checked >= count => None,
            Coverage::Random(_) if tally.unfinished || settings.time.is_some() => {
                skipped().or_else(|| Some(ran_out()))
            }
            Coverage::Random(count) => skipped().or_else(|| {
                Some(format!(
                    "only {} of {count} valid instances were found",
                    tally.checked
                ))
            }),
        };
        let verdict = match (&counterexample, &limit) {
            (Some(_), _) => Verdict::Failed,
            (None, Some(_)) => Verdict::Undecided,
            (None, None) => Verdict::Passed,
        };
        tally.failures = tally.failures.max(counterexample.is_some().into());
        let model = &scope.problem.model;
        let properties = [
            ("feasibility", true),
            ("optimality", model.sense().is_some()),
            ("lexicographic order", model.has_tie_break()),
        ];
        let is_partial = settings.coverage == Coverage::Default && !covered.whole;
        let has_array = |block: &&Arc<Block>| block.inputs.iter().any(|input| input.bulk() > 0);
        let largest = tally.largest.as_ref().filter(has_array);
        let largest = largest.filter(|_| is_partial && verdict != Verdict::Failed);
        Self {
            largest: largest.map(|block| Size {
                cells: block.width(),
                shape: block.describe(model),
            }),
            problem: scope.problem.name.clone(),
            candidate: candidate.to_owned(),
            cross_check: settings.cross_check,
            verdict,
            scope: scope.statement.clone(),
            exhaustive: covered.whole && tally.is_thorough() && tally.checked > 0,
            packed: tally.packed > 0 && !covered.all_alone,
            is_thin: verdict == Verdict::Passed && is_partial && covered.random < FEW_RANDOM,
            properties: properties
                .into_iter()
                .filter(|property| property.1)
                .map(|property| property.0)
                .collect(),
            seed: settings.seed,
            limit: limit.filter(|_| verdict == Verdict::Undecided),
            tally,
            covered,
            counterexample,
        }
    }
}
