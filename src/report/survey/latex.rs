//! A survey's figures as a LaTeX `tabular`, to be `\input` into a document that uses `booktabs`.

use itertools::Itertools;

use super::figures::short_names;
use super::table;
use crate::report::text::harmless;
use crate::survey::Findings;

/// Text that TeX sets as it stands.
fn escape(text: &str) -> String {
    let character = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        '–' => "\\textendash{}".into(),
        'µ' => "$\\mu$".into(),
        // At the start of a row, these would be read as arguments of what came before.
        '[' | '*' => format!("{{{c}}}"),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    let escaped = text.chars().map(character).join("");
    escaped.replace("--", "-{}-").replace("--", "-{}-")
}

pub fn latex(findings: &Findings) -> String {
    let ranked = findings.ranked();
    let table = table::for_paper(findings, &short_names(findings));
    let row =
        |cells: Vec<&String>| cells.into_iter().map(|cell| escape(cell)).join(" & ") + " \\\\\n";
    let about = [findings.header.command.clone(), table::setting(findings)];
    let about = harmless(&about.into_iter().chain(table::notes(findings)).join("\n"));
    let mut text = about.lines().map(|line| format!("% {line}\n")).join("");
    let columns = table
        .0
        .iter()
        .map(|column| if column.is_text { 'l' } else { 'r' });
    text += &format!(
        "% It needs \\usepackage{{booktabs}}.\n\\begin{{tabular}}{{{}}}\n\\toprule\n",
        columns.format("")
    );
    text += &row(table.0.iter().map(|column| &column.heading).collect());
    let sizes = ranked.first().map_or(1, |entry| entry.rows.len());
    for index in 0..table.height() {
        if index == 0 || (sizes > 1 && index % sizes == 0) {
            text += "\\midrule\n";
        }
        text += &row(table.0.iter().map(|column| &column.cells[index]).collect());
    }
    text + "\\bottomrule\n\\end{tabular}\n"
}
