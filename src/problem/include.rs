//! Finds included files as MiniZinc does: beside the including file, then beside the model.

use std::collections::{BTreeMap, BTreeSet};

use super::{Files, MANIFEST, MODEL};
use crate::error::Result;
use crate::source::Source;

/// Reads the file at this path from the model's folder, if there is one.
pub(super) type Fetch<'a> = dyn FnMut(&str) -> Result<Option<Source>> + 'a;

pub(super) struct Includes<'a, 'f> {
    files: &'a mut Files,
    fetch: &'a mut Fetch<'f>,
    /// By its source's name, each included file's path from the model's folder.
    paths: BTreeMap<String, String>,
}

impl<'a, 'f> Includes<'a, 'f> {
    pub fn new(files: &'a mut Files, fetch: &'a mut Fetch<'f>) -> Self {
        Self {
            files,
            fetch,
            paths: BTreeMap::new(),
        }
    }

    /// What the source named `from` means by `written`. A fetched file joins the problem's.
    pub fn find(&mut self, from: &str, written: &str) -> Result<Option<Source>> {
        let including = self.paths.get(from).map_or("", String::as_str);
        for path in [beside(including, written), beside("", written)] {
            let key = key(&path);
            if !self.files.contains_key(&key) {
                let fetched = (self.fetch)(&path)?;
                self.files.extend(fetched.map(|text| (key.clone(), text)));
            }
            if let Some(source) = self.files.get(&key) {
                self.paths.insert(source.name.clone(), path);
                return Ok(Some(source.clone()));
            }
        }
        Ok(None)
    }

    pub fn into_keys(self) -> BTreeSet<String> {
        self.paths.values().map(|path| key(path)).collect()
    }
}

/// The plainest spelling of the path that `written` names from the folder of `file`.
fn beside(file: &str, written: &str) -> String {
    let folder = file.rfind('/').map_or("", |slash| &file[..=slash]);
    let whole = match written.starts_with('/') {
        true => written.to_owned(),
        false => format!("{folder}{written}"),
    };
    let mut parts = Vec::new();
    for part in whole.split('/').filter(|part| !["", "."].contains(part)) {
        match (part, parts.last()) {
            ("..", Some(&last)) if last != ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let root = if whole.starts_with('/') { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}

/// Where an included file is kept among a problem's files. A path that would leave the folder
/// or take the place of the model is flattened, so that the files can be written out anywhere.
pub(super) fn key(path: &str) -> String {
    let stays_inside = path
        .split(['/', '\\'])
        .all(|part| !["", ".", ".."].contains(&part));
    if stays_inside && path != MODEL && path != MANIFEST {
        return path.to_owned();
    }
    let flat = path
        .replace('%', "%25")
        .replace('/', "%2F")
        .replace('\\', "%5C");
    format!("includes/_{flat}")
}
