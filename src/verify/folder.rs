//! Reads a certificate's files, and nothing outside its folder.
//!
//! The digests are no part of the argument: anyone can recompute them. They name a damaged model
//! as such, and catch a change to the evidence that happens to leave it sound.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Component, Path, PathBuf};

use crate::certificate::format::{DIGESTS, digest};
use crate::error::{Error, Result};
use crate::source::Source;

pub struct Folder {
    root: PathBuf,
}

pub(super) fn unreadable(name: &str, error: io::Error) -> Error {
    Error::input(match error.kind() {
        io::ErrorKind::NotFound => format!("{name} is missing"),
        _ => format!("{name} cannot be read: {error}"),
    })
}

impl Folder {
    pub(super) fn new(root: &Path) -> Result<Self> {
        let root = root
            .canonicalize()
            .map_err(|error| Error::io(root, error))?;
        Ok(Self { root })
    }

    fn inside(&self, name: &str) -> Result<PathBuf> {
        let outside = || Error::input(format!("{name} leads outside the certificate's folder"));
        let is_plain = |part| matches!(part, Component::Normal(_));
        if !Path::new(name).components().all(is_plain) {
            return Err(outside());
        }
        let path = self.root.join(name).canonicalize();
        let path = path.map_err(|error| unreadable(name, error))?;
        let is_below = path.starts_with(&self.root) && path != self.root;
        is_below.then_some(path).ok_or_else(outside)
    }

    pub(super) fn subfolder(&self, name: &str) -> Result<Self> {
        self.inside(name).map(|root| Self { root })
    }

    pub(super) fn open(&self, name: &str) -> Result<BufReader<File>> {
        let path = self.inside(name)?;
        // Opening a pipe would wait forever.
        if !path.is_file() {
            return Err(Error::input(format!("{name} is not a plain file")));
        }
        let file = File::open(path).map_err(|error| unreadable(name, error))?;
        Ok(BufReader::with_capacity(1 << 16, file))
    }

    pub(super) fn source(&self, name: &str) -> Result<Source> {
        let text = io::read_to_string(self.open(name)?);
        let text = text.map_err(|error| unreadable(name, error))?;
        Ok(Source::new(name, text))
    }

    /// The names of the files below the folder `name`, which ends in a slash, but no hidden ones.
    pub(super) fn files_below(&self, name: &str) -> Result<Vec<String>> {
        let (mut files, failed) = (Vec::new(), |error| unreadable(name, error));
        for entry in self.inside(name)?.read_dir().map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let path = format!("{name}{}", entry.file_name().display());
            match entry.file_type().map_err(failed)?.is_dir() {
                _ if path[name.len()..].starts_with('.') => {}
                true => files.extend(self.files_below(&format!("{path}/"))?),
                false => files.push(path),
            }
        }
        Ok(files)
    }

    /// Each listed file's digest.
    pub(super) fn digests(&self) -> Result<BTreeMap<String, String>> {
        let list = self.source(DIGESTS)?.text;
        let entry = |(index, line): (usize, &str)| match line.strip_suffix('\n') {
            Some(line) if line.find("  ") == Some(64) => {
                Ok((line[66..].to_owned(), line[..64].to_owned()))
            }
            _ => Err(Error::input(format!(
                "{DIGESTS}:{}: the line is cut short, or is not a digest and a name",
                index + 1
            ))),
        };
        list.split_inclusive('\n').enumerate().map(entry).collect()
    }

    pub(super) fn has_digest(&self, name: &str, expected: &str) -> Result<bool> {
        let found = digest(self.open(name)?).map_err(|error| unreadable(name, error))?;
        Ok(found == expected)
    }
}
