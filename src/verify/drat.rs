//! Checks a refutation in DRAT text, forward, by reverse unit propagation (RUP).
//!
//! A step is accepted when assuming its negation propagates to a conflict, so every accepted
//! clause follows from the formula. Deletions only save work; none can make a step pass.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::BufRead;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::folder::unreadable;
use crate::budget::Budget;
use crate::encode::cnf::Cnf;
use crate::error::{Error, Result};

/// Twice the variable, plus one if it is negated.
type Code = u32;

fn code(dimacs: i32) -> Code {
    2 * dimacs.unsigned_abs() + Code::from(dimacs < 0)
}

#[derive(Clone, Copy)]
struct Watch {
    start: usize,
    /// Another literal of the clause; while it holds, the clause need not be looked at.
    blocker: Code,
}

#[derive(Default)]
struct Checker {
    /// Each clause is its length, 0 once deleted, then its literals, the two watched ones first.
    clauses: Vec<Code>,
    by_hash: FxHashMap<u64, SmallVec<[usize; 1]>>,
    watches: Vec<Vec<Watch>>,
    holds: Vec<bool>,
    trail: Vec<Code>,
    refuted: bool,
}

/// `name` is what messages call the proof.
pub fn check(cnf: &Cnf, mut proof: impl BufRead, name: &str, budget: Budget) -> Result<()> {
    let codes = 2 * cnf.variable_count() + 2;
    let mut checker = Checker {
        watches: vec![Vec::new(); codes],
        holds: vec![false; codes],
        ..Checker::default()
    };
    let (mut line, mut clause) = (String::new(), Vec::new());
    for given in cnf.clauses() {
        clause.clear();
        clause.extend(given.iter().map(|lit| code(lit.dimacs())));
        checker.add(&mut clause);
    }
    let mut concluded = false;
    for number in 1u64.. {
        line.clear();
        let length = proof.read_line(&mut line);
        if length.map_err(|error| unreadable(name, error))? == 0 {
            break;
        }
        if number % 256 == 0 && budget.is_spent() {
            return Err(budget.error());
        }
        let reject = |why: &str| Error::input(format!("{name}:{number}: {why}"));
        let deleted = line.strip_prefix("d ");
        parse(deleted.unwrap_or(&line), cnf.variable_count(), &mut clause).map_err(reject)?;
        if deleted.is_some() {
            checker.delete(&mut clause);
        } else if checker.implies(&clause) {
            concluded |= clause.is_empty();
            checker.add(&mut clause);
        } else {
            return Err(reject(
                "this proof step does not follow from those before it",
            ));
        }
    }
    let unfinished = || Error::input(format!("{name}: the proof ends before the empty clause"));
    concluded.then_some(()).ok_or_else(unfinished)
}

fn parse(line: &str, variables: usize, clause: &mut Vec<Code>) -> Result<(), &'static str> {
    clause.clear();
    let mut words = line.split_ascii_whitespace();
    if words.next_back() != Some("0") {
        return Err("this proof step is cut short");
    }
    for word in words {
        let is_known = |lit: &i32| (1..=variables).contains(&(lit.unsigned_abs() as usize));
        let lit = word.parse().ok().filter(is_known);
        clause.push(code(
            lit.ok_or("this proof step has a literal that the formula lacks")?,
        ));
    }
    Ok(())
}

fn sort_and_hash(clause: &mut Vec<Code>) -> u64 {
    clause.sort_unstable();
    clause.dedup();
    BuildHasherDefault::<DefaultHasher>::default().hash_one(clause)
}

impl Checker {
    /// Between steps the trail holds only consequences of the formula, and these stay for good.
    fn add(&mut self, clause: &mut Vec<Code>) {
        if self.refuted || clause.iter().any(|&lit| self.holds[lit as usize]) {
            return;
        }
        let hash = sort_and_hash(clause);
        clause.retain(|&lit| !self.holds[lit as usize ^ 1]);
        match clause[..] {
            [] => self.refuted = true,
            [only] => self.refuted = self.leads_to_conflict([only]),
            [first, second, ..] => {
                let start = self.clauses.len();
                self.clauses.push(clause.len() as Code);
                self.clauses.extend_from_slice(clause);
                self.by_hash.entry(hash).or_default().push(start);
                for (lit, blocker) in [(first, second), (second, first)] {
                    self.watches[lit as usize].push(Watch { start, blocker });
                }
            }
        }
    }

    fn delete(&mut self, clause: &mut Vec<Code>) {
        let copies = self.by_hash.get_mut(&sort_and_hash(clause));
        if let Some(start) = copies.and_then(SmallVec::pop) {
            self.clauses[start] = 0;
        }
    }

    fn implies(&mut self, clause: &[Code]) -> bool {
        let settled = self.trail.len();
        let follows = self.refuted || self.leads_to_conflict(clause.iter().map(|lit| lit ^ 1));
        for lit in self.trail.drain(settled..) {
            self.holds[lit as usize] = false;
        }
        follows
    }

    fn leads_to_conflict(&mut self, assumed: impl IntoIterator<Item = Code>) -> bool {
        let mut next = self.trail.len();
        let mut consistent = assumed.into_iter().all(|lit| self.assign(lit));
        while consistent && next < self.trail.len() {
            consistent = self.visit_watchers(self.trail[next] ^ 1);
            next += 1;
        }
        !consistent
    }

    /// False when the opposite holds.
    fn assign(&mut self, lit: Code) -> bool {
        if !std::mem::replace(&mut self.holds[lit as usize], true) {
            self.trail.push(lit);
        }
        !self.holds[lit as usize ^ 1]
    }

    /// Each clause that watches `lost` finds another literal to watch, or forces its last one.
    fn visit_watchers(&mut self, lost: Code) -> bool {
        let mut watches = std::mem::take(&mut self.watches[lost as usize]);
        let mut consistent = true;
        watches.retain_mut(|watch| {
            if !consistent || self.holds[watch.blocker as usize] {
                return true;
            }
            let length = self.clauses[watch.start] as usize;
            let [first, second, rest @ ..] = &mut self.clauses[watch.start + 1..][..length] else {
                return false;
            };
            let other = *first ^ *second ^ lost;
            watch.blocker = other;
            if self.holds[other as usize] {
                return true;
            }
            match rest.iter_mut().find(|lit| !self.holds[**lit as usize ^ 1]) {
                Some(open) => {
                    self.watches[*open as usize].push(*watch);
                    (*first, *second, *open) = (other, *open, lost);
                    false
                }
                None => {
                    consistent = self.assign(other);
                    true
                }
            }
        });
        self.watches[lost as usize] = watches;
        consistent
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::encode::cnf::Lit;

    fn formula(variables: usize, clauses: &[Vec<i32>]) -> Cnf {
        let mut cnf = Cnf::default();
        (1..variables).for_each(|_| _ = cnf.fresh());
        for clause in clauses {
            cnf.add(
                &clause
                    .iter()
                    .map(|&lit| Lit::from_dimacs(lit))
                    .collect_vec(),
            );
        }
        cnf
    }

    fn verdict(cnf: &Cnf, proof: &str) -> Result<(), String> {
        check(cnf, proof.as_bytes(), "p", Budget::UNLIMITED).map_err(|error| error.to_string())
    }

    #[test]
    fn each_broken_proof_is_rejected_with_its_reason() {
        let cnf = formula(4, &[[2, 3], [2, -3], [-2, 3], [-2, -3]].map(Vec::from));
        assert_eq!(verdict(&cnf, "2 0\nd 2 3 0\n0\n"), Ok(()));
        for (proof, reason) in [
            ("0\n", "p:1: this proof step does not follow"),
            ("4 0\n2 0\n0\n", "p:1: this proof step does not follow"),
            ("d 3 2 0\n2 0\n0\n", "p:2: this proof step does not follow"),
            ("2 0\n", "ends before the empty clause"),
            ("2 0\nd 0\n", "ends before the empty clause"),
            ("2", "cut short"),
            ("5 0\n", "a literal that the formula lacks"),
            ("-2147483648 0\n", "a literal that the formula lacks"),
            ("2 0 3 0\n", "a literal that the formula lacks"),
        ] {
            let rejection = verdict(&cnf, proof).unwrap_err();
            assert!(rejection.contains(reason), "{proof}: {rejection}");
        }
    }

    /// Ruling out every assignment, longest first, is a proof exactly when there is no model.
    #[test]
    fn a_case_split_is_accepted_for_exactly_the_unsatisfiable_formulas() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let cubes = |length: i32| (2..2 + length).map(|v| [v, -v]).multi_cartesian_product();
        let steps = (1..=5).rev().flat_map(cubes);
        let proof = steps.map(|cube| cube.iter().join(" ") + " 0\n").join("") + "0\n";
        let mut refuted = 0;
        for _ in 0..500 {
            let mut lit = || random.random_range(2..7) * [1, -1][random.random_range(0..2)];
            let clauses = (0..22).map(|_| vec![lit(), lit(), lit()]).collect_vec();
            let is_model = |cube: Vec<i32>| {
                let holds = |clause: &Vec<i32>| clause.iter().any(|lit| cube.contains(lit));
                clauses.iter().all(holds)
            };
            let accepted = verdict(&formula(6, &clauses), &proof).is_ok();
            assert_eq!(accepted, !cubes(5).any(is_model), "{clauses:?}");
            refuted += usize::from(accepted);
        }
        assert!((50..450).contains(&refuted), "{refuted}");
    }
}
