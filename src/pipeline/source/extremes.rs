//! The ends of the ranges: the largest sizes with the most awkward values, and the most cases in
//! one run. A program is run on each even where its answer cannot be judged, so that a crash or
//! a timeout shows.

use std::time::Duration;

use super::unit::{Allowance, Examine, Feedback, Label, Next, Source, Tools, Unit};
use crate::budget::Budget;
use crate::candidate::{Care, Setup};
use crate::error::{Decided, Result};
use crate::pipeline::tally::Tally;
use crate::sample::{Extreme, Limit, Sampler};
use crate::space::{Batch, Instance};

/// What the judge gets for an instance once it has stalled on one.
const GLANCE: Duration = Duration::from_millis(50);
/// The work for making one.
const BUILDING: Duration = Duration::from_millis(1500);
const MAX_CASES: usize = 200_000;
/// The cases of the longest run are small, and so many are different.
const CASE_SIZE: u64 = 12;
const BLOCKS: u64 = 32;
const CASES_PER_BLOCK: usize = 8;

pub struct Extremes {
    left: std::vec::IntoIter<Extreme>,
    /// The format, while its longest run is still to come.
    packed_format: Option<(String, usize)>,
    /// The work for judging one, for as long as `judging` lasts.
    patience: Duration,
    judging: Budget,
}

impl Extremes {
    /// `packs` says that a candidate starts processes. Once `judging` is spent, the rest are
    /// still run, but the judge gets only a glance at each.
    pub fn new(sampler: &Sampler, setup: Setup, packs: bool, judging: Budget) -> Result<Self> {
        let cases = setup.format.cases.filter(|&cases| packs && cases > 1);
        Ok(Self {
            left: sampler
                .extremes(judging.renewed().within(BUILDING))?
                .into_iter(),
            packed_format: cases.map(|cases| (setup.format.name.clone(), cases.min(MAX_CASES))),
            patience: judging.remaining().unwrap_or_default().max(GLANCE),
            judging,
        })
    }
}

impl Source for Extremes {
    fn next_unit(&mut self, budget: Budget) -> Result<Next> {
        let patience = if self.judging.is_spent() {
            GLANCE
        } else {
            self.patience
        };
        let mut unit = if budget.is_spent() {
            return Ok(Next::Stopped);
        } else if let Some((format, cases)) = self.packed_format.take() {
            let mut unit = Unit::new(0, move |tools, budget, examine| {
                longest_run(tools, &format, cases, budget, examine)
            });
            unit.label.name = Some("the most cases in one run".to_owned());
            unit.care = Some(Care::Together);
            unit
        } else if let Some(extreme) = self.left.next() {
            let name = Some(extreme.name.clone());
            let mut unit = Unit::new(0, move |tools, budget, examine| {
                let built = tools
                    .sampler
                    .extreme(&extreme, tools.seed, budget.within(BUILDING));
                match built.within_limits()?.flatten() {
                    Some(instance) => examine(&[Batch::of(&instance)]).map(drop),
                    None => Ok(()),
                }
            });
            unit.label.name = name;
            unit
        } else {
            return Ok(Next::Exhausted);
        };
        unit.allowance = Some(Allowance {
            unit: 10 * GLANCE,
            instance: patience,
        });
        Ok(Next::Unit(unit))
    }

    fn hear(&mut self, _: &Label, _: Feedback, tallies: &[(usize, Tally)]) {
        let has_stalled =
            |(_, tally): &(usize, Tally)| tally.checked == 0 && tally.gaps.undecided > 0;
        if tallies.iter().all(has_stalled) {
            self.patience = GLANCE;
        }
    }
}

fn longest_run(
    tools: &mut Tools,
    format: &str,
    most: usize,
    budget: Budget,
    examine: &mut Examine,
) -> Result<()> {
    let (problem, sampler) = (tools.scope.problem, &tools.sampler);
    let limit = |is_size| {
        if is_size {
            Limit::AtMost(CASE_SIZE)
        } else {
            Limit::NONE
        }
    };
    let limits = Vec::from_iter(sampler.quantities()?.iter().map(|one| limit(one.is_size)));
    let mut cases: Vec<Instance> = Vec::new();
    for block in 0..BLOCKS {
        let drawn = sampler.batch(
            &limits,
            tools.seed,
            block,
            CASES_PER_BLOCK,
            budget.within(GLANCE),
        );
        let drawn = drawn.within_limits()?.flatten();
        // A range that begins at large sizes is no place for thousands of cases.
        let small = drawn.filter(|batch| batch.block.cell_count() as u64 <= CASE_SIZE.pow(3));
        cases.extend(
            small
                .iter()
                .flat_map(|batch| (0..batch.len()).map(|index| batch.instance(index))),
        );
    }
    if cases.is_empty() {
        return Ok(());
    }
    let run = || cases.iter().cycle().take(most);
    let count = problem.cases_in_run(problem.format(Some(format))?, run().map(Instance::fields))?;
    examine(&Batch::group(run().take(count).cloned())).map(drop)
}
