//! The fixed text of a template.

use crate::problem::cursor::{Cursor, Scan, is_blank};
use crate::problem::field::Side;

/// What follows a placeholder, and so could end a list of unstated length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Nothing,
    Mark(char),
    Line,
    BlankLine,
    Text,
}

/// Fixed text: printed as it is, matched in any letter case and with any white space.
#[derive(Clone, Debug)]
pub struct Literal {
    pub text: String,
    atoms: Vec<Atom>,
}

#[derive(Clone, Debug, PartialEq)]
enum Atom {
    Word(String),
    Mark(char),
    Break,
    /// The next token needs no white space before it.
    Touch,
}

impl Literal {
    pub fn new(text: &str) -> Self {
        let mut atoms = Vec::new();
        let mut rest = text;
        while let Some(c) = rest.chars().next() {
            let after = &rest[c.len_utf8()..];
            let is_negative = c == '-' && after.starts_with(|c: char| c.is_ascii_digit());
            if c.is_alphanumeric() || is_negative {
                let tail = after.trim_start_matches(char::is_alphanumeric);
                atoms.push(Atom::Word(rest[..rest.len() - tail.len()].to_owned()));
                rest = tail;
                if rest.starts_with('-') {
                    atoms.push(Atom::Touch);
                }
                continue;
            }
            match c {
                '\n' => atoms.push(Atom::Break),
                _ if is_blank(c) => {}
                _ => atoms.push(Atom::Mark(c)),
            }
            rest = after;
        }
        let text = text.to_owned();
        Self { text, atoms }
    }

    /// Lets words touch the placeholders that the template has them touch, as in `{h}x{w}`.
    pub fn between_values(text: &str, follows_value: bool, precedes_value: bool) -> Self {
        let mut literal = Self::new(text);
        if follows_value && !text.starts_with(is_blank) {
            literal.atoms.insert(0, Atom::Touch);
        }
        if precedes_value && !text.ends_with(is_blank) {
            literal.atoms.push(Atom::Touch);
        }
        literal
    }

    /// An input is held to [`Cursor::check_line`]; an output is not.
    pub fn read(&self, cursor: &mut Cursor, side: Side) -> Scan<()> {
        match self.first_mismatch(cursor, side)? {
            Some(Atom::Word(word)) => Err(cursor.unexpected(format_args!("{word:?}"))),
            Some(Atom::Mark(mark)) => Err(cursor.unexpected(format_args!("{mark:?}"))),
            _ => Ok(()),
        }
    }

    /// Whether the text goes on with this literal as a whole token.
    pub fn matches(&self, cursor: &mut Cursor) -> bool {
        matches!(self.first_mismatch(cursor, Side::Output), Ok(None))
            && cursor.check_boundary().is_ok()
    }

    /// Whether the text goes on with this literal, which punctuation may follow. A sign that
    /// begins a number is not the literal `-`.
    pub fn comes_next(&self, cursor: &mut Cursor) -> bool {
        let is_sign = matches!(self.atoms[..], [Atom::Mark('+' | '-')]);
        matches!(self.first_mismatch(cursor, Side::Output), Ok(None))
            && !(is_sign && cursor.peek().is_some_and(|c| c.is_ascii_digit()))
    }

    /// Its first line that is not blank.
    pub fn first_words(&self) -> Option<Self> {
        let is_space = |atom: &&Atom| matches!(atom, Atom::Break | Atom::Touch);
        let atoms = self.atoms.iter().skip_while(is_space);
        let atoms: Vec<_> = atoms
            .take_while(|&atom| *atom != Atom::Break)
            .cloned()
            .collect();
        let text = self.text.trim().lines().next()?.to_owned();
        (!atoms.is_empty()).then_some(Self { text, atoms })
    }

    pub fn is_all_of(&self, text: &str) -> bool {
        let mut cursor = Cursor::new(text);
        self.matches(&mut cursor) && cursor.at_end()
    }

    fn first_mismatch(&self, cursor: &mut Cursor, side: Side) -> Scan<Option<&Atom>> {
        for (index, atom) in self.atoms.iter().enumerate() {
            let is_prefix = self.atoms.get(index + 1) == Some(&Atom::Touch);
            match atom {
                Atom::Word(word) if cursor.word(word, is_prefix) => {}
                Atom::Mark(mark) if cursor.mark(*mark) => {}
                Atom::Touch => cursor.may_touch = true,
                Atom::Break => {
                    if side == Side::Input {
                        cursor.check_line()?;
                    }
                    cursor.pass_break();
                }
                _ => return Ok(Some(atom)),
            }
        }
        Ok(None)
    }

    /// How this literal ends the placeholder before it.
    pub fn ending(&self, ends_text: bool) -> Ending {
        let mut atoms = self.atoms.iter().filter(|&atom| *atom != Atom::Touch);
        match (atoms.next(), atoms.next()) {
            _ if ends_text && self.text.chars().all(is_blank) => Ending::Text,
            (Some(Atom::Break), Some(Atom::Break)) => Ending::BlankLine,
            (Some(Atom::Break), _) => Ending::Line,
            (Some(&Atom::Mark(mark)), _) if !"+-_'()".contains(mark) => Ending::Mark(mark),
            _ => Ending::Nothing,
        }
    }
}
