//! A rough scan of source code: its words and marks, without comments and string literals.
//!
//! It only serves to find names and numbers. The compiler judges the rest, so any text is taken.

use super::language::Language;

pub fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

/// Words, whole numerals such as `1'000` or `2.5e+3`, `<<`, `**`, and single marks.
pub fn tokens(mut text: &str, language: Language) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        if let Some(rest) = after_comment_or_literal(text, language) {
            text = rest;
            continue;
        }
        let length = if first.is_ascii_digit() {
            numeral_length(text.as_bytes())
        } else if text.starts_with("<<") || text.starts_with("**") {
            2
        } else {
            let word = text.find(|character| !is_in_word(character));
            word.unwrap_or(text.len()).max(first.len_utf8())
        };
        let (token, rest) = text.split_at(length);
        if !first.is_whitespace() {
            tokens.push(token);
        }
        text = rest;
    }
    tokens
}

fn after_comment_or_literal(text: &str, language: Language) -> Option<&str> {
    let comments: &[_] = match language {
        Language::Python => &[("#", "\n"), ("'''", "'''")],
        _ => &[("//", "\n"), ("/*", "*/")],
    };
    let literals = [("\"\"\"", "\"\"\""), ("\"", "\""), ("'", "'")];
    let mut forms = comments.iter().chain(&literals);
    let &(open, close) = forms.find(|form| text.starts_with(form.0))?;
    let mut rest = text[open.len()..].chars();
    let is_lifetime = || !text.starts_with("'\\") && text.chars().nth(2) != Some('\'');
    if language == Language::Rust && open == "'" && is_lifetime() {
        return None;
    }
    while !rest.as_str().is_empty() && !rest.as_str().starts_with(close) {
        if rest.next() == Some('\\') && open == close {
            rest.next();
        }
    }
    Some(rest.as_str().strip_prefix(close).unwrap_or(""))
}

fn numeral_length(text: &[u8]) -> usize {
    let is_hexadecimal = matches!(text, [b'0', b'x' | b'X', ..]);
    let goes_on = |index: usize| match text[index - 1..] {
        [_, b'.', next, ..] => next.is_ascii_digit(),
        [_, b'\'', next, ..] => next.is_ascii_hexdigit(),
        [b'e' | b'E', b'+' | b'-', next, ..] => next.is_ascii_digit() && !is_hexadecimal,
        [_, byte, ..] => byte.is_ascii_alphanumeric() || byte == b'_',
        _ => false,
    };
    (1..text.len())
        .find(|&index| !goes_on(index))
        .unwrap_or(text.len())
}
