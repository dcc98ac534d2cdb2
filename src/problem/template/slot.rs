//! Placeholders for whole values, and how the sizes that a template leaves out are measured.
//!
//! The last index of an array runs along a line, so the first line gives its length. One other
//! index may be left open, and is given by the number of lines.

use itertools::Itertools;

use super::alphabet::{Alphabet, count_letters, quoted_rows};
use super::literal::Ending;
use crate::lang::{Base, Declaration, Model};
use crate::problem::cursor::{Cursor, count_words, is_blank};
use crate::problem::field::Side;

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

    pub fn parse(text: &str, side: Side, model: &Model) -> Result<Self, String> {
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
            (["lines", name], None) => column(name).map(|target| Self::Columns(vec![target])),
            (["count", name], None) => flags(name).map(Self::Count),
            (["which", name], None) => flags(name).map(Self::Which),
            ([name], Some(letters)) if !name.contains(',') => grid(name, letters, false),
            (["quoted", name], Some(letters)) => grid(name, letters, true),
            _ => Err(format!(
                "{{{text}}} is not a placeholder; they are {{x}}, {{x:.#}}, {{quoted x:.#}}, \
                 {{x as no|yes}}, {{x[i]}}, {{u,v}}, {{lines x}}, {{count x}}, {{which x}}, {{objective}}, \
                 {{case}}, {{for i in 1..n}}, {{if t = 1}} and {{end}}, and {{{{ is a brace"
            )),
        }
    }
}

impl Slot {
    pub fn new(kind: Kind, at: usize) -> Self {
        Self {
            kind,
            at,
            drops_empty_line: false,
            ending: Ending::Nothing,
        }
    }

    /// Whether the last index of this array runs along a line.
    pub fn runs_along_line(&self, declaration: &Declaration) -> bool {
        declaration.rank > 0 && !declaration.is_set && !matches!(self.kind, Kind::Columns(_))
    }

    /// How many values the line at the cursor has.
    pub fn measure_width(&self, cursor: &Cursor) -> usize {
        let mut line = cursor.rest_of_line();
        if let Ending::Mark(mark) = self.ending {
            line = line.split(mark).next().unwrap_or(line);
        }
        match self.kind {
            Kind::Letters { quoted: true, .. } => {
                quoted_rows(cursor.rest()).next().map_or(0, count_letters)
            }
            Kind::Letters { .. } => count_letters(line),
            _ => count_words(line),
        }
    }

    /// How many rows there are from the cursor on.
    pub fn measure_height(&self, cursor: &Cursor) -> usize {
        let filled = cursor
            .rest()
            .split('\n')
            .map(|line| !line.chars().all(is_blank));
        match (&self.kind, self.ending) {
            (Kind::Letters { quoted: true, .. }, _) => quoted_rows(cursor.rest()).count(),
            (_, Ending::Text) => filled.filter(|&filled| filled).count(),
            _ => filled.take_while(|&filled| filled).count(),
        }
    }

    pub fn can_measure_width(&self) -> bool {
        match (&self.kind, self.ending) {
            (Kind::Letters { quoted: true, .. }, _) => true,
            (Kind::Letters { alphabet, .. }, Ending::Mark(mark)) => {
                alphabet.position(mark).is_none()
            }
            (_, ending) => ending != Ending::Nothing,
        }
    }

    pub fn can_measure_height(&self) -> bool {
        matches!(self.kind, Kind::Letters { quoted: true, .. })
            || matches!(self.ending, Ending::BlankLine | Ending::Text)
    }
}

/// Whether the end of a value could not be told from the start of the text `after` it.
pub fn runs_on(kind: &Kind, after: &str, declarations: &[Declaration]) -> bool {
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
