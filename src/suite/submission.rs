//! Lays out a program's sources as a submission that a Kattis judge builds as Gainsay did.
//!
//! A judge compiles every file with the language's extension, starts from the one called `main`,
//! and allows few characters in a name; see "Programs" in the problem package format.

use std::path::{Path, PathBuf};

use crate::candidate::{Invocation, Language, java_names};
use crate::error::{Error, Result};

/// Each file's path within the submission, and its content.
pub type Files = Vec<(PathBuf, Vec<u8>)>;

/// An error says why the program cannot be laid out.
pub fn files(program: &Invocation) -> Result<Files> {
    let mut sources = Files::new();
    for path in &program.made_of {
        let failed = |error| Error::io(path, error);
        let text = std::fs::read(path).map_err(failed)?;
        // The format forbids a byte-order mark.
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        sources.push((path.canonicalize().map_err(failed)?, text.to_vec()));
    }
    match program.language {
        Some(language @ (Language::C | Language::Cpp)) => Ok(with_headers(&sources, language)),
        Some(language @ (Language::Rust | Language::Python)) => with_modules(sources, language),
        Some(Language::Java) => java(sources.swap_remove(0).1),
        None => Err(Error::input("it is not a source file")),
    }
}

/// The name in the characters that the format allows.
pub fn file_name(name: &str) -> String {
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '.' || c == '-';
    let name = name.trim_matches(|c: char| !c.is_ascii_alphanumeric());
    let name = if name.is_empty() { "program" } else { name };
    let name = name.chars().map(|c| if allowed(c) { c } else { '_' });
    name.take(200).collect()
}

fn safe_stem(path: &Path) -> String {
    file_name(&path.file_stem().unwrap_or_default().to_string_lossy())
}

/// All in one folder, wherever they came from. Each included file ends in `.h`, so that it is not
/// compiled by itself too, and each `#include` of it has the new name.
fn with_headers(sources: &Files, language: Language) -> Files {
    let mut names = vec![format!(
        "{}.{}",
        safe_stem(&sources[0].0),
        language.extension()
    )];
    for (path, _) in &sources[1..] {
        let mut name = format!("{}.h", safe_stem(path));
        while names.iter().any(|taken| taken.eq_ignore_ascii_case(&name)) {
            name.insert(0, 'x');
        }
        names.push(name);
    }
    let renamed = |line: &[u8], includer: &Path| {
        let line = std::str::from_utf8(line).ok()?;
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        let written = directive.strip_prefix("include")?.trim_start();
        let (header, rest) = written.strip_prefix(['"', '<'])?.split_once(['"', '>'])?;
        let beside = includer.parent()?.join(header).canonicalize().ok();
        let paths = || sources.iter().map(|source| &source.0);
        let place = match written.starts_with('"') {
            true => paths().position(|path| Some(path) == beside.as_ref()),
            // The system's header of this name is meant, unless a search path leads elsewhere.
            false => None,
        };
        let on_search_path = |path: &PathBuf| header.contains('/') && path.ends_with(header);
        let place = place.or_else(|| paths().position(on_search_path))?;
        Some(format!("#include \"{}\"{rest}", names[place]).into_bytes())
    };
    let mut files = Files::new();
    for ((path, text), name) in sources.iter().zip(&names) {
        let mut rewritten = Vec::new();
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            rewritten.extend_from_slice(renamed(line, path).as_deref().unwrap_or(line));
        }
        files.push((name.into(), rewritten));
    }
    files
}

/// Modules are found by their paths, so those stay as they are.
fn with_modules(mut sources: Files, language: Language) -> Result<Files> {
    let (main, text) = sources.remove(0);
    let stem = match sources.is_empty() {
        true => safe_stem(&main),
        false => "main".to_owned(),
    };
    let mut files = vec![(format!("{stem}.{}", language.extension()).into(), text)];
    for (path, text) in sources {
        let refusal = |why| Error::input(format!("{} {why}", path.display()));
        let inside = main.parent().and_then(|root| path.strip_prefix(root).ok());
        let inside = inside.ok_or_else(|| refusal("lies outside its folder"))?;
        let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-/".contains(byte);
        if !inside.as_os_str().as_encoded_bytes().iter().all(is_allowed) {
            return Err(refusal("has a name that the format does not allow"));
        }
        if safe_stem(inside).eq_ignore_ascii_case("main") {
            return Err(refusal("would be taken for the main file"));
        }
        files.push((inside.to_owned(), text));
    }
    Ok(files)
}

/// A judge starts the class that the file is named after, and the compiler wants the file named
/// after its public class. Where these differ, a class `Main` starts the right one.
fn java(text: Vec<u8>) -> Result<Files> {
    let names = java_names(&String::from_utf8_lossy(&text));
    let (stem, main) = (names.file_stem, names.main_class.unwrap_or_default());
    if main == stem || (!names.has_public_type && !main.contains(['.', '$'])) {
        return Ok(vec![(format!("{main}.java").into(), text)]);
    }
    if !main.contains('.')
        && (main.starts_with("Main$") || (names.has_public_type && stem == "Main"))
    {
        return Err(Error::input(
            "a judge would start its class Main, which has no main method",
        ));
    }
    if main == "Main" {
        return Err(Error::input(format!(
            "a judge would start its public class, {stem}, and not Main"
        )));
    }
    let starter = format!(
        "public class Main {{\n    \
             public static void main(String[] args) throws Exception {{\n        \
                 java.lang.reflect.Method main = \
                     Class.forName(\"{main}\").getDeclaredMethod(\"main\", String[].class);\n        \
                 main.setAccessible(true);\n        \
                 main.invoke(null, (Object) args);\n    \
             }}\n\
         }}\n"
    );
    Ok(vec![
        ("Main.java".into(), starter.into_bytes()),
        (format!("source/{stem}.java").into(), text),
    ])
}
