//! A survey as one HTML page that needs no script and no other file.

use itertools::Itertools;

use super::markup::{draw_text, draw_value, element, escape, figure};
use super::plot::{COLORS, Line, Point, plot};
use super::table::{self, Column, Table};
use crate::survey::{Entry, Findings, Rate, Row};

pub fn page(findings: &Findings) -> String {
    let title = format!("Survey of {}", findings.header.identity.problem);
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         {}<style>\n{}</style>\n{}",
        element("title", &title),
        include_str!("page.css"),
        element("h1", &title),
    );
    page += &element("p", &super::setting(findings));
    page += &element("pre", &findings.header.command);
    page += &element("h2", "By size");
    page += &element("p", &table::notes(findings).join("\n"));
    page += &plots(findings);
    let parameters = table::parameters(findings);
    if parameters.height() > 0 {
        page += &(element("h2", "By parameter") + &figures(&parameters));
    }
    page += &(element("h2", "Ranking") + &figures(&table::ranking(findings)));
    page += &element("h2", "Candidates");
    for entry in findings.ranked() {
        page += &candidate(findings, entry);
    }
    page + "</html>\n"
}

fn figures(table: &Table) -> String {
    let row = |tag: &str, text: &dyn Fn(&Column) -> &str| {
        let cell = |column: &Column| {
            let class = if column.is_text {
                " class=\"text\""
            } else {
                ""
            };
            format!("<{tag}{class}>{}</{tag}>", escape(text(column)))
        };
        format!("<tr>{}</tr>\n", table.0.iter().map(cell).join(""))
    };
    let body = (0..table.height()).map(|index| row("td", &|column| &column.cells[index]));
    format!(
        "<div class=\"scroll\"><table class=\"figures\">\n{}{}</table></div>\n",
        row("th", &|column| &column.heading),
        body.collect::<String>()
    )
}

fn plots(findings: &Findings) -> String {
    let ranked = findings.ranked();
    let rows = || ranked.iter().flat_map(|entry| &entry.rows);
    let sizes = ranked.iter().take(1).flat_map(|entry| &entry.rows);
    let places = sizes.map(|row| row.size.replace(' ', "")).collect_vec();
    let draw = |caption: &str, floor, unit: &str, point: &dyn Fn(&Row) -> Option<Point>| {
        let line = |entry: &&Entry| -> Line { entry.rows.iter().map(point).collect() };
        // Nine digits hide the noise in the axis's steps.
        let label = |value: f64| format!("{}{unit}", (value * 1e9).round() / 1e9 + 0.0);
        let svg = plot(
            &places,
            &ranked.iter().map(line).collect_vec(),
            floor,
            &label,
        );
        svg.map(|svg| figure(caption, &svg)).unwrap_or_default()
    };
    let exact = |value| Point {
        value,
        interval: None,
    };
    let percent = |rate: Rate| Point {
        value: 100.0 * rate.value,
        interval: rate.interval.map(|(low, high)| (100.0 * low, 100.0 * high)),
    };

    let mut plots = draw("Wrong, of all instances", 0.0, "%", &|row| {
        row.failure_rate.map(percent)
    });
    if rows().any(|row| row.solvable != row.checked) {
        let rate = |row: &Row| row.failure_rate_on_solvable.map(percent);
        plots += &draw("Wrong, of solvable instances", 0.0, "%", &rate);
    }
    plots += &draw("Mean ratio to the optimum", 1.0, "", &|row| {
        row.mean_ratio.map(exact)
    });
    plots += &draw("Worst ratio to the optimum", 1.0, "", &|row| {
        row.worst_ratio.map(exact)
    });
    for name in table::measures(findings) {
        plots += &draw(&format!("Mean {name}"), 0.0, "", &|row| {
            row.mean(name).map(exact)
        });
    }
    let time = |row: &Row| row.microseconds_each().map(exact);
    plots += &draw("Microseconds per instance", 0.0, "", &time);

    let key = |color: &str, name: &str| {
        format!(
            "<li><i style=\"background: var(--{color})\"></i>{}</li>",
            escape(name)
        )
    };
    let named = ranked.iter().take(COLORS).enumerate();
    let mut legend = named
        .map(|(index, entry)| key(&format!("series{index}"), entry.name()))
        .join("");
    if ranked.len() > COLORS {
        legend += &key("others", &format!("the other {}", ranked.len() - COLORS));
    }
    format!("<ul class=\"legend\">{legend}</ul>\n<div class=\"plots\">\n{plots}</div>\n")
}

fn candidate(findings: &Findings, entry: &Entry) -> String {
    let open = if findings.entries.len() <= COLORS {
        " open"
    } else {
        ""
    };
    let mut markup = element("summary", entry.name()) + &figures(&table::sizes(findings, entry));
    if let Some(example) = &entry.outcome.counterexample {
        let what = match example.smallest {
            true => "Smallest counterexample",
            false => "A counterexample, not proved smallest",
        };
        let values = example.values.as_object().into_iter().flatten();
        let mut drawings = values
            .map(|(name, value)| figure(name, &draw_value(value)))
            .join("");
        drawings += &figure("it answered", &draw_text(&example.failure.got));
        drawings.extend(
            example
                .expected
                .iter()
                .map(|text| figure("a right answer", &draw_text(text))),
        );
        drawings += &figure("input", &element("pre", example.input.trim_end()));
        markup += &element(
            "p",
            &format!(
                "{what} ({}): {}",
                example.failure.kind.name(),
                example.failure.reason
            ),
        );
        markup += &format!("<div class=\"drawings\">\n{drawings}</div>\n");
    }
    format!("<details{open}>\n{markup}</details>\n")
}
