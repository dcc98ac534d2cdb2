//! The parser's cursor. It bounds the depth of the tree, so that even dropping one is safe.

use std::fmt::Display;

use super::lexer::{Token, tokenize};
use super::tree::{Expr, Item, Span, with_stack};
use crate::error::{Error, Result};
use crate::source::Source;

/// How deep an expression may be. Each operator of a chain such as `a + b + c` is a level.
const MAX_DEPTH: usize = 2_000;

pub struct Parser<'s> {
    source: &'s Source,
    id: u32,
    tokens: Vec<(Token<'s>, u32)>,
    next: usize,
    depth: usize,
    /// The depth of the deepest leaf of the expression being read.
    deepest: usize,
    /// Inside a function: the names met so far.
    pub mentions: Option<Vec<String>>,
}

/// The items of a file whose spans carry `id`.
pub fn parse_items(source: &Source, id: u32) -> Result<Vec<Item>> {
    let mut parser = Parser::new(source, id)?;
    let mut items = Vec::new();
    loop {
        while parser.eat(";") {}
        if *parser.peek() == Token::End {
            return Ok(items);
        }
        items.push(parser.item()?);
        if *parser.peek() != Token::End {
            parser.expect(";")?;
        }
    }
}

pub fn parse_expression(source: &Source, id: u32) -> Result<Expr> {
    let mut parser = Parser::new(source, id)?;
    let expression = parser.expression()?;
    parser.eat(";");
    match parser.peek() {
        Token::End => Ok(expression),
        _ => Err(parser.expected("the end of the expression")),
    }
}

impl<'s> Parser<'s> {
    fn new(source: &'s Source, id: u32) -> Result<Self> {
        Ok(Self {
            source,
            id,
            tokens: tokenize(source)?,
            next: 0,
            depth: 0,
            deepest: 0,
            mentions: None,
        })
    }

    pub fn peek(&self) -> &Token<'s> {
        self.ahead(0)
    }

    pub fn ahead(&self, distance: usize) -> &Token<'s> {
        &self.tokens[(self.next + distance).min(self.tokens.len() - 1)].0
    }

    /// The next token if it is a keyword or punctuation, else `""`.
    pub fn symbol(&self) -> &'static str {
        match self.peek() {
            Token::Symbol(symbol) => symbol,
            _ => "",
        }
    }

    pub fn here(&self) -> Span {
        Span {
            source: self.id,
            offset: self.tokens[self.next].1,
        }
    }

    pub fn advance(&mut self) {
        self.next = (self.next + 1).min(self.tokens.len() - 1);
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.symbol() == symbol;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) {
            Ok(())
        } else {
            Err(self.expected(format!("`{symbol}`")))
        }
    }

    pub fn name(&mut self) -> Result<String> {
        let Token::Name(name) = *self.peek() else {
            return Err(self.expected("a name"));
        };
        self.advance();
        Ok(name.to_owned())
    }

    pub fn mention(&mut self, name: &str) {
        if let Some(mentions) = &mut self.mentions {
            mentions.push(name.to_owned());
        }
    }

    /// Elements between commas, through `close`. A last comma is allowed.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut element: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        while !self.eat(close) {
            elements.push(element(self)?);
            if !self.eat(",") && self.symbol() != close {
                return Err(self.expected(format!("`,` or `{close}`")));
            }
        }
        Ok(elements)
    }

    /// Reads a part that lies one level down.
    pub fn nested<T>(&mut self, part: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        self.deepen()?;
        self.depth += 1;
        let part = with_stack(|| part(self));
        self.depth -= 1;
        self.deepest = self.deepest.max(outer);
        part
    }

    /// Notes that all that was read at this level moves one level down.
    pub fn deepen(&mut self) -> Result<()> {
        self.deepest += 1;
        if self.deepest > MAX_DEPTH {
            let message = format!("this expression is nested more than {MAX_DEPTH} levels deep");
            return Err(self.error(self.here(), message));
        }
        Ok(())
    }

    pub fn error(&self, at: Span, message: impl Display) -> Error {
        self.source.error_at(at.offset as usize, message)
    }

    pub fn unsupported(&self, what: &str) -> Error {
        self.error(self.here(), format!("{what} are not supported"))
    }

    pub fn expected(&self, what: impl Display) -> Error {
        let found = match self.peek() {
            Token::Symbol("tuple" | "record" | ".") => {
                return self.unsupported("tuples and records");
            }
            Token::Symbol("<>" | "~" | "default") => {
                return self.unsupported("option types (`opt`, `<>`, `default`, `~`)");
            }
            Token::Symbol("case") => return self.unsupported("`case` expressions"),
            Token::Int(number) => format!("`{number}`"),
            Token::Float(number) => format!("`{number:?}`"),
            Token::Text(_) => "a string".to_owned(),
            Token::Name(text) | Token::Infix(text) | Token::Generic(text) => format!("`{text}`"),
            Token::Symbol(text) => format!("`{text}`"),
            Token::End => "the end of the text".to_owned(),
        };
        self.error(self.here(), format!("expected {what}, found {found}"))
    }
}
