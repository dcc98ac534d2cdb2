//! A problem: its model, its manifest, and the texts that its instances and answers are written in.

mod alphabet;
mod claim;
mod cursor;
mod datum;
mod dzn;
mod field;
mod folder;
mod format;
mod include;
mod instance;
mod json;
mod layout;
mod manifest;
mod read;
mod strays;
mod template;
#[cfg(test)]
mod tests;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::lang::Model;
use crate::source::Source;

pub use claim::{Answer, Claim, Statement};
pub use folder::built_in_names;
pub use format::Format;
use include::Includes;
use manifest::Manifest;

const MODEL: &str = "model.mzn";
const MANIFEST: &str = "problem.toml";

/// A problem's texts by relative path. No path leaves the problem's folder.
pub type Files = BTreeMap<String, Source>;

pub struct Problem {
    /// The folder's name, or the stem of a bare model.
    pub name: String,
    pub title: Option<String>,
    pub model: Model,
    pub files: Files,
    /// Which of the files the model includes.
    included: BTreeSet<String>,
    pub assumptions: Vec<String>,
    /// The `[range]` entries as written. Each text is named by its file and line.
    pub ranges: Vec<(String, Source)>,
    formats: Vec<Format>,
    /// About files that were passed over.
    pub warnings: Vec<String>,
}

impl Problem {
    /// Builds a problem from stored texts, without touching the disk.
    pub fn from_files(name: &str, files: Files, assumptions: &[String]) -> Result<Self> {
        Self::assemble(name, files, assumptions, None)
    }

    /// `folder` supplies the includes that `files` lacks; they are added to it.
    fn assemble(
        name: &str,
        mut files: Files,
        assumptions: &[String],
        folder: Option<&Path>,
    ) -> Result<Self> {
        let main = files.get(MODEL).cloned();
        let main = main.ok_or_else(|| Error::input(format!("{name}: there is no {MODEL}")))?;
        let manifest_text = files.get(MANIFEST).cloned();
        let manifest = Manifest::parse(manifest_text.unwrap_or_else(|| Source::new(MANIFEST, "")))?;
        let mut includes = Includes::new(&mut files, folder);
        let assumed = assumptions.iter().map(|text| Source::new("--assume", text));
        let include = &mut |from: &str, path: &str| includes.find(from, path);
        let model = Model::parse(main, include, manifest.tie_break(), assumed.collect())?;
        Ok(Self {
            name: name.to_owned(),
            title: manifest.title(),
            ranges: manifest.ranges()?,
            formats: Format::all(&manifest, &model)?,
            assumptions: assumptions.to_vec(),
            warnings: Vec::new(),
            model,
            included: includes.into_keys(),
            files,
        })
    }

    fn stems(&self, folder: &'static str, extension: &'static str) -> impl Iterator<Item = &str> {
        let paths = self.files.keys();
        paths.filter_map(move |path| path.strip_prefix(folder)?.strip_suffix(extension))
    }

    /// The path and text of each file that gives the problem its meaning.
    pub fn defining_files(&self) -> impl Iterator<Item = (&str, &str)> {
        let counts = |path: &str| path == MODEL || path == MANIFEST || self.included.contains(path);
        let files = self.files.iter().filter(move |file| counts(file.0));
        files.map(|(path, source)| (path.as_str(), source.text.as_str()))
    }

    pub fn rule_names(&self) -> Vec<&str> {
        self.stems("rules/", ".mzn").collect()
    }

    pub fn rule_source(&self, name: &str) -> Option<&Source> {
        self.files.get(&format!("rules/{name}.mzn"))
    }

    /// Each sample's input, and its answer if it has one.
    pub fn samples(&self) -> Vec<(&Source, Option<&Source>)> {
        let file =
            |stem: &str, extension: &str| self.files.get(&format!("samples/{stem}.{extension}"));
        self.stems("samples/", ".in")
            .filter_map(|stem| {
                let answer = file(stem, "ans").or(file(stem, "out"));
                Some((file(stem, "in")?, answer))
            })
            .collect()
    }

    pub fn format_names(&self) -> Vec<&str> {
        self.formats
            .iter()
            .map(|format| format.name.as_str())
            .collect()
    }

    /// The format of this name. The default is `default`, or the manifest's only one, or `dzn`.
    pub fn format(&self, name: Option<&str>) -> Result<&Format> {
        let find = |name: &str| self.formats.iter().find(|format| format.name == name);
        let found = match (name, &self.formats[..]) {
            (None | Some(format::DEFAULT), [only, _dzn, _json]) => Some(only),
            (None | Some(format::DEFAULT), _) => find(format::DEFAULT).or_else(|| find("dzn")),
            (Some(name), _) => find(name),
        };
        found.ok_or_else(|| {
            Error::input(format!(
                "{} has no format `{}`; its formats are {}",
                self.name,
                name.unwrap_or(format::DEFAULT),
                self.format_names().iter().join(", ")
            ))
        })
    }
}
