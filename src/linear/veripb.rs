//! A checked proof in the language of VeriPB 3, so that an outside checker can confirm it.
//!
//! A column becomes its lower bound plus binary digits, a split a proof by contradiction (`pbc`),
//! and a sum a `pol` line that also adds the bounds it leans on. The formula says that some solution
//! has a smaller key than the one proved, and so is unsatisfiable. Source: docs/grammar.tex in VeriPB.

use std::io::{self, Write};

use itertools::Itertools;
use num_bigint::BigInt;

use super::checker::Checker;
use super::proof::{Step, replay};
use super::system::{Row, System};
use crate::ir::Bounds;

/// Writes the formula in OPB, and its refutation. The steps must be a finished proof.
pub fn write(
    system: &System,
    steps: &[Step],
    formula: &mut dyn Write,
    proof: &mut dyn Write,
) -> io::Result<()> {
    let mut export = Export {
        checker: Checker::new(system),
        out: formula,
        count: 0,
        facts: Vec::new(),
        bounds: Vec::new(),
        replaced: Vec::new(),
        links: Vec::new(),
        still_tied: None,
    };
    export.formula(steps)?;
    export.out = proof;
    writeln!(export.out, "pseudo-Boolean proof version 3.0")?;
    steps.iter().try_for_each(|step| export.step(step))?;
    writeln!(
        export.out,
        "output NONE;\nconclusion UNSAT : {};\nend pseudo-Boolean proof;",
        export.count
    )
}

/// Constraints go by VeriPB's numbers, which count from 1 through the formula and the proof.
struct Export<'a> {
    checker: Checker<'a>,
    out: &'a mut dyn Write,
    count: usize,
    /// The constraint for each of the checker's facts, and for each column's low and high bound.
    facts: Vec<usize>,
    bounds: Vec<[usize; 2]>,
    /// What each entry of the checker's trail replaced in `bounds`.
    replaced: Vec<(usize, [usize; 2])>,
    /// For each element of the key, its constraint, and the weight in it of "tied so far".
    links: Vec<(usize, i128)>,
    /// The constraint that the key is tied on all settled elements.
    still_tied: Option<usize>,
}

impl Export<'_> {
    fn line(&mut self, text: impl std::fmt::Display) -> io::Result<usize> {
        writeln!(self.out, "{text}")?;
        self.count += 1;
        Ok(self.count)
    }

    /// The row as `... >= degree`, with more terms on the left and that much more on the right.
    fn spell(&self, row: &Row, more: &str, shift: i128) -> String {
        let (mut text, mut degree) = (String::new(), BigInt::from(shift) - row.bound);
        for &(column, weight) in &row.terms {
            let Bounds { low, high } = self.checker.system().columns[column];
            degree += i128::from(weight) * i128::from(low);
            for digit in 0..u64::BITS - high.abs_diff(low).leading_zeros() {
                text += &format!("{:+} x{column}_{digit} ", -i128::from(weight) << digit);
            }
        }
        format!("{text}{more}>= {degree}")
    }

    fn given(&mut self, row: &Row) -> io::Result<usize> {
        self.line(self.spell(row, "", 0) + " ;")
    }

    fn formula(&mut self, steps: &[Step]) -> io::Result<()> {
        let system = self.checker.system();
        self.facts = system
            .rows
            .iter()
            .map(|row| self.given(row))
            .try_collect()?;
        for (column, bounds) in system.columns.iter().enumerate() {
            let low = self.given(&Row::at_least(column, bounds.low))?;
            let high = self.given(&Row::at_most(column, bounds.high))?;
            self.bounds.push([low, high]);
        }
        let values = steps.iter().filter_map(|step| match step {
            Step::Below(value) => Some(*value),
            _ => None,
        });
        // While the key is tied, an element is less than proved, or no more and the tie goes on.
        for (position, value) in values.enumerate() {
            let row = system.key_at_most(position, value - 1);
            let row = row.ok_or(io::ErrorKind::InvalidData)?;
            let most = row.most_excess(&system.columns);
            let weight = most.ok_or(io::ErrorKind::InvalidData)?.max(1);
            let (mut more, mut shift) = (String::new(), 0);
            if position > 0 {
                (more, shift) = (format!("-{weight} tied{position} "), -weight);
            }
            if position + 1 < system.key.len() {
                more += &format!("+1 tied{} ", position + 1);
            }
            let link = self.line(self.spell(&row, &more, shift) + " ;")?;
            self.links.push((link, weight));
        }
        Ok(())
    }

    fn step(&mut self, step: &Step) -> io::Result<()> {
        let (depth, settled) = (self.checker.depth(), self.checker.settled().len());
        let trail = self.checker.trail().len();
        // A refutation undoes bounds that it leans on, so they are undone here only afterwards.
        replay(&mut self.checker, step).map_err(io::Error::other)?;
        match step {
            Step::Below(_) | Step::Split(_) => {
                let assumed = self.checker.fact(self.checker.fact_count() - 1);
                let negation = self.spell(&assumed.negated(), "", 0);
                let assumed = self.line(format_args!("pbc {negation} : subproof"))?;
                self.facts.push(assumed);
            }
            Step::Else { .. } => self.facts.push(self.count),
            Step::Tighten(multipliers) => self.tighten(multipliers, trail)?,
            Step::Refute(multipliers) => {
                let sum = self.sum(multipliers) + &self.cancel(self.checker.sum().iter());
                let contradiction = self.line(format_args!("pol {sum};"))?;
                if depth > 0 {
                    self.line(format_args!("qed : {contradiction};"))?;
                }
                let undone = self.replaced.drain(self.checker.trail().len()..);
                undone.rev().for_each(|old| self.bounds[old.0] = old.1);
                if self.checker.settled().len() > settled {
                    return self.settle(settled);
                }
                self.facts.truncate(self.checker.fact_count());
            }
        }
        Ok(())
    }

    fn sum(&self, multipliers: &[(usize, i64)]) -> String {
        let addends = multipliers
            .iter()
            .enumerate()
            .map(|(place, &(fact, factor))| {
                let plus = if place > 0 { " +" } else { "" };
                format!("{} {factor} *{plus}", self.facts[fact])
            });
        addends.format(" ").to_string()
    }

    /// Adds the bounds that make these terms vanish.
    fn cancel<'t>(&self, terms: impl Iterator<Item = &'t (usize, i128)>) -> String {
        let bound = |&(column, weight): &(usize, i128)| {
            let bound = self.bounds[column][usize::from(weight < 0)];
            format!(" {bound} {} * +", weight.unsigned_abs())
        };
        terms.filter(|term| term.1 != 0).map(bound).collect()
    }

    fn tighten(&mut self, multipliers: &[(usize, i64)], trail: usize) -> io::Result<()> {
        // The trail lists the tightened columns in the order of the sum.
        let mut changed = self.checker.trail()[trail..].iter().peekable();
        let terms = self.checker.sum().iter().copied();
        let (changed, others): (Vec<_>, Vec<_>) =
            terms.partition(|term| changed.next_if(|next| next.0 == term.0).is_some());
        let sum = self.sum(multipliers) + &self.cancel(others.iter());
        let sum = self.line(format_args!("pol {sum};"))?;
        for &(column, weight) in &changed {
            let rest = self.cancel(changed.iter().filter(|term| term.0 != column));
            let bound = self.line(format_args!("pol {sum}{rest} {} d;", weight.unsigned_abs()))?;
            self.replaced.push((column, self.bounds[column]));
            self.bounds[column][usize::from(weight > 0)] = bound;
        }
        Ok(())
    }

    /// The element is not below its value, so the tie goes on. After the last, that is absurd.
    fn settle(&mut self, position: usize) -> io::Result<()> {
        let (at_least, (link, weight)) = (self.count, self.links[position]);
        let link = match self.still_tied {
            Some(tied) => format!("{link} {tied} {weight} * +"),
            None => link.to_string(),
        };
        let at_most = self.line(format_args!("pol {link} ~tied{} +;", position + 1))?;
        self.still_tied = Some(self.line(format_args!("pol {link} {at_least} +;"))?);
        self.facts.truncate(self.checker.fact_count() - 2);
        self.facts.extend([at_least, at_most]);
        Ok(())
    }
}
