//! Warns when a sample is broken into lines otherwise than its template prints it.
//!
//! Reading takes either, so the mistake would not show. But a program that reads by lines would
//! then be given lines that the statement does not allow, and be blamed for failing on them.

use itertools::{EitherOrBoth, Itertools};

use super::cursor::{count_words, counted, trim_end};
use super::format::{Format, Notation};
use super::input::Inputs;
use crate::source::Source;

/// A larger sample would slow down every command.
const MAX_BYTES: usize = 1 << 16;

pub fn other_line_breaks(inputs: Inputs, format: &Format, sample: &Source) -> Option<String> {
    if sample.text.len() > MAX_BYTES || !matches!(format.input, Notation::Template(_)) {
        return None;
    }
    let printed = inputs.reprint(format, sample)?;
    let [own, printed] =
        [&sample.text, &printed].map(|text| trim_end(text).lines().map(count_words));
    let lines = own.zip_longest(printed).map(EitherOrBoth::or_default);
    let (line, (own, printed)) = (1..)
        .zip(lines)
        .find(|(_, (own, printed)): &(usize, _)| own != printed)?;
    Some(format!(
        "{}:{line}: this line has {}, but the format `{}` prints {printed} here; a program that \
         reads by lines would be blamed, so give `input` the statement's line breaks ({{lines a}} is one value per line)",
        sample.name,
        counted(own, "word"),
        format.name
    ))
}
