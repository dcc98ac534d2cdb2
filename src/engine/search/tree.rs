//! Branch and bound, depth first, on many partial answers at once.
//!
//! Each level holds a batch of partial answers, one to a lane. The next batch is made of the
//! children of those that passed, in order, so answers are met in the order of the steps, as in a
//! plain depth-first search. Working by the batch spreads the cost of interpreting the code, as
//! in Boncz, Zukowski and Nes, "MonetDB/X100: hyper-pipelining query execution", 2005.

use itertools::Itertools;

use super::kernel::{Lane, Mask, Processor};
use super::machine::{Machine, lanes_of, next_lane};
use super::program::{BLOCK, BLOCKS, LANES, Program, Slot};
use super::stages::{MAX_BITS, Stages};
use super::walk::{Incumbent, Step, Walk};
use crate::ir::{Bounds, Domain};

/// How the children of a level's lanes are made.
struct Branching {
    /// In the next level.
    var: Slot,
    domain: Domain,
    bounds: Bounds,
    /// The domain from its least value on, if it fits in a word.
    bits: Option<u64>,
    descends: bool,
    /// `None` where the bounds are all that is known.
    range: Option<[Slot; 2]>,
    taken: Vec<(Slot, u32)>,
}

/// The values of a lane's children that are still to be made: as bits, or else as a range.
#[derive(Clone, Copy, Default)]
struct Pending {
    parent: u8,
    bits: u64,
    range: Option<(i64, i64)>,
}

struct Level {
    /// The check and the bound.
    test: [Slot; 2],
    next: Option<Branching>,
    parents: [u8; LANES],
    /// The lanes that passed and have had no children yet. None is before `block`.
    waiting: Mask,
    block: usize,
    pending: Pending,
}

pub struct Tree<T> {
    machine: Machine<T>,
    levels: Vec<Level>,
    key: Vec<Slot>,
    /// The level whose children come next; `None` before the first run.
    depth: Option<usize>,
    batches: usize,
}

/// A tree with the narrowest lanes that hold its numbers.
pub fn new(stages: &Stages, steps: &[Step], processor: Processor) -> Box<dyn Walk> {
    let program = program(stages);
    match program.magnitude {
        size if size < <i16 as Lane>::MAX => {
            Box::new(Tree::<i16>::new(stages, steps, program, processor))
        }
        size if size < <i32 as Lane>::MAX => {
            Box::new(Tree::<i32>::new(stages, steps, program, processor))
        }
        _ => Box::new(Tree::<i64>::new(stages, steps, program, processor)),
    }
}

pub fn program(stages: &Stages) -> Program {
    let mut var = None;
    let routines = stages.stages.iter().map(|stage| {
        let mut outputs = vec![stage.check, stage.bound];
        match &stage.next {
            Some(next) => outputs.extend(
                next.taken
                    .iter()
                    .map(|taken| taken.0)
                    .chain([next.low, next.high]),
            ),
            None => outputs.extend(&stages.key),
        }
        let next = stage.next.as_ref().map(|next| next.var);
        (std::mem::replace(&mut var, next), outputs)
    });
    Program::new(&stages.graph, &routines.collect_vec(), &[], 0)
}

impl<T: Lane> Tree<T> {
    pub fn new(stages: &Stages, steps: &[Step], program: Program, processor: Processor) -> Self {
        let graph = &stages.graph;
        let levels = stages.stages.iter().enumerate().map(|(level, stage)| {
            let slot = |node| program.slot(graph, level, node);
            let next = stage.next.as_ref().map(|next| {
                let (domain, bounds) = (graph.domain(next.var), graph.bounds(next.var));
                let bit = |value: i64| 1 << (value - bounds.low);
                let is_whole = graph.as_constant(next.low) == Some(bounds.low)
                    && graph.as_constant(next.high) == Some(bounds.high);
                Branching {
                    var: program.slot(graph, level + 1, next.var),
                    bits: (bounds.high.abs_diff(bounds.low) < MAX_BITS)
                        .then(|| domain.values().map(bit).sum()),
                    domain,
                    bounds,
                    descends: steps[level].1,
                    range: (!is_whole).then(|| [slot(next.low), slot(next.high)]),
                    taken: (next.taken.iter().map(|taken| (slot(taken.0), taken.1))).collect(),
                }
            });
            Level {
                test: [slot(stage.check), slot(stage.bound)],
                next,
                parents: [0; LANES],
                waiting: [0; BLOCKS],
                block: 0,
                pending: Pending::default(),
            }
        });
        let key = stages
            .key
            .iter()
            .map(|&node| program.slot(graph, steps.len(), node));
        Self {
            levels: levels.collect(),
            key: key.collect(),
            machine: Machine::new(graph, program, processor),
            depth: None,
            batches: 0,
        }
    }

    /// Makes and tests the next batch, and adds to `effort`. It gives the batch's complete
    /// answers, which are none above the last level, and `None` when the tree is exhausted.
    #[inline]
    fn next_batch(&mut self, limit: i64, effort: &mut usize) -> Option<Mask> {
        let (level, lanes) = match self.depth {
            None => (0, 1),
            Some(mut depth) => loop {
                match self.branch(depth, limit) {
                    0 => depth = depth.checked_sub(1)?,
                    lanes => break (depth + 1, lanes),
                }
            },
        };
        let own = &mut self.levels[level];
        let passed = (self.machine).run(level, &own.parents, 0..lanes, own.test, limit);
        *effort += self.machine.effort(level, lanes);
        self.batches += 1;
        if own.next.is_none() {
            self.depth = Some(level.saturating_sub(1));
            return Some(passed);
        }
        (own.waiting, own.block, own.pending) = (passed, 0, Pending::default());
        self.depth = Some(level);
        Some([0; BLOCKS])
    }

    /// Gives the next level the next children of this one, and counts them.
    #[inline]
    fn branch(&mut self, depth: usize, limit: i64) -> usize {
        // The first batches are narrow, so that an answer to prune with is found early.
        let width = BLOCK << (self.batches / self.levels.len()).min(BLOCKS.ilog2() as usize);
        let [own, below, ..] = &mut self.levels[depth..] else {
            return 0;
        };
        let Some(next) = &own.next else { return 0 };
        let (machine, mut pending) = (&self.machine, own.pending);
        let (mut values, mut lanes) = ([T::default(); LANES], 0);
        while lanes < width {
            let value = if pending.bits != 0 {
                let bit = match next.descends {
                    true => pending.bits.ilog2(),
                    false => pending.bits.trailing_zeros(),
                };
                pending.bits ^= 1 << bit;
                next.bounds.low + i64::from(bit)
            } else if let Some(value) = next.take(&mut pending.range) {
                value
            } else if let Some(parent) = next_lane(&mut own.waiting, &mut own.block) {
                // A better answer may have turned up since this lane passed.
                if machine.read(own.test[1], 0, parent) <= limit {
                    pending = next.children(machine, parent);
                }
                continue;
            } else {
                break;
            };
            (values[lanes % LANES], below.parents[lanes % LANES]) =
                (T::wrap(value), pending.parent);
            lanes += 1;
        }
        own.pending = pending;
        let filled = lanes.next_multiple_of(BLOCK);
        self.machine.lanes_mut(next.var)[..filled].copy_from_slice(&values[..filled]);
        lanes
    }

    /// Appends the values of a complete answer.
    fn trace(&self, mut lane: usize, values: &mut Vec<i64>) {
        let start = values.len();
        for (above, own) in self.levels.iter().zip(&self.levels[1..]).rev() {
            values.extend(
                above
                    .next
                    .as_ref()
                    .map(|next| self.machine.read(next.var, 0, lane)),
            );
            lane = own.parents[lane].into();
        }
        values[start..].reverse();
    }

    /// Appends more answers to `rows` and counts them, or gives `None` when there are no more.
    pub fn collect(&mut self, rows: &mut Vec<i64>) -> Option<usize> {
        let answers = lanes_of(self.next_batch(i64::MAX, &mut 0)?);
        Some(answers.inspect(|&lane| self.trace(lane, rows)).count())
    }
}

impl Branching {
    #[inline(always)]
    fn children<T: Lane>(&self, machine: &Machine<T>, parent: usize) -> Pending {
        let read = |slot: Slot| machine.read(slot, 0, parent);
        let Bounds { low, high } = self.bounds;
        let (first, last) = (self.range).map_or((low, high), |[first, last]| {
            (read(first).max(low), read(last).min(high))
        });
        let mut pending = Pending {
            parent: parent as u8,
            ..Pending::default()
        };
        match self.bits {
            _ if first > last => {}
            None => pending.range = Some((first, last)),
            Some(bits) => {
                pending.bits =
                    bits & (u64::MAX << (first - low)) & (u64::MAX >> (63 - (last - low)));
                for &(taken, shift) in &self.taken {
                    pending.bits &= !(read(taken) as u64 >> shift);
                }
            }
        }
        pending
    }

    /// Takes the next value of the domain out of a range.
    #[inline(always)]
    fn take(&self, range: &mut Option<(i64, i64)>) -> Option<i64> {
        let (first, last) = range.take()?;
        let value = match self.descends {
            true => self.domain.at_most(last),
            false => self.domain.at_least(first),
        };
        let value = value.filter(|value| (first..=last).contains(value))?;
        *range = Some(if self.descends {
            (first, value - 1)
        } else {
            (value + 1, last)
        });
        Some(value)
    }
}

impl<T: Lane> Walk for Tree<T> {
    fn begin(&mut self, instance: &[i64]) {
        self.machine.load(instance);
        (self.depth, self.batches) = (None, 0);
    }

    fn advance(&mut self, incumbent: &mut Incumbent, effort: usize) {
        let mut spent = 0;
        while spent < effort && !incumbent.is_final {
            match self.next_batch(incumbent.limit, &mut spent) {
                None => incumbent.is_final = true,
                Some(answers) if answers == [0; BLOCKS] => {}
                Some(answers) => {
                    if let Some(lane) = incumbent.improve(&self.machine, &self.key, 0, answers) {
                        incumbent.values.clear();
                        self.trace(lane, &mut incumbent.values);
                    }
                }
            }
        }
    }
}
