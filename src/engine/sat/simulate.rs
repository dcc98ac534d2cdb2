//! Shows that the clauses accept a complete answer, without a search.
//!
//! The encoding defines each variable from earlier ones. So one pass in the variables' order,
//! setting a variable only when a clause needs it, usually builds a model. When it does not,
//! nothing is concluded.

use itertools::Itertools;

use crate::encode::cnf::{Cnf, Lit};

/// Most clauses have at most this many literals before their last, which then need no loop.
const USUAL: usize = 2;
/// The code of a literal that never holds.
const NEVER: u32 = 0;

struct Clause {
    last: u32,
    first: [u32; USUAL],
    /// The others, in [`Simulator::literals`].
    more: std::ops::Range<u32>,
}

pub struct Simulator {
    /// By their last variable, those that need it true first.
    clauses: Vec<Clause>,
    literals: Vec<u32>,
    /// By literal: twice the variable, plus one for its negation.
    holds: Vec<bool>,
    size: (usize, usize),
}

fn code(lit: Lit) -> u32 {
    2 * lit.dimacs().unsigned_abs() + u32::from(lit.dimacs() < 0)
}

impl Simulator {
    pub fn new(cnf: &Cnf) -> Self {
        let mut simulator = Self {
            size: (cnf.size(), cnf.variable_count()),
            clauses: Vec::new(),
            literals: Vec::new(),
            holds: vec![false; 2 * cnf.variable_count() + 2],
        };
        let coded = cnf.clauses().map(|clause| {
            clause
                .iter()
                .map(|&lit| code(lit))
                .sorted_unstable()
                .collect_vec()
        });
        for mut clause in coded.sorted_by_key(|clause| clause.last().copied()) {
            let last = clause.pop().unwrap_or(code(Lit::FALSE));
            let first = [(); USUAL].map(|()| clause.pop().unwrap_or(NEVER));
            let start = simulator.literals.len() as u32;
            simulator.literals.extend(clause);
            let more = start..simulator.literals.len() as u32;
            simulator.clauses.push(Clause { last, first, more });
        }
        simulator
    }

    /// Whether the formula is still the one this was made from.
    pub fn fits(&self, cnf: &Cnf) -> bool {
        self.size == (cnf.size(), cnf.variable_count())
    }

    /// True only if there is a model in which all of `given` hold.
    pub fn accepts(&mut self, given: &[Lit]) -> bool {
        let holds = &mut self.holds[..];
        holds
            .chunks_exact_mut(2)
            .for_each(|pair| pair.copy_from_slice(&[false, true]));
        for &lit in given {
            let code = code(lit) as usize;
            (holds[code], holds[code ^ 1]) = (true, false);
        }
        let mut satisfied = true;
        for Clause { last, first, more } in &self.clauses {
            let last = *last as usize;
            let mut met = (first.iter()).fold(holds[last], |met, &lit| met | holds[lit as usize]);
            for place in more.clone() {
                met |= holds[self.literals[place as usize] as usize];
            }
            if last & 1 == 0 {
                holds[last] |= !met;
                holds[last + 1] = !holds[last];
            } else {
                satisfied &= met;
            }
        }
        satisfied && given.iter().all(|&lit| holds[code(lit) as usize])
    }
}
