//! A problem: its model, its manifest, and the texts that its instances and answers are written in.

mod alphabet;
mod claim;
mod cursor;
mod datum;
mod dzn;
mod field;
mod fingerprint;
mod folder;
mod format;
mod graph;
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
mod total;
mod words;
mod write;

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::ir::Field;
use crate::lang::{Known, Model};
use crate::source::Source;

pub use claim::{Answer, Claim, Statement};
pub use fingerprint::fingerprint;
pub use folder::built_in_names;
pub use format::Format;
pub use graph::{Components, Edges, End, GraphClass, GraphInput};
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
    pub graphs: Vec<Arc<GraphInput>>,
    formats: Vec<Format>,
    reference: Option<String>,
    /// Where the files were read from, unless they were stored texts.
    folder: Option<PathBuf>,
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
        let mut model = Model::parse(main, include, manifest.tie_break(), assumed.collect())?;
        let mut graphs = Vec::new();
        for (name, entry) in manifest.graphs() {
            let graph = Arc::new(GraphInput::declared(
                name.get_ref(),
                entry,
                &manifest,
                &model,
            )?);
            model.require(graph.clone());
            graphs.push(graph);
        }
        Ok(Self {
            name: name.to_owned(),
            title: manifest.title(),
            ranges: manifest.ranges()?,
            formats: Format::all(&manifest, &model)?,
            graphs,
            reference: manifest.reference()?,
            folder: folder.map(Path::to_owned),
            assumptions: assumptions.to_vec(),
            warnings: Vec::new(),
            model,
            included: includes.into_keys(),
            files,
        })
    }

    /// The manifest's `reference`, as a candidate is written on the command line. A file is
    /// looked for in the problem's folder.
    pub fn reference(&self) -> Option<String> {
        let written = self.reference.as_ref()?;
        let file = written
            .split_once(':')
            .map_or(&written[..], |parts| parts.0);
        let is_file = |folder: &&PathBuf| file.contains('.') || folder.join(file).exists();
        Some(match self.folder.as_ref().filter(is_file) {
            Some(folder) => Path::new(".")
                .join(folder)
                .join(written)
                .display()
                .to_string(),
            None => written.clone(),
        })
    }

    /// How many of these cases, from the first on, fit in one run under the format's `cases` and
    /// `total`. The first always does.
    pub fn cases_in_run(
        &self,
        format: &Format,
        cases: impl IntoIterator<Item = impl Borrow<[Field]>>,
    ) -> Result<usize> {
        let (mut count, mut sums) = (0, vec![0_i64; format.totals.len()]);
        for case in cases.into_iter().take(format.cases.unwrap_or(1)) {
            for (total, sum) in format.totals.iter().zip(&mut sums) {
                let share = total.share(&self.model, &field::all_known(case.borrow()))?;
                *sum = sum.saturating_add(share);
                if *sum > total.most {
                    return Ok(count.max(1));
                }
            }
            count += 1;
        }
        Ok(count)
    }

    /// Whether a case with these inputs would by itself pass a `total` of the default format.
    pub fn exceeds_total(&self, known: &Known) -> Result<bool> {
        for total in self.format(None)?.totals.iter() {
            if total.share(&self.model, known)? > total.most {
                return Ok(true);
            }
        }
        Ok(false)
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
