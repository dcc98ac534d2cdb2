//! Reads a certificate's manifest and problem, and hands its claim to the checker of that kind.
//!
//! An error about the input rejects the certificate. Any other leaves it unjudged.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use super::context::{Context, Options};
use super::dedicated::Dedicated;
use super::findings::Findings;
use super::folder::Folder;
use super::{answers, counterexample, proof};
use crate::certificate::format::{self, Claim, DIGESTS, MANIFEST, Manifest, PROBLEM, RULE};
use crate::encode::cnf;
use crate::error::{Cause, Error, Result};
use crate::problem::{Files, Problem};
use crate::space::{Scope, Statement};

/// One result, or one for each member of a collection. It is an error when `root` is no
/// certificate, or one of a later version.
pub fn verify(root: &Path, options: Options) -> Result<Vec<Findings>> {
    let holder = root
        .parent()
        .filter(|_| root.ends_with(MANIFEST) && root.is_file());
    let root = &holder.map_or(root.to_owned(), |folder| Path::new(".").join(folder));
    let folder = Folder::new(root)?;
    if ![MANIFEST, DIGESTS]
        .iter()
        .any(|name| root.join(name).exists())
    {
        let root = root.display();
        return Err(Error::input(format!(
            "{root} is not a certificate: it has no {MANIFEST}"
        )));
    }
    let export_fault = RefCell::default();
    let results = verify_folder(&folder, true, options, &export_fault)?;
    export_fault
        .take()
        .into_iter()
        .next()
        .map_or(Ok(results), Err)
}

fn verify_folder(
    folder: &Folder,
    outermost: bool,
    options: Options,
    export_fault: &RefCell<Vec<Error>>,
) -> Result<Vec<Findings>> {
    let manifest = read_manifest(folder)?;
    let problem = manifest.as_ref().ok().map(|found| found.problem.clone());
    let checked = manifest.and_then(|manifest| match &manifest.claim {
        Claim::Collection { members } if outermost && !members.is_empty() => {
            check_digests(folder, &BTreeSet::new())?;
            let member = |name: &String| {
                let (folder, own) = (
                    folder.subfolder(name)?,
                    options.veripb.map(|all| all.join(name)),
                );
                let veripb = own.as_deref();
                verify_folder(&folder, false, Options { veripb, ..options }, export_fault)
            };
            members.iter().map(member).flatten_ok().collect()
        }
        _ => Ok(vec![check(folder, &manifest, options, export_fault)?]),
    });
    match checked {
        Err(error) if error.cause() == Cause::Input => Ok(vec![Findings {
            problem: problem.unwrap_or_default(),
            rejection: Some(error.to_string()),
            ..Findings::default()
        }]),
        checked => checked,
    }
}

/// The inner error rejects the certificate; the outer says that this version cannot judge it.
fn read_manifest(folder: &Folder) -> Result<Result<Manifest>> {
    let malformed = |error| Error::input(format!("{MANIFEST} is cut short or malformed: {error}"));
    let json = (folder.source(MANIFEST))
        .and_then(|source| serde_json::from_str::<Value>(&source.text).map_err(malformed));
    for (key, known) in [("version", format::VERSION), ("encoding", cnf::VERSION)] {
        let found = json.as_ref().ok().and_then(|json| json[key].as_u64());
        if let Some(found) = found.filter(|found| !(1..=known.into()).contains(found)) {
            return Err(Error::input(format!(
                "{MANIFEST} has the {key} {found}, but this Gainsay reads only up to {known}"
            )));
        }
    }
    Ok(json.and_then(|json| serde_json::from_value(json).map_err(malformed)))
}

fn check(
    folder: &Folder,
    manifest: &Manifest,
    options: Options,
    export_fault: &RefCell<Vec<Error>>,
) -> Result<Findings> {
    if manifest.format != format::FORMAT {
        return Err(Error::input(format!("{MANIFEST} is in another format")));
    }
    let mut files = Files::new();
    for (name, digest) in folder.digests()? {
        let path = name.strip_prefix(PROBLEM);
        if (path.is_some() || name == RULE) && !folder.has_digest(&name, &digest)? {
            let what = if path.is_some() { "model" } else { "rule" };
            return Err(Error::input(format!(
                "the {what} was altered: {name} is not the file that the evidence was made for \
                 (converted line ends count too)"
            )));
        }
        if let Some(path) = path {
            files.insert(path.to_owned(), folder.source(&name)?);
        }
    }
    // A reader would take an unlisted file for a part of the problem.
    let is_unlisted = |name: &String| !files.contains_key(&name[PROBLEM.len()..]);
    if let Some(name) = folder.files_below(PROBLEM)?.into_iter().find(is_unlisted) {
        return Err(Error::input(format!(
            "{DIGESTS} does not list {name}; remove it if it is a stray file"
        )));
    }
    let assumptions = manifest
        .scope
        .as_ref()
        .map_or(&[][..], |scope| &scope.assume);
    let problem = Problem::from_files(&manifest.problem, files, assumptions)?;
    let problem = problem.claiming(manifest.held_to.as_deref())?;
    if (manifest.scope.as_ref()).is_some_and(|scope| scope.claim != manifest.held_to) {
        return Err(Error::input(format!(
            "{MANIFEST} has one claim in its scope and another in `held_to`"
        )));
    }
    let scope = (manifest.scope.as_ref())
        .map(|statement| Scope::from_statement(&problem, statement))
        .transpose()?;
    let scope = match manifest.claim {
        Claim::Answers { .. } => scope,
        _ => scope.map(Scope::with_open_ends),
    };
    let context = Context {
        folder,
        problem: &problem,
        scope: scope.as_ref(),
        program: manifest.program.as_ref(),
        dedicated: Dedicated::among(options.checkers, &problem),
        options,
        export_fault,
        used: RefCell::default(),
    };
    let mut findings = Findings {
        problem: manifest.problem.clone(),
        scope: (manifest.scope.clone().zip(scope.as_ref())).map(|(stated, own)| Statement {
            narrowed: own.statement.narrowed.clone(),
            ..stated
        }),
        trusted: vec![format!(
            "that the problem you mean is the one in {}",
            (problem
                .defining_files()
                .map(|file| format!("{PROBLEM}{}", file.0)))
            .join(" and ")
        )],
        ..Findings::default()
    };
    match &manifest.claim {
        Claim::Answers {
            candidate,
            exhaustive,
            cases,
            bare,
        } => {
            let bare = bare.or((manifest.version > 1).then_some(0));
            answers::check(
                &context,
                candidate.as_deref(),
                *exhaustive,
                (*cases, bare),
                &mut findings,
            )?;
        }
        Claim::Counterexample { candidate, run } => {
            counterexample::check(&context, candidate.as_deref(), run.as_ref(), &mut findings)?;
        }
        Claim::Proof {
            rule,
            translated,
            parameters,
            values,
            worst,
            steps,
        } => proof::check(
            &context,
            proof::Subject {
                name: rule,
                parameters,
                is_translated: *translated,
            },
            values,
            worst.as_ref(),
            steps,
            &mut findings,
        )?,
        Claim::Collection { .. } => {
            return Err(Error::input("a collection is empty or inside another"));
        }
    }
    let used = context.used.take();
    check_digests(folder, &used)?;
    let count = |ending| used.iter().filter(|name| name.ends_with(ending)).count() as u64;
    (findings.refutations, findings.linear_proofs) = (count(".drat"), count(".proof"));
    findings.case_splits = count(".split");
    findings.trusted.push(match findings.refutations + findings.linear_proofs {
        0 => "Gainsay's reading of MiniZinc, and this checker".into(),
        _ => format!(
            "Gainsay's reading of MiniZinc, its reference encoding (version {}), and this checker",
            cnf::VERSION
        ),
    });
    Ok(findings)
}

/// This comes last, so that damage that matters is named for what it breaks.
fn check_digests(folder: &Folder, used: &BTreeSet<String>) -> Result<()> {
    let digests = folder.digests()?;
    let mut needed = used.iter().map(String::as_str).chain([MANIFEST]);
    if let Some(name) = needed.find(|&name| !digests.contains_key(name)) {
        return Err(Error::input(format!("{DIGESTS} does not list {name}")));
    }
    for (name, digest) in &digests {
        if !folder.has_digest(name, digest)? {
            return Err(Error::input(format!(
                "{name} was altered: it does not have its digest in {DIGESTS}"
            )));
        }
    }
    Ok(())
}
