//! The integers that a source text holds: its numerals, and the values of small formulas of
//! numerals such as `2e5 + 5`, `1 << 20` and `10**9 + 7`.
//!
//! They only guide the drawing of instances, so one too many or too few does no harm.

use super::language::Language;
use super::tokens::tokens;

/// The operators, from those that bind least.
const LEVELS: [&[&str]; 4] = [&["<<"], &["+", "-"], &["*"], &["**"]];
/// A longer chain of numerals is evaluated in pieces.
const MAX_FORMULA_TOKENS: usize = 15;

/// In no order, and with repeats.
pub fn constants(text: &str, language: Language) -> Vec<i64> {
    let tokens = tokens(text, language);
    let value = |index: usize| numeral(tokens.get(index)?, language);
    let is_operator = |token| LEVELS.iter().any(|level| level.contains(token));
    let mut found = Vec::new();
    let mut start = 0;
    while start < tokens.len() {
        let mut end = start + 1;
        if let Some(first) = value(start) {
            found.push(first);
            while end - start < MAX_FORMULA_TOKENS
                && let Some(next) = value(end + 1)
                && is_operator(&tokens[end])
            {
                found.push(next);
                end += 2;
            }
            evaluate(&tokens[start..end], language, &mut found);
        }
        start = end;
    }
    found
}

/// Notes the value of the formula and of each of its parts; `None` when it overflows.
fn evaluate(formula: &[&str], language: Language, found: &mut Vec<i64>) -> Option<i64> {
    let weakest = |level: &&[&str]| formula.iter().rposition(|token| level.contains(token));
    let Some(place) = LEVELS.iter().find_map(weakest) else {
        return numeral(formula[0], language);
    };
    let left = evaluate(&formula[..place], language, found);
    let right = evaluate(&formula[place + 1..], language, found);
    let (left, right) = left.zip(right)?;
    let value = match formula[place] {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "**" => left.checked_pow(right.try_into().ok()?),
        _ => left.checked_mul(2i64.checked_pow(right.try_into().ok()?)?),
    }?;
    found.extend(value.checked_abs());
    Some(value)
}

/// `None` unless the token is a numeral, and its value a whole number that fits.
fn numeral(token: &str, language: Language) -> Option<i64> {
    if !token.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let plain = token.replace(['_', '\''], "").to_ascii_lowercase();
    let has_bare_octals = !matches!(language, Language::Rust | Language::Python);
    let (radix, digits) = match plain.as_bytes() {
        [b'0', b'x', ..] => (16, &plain[2..]),
        [b'0', b'b', ..] => (2, &plain[2..]),
        [b'0', b'o', ..] => (8, &plain[2..]),
        [b'0', b'0'..=b'7', ..] if has_bare_octals => (8, &plain[1..]),
        _ => (10, &plain[..]),
    };
    // A suffix such as `ull`, `i64` or `f` starts with a letter that no such numeral has.
    let is_in_numeral = |c: char| c.is_digit(radix) || (radix == 10 && ".e+-".contains(c));
    let digits = digits.split(|c| !is_in_numeral(c)).next()?;
    i64::from_str_radix(digits, radix).ok().or_else(|| {
        let real: f64 = digits.parse().ok().filter(|_| radix == 10)?;
        (real.fract() == 0.0 && real < i64::MAX as f64).then_some(real as i64)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numerals_and_formulas_count_but_not_comments_strings_or_names() {
        let cases: [(Language, &str, &[i64]); 7] = [
            (
                Language::Cpp,
                "int a1[1'000], b[int(2e5+5)]; // 77\n char c = '8'; puts(\"9\\\"9\"); /* 66 */",
                &[5, 1000, 200_000, 200_005],
            ),
            (
                Language::C,
                "0x3f3f3f3f, 017, 1LL << 40, 64ull, 0.5, 1e-9, 1e30, 2.5e1",
                &[1, 15, 25, 40, 64, 0x3f3f3f3f, 1 << 40],
            ),
            (
                Language::Python,
                "m = 2 * 10**3 + 7 # 5\nk = n // 64\ns = '''it's 3''' + '4'",
                &[2, 3, 7, 10, 64, 1000, 2000, 2007],
            ),
            (
                Language::Rust,
                "fn f<'a>(x: &'a u8) { for i in 0..1_024usize { g(b'7', 010, 0b11u8) } }",
                &[0, 3, 10, 1024],
            ),
            (Language::Java, "long m = 998_244_353L;", &[998_244_353]),
            (Language::C, "1 << 63, 99999999999999999999", &[1, 63]),
            (Language::C, "é 3 + \"open", &[3]),
        ];
        for (language, text, expected) in cases {
            let mut found = constants(text, language);
            found.sort_unstable();
            found.dedup();
            assert_eq!(found, expected, "{text}");
        }
    }
}
