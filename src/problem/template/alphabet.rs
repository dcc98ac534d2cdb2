//! Grids with one character per value: `{x:.#}`.

use itertools::Itertools;

use crate::ir::{Cells, Domain};
use crate::problem::cursor::{Cursor, Fault, Scan, counted, is_blank};

/// Marks a byte without a translation. It is not ASCII and not a letter's position.
const UNKNOWN: u8 = u8::MAX;
/// A piece small enough to stay in the cache across the passes of `translate`.
const CHUNK: usize = 8192;

#[derive(Clone, Debug)]
pub struct Alphabet {
    letters: Vec<char>,
    /// Each ASCII letter with its position.
    positions: Vec<(u8, u8)>,
}

/// How the rows of a grid may be laid out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rows {
    /// Each on a line of its own, or as words that all share one line.
    Lines,
    /// Separated by any white space.
    Words,
    /// As `Words`, and a row may itself run over several lines.
    Flowing,
    /// As a list of strings.
    Quoted,
}

/// Appends the translation of `bytes`, or nothing if one of them has none. One pass per pair
/// compiles to vector instructions, which a table look-up does not.
fn translate(bytes: &[u8], pairs: &[(u8, u8)], out: &mut Vec<u8>) -> bool {
    let start = out.len();
    for chunk in bytes.chunks(CHUNK) {
        let at = out.len();
        out.resize(at + chunk.len(), UNKNOWN);
        for &(from, to) in pairs {
            for (cell, &byte) in out[at..].iter_mut().zip(chunk) {
                *cell = if byte == from { to } else { *cell };
            }
        }
        if memchr::memchr(UNKNOWN, &out[at..]).is_some() {
            out.truncate(start);
            return false;
        }
    }
    true
}

fn is_quote(c: char) -> bool {
    matches!(c, '"' | '“' | '”')
}

/// How many characters of `text` are not white space.
pub fn count_letters(text: &str) -> usize {
    if text.is_ascii() {
        text.bytes()
            .filter(|byte| !matches!(byte, b' ' | 9..=13))
            .count()
    } else {
        text.chars().filter(|&c| !is_blank(c)).count()
    }
}

/// The strings of the quoted list that `text` begins with.
pub fn quoted_rows(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(is_quote).tuples();
    pieces
        .take_while(|(between, _)| !between.contains(['}', ']']))
        .map(|(_, row)| row)
}

impl Alphabet {
    pub fn new(letters: &str, quoted: bool) -> Result<Self, String> {
        let mut letters: Vec<char> = letters.chars().collect();
        let is_range = |four: &[char]| {
            four[1..3] == ['.'; 2]
                && four[0].is_ascii_alphanumeric()
                && four[3].is_ascii_alphanumeric()
                && four[0] < four[3]
        };
        while let Some(at) = letters.windows(4).position(is_range) {
            letters.splice(at..at + 4, letters[at]..=letters[at + 3]);
        }
        if !(1..usize::from(UNKNOWN)).contains(&letters.len()) {
            return Err(format!(
                "1 to {} characters must follow the colon",
                UNKNOWN - 1
            ));
        }
        let unusable = |c: char| is_blank(c) || c.is_control() || (quoted && is_quote(c));
        if let Some(c) = letters.iter().find(|&&c| unusable(c)) {
            return Err(format!("the character {c:?} cannot stand for a value"));
        }
        if let Some(c) = letters.iter().duplicates().next() {
            return Err(format!("the character {c:?} stands for two values"));
        }
        let ascii = letters.iter().zip(0..UNKNOWN).filter(|(c, _)| c.is_ascii());
        let positions = ascii.map(|(&c, position)| (c as u8, position)).collect();
        Ok(Self { letters, positions })
    }

    pub fn len(&self) -> usize {
        self.letters.len()
    }

    pub fn letter(&self, position: usize) -> char {
        self.letters[position]
    }

    /// The other letter case is accepted where it has no meaning of its own.
    pub fn position(&self, c: char) -> Option<usize> {
        let letters = || self.letters.iter();
        let exact = letters().position(|&letter| letter == c);
        exact.or_else(|| letters().position(|letter| letter.eq_ignore_ascii_case(&c)))
    }

    /// What the letters stand for. An unbounded integer counts from 0.
    fn values(&self, domain: Option<&Domain>) -> Vec<i64> {
        match domain {
            Some(domain) => domain.values().take(self.letters.len()).collect(),
            None => (0..self.letters.len() as i64).collect(),
        }
    }

    /// Reads `height` rows of `width` letters. `name` is the grid's, for messages.
    pub fn read(
        &self,
        cursor: &mut Cursor,
        name: &str,
        domain: Option<&Domain>,
        (height, width): (usize, usize),
        rows: Rows,
    ) -> Scan<Cells> {
        let values = self.values(domain);
        let mut grid = Grid {
            alphabet: self,
            usable: values.len(),
            name,
            width,
            rows,
            positions: Vec::with_capacity((height * width).min(cursor.rest().len())),
        };
        if rows == Rows::Quoted {
            grid.read_list(cursor, height)?;
        } else if width > 0 {
            grid.read_rows(cursor, height)?;
        }
        cursor.forget_line();
        let mut positions = grid.positions;
        let value = |position: u8| values[usize::from(position)];
        if values.iter().any(|&value| u8::try_from(value).is_err()) {
            return Ok(Cells::Ints(positions.into_iter().map(value).collect()));
        }
        if values
            .iter()
            .zip(0..)
            .any(|(&value, position)| value != position)
        {
            positions
                .iter_mut()
                .for_each(|cell| *cell = value(*cell) as u8);
        }
        Ok(Cells::Bytes(positions))
    }

    /// Prints rows of `width` cells, or gives a value that has no letter.
    pub fn write(
        &self,
        cells: &Cells,
        domain: Option<&Domain>,
        width: usize,
        quoted: bool,
        out: &mut Vec<u8>,
    ) -> Result<(), i64> {
        let values = self.values(domain);
        let ascii = values
            .iter()
            .zip(&self.letters)
            .filter(|(_, c)| c.is_ascii());
        let pairs = ascii.filter_map(|(&value, &c)| Some((u8::try_from(value).ok()?, c as u8)));
        let pairs: Vec<_> = pairs.collect();
        let (separator, quote) = if quoted { (", ", "\"") } else { ("\n", "") };
        out.reserve(cells.len() + cells.len() / width.max(1) + 1);
        out.extend(quoted.then_some(b'{'));
        for start in (0..cells.len()).step_by(width.max(1)) {
            if start > 0 {
                out.extend(separator.bytes());
            }
            out.extend(quote.bytes());
            let row = start..start + width;
            if !matches!(cells, Cells::Bytes(bytes) if translate(&bytes[row.clone()], &pairs, out))
            {
                for value in row.map(|index| cells.get(index)) {
                    let position = values
                        .iter()
                        .position(|&known| known == value)
                        .ok_or(value)?;
                    out.extend(self.letters[position].encode_utf8(&mut [0; 4]).bytes());
                }
            }
            out.extend(quote.bytes());
        }
        out.extend(quoted.then_some(b'}'));
        Ok(())
    }
}

/// A grid that is being read.
struct Grid<'a> {
    alphabet: &'a Alphabet,
    /// How many of the letters the domain has values for.
    usable: usize,
    name: &'a str,
    width: usize,
    rows: Rows,
    positions: Vec<u8>,
}

impl Grid<'_> {
    fn read_rows(&mut self, cursor: &mut Cursor, height: usize) -> Scan<()> {
        let mut first_shares_line = None;
        for row in 1..=height {
            if !cursor.approach() || cursor.at_end() {
                let name = self.name;
                return Err(cursor.unexpected(format_args!("row {row} of {height} of `{name}`")));
            }
            let start = cursor.at;
            self.read_row(cursor, row)?;
            let mut ahead = *cursor;
            ahead.skip_spaces();
            let shares_line = !ahead.at_line_end();
            if self.rows != Rows::Lines || row == height {
                continue;
            }
            // `# . #` is a row that is too long, not three rows of one.
            let is_word =
                cursor.at - start == self.width && (self.width > 1 || !cursor.begins_line(start));
            if shares_line && !is_word {
                return Err(self.too_long(&ahead, row));
            }
            match *first_shares_line.get_or_insert(shares_line.then_some((ahead, row))) {
                None if shares_line => return Err(self.too_long(&ahead, row)),
                Some((ahead, row)) if !shares_line => return Err(self.too_long(&ahead, row)),
                _ => {}
            }
        }
        Ok(())
    }

    fn read_list(&mut self, cursor: &mut Cursor, height: usize) -> Scan<()> {
        let mut brackets = [('{', '}'), ('[', ']')].into_iter();
        let Some((_, close)) = brackets.find(|&(open, _)| cursor.mark(open)) else {
            return Err(cursor.unexpected("`{` and a list of strings"));
        };
        let quote = |cursor: &mut Cursor| cursor.mark('"') || cursor.mark('“') || cursor.mark('”');
        let mut row = 0;
        while !cursor.mark(close) {
            if !quote(cursor) {
                return Err(cursor.unexpected(format_args!("a string or `{close}`")));
            }
            row += 1;
            self.read_row(cursor, row)?;
            if !quote(cursor) {
                return Err(self.too_long(cursor, row));
            }
            if !cursor.mark(',') && cursor.peek() != Some(close) {
                return Err(cursor.unexpected(format_args!("`,` or `{close}`")));
            }
        }
        if row != height && !(row == 0 && self.width == 0) {
            let message = format!(
                "`{}` has {}, expected {height}",
                self.name,
                counted(row, "row")
            );
            return Err(Fault::new(cursor.token, message));
        }
        Ok(())
    }

    fn read_row(&mut self, cursor: &mut Cursor, row: usize) -> Scan<()> {
        let pairs = &self.alphabet.positions;
        let pairs = &pairs[..pairs.partition_point(|pair| usize::from(pair.1) < self.usable)];
        let plain = cursor.rest().as_bytes().get(..self.width);
        if plain.is_some_and(|bytes| translate(bytes, pairs, &mut self.positions)) {
            cursor.advance(self.width);
        } else {
            for column in 0..self.width {
                self.read_letter(cursor, row, column)?;
            }
        }
        match cursor.peek().and_then(|c| self.alphabet.position(c)) {
            Some(_) => Err(self.too_long(cursor, row)),
            None => Ok(()),
        }
    }

    fn read_letter(&mut self, cursor: &mut Cursor, row: usize, column: usize) -> Scan<()> {
        if self.rows == Rows::Flowing {
            cursor.skip_blanks();
        } else {
            cursor.skip_spaces();
        }
        let ends_row = |c: char| c == '\n' || (self.rows == Rows::Quoted && is_quote(c));
        let Some(c) = cursor.peek().filter(|&c| !ends_row(c)) else {
            let (name, found, width) = (self.name, counted(column, "character"), self.width);
            let message = format!("row {row} of `{name}` has {found}, expected {width}");
            return Err(Fault::new(cursor.at, message));
        };
        let Some(position) = self.alphabet.position(c).filter(|&at| at < self.usable) else {
            return Err(self.stray(cursor.at, c));
        };
        self.positions.push(position as u8);
        cursor.advance(c.len_utf8());
        Ok(())
    }

    fn stray(&self, at: usize, c: char) -> Fault {
        let letters = self.alphabet.letters[..self.usable].iter();
        let letters = letters.map(|c| format!("{c:?}")).join(", ");
        Fault::new(
            at,
            format!(
                "stray character {c:?}; `{}` is written with {letters}",
                self.name
            ),
        )
    }

    /// The fault of a row that goes on at the cursor.
    fn too_long(&self, cursor: &Cursor, row: usize) -> Fault {
        match cursor.peek() {
            None => cursor.unexpected("the closing quote"),
            Some(c) if self.alphabet.position(c).is_none() => self.stray(cursor.at, c),
            Some(_) => {
                let width = counted(self.width, "character");
                Fault::new(
                    cursor.at,
                    format!("row {row} of `{}` has more than {width}", self.name),
                )
            }
        }
    }
}
