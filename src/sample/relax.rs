//! Asks the SAT solver for inputs that suit a task and resemble a wish: the wish's values are
//! assumed, and given up until the rest can hold.

use rand::Rng;
use rand::seq::SliceRandom;
use rustc_hash::FxHashSet;

use super::chance::Random;
use crate::budget::Budget;
use crate::encode::cnf::{Cnf, Encoder, Int, Lit};
use crate::engine::{Limit, Solver};
use crate::error::Result;
use crate::ir::Task;

/// Larger graphs take longer to encode than sampling can afford.
const MAX_GRAPH: usize = 400_000;
/// The effort of one call: this much, and more for each literal of the formula.
const BASE_EFFORT: u64 = 200_000;
const EFFORT_PER_LITERAL: u64 = 8;
/// So many rounds give up a blamed value each; later ones give up half of all.
const CAREFUL_ROUNDS: usize = 2;

/// `None` when the effort ran out.
pub fn satisfiable(
    solver: &mut Solver,
    cnf: &Cnf,
    assumptions: &[Lit],
    budget: Budget,
) -> Result<Option<bool>> {
    let effort = BASE_EFFORT + EFFORT_PER_LITERAL * cnf.size() as u64;
    let verdict = solver.solve(cnf, assumptions, Limit { budget, effort });
    budget.check()?;
    Ok(verdict.ok())
}

pub fn encode(task: &Task) -> Option<Encoder> {
    (task.graph.size() <= MAX_GRAPH)
        .then(|| Encoder::new(task).ok())
        .flatten()
}

pub struct Relaxer {
    encoder: Encoder,
    solver: Solver,
    inputs: Vec<(usize, Int)>,
    /// How many more calls may run out of effort.
    patience: usize,
}

impl Relaxer {
    pub fn new(task: &Task) -> Option<Self> {
        let encoder = encode(task)?;
        let inputs = task.graph.input_nodes().into_iter();
        let inputs = inputs
            .filter_map(|(slot, node)| Some((slot, encoder.encoded(node)?.clone())))
            .collect();
        Some(Self {
            encoder,
            solver: Solver::default(),
            inputs,
            patience: 3,
        })
    }

    pub fn literal_count(&self) -> usize {
        self.encoder.cnf.size()
    }

    pub fn input_count(&self) -> usize {
        self.inputs.len()
    }

    /// Changes `cells` to suit the task, trying to keep `wishes` of their values.
    pub fn settle(
        &mut self,
        random: &mut Random,
        cells: &mut [i64],
        wishes: usize,
        budget: Budget,
    ) -> Result<bool> {
        let mut wished: Vec<&(usize, Int)> = self.inputs.iter().collect();
        wished.shuffle(random);
        let spell = |(slot, int): &(usize, Int)| {
            let mut lits = Vec::new();
            int.spell(cells[*slot], &mut lits);
            lits
        };
        let mut wished: Vec<Vec<Lit>> = wished.into_iter().take(wishes).map(spell).collect();
        let mut round = 0;
        while self.patience > 0 {
            match satisfiable(
                &mut self.solver,
                &self.encoder.cnf,
                &wished.concat(),
                budget,
            )? {
                Some(true) => {
                    let model = self.solver.model();
                    for (slot, int) in &self.inputs {
                        cells[*slot] = int.value(&model);
                    }
                    return Ok(true);
                }
                _ if wished.is_empty() => self.patience = 0,
                Some(false) => {
                    let suspects: FxHashSet<Lit> =
                        self.solver.unconfirmed_core().into_iter().collect();
                    let blamed = |lits: &Vec<Lit>| lits.iter().any(|lit| suspects.contains(lit));
                    let last = wished.iter().rposition(blamed);
                    wished.remove(last.unwrap_or(wished.len() - 1));
                    wished.retain(|lits| !blamed(lits) || random.random());
                    if round >= CAREFUL_ROUNDS {
                        wished.truncate(wished.len().div_ceil(2));
                    }
                }
                None => {
                    self.patience -= 1;
                    wished.truncate(wished.len() / 8);
                }
            }
            round += 1;
        }
        Ok(false)
    }
}
