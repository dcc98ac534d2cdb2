//! Text as people save it, and errors that point into it.

use std::fmt::Display;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};

/// The largest file that is read.
const MAX_BYTES: u64 = 1 << 30;
/// How many characters of a line an error shows on each side of the fault.
const EXCERPT: usize = 60;

/// A named text with `\n` line ends and no byte-order mark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        if memchr::memchr(b'\r', text.as_bytes()).is_some() {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Self {
            name: name.into(),
            text,
        }
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file = std::fs::File::open(path).map_err(|error| Error::io(path, error))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        Self::read(&path.display().to_string(), file, size)
    }

    pub fn stdin() -> Result<Self> {
        Self::read("<stdin>", std::io::stdin().lock(), 0)
    }

    fn read(name: &str, reader: impl Read, expected_size: u64) -> Result<Self> {
        let too_large = || Error::input(format!("{name}: larger than the limit of 1 GiB"));
        if expected_size > MAX_BYTES {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(expected_size as usize + 1);
        let size = reader
            .take(MAX_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| Error::input(format!("{name}: {error}")))?;
        if size as u64 > MAX_BYTES {
            return Err(too_large());
        }
        Ok(Self::decode(name, bytes))
    }

    /// Reads UTF-8 or UTF-16. A byte that is neither becomes U+FFFD, which is harmless in a
    /// comment and is named as a stray character anywhere else.
    pub fn decode(name: &str, bytes: Vec<u8>) -> Self {
        let utf16 = |unit: fn([u8; 2]) -> u16| {
            let units = bytes
                .chunks(2)
                .map(|pair| pair.try_into().map_or(0xfffd, unit));
            char::decode_utf16(units)
                .map(|c| c.unwrap_or('\u{fffd}'))
                .collect::<String>()
        };
        let text = match bytes[..] {
            [0xff, 0xfe, ..] | [1..=255, 0, ..] => utf16(u16::from_le_bytes),
            [0xfe, 0xff, ..] | [0, 1..=255, ..] => utf16(u16::from_be_bytes),
            _ => String::from_utf8(bytes)
                .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
        };
        Self::new(name, text)
    }

    /// The line, from 1, that holds the byte at `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        1 + memchr::memchr_iter(b'\n', before).count()
    }

    /// `name:line:column: message`, then the line with a caret under the byte at `offset`.
    pub fn error_at(&self, offset: usize, message: impl Display) -> Error {
        let offset = (0..=offset.min(self.text.len()))
            .rfind(|&at| self.text.is_char_boundary(at))
            .unwrap_or(0);
        let (before, after) = self.text.split_at(offset);
        let before = before.rsplit('\n').next().unwrap_or("");
        let column = before.chars().count();
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let left: String = before
            .chars()
            .skip(column.saturating_sub(EXCERPT))
            .map(printable)
            .collect();
        let right: String = after
            .chars()
            .take_while(|&c| c != '\n')
            .take(EXCERPT)
            .map(printable)
            .collect();
        let mut text = format!(
            "{}:{}:{}: {message}",
            self.name,
            self.line_of(offset),
            column + 1
        );
        if !(left.trim().is_empty() && right.trim().is_empty()) {
            text += &format!(
                "\n    {left}{right}\n    {}^",
                " ".repeat(column.min(EXCERPT))
            );
        }
        Error::input(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_encoding_reads_alike() {
        let text = "\u{feff}2\r\n1 é\r\n";
        let little = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let unmarked = text
            .encode_utf16()
            .skip(1)
            .flat_map(u16::to_le_bytes)
            .collect();
        for bytes in [text.as_bytes().to_vec(), little, big, unmarked] {
            assert_eq!(Source::decode("in", bytes).text, "2\n1 é\n");
        }
    }

    #[test]
    fn an_error_points_at_its_character() {
        let error = Source::new("in", "2\né x\n").error_at(5, "stray character");
        assert_eq!(
            error.to_string(),
            "in:2:3: stray character\n    é x\n      ^"
        );
    }
}
