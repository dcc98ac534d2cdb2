//! Pieces of plain-text reports.

use itertools::Itertools;

/// How much of a user's or a program's text a report shows.
const MAX_LINES: usize = 60;
const MAX_WIDTH: usize = 240;

/// A count with its thousands set off by commas.
pub fn number(count: impl ToString) -> String {
    let digits = count.to_string();
    digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .join(",")
}

pub fn counted(count: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        number(count),
        if count == 1 { "" } else { "s" }
    )
}

/// Foreign text with nothing in it that a terminal would act on.
pub fn harmless(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_control() && c != '\n' && c != '\t' {
                '\u{fffd}'
            } else {
                c
            }
        })
        .collect()
}

/// Foreign text as an indented block under a heading, cut short if it is long.
pub fn block(heading: &str, text: &str) -> String {
    let shorten = |line: &str| match line.char_indices().nth(MAX_WIDTH) {
        Some((end, _)) => format!("    {} ...\n", harmless(&line[..end])),
        None => format!("    {}\n", harmless(line)),
    };
    let mut lines: String = text.lines().take(MAX_LINES).map(shorten).collect();
    match text.lines().count() {
        0 => lines += "    (nothing)\n",
        count if count > MAX_LINES => {
            lines += &format!(
                "    ... and {} more\n",
                counted((count - MAX_LINES) as u64, "line")
            )
        }
        _ => {}
    }
    format!("  {heading}\n{lines}")
}

/// Rows in aligned columns.
pub fn table(rows: &[Vec<String>]) -> String {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths = (0..columns).map(width).collect_vec();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, &width)| format!("{:width$}", harmless(cell)))
            .join("  ")
            .trim_end()
            .to_owned()
            + "\n"
    };
    rows.iter().map(line).collect()
}
