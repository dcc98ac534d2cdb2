//! From a command, an executable or a source file to something that can be run.
//!
//! A source is compiled once, into a temporary folder that lives as long as its `Invocation`.
//! Tools get absolute paths as single arguments and no shell, so any file name is safe.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tempfile::TempDir;

use super::group::STACK_BYTES;
use super::java;
use super::process::{Ending, Limits, Run, run};
use crate::budget::Budget;
use crate::error::{Error, Result};

#[cfg(test)]
mod tests;

const COMPILER_LIMITS: Limits = Limits {
    time: Duration::from_secs(120),
    memory_bytes: 4 << 30,
    output_bytes: 1 << 20,
};

/// A program and its arguments.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// An absolute path, so that no run searches `PATH`.
    pub program: PathBuf,
    pub args: Vec<OsString>,
    /// The files that decide what it does: its sources, or else those that its command names.
    pub made_of: Vec<PathBuf>,
    /// A JVM must be told the memory limit, or it lets garbage grow past it.
    is_jvm: bool,
    _build_folder: Option<Arc<TempDir>>,
}

#[derive(Clone, Copy)]
enum Language {
    C,
    Cpp,
    Rust,
    Java,
    Python,
}

impl Language {
    fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?;
        match extension.to_ascii_lowercase().as_str() {
            "c" if extension == "c" => Some(Self::C),
            "c" | "cc" | "cpp" | "cxx" | "c++" => Some(Self::Cpp),
            "rs" => Some(Self::Rust),
            "java" => Some(Self::Java),
            "py" => Some(Self::Python),
            _ => None,
        }
    }
}

impl Invocation {
    /// A command as a shell would find it: by its path if it has a slash, else on `PATH`.
    pub fn command(words: &[String]) -> Result<Self> {
        let Some((name, args)) = words.split_first() else {
            return Err(Error::input("the command is empty"));
        };
        let path = Path::new(name);
        let program = if name.contains('/') {
            let program = existing_file(path)?;
            if !is_executable(&program) {
                return Err(Error::input(format!("{name}: this file is not executable")));
            }
            program
        } else {
            find_on_path(name).ok_or_else(|| {
                let missing = Error::input(format!("{name}: no such command on PATH"));
                if path.is_file() {
                    missing.note(format!("for the file in this folder, write ./{name}"))
                } else {
                    missing
                }
            })?
        };
        let mut command = Self::new(program).with(args);
        let named = args.iter().map(PathBuf::from);
        command.made_of.extend(named.filter(|path| path.is_file()));
        Ok(command)
    }

    /// A source file in C, C++, Rust, Java or Python, known by its extension, or an executable.
    pub fn from_path(path: &Path) -> Result<Self> {
        let file = existing_file(path)?;
        let source = SourceFile {
            shown: path,
            file: &file,
        };
        match Language::of(path) {
            Some(Language::C) => source.native(
                &["gcc", "cc", "clang"],
                &["-O2", "-DONLINE_JUDGE", "-MMD", "-x", "c"],
                &["-std=gnu17"],
                &["-lm", "-pthread"],
                "-MF",
            ),
            Some(Language::Cpp) => source.native(
                &["g++", "c++", "clang++"],
                &["-O2", "-DONLINE_JUDGE", "-MMD", "-x", "c++"],
                &["-std=gnu++20", "-std=gnu++17"],
                &["-pthread"],
                "-MF",
            ),
            Some(Language::Rust) => source.native(
                &["rustc"],
                &["-O", "--crate-name=solution", "--cap-lints=allow"],
                &["--edition=2021", "--edition=2024"],
                &[],
                "--emit=link,dep-info=",
            ),
            Some(Language::Java) => source.java(),
            Some(Language::Python) => source.python(),
            None if is_executable(&file) => Ok(Self::new(file)),
            None => Err(Error::input(format!(
                "{}: this is neither an executable nor a .c, .cpp, .rs, .java or .py file",
                path.display()
            ))
            .note("to run it another way, give the command after --")),
        }
    }

    pub(super) fn to_command(&self, memory_bytes: u64) -> Command {
        let mut command = Command::new(&self.program);
        if self.is_jvm {
            // The rest is for the JVM itself and for stacks.
            let heap_megabytes = (memory_bytes >> 20).saturating_sub(64) / 8 * 7;
            command.arg(format!("-Xmx{}m", heap_megabytes.clamp(16, 1 << 16)));
        }
        command.args(&self.args);
        command
    }

    fn new(program: PathBuf) -> Self {
        Self {
            made_of: vec![program.clone()],
            program,
            args: Vec::new(),
            is_jvm: false,
            _build_folder: None,
        }
    }

    fn with(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args
            .extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    fn keeping(self, folder: TempDir) -> Self {
        Self {
            _build_folder: Some(Arc::new(folder)),
            ..self
        }
    }
}

struct SourceFile<'a> {
    /// As the user wrote it.
    shown: &'a Path,
    file: &'a Path,
}

impl SourceFile<'_> {
    /// Tries each dialect in turn; if none compiles, the errors are those of the first.
    /// `listing` is the flag that, followed by a path, has the compiler list the files it read.
    fn native(
        &self,
        compilers: &[&str],
        flags: &[&str],
        dialects: &[&str],
        libraries: &[&str],
        listing: &str,
    ) -> Result<Invocation> {
        let folder = build_folder()?;
        let [executable, list] = ["solution", "sources"].map(|name| folder.path().join(name));
        let listing = format!("{listing}{}", list.display());
        let compiler = self.tool(compilers)?.with(flags).with([listing]);
        let attempt = |dialect: &str| {
            let files = [self.file, Path::new("-o"), &executable];
            self.compile(
                compiler.clone().with([dialect]).with(files).with(libraries),
                self.file,
            )
        };
        attempt(dialects[0]).or_else(|error| {
            dialects[1..]
                .iter()
                .find_map(|dialect| attempt(dialect).ok())
                .ok_or(error)
        })?;
        let listed = prerequisites(&fs::read_to_string(list).unwrap_or_default());
        Ok(self.behind(Invocation::new(executable).keeping(folder), listed))
    }

    /// Compiles a copy, since the file must be named after its public class.
    fn java(&self) -> Result<Invocation> {
        let (compiler, jvm) = (self.tool(&["javac"])?, self.tool(&["java"])?);
        let bytes = fs::read(self.file).map_err(|error| Error::io(self.shown, error))?;
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}');
        let names = java::names(text);

        let folder = build_folder()?;
        let classes = folder.path();
        let copy = classes.join(names.file_stem + ".java");
        fs::write(&copy, text).map_err(|error| Error::io(&copy, error))?;
        let compiler = compiler.with(["-encoding", "UTF-8", "-cp"]).with([classes]);
        self.compile(compiler.with(["-d"]).with([classes, &copy]), &copy)?;

        let main_class = names.main_class.ok_or_else(|| {
            Error::input(format!(
                "{}: no class has a main method",
                self.shown.display()
            ))
        })?;
        let jvm = jvm
            .with([
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-DONLINE_JUDGE=true",
            ])
            .with([format!("-Xss{STACK_BYTES}"), "-cp".into()])
            .with([classes])
            .with([main_class]);
        let jvm = Invocation {
            is_jvm: true,
            ..jvm
        };
        Ok(self.behind(jvm.keeping(folder), []))
    }

    /// Checks the syntax, lists the neighbors that it imports, and finds the real interpreter: a
    /// version manager's wrapper can take longer to start than the program takes to run.
    fn python(&self) -> Result<Invocation> {
        const CHECK: &str = include_str!("imports.py");
        let wrapper = self.tool(&["python3", "python"])?;
        let check = self.compile(
            wrapper.clone().with(["-I", "-c", CHECK]).with([self.file]),
            self.file,
        )?;
        let lines = check.stdout.split(|&byte| byte == b'\n');
        let mut paths = lines.map(|line| PathBuf::from(OsStr::from_bytes(line)));
        let real = paths.next().unwrap_or_default();
        let interpreter = if is_executable(&real) {
            Invocation::new(real)
        } else {
            wrapper
        };
        Ok(self.behind(interpreter.with(["-B"]).with([self.file]), paths))
    }

    /// Records that `built` is made of this file and `others`.
    fn behind(&self, built: Invocation, others: impl IntoIterator<Item = PathBuf>) -> Invocation {
        let files = std::iter::once(self.file.to_owned()).chain(others);
        Invocation {
            made_of: files.filter(|path| path.is_file()).unique().collect(),
            ..built
        }
    }

    /// The first of these programs that is installed.
    fn tool(&self, names: &[&str]) -> Result<Invocation> {
        let program = names.iter().find_map(|name| find_on_path(name));
        program.map(Invocation::new).ok_or_else(|| {
            let (shown, names) = (self.shown.display(), names.join(" or "));
            Error::input(format!("{shown}: this needs {names}, which is not on PATH"))
        })
    }

    /// In the compiler's messages, `compiled` is replaced by the name that the user knows.
    fn compile(&self, compiler: Invocation, compiled: &Path) -> Result<Run> {
        let run = run(&compiler, b"", &COMPILER_LIMITS, Budget::UNLIMITED)?;
        let (shown, tool) = (self.shown.to_string_lossy(), compiler.program.display());
        match run.ending {
            Ending::Exited(0) => Ok(run),
            Ending::Stopped => Err(Error::undecided(format!(
                "{shown}: compiling was interrupted"
            ))),
            ending => {
                let bytes = fs::read(self.file).unwrap_or_default();
                if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = bytes[..] {
                    return Err(Error::input(format!(
                        "{shown} is in UTF-16, which {tool} cannot read; save it as UTF-8"
                    )));
                }
                let messages = String::from_utf8_lossy(&run.stderr);
                let messages = messages.replace(&*compiled.to_string_lossy(), &shown);
                let failure = Error::input(format!("{shown} does not compile: {tool} {ending}"));
                Err(failure.note(messages.trim_end()))
            }
        }
    }
}

/// What the first target of a makefile depends on.
fn prerequisites(makefile: &str) -> Vec<PathBuf> {
    let joined = makefile.replace("\\\n", " ").replace("\\ ", "\0");
    let words = joined.lines().next().unwrap_or("").split(' ').skip(1);
    let plain = |word: &str| {
        word.replace('\0', " ")
            .replace("\\#", "#")
            .replace("$$", "$")
    };
    words.map(|word| plain(word).into()).collect()
}

fn build_folder() -> Result<TempDir> {
    TempDir::with_prefix("gainsay-").map_err(|error| Error::io(&std::env::temp_dir(), error))
}

/// Links are not followed: a virtual environment's Python is known by its link.
fn existing_file(path: &Path) -> Result<PathBuf> {
    if !fs::metadata(path)
        .map_err(|error| Error::io(path, error))?
        .is_file()
    {
        return Err(Error::input(format!(
            "{}: this is not a file",
            path.display()
        )));
    }
    std::path::absolute(path).map_err(|error| Error::io(path, error))
}

fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn find_on_path(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .filter_map(|folder| std::path::absolute(folder.join(name)).ok())
        .find(|path| is_executable(path))
}
