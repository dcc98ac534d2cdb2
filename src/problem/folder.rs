//! Finds a problem's files: embedded in the binary, in a folder, or as a bare model.

use std::path::Path;

use include_dir::{Dir, include_dir};

use super::strays::strays;
use super::{Files, MANIFEST, MODEL, Problem};
use crate::error::{Error, Result};
use crate::source::Source;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/models");

/// The subfolders that belong to a problem, and the extensions that count in each.
const SUBFOLDERS: [(&str, &[&str]); 2] = [("rules", &["mzn"]), ("samples", &["in", "ans", "out"])];

pub fn built_in_names() -> Vec<&'static str> {
    let names = BUILT_IN.dirs().filter_map(|dir| dir.path().to_str());
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    names
}

impl Problem {
    /// Opens a built-in name, `builtin:NAME`, a folder or a `.mzn` file.
    pub fn open(reference: &str, assumptions: &[String]) -> Result<Self> {
        let explicit = reference.strip_prefix("builtin:");
        let name = explicit.unwrap_or(reference);
        let embedded = BUILT_IN.dirs().find(|dir| dir.path().as_os_str() == name);
        let path = Path::new(reference);
        match (embedded, explicit.is_none() && path.exists()) {
            (Some(_), true) => Err(Error::input(format!(
                "`{name}` is both a built-in problem and a local file or folder; \
                 write builtin:{name} or ./{name}"
            ))),
            (Some(dir), false) => Self::open_embedded(name, dir, assumptions),
            (None, true) => Self::open_path(path, assumptions),
            (None, false) => Err(Error::input(format!(
                "`{reference}` is not a built-in problem, a folder or a .mzn file\n\
                 the built-in problems are {}",
                built_in_names().join(", ")
            ))),
        }
    }

    fn open_embedded(name: &str, dir: &Dir, assumptions: &[String]) -> Result<Self> {
        let mut files = Files::new();
        for file in dir.files().chain(dir.dirs().flat_map(Dir::files)) {
            let path = file.path().to_string_lossy();
            let source = Source::decode(&path, file.contents().to_vec());
            files.insert(path[name.len() + 1..].to_owned(), source);
        }
        Self::from_files(name, files, assumptions)
    }

    /// The built-in problem that this one is to the letter, whatever it is called and wherever
    /// it was read from.
    pub fn built_in(&self) -> Option<&'static str> {
        built_in_names().into_iter().find(|name| {
            let is_same = |(path, text): (&str, &str)| {
                let file = BUILT_IN.get_file(format!("{name}/{path}"));
                file.is_some_and(|file| Source::decode(path, file.contents().to_vec()).text == text)
            };
            self.files.contains_key(MANIFEST) && self.defining_files().all(is_same)
        })
    }

    fn open_path(path: &Path, assumptions: &[String]) -> Result<Self> {
        let is_folder = path.is_dir();
        let folder = if is_folder {
            path
        } else {
            path.parent().unwrap_or(path)
        };
        let is_whole = is_folder || (path.ends_with(MODEL) && folder.join(MANIFEST).exists());
        let (name, files) = if is_whole {
            (folder_name(folder)?, read_folder(folder)?)
        } else if has_extension(path, &["mzn"]) {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let files = Files::from([(MODEL.to_owned(), Source::open(path)?)]);
            (stem.into_owned(), files)
        } else {
            return Err(Error::input(format!(
                "{}: a problem is a built-in name, a folder or a .mzn file",
                path.display()
            )));
        };
        let mut problem = Self::assemble(&name, files, assumptions, Some(folder))?;
        if is_whole {
            problem.warnings = strays(folder, &problem.files);
        }
        Ok(problem)
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| {
        extensions
            .iter()
            .any(|wanted| found.eq_ignore_ascii_case(wanted))
    })
}

fn folder_name(folder: &Path) -> Result<String> {
    let full = Path::new(".").join(folder).canonicalize();
    let full = full.map_err(|error| Error::io(folder, error))?;
    let name = full.file_name().unwrap_or(full.as_os_str());
    Ok(name.to_string_lossy().into_owned())
}

fn read_folder(folder: &Path) -> Result<Files> {
    if !folder.join(MODEL).exists() {
        let folder = folder.display();
        return Err(Error::input(format!(
            "{folder}: a problem's folder needs a {MODEL}"
        )));
    }
    let mut files = Files::new();
    for name in [MODEL, MANIFEST] {
        if folder.join(name).exists() {
            files.insert(name.to_owned(), Source::open(&folder.join(name))?);
        }
    }
    for (name, extensions) in SUBFOLDERS {
        let subfolder = folder.join(name);
        if !subfolder.is_dir() {
            continue;
        }
        let failed = |error| Error::io(&subfolder, error);
        for entry in subfolder.read_dir().map_err(failed)? {
            let path = entry.map_err(failed)?.path();
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            // Editors and archivers leave hidden twins such as `._a.in`.
            if !stem.starts_with('.') && has_extension(&path, extensions) && path.is_file() {
                let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
                let key = format!("{name}/{stem}.{}", extension.display());
                files.insert(key, Source::open(&path)?);
            }
        }
    }
    Ok(files)
}
