//! Clauses, and shared gates over them (Tseitin's encoding).

use std::io::{self, Write};
use std::ops::Not;

use rustc_hash::FxHashMap;

/// A literal as DIMACS writes it. Variable 1 is always true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lit(i32);

impl Lit {
    pub const TRUE: Self = Self(1);
    pub const FALSE: Self = Self(-1);
    const END: Self = Self(0);

    pub fn from_dimacs(number: i32) -> Self {
        Self(number)
    }

    pub fn dimacs(self) -> i32 {
        self.0
    }

    /// This literal if `truth`, else its negation.
    pub fn being(self, truth: bool) -> Self {
        if truth { self } else { !self }
    }
}

impl Not for Lit {
    type Output = Self;

    fn not(self) -> Self {
        Self(-self.0)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Gate {
    And(Vec<Lit>),
    Xor(Lit, Lit),
    Ite(Lit, Lit, Lit),
    Majority([Lit; 3]),
}

#[derive(Clone)]
pub struct Cnf {
    variables: i32,
    /// Each clause is closed by `Lit::END`.
    literals: Vec<Lit>,
    gates: FxHashMap<Gate, Lit>,
}

impl Default for Cnf {
    fn default() -> Self {
        Self {
            variables: 1,
            literals: vec![Lit::TRUE, Lit::END],
            gates: FxHashMap::default(),
        }
    }
}

impl Cnf {
    pub fn fresh(&mut self) -> Lit {
        self.variables += 1;
        Lit(self.variables)
    }

    pub fn variable_count(&self) -> usize {
        self.variables as usize
    }

    /// Grows with every clause; an earlier size marks a position for [`Self::clauses_since`].
    pub fn size(&self) -> usize {
        self.literals.len()
    }

    pub fn clauses(&self) -> impl Iterator<Item = &[Lit]> {
        self.clauses_since(0)
    }

    pub fn clauses_since(&self, size: usize) -> impl Iterator<Item = &[Lit]> {
        self.literals[size..]
            .split_inclusive(|&lit| lit == Lit::END)
            .map(|clause| &clause[..clause.len() - 1])
    }

    pub fn write_dimacs(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "p cnf {} {}", self.variables, self.clauses().count())?;
        self.literals.iter().try_for_each(|&lit| match lit {
            Lit::END => writeln!(out, "0"),
            _ => write!(out, "{} ", lit.0),
        })
    }

    /// Adds a clause without repeated literals, which outside proof checkers trip over.
    pub fn add(&mut self, clause: &[Lit]) {
        let start = self.literals.len();
        self.literals
            .extend(clause.iter().filter(|&&lit| lit != Lit::FALSE));
        if !normalize(&mut self.literals, start) || self.literals.get(start) == Some(&Lit::TRUE) {
            return self.literals.truncate(start);
        }
        if self.literals.len() == start {
            self.literals.push(Lit::FALSE);
        }
        self.literals.push(Lit::END);
    }

    fn gate(&mut self, gate: Gate, define: impl FnOnce(&mut Self, Lit)) -> Lit {
        if let Some(&known) = self.gates.get(&gate) {
            return known;
        }
        let output = self.fresh();
        define(self, output);
        self.gates.insert(gate, output);
        output
    }

    pub fn and(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        let mut lits: Vec<Lit> = lits.into_iter().filter(|&lit| lit != Lit::TRUE).collect();
        if !normalize(&mut lits, 0) {
            return Lit::FALSE;
        }
        match lits[..] {
            [] => Lit::TRUE,
            [Lit::FALSE, ..] => Lit::FALSE,
            [only] => only,
            _ => self.gate(Gate::And(lits.clone()), |cnf, all| {
                lits.iter().for_each(|&lit| cnf.add(&[!all, lit]));
                cnf.add(
                    &lits
                        .iter()
                        .map(|&lit| !lit)
                        .chain([all])
                        .collect::<Vec<_>>(),
                );
            }),
        }
    }

    pub fn or(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        !self.and(lits.into_iter().map(Lit::not))
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        let same_sign = (a.0 > 0) == (b.0 > 0);
        let (a, b) = (Lit(a.0.abs().min(b.0.abs())), Lit(a.0.abs().max(b.0.abs())));
        let differ = match a {
            _ if a == b => Lit::FALSE,
            Lit::TRUE => !b,
            _ => self.gate(Gate::Xor(a, b), |cnf, differ| {
                for (x, y) in [(false, false), (false, true), (true, false), (true, true)] {
                    cnf.add(&[a.being(!x), b.being(!y), differ.being(x != y)]);
                }
            }),
        };
        differ.being(same_sign)
    }

    pub fn ite(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        match (condition, then, otherwise) {
            (Lit(..=0), ..) => self.ite(!condition, otherwise, then),
            (Lit::TRUE, ..) => then,
            _ if then == otherwise => then,
            (_, Lit::TRUE, _) => self.or([condition, otherwise]),
            (_, Lit::FALSE, _) => self.and([!condition, otherwise]),
            (_, _, Lit::TRUE) => self.or([!condition, then]),
            (_, _, Lit::FALSE) => self.and([condition, then]),
            _ => self.gate(Gate::Ite(condition, then, otherwise), |cnf, output| {
                for truth in [true, false] {
                    let (then, otherwise, output) = (
                        then.being(!truth),
                        otherwise.being(!truth),
                        output.being(truth),
                    );
                    cnf.add(&[!condition, then, output]);
                    cnf.add(&[condition, otherwise, output]);
                    cnf.add(&[then, otherwise, output]);
                }
            }),
        }
    }

    /// Whether at least two of the three hold.
    pub fn majority(&mut self, mut lits: [Lit; 3]) -> Lit {
        lits.sort_unstable_by_key(|lit| lit.0.abs());
        match lits {
            [Lit::TRUE, a, b] => self.or([a, b]),
            [Lit::FALSE, a, b] => self.and([a, b]),
            [a, b, c] => self.gate(Gate::Majority(lits), |cnf, output| {
                for (x, y) in [(a, b), (a, c), (b, c)] {
                    cnf.add(&[!x, !y, output]);
                    cnf.add(&[x, y, !output]);
                }
            }),
        }
    }

    /// Whether at most one holds, by a running "seen one" flag.
    pub fn at_most_one(&mut self, lits: &[Lit]) -> Lit {
        let mut seen = Lit::FALSE;
        let mut calm = Vec::new();
        for (position, &lit) in lits.iter().enumerate() {
            calm.push(!self.and([seen, lit]));
            if position + 1 < lits.len() {
                seen = self.or([seen, lit]);
            }
        }
        self.and(calm)
    }
}

/// Sorts `lits[start..]` by variable and drops repeats. False when it holds a literal and its negation.
fn normalize(lits: &mut Vec<Lit>, start: usize) -> bool {
    lits[start..].sort_unstable_by_key(|lit| lit.0.abs());
    let mut end = start;
    for index in start..lits.len() {
        let lit = lits[index];
        if end > start && lits[end - 1] == !lit {
            return false;
        }
        if end == start || lits[end - 1] != lit {
            lits[end] = lit;
            end += 1;
        }
    }
    lits.truncate(end);
    true
}
