//! One template prints a text and parses it. A template that could not be read back is refused.

use itertools::Itertools;

use super::alphabet::Alphabet;
use super::cursor::{Cursor, Fault, Scan, is_blank};
use super::field::Side;
use super::layout;
use crate::lang::{Base, Declaration, Model};
use crate::order::Ordered;

#[derive(Clone, Debug)]
pub struct Template {
    pub side: Side,
    pub steps: Vec<Step>,
    /// Some list's length is not stated, so blank lines may matter.
    pub measures: bool,
}

#[derive(Clone, Debug)]
pub enum Step {
    Literal(Literal),
    Slot(Slot),
}

/// A placeholder.
#[derive(Clone, Debug)]
pub struct Slot {
    pub kind: Kind,
    /// Where it is in the template.
    pub at: usize,
    /// If it is a table without rows, the line break after it is left out.
    pub drops_empty_line: bool,
    pub ending: Ending,
}

/// The numbers index the inputs or the variables, as the template's side says.
#[derive(Clone, Debug)]
pub enum Kind {
    Value(usize),
    Letters {
        target: usize,
        alphabet: Alphabet,
        quoted: bool,
    },
    Columns(Vec<usize>),
    Count(usize),
    Which(usize),
    Objective,
}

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
    fn between_slots(text: &str, follows_slot: bool, precedes_slot: bool) -> Self {
        let mut literal = Self::new(text);
        if follows_slot && !text.starts_with(is_blank) {
            literal.atoms.insert(0, Atom::Touch);
        }
        if precedes_slot && !text.ends_with(is_blank) {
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
    fn ending(&self, ends_text: bool) -> Ending {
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

impl Kind {
    pub fn targets(&self) -> &[usize] {
        match self {
            Self::Value(target)
            | Self::Count(target)
            | Self::Which(target)
            | Self::Letters { target, .. } => std::slice::from_ref(target),
            Self::Columns(targets) => targets,
            Self::Objective => &[],
        }
    }

    fn parse(text: &str, side: Side, model: &Model) -> Result<Self, String> {
        let (head, letters) = text
            .split_once(':')
            .map_or((text, None), |(head, rest)| (head, Some(rest)));
        let find = |name: &str| {
            let target = side.find(model, name.trim())?;
            Ok::<(usize, &Declaration), String>((target, &side.declarations(model)[target]))
        };
        let flags = |name: &str| match find(name)? {
            (target, declared) if declared.is_set && declared.rank == 0 => Ok(target),
            (target, declared)
                if declared.base == Base::Bool && !declared.is_set && declared.rank > 0 =>
            {
                Ok(target)
            }
            _ => Err(format!(
                "`{name}` is neither an array of Booleans nor a set"
            )),
        };
        let column = |name: &str| match find(name)? {
            (target, declared) if declared.rank == 1 => Ok(target),
            _ => Err(format!("`{}` is not a one-dimensional array", name.trim())),
        };
        let grid = |name: &str, letters: &str, quoted: bool| {
            let (target, alphabet) = (find(name)?.0, Alphabet::new(letters, quoted)?);
            Ok(Self::Letters {
                target,
                alphabet,
                quoted,
            })
        };
        let has_objective = side == Side::Output && model.sense().is_some();
        match (head.split_whitespace().collect_vec().as_slice(), letters) {
            (_, None) if head.contains(',') => {
                head.split(',').map(column).try_collect().map(Self::Columns)
            }
            (["objective"], None) if has_objective => Ok(Self::Objective),
            (["objective"], None) if side == Side::Output && find("objective").is_err() => {
                Err("the model has no objective; it says `solve satisfy`".to_owned())
            }
            ([name], None) => Ok(match find(name)? {
                (target, declared) if declared.is_set && declared.rank == 0 => Self::Which(target),
                (target, _) => Self::Value(target),
            }),
            (["count", name], None) => flags(name).map(Self::Count),
            (["which", name], None) => flags(name).map(Self::Which),
            ([name], Some(letters)) if !name.contains(',') => grid(name, letters, false),
            (["quoted", name], Some(letters)) => grid(name, letters, true),
            _ => Err(format!(
                "{{{text}}} is not a placeholder; they are {{x}}, {{x:.#}}, {{quoted x:.#}}, \
                 {{u,v}}, {{count x}}, {{which x}} and {{objective}}, and {{{{ is a brace"
            )),
        }
    }
}

/// A placeholder's offset, and the text within its braces.
type Placeholder<'a> = (usize, &'a str);

/// The placeholders, and the text before, between and after them.
fn split(text: &str) -> Scan<(Vec<Placeholder<'_>>, Vec<String>)> {
    let (mut placeholders, mut texts, mut pending) = (Vec::new(), Vec::new(), String::new());
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let after = &text[at + c.len_utf8()..];
        match c {
            '{' | '}' if after.starts_with(c) => {
                pending.push(c);
                at += 1;
            }
            '{' => {
                let end = after
                    .find(['}', '\n'])
                    .filter(|&end| after[end..].starts_with('}'));
                let end = end.ok_or_else(|| {
                    Fault::new(at, "this `{` is not closed; write {{ for a brace")
                })?;
                placeholders.push((at, &after[..end]));
                texts.push(std::mem::take(&mut pending));
                at += end + 1;
            }
            '}' => {
                return Err(Fault::new(
                    at,
                    "this `}` closes nothing; write }} for a brace",
                ));
            }
            _ => pending.push(c),
        }
        at += c.len_utf8();
    }
    if !pending.ends_with('\n') {
        pending.push('\n');
    }
    texts.push(pending);
    Ok((placeholders, texts))
}

impl Template {
    /// `repeats` says that several cases may follow each other. A fault's offset is in `text`.
    pub fn compile(text: &str, side: Side, repeats: bool, model: &Model) -> Scan<Self> {
        let (placeholders, texts) = split(text)?;
        let count = placeholders.len();
        let mut steps = vec![Step::Literal(Literal::between_slots(
            &texts[0],
            false,
            count > 0,
        ))];
        for (index, (at, placeholder)) in placeholders.into_iter().enumerate() {
            let kind =
                Kind::parse(placeholder, side, model).map_err(|message| Fault::new(at, message))?;
            let (before, after, is_last) = (&texts[index], &texts[index + 1], index + 1 == count);
            if runs_on(&kind, after, side.declarations(model)) {
                return Err(Fault::new(
                    at,
                    "this value would run into what follows it; put a space between them",
                ));
            }
            let literal = Literal::between_slots(after, true, !is_last);
            let begins_line = before.ends_with('\n') || (index == 0 && before.is_empty());
            steps.push(Step::Slot(Slot {
                kind,
                at,
                drops_empty_line: begins_line && after.starts_with('\n'),
                ending: literal.ending(is_last && !repeats),
            }));
            steps.push(Step::Literal(literal));
        }
        let mut template = Self {
            side,
            steps,
            measures: false,
        };
        layout::plan(&mut template, model)?;
        Ok(template)
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.steps.iter().filter_map(|step| match step {
            Step::Slot(slot) => Some(slot),
            Step::Literal(_) => None,
        })
    }

    pub fn targets(&self) -> Vec<usize> {
        let targets = self.slots().flat_map(|slot| slot.kind.targets());
        targets.copied().ordered().dedup().collect()
    }

    pub fn shows_objective(&self) -> bool {
        self.slots()
            .any(|slot| matches!(slot.kind, Kind::Objective))
    }
}

/// Whether the end of a value could not be told from the start of the text `after` it.
fn runs_on(kind: &Kind, after: &str, declarations: &[Declaration]) -> bool {
    let is_number = |&target: &usize| declarations[target].base == Base::Int;
    match (kind, after.chars().next()) {
        (Kind::Letters { quoted: true, .. }, _) => false,
        (_, None) => true,
        (Kind::Letters { alphabet, .. }, Some(c)) => alphabet.position(c).is_some(),
        (Kind::Value(_) | Kind::Columns(_) | Kind::Which(_), Some(c))
            if !kind.targets().iter().all(is_number) =>
        {
            c.is_alphanumeric() || "_('".contains(c)
        }
        (_, Some(c)) => c.is_ascii_digit(),
    }
}
