//! A survey as one HTML page that needs no script and no other file.

use itertools::Itertools;

use super::figures;
use super::markup::{draw_text, draw_value, element, escape, figure};
use super::plot::{Medium, NAMED};
use super::table::{self, Column, Table};
use crate::survey::{Entry, Findings};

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
    page += &element("p", &table::setting(findings));
    page += &element("pre", &findings.header.command);
    page += &element("h2", "By size");
    page += &element("p", &table::notes(findings).join("\n"));
    page += &plots(findings);
    let parameters = table::parameters(findings);
    if parameters.height() > 0 {
        page += &(element("h2", "By parameter") + &tabulate(&parameters));
    }
    let mut ranking = table::ranking(findings);
    let (names, ranked) = (figures::short_names(findings), findings.ranked());
    if names.iter().ne(ranked.iter().map(|entry| entry.name())) {
        ranking.text("in the plots", names.into_iter());
        ranking.0[1..].rotate_right(1);
    }
    page += &(element("h2", "Ranking") + &tabulate(&ranking));
    page += &element("h2", "Candidates");
    for entry in findings.ranked() {
        page += &candidate(findings, entry);
    }
    page + "</html>\n"
}

fn tabulate(table: &Table) -> String {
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
    let plots = figures::plots(findings).into_iter();
    let drawn = plots.filter_map(|(_, plot)| plot.svg(Medium::Page));
    format!("<div class=\"plots\">\n{}</div>\n", drawn.format(""))
}

fn candidate(findings: &Findings, entry: &Entry) -> String {
    let open = if findings.entries.len() <= NAMED {
        " open"
    } else {
        ""
    };
    let mut markup = element("summary", entry.name()) + &tabulate(&table::sizes(findings, entry));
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
