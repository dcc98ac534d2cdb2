//! Compiled programs, kept between commands under a digest of all that went into them.
//!
//! A build is made in a draft folder and renamed into place when it is whole and on disk, so a
//! folder with a key's name is always complete and never changes. Whoever uses a folder holds a
//! shared lock on it, and only a folder that nobody holds is removed. Without a cache that can
//! be written, a build lives in a temporary folder.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use crate::error::{Error, Result};

/// A build, or what a killed compiler left, is removed when it has not been used for this long.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// The file in each build that is locked, and whose time is that of the last use.
const LOCK: &str = "lock";

pub struct Cache {
    root: Option<PathBuf>,
}

/// A folder of compiled files, which stays as long as this does.
#[derive(Debug)]
pub enum Build {
    Draft(TempDir),
    Stored { path: PathBuf, _lock: File },
}

impl Build {
    pub fn path(&self) -> &Path {
        match self {
            Self::Draft(folder) => folder.path(),
            Self::Stored { path, .. } => path,
        }
    }
}

impl Cache {
    /// In the place that the XDG Base Directory Specification gives.
    pub fn of_user() -> Self {
        let variable = |name| Some(PathBuf::from(std::env::var_os(name)?));
        let base = variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        let base = base.or_else(|| Some(variable("HOME")?.join(".cache")));
        match base.filter(|path| path.is_absolute()) {
            Some(base) => Self::at(base.join("gainsay/builds")),
            None => Self { root: None },
        }
    }

    /// Programs are run from here, so it must be the user's own.
    pub fn at(root: PathBuf) -> Self {
        let mut folders = fs::DirBuilder::new();
        let made = folders.recursive(true).mode(0o700).create(&root);
        let user = rustix::process::geteuid().as_raw();
        let is_own = made.is_ok() && root.metadata().is_ok_and(|folder| folder.uid() == user);
        Self {
            root: is_own.then_some(root),
        }
    }

    pub fn find(&self, key: &str) -> Option<Build> {
        let path = self.root.as_ref()?.join(key);
        let lock = open_lock(&path).ok()?;
        lock.try_lock_shared().ok()?;
        // It may have been removed, and even built anew, between the opening and the locking.
        if lock.metadata().ok()?.ino() != path.join(LOCK).metadata().ok()?.ino() {
            return None;
        }
        lock.set_modified(SystemTime::now()).ok()?;
        Some(Build::Stored { path, _lock: lock })
    }

    /// An empty folder to compile into.
    pub fn draft(&self) -> Result<TempDir> {
        let inside = |root: &PathBuf| TempDir::with_prefix_in("draft-", root).ok();
        match self.root.as_ref().and_then(inside) {
            Some(draft) => Ok(draft),
            None => TempDir::with_prefix("gainsay-")
                .map_err(|error| Error::io(&std::env::temp_dir(), error)),
        }
    }

    /// Files the draft under its key. If that fails, as when another command was quicker, the
    /// draft itself serves.
    pub fn store(&self, key: &str, draft: TempDir) -> Build {
        let Some(root) = &self.root else {
            return Build::Draft(draft);
        };
        let path = root.join(key);
        let stored = File::create_new(draft.path().join(LOCK))
            .and_then(|_| open_lock(draft.path()))
            .and_then(|lock| {
                lock.try_lock_shared()?;
                sync(draft.path())?;
                fs::rename(draft.path(), &path)?;
                Ok(lock)
            });
        remove_unused(root);
        match stored {
            Ok(lock) => {
                drop(draft.keep());
                Build::Stored { path, _lock: lock }
            }
            Err(_) => Build::Draft(draft),
        }
    }
}

/// Over NFS, a shared lock needs the right to read and an exclusive one the right to write.
fn open_lock(build: &Path) -> io::Result<File> {
    File::options()
        .read(true)
        .write(true)
        .open(build.join(LOCK))
}

/// A program that a power cut had truncated would crash, and be blamed for it.
fn sync(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        for entry in path.read_dir()? {
            sync(&entry?.path())?;
        }
    }
    File::open(path)?.sync_all()
}

fn remove_unused(root: &Path) {
    let is_old = |path: &Path| {
        let changed = path.metadata().and_then(|file| file.modified());
        changed.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR))
    };
    for entry in root.read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        let lock = open_lock(&path);
        let is_unused = match &lock {
            Ok(lock) => is_old(&path.join(LOCK)) && lock.try_lock().is_ok(),
            Err(_) => is_old(&path),
        };
        // It loses its key first, so that nobody finds half of it. What fails now is tried again.
        if is_unused && let Ok(bin) = TempDir::with_prefix_in("draft-", root) {
            drop(fs::rename(&path, bin.path().join("unused")));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store(cache: &Cache, key: &str, text: &str) -> Build {
        let draft = cache.draft().unwrap();
        fs::write(draft.path().join("program"), text).unwrap();
        cache.store(key, draft)
    }

    fn read(build: &Build) -> String {
        fs::read_to_string(build.path().join("program")).unwrap()
    }

    #[test]
    fn the_first_build_of_a_key_stays_and_a_later_one_still_serves() {
        let root = TempDir::new().unwrap();
        let cache = Cache::at(root.path().into());
        let builds = ["first", "second"].map(|text| store(&cache, "key", text));
        assert_eq!(builds.each_ref().map(read), ["first", "second"]);
        drop(builds);
        assert_eq!(read(&cache.find("key").unwrap()), "first");
        assert_eq!(root.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn an_old_build_is_removed_unless_it_is_in_use() {
        let root = TempDir::new().unwrap();
        let cache = Cache::at(root.path().into());
        let held = store(&cache, "held", "");
        // Not through `store`: a process that another test starts could hold its lock a moment.
        fs::create_dir(root.path().join("idle")).unwrap();
        for key in ["held", "idle"] {
            let lock = File::create(root.path().join(key).join(LOCK)).unwrap();
            lock.set_modified(SystemTime::now() - 2 * KEPT_FOR).unwrap();
        }
        store(&cache, "new", "");
        assert!(held.path().exists() && cache.find("new").is_some());
        assert!(cache.find("idle").is_none());
    }

    #[test]
    fn without_a_place_for_the_cache_a_build_lives_as_long_as_it_is_held() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let build = store(&Cache::at(file.path().join("builds")), "key", "text");
        let path = build.path().to_owned();
        assert_eq!(read(&build), "text");
        drop(build);
        assert!(!path.exists());
    }
}
