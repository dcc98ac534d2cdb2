//! The two names that Java's tools need from a source text: what its file must be called, and
//! which class to start. A scan of words and braces finds them; the compiler judges the rest.

use super::language::Language;
use super::tokens::{is_in_word, tokens};

#[derive(Debug, PartialEq, Eq)]
pub struct Names {
    /// The public top-level type, else `Main`.
    pub file_stem: String,
    pub has_public_type: bool,
    /// The class with a `main` method, with its package; the public class is preferred.
    pub main_class: Option<String>,
}

pub fn names(text: &str) -> Names {
    let tokens = tokens(text, Language::Java);
    let mut package = String::new();
    let (mut public_type, mut is_public, mut declared) = (None, false, None);
    // For each open brace, the type whose body it starts.
    let mut scopes: Vec<Option<&str>> = Vec::new();
    let mut mains = Vec::new();
    for index in 0..tokens.len() {
        match tokens[index..] {
            ["package", ref rest @ ..] => {
                package = rest
                    .iter()
                    .copied()
                    .take_while(|&token| token != ";")
                    .collect();
                package.push('.');
            }
            ["public", ..] => is_public = scopes.is_empty(),
            ["class" | "interface" | "enum", name, ..] | ["record", name, "(" | "<", ..]
                if name.starts_with(is_in_word) =>
            {
                declared = Some(name);
                if std::mem::take(&mut is_public) {
                    public_type = declared;
                }
            }
            ["{", ..] => scopes.push(declared.take()),
            ["}", ..] => drop(scopes.pop()),
            ["void", "main", "(", ..] => {
                let path: Option<Vec<&str>> = scopes.iter().copied().collect();
                mains.extend(path.map(|path| path.join("$")));
            }
            _ => {}
        }
    }
    let file_stem = public_type.unwrap_or("Main");
    let main = mains
        .iter()
        .min_by_key(|name| (*name != file_stem, name.contains('$')));
    Names {
        file_stem: file_stem.into(),
        has_public_type: public_type.is_some(),
        // A method outside any class belongs to one that is named after the file.
        main_class: main.map(|name| package + if name.is_empty() { file_stem } else { name }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_come_from_code_and_not_from_comments_or_strings() {
        for (text, file_stem, main_class) in [
            ("public final class A { void main(", "A", Some("A")),
            (
                "class In { public class X {} } class B { static void main(",
                "Main",
                Some("B"),
            ),
            (
                "package a.b; public class C { class D { void main(",
                "C",
                Some("a.b.C$D"),
            ),
            (
                "class T { void main() {} } public class E { void main(",
                "E",
                Some("E"),
            ),
            (
                "// public class X\n/* { */ public class F { void main(",
                "F",
                Some("F"),
            ),
            (
                r#"class G { char c = '}'; String s = "\"}"; void main("#,
                "Main",
                Some("G"),
            ),
            (
                "public class H { Object o = H.class; } /* void main(",
                "H",
                None,
            ),
        ] {
            let found = names(text);
            assert_eq!(
                (&*found.file_stem, found.main_class.as_deref()),
                (file_stem, main_class)
            );
        }
    }
}
