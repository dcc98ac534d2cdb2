//! A survey for the terminal, and as JSON, CSV, HTML, SVG and LaTeX.

mod csv;
mod figures;
mod latex;
mod markup;
mod page;
mod plot;
mod table;

use itertools::Itertools;
use serde_json::{Map, Value, json};

pub use self::csv::csv;
pub use page::page;

use super::audit;
use super::text::harmless;
use crate::survey::{Entry, Findings, Row};

/// With more candidates than this, the terminal shows only their ranking.
const MAX_IN_FULL: usize = 12;

/// The name and the text of each file for a paper: the plots, and the table.
pub fn for_paper(findings: &Findings) -> Vec<(String, String)> {
    let plots = figures::plots(findings).into_iter();
    let drawn =
        plots.filter_map(|(name, plot)| Some((name + ".svg", plot.svg(plot::Medium::File)?)));
    drawn
        .chain([("table.tex".into(), latex::latex(findings))])
        .collect()
}

pub fn text(findings: &Findings) -> String {
    let (header, in_full) = (&findings.header, findings.entries.len() <= MAX_IN_FULL);
    let problem = &header.identity.problem;
    let mut parts = vec![format!(
        "{problem}: {}\n{}\n",
        table::setting(findings),
        header.command
    )];
    for entry in findings.entries.iter().filter(|_| in_full) {
        let sizes = table::sizes(findings, entry).plain();
        parts.push(format!(
            "{}\n  {}\n",
            entry.name(),
            sizes.lines().join("\n  ")
        ));
    }
    let tables = [table::ranking(findings), table::parameters(findings)];
    parts.extend(
        tables
            .iter()
            .filter(|table| table.height() > 0)
            .map(table::Table::plain),
    );
    let rest = (!in_full)
        .then(|| "--csv, --html and --json give each candidate's figures by size.".to_owned());
    parts.push(table::notes(findings).into_iter().chain(rest).join("\n") + "\n");
    harmless(&parts.join("\n"))
}

/// An audit's object for the candidate, with its figures by size.
pub fn json(findings: &Findings, entry: &Entry) -> Value {
    let size = |row: &Row| {
        let mut object = json!(row);
        let rates = row
            .kinds
            .keys()
            .map(|&kind| (kind.to_owned(), json!(row.rate_of(kind))));
        object["kind_rates"] = Map::from_iter(rates).into();
        object["means"] = row.means.iter().cloned().collect();
        object
    };
    let mut object = audit::json(&entry.outcome, None);
    if let Value::Array(warnings) = &mut object["warnings"]
        && entry.rows.iter().any(Row::is_barren)
    {
        warnings.push(table::BARREN.into());
    }
    object["parameters"] = entry.parameters.iter().cloned().collect();
    object["sizes"] = entry.rows.iter().map(size).collect();
    object["version"] = findings.header.identity.version.as_str().into();
    object["command"] = findings.header.command.as_str().into();
    object
}
