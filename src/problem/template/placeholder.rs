//! What stands between a pair of braces, other than the tags of repetition and choice.
//!
//! A slice is short for a repetition, and so is a whole array that is computed or has an `as`.

use itertools::Itertools;

use super::alphabet::Alphabet;
use super::expression::{Expr, Name, Parser, Subscript, Vocabulary};
use super::literal::Literal;
use super::slot::{Kind, Slot};
use super::spelling::{Case, Spelling};
use super::step::{Members, Membership, Range, Repeat, Step, Token};
use crate::ir::Domain;
use crate::lang::{Base, Declaration};
use crate::problem::field::{self, Side};
use crate::problem::words::Tolerance;

const MAX_DIGITS: usize = 18;

#[derive(Clone, Copy)]
enum Notation<'a> {
    Plain,
    /// After a colon.
    Letters(&'a str),
    /// After `as`.
    As(&'a str),
}

pub struct Placeholder<'a> {
    pub at: usize,
    pub vocabulary: Vocabulary<'a>,
    pub tolerance: Option<Tolerance>,
}

impl<'a> Placeholder<'a> {
    pub fn parse(&self, text: &'a str) -> Result<Step, String> {
        let (head, notation) = match (text.split_once(" as "), text.split_once(':')) {
            (Some((head, how)), _) if !head.contains(':') => (head, Notation::As(how.trim())),
            (_, Some((head, letters))) => (head, Notation::Letters(letters)),
            _ => (text, Notation::Plain),
        };
        let Vocabulary {
            model,
            side,
            indices,
        } = self.vocabulary;
        let is_new = |word: &str| {
            let is_computed = matches!(
                self.vocabulary.find(word),
                Ok(Name::Input(_) | Name::Parameter(_))
            );
            is_computed || word == "case" || indices.iter().any(|index| index == word)
        };
        let mut names = head
            .split(',')
            .filter_map(|part| part.split_whitespace().next_back());
        if !(matches!(notation, Notation::As(_))
            || head.contains(|c| "[]()=<>+-*".contains(c))
            || names.any(is_new))
        {
            return Ok(Step::Slot(Slot::new(
                Kind::parse(text, side, model)?,
                self.at,
            )));
        }
        let mut parser = Parser {
            vocabulary: self.vocabulary,
            rest: head,
        };
        let keyword = ["count", "which", "lines"].into_iter().find(|keyword| {
            let rest = head
                .trim_start()
                .strip_prefix(keyword)
                .filter(|rest| rest.starts_with(' '));
            rest.is_some_and(|rest| rest.trim_start().starts_with(char::is_alphabetic))
                && parser.eat(keyword)
        });
        let start = parser.rest;
        let word = parser
            .word()
            .filter(|word| !indices.iter().any(|index| index == word));
        let Some(name) = word.and_then(|word| self.vocabulary.find(word).ok()) else {
            return self.expression(start, notation);
        };
        let mut columns = vec![(name, parser.subscripts(name)?)];
        if matches!(keyword, Some("count" | "which"))
            || self
                .vocabulary
                .declaration(name)
                .is_some_and(|one| one.is_set)
        {
            return self.members(
                parser,
                columns.remove(0),
                keyword == Some("count"),
                notation,
            );
        }
        while parser.eat(",") {
            let name = self
                .vocabulary
                .find(parser.word().ok_or_else(|| parser.expected("a name"))?)?;
            columns.push((name, parser.subscripts(name)?));
        }
        match parser.end() {
            Err(_) if columns.len() == 1 && keyword.is_none() => self.expression(start, notation),
            ending => ending.and_then(|()| self.table(columns, keyword.is_some(), notation)),
        }
    }

    fn expression(&self, text: &'a str, notation: Notation) -> Result<Step, String> {
        let mut parser = Parser {
            vocabulary: self.vocabulary,
            rest: text,
        };
        let value = parser.expression()?;
        parser.end()?;
        let name = value
            .as_cell()
            .filter(|cell| cell.2 == 0)
            .map(|cell| cell.0);
        let spelling = self.spelling(name, notation)?;
        Ok(Step::Token(Token {
            at: self.at,
            value,
            spelling,
        }))
    }

    /// Repeats over the first column's slices: the last along a line, and any others line by line.
    fn table(
        &self,
        columns: Vec<(Name, Vec<Subscript>)>,
        one_per_line: bool,
        notation: Notation,
    ) -> Result<Step, String> {
        let (mut body, mut ranges) = (Vec::new(), None::<Vec<Range>>);
        let is_by_line = one_per_line || columns.len() > 1;
        for (name, mut subscripts) in columns {
            let rank = self
                .vocabulary
                .declaration(name)
                .map_or(0, |declared| declared.rank);
            let whole =
                |dim| Subscript::Slice(Expr::Bound(name, dim, false), Expr::Bound(name, dim, true));
            subscripts.extend((subscripts.len()..rank).map(whole));
            let mut own = Vec::new();
            let index = |subscript| match subscript {
                Subscript::At(index) => index,
                Subscript::Slice(low, high) => {
                    own.push(Range::Between(low, high));
                    Expr::Index(self.vocabulary.indices.len() + own.len() - 1)
                }
            };
            let value = Expr::Cell(name, subscripts.into_iter().map(index).collect());
            if is_by_line && own.len() != 1 {
                let name = name.text(self.vocabulary.model, self.vocabulary.side);
                return Err(format!(
                    "this is not a list of values of `{name}`; give each single value its own braces"
                ));
            }
            body.extend(ranges.is_some().then(|| Step::Literal(Literal::new(" "))));
            ranges.get_or_insert(own);
            let spelling = self.spelling(Some(name), notation)?;
            body.push(Step::Token(Token {
                at: self.at,
                value,
                spelling,
            }));
        }
        let mut between = match notation {
            _ if is_by_line => "\n",
            Notation::Letters(_) => "",
            _ => " ",
        };
        for range in ranges.into_iter().flatten().rev() {
            body = vec![Step::Repeat(Repeat {
                at: self.at,
                range,
                body,
                between: Literal::new(std::mem::replace(&mut between, "\n")),
                stop: None,
                is_open: false,
                drops_empty_line: false,
            })];
        }
        Ok(body.remove(0))
    }

    fn members(
        &self,
        mut parser: Parser,
        (name, subscripts): (Name, Vec<Subscript>),
        is_count: bool,
        notation: Notation,
    ) -> Result<Step, String> {
        let text = name.text(self.vocabulary.model, self.vocabulary.side);
        let (Name::Own(target), Some(declared)) = (name, self.vocabulary.declaration(name)) else {
            return Err(format!(
                "the members of `{text}` cannot be listed; make it an array, or a variable"
            ));
        };
        let single = |subscript| match subscript {
            Subscript::At(index) => Some(index),
            Subscript::Slice(..) => None,
        };
        let subscripts: Option<Vec<_>> = subscripts.into_iter().map(single).collect();
        let of = match (subscripts, declared.is_set, declared.rank) {
            (Some(subscripts), true, rank) if subscripts.len() == rank => {
                Membership::Set(subscripts)
            }
            (Some(subscripts), false, 1) if subscripts.is_empty() && parser.eat("=") => {
                Membership::Value(parser.expression()?)
            }
            (Some(subscripts), false, 1)
                if subscripts.is_empty() && declared.base == Base::Bool =>
            {
                Membership::Value(Expr::Number(1))
            }
            _ => {
                return Err(
                    "a list of members is one set, as in {s[i]}, or the places of a value in a \
                            one-dimensional array, as in {which group = g}"
                        .to_owned(),
                );
            }
        };
        parser.end()?;
        let spelling = self.spelling(declared.is_set.then_some(name), notation)?;
        if matches!(spelling, Spelling::Letter(..) | Spelling::FixedPoint(_)) {
            return Err("members are written as numbers, labels or names".to_owned());
        }
        Ok(Step::Members(Members {
            at: self.at,
            target,
            of,
            is_count,
            spelling,
            stop: None,
        }))
    }

    fn spelling(&self, name: Option<Name>, notation: Notation) -> Result<Spelling, String> {
        let Vocabulary { model, side, .. } = self.vocabulary;
        let declared = name.and_then(|name| self.vocabulary.declaration(name));
        let typical = field::typical_inputs(model);
        let known = field::so_far(&typical);
        let names = declared.and_then(|one| field::named_enum(model, one));
        let names = names
            .map(|name| model.enum_names(name, &known))
            .transpose()
            .map_err(|error| error.to_string())?;
        let frame = match name {
            Some(Name::Own(target)) => Some(side.frame(model, target, &known)),
            Some(Name::Input(input)) => Some(model.input_frame(input, &known)),
            _ => None,
        };
        let frame = match (frame.transpose(), notation) {
            (Err(_), Notation::Letters(_) | Notation::As(_)) => {
                return Err("the domain of this value cannot be told from its declaration; give it constant ends".to_owned());
            }
            (frame, _) => frame.unwrap_or(None),
        };
        let of_enum = names
            .as_ref()
            .map(|names| Domain::range(1, names.len() as i64));
        let domain = frame.and_then(|frame| frame.domain).or(of_enum);
        let values = |count: usize| match &domain {
            Some(domain) => domain.values().take(count).collect_vec(),
            None => (0..count as i64).collect(),
        };
        let base = declared.map_or(&Base::Int, |one| &one.base);
        let digits = |how: &str| {
            how.strip_prefix("0.")
                .filter(|zeros| zeros.bytes().all(|digit| digit == b'0'))
                .map(str::len)
        };
        Ok(match notation {
            Notation::As(how) if digits(how).is_some() => match (digits(how), base) {
                (Some(digits @ 1..=MAX_DIGITS), Base::Float) => Spelling::Float(digits as u32),
                (Some(digits @ 1..=MAX_DIGITS), _) => Spelling::FixedPoint(digits as u32),
                _ => {
                    return Err(format!(
                        "a decimal has 1 to {MAX_DIGITS} digits after the point, as in `as 0.00`"
                    ));
                }
            },
            _ if *base == Base::Float => self.float(declared, notation)?,
            Notation::Plain if *base == Base::Bool => Spelling::Boolean,
            Notation::Plain => names.map_or(Spelling::Number, Spelling::Member),
            Notation::Letters(letters) => {
                let alphabet = Alphabet::new(letters, false)?;
                let values = values(alphabet.len());
                Spelling::Letter(alphabet, values)
            }
            Notation::As(how @ ("names" | "Names" | "NAMES")) => {
                if name.is_some_and(Name::is_given)
                    && domain.as_ref().and_then(|domain| domain.nth(0)) != Some(1)
                {
                    return Err(
                        "names stand for the numbers from 1 on; declare a domain such as 1..n"
                            .to_owned(),
                    );
                }
                let case = match how {
                    "names" => Case::Lower,
                    "Names" => Case::Capitalized,
                    _ => Case::Upper,
                };
                Spelling::Name(case)
            }
            Notation::As(labels) => {
                let labels = labels.split('|').map(str::trim).collect_vec();
                if labels.len() < 2 || labels.contains(&"") || !labels.iter().all_unique() {
                    return Err(
                        "after `as` come different labels, as in `as no|yes`, or `names`, \
                                or the digits of a decimal, as in `as 0.00`"
                            .to_owned(),
                    );
                }
                let values = values(labels.len());
                if values.len() < labels.len() {
                    return Err(format!(
                        "these are {} labels, but the domain has only {} values",
                        labels.len(),
                        values.len()
                    ));
                }
                Spelling::Labels(labels.into_iter().map(Literal::new).zip(values).collect())
            }
        })
    }

    fn float(
        &self,
        declared: Option<&Declaration>,
        notation: Notation,
    ) -> Result<Spelling, String> {
        let name = declared.map_or("", |one| &one.name);
        match (notation, self.tolerance) {
            (Notation::Plain, Some(Tolerance(error))) if self.vocabulary.side == Side::Output => {
                // Enough digits that rounding uses up little of the tolerance.
                let digits = (6..MAX_DIGITS as u32)
                    .find(|&digits| error * 10_u64.pow(digits) as f64 >= 0.999);
                Ok(Spelling::Float(digits.unwrap_or(MAX_DIGITS as u32)))
            }
            _ => Err(format!(
                "`{name}` is a float; set `tolerance` in the format, or give its digits: {{{name} as 0.00}}"
            )),
        }
    }
}
