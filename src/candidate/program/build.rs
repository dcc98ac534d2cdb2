//! From a source file or an executable to something that can be run.
//!
//! A build is cached under a digest of the compiler's version, its flags and all the text that
//! it reads, so a cached program is always the one that compiling would give. Tools get absolute
//! paths as single arguments and no shell, so any file name is safe.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::cache::{Build, Cache};
use super::invocation::{Invocation, existing_file, find_on_path, is_executable};
use super::language::Language;
use super::process::{Ending, Limits, Run, run};
use super::{hints, java};
use crate::budget::Budget;
use crate::error::{Error, Result};

#[cfg(test)]
mod tests;

const COMPILER_LIMITS: Limits = Limits {
    time: Duration::from_secs(120),
    memory_bytes: 4 << 30,
    output_bytes: 1 << 20,
};

/// The executable's name in a build. A build without it records that a dialect does not compile.
const EXECUTABLE: &str = "solution";

/// How a language is compiled to an executable.
struct Recipe {
    /// The first that is installed is used.
    compilers: &'static [&'static str],
    flags: &'static [&'static str],
    /// The first that the compiler has, and in which the program compiles, is used.
    dialects: &'static [&'static str],
    libraries: &'static [&'static str],
}

const C: Recipe = Recipe {
    compilers: &["gcc", "cc", "clang"],
    flags: &["-O2", "-DONLINE_JUDGE", "-x", "c"],
    dialects: &["-std=gnu17", "-std=gnu2x"],
    libraries: &["-lm", "-pthread"],
};

const CPP: Recipe = Recipe {
    compilers: &["g++", "c++", "clang++"],
    flags: &["-O2", "-DONLINE_JUDGE", "-x", "c++"],
    // 2c, 2b and 2a are 26, 23 and 20, by the names that older compilers know too.
    dialects: &[
        "-std=gnu++2c",
        "-std=gnu++2b",
        "-std=gnu++2a",
        "-std=gnu++17",
        "-std=gnu++14",
    ],
    libraries: &["-pthread"],
};

const RUST: Recipe = Recipe {
    compilers: &["rustc"],
    flags: &[
        "-O",
        "--cfg=ONLINE_JUDGE",
        "--crate-name=solution",
        "--cap-lints=allow",
    ],
    dialects: &["--edition=2021", "--edition=2024"],
    libraries: &[],
};

/// A source file in C, C++, Rust, Java or Python, known by its extension, or an executable.
pub fn build(path: &Path, budget: Budget) -> Result<Invocation> {
    build_in(Cache::of_user, path, budget)
}

/// The same for a Python file that is to be imported, and so needs no `main`.
pub fn build_module(path: &Path, budget: Budget) -> Result<Invocation> {
    let source = SourceFile {
        shown: path,
        file: &existing_file(path)?,
        language: Language::Python,
        budget,
    };
    source.python(true)
}

fn build_in(cache: impl FnOnce() -> Cache, path: &Path, budget: Budget) -> Result<Invocation> {
    let file = existing_file(path)?;
    let Some(language) = Language::of(path) else {
        if is_executable(&file) {
            return Ok(Invocation::new(file));
        }
        return Err(Error::input(format!(
            "{}: this is neither an executable nor a .c, .cpp, .rs, .java or .py file",
            path.display()
        ))
        .note("to run it another way, give the command after --"));
    };
    let source = SourceFile {
        shown: path,
        file: &file,
        language,
        budget,
    };
    match language {
        Language::C => source.native(&C, &cache()),
        Language::Cpp => source.native(&CPP, &cache()),
        Language::Rust => source.native(&RUST, &cache()),
        Language::Java => source.java(&cache()),
        Language::Python => source.python(false),
    }
}

struct SourceFile<'a> {
    /// As the user wrote it.
    shown: &'a Path,
    file: &'a Path,
    language: Language,
    budget: Budget,
}

/// What a compiler would read.
#[derive(PartialEq)]
struct Inputs {
    key: String,
    /// The user's own files among it.
    files: Vec<PathBuf>,
}

impl SourceFile<'_> {
    /// Tries each dialect in turn; if none compiles, the errors are those of the first.
    fn native(&self, recipe: &Recipe, cache: &Cache) -> Result<Invocation> {
        let tool = self.tool(recipe.compilers)?;
        let version = self.version(&tool, "--version")?;
        let (mut first_failure, mut failed_keys) = (None, Vec::<String>::new());
        for &dialect in recipe.dialects {
            let compiler = tool.clone().with(recipe.flags).with(&[dialect]);
            let compiler = compiler.with(&[self.file]).with(recipe.libraries);
            let is_last = recipe.dialects.last() == Some(&dialect);
            let failure = match self.inputs(&compiler, &version)? {
                Err(_) if !is_last && self.lacks(&tool, recipe, dialect)? => continue,
                Err(failure) => failure,
                Ok(inputs) => {
                    match cache.find(&inputs.key) {
                        Some(build) if build.path().join(EXECUTABLE).exists() => {
                            return Ok(self.executable(build, inputs.files));
                        }
                        Some(_) if !is_last => continue,
                        _ => {}
                    }
                    let draft = cache.draft()?;
                    let output = [Path::new("-o"), &draft.path().join(EXECUTABLE)];
                    let compiled = self.run(&compiler.clone().with(&output))?;
                    if compiled.ending != Ending::Exited(0) {
                        failed_keys.extend(would_recur(&compiled).then_some(inputs.key));
                        compiled
                    } else if self.inputs(&compiler, &version)?.ok().as_ref() != Some(&inputs) {
                        // A file that was saved meanwhile must not go under the old key.
                        return Ok(self.executable(Build::Draft(draft), inputs.files));
                    } else {
                        for key in failed_keys {
                            cache.store(&key, cache.draft()?);
                        }
                        return Ok(self.executable(cache.store(&inputs.key, draft), inputs.files));
                    }
                }
            };
            let refusal = self.refusal(&tool, &failure, self.file);
            if let Some(hint) = hints::for_compiler(&String::from_utf8_lossy(&failure.stderr)) {
                return Err(refusal.note(hint));
            }
            first_failure.get_or_insert(refusal);
            if !matches!(failure.ending, Ending::Exited(_)) {
                break;
            }
        }
        Err(first_failure.expect("the last dialect is never skipped"))
    }

    /// Asks the compiler what it would read. For C and C++ that is the preprocessed text, which
    /// takes in every header, the system's too, wherever the search for it ends today.
    fn inputs(&self, compiler: &Invocation, version: &[u8]) -> Result<Result<Inputs, Run>> {
        let scratch = tempfile::tempdir().map_err(|error| Error::io(self.shown, error))?;
        let [list, expanded] = ["list", "expanded"].map(|name| scratch.path().join(name));
        let query = match self.language {
            Language::Rust => compiler.clone().with(&["--emit=dep-info", "-o"]),
            _ => (compiler.clone().with(&["-E", "-P", "-o"]))
                .with(&[&expanded])
                .with(&["-MMD", "-MT", "list", "-MF"]),
        };
        let asked = self.run(&query.with(&[&list]))?;
        if asked.ending != Ending::Exited(0) {
            return Ok(Err(asked));
        }
        let listing = read(&list)?;
        let listing = String::from_utf8_lossy(&listing);
        let mut files = prerequisites(&listing);
        files.retain(|path| path.is_file());

        let mut key = Key::new(version);
        for argument in &compiler.args {
            // A Rust program holds its file's path, for the message of a panic.
            if argument != self.file || self.language == Language::Rust {
                key.add(argument.as_bytes());
            }
        }
        if self.language == Language::Rust {
            // These lines have the environment variables that the program reads as it compiles.
            let variables = listing.lines().filter(|line| line.starts_with('#'));
            variables.for_each(|line| key.add(line.as_bytes()));
        } else {
            key.add(&read(&expanded)?);
        }
        key.add(&read(self.file)?);
        for path in &files {
            key.add(&read(path)?);
        }
        let key = key.finish();
        Ok(Ok(Inputs { key, files }))
    }

    /// Whether the compiler refuses this dialect even for an empty file.
    fn lacks(&self, tool: &Invocation, recipe: &Recipe, dialect: &str) -> Result<bool> {
        let query = match self.language {
            Language::Rust => [dialect, "--print", "sysroot"],
            _ => [dialect, "-E", "-"],
        };
        let asked = self.run(&tool.clone().with(recipe.flags).with(&query))?;
        Ok(asked.ending != Ending::Exited(0))
    }

    fn executable(&self, build: Build, files: Vec<PathBuf>) -> Invocation {
        let program = Invocation::new(build.path().join(EXECUTABLE));
        self.finish(program, Some(build), files)
    }

    /// Compiles a copy, since the file must be named after its public class.
    fn java(&self, cache: &Cache) -> Result<Invocation> {
        let (compiler, jvm) = (self.tool(&["javac"])?, self.tool(&["java"])?);
        let bytes = read(self.file)?;
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}');
        let names = java::names(text);
        let mut key = Key::new(&self.version(&compiler, "-version")?);
        key.add(text.as_bytes());
        let key = key.finish();

        let compile = || {
            let draft = cache.draft()?;
            let classes = draft.path();
            let copy = classes.join(format!("{}.java", names.file_stem));
            fs::write(&copy, text).map_err(|error| Error::io(&copy, error))?;
            let command = compiler.clone().with(&["-encoding", "UTF-8", "-cp"]);
            let compiled = self.run(&command.with(&[classes, Path::new("-d"), classes, &copy]))?;
            match compiled.ending {
                Ending::Exited(0) => Ok(cache.store(&key, draft)),
                _ => Err(self.refusal(&compiler, &compiled, &copy)),
            }
        };
        let build = cache.find(&key).map_or_else(compile, Ok)?;
        let main_class = names.main_class.ok_or_else(|| self.needs_main())?;
        let flags = [
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-DONLINE_JUDGE=true",
            "-cp",
        ];
        let jvm = jvm.with(&flags).with(&[build.path()]).with(&[main_class]);
        Ok(self.finish(jvm, Some(build), Vec::new()))
    }

    /// Checks the syntax, lists the neighbors that it imports, and finds the real interpreter: a
    /// version manager's wrapper can take longer to start than the program takes to run.
    fn python(&self, is_module: bool) -> Result<Invocation> {
        const CHECK: &str = include_str!("imports.py");
        const ONLY_DEFINES: i32 = 3;
        // Such a program may run under Python 3 and still be wrong there, where `/` differs.
        let text = read(self.file)?;
        let first =
            String::from_utf8_lossy(text.split(|&byte| byte == b'\n').next().unwrap_or(&[]));
        if first.starts_with("#!") && (first.contains("python2") || first.contains("pypy2")) {
            return Err(Error::input(hints::for_python_2(self.shown)));
        }
        let wrapper = match chosen_python() {
            Some(python) => Invocation::new(python),
            None => self.tool(&["python3", "python"])?,
        };
        let check = self.run(
            &wrapper
                .clone()
                .with(&["-I", "-c", CHECK])
                .with(&[self.file]),
        )?;
        match check.ending {
            Ending::Exited(0) => {}
            Ending::Exited(ONLY_DEFINES) if is_module => {}
            Ending::Exited(ONLY_DEFINES) => {
                let hint = format!("to test a function, write {}:NAME", self.shown.display());
                return Err(self.needs_main().note(hint));
            }
            _ if hints::is_python_2(&String::from_utf8_lossy(&check.stderr)) => {
                let refusal = self.refusal(&wrapper, &check, self.file);
                return Err(refusal.note(hints::for_python_2(self.shown)));
            }
            _ => return Err(self.refusal(&wrapper, &check, self.file)),
        }
        let lines = check.stdout.split(|&byte| byte == b'\n');
        let mut paths = lines.map(|line| PathBuf::from(OsStr::from_bytes(line)));
        let real = paths.next().filter(|path| is_executable(path));
        let interpreter = real.map_or(wrapper, Invocation::new);
        let modules = paths.filter(|path| path.is_file()).collect();
        Ok(self.finish(interpreter.with(&["-B"]).with(&[self.file]), None, modules))
    }

    /// Records that `program` is made of this file and `others`.
    fn finish(
        &self,
        program: Invocation,
        build: Option<Build>,
        others: Vec<PathBuf>,
    ) -> Invocation {
        let mut made_of = vec![self.file.to_owned()];
        for path in others {
            if !made_of.contains(&path) {
                made_of.push(path);
            }
        }
        Invocation {
            made_of,
            language: Some(self.language),
            _build: build.map(Arc::new),
            ..program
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

    fn version(&self, tool: &Invocation, flag: &str) -> Result<Vec<u8>> {
        let said = self.run(&tool.clone().with(&[flag]))?;
        match said.ending {
            Ending::Exited(0) => Ok([said.stdout, said.stderr].concat()),
            _ => Err(self.refusal(tool, &said, self.file)),
        }
    }

    fn run(&self, tool: &Invocation) -> Result<Run> {
        let run = run(tool, b"", &COMPILER_LIMITS, self.budget)?;
        match run.ending {
            Ending::Stopped => Err(Error::undecided(format!(
                "{} while compiling {}",
                self.budget.error(),
                self.shown.display()
            ))),
            _ => Ok(run),
        }
    }

    /// In the compiler's messages, `compiled` is replaced by the name that the user knows.
    fn refusal(&self, tool: &Invocation, failure: &Run, compiled: &Path) -> Error {
        let (shown, tool) = (self.shown.to_string_lossy(), tool.program.display());
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = read(self.file).unwrap_or_default()[..] {
            return Error::input(format!(
                "{shown} is in UTF-16, which {tool} cannot read; save it as UTF-8"
            ));
        }
        let messages = String::from_utf8_lossy(&failure.stderr);
        let messages = messages.replace(&*compiled.to_string_lossy(), &shown);
        let ending = failure.ending;
        Error::input(format!("{shown} does not compile: {tool} {ending}")).note(messages.trim_end())
    }

    fn needs_main(&self) -> Error {
        Error::input(format!("{}: {}", self.shown.display(), hints::NEEDS_MAIN))
    }
}

/// The interpreter that `GAINSAY_PYTHON` names, or that of the active virtual environment, or that
/// of the one that Gainsay is installed in.
fn chosen_python() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    if let Some(named) = variable("GAINSAY_PYTHON") {
        return Some(find_on_path(&named.to_string_lossy()).unwrap_or_else(|| named.into()));
    }
    let own = std::env::current_exe().ok();
    let own = own.and_then(|binary| Some(binary.parent()?.parent()?.to_owned()));
    let own = own.filter(|folder| folder.join("pyvenv.cfg").is_file());
    let environments = variable("VIRTUAL_ENV").map(PathBuf::from).into_iter();
    (environments.chain(own))
        .map(|folder| folder.join("bin/python"))
        .find(|python| is_executable(python))
}

/// A digest of several texts, in which none can pass for part of another.
struct Key(Sha256);

impl Key {
    fn new(compiler_version: &[u8]) -> Self {
        let mut key = Self(Sha256::new());
        // Machines of different kinds may share one home folder.
        key.add(std::env::consts::ARCH.as_bytes());
        key.add(compiler_version);
        key
    }

    fn add(&mut self, text: &[u8]) {
        self.0.update((text.len() as u64).to_le_bytes());
        self.0.update(text);
    }

    fn finish(self) -> String {
        format!("{:x}", self.0.finalize())
    }
}

/// Whether the text was at fault, and not the machine or the linker.
fn would_recur(failure: &Run) -> bool {
    let messages = String::from_utf8_lossy(&failure.stderr);
    let is_at_a_column = |(before, _): (&str, &str)| before.ends_with(|c: char| c.is_ascii_digit());
    messages.contains("error[E") || messages.split_once(": error: ").is_some_and(is_at_a_column)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| Error::io(path, error))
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
