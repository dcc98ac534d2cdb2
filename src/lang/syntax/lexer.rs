//! Splits text into tokens. `"a\(x)b"` comes out as the tokens of `("a" ++ show(x) ++ "b")`.

use crate::error::Result;
use crate::source::Source;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'s> {
    Int(i64),
    Float(f64),
    Text(String),
    Name(&'s str),
    /// `` `name` ``
    Infix(&'s str),
    /// `$T` or `$$E`
    Generic(&'s str),
    /// A keyword or punctuation.
    Symbol(&'static str),
    End,
}

const KEYWORDS: &str = "ann annotation any array bool case constraint default diff div else elseif \
    endif enum false float function if in include infinity int intersect let list maximize minimize \
    mod not of opt output par predicate record satisfy set solve string subset superset symdiff test \
    then true tuple type union var where xor";

/// A symbol precedes those that it starts with.
const SYMBOLS: &[&str] = &[
    ",", ";", "(", ")", "[|", "|]", "[", "]", "{", "}", "<..<", "<->", "<..", "..<", "..", "->",
    "<-", "<=", ">=", "<>", "!=", "/\\", "\\/", "++", "::", ":", "|", "<", ">", "=", "+", "-", "*",
    "/", "^", ".", "~", "_",
];

const SYNONYMS: &[(&str, &str)] = &[
    ("==", "="),
    ("∧", "/\\"),
    ("∨", "\\/"),
    ("¬", "not"),
    ("→", "->"),
    ("←", "<-"),
    ("↔", "<->"),
    ("≠", "!="),
    ("≤", "<="),
    ("≥", ">="),
    ("∈", "in"),
    ("⊆", "subset"),
    ("⊇", "superset"),
    ("∪", "union"),
    ("∩", "intersect"),
    ("∞", "infinity"),
];

struct Lexer<'s> {
    source: &'s Source,
    at: usize,
    keywords: Vec<&'static str>,
    tokens: Vec<(Token<'s>, u32)>,
    /// For each open parenthesis, whether it is the `\(` of a string.
    parentheses: Vec<bool>,
}

/// The tokens with their offsets; the last is `End`.
pub fn tokenize(source: &Source) -> Result<Vec<(Token<'_>, u32)>> {
    let mut lexer = Lexer {
        source,
        at: 0,
        keywords: KEYWORDS.split(' ').collect(),
        tokens: Vec::new(),
        parentheses: Vec::new(),
    };
    while let Some(first) = lexer.rest().chars().next() {
        lexer.step(first)?;
    }
    let end = source.text.trim_end().len();
    lexer.tokens.push((Token::End, end as u32));
    Ok(lexer.tokens)
}

/// The tokens, one to a line: the text without its comments and its layout. Stored certificates
/// are recognized by this, so it may not change.
pub fn spelling(source: &Source) -> Result<String> {
    let spell = |(token, _)| match token {
        Token::Int(number) => format!("{number}\n"),
        Token::Float(number) => format!("{number:e}\n"),
        Token::Text(text) => format!("\"{}:{text}\n", text.len()),
        Token::Name(name) => format!("'{name}\n"),
        Token::Infix(name) => format!("`{name}\n"),
        Token::Generic(name) => format!("${name}\n"),
        Token::Symbol(symbol) => format!("{symbol}\n"),
        Token::End => "\n".to_owned(),
    };
    Ok(tokenize(source)?.into_iter().map(spell).collect())
}

fn length_while(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl<'s> Lexer<'s> {
    fn rest(&self) -> &'s str {
        &self.source.text[self.at..]
    }

    fn emit(&mut self, token: Token<'s>, length: usize) {
        self.tokens.push((token, self.at as u32));
        self.at += length;
    }

    fn step(&mut self, first: char) -> Result<()> {
        let rest = self.rest();
        let (source, at) = (self.source, self.at);
        match first {
            _ if first.is_whitespace() => self.at += first.len_utf8(),
            '%' => self.at += length_while(rest, |c| c != '\n'),
            '/' if rest.starts_with("/*") => {
                let unclosed = || source.error_at(at, "this comment is never closed");
                self.at += 4 + rest[2..].find("*/").ok_or_else(unclosed)?;
            }
            '0'..='9' => self.number()?,
            '"' => self.text(false)?,
            ')' if self.parentheses.pop() == Some(true) => self.text(true)?,
            '\'' | '`' => {
                let length = length_while(&rest[1..], |c| c != first && c != '\n');
                if length == 0 || !rest[1 + length..].starts_with(first) {
                    return Err(source.error_at(at, "this quoted name is never closed"));
                }
                let token = if first == '`' {
                    Token::Infix
                } else {
                    Token::Name
                };
                self.emit(token(&rest[1..=length]), length + 2);
            }
            '$' => {
                let length = length_while(rest, |c| c == '$' || is_word(c));
                self.emit(Token::Generic(&rest[..length]), length);
            }
            _ if first.is_alphabetic() || (first == '_' && rest[1..].starts_with(is_word)) => {
                let word = &rest[..length_while(rest, is_word)];
                let token = match self.keywords.binary_search(&word) {
                    Ok(index) => Token::Symbol(self.keywords[index]),
                    Err(_) => Token::Name(word),
                };
                self.emit(token, word.len());
            }
            _ => {
                let lead = rest.as_bytes()[0];
                let plain = SYMBOLS.iter().map(|&symbol| (symbol, symbol));
                let (written, symbol) = (SYNONYMS.iter().copied().chain(plain))
                    .find(|(written, _)| written.as_bytes()[0] == lead && rest.starts_with(written))
                    .ok_or_else(|| source.error_at(at, stray(first)))?;
                if symbol == "(" {
                    self.parentheses.push(false);
                }
                self.emit(Token::Symbol(symbol), written.len());
            }
        }
        Ok(())
    }

    fn number(&mut self) -> Result<()> {
        let rest = self.rest();
        let digits_from = |at: usize| at + length_while(&rest[at..], |c| c.is_ascii_digit());
        let radix = match rest.as_bytes() {
            [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit() => 16,
            [b'0', b'o', b'0'..=b'7', ..] => 8,
            [b'0', b'b', b'0'..=b'1', ..] => 2,
            _ => 10,
        };
        let start = if radix == 10 { 0 } else { 2 };
        let whole = start + length_while(&rest[start..], |c| c.is_digit(radix));
        let mut end = whole;
        if let (10, [b'.', b'0'..=b'9', ..]) = (radix, &rest.as_bytes()[end..]) {
            end = digits_from(end + 1);
        }
        match (radix, &rest.as_bytes()[end..]) {
            (10, [b'e' | b'E', b'0'..=b'9', ..]) => end = digits_from(end + 1),
            (10, [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..]) => end = digits_from(end + 2),
            _ => {}
        }
        let token = if end == whole {
            let value = i64::from_str_radix(&rest[start..end], radix);
            value.ok().map(Token::Int)
        } else {
            let value = rest[..end].parse().ok();
            value.filter(|x: &f64| x.is_finite()).map(Token::Float)
        };
        let too_large = || {
            self.source
                .error_at(self.at, "this number does not fit in 64 bits")
        };
        self.emit(token.ok_or_else(too_large)?, end);
        Ok(())
    }

    /// Reads from a `"`, or from the `)` that `resumes` a string, to the next `"` or `\(`.
    fn text(&mut self, resumes: bool) -> Result<()> {
        let mut text = String::new();
        let mut chars = self.rest().char_indices().skip(1);
        let unclosed = || self.source.error_at(self.at, "this string is never closed");
        let (last, pauses) = loop {
            match chars.next().ok_or_else(unclosed)? {
                (_, '\n') => return Err(unclosed()),
                (last, '"') => break (last, false),
                (_, '\\') => match chars.next().ok_or_else(unclosed)? {
                    (last, '(') => break (last, true),
                    (_, 'n') => text.push('\n'),
                    (_, 't') => text.push('\t'),
                    (_, c @ ('"' | '\'' | '\\')) => text.push(c),
                    (_, c) => text.extend(['\\', c]),
                },
                (_, c) => text.push(c),
            }
        };
        let symbol = Token::Symbol;
        let mut tokens = match (resumes, pauses) {
            (true, _) => vec![symbol(")"), symbol("++")],
            (false, true) => vec![symbol("(")],
            (false, false) => Vec::new(),
        };
        tokens.push(Token::Text(text));
        if pauses {
            self.parentheses.push(true);
            tokens.extend([symbol("++"), Token::Name("show"), symbol("(")]);
        } else if resumes {
            tokens.push(symbol(")"));
        }
        for token in tokens {
            self.emit(token, 0);
        }
        self.at += last + 1;
        Ok(())
    }
}

fn stray(character: char) -> String {
    let hint = match character {
        '&' => r"; MiniZinc writes `and` as /\ and `or` as \/",
        '!' => "; MiniZinc writes `not`",
        _ => "",
    };
    format!("stray character {character:?}{hint}")
}
