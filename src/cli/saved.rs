//! Counterexamples kept as plain input files, to be tried first by later audits.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::ir::Field;
use crate::order::Ordered;
use crate::problem::Problem;
use crate::settings::Settings;
use crate::source::Source;

const MAX_TRIED: usize = 1000;

#[derive(clap::Args)]
pub struct SaveFlags {
    /// Where audits save counterexamples, which are tried first
    #[arg(long, value_name = "DIR", default_value = ".gainsay")]
    save: PathBuf,
    /// Neither save counterexamples nor try saved ones
    #[arg(long, conflicts_with = "save")]
    no_save: bool,
}

impl SaveFlags {
    pub fn folder(&self) -> Option<&Path> {
        (!self.no_save).then_some(&self.save)
    }

    pub fn load(&self, problem: &Problem, settings: &Settings) -> Vec<Vec<Field>> {
        self.folder()
            .map_or(Vec::new(), |folder| load(folder, problem, settings))
    }
}

/// Files that no longer fit the model or the assumptions are left alone.
fn load(folder: &Path, problem: &Problem, settings: &Settings) -> Vec<Vec<Field>> {
    let files = std::fs::read_dir(folder.join(&problem.name))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let sources = files
        .filter(|path| path.is_file())
        .ordered()
        .filter_map(|path| Source::open(&path).ok());
    let read = |source: Source| {
        problem
            .read_input(&source, settings.format.as_deref(), settings.budget)
            .or_else(|_| problem.read_input(&source, None, settings.budget))
            .ok()
    };
    sources
        .filter_map(read)
        .flat_map(|read| read.0)
        .take(MAX_TRIED)
        .collect()
}

/// The file is named by its content, so one input is kept once.
pub fn save(folder: &Path, problem: &str, input: &str) -> Result<PathBuf> {
    let folder = folder.join(problem);
    let name = Sha256::digest(input)[..5]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .join("");
    let path = folder.join(name + ".in");
    std::fs::create_dir_all(&folder)
        .and_then(|()| std::fs::write(&path, input))
        .map_err(|error| Error::io(&path, error))?;
    Ok(path)
}
