//! A run folder: what the run is, the journal of its finished units, and in the end its results.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::identity::Identity;
use super::journal::Journal;
use super::plan::Job;
use super::shard::Shard;
use crate::error::{Error, Result};

/// Version 2 adds fields to version 1, so both are read alike. Its `--random` audits draw other
/// instances.
const FORMAT: u64 = 2;
const HEADER: &str = "run.json";
const JOURNAL: &str = "journal";
const FINISHED: &str = "finished.json";
/// A file has this name until it is whole.
const PARTIAL: &str = ".partial-";
/// The shards of a Slurm run are subfolders with this name and their number.
pub const SHARD_PREFIX: &str = "shard-";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    /// As it was first typed, to show. It is no part of the identity.
    pub command: String,
    pub shard: Shard,
    pub identity: Identity,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u64,
    #[serde(flatten)]
    content: T,
}

#[derive(Deserialize)]
struct Version {
    format: u64,
}

pub struct Folder {
    path: PathBuf,
    pub journal: Journal,
}

impl Folder {
    /// Starts the folder, or takes it up again if it holds this very run.
    pub fn open(path: &Path, header: &Header) -> Result<Self> {
        let name = path.display();
        std::fs::create_dir_all(path).map_err(|error| Error::io(path, error))?;
        if holds_other_files(path)? && !is_run(path) {
            return Err(Error::input(format!(
                "{name}: it is not empty and not a run folder; give --out a new folder"
            )));
        }
        let journal = Journal::lock(&path.join(JOURNAL))?;
        let journal =
            journal.ok_or_else(|| Error::input(format!("{name}: another run is writing to it")))?;
        if !is_run(path) {
            store(&path.join(HEADER), header)?;
        }
        let stored = read_header(path)?;
        let shard = (stored.shard != header.shard)
            .then(|| format!("the shard ({} there, {} here)", stored.shard, header.shard));
        let difference = stored
            .identity
            .difference(&header.identity, ["there", "here"]);
        if let Some(difference) = difference.or(shard) {
            return Err(Error::input(format!(
                "{name}: it holds another run, which differs in {difference}\nthat run is: {}",
                stored.command
            )));
        }
        let is_random = stored.identity.job == Job::Audit && stored.identity.random.is_some();
        if is_random
            && !path.join(FINISHED).exists()
            && load::<Version>(&path.join(HEADER))?.format == 1
        {
            return Err(Error::input(format!(
                "{name}: an earlier Gainsay began this run, and its random draws cannot be repeated\n\
                 the folder is kept as it is; finish it with that release, or give --out a new folder"
            )));
        }
        let path = path.to_owned();
        Ok(Self { path, journal })
    }

    pub fn finish(&self, results: &impl Serialize) -> Result<()> {
        store(&self.path.join(FINISHED), results)
    }
}

pub fn is_run(path: &Path) -> bool {
    path.join(HEADER).exists()
}

/// Apart from what a run leaves when it is killed as it starts.
fn holds_other_files(path: &Path) -> Result<bool> {
    let entries = path.read_dir().map_err(|error| Error::io(path, error))?;
    Ok(entries.flatten().any(|entry| {
        let name = entry.file_name();
        let is_empty = entry.metadata().is_ok_and(|metadata| metadata.len() == 0);
        !(name.to_string_lossy().starts_with(PARTIAL) || (name == JOURNAL && is_empty))
    }))
}

pub fn read_header(folder: &Path) -> Result<Header> {
    load(&folder.join(HEADER))
}

/// `None` while the run is unfinished.
pub fn read_results<T: DeserializeOwned>(folder: &Path) -> Result<Option<T>> {
    let path = folder.join(FINISHED);
    let redo = |error: Error| error.note("the shard's own command writes that file again");
    path.exists().then(|| load(&path).map_err(redo)).transpose()
}

fn store(path: &Path, content: &impl Serialize) -> Result<()> {
    let format = FORMAT;
    let text = serde_json::to_vec_pretty(&Versioned { format, content });
    write_whole(path, &text.map_err(|error| Error::io(path, error.into()))?)
}

fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = std::fs::read(path).map_err(|error| Error::io(path, error))?;
    let damaged = |error| Error::input(format!("{}: damaged: {error}", path.display()));
    let stored: Value = serde_json::from_slice(&bytes).map_err(damaged)?;
    if !stored["format"]
        .as_u64()
        .is_some_and(|format| (1..=FORMAT).contains(&format))
    {
        return Err(Error::input(format!(
            "{}: its format is {}, and this version of Gainsay reads formats 1 to {FORMAT}",
            path.display(),
            stored["format"]
        )));
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}

/// However the process ends, the file is as it was or holds all of `bytes`.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut file = tempfile::Builder::new()
            .prefix(PARTIAL)
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(path.parent().unwrap_or(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(std::io::Error::from)
    };
    write().map_err(|error| Error::io(path, error))
}
