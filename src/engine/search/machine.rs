//! A program with its memory, set up for one instance at a time.

use itertools::Itertools;

use super::kernel::{Block, Mask, Origin, Processor, Run, SHORTEST_LIST};
use super::program::{BLOCK, LANES, Program, Slot};
use crate::ir::{Evaluator, Graph, Lane, Node};
use crate::order::Ordered;

/// Vector loads are fastest from the start of a line of the cache.
const ALIGNMENT: usize = 64;

pub struct Machine<T> {
    pub program: Program,
    /// The blocks begin at `start`.
    memory: Vec<T>,
    start: usize,
    lists: Vec<(Vec<T>, usize)>,
    /// Each scalar with its first cell.
    scalars: Vec<(Node, usize)>,
    evaluator: Evaluator,
    processor: Processor,
}

impl<T: Lane> Machine<T> {
    /// The program's magnitude must be below the greatest `T`.
    pub fn new(graph: &Graph, program: Program, processor: Processor) -> Self {
        let memory = vec![T::default(); program.blocks as usize * BLOCK + LANES + ALIGNMENT];
        let start = memory.as_ptr().align_offset(ALIGNMENT).min(ALIGNMENT);
        let cell = |slot: Slot| start + program.places[slot as usize].at as usize * BLOCK;
        let scalars = program
            .scalars
            .iter()
            .map(|(&node, &slot)| (node, cell(slot)));
        let scalars = scalars.ordered().collect_vec();
        let needed = (scalars.iter().map(|scalar| scalar.0))
            .chain(program.lists.iter().flatten().copied())
            .chain(program.picks.iter().map(|pick| pick.index));
        let blank = |list: &Vec<Node>| {
            let length = list.len().next_power_of_two().max(SHORTEST_LIST);
            (vec![T::default(); length], list.len() - 1)
        };
        let mut machine = Self {
            evaluator: Evaluator::new(graph, needed),
            lists: program.lists.iter().map(blank).collect(),
            memory,
            start,
            scalars,
            program,
            processor,
        };
        for (value, slot) in machine.program.constants.clone() {
            machine.lanes_mut(slot)[..BLOCK].fill(T::wrap(value));
        }
        machine
    }

    pub fn load(&mut self, instance: &[i64]) {
        let values = self.evaluator.run(instance, &[]);
        for &(node, cell) in &self.scalars {
            self.memory[cell..][..BLOCK].fill(T::wrap(values.value(node)));
        }
        for (list, nodes) in self.lists.iter_mut().zip(&self.program.lists) {
            for (item, &node) in list.0.iter_mut().zip(nodes) {
                *item = T::wrap(values.value(node));
            }
        }
        let Program { picks, places, .. } = &mut self.program;
        for pick in picks {
            let index = values
                .value(pick.index)
                .clamp(0, pick.items.len() as i64 - 1);
            places[pick.result as usize] = places[pick.items[index as usize] as usize];
        }
    }

    /// The memory from the first lane of a register or a column on.
    #[inline]
    pub fn lanes_mut(&mut self, slot: Slot) -> &mut [T] {
        &mut self.memory[self.start + self.program.places[slot as usize].at as usize * BLOCK..]
    }

    /// A lane's value after a run that began at this row of the columns.
    #[inline]
    pub fn read(&self, slot: Slot, first_row: usize, lane: usize) -> i64 {
        let place = self.program.places[slot as usize];
        let within = usize::from(place.step) * lane + usize::from(place.moves) * first_row;
        self.memory[self.start + place.at as usize * BLOCK + within].into()
    }

    /// The same for many lanes, from this row.
    #[inline(always)]
    pub fn reader(&self, slot: Slot, first_row: usize) -> impl Fn(usize) -> i64 + Copy {
        let place = self.program.places[slot as usize];
        let first = self.start + place.at as usize * BLOCK + usize::from(place.moves) * first_row;
        let lanes: &[T; LANES] = self.memory[first..]
            .first_chunk()
            .expect("the memory is padded");
        let moving = usize::from(place.step) * (LANES - 1);
        move |lane| lanes[lane & moving & (LANES - 1)].into()
    }

    /// Runs a stage, and gives the lanes where `check` holds and `bound` is at most `limit`.
    #[inline]
    pub fn run(
        &mut self,
        stage: usize,
        origin: Origin,
        rows: std::ops::Range<usize>,
        [check, bound]: [Slot; 2],
        limit: i64,
    ) -> Mask {
        let run = Run {
            routine: &self.program.routines[stage],
            places: &self.program.places,
            lists: &self.lists,
            origin,
            lanes: rows.len(),
            offset: rows.start / BLOCK,
            check,
            bound,
            limit: T::wrap(limit.clamp(-T::MAX, T::MAX)),
        };
        let blocks: &mut [Block<T>] = self.memory[self.start..].as_chunks_mut().0;
        self.processor.run(blocks, &run)
    }

    /// About how many nanoseconds a run takes. It only spaces the looks at the budget.
    pub fn effort(&self, stage: usize, lanes: usize) -> usize {
        let routine = &self.program.routines[stage];
        (routine.code.len() + 2 * routine.carried.len() + 32) * (lanes / BLOCK + 2)
    }
}

/// The lanes of a mask, in rising order.
pub fn lanes_of(mask: Mask) -> impl Iterator<Item = usize> {
    let (mut mask, mut block) = (mask, 0);
    std::iter::from_fn(move || next_lane(&mut mask, &mut block))
}

/// Takes the first lane out of a mask that has none before `block`.
#[inline(always)]
pub fn next_lane(mask: &mut Mask, block: &mut usize) -> Option<usize> {
    loop {
        let bits = mask.get_mut(*block)?;
        if *bits != 0 {
            let lane = bits.trailing_zeros() as usize;
            *bits &= *bits - 1;
            return Some(*block * BLOCK + lane);
        }
        *block += 1;
    }
}
