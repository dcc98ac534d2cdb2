//! Names what a problem means, whatever its comments, its layout and its formats.

use sha2::{Digest, Sha256};

use super::definition::Problem;
use super::folder::{MANIFEST, MODEL};
use super::manifest::Manifest;
use crate::lang::spelling;

/// A digest of the tokens of the model and of the tie-break. Nothing else in a manifest changes
/// which answers to a valid instance are right. A model that includes files of its own has none.
pub fn fingerprint(problem: &Problem) -> Option<String> {
    let mut paths = problem.defining_files().map(|file| file.0);
    paths
        .all(|path| path == MODEL || path == MANIFEST)
        .then_some(())?;
    let manifest = problem.files.get(MANIFEST).cloned().map(Manifest::parse);
    let tie_break = manifest
        .transpose()
        .ok()?
        .and_then(|manifest| manifest.tie_break());
    let mut digest = Sha256::new();
    for source in [problem.files.get(MODEL)?].into_iter().chain(&tie_break) {
        digest.update(spelling(source).ok()?);
    }
    Some(format!("{:x}", digest.finalize()))
}
