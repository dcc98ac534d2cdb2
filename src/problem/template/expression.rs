//! The integer expressions in a template's subscripts, ranges and conditions. They are spelled as
//! in MiniZinc, but may use values that a text has only just given. A Boolean is 0 or 1.

use itertools::Itertools;

use crate::lang::{Base, Declaration, Model};
use crate::problem::field::Side;
use crate::source::Source;

/// Bounds the depth of an expression.
pub const MAX_LENGTH: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    /// What the text gives: an input in an input, a variable in an output.
    Own(usize),
    Objective,
    /// In an output, an input of the instance that it answers.
    Input(usize),
    Parameter(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    Quotient,
    Remainder,
}

/// Each with how tightly it binds. A longer spelling comes before its prefixes.
const OPERATORS: [(&str, u8, Operator); 14] = [
    ("\\/", 1, Operator::Or),
    ("/\\", 2, Operator::And),
    ("==", 3, Operator::Equal),
    ("=", 3, Operator::Equal),
    ("!=", 3, Operator::Unequal),
    ("<=", 3, Operator::AtMost),
    ("<", 3, Operator::Less),
    (">=", 3, Operator::AtLeast),
    (">", 3, Operator::Greater),
    ("+", 4, Operator::Add),
    ("-", 4, Operator::Subtract),
    ("*", 5, Operator::Multiply),
    ("div", 5, Operator::Quotient),
    ("mod", 5, Operator::Remainder),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Number(i64),
    /// The index of an enclosing repetition, counted from the outermost.
    Index(usize),
    /// The number of the case.
    Case,
    /// A scalar, or one cell of an array.
    Cell(Name, Vec<Expr>),
    /// The first index of this array that no token has had.
    Next(Name),
    /// The first index of a dimension, or with `true` its last.
    Bound(Name, usize, bool),
    Binary(Operator, Box<[Expr; 2]>),
}

impl Name {
    pub fn declaration(self, model: &Model, side: Side) -> Option<&Declaration> {
        match self {
            Self::Own(target) => Some(&side.declarations(model)[target]),
            Self::Input(input) => Some(&model.inputs()[input]),
            Self::Parameter(parameter) => Some(&model.parameters()[parameter]),
            Self::Objective => None,
        }
    }

    pub fn text(self, model: &Model, side: Side) -> &str {
        self.declaration(model, side)
            .map_or("the objective", |declared| &declared.name)
    }

    /// Whether it is the text that gives its value.
    pub fn is_given(self) -> bool {
        matches!(self, Self::Own(_) | Self::Objective)
    }
}

impl Expr {
    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, Box::new([left, right]))
    }

    /// The names whose values it uses.
    pub fn names(&self) -> Vec<Name> {
        match self {
            Self::Cell(name, subscripts) => [*name]
                .into_iter()
                .chain(subscripts.iter().flat_map(Self::names))
                .collect(),
            Self::Binary(_, operands) => operands.iter().flat_map(Self::names).collect(),
            _ => Vec::new(),
        }
    }

    /// For a cell plus a constant: the cell's name and subscripts, and the constant.
    pub fn as_cell(&self) -> Option<(Name, &[Self], i64)> {
        match self {
            Self::Cell(name, subscripts) => Some((*name, subscripts, 0)),
            Self::Binary(operator @ (Operator::Add | Operator::Subtract), operands) => {
                let [cell, Self::Number(shift)] = &**operands else {
                    return None;
                };
                let (name, subscripts, own) = cell.as_cell()?;
                let total = if *operator == Operator::Add {
                    own.checked_add(*shift)
                } else {
                    own.checked_sub(*shift)
                };
                Some((name, subscripts, total?))
            }
            _ => None,
        }
    }

    /// For a condition that gives a cell its value, such as `t[i] = 2`: the two sides.
    pub fn as_equation(&self) -> Option<(&Self, &Self)> {
        match self {
            Self::Binary(Operator::Equal, sides) => {
                sides[0].as_cell().map(|_| (&sides[0], &sides[1]))
            }
            _ => None,
        }
    }
}

/// One position within brackets.
pub enum Subscript {
    At(Expr),
    /// `low..high`, where an end that is left out is the array's own.
    Slice(Expr, Expr),
}

/// What the names in a placeholder can mean.
#[derive(Clone, Copy)]
pub struct Vocabulary<'a> {
    pub model: &'a Model,
    pub side: Side,
    /// The indices of the enclosing repetitions, from the outermost.
    pub indices: &'a [String],
}

impl<'a> Vocabulary<'a> {
    pub fn find(&self, word: &str) -> Result<Name, String> {
        let among =
            |declarations: &[Declaration]| declarations.iter().position(|one| one.name == word);
        let is_output = self.side == Side::Output;
        if word == "objective" && is_output && self.model.sense().is_some() {
            return Ok(Name::Objective);
        }
        self.side
            .find(self.model, word)
            .map(Name::Own)
            .or_else(|unknown| {
                let input = among(self.model.inputs()).map(Name::Input);
                let parameter = || among(self.model.parameters()).map(Name::Parameter);
                input.or_else(parameter).ok_or(unknown)
            })
    }

    pub fn declaration(&self, name: Name) -> Option<&'a Declaration> {
        name.declaration(self.model, self.side)
    }

    /// The value of a name that no input decides, such as a member of an enum.
    fn constant(&self, word: &str) -> Option<i64> {
        let expression = self
            .model
            .expression(Source::new("", format!("0 + {word}")))
            .ok()?;
        self.model.evaluate_set(&expression, &[]).ok()?.nth(0)
    }
}

pub struct Parser<'a> {
    pub vocabulary: Vocabulary<'a>,
    pub rest: &'a str,
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl<'a> Parser<'a> {
    /// Passes this symbol or whole word, if it comes next.
    pub fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        let rest =
            rest.filter(|rest| !(token.ends_with(is_in_word) && rest.starts_with(is_in_word)));
        rest.map(|rest| self.rest = rest).is_some()
    }

    pub fn word(&mut self) -> Option<&'a str> {
        let text = self.rest.trim_start();
        let (word, rest) = text.split_at(text.len() - text.trim_start_matches(is_in_word).len());
        (!word.is_empty()).then(|| (self.rest = rest, word).1)
    }

    pub fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} before the closing brace"),
            rest => format!("expected {what} at `{rest}`"),
        }
    }

    pub fn end(&self) -> Result<(), String> {
        self.rest
            .trim()
            .is_empty()
            .then_some(())
            .ok_or_else(|| self.expected("the closing brace"))
    }

    /// An expression in which a bare Boolean is compared with true.
    pub fn condition(&mut self) -> Result<Expr, String> {
        Ok(match self.expression()? {
            cell @ Expr::Cell(name, _)
                if self
                    .vocabulary
                    .declaration(name)
                    .is_some_and(|one| one.base == Base::Bool) =>
            {
                Expr::binary(Operator::Equal, cell, Expr::Number(1))
            }
            condition => condition,
        })
    }

    pub fn expression(&mut self) -> Result<Expr, String> {
        self.binding_tighter_than(0)
    }

    fn binding_tighter_than(&mut self, outer: u8) -> Result<Expr, String> {
        let mut left = self.operand()?;
        while let Some(&(_, binding, operator)) = OPERATORS
            .iter()
            .find(|one| one.1 > outer && self.eat(one.0))
        {
            left = Expr::binary(operator, left, self.binding_tighter_than(binding)?);
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expr, String> {
        if self.eat("not") {
            return Ok(Expr::binary(
                Operator::Equal,
                self.operand()?,
                Expr::Number(0),
            ));
        }
        if self.eat("-") {
            return Ok(match self.operand()? {
                Expr::Number(number) => Expr::Number(number.saturating_neg()),
                operand => Expr::binary(Operator::Subtract, Expr::Number(0), operand),
            });
        }
        if self.eat("(") {
            let inner = self.expression()?;
            return self
                .eat(")")
                .then_some(inner)
                .ok_or_else(|| self.expected("`)`"));
        }
        let word = self
            .word()
            .ok_or_else(|| self.expected("a name or a number"))?;
        if let Some(depth) = self
            .vocabulary
            .indices
            .iter()
            .rposition(|index| index == word)
        {
            return Ok(Expr::Index(depth));
        }
        let name = match (word, self.vocabulary.find(word)) {
            ("case", _) => return Ok(Expr::Case),
            (_, Ok(name)) => name,
            (_, Err(unknown)) => {
                let constant = word.parse().ok().or_else(|| self.vocabulary.constant(word));
                return constant.map(Expr::Number).ok_or(unknown);
            }
        };
        if self
            .vocabulary
            .declaration(name)
            .is_some_and(|one| one.is_set || one.base == Base::Float)
        {
            return Err(format!(
                "`{word}` is no integer, so it can only stand alone in its braces"
            ));
        }
        let single = |subscript| match subscript {
            Subscript::At(index) => Ok(index),
            Subscript::Slice(..) => Err(format!(
                "a slice of `{word}` can only stand alone in its braces"
            )),
        };
        let subscripts: Vec<_> = self
            .subscripts(name)?
            .into_iter()
            .map(single)
            .try_collect()?;
        match self.vocabulary.declaration(name).map_or(0, |one| one.rank) {
            rank if rank == subscripts.len() => Ok(Expr::Cell(name, subscripts)),
            _ => Err(format!(
                "`{word}` is an array; name one cell of it, as in {word}[i]"
            )),
        }
    }

    /// One for each dimension, or none if no bracket follows.
    pub fn subscripts(&mut self, name: Name) -> Result<Vec<Subscript>, String> {
        let declaration = self.vocabulary.declaration(name);
        let (rank, mut subscripts) = (declaration.map_or(0, |one| one.rank), Vec::new());
        if !self.eat("[") {
            return Ok(subscripts);
        }
        if rank == 1
            && self
                .rest
                .trim_start()
                .strip_prefix("next")
                .is_some_and(|rest| rest.trim_start().starts_with(']'))
        {
            self.eat("next");
            subscripts.push(Subscript::At(Expr::Next(name)));
        }
        while !self.eat("]") {
            if !subscripts.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `]`"));
            }
            let bound = |is_last| Expr::Bound(name, subscripts.len(), is_last);
            let low = if self.rest.trim_start().starts_with("..") {
                bound(false)
            } else {
                self.expression()?
            };
            subscripts.push(match self.eat("..") {
                false => Subscript::At(low),
                true if self.rest.trim_start().starts_with([',', ']']) => {
                    Subscript::Slice(low, bound(true))
                }
                true => Subscript::Slice(low, self.expression()?),
            });
        }
        if subscripts.len() != rank {
            let name = name.text(self.vocabulary.model, self.vocabulary.side);
            return Err(format!(
                "`{name}` takes {rank} subscripts, not {}",
                subscripts.len()
            ));
        }
        Ok(subscripts)
    }
}
