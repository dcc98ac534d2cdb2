//! Checks a certificate without a solver. Every formula is rebuilt from the stored model.

mod cases;
mod proof;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use super::drat;
use super::folder::Folder;
use super::format::{self, Claim, DIGESTS, MANIFEST, Manifest, PROBLEM, RULE};
use crate::budget::Budget;
use crate::encode::cnf::{self, Cnf};
use crate::error::{Cause, Error, Result};
use crate::lang::{Parameter, Rule};
use crate::problem::{Files, Problem};
use crate::space::{Scope, Statement};

#[derive(Debug, Default)]
pub struct Findings {
    pub problem: String,
    pub scope: Option<Statement>,
    /// Why the certificate does not hold. Nothing is established then.
    pub rejection: Option<String>,
    pub established: Vec<String>,
    /// The parts of the claim that come without evidence.
    pub not_certified: Vec<String>,
    pub trusted: Vec<String>,
    pub refutations: u64,
}

/// One result, or one for each member of a collection. It is an error when `root` is no
/// certificate, or one of a later version.
pub fn verify(root: &Path, budget: Budget) -> Result<Vec<Findings>> {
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
    verify_folder(&folder, true, budget)
}

fn verify_folder(folder: &Folder, outermost: bool, budget: Budget) -> Result<Vec<Findings>> {
    let manifest = read_manifest(folder)?;
    let problem = manifest.as_ref().ok().map(|found| found.problem.clone());
    let checked = manifest.and_then(|manifest| match &manifest.claim {
        Claim::Collection { members } if outermost && !members.is_empty() => {
            check_digests(folder, &BTreeSet::new())?;
            let member = |name: &String| verify_folder(&folder.subfolder(name)?, false, budget);
            members.iter().map(member).flatten_ok().collect()
        }
        _ => Ok(vec![check(folder, &manifest, budget)?]),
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
        if let Some(found) = found.filter(|&found| found != u64::from(known)) {
            return Err(Error::input(format!(
                "{MANIFEST} has the {key} {found}, but this Gainsay reads only {known}"
            )));
        }
    }
    Ok(json.and_then(|json| serde_json::from_value(json).map_err(malformed)))
}

fn check(folder: &Folder, manifest: &Manifest, budget: Budget) -> Result<Findings> {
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
    let scope = (manifest.scope.as_ref())
        .map(|statement| Scope::from_statement(&problem, statement))
        .transpose()?;
    let context = Context {
        folder,
        problem: &problem,
        scope: scope.as_ref(),
        budget,
        used: RefCell::default(),
    };
    let mut findings = Findings {
        problem: manifest.problem.clone(),
        scope: manifest.scope.clone(),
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
        } => context.check_answers(candidate.as_deref(), *exhaustive, *cases, &mut findings)?,
        Claim::Counterexample { candidate, run } => {
            context.check_counterexample(candidate.as_deref(), run.as_ref(), &mut findings)?;
        }
        Claim::Proof {
            rule,
            parameters,
            values,
            worst,
            steps,
        } => context.check_proof(
            rule,
            parameters,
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
    findings.refutations = used.iter().filter(|name| name.ends_with(".drat")).count() as u64;
    findings.trusted.push(match findings.refutations {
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

struct Context<'a> {
    folder: &'a Folder,
    problem: &'a Problem,
    scope: Option<&'a Scope<'a>>,
    budget: Budget,
    /// The files of evidence that were read.
    used: RefCell<BTreeSet<String>>,
}

impl<'a> Context<'a> {
    fn open(&self, name: &str) -> Result<BufReader<std::fs::File>> {
        self.used.borrow_mut().insert(name.to_owned());
        self.folder.open(name)
    }

    /// The stored rule. A family's member must be named for the values that are checked.
    fn rule(&self, name: &str, parameters: &[i64]) -> Result<Rule> {
        self.used.borrow_mut().insert(RULE.to_owned());
        let rule = self.problem.model.parse_rule(self.folder.source(RULE)?)?;
        let written = |(parameter, number): (&Parameter, &i64)| {
            let value = parameter.values.iter().find(|value| value.1 == *number)?;
            Some(format!("{}={}", parameter.name, value.0))
        };
        let pairs = rule.parameters().iter().zip(parameters);
        let setting = pairs.filter_map(written).join(",");
        if !setting.is_empty() && !name.ends_with(&format!(":{setting}")) {
            return Err(Error::input(format!(
                "the claim names {name}, but its evidence is about {setting}"
            )));
        }
        Ok(rule)
    }

    fn whole_scope(&self) -> Result<(&'a Scope<'a>, Vec<std::sync::Arc<crate::space::Block>>)> {
        let scope = self
            .scope
            .ok_or_else(|| Error::input("the claim has no scope"))?;
        let too_wide = || Error::input("the scope is not covered: it has too many shapes to list");
        Ok((scope, scope.blocks()?.ok_or_else(too_wide)?))
    }

    /// The stored formula is there for outside checkers, so it must be the one that counts.
    fn check_refutation(&self, number: u32, cnf: &Cnf) -> Result<()> {
        let [formula, proof] = format::refutation_files(number);
        let mut stored = self.open(&formula)?;
        let mut comparison = BufWriter::new(Comparison(&mut stored));
        let compared = cnf
            .write_dimacs(&mut comparison)
            .and_then(|()| comparison.flush());
        drop(comparison);
        match compared.and_then(|()| stored.fill_buf()) {
            Ok([]) => drat::check(cnf, self.open(&proof)?, &proof, self.budget),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Err(Error::input(format!("{formula} is cut short")))
            }
            _ => Err(Error::input(format!(
                "{formula} is not the formula that the stored model and claim give"
            ))),
        }
    }
}

/// Fails unless what is written is what comes next in the reader.
struct Comparison<R>(R);

impl<R: Read> Write for Comparison<R> {
    fn write(&mut self, expected: &[u8]) -> io::Result<usize> {
        let mut found = Vec::with_capacity(expected.len());
        (self.0.by_ref().take(expected.len() as u64)).read_to_end(&mut found)?;
        match expected.strip_prefix(&found[..]) {
            Some([]) => Ok(expected.len()),
            Some(_) => Err(io::ErrorKind::UnexpectedEof.into()),
            None => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A rejection that says where it applies.
fn at(place: impl std::fmt::Display, error: Error) -> Error {
    match error.cause() {
        Cause::Input => Error::input(format!("{place}: {error}")),
        _ => error,
    }
}

/// Values as a message shows them.
fn brief(values: &Value) -> String {
    let text = values.to_string();
    match text.char_indices().nth(200) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
