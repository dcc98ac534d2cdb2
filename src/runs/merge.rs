//! Joins the shards of one run, from their folders alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::folder::{Header, SHARD_PREFIX, is_run, read_header, read_results};
use super::results::Results;
use super::shard::Shard;
use crate::error::{Error, Result};
use crate::order::Ordered;
use crate::problem::Problem;
use crate::space::Scope;

/// The most faults that are listed.
const MAX_LISTED: usize = 20;

/// Each path is a shard's folder, or a folder of them.
pub fn merge(paths: &[PathBuf]) -> Result<(Problem, Header, Results)> {
    let folders: Vec<PathBuf> = paths
        .iter()
        .map(|path| runs_in(path))
        .flatten_ok()
        .try_collect()?;
    let headers: Vec<Header> = folders
        .iter()
        .map(|folder| read_header(folder))
        .try_collect()?;
    let Some((first_folder, first)) = folders.iter().zip(&headers).next() else {
        return Err(Error::input("there is nothing to merge"));
    };
    let count = first.shard.count;
    let mut faults = Vec::new();
    let mut shards: BTreeMap<u64, (&Path, Option<Results>)> = BTreeMap::new();
    for (folder, header) in folders.iter().zip(&headers) {
        let (name, shard, reference) = (folder.display(), header.shard, first_folder.display());
        let places = ["in it", &format!("in {reference}")];
        let split = (shard.count != count).then(|| {
            format!(
                "the number of shards ({} in it, {count} in {reference})",
                shard.count
            )
        });
        if let Some(difference) = header
            .identity
            .difference(&first.identity, places)
            .or(split)
        {
            faults.push(format!(
                "{name} is from another run: it differs in {difference}"
            ));
        } else if let Some((earlier, _)) = shards.get(&shard.index) {
            faults.push(format!(
                "shard {shard} is repeated, in {} and in {name}",
                earlier.display()
            ));
        } else {
            let results = read_results(folder)?;
            if results.is_none() {
                faults.push(format!(
                    "shard {shard} in {name} is unfinished; its command resumes it"
                ));
            }
            shards.insert(shard.index, (folder, results));
        }
    }
    let missing = (0..count).filter(|index| !shards.contains_key(index));
    faults.extend(missing.map(|index| format!("shard {} is missing", Shard { index, count })));
    if !faults.is_empty() {
        let more = faults
            .len()
            .checked_sub(MAX_LISTED)
            .filter(|&more| more > 0);
        let listed = faults
            .into_iter()
            .take(MAX_LISTED)
            .chain(more.map(|more| format!("and {more} more")));
        return Err(Error::input(format!(
            "cannot merge:\n  {}",
            listed.format("\n  ")
        )));
    }

    let problem = first.identity.open_problem()?;
    let scope = Scope::from_statement(&problem, &first.identity.scope)?;
    let mut parts = shards.into_values().filter_map(|shard| shard.1);
    let mut total = parts
        .next()
        .ok_or_else(|| Error::input("there is nothing to merge"))?;
    parts.try_for_each(|part| total.merge(part, &scope))?;
    let header = Header {
        shard: Shard::WHOLE,
        ..first.clone()
    };
    Ok((problem, header, total))
}

fn runs_in(path: &Path) -> Result<Vec<PathBuf>> {
    if is_run(path) {
        return Ok(vec![path.to_owned()]);
    }
    let entries = path.read_dir().map_err(|error| Error::io(path, error))?;
    let runs = entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| is_run(path));
    let runs = runs.ordered().collect_vec();
    if runs.is_empty() {
        return Err(Error::input(format!(
            "{}: neither a run folder nor a folder of shards such as {SHARD_PREFIX}0",
            path.display()
        )));
    }
    Ok(runs)
}
