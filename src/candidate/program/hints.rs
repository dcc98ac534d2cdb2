//! What a failure most likely means, when it says more about the setting than about the program.
//!
//! Each hint rests on the tool's own message, so a program that works never gets one.

use std::path::Path;

use super::invocation::Invocation;
use super::language::Language;
use crate::error::Error;

/// Headers of Microsoft's C library and of Visual Studio's projects.
const WINDOWS_HEADERS: &str = "windows.h conio.h stdafx.h pch.h targetver.h tchar.h io.h \
    direct.h process.h dos.h intrin.h crtdbg.h winsock.h winsock2.h psapi.h";

/// How GNU ld, gold, lld, Apple's linker and rustc say that there is no `main`.
const NO_MAIN: [&str; 5] = [
    "undefined reference to `main'",
    "undefined reference to 'main'",
    "undefined symbol: main",
    "\"_main\", referenced",
    "error[E0601]",
];

/// For each exception, the names in its message that only Python 2 has.
const PYTHON_2: [(&str, &str); 4] = [
    ("NameError: ", "raw_input xrange unichr basestring execfile"),
    (
        "ModuleNotFoundError: ",
        "__builtin__ cStringIO StringIO cPickle Queue future_builtins sets",
    ),
    ("ImportError: ", "izip izip_longest imap ifilter"),
    (
        "AttributeError: ",
        "maxint iteritems iterkeys itervalues has_key izip imap ifilter",
    ),
];

pub const NEEDS_MAIN: &str = "it has no `main`: a program must read an instance from its \
    standard input and print the answer, so a lone function or class needs a `main` that calls it";

/// A cause of a compiler's failure that no other version of the language would remove.
pub fn for_compiler(messages: &str) -> Option<String> {
    let lowered = messages.to_ascii_lowercase();
    let is_missing = |header: &&str| {
        lowered.contains(&format!(": {header}: "))
            || lowered.contains(&format!("'{header}' file not found"))
    };
    if NO_MAIN.iter().any(|sign| messages.contains(sign)) {
        return Some(NEEDS_MAIN.to_owned());
    }
    let header = WINDOWS_HEADERS.split(' ').find(is_missing)?;
    Some(format!(
        "only Windows has {header}: remove that #include, or put it between `#ifdef _WIN32` and `#endif`"
    ))
}

/// Whether Python 3 ended with an exception that shows the program to be written for Python 2.
/// The source alone cannot tell, since many programs name both versions' functions.
pub fn is_python_2(stderr: &str) -> bool {
    let last = stderr.lines().last().unwrap_or_default();
    let names_one_of = |names: &str| {
        let message = last.split("Did you mean").next().unwrap_or(last);
        let mut quoted = message.split('\'').skip(1).step_by(2);
        quoted.any(|name| names.split(' ').any(|own| own == name))
    };
    last.starts_with("SyntaxError: Missing parentheses in call to")
        || (PYTHON_2.iter()).any(|(kind, names)| last.starts_with(kind) && names_one_of(names))
}

pub fn for_python_2(script: &Path) -> String {
    let script = script.to_string_lossy();
    let quoted = shlex::try_quote(&script).unwrap_or_default();
    format!(
        "{script} looks like Python 2, and was given to Python 3; \
         port it, or name its interpreter, as in: -- python2 {quoted}"
    )
}

/// Such a crash is no counterexample, since it says nothing about the input.
pub fn python_2_refusal(program: &Invocation, stderr: &str) -> Error {
    let is_script = |path: &&std::path::PathBuf| Language::of(path) == Some(Language::Python);
    let script = program.made_of.iter().find(is_script);
    Error::input(for_python_2(script.unwrap_or(&program.program))).note(stderr.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_exception_and_only_python_2s_names_count() {
        for (stderr, expected) in [
            ("NameError: name 'raw_input' is not defined\n", true),
            ("ModuleNotFoundError: No module named 'cStringIO'", true),
            (
                "AttributeError: module 'sys' has no attribute 'maxint'",
                true,
            ),
            ("NameError: name 'my_xrange' is not defined", false),
            (
                "NameError: name 'rnge' is not defined. Did you mean: 'xrange'?",
                false,
            ),
            (
                "NameError: name 'xrange' is not defined\nKeyError: 3",
                false,
            ),
            ("", false),
        ] {
            assert_eq!(is_python_2(stderr), expected, "{stderr}");
        }
    }

    #[test]
    fn an_error_inside_main_or_in_another_header_gets_no_hint() {
        for messages in [
            "ld: a.o: in function `main':\na.c:(.text+0x5): undefined reference to `solve'",
            "a.c:1:10: fatal error: stdio.hh: No such file or directory",
            "a.c:1:10: fatal error: myio.h: No such file or directory",
        ] {
            assert_eq!(for_compiler(messages), None, "{messages}");
        }
    }
}
