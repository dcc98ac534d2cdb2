//! Pieces of HTML. Whatever is passed as text stays text.

use itertools::Itertools;
use serde_json::Value;

/// The most cells that are drawn one by one.
const MAX_CELLS: usize = 2_500;

pub fn escape(text: &str) -> String {
    // XML has no way to write most control characters.
    let is_unwritable = |c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r');
    text.replace(is_unwritable, "\u{fffd}")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

pub fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>\n", escape(text))
}

pub fn figure(caption: &str, markup: &str) -> String {
    let caption = element("figcaption", caption);
    format!("<figure>{caption}<div class=\"scroll\">{markup}</div></figure>\n")
}

/// An input's value, as a grid if it is an array of one or two dimensions.
pub fn draw_value(value: &Value) -> String {
    let cell = |value: &Value| match value {
        Value::Bool(filled) => Some((u8::from(*filled).to_string(), *filled)),
        Value::Number(number) => Some((number.to_string(), false)),
        Value::String(name) => Some((name.clone(), false)),
        _ => None,
    };
    let row = |value: &Value| {
        value
            .as_array()?
            .iter()
            .map(cell)
            .collect::<Option<Vec<_>>>()
    };
    let rows = cell(value)
        .map(|cell| vec![vec![cell]])
        .or_else(|| Some(vec![row(value)?]))
        .or_else(|| value.as_array()?.iter().map(row).collect());
    rows.and_then(grid)
        .unwrap_or_else(|| element("pre", &value.to_string()))
}

/// An output, as a grid if it is a rectangle of words or of symbols.
pub fn draw_text(text: &str) -> String {
    let spaced = text.contains(' ');
    let row = |line: &str| -> Vec<(String, bool)> {
        if spaced {
            let words = line.split_whitespace();
            return words.map(|word| (word.to_owned(), false)).collect();
        }
        let symbols = line.chars();
        symbols.map(|c| (c.into(), "#Xb*".contains(c))).collect()
    };
    // Otherwise the lines are words or numbers, such as `yes` and `-1`.
    let is_picture = text.contains(['#', '.', '*'])
        || (text.lines().count() > 1 && !text.contains(|c: char| c.is_ascii_digit()));
    (spaced || is_picture)
        .then(|| grid(text.lines().map(row).collect()))
        .flatten()
        .unwrap_or_else(|| element("pre", text.trim_end()))
}

/// Each cell is its text and whether it is filled.
fn grid(rows: Vec<Vec<(String, bool)>>) -> Option<String> {
    let width = rows.iter().map(Vec::len).all_equal_value().ok()?;
    let cell = |(text, filled): &(String, bool)| {
        let class = if *filled { " class=\"filled\"" } else { "" };
        format!("<td{class}>{}</td>", escape(text))
    };
    let row = |cells: &Vec<_>| format!("<tr>{}</tr>", cells.iter().map(cell).join(""));
    let body = || rows.iter().map(row).join("");
    (1..=MAX_CELLS)
        .contains(&(width * rows.len()))
        .then(|| format!("<table class=\"grid\">{}</table>", body()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_board_is_a_grid_and_a_word_is_not() {
        assert_eq!(draw_text(".X\nXX\n").matches("filled").count(), 3);
        assert_eq!(draw_text("-1\n"), "<pre>-1</pre>\n");
        assert_eq!(draw_text("<a> b\nc\n"), "<pre>&lt;a&gt; b\nc</pre>\n");
        let board = serde_json::json!([[true, false], [false, false]]);
        assert_eq!(draw_value(&board).matches("<td").count(), 4);
    }
}
