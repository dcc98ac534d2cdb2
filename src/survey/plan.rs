//! A run as a fixed list of pieces, so that any shard of it can be done anywhere, at any time.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::identity::Job;
use super::shard::Shard;
use crate::audit::{Coverage, MAX_SWEEP, Settings, Unit, draws, grain, stretches};
use crate::candidate::{Candidate, Subject};
use crate::error::{Error, Result};
use crate::space::{Block, Scope};

/// The most sizes in a survey.
const MAX_SIZES: usize = 2_500;
/// By default a size is swept if it has at most so many positions, and else sampled so often.
const DEFAULTS_FOR_ALGORITHMS: (u128, u64) = (1_000_000, 10_000);
const DEFAULTS_FOR_RULES: (u128, u64) = (100_000, 1_000);
const DEFAULTS_FOR_PROGRAMS: (u128, u64) = (1_000, 200);
/// The most instances in one draw. Mixed draws are shorter, since each has a style of its own.
const UNIFORM_DRAW: u64 = 500;
const MIXED_DRAW: u64 = 50;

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

pub enum Work {
    Unit(Unit),
    Draw {
        block: Arc<Block>,
        method: Method,
        stream: u64,
        count: usize,
    },
}

pub struct Piece {
    pub size: usize,
    pub work: Work,
}

impl Piece {
    pub fn draws(&self) -> u64 {
        match self.work {
            Work::Draw { count, .. } | Work::Unit(Unit::Random { count, .. }) => count as u64,
            Work::Unit(_) => 0,
        }
    }

    /// Its positions or its draws.
    pub fn extent(&self) -> u128 {
        match &self.work {
            Work::Unit(Unit::Stretch { positions, .. }) => positions.end - positions.start,
            _ => self.draws().into(),
        }
    }
}

pub struct Plan {
    job: Job,
    pub sizes: Vec<Size>,
    blocks: Vec<Arc<Block>>,
    /// For each size that is sampled.
    samples: u64,
    grain: u128,
}

impl Plan {
    pub fn new(
        job: Job,
        scope: &Scope,
        candidates: &[Candidate],
        settings: &Settings,
    ) -> Result<Self> {
        let any = |test: fn(&Candidate) -> bool| candidates.iter().any(test);
        let (most_swept, samples) = match settings.coverage {
            Coverage::Exhaustive => (u128::MAX, 0),
            Coverage::Random(count) => (count.into(), count),
            Coverage::Default if any(Candidate::is_program) => DEFAULTS_FOR_PROGRAMS,
            Coverage::Default if any(|one| matches!(one.subject, Subject::Rule { .. })) => {
                DEFAULTS_FOR_RULES
            }
            Coverage::Default => DEFAULTS_FOR_ALGORITHMS,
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
            (Job::Audit, Coverage::Exhaustive) => (
                whole(Method::Exhaustive),
                scope.blocks()?.ok_or_else(too_large)?,
            ),
            (Job::Survey(sampling), _) => {
                let blocks = scope.blocks()?.filter(|blocks| blocks.len() <= MAX_SIZES);
                let blocks = blocks.ok_or_else(|| {
                    Error::input(format!(
                        "a survey has at most {MAX_SIZES} sizes; narrow it with --range"
                    ))
                })?;
                let size = |block: &Arc<Block>| Size {
                    label: label(scope, block),
                    method: if block.size() <= most_swept {
                        Method::Exhaustive
                    } else {
                        sampling
                    },
                };
                (blocks.iter().map(size).collect(), blocks)
            }
        };
        let grain = grain(scope.problem, &candidates.iter().collect_vec(), settings)?;
        let plan = Self {
            job,
            sizes,
            blocks,
            samples,
            grain,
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
            .map(|block| block.size())
            .fold(drawn, u128::saturating_add)
    }

    pub fn pieces(&self, shard: Shard) -> impl Iterator<Item = Piece> + Send {
        let of_size = move |size: usize| {
            let work = self.work(size, shard.count);
            work.map(move |work| Piece { size, work })
        };
        shard.takes((0..self.sizes.len()).flat_map(of_size))
    }

    /// Draws do not depend on the number of shards, so neither does the result.
    fn work(&self, size: usize, shards: u64) -> Box<dyn Iterator<Item = Work> + Send + '_> {
        let method = self.sizes[size].method;
        let length = match (method, self.job) {
            (Method::Exhaustive, _) => {
                return Box::new(
                    stretches(self.swept(size), self.grain, shards.into()).map(Work::Unit),
                );
            }
            (_, Job::Audit) => return Box::new(draws(Some(self.samples)).map(Work::Unit)),
            (Method::Uniform, _) => UNIFORM_DRAW,
            (Method::Mixed, _) => MIXED_DRAW,
        };
        // Every candidate meets the same instances of a size, whatever else is surveyed.
        let block = &self.blocks[size];
        let mix = |hash: u64, &word: &i64| {
            (hash.rotate_left(23) ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let first_stream = block.key.iter().fold(1, mix);
        Box::new(
            (0..self.samples.div_ceil(length)).map(move |index| Work::Draw {
                block: block.clone(),
                method,
                stream: first_stream.wrapping_add(index),
                count: length.min(self.samples - index * length) as usize,
            }),
        )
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
