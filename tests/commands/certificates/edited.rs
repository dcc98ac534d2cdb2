//! A certificate to make, to edit and to verify again.

use std::fs;

use itertools::Itertools;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::folder::{Folder, in_checkout};

/// Writes the certificate `c`, and gives what `verify` establishes.
#[track_caller]
pub fn certify(folder: &Folder, line: &str, exit: i32) -> String {
    let (command, rest) = line.split_once(' ').unwrap();
    let run = folder.run(&format!("{command} --certificate c {rest}"));
    run.exits(exit);
    let findings = folder.json("verify c", 0);
    assert_eq!(findings["verdict"], "verified");
    findings["established"].to_string()
}

/// It lies in the subfolder `c`.
pub struct Certificate(pub Folder);

impl Certificate {
    pub fn of(line: &str, exit: i32) -> Self {
        let folder = Folder::new();
        folder.write("in", "3\n1 3 3\n1 3 3\n");
        Self::made_in(folder, line, exit)
    }

    /// Runs the line with `--certificate`, and requires the result to verify.
    #[track_caller]
    pub fn made_in(folder: Folder, line: &str, exit: i32) -> Self {
        certify(&folder, line, exit);
        Self(folder)
    }

    /// A copy of one under `tests/certificates`.
    pub fn stored(name: &str) -> Self {
        let (source, copy) = (
            in_checkout("tests/certificates").join(name),
            Self(Folder::new()),
        );
        let read = |name: &str| fs::read_to_string(source.join(name)).unwrap();
        copy.write("SHA256SUMS", &read("SHA256SUMS"));
        copy.names()
            .iter()
            .for_each(|name| copy.write(name, &read(name)));
        copy
    }

    #[track_caller]
    pub fn findings(&self) -> Value {
        self.0.json("verify c", 0)
    }

    /// Changes a file, and brings the digests up to date.
    #[track_caller]
    pub fn edit(&self, name: &str, change: impl FnOnce(&str) -> String) {
        let original = self.read(name);
        let altered = change(&original);
        assert_ne!(altered, original);
        self.write(name, &altered);
        self.renew_digests();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join("c").join(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        self.0.write(&format!("c/{name}"), text);
    }

    pub fn names(&self) -> Vec<String> {
        self.read("SHA256SUMS")
            .lines()
            .map(|line| line[66..].to_owned())
            .collect()
    }

    pub fn renew_digests(&self) {
        let line = |name: &String| format!("{:x}  {name}\n", Sha256::digest(self.read(name)));
        self.write("SHA256SUMS", &self.names().iter().map(line).join(""));
    }

    #[track_caller]
    pub fn is_rejected(&self, reason: &str) {
        let findings = self.0.json("verify c", 1);
        let found = findings["reason"].as_str().unwrap();
        assert!(found.contains(reason), "expected {reason}: {found}");
        assert_eq!(findings["established"], serde_json::json!([]));
    }

    #[track_caller]
    pub fn rejects(&self, name: &str, change: impl FnOnce(&str) -> String, reason: &str) {
        let original = self.read(name);
        self.edit(name, change);
        self.is_rejected(reason);
        self.write(name, &original);
        self.renew_digests();
    }

    #[track_caller]
    pub fn rejects_swap(&self, name: &str, old: &str, new: &str, reason: &str) {
        self.rejects(name, |text| text.replacen(old, new, 1), reason);
    }
}
