//! A position in a text, and the tokens that can be read from it.
//!
//! Any white space separates tokens. Two tokens may touch only where the template lets them,
//! which is what keeps `no` from matching `not` and `1.5` from reading as 1.

use std::fmt::Display;

use crate::error::Error;
use crate::source::Source;

/// Why a text does not fit, and the byte where that shows.
#[derive(Debug)]
pub struct Fault {
    pub at: usize,
    pub message: String,
}

pub type Scan<T> = Result<T, Fault>;

impl Fault {
    pub fn new(at: usize, message: impl Display) -> Self {
        let message = message.to_string();
        Self { at, message }
    }

    pub fn in_source(self, source: &Source) -> Error {
        source.error_at(self.at, self.message)
    }
}

/// What a blank line means where a list of unstated length begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlankLine {
    EmptyList,
    Nothing,
}

pub fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
}

/// A text without its trailing white space and the Ctrl-Z that DOS tools end a file with.
pub fn trim_end(text: &str) -> &str {
    text.trim_end_matches(|c| is_blank(c) || c == '\u{1a}')
}

pub fn count_words(text: &str) -> usize {
    text.split(is_blank).filter(|word| !word.is_empty()).count()
}

/// "1 value", "2 values"
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a str,
    pub at: usize,
    /// Where the latest token began.
    pub token: usize,
    pub may_touch: bool,
    /// The next token has to be on this line.
    pub stays_on_line: bool,
    /// Line breaks that the template has had since the latest token.
    pub breaks: isize,
    /// Where the first token of the template's current line began.
    record: Option<usize>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text: trim_end(text),
            at: 0,
            token: 0,
            may_touch: true,
            stays_on_line: false,
            breaks: 0,
            record: None,
        }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn rest_of_line(&self) -> &'a str {
        let rest = self.rest();
        &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())]
    }

    pub fn latest_token(&self) -> &'a str {
        &self.text[self.token.min(self.at)..self.at]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn skip_while(&mut self, skipped: impl Fn(char) -> bool) {
        while let Some(c) = self.peek().filter(|&c| skipped(c)) {
            self.at += c.len_utf8();
            self.may_touch = true;
        }
    }

    pub fn skip_spaces(&mut self) {
        self.skip_while(|c| c != '\n' && is_blank(c));
    }

    pub fn skip_blanks(&mut self) {
        self.skip_while(is_blank);
    }

    pub fn at_end(&self) -> bool {
        self.at == self.text.len()
    }

    pub fn at_line_end(&self) -> bool {
        let mut ahead = *self;
        ahead.skip_spaces();
        matches!(ahead.peek(), None | Some('\n'))
    }

    pub fn begins_line(&self, offset: usize) -> bool {
        let mut before = self.text[..offset].chars().rev();
        matches!(
            before.find(|&c| c == '\n' || !is_blank(c)),
            None | Some('\n')
        )
    }

    /// Moves to where the next token would begin, and says whether one may begin there.
    pub fn approach(&mut self) -> bool {
        if self.stays_on_line {
            self.skip_spaces();
        } else {
            self.skip_blanks();
        }
        self.token = self.at;
        self.may_touch
    }

    /// Accepts the next `length` bytes as a token.
    pub fn advance(&mut self, length: usize) {
        self.record.get_or_insert(self.at);
        self.at += length;
        self.may_touch = false;
        self.breaks = 0;
    }

    pub fn number(&mut self) -> Option<i64> {
        if !self.approach() {
            return None;
        }
        let bytes = self.rest().as_bytes();
        let sign = usize::from(matches!(bytes.first(), Some(b'+' | b'-')));
        let length = sign
            + bytes[sign..]
                .iter()
                .take_while(|b| b.is_ascii_digit())
                .count();
        let value = self.rest()[..length].parse().ok()?;
        self.advance(length);
        Some(value)
    }

    /// Reads `word` in any letter case. Unless `is_prefix`, no letter or digit may follow.
    pub fn word(&mut self, word: &str, is_prefix: bool) -> bool {
        let alike = |a: char, b: char| a == b || a.to_lowercase().eq(b.to_lowercase());
        let may_begin = self.approach();
        let mut rest = self.rest().chars();
        let matches = may_begin
            && word
                .chars()
                .all(|c| rest.next().is_some_and(|found| alike(c, found)))
            && (is_prefix || !rest.as_str().starts_with(char::is_alphanumeric));
        if matches {
            self.advance(self.rest().len() - rest.as_str().len());
        }
        matches
    }

    /// Reads a punctuation mark, which may touch its neighbors.
    pub fn mark(&mut self, mark: char) -> bool {
        self.approach();
        let matches = self.peek() == Some(mark);
        if matches {
            self.advance(mark.len_utf8());
            self.may_touch = true;
        }
        matches
    }

    /// The name of an enum's member that begins here, such as `Red` or `Job(3)`; it is not consumed.
    pub fn name(&mut self) -> &'a str {
        if !self.approach() {
            return "";
        }
        let (mut depth, mut quoted) = (0_usize, false);
        let line = self.rest();
        let end = line.find(|c: char| {
            match c {
                '\n' => return true,
                '\'' => quoted = !quoted,
                _ if quoted => {}
                '(' => depth += 1,
                ')' if depth > 0 => depth -= 1,
                _ => return depth == 0 && !c.is_alphanumeric() && c != '_',
            }
            false
        });
        &line[..end.unwrap_or(line.len())]
    }

    /// Moves to the line where a list of unstated length begins.
    pub fn approach_list(&mut self, blank_line: BlankLine) {
        if blank_line == BlankLine::Nothing {
            return self.skip_blanks();
        }
        self.skip_spaces();
        while self.breaks > 0 && self.peek() == Some('\n') {
            self.at += 1;
            self.breaks -= 1;
            self.may_touch = true;
            self.skip_spaces();
        }
    }

    /// Passes a line break of the template, whatever the text has there.
    pub fn pass_break(&mut self) {
        self.breaks += 1;
        self.forget_line();
    }

    /// Exempts what was read so far from [`Self::check_line`].
    pub fn forget_line(&mut self) {
        self.record = None;
    }

    /// A line of the template may share a line of text or be wrapped over several whole ones.
    /// Any other overlap is a miscount that would shift values from one list into the next.
    pub fn check_line(&self) -> Scan<()> {
        let Some(start) = self.record else {
            return Ok(());
        };
        let read = &self.text[start..self.at];
        let Some(end) = memchr::memchr(b'\n', read.as_bytes()) else {
            return Ok(());
        };
        if !self.begins_line(start) {
            return Err(Fault::new(start, "this line has too many values"));
        }
        if self.at_line_end() {
            return Ok(());
        }
        let found = counted(count_words(&read[..end]), "value");
        let message = format!("this line has {found}, expected {}", count_words(read));
        Err(Fault::new(start + end, message))
    }

    /// Checks that the latest token does not run on into other characters.
    pub fn check_boundary(&self) -> Scan<()> {
        match self.peek() {
            Some(c) if !self.may_touch && !is_blank(c) => {
                Err(Fault::new(self.at, format!("stray character {c:?}")))
            }
            _ => Ok(()),
        }
    }

    pub fn check_end(mut self) -> Scan<()> {
        self.skip_blanks();
        if self.at_end() {
            return Ok(());
        }
        Err(self.unexpected("the end of the text"))
    }

    pub fn unexpected(&self, expected: impl Display) -> Fault {
        if let Err(stray) = self.check_boundary() {
            return stray;
        }
        let word: String = self
            .rest()
            .chars()
            .take_while(|&c| !is_blank(c))
            .take(30)
            .collect();
        let digits = word.strip_prefix(['+', '-']).unwrap_or(&word);
        let is_number = !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit());
        let found = match self.peek() {
            None => "the end of the text".to_owned(),
            Some('\n') => "the end of the line".to_owned(),
            _ if is_number && word.parse::<i64>().is_err() => "a number beyond 64 bits".to_owned(),
            _ => format!("{word:?}"),
        };
        Fault::new(self.at, format!("expected {expected}, found {found}"))
    }
}
