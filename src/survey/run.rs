//! Works through a shard's pieces in order, journaling each, from wherever the journal ends.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::findings::Findings;
use super::folder::{Folder, Header};
use super::identity::{Identity, Job};
use super::plan::{Method, Piece, Plan, Work};
use super::results::{Example, Lead, Results, Standing};
use super::shard::Shard;
use crate::audit::{
    Coverage, Covered, Mode, Settings, Tally, Unit, Worker, check_samples, conclude, in_order,
    lightest_alone,
};
use crate::budget::Budget;
use crate::candidate::{Candidate, Kind};
use crate::error::{Decided, Result};
use crate::space::Scope;

/// How long a crash waits to be journaled, in case the whole run is being stopped.
const SIGNAL_DELAY: Duration = Duration::from_millis(50);
const RESUME: &str = "what was finished is kept; the same command resumes the run";

pub struct Run<'a> {
    scope: &'a Scope<'a>,
    candidates: &'a [Candidate],
    plan: Plan,
    pub header: Header,
}

/// One piece's line in the journal.
#[derive(Serialize, Deserialize)]
struct Record {
    /// For each candidate that met the piece: its place, its tally, and a failure that is its
    /// least so far.
    tallies: Vec<(usize, Tally, Option<Lead>)>,
}

/// The sum of the pieces that are done.
struct Progress<'a> {
    results: Results,
    /// A candidate stops at its first failure, unless the run is to keep going.
    stopped: &'a [AtomicBool],
    keep_going: bool,
    pieces: usize,
    extent: u128,
}

impl Progress<'_> {
    fn add(&mut self, piece: &Piece, tallies: impl Iterator<Item = (usize, Tally)>) {
        for (place, tally) in tallies {
            let Some(standing) = self.results.standings.get_mut(place) else {
                continue;
            };
            self.stopped[place].store(!self.keep_going && tally.failures > 0, Ordering::Relaxed);
            standing.tallies[piece.size].merge(tally);
        }
        self.results.draws += piece.draws();
        self.pieces += 1;
        self.extent += piece.extent();
    }

    fn is_stopped(&self, place: usize) -> bool {
        self.stopped[place].load(Ordering::Relaxed)
    }

    fn all_stopped(&self) -> bool {
        (0..self.stopped.len()).all(|place| self.is_stopped(place))
    }
}

impl<'a> Run<'a> {
    /// `command` is recorded, to show.
    pub fn new(
        job: Job,
        scope: &'a Scope<'a>,
        candidates: &'a [Candidate],
        settings: &Settings,
        shard: Shard,
        command: String,
    ) -> Result<Self> {
        let plan = Plan::new(job, scope, candidates, settings)?;
        let identity = Identity::new(job, scope, candidates, settings)?;
        Ok(Self {
            scope,
            candidates,
            plan,
            header: Header {
                command,
                shard,
                identity,
            },
        })
    }

    /// The findings, and whether there is no work left.
    pub fn execute(&self, out: Option<&Path>, settings: &Settings) -> Result<(Findings, bool)> {
        let mut folder = out
            .map(|path| Folder::open(path, &self.header))
            .transpose()?;
        // A survey's work is fixed, so it has no default budget.
        let settings = &match settings.coverage {
            Coverage::Default => Settings {
                coverage: Coverage::Exhaustive,
                ..settings.clone()
            },
            _ => settings.clone(),
        };
        let budget = settings.budget();
        check_samples(self.scope.problem, budget.share(0.2))?;
        let stopped = self
            .candidates
            .iter()
            .map(|_| AtomicBool::new(false))
            .collect_vec();
        let standing = |candidate| Standing::new(candidate, self.plan.sizes.len());
        let mut progress = Progress {
            results: Results {
                sizes: self.plan.sizes.clone(),
                draws: 0,
                standings: self.candidates.iter().map(standing).collect(),
            },
            stopped: &stopped,
            keep_going: settings.keep_going,
            pieces: 0,
            extent: 0,
        };
        if let Some(folder) = &mut folder {
            self.recall(folder, &mut progress)?;
        }
        self.advance(folder.as_mut(), &mut progress, settings, budget)?;

        let next = self.plan.pieces(self.header.shard).nth(progress.pieces);
        let is_done = next.is_none() || progress.all_stopped();
        let mut results = progress.results;
        for (standing, stopped) in results.standings.iter_mut().zip(&stopped) {
            let sizes = standing.tallies.len();
            let reached = next.as_ref().map_or(sizes, |piece| piece.size);
            let reached = if stopped.load(Ordering::Relaxed) {
                0
            } else {
                reached
            };
            standing.tallies[reached..]
                .iter_mut()
                .for_each(|tally| tally.unfinished = true);
        }
        self.find_examples(&mut results, settings, budget)?;
        let is_done = is_done && !Budget::ambient().is_interrupted();
        if let Some(folder) = folder.filter(|_| is_done) {
            folder
                .finish(&results)
                .map_err(|error| error.note(RESUME))?;
        }
        Ok((
            Findings::new(self.scope, self.header.clone(), results)?,
            is_done,
        ))
    }

    fn recall(&self, folder: &mut Folder, progress: &mut Progress) -> Result<()> {
        let mut pieces = self.plan.pieces(self.header.shard);
        folder.journal.replay(|record: Record| {
            let restore = |(place, mut tally, lead): (usize, Tally, Option<Lead>)| {
                tally.smallest = lead.map(|lead| lead.restore(self.scope)).transpose()?;
                Ok((place, tally))
            };
            let tallies = record
                .tallies
                .into_iter()
                .map(restore)
                .collect::<Result<Vec<_>>>()?;
            if let Some(piece) = pieces.next() {
                progress.add(&piece, tallies.into_iter());
            }
            Ok(())
        })
    }

    fn advance(
        &self,
        mut folder: Option<&mut Folder>,
        progress: &mut Progress,
        settings: &Settings,
        budget: Budget,
    ) -> Result<()> {
        if progress.all_stopped() {
            return Ok(());
        }
        let (shard, stopped) = (self.header.shard, progress.stopped);
        let pieces = self.plan.pieces(shard).skip(progress.pieces);
        let extent = self.plan.extent() as f64 / shard.count as f64;
        // Threads read `stopped` only to save work; what counts is decided in `commit`.
        let work = |worker: &mut Worker, piece: Piece| {
            let open = stopped
                .iter()
                .positions(|stopped| !stopped.load(Ordering::Relaxed));
            let open = open.collect_vec();
            let tallies = self.examine(worker, &piece, &open, settings, budget)?;
            Ok((piece, open.into_iter().zip(tallies).collect_vec()))
        };
        let commit = |(piece, mut tallies): (Piece, Vec<(usize, Tally)>)| {
            tallies.retain(|tally| !progress.is_stopped(tally.0));
            // A scheduler signals a job's processes one by one, so a program may die of it first.
            let crashed = |tally: &(usize, Tally)| {
                tally.1.kinds.contains_key(&Kind::Crash) && self.candidates[tally.0].is_program()
            };
            if folder.is_some() && tallies.iter().any(crashed) {
                std::thread::sleep(SIGNAL_DELAY);
            }
            if Budget::ambient().is_interrupted() {
                return Ok(ControlFlow::Break(()));
            }
            if tallies.iter().any(|tally| tally.1.unfinished) && budget.is_spent() {
                // The piece will be counted when it is done again, but a failure is a failure.
                for (place, tally) in tallies {
                    let total = &mut progress.results.standings[place].tallies[piece.size];
                    tally
                        .smallest
                        .into_iter()
                        .for_each(|failure| total.offer(failure));
                }
                return Ok(ControlFlow::Break(()));
            }
            if let Some(folder) = &mut folder {
                let record = self.record(&progress.results, &piece, &tallies)?;
                folder
                    .journal
                    .append(&record)
                    .map_err(|error| error.note(RESUME))?;
            }
            progress.add(&piece, tallies.into_iter());
            if let Some(show) = &settings.progress {
                let tallies = progress
                    .results
                    .standings
                    .iter()
                    .map(|standing| &standing.tallies);
                let checked =
                    tallies.map(|tallies| tallies.iter().map(|tally| tally.checked).sum());
                show(
                    checked.max().unwrap_or(0),
                    Some(progress.extent as f64 / extent),
                );
            }
            Ok(match progress.all_stopped() {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            })
        };
        in_order(
            pieces,
            settings.jobs,
            || Worker::new(self.scope, settings),
            work,
            commit,
        )
    }

    fn examine(
        &self,
        worker: &mut Worker,
        piece: &Piece,
        open: &[usize],
        settings: &Settings,
        budget: Budget,
    ) -> Result<Vec<Tally>> {
        let candidates = open
            .iter()
            .map(|&place| &self.candidates[place])
            .collect_vec();
        let mode = Mode {
            stop_at_failure: !settings.keep_going,
            sample_choices: matches!(piece.work, Work::Unit(Unit::Random { .. })),
            ..Mode::default()
        };
        let (sampler, seed) = (&mut worker.sampler, settings.seed);
        let drawn = match &piece.work {
            Work::Unit(unit) => return worker.run(unit, &candidates, mode, budget),
            Work::Draw {
                block,
                method: Method::Mixed,
                stream,
                count,
            } => sampler.mixed(block, seed, *stream, *count, budget),
            Work::Draw {
                block,
                stream,
                count,
                ..
            } => sampler.uniform(block, seed, *stream, *count, budget),
        };
        match drawn.decided()? {
            Some(batch) => worker.run(&Unit::Listed(vec![batch]), &candidates, mode, budget),
            None => Ok(vec![
                Tally {
                    unfinished: true,
                    ..Tally::default()
                };
                open.len()
            ]),
        }
    }

    fn record(
        &self,
        results: &Results,
        piece: &Piece,
        tallies: &[(usize, Tally)],
    ) -> Result<Record> {
        let entry = |(place, tally): &(usize, Tally)| {
            let least = &results.standings[*place].tallies[piece.size].smallest;
            let news = tally.smallest.as_ref().filter(|failure| {
                least.as_ref().is_none_or(|least| {
                    failure.instance < least.instance || failure.kind != least.kind
                })
            });
            let lead = news
                .map(|failure| Lead::of(self.scope, failure))
                .transpose()?;
            Ok((*place, tally.clone(), lead))
        };
        let tallies = tallies.iter().map(entry).collect::<Result<_>>()?;
        Ok(Record { tallies })
    }

    /// Confirms and minimizes each candidate's least failure.
    fn find_examples(
        &self,
        results: &mut Results,
        settings: &Settings,
        budget: Budget,
    ) -> Result<()> {
        let is_swept = results
            .sizes
            .iter()
            .all(|size| size.method == Method::Exhaustive);
        let mut totals = Vec::new();
        for (candidate, standing) in self.candidates.iter().zip(&mut results.standings) {
            let mut total = standing.total();
            if total.packed > 0 && total.smallest.is_none() {
                let alone = lightest_alone(self.scope, candidate, settings, budget)?;
                standing.alone = alone.checked;
                total.smallest = alone.smallest;
            }
            let whole = is_swept && self.header.shard == Shard::WHOLE && !total.unfinished;
            totals.push((
                total,
                Covered {
                    whole,
                    ..Covered::default()
                },
            ));
        }
        let candidates = self.candidates.iter().collect_vec();
        let outcomes = conclude(self.scope, &candidates, totals, settings, budget)?;
        for (standing, outcome) in results.standings.iter_mut().zip(outcomes) {
            standing.example = outcome.counterexample.map(Example::of);
        }
        Ok(())
    }
}
