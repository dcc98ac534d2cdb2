//! One certificate under check: its problem, its scope, and the files of evidence that were read.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::dedicated::{Dedicated, Reason};
use super::drat;
use super::findings::brief;
use super::folder::{Folder, unreadable};
use crate::budget::Budget;
use crate::certificate::format::{self, CASES, Case, Program, RULE, Said};
use crate::encode::cnf::Cnf;
use crate::error::{Error, Result};
use crate::lang::{Parameter, Rule};
use crate::problem::Problem;
use crate::space::{Block, Instance, Scope};
use crate::split::{self, Formula};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The checkers of built-in problems that evidence may call on.
    pub checkers: &'a [&'static Dedicated],
    /// A folder into which each linear proof is written for VeriPB, once it is checked.
    pub veripb: Option<&'a Path>,
    pub budget: Budget,
}

pub struct Context<'a> {
    pub folder: &'a Folder,
    pub problem: &'a Problem,
    pub scope: Option<&'a Scope<'a>>,
    pub program: Option<&'a Program>,
    pub dedicated: Option<&'static Dedicated>,
    pub options: Options<'a>,
    /// The files of evidence that were read.
    pub used: RefCell<BTreeSet<String>>,
    /// Why a proof could not be written for VeriPB.
    pub export_fault: &'a RefCell<Vec<Error>>,
}

impl<'a> Context<'a> {
    pub fn open(&self, name: &str) -> Result<BufReader<std::fs::File>> {
        self.used.borrow_mut().insert(name.to_owned());
        self.folder.open(name)
    }

    /// The stored rule. A family's member must be named for the values that are checked.
    pub fn rule(&self, name: &str, parameters: &[i64]) -> Result<Rule> {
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

    pub fn whole_scope(&self) -> Result<(&'a Scope<'a>, Vec<Arc<Block>>)> {
        let scope = self
            .scope
            .ok_or_else(|| Error::input("the claim has no scope"))?;
        let too_wide = || Error::input("the scope is not covered: it has too many shapes to list");
        Ok((
            scope,
            scope.blocks(self.options.budget)?.ok_or_else(too_wide)?,
        ))
    }

    pub fn cases(&self) -> Result<impl Iterator<Item = Result<Case>>> {
        self.lines(CASES)
    }

    /// A file with one JSON value on each line.
    pub fn lines<T: DeserializeOwned>(
        &self,
        name: &str,
    ) -> Result<impl Iterator<Item = Result<T>>> {
        let lines = self.open(name)?.lines().zip(1..);
        Ok(lines.map(move |(line, number): (_, u64)| {
            let line = line.map_err(|error| unreadable(name, error))?;
            serde_json::from_str(&line).map_err(|error| {
                Error::input(format!(
                    "{name}:{number}: the line is cut short or malformed: {error}"
                ))
            })
        }))
    }

    /// The instance, in a block of its own.
    pub fn instance_in_scope(&self, values: &Value) -> Result<Instance> {
        let fields = self.problem.instance_from_json(values)?;
        match self.scope.map(|scope| scope.locate(&fields)).transpose()? {
            Some(None) => Err(Error::input(format!(
                "{} is not in the scope",
                brief(values)
            ))),
            _ => Ok(Instance::alone(&self.problem.model, &fields)),
        }
    }

    /// The outer error rejects the evidence. The inner result is why `said` is right, or wrong.
    pub fn judge(&self, instance: &Instance, said: &Said, evidence: &Value) -> Result<Reason> {
        let foreign =
            || Error::input("the evidence is for a built-in model, and the stored model differs");
        let judged = self
            .dedicated
            .ok_or_else(foreign)?
            .judge(&instance.fields(), said, evidence);
        judged.map_err(|why| Error::input(format!("the evidence does not hold: {why}")))
    }

    /// What must be taken on trust about whoever gave the cases.
    pub fn really_said(&self, candidate: &str) -> Vec<String> {
        let program = self.program.iter().flat_map(|Program { digest, packed }| {
            let which = format!("that {candidate} is the program with the digest {digest}");
            let alone =
                "that it does the same on a case alone: some were tried only in packed runs";
            [which].into_iter().chain(packed.then(|| alone.into()))
        });
        let said = format!("that {candidate} really gave what {CASES} records");
        [said].into_iter().chain(program).collect()
    }

    pub fn check_split(&self, number: u32, formula: &Formula) -> Result<()> {
        let name = format::split_file(number);
        let mut lines =
            (self.open(&name)?.lines()).map(|line| line.map_err(|error| unreadable(&name, error)));
        split::check(formula, &name, &mut lines, self.options.budget)
    }

    /// The stored formula is there for outside checkers, so it must be the one that counts.
    pub fn check_refutation(&self, number: u32, cnf: &Cnf) -> Result<()> {
        let [formula, proof] = format::refutation_files(number);
        let mut stored = self.open(&formula)?;
        let mut comparison = BufWriter::new(Comparison(&mut stored));
        let compared = cnf
            .write_dimacs(&mut comparison)
            .and_then(|()| comparison.flush());
        drop(comparison);
        match compared.and_then(|()| stored.fill_buf()) {
            Ok([]) => drat::check(cnf, self.open(&proof)?, &proof, self.options.budget),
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
