//! The folder that `--certificate` names. Certificates are drafted apart and moved in at the
//! end, so a run that fails leaves an earlier certificate whole.
//!
//! Invariant: one run at a time holds the lock on the folder, so any draft that it finds there is a
//! dead run's.

use std::fs::{self, File, TryLockError};
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use serde_json::Value;
use tempfile::TempDir;

use super::writer::{Writer, manifest, seal};
use crate::budget::Budget;
use crate::certificate::format::{
    self, CASES, Claim, DIGESTS, LINEAR, MANIFEST, PROBLEM, REFUTATIONS, RULE, SPLITS,
};
use crate::error::{Error, Result};
use crate::problem::Problem;

const DRAFT: &str = ".draft-";

pub struct Destination {
    path: PathBuf,
    draft: TempDir,
    /// What an earlier certificate here consists of, besides its manifest.
    replaced: Vec<String>,
    members: Vec<String>,
    budget: Budget,
    not_certified: u64,
    /// After `draft`, so that it is dropped later.
    _made: Option<NewFolder>,
    _lock: File,
}

/// Removed again if it stays empty.
struct NewFolder(PathBuf);

impl Drop for NewFolder {
    fn drop(&mut self) {
        // This fails, as it should, when a certificate is there.
        drop(fs::remove_dir(&self.0));
    }
}

pub struct Written {
    pub path: PathBuf,
    /// How many instances or shapes have no evidence.
    pub not_certified: u64,
}

impl Destination {
    /// Refuses a folder that holds anything but a certificate.
    pub fn open(path: &Path, budget: Budget) -> Result<Self> {
        let failed = |error| Error::io(path, error);
        let made = (!path.exists()).then(|| NewFolder(path.to_owned()));
        fs::create_dir_all(path).map_err(failed)?;
        let lock = File::open(path).map_err(failed)?;
        // Some network file systems cannot lock a folder; a draft there may be a running one's.
        let is_alone = match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                std::mem::forget(made);
                return Err(Error::input(format!(
                    "another run is writing a certificate to {}; wait for it, or name another folder",
                    path.display()
                )));
            }
            locked => locked.is_ok(),
        };
        let entries: Vec<_> = fs::read_dir(path)
            .map_err(failed)?
            .try_collect()
            .map_err(failed)?;
        let is_draft =
            |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with(DRAFT);
        let replaced = match parts_of_certificate(path) {
            Some(parts) => parts,
            None if entries.iter().all(is_draft) => Vec::new(),
            None => {
                return Err(Error::input(format!(
                    "{} is not empty and is not a certificate; name a new folder",
                    path.display()
                )));
            }
        };
        for stale in entries.iter().filter(|entry| is_alone && is_draft(entry)) {
            remove(&stale.path()).map_err(failed)?;
        }
        Ok(Self {
            draft: TempDir::with_prefix_in(DRAFT, path).map_err(failed)?,
            path: path.to_owned(),
            replaced,
            members: Vec::new(),
            budget,
            not_certified: 0,
            _made: made,
            _lock: lock,
        })
    }

    /// Adds the certificate that `write` makes. It returns the count of what is not certified.
    pub fn add(
        &mut self,
        problem: &Problem,
        write: impl FnOnce(Writer) -> Result<u64>,
    ) -> Result<()> {
        let plain = problem
            .name
            .replace(|letter: char| !letter.is_alphanumeric(), "-");
        let name = format!("{}-{plain}", self.members.len() + 1);
        let root = self.draft.path().join(&name);
        self.not_certified += write(Writer::new(root, problem, self.budget)?)?;
        self.members.push(name);
        Ok(())
    }

    /// One certificate takes the folder itself, and several a subfolder each.
    pub fn finish(self) -> Result<Option<Written>> {
        let mut source = self.draft.path().to_owned();
        match &self.members[..] {
            [] => return Ok(None),
            [only] => source.push(only),
            members => {
                let members = members.to_vec();
                seal(
                    &source,
                    &manifest("", Claim::Collection { members }),
                    Vec::new(),
                )?;
            }
        }
        let failed = |error| Error::io(&self.path, error);
        for name in &self.replaced {
            remove(&self.path.join(name)).map_err(failed)?;
        }
        // A manifest is there throughout, so that the next run knows the folder after a kill.
        fs::rename(source.join(MANIFEST), self.path.join(MANIFEST)).map_err(failed)?;
        for entry in fs::read_dir(source).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            fs::rename(entry.path(), self.path.join(entry.file_name())).map_err(failed)?;
        }
        Ok(Some(Written {
            path: self.path,
            not_certified: self.not_certified,
        }))
    }
}

fn remove(path: &Path) -> std::io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(kind) if kind.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// `None` when the folder is not a certificate.
fn parts_of_certificate(folder: &Path) -> Option<Vec<String>> {
    let manifest = Some(folder.join(MANIFEST)).filter(|path| path.is_file())?;
    let manifest: Value = serde_json::from_slice(&fs::read(manifest).ok()?).ok()?;
    (manifest["format"] == format::FORMAT).then_some(())?;
    let members = manifest["claim"]["collection"]["members"].as_array();
    let is_subfolder = |name: &&str| {
        matches!(
            Path::new(name).components().exactly_one(),
            Ok(Component::Normal(_))
        ) && folder.join(name).join(MANIFEST).is_file()
    };
    let members = members.into_iter().flatten().filter_map(Value::as_str);
    let own = [DIGESTS, CASES, RULE, PROBLEM, REFUTATIONS, LINEAR, SPLITS];
    let names = members.filter(is_subfolder).chain(own);
    Some(
        names
            .map(|name| name.trim_end_matches('/').to_owned())
            .collect(),
    )
}
