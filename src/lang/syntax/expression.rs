//! Expressions, by precedence climbing with MiniZinc 2.10's table.

use super::lexer::Token;
use super::parser::Parser;
use super::tree::{Expr, Form, Generator, Span};
use crate::error::Result;

const COMPARISON: u8 = 5;
const MEMBERSHIP: u8 = 6;
const RANGE: u8 = 9;
const POWER: u8 = 12;
const CONCATENATION: u8 = 13;

/// A binary operator's name and how tightly it binds.
fn operator<'s>(token: &Token<'s>) -> Option<(&'s str, u8)> {
    let name = match *token {
        Token::Infix(name) => return Some((name, 14)),
        Token::Symbol(name) => name,
        _ => return None,
    };
    let level = match name {
        "<->" => 1,
        "->" | "<-" => 2,
        "\\/" | "xor" => 3,
        "/\\" => 4,
        "<" | ">" | "<=" | ">=" | "=" | "!=" => COMPARISON,
        "in" | "subset" | "superset" => MEMBERSHIP,
        "union" | "diff" | "symdiff" => 7,
        "intersect" => 8,
        ".." | "..<" | "<.." | "<..<" => RANGE,
        "+" | "-" => 10,
        "*" | "/" | "div" | "mod" => 11,
        "^" => POWER,
        "++" => CONCATENATION,
        _ => return None,
    };
    Some((name, level))
}

fn call(at: Span, name: &str, arguments: Vec<Expr>) -> Expr {
    Expr {
        at,
        form: Form::Call(name.to_owned(), arguments),
    }
}

/// An expression with its `where`: an argument, or a part of a generator.
type Clause = (Expr, Option<Expr>);

fn list(at: Span, items: Vec<Expr>) -> Expr {
    let form = Form::Array(vec![items.len()], items);
    Expr { at, form }
}

/// What a literal with indices stands for.
fn library_call(at: Span, name: &str, arguments: impl Into<Vec<Expr>>) -> Expr {
    let form = Form::Call(name.to_owned(), arguments.into());
    Expr { at, form }
}

impl Parser<'_> {
    pub fn expression(&mut self) -> Result<Expr> {
        self.binding_at_least(0)
    }

    fn binding_at_least(&mut self, loosest: u8) -> Result<Expr> {
        self.nested(|parser| {
            let mut left = parser.prefixed()?;
            let mut previous = 0;
            while let Some((name, level)) = operator(parser.peek()).filter(|op| op.1 >= loosest) {
                let at = parser.here();
                if level == previous && [COMPARISON, MEMBERSHIP, RANGE].contains(&level) {
                    let message = format!("`{name}` cannot be chained; use parentheses or `/\\`");
                    return Err(parser.error(at, message));
                }
                previous = level;
                parser.advance();
                left = if name == ".." && parser.ends_subscript() {
                    Expr {
                        at,
                        form: Form::OpenRange(Some(left.into()), None),
                    }
                } else {
                    parser.mention(name);
                    call(at, name, vec![left, parser.binding_at_least(level + 1)?])
                };
                parser.deepen()?;
            }
            Ok(left)
        })
    }

    fn ends_subscript(&self) -> bool {
        matches!(self.symbol(), "," | "]")
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let (at, symbol) = (self.here(), self.symbol());
        let operand = match symbol {
            "not" => CONCATENATION,
            "-" | "+" => POWER,
            ".." => RANGE + 1,
            _ => {
                let expression = self.indexed()?;
                self.annotations()?;
                return Ok(expression);
            }
        };
        self.advance();
        if symbol == ".." {
            let high = (!self.ends_subscript()).then(|| self.binding_at_least(operand));
            let form = Form::OpenRange(None, high.transpose()?.map(Box::new));
            return Ok(Expr { at, form });
        }
        self.mention(symbol);
        Ok(call(at, symbol, vec![self.binding_at_least(operand)?]))
    }

    pub fn indexed(&mut self) -> Result<Expr> {
        let mut array = self.atom()?;
        while self.eat("[") {
            let at = array.at;
            let form = Form::Index(array.into(), self.list("]", Self::expression)?);
            array = Expr { at, form };
            self.deepen()?;
        }
        Ok(array)
    }

    pub fn atom(&mut self) -> Result<Expr> {
        let (at, token) = (self.here(), self.peek().clone());
        let starts = [
            "true", "false", "infinity", "_", "(", "[", "{", "[|", "if", "let",
        ];
        match token {
            Token::Int(_) | Token::Float(_) | Token::Text(_) | Token::Name(_) => self.advance(),
            Token::Symbol(symbol) if starts.contains(&symbol) => self.advance(),
            _ => return Err(self.expected("an expression")),
        }
        let form = match token {
            Token::Int(number) => Form::Int(number),
            Token::Float(number) => Form::Float(number),
            Token::Text(text) => Form::Text(text),
            Token::Name(name) => {
                self.mention(name);
                if self.eat("(") {
                    Form::Call(name.to_owned(), self.arguments(at)?)
                } else {
                    Form::Name(name.to_owned())
                }
            }
            Token::Symbol("(") => {
                let inner = self.expression()?;
                if matches!(self.symbol(), "," | ":") {
                    return Err(self.unsupported("tuples and records"));
                }
                self.expect(")")?;
                return Ok(inner);
            }
            Token::Symbol("_") if self.eat("(") => {
                Form::Call("_".to_owned(), self.list(")", Self::expression)?)
            }
            Token::Symbol("_") => {
                if self.symbol() != "in" {
                    self.mention("_");
                }
                Form::Anonymous
            }
            Token::Symbol("infinity") => Form::Infinity,
            Token::Symbol("[") => self.collection("]")?,
            Token::Symbol("{") => self.collection("}")?,
            Token::Symbol("[|") => self.matrix()?,
            Token::Symbol("if") => self.conditional()?,
            Token::Symbol("let") => self.let_in()?,
            truth => Form::Bool(truth == Token::Symbol("true")),
        };
        Ok(Expr { at, form })
    }

    fn clause(&mut self) -> Result<Clause> {
        let expression = self.expression()?;
        let filter = self.eat("where").then(|| self.expression()).transpose()?;
        Ok((expression, filter))
    }

    /// `f(i in S)(body)` is read as `f([body | i in S])`.
    fn arguments(&mut self, at: Span) -> Result<Vec<Expr>> {
        let clauses = self.list(")", Self::clause)?;
        if self.eat("(") {
            let body = self.expression()?.into();
            self.expect(")")?;
            let generators = self.generators(clauses)?;
            let form = Form::Comprehension {
                body,
                generators,
                is_set: false,
            };
            return Ok(vec![Expr { at, form }]);
        }
        let plain = |clause: Clause| match clause {
            (argument, None) => Ok(argument),
            (_, Some(filter)) => Err(self.error(
                filter.at,
                "this `where` has no body in parentheses after it",
            )),
        };
        clauses.into_iter().map(plain).collect()
    }

    fn generators(&mut self, clauses: Vec<Clause>) -> Result<Vec<Generator>> {
        let malformed =
            |parser: &Self, at| parser.error(at, "expected a generator such as `i in 1..n`");
        let (mut generators, mut names) = (Vec::new(), Vec::new());
        let mut last = self.here();
        for (mut clause, filter) in clauses {
            self.deepen()?;
            last = clause.at;
            let mut source = None;
            if let Form::Call(operator, sides) = &mut clause.form
                && (operator == "in" || (operator == "=" && names.is_empty()))
                && sides.len() == 2
            {
                source = sides.pop().map(|source| (source, operator == "="));
                clause = sides.remove(0);
            }
            names.push(match clause.form {
                Form::Name(name) => name,
                Form::Anonymous => "_".to_owned(),
                _ => return Err(malformed(self, last)),
            });
            if let Some((source, assigns)) = source {
                let names = std::mem::take(&mut names);
                generators.push(Generator {
                    names,
                    source,
                    assigns,
                    filter,
                });
            } else if filter.is_some() {
                return Err(malformed(self, last));
            }
        }
        if generators.is_empty() || !names.is_empty() {
            return Err(malformed(self, last));
        }
        Ok(generators)
    }

    /// An item of a literal, after its index if it has one.
    fn element(&mut self) -> Result<(Option<Expr>, Expr)> {
        let first = self.expression()?;
        if self.eat(":") {
            return Ok((Some(first), self.expression()?));
        }
        Ok((None, first))
    }

    fn collection(&mut self, close: &str) -> Result<Form> {
        let (at, is_set) = (self.here(), close == "}");
        let (mut indices, mut items) = (Vec::new(), Vec::new());
        while !self.eat(close) {
            let (index, item) = self.element()?;
            if index.is_some() && (is_set || indices.len() < items.len()) {
                return Err(self.error(
                    item.at,
                    "only an array has indices: before every item, or just the first",
                ));
            }
            if items.is_empty() && self.eat("|") {
                if index.is_some() {
                    return Err(self.unsupported("indices inside comprehensions (use `array1d`)"));
                }
                let clauses = self.list(close, Self::clause)?;
                return Ok(Form::Comprehension {
                    body: item.into(),
                    generators: self.generators(clauses)?,
                    is_set,
                });
            }
            indices.extend(index);
            items.push(item);
            if !self.eat(",") && self.symbol() != close {
                return Err(self.expected(format!("`,` or `{close}`")));
            }
        }
        Ok(match indices.len() {
            _ if is_set => Form::Set(items),
            0 => list(at, items).form,
            1 => library_call(at, "gainsay_from", [indices.remove(0), list(at, items)]).form,
            _ => library_call(at, "gainsay_keyed", [list(at, indices), list(at, items)]).form,
        })
    }

    /// A row of a matrix, through its end: the indices that it starts with, and its items.
    fn row(&mut self) -> Result<(Vec<Expr>, Vec<Expr>)> {
        let (mut indices, mut items) = (Vec::new(), Vec::new());
        loop {
            let item = self.expression()?;
            let is_index = items.is_empty() && self.eat(":");
            if is_index { &mut indices } else { &mut items }.push(item);
            if !(is_index || self.eat(",")) || matches!(self.symbol(), "|" | "|]") {
                break;
            }
        }
        if !self.eat("|") && self.symbol() != "|]" {
            return Err(self.expected("`,`, `|` or `|]`"));
        }
        Ok((indices, items))
    }

    fn matrix(&mut self) -> Result<Form> {
        if self.symbol() == "|" {
            return Err(self.unsupported("three-dimensional literals (use `array3d`)"));
        }
        let (start, mut items, mut rows, mut columns) = (self.here(), Vec::new(), 0, 0);
        let (mut row_indices, mut column_indices) = (Vec::new(), Vec::new());
        while !self.eat("|]") {
            let at = self.here();
            let (indices, row) = self.row()?;
            if row.is_empty() && rows == 0 && column_indices.is_empty() {
                column_indices = indices;
                continue;
            }
            if rows > 0 && row.len() != columns {
                let message = format!(
                    "this row has {} items, but the first has {columns}",
                    row.len()
                );
                return Err(self.error(at, message));
            }
            let is_indexed = if rows == 0 {
                !indices.is_empty()
            } else {
                !row_indices.is_empty()
            };
            if indices.len() != usize::from(is_indexed) {
                return Err(self.error(at, "either every row starts with one index, or none does"));
            }
            (rows, columns) = (rows + 1, row.len());
            row_indices.extend(indices);
            items.extend(row);
        }
        if row_indices.is_empty() && column_indices.is_empty() {
            return Ok(Form::Array(vec![rows, columns], items));
        }
        let index_set = |indices: Vec<Expr>, length: usize| match indices.is_empty() {
            true => library_call(
                start,
                "..",
                [1, length as i64].map(|end| Expr {
                    at: start,
                    form: Form::Int(end),
                }),
            ),
            false => library_call(start, "gainsay_span", [list(start, indices)]),
        };
        let parts = [
            index_set(row_indices, rows),
            index_set(column_indices, columns),
            list(start, items),
        ];
        Ok(library_call(start, "array2d", parts).form)
    }

    fn conditional(&mut self) -> Result<Form> {
        let condition = self.expression()?;
        self.expect("then")?;
        let then = self.expression()?;
        let at = self.here();
        let otherwise = if self.eat("elseif") {
            Some(Expr {
                at,
                form: self.nested(Self::conditional)?,
            })
        } else {
            let otherwise = self.eat("else").then(|| self.expression()).transpose()?;
            self.expect("endif")?;
            otherwise
        };
        Ok(Form::If(
            condition.into(),
            then.into(),
            otherwise.map(Box::new),
        ))
    }

    fn let_in(&mut self) -> Result<Form> {
        self.expect("{")?;
        let mut items = Vec::new();
        while !self.eat("}") {
            items.push(self.let_item()?);
            if !self.eat(";") && !self.eat(",") && self.symbol() != "}" {
                return Err(self.expected("`;` or `}`"));
            }
        }
        self.expect("in")?;
        Ok(Form::Let(items, self.expression()?.into()))
    }
}
