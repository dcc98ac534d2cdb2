//! A run as a fixed list of units, so that any shard of it can be done anywhere, at any time.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::shard::Shard;
use crate::budget::Budget;
use crate::candidate::Speed;
use crate::error::{Decided, Error, Result};
use crate::pipeline::Pipeline;
use crate::pipeline::source::{MAX_SWEEP, Unit, draws, samples, stretch_length, stretches};
use crate::settings::Coverage;
use crate::space::{Block, Scope};

/// Most scopes list their blocks with less work than this.
const LISTING_WORK: Duration = Duration::from_millis(50);
/// The most sizes in a survey.
const MAX_SIZES: usize = 2_500;
/// By default a size is swept if it has at most so many positions, and else sampled so often.
const DEFAULTS_FOR_ALGORITHMS: (u128, u64) = (1_000_000, 10_000);
const DEFAULTS_FOR_RULES: (u128, u64) = (100_000, 1_000);
const DEFAULTS_FOR_PROGRAMS: (u128, u64) = (1_000, 200);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Job {
    Audit,
    /// With the method for the sizes that are sampled.
    Survey(Method),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Exhaustive,
    Uniform,
    Mixed,
}

impl Method {
    pub fn name(self) -> &'static str {
        ["exhaustive", "uniform", "mixed"][self as usize]
    }
}

/// What gets a tally of its own: a block in a survey, the whole scope in an audit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub label: String,
    pub method: Method,
}

pub struct Plan {
    job: Job,
    pub sizes: Vec<Size>,
    blocks: Vec<Arc<Block>>,
    /// For each size that is sampled.
    samples: u64,
    stretch: u128,
}

impl Plan {
    pub fn new(job: Job, pipeline: Pipeline) -> Result<Self> {
        let (scope, settings) = (pipeline.scope, pipeline.setup.settings);
        let slowest = pipeline
            .candidates
            .iter()
            .map(|one| one.subject.speed())
            .max();
        let (most_swept, samples) = match settings.coverage {
            Coverage::Exhaustive => (u128::MAX, 0),
            Coverage::Random(count) => (count.into(), count),
            Coverage::Default => match slowest {
                Some(Speed::Process) => DEFAULTS_FOR_PROGRAMS,
                Some(Speed::Interpreted) => DEFAULTS_FOR_RULES,
                Some(Speed::Native) | None => DEFAULTS_FOR_ALGORITHMS,
            },
        };
        // A folder is begun even when no time is left, so that its command can resume it.
        let blocks = || match scope
            .blocks(Budget::UNLIMITED.within(LISTING_WORK))
            .decided()?
        {
            Some(blocks) => Ok(blocks),
            None => scope.blocks(settings.budget),
        };
        let too_large = || Error::input("the scope is too large to cover; narrow it with --range");
        let whole = |method| {
            vec![Size {
                label: "all".to_owned(),
                method,
            }]
        };
        let (sizes, blocks) = match (job, settings.coverage) {
            (Job::Audit, Coverage::Default) => {
                return Err(Error::input(
                    "--out, --shard and --slurm need a fixed amount of work; add --exhaustive or --random N",
                ));
            }
            (Job::Audit, Coverage::Random(_)) => (whole(Method::Mixed), Vec::new()),
            (Job::Audit, Coverage::Exhaustive) => {
                (whole(Method::Exhaustive), blocks()?.ok_or_else(too_large)?)
            }
            (Job::Survey(sampling), _) => {
                let blocks = scope
                    .blocks(settings.budget)?
                    .filter(|blocks| blocks.len() <= MAX_SIZES);
                let blocks = blocks.ok_or_else(|| {
                    Error::input(format!(
                        "a survey has at most {MAX_SIZES} sizes; narrow it with --range"
                    ))
                })?;
                let size = |block: &Arc<Block>| Size {
                    label: label(scope, block),
                    method: if block.instance_count() <= most_swept {
                        Method::Exhaustive
                    } else {
                        sampling
                    },
                };
                (blocks.iter().map(size).collect(), blocks)
            }
        };
        let stretch = stretch_length(pipeline.setup, pipeline.candidates.iter());
        let plan = Self {
            job,
            sizes,
            blocks,
            samples,
            stretch,
        };
        match settings.coverage == Coverage::Exhaustive && plan.extent() > MAX_SWEEP {
            true => Err(too_large()),
            false => Ok(plan),
        }
    }

    fn swept(&self, size: usize) -> &[Arc<Block>] {
        match (self.sizes[size].method, self.job) {
            (Method::Exhaustive, Job::Audit) => &self.blocks,
            (Method::Exhaustive, Job::Survey(_)) => &self.blocks[size..=size],
            _ => &[],
        }
    }

    /// The positions and the draws of all shards together.
    pub fn extent(&self) -> u128 {
        let sampled = self
            .sizes
            .iter()
            .filter(|size| size.method != Method::Exhaustive);
        let swept = (0..self.sizes.len()).flat_map(|size| self.swept(size));
        let drawn = sampled.count() as u128 * u128::from(self.samples);
        swept
            .map(|block| block.instance_count())
            .fold(drawn, u128::saturating_add)
    }

    /// Each unit's tag is its size. Draws do not depend on the number of shards, so neither does
    /// the result.
    pub fn units(&self, shard: Shard) -> impl Iterator<Item = Unit> + Send {
        let of_size = move |size: usize| {
            let units: Box<dyn Iterator<Item = Unit> + Send> =
                match (self.sizes[size].method, self.job) {
                    (Method::Exhaustive, _) => Box::new(stretches(
                        self.swept(size),
                        self.stretch,
                        shard.count.into(),
                    )),
                    (_, Job::Audit) => Box::new(draws(self.samples)),
                    (method, _) => Box::new(samples(
                        self.blocks[size].clone(),
                        method == Method::Uniform,
                        self.samples,
                    )),
                };
            units.update(move |unit| unit.label.tag = size)
        };
        shard.takes((0..self.sizes.len()).flat_map(of_size))
    }
}

/// Such as `n = 4`, with the lengths that the model leaves open.
fn label(scope: &Scope, block: &Block) -> String {
    let model = &scope.problem.model;
    let lengths = model
        .inputs()
        .iter()
        .zip(&block.inputs)
        .filter_map(|(declared, input)| {
            let key = format!("length({})", declared.name);
            let dims = input.dims.iter().map(|dim| dim.len()).join("x");
            scope
                .statement
                .range
                .contains_key(&key)
                .then(|| format!("{key} = {dims}"))
        });
    let parts = std::iter::once(block.describe(model)).chain(lengths);
    let label = parts.filter(|part| !part.is_empty()).join(", ");
    if label.is_empty() {
        "all".to_owned()
    } else {
        label
    }
}
