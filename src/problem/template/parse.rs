//! A template's text to its tree of steps.
//!
//! As in Mustache, a tag of repetition or choice that has a line to itself takes that line with it.

use std::sync::Arc;

use super::expression::{Expr, MAX_LENGTH, Parser, Vocabulary};
use super::literal::Literal;
use super::placeholder::Placeholder;
use super::slot::Kind;
use super::step::{Branch, Choice, Range, Repeat, Step, ends_line, is_one_letter, solid};
use crate::lang::{Declaration, Model};
use crate::problem::cursor::{Fault, Scan};
use crate::problem::field::Side;
use crate::problem::words::Tolerance;
use crate::source::Source;

const MAX_NESTING: usize = 16;

/// A pair of braces, and where it begins.
type Tag<'a> = (usize, Braces<'a>);

/// What is within a pair of braces.
#[derive(Clone, Copy, PartialEq)]
enum Braces<'a> {
    Value(&'a str),
    For(&'a str),
    Between,
    If(&'a str),
    ElseIf(&'a str),
    Else,
    End,
}

struct Pieces<'a> {
    /// Each with its offset.
    braces: Vec<(usize, Braces<'a>)>,
    /// The text before, between and after them.
    texts: Vec<String>,
}

impl<'a> Braces<'a> {
    /// Outside all repetitions and choices, a model's own `end` or `between` is meant.
    fn new(text: &'a str, is_value: impl Fn(&str) -> bool) -> Self {
        let (first, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        match (first, rest.trim_start().strip_prefix("if ")) {
            ("for", _) if !rest.is_empty() && !rest.trim_start().starts_with([',', ':']) => {
                Self::For(rest)
            }
            ("if", _) => Self::If(rest),
            ("elseif", _) => Self::ElseIf(rest),
            ("else", Some(condition)) => Self::ElseIf(condition),
            _ if !rest.is_empty() || is_value(first) => Self::Value(text),
            ("else", _) => Self::Else,
            ("between", _) => Self::Between,
            ("end" | "endif", _) => Self::End,
            _ => Self::Value(text),
        }
    }

    fn is_value(self) -> bool {
        matches!(self, Self::Value(_))
    }
}

fn split<'a>(text: &'a str, is_declared: impl Fn(&str) -> bool) -> Scan<Pieces<'a>> {
    let (mut braces, mut texts, mut pending) = (Vec::new(), Vec::new(), String::new());
    let (mut at, mut depth, mut ends_in_tag_line) = (0, 0_usize, false);
    while let Some(c) = text[at..].chars().next() {
        let after = &text[at + c.len_utf8()..];
        ends_in_tag_line = false;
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
                let within = Braces::new(&after[..end], |word| depth == 0 && is_declared(word));
                match within {
                    Braces::For(_) | Braces::If(_) => depth += 1,
                    Braces::End => depth = depth.saturating_sub(1),
                    _ => {}
                }
                braces.push((at, within));
                let indent = text[..at].rsplit('\n').next().unwrap_or("");
                let tail = after[end + 1..].split_inclusive('\n').next().unwrap_or("");
                ends_in_tag_line =
                    !within.is_value() && indent.trim().is_empty() && tail.trim().is_empty();
                if ends_in_tag_line {
                    pending.truncate(pending.rfind('\n').map_or(0, |end| end + 1));
                    at += tail.len();
                }
                texts.push(std::mem::take(&mut pending));
                at += end + 1;
            }
            '}' => {
                return Err(Fault::new(
                    at,
                    "this `}` closes nothing; write }} for a brace",
                ));
            }
            // Indentation within a repetition or a choice is for the template's reader.
            ' ' | '\t' if depth > 0 && text[..at].trim_end_matches([' ', '\t']).ends_with('\n') => {
                at += 1;
                continue;
            }
            _ => pending.push(c),
        }
        at += c.len_utf8();
    }
    if !pending.ends_with('\n') && !ends_in_tag_line {
        pending.push('\n');
    }
    texts.push(pending);
    Ok(Pieces { braces, texts })
}

struct Builder<'a> {
    pieces: Pieces<'a>,
    /// How many of the braces have been used.
    used: usize,
    /// The indices of the open repetitions.
    indices: Vec<String>,
    depth: usize,
    model: &'a Model,
    side: Side,
    tolerance: Option<Tolerance>,
}

pub fn parse(
    text: &str,
    side: Side,
    tolerance: Option<Tolerance>,
    model: &Model,
) -> Scan<Vec<Step>> {
    let pieces = split(text, |word| side.find(model, word).is_ok())?;
    let mut builder = Builder {
        pieces,
        used: 0,
        indices: Vec::new(),
        depth: 0,
        model,
        side,
        tolerance,
    };
    match builder.steps()? {
        (steps, None) => Ok(steps),
        (_, Some((at, _))) => Err(Fault::new(
            at,
            "no {for ...} or {if ...} is open here; write {{ for a brace",
        )),
    }
}

impl<'a> Builder<'a> {
    fn parser<'p>(&'p self, rest: &'p str) -> Parser<'p> {
        let vocabulary = Vocabulary {
            model: self.model,
            side: self.side,
            indices: &self.indices,
        };
        Parser { vocabulary, rest }
    }

    /// The text before the next braces.
    fn literal(&self) -> Literal {
        let Pieces { braces, texts } = &self.pieces;
        let text = &texts[self.used];
        let is_value = |index: Option<usize>| {
            index
                .and_then(|index| braces.get(index))
                .is_some_and(|one| one.1.is_value())
        };
        let may_touch = !text.is_empty() || self.used == 0;
        Literal::between_values(
            text,
            may_touch && is_value(self.used.checked_sub(1)),
            may_touch && is_value(Some(self.used)),
        )
    }

    /// The steps up to a tag that does not open anything, and that tag.
    fn steps(&mut self) -> Scan<(Vec<Step>, Option<Tag<'a>>)> {
        let mut steps = Vec::new();
        loop {
            let literal = self.literal();
            let begins_line = literal.text.ends_with('\n')
                || (literal.text.is_empty()
                    && (steps.is_empty() && self.depth == 0 || ends_line(&steps)));
            steps.push(Step::Literal(literal));
            let Some(&(at, braces)) = self.pieces.braces.get(self.used) else {
                return Ok((steps, None));
            };
            self.used += 1;
            let mut step = match braces {
                Braces::Value(text)
                | Braces::For(text)
                | Braces::If(text)
                | Braces::ElseIf(text)
                    if text.split(':').next().is_some_and(|head| {
                        head.len() > MAX_LENGTH && head.contains(|c| "([+-*=".contains(c))
                            || head.matches("not").count() > MAX_NESTING
                    }) =>
                {
                    return Err(Fault::new(
                        at,
                        "this expression is too long; give it a name in the model",
                    ));
                }
                Braces::For(_) | Braces::If(_) if self.depth == MAX_NESTING => {
                    return Err(Fault::new(
                        at,
                        format!("a template may nest at most {MAX_NESTING} deep"),
                    ));
                }
                Braces::Value(text) => self
                    .value(at, text)
                    .map_err(|message| Fault::new(at, message))?,
                Braces::For(header) => self.repeat(at, header)?,
                Braces::If(condition) => self.choice(at, condition)?,
                _ => return Ok((steps, Some((at, braces)))),
            };
            let has_own_lines = begins_line && self.pieces.texts[self.used].starts_with('\n');
            match &mut step {
                Step::Slot(slot) => slot.drops_empty_line = has_own_lines,
                Step::Repeat(repeat) => {
                    repeat.drops_empty_line =
                        has_own_lines && repeat.spans_lines() && !ends_line(&repeat.body)
                }
                _ => {}
            }
            steps.push(step);
        }
    }

    fn value(&self, at: usize, text: &str) -> Result<Step, String> {
        let vocabulary = self.parser(text).vocabulary;
        let step = Placeholder {
            at,
            vocabulary,
            tolerance: self.tolerance,
        }
        .parse(text)?;
        if let (Step::Slot(slot), Some(index)) = (&step, self.indices.last())
            && let (Kind::Value(_) | Kind::Columns(_) | Kind::Letters { .. }, &[target, ..]) =
                (&slot.kind, slot.kind.targets())
            && let declared @ Declaration { rank: 1.., .. } =
                &self.side.declarations(self.model)[target]
        {
            let (name, row) = (&declared.name, ", ..".repeat(declared.rank - 1));
            return Err(format!(
                "this would repeat all of `{name}` in each round; write {{{name}[{index}{row}]}}"
            ));
        }
        Ok(step)
    }

    fn inner_steps(&mut self, at: usize) -> Scan<(Vec<Step>, usize, Braces<'a>)> {
        self.depth += 1;
        let (steps, closing) = self.steps()?;
        self.depth -= 1;
        let (at, closing) = closing
            .ok_or_else(|| Fault::new(at, "this is never closed; put {end} after its last part"))?;
        Ok((steps, at, closing))
    }

    fn header(&self, header: &str) -> Result<(String, Range), String> {
        let mut parser = self.parser(header);
        let index = parser
            .word()
            .filter(|word| word.starts_with(char::is_alphabetic) && parser.eat("in"));
        let index = index.ok_or("a repetition begins as in {for i in 1..n}")?;
        let range = if parser.rest.contains("..") {
            let low = parser.expression()?;
            parser
                .eat("..")
                .then_some(())
                .ok_or_else(|| parser.expected("`..`"))?;
            let high = parser.expression()?;
            parser.end().map(|()| Range::Between(low, high))?
        } else {
            let set = parser.rest.trim();
            let is_set = self
                .model
                .expression(Source::new("", format!("card({set})")))
                .is_ok();
            let named = self
                .model
                .expression(Source::new("", set))
                .ok()
                .filter(|_| is_set);
            let advice = || {
                format!(
                    "`{set}` is not a set that the inputs decide; write a range, as in {{for {index} in 1..n}}"
                )
            };
            Range::Set(Arc::new(named.ok_or_else(advice)?))
        };
        Ok((index.to_owned(), range))
    }

    fn repeat(&mut self, at: usize, header: &str) -> Scan<Step> {
        let (index, range) = self
            .header(header)
            .map_err(|message| Fault::new(at, message))?;
        self.indices.push(index);
        let (body, mut closed_at, mut closing) = self.inner_steps(at)?;
        let mut between = Literal::new(if ends_line(&body) || is_one_letter(&body) {
            ""
        } else {
            " "
        });
        if closing == Braces::Between {
            let (steps, between_at);
            (steps, between_at, closing) = self.inner_steps(at)?;
            let [Step::Literal(text)] = &steps[..] else {
                return Err(Fault::new(
                    closed_at,
                    "only fixed text may stand from {between} to {end}",
                ));
            };
            (between, closed_at) = (Literal::new(&text.text), between_at);
        }
        self.indices.pop();
        if closing != Braces::End {
            return Err(Fault::new(
                closed_at,
                "the {for ...} before this must be closed with {end} first",
            ));
        }
        if solid(&body).next().is_none() {
            return Err(Fault::new(
                at,
                "this repeats nothing; put the text of one round before its {end}",
            ));
        }
        Ok(Step::Repeat(Repeat {
            at,
            range,
            body,
            between,
            stop: None,
            is_open: false,
            drops_empty_line: false,
        }))
    }

    fn condition(&self, at: usize, text: &str) -> Scan<Option<Expr>> {
        let mut parser = self.parser(text.trim_end().trim_end_matches(" then"));
        let condition = parser
            .condition()
            .and_then(|condition| parser.end().map(|()| condition));
        condition
            .map(Some)
            .map_err(|message| Fault::new(at, message))
    }

    fn choice(&mut self, at: usize, condition: &str) -> Scan<Step> {
        let (mut branches, mut condition) = (Vec::new(), self.condition(at, condition)?);
        loop {
            let (body, closed_at, closing) = self.inner_steps(at)?;
            let opening = match solid(&body).next() {
                Some(Step::Literal(literal)) => literal.first_words(),
                _ => None,
            };
            let is_last = condition.is_none();
            branches.push(Branch {
                condition,
                body,
                opening,
            });
            condition = match closing {
                Braces::ElseIf(text) if !is_last => self.condition(closed_at, text)?,
                Braces::Else if !is_last => None,
                Braces::End => {
                    branches.extend((!is_last).then_some(Branch {
                        condition: None,
                        body: Vec::new(),
                        opening: None,
                    }));
                    return Ok(Step::Choice(Choice { at, branches }));
                }
                _ => {
                    return Err(Fault::new(
                        closed_at,
                        "the {if ...} before this must be closed with {end} first",
                    ));
                }
            };
        }
    }
}
