//! Writes tests as a Kattis problem package, in the `legacy` version of that format.
//!
//! The validators are scripts that call Gainsay on their own copy of the problem, since a judge
//! moves each program's folder elsewhere before running it. The format allows scripts only for
//! validators, so a submission that calls Gainsay is a C file that holds its script.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::submission::{Files, file_name};
use crate::error::{Error, Result};
use crate::problem::Problem;
use crate::runs::quote;

/// How a script names our program.
const GAINSAY: &str = "\"${GAINSAY:-gainsay}\"";

pub const ACCEPTED: &str = "accepted";

pub struct Case {
    pub input: String,
    pub answer: String,
    pub description: String,
}

pub enum Program {
    /// `gainsay solve`, with the built-in problem's algorithm of this name.
    Algorithm(String),
    /// A source file's name, and the files that a judge builds it from.
    Source(String, Files),
}

pub struct Submission {
    /// The folder for its verdict, such as `wrong_answer`.
    pub verdict: &'static str,
    pub program: Program,
}

pub struct Package<'a> {
    pub problem: &'a Problem,
    pub format: &'a str,
    /// What the input validator allows in place of the problem's own ranges.
    pub ranges: Vec<String>,
    pub samples: Vec<Case>,
    pub secret: Vec<Case>,
    pub largest: Vec<Case>,
    pub submissions: Vec<Submission>,
    /// A reference wrote some of the answers, so the validator must trust them.
    pub trusts_answers: bool,
    /// What the user should know about the submissions.
    pub notes: Vec<String>,
}

/// Tests left over from another suite would pass for part of this one.
pub fn check_vacant(folder: &Path) -> Result<()> {
    let occupied = folder
        .read_dir()
        .map(|mut entries| entries.next().is_some());
    if occupied.unwrap_or_else(|_| folder.exists()) {
        let folder = folder.display();
        return Err(Error::input(format!(
            "{folder}: a package needs a new or empty folder"
        )));
    }
    Ok(())
}

impl Package<'_> {
    pub fn write(&self, folder: &Path) -> Result<()> {
        check_vacant(folder)?;
        let title = self.problem.title.as_ref().unwrap_or(&self.problem.name);
        // A JSON string is a YAML string.
        let name = serde_json::Value::from(title.as_str());
        let metadata = format!("name: {name}\nvalidation: custom\n");
        write(&folder.join("problem.yaml"), metadata)?;
        let statement = folder.join("problem_statement/problem.en.tex");
        write(&statement, self.statement(title))?;

        // The folders of the submissions stand for the worst verdict on any test, not the first.
        write(&folder.join("data/testdata.yaml"), "on_reject: continue\n")?;
        let groups = [
            ("sample/", &self.samples),
            ("secret/", &self.secret),
            ("secret/large-", &self.largest),
        ];
        for (group, cases) in groups {
            let width = cases.len().to_string().len();
            for (number, case) in (1..).zip(cases) {
                let stem = folder.join(format!("data/{group}{number:0width$}"));
                write(&stem.with_extension("in"), &case.input)?;
                write(&stem.with_extension("ans"), &case.answer)?;
                write(&stem.with_extension("desc"), &case.description)?;
            }
        }

        let ranges = self.ranges.iter().map(|range| format!("--range={range}"));
        let ranges = quote(&ranges.collect::<Vec<_>>())?;
        let input = format!("--as kattis-input {ranges}");
        self.write_validator(&folder.join("input_validators/model"), &input)?;
        let trust = if self.trusts_answers {
            " --trust-answer"
        } else {
            ""
        };
        let output = format!("--as kattis{trust} -- \"$1\" \"$2\" \"$3\"");
        self.write_validator(&folder.join("output_validators/model"), &output)?;
        if self
            .submissions
            .iter()
            .all(|submission| submission.verdict != ACCEPTED)
        {
            let accepted = folder.join("submissions/accepted/model.c");
            write(&accepted, c_caller(&self.solving_script()?))?;
        }
        (1..)
            .zip(&self.submissions)
            .try_for_each(|(number, submission)| {
                self.write_submission(&folder.join("submissions"), number, submission)
            })
    }

    fn write_submission(
        &self,
        folder: &Path,
        number: usize,
        submission: &Submission,
    ) -> Result<()> {
        let folder = folder.join(submission.verdict);
        match &submission.program {
            Program::Algorithm(name) => {
                let problem = format!("builtin:{}", self.problem.name);
                let words = ["solve", &problem, "--format", self.format, "--with", name];
                let script = format!("exec {GAINSAY} {}\n", quote(&words.map(String::from))?);
                let file = format!("{number}-{}.c", file_name(name));
                write(&folder.join(file), c_caller(&script))
            }
            Program::Source(name, files) => {
                let folder = folder.join(format!("{number}-{}", file_name(name).replace('.', "-")));
                (files.iter()).try_for_each(|(path, text)| write(&folder.join(path), text))
            }
        }
    }

    /// The pair of scripts by which the format describes a validator in no particular language.
    fn write_validator(&self, folder: &Path, arguments: &str) -> Result<()> {
        for (path, text) in self.problem.defining_files() {
            write(&folder.join("problem").join(path), text)?;
        }
        let format = quote(&[format!("--format={}", self.format)])?;
        let build = format!(
            "#!/bin/sh\ncommand -v {GAINSAY} && exit\n\
             echo 'put gainsay on the PATH, or its path in GAINSAY'\nexit 1\n"
        );
        let run = format!(
            "#!/bin/sh\nexec {GAINSAY} check \"$(dirname \"$0\")/problem\" {format} {}\n",
            arguments.trim_end()
        );
        for (name, text) in [("build", build), ("run", run)] {
            let path = folder.join(name);
            write(&path, text)?;
            std::fs::set_permissions(&path, Permissions::from_mode(0o755))
                .map_err(|error| Error::io(&path, error))?;
        }
        Ok(())
    }

    /// Unpacks the problem and has the engines solve it. A judge keeps only the executable.
    fn solving_script(&self) -> Result<String> {
        let mut script = "set -e\nd=$(mktemp -d)\ntrap 'rm -r \"$d\"' EXIT\n".to_owned();
        for (path, text) in self.problem.defining_files() {
            let [path, text] = [path, text].map(|word| quote(&[word.to_owned()]));
            script += &format!(
                "f=$d/problem/{}\nmkdir -p \"${{f%/*}}\"\nprintf %s {} > \"$f\"\n",
                path?, text?
            );
        }
        let format = quote(&[format!("--format={}", self.format)])?;
        Ok(format!("{script}{GAINSAY} solve \"$d/problem\" {format}\n"))
    }

    fn statement(&self, title: &str) -> String {
        let escape = |c: char| match c {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
            '\\' | '^' | '~' => format!("\\symbol{{{}}}", u32::from(c)),
            _ => c.to_string(),
        };
        let mut text = format!(
            "\\problemname{{{}}}\n\nSolve this MiniZinc model for the given input.\n",
            title.chars().map(escape).collect::<String>()
        );
        for (file, heading) in [("model.mzn", "Model"), ("problem.toml", "Input and output")] {
            if let Some(source) = self.problem.files.get(file) {
                let body = source.text.replace("\\end{verbatim}", "\\end {verbatim}");
                let body = body.trim_end();
                text += &format!(
                    "\n\\section*{{{heading}}}\n\\begin{{verbatim}}\n{body}\n\\end{{verbatim}}\n"
                );
            }
        }
        text
    }
}

/// A C program that runs this shell script.
fn c_caller(script: &str) -> String {
    let escape = |byte: u8| match byte {
        b'\n' => "\\n\"\n    \"".to_owned(),
        // Two question marks could start a trigraph.
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let literal: String = script.trim_end().bytes().map(escape).collect();
    format!(
        "#include <unistd.h>\n\nstatic const char script[] =\n    \"{literal}\";\n\n\
         int main(void) {{\n    execl(\"/bin/sh\", \"sh\", \"-c\", script, (char *)0);\n    return 1;\n}}\n"
    )
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder
        .and_then(|()| std::fs::write(path, contents))
        .map_err(|error| Error::io(path, error))
}
