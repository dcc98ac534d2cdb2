//! Files in a problem's folder that look meant for it, but whose names keep them from being read.

use std::path::{Path, PathBuf};

use super::folder::{Files, MANIFEST};
use crate::order::Ordered;

/// Notes that people keep beside their samples and rules.
const REMARKS: [&str; 4] = ["md", "desc", "hint", "png"];

/// A warning for the first of each kind, given the `files` that were read.
pub fn misnamed_files(folder: &Path, files: &Files) -> Vec<String> {
    let lowercase = |path: &Path| {
        let name = path.file_name().unwrap_or_default();
        name.to_string_lossy().to_lowercase()
    };
    let unread = |subfolder: &str, is_read: &dyn Fn(&str, &str) -> bool| {
        let is_misnamed = |path: &PathBuf| {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let name = lowercase(path);
            let extension = name.rsplit_once('.').map_or("", |parts| parts.1);
            let is_clutter = name.starts_with('.') || name.ends_with('~') || name == "thumbs.db";
            !(is_clutter || REMARKS.contains(&extension) || is_read(&stem, extension))
        };
        entries(&folder.join(subfolder)).find(is_misnamed)
    };
    let manifest = entries(folder)
        .find(|path| !files.contains_key(MANIFEST) && lowercase(path).starts_with(MANIFEST));
    let sample = unread("samples", &|stem, extension| {
        ["in", "ans", "out"].contains(&extension)
            && files.contains_key(&format!("samples/{stem}.in"))
    });
    let rule = unread("rules", &|_, extension| ["mzn", ""].contains(&extension));
    [
        (manifest, "the manifest is named problem.toml"),
        (sample, "a sample is NAME.in with NAME.ans or NAME.out"),
        (rule, "a rule is NAME.mzn"),
    ]
    .into_iter()
    .filter_map(|(path, naming)| Some(format!("{} is not read; {naming}", path?.display())))
    .collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = Path::new(".").join(folder).read_dir();
    let names = entries.into_iter().flatten().flatten();
    names.map(|entry| folder.join(entry.file_name())).ordered()
}
