//! What the ledger concludes about one candidate.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::failure::Counterexample;
use super::tally::Tally;
use crate::ir::{IndexRange, Ratio};
use crate::space::{Block, Scope, Statement};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Passed,
    Failed,
    Undecided,
}

/// Where the judged instances came from.
#[derive(Clone, Debug, Default)]
pub struct Covered {
    /// How many came from the walk by weight, and a weight below which none was left out.
    pub by_weight: u64,
    pub below_weight: Option<u128>,
    pub extreme: u64,
    pub ran_extremes: bool,
    pub random: u64,
    /// How many of the lightest a program also got in runs of their own.
    pub alone: u64,
    /// They came from a file.
    pub given: bool,
}

/// The largest instance that was judged.
#[derive(Clone, Debug, Serialize)]
pub struct Reached {
    pub cells: usize,
    /// As in `n = 5`; empty when no input decides a size.
    pub shape: String,
    /// Each input that decides a size: its name, its value, and the top of its range.
    #[serde(skip)]
    pub sizes: Vec<(String, i64, i64)>,
}

impl Reached {
    /// `None` when no input is an array.
    pub(super) fn of(scope: &Scope, block: &Block) -> Option<Self> {
        let model = &scope.problem.model;
        block.inputs.iter().find(|input| input.base_weight() > 0)?;
        let mut sizes = Vec::new();
        // Each top is noted as it is taken, so it does not matter if their block cannot be built.
        drop(scope.block(
            &mut |_, _, lengths| Some(IndexRange::of_length(lengths.hull()?.1 as usize)),
            &mut |index, input| {
                let (top, own) = (input.domain.hull()?.1, &block.inputs[index]);
                let decides_size = |other: &crate::lang::Declaration| {
                    other.rank > 0 && other.needs.contains(&index)
                };
                if let Some(field) = own.fixed.as_ref().filter(|_| own.base_weight() == 0)
                    && field.cells.len() == 1
                    && model.inputs().iter().any(decides_size)
                {
                    sizes.push((model.inputs()[index].name.clone(), field.cells.get(0), top));
                }
                Some(vec![top; input.cells.len()])
            },
        ));
        Some(Self {
            cells: block.cell_count(),
            shape: block.describe(model),
            sizes,
        })
    }
}

/// The worst ratio among the instances that were tried. Others may be worse.
#[derive(Clone, Debug)]
pub struct WorstSeen {
    pub ratio: Ratio,
    /// `None` when every answer was best.
    pub example: Option<Counterexample>,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub problem: String,
    pub candidate: String,
    pub is_reference: bool,
    pub has_only_inputs: bool,
    pub cross_check: bool,
    pub verdict: Verdict,
    pub scope: Statement,
    pub exhaustive: bool,
    /// It passed, and the model bears that out for the whole scope.
    pub is_certified: bool,
    /// A program passed some cases only in runs of many.
    pub packed: bool,
    /// It passed, but the budget reached few instances beyond the lightest.
    pub is_thin: bool,
    /// How far an audit that left part of its scope got.
    pub largest: Option<Reached>,
    pub tally: Tally,
    pub covered: Covered,
    /// What a right answer has to be: of feasibility, optimality and lexicographic order.
    pub properties: Vec<&'static str>,
    pub seed: u64,
    pub counterexample: Option<Counterexample>,
    /// The failure that the user brought, where the counterexample was shrunk from it.
    pub given: Option<Counterexample>,
    /// Under `--worst`, unless it failed.
    pub worst: Option<WorstSeen>,
    pub notes: Vec<String>,
    /// The inputs whose ranges go further than could be judged, in words.
    pub obstacles: Vec<String>,
    /// The limit for one run of a program.
    pub timeout: Duration,
    /// Why the verdict is undecided.
    pub limit: Option<String>,
    /// Where all failures were to be counted: why some may be missing.
    pub undercount: Option<String>,
}

impl Outcome {
    /// It is left out where the ledger has taken its ratios back.
    pub fn with_worst(self, worst: Option<WorstSeen>) -> Self {
        let worst = worst.filter(|_| self.tally.finds.worst.is_some());
        Self { worst, ..self }
    }
}
