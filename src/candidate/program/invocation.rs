//! A program that is ready to start, and the files that it was made of.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::cache::Build;
use super::constants::constants;
use super::language::Language;
use crate::error::{Error, Result};
use crate::source::Source;

/// The JVM refuses a larger stack.
const MAX_JVM_STACK_MEGABYTES: u64 = 1024;
/// A longer source is generated, and its numbers are data.
const MAX_SCANNED_BYTES: u64 = 1 << 20;

/// A program and its arguments.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// An absolute path, so that no run searches `PATH`.
    pub program: PathBuf,
    pub args: Vec<OsString>,
    /// The files that decide what it does: its sources, the main one first, or else those that
    /// its command names.
    pub made_of: Vec<PathBuf>,
    /// `None` for an executable or a command.
    pub language: Option<Language>,
    /// Keeps the compiled files from being removed.
    pub(super) _build: Option<Arc<Build>>,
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

    /// The SHA-256, in hexadecimal, of each file that it is made of followed by that file's
    /// length in 8 bytes, least first. Run folders store it, so it must not change.
    pub fn digest(&self) -> Result<String> {
        let mut digest = Sha256::new();
        for path in &self.made_of {
            let copied =
                File::open(path).and_then(|mut file| std::io::copy(&mut file, &mut digest));
            let length = copied.map_err(|error| Error::io(path, error))?;
            digest.update(length.to_le_bytes());
        }
        Ok(format!("{:x}", digest.finalize()))
    }

    /// The integers that are written in its source, ascending and without signs: array sizes,
    /// moduli and thresholds, which is where programs break. Of a command, the sources that it
    /// names count. Headers and modules do not, since a library's numbers would drown the rest.
    pub fn constants(&self) -> Vec<i64> {
        let own = self.language.map_or(self.made_of.len(), |_| 1);
        let mut found = Vec::new();
        for path in self.made_of.iter().take(own) {
            if let Some(language) = Language::of(path)
                && fs::metadata(path).is_ok_and(|file| file.len() <= MAX_SCANNED_BYTES)
                && let Ok(source) = Source::open(path)
            {
                found.extend(constants(&source.text, language));
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Its arguments under this memory limit. A JVM must be told the limit, or it lets garbage
    /// grow past it, and it makes its own stacks.
    pub(super) fn arguments(&self, memory_bytes: u64, stack_bytes: u64) -> Vec<OsString> {
        let mut arguments = Vec::new();
        if self.language == Some(Language::Java) {
            // The rest is for the JVM itself and for stacks.
            let heap = ((memory_bytes >> 20).saturating_sub(64) / 8 * 7).clamp(16, 1 << 16);
            let stack = (stack_bytes >> 20).clamp(1, MAX_JVM_STACK_MEGABYTES);
            arguments.extend([
                format!("-Xmx{heap}m").into(),
                format!("-Xss{stack}m").into(),
            ]);
        }
        arguments.extend_from_slice(&self.args);
        arguments
    }

    pub(super) fn new(program: PathBuf) -> Self {
        Self {
            made_of: vec![program.clone()],
            program,
            args: Vec::new(),
            language: None,
            _build: None,
        }
    }

    pub(super) fn with(mut self, args: &[impl AsRef<OsStr>]) -> Self {
        for arg in args {
            self.args.push(arg.as_ref().to_owned());
        }
        self
    }
}

/// Links are not followed: a virtual environment's Python is known by its link.
pub fn existing_file(path: &Path) -> Result<PathBuf> {
    let failed = |error| Error::io(path, error);
    if !fs::metadata(path).map_err(failed)?.is_file() {
        let path = path.display();
        return Err(Error::input(format!("{path}: this is not a file")));
    }
    std::path::absolute(path).map_err(failed)
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

pub fn find_on_path(name: &str) -> Option<PathBuf> {
    std::path::absolute(which::which(name).ok()?).ok()
}
