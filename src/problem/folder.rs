//! Finds a problem's files: embedded in the binary, in a folder, or as a bare model.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use crate::error::{Error, Result};
use crate::source::Source;

pub const MODEL: &str = "model.mzn";
pub const MANIFEST: &str = "problem.toml";

/// A problem's texts by relative path. No path leaves the problem's folder.
pub type Files = BTreeMap<String, Source>;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/models");

/// The subfolders that belong to a problem, and the extensions that count in each.
const SUBFOLDERS: [(&str, &[&str]); 2] = [("rules", &["mzn"]), ("samples", &["in", "ans", "out"])];

pub fn built_in_names() -> Vec<&'static str> {
    let names = BUILT_IN.dirs().filter_map(|dir| dir.path().to_str());
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    names
}

pub struct Located {
    pub name: String,
    pub files: Files,
    /// Where they lie on the disk, and whether all of that folder is the problem's.
    pub folder: Option<(PathBuf, bool)>,
}

/// Finds a built-in name, `builtin:NAME`, a folder or a `.mzn` file.
pub fn locate(reference: &str) -> Result<Located> {
    let explicit = reference.strip_prefix("builtin:");
    let name = explicit.unwrap_or(reference);
    let embedded = BUILT_IN.dirs().find(|dir| dir.path().as_os_str() == name);
    let path = Path::new(reference);
    match (embedded, explicit.is_none() && path.exists()) {
        (Some(_), true) => Err(Error::input(format!(
            "`{name}` is both a built-in problem and a local file or folder; \
                 write builtin:{name} or ./{name}"
        ))),
        (Some(dir), false) => Ok(embedded_files(name, dir)),
        (None, true) => locate_path(path),
        (None, false) => Err(Error::input(format!(
            "`{reference}` is not a built-in problem, a folder or a .mzn file\n\
                 the built-in problems are {}",
            built_in_names().join(", ")
        ))),
    }
}

fn embedded_files(name: &str, dir: &Dir) -> Located {
    let mut files = Files::new();
    for file in dir.files().chain(dir.dirs().flat_map(Dir::files)) {
        let path = file.path().to_string_lossy();
        let source = Source::decode(&path, file.contents().to_vec());
        files.insert(path[name.len() + 1..].to_owned(), source);
    }
    Located {
        name: name.to_owned(),
        files,
        folder: None,
    }
}

/// Whether the built-in problem of this name has a file with this path and text.
pub fn is_built_in(name: &str, path: &str, text: &str) -> bool {
    let file = BUILT_IN.get_file(format!("{name}/{path}"));
    file.is_some_and(|file| Source::decode(path, file.contents().to_vec()).text == text)
}

fn locate_path(path: &Path) -> Result<Located> {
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
    Ok(Located {
        name,
        files,
        folder: Some((folder.to_owned(), is_whole)),
    })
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
