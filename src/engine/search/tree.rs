//! Branch and bound, depth first, on many partial answers at once.
//!
//! Each level holds a batch of partial answers, one to a lane. The next batch is made of the
//! children of those that passed, in order, so answers are met in the order of the steps, as in a
//! plain depth-first search. Working by the batch spreads the cost of interpreting the code, as
//! in Boncz, Zukowski and Nes, "MonetDB/X100: hyper-pipelining query execution", 2005.

use itertools::Itertools;

use super::kernel::{Bytes, Mask, Origin, Processor};
use super::machine::{Machine, lanes_of, next_lane};
use super::program::{BLOCK, BLOCKS, LANES, Program, Slot};
use super::stages::{MAX_BITS, Stages};
use super::walk::{Incumbent, Step, Walk};
use crate::ir::{Bounds, Domain, Lane};

/// How the children of a level's lanes are made.
struct Branching {
    /// In the next level.
    var: Slot,
    domain: Domain,
    bounds: Bounds,
    /// The domain from its least value on, if it fits in a word.
    bits: Option<u64>,
    size: usize,
    descends: bool,
    /// `None` where the bounds are all that is known.
    range: Option<[Slot; 2]>,
    taken: Vec<(Slot, u32)>,
}

/// For each byte, the places of its set bits, a byte each, and how many there are.
static SPREAD: [(u64, usize); 256] = {
    let (mut table, mut byte) = ([(0, 0); 256], 1);
    while byte < 256 {
        let (rest, count) = table[byte & (byte - 1)];
        table[byte] = (rest << 8 | byte.trailing_zeros() as u64, count + 1);
        byte += 1;
    }
    table
};

struct Level {
    /// The check and the bound.
    test: [Slot; 2],
    next: Option<Branching>,
    parents: Bytes,
    /// The lanes that passed and have had no children yet. None is before `block`.
    waiting: Mask,
    block: usize,
    /// In a wide domain: a lane that has had some children, and the range of the others.
    pending: Option<(u8, i64, i64)>,
}

pub struct Tree<T> {
    machine: Machine<T>,
    levels: Vec<Level>,
    key: Vec<Slot>,
    /// In a narrow domain: how far the value of each lane of a new batch is from the first one tried.
    counts: Bytes,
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
                    size: domain.size() as usize,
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
                parents: [0; LANES + 8],
                waiting: [0; BLOCKS],
                block: 0,
                pending: None,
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
            counts: [0; LANES + 8],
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
        let above = level
            .checked_sub(1)
            .and_then(|above| self.levels[above].next.as_ref());
        let counted = above
            .filter(|next| next.bits.is_some())
            .map(|next| match next.descends {
                true => (next.var, [next.bounds.high, -1], &self.counts),
                false => (next.var, [next.bounds.low, 1], &self.counts),
            });
        let own = &mut self.levels[level];
        let origin = Origin {
            parents: &own.parents,
            counted,
        };
        let passed = (self.machine).run(level, origin, 0..lanes, own.test, limit);
        *effort += self.machine.effort(level, lanes);
        self.batches += 1;
        if own.next.is_none() {
            self.depth = Some(level.saturating_sub(1));
            return Some(passed);
        }
        (own.waiting, own.block, own.pending) = (passed, 0, None);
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
        match own.next.as_ref().map(|next| next.bits) {
            Some(Some(bits)) => own.spread(
                bits,
                &self.machine,
                limit,
                width,
                [&mut below.parents, &mut self.counts],
            ),
            _ => own.count_out(&mut self.machine, limit, width, &mut below.parents),
        }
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

impl Level {
    /// Makes up to about `width` children in a narrow domain, eight at a stroke.
    #[inline]
    fn spread<T: Lane>(
        &mut self,
        domain: u64,
        machine: &Machine<T>,
        limit: i64,
        width: usize,
        [parents, counts]: [&mut Bytes; 2],
    ) -> usize {
        const EACH_BYTE: u64 = u64::MAX / 255;
        let Some(next) = &self.next else { return 0 };
        let Bounds { low, high } = next.bounds;
        let reader = |slot: Slot| machine.reader(slot, 0);
        let (bound, range) = (
            reader(self.test[1]),
            next.range.map(|ends| ends.map(reader)),
        );
        let taken = next
            .taken
            .split_first()
            .map(|(first, more)| (reader(first.0), first.1, more));
        let reversed = |bits: u64| bits.reverse_bits() >> (63 - (high - low));
        let is_plain = range.is_none() && taken.is_none();
        let domain = if is_plain && next.descends {
            reversed(domain)
        } else {
            domain
        };
        let (mut lanes, room) = (0, width.saturating_sub(next.size));
        while lanes <= room
            && let Some(parent) = next_lane(&mut self.waiting, &mut self.block)
        {
            // A better answer may have turned up since this lane passed.
            let mut free = if bound(parent) <= limit { domain } else { 0 };
            if !is_plain {
                if let Some([first, last]) = range {
                    free &= u64::MAX << (first(parent) - low).clamp(0, 63);
                    free &= !(u64::MAX << (last(parent) - low + 1).clamp(0, 63));
                }
                if let Some((first, shift, more)) = taken {
                    free &= !(first(parent) as u64 >> shift);
                    for &(slot, shift) in more {
                        free &= !(machine.read(slot, 0, parent) as u64 >> shift);
                    }
                }
                free = if next.descends { reversed(free) } else { free };
            }
            for byte in 0..=(high - low) as u64 / 8 {
                let (places, count) = SPREAD[usize::from((free >> (8 * byte)) as u8)];
                counts[lanes..][..8]
                    .copy_from_slice(&(places + 8 * byte * EACH_BYTE).to_le_bytes());
                parents[lanes..][..8].fill(parent as u8);
                lanes += count;
            }
        }
        lanes
    }

    /// Makes up to `width` children in a wide domain, and sets their variable.
    fn count_out<T: Lane>(
        &mut self,
        machine: &mut Machine<T>,
        limit: i64,
        width: usize,
        parents: &mut Bytes,
    ) -> usize {
        let Some(next) = &self.next else { return 0 };
        let Bounds { low, high } = next.bounds;
        let mut lanes = 0;
        while lanes < width {
            let fresh = || {
                let parent = next_lane(&mut self.waiting, &mut self.block)?;
                let ends = next
                    .range
                    .map(|ends| ends.map(|end| machine.read(end, 0, parent)));
                let [first, last] = ends.unwrap_or([low, high]);
                Some((parent as u8, first.max(low), last.min(high)))
            };
            let Some((parent, mut first, mut last)) = self.pending.take().or_else(fresh) else {
                break;
            };
            if machine.read(self.test[1], 0, parent.into()) > limit {
                continue;
            }
            let values = machine.lanes_mut(next.var);
            while first <= last && lanes < width {
                let value = match (next.descends, next.domain.ranges().len()) {
                    (true, 1) => last,
                    (false, 1) => first,
                    (true, _) => next.domain.at_most(last).unwrap_or(low),
                    (false, _) => next.domain.at_least(first).unwrap_or(high),
                };
                (values[lanes], parents[lanes]) = (T::wrap(value), parent);
                lanes += usize::from((first..=last).contains(&value));
                (first, last) = if next.descends {
                    (first, value - 1)
                } else {
                    (value + 1, last)
                };
            }
            self.pending = (first <= last).then_some((parent, first, last));
        }
        lanes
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
