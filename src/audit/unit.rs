//! Pieces of work. Unless one is paced, its instances depend on nothing but the piece itself.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;

use super::examiner::{Examiner, Mode};
use super::pace::{Pace, lane};
use super::pass::PROCESS_UNIT;
use super::settings::Settings;
use super::tally::Tally;
use crate::budget::Budget;
use crate::candidate::{Candidate, Subject};
use crate::error::{Cause, Result};
use crate::problem::Problem;
use crate::sample::Sampler;
use crate::space::{Batch, Block, Cursor, Scope};

/// The most cells that are held at a time.
pub(super) const BATCH_CELLS: usize = 1 << 15;
/// A block is cut into at most this many stretches for each shard.
const MAX_STRETCHES: u128 = 1 << 16;
const RANDOM_UNIT: u64 = 64;

pub enum Unit {
    /// The valid instances at these positions of a block.
    Stretch {
        block: Arc<Block>,
        positions: Range<u128>,
    },
    /// A seeded draw; with a `pace`, cut to what time allows and followed by neighbors of its
    /// close calls.
    Random {
        index: u64,
        count: usize,
        pace: Option<Arc<Pace>>,
    },
    Listed(Vec<Batch>),
}

/// Cuts the blocks into stretches of about `grain` positions. A block's number of stretches is a
/// multiple of `shards` if it has that many positions, so taking them in turn shares it evenly.
pub fn stretches(
    blocks: &[Arc<Block>],
    grain: u128,
    shards: u128,
) -> impl Iterator<Item = Unit> + Send + '_ {
    blocks.iter().flat_map(move |block| {
        let size = block.size();
        let count = (size.div_ceil(grain * shards).min(MAX_STRETCHES) * shards).min(size);
        let edge = move |piece: u128| size / count * piece + (size % count).min(piece);
        (0..count).map(move |piece| Unit::Stretch {
            block: block.clone(),
            positions: edge(piece)..edge(piece + 1),
        })
    })
}

/// How many positions make a stretch of reasonable length for these candidates.
pub fn grain(problem: &Problem, candidates: &[&Candidate], settings: &Settings) -> Result<u128> {
    let packs = problem.format(settings.format.as_deref())?.cases.is_some();
    let is_algorithm = |candidate: &&Candidate| matches!(candidate.subject, Subject::Algorithm(_));
    Ok(
        if !packs && candidates.iter().any(|candidate| candidate.is_program()) {
            PROCESS_UNIT as u128
        } else if settings.cross_check || !candidates.iter().all(is_algorithm) {
            1000
        } else {
            1 << 13
        },
    )
}

/// Units of `count` random instances in all; without a count, paced units that never end.
pub fn draws(count: Option<u64>) -> impl Iterator<Item = Unit> + Send {
    let total = count.unwrap_or(u64::MAX);
    let pace = count.is_none().then(Arc::default);
    (0..total.div_ceil(RANDOM_UNIT)).map(move |index| Unit::Random {
        index,
        count: RANDOM_UNIT.min(total - index * RANDOM_UNIT) as usize,
        pace: pace.clone(),
    })
}

/// One thread's means to turn units into tallies.
pub struct Worker<'s> {
    pub examiner: Examiner<'s>,
    pub sampler: Sampler<'s>,
    cursor: Option<Cursor<'s>>,
}

impl<'s> Worker<'s> {
    pub fn new(scope: &'s Scope<'s>, settings: &'s Settings) -> Result<Self> {
        Ok(Self {
            examiner: Examiner::new(scope.problem, settings)?,
            sampler: Sampler::new(scope),
            cursor: None,
        })
    }

    /// One tally per candidate. When the budget cuts the unit short, they say `unfinished`.
    pub fn run(
        &mut self,
        unit: &Unit,
        candidates: &[&Candidate],
        mode: Mode,
        budget: Budget,
    ) -> Result<Vec<Tally>> {
        self.examiner.judges.at_random = matches!(unit, Unit::Random { .. });
        let mut round = Round {
            tallies: vec![Tally::default(); candidates.len()],
            candidates,
            mode,
            budget,
        };
        match budget.enforce(|| self.add_up(unit, &mut round)) {
            Err(error) if error.cause() == Cause::Undecided => {
                (round.tallies.iter_mut()).for_each(|tally| tally.unfinished = true)
            }
            ended => ended?,
        }
        Ok(round.tallies)
    }

    fn add_up(&mut self, unit: &Unit, round: &mut Round) -> Result<()> {
        let budget = round.budget;
        match unit {
            Unit::Listed(batches) => drop(round.examine(&mut self.examiner, batches)?),
            Unit::Random {
                index,
                count,
                pace: None,
            } => {
                let seed = self.examiner.settings.seed;
                let drawn = self.sampler.draw(seed, *index, *count, budget)?;
                round.examine(&mut self.examiner, &drawn)?;
            }
            Unit::Random {
                index,
                count,
                pace: Some(pace),
            } => self.explore(*index, *count, pace, round)?,
            Unit::Stretch { block, positions } => {
                let cursor = match self
                    .cursor
                    .take()
                    .filter(|cursor| cursor.block.key == block.key)
                {
                    Some(cursor) => self.cursor.insert(cursor),
                    None => self.cursor.insert(Cursor::new(
                        &self.examiner.problem.model,
                        block.clone(),
                        Budget::ambient(),
                    )?),
                };
                cursor.start_stretch(positions.clone());
                let capacity = (BATCH_CELLS / block.width().max(1)).max(1);
                let mut batch = [Batch::new(block.clone())];
                loop {
                    batch[0].clear();
                    while batch[0].len() < capacity
                        && let Some(cells) = cursor.next(budget)?
                    {
                        batch[0].push(cells);
                    }
                    if batch[0].is_empty() || !round.examine(&mut self.examiner, &batch)? {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// The range's corners in the first unit; then a draw, and neighbors of its close calls.
    fn explore(
        &mut self,
        index: u64,
        count: usize,
        pace: &Arc<Pace>,
        round: &mut Round,
    ) -> Result<()> {
        let (examiner, sampler) = (&mut self.examiner, &mut self.sampler);
        let (seed, budget) = (examiner.settings.seed, round.budget);
        let pacing = |drawn: Instant| Some((pace.clone(), drawn.elapsed()));
        if index == 0 {
            let (started, corners) = (Instant::now(), sampler.corners(budget)?);
            examiner.pacing = pacing(started);
            let goes_on = round.examine(examiner, &corners)?;
            (round.tallies.iter_mut()).for_each(|tally| tally.corners = tally.checked);
            if !goes_on {
                return Ok(());
            }
        }
        let ceilings = round.candidates.iter().map(|one| pace.ceiling(lane(one)));
        let (ceiling, started) = (ceilings.max().unwrap_or(0), Instant::now());
        let drawn = sampler.draw_within(ceiling, seed, index, count, budget);
        for tally in round.tallies.iter_mut() {
            tally.widest_drawn = tally.widest_drawn.max(sampler.widest_spared());
        }
        let drawn = drawn?;
        examiner.pacing = pacing(started);
        if !round.examine(examiner, &drawn)? {
            return Ok(());
        }
        let parents = examiner.close_calls(&drawn, budget)?;
        if !parents.is_empty() {
            let fewest = drawn.iter().map(Batch::len).min().unwrap_or(0);
            let count = fewest.clamp(parents.len(), count / 2 + parents.len());
            let started = Instant::now();
            let children = sampler.mutate(&parents, seed, index, count, budget)?;
            examiner.pacing = pacing(started);
            round.examine(examiner, &children)?;
        }
        Ok(())
    }
}

/// The candidates that work on one unit, with their tallies so far.
struct Round<'a> {
    candidates: &'a [&'a Candidate],
    tallies: Vec<Tally>,
    mode: Mode,
    budget: Budget,
}

impl Round<'_> {
    /// Whether any candidate is left to examine afterwards.
    fn examine(&mut self, examiner: &mut Examiner, batches: &[Batch]) -> Result<bool> {
        let mode = self.mode;
        let goes_on =
            |tally: &Tally| !(tally.unfinished || mode.stop_at_failure && tally.failures > 0);
        let open = self.tallies.iter().positions(goes_on).collect_vec();
        let candidates = open.iter().map(|&place| self.candidates[place]);
        let results = examiner.examine(batches, &candidates.collect_vec(), mode, self.budget)?;
        for (place, tally) in open.into_iter().zip(results) {
            self.tallies[place].merge(tally);
        }
        Ok(self.tallies.iter().any(goes_on))
    }
}
