//! Writes tests as a Kattis problem package, in the `legacy` version of that format.
//!
//! The validators are scripts that call Gainsay on their own copy of the problem, since a judge
//! moves each program's folder elsewhere before running it.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::slurm::quote;
use crate::error::{Error, Result};
use crate::problem::Problem;

pub struct Case {
    pub input: String,
    pub answer: String,
    pub description: String,
}

pub enum Program {
    /// `gainsay solve`, with the built-in problem's algorithm of this name.
    Algorithm(String),
    Source(PathBuf),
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
    pub submissions: Vec<Submission>,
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

        for (group, cases) in [("sample", &self.samples), ("secret", &self.secret)] {
            let width = cases.len().to_string().len();
            for (number, case) in (1..).zip(cases) {
                let stem = folder.join(format!("data/{group}/{number:0width$}"));
                write(&stem.with_extension("in"), &case.input)?;
                write(&stem.with_extension("ans"), &case.answer)?;
                write(&stem.with_extension("desc"), &case.description)?;
            }
        }

        let ranges = self.ranges.iter().map(|range| format!("--range={range}"));
        let ranges = quote(&ranges.collect::<Vec<_>>())?;
        let input = format!("--as kattis-input {ranges}");
        self.write_caller(&folder.join("input_validators/model"), "check", &input)?;
        let output = "--as kattis -- \"$1\" \"$2\" \"$3\"";
        self.write_caller(&folder.join("output_validators/model"), "check", output)?;
        self.write_caller(&folder.join("submissions/accepted/model"), "solve", "")?;
        (1..)
            .zip(&self.submissions)
            .try_for_each(|(number, submission)| {
                self.write_submission(&folder.join("submissions"), number, submission)
            })
    }

    fn write_submission(&self, folder: &Path, number: usize, wrong: &Submission) -> Result<()> {
        let folder = folder.join(wrong.verdict);
        match &wrong.program {
            Program::Algorithm(name) => {
                let problem = format!("builtin:{}", self.problem.name);
                let words = ["solve", &problem, "--format", self.format, "--with", name];
                let folder = folder.join(format!("{number}-{}", file_name(name)));
                write_scripts(&folder, &quote(&words.map(String::from))?)
            }
            // A folder of its own lets a Java file keep its name.
            Program::Source(path) => {
                let text = std::fs::read(path).map_err(|error| Error::io(path, error))?;
                let name = file_name(&path.file_name().unwrap_or_default().to_string_lossy());
                let own = format!("{number}-{}", name.replace('.', "-"));
                write(&folder.join(own).join(name), text)
            }
        }
    }

    fn write_caller(&self, folder: &Path, command: &str, arguments: &str) -> Result<()> {
        for (path, text) in self.problem.defining_files() {
            write(&folder.join("problem").join(path), text)?;
        }
        let format = quote(&[format!("--format={}", self.format)])?;
        let problem = "\"$(dirname \"$0\")/problem\"";
        write_scripts(folder, &format!("{command} {problem} {format} {arguments}"))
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

/// The format allows few characters in a name.
fn file_name(name: &str) -> String {
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '.' || c == '-';
    let name = name.trim_start_matches(['.', '-']).chars();
    name.map(|c| if allowed(c) { c } else { '_' })
        .take(200)
        .collect()
}

/// The pair of scripts by which the format describes a program in no particular language.
fn write_scripts(folder: &Path, arguments: &str) -> Result<()> {
    let build = "#!/bin/sh\ncommand -v \"${GAINSAY:-gainsay}\" && exit\n\
                 echo 'put gainsay on the PATH, or its path in GAINSAY'\nexit 1\n";
    let arguments = arguments.trim_end();
    let run = format!("#!/bin/sh\nexec \"${{GAINSAY:-gainsay}}\" {arguments}\n");
    for (name, text) in [("build", build), ("run", &run)] {
        let path = folder.join(name);
        write(&path, text)?;
        std::fs::set_permissions(&path, Permissions::from_mode(0o755))
            .map_err(|error| Error::io(&path, error))?;
    }
    Ok(())
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder
        .and_then(|()| std::fs::write(path, contents))
        .map_err(|error| Error::io(path, error))
}
