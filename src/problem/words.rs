//! Compares two outputs word by word, for a problem whose format has no output template.
//!
//! White space never matters. Letter case does, but for the words that judges take in any case.
//! Whole numbers must be equal, and decimals may differ by the format's tolerance.

use itertools::{EitherOrBoth, Itertools};

use super::cursor::{is_blank, trim_end};

const CASELESS: [&str; 6] = ["yes", "no", "true", "false", "possible", "impossible"];
/// How many characters of a word a message shows.
const SHOWN: usize = 40;

/// The error that a decimal may have: absolute, or relative where that is more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance(pub f64);

impl Tolerance {
    pub fn admits(self, expected: f64, found: f64) -> bool {
        // An error of exactly the tolerance must not fail by how the two were rounded to binary.
        let allowed = (self.0 + 4.0 * f64::EPSILON) * expected.abs().max(1.0);
        (expected - found).abs() <= allowed
    }
}

/// A finite number in decimal or scientific notation.
pub fn decimal(word: &str) -> Option<f64> {
    word.parse().ok().filter(|value: &f64| value.is_finite())
}

fn is_whole(word: &str) -> bool {
    let digits = word.strip_prefix(['+', '-']).unwrap_or(word);
    digits.bytes().all(|byte| byte.is_ascii_digit())
}

fn agree(expected: &str, found: &str, tolerance: Option<Tolerance>) -> bool {
    let is_both = |word: &&str| {
        [expected, found]
            .iter()
            .all(|one| one.eq_ignore_ascii_case(word))
    };
    let is_close = |tolerance: Tolerance| {
        let numbers = decimal(expected).zip(decimal(found));
        numbers.is_some_and(|(expected, found)| tolerance.admits(expected, found))
    };
    let are_whole = || is_whole(expected) && is_whole(found);
    let is_zero = |word: &str| matches!(word, "0" | "-0");
    expected == found
        || CASELESS.iter().any(is_both)
        || (tolerance.is_some_and(is_close)
            && (!are_whole() || is_zero(found) && is_zero(expected)))
}

/// Each word with its line.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..).zip(trim_end(text).split('\n'));
    lines.flat_map(|(number, line)| {
        let words = line.split(is_blank).filter(|word| !word.is_empty());
        words.map(move |word| (number, word))
    })
}

/// Where `found` first departs from `expected`, in words.
pub fn first_difference(
    expected: &str,
    found: &str,
    tolerance: Option<Tolerance>,
) -> Option<String> {
    let shown = |word: &str| match word.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{:?}...", &word[..end]),
        None => format!("{word:?}"),
    };
    let mut pairs = (1..).zip(words(expected).zip_longest(words(found)));
    pairs.find_map(|(number, pair): (usize, _)| match pair {
        EitherOrBoth::Both((_, expected), (_, found)) if agree(expected, found, tolerance) => None,
        EitherOrBoth::Both((_, expected), (line, found)) => {
            let is_decimal = |word| decimal(word).is_some() && !is_whole(word);
            let remark = match tolerance {
                None if is_decimal(expected) && decimal(found).is_some() => {
                    "; set `tolerance` in the format if decimals may differ"
                }
                _ => "",
            };
            let (expected, found) = (shown(expected), shown(found));
            Some(format!(
                "word {number}, on line {line}, is {found}, expected {expected}{remark}"
            ))
        }
        EitherOrBoth::Left((_, expected)) => Some(format!(
            "the output ends before word {number}, expected {}",
            shown(expected)
        )),
        EitherOrBoth::Right((line, found)) => Some(format!(
            "word {number}, on line {line}, is {}, expected the end of the output",
            shown(found)
        )),
    })
}
