//! Reuses refutations. A core is a few bounds on input cells under which no answer exists; every
//! later instance within those bounds is refuted by a look-up.

use rustc_hash::FxHashMap;

use super::pool::Pool;
use super::solver::Solver;
use crate::budget::Budget;
use crate::encode::cnf::{Cnf, Int, Lit};

/// Refutations to see before a core seems worth its cost.
const WARM_UP: usize = 16;
/// Cores to learn before they must have paid off.
const CREDIT: usize = 256;
const MAX_CORES: usize = 1 << 15;
const MAX_WITNESSES: usize = 4096;
const MAX_CELLS: usize = 64;
const MAX_SPAN: u64 = 255;

struct Cell {
    slot: usize,
    low: i64,
    /// Where this cell's values start and end in a row of `admitted`.
    columns: std::ops::Range<usize>,
}

#[derive(Default)]
pub struct Cores {
    cells: Vec<Cell>,
    /// For each literal on an input, the columns it excludes.
    excludes: FxHashMap<Lit, std::ops::Range<usize>>,
    /// A row for each 64 cores, a column for each value of each cell, a bit for each core that admits it.
    admitted: Vec<u64>,
    width: usize,
    latest_row: usize,
    count: usize,
    hits: usize,
    misses: usize,
    /// Instances that were found to have an answer: for each literal on an input, a bit for each
    /// of them in which it holds. They spare the solver most of the tests that shrink a core.
    witnesses: FxHashMap<Lit, Vec<u64>>,
    witness_count: usize,
    /// Joined when the first core is learned.
    pool: Option<Pool>,
}

impl Cores {
    /// Stays empty unless the inputs are few and narrow.
    pub fn new(inputs: &[(usize, Int)]) -> Self {
        let mut cores = Self::default();
        for (slot, int) in inputs {
            let (low, span) = (
                int.bounds().low,
                int.bounds().high.abs_diff(int.bounds().low),
            );
            let (Int::Unary(unary), true) = (int, inputs.len() <= MAX_CELLS && span <= MAX_SPAN)
            else {
                return Self::default();
            };
            let columns = cores.width..cores.width + span as usize + 1;
            for (&step, value) in unary.steps.iter().zip(&unary.values) {
                let above = columns.start + (value - low) as usize + 1;
                cores
                    .excludes
                    .extend([(step, columns.start..above), (!step, above..columns.end)]);
            }
            cores.width = columns.end;
            cores.cells.push(Cell {
                slot: *slot,
                low,
                columns,
            });
        }
        cores
    }

    pub fn cover(&mut self, instance: &[i64]) -> bool {
        self.look_up(instance) || (self.take_news() && self.look_up(instance))
    }

    /// Whether the pool had any.
    fn take_news(&mut self) -> bool {
        let mut news = self.pool.as_mut().map_or(Vec::new(), Pool::news);
        news.retain(|core| core.iter().all(|lit| self.excludes.contains_key(lit)));
        news.iter().for_each(|core| self.insert(core));
        !news.is_empty()
    }

    fn look_up(&mut self, instance: &[i64]) -> bool {
        if self.count == 0 {
            return false;
        }
        let mut columns = [0; MAX_CELLS];
        let columns = &mut columns[..self.cells.len()];
        for (column, cell) in columns.iter_mut().zip(&self.cells) {
            *column = (cell.columns.start + (instance[cell.slot] - cell.low) as usize) as u16;
        }
        let admits = |row: &usize| {
            let row = &self.admitted[row * self.width..][..self.width];
            columns
                .iter()
                .fold(u64::MAX, |cores, &column| cores & row[usize::from(column)])
                != 0
        };
        let found = std::iter::once(self.latest_row)
            .chain(0..self.count.div_ceil(64))
            .find(admits);
        self.latest_row = found.unwrap_or(self.latest_row);
        self.hits += usize::from(found.is_some());
        found.is_some()
    }

    /// Call when the solver has just refuted `assumptions`, which spell an instance.
    pub fn learn(&mut self, solver: &mut Solver, cnf: &Cnf, assumptions: &[Lit], budget: Budget) {
        self.misses += 1;
        let pays_off = self.count < CREDIT + self.hits / 4 && self.count < MAX_CORES;
        if self.cells.is_empty() || self.misses < WARM_UP || !pays_off {
            return;
        }
        let blamed = solver.unconfirmed_core();
        let core: Vec<Lit> = assumptions
            .iter()
            .copied()
            .filter(|lit| blamed.contains(lit))
            .collect();
        if let Some(core) = self.confirm_and_shrink(solver, cnf, core, budget) {
            self.pool.get_or_insert_with(|| Pool::of(cnf)).add(core);
        }
    }

    /// Only a set that the solver refuted on its own comes out of here.
    fn confirm_and_shrink(
        &mut self,
        solver: &mut Solver,
        cnf: &Cnf,
        mut core: Vec<Lit>,
        budget: Budget,
    ) -> Option<Vec<Lit>> {
        let mut is_confirmed = false;
        for position in (0..core.len()).rev() {
            let dropped = core.remove(position);
            if self.has_witness(&core) {
                core.insert(position, dropped);
            } else if solver.solve(cnf, &core, budget).ok()? {
                self.add_witness(solver);
                core.insert(position, dropped);
            } else {
                is_confirmed = true;
            }
        }
        (is_confirmed || !solver.solve(cnf, &core, budget).ok()?).then_some(core)
    }

    fn has_witness(&self, lits: &[Lit]) -> bool {
        let rows: Option<Vec<&Vec<u64>>> = lits.iter().map(|lit| self.witnesses.get(lit)).collect();
        let agree = |rows: Vec<&Vec<u64>>| {
            let common = |word: usize| rows.iter().fold(u64::MAX, |all, row| all & row[word]);
            (0..self.witness_count.div_ceil(64)).any(|word| common(word) != 0)
        };
        rows.is_some_and(agree)
    }

    fn add_witness(&mut self, solver: &Solver) {
        if self.witness_count < MAX_WITNESSES {
            let (holds, word) = (solver.model(), self.witness_count / 64);
            for &lit in self.excludes.keys() {
                let row = self.witnesses.entry(lit).or_default();
                row.resize(word + 1, 0);
                row[word] |= u64::from(holds(lit)) << (self.witness_count % 64);
            }
            self.witness_count += 1;
        }
    }

    fn insert(&mut self, core: &[Lit]) {
        let (row, bit) = (self.count / 64, 1 << (self.count % 64));
        self.admitted.resize((row + 1) * self.width, 0);
        let row = &mut self.admitted[row * self.width..];
        row.iter_mut().for_each(|cores| *cores |= bit);
        for lit in core {
            row[self.excludes[lit].clone()]
                .iter_mut()
                .for_each(|cores| *cores &= !bit);
        }
        self.count += 1;
    }
}
