//! The ways in which one value is written: as a number, a label, a letter, a name or a decimal.

use itertools::Itertools;

use super::alphabet::Alphabet;
use super::literal::Literal;
use crate::problem::cursor::{Cursor, is_blank};
use crate::problem::field;
use crate::problem::values::write_number;
use crate::problem::words::decimal;

#[derive(Clone)]
pub enum Spelling {
    Number,
    Boolean,
    /// The members of an enum.
    Member(Vec<String>),
    Labels(Vec<(Literal, i64)>),
    /// With the value of each letter.
    Letter(Alphabet, Vec<i64>),
    /// Any word. It stands for the same number, from 1 on, wherever it is in a case.
    Name(Case),
    /// An integer in units of the last of so many digits after the point.
    FixedPoint(u32),
    /// A float, printed with so many digits after the point.
    Float(u32),
}

/// The letter case of the names that Gainsay makes up: a, b, ..., z, aa, ab and so on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Lower,
    Capitalized,
    Upper,
}

impl Case {
    pub fn name(self, rank: u64) -> String {
        let digits = std::iter::successors(Some(rank), |rest| (rest / 26).checked_sub(1));
        let letters = digits
            .map(|rest| char::from(b'a' + (rest % 26) as u8))
            .collect_vec();
        let letter = |(place, c): (usize, char)| match (self, place) {
            (Self::Upper, _) | (Self::Capitalized, 0) => c.to_ascii_uppercase(),
            _ => c,
        };
        letters.into_iter().rev().enumerate().map(letter).collect()
    }

    /// The inverse of [`Self::name`].
    pub fn rank(self, name: &str) -> Option<u64> {
        let digit = |c: u8| {
            c.is_ascii_alphabetic()
                .then(|| u64::from(c.to_ascii_lowercase() - b'a') + 1)
        };
        let count = name.bytes().try_fold(0_u64, |count, c| {
            count.checked_mul(26)?.checked_add(digit(c)?)
        })?;
        count
            .checked_sub(1)
            .filter(|&rank| rank < 1 << 60 && self.name(rank) == name)
    }
}

/// Reads a word that may be a name.
pub fn read_name<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    cursor.approach().then_some(())?;
    let name = cursor
        .rest()
        .split(|c| is_blank(c) || ",;:()[]{}\"=<>".contains(c))
        .next()?;
    (!name.is_empty()).then(|| (cursor.advance(name.len()), name).1)
}

/// Reads a number that may have a point and an exponent, and gives its text too.
pub fn read_decimal<'a>(cursor: &mut Cursor<'a>) -> Option<(&'a str, f64)> {
    cursor.approach().then_some(())?;
    let word = cursor
        .rest()
        .split(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c))
        .next()?;
    // A full stop may end the sentence that the number is in.
    let word = word.strip_suffix('.').unwrap_or(word);
    let value = decimal(word)?;
    cursor.advance(word.len());
    Some((word, value))
}

/// The number in units of its last digit, if it has no more digits than that.
pub fn exact_units(word: &str, digits: u32) -> Option<i64> {
    let (whole, fraction) = word.split_once('.').unwrap_or((word, ""));
    let (fraction, digits) = (fraction.trim_end_matches('0'), digits as usize);
    let is_plain = fraction.len() <= digits && !word.contains(['e', 'E']);
    is_plain.then(|| format!("{whole}{fraction:0<digits$}").parse().ok())?
}

/// Reads the longest of these texts that comes next.
pub fn longest<'a, T>(
    cursor: &mut Cursor,
    texts: impl Iterator<Item = (&'a Literal, T)>,
) -> Option<T> {
    let fit = |(text, meaning): (&Literal, T)| {
        let mut after = *cursor;
        text.comes_next(&mut after).then_some((after, meaning))
    };
    let (after, meaning) = texts
        .filter_map(fit)
        .min_by_key(|fit| std::cmp::Reverse(fit.0.at))?;
    *cursor = after;
    Some(meaning)
}

impl Spelling {
    /// Whether a text that begins with this character would run into the value.
    pub fn runs_into(&self, c: char) -> bool {
        match self {
            Self::Number | Self::FixedPoint(_) | Self::Float(_) => c.is_ascii_digit(),
            Self::Letter(alphabet, _) => alphabet.position(c).is_some(),
            Self::Name(_) => !is_blank(c) && !",;:()[]{}\"=<>".contains(c),
            _ => c.is_alphanumeric() || c == '_',
        }
    }

    /// For messages, such as "a number".
    pub fn describe(&self) -> String {
        match self {
            Self::Number | Self::Float(_) => "a number".to_owned(),
            Self::Boolean => "0 or 1".to_owned(),
            Self::Member(names) => field::one_of(names),
            Self::Labels(labels) => field::one_of(
                &labels
                    .iter()
                    .map(|label| format!("{:?}", label.0.text))
                    .collect_vec(),
            ),
            Self::Letter(alphabet, values) => field::one_of(
                &(0..values.len())
                    .map(|at| format!("{:?}", alphabet.letter(at)))
                    .collect_vec(),
            ),
            Self::Name(_) => "a name".to_owned(),
            Self::FixedPoint(digits) => {
                format!("a number with at most {digits} digits after the point")
            }
        }
    }

    /// `None` for a name or a decimal too, which the reader must interpret.
    pub fn read(&self, cursor: &mut Cursor) -> Option<i64> {
        match self {
            Self::Number => cursor.number(),
            Self::Boolean => (cursor.number())
                .or_else(|| cursor.word("true", false).then_some(1))
                .or_else(|| cursor.word("false", false).then_some(0)),
            Self::Member(names) => {
                let name = cursor.name();
                field::member(names, name).inspect(|_| cursor.advance(name.len()))
            }
            Self::Labels(labels) => {
                cursor.approach();
                let start = cursor.at;
                // Labels that differ only in case are told apart by it.
                let exact = labels
                    .iter()
                    .filter(|label| cursor.rest().starts_with(&label.0.text));
                let labels = exact
                    .chain(labels)
                    .map(|(text, value)| (text, *value))
                    .collect_vec();
                longest(cursor, labels.into_iter()).inspect(|_| cursor.token = start)
            }
            Self::Letter(alphabet, values) => {
                let c = cursor.approach().then(|| cursor.peek())??;
                let value = *values.get(alphabet.position(c)?)?;
                cursor.advance(c.len_utf8());
                Some(value)
            }
            Self::Name(_) | Self::FixedPoint(_) | Self::Float(_) => None,
        }
    }

    /// `names` are those that the instance's text used, if any. `None` when the value has no spelling.
    pub fn write(&self, value: i64, names: &[String], out: &mut Vec<u8>) -> Option<()> {
        let text = match self {
            Self::Number | Self::Boolean => {
                write_number(value, out);
                return Some(());
            }
            Self::Member(names) => field::member_name(names, value)?.clone(),
            Self::Labels(labels) => labels.iter().find(|label| label.1 == value)?.0.text.clone(),
            Self::Letter(alphabet, values) => {
                let letter = alphabet.letter(values.iter().position(|&known| known == value)?);
                out.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
                return Some(());
            }
            Self::Name(case) => {
                let rank = u64::try_from(value.checked_sub(1)?).ok()?;
                names
                    .get(rank as usize)
                    .cloned()
                    .unwrap_or_else(|| case.name(rank))
            }
            Self::FixedPoint(digits) => {
                let (unit, digits, size) =
                    (10_u64.pow(*digits), *digits as usize, value.unsigned_abs());
                let sign = if value < 0 { "-" } else { "" };
                format!("{sign}{}.{:0digits$}", size / unit, size % unit)
            }
            Self::Float(digits) => format!(
                "{:.*}",
                *digits as usize,
                f64::from_bits(value as u64) + 0.0
            ),
        };
        out.extend_from_slice(text.as_bytes());
        Some(())
    }
}
