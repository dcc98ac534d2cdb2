//! A survey as CSV: a record for each candidate and size.

use itertools::Itertools;

use super::table;
use crate::error::{Error, Result};
use crate::survey::{Entry, Findings, Rate, Row};

/// A spreadsheet computes a cell that starts like a formula, unless an apostrophe comes first.
fn text(text: &str) -> String {
    let risky =
        text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if risky { "'" } else { "" })
}

fn number(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Pairs of a heading and a cell.
#[derive(Default)]
struct Record(Vec<(String, String)>);

impl Record {
    fn add(&mut self, heading: &str, cell: impl ToString) {
        self.0.push((text(heading), cell.to_string()));
    }

    fn rate(&mut self, heading: &str, rate: Option<Rate>) {
        let interval = rate.and_then(|rate| rate.interval);
        self.add(heading, number(rate.map(|rate| rate.value)));
        self.add(
            &format!("{heading}_low"),
            number(interval.map(|ends| ends.0)),
        );
        self.add(
            &format!("{heading}_high"),
            number(interval.map(|ends| ends.1)),
        );
    }
}

pub fn csv(findings: &Findings) -> Result<Vec<u8>> {
    let (kinds, measures) = (table::kinds(findings), table::measures(findings));
    let parameters = findings.entries.iter().flat_map(|entry| &entry.parameters);
    let parameters = parameters.map(|setting| &setting.0).unique().collect_vec();
    let record = |entry: &Entry, row: &Row| {
        let mut record = Record::default();
        record.add("problem", text(&findings.header.identity.problem));
        record.add("candidate", text(entry.name()));
        for &name in &parameters {
            let setting = entry.parameters.iter().find(|setting| setting.0 == *name);
            let value = setting.map_or("", |setting| &setting.1);
            let cell = value
                .parse::<i64>()
                .map_or_else(|_| text(value), |value| value.to_string());
            record.add(&format!("parameter_{name}"), cell);
        }
        record.add("size", text(&row.size));
        record.add("method", row.method.name());
        record.add("complete", row.complete);
        record.add("checked", row.checked);
        record.add("solvable", row.solvable);
        record.add("undecided", row.undecided);
        record.add("failures", row.failures);
        record.rate("failure_rate", row.failure_rate);
        record.rate("failure_rate_on_solvable", row.failure_rate_on_solvable);
        for &kind in &kinds {
            record.add(kind, row.kinds.get(kind).unwrap_or(&0));
            record.rate(&format!("{kind}_rate"), row.rate_of(kind));
        }
        record.add("mean_ratio", number(row.mean_ratio));
        let ends = row.mean_ratio_interval.unzip();
        record.add("mean_ratio_low", number(ends.0));
        record.add("mean_ratio_high", number(ends.1));
        record.add("worst_ratio", number(row.worst_ratio));
        for &name in &measures {
            record.add(&format!("mean_{name}"), number(row.mean(name)));
        }
        record.add("seconds", row.seconds);
        let example = entry.outcome.counterexample.as_ref();
        record.add(
            "counterexample",
            number(example.map(|example| &example.values)),
        );
        record.add("smallest", number(example.map(|example| example.smallest)));
        record.add("seed", findings.header.identity.seed);
        record.add("version", text(&findings.header.identity.version));
        record.add("command", text(&findings.header.command));
        record.0
    };

    let entries = findings.entries.iter();
    let records = entries.flat_map(|entry| entry.rows.iter().map(|row| record(entry, row)));
    let failed = |error: &dyn std::fmt::Display| Error::input(format!("writing CSV: {error}"));
    let mut writer = ::csv::Writer::from_writer(Vec::new());
    for (index, record) in records.enumerate() {
        let (headings, cells): (Vec<_>, Vec<_>) = record.into_iter().unzip();
        for line in (index == 0).then_some(headings).into_iter().chain([cells]) {
            writer.write_record(line).map_err(|error| failed(&error))?;
        }
    }
    writer.into_inner().map_err(|error| failed(&error))
}
