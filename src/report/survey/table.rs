//! A survey's figures as tables of text, which the terminal and the page both show.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::order::Ordered;
use crate::report::audit;
use crate::report::text::number;
use crate::runs::{Method, Shard};
use crate::survey::{Entry, Findings, Rate, Row};

pub struct Column {
    pub heading: String,
    pub is_text: bool,
    pub cells: Vec<String>,
}

#[derive(Default)]
pub struct Table(pub Vec<Column>);

impl Table {
    pub fn text(&mut self, heading: &str, cells: impl Iterator<Item = String>) {
        self.add(heading, true, cells.collect());
    }

    pub fn numbers(&mut self, heading: &str, cells: impl Iterator<Item = String>) {
        self.add(heading, false, cells.collect());
    }

    /// A column with nothing in it is left out.
    fn add(&mut self, heading: &str, is_text: bool, cells: Vec<String>) {
        if cells.iter().any(|cell| !cell.is_empty()) {
            self.0.push(Column {
                heading: heading.to_owned(),
                is_text,
                cells,
            });
        }
    }

    pub fn height(&self) -> usize {
        self.0.first().map_or(0, |column| column.cells.len())
    }

    /// Aligned for a terminal.
    pub fn plain(&self) -> String {
        let mut lines = vec![String::new(); self.height() + 1];
        for column in &self.0 {
            let cells = || std::iter::once(&column.heading).chain(&column.cells);
            let width = cells().map(|cell| cell.chars().count()).max().unwrap_or(0);
            for (line, cell) in lines.iter_mut().zip(cells()) {
                *line += &match column.is_text {
                    true => format!("{cell:<width$}  "),
                    false => format!("{cell:>width$}  "),
                };
            }
        }
        lines.iter().map(|line| line.trim_end()).join("\n") + "\n"
    }
}

/// Never rounds a few to none, or nearly all to all.
fn percent(share: f64) -> String {
    let percent = 100.0 * share;
    let nearest_end = percent.min(100.0 - percent);
    if nearest_end < 1e-10 {
        return format!("{:.0}%", percent.abs());
    }
    let digits = (1.0 - nearest_end.log10().floor()).max(1.0) as usize;
    format!("{percent:.digits$}%")
}

fn rate(rate: Option<Rate>) -> String {
    let interval = |(low, high)| format!(" ({} to {})", percent(low), percent(high));
    let text = |rate: Rate| percent(rate.value) + &rate.interval.map(interval).unwrap_or_default();
    rate.map(text).unwrap_or_default()
}

fn decimal(value: Option<f64>, digits: usize) -> String {
    let text = value.map(|value| format!("{value:.digits$}"));
    text.unwrap_or_default()
}

fn if_any(count: u64) -> String {
    if count > 0 {
        number(count)
    } else {
        String::new()
    }
}

/// The names of the algorithms' counters and of the costs made of them.
pub fn measures(findings: &Findings) -> Vec<&str> {
    let names = findings
        .rows()
        .flat_map(|row| row.means.iter().map(|mean| mean.0.as_str()));
    names.unique().collect()
}

pub fn kinds(findings: &Findings) -> BTreeSet<&str> {
    findings
        .rows()
        .flat_map(|row| row.kinds.keys().copied())
        .collect()
}

fn instances(row: &Row) -> String {
    let method = match row.method {
        Method::Exhaustive => "all",
        sampled => sampled.name(),
    };
    format!("{}{method}", if row.complete { "" } else { "part of " })
}

fn mean_ratio(row: &Row) -> String {
    let interval = |(low, high)| format!(" ({low:.4} to {high:.4})");
    decimal(row.mean_ratio, 4) + &row.mean_ratio_interval.map(interval).unwrap_or_default()
}

/// The greatest ratio in a sample is not the worst that there is.
fn worst_heading<'a>(mut rows: impl Iterator<Item = &'a Row>) -> &'static str {
    match rows.all(Row::is_exact) {
        true => "worst ratio",
        false => "worst seen",
    }
}

/// A heading for the sizes, and a label for each. Of sizes such as `n = 3, m = 2`, the labels
/// keep only the values that vary.
pub fn size_axis(findings: &Findings) -> (String, Vec<String>) {
    let rows = findings
        .entries
        .iter()
        .take(1)
        .flat_map(|entry| &entry.rows);
    let sizes = rows.map(|row| row.size.as_str()).collect_vec();
    let parts = sizes.iter().map(|size| {
        let pairs = size.split(", ").map(|part| part.split_once(" = "));
        pairs.collect::<Option<Vec<_>>>()
    });
    let parts = parts.collect::<Option<Vec<_>>>();
    let parts = parts.filter(|parts| parts.iter().map(Vec::len).all_equal());
    let varying = parts.iter().flat_map(|parts| {
        let varies = |&input: &usize| !parts.iter().map(|size| size[input].1).all_equal();
        (0..parts.first().map_or(0, Vec::len)).filter(varies)
    });
    let varying = varying.collect_vec();
    let Some(parts) = parts.filter(|_| !varying.is_empty()) else {
        return (
            "size".into(),
            sizes.iter().map(|&size| size.into()).collect(),
        );
    };
    let label = |size: &Vec<(&str, &str)>| varying.iter().map(|&input| size[input].1).join(",");
    let title = varying.iter().map(|&input| parts[0][input].0).join(", ");
    (title, parts.iter().map(label).collect())
}

/// The main figures of all candidates, best first, under these names.
pub fn for_paper(findings: &Findings, names: &[String]) -> Table {
    let ranked = findings.ranked();
    let rows = || ranked.iter().flat_map(|entry| &entry.rows);
    let named = ranked.iter().zip(names).flat_map(|(entry, name)| {
        (0..entry.rows.len()).map(|row| {
            if row == 0 {
                name.clone()
            } else {
                String::new()
            }
        })
    });
    let mut table = Table::default();
    table.text("candidate", named);
    let (title, sizes) = size_axis(findings);
    table.text(&title, sizes.into_iter().cycle().take(rows().count()));
    if !rows().map(instances).all_equal() {
        table.text("instances", rows().map(instances));
    }
    table.numbers("checked", rows().map(|row| number(row.checked)));
    // The table has to fit a page.
    let narrow = |text: String| text.replace('%', "").replace(" to ", "–");
    table.numbers("% wrong", rows().map(|row| narrow(rate(row.failure_rate))));
    table.numbers("mean ratio", rows().map(|row| narrow(mean_ratio(row))));
    table.numbers(
        worst_heading(rows()),
        rows().map(|row| decimal(row.worst_ratio, 4)),
    );
    for name in measures(findings) {
        table.numbers(name, rows().map(|row| decimal(row.mean(name), 2)));
    }
    table.numbers(
        "µs each",
        rows().map(|row| decimal(row.microseconds_each(), 2)),
    );
    table
}

/// One candidate, size by size.
pub fn sizes(findings: &Findings, entry: &Entry) -> Table {
    let each =
        |cell: &dyn Fn(&Row) -> String| entry.rows.iter().map(cell).collect_vec().into_iter();
    let mut table = Table::default();
    table.text("size", each(&|row| row.size.clone()));
    table.text("instances", each(&instances));
    table.numbers("checked", each(&|row| number(row.checked)));
    table.numbers("solvable", each(&|row| number(row.solvable)));
    table.numbers("undecided", each(&|row| if_any(row.undecided)));
    table.numbers("wrong", each(&|row| number(row.failures)));
    table.numbers("of all", each(&|row| rate(row.failure_rate)));
    if entry.rows.iter().any(|row| row.solvable != row.checked) {
        table.numbers(
            "of solvable",
            each(&|row| rate(row.failure_rate_on_solvable)),
        );
    }
    let by_kind = |row: &Row| {
        let part = |(kind, count): (&&str, &u64)| match row.kinds.len() {
            1 => kind.to_string(),
            _ => format!("{kind} {}", percent(*count as f64 / row.checked as f64)),
        };
        row.kinds.iter().map(part).join(", ")
    };
    table.text("kind", each(&by_kind));
    table.numbers("mean ratio", each(&mean_ratio));
    table.numbers(
        worst_heading(entry.rows.iter()),
        each(&|row| decimal(row.worst_ratio, 4)),
    );
    for name in measures(findings) {
        table.numbers(name, each(&|row| decimal(row.mean(name), 2)));
    }
    table.numbers("µs each", each(&|row| decimal(row.microseconds_each(), 2)));
    table
}

/// The counterexample's input on one line.
fn one_line(input: &str) -> String {
    const LONGEST: usize = 60;
    let line = input.lines().join(" / ");
    match line.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}

/// The candidates, best first.
pub fn ranking(findings: &Findings) -> Table {
    let ranked = findings.ranked();
    let mut table = Table::default();
    table.text(
        "candidate",
        ranked.iter().map(|entry| entry.name().to_owned()),
    );
    table.text(
        "verdict",
        ranked
            .iter()
            .map(|entry| format!("{:?}", entry.outcome.verdict).to_lowercase()),
    );
    let wrong = ranked.iter().map(|entry| entry.outcome.tally.failures);
    table.numbers("wrong", wrong.map(number));
    table.numbers(
        "mean rate",
        ranked.iter().map(|entry| percent(entry.mean_rate())),
    );
    let example = |entry: &&Entry| {
        let example = entry.outcome.counterexample.as_ref()?;
        let caveat = if example.smallest {
            ""
        } else {
            " (not proved smallest)"
        };
        Some(one_line(&example.input) + caveat)
    };
    let examples = ranked.iter().map(example).map(Option::unwrap_or_default);
    table.text("smallest counterexample", examples);
    table
}

/// How the members of a family fare, by each value of each parameter.
pub fn parameters(findings: &Findings) -> Table {
    let settings = findings.entries.iter().flat_map(|entry| &entry.parameters);
    let names = settings.clone().map(|setting| &setting.0).unique();
    let mut groups = Vec::new();
    for name in names {
        let values = settings.clone().filter(|setting| setting.0 == *name);
        let group = |setting| {
            let members = findings.entries.iter();
            let members = members.filter(|entry| entry.parameters.contains(setting));
            let members = members.collect_vec();
            let total: f64 = members.iter().map(|entry| entry.mean_rate()).sum();
            (setting, total / members.len() as f64, members)
        };
        let values = values
            .unique()
            .map(group)
            .ordered_by(|a, b| a.1.total_cmp(&b.1));
        groups.extend(
            Some(values)
                .filter(|values| values.len() > 1)
                .into_iter()
                .flatten(),
        );
    }
    let clean = |members: &[&Entry]| members.iter().filter(|entry| entry.passed()).count();
    let mut table = Table::default();
    table.text("parameter", groups.iter().map(|group| group.0.0.clone()));
    table.text("value", groups.iter().map(|group| group.0.1.clone()));
    table.numbers(
        "members",
        groups.iter().map(|group| group.2.len().to_string()),
    );
    table.numbers(
        "passed",
        groups.iter().map(|group| clean(&group.2).to_string()),
    );
    table.numbers("mean rate", groups.iter().map(|group| percent(group.1)));
    table
}

/// The scope, and what else it takes to repeat the run.
pub fn setting(findings: &Findings) -> String {
    let (identity, shard) = (&findings.header.identity, findings.header.shard);
    let part = (shard != Shard::WHOLE).then(|| format!("; only shard {shard}"));
    format!(
        "{}; seed {}; Gainsay {}{}",
        audit::scope(&identity.scope),
        identity.seed,
        identity.version,
        part.unwrap_or_default()
    )
}

pub const BARREN: &str = "At some sizes no draw met the preconditions, so nothing was checked there; try --distribution mixed or --exhaustive.";

/// What a reader needs to know to read the figures rightly.
pub fn notes(findings: &Findings) -> Vec<String> {
    let rows = || findings.rows();
    let uses = |method| rows().any(|row| row.method == method);
    let notes = [
        (rows().any(Row::is_barren), BARREN),
        (
            uses(Method::Exhaustive),
            "all: every valid instance of the size, so the rates are exact.",
        ),
        (
            uses(Method::Uniform),
            "uniform: independent draws, each valid instance of the size equally likely; in brackets, a 95% Wilson interval.",
        ),
        (
            uses(Method::Mixed),
            "mixed: the audit's generator, which favors extreme and solvable instances. Its draws are not independent, so there is no interval.",
        ),
        (
            rows().any(|row| row.mean_ratio.is_some() && row.method == Method::Uniform),
            "mean ratio: in brackets, a 95% normal interval, where at least 10 answers were not best.",
        ),
        (
            rows().any(|row| row.worst_ratio.is_some() && !row.is_exact()),
            "worst seen: the greatest ratio among the instances tried; `audit --worst` searches for worse ones.",
        ),
        (
            rows().any(|row| row.mean_ratio.is_some() && row.rated < row.solvable),
            "The ratios leave out invalid answers, and those where one objective is zero or negative.",
        ),
        (
            rows().any(|row| !row.complete),
            "part of: only some of these were judged, so the figures are not those of the size.",
        ),
        (
            findings.entries.iter().any(|entry| entry.outcome.packed),
            "A program ran on many cases at once, so its counts are of cases in such company.",
        ),
        (
            !measures(findings).is_empty(),
            "Counters and costs are means per instance.",
        ),
        (
            findings.entries.len() > 1,
            "mean rate: the share of all instances that are wrong, averaged over the sizes.",
        ),
    ];
    let notes = notes.into_iter().filter(|note| note.0);
    let limits = findings
        .entries
        .iter()
        .filter_map(|entry| entry.outcome.limit.as_ref());
    let limits = limits.unique().map(|limit| format!("undecided: {limit}."));
    notes.map(|note| note.1.to_owned()).chain(limits).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_failure_is_never_shown_as_none() {
        let shown = [0.0, 1.0 / 60_466_176.0, 1.0 / 81.0, 0.5725, 0.99999, 1.0].map(percent);
        assert_eq!(shown[..3], ["0%", "0.0000017%", "1.2%"]);
        assert!(shown[3].starts_with("57.") && shown[4].starts_with("99.999"));
        assert_eq!(shown[5], "100%");
    }
}
