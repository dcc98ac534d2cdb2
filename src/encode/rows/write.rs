//! A program as CPLEX LP text or free MPS text.
//!
//! Solvers disagree on constants in an objective and on empty rows, so both use a column fixed at 1.

use std::io::{self, Write};

use super::program::{Linear, Program, Relation};

impl Program {
    fn name(&self, column: usize) -> String {
        if column == self.columns.len() {
            "one".to_owned()
        } else {
            format!("x{column}")
        }
    }

    /// The objective's terms, and each row's.
    fn written_terms(&self, objective: &Linear) -> Vec<Vec<(usize, i128)>> {
        let one = self.columns.len();
        let cost = objective
            .terms
            .iter()
            .copied()
            .chain([(one, objective.constant)])
            .collect();
        let rows = self.rows.iter().map(|(row, _)| {
            if row.terms.is_empty() {
                vec![(one, 0)]
            } else {
                row.terms.clone()
            }
        });
        std::iter::once(cost).chain(rows).collect()
    }

    fn spell(&self, terms: &[(usize, i128)], line_break: &str) -> String {
        let term = |&(column, weight): &(usize, i128)| format!(" {weight:+} {}", self.name(column));
        terms
            .chunks(8)
            .map(|line| line.iter().map(term).collect())
            .collect::<Vec<String>>()
            .join(line_break)
    }

    /// `linear` in the notation of the LP format.
    pub fn describe(&self, linear: &Linear, line_break: &str) -> String {
        linear.constant.to_string() + &self.spell(&linear.terms, line_break)
    }

    pub fn write_lp(
        &self,
        objective: &Linear,
        maximize: bool,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let terms = self.written_terms(objective);
        let line = |terms: &[(usize, i128)]| self.spell(terms, "\n   ");
        let sense = if maximize { "Maximize" } else { "Minimize" };
        writeln!(
            out,
            "{sense}\n cost:{}\nSubject To\n unit: one = 1",
            line(&terms[0])
        )?;
        for (index, (row, relation)) in self.rows.iter().enumerate() {
            let sign = if *relation == Relation::Equal {
                "="
            } else {
                "<="
            };
            writeln!(
                out,
                " r{index}:{} {sign} {}",
                line(&terms[index + 1]),
                -row.constant
            )?;
        }
        writeln!(out, "Bounds")?;
        for (index, column) in self.columns.iter().enumerate() {
            writeln!(
                out,
                " {} <= x{index} <= {}",
                column.bounds.low, column.bounds.high
            )?;
        }
        writeln!(out, "General\n one")?;
        for (index, _) in self
            .columns
            .iter()
            .enumerate()
            .filter(|column| !column.1.is_implied)
        {
            writeln!(out, " x{index}")?;
        }
        writeln!(out, "End")
    }

    /// The objective is minimized.
    pub fn write_mps(&self, objective: &Linear, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "NAME gainsay FREE\nROWS\n N cost")?;
        for (index, (_, relation)) in self.rows.iter().enumerate() {
            writeln!(
                out,
                " {} r{index}",
                if *relation == Relation::Equal {
                    'E'
                } else {
                    'L'
                }
            )?;
        }
        let mut entries = vec![Vec::new(); self.columns.len() + 1];
        for (line, terms) in self.written_terms(objective).into_iter().enumerate() {
            let row = line
                .checked_sub(1)
                .map_or("cost".to_owned(), |index| format!("r{index}"));
            terms
                .into_iter()
                .for_each(|(column, weight)| entries[column].push((row.clone(), weight)));
        }
        writeln!(out, "COLUMNS")?;
        for (column, mut entries) in entries.into_iter().enumerate() {
            if entries.is_empty() {
                entries.push(("cost".to_owned(), 0));
            }
            let mut lines: String = entries
                .iter()
                .map(|(row, weight)| format!(" {} {row} {weight}\n", self.name(column)))
                .collect();
            if self
                .columns
                .get(column)
                .is_none_or(|column| !column.is_implied)
            {
                lines =
                    format!(" s{column} 'MARKER' 'INTORG'\n{lines} e{column} 'MARKER' 'INTEND'\n");
            }
            out.write_all(lines.as_bytes())?;
        }
        writeln!(out, "RHS")?;
        for (index, (row, _)) in self.rows.iter().enumerate() {
            writeln!(out, " rhs r{index} {}", -row.constant)?;
        }
        writeln!(out, "BOUNDS\n FX bound one 1")?;
        for (index, column) in self.columns.iter().enumerate() {
            writeln!(
                out,
                " LO bound x{index} {}\n UP bound x{index} {}",
                column.bounds.low, column.bounds.high
            )?;
        }
        writeln!(out, "ENDATA")
    }
}
