//! Finds included files as MiniZinc does: beside the including file, then beside the model.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::folder::{Files, MANIFEST, MODEL};
use crate::error::{Error, Result};
use crate::source::Source;

pub(super) struct Includes<'a> {
    files: &'a mut Files,
    /// The model's folder, if it is on the disk.
    folder: Option<&'a Path>,
    /// By its source's name, each included file's path from the model's folder.
    paths: BTreeMap<String, String>,
}

impl<'a> Includes<'a> {
    pub fn new(files: &'a mut Files, folder: Option<&'a Path>) -> Self {
        Self {
            files,
            folder,
            paths: BTreeMap::new(),
        }
    }

    /// What the source named `from` means by `written`. A fetched file joins the problem's.
    pub fn find(&mut self, from: &str, written: &str) -> Result<Option<Source>> {
        let including = self.paths.get(from).map_or("", String::as_str);
        let paths = [beside(including, written), beside("", written)];
        self.refuse_detour(from, written, &paths)?;
        for path in paths {
            let key = key(&path);
            if !self.files.contains_key(&key) {
                let fetched = self.fetch(&path)?;
                self.files.extend(fetched.map(|text| (key.clone(), text)));
            }
            if let Some(source) = self.files.get(&key) {
                self.paths.insert(source.name.clone(), path);
                return Ok(Some(source.clone()));
            }
        }
        Ok(None)
    }

    fn fetch(&self, path: &str) -> Result<Option<Source>> {
        let Some(folder) = self.folder else {
            return Ok(None);
        };
        // A folder that was written out from a problem's files holds outside ones flattened.
        let places = [key(path).as_str(), path].map(|path| folder.join(path));
        let found = places.iter().find(|place| place.is_file());
        found.map(|place| Source::open(place)).transpose()
    }

    /// MiniZinc follows links before it looks beside a file. Stored problems have no links, so
    /// `paths` ignore them, and must not lead somewhere else.
    fn refuse_detour(&self, from: &str, written: &str, paths: &[String; 2]) -> Result<()> {
        let Some(folder) = self.folder else {
            return Ok(());
        };
        let real_file = |path: PathBuf| path.canonicalize().ok().filter(|real| real.is_file());
        let model = PathBuf::from(&self.files[MODEL].name);
        let including = self.paths.get(from).map(|path| folder.join(path));
        let meant = including
            .into_iter()
            .chain([model])
            .find_map(|file| real_file(real_file(file)?.with_file_name(written)));
        let spelled = paths.iter().find_map(|path| real_file(folder.join(path)));
        match meant {
            Some(meant) if Some(&meant) != spelled.as_ref() => Err(Error::input(format!(
                "a symbolic link makes \"{written}\" mean {}; \
                 name the linked model or include by its real path, or copy the files",
                meant.display()
            ))),
            _ => Ok(()),
        }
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
fn key(path: &str) -> String {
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
