//! The files of one certificate: the model, refutations, and last the manifest and the digests.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use crate::budget::Budget;
use crate::certificate::format::{
    self, Claim, DIGESTS, Ground, MANIFEST, Manifest, PROBLEM, Program, digest,
};
use crate::encode::cnf::{self, Cnf, Lit};
use crate::engine::{Ending, Search, solve_once};
use crate::error::{Cause, Error, Result};
use crate::problem::Problem;
use crate::space::Scope;

/// For the solvers' work on one certificate, when the run has no `--time`.
const DEFAULT_TIME: Duration = Duration::from_secs(600);

pub struct Writer<'a> {
    root: PathBuf,
    pub(super) problem: &'a Problem,
    pub(super) budget: Budget,
    program: Option<Program>,
    files: Mutex<Vec<String>>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(root: PathBuf, problem: &'a Problem, budget: Budget) -> Result<Self> {
        let writer = Self {
            root,
            problem,
            budget: budget.within(budget.remaining().unwrap_or(DEFAULT_TIME)),
            program: None,
            files: Mutex::default(),
        };
        for (path, text) in problem.defining_files() {
            writer.store(&format!("{PROBLEM}{path}"), |out| {
                out.write_all(text.as_bytes())
            })?;
        }
        Ok(writer)
    }

    /// Records which outside program gave the cases, if one did.
    pub fn of_program(self, program: Option<Program>) -> Self {
        Self { program, ..self }
    }

    pub(super) fn failed(&self, error: io::Error) -> Error {
        Error::io(&self.root, error)
    }

    fn list(&self, name: &str) {
        let mut files = self.files.lock().expect("no writer panics");
        files.push(name.to_owned());
    }

    fn create(&self, name: &str) -> Result<BufWriter<File>> {
        let path = self.root.join(name);
        let file = fs::create_dir_all(path.parent().unwrap_or(&self.root));
        let file = file.and_then(|()| File::create(&path));
        file.map(BufWriter::new).map_err(|error| self.failed(error))
    }

    pub(super) fn stream(&self, name: &str) -> Result<BufWriter<File>> {
        self.list(name);
        self.create(name)
    }

    pub(super) fn store(
        &self,
        name: &str,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        let mut out = self.stream(name)?;
        let written = write(&mut out).and_then(|()| out.flush());
        written.map_err(|error| self.failed(error))
    }

    /// Stores a refutation under this number, or says why there is none. The formula comes with
    /// the cases to try first.
    pub(super) fn refute(
        &self,
        number: u32,
        formula: impl FnOnce() -> Result<(Cnf, Vec<Lit>)>,
        budget: Budget,
    ) -> Result<Ground> {
        let out_of_time = || Ground::NotCertified("SAT found no refutation in time".into());
        if budget.is_spent() {
            return Ok(out_of_time());
        }
        let (cnf, cases) = match formula() {
            Ok(formula) => formula,
            Err(error) => return excuse(error),
        };
        let [formula, proof] = format::refutation_files(number);
        let mut out = self.create(&proof)?;
        let ending = solve_once(&cnf, &cases, Some(&mut out), &|| budget.is_spent());
        let ending = ending.and_then(|ending| out.flush().map(|()| ending));
        match ending.map_err(|error| self.failed(error))? {
            Ending::Refuted => {
                self.list(&proof);
                self.store(&formula, |out| cnf.write_dimacs(out))?;
                Ok(Ground::Refutation(number))
            }
            Ending::Stopped => {
                fs::remove_file(self.root.join(proof)).map_err(|error| self.failed(error))?;
                Ok(out_of_time())
            }
            Ending::Satisfied(_) => Err(Error::contradiction(
                "the reference encoding has a model where the verdict says that there is none",
            )),
        }
    }

    /// Stores the proof of a search that is known to find nothing, or says why there is none.
    pub(super) fn split(&self, number: u32, search: Search) -> Result<Ground> {
        let mut out = self.stream(&format::split_file(number))?;
        let found = search.write_to(&mut out);
        out.flush().map_err(|error| self.failed(error))?;
        match found {
            Ok(None) => Ok(Ground::Split(number)),
            Ok(Some(_)) => Err(Error::contradiction(
                "the case split has a solution where the verdict says that there is none",
            )),
            Err(error) => self.discard(&Ground::Split(number)).and(excuse(error)),
        }
    }

    /// Withdraws evidence that no claim rests on.
    pub(super) fn discard(&self, ground: &Ground) -> Result<()> {
        let names = match *ground {
            Ground::Refutation(number) => format::refutation_files(number).into(),
            Ground::Split(number) => vec![format::split_file(number)],
            _ => Vec::new(),
        };
        for name in names {
            let mut files = self.files.lock().expect("no writer panics");
            files.retain(|listed| *listed != name);
            fs::remove_file(self.root.join(name)).map_err(|error| self.failed(error))?;
        }
        Ok(())
    }

    pub(super) fn finish(&self, scope: Option<&Scope>, claim: Claim) -> Result<()> {
        let files = self.files.lock().expect("no writer panics").clone();
        let manifest = Manifest {
            scope: scope.map(|scope| scope.statement.clone()),
            program: self.program.clone(),
            held_to: (self.problem.model.claim()).map(|claim| claim.text().to_owned()),
            ..manifest(&self.problem.name, claim)
        };
        seal(&self.root, &manifest, files)
    }
}

/// A limit leaves a claim without evidence; any other error stands.
pub(super) fn excuse(error: Error) -> Result<Ground> {
    match error.cause() {
        Cause::Undecided => Ok(Ground::NotCertified(error.to_string())),
        _ => Err(error),
    }
}

pub(super) fn manifest(problem: &str, claim: Claim) -> Manifest {
    Manifest {
        format: format::FORMAT.into(),
        version: format::VERSION,
        encoding: cnf::VERSION,
        problem: problem.into(),
        scope: None,
        held_to: None,
        claim,
        program: None,
    }
}

pub(super) fn seal(root: &Path, manifest: &Manifest, mut files: Vec<String>) -> Result<()> {
    files.push(MANIFEST.into());
    files.sort();
    let write = || -> io::Result<()> {
        fs::write(
            root.join(MANIFEST),
            serde_json::to_string_pretty(manifest)? + "\n",
        )?;
        let line = |name| {
            Ok(format!(
                "{}  {name}\n",
                digest(File::open(root.join(name))?)?
            ))
        };
        let lines: io::Result<String> = files.iter().map(line).collect();
        fs::write(root.join(DIGESTS), lines?)
    };
    write().map_err(|error| Error::io(root, error))
}
