//! An append-only list of records that survives being cut off anywhere.
//!
//! Each line is a checksum of its position and its text, then the text. Reading stops at the first
//! line that does not hold, and the rest is cut away, so the journal is always a prefix of what
//! was appended. The work behind a lost line is simply done again.

use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

const CHECKSUM_LENGTH: usize = 16;

/// Holds a lock on its file, which the system releases however the process ends.
pub struct Journal {
    path: PathBuf,
    file: File,
    records: u64,
}

impl Journal {
    /// `None` when another process holds the journal.
    pub fn lock(path: &Path) -> Result<Option<Self>> {
        let failed = |error| Error::io(path, error);
        let mut options = File::options();
        let file = options.read(true).append(true).create(true).open(path);
        let file = file.map_err(failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self {
                path: path.to_owned(),
                file,
                records: 0,
            })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failed(error)),
        }
    }

    /// Hands over the sound records in order. Call it once, before appending.
    pub fn replay<T: DeserializeOwned>(
        &mut self,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let failed = |error| Error::io(&self.path, error);
        let mut reader = BufReader::new(&self.file);
        let (mut line, mut sound_bytes) = (Vec::new(), 0);
        loop {
            line.clear();
            reader.read_until(b'\n', &mut line).map_err(failed)?;
            let Some(record) = decode(self.records, &line) else {
                break;
            };
            take(record)?;
            self.records += 1;
            sound_bytes += line.len() as u64;
        }
        self.file.set_len(sound_bytes).map_err(failed)
    }

    pub fn append(&mut self, record: &impl Serialize) -> Result<()> {
        let failed = |error| Error::io(&self.path, error);
        let text = serde_json::to_string(record).map_err(|error| failed(error.into()))?;
        let line = format!("{} {text}\n", checksum(self.records, text.as_bytes()));
        self.file.write_all(line.as_bytes()).map_err(failed)?;
        self.records += 1;
        Ok(())
    }
}

fn checksum(position: u64, text: &[u8]) -> String {
    let digest = Sha256::new_with_prefix(position.to_le_bytes()).chain_update(text);
    format!("{:x}", digest.finalize())[..CHECKSUM_LENGTH].to_owned()
}

fn decode<T: DeserializeOwned>(position: u64, line: &[u8]) -> Option<T> {
    let (stated, text) = line.split_at_checked(CHECKSUM_LENGTH)?;
    let text = text.strip_prefix(b" ")?.strip_suffix(b"\n")?;
    (stated == checksum(position, text).as_bytes()).then(|| serde_json::from_slice(text).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the journal holds, before `more` is added to it.
    fn reopen(path: &Path, more: &[u32]) -> Vec<u32> {
        // A child that another test is starting shares the lock until it has been replaced.
        let mut attempts = std::iter::repeat_with(|| Journal::lock(path).unwrap());
        let mut journal = attempts.find_map(|journal| journal).unwrap();
        let mut records = Vec::new();
        let keep = |record| {
            records.push(record);
            Ok(())
        };
        journal.replay(keep).unwrap();
        for record in more {
            journal.append(record).unwrap();
        }
        records
    }

    #[test]
    fn a_journal_cut_at_any_byte_keeps_its_whole_lines_and_goes_on() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let records = [10, 200, 3000];
        reopen(&path, &records);
        let bytes = std::fs::read(&path).unwrap();
        for cut in 0..=bytes.len() {
            std::fs::write(&path, &bytes[..cut]).unwrap();
            let whole = bytes[..cut].iter().filter(|&&byte| byte == b'\n').count();
            assert_eq!(reopen(&path, &records[whole..]), records[..whole]);
            assert_eq!(std::fs::read(&path).unwrap(), bytes);
        }
    }

    #[test]
    fn an_altered_or_repeated_line_ends_the_journal() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        reopen(&path, &[10, 200, 3000]);
        let text = std::fs::read_to_string(&path).unwrap();
        std::fs::write(&path, text.replace(" 200\n", " 201\n")).unwrap();
        assert_eq!(reopen(&path, &[]), [10]);
        std::fs::write(&path, text.repeat(2)).unwrap();
        assert_eq!(reopen(&path, &[]), [10, 200, 3000]);
    }

    #[test]
    fn a_second_writer_is_kept_out() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let first = Journal::lock(&path).unwrap();
        assert!(first.is_some());
        assert!(Journal::lock(&path).unwrap().is_none());
    }
}
